// A site and its solver, for tests of the wind.
#pragma once

#include <memory>
#include <vector>

#include "kernels/wind/bake.h"
#include "kernels/wind/field.h"
#include "kernels/wind/solver.h"

namespace leeward::testing {

inline constexpr int kClosed = 0;
inline constexpr int kOpenEnds = 0b11;  // West and east.

// With a uniform wind, and no drag or mixing.
WindSite FrictionlessSite(
    const Grid& grid, HeightField ground = [](double, double) { return 0.0; });

// Gusts only travel.
inline WindParams LastingGusts(bool second_order = true) {
  return {.lean_relax_s = INFINITY, .second_order = second_order, .closure = {.dissipation = 0}};
}

struct WindTunnel {
  WindTunnel(const WindSite& site, const Ambient& ambient, const WindParams& params = {});
  WindTunnel(CellGraph cells, const Ambient& ambient, std::unique_ptr<Device> on = OpenCpuDevice(1),
             const WindParams& params = {}, const WindSite& site = FrictionlessSite({}));

  // Stops early if the state is not finite.
  void Run(double seconds, float longest_step_s = WindSolver::kUnlimited);
  void Steps(int count);

  Vec3d CentreOf(CellIndex cell) const;
  // The cell that holds the point, in world axes.
  Flowf CellAt(const Vec3d& point_m);
  Flowf Sample(const Vec3d& point_m, bool above_ground = false);
  // Every stored cell, by its index.
  std::vector<Flowf> AllCells();
  // The ledger's imbalance, over its initial amount.
  double LedgerError();

  Ambient ambient;
  std::vector<Emitter> emitters;
  std::vector<BoundaryPatch> patches;

  std::unique_ptr<Device> device;
  CellGraph graph;
  WindSolver solver;
  CellFinder finder;
  WindField field;
};

}  // namespace leeward::testing
