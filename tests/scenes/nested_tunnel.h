// A site with all its levels, for tests of the wind.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "kernels/wind/bake.h"
#include "kernels/wind/field.h"
#include "kernels/wind/nested_solver.h"

namespace leeward::testing {

struct TunnelOptions {
  WindParams params;
  std::function<std::unique_ptr<Device>()> open_device = [] { return OpenCpuDevice(1); };
};

struct NestedTunnel {
  NestedTunnel(WindSite place, const Ambient& ambient, const TunnelOptions& options = {});

  // Stops early if the state is not finite.
  void Run(double seconds);
  // Gives each cell the flow at its centre.
  void Fill(const std::function<Flowf(const Vec3d&)>& flow_at);

  // Calls `use(centre, volume in m³, flow)` for every cell of every level.
  void ForEachCell(const std::function<void(const Vec3d&, double, const Flowf&)>& use) const;
  // Of the cells whose centres lie in the box. NaN if there are none.
  float FastestIn(const Bounds& box) const;
  Flowf Sample(const Vec3d& point_m, bool above_ground = false);
  // The ledger's imbalance, over its initial amount.
  double LedgerError();

  WindSite site;
  Ambient ambient;
  std::vector<Emitter> emitters;
  double time_s = 0;

  std::unique_ptr<Device> device;
  NestedGraph graph;
  NestedSolver solver;
  CellFinder finder;
  WindField field;
};

}  // namespace leeward::testing
