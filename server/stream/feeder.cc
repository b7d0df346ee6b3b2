#include "server/stream/feeder.h"

#include <algorithm>
#include <utility>

#include <absl/strings/str_format.h>

#include "server/stream/vectors.h"

namespace leeward {
namespace {

// These bound a frame's work.
constexpr int kFirstTilesAFrame = 256;
constexpr int kFloorsAFrame = 256;
constexpr size_t kMostWaitingFloors = 1 << 16;
// Of --max-watched-tiles. Those past that limit wait their turn, and cost almost nothing.
constexpr int64_t kMostKeysFactor = 16;

void Write(const TileGroup& group, peer::v1::Feed::Group& to) {
  to.set_id(group.id);
  Assign(group.low_m, *to.mutable_low_m());
  Assign(group.high_m, *to.mutable_high_m());
  to.set_cell_m(group.cell_m);
  to.set_reach_m(group.reach_m);
  to.set_usual_bytes(group.usual_bytes);
  to.set_first_level(group.first_level);
  to.set_last_level(group.last_level);
  to.set_owner(group.owner);
  to.set_owner_level(group.owner_level);
}

}  // namespace

Feeder::Feeder(const StreamSettings& settings, TileCache& cache, const RecentBlasts& blasts)
    : settings_(settings),
      cache_(cache),
      blasts_(blasts),
      lattice_(settings.world),
      sent_boxes_(settings.sources.size()),
      sent_groups_(settings.sources.size()) {}

Feeder::~Feeder() {
  for (const auto& [key, slot] : slots_) TileCache::Release(slot.watched);
}

std::optional<std::string> Feeder::Compose(const Round& round, Subscriber& subscriber) {
  last_frame_ = {};
  FrameWriter frame(round.header, round.tick);
  peer::v1::Feed feed;
  if (!std::exchange(greeted_, true)) {
    frame.AddWorld(settings_.WorldWith(round.terrain.get()));
    Greet(*feed.mutable_greeting());
  }
  if (std::exchange(sent_terrain_, round.terrain) != round.terrain)
    frame.AddTerrain(round.terrain->SerializeAsString());
  for (const auto& [owner, message] : std::exchange(notices_, {})) {
    peer::v1::Feed::Notice& notice = *feed.add_notices();
    notice.set_owner(owner);
    notice.set_message(message);
  }
  for (const peer::v1::FeedRequest& request : subscriber.TakeFeedRequests()) Follow(request, feed);
  const int64_t most_keys = kMostKeysFactor * settings_.limits.max_watched_tiles;
  if (std::ssize(slots_) > most_keys || floors_.size() > kMostWaitingFloors) {
    subscriber.Close(absl::ResourceExhaustedError(absl::StrFormat(
        "the relay asks for %d tiles and %d floors, over the limits of %d and %d; raise the "
        "server's --max-watched-tiles, or lower the relay's",
        slots_.size(), floors_.size(), most_keys, kMostWaitingFloors)));
    return std::nullopt;
  }
  while (std::optional<std::string> answer = subscriber.TakeResult(round.tick))
    feed.add_answers(*std::move(answer));
  AddLists(round, feed);
  AddFloors(feed);
  frame.AddFeed(feed.SerializeAsString());
  for (const RecentBlasts::Entry& blast : blasts_.all()) {
    if (blast.serial > blasts_seen_) frame.AddBlast(blast.tick, blast.fields);
  }
  blasts_seen_ = blasts_.last_serial();

  int first_tiles = 0;
  for (auto& [key, slot] : slots_) {
    slot.watched->NoteBudget(place_kbps_, round.tick);
    if (slot.held == slot.watched->version) continue;
    if (slot.held != 0 || ++first_tiles <= kFirstTilesAFrame) AddChanges(slot, round.tick, frame);
  }
  const std::chrono::duration<float> delay = std::chrono::steady_clock::now() - round.time;
  return std::move(frame).Finish(0, 0, 0, delay.count());
}

void Feeder::Greet(peer::v1::Feed::Greeting& greeting) const {
  greeting.set_version(kFeedVersion);
  greeting.set_max_message_bytes(settings_.max_message_bytes);
  for (const TileSource* source : settings_.sources) {
    const TileLayout& layout = source->layout();
    peer::v1::Feed::Layout& to = *greeting.add_layouts();
    to.set_reach_m(layout.reach_m);
    to.set_grouped(layout.grouped);
    to.set_most_groups(layout.most_groups);
    for (int x = 0; x * kTileCells < layout.graph_cells; ++x) {
      for (const Vec3i& beside : source->TilesBeside({x, 0, 0})) {
        to.add_beside(x);
        to.add_beside(beside.x);
      }
    }
  }
}

void Feeder::Follow(const peer::v1::FeedRequest& request, peer::v1::Feed& feed) {
  for (const uint64_t key : request.drop()) {
    if (const auto slot = slots_.extract(key)) TileCache::Release(slot.mapped().watched);
  }
  for (const uint64_t key : request.watch()) {
    const auto [layer, level, place] = TileKey::Unpack(key);
    if (layer >= std::ssize(settings_.sources) ||
        !settings_.sources[layer]->HasTile(level, place)) {
      feed.add_absent(key);
      continue;
    }
    Slot& slot = slots_[key];
    slot = {slot.watched != nullptr ? slot.watched : cache_.Watch(key)};
  }
  floors_.insert(floors_.end(), request.floors().begin(), request.floors().end());
  if (request.has_clients()) players_ = static_cast<int>(std::min(request.clients(), 1U << 24));
  if (request.has_budget_kbps())
    place_kbps_ = std::max<double>(kDefaultBudgetKbps, request.budget_kbps());
}

void Feeder::AddLists(const Round& round, peer::v1::Feed& feed) {
  for (int layer = 0; layer < std::ssize(settings_.sources); ++layer) {
    const DetailBoxes& boxes = round.detail_boxes[layer];
    const TileGroups& groups = round.groups[layer];
    if (boxes == sent_boxes_[layer] && groups == sent_groups_[layer]) continue;
    sent_boxes_[layer] = boxes;
    sent_groups_[layer] = groups;
    peer::v1::Feed::Lists& lists = *feed.add_lists();
    lists.set_layer(layer);
    for (const TileBox& box : boxes ? std::span(*boxes) : std::span<const TileBox>()) {
      peer::v1::Feed::Box& to = *lists.add_boxes();
      to.set_first(TileKey{layer, box.level, box.first}.Pack());
      to.set_last(TileKey{layer, box.level, box.last}.Pack());
    }
    for (const TileGroup& group : groups ? std::span(*groups) : std::span<const TileGroup>())
      Write(group, *lists.add_groups());
  }
}

void Feeder::AddFloors(peer::v1::Feed& feed) {
  const TileSource* source = settings_.sources.front();
  for (int layer = settings_.world.layers_size(); layer-- > 0;) {
    if (FloorLattice::HasFloor(settings_.world.layers(layer), settings_.sources[layer]->layout()))
      source = settings_.sources[layer];
  }
  for (size_t turns = std::min<size_t>(floors_.size(), kFloorsAFrame); turns > 0; --turns) {
    peer::v1::Feed::FloorPatch patch;
    patch.set_key(floors_.front());
    floors_.pop_front();
    bool known = true;
    for (int node = 0; node < FloorLattice::kSide * FloorLattice::kSide; ++node) {
      const auto [x, y] = lattice_.PlaceOf(patch.key(), node);
      known &= source->KnowsFloor(x, y);
      patch.add_heights_m(static_cast<float>(source->FloorAt(x, y)));
    }
    // This may be a relay too, which has now asked for it in turn.
    known ? feed.add_floors()->Swap(&patch) : floors_.push_back(patch.key());
  }
}

// A relay needs every version of a gameplay tile, to pass each on.
void Feeder::AddChanges(Slot& slot, uint64_t tick, FrameWriter& frame) {
  WatchedTile& watched = *slot.watched;
  while (slot.held != watched.version) {
    const TileVersion next = slot.held != 0 ? watched.tile->After(slot.held) : 0;
    const bool whole =
        next == 0 || (watched.gameplay && next + cache_.longest_chain_ticks() < tick);
    const TileVersion from = whole ? 0 : slot.held;
    slot.held = whole || !watched.gameplay ? watched.version : next;
    const std::string& payload = cache_.Encode(watched, from, slot.held);
    frame.AddTile(watched.key, from, slot.held, payload);
    ++last_frame_.updates;
    last_frame_.bytes += std::ssize(payload);
  }
}

}  // namespace leeward
