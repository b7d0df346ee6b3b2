// `leeward bodies`, and the commands of `leeward inject` that act on them.
#include "client/api/requests.h"
#include "client/bodies/body_form.h"
#include "client/cli/files.h"
#include "client/cli/inject_command.h"
#include "client/cli/json.h"
#include "client/cli/service.h"
#include "kernels/bodies/model.h"
#include "kernels/status.h"
#include "kernels/text.h"

namespace leeward::cli {
namespace {

constexpr char kUsualBodyName[] = "body";

// The total comes first.
std::array<std::pair<const char*, const v1::Load*>, 6> LoadsOf(const v1::BodyLoad& load) {
  return {{{"total", &load.total()},
           {"air", &load.air()},
           {"water", &load.water()},
           {"liquid", &load.liquid()},
           {"matter", &load.matter()},
           {"deformables", &load.deformables()}}};
}

Vec3d OrZero(const google::protobuf::RepeatedField<float>& values) {
  return values.size() == 3 ? Vec3d{values[0], values[1], values[2]} : Vec3d{};
}

Json Described(const v1::BodyReport& report) {
  Json loads = Json::object();
  for (const auto& [medium, load] : LoadsOf(report.load())) {
    loads[medium] = {{"force_n", ToJson(OrZero(load->force_n()))},
                     {"torque_nm", ToJson(OrZero(load->torque_nm()))}};
  }
  const v1::Body& body = report.body();
  const v1::Quaternion& turn = body.orientation();
  return {{"name", body.name()},
          {"owner", report.owner()},
          {"position_m", ToJson(body.position_m())},
          {"orientation", {turn.w(), turn.x(), turn.y(), turn.z()}},
          {"velocity_mps", ToJson(body.velocity_mps())},
          {"spin_radps", ToJson(body.spin_radps())},
          {"submerged_m3", report.submerged_m3()},
          {"partial", report.load().partial()},
          {"load", loads}};
}

void Print(const v1::BodyReport& report) {
  const v1::Body& body = report.body();
  const v1::Vec3& at = body.position_m();
  const v1::Quaternion& turn = body.orientation();
  PrintOut(
      "%s, of %s: at (%.2f, %.2f, %.2f), turned by (%.3f, %.3f, %.3f, %.3f); %.2f m/s, %.2f "
      "radians a second, %.4g m³ under water\n",
      body.name(), report.owner().empty() ? "the world" : report.owner(), at.x(), at.y(), at.z(),
      turn.w(), turn.x(), turn.y(), turn.z(), Length(ToVector(body.velocity_mps())),
      Length(ToVector(body.spin_radps())), report.submerged_m3());
  for (const auto& [medium, load] : LoadsOf(report.load())) {
    const Vec3d force = OrZero(load->force_n()), torque = OrZero(load->torque_nm());
    if (load != &report.load().total() && force == Vec3d{} && torque == Vec3d{}) continue;
    PrintOut("  %-11s  (%.4g, %.4g, %.4g) N and (%.4g, %.4g, %.4g) N m\n", medium, force.x, force.y,
             force.z, torque.x, torque.y, torque.z);
  }
  if (report.load().partial())
    PrintOut("  Its load is partial: a volume has too many shapes to feel all of it.\n");
}

absl::Status RunBodies(const CommonOptions& common) {
  v1::SampleRequest request;
  request.set_bodies(true);
  LW_ASSIGN_OR_RETURN(const v1::SampleResponse response, Service(common).Report(request));
  Json bodies = Json::array();
  for (const v1::BodyReport& report : response.bodies())
    common.json ? bodies.push_back(Described(report)) : Print(report);
  if (common.json)
    PrintJson({{"tick", response.tick()}, {"time_s", response.time_s()}, {"bodies", bodies}});
  if (!common.json && response.bodies().empty()) PrintOut("The world has no bodies.\n");
  return absl::OkStatus();
}

// Returns --at.
CLI::Option* AddBodyMotion(InjectCommand& command, v1::Body* body) {
  CLI::Option* const at = command.Place(body, "Of its origin");
  const auto orient = [body](const Quaterniond& turn) {
    SetQuaternion(turn, body->mutable_orientation());
  };
  CLI::Option* const turn = AddVector(
      command.app(), "--turn",
      [=](const Vec3d& turn_deg) { orient(FromTurn(turn_deg * kRadiansADegree)); },
      "An axis, with degrees as its length");
  AddNumbers(
      command.app(), "--orientation", "W,X,Y,Z",
      [=](const std::vector<double>& q) { orient({q[0], {q[1], q[2], q[3]}}); }, "A quaternion")
      ->excludes(turn);
  command.Field("--velocity", body, &v1::Body::mutable_velocity_mps, "In m/s");
  command.Field("--spin", body, &v1::Body::mutable_spin_radps,
                "An axis, with radians a second as its length");
  command.Number("--lifetime", body, &v1::Body::set_lifetime_s, "In seconds. Default: 60");
  command.Teleport(body);
  return at;
}

// Options take effect in the order that they are added, so later ones win over these.
std::array<CLI::Option*, 2> AddBodyDescription(CLI::App& app, v1::Body* body) {
  const auto take = [body](const absl::StatusOr<std::string>& text) {
    const absl::Status status = text.ok() ? ParseDescription(*text, *body) : text.status();
    if (!status.ok()) throw CLI::ValidationError(std::string(status.message()));
  };
  CLI::Option* const given = app.add_option_function<std::string>(
      "description", [=](const std::string& text) { take(text); },
      R"(A world file's keys, as JSON: '{"parts": [{"foil": {"area_m2": 9}}]}')");
  CLI::Option* const file = app.add_option_function<std::string>(
      "--file", [=](const std::string& path) { take(ReadFile("--file", path)); },
      "Holds the description");
  return {given, file->type_name("FILE")->excludes(given)};
}

void AddBodyCreation(CLI::App& inject, Invocation& invocation) {
  InjectCommand command(inject, invocation, "body",
                        "Create or replace a rigid body, which every layer feels");
  CLI::App& app = command.app();
  v1::Body* const body = command.command().mutable_set_body();
  const std::array<CLI::Option*, 2> descriptions = AddBodyDescription(app, body);
  command.Name(body, "For move-body, remove-body and --body")->default_str(kUsualBodyName);
  AddBodyMotion(command, body);

  const auto part = [body] {
    return body->parts().empty() ? body->add_parts() : body->mutable_parts(0);
  };
  std::vector<CLI::Option*> of_part = command.Shape([=] { return part()->mutable_shape(); });
  CLI::Option* const mesh = app.add_option_function<std::string>(
      "--mesh", [=](const std::string& file) { part()->mutable_mesh()->set_file(file); },
      "A closed one, in the server's --assets folder");
  for (CLI::Option* shape : of_part) mesh->excludes(shape);
  app.add_option_function<double>(
         "--scale", [=](double scale) { part()->mutable_mesh()->add_scale(scale); },
         "Metres for each of the mesh's units")
      ->needs(mesh);
  of_part.push_back(mesh->type_name("FILE"));
  of_part.push_back(AddVector(
      app, "--drag", [=](const Vec3d& drag) { SetVector(drag, part()->mutable_drag()); },
      "Coefficients along its own axes"));
  for (CLI::Option* option : of_part) option->excludes(descriptions[0], descriptions[1]);

  command.Number("--mass", body, &v1::Body::set_mass_kg, "In kg");
  app.add_option_function<std::vector<std::string>>(
         "--ignores",
         [body](const std::vector<std::string>& layers) {
           body->mutable_ignores()->Assign(layers.begin(), layers.end());
         },
         "The layers that it leaves alone, with commas")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(
          std::vector<std::string>(std::begin(kFeelingLayers), std::end(kFeelingLayers))));
  app.parse_complete_callback([=] {
    if (!body->has_position_m()) throw CLI::RequiredError("--at");
    if (body->name().empty()) body->set_name(kUsualBodyName);
    if (!descriptions[0]->empty() || !descriptions[1]->empty()) {
      // The server would take it for a move.
      if (body->parts().empty()) throw CLI::ValidationError("the description has no parts");
    } else if (part()->form_case() == v1::Part::FORM_NOT_SET) {
      part()->mutable_shape()->mutable_sphere()->set_radius_m(InjectCommand::kUsualRadiusM);
    }
  });
}

}  // namespace

void AddBodies(CLI::App& program, Invocation& invocation) {
  invocation.AddCommand(program, "bodies", "List the rigid bodies, with their loads",
                        [&] { return RunBodies(invocation.common); });
}

void AddBodyCommands(CLI::App& inject, Invocation& invocation) {
  AddBodyCreation(inject, invocation);

  InjectCommand move(inject, invocation, "move-body", "Move a body, which keeps its parts");
  move.Name(move.command().mutable_set_body(), "The body's")->required();
  AddBodyMotion(move, move.command().mutable_set_body())->required();

  InjectCommand remove(inject, invocation, "remove-body",
                       "End a body, or a volume's source, sink or collider");
  remove.Name(remove.command().mutable_remove_body(), "Its name")->required();
}

}  // namespace leeward::cli
