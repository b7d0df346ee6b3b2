// Gets a world's graph and developed flow: from another world, from the cache, or by baking them.
#pragma once

#include <memory>
#include <string>

#include "kernels/wind/nested_solver.h"
#include "server/layers/layer.h"
#include "server/layers/wind/settings.h"

namespace leeward {

// It has a device of its own, since it may outlive the world that made it.
struct WindGeometry {
  WindGeometry(std::unique_ptr<Device> on, const std::function<DeviceNest(Device&)>& make)
      : device(std::move(on)), graph(make(*device)) {}

  Footprint footprint() const {
    return Footprint::On(device->is_gpu(), device->allocated_bytes(), graph.host_bytes());
  }
  int64_t bytes() const { return footprint().total_bytes(); }

  std::unique_ptr<Device> device;
  DeviceNest graph;
  MemoryLease memory;
};

struct BakedWind {
  std::string graph_hash;
  std::shared_ptr<const WindGeometry> geometry;
  MemoryLease memory;  // For the solver, one snapshot and the detail volumes.
  std::unique_ptr<NestedSolver> solver;
};

inline int64_t SnapshotBytes(const DeviceNest& graph) {
  return graph.slots() * CellState::kSavedChannels * int64_t{sizeof(float)};
}

struct WindForecast {
  int64_t bytes = 0;
  double cores = 0;  // To keep real time.
};
// Refuses and warns as a bake would, but makes none.
absl::StatusOr<WindForecast> ForecastWind(const WindSettings& settings,
                                          const LayerContext& context);

// A damaged or unwritable cache gives a warning, and no error.
absl::StatusOr<GraphPart> BakeOrLoadGraph(const WindSettings& settings,
                                          const LayerContext& context);
absl::StatusOr<BakedWind> BakeOrLoadWind(const WindSettings& settings, const LayerContext& context);

}  // namespace leeward
