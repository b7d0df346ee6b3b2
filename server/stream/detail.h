// Which detail volumes a client is sent.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "server/stream/interest.h"

namespace leeward {

// Follows the volumes near a client's places, as many as its budget has proved able to carry.
class NearVolumes {
 public:
  static constexpr int kMost = 4;

  explicit NearVolumes(const StreamSettings& settings) : settings_(settings) {}

  void SetInterest(const Interest& interest);
  // Takes a list for each layer. Returns whether the wanted tiles have changed.
  bool Follow(std::span<const DetailBoxes> lists, uint64_t tick);
  // Gives up the farthest volume, and tries for it again later.
  void Shed(uint64_t tick);

  bool empty() const { return chosen_.empty(); }
  void AddTiles(std::vector<WantedTile>& tiles) const;

 private:
  struct Eye {
    Interest::Subscription subscription;
    Vec3d place;  // In tiles of level 0.
  };
  struct Volume {
    int layer = 0;
    TileBox box;
    Eye nearest;
    double widths_away = 0;
    uint64_t end_tick = 0;  // Of one that lingers.
  };

  std::vector<Volume> Near() const;
  void Seat(const std::vector<Volume>& near);
  bool IsListed(const Volume& volume) const;
  void AddTiles(const Volume& volume, std::vector<WantedTile>& tiles) const;
  bool Overlaps(int layer, const TileBox& box) const;
  uint64_t Ticks(double seconds) const;

  const StreamSettings& settings_;
  std::vector<Eye> eyes_;
  std::vector<DetailBoxes> lists_;
  std::vector<Volume> chosen_;  // Nearest first.
  std::vector<Volume> lingering_;
  bool outdated_ = false;
  int seats_ = 0, allowed_ = kMost;
  uint64_t retry_tick_ = 0;
};

}  // namespace leeward
