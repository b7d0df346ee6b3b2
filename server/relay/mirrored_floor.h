// The ground's height on a relay, from the patches that its clients' places have needed.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include <absl/status/status.h>

#include "leeward/peer/v1/relay.pb.h"
#include "server/stream/floor_lattice.h"

namespace leeward {

// One thread at a time.
class MirroredFloor {
 public:
  explicit MirroredFloor(const v1::WorldInfo& world) : lattice_(world) {}

  // Nothing until its patch has come. It asks for that, and for those that a player may soon reach.
  std::optional<double> At(double x_m, double y_m);

  absl::Status Take(const peer::v1::Feed::FloorPatch& patch);
  // The ground has been edited. Until a patch has come again, it has the old one.
  void Outdate();
  // False until then.
  bool Knows(double x_m, double y_m);
  // Once a frame. Adds the patches that it now wants, and forgets those that are long unused.
  void Ask(peer::v1::FeedRequest& request);

 private:
  struct Patch {
    std::vector<float> heights_m;  // Empty until it has come.
    int64_t used_frame = 0;
    bool surrounded = false;
    bool awaited = false, outdated = true;
  };

  // Null if too many are on their way.
  Patch* Want(uint64_t key, int64_t most_awaited);

  const FloorLattice lattice_;
  std::unordered_map<uint64_t, Patch> patches_;
  std::vector<uint64_t> unasked_;
  int64_t awaited_ = 0;
  int64_t frame_ = 0;
};

}  // namespace leeward
