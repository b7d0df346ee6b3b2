// The static scene's signed distance on a device, kept only where it has a surface.
#pragma once

#include <unordered_map>

#include "kernels/device/buffer.h"
#include "kernels/geometry/static_scene.h"
#include "kernels/grid/frame.h"
#include "kernels/particles/obstacles.h"

namespace leeward::particles {

class DistanceBricks {
 public:
  static int64_t BytesFor(const GridParams& params);

  // The frame must outlive it. All of a box is measured now, and of a boxless frame, nothing.
  DistanceBricks(Device& device, const CellFrame& frame, StaticScene scene);

  // Measures the bricks that these points are in, each set given as three planes.
  void Cover(std::initializer_list<std::span<const float>> sets);
  // With no colliders.
  Obstacles view() const;

  struct NumberedSolid {
    int32_t index = 0;  // In the scene's list.
    Vec3d origin_m;
    Bounds bounds_m;
  };
  // From now on, the bricks tell these of the scene's solids apart.
  void Number(std::vector<bool> wanted);
  // Those that the bricks have numbers for, in that order.
  const std::vector<NumberedSolid>& solids() const { return solids_; }

 private:
  int PageOf(const Vec3i& brick) const {
    return brick.x + bricks_.x * (brick.y + bricks_.y * brick.z);
  }
  void CoverBrick(const Vec3i& brick);
  void Measure(const Vec3i& first, const Vec3i& count);
  int32_t Keep(std::span<const float> distances, std::span<const int32_t> nearest_solids);
  int32_t NumberOf(int32_t solid);
  void Forget();

  const CellFrame& frame_;
  const StaticScene scene_;
  const Vec3i bricks_;
  std::vector<int32_t> host_pages_;
  std::vector<float> host_distances_;
  std::vector<Quad> host_slopes_;
  std::vector<int32_t> host_numbers_;  // Empty if no solid is wanted.
  std::vector<bool> wanted_;
  std::vector<NumberedSolid> solids_;
  std::unordered_map<int32_t, int32_t> numbers_of_solids_;
  Buffer<int32_t> pages_, numbers_;
  Buffer<float> distances_;
  Buffer<Quad> slopes_;
  int64_t covers_ = 0;  // Since it last forgot.
  bool full_ = false;
};

}  // namespace leeward::particles
