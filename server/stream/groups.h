// Which of a layer's tile groups a client is sent, and how finely.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "server/stream/interest.h"

namespace leeward {

// Follows the groups near a client's places, each at the finest level that its budget carries.
class NearGroups {
 public:
  // How one of the client's tiles fares.
  struct Delivery {
    bool held = false;
    int frames_late = 0;
    int64_t bytes = 0;  // Sent in all.
  };
  using Deliveries = std::function<Delivery(uint64_t key)>;

  explicit NearGroups(const StreamSettings& settings) : settings_(settings) {}

  void SetInterest(const Interest& interest);
  // Call it once a round, with a list for each layer. Returns whether the wanted tiles have
  // changed.
  bool Follow(std::span<const TileGroups> lists, uint64_t tick, const Deliveries& deliveries);
  void AddTiles(std::vector<WantedTile>& tiles) const;

 private:
  struct Followed {
    Interest::Subscription subscription;
    TileGroup group;
    bool own = false;
    double distance_m = 0;
    int level = -1;     // None, for a client that wants only the state.
    int leaving = -1;   // The level that it keeps until the new one has come.
    int64_t bytes = 0;  // Sent at this level.
    // Lately, in a frame.
    double bytes_a_frame = 0, lateness = 0;
    uint64_t refine_tick = 0;
    double patience_s = 1;

    uint64_t KeyAt(int at) const {
      return TileKey{subscription.layer, at, {group.id, 0, 0}}.Pack();
    }
  };

  std::vector<Followed> Near(std::span<const TileGroups> lists) const;
  int FinestLevel(const Followed& followed) const;
  bool Adapt(Followed& followed, uint64_t tick, double spare_bytes, const Delivery& delivery) const;

  const StreamSettings& settings_;
  Interest interest_;
  std::vector<Followed> followed_;  // Nearest first.
};

}  // namespace leeward
