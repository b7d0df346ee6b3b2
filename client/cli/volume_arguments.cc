// `leeward inject`, for liquids, gases and matter.
#include "client/cli/inject_command.h"

namespace leeward::cli {
namespace {

using Emitter = v1::VolumeEmitter;

void AddEmitter(CLI::App& inject, Invocation& invocation, Emitter::Kind kind,
                const std::string& name, const std::string& description) {
  InjectCommand command(inject, invocation, name, description);
  CLI::App& app = command.app();
  Emitter* const emitter = command.command().mutable_set_volume_emitter();
  emitter->set_kind(kind);
  emitter->mutable_shape()->mutable_sphere()->set_radius_m(InjectCommand::kUsualRadiusM);
  command.Ride(emitter, {command.Place(emitter, "Its middle")->required()});
  command.Shape([=] { return emitter->mutable_shape(); });
  command.Field("--turn", emitter, &Emitter::mutable_turn_deg,
                "An axis, with degrees as its length");
  if (kind != Emitter::KIND_DRAIN) {
    command.Field("--velocity", emitter, &Emitter::mutable_velocity_mps, "In m/s");
    command.Field("--spin", emitter, &Emitter::mutable_spin_radps,
                  "An axis, with radians a second as its length");
  }
  if (kind == Emitter::KIND_GAS) {
    command.Number("--smoke", emitter, &Emitter::set_smoke, "1 is thick");
    command.Number("--temperature", emitter, &Emitter::set_temperature_k, "In kelvin");
    command.Number("--fuel", emitter, &Emitter::set_fuel, "1 makes a flame");
  }
  if (kind == Emitter::KIND_IMPULSE) {
    command.Number("--outward", emitter, &Emitter::set_outward_mps, "In m/s");
    return;
  }
  if (kind == Emitter::KIND_COLLIDER) {
    command.Teleport(emitter);
  } else {
    app.add_flag_callback("--once", [=] { emitter->set_once(true); }, "For one step");
  }
  emitter->set_name(name);
  command.Name(emitter, "For remove-body")->default_str(name);
  command.Number("--lifetime", emitter, &Emitter::set_lifetime_s, "In seconds. Default: 60");
}

void AddCreation(CLI::App& inject, Invocation& invocation) {
  InjectCommand command(inject, invocation, "volume",
                        "Create an empty box for liquid, gas or matter");
  CLI::App& app = command.app();
  v1::Volume* const volume = command.command().mutable_create_volume();
  volume->mutable_liquid();
  command.Name(volume, "The volume's")->required();
  command.Place(volume, "The middle of its floor")->required();
  AddVector(
      app, "--size", [=](const Vec3d& size_m) { SetVector(size_m, volume->mutable_size_m()); },
      "In m. SPH needs none");
  command.Number("--cell", volume, &v1::Volume::set_cell_m,
                 "In m. Default: a 32nd of its longest side");
  CLI::Option* gas = app.add_flag_callback(
      "--gas", [=] { volume->mutable_gas(); }, "For smoke and fire, and not liquid");
  CLI::Option* sph =
      app.add_flag_callback(
             "--sph", [=] { volume->mutable_sph(); }, "For liquid of particles alone")
          ->excludes(gas);
  static const std::vector<std::string> materials = {"jelly", "snow", "sand", "mud"};
  CLI::Option* material =
      app.add_option_function<std::string>(
             "--material",
             [=](const std::string& word) {
               volume->mutable_mpm()->set_material(static_cast<v1::Mpm::Material>(
                   v1::Mpm::MATERIAL_JELLY +
                   (std::ranges::find(materials, word) - materials.begin())));
             },
             "For matter")
          ->check(CLI::IsMember(materials))
          ->excludes(gas, sph);
  app.add_flag_callback(
         "--fed", [=] { volume->mutable_liquid()->set_fed(true); }, "By the river or the ocean")
      ->excludes(gas, sph, material);
  static const std::vector<std::string> walls = {"floor", "tank", "all", "none"};
  app.add_option_function<std::string>(
         "--walls",
         [=](const std::string& word) {
           volume->set_walls(static_cast<v1::Volume::Walls>(
               v1::Volume::WALLS_FLOOR + (std::ranges::find(walls, word) - walls.begin())));
         },
         "Default: floor")
      ->check(CLI::IsMember(walls));
}

}  // namespace

void AddVolumeCommands(CLI::App& inject, Invocation& invocation) {
  AddCreation(inject, invocation);
  InjectCommand remove(inject, invocation, "remove-volume",
                       "Remove a volume, with all that is in it");
  remove.Name(remove.command().mutable_remove_volume(), "The volume's")->required();
  AddEmitter(inject, invocation, Emitter::KIND_LIQUID, "liquid",
             "Pour liquid into a volume, or start a splash");
  AddEmitter(inject, invocation, Emitter::KIND_MATTER, "matter",
             "Pour a volume's snow, sand, mud or jelly");
  AddEmitter(inject, invocation, Emitter::KIND_GAS, "gas", "Put smoke, heat or fuel into a volume");
  AddEmitter(inject, invocation, Emitter::KIND_DRAIN, "sink", "Drain a volume");
  AddEmitter(inject, invocation, Emitter::KIND_IMPULSE, "impulse", "Push a volume's fluid, once");
  AddEmitter(inject, invocation, Emitter::KIND_COLLIDER, "volume-collider",
             "Move a solid that only volumes and deformables feel");
}

}  // namespace leeward::cli
