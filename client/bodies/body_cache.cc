#include "client/bodies/body_cache.h"

namespace leeward {
namespace {

constexpr size_t kKeptMotions = 12;

std::optional<Wrench> WrenchOf(const v1::Load& load) {
  Wrench wrench;
  for (const auto& [from, to] :
       {std::pair(&load.force_n(), &wrench.force_n), {&load.torque_nm(), &wrench.torque_nm}}) {
    if (from->size() == 3) *to = {from->Get(0), from->Get(1), from->Get(2)};
    if ((from->size() != 3 && !from->empty()) || !IsFinite(*to)) return std::nullopt;
  }
  return wrench;
}

BodyState Between(const BodyState& from, const BodyState& to, double share) {
  const auto blend = [&](const Vec3d& a, const Vec3d& b) { return a + (b - a) * share; };
  const double sign = Dot(from.pose.turn, to.pose.turn) < 0 ? -1 : 1;
  const Quaterniond turn = from.pose.turn * (1 - share) + to.pose.turn * (sign * share);
  return {
      {blend(from.pose.position_m, to.pose.position_m), turn * (1 / std::sqrt(Dot(turn, turn)))},
      blend(from.velocity_mps, to.velocity_mps),
      blend(from.spin_radps, to.spin_radps)};
}

}  // namespace

BodyState HeldBody::At(double tick, const TickClock& clock) const {
  const auto state_of = [&](const SentMotion& motion) {
    return Later(motion.state, (tick - static_cast<double>(motion.tick)) * clock.tick_s);
  };
  size_t after = 0;
  while (after + 1 < versions.size() && versions[after].frame_tick < tick) ++after;
  const SentMotion &second = versions[after].motion,
                   &first = versions[after > 0 ? after - 1 : 0].motion;
  const double share = 1 + (tick - versions[after].frame_tick) / clock.ticks_per_frame;
  if (first.teleports != second.teleports) return state_of(share < 1 ? first : second);
  return Between(state_of(first), state_of(second), Clamp(share, 0.0, 1.0));
}

absl::Status BodyTileDecoder::TakeParts(bool whole, const Tile& tile, Held& held) {
  const BodyForm* const earlier = held.form.get();
  if (tile.part_count() > kMostParts || (!whole && earlier == nullptr)) return Senseless(kThing);
  const auto count = static_cast<int>(tile.part_count());
  if (!whole && tile.parts().empty() && count == earlier->message.parts_size() &&
      tile.mass_kg() == earlier->model.mass_kg &&
      (kAllLayers & ~tile.ignores()) == earlier->model.felt_by)
    return absl::OkStatus();
  v1::Body body = whole ? v1::Body() : earlier->message;
  while (body.parts_size() > count) body.mutable_parts()->RemoveLast();
  while (body.parts_size() < count) body.add_parts();
  for (const Tile::NumberedPart& numbered : tile.parts()) {
    if (numbered.index() >= tile.part_count()) return Senseless(kThing);
    *body.mutable_parts(static_cast<int>(numbered.index())) = numbered.part();
  }
  body.set_mass_kg(tile.mass_kg());
  SetIgnores(tile.ignores(), body);
  if (!CheckParts(body).ok()) return Senseless(kThing);
  held.form = BodyForm::Make(std::move(body), earlier);
  held.revision = ++revision_;
  return absl::OkStatus();
}

absl::Status BodyTileDecoder::Take(const GroupUpdate& update, const Tile& tile, Levels& /*levels*/,
                                   Held& held) {
  if (!tile.name().empty()) {
    held.owner = tile.owner();
    held.name = tile.name();
  }
  if (update.level == kBodyLoadLevel) {
    const std::optional<Wrench> liquid = WrenchOf(tile.load().liquid()),
                                matter = WrenchOf(tile.load().matter()),
                                deformables = WrenchOf(tile.load().deformables()),
                                door = WrenchOf(tile.door());
    if (!liquid || !matter || !deformables || !door) return Senseless(kThing);
    held.loads = {*liquid, *matter, *deformables, tile.has_door() ? door : std::nullopt,
                  tile.load().partial()};
    held.collider = tile.collider();
    return absl::OkStatus();
  }
  LW_RETURN_IF_ERROR(TakeParts(update.whole || !tile.name().empty(), tile, held));
  if (update.level == kBodyOwnerLevel || (tile.motion().empty() && !update.whole))
    return absl::OkStatus();
  const std::optional<SentMotion> motion =
      UnpackMotion({tile.motion().data(), static_cast<size_t>(tile.motion_size())});
  if (!motion) return Senseless(kThing);
  held.versions.push_back({*motion, static_cast<double>(update.frame_tick)});
  update.ForgetOld(held.versions, kKeptMotions);
  return absl::OkStatus();
}

void BodyTileDecoder::Drop(int level, const Levels& /*levels*/, Held& held) {
  if (level == kBodyLoadLevel) held.loads = {};
  if (level == kBodyWatchLevel) held.versions.clear();
}

}  // namespace leeward
