// Checks of the shapes and orientations in descriptions and commands.
#pragma once

#include <absl/status/statusor.h>

#include "kernels/geometry/shape.h"
#include "leeward/v1/geometry.pb.h"

namespace leeward {

// Of the field `shape`. No width or length may be over `most_m`.
absl::StatusOr<Shape> ReadShape(const v1::Shape& given, double most_m);

// Of the field `orientation`, which is set.
absl::Status CheckOrientation(const v1::Quaternion& given);

}  // namespace leeward
