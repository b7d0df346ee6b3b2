#include "server/layers/wind/bake_cache.h"

#include <thread>

#include "kernels/status.h"
#include "kernels/wind/bake.h"
#include "kernels/wind/detail.h"
#include "kernels/wind/part_bake.h"
#include "kernels/wind/spin_up.h"
#include "server/layers/wind/bake_file.h"
#include "server/storage/cache_folder.h"
#include "server/storage/record_file.h"

namespace leeward {
namespace {

// Raise it when the same inputs would develop another flow.
constexpr int kFlowModel = 2;
// CoresFor chooses the default cell, and so keeps to a slower step than today's.
constexpr double kSpeedOverCoresFor = 3;
// A rank's memory, over its share.
constexpr double kHaloMargin = 1.2;

std::string FlowHash(const std::string& graph_hash, const Ambient& ambient,
                     int model = kFlowModel) {
  return HashOf(absl::StrFormat("%d %s %a %a %a %a", model, graph_hash, ambient.wind_mps.x,
                                ambient.wind_mps.y, ambient.gustiness, ambient.signal_mps));
}

// Calls `load`, or else `make` and then `save`.
template <class Load, class Make, class Save>
absl::Status Cached(const LayerContext& context, const BakeName& name, const Load& load,
                    const Make& make, const Save& save) {
  if (context.cache_folder.empty()) return make();
  for (const char* kind : {".graph", ".flow"}) TouchBake(name.folder / (name.hash + kind));
  absl::Status loaded = load(name);
  if (loaded.ok()) return loaded;
  if (!absl::IsNotFound(loaded)) context.warn(std::string(loaded.message()) + "; baking it again");
  LW_RETURN_IF_ERROR(make());
  if (const absl::Status saved = save(name); !saved.ok()) {
    context.warn(std::string(saved.message()) + "; the next start will bake again");
  }
  return absl::OkStatus();
}

absl::Status Cancelled() { return absl::CancelledError("the bake was cancelled"); }

bool LoadFirstModelsFlow(const WindSettings& settings, const Ambient& ambient,
                         const LayerContext& context, NestedSolver& solver) {
  const auto load = [&](const char* order) {
    return LoadFlow({context.cache_folder, FlowHash(settings.GraphHash() + order, ambient, 1)},
                    ambient, solver)
        .ok();
  };
  return !context.cache_folder.empty() && (load(" second order") || load(""));
}

absl::Status DevelopOrLoadFlow(const WindSettings& settings, const Ambient& ambient,
                               const LayerContext& context, NestedSolver& solver) {
  const auto progress = [&](double share) {
    return context.progress("developing the wind", share);
  };
  const std::string order = settings.second_order ? " second order" : "";
  return Cached(
      context, {context.cache_folder, FlowHash(settings.GraphHash() + order, ambient)},
      [&](const BakeName& name) { return LoadFlow(name, ambient, solver); },
      [&] {
        if (settings.graph) {
          LW_RETURN_IF_ERROR(SpinUpInPlace(*context.device, ambient, progress, solver));
        } else if (LoadFirstModelsFlow(settings, ambient, context, solver)) {
          const auto go_on = [&](double share) {
            return context.progress("updating the wind", share);
          };
          LW_RETURN_IF_ERROR(SpinOn(*context.device, settings.site, ambient, go_on, solver));
          return absl::OkStatus();
        } else {
          LW_RETURN_IF_ERROR(SpinUp(*context.device, settings.site, ambient, progress, solver));
        }
        progress(1);
        return absl::OkStatus();
      },
      [&](const BakeName& name) { return SaveFlow(name, *context.device, solver); });
}

// Between two rooms, a difference in velocity is a bend, and no shear. Their eddies fill them, and
// so break up sooner than those in a wake do.
WindParams ParamsOf(const WindSettings& settings) {
  if (settings.graph) return {.closure = {.per_gust = 0, .least = 0, .dissipation = 0.5f}};
  return {.second_order = settings.second_order};
}

int64_t DetailBytes(const WindSettings& settings) {
  if (!settings.detail) return 0;
  return DetailVolumes::MostBytes(settings.detail->side, settings.detail->most_volumes);
}

// `bytes` is all on the device, with the snapshot. Beside a GPU the host needs `passing_bytes`.
Footprint WindFootprint(const LayerContext& context, double bytes, double passing_bytes) {
  // An absurd grid's estimate may be past any integer.
  const auto whole = [](double value) -> int64_t { return std::llround(std::min(value, 1e18)); };
  return context.device->is_gpu() ? Footprint{whole(passing_bytes), whole(bytes)}
                                  : Footprint{whole(bytes)};
}

int RanksIn(const LayerContext& context) {
  return context.team.ranks != nullptr ? context.team.ranks->size() : 1;
}

void WarnIfSlow(const WindSettings& settings, const LayerContext& context) {
  const double cores = static_cast<double>(std::thread::hardware_concurrency()) * RanksIn(context);
  const double needed = settings.cores / kSpeedOverCoresFor;
  if (context.device->is_gpu() || needed <= cores) return;
  const std::string cause =
      settings.graph ? "wind.graph, at the step of its thinnest cell,"
      : settings.tiles.ground_level > 0
          ? absl::StrFormat("wind.cell_m of %g, with its regions,", settings.site.grid.cell_m)
          : absl::StrFormat("wind.cell_m of %g", settings.site.grid.cell_m);
  context.warn(absl::StrFormat(
      "%s needs about %.0f cores to keep real time, more than this machine has; cells twice as "
      "large cost an eighth or less",
      cause, needed));
}

}  // namespace

absl::StatusOr<WindForecast> ForecastWind(const WindSettings& settings,
                                          const LayerContext& context) {
  const Footprint need =
      WindFootprint(context, settings.size.bytes + static_cast<double>(DetailBytes(settings)),
                    0.4 * settings.size.bytes);
  LW_RETURN_IF_ERROR(TakeWindMemory(settings, need, *context.memory).status());
  WarnIfSlow(settings, context);
  return WindForecast{need.total_bytes(), settings.cores / kSpeedOverCoresFor};
}

absl::StatusOr<GraphPart> BakeOrLoadGraph(const WindSettings& settings,
                                          const LayerContext& context) {
  if (settings.graph) return GraphPart{{{BakeListedGraph(*settings.graph)}}};
  const auto progress = [&](double share) { return context.progress("cutting cells", share); };
  // A part is cut anew each time, since it depends on the number of ranks.
  if (Ranks* const ranks = context.team.ranks) {
    std::optional<GraphPart> part =
        BakePart(settings.site, *ranks, settings.second_order, progress);
    if (!part) return Cancelled();
    return *std::move(part);
  }
  NestedGraph graph;
  LW_RETURN_IF_ERROR(Cached(
      context, {context.cache_folder, settings.GraphHash()},
      [&](const BakeName& name) { return LoadGraph(name, settings.Grids(), graph); },
      [&] {
        if (progress(0)) graph = BakeLevels(settings.site, progress).value_or(NestedGraph{});
        return graph.levels.empty() ? Cancelled() : absl::OkStatus();
      },
      [&](const BakeName& name) { return SaveGraph(name, graph); }));
  return GraphPart{std::move(graph)};
}

absl::StatusOr<BakedWind> BakeOrLoadWind(const WindSettings& settings,
                                         const LayerContext& context) {
  BakedWind wind{.graph_hash = settings.GraphHash()};
  const std::string key = "wind " + wind.graph_hash + " " + context.device->name();
  // Ranks must all cut their parts, or none.
  const bool split = context.team.ranks != nullptr;
  if (!split) wind.geometry = context.shared->Find<WindGeometry>(key);
  const double bytes = wind.geometry
                           ? (1.0 + 1.0 * CellState::kChannels / CellState::kSavedChannels) *
                                 SnapshotBytes(wind.geometry->graph)
                           : settings.size.bytes * (split ? kHaloMargin / RanksIn(context) : 1);
  // The bake, or a checkpoint on its way to a GPU, takes about as much as a snapshot.
  absl::StatusOr<MemoryLease> memory =
      TakeWindMemory(settings, WindFootprint(context, bytes + DetailBytes(settings), 0.4 * bytes),
                     *context.memory);
  LW_RETURN_IF_ERROR(context.team.Agree(memory.status()));
  wind.memory = *std::move(memory);
  WarnIfSlow(settings, context);

  if (!wind.geometry) {
    LW_ASSIGN_OR_RETURN(const GraphPart graph, BakeOrLoadGraph(settings, context));
    auto geometry = std::make_shared<WindGeometry>(
        context.device->OpenSibling(),
        [&](Device& device) { return DeviceNest(device, graph.graph, graph.levels); });
    geometry->device->Wait();
    LW_RETURN_IF_ERROR(geometry->device->status());
    geometry->memory = wind.memory.Split(geometry->footprint());
    wind.geometry =
        split ? std::move(geometry) : context.shared->Add<WindGeometry>(key, std::move(geometry));
  }
  const Ambient ambient = Weather(settings.weather, settings.inflow).At(0);
  // Only the bake's own weather sets its signal speed, so that worlds with other limits share it.
  const Ambient baked = Weather({settings.weather.profile_aloft}, settings.baked_inflow).At(0);
  const bool spins_up = settings.spin_up && !context.resuming;
  wind.solver = std::make_unique<NestedSolver>(
      *context.device, std::shared_ptr<const DeviceNest>(wind.geometry, &wind.geometry->graph),
      spins_up ? baked : ambient, ParamsOf(settings));
  LW_RETURN_IF_ERROR(context.device->status());
  if (spins_up) {
    LW_RETURN_IF_ERROR(DevelopOrLoadFlow(settings, baked, context, *wind.solver));
    if (FlowHash("", ambient) != FlowHash("", baked)) wind.solver->Adapt(ambient);
  }
  LW_RETURN_IF_ERROR(context.device->status());
  wind.memory.Resize(Footprint::On(context.device->is_gpu(),
                                   context.device->allocated_bytes() +
                                       SnapshotBytes(wind.geometry->graph) + DetailBytes(settings),
                                   0));
  return wind;
}

}  // namespace leeward
