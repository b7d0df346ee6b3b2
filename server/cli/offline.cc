// The commands that need no network.
#include <chrono>
#include <cmath>
#include <functional>
#include <iostream>

#include <nlohmann/json.hpp>

#include "kernels/codec/cell_names.h"
#include "kernels/status.h"
#include "server/assets/probe_file.h"
#include "server/cli/commands.h"
#include "server/cli/console.h"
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

// Tick 0 is at time 0, so that a run can be repeated. `saved` may be null.
absl::StatusOr<std::unique_ptr<Simulation>> Start(const CommonOptions& common,
                                                  const v1::World& description,
                                                  const Snapshot* saved) {
  ProgressBar bar(description.name());
  LW_ASSIGN_OR_RETURN(
      WorldParts parts,
      MakeLoader(common.load, common.limits)(
          description, {.memory = std::make_shared<MemoryQuota>(common.limits.max_memory_bytes),
                        .progress = std::ref(bar)}));
  if (saved != nullptr) LW_RETURN_IF_ERROR(Resume(*saved, description, parts));
  return std::make_unique<Simulation>(description, std::move(parts),
                                      saved != nullptr ? saved->header.elapsed_s() : 0);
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
  const double ground_cell_m = std::ldexp(tiles.cell_m(), static_cast<int>(tiles.ground_level()));
  Json levels = Json::array();
  for (const v1::WindInfo::Level& level : layer.wind().levels()) {
    levels.push_back({{"cell_m", level.cell_m()}, {"cells", level.cells()}});
  }
  const bool graph = tiles.graph_cells() > 0;
  return {{"cells", layer.cells()},
          {"cell_m", graph ? Json() : Json(ground_cell_m)},
          {"levels", graph ? Json::array() : levels},
          {"detail_cell_m", tiles.steady_level() > 0 ? Json(tiles.cell_m()) : Json()},
          {"bytes", stats.host_bytes + stats.gpu_bytes + stats.shared_bytes},
          {"steps", stats.steps},
          {"cell_updates", stats.updates},
          {"step_s", stats.step_s},
          {"resets", stats.resets}};
}

Json DescribeWorld(const Simulation& simulation, double load_s) {
  const WorldParts& parts = simulation.parts();
  Json report = {{"name", simulation.info().name()},
                 {"device", parts.device},
                 {"load_s", load_s},
                 {"warnings", parts.warnings}};
  report["terrain"] = simulation.info().has_terrain() ? DescribeTerrain(*parts.terrain) : Json();
  for (const v1::LayerInfo& layer : simulation.info().layers()) {
    report["layers"][layer.name()] = DescribeLayer(layer, parts.layers[layer.index()]->stats());
  }
  return report;
}

void PrintLayer(const std::string& name, const Json& layer) {
  const int64_t cells = layer["cells"];
  const double megabytes = layer.value("bytes", 0.0) / 1e6;
  if (layer["cell_m"].is_null()) {
    absl::PrintF("  %s: a graph of %d cells, in %.1f MB\n", name, cells, megabytes);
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

absl::StatusOr<v1::SampleRequest> ReadCellProbes(const std::filesystem::path& file,
                                                 const v1::Graph& graph) {
  LW_ASSIGN_OR_RETURN(const std::vector<std::string> cells, ReadCellProbeFile(file));
  CellNames names(graph.cells_size());
  for (int id = 0; id < graph.cells_size(); ++id) names.Add(graph.cells(id).name(), id);
  v1::SampleRequest request;
  for (const std::string& cell : cells) {
    const absl::StatusOr<int> id = names.FindNameOrId(cell);
    LW_RETURN_IF_ERROR(InFile(file, id.status()));
    request.add_cells(*id);
  }
  return request;
}

absl::StatusOr<v1::SampleRequest> ReadProbes(const std::filesystem::path& file,
                                             const v1::World& world) {
  v1::SampleRequest request;
  if (file.empty()) return request;
  if (world.wind().has_graph()) return ReadCellProbes(file, world.wind().graph());
  LW_ASSIGN_OR_RETURN(const std::vector<Vec3d> places, ReadProbeFile(file));
  request.set_above_ground(true);
  for (const Vec3d& place : places) {
    v1::Vec3& point = *request.add_points_m();
    point.set_x(place.x);
    point.set_y(place.y);
    point.set_z(place.z);
  }
  return request;
}

absl::StatusOr<Json> SampleProbes(Simulation& simulation, const v1::SampleRequest& request) {
  v1::SampleResponse response;
  LW_RETURN_IF_ERROR(simulation.Sample(request, response));
  Json probes = Json::array();
  for (int index = 0; index < response.samples_size(); ++index) {
    const v1::WindSample& wind = response.samples(index).wind();
    const v1::Vec3& velocity = wind.velocity_mps();
    Json values = {{"velocity", {velocity.x(), velocity.y(), velocity.z()}},
                   {"speed_mps", std::hypot(velocity.x(), velocity.y(), velocity.z())},
                   {"density", wind.density()}};
    if (request.cells().empty()) {
      const v1::Vec3& point = request.points_m(index);
      values["floor_m"] = wind.floor_m();
      probes.push_back(
          {{"x", point.x()}, {"y", point.y()}, {"above_ground", point.z()}, {"wind", values}});
    } else {
      const auto id = static_cast<int>(request.cells(index));
      const std::string& name = simulation.description().wind().graph().cells(id).name();
      probes.push_back({{"cell", id}, {"name", name}, {"wind", values}});
    }
  }
  return probes;
}

Json AuditLayers(const Simulation& simulation) {
  Json ledgers;
  for (const v1::LayerInfo& layer : simulation.info().layers()) {
    const LayerLedger ledger = simulation.parts().layers[layer.index()]->Audit();
    ledgers[layer.name()] = {{"initial", ledger.initial},
                             {"injected", ledger.injected},
                             {"drained", ledger.drained},
                             {"current", ledger.current}};
  }
  return ledgers;
}

absl::Status StepFor(Simulation& simulation, double seconds) {
  ProgressBar bar(simulation.info().name());
  const double ticks = std::round(seconds / simulation.info().tick_s());
  for (int64_t done = 0; done < ticks; ++done) {
    if (!bar("simulating", done / ticks)) {
      return absl::CancelledError("the simulation was interrupted");
    }
    LW_RETURN_IF_ERROR(simulation.Step());
  }
  return absl::OkStatus();
}

void PrintCellProbes(const Json& probes) {
  absl::PrintF("%6s %-20s %8s %8s %8s %9s\n", "cell", "name", "x", "y", "z", "speed_mps");
  for (const Json& probe : probes) {
    const std::vector<double> velocity = probe["wind"]["velocity"];
    absl::PrintF("%6d %-20s %8.2f %8.2f %8.2f %9.2f\n", probe.value("cell", 0),
                 probe.value("name", ""), velocity[0], velocity[1], velocity[2],
                 probe["wind"].value("speed_mps", 0.0));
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
  if (report["probes"].empty()) return;
  if (report["terrain"].is_null()) return PrintCellProbes(report["probes"]);
  absl::PrintF("%10s %10s %12s %8s %8s %8s %9s\n", "x", "y", "above_ground", "east", "north", "up",
               "speed_mps");
  for (const Json& probe : report["probes"]) {
    const std::vector<double> velocity = probe["wind"]["velocity"];
    absl::PrintF("%10.1f %10.1f %12.1f %8.2f %8.2f %8.2f %9.2f\n", probe.value("x", 0.0),
                 probe.value("y", 0.0), probe.value("above_ground", 0.0), velocity[0], velocity[1],
                 velocity[2], probe["wind"].value("speed_mps", 0.0));
  }
}

}  // namespace

absl::Status Simulate(const CommonOptions& common, const SimulateOptions& options) {
  HoldStopSignals();
  LW_ASSIGN_OR_RETURN(const v1::World description, ReadCheckedWorld(options.world));
  LW_ASSIGN_OR_RETURN(const v1::SampleRequest probes, ReadProbes(options.probes, description));
  const Clock::time_point load_start = Clock::now();
  LW_ASSIGN_OR_RETURN(const auto simulation,
                      Load(common, options.world, description, options.resume));
  const double load_s = SecondsSince(load_start);
  // A probe outside the world should not show only after a long run.
  LW_RETURN_IF_ERROR(InFile(options.probes, SampleProbes(*simulation, probes).status()));

  const Clock::time_point start = Clock::now();
  LW_RETURN_IF_ERROR(StepFor(*simulation, options.seconds));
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
