// `leeward surfaces`, and the commands of `leeward inject` that act on them.
#include "client/cli/inject_command.h"
#include "client/cli/json.h"
#include "client/cli/service.h"
#include "kernels/status.h"
#include "kernels/text.h"

namespace leeward::cli {
namespace {

Json Described(const v1::SurfaceReport& report) {
  double drips_mlps = 0;
  for (const v1::Drip& drip : report.drips()) drips_mlps += drip.ml_per_s();
  return {{"name", report.instance().name()},
          {"position_m", ToJson(ToVector(report.position_m()))},
          {"area_m2", report.area_m2()},
          {"texels", report.texels()},
          {"awake_texels", report.awake_texels()},
          {"litres", report.litres()},
          {"largest_drips_ml_per_s", drips_mlps},
          {"substeps", report.substeps()},
          {"limited", report.limited()}};
}

absl::Status RunSurfaces(const CommonOptions& common, const std::vector<Vec3d>& points_m) {
  v1::SampleRequest request;
  request.set_surfaces(true);
  for (const Vec3d& point_m : points_m) SetVector(point_m, request.add_points_m());
  LW_ASSIGN_OR_RETURN(const v1::SampleResponse response, Service(common).Report(request));
  Json report = {
      {"tick", response.tick()}, {"surfaces", Json::array()}, {"samples", Json::array()}};
  std::string text = response.surfaces().empty() ? "The world has no wet surfaces.\n" : "";
  for (const v1::SurfaceReport& surface : response.surfaces()) {
    report["surfaces"].push_back(Described(surface));
    absl::StrAppendFormat(
        &text,
        "%s: %.4g litres on %.4g m²; %d of %d texels awake, %d substeps, %d limited; %d drips\n",
        Escaped(surface.instance().name()), surface.litres(), surface.area_m2(),
        surface.awake_texels(), surface.texels(), surface.substeps(), surface.limited(),
        surface.drips_size());
  }
  for (int index = 0; index < response.samples_size(); ++index) {
    const v1::SurfaceSample& sample = response.samples(index).surface();
    const auto [x, y, z] = points_m[index];
    const bool hit = !sample.name().empty();
    report["samples"].push_back(hit ? Json{{"name", sample.name()},
                                           {"film_mm", sample.film_mm()},
                                           {"soaked_mm", sample.soaked_mm()}}
                                    : Json());
    absl::StrAppendFormat(
        &text, "(%g, %g, %g): %s\n", x, y, z,
        hit ? absl::StrFormat("%s, with %.3g mm of film and %.3g soaked in", Escaped(sample.name()),
                              sample.film_mm(), sample.soaked_mm())
            : "no surface");
  }
  common.json ? PrintJson(report) : void(std::fputs(text.c_str(), stdout));
  return absl::OkStatus();
}

}  // namespace

void AddSurfaces(CLI::App& program, Invocation& invocation) {
  const auto points_m = std::make_shared<std::vector<Vec3d>>();
  CLI::App& command =
      *invocation.AddCommand(program, "surfaces", "List the wet surfaces, and sample them",
                             [&, points_m] { return RunSurfaces(invocation.common, *points_m); });
  AddPoints(command, *points_m, "A point on one");
}

void AddSurfaceCommands(CLI::App& inject, Invocation& invocation) {
  InjectCommand wet(inject, invocation, "wet", "Splash liquid onto the surfaces near a place");
  v1::Splash* const splash = wet.command().mutable_splash();
  wet.Place(splash, "Its middle")->required();
  wet.Number("--litres", splash, &v1::Splash::set_litres, "How much")->required();
  wet.Number("--radius", splash, &v1::Splash::set_radius_m, "In m. Default: 0.1");
  wet.Field("--direction", splash, &v1::Splash::mutable_direction,
            "Only what faces against it is hit");
  wet.app().add_option("--surface", *splash->mutable_surface(), "Only this one is hit");

  InjectCommand move(inject, invocation, "move-surface", "Move and turn a wet surface");
  move.Name(move.command().mutable_move_surface(), "The surface's")->required();
  move.Motion(move.command().mutable_move_surface()->mutable_motion());
}

}  // namespace leeward::cli
