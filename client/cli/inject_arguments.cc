// `leeward inject`: options to a command. The server judges the values.
#include "client/cache/frame_check.h"
#include "client/cli/arguments.h"
#include "kernels/status.h"

namespace leeward::cli {
namespace {

// What was not given stays unset in the command, so that the server's defaults apply.
struct InjectOptions {
  std::string owner, name, shape, body;
  std::optional<Vec3d> at_m, direction, velocity_mps, size_m;
  std::optional<std::string> cell;
  bool above_ground = false, detail = false;
  int32_t detail_priority = 0;
  std::optional<double> speed_mps, radius_m, length_m, lifetime_s, density;
  std::optional<double> from_deg, gustiness, sway, ramp_s;
};

struct EmitterCommand {
  const char* name;
  v1::EmitterKind kind;
  double speed_mps;  // 0 if it takes none.
  const char* description;
};

constexpr EmitterCommand kEmitterCommands[] = {
    {"fan", v1::EMITTER_KIND_DIRECTIONAL, 20, "Blow along a direction"},
    {"radial", v1::EMITTER_KIND_RADIAL, 20, "Blow outward, or suck inward at a negative speed"},
    {"vortex", v1::EMITTER_KIND_VORTEX, 20, "Turn the air about a direction"},
    {"wake", v1::EMITTER_KIND_WAKE, 0, "Drag the air along with a moving body"},
    {"blast", v1::EMITTER_KIND_BLAST, 40, "Push outward, once"},
    {"drain", v1::EMITTER_KIND_DRAIN, 10, "Destroy air"},
    {"collider", v1::EMITTER_KIND_COLLIDER, 0, "Hold the air, as a door or a truck does"},
    {"detail", v1::EMITTER_KIND_DETAIL, 0, "Ask for a detail volume, and push nothing"},
};

absl::Status FillShape(const InjectOptions& options, v1::Emitter& emitter) {
  const bool box = options.shape == "box" || (options.shape.empty() && options.size_m);
  const bool is_long = options.shape == "cone" || options.shape == "capsule";
  if (box != options.size_m.has_value() || (box && options.radius_m)) {
    return Invalid("--shape box takes --size and no --radius; no other shape takes --size");
  }
  if (is_long != options.length_m.has_value() || (is_long && !options.radius_m)) {
    return Invalid("--shape cone and capsule need --radius and --length; no other takes --length");
  }
  const auto fill_long = [&](auto* shape) {
    shape->set_radius_m(*options.radius_m);
    shape->set_length_m(*options.length_m);
  };
  if (box) {
    SetVector(*options.size_m, emitter.mutable_shape()->mutable_box()->mutable_size_m());
  } else if (options.shape == "cone") {
    fill_long(emitter.mutable_shape()->mutable_cone());
  } else if (options.shape == "capsule") {
    fill_long(emitter.mutable_shape()->mutable_capsule());
  } else if (options.radius_m) {
    emitter.mutable_shape()->mutable_sphere()->set_radius_m(*options.radius_m);
  }
  return absl::OkStatus();
}

template <class Message>
void FillPlacement(const InjectOptions& options, Message& message) {
  message.set_above_ground(options.above_ground);
  if (options.at_m) SetVector(*options.at_m, message.mutable_position_m());
  if (options.velocity_mps) SetVector(*options.velocity_mps, message.mutable_velocity_mps());
}

absl::Status FillEmitter(const EmitterCommand& kind, const InjectOptions& options,
                         v1::Emitter& emitter) {
  if (kind.kind != v1::EMITTER_KIND_BLAST) {
    emitter.set_name(options.name.empty() ? kind.name : options.name);
  }
  emitter.set_kind(kind.kind);
  emitter.set_detail(options.detail);
  emitter.set_detail_priority(options.detail_priority);
  emitter.set_body(options.body);
  if (!options.body.empty()) emitter.mutable_position_m();
  FillPlacement(options, emitter);
  if (options.direction) SetVector(*options.direction, emitter.mutable_direction());
  emitter.set_speed_mps(options.speed_mps.value_or(kind.speed_mps));
  if (options.lifetime_s) emitter.set_lifetime_s(*options.lifetime_s);
  return FillShape(options, emitter);
}

absl::Status FillWeather(const InjectOptions& options, v1::Command& command) {
  v1::Weather& weather = *command.mutable_set_weather()->mutable_weather();
  if (options.speed_mps) weather.set_speed_mps(*options.speed_mps);
  if (options.from_deg) weather.set_from_deg(*options.from_deg);
  if (options.gustiness) weather.set_gustiness(*options.gustiness);
  if (options.sway) weather.set_sway(*options.sway);
  if (options.ramp_s) command.mutable_set_weather()->set_ramp_s(*options.ramp_s);
  if (weather.ByteSizeLong() > 0) return absl::OkStatus();
  return Invalid("weather needs at least one of --speed, --from, --gustiness and --sway");
}

absl::Status FillBoundary(const InjectOptions& options, v1::Command& command) {
  v1::InjectBoundary& patch = *command.mutable_inject_boundary();
  patch.set_name(options.name.empty() ? "boundary" : options.name);
  FillPlacement(options, patch);
  patch.set_radius_m(*options.radius_m);
  if (options.density) patch.set_density(*options.density);
  if (options.lifetime_s) patch.set_lifetime_s(*options.lifetime_s);
  return absl::OkStatus();
}

absl::Status FillMove(const InjectOptions& options, v1::Command& command) {
  v1::MoveEmitter& move = *command.mutable_move_emitter();
  move.set_name(options.name);
  FillPlacement(options, move);
  if (options.direction) SetVector(*options.direction, move.mutable_direction());
  if (options.speed_mps) move.set_speed_mps(*options.speed_mps);
  return absl::OkStatus();
}

absl::Status FillRemove(const InjectOptions& options, v1::Command& command) {
  command.mutable_remove_emitter()->set_name(options.name);
  return absl::OkStatus();
}

// Adds the subcommands, which all parse into one set of options.
class InjectParser {
 public:
  InjectParser(CLI::App& inject, Invocation& invocation)
      : inject_(inject), invocation_(invocation) {}

  void AddWeather() {
    Begin("weather", "Change the wind that blows into the world", FillWeather);
    command_->add_option("--speed", options_->speed_mps, "In m/s, 10 m above the ground");
    command_->add_option("--from", options_->from_deg, "Degrees from north: 270 is from the west");
    command_->add_option("--gustiness", options_->gustiness, "0 to 1");
    command_->add_option("--sway", options_->sway, "Slow swings, 0 to 0.5");
    command_->add_option("--ramp", options_->ramp_s, "The seconds that the change takes");
  }

  void AddEmitter(const EmitterCommand& kind) {
    Begin(kind.name, kind.description, [&kind](const InjectOptions& options, v1::Command& command) {
      return FillEmitter(kind, options, *command.mutable_create_emitter());
    });
    std::vector<CLI::Option*> motion = {AddPlace()};
    if (kind.kind == v1::EMITTER_KIND_DETAIL) {
      motion[0]->required();
    } else {
      NeedPlaceOrCell(*command_, motion[0], AddCell());
      AddPush(kind);
    }
    if (kind.kind != v1::EMITTER_KIND_BLAST) {
      motion.push_back(
          AddOptionalVector("--velocity", options_->velocity_mps, "At which it travels, in m/s")
              ->required(kind.kind == v1::EMITTER_KIND_WAKE));
    }
    AddRide(
        *command_, [options = options_](const std::string& body) { options->body = body; }, motion);
    if (kind.kind == v1::EMITTER_KIND_BLAST) return;
    AddNameAndLifetime();
    if (kind.kind != v1::EMITTER_KIND_DETAIL) {
      command_->add_flag("--detail", options_->detail, "Ask for a detail volume that follows it");
    }
    command_->add_option("--detail-priority", options_->detail_priority,
                         "While volumes are short, higher goes first");
  }

  void AddBoundary() {
    Begin("boundary", "Add to the wind that enters through a patch of the boundary", FillBoundary);
    AddPlace()->required();
    command_->add_option("--radius", options_->radius_m, "Of the patch, in m")->required();
    AddOptionalVector("--velocity", options_->velocity_mps, "To add, in m/s")->required();
    command_->add_option("--density", options_->density, "Of the entering air, 0.5 to 2");
    AddNameAndLifetime();
  }

  void AddMoveAndRemove() {
    Begin("move", "Change an emitter, and renew its lifetime", FillMove);
    command_->add_option("--name", options_->name, "The emitter's")->required();
    CLI::Option* at = AddPlace();
    AddCell()->excludes(at);
    AddOptionalVector("--direction", options_->direction, "Its new direction");
    AddOptionalVector("--velocity", options_->velocity_mps, "At which it travels, in m/s");
    command_->add_option("--speed", options_->speed_mps, "In m/s");

    Begin("remove", "End an emitter or a boundary patch", FillRemove);
    command_->add_option("--name", options_->name, "The emitter's")->required();
  }

 private:
  using Fill = std::function<absl::Status(const InjectOptions&, v1::Command&)>;

  void Begin(const std::string& name, const std::string& description, Fill fill) {
    command_ = invocation_.AddCommand(
        inject_, name, description,
        [&common = invocation_.common, options = options_, fill = std::move(fill)] {
          v1::Command command;
          LW_RETURN_IF_ERROR(fill(*options, command));
          return RunInject(common, options->owner, std::move(command), options->cell);
        });
    command_->add_option("--owner", options_->owner,
                         "Names are their owner's. Default: the token's subject, or cli");
  }

  CLI::Option* AddOptionalVector(const std::string& name, std::optional<Vec3d>& vector,
                                 const std::string& description) {
    return AddVector(
        *command_, name, [&vector](const Vec3d& value) { vector = value; }, description);
  }

  CLI::Option* AddPlace() {
    CLI::Option* at = AddOptionalVector("--at", options_->at_m, "The position");
    command_->add_flag("--above-ground", options_->above_ground, "Z counts from the ground or sea")
        ->needs(at);
    return at;
  }

  CLI::Option* AddCell() {
    return command_->add_option("--cell", options_->cell, "In a graph, the cell that it fills")
        ->type_name("NAME|ID");
  }

  void AddPush(const EmitterCommand& kind) {
    AddOptionalVector("--direction", options_->direction, "Default: east, or up for a vortex");
    if (kind.speed_mps != 0) {
      command_->add_option("--speed", options_->speed_mps, "In m/s")
          ->default_str(absl::StrFormat("%g", kind.speed_mps));
    }
    command_->add_option("--shape", options_->shape, "Default: a sphere")
        ->check(CLI::IsMember({"sphere", "box", "cone", "capsule"}));
    command_->add_option("--radius", options_->radius_m, "In m. Default: two cells");
    command_->add_option("--length", options_->length_m, "Of a cone or capsule, in m");
    AddOptionalVector("--size", options_->size_m, "Of a box, in m");
  }

  void AddNameAndLifetime() {
    command_->add_option("--name", options_->name, "For move and remove")
        ->default_str(command_->get_name());
    command_->add_option("--lifetime", options_->lifetime_s, "In seconds. Default: 60");
  }

  CLI::App& inject_;
  Invocation& invocation_;
  std::shared_ptr<InjectOptions> options_ = std::make_shared<InjectOptions>();
  CLI::App* command_ = nullptr;
};

}  // namespace

void AddInject(CLI::App& program, Invocation& invocation) {
  CLI::App& inject =
      *invocation.AddCommand(program, "inject", "Disturb the world, or put things in it", nullptr);
  inject.require_subcommand(0, 1);
  InjectParser parser(inject, invocation);
  parser.AddWeather();
  for (const EmitterCommand& kind : kEmitterCommands) parser.AddEmitter(kind);
  parser.AddBoundary();
  parser.AddMoveAndRemove();
  AddWaterCommands(inject, invocation);
  AddVolumeCommands(inject, invocation);
  AddSurfaceCommands(inject, invocation);
  AddDeformableCommands(inject, invocation);
  AddBodyCommands(inject, invocation);
  AddEditCommands(inject, invocation);
}

}  // namespace leeward::cli
