// A relay's sources of tiles: what the frames of its server's feed add up to.
#pragma once

#include <memory>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <absl/status/statusor.h>

#include "server/relay/mirrored_floor.h"

namespace leeward {

// It has no locks. Use it only while its streamer is idle, or from that streamer's round.
class MirroredSources {
 public:
  // From a feed's first frame.
  static absl::StatusOr<std::unique_ptr<MirroredSources>> Create(
      const v1::WorldInfo& world, const peer::v1::Feed::Greeting& greeting);
  ~MirroredSources();

  // One for each layer.
  std::vector<TileSource*> sources() const;

  // Takes a frame and its feed. After an error it is of no use.
  absl::Status Take(const v1::Frame& frame, const peer::v1::Feed& feed);
  // Once a frame. Adds what the server is to start and stop sending.
  void Ask(peer::v1::FeedRequest& request);

 private:
  class Source;
  class Copy;

  explicit MirroredSources(const v1::WorldInfo& world);

  const v1::WorldInfo world_;
  MirroredFloor floor_;
  std::vector<std::unique_ptr<Source>> layers_;
  std::unordered_map<uint64_t, Copy*> copies_;
  // Only the server knows which tiles are all ground. Until it has said so, each is taken to exist.
  std::unordered_set<uint64_t> absent_;
  std::set<uint64_t> to_watch_, to_drop_;
};

}  // namespace leeward
