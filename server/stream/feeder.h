// Makes a relay's frames: every change of the tiles that it names, with no budget.
#pragma once

#include <deque>
#include <map>

#include "server/stream/blasts.h"
#include "server/stream/floor_lattice.h"
#include "server/stream/frame_writer.h"
#include "server/stream/round.h"
#include "server/stream/tile_cache.h"

namespace leeward {

inline constexpr uint32_t kFeedVersion = 1;

class Feeder final : public FrameMaker {
 public:
  Feeder(const StreamSettings& settings, TileCache& cache, const RecentBlasts& blasts);
  ~Feeder() override;

  std::optional<std::string> Compose(const Round& round, Subscriber& subscriber) override;
  void Tell(const OwnerNotice& notice) override { notices_.push_back(notice); }
  int players() const override { return players_; }

 private:
  struct Slot {
    WatchedTile* watched = nullptr;
    TileVersion held = 0;
  };

  void Greet(peer::v1::Feed::Greeting& greeting) const;
  void Follow(const peer::v1::FeedRequest& request, peer::v1::Feed& feed);
  void AddLists(const Round& round, peer::v1::Feed& feed);
  void AddFloors(peer::v1::Feed& feed);
  void AddChanges(Slot& slot, uint64_t tick, FrameWriter& frame);

  const StreamSettings& settings_;
  TileCache& cache_;
  const RecentBlasts& blasts_;
  uint64_t blasts_seen_ = 0;  // A serial.
  const FloorLattice lattice_;
  std::map<uint64_t, Slot> slots_;
  std::deque<uint64_t> floors_;  // Asked for, and not yet sent.
  std::vector<DetailBoxes> sent_boxes_;
  std::vector<TileGroups> sent_groups_;
  std::vector<OwnerNotice> notices_;
  int players_ = 0;
  bool greeted_ = false;
};

}  // namespace leeward
