// A drop on a plane, to see whether its travel depends on the texels.
#pragma once

#include "kernels/surface/solver.h"

namespace leeward::surface {

// How a square's UVs fill the texture. They are turned first, and stretched along u after.
struct UvLayout {
  double turn_deg = 0;
  double stretch = 1;  // Texels are this many times as long along u as along v.
};

// A square about the origin, whose x axis dips by the slope. Its UVs are as large as fit.
Triangles Square(double side_m, double slope_deg, const UvLayout& layout = {});

struct DropTrial {
  enum class Rule {
    kLeeward,
    // The usual solver: a link passes the same share of a texel at any spacing, namely that of
    // `tuned_m`, times the relative distance weight.
    kFixedShare
  };

  Rule rule = Rule::kLeeward;
  int resolution = 128;
  double side_m = 1.28, slope_deg = 30, tuned_m = 0.01;
  UvLayout layout{};
  Material material{.diffusion_m2ps = 2e-5, .speed_mps = 0.1, .capacity_mm = 1e3};
  double seconds = 4;
  int steps = 10, most_substeps = 4096;
};

struct DropResult {
  double travel_m = 0;  // Of its centre.
  // How much its mean square distance from its centre has grown, along x and along y.
  Vec2d spread_m2;
  int substeps = 0;
  double limited_share = 0;  // Of the updates of awake texels.
  // At the end, and at the start.
  double plain_sum_mm = 0, first_plain_sum_mm = 0, litres = 0, first_litres = 0;
  double wall_s = 0;
};

// The drop is 10 ml, 8 cm in radius, and starts 20 cm up a slope from the middle.
absl::StatusOr<DropResult> RunDrop(Device& device, const DropTrial& trial);
// On another mesh, in place of the trial's square.
absl::StatusOr<DropResult> RunDrop(Device& device, const DropTrial& trial, const Triangles& mesh);

}  // namespace leeward::surface
