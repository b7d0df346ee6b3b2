// The commands that need no network.
#include <chrono>
#include <cmath>
#include <functional>
#include <iostream>

#include <nlohmann/json.hpp>

#include "kernels/codec/surface_codec.h"
#include "kernels/status.h"
#include "server/cli/commands.h"
#include "server/cli/console.h"
#include "server/cli/probes.h"
#include "server/selftest/selftest.h"
#include "server/world/command_log.h"

namespace leeward {
namespace {

using Json = nlohmann::ordered_json;
using Clock = std::chrono::steady_clock;

// A warning may quote a file's name, which need not be UTF-8.
void Print(const Json& report) {
  std::cout << report.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

// World time starts at 0, or goes on from `saved` if that is not null, so a run can be repeated.
absl::StatusOr<std::unique_ptr<Simulation>> Start(const CommonOptions& common,
                                                  const v1::World& description,
                                                  const Snapshot* saved) {
  ProgressBar bar(description.name());
  LW_ASSIGN_OR_RETURN(
      WorldParts parts,
      MakeLoader(common.load, common.limits)(
          description, {.memory = std::make_shared<MemoryQuota>(common.limits.max_memory_bytes),
                        .progress = std::ref(bar),
                        .resuming = saved != nullptr}));
  if (saved != nullptr) LW_RETURN_IF_ERROR(Resume(*saved, description, parts));
  return std::make_unique<Simulation>(description, std::move(parts),
                                      saved != nullptr ? saved->header.time_s() : 0);
}

absl::StatusOr<std::unique_ptr<Simulation>> Load(const CommonOptions& common,
                                                 const std::filesystem::path& file,
                                                 const v1::World& description,
                                                 const std::filesystem::path& checkpoint = {}) {
  std::optional<Snapshot> saved;
  if (!checkpoint.empty()) {
    LW_ASSIGN_OR_RETURN(saved, ReadSnapshot(checkpoint));
  }
  absl::StatusOr<std::unique_ptr<Simulation>> simulation =
      Start(common, description, saved ? &*saved : nullptr);
  LW_RETURN_IF_ERROR(InFile(file, simulation.status()));
  return simulation;
}

Json DescribeTerrain(const Terrain& terrain) {
  return {{"size_m", {terrain.size_m.x, terrain.size_m.y}},
          {"origin_m", {terrain.origin_m.x, terrain.origin_m.y}},
          {"samples", {terrain.columns, terrain.rows}},
          {"min_m", terrain.min_m},
          {"max_m", terrain.max_m},
          {"mean_m", terrain.mean_m},
          {"filled_cells", terrain.filled_cells}};
}

Json DescribeLayer(const v1::LayerInfo& layer, const LayerStats& stats) {
  const v1::TileLayout& tiles = layer.tiles();
  const double ground_cell_m =
      layer.has_wind() ? std::ldexp(tiles.cell_m(), static_cast<int>(tiles.ground_level()))
                       : tiles.cell_m() * kTileSide / kSurfaceSpan;
  Json levels = Json::array();
  for (const v1::WindInfo::Level& level : layer.wind().levels()) {
    levels.push_back({{"cell_m", level.cell_m()}, {"cells", level.cells()}});
  }
  const bool graph = tiles.graph_cells() > 0;
  Json described = {{"cells", layer.cells()},
                    {"cell_m", graph ? Json() : Json(ground_cell_m)},
                    {"levels", graph ? Json::array() : levels},
                    {"detail_cell_m", tiles.steady_level() > 0 ? Json(tiles.cell_m()) : Json()},
                    {"bytes", stats.host_bytes + stats.gpu_bytes + stats.shared_bytes},
                    {"steps", stats.steps},
                    {"cell_updates", stats.updates},
                    {"step_s", stats.step_s},
                    {"resets", stats.resets}};
  if (layer.has_river() || layer.has_ripples()) {
    described.update({{"awake_cells", stats.awake_cells}, {"crowded", stats.crowded}});
  }
  if (layer.has_volumes()) {
    described.erase("cell_m");
    described.update({{"volumes", stats.volumes},
                      {"particles", stats.particles},
                      {"awake_cells", stats.awake_cells},
                      {"crowded", stats.crowded},
                      {"unconverged_solves", stats.unconverged_solves},
                      {"substep_limits", stats.substep_limits}});
  }
  if (layer.has_wetness()) {
    described.erase("cell_m");
    described.update({{"surfaces", stats.lasting},
                      {"awake_cells", stats.awake_cells},
                      {"limited_texels", stats.limited_texels}});
  }
  if (layer.has_deformables()) {
    described.erase("cell_m");
    described.update({{"deformables", stats.deformables},
                      {"particles", stats.particles},
                      {"tears", stats.tears},
                      {"unconverged_solves", stats.unconverged_solves}});
  }
  if (layer.has_ocean()) described["wave_height_m"] = stats.wave_height_m;
  return described;
}

Json DescribeWorld(const Simulation& simulation, double load_s) {
  const WorldParts& parts = simulation.parts();
  Json report = {{"name", simulation.info().name()},
                 {"device", parts.device},
                 {"load_s", load_s},
                 {"warnings", parts.warnings}};
  report["terrain"] = simulation.info().has_terrain() ? DescribeTerrain(*parts.terrain) : Json();
  for (const v1::LayerInfo& layer : simulation.info().layers()) {
    if (layer.has_swell()) continue;
    report["layers"][layer.name()] = DescribeLayer(layer, parts.layers[layer.index()]->stats());
  }
  return report;
}

void PrintLayer(const std::string& name, const Json& layer) {
  const int64_t cells = layer["cells"];
  const double megabytes = layer.value("bytes", 0.0) / 1e6;
  if (layer.contains("volumes")) {
    absl::PrintF("  %s: %d, with %d particles and %d cells awake, in %.0f MB\n", name,
                 layer.value("volumes", 0), layer.value("particles", int64_t{0}),
                 layer.value("awake_cells", int64_t{0}), megabytes);
    if (const int count = layer.value("substep_limits", 0); count > 0)
      absl::PrintF("    %d ticks ran slowly; raise max_substeps or cell_m\n", count);
    if (const int count = layer.value("unconverged_solves", 0); count > 0)
      absl::PrintF("    %d solves fell short of their tolerance\n", count);
    if (layer.value("crowded", false)) absl::PrintF("    a liquid needs a higher max_particles\n");
    return;
  }
  if (layer.contains("surfaces")) {
    absl::PrintF("  %s: %d surfaces, with %d of %d texels awake, in %.0f MB\n", name,
                 layer.value("surfaces", 0), layer.value("awake_cells", int64_t{0}), cells,
                 megabytes);
    if (const int64_t count = layer.value("limited_texels", int64_t{0}); count > 0)
      absl::PrintF(
          "    the limiter slowed %d of %d updates; raise max_substeps, or lower the resolution\n",
          count, layer.value("cell_updates", int64_t{0}));
    return;
  }
  if (layer.contains("deformables")) {
    absl::PrintF("  %s: %d, with %d vertices and %d tears, in %.0f MB\n", name,
                 layer.value("deformables", 0), layer.value("particles", int64_t{0}),
                 layer.value("tears", 0), megabytes);
    return;
  }
  if (layer["cell_m"].is_null()) {
    absl::PrintF("  %s: a graph of %d cells, in %.1f MB\n", name, cells, megabytes);
    return;
  }
  if (layer.contains("wave_height_m")) {
    absl::PrintF("  %s: waves %.2f m high\n", name, layer.value("wave_height_m", 0.0));
    return;
  }
  if (layer.contains("awake_cells")) {
    absl::PrintF("  %s: %d cells of %g m are awake, in %.0f MB%s\n", name,
                 layer.value("awake_cells", int64_t{0}), layer.value("cell_m", 0.0), megabytes,
                 layer.value("crowded", false) ? "; it needs a higher max_cells" : "");
    return;
  }
  absl::PrintF("  %s: %d cells, of %g m at the ground, in %.0f MB\n", name, cells,
               layer.value("cell_m", 0.0), megabytes);
  for (const Json& level : layer["levels"]) {
    absl::PrintF("    %9d of %g m\n", level.value("cells", int64_t{0}), level.value("cell_m", 0.0));
  }
  if (!layer["detail_cell_m"].is_null()) {
    absl::PrintF("    detail volumes have cells of %g m\n", layer.value("detail_cell_m", 0.0));
  }
}

void PrintWorld(const Json& report) {
  absl::PrintF("%s: ready in %.1f s on %s\n", report.value("name", ""), report.value("load_s", 0.0),
               report.value("device", ""));
  if (const Json& terrain = report["terrain"]; !terrain.is_null()) {
    absl::PrintF("  terrain: %.0f x %.0f m, from %.2f to %.2f m high, %d cells filled\n",
                 terrain["size_m"][0].get<double>(), terrain["size_m"][1].get<double>(),
                 terrain.value("min_m", 0.0), terrain.value("max_m", 0.0),
                 terrain.value("filled_cells", int64_t{0}));
  }
  for (const auto& [name, layer] : report["layers"].items()) PrintLayer(name, layer);
}

Json AuditLayers(const Simulation& simulation) {
  Json ledgers = Json::object();
  for (const v1::LayerInfo& layer : simulation.info().layers()) {
    if (!layer.has_wind() && !layer.has_river() && !layer.has_volumes() && !layer.has_wetness())
      continue;
    const LayerLedger ledger = simulation.parts().layers[layer.index()]->Audit();
    ledgers[layer.name()] = {{"initial", ledger.initial},
                             {"injected", ledger.injected},
                             {"drained", ledger.drained},
                             {"current", ledger.current}};
  }
  return ledgers;
}

absl::Status CheckExport(const SimulateOptions& options, const v1::World& description) {
  if (options.export_folder.empty()) return absl::OkStatus();
  if (!HasVolumes(description)) return Invalid("--export writes volumes, and this world has none");
  std::error_code error;
  std::filesystem::create_directories(options.export_folder, error);
  return error ? Invalid("--export %s cannot be made: %s", options.export_folder.string(),
                         error.message())
               : absl::OkStatus();
}

absl::Status StepFor(Simulation& simulation, const SimulateOptions& options) {
  ProgressBar bar(simulation.info().name());
  const double ticks = std::round(options.seconds / simulation.info().tick_s());
  const int64_t frame_ticks = simulation.info().ticks_per_frame();
  for (int64_t done = 0;; ++done) {
    for (const auto& layer : simulation.parts().layers) {
      if (options.export_folder.empty() || done % frame_ticks != 0) break;
      LW_RETURN_IF_ERROR(
          layer->Export(options.export_folder, static_cast<int>(done / frame_ticks)));
    }
    if (done >= ticks) return absl::OkStatus();
    if (!bar("simulating", done / ticks)) {
      return absl::CancelledError("the simulation was interrupted");
    }
    LW_RETURN_IF_ERROR(simulation.Step());
  }
}

void PrintRun(const Json& report) {
  PrintWorld(report);
  absl::PrintF("Simulated %g s in %.2f s\n", report.value("simulated_s", 0.0),
               report.value("wall_s", 0.0));
  for (const auto& [name, ledger] : report["ledger"].items()) {
    absl::PrintF("  %s ledger: initial %.7g + injected %.7g - drained %.7g = current %.7g\n", name,
                 ledger.value("initial", 0.0), ledger.value("injected", 0.0),
                 ledger.value("drained", 0.0), ledger.value("current", 0.0));
  }
  PrintProbes(report["probes"]);
}

}  // namespace

absl::Status Simulate(const CommonOptions& common, const SimulateOptions& options) {
  HoldStopSignals();
  LW_ASSIGN_OR_RETURN(const v1::World description, ReadCheckedWorld(options.world));
  LW_ASSIGN_OR_RETURN(const v1::SampleRequest probes, ReadProbes(options.probes, description));
  LW_RETURN_IF_ERROR(CheckExport(options, description));
  const Clock::time_point load_start = Clock::now();
  LW_ASSIGN_OR_RETURN(const auto simulation,
                      Load(common, options.world, description, options.resume));
  const double load_s = SecondsSince(load_start);
  // A probe outside the world should not show only after a long run.
  LW_RETURN_IF_ERROR(InFile(options.probes, SampleProbes(*simulation, probes).status()));

  const Clock::time_point start = Clock::now();
  LW_RETURN_IF_ERROR(StepFor(*simulation, options));
  Json report = DescribeWorld(*simulation, load_s);
  report["simulated_s"] =
      (simulation->tick() - simulation->parts().first_tick) * simulation->info().tick_s();
  report["wall_s"] = SecondsSince(start);
  simulation->TakeSnapshot();
  report["tick"] = simulation->tick();
  report["state_hash"] = simulation->snapshot().Hash();
  if (!options.save.empty()) {
    LW_RETURN_IF_ERROR(
        WriteSnapshot(std::filesystem::absolute(options.save), simulation->snapshot()).status());
  }
  report["ledger"] = AuditLayers(*simulation);
  LW_ASSIGN_OR_RETURN(report["probes"], SampleProbes(*simulation, probes));
  (common.json ? Print : PrintRun)(report);
  return absl::OkStatus();
}

absl::Status Bake(const CommonOptions& common, const std::vector<std::filesystem::path>& worlds) {
  HoldStopSignals();
  if (common.load.cache_folder.empty()) {
    return Invalid("there is no folder to keep the bake in; give --cache one");
  }
  Json report = {{"cache", common.load.cache_folder}};
  for (const std::filesystem::path& file : worlds) {
    const Clock::time_point start = Clock::now();
    LW_ASSIGN_OR_RETURN(const v1::World description, ReadCheckedWorld(file));
    LW_ASSIGN_OR_RETURN(const auto simulation, Load(common, file, description));
    report["worlds"].push_back(DescribeWorld(*simulation, SecondsSince(start)));
    if (!common.json) PrintWorld(report["worlds"].back());
  }
  if (common.json) Print(report);
  return absl::OkStatus();
}

absl::Status ReplayLog(const CommonOptions& common, const std::filesystem::path& log) {
  HoldStopSignals();
  LW_ASSIGN_OR_RETURN(const Snapshot start, ReadSnapshot(StartOfLog(log)));
  const v1::World& description = start.header.description();
  LW_RETURN_IF_ERROR(CheckWorld(description));
  // The commands were within the limits when they were logged.
  CommonOptions unlimited = common;
  unlimited.limits.max_emitters = std::numeric_limits<int>::max();
  if (unlimited.load.device == "auto") unlimited.load.device = "cpu";
  LW_ASSIGN_OR_RETURN(const auto simulation, Start(unlimited, description, &start));
  ProgressBar bar(description.name());
  LW_ASSIGN_OR_RETURN(const ReplayReport replay, Replay(log, *simulation, std::ref(bar)));
  if (replay.checkpoints_matched == 0)
    return absl::DataLossError(log.string() +
                               " ends before its first checkpoint, so nothing was compared");
  simulation->TakeSnapshot();
  if (common.json) {
    Print({{"name", description.name()},
           {"first_tick", start.header.tick()},
           {"tick", simulation->tick()},
           {"commands", replay.commands},
           {"lagged_ticks", replay.lagged_ticks},
           {"checkpoints_matched", replay.checkpoints_matched},
           {"cut_short", replay.cut_short},
           {"state_hash", simulation->snapshot().Hash()}});
  } else {
    absl::PrintF(
        "%s: replayed ticks %d to %d, with %d commands; %d checkpoints have the same bits%s\n",
        description.name(), start.header.tick(), simulation->tick(), replay.commands,
        replay.checkpoints_matched, replay.cut_short ? "; the log ends within an entry" : "");
  }
  return absl::OkStatus();
}

absl::Status SelfTest(const CommonOptions& common) {
  LW_ASSIGN_OR_RETURN(const SelfTestReport result, RunSelfTest(common.load.device));
  Json report = {
      {"device", result.device}, {"reference", result.reference}, {"passed", result.passed}};
  std::string table = absl::StrFormat("%s against %s\n", result.device, result.reference);
  for (const SelfTestCase& test : result.cases) {
    report["cases"].push_back({{"name", test.name},
                               {"error", test.error},
                               {"tolerance", test.tolerance},
                               {"passed", test.passed}});
    absl::StrAppendFormat(&table, "  %s  %s: error %.2g, tolerance %.2g\n",
                          test.passed ? "pass" : "FAIL", test.name, test.error, test.tolerance);
  }
  if (common.json) {
    Print(report);
  } else {
    std::cout << table;
  }
  if (result.passed) return absl::OkStatus();
  return absl::InternalError(
      absl::StrFormat("%s disagrees with %s; use --device cpu", result.device, result.reference));
}

}  // namespace leeward
