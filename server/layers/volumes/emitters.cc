#include "server/layers/volumes/emitters.h"

#include "kernels/status.h"

namespace leeward {

absl::Status VolumeEmitters::Set(const Sender& sender, TimedEmitter placed, int most) {
  const std::pair key(sender.owner, placed.given.name());
  if (key.second.empty()) return Invalid("name is empty; give a lasting emitter one, or set once");
  const auto own = std::ranges::count_if(
      lasting_, [&](const auto& entry) { return entry.first.first == sender.owner; });
  for (const auto& [count, limit, whose] :
       {std::tuple<int64_t, int64_t, const char*>(own, sender.max_lasting, "for one owner"),
        {std::ssize(lasting_), sender.ShareOf(std::min(most, kMost)), "in one world"}}) {
    if (count < limit || lasting_.contains(key)) continue;
    return absl::ResourceExhaustedError(absl::StrFormat(
        "that would pass the limit of %d volume emitters %s; remove some, or let them end", limit,
        whose));
  }
  placed.body.id = BodyId(key.first, key.second);
  lasting_.insert_or_assign(key, std::move(placed));
  return absl::OkStatus();
}

void VolumeEmitters::Expire(double time_s) {
  std::erase_if(lasting_, [&](const auto& entry) {
    return time_s > entry.second.since_s + entry.second.lifetime_s + 1e-6;
  });
}

void VolumeEmitters::Save(store::v1::VolumesState& state) const {
  for (const auto& [key, placed] : lasting_) {
    store::v1::VolumesState::Emitter& saved = *state.add_emitters();
    saved.set_owner(key.first);
    *saved.mutable_emitter() = placed.given;
    saved.set_since_s(placed.since_s);
  }
}

absl::Status VolumeEmitters::Restore(const store::v1::VolumesState& state, const Terrain& terrain) {
  lasting_.clear();
  for (const store::v1::VolumesState::Emitter& saved : state.emitters()) {
    absl::StatusOr<TimedEmitter> placed =
        ReadBody(saved.emitter(), terrain, {}, kDefaultBodyLifetimeS);
    if (placed.ok()) placed->since_s = saved.since_s();
    if (!placed.ok() || !(std::abs(saved.since_s() - state.time_s()) < 1e4) ||
        !Set({saved.owner(), kMost}, *placed, kMost).ok())
      return absl::DataLossError("one of its volume emitters makes no sense");
  }
  return absl::OkStatus();
}

}  // namespace leeward
