// A terrain as GetGeometry gives it.
#pragma once

#include "server/layers/together.h"

namespace leeward {

// A square of this side just fits the 4 MiB that gRPC's clients accept.
inline constexpr int kLongestRasterSide = 1000;

// `held` is what the caller has, or null.
void FillGeometry(const Terrain& terrain, const Terrain* held, const Layers& layers, int max_side,
                  v1::GetGeometryResponse& response);

}  // namespace leeward
