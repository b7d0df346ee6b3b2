// A send tick, and what makes a stream's frame of it.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/stream/shares.h"
#include "server/stream/subscriber.h"
#include "server/stream/tile_source.h"

namespace leeward {

// What a message costs beyond its Frame: the PlayResponse's fields, and gRPC's and HTTP/2's
// headers.
inline constexpr int kEnvelopeBytes = 9 + 5 + 9;

struct OwnerNotice {
  uint64_t owner = 0;  // As a TileGroup has it.
  std::string message;
};

// What all frames of one send tick share.
struct Round {
  uint64_t tick = 0;
  // When the tick was due.
  std::chrono::steady_clock::time_point time;
  // A serialised Frame, with the epoch, the tick, the time and the layers' states.
  std::string header;
  std::vector<DetailBoxes> detail_boxes;      // For each layer.
  std::vector<TileGroups> groups;             // The same.
  std::vector<std::vector<NewBlast>> blasts;  // The same.
  // Null until the ground is edited, and then another with each edit.
  std::shared_ptr<const v1::TerrainInfo> terrain;
  std::vector<OwnerNotice> notices;
};

// Knows which version of each tile one stream's reader holds. Only the stream thread uses it.
class FrameMaker {
 public:
  struct Payloads {
    int updates = 0;
    int64_t bytes = 0;
  };

  FrameMaker() = default;
  FrameMaker(const FrameMaker&) = delete;
  FrameMaker& operator=(const FrameMaker&) = delete;
  virtual ~FrameMaker() = default;

  // First in each round. What it returns, if anything, is filled in before Compose.
  virtual PlaceClaim* Claim(Subscriber& /*subscriber*/) { return nullptr; }
  // The stream's next frame, which must be sent. Nothing if it is to get none yet.
  virtual std::optional<std::string> Compose(const Round& round, Subscriber& subscriber) = 0;
  // For its next frame, if it is that owner's.
  virtual void Tell(const OwnerNotice& notice) = 0;
  // The players that the stream stands for.
  virtual int players() const { return 1; }
  // What it can spend on each of its places. Less than the default counts as that, so that no
  // client can make the wind coarser than that for others.
  double place_kbps() const { return place_kbps_; }
  const Payloads& last_frame() const { return last_frame_; }

 protected:
  std::shared_ptr<const v1::TerrainInfo> sent_terrain_;
  Payloads last_frame_;
  double place_kbps_ = kDefaultBudgetKbps;
};

}  // namespace leeward
