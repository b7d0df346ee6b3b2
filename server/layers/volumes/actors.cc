#include "server/layers/volumes/actors.h"

namespace leeward {
namespace {

constexpr double kLongestBriefS = 10, kInstantS = 1e-6;
constexpr size_t kMostTimed = 256;

}  // namespace

std::vector<VolumeEmitter> Actors::At(double time_s, std::span<const GivenEmitter> own,
                                      Feels feels) const {
  std::vector<VolumeEmitter> bodies;
  const auto add = [&](const VolumeEmitter& body) {
    if (IsSource(body) || feels(body)) bodies.push_back(body);
  };
  for (const GivenEmitter& placed : own) {
    const bool ended =
        placed.given.has_lifetime_s() && time_s - born_s > placed.given.lifetime_s() + kInstantS;
    if (!placed.once() && !ended) add(Later(placed.emitter, time_s - born_s));
  }
  for (const Timed& one : timed_) {
    if (time_s - one.start_s <= one.lifetime_s + kInstantS)
      add(Later(one.placed.emitter, time_s - one.start_s));
  }
  for (const VolumeEmitter& emitter : near) {
    if (const VolumeEmitter body = Later(emitter, time_s - near_s); feels(body) && !Plays(body.id))
      bodies.push_back(body);
  }
  for (const GivenEmitter& placed : once) bodies.push_back(placed.emitter);
  return bodies;
}

bool Actors::Plays(uint64_t id) const {
  return std::ranges::any_of(timed_, [&](const Timed& one) { return one.placed.emitter.id == id; });
}

void Actors::Follow(const Tick& tick, double state_s) {
  if (timed_.empty()) return;
  absl::flat_hash_map<uint64_t, double> since_s;
  tick.scene.ForEach<GivenEmitter>(
      [&](const ThingKey&, const Thing& thing, const GivenEmitter& placed) {
        since_s[placed.emitter.id] = thing.since_s;
      });
  std::vector<Timed> kept;
  for (Timed& one : timed_) {
    uint64_t& id = one.placed.emitter.id;
    const auto found = since_s.find(id);
    if (found == since_s.end() || found->second != one.since_s) {
      const bool cut_short = tick.time_s <= one.since_s + one.lifetime_s + kInstantS;
      if (cut_short || state_s >= one.start_s + one.lifetime_s - kInstantS) continue;
      one.outlives = found == since_s.end();
      // Its name has gone to another.
      if (found != since_s.end()) id = IdOf("", absl::StrFormat("%d %a", id, one.since_s));
    }
    kept.push_back(std::move(one));
  }
  timed_ = std::move(kept);
}

// The scene keeps a thing for whole ticks, and for at least one.
void Actors::Adopt(const Tick& tick, double state_s, Feels feels) {
  tick.scene.ForEach<GivenEmitter>(
      [&](const ThingKey& key, const Thing& thing, const GivenEmitter& placed) {
        if (thing.lifetime_s > kLongestBriefS || !thing.body.empty() ||
            timed_.size() >= kMostTimed || Plays(placed.emitter.id))
          return;
        const double ticks =
            std::max(std::floor((thing.lifetime_s + kInstantS) / tick.length_s()), 1.0);
        for (int step = 0; step <= static_cast<int>(ticks); ++step) {
          if (!feels(Later(placed.emitter, step * tick.length_s()))) continue;
          timed_.push_back({placed, thing.since_s, std::min(thing.since_s, state_s),
                            ticks * tick.length_s(), key});
          return;
        }
      });
}

std::vector<std::pair<ThingKey, uint64_t>> Actors::Outliving() const {
  std::vector<std::pair<ThingKey, uint64_t>> all;
  for (const Timed& one : timed_) {
    if (one.outlives) all.emplace_back(one.key, one.placed.emitter.id);
  }
  return all;
}

void Actors::Skip(double seconds) {
  born_s += seconds;
  for (Timed& one : timed_) one.start_s += seconds;
}

void Actors::ForgetOnce() {
  once.clear();
  once_owners.clear();
}

void Actors::ForgetCommands() {
  ForgetOnce();
  timed_.clear();
}

void Actors::Save(store::v1::VolumesState::Volume& saved) const {
  saved.set_born_s(born_s);
  for (const GivenEmitter& placed : once) *saved.add_once() = placed.given;
  for (const Timed& one : timed_) {
    store::v1::VolumesState::Timed& entry = *saved.add_timed();
    entry.set_id(one.placed.emitter.id);
    *entry.mutable_emitter() = one.placed.given;
    entry.set_since_s(one.since_s);
    entry.set_start_s(one.start_s);
    entry.set_lifetime_s(one.lifetime_s);
  }
}

bool Actors::Restore(const store::v1::VolumesState::Volume& saved) {
  ForgetCommands();
  born_s = saved.born_s();
  const auto read = [](const v1::VolumeEmitter& given) -> absl::StatusOr<GivenEmitter> {
    if (!(Length(VectorOf(given.position_m())) < 1e12)) return absl::DataLossError("it is nowhere");
    return GivenEmitter::Read(given);
  };
  for (const v1::VolumeEmitter& given : saved.once()) {
    const absl::StatusOr<GivenEmitter> placed = read(given);
    if (!placed.ok()) return false;
    once.push_back(*placed);
  }
  for (const store::v1::VolumesState::Timed& entry : saved.timed()) {
    absl::StatusOr<GivenEmitter> placed = read(entry.emitter());
    if (!placed.ok() ||
        !(Abs(entry.since_s()) + Abs(entry.start_s()) + Abs(entry.lifetime_s()) < 1e12))
      return false;
    placed->emitter.id = entry.id();
    timed_.push_back({*placed, entry.since_s(), entry.start_s(), entry.lifetime_s()});
  }
  return born_s >= 0 && born_s <= saved.state_s() + kInstantS;
}

}  // namespace leeward
