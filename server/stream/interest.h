// What a client asks for, and the tiles that this comes to.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <absl/status/statusor.h>

#include "leeward/v1/service.pb.h"
#include "server/stream/settings.h"

namespace leeward {

// A v1::Interest that has been checked, with its defaults filled in.
struct Interest {
  struct Place {
    Vec3d position_m;
    bool above_ground = false;
    int cell = 0;                // All that counts in a graph.
    bool only_gameplay = false;  // It is past its subject's share, and gets no other rings.
  };
  struct Subscription {
    int layer = 0;
    float priority = 1;
    int finest_level = 0;
    bool gameplay_regions = false;

    friend bool operator==(const Subscription&, const Subscription&) = default;
  };

  std::vector<Place> places;
  std::vector<Subscription> layers;
  double budget_kbps = kDefaultBudgetKbps;
  uint64_t owner = 0;  // As a TileGroup has it.
  // A hash of who asks, and whether that is a player or a spectator.
  uint64_t subject = 0;
  bool player = false;
};

absl::StatusOr<Interest> CheckInterest(const v1::Interest& request, const v1::WorldInfo& world,
                                       const StreamLimits& limits);

struct WantedTile {
  uint64_t key = 0;
  float layer_priority = 1;
  // 1 for the finest tile around a place; less for coarser and farther ones.
  float nearness = 1;
  // How many finer levels have tiles around that place.
  int depth = 0;
};

// Puts them in the order of their keys. A tile that several places want is as near as the nearest
// makes it.
void MergeTiles(std::vector<WantedTile>& tiles);

// In tiles of level 0. A place beyond an edge counts as the nearest one inside.
struct Location {
  Vec3d open;  // No lower than the ground.
  // The place itself, if it is under the ground, where there may be a cave.
  std::optional<Vec3d> buried;
};
Location Locate(const Interest::Place& place, const TileSource& source);

// How far a level's ring reaches from its place, in its tiles.
Vec3d RingReach(int layer, int level, const StreamSettings& settings);

// From a point to a box of tiles, all in tiles of one level.
double DistanceToTiles(const Vec3d& point, const Vec3i& first, const Vec3i& last);

// Visits the tiles of a box that the source has.
template <class Visit>
void ForEachTile(const TileSource& source, int level, const Vec3i& first, const Vec3i& last,
                 const Visit& visit) {
  for (int z = first.z; z <= last.z; ++z) {
    for (int y = first.y; y <= last.y; ++y) {
      for (int x = first.x; x <= last.x; ++x) {
        if (source.HasTile(level, {x, y, z})) visit(Vec3i{x, y, z});
      }
    }
  }
}

// Follows a client's places with a box of tiles at each steady level. In a graph, a place has its
// cell's tile and those beside it.
class Rings {
 public:
  explicit Rings(const StreamSettings& settings) : settings_(settings) {}

  // Returns whether the wanted tiles may have changed. A box lets a tile go later than it takes one
  // on, so a place that wavers about a threshold changes nothing.
  bool Follow(const Interest& interest);
  void AddTiles(std::vector<WantedTile>& tiles) const;

 private:
  struct Ring {
    Interest::Subscription subscription;
    int level = 0;
    Vec3d centre;         // In tiles of the level.
    bool finest = false;  // Of those around its place.
    Vec3i first;
    Vec3i last;
  };

  void Move(size_t index, Ring ring, bool& changed);
  bool Wants(const Interest::Subscription& subscription, int level, bool only_gameplay) const;

  const StreamSettings& settings_;
  std::vector<Ring> rings_;
};

}  // namespace leeward
