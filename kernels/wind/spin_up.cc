#include "kernels/wind/spin_up.h"

#include <algorithm>
#include <memory>
#include <numbers>

#include <tbb/parallel_for.h>

#include "kernels/status.h"
#include "kernels/wind/bake.h"
#include "kernels/wind/cell_finder.h"
#include "kernels/wind/part_bake.h"
#include "kernels/wind/sizing.h"

namespace leeward {
namespace {

// The coarsest copy keeps at least this many cells along the longer side, and upward.
constexpr int kLeastCellsAcross = 32;
constexpr int kLeastCellsUp = 4;
// How far the wind at 10 m travels: on the coarsest copy in world lengths, and on others in cells.
constexpr double kCrossings = 1.5;
constexpr double kRefiningCells = 16;
// In a lighter wind, the run lasts as long as it would in this one.
constexpr double kLeastWindMps = 4;
// Real wind is never quite steady. Without a nudge, a wake that is exactly symmetric would take
// minutes to start shedding.
constexpr float kVeer = 0.15f;
constexpr double kVeeringShare = 0.6;
// About a second's work.
constexpr double kInPlaceUpdates = 1e7;
constexpr int64_t kBricksAtOnce = 64;

struct Stage {
  WindSite site;
  double seconds = 0;
  double work = 0;
};

// The same site with its finest cells twice as large, or nothing if too little would be left.
std::optional<WindSite> Coarsened(WindSite site) {
  int finest = 0;
  for (const Refinement& region : site.regions) finest = std::min(finest, region.doublings);
  if (finest < 0) {
    for (Refinement& region : site.regions)
      region.doublings = std::max(region.doublings, finest + 1);
    return site;
  }
  site.grid = site.grid.Doubled(1);
  site.coarser_levels = std::max(site.coarser_levels - 1, 0);
  site.regions.clear();
  const Vec3i cells = site.grid.cells;
  if (std::max(cells.x, cells.y) < kLeastCellsAcross) return std::nullopt;
  if (std::min({cells.x, cells.y, cells.z}) < kLeastCellsUp) return std::nullopt;
  return site;
}

// Coarsest first.
std::vector<Stage> PlanStages(const WindSite& site, const Ambient& ambient) {
  std::vector<Stage> stages = {{site}};
  while (std::optional<WindSite> coarser = Coarsened(stages.front().site)) {
    stages.insert(stages.begin(), {*std::move(coarser)});
  }
  const double speed_mps = std::max<double>(Length(ambient.wind_mps), kLeastWindMps);
  for (Stage& stage : stages) {
    const Grid& grid = stage.site.grid;
    double travel = kRefiningCells;  // In cells at the ground.
    for (const Refinement& region : stage.site.regions) {
      travel = std::min(travel, std::ldexp(kRefiningCells, region.doublings));
    }
    if (&stage == &stages.front()) travel = kCrossings * std::max(grid.cells.x, grid.cells.y);
    stage.seconds = travel * grid.cell_m / speed_mps;
    stage.work = travel * EstimateWind(stage.site).updates;
  }
  return stages;
}

// Gives every cell the coarser copy's wind at its place.
void Refine(Device& device, const WindSite& site, NestedSolver& coarse, const Ambient& ambient,
            NestedSolver& fine) {
  TileScheme scheme;
  while (coarse.level(scheme.ground_level).map().grid().cell_m < site.grid.cell_m) {
    ++scheme.ground_level;
  }
  const CellFinder finder(coarse.maps(), site.airspace(), site.surface, scheme);
  BlendReader reader(device);
  fine.SetLevels([&](int, WindSolver& solver) {
    const CellMap& map = solver.map();
    const int64_t own = std::ssize(solver.OwnBricks());
    // Every rank fetches as often as the one with most bricks.
    const auto most = static_cast<int64_t>(fine.ranks() != nullptr ? fine.ranks()->Max(own) : own);
    std::span<const float> states;
    const auto read_from = [&](int64_t first) {
      std::vector plans(std::clamp<int64_t>(own - first, 0, kBricksAtOnce), finder.NewPlan());
      tbb::parallel_for(0, static_cast<int>(plans.size()), [&](int i) {
        for (auto cell = static_cast<CellIndex>((first + i) * kBrickCells);
             plans[i].size() < kBrickCells; ++cell) {
          const Cube cube{map.grid().CentreOf(map.PlaceOf(cell)), map.grid().cell_m};
          map.IsAir(cell) ? finder.AddSample(cube, plans[i]) : plans[i].Add({});
        }
      });
      BlendPlan all = finder.NewPlan();
      for (const BlendPlan& plan : plans) all.Append(plan);
      states = reader.Read(all, coarse.Fetch(all));
    };
    for (int64_t idle =
             (most + kBricksAtOnce - 1) / kBricksAtOnce - (own + kBricksAtOnce - 1) / kBricksAtOnce;
         idle > 0; --idle)
      read_from(own);
    solver.Load(ambient, [&](int brick, std::span<float> state) {
      if (brick % kBricksAtOnce == 0) read_from(brick);
      std::copy_n(&states[brick % kBricksAtOnce * state.size()], state.size(), state.begin());
    });
  });
}

std::shared_ptr<const DeviceNest> BakeCopy(Device& device, const WindSite& site, Ranks* ranks,
                                           bool second_order) {
  if (ranks == nullptr) return std::make_shared<const DeviceNest>(device, BakeLevels(site));
  GraphPart part =
      BakePart(site, *ranks, second_order, [](double) { return true; }).value_or(GraphPart{});
  return std::make_shared<const DeviceNest>(device, part.graph, std::move(part.levels));
}

// The wind veers by that share and comes back.
absl::Status RunFor(double seconds, float veer, Device& device, const Ambient& ambient,
                    const std::function<bool(double)>& progress, NestedSolver& solver) {
  for (double time_s = 0; time_s < seconds;) {
    if (!progress(time_s / seconds)) return absl::CancelledError("the bake was cancelled");
    Ambient now = ambient;
    const auto left = static_cast<float>(
        std::sin(std::numbers::pi * std::min(time_s / (kVeeringShare * seconds), 1.0)));
    const Vec3f sway_mps = Cross(Vec3f{0, 0, veer * left}, ambient.wind_mps);
    now.wind_mps += sway_mps;
    now.sway_mps += sway_mps;
    time_s += solver.Step({now});
    LW_RETURN_IF_ERROR(device.status());
    if (!solver.sound()) return absl::InternalError("the wind did not stay finite in its spin-up");
  }
  return absl::OkStatus();
}

// Begins as a run from the stored flow would, with a fresh ledger.
absl::Status Restart(Device& device, const Ambient& ambient, NestedSolver& solver) {
  solver.SetLevels([&](int, WindSolver& level) { level.Restart(ambient); });
  return device.status();
}

}  // namespace

absl::Status SpinUp(Device& device, const WindSite& site, const Ambient& ambient,
                    const std::function<bool(double)>& progress, NestedSolver& solver) {
  if (Length(ambient.wind_mps) == 0) return absl::OkStatus();
  const std::vector<Stage> stages = PlanStages(site, ambient);
  double total_work = 0, done_work = 0;
  for (const Stage& stage : stages) total_work += stage.work;

  const WindParams& params = solver.level(0).params();
  std::unique_ptr<NestedSolver> coarse;
  for (size_t i = 0; i < stages.size(); ++i) {
    std::unique_ptr<NestedSolver> copy;
    if (i + 1 < stages.size()) {
      copy = std::make_unique<NestedSolver>(
          device, BakeCopy(device, stages[i].site, solver.ranks(), params.second_order), ambient,
          params);
    }
    NestedSolver& on = copy ? *copy : solver;
    if (coarse) Refine(device, stages[i - 1].site, *coarse, ambient, on);
    coarse = std::move(copy);
    const auto report = [&](double share) {
      return progress((done_work + share * stages[i].work) / total_work);
    };
    LW_RETURN_IF_ERROR(
        RunFor(stages[i].seconds, &on == &solver ? kVeer : 0, device, ambient, report, on));
    done_work += stages[i].work;
  }
  return Restart(device, ambient, solver);
}

absl::Status SpinOn(Device& device, const WindSite& site, const Ambient& ambient,
                    const std::function<bool(double)>& progress, NestedSolver& solver) {
  LW_RETURN_IF_ERROR(
      RunFor(PlanStages(site, ambient).back().seconds, kVeer, device, ambient, progress, solver));
  return Restart(device, ambient, solver);
}

absl::Status SpinUpInPlace(Device& device, const Ambient& ambient,
                           const std::function<bool(double)>& progress, NestedSolver& solver) {
  const double steps = Clamp(kInPlaceUpdates / solver.level(0).map().stored_cells(), 2e3, 2e4);
  const double seconds = steps * solver.level(0).StableStep(ambient);
  LW_RETURN_IF_ERROR(RunFor(seconds, 0, device, ambient, progress, solver));
  return Restart(device, ambient, solver);
}

}  // namespace leeward
