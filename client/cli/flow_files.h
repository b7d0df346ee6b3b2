// Sampled flow, as the files that engines and ParaView read.
#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "kernels/math/flow.h"

namespace leeward::cli {

struct FlowSample {
  Flowf flow;
  bool present = false;  // There is air, or for a river water.
};

// Cubic cells, with a sample in the middle of each: x fastest, and z slowest.
struct FlowGrid {
  Vec3d corner_m;
  double spacing_m = 1;
  Vec3i cells;
  std::vector<FlowSample> samples;
};

// An RGBA picture of the lowest layer, north up. Red, green and blue are the velocity east, north
// and up, from minus to plus `scale_mps`; alpha is `present`. `bits` is 8 or 16.
absl::StatusOr<std::string> EncodeFlowMap(const FlowGrid& grid, double scale_mps, int bits,
                                          bool green_is_south);

// Legacy VTK, as structured points.
std::string EncodeVtk(const FlowGrid& grid, bool is_river);

}  // namespace leeward::cli
