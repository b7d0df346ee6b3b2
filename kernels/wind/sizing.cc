#include "kernels/wind/sizing.h"

#include <algorithm>

#include "kernels/wind/cell_state.h"

namespace leeward {
namespace {

constexpr int kProbes = 12;
// A slot's state, its snapshot, its mixing and exposure, and its run's tables. What only the bake
// holds is less than the state, which comes after it.
constexpr double kSlotBytes =
    (CellState::kChannels + CellState::kSavedChannels + 3) * sizeof(float);
// A cell of a whole brick: three flows, mixing and exposure. A memory budget chooses its cells by
// this, so a change would change users' worlds.
constexpr double kCellBytes = (3 * kFlowChannels + 2) * sizeof(float);
// The ghosts, faces and accounts over one fine column.
constexpr double kSeamColumnBytes = 150;
// A level needs this many rows on average, and this many cells across.
constexpr double kLeastRows = 4;

// The ground under a stack of bricks, in the level's cells above the grid's bottom.
struct Relief {
  double low = INFINITY, mean = 0, high = 0;

  // As LevelPlan finds it: to the highest ground nearby, on to a whole coarser cell, and more for
  // steepness.
  double DepthOfLayer(int depth) const {
    const double slope = (high - low) / kBrickSide;
    return depth + 0.5 + slope + std::min<double>(2 * slope, depth);
  }
};

template <class Use>
void ProbeStacks(const WindSite& site, const Bounds& box, double cell_m, const Use& use) {
  for (int probe = 0; probe < kProbes * kProbes; ++probe) {
    const int column = probe % kProbes, row = probe / kProbes;
    const double x_m = std::lerp(box.low.x, box.high.x, (column + 0.5) / kProbes);
    const double y_m = std::lerp(box.low.y, box.high.y, (row + 0.5) / kProbes);
    Relief relief;
    for (int i = 0; i < 9; ++i) {
      const int east = i % 3 - 1, north = i / 3 - 1;
      const double z_m = site.ground(x_m + 4 * east * cell_m, y_m + 4 * north * cell_m);
      const double height = (z_m - site.grid.origin_m.z) / cell_m;
      relief = {std::min(relief.low, height), relief.mean + height / 9,
                std::max(relief.high, height)};
    }
    use(relief, 1.0 / (kProbes * kProbes));
  }
}

// How far above the ground the levels up to this one reach, in its cells.
double Reach(const WindSite& site, int doublings) {
  double depth = 0;
  ProbeStacks(site, site.grid.bounds(), site.grid.cell_m, [&](const Relief& relief, double share) {
    depth += share * relief.DepthOfLayer(kGroundDepth);
  });
  // The next level surrounds a slope from the side too.
  const double steepness = (depth - kGroundDepth - 0.5) / 3;
  for (int level = 0; level < doublings; ++level) {
    depth = depth / 2 + kCoarseDepth + 0.5 + 3 * steepness;
  }
  return depth;
}

// Adds the part of a level that lies in the box, between two heights over the ground in its cells.
void AddLayer(const WindSite& site, int doublings, const Bounds& box, double from, double to,
              WindSize& size) {
  const Grid grid = site.grid.Doubled(doublings);
  const double top = std::min<double>(grid.cells.z, (box.high.z - grid.origin_m.z) / grid.cell_m);
  const double bottom = (box.low.z - grid.origin_m.z) / grid.cell_m;
  double rows = 0, layers = 0, slope = 0;
  ProbeStacks(site, box, grid.cell_m, [&](const Relief& relief, double share) {
    const auto height = [&](double low, double high) {
      return std::max(std::min(high + to, top) - std::max(low + from, bottom), 0.0);
    };
    rows += share * height(relief.mean - (from == 0 ? 0.5 : 0), relief.mean);
    slope += share * (relief.high - relief.low) / kBrickSide;
    layers += share *
              std::min<double>(height(relief.low, relief.high) / kBrickSide + 1.1, grid.bricks().z);
  });
  const Vec3d across = (box.high - box.low) / grid.cell_m;
  const auto stacks = [&](int axis) {
    return std::min<double>(across[axis] / kBrickSide + 1, grid.bricks()[axis]);
  };
  const double columns = across.x * across.y, bricks = stacks(0) * stacks(1) * layers;
  // About two bricks of a stack are cut by the ground or by a seam.
  const double shapes = stacks(0) * stacks(1) * std::min(layers, 2.5);
  size.cells += columns * rows;
  size.updates += std::ldexp(columns * rows, -doublings);
  size.most_stored_cells = std::max(size.most_stored_cells, bricks * kBrickCells);
  const double seam_bytes = doublings < site.coarser_levels ? columns * kSeamColumnBytes : 0;
  size.brick_bytes += bricks * kBrickCells * kCellBytes + shapes * sizeof(BrickShape) + seam_bytes;
  // Ghosts lie over the layer and under it, and a run on a slope sticks out of it.
  const double slots = std::min(columns * (rows + 2 + 4 * slope), bricks * kBrickCells);
  size.bytes += slots * kSlotBytes +
                std::min(slots, columns * (2 + 4 * slope)) * sizeof(RunShape) / kRunCells +
                seam_bytes;
}

// A region's own level, and those around it up to the ground's.
void AddRegion(const WindSite& site, const Refinement& region, WindSize& size) {
  const Bounds world = site.grid.bounds();
  for (int doublings = region.doublings; doublings <= 0; ++doublings) {
    const double cell_m = std::ldexp(site.grid.cell_m, doublings);
    const bool own = doublings == region.doublings;
    Bounds box = region.box.Grown((own ? 1 : 4) * cell_m);
    for (int axis = 0; axis < 3; ++axis) {
      const bool whole = axis == 2 && region.over_ground;
      box.low[axis] = whole ? world.low.z : Clamp(box.low[axis], world.low[axis], world.high[axis]);
      box.high[axis] =
          whole ? world.high.z : Clamp(box.high[axis], world.low[axis], world.high[axis]);
    }
    const double depth = region.over_ground ? (own ? 1.3 : 1) * kRegionDepth : INFINITY;
    if (doublings < 0) {
      AddLayer(site, doublings, box, 0, depth, size);
    } else if (site.coarser_levels > 0 && !region.over_ground) {
      AddLayer(site, 0, box, kGroundDepth, INFINITY, size);
    }
  }
}

// Tall solids take the ground's cells up with them. Together they can at most fill the grid.
// With one level, only hollows add any.
void AddSolids(const WindSite& site, WindSize& size) {
  const Vec3d whole = Cast<double>(site.grid.cells);
  double cells = 0;
  for (const PlacedSolid& placed : site.solids.placed()) {
    if (site.coarser_levels == 0 && placed.solid().role != Solid::Role::kHollow) continue;
    const Bounds& box = placed.bounds();
    const Vec3d span = (box.high - box.low) / site.grid.cell_m;
    cells += std::min(span.x + 7, whole.x) * std::min(span.y + 7, whole.y) *
             std::min(span.z + 1, whole.z);
  }
  cells = Clamp(whole.x * whole.y * whole.z - size.cells, 0.0, cells);
  size.cells += cells;
  size.updates += cells;
  size.bytes += cells * (kSlotBytes + 1.0 * sizeof(RunShape) / kRunCells);
  size.brick_bytes += cells * (kCellBytes + 1.0 * sizeof(BrickShape) / kBrickCells);
}

}  // namespace

WindSize EstimateWind(const WindSite& site) {
  WindSize size;
  double from = 0;
  for (int doublings = 0; doublings <= site.coarser_levels; ++doublings) {
    const double to = doublings < site.coarser_levels ? Reach(site, doublings) : INFINITY;
    AddLayer(site, doublings, site.grid.Doubled(doublings).bounds(), from, to, size);
    from = to / 2;
  }
  AddSolids(site, size);
  for (const Refinement& region : site.regions) AddRegion(site, region, size);
  return size;
}

std::vector<Refinement> WakeRegions(const WindSite& site) {
  // A narrower one does not shed at all, and a wider one does in cells twice as large.
  constexpr double kLeastCells = 4, kMostCells = 12;
  // In its widths.
  constexpr double kLeastHeight = 1.5, kReach = 4;
  std::vector<Refinement> regions;
  for (const PlacedSolid& placed : site.solids.placed()) {
    const Vec3d size_m = placed.bounds().high - placed.bounds().low;
    const double width_m = std::max(size_m.x, size_m.y), cells = width_m / site.grid.cell_m;
    if (placed.solid().role != Solid::Role::kWall || site.coarser_levels == 0 ||
        cells < kLeastCells || cells > kMostCells || size_m.z < kLeastHeight * width_m)
      continue;
    const Vec3d reach_m{kReach * width_m, kReach * width_m, 0};
    regions.push_back({{placed.bounds().low - reach_m, placed.bounds().high + reach_m}});
  }
  return regions;
}

int UsefulCoarserLevels(const WindSite& site) {
  double mean_ground = 0;
  ProbeStacks(site, site.grid.bounds(), site.grid.cell_m,
              [&](const Relief& relief, double share) { mean_ground += share * relief.mean; });
  for (int levels = 0;; ++levels) {
    const Vec3i cells = site.grid.Doubled(levels + 1).cells;
    const double rows =
        std::ldexp(site.grid.cells.z - mean_ground, -levels - 1) - Reach(site, levels) / 2;
    if (rows < kLeastRows || std::min(cells.x, cells.y) < 2 * kLeastRows) return levels;
  }
}

}  // namespace leeward
