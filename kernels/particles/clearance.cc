#include "kernels/particles/clearance.h"

#include <algorithm>

namespace leeward::particles {
namespace {

// A surface that is set back stands this far from the nearest particle.
constexpr float kStandOff = 0.5f;
// Contacts cope with a collider that is this far from where its velocity would have taken it.
constexpr float kSlack = 0.4f;
// It grows at this share of the speed of the shortest wave, and at this share of its own.
constexpr float kWaveShare = 0.3f, kOwnShare = 0.5f, kLeastGravity = 25;
// Matter has nowhere to go if over this share of it is covered, or of the box's top layer is full.
constexpr double kMostCovered = 1.0 / 3, kFullestTop = 0.05;
// Nor has it this near to an open side, or to an open top.
constexpr float kSideBrink = 2, kTopBrink = 1;
// From this near a collider moves the fluid, and from this near it may hold it up.
constexpr float kMovingReach = 1, kBearingReach = 2;
constexpr size_t kMostAsked = 4096;

bool IsRounded(const Shape& shape) { return shape.kind == Shape::Kind::kRoundedBox; }

float DepthOfCentre(const Shape& shape) { return -shape.Distance(Vec3f{}); }

// With this much, nothing of it is left.
float DeepestInset(const Shape& shape) { return DepthOfCentre(shape) + kStandOff; }

// Its surface, at least `inset` farther in. A rounded box's distance holds for a negative radius.
Shape SetBack(Shape shape, float inset) {
  if (!IsRounded(shape)) return shape.Scaled(Max(1 - inset / DepthOfCentre(shape), 1e-3f));
  shape.radius -= inset;
  return shape;
}

// The inverse of that.
float InsetOf(const Shape& part, const Shape& whole) {
  if (part == whole) return 0;
  const float inset = IsRounded(whole) ? whole.radius - part.radius
                                       : DepthOfCentre(whole) * (1 - part.Reach() / whole.Reach());
  return Clamp(inset, 0.0f, DeepestInset(whole));
}

// About the most that the surface of one is from the other's.
float Reshaping(const Shape& from, const Shape& to) {
  if (from.kind != to.kind) return to.Reach();
  return Length(to.half_size - from.half_size) + Abs(to.radius - from.radius);
}

// How far its surface sweeps for each radian that it turns.
float ArmOf(const Shape& shape) {
  return IsRounded(shape) ? Length(shape.half_size) : shape.Reach();
}

float Displacement(const CellEmitter& from, const CellEmitter& to) {
  const float chord = 2 * Length((to.rotation * Conjugate(from.rotation)).v);
  return Length(to.centre - from.centre) + chord * ArmOf(to.shape);
}

const CellEmitter* FindById(std::span<const CellEmitter> colliders, uint64_t id) {
  const auto found = std::ranges::find(colliders, id, &CellEmitter::id);
  return found == colliders.end() ? nullptr : &*found;
}

bool IsStill(const CellEmitter& collider) {
  return collider.velocity == Vec3f{} && collider.spin == Vec3f{};
}

// A collider that is not yet whole, with the insets that would keep its surface where it was.
struct Intruder {
  CellEmitter* collider = nullptr;
  float moving_inset = 0;  // But for what its velocity explains.
  float still_inset = 0;
};

Intruder IntruderOf(CellEmitter& now, const CellEmitter* was, double dt_s) {
  const float deepest = DeepestInset(now.shape);
  if (was == nullptr) return {&now, deepest, deepest};
  float inset = InsetOf(was->shape, now.shape);
  if (const float reshaping = Reshaping(was->shape, SetBack(now.shape, inset)); reshaping > 1e-3f)
    inset += reshaping;
  const float way = Displacement(*was, now);
  const float explained = Max(SweepingSpeed(*was), SweepingSpeed(now)) * static_cast<float>(dt_s) +
                          (now.teleported ? 1e-3f : kSlack);
  return {&now, Min(inset + Max(way - explained, 0.0f), deepest), Min(inset + way, deepest)};
}

void TakeSolidPart(const Intruder& intruder, float gap, bool has_room, float calm_speed,
                   double dt_s) {
  CellEmitter& collider = *intruder.collider;
  const float clear_inset = kStandOff - gap;
  if (clear_inset <= 0) return;
  if (has_room || gap > 0) {
    const float speed = calm_speed + kOwnShare * SweepingSpeed(collider);
    const float inset = Max(intruder.moving_inset - speed * static_cast<float>(dt_s), 0.0f);
    collider.shape = SetBack(collider.shape, Min(inset, clear_inset));
    collider.outward = speed;
  } else {
    collider.shape = SetBack(collider.shape, Min(intruder.still_inset, clear_inset));
    collider.velocity = collider.spin = {};
  }
}

}  // namespace

float SweepingSpeed(const CellEmitter& collider) {
  return Length(collider.velocity) + Length(collider.spin) * ArmOf(collider.shape);
}

Clearance::Clearance(Device& device, const CellFrame& frame, const Store& particles, bool liquid,
                     float harmless_speed)
    : device_(device),
      frame_(frame),
      particles_(particles),
      liquid_(liquid),
      harmless_speed_(harmless_speed) {}

std::vector<CellEmitter> Clearance::SolidParts(std::vector<CellEmitter> given,
                                               std::span<const CellEmitter> before, double dt_s,
                                               grid::Sides spilling) {
  std::vector<Intruder> intruders;
  for (CellEmitter& collider : given) {
    const Intruder intruder = IntruderOf(collider, FindById(before, collider.id), dt_s);
    if (intruder.moving_inset > 0) intruders.push_back(intruder);
  }
  if (intruders.empty()) return given;

  std::deque<PendingTotals> totals;
  // What it pushes heaps up within about twice as far, but a liquid rises all over.
  for (const Intruder& intruder : intruders)
    Queue(*intruder.collider, totals.emplace_back(device_),
          liquid_ ? Overlap<float>::kFarthest : 2 * intruder.moving_inset + 1, spilling);
  PendingTotals on_top(device_);
  Queue(TopLayer(), on_top);
  double covered = 0;
  for (const PendingTotals& each : totals) covered += Overlap<double>::Of(each.Peek()).covered;
  const Vec3i& cells = frame_.params().box.cells;
  const bool has_room = covered <= kMostCovered * static_cast<double>(particles_.count()) &&
                        (cells.z == 1 || Overlap<double>::Of(on_top.Peek()).covered <=
                                             kFullestTop * kParticlesPerCell * cells.x * cells.y);
  const float calm_speed = kWaveShare * Sqrt(Max(frame_.gravity(), kLeastGravity));
  for (size_t index = 0; index < intruders.size(); ++index) {
    const auto overlap = Overlap<double>::Of(totals[index].Peek());
    TakeSolidPart(intruders[index], overlap.gap(), has_room && overlap.brinking == 0, calm_speed,
                  dt_s);
  }
  return given;
}

CellEmitter Clearance::TopLayer() const {
  const Vec3f size = frame_.high() - frame_.low();
  return {.centre = frame_.high(), .shape = {{2 * size.x, 2 * size.y, kTopBrink}}};
}

void Clearance::Queue(const CellEmitter& collider, PendingTotals& totals, float reach,
                      grid::Sides spilling) const {
  Vec3f safe_low = frame_.low(), safe_high = frame_.high();
  for (int axis = 0; axis < 3; ++axis) {
    safe_low[axis] += grid::HasSide(spilling, axis, 0) ? kSideBrink : -1;
    safe_high[axis] -= !grid::HasSide(spilling, axis, 1) ? -1 : axis == 2 ? kTopBrink : kSideBrink;
  }
  device_.ForEach(
      "particles.overlap", particles_.items(),
      MeasureOverlap{collider, reach, safe_low, safe_high, particles_.kept(), particles_.in()},
      totals);
}

void Clearance::QueueGaps(std::span<const CellEmitter> solid_parts) {
  asked_.clear();
  solid_parts_.assign(solid_parts.begin(), solid_parts.end());
  while (gaps_.size() < solid_parts_.size()) gaps_.emplace_back(device_);
  for (size_t index = 0; index < solid_parts_.size(); ++index) {
    CellEmitter& part = solid_parts_[index];
    part.outward = 0;  // No checkpoint has it.
    gaps_[index].Take();
    if (part.TopSpeed() > harmless_speed_) Queue(part, gaps_[index]);
  }
}

std::vector<CellEmitter> Clearance::Felt(std::vector<CellEmitter> emitters) const {
  const auto cfl = static_cast<float>(frame_.params().cfl);
  for (CellEmitter& now : emitters) {
    const CellEmitter* was = FindById(solid_parts_, now.id);
    if (now.kind != VolumeEmitterKind::kCollider || was == nullptr) continue;
    if (IsStill(*was) && InsetOf(was->shape, now.shape) > 0) now.velocity = now.spin = {};
    if (!(was->TopSpeed() > harmless_speed_)) continue;
    const float gap = Overlap<double>::Of(gaps_[was - solid_parts_.data()].Peek()).gap();
    if (gap <= kMovingReach) continue;
    // At this speed, a step is too short for it to come within reach.
    now.velocity = {SweepingSpeed(now) * cfl / Max(gap - kMovingReach, cfl), 0, 0};
    now.spin = {};
  }
  return emitters;
}

bool Clearance::MayTouch(const VolumeEmitter& given, double within_s) {
  const std::vector<CellEmitter> in_box = frame_.ToCells({&given, 1}, {given.kind});
  if (in_box.empty()) return false;
  const CellEmitter& collider = in_box[0];
  const float reach = kBearingReach + SweepingSpeed(collider) * static_cast<float>(within_s);
  if (const auto asked = asked_.find(collider.id); asked != asked_.end()) {
    const auto& [was, gap] = asked->second;
    const float change = Displacement(was, collider) + Reshaping(was.shape, collider.shape);
    if (Abs(gap - reach) > change) return gap < reach;
  }
  if (asked_.size() == kMostAsked) asked_.clear();
  PendingTotals totals(device_);
  Queue(collider, totals);
  const float gap = Overlap<double>::Of(totals.Peek()).gap();
  asked_[collider.id] = {collider, gap};
  return gap < reach;
}

}  // namespace leeward::particles
