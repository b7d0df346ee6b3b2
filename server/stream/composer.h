// Chooses what goes into one client's frames.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/stream/budget.h"
#include "server/stream/detail.h"
#include "server/stream/frame_writer.h"
#include "server/stream/groups.h"
#include "server/stream/interest.h"
#include "server/stream/subscriber.h"
#include "server/stream/tile_cache.h"

namespace leeward {

// What a message costs beyond its Frame: the PlayResponse's fields, and gRPC's and HTTP/2's
// headers.
inline constexpr int kEnvelopeBytes = 9 + 5 + 9;

// What all frames of one send tick share.
struct Round {
  uint64_t tick = 0;
  // When the tick was due.
  std::chrono::steady_clock::time_point time;
  // A serialised Frame, with the epoch, the tick, the time and the layers' states.
  std::string header;
  std::vector<DetailBoxes> detail_boxes;  // For each layer.
  std::vector<TileGroups> groups;         // The same.
};

// Knows which version of each tile the client holds. Only the stream thread uses it.
class Composer {
 public:
  Composer(const StreamSettings& settings, TileCache& cache);
  Composer(const Composer&) = delete;
  Composer& operator=(const Composer&) = delete;
  ~Composer();

  // The client's next frame, which it must be sent. Nothing if its budget cannot carry one yet.
  std::optional<std::string> Compose(const Round& round, Subscriber& subscriber);

  struct Payloads {
    int updates = 0;
    int64_t bytes = 0;
  };
  const Payloads& last_frame() const { return last_frame_; }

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
  };
  // In the order of sending.
  enum class Rank { kFirstWind, kGameplay, kGameplayNew, kWater, kFineLate, kLooks };
  Rank RankOf(const Slot& slot) const;

  void Follow(const Round& round, Subscriber& subscriber);
  NearGroups::Delivery DeliveryOf(uint64_t key) const;
  void Retarget(const std::vector<WantedTile>& wanted);
  void Greet(FrameWriter& frame);
  bool Earn(const Round& round);
  std::vector<Slot*> Waiting();
  void AddTiles(uint64_t tick, FrameWriter& frame);
  bool AddChain(Slot& slot, uint64_t tick, FrameWriter& frame);
  bool AddNewest(Slot& slot, Budget::Use use, FrameWriter& frame);
  bool Add(Slot& slot, TileVersion from, TileVersion to, Budget::Use use, FrameWriter& frame);
  uint64_t GameplayBehind(uint64_t tick, bool water) const;
  uint32_t FineBehind(uint64_t tick, uint64_t gameplay_behind);
  void ShedLateDetail(uint64_t tick);

  const StreamSettings& settings_;
  TileCache& cache_;
  Rings rings_;
  NearVolumes volumes_;
  NearGroups groups_;
  std::vector<Slot> slots_;  // In the order of their keys.
  std::vector<uint64_t> dropped_;
  Budget budget_;
  double budget_kbps_;
  std::optional<uint64_t> earned_until_;
  std::vector<uint64_t> fine_behind_until_;  // A tick, for each layer.
  Payloads last_frame_;
  bool greeted_ = false;
};

}  // namespace leeward
