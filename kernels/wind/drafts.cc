#include "kernels/wind/drafts.h"

#include <algorithm>

#include "kernels/math/random.h"

namespace leeward {
namespace {

// A thermal grows in this share of its life, and dies in as much.
constexpr double kGrowingShare = 0.2;

double Eased(double x) {
  x = Clamp(x, 0.0, 1.0);
  return x * x * (3 - 2 * x);
}

// One that drifts out of the region dies away at its edge, and grows again at the other.
Emitter ThermalAt(const Draft& draft, int index, double time_s, const Vec3d& drift_m,
                  const HeightField& ground) {
  const Thermals& thermals = draft.thermals;
  const double lives = time_s / thermals.lifetime_s + (index + 0.5) / thermals.count;
  const double age = lives - std::floor(lives);
  const uint64_t life = static_cast<uint64_t>(lives) * thermals.count + index;
  const Vec3d carried_m =
      drift_m * thermals.carried.x + Vec3d{-drift_m.y, drift_m.x} * thermals.carried.y;
  double strength = Eased(std::min(age, 1 - age) / kGrowingShare);
  Vec3d at;
  for (int axis = 0; axis < 2; ++axis) {
    const double width_m = draft.box.high[axis] - draft.box.low[axis];
    const double turns = RandomUnit(draft.seed, 2 * life + axis) + carried_m[axis] / width_m;
    const double in_m = (turns - std::floor(turns)) * width_m;
    at[axis] = draft.box.low[axis] + in_m;
    strength *=
        Eased(std::min(in_m, width_m - in_m) / std::min<double>(thermals.radius_m, width_m / 4));
  }
  at.z = ground(at.x, at.y) + thermals.radius_m;
  return {.shape = ShapeKind::kCapsule,
          .position_m = at,
          .direction = {0, 0, 1},
          .radius_m = thermals.radius_m,
          .length_m = std::max(thermals.height_m - 2 * thermals.radius_m, 0.0f),
          .speed_mps = thermals.updraft_mps,
          .strength = static_cast<float>(strength),
          .outdoors = true};
}

}  // namespace

void Draft::AddEmitters(double time_s, const Vec3d& drift_m, const HeightField& ground,
                        std::vector<Emitter>& emitters) const {
  const Vec3f size_m = Cast<float>(box.high - box.low);
  Emitter filling{.shape = ShapeKind::kBox,
                  .position_m = (box.low + box.high) / 2,
                  .direction = {0, 0, 1},
                  .size_m = size_m,
                  .speed_mps = updraft_mps,
                  .outdoors = true};
  if (updraft_mps != 0) emitters.push_back(filling);
  filling.kind = EmitterKind::kVortex;
  filling.speed_mps = swirl_mps;
  if (swirl_mps != 0) emitters.push_back(filling);
  for (int i = 0; i < thermals.count; ++i) {
    emitters.push_back(ThermalAt(*this, i, time_s, drift_m, ground));
  }
}

}  // namespace leeward
