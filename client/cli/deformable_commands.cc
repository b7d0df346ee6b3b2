// `leeward deformables`, and the commands of `leeward inject` that act on them.
#include <absl/strings/str_join.h>

#include "client/api/requests.h"
#include "client/cli/inject_command.h"
#include "client/cli/json.h"
#include "client/cli/service.h"
#include "kernels/status.h"
#include "kernels/text.h"

namespace leeward::cli {
namespace {

const char* KindOf(const v1::DeformableInfo& info) {
  static constexpr const char* kKinds[] = {"unknown", "cloth", "rope", "hair", "soft"};
  return kKinds[v1::DeformableKind_IsValid(info.kind()) ? info.kind() : 0];
}

Json Described(const v1::DeformableReport& report) {
  Json loads = Json::array();
  for (const v1::PinLoad& load : report.loads())
    loads.push_back(
        {{"name", load.name()}, {"force_n", load.force_n()}, {"torque_nm", load.torque_nm()}});
  return {{"name", report.info().name()},
          {"kind", KindOf(report.info())},
          {"low_m", ToJson(ToVector(report.low_m()))},
          {"high_m", ToJson(ToVector(report.high_m()))},
          {"vertices", report.vertices()},
          {"constraints", report.constraints()},
          {"substep_hz", report.substep_hz()},
          {"tears", report.info().topology()},
          {"loads", loads},
          {"vertices_m", report.vertices_m()}};
}

void Print(const v1::DeformableReport& report) {
  const v1::Vec3 &low = report.low_m(), &high = report.high_m();
  PrintOut(
      "%s: %s of %d vertices, from (%.2f, %.2f, %.2f) to (%.2f, %.2f, %.2f); %.0f substeps a "
      "second, %d tears\n",
      report.info().name(), KindOf(report.info()), report.vertices(), low.x(), low.y(), low.z(),
      high.x(), high.y(), high.z(), report.substep_hz(), report.info().topology());
  const auto add = [](std::string* text, float value) {
    absl::StrAppendFormat(text, "%.4g", value);
  };
  for (const v1::PinLoad& load : report.loads())
    PrintOut("  %s bears (%s) N and (%s) N m\n", load.name(),
             absl::StrJoin(load.force_n(), ", ", add), absl::StrJoin(load.torque_nm(), ", ", add));
  for (int first = 0; first + 2 < report.vertices_m_size(); first += 3)
    PrintOut("  %d: %.3f, %.3f, %.3f\n", first / 3, report.vertices_m(first),
             report.vertices_m(first + 1), report.vertices_m(first + 2));
}

absl::Status RunDeformables(const CommonOptions& common, const std::string& name) {
  v1::SampleRequest request;
  request.set_deformables(name.empty());
  request.set_vertices_of(name);
  LW_ASSIGN_OR_RETURN(const v1::SampleResponse response, Service(common).Report(request));
  Json deformables = Json::array();
  for (const v1::DeformableReport& report : response.deformables())
    common.json ? deformables.push_back(Described(report)) : Print(report);
  if (common.json)
    PrintJson(
        {{"tick", response.tick()}, {"time_s", response.time_s()}, {"deformables", deformables}});
  if (!common.json && response.deformables().empty()) PrintOut("The world has no deformables.\n");
  return absl::OkStatus();
}

}  // namespace

void AddDeformables(CLI::App& program, Invocation& invocation) {
  const auto name = std::make_shared<std::string>();
  CLI::App& command = *invocation.AddCommand(
      program, "deformables", "List the cloth, ropes, hair and soft bodies, with their pins' loads",
      [&, name] { return RunDeformables(invocation.common, *name); });
  command.add_option("--vertices", *name, "List the vertices of the one with this name");
}

void AddDeformableCommands(CLI::App& inject, Invocation& invocation) {
  InjectCommand create(inject, invocation, "deformable",
                       "Create cloth, a rope, hair or a soft body");
  v1::Deformable* const made = create.command().mutable_create_deformable();
  create.Name(made, "The deformable's")->required();
  create.Place(made, "Its origin")->required();
  create.app()
      .add_option_function<std::string>(
          "description",
          [made](const std::string& text) {
            v1::Deformable parsed;
            if (const absl::Status status = ParseDescription(text, parsed); !status.ok())
              throw CLI::ValidationError(std::string(status.message()));
            if (!parsed.name().empty() || parsed.has_position_m())
              throw CLI::ValidationError(
                  "the description has a name or a position_m; give those by --name and --at");
            made->MergeFrom(parsed);
          },
          R"(A world file's keys, as JSON: '{"soft": {"sphere": {"radius_m": 0.5}}}')")
      ->required();

  InjectCommand remove(inject, invocation, "remove-deformable", "Remove one");
  remove.Name(remove.command().mutable_remove_deformable(), "The deformable's")->required();

  InjectCommand pin(inject, invocation, "pin", "Move a deformable's pin");
  v1::MovePin* const move = pin.command().mutable_move_pin();
  pin.app().add_option("--name", *move->mutable_deformable(), "The deformable's")->required();
  pin.app().add_option("--pin", *move->mutable_pin(), "The pin's name")->required();
  pin.Motion(move->mutable_motion());

  InjectCommand pull(inject, invocation, "grab", "Pull a deformable's vertex toward a place");
  v1::Grab* const grab = pull.command().mutable_grab();
  pull.app().add_option("--name", *grab->mutable_deformable(), "The deformable's")->required();
  pull.app().add_option_function<uint32_t>(
      "--vertex", [grab](uint32_t vertex) { grab->set_vertex(vertex); }, "Default: 0");
  pull.Field("--to", grab, &v1::Grab::mutable_target_m, "Without it, the hand lets go");
  pull.Number("--force", grab, &v1::Grab::set_force_n,
              "The most, in N. Default: ten times its weight");
  pull.Number("--lifetime", grab, &v1::Grab::set_lifetime_s, "In seconds. Default: 2");
}

}  // namespace leeward::cli
