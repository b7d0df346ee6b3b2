// A client's copy of a layer whose things are sent whole: each is a group of tiles, one a level.
#pragma once

#include <map>
#include <vector>

#include "client/cache/frame_check.h"
#include "client/cache/tick_clock.h"
#include "kernels/status.h"

namespace leeward {

// It never changes once published.
template <class Held>
struct GroupSnapshot {
  std::map<uint32_t, Held> groups;
  TickClock clock;
};

// A tile that is whole, or is a difference from the version that is held.
struct GroupUpdate {
  uint32_t id = 0;
  int level = 0;
  bool whole = false;
  bool newcomer = false;  // The client did not have this level.
  TileVersion version = 0;
  uint64_t frame_tick = 0;
  size_t jitter_frames = 0;

  // Keeps as many versions as a clean network needs, and more while samples trail further.
  template <class Version>
  void ForgetOld(std::vector<Version>& versions, size_t kept) const {
    while (versions.size() > kept + jitter_frames) versions.erase(versions.begin());
  }
};

// One thread at a time applies frames. Any number read meanwhile. A Decoder has:
//
//   Held, Tile, Levels     what readers see of a group, a tile's message, and a map from each level
//                          that the client has to what its next difference needs
//   kLayer, kThing         the layer's kind, and its things' name in errors
//   kHeader, kLastLevel    of its tiles
//   kMostTiles             twice what a server sends
//   Start(layer)           optional: takes a new stream's LayerInfo
//   Take(update, tile, levels, held)
//   Drop(level, levels, held)      after that level has gone, if others remain
template <class Decoder>
class GroupCache {
 public:
  using Snapshot = GroupSnapshot<typename Decoder::Held>;
  using Reader = typename Published<Snapshot>::Reader;

  // Takes a frame that `wind` has just checked and taken, and whose clock it shares. Errors are as
  // WindCache::Apply's.
  absl::Status Apply(const v1::Frame& frame, const WindCache& wind) {
    if (frame.has_world()) {
      LW_RETURN_IF_ERROR(Start(frame.world()));
    } else if (layer_ < 0) {
      return absl::OkStatus();
    }
    held_.clock.Follow(frame, wind);
    for (const uint64_t key : frame.dropped()) Drop(key);
    for (const v1::TileUpdate& update : frame.tiles()) {
      if (TileKey::Unpack(update.key()).layer == layer_) LW_RETURN_IF_ERROR(Take(frame, update));
    }
    published_.Publish(held_);
    return absl::OkStatus();
  }

  const Published<Snapshot>& published() const { return published_; }

 private:
  absl::Status Start(const v1::WorldInfo& world) {
    held_ = {};
    levels_.clear();
    versions_.clear();
    const auto layer =
        std::ranges::find(world.layers(), Decoder::kLayer, &v1::LayerInfo::kind_case);
    layer_ = layer != world.layers().end() ? static_cast<int>(layer->index()) : -1;
    if constexpr (requires { decoder_.Start(*layer); }) {
      if (layer_ >= 0) return decoder_.Start(*layer);
    }
    return absl::OkStatus();
  }

  void Drop(uint64_t packed) {
    if (versions_.erase(packed) == 0) return;
    const TileKey key = TileKey::Unpack(packed);
    typename Decoder::Levels& levels = levels_[key.place.x];
    levels.erase(key.level);
    if (!levels.empty()) return decoder_.Drop(key.level, levels, held_.groups[key.place.x]);
    levels_.erase(key.place.x);
    held_.groups.erase(key.place.x);
  }

  absl::Status Take(const v1::Frame& frame, const v1::TileUpdate& update) {
    const TileKey key = TileKey::Unpack(update.key());
    typename Decoder::Tile tile;
    LW_RETURN_IF_ERROR(OpenGroupTile(update.payload(), Decoder::kHeader, Decoder::kThing, tile));
    const TileVersion version = frame.tick() - update.age();
    const auto [last, newcomer] = versions_.try_emplace(update.key());
    if (key.level > Decoder::kLastLevel || key.place != Vec3i{key.place.x, 0, 0} ||
        versions_.size() > Decoder::kMostTiles)
      return Senseless(Decoder::kThing);
    if (update.span() != 0 && (newcomer || last->second != version - update.span())) {
      return absl::DataLossError(absl::StrFormat(
          "a %s changes from a version that is not held; start a new stream", Decoder::kThing));
    }
    last->second = version;
    const auto id = static_cast<uint32_t>(key.place.x);
    typename Decoder::Levels& levels = levels_[id];
    levels.try_emplace(key.level);
    return decoder_.Take({id, key.level, update.span() == 0, newcomer, version, frame.tick(),
                          held_.clock.JitterFrames()},
                         tile, levels, held_.groups[id]);
  }

  int layer_ = -1;
  Decoder decoder_;
  std::map<uint64_t, TileVersion> versions_;
  std::map<uint32_t, typename Decoder::Levels> levels_;
  Snapshot held_;
  Published<Snapshot> published_;
};

}  // namespace leeward
