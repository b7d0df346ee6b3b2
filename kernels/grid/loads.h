// The loads on a grid's colliders, and on the static solids that want theirs.
#pragma once

#include <map>
#include <vector>

#include "kernels/device/buffer.h"
#include "kernels/geometry/static_scene.h"
#include "kernels/grid/frame.h"
#include "kernels/grid/load_kernel.h"

namespace leeward::grid {

class SolidLoads {
 public:
  // The frame must outlive it.
  SolidLoads(Device& device, const CellFrame& frame)
      : device_(device), frame_(frame), boxes_(device), rows_(device) {}

  // `number` is its place among the static scene's solids, and its load's id.
  void AddStatic(int32_t number, const PlacedSolid& placed);
  // Queues the sums. The kernel needs all but its boxes and rows.
  void Sum(SumLoads kernel, std::span<const CellEmitter> colliders, bool with_static);
  // After the device's next wait: the colliders', and then the static solids'. A unit of the
  // kernel's force is `newtons`.
  std::vector<ColliderLoad> Take(double newtons) const;

 private:
  LoadBox BoxOf(int32_t owner, const Vec3f& centre, const Bounds& cells) const;

  Device& device_;
  const CellFrame& frame_;
  std::map<int32_t, LoadBox> statics_;
  // Of the last sums.
  std::vector<uint64_t> ids_;
  std::vector<LoadBox> host_boxes_;
  std::vector<RowLoad> host_rows_;
  Buffer<LoadBox> boxes_;
  Buffer<RowLoad> rows_;
};

}  // namespace leeward::grid
