// A body's tiles. docs/streaming.md has the format.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "kernels/bodies/model.h"

namespace leeward {

// The first byte of a body's tile: the format's version.
inline constexpr char kBodyTileHeader = 1;
// Others get the first level, which has its parts and its motion, and the last, which has the loads
// that only the server knows. Its owner gets the second, with just the parts that are meshes, and
// the last; and neither, while it has no mesh that another has not brought, and no such load.
inline constexpr int kBodyWatchLevel = 0, kBodyOwnerLevel = 1, kBodyLoadLevel = 2;
inline constexpr int kMostBodiesNear = 64;

// It goes on steadily from there, until another comes.
struct SentMotion {
  uint64_t tick = 0;
  uint32_t teleports = 0;  // It has jumped whenever this changes.
  BodyState state;
};
using PackedMotion = std::array<int64_t, 15>;

inline constexpr double kStepsAMetre = 512, kStepsAQuaternion = 4096, kStepsAMps = 256,
                        kStepsARadps = 512;

inline PackedMotion PackMotion(const SentMotion& motion) {
  const auto& [pose, velocity_mps, spin_radps] = motion.state;
  PackedMotion packed{static_cast<int64_t>(motion.tick), motion.teleports,
                      std::llround(pose.turn.w * kStepsAQuaternion)};
  for (int axis = 0; axis < 3; ++axis) {
    packed[3 + axis] = std::llround(pose.turn.v[axis] * kStepsAQuaternion);
    packed[6 + axis] = std::llround(pose.position_m[axis] * kStepsAMetre);
    packed[9 + axis] = std::llround(velocity_mps[axis] * kStepsAMps);
    packed[12 + axis] = std::llround(spin_radps[axis] * kStepsARadps);
  }
  return packed;
}

// Nothing if it makes no sense.
inline std::optional<SentMotion> UnpackMotion(std::span<const int64_t> packed) {
  if (packed.size() != PackedMotion().size() || packed[0] < 0) return std::nullopt;
  const auto vector = [&](size_t first) {
    return Cast<double>(Vec3<int64_t>{packed[first], packed[first + 1], packed[first + 2]});
  };
  const Quaterniond turn{static_cast<double>(packed[2]), vector(3)};
  const double length = std::sqrt(Dot(turn, turn));
  const BodyState state{{vector(6) / kStepsAMetre, turn * (1 / std::max(length, 1.0))},
                        vector(9) / kStepsAMps,
                        vector(12) / kStepsARadps};
  if (length < 1 || Length(state.pose.position_m) > 1e10 || Length(state.velocity_mps) > 1e4 ||
      Length(state.spin_radps) > 1e3)
    return std::nullopt;
  return SentMotion{static_cast<uint64_t>(packed[0]), static_cast<uint32_t>(packed[1]), state};
}

inline BodyState Later(const BodyState& state, double seconds) {
  return {{state.pose.position_m + state.velocity_mps * seconds,
           FromTurn(state.spin_radps * seconds) * state.pose.turn},
          state.velocity_mps,
          state.spin_radps};
}

}  // namespace leeward
