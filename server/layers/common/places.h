// Where descriptions and commands put things, and what they call them.
#pragma once

#include "kernels/geometry/motion.h"
#include "leeward/v1/geometry.pb.h"
#include "server/assets/terrain.h"

namespace leeward {

// The ground's height, or the sea's or a lake's.
double FloorOf(const Terrain& terrain, double x_m, double y_m);

// The field `position_m`, which is from `from_m`, made absolute.
absl::StatusOr<Vec3d> ReadPlace(bool set, const v1::Vec3& given, bool above_ground,
                                const Terrain& terrain, const Vec3d& from_m = {});

// Checks it, and makes it absolute. A position or a turn that is unset stays so.
absl::StatusOr<v1::Motion> ReadMotion(const v1::Motion& given, const Terrain& terrain);
v1::Motion Resting(const Pose& pose);

// About x, then y, then z.
absl::StatusOr<Quaterniond> ReadRotation(const v1::Vec3& rotation_deg);

}  // namespace leeward
