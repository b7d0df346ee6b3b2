// Chooses what goes into one client's frames.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/stream/blasts.h"
#include "server/stream/budget.h"
#include "server/stream/detail.h"
#include "server/stream/frame_writer.h"
#include "server/stream/groups.h"
#include "server/stream/interest.h"
#include "server/stream/round.h"
#include "server/stream/tile_cache.h"

namespace leeward {

class Composer final : public FrameMaker {
 public:
  Composer(const StreamSettings& settings, TileCache& cache, Shares& shares,
           const RecentBlasts& blasts);
  ~Composer() override;

  PlaceClaim* Claim(Subscriber& subscriber) override;
  // Nothing if the client's budget cannot carry a frame yet.
  std::optional<std::string> Compose(const Round& round, Subscriber& subscriber) override;
  void Tell(const OwnerNotice& notice) override;

 private:
  struct Slot {
    WatchedTile* watched = nullptr;
    TileVersion held = 0;
    float layer_priority = 1;
    float nearness = 1;
    // Grows while the client lacks the newest version.
    float priority = 0;
    int frames_waited = 0;  // For its first version.
    int frames_behind = 0;  // Since it last had the newest.
    int64_t bytes = 0;
    uint64_t blasts_seen = 0;  // A serial.
  };
  // In the order of sending.
  enum class Rank {
    kFirstWind,
    kGameplay,
    kLittleWater,
    kGameplayNew,
    kWater,
    kWaterNew,
    kFine,
    kFineLate,
    kLooks
  };
  Rank RankOf(const Slot& slot) const;

  void Follow(const Round& round);
  bool FollowInterest();
  bool KnowsFloors(const Interest& interest) const;
  NearGroups::Delivery DeliveryOf(uint64_t key) const;
  void Retarget(const std::vector<WantedTile>& wanted);
  void WatchInTurn(std::vector<std::pair<Slot*, uint64_t>>& fresh);
  void AddBlasts(FrameWriter& frame);
  void Greet(const Round& round, FrameWriter& frame);
  void AddNews(const Round& round, FrameWriter& frame);
  bool Earn(const Round& round);
  std::vector<Slot*> Waiting(uint64_t tick);
  void AddTiles(uint64_t tick, FrameWriter& frame);
  bool AddChain(Slot& slot, uint64_t tick, FrameWriter& frame);
  bool AddNewest(Slot& slot, Budget::Use use, FrameWriter& frame);
  bool Add(Slot& slot, TileVersion from, TileVersion to, Budget::Use use, FrameWriter& frame);
  uint64_t GameplayBehind(uint64_t tick, bool water) const;
  uint32_t FineBehind(uint64_t tick, uint64_t gameplay_behind);
  void ShedLateDetail(uint64_t tick);

  const StreamSettings& settings_;
  TileCache& cache_;
  Shares& shares_;
  const RecentBlasts& blasts_;
  SentBlasts sent_blasts_;
  Rings rings_;
  NearVolumes volumes_;
  NearGroups groups_;
  std::vector<Slot> slots_;  // In the order of their keys.
  std::vector<uint64_t> dropped_;
  std::vector<std::string> notices_;
  std::shared_ptr<const v1::TerrainInfo> followed_terrain_;
  Budget budget_;
  double budget_kbps_;
  std::optional<uint64_t> earned_until_;
  std::vector<uint64_t> fine_behind_until_;  // A tick, for each layer.
  Interest interest_;
  PlaceClaim claim_;
  std::pair<int, int>
      allotted_;            // The claim's full and served places, when they were last followed.
  bool unsettled_ = false;  // The interest is new, or waits for its places' floors.
  std::optional<Rank> overrun_;  // The changes for which the last frame had no room.
  int frames_unsettled_ = 0;
  bool greeted_ = false;
  bool rationed_ = false;  // Its budget is one that the wind's changes are cut to fit.
};

}  // namespace leeward
