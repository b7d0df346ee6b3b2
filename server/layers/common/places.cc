#include "server/layers/common/places.h"

#include "server/layers/common/messages.h"

namespace leeward {
namespace {

// The terrain goes on level past its edge, and an ocean for a long way.
constexpr double kFarthestOutM = 100'000;
constexpr double kFastestMps = 1000, kFastestRadps = 100, kMostDegrees = 3600;
constexpr double kDefaultLifetimeS = 60, kLongestLifetimeS = 3600;

}  // namespace

double FloorOf(const Terrain& terrain, double x_m, double y_m) { return terrain.FloorAt(x_m, y_m); }

absl::StatusOr<Vec3d> ReadPlace(bool set, const v1::Vec3& given, bool above_ground,
                                const Terrain& terrain, const Vec3d& from_m) {
  if (!set) return Invalid("position_m is unset; say where it is");
  LW_ASSIGN_OR_RETURN(const Vec3d offset_m, Finite("position_m", given));
  Vec3d at_m = from_m + offset_m;
  const Bounds world = Bounds{{terrain.origin_m.x, terrain.origin_m.y, terrain.min_m},
                              {terrain.origin_m.x + terrain.size_m.x,
                               terrain.origin_m.y + terrain.size_m.y, terrain.max_m}};
  if (above_ground) at_m.z = offset_m.z + FloorOf(terrain, at_m.x, at_m.y);
  if (world.Grown(kFarthestOutM).Overlaps({at_m, at_m})) return at_m;
  return absl::OutOfRangeError(
      absl::StrFormat("position_m (%.8g, %.8g, %.8g) is over %g m from the terrain; move it nearer",
                      at_m.x, at_m.y, at_m.z, kFarthestOutM));
}

absl::StatusOr<v1::Motion> ReadMotion(const v1::Motion& given, const Terrain& terrain) {
  v1::Motion motion;
  if (given.has_position_m()) {
    LW_ASSIGN_OR_RETURN(const Vec3d at_m,
                        ReadPlace(true, given.position_m(), given.above_ground(), terrain));
    Assign(at_m, *motion.mutable_position_m());
  }
  for (const auto& [field, vector, most] :
       {std::tuple("the length of turn_deg", &given.turn_deg(), kMostDegrees),
        {"the length of velocity_mps", &given.velocity_mps(), kFastestMps},
        {"the length of spin_radps", &given.spin_radps(), kFastestRadps}})
    LW_RETURN_IF_ERROR(CheckRange(field, Length(VectorOf(*vector)), 0, most));
  if (given.has_turn_deg()) Assign(VectorOf(given.turn_deg()), *motion.mutable_turn_deg());
  if (given.has_velocity_mps())
    Assign(VectorOf(given.velocity_mps()), *motion.mutable_velocity_mps());
  if (given.has_spin_radps()) Assign(VectorOf(given.spin_radps()), *motion.mutable_spin_radps());
  double lifetime_s = kDefaultLifetimeS;
  LW_RETURN_IF_ERROR(ReadOptional("lifetime_s", given.has_lifetime_s(), given.lifetime_s(), 0,
                                  kLongestLifetimeS, lifetime_s));
  motion.set_lifetime_s(lifetime_s);
  return motion;
}

v1::Motion Resting(const Pose& pose) {
  v1::Motion motion;
  Assign(pose.position_m, *motion.mutable_position_m());
  Assign(TurnOf(pose.turn) / kRadiansADegree, *motion.mutable_turn_deg());
  return motion;
}

absl::StatusOr<Quaterniond> ReadRotation(const v1::Vec3& rotation_deg) {
  Quaterniond turn = Quaterniond::Identity();
  for (int axis = 0; axis < 3; ++axis) {
    Vec3d about;
    LW_ASSIGN_OR_RETURN(about[axis],
                        InRange("an angle of rotation_deg", VectorOf(rotation_deg)[axis],
                                -kMostDegrees, kMostDegrees));
    turn = FromTurn(about * kRadiansADegree) * turn;
  }
  return turn;
}

}  // namespace leeward
