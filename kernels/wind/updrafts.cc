#include "kernels/wind/updrafts.h"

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
Emitter ThermalAt(const Updraft& updraft, int index, double time_s, const Vec3d& drift_m,
                  const HeightField& ground) {
  const Thermals& thermals = updraft.thermals;
  const double lives = time_s / thermals.lifetime_s + (index + 0.5) / thermals.count;
  const double age = lives - std::floor(lives);
  const uint64_t life = static_cast<uint64_t>(lives) * thermals.count + index;
  const Vec3d carried_m =
      drift_m * thermals.carried.x + Vec3d{-drift_m.y, drift_m.x} * thermals.carried.y;
  double strength = Eased(std::min(age, 1 - age) / kGrowingShare);
  Vec3d at;
  for (int axis = 0; axis < 2; ++axis) {
    const double width_m = updraft.box.high[axis] - updraft.box.low[axis];
    const double turns = RandomUnit(updraft.seed, 2 * life + axis) + carried_m[axis] / width_m;
    const double in_m = (turns - std::floor(turns)) * width_m;
    at[axis] = updraft.box.low[axis] + in_m;
    strength *=
        Eased(std::min(in_m, width_m - in_m) / std::min<double>(thermals.radius_m, width_m / 4));
  }
  at.z = ground(at.x, at.y) + thermals.radius_m;
  const float length_m = std::max(thermals.height_m - 2 * thermals.radius_m, 0.0f);
  return Emitter{.shape = Shape::Capsule(thermals.radius_m, length_m),
                 .position_m = at,
                 .speed_mps = thermals.updraft_mps,
                 .strength = static_cast<float>(strength),
                 .outdoors = true}
      .Aimed({0, 0, 1});
}

}  // namespace

void Updraft::AddEmitters(double time_s, const Vec3d& drift_m, const HeightField& ground,
                          std::vector<Emitter>& emitters) const {
  Emitter filling{.shape = Shape::Box(Cast<float>(box.high - box.low)),
                  .position_m = (box.low + box.high) / 2,
                  .direction = {0, 0, 1},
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
