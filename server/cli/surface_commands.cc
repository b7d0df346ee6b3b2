// The commands about wetness that need no world.
#include <iostream>

#include <nlohmann/json.hpp>

#include "kernels/status.h"
#include "kernels/surface/experiment.h"
#include "kernels/text.h"
#include "server/cli/commands.h"

namespace leeward {
namespace {

using Json = nlohmann::ordered_json;
using surface::DropResult;
using surface::DropTrial;

constexpr int kSteps = 80, kTimings = 5;

absl::StatusOr<Json> Measure(Device& device, DropTrial trial) {
  const auto run = [&](int steps, int most_substeps, const surface::UvLayout& layout = {}) {
    trial.steps = steps;
    trial.most_substeps = most_substeps;
    trial.layout = layout;
    return RunDrop(device, trial);
  };
  // The usual solver takes no substeps.
  const int most = trial.rule == DropTrial::Rule::kLeeward ? DropTrial().most_substeps : 1;
  LW_ASSIGN_OR_RETURN(const DropResult one, run(1, most));
  LW_ASSIGN_OR_RETURN(const DropResult turned, run(kSteps, most, {.turn_deg = 30}));
  LW_ASSIGN_OR_RETURN(const DropResult stretched, run(kSteps, most, {.stretch = 3}));
  LW_ASSIGN_OR_RETURN(const DropResult capped, run(kSteps, 1));
  std::vector<DropResult> many(kTimings);
  for (DropResult& result : many) {
    LW_ASSIGN_OR_RETURN(result, run(kSteps, most));
  }
  std::ranges::sort(many, {}, &DropResult::wall_s);
  const DropResult& usual = many[kTimings / 2];
  return Json{{"rule", trial.rule == DropTrial::Rule::kLeeward ? "Leeward" : "Fixed share"},
              {"texels", trial.resolution},
              {"travel_cm", 100 * usual.travel_m},
              {"travel_in_one_step_cm", 100 * one.travel_m},
              {"travel_turned_cm", 100 * turned.travel_m},
              {"travel_stretched_cm", 100 * stretched.travel_m},
              {"limited_percent", 100 * usual.limited_share},
              {"limited_in_one_step_percent", 100 * one.limited_share},
              {"travel_with_no_substeps_cm", 100 * capped.travel_m},
              {"limited_with_no_substeps_percent", 100 * capped.limited_share},
              {"plain_sum_mm", usual.plain_sum_mm},
              {"area_weighted_sum_ml", 1000 * usual.litres},
              {"substeps", usual.substeps},
              {"wall_ms", 1000 * usual.wall_s}};
}

void PrintTable(const Json& rows) {
  const std::tuple<const char*, const char*, int> lines[] = {
      {"The centre's travel in 80 steps, cm", "travel_cm", 2},
      {"In one long step", "travel_in_one_step_cm", 2},
      {"With the UVs turned 30 degrees", "travel_turned_cm", 2},
      {"With texels stretched 3:1", "travel_stretched_cm", 2},
      {"With substeps forbidden", "travel_with_no_substeps_cm", 2},
      {"Updates that the limiter held back in 80 steps, %", "limited_percent", 1},
      {"In one long step", "limited_in_one_step_percent", 1},
      {"With substeps forbidden", "limited_with_no_substeps_percent", 1},
      {"Plain sum, mm", "plain_sum_mm", 1},
      {"Area-weighted sum, ml", "area_weighted_sum_ml", 5},
      {"Substeps in 80 steps", "substeps", 0},
      {"Their time, ms", "wall_ms", 1}};
  PrintOut("| %-50s |", "");
  for (const Json& row : rows)
    PrintOut(" %11s, %3d |", row.value("rule", ""), row.value("texels", 0));
  PrintOut("\n|%s|", std::string(52, '-'));
  for (size_t column = 0; column < rows.size(); ++column) PrintOut("%s:|", std::string(17, '-'));
  for (const auto& [title, key, decimals] : lines) {
    PrintOut("\n| %-50s |", title);
    for (const Json& row : rows) PrintOut(" %16.*f |", decimals, row.value(key, 0.0));
  }
  PrintOut("\n");
}

}  // namespace

absl::Status Transport(const CommonOptions& common) {
  LW_ASSIGN_OR_RETURN(const auto device,
                      DeviceSource(common.load.device).Open(common.load.threads));
  Json rows = Json::array();
  for (const DropTrial::Rule rule : {DropTrial::Rule::kLeeward, DropTrial::Rule::kFixedShare}) {
    for (const int resolution : {128, 256, 512}) {
      LW_ASSIGN_OR_RETURN(rows.emplace_back(),
                          Measure(*device, {.rule = rule, .resolution = resolution}));
    }
  }
  if (common.json) {
    std::cout << Json{{"device", device->name()}, {"runs", rows}}.dump(2) << '\n';
    return absl::OkStatus();
  }
  PrintOut("10 ml run down a 30 degree slope at 5 cm/s for 4 s, on %s\n\n", device->name());
  PrintTable(rows);
  return absl::OkStatus();
}

absl::Status Calibrate(const CommonOptions& common, const CalibrateOptions& options) {
  const surface::Tuning tuned{options.spacing_m, options.step_s};
  const surface::Tuning other{options.at_spacing_m.value_or(tuned.spacing_m),
                              options.at_step_s.value_or(tuned.step_s)};
  const double speed_mps = tuned.SpeedOf(options.geometry),
               diffusion_m2ps = tuned.DiffusionOf(options.saturation);
  const Json report = {{"geometry_transfer_factor", speed_mps / surface::kUnitSpeedMps},
                       {"saturation_transfer_factor", diffusion_m2ps / surface::kUnitDiffusionM2ps},
                       {"geometry_share", other.ShareOfSpeed(speed_mps)},
                       {"saturation_share", other.ShareOfDiffusion(diffusion_m2ps)}};
  if (common.json) {
    std::cout << report.dump(2) << '\n';
    return absl::OkStatus();
  }
  PrintOut(
      "material:\n  geometry_transfer_factor: %.6g    # cm/s\n  saturation_transfer_factor: %.6g   "
      " # cm²/s\n",
      report.value("geometry_transfer_factor", 0.0),
      report.value("saturation_transfer_factor", 0.0));
  PrintOut(
      "# On texels of %g m, a step of %g s then passes %.4g%% downhill, and %.4g%% of each "
      "difference.\n",
      other.spacing_m, other.step_s, 100 * report.value("geometry_share", 0.0),
      100 * report.value("saturation_share", 0.0));
  return absl::OkStatus();
}

}  // namespace leeward
