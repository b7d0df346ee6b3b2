// The static scene's signed distance on a device, kept only where it has a surface.
#pragma once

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

 private:
  int PageOf(const Vec3i& brick) const {
    return brick.x + bricks_.x * (brick.y + bricks_.y * brick.z);
  }
  void CoverBrick(const Vec3i& brick);
  void Measure(const Vec3i& first, const Vec3i& count);
  int32_t Keep(std::span<const float> nodes);
  void Forget();

  const CellFrame& frame_;
  const StaticScene scene_;
  const Vec3i bricks_;
  std::vector<int32_t> host_pages_;
  std::vector<float> host_distances_;
  std::vector<Quad> host_slopes_;
  Buffer<int32_t> pages_;
  Buffer<float> distances_;
  Buffer<Quad> slopes_;
  int64_t covers_ = 0;  // Since it last forgot.
  bool full_ = false;
};

}  // namespace leeward::particles
