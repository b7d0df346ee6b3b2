// A world's detail volumes: who gets one, how they follow, and how they join the world's wind.
// docs/scale.md gives the rules.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kernels/wind/detail_volume.h"

namespace leeward {

// An emitter that asks for a volume.
struct DetailRequest {
  std::string owner, name;
  Vec3d position_m;
  Vec3f velocity_mps;
  int priority = 0;
};

class DetailVolumes {
 public:
  // The first and last tile of level 0 that a volume touches.
  using TileRange = std::pair<Vec3i, Vec3i>;

  // All that `world` refers to must outlive it.
  DetailVolumes(const DetailWorld& world, int most_volumes)
      : world_(world), most_volumes_(most_volumes) {}

  // What they take at most.
  static int64_t MostBytes(int side, int volumes);

  int running() const { return static_cast<int>(slots_.size()); }
  int waiting() const { return waiting_; }
  int64_t steps() const { return steps_; }
  std::vector<TileRange> Tiles() const;

  // Gives out, moves and steps the volumes. Each first asks `may_go_on`, and skips this time if
  // that says no.
  void Advance(double seconds, const DetailForcing& forcing,
               std::span<const DetailRequest> requests, std::span<const Emitter> emitters,
               const std::function<bool()>& may_go_on);

  // Those that reach the box are made again, with the flow that they have.
  void Outdate(const Bounds& box);

  // Whether any volume, running or fading, touches the tile.
  bool Reaches(const Vec3i& tile) const;
  // Whether one touches a tile over, under or at the point.
  bool IsOver(const Vec3d& point_m) const;
  // These take the world's wind at a cell or a tile of level 0, and blend the volumes' into it.
  void Overlay(const Vec3i& place, Flowf& flow);
  void Overlay(const Vec3i& place, FlowTile& tile);

 private:
  using Name = std::pair<std::string, std::string>;

  // A volume, and the request that it follows.
  struct Slot {
    Name leader;
    Vec3d aim_m;
    std::unique_ptr<DetailVolume> volume;  // Null until it has had its first turn.
    float fade = 0;
    double still_s = 0;  // Since it was made or moved.
    bool outdated = false;
  };
  // The last flow of a volume that has ended or moved on.
  struct Afterimage {
    DetailImage image;
    float fade = 0;
  };
  struct Part {
    const DetailImage* image;
    float fade;
  };

  std::vector<const DetailRequest*> InOrderOfClaim(std::span<const DetailRequest> requests);
  void GiveOut(std::span<const DetailRequest> requests);
  bool WantsToMove(const Slot& slot) const;
  void Retire(Slot& slot);
  std::vector<Part> PartsOver(const Vec3i& tile);

  const DetailWorld world_;
  const int most_volumes_;
  std::map<Name, int64_t> arrivals_;
  int64_t next_arrival_ = 0;
  std::vector<Slot> slots_;
  std::vector<Afterimage> afterimages_;
  int waiting_ = 0;
  int64_t steps_ = 0;
  size_t first_turn_ = 0;
};

}  // namespace leeward
