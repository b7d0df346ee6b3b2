#include "server/scene/stored.h"

#include "kernels/status.h"
#include "server/scene/scene.h"
#include "server/stream/vectors.h"

namespace leeward {
namespace {

using StoredThing = store::v1::SceneState::Thing;

// The numbers of a stored emitter's `shape`.
enum class StoredShape : uint32_t { kSphere, kBox, kCone, kCapsule, kCell };

Vec3f FloatsOf(const v1::Vec3& v) { return Cast<float>(VectorOf(v)); }

StoredShape StoredShapeOf(const Emitter& emitter) {
  if (emitter.fills_cell) return StoredShape::kCell;
  if (emitter.shape.kind == Shape::Kind::kCone) return StoredShape::kCone;
  if (emitter.shape.radius == 0) return StoredShape::kBox;
  return emitter.shape.half_size.z > 0 ? StoredShape::kCapsule : StoredShape::kSphere;
}

Shape ShapeOf(const store::v1::Push::Emitter& from) {
  switch (static_cast<StoredShape>(from.shape())) {
    case StoredShape::kBox:
      return Shape::Box(FloatsOf(from.size_m()));
    case StoredShape::kCone:
      return Shape::Cone(from.radius_m(), from.length_m());
    case StoredShape::kCapsule:
      return Shape::Capsule(from.radius_m(), from.length_m());
    default:
      return Shape::Sphere(from.radius_m());
  }
}

void StoreWhat(const Emitter& emitter, StoredThing& to) {
  Store(emitter, *to.mutable_wind_emitter());
}
void StoreWhat(const BoundaryPatch& patch, StoredThing& to) { Store(patch, *to.mutable_patch()); }
void StoreWhat(const GivenEmitter& given, StoredThing& to) {
  *to.mutable_volume_emitter() = given.given;
}

void StoreWhat(const WaterEmitter& emitter, StoredThing& to) {
  store::v1::WaterEmitter& saved = *to.mutable_water_emitter();
  saved.set_kind(static_cast<uint32_t>(emitter.kind));
  Assign(emitter.position_m, *saved.mutable_position_m());
  Assign(emitter.half_length_m, *saved.mutable_half_length_m());
  saved.set_radius_m(emitter.radius_m);
  Assign(emitter.velocity_mps, *saved.mutable_velocity_mps());
  saved.set_amount(emitter.amount);
}

void StoreWhat(const RigidBody& body, StoredThing& to) {
  *to.mutable_rigid_body() = body.build->message;
  Assign(body.start, *to.mutable_rigid_body());
  to.set_teleports(body.teleports);
}

void StoreThing(const ThingKey& key, const Thing& thing, StoredThing& to) {
  to.set_owner(key.owner);
  to.set_name(key.name);
  to.set_since_s(thing.since_s);
  to.set_lifetime_s(thing.lifetime_s);
  to.set_body(thing.body);
  to.mutable_costs()->Assign(thing.costs.amounts.begin(), thing.costs.amounts.end());
  to.set_tick(thing.tick);
  to.set_number(thing.number);
  to.set_player(thing.player);
  std::visit([&](const auto& what) { StoreWhat(what, to); }, thing.what);
}

std::optional<Thing::What> RestoredBody(const StoredThing& from) {
  const v1::Body& saved = from.rigid_body();
  const auto build = BodyBuild::Read(saved);
  absl::StatusOr<BodyState> state = ReadBodyState(saved, VectorOf(saved.position_m()));
  if (!build.ok() || !state.ok() || !IsFinite(state->pose.position_m)) return std::nullopt;
  // Making it a unit once more would change its last bits.
  const v1::Quaternion& turn = saved.orientation();
  state->pose.turn = {turn.w(), {turn.x(), turn.y(), turn.z()}};
  return RigidBody{*build, *state, from.since_s(), BodyIdOf(from.owner(), from.name()),
                   from.teleports()};
}

std::optional<Thing::What> RestoredWater(const store::v1::WaterEmitter& saved) {
  const WaterEmitter emitter{static_cast<WaterEmitterKind>(saved.kind()),
                             VectorOf(saved.position_m()),
                             VectorOf(saved.half_length_m()),
                             saved.radius_m(),
                             VectorOf(saved.velocity_mps()),
                             saved.amount()};
  const double size =
      emitter.radius_m + Length(emitter.half_length_m) + Length(emitter.velocity_mps);
  if (saved.kind() < 1 || saved.kind() > static_cast<uint32_t>(WaterEmitterKind::kBurst) ||
      !(emitter.radius_m >= 0 && size < 1e6) || !IsFinite(emitter.position_m) ||
      !std::isfinite(emitter.amount))
    return std::nullopt;
  return emitter;
}

// Nothing if it makes no sense.
std::optional<Thing::What> RestoredWhat(const StoredThing& from) {
  if (from.has_wind_emitter()) return Restored(from.wind_emitter());
  if (from.has_water_emitter()) return RestoredWater(from.water_emitter());
  if (from.once()) return std::nullopt;
  if (from.has_patch()) return Restored(from.patch());
  if (from.has_rigid_body()) return RestoredBody(from);
  absl::StatusOr<GivenEmitter> given = GivenEmitter::Read(from.volume_emitter());
  if (!given.ok()) return std::nullopt;
  given->emitter.id = IdOf(from.owner(), from.name());
  return *std::move(given);
}

}  // namespace

void Store(const Emitter& emitter, store::v1::Push::Emitter& to) {
  const bool box = StoredShapeOf(emitter) == StoredShape::kBox;
  to.set_kind(static_cast<uint32_t>(emitter.kind));
  to.set_shape(static_cast<uint32_t>(StoredShapeOf(emitter)));
  Assign(emitter.position_m, *to.mutable_position_m());
  Assign(Cast<double>(emitter.direction), *to.mutable_direction());
  to.set_radius_m(emitter.shape.radius);
  to.set_length_m(box ? 0 : 2 * emitter.shape.half_size.z);
  Assign(box ? Cast<double>(emitter.shape.half_size) * 2.0 : Vec3d{}, *to.mutable_size_m());
  to.set_speed_mps(emitter.speed_mps);
  Assign(Cast<double>(emitter.velocity_mps), *to.mutable_velocity_mps());
  if (emitter.detail_priority) to.set_detail_priority(*emitter.detail_priority);
}

Emitter Restored(const store::v1::Push::Emitter& from) {
  Emitter emitter{.kind = static_cast<EmitterKind>(from.kind()),
                  .shape = ShapeOf(from),
                  .position_m = VectorOf(from.position_m()),
                  .speed_mps = from.speed_mps(),
                  .velocity_mps = FloatsOf(from.velocity_mps()),
                  .fills_cell = static_cast<StoredShape>(from.shape()) == StoredShape::kCell};
  if (from.has_detail_priority()) emitter.detail_priority = from.detail_priority();
  return emitter.Aimed(FloatsOf(from.direction()));
}

void Store(const BoundaryPatch& patch, store::v1::Push::Patch& to) {
  Assign(patch.position_m, *to.mutable_position_m());
  to.set_radius_m(patch.radius_m);
  Assign(Cast<double>(patch.velocity_mps), *to.mutable_velocity_mps());
  to.set_density(patch.density);
}

BoundaryPatch Restored(const store::v1::Push::Patch& from) {
  return {VectorOf(from.position_m()), from.radius_m(), FloatsOf(from.velocity_mps()),
          from.density()};
}

std::string Scene::Save() const {
  store::v1::SceneState state;
  for (const auto& [key, thing] : things_) StoreThing(key, thing, *state.add_things());
  for (const auto& [owner, thing] : one_offs_) {
    StoredThing& saved = *state.add_things();
    StoreThing({owner}, thing, saved);
    saved.set_once(true);
  }
  for (const auto& [family, hash] : described_)
    *(family == Family::kWind ? state.mutable_emitters_hash() : state.mutable_bodies_hash()) = hash;
  state.set_last_number(last_number_);
  return state.SerializeAsString();
}

absl::Status Scene::Restore(const store::v1::SceneState& state, uint64_t tick, double time_s) {
  tick_ = tick;
  time_s_ = time_s;
  const auto is_unchanged = [&](const Thing& thing) {
    const auto described = described_.find(thing.family());
    return described == described_.end() ||
           described->second ==
               (thing.family() == Family::kWind ? state.emitters_hash() : state.bodies_hash());
  };
  // What the description has changed starts now, and gets its numbers after the saved things.
  Things fresh = things_;
  std::erase_if(fresh, [&](const auto& entry) { return is_unchanged(entry.second); });
  EraseIf([](const ThingKey&, const Thing&) { return true; }, is_unchanged);
  for (Passing& one : one_offs_) one.thing.tick = tick + 1;
  last_number_ = state.last_number();

  for (const StoredThing& saved : state.things()) {
    std::optional<Thing::What> what = RestoredWhat(saved);
    if (!what || !(std::abs(saved.since_s()) < 1e11 && saved.lifetime_s() >= 0) ||
        numbers_.contains(saved.number()))
      return absl::DataLossError("one of its emitters or bodies makes no sense");
    // Its tick is later only if the world's ticks have been made longer.
    Thing thing{*std::move(what), saved.lifetime_s(), {},
                saved.body(),     saved.since_s(),    std::min(saved.tick(), tick + 1),
                saved.number(),   saved.player()};
    std::copy_n(saved.costs().begin(),
                std::min<size_t>(saved.costs_size(), thing.costs.amounts.size()),
                thing.costs.amounts.begin());
    const ThingKey key{saved.owner(), thing.family(), saved.name()};
    if (saved.once()) {
      Count(key.owner, thing.costs, 1);
      one_offs_.push_back({key.owner, std::move(thing)});
    } else if (!key.owner.empty() || is_unchanged(thing)) {
      Insert(key, std::move(thing));
    }
  }
  for (auto& [key, thing] : fresh) {
    thing.since_s = time_s;
    thing.number = 0;
    if (auto* body = std::get_if<RigidBody>(&thing.what)) body->since_s = time_s;
    Insert(key, std::move(thing));
  }
  return absl::OkStatus();
}

}  // namespace leeward
