#include "server/layers/bodies/on_water.h"

#include <numbers>

#include "kernels/math/random.h"
#include "kernels/water/gravity.h"

namespace leeward {
namespace {

using std::numbers::pi;

constexpr double kWaterKgm3 = 1000;

// The part of a body that is under water, seen from above.
struct WetPart {
  WaterEmitter hull{WaterEmitterKind::kHull};
  double volume_m3 = 0, keel_m = HUGE_VAL, top_m = -HUGE_VAL;
  Vec3d drag_m2;  // Along the body's axes.
};

// The body's axis that lies most nearly level and along which its solids are longest.
Vec3d LengthwiseOf(const BodyModel& model, const Pose& pose) {
  Vec3d reach_m, longest_m{1e-9, 0, 0};
  for (const SolidPart& solid : model.solids) {
    const Bounds bounds = solid.shape.BoundsAt(Cast<double>(solid.centre_m), solid.rotation);
    for (int axis = 0; axis < 3; ++axis)
      reach_m[axis] = std::max({reach_m[axis], bounds.high[axis], -bounds.low[axis]});
  }
  for (int axis = 0; axis < 3; ++axis) {
    Vec3d own_m;
    own_m[axis] = reach_m[axis];
    const Vec3d way_m = Rotate(pose.turn, own_m);
    if (std::hypot(way_m.x, way_m.y) > Length(longest_m)) longest_m = {way_m.x, way_m.y};
  }
  return Normalized(longest_m);
}

WetPart WetPartOf(const BodyModel& model, const BodyState& state, const WaterPoint& water) {
  // In axes whose x is along the hull, and whose z is from the water's surface, tilted with it.
  const Vec3d along = LengthwiseOf(model, state.pose);
  const Quaterniond to_hull = FromTurn({0, 0, -std::atan2(along.y, along.x)}) * state.pose.turn;
  const double lift_m = state.pose.position_m.z - water.height_m;
  WetPart wet;
  std::optional<Bounds> all;
  for (const SolidPart& solid : model.solids) {
    const Vec3d centre_m = Rotate(to_hull, Cast<double>(solid.centre_m)) + Vec3d{0, 0, lift_m};
    const Bounds bounds = solid.shape.BoundsAt(centre_m, Narrowed(to_hull) * solid.rotation);
    if (bounds.low.z >= 0) continue;
    const double share = std::min(-bounds.low.z / (bounds.high.z - bounds.low.z), 1.0);
    wet.volume_m3 += share * solid.shape.Volume();
    for (int axis = 0; axis < 3; ++axis) {
      Vec3f way;
      way[axis] = 1;
      wet.drag_m2[axis] += share * solid.drag[axis] *
                           solid.shape.AreaSeenAlong(Rotate(Conjugate(solid.rotation), way));
    }
    all = all.value_or(bounds).With(bounds.low).With(bounds.high);
  }
  if (!all) return wet;
  wet.keel_m = all->low.z;
  wet.top_m = std::min(all->high.z, 0.0);
  const Vec3d middle_m = all->Centre(), half_m = all->HalfSize();
  wet.hull.position_m = Vec3d{state.pose.position_m.x, state.pose.position_m.y} +
                        along * middle_m.x + Vec3d{-along.y, along.x} * middle_m.y;
  wet.hull.radius_m = half_m.y;
  wet.hull.half_length_m = along * std::max(half_m.x - half_m.y, 0.0);
  wet.hull.velocity_mps = Carried(WaterEmitter{}, state).velocity_mps;
  return wet;
}

// Its bell holds what it displaces. One that is deep under the surface shows less.
WaterEmitter WakeOf(const WetPart& wet) {
  constexpr double kDeepestDraftM = 10;
  WaterEmitter hull = wet.hull;
  const double bell_m2 =
      hull.radius_m * (pi * hull.radius_m + 2 * std::sqrt(pi) * Length(hull.half_length_m));
  hull.amount =
      std::min(wet.volume_m3 / bell_m2, kDeepestDraftM) * std::exp(wet.top_m / hull.radius_m);
  return hull;
}

// The water under it takes its drag, and more as it closes the gap to the bed.
WaterEmitter DragOf(const WetPart& wet, const BodyState& state, const WaterPoint& water) {
  WaterEmitter drag = wet.hull;
  drag.kind = WaterEmitterKind::kDrag;
  const Vec3d slip_mps = state.pose.Unturned(Cast<double>(water.velocity_mps) - drag.velocity_mps);
  const double flux = Length(
      Vec3d{wet.drag_m2.x * slip_mps.x, wet.drag_m2.y * slip_mps.y, wet.drag_m2.z * slip_mps.z});
  const double area_m2 = drag.radius_m * (pi * drag.radius_m + 4 * Length(drag.half_length_m));
  const double open = std::max(1 - (wet.top_m - wet.keel_m) / water.depth_m, 0.1);
  drag.amount = flux / (2 * area_m2 * water.depth_m * open * open);
  return drag;
}

// A jet keeps its speed for some diameters, and then slows as it widens.
struct Jet {
  Vec3d from_m, way;
  double radius_m = 0, speed_mps = 0;
};

std::optional<Jet> JetOf(const Emitter& emitter) {
  constexpr double kLeastDown = 0.3;
  const double radius_m = emitter.shape.HalfExtents().x;
  Jet jet{emitter.centre_m(),
          Cast<double>(emitter.direction) * std::copysign(1.0, emitter.speed_mps), radius_m,
          Abs(emitter.speed_mps)};
  if (emitter.kind == EmitterKind::kActuator) {
    jet.way = Normalized(Cast<double>(emitter.force_n));
    jet.speed_mps = std::sqrt(Length(emitter.force_n) / (2 * kAirKgm3)) / radius_m;
  } else if (emitter.kind != EmitterKind::kDirectional) {
    return std::nullopt;
  }
  return jet.way.z < -kLeastDown ? std::optional(jet) : std::nullopt;
}

// Its gusts dent the water here and there, by up to the depth that balances its pressure.
std::optional<WaterEmitter> RuffleOf(const Jet& jet, const WaterPoint& water, uint64_t seed) {
  constexpr double kCoreRadii = 8, kLeastDentM = 0.002, kSpread = 2;
  const double run_m = (jet.from_m.z - water.height_m) / -jet.way.z;
  if (water.kind == WaterKind::kNone || run_m < -jet.radius_m) return std::nullopt;
  const double widening = std::max(run_m / (kCoreRadii * jet.radius_m), 1.0);
  const double dent_m =
      kAirKgm3 * std::pow(jet.speed_mps / widening, 2) / (2 * kWaterKgm3 * kGravity);
  if (dent_m < kLeastDentM) return std::nullopt;
  const double angle = 2 * pi * RandomUnit(seed, 0);
  const double off_m = kSpread * widening * jet.radius_m * std::sqrt(RandomUnit(seed, 1));
  const Vec3d at_m = jet.from_m + jet.way * run_m + Vec3d{std::cos(angle), std::sin(angle)} * off_m;
  return WaterEmitter{
      WaterEmitterKind::kSplash, {at_m.x, at_m.y}, {}, std::min(jet.radius_m / 2, 8.0), {},
      std::min(dent_m, 1.0)};
}

// Each square metre takes the momentum of the blast's air above it, ρ v r. A wave carries that off
// at about its own speed.
void AddBlast(const Emitter& blast, const WaterPoint& water, Scene& scene) {
  constexpr double kWaveMps = 3, kFastestBurstMps = 3, kWidestM = 64;
  const double reach_m = blast.shape.Reach(), over_m = blast.centre_m().z - water.height_m;
  if (water.kind == WaterKind::kNone || Abs(over_m) >= reach_m) return;
  const double radius_m = std::min(std::sqrt(reach_m * reach_m - over_m * over_m), kWidestM);
  const double impulse = kAirKgm3 * blast.speed_mps * radius_m / kWaterKgm3;
  const Vec3d at_m{blast.centre_m().x, blast.centre_m().y};
  scene.AddOneOff({WaterEmitterKind::kSplash, at_m, {}, radius_m / 2, {}, impulse / kWaveMps});
  if (water.kind == WaterKind::kRiver)
    scene.AddOneOff({WaterEmitterKind::kBurst,
                     at_m,
                     {},
                     radius_m,
                     {},
                     std::min(impulse / water.depth_m, kFastestBurstMps)});
}

}  // namespace

void AddHulls(const Tick& tick) {
  constexpr double kSlightestRate = 0.002;
  std::vector<const RigidBody*> bodies;
  std::vector<BodyState> states;
  std::vector<Vec3d> points_m;
  tick.scene.ForEach<RigidBody>([&](const ThingKey&, const Thing&, const RigidBody& body) {
    if ((body.model().felt_by & (kRiverBit | kRipplesBit)) == 0 || body.model().solids.empty())
      return;
    bodies.push_back(&body);
    points_m.push_back(states.emplace_back(body.At(tick.time_s)).pose.position_m);
  });
  const std::vector<WaterPoint> waters =
      tick.fields.WaterAt(points_m, kStillWater | kOceanWaves, tick.world_time_s);
  for (size_t i = 0; i < bodies.size(); ++i) {
    const BodyModel& model = bodies[i]->model();
    if (waters[i].kind == WaterKind::kNone ||
        points_m[i].z - model.solid_reach_m > waters[i].height_m)
      continue;
    const WetPart wet = WetPartOf(model, states[i], waters[i]);
    if (wet.volume_m3 == 0 || wet.top_m < -waters[i].depth_m) continue;
    if ((model.felt_by & kRipplesBit) != 0) tick.influences.water_emitters.push_back(WakeOf(wet));
    if ((model.felt_by & kRiverBit) == 0 || waters[i].kind != WaterKind::kRiver) continue;
    const WaterEmitter drag = DragOf(wet, states[i], waters[i]);
    if (drag.amount > kSlightestRate) tick.influences.water_emitters.push_back(drag);
  }
}

void AddAirsMarks(const Tick& tick, Scene& scene) {
  const std::vector<Emitter> blasts = tick.influences.NewBlasts();
  std::vector<Jet> jets;
  std::vector<Vec3d> points_m(blasts.size());
  std::ranges::transform(blasts, points_m.begin(), &Emitter::centre_m);
  for (const Emitter& emitter : tick.influences.wind_emitters) {
    if (const std::optional<Jet> jet = JetOf(emitter))
      points_m.push_back(jets.emplace_back(*jet).from_m);
  }
  const std::vector<WaterPoint> waters =
      tick.fields.WaterAt(points_m, kStillWater, tick.world_time_s);
  for (size_t i = 0; i < blasts.size(); ++i) AddBlast(blasts[i], waters[i], scene);
  for (size_t i = 0; i < jets.size(); ++i) {
    if (const auto ruffle = RuffleOf(jets[i], waters[blasts.size() + i], tick.number << 16 ^ i))
      scene.AddOneOff(*ruffle);
  }
}

}  // namespace leeward
