#include "server/stream/composer.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace leeward {
namespace {

// Leaves room for the bucket's depth, so that a few seconds' average is within the budget too.
constexpr double kUsableShare = 0.97;
// Tiles are added to a frame only up to here, well under what gRPC's clients accept.
constexpr size_t kMostFrameBytes = 1 << 20;
// A missing tile starts with this priority for each level, so that coarse ones come first.
constexpr float kMissingPriority = 4;
constexpr int kPatienceFrames = 10;
// Fine tiles that trail the gameplay level by more than the first are not to be sampled, until they
// have kept up for the second. That keeps samples from flickering between levels.
constexpr int kMostFineLagFrames = 3;
constexpr int kFineProbationFrames = 5;
// A fine tile that has waited this long goes ahead of detail volumes, before they cost it that.
constexpr int kFineLateFrames = 2;
// A late detail tile is still worth sampling, until it would hide how the world's wind has changed.
// A missing one hides nothing, and comes after all that a joining client needs.
constexpr double kMostDetailLagS = 2;
constexpr double kMostDetailWaitS = 8;

}  // namespace

Composer::Composer(const StreamSettings& settings, TileCache& cache, Shares& shares,
                   const RecentBlasts& blasts)
    : settings_(settings),
      cache_(cache),
      shares_(shares),
      blasts_(blasts),
      rings_(settings),
      volumes_(settings),
      groups_(settings),
      budget_kbps_(std::min(kDefaultBudgetKbps, settings.limits.max_budget_kbps)),
      fine_behind_until_(settings.sources.size()) {}

Composer::~Composer() {
  for (const Slot& slot : slots_) TileCache::Release(slot.watched);
}

PlaceClaim* Composer::Claim(Subscriber& subscriber) {
  if (std::optional<Interest> interest = subscriber.TakeInterest()) {
    interest_ = *std::move(interest);
    unsettled_ = true;
    claim_ = {interest_.subject, interest_.player, static_cast<int>(interest_.places.size())};
    budget_kbps_ = interest_.budget_kbps;
    const double each_kbps = budget_kbps_ / std::max(claim_.wanted, 1);
    place_kbps_ = std::max(each_kbps, kDefaultBudgetKbps);
    rationed_ = each_kbps >= kDefaultBudgetKbps;
  }
  return &claim_;
}

std::optional<std::string> Composer::Compose(const Round& round, Subscriber& subscriber) {
  Follow(round);
  if (!Earn(round)) return std::nullopt;

  last_frame_ = {};
  FrameWriter frame(round.header, round.tick);
  if (!std::exchange(greeted_, true)) Greet(round, frame);
  AddNews(round, frame);
  frame.AddDropped(dropped_);
  dropped_.clear();
  AddBlasts(frame);
  constexpr int kUnseenBytes = kEnvelopeBytes + FrameWriter::kTrailerBytes;
  while (frame.size() + kUnseenBytes < budget_.spare()) {
    const std::optional<std::string> result = subscriber.TakeResult(round.tick);
    if (!result) break;
    frame.AddResult(*result);
  }
  budget_.Spend(Budget::kGameplay, frame.size() + kUnseenBytes);
  AddTiles(round.tick, frame);
  ShedLateDetail(round.tick);

  const std::chrono::duration<float> delay = std::chrono::steady_clock::now() - round.time;
  const uint64_t behind = GameplayBehind(round.tick, false);
  return std::move(frame).Finish(behind, GameplayBehind(round.tick, true),
                                 FineBehind(round.tick, behind), delay.count());
}

void Composer::Follow(const Round& round) {
  // An edit moves places above the ground, and tiles come and go with it.
  bool changed = std::exchange(followed_terrain_, round.terrain) != round.terrain;
  unsettled_ |= changed;
  changed |= FollowInterest();
  changed |= volumes_.Follow(round.detail_boxes, round.tick);
  changed |=
      groups_.Follow(round.groups, round.tick, [this](uint64_t key) { return DeliveryOf(key); });
  if (!changed) return;
  std::vector<WantedTile> wanted;
  rings_.AddTiles(wanted);
  volumes_.AddTiles(wanted);
  groups_.AddTiles(wanted);
  MergeTiles(wanted);
  Retarget(wanted);
}

// Returns whether the rings have changed. A floor that is only a guess would drop the right tiles.
bool Composer::FollowInterest() {
  const std::pair allotted(claim_.full, claim_.served);
  unsettled_ |= std::exchange(allotted_, allotted) != allotted;
  if (!unsettled_) return false;
  Interest served = interest_;
  served.places.resize(claim_.served);
  for (Interest::Place& place : std::span(served.places).subspan(claim_.full))
    place.only_gameplay = true;
  const bool known = KnowsFloors(served);
  frames_unsettled_ = known ? 0 : frames_unsettled_ + 1;
  if (!known && frames_unsettled_ < kPatienceFrames) return false;
  volumes_.SetInterest(served);
  groups_.SetInterest(served);
  unsettled_ = !known;
  return rings_.Follow(served);
}

bool Composer::KnowsFloors(const Interest& interest) const {
  bool known = true;
  for (const Interest::Subscription& subscription : interest.layers) {
    for (const Interest::Place& place : interest.places) {
      known &=
          settings_.sources[subscription.layer]->KnowsFloor(place.position_m.x, place.position_m.y);
    }
  }
  return known;
}

NearGroups::Delivery Composer::DeliveryOf(uint64_t key) const {
  const auto slot =
      std::ranges::lower_bound(slots_, key, {}, [](const Slot& one) { return one.watched->key; });
  if (slot == slots_.end() || slot->watched->key != key) return {};
  return {slot->held != 0, slot->held != 0 ? slot->frames_behind : slot->frames_waited,
          slot->bytes};
}

void Composer::Retarget(const std::vector<WantedTile>& wanted) {
  std::vector<Slot> slots;
  slots.reserve(wanted.size());
  std::vector<std::pair<Slot*, uint64_t>> fresh;
  auto old = slots_.begin();
  const auto drop_below = [&](uint64_t key) {
    for (; old != slots_.end() && old->watched->key < key; ++old) {
      if (old->held != 0) dropped_.push_back(old->watched->key);
      TileCache::Release(old->watched);
    }
  };
  for (const WantedTile& tile : wanted) {
    drop_below(tile.key);
    const bool kept = old != slots_.end() && old->watched->key == tile.key;
    Slot& slot = slots.emplace_back(kept ? *old++ : Slot{});
    slot.layer_priority = tile.layer_priority;
    slot.nearness = tile.nearness;
    if (kept) continue;
    slot.priority = tile.layer_priority * kMissingPriority * (tile.depth + tile.nearness);
    fresh.emplace_back(&slot, tile.key);
  }
  drop_below(UINT64_MAX);
  WatchInTurn(fresh);
  slots_ = std::move(slots);
}

// The tiles that the client needs most get its earliest turns.
void Composer::WatchInTurn(std::vector<std::pair<Slot*, uint64_t>>& fresh) {
  std::ranges::sort(fresh, {}, [this](const auto& one) {
    const auto [layer, level, place] = TileKey::Unpack(one.second);
    return std::tuple(level != settings_.LastLevel(layer), !settings_.IsGameplay(layer, level),
                      -one.first->priority);
  });
  for (const auto& [slot, key] : fresh) {
    const float turn = cache_.HasStarted(key) ? 0 : shares_.TakeTurn(claim_.subject);
    slot->watched = cache_.Watch(key, turn, claim_.player && turn > Shares::kUsualTurns);
  }
}

// They go whatever the budget, so a client that has a gameplay tile has all that reach it.
void Composer::AddBlasts(FrameWriter& frame) {
  if (blasts_.all().empty()) return;
  for (Slot& slot : slots_) {
    const WatchedTile& tile = *slot.watched;
    if (!tile.gameplay || tile.version == 0 || slot.blasts_seen == blasts_.last_serial()) continue;
    sent_blasts_.AddTo(frame, blasts_, tile.area, slot.blasts_seen,
                       slot.held != 0 ? slot.held : tile.version);
    slot.blasts_seen = blasts_.last_serial();
  }
}

// A graph's names and the regions' tiles are free: paying for many would stop the frames until the
// client gave up.
void Composer::Greet(const Round& round, FrameWriter& frame) {
  sent_terrain_ = round.terrain;
  frame.AddWorld(settings_.WorldWith(round.terrain.get()));
  for (const v1::LayerInfo& layer : settings_.world.layers()) {
    const v1::WindInfo& wind = layer.wind();
    if (!wind.cell_names().empty() || !wind.gameplay_regions().empty())
      budget_.Grant(wind.ByteSizeLong());
  }
}

void Composer::Tell(const OwnerNotice& notice) {
  if (notice.owner == interest_.owner) notices_.push_back(notice.message);
}

void Composer::AddNews(const Round& round, FrameWriter& frame) {
  if (std::exchange(sent_terrain_, round.terrain) != round.terrain)
    frame.AddTerrain(round.terrain->SerializeAsString());
  for (const std::string& message : std::exchange(notices_, {})) {
    v1::CommandResult result;
    result.set_tick(round.tick);
    result.set_code(static_cast<int>(absl::StatusCode::kAborted));
    result.set_message(message);
    frame.AddResult(result.SerializeAsString());
  }
}

// A budget so small that empty frames would take over half of it gets frames less often.
bool Composer::Earn(const Round& round) {
  const uint64_t frame_ticks = settings_.world.ticks_per_frame();
  const double bytes_per_tick = kUsableShare * budget_kbps_ * 1000 / 8 * settings_.world.tick_s();
  const double least = 2.0 * (round.header.size() + kEnvelopeBytes + FrameWriter::kTrailerBytes);
  if (!earned_until_) earned_until_ = round.tick - frame_ticks;
  const double earned = bytes_per_tick * static_cast<double>(round.tick - *earned_until_);
  if (earned + std::min(0.0, budget_.balance()) < least) return false;
  budget_.Earn(earned, std::max(least, bytes_per_tick * frame_ticks));
  earned_until_ = round.tick;
  return true;
}

Composer::Rank Composer::RankOf(const Slot& slot) const {
  if (slot.watched->coarsest && slot.held == 0) return Rank::kFirstWind;
  if (!slot.watched->gameplay) {
    // These are small, and would otherwise wait for a coarse tile's change of any size.
    if (rationed_ && slot.held != 0 && slot.watched->fine &&
        settings_.world.layers(slot.watched->layer).has_wind())
      return Rank::kFine;
    const bool late = slot.watched->fine && slot.frames_behind >= kFineLateFrames;
    return late && !volumes_.empty() ? Rank::kFineLate : Rank::kLooks;
  }
  // A new tile that has waited long competes with changes that leave it no room.
  const auto either = [&](Rank changes, Rank fresh) {
    const bool competes = overrun_ == changes && slot.frames_waited >= kPatienceFrames;
    return slot.held != 0 || competes ? changes : fresh;
  };
  if (!slot.watched->water) return either(Rank::kGameplay, Rank::kGameplayNew);
  // These are few bytes: the water under one who joins, and the changes of ripples.
  const bool ripples = settings_.world.layers(slot.watched->layer).has_ripples();
  if (slot.held == 0 ? slot.nearness == 1 : rationed_ && ripples) return Rank::kLittleWater;
  // A flood may want any amount, and must not cost a client its wind.
  return either(Rank::kWater, Rank::kWaterNew);
}

// The tiles that the client lacks or that have changed, most urgent first.
std::vector<Composer::Slot*> Composer::Waiting(uint64_t tick) {
  std::vector<Slot*> waiting;
  waiting.reserve(slots_.size());
  for (Slot& slot : slots_) {
    slot.watched->NoteBudget(place_kbps_, tick);
    if (slot.held == slot.watched->version) continue;
    // Missing tiles all gain alike, and so keep their order.
    slot.priority += slot.layer_priority * (slot.held == 0 ? 1 : slot.nearness);
    ++(slot.held == 0 ? slot.frames_waited : slot.frames_behind);
    waiting.push_back(&slot);
  }
  std::ranges::sort(waiting, {},
                    [this](const Slot* slot) { return std::pair(RankOf(*slot), -slot->priority); });
  return waiting;
}

// Nothing overtakes a tile that does not fit, or small tiles could starve a large one.
void Composer::AddTiles(uint64_t tick, FrameWriter& frame) {
  bool gameplay_fits = true;
  std::optional<Rank> overrun;
  for (Slot* slot : Waiting(tick)) {
    if (frame.size() > kMostFrameBytes) break;
    const Rank rank = RankOf(*slot);
    if (rank >= Rank::kFineLate) {
      if (!AddNewest(*slot, slot->watched->detail ? Budget::kDetail : Budget::kLooks, frame)) break;
    } else if (rank == Rank::kFine) {
      gameplay_fits = gameplay_fits && AddNewest(*slot, Budget::kFine, frame);
    } else if (gameplay_fits) {
      gameplay_fits = slot->held != 0 ? AddChain(*slot, tick, frame)
                                      : AddNewest(*slot, Budget::kGameplay, frame);
      if (!gameplay_fits) overrun = rank;
    }
  }
  overrun_ = overrun;
}

// Clients blend each version of a gameplay tile into the next, so they get every one.
bool Composer::AddChain(Slot& slot, uint64_t tick, FrameWriter& frame) {
  const WatchedTile& watched = *slot.watched;
  while (slot.held != watched.version) {
    const TileVersion next = watched.tile->After(slot.held);
    if (next == 0 || next + cache_.longest_chain_ticks() < tick) {
      return Add(slot, 0, watched.version, Budget::kGameplay, frame);
    }
    if (!Add(slot, slot.held, next, Budget::kGameplay, frame)) return false;
  }
  return true;
}

bool Composer::AddNewest(Slot& slot, Budget::Use use, FrameWriter& frame) {
  const WatchedTile& watched = *slot.watched;
  const TileVersion from = slot.held != 0 && watched.tile->After(slot.held) != 0 ? slot.held : 0;
  if (use != Budget::kGameplay && cache_.ExhaustedFor(watched) &&
      !watched.Find(from, watched.version)) {
    return true;
  }
  return Add(slot, from, watched.version, use, frame);
}

bool Composer::Add(Slot& slot, TileVersion from, TileVersion to, Budget::Use use,
                   FrameWriter& frame) {
  WatchedTile& watched = *slot.watched;
  const std::string* payload = watched.Find(from, to);
  if (payload == nullptr) {
    // Most frames end at a tile that does not fit. Encoding each would cost more than the rest.
    const int expected = from == 0 ? watched.whole_bytes : watched.difference_bytes;
    if (use != Budget::kGameplay && !budget_.Affords(use, expected)) return false;
    payload = &cache_.Encode(watched, from, to);
  }
  const size_t bytes = frame.TileBytes(watched.key, from, to, payload->size());
  if (!budget_.Affords(use, bytes)) return false;
  budget_.Spend(use, bytes);
  frame.AddTile(watched.key, from, to, *payload);
  ++last_frame_.updates;
  last_frame_.bytes += std::ssize(*payload);
  slot.held = to;
  slot.bytes += static_cast<int64_t>(bytes);
  if (to == watched.version) {
    slot.priority = 0;
    slot.frames_behind = 0;
  }
  return true;
}

uint64_t Composer::GameplayBehind(uint64_t tick, bool water) const {
  uint64_t complete = tick;
  for (const Slot& slot : slots_) {
    if (!slot.watched->gameplay || slot.held == 0 || slot.held == slot.watched->version) continue;
    if (slot.watched->grouped || slot.watched->water != water) continue;
    // The version that it holds is right until the next one starts to blend in.
    const TileVersion next = slot.watched->tile->After(slot.held);
    const uint64_t blend_ticks = settings_.world.ticks_per_frame();
    complete = std::min(complete, std::max(slot.held + blend_ticks, next) - blend_ticks);
  }
  return tick - complete;
}

uint32_t Composer::FineBehind(uint64_t tick, uint64_t gameplay_behind) {
  const uint64_t frame_ticks = settings_.world.ticks_per_frame();
  for (const Slot& slot : slots_) {
    const WatchedTile& tile = *slot.watched;
    if (tile.fine &&
        slot.frames_behind * frame_ticks > gameplay_behind + kMostFineLagFrames * frame_ticks) {
      fine_behind_until_[tile.layer] = tick + kFineProbationFrames * frame_ticks;
    }
  }
  uint32_t layers = 0;
  for (size_t layer = 0; layer < fine_behind_until_.size(); ++layer) {
    if (tick < fine_behind_until_[layer]) layers |= 1U << layer;
  }
  return layers;
}

void Composer::ShedLateDetail(uint64_t tick) {
  const auto late = [frame_s = settings_.frame_s()](const Slot& slot) {
    return slot.watched->detail &&
           (slot.held == 0 ? slot.frames_waited * frame_s > kMostDetailWaitS
                           : slot.frames_behind * frame_s > kMostDetailLagS);
  };
  if (volumes_.empty() || std::ranges::none_of(slots_, late)) return;
  volumes_.Shed(tick);
  // The volumes that are left get a fresh chance.
  for (Slot& slot : slots_) {
    if (slot.watched->detail) slot.frames_waited = slot.frames_behind = 0;
  }
}

}  // namespace leeward
