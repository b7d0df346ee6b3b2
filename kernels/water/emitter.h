// What disturbs water.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/math/vector.h"

namespace leeward {

// The numbers are those of the contract, but for the last two: a blast's one outward push on a
// river, and a body's drag on it.
enum class WaterEmitterKind : uint8_t {
  kSource = 1,
  kCurrent,
  kHull,
  kPour,
  kSplash,
  kBurst,
  kDrag
};

inline constexpr double kFastestWaterMps = 50;

// It covers all within the radius of a segment, whose middle is at the position. z is unused.
struct WaterEmitter {
  WaterEmitterKind kind = WaterEmitterKind::kSource;
  Vec3d position_m;
  Vec3d half_length_m;
  double radius_m = 0;
  Vec3d velocity_mps;  // A hull's own, or a current's water's.
  // A source's m³/s, a pour's m³, a hull's draft, a splash's depth, a burst's speed, or the
  // rate at which a drag brings the water to its velocity, in 1/s.
  double amount = 0;

  bool lasts() const { return kind < WaterEmitterKind::kPour || kind == WaterEmitterKind::kDrag; }
  // If not, it is the river's.
  bool ripples() const {
    return kind == WaterEmitterKind::kHull || kind == WaterEmitterKind::kSplash;
  }
  // From the segment.
  double DistanceTo(double x_m, double y_m) const {
    const Vec3d off_m{x_m - position_m.x, y_m - position_m.y};
    const double along =
        Dot(off_m, half_length_m) / std::max(Dot(half_length_m, half_length_m), 1e-18);
    return Length(off_m - half_length_m * Clamp(along, -1.0, 1.0));
  }
  // Half the size of the box around all within `reach_m` of the segment.
  Vec3d Extent(double reach_m) const {
    return {Abs(half_length_m.x) + reach_m, Abs(half_length_m.y) + reach_m};
  }
};

}  // namespace leeward
