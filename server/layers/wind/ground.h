// The wind's part in an edit: all that it needs on new ground, made while the old wind runs.
#pragma once

#include "kernels/wind/graft.h"
#include "kernels/wind/rebake.h"
#include "kernels/wind/steady_maps.h"
#include "server/layers/wind/bake_cache.h"

namespace leeward {

// What of the wind stands on the ground. In a swap, it changes places with the layer's.
struct WindGround {
  WindSettings settings;
  std::shared_ptr<const WindGeometry> geometry;
  std::unique_ptr<SteadyMaps> maps;
  CellFinder finder;
  Graft graft;
  std::string cells;  // As DescribeCells gives them.
};

// One thread at a time. With a team, all ranks make the same calls.
class WindEditor {
 public:
  WindEditor(v1::Wind description, const LayerContext& context);

  // The grid stays as the description made it.
  static absl::Status Check(const WindSettings& settings, const GroundChange& change);
  // The other three are the layer's, as they now are.
  absl::StatusOr<std::unique_ptr<WindGround>> Bake(const GroundChange& change,
                                                   const WindSettings& settings,
                                                   const DeviceNest& nest,
                                                   const CellFinder& finder);
  // The last result has been swapped in. Returns what it keeps on the host for the next.
  int64_t Settle();

 private:
  absl::Status BeginRebaking(const WindSettings& settings, const DeviceNest& nest);

  const v1::Wind description_;
  const LayerContext context_;
  // From the first edit on. It may be ahead of the layer, by an edit that was then refused.
  std::optional<Rebaker> rebaker_;
  std::shared_ptr<const Terrain> rebaked_;
  MemoryLease memory_;
};

}  // namespace leeward
