// How a heightmap's samples become places and heights in the world.
#pragma once

#include <absl/status/statusor.h>

#include "kernels/math/vector.h"
#include "leeward/v1/terrain.pb.h"
#include "server/assets/heightmap.h"

namespace leeward {

// No height is further from zero.
inline constexpr double kMaxHeightM = 1e6;

struct Placement {
  Window window;
  bool north_first = true;
  // A height is value * step_m + base_m.
  double step_m = 1;
  double base_m = 0;
  // As in Terrain.
  Vec2d origin_m;
  Vec2d size_m;
  Vec2d first_sample_m;
  Vec2d spacing_m;
  // Before the crop.
  Vec2d whole_origin_m;
  Vec2d whole_size_m;
};

// Checks all that can be checked without the heightmap.
absl::Status CheckDescription(const v1::Terrain& description);

// Settles what the description, its preset and the header say. The description must be checked.
absl::StatusOr<Placement> Place(const v1::Terrain& description, const HeightmapHeader& header);

}  // namespace leeward
