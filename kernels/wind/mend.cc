// Mends a wind that is no longer finite, and keeps the flow wherever that still is.
#include <algorithm>

#include "kernels/math/morton.h"
#include "kernels/wind/nested_solver.h"

namespace leeward {

std::vector<Vec3i> WindSolver::FaultyBricks() const {
  // The cells around a runaway would only start another.
  constexpr float kTameMps = kRunawayMps / 10;
  const auto is_tame = [](const Flowf& flow) {
    bool finite = true;
    flow.ForEachChannel([&](int, float value) { finite &= std::abs(value) < kTameMps * kTameMps; });
    return finite && Length(flow.velocity) < kTameMps && flow.density > 0 && flow.density < 100;
  };
  std::vector<Vec3i> places;
  std::vector<float> flows(kBrickFloats);
  for (int brick = 0; brick < graph_.own_bricks; ++brick) {
    ReadBricks(brick, flows);
    int cell = 0;
    while (cell < kBrickCells &&
           (!map().IsAir(brick * kBrickCells + cell) || is_tame(FlowIn(flows, cell))))
      ++cell;
    if (cell < kBrickCells) places.push_back(MortonPlace(map().keys()[brick]));
  }
  return places;
}

// Cells that have no air may have taken the fault too, so only the air's flow is put back.
void WindSolver::Mend(const Ambient& ambient, std::span<const Vec3i> bricks) {
  const Ambient own = memo().ambient;
  std::vector<float> kept(int64_t{graph_.own_bricks} * kBrickFloats);
  ReadBricks(0, kept);
  Reset(ambient);
  Load(own, [&](int brick, std::span<float> flows) {
    ReadBricks(brick, flows);
    if (std::ranges::count(bricks, MortonPlace(map().keys()[brick])) > 0) return;
    for (int cell = 0; cell < kBrickCells; ++cell) {
      const CellIndex index = brick * kBrickCells + cell;
      if (map().IsAir(index)) PutFlow(FlowIn(kept, index), cell, flows);
    }
  });
}

std::vector<Bounds> NestedSolver::Mend(const Ambient& ambient) {
  std::vector<Bounds> boxes;
  SetLevels([&](int, WindSolver& level) {
    const std::vector<Vec3i> bricks = level.FaultyBricks();
    level.Mend(ambient, bricks);
    const Grid& grid = level.map().grid();
    const double side_m = kBrickSide * grid.cell_m;
    for (const Vec3i& place : bricks) {
      const Vec3d low_m = grid.origin_m + Cast<double>(place) * side_m;
      boxes.push_back({low_m, low_m + Vec3d{side_m, side_m, side_m}});
    }
  });
  return ranks() != nullptr ? ranks()->Join(boxes) : boxes;
}

}  // namespace leeward
