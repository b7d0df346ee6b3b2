#include "server/stream/detail.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace leeward {
namespace {

// A volume is taken on at its own width from a place, and let go at this many.
constexpr double kWidthsKept = 1.5;
constexpr double kRetryS = 15;
// A client samples some frames behind the server, so it has yet to see a volume that has just ended
// fade out. Meanwhile the tiles hold the world's own wind.
constexpr double kLingerS = 1;

// A volume that moves is listed at its last few places too, while it fades there.
bool AreTwins(const TileBox& a, const TileBox& b) {
  const Vec3i shift = a.first - b.first;
  return a.level == b.level &&
         std::max({std::abs(shift.x), std::abs(shift.y), std::abs(shift.z)}) <= 1;
}

double WidthsAway(const Vec3d& place, const TileBox& box) {
  const Vec3i span = box.last - box.first;
  return DistanceToTiles(place / std::ldexp(1.0, box.level), box.first, box.last) /
         (1 + std::max({span.x, span.y, span.z}));
}

}  // namespace

void NearVolumes::SetInterest(const Interest& interest) {
  eyes_.clear();
  outdated_ = true;
  for (const Interest::Subscription& subscription : interest.layers) {
    const TileSource& source = *settings_.sources[subscription.layer];
    if (subscription.finest_level >= source.layout().steady_level) continue;
    for (const Interest::Place& place : interest.places) {
      if (place.only_gameplay) continue;
      const Location location = Locate(place, source);
      eyes_.push_back({subscription, location.open});
      if (location.buried) eyes_.push_back({subscription, *location.buried});
    }
  }
}

bool NearVolumes::Follow(std::span<const DetailBoxes> lists, uint64_t tick) {
  const bool expired =
      std::erase_if(lingering_, [&](const Volume& volume) { return volume.end_tick <= tick; }) > 0;
  if (eyes_.empty() && chosen_.empty()) return expired;
  if (allowed_ < kMost && tick >= retry_tick_) {
    ++allowed_;
    retry_tick_ = tick + Ticks(kRetryS);
    outdated_ = true;
  }
  if (!std::exchange(outdated_, false) && std::ranges::equal(lists, lists_)) return expired;
  lists_.assign(lists.begin(), lists.end());
  const std::vector<Volume> before = chosen_;
  Seat(Near());
  for (const Volume& volume : before) {
    if (!IsListed(volume)) lingering_.emplace_back(volume).end_tick = tick + Ticks(kLingerS);
  }
  return expired || !std::ranges::equal(before, chosen_, [](const Volume& a, const Volume& b) {
           return a.box == b.box && a.nearest.subscription == b.nearest.subscription;
         });
}

void NearVolumes::Shed(uint64_t tick) {
  allowed_ = std::max(seats_ - 1, 0);
  retry_tick_ = tick + Ticks(kRetryS);
  outdated_ = true;
}

std::vector<NearVolumes::Volume> NearVolumes::Near() const {
  std::vector<Volume> near;
  for (int layer = 0; layer < std::ssize(lists_); ++layer) {
    if (lists_[layer] == nullptr) continue;
    for (const TileBox& box : *lists_[layer]) {
      Volume volume{.layer = layer, .box = box, .widths_away = INFINITY};
      for (const Eye& eye : eyes_) {
        if (eye.subscription.layer != layer || eye.subscription.finest_level > box.level) continue;
        const double widths = WidthsAway(eye.place, box);
        if (widths < volume.widths_away) volume = {layer, box, eye, widths};
      }
      // Seeming nearer, one that the client has also keeps its seat against a close rival.
      if (Overlaps(layer, box)) volume.widths_away /= kWidthsKept;
      if (volume.widths_away <= 1) near.push_back(volume);
    }
  }
  std::ranges::sort(near, {}, [](const Volume& volume) {
    return std::pair(volume.widths_away, TileKey{volume.layer, 0, volume.box.first}.Pack());
  });
  return near;
}

void NearVolumes::Seat(const std::vector<Volume>& near) {
  std::vector<const Volume*> seated;
  chosen_.clear();
  for (const Volume& volume : near) {
    const auto is_twin = [&](const Volume* other) {
      return other->layer == volume.layer && AreTwins(other->box, volume.box);
    };
    if (std::ranges::none_of(seated, is_twin)) {
      if (std::ssize(seated) == allowed_) continue;
      seated.push_back(&volume);
    }
    chosen_.push_back(volume);
  }
  seats_ = static_cast<int>(seated.size());
}

bool NearVolumes::IsListed(const Volume& volume) const {
  const DetailBoxes& list = lists_[volume.layer];
  return list != nullptr && std::ranges::find(*list, volume.box) != list->end();
}

// Volumes have no names, and one that has moved overlaps its former self.
bool NearVolumes::Overlaps(int layer, const TileBox& box) const {
  return std::ranges::any_of(chosen_, [&](const Volume& held) {
    bool overlaps = held.layer == layer && held.box.level == box.level;
    for (int axis = 0; axis < 3; ++axis) {
      overlaps &= box.first[axis] <= held.box.last[axis] && held.box.first[axis] <= box.last[axis];
    }
    return overlaps;
  });
}

uint64_t NearVolumes::Ticks(double seconds) const {
  return std::llround(seconds / settings_.world.tick_s());
}

void NearVolumes::AddTiles(std::vector<WantedTile>& tiles) const {
  for (const Volume& volume : chosen_) AddTiles(volume, tiles);
  for (const Volume& volume : lingering_) AddTiles(volume, tiles);
}

void NearVolumes::AddTiles(const Volume& volume, std::vector<WantedTile>& tiles) const {
  const TileBox& box = volume.box;
  const Vec3d eye = volume.nearest.place / std::ldexp(1.0, box.level);
  const auto want = [&](const Vec3i& place) {
    tiles.push_back({.key = TileKey{volume.layer, box.level, place}.Pack(),
                     .layer_priority = volume.nearest.subscription.priority,
                     .nearness = static_cast<float>(1 / (1 + DistanceToTiles(eye, place, place)))});
  };
  ForEachTile(*settings_.sources[volume.layer], box.level, box.first, box.last, want);
}

}  // namespace leeward
