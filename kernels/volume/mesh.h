// A liquid's surface as triangles, by surface nets (Gibson, 1998).
#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/volume/box.h"

namespace leeward {

// It is closed, at the box's sides too. Triangles run anticlockwise, seen from outside.
struct LiquidMesh {
  std::vector<Vec3f> vertices_m;  // From the box's origin.
  std::vector<Vec3f> normals;
  std::vector<std::array<uint32_t, 3>> triangles;

  double VolumeM3() const;
};

LiquidMesh MakeLiquidMesh(const VolumeBox& box, std::span<const float> fill);

}  // namespace leeward
