// What the stream core needs of whatever makes tiles. It knows nothing of their payloads.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "kernels/codec/demand.h"
#include "kernels/codec/tile.h"
#include "kernels/geometry/bounds_tree.h"
#include "kernels/wind/blast_wave.h"

namespace leeward {

// A tile's recent versions, as payloads. Only one thread uses it at a time.
class Versions {
 public:
  virtual ~Versions() = default;

  virtual TileVersion version() const = 0;
  // The version that followed `from`, or 0 if `from` is the newest or no longer remembered.
  virtual TileVersion After(TileVersion from) const = 0;

  virtual std::string EncodeWhole() const = 0;
  // After(from) must not be 0, and `to` must be a later version.
  virtual std::string EncodeDifference(TileVersion from, TileVersion to) const = 0;
};

class Tile : public Versions {
 public:
  // Quantises what the last capture copied. If that changed the tile, or it is the first capture,
  // it gets a new version and the result is true. That version is `now`, except on a relay.
  virtual bool Update(TileVersion now) = 0;

  // A tile that can hold back part of a change quantises it here, and says what it would cost. The
  // next Update then keeps to the cut.
  virtual std::optional<Demand> Weigh() { return std::nullopt; }
  void SetCut(float cut) { cut_ = cut; }

 protected:
  float TakeCut() { return std::exchange(cut_, 0); }

 private:
  float cut_ = 0;
};

struct NewBlast {
  BlastCause blast;
  uint64_t tick = 0;   // The one before it took effect.
  uint64_t owner = 0;  // A hash of its name.
};

// The tiles of one detail volume.
struct TileBox {
  int level = 0;
  Vec3i first, last;

  friend bool operator==(const TileBox&, const TileBox&) = default;
};
// It may be null.
using DetailBoxes = std::shared_ptr<const std::vector<TileBox>>;

// A thing in the world that has one tile at each of some levels, at the place (id, 0, 0). A client
// gets one of those, and the small one at the layer's last level.
struct TileGroup {
  int id = 0;
  Vec3d low_m, high_m;
  double cell_m = 1;  // At level 0.
  double reach_m = 0;
  double usual_bytes = 0;  // In a frame, at level 0.
  int first_level = 0, last_level = 0;
  // If it is not 0, a hash of its owner's name. The owner gets it at any distance, at this level;
  // or with -1, not at all.
  uint64_t owner = 0;
  int owner_level = -1;

  friend bool operator==(const TileGroup&, const TileGroup&) = default;
};
// It may be null.
using TileGroups = std::shared_ptr<const std::vector<TileGroup>>;

inline constexpr Bounds kEverywhere = {{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL},
                                       {HUGE_VAL, HUGE_VAL, HUGE_VAL}};

class TileSource {
 public:
  virtual ~TileSource() = default;

  // These three are safe on any thread, and change only between rounds.
  virtual const TileLayout& layout() const = 0;
  // False outside the layout, and for a tile that is all ground.
  virtual bool HasTile(int level, const Vec3i& place) const = 0;
  // The height of the ground or sea, for places that are given above it.
  virtual double FloorAt(double x, double y) const = 0;
  // False if FloorAt can only guess there. A relay then asks its server.
  virtual bool KnowsFloor(double /*x*/, double /*y*/) const { return true; }

  // Safe on any thread. Under the layout's steady level, only the tiles in these boxes are of use,
  // though any that HasTile allows can be made. A list never changes, and is replaced by another.
  virtual std::shared_ptr<const std::vector<TileBox>> DetailBoxes() const { return nullptr; }
  // The same, for a layout that is grouped.
  virtual TileGroups Groups() const { return nullptr; }
  // Safe on any thread. For a graph's tile: those that hold the cells connected to its own.
  virtual std::vector<Vec3i> TilesBeside(const Vec3i& /*place*/) const { return {}; }

  // Safe on any thread. The tile must exist, and must not outlive this source.
  virtual std::unique_ptr<Tile> MakeTile(int level, const Vec3i& place) const = 0;

  // Those since the last call. Only on the simulation's thread.
  virtual std::vector<NewBlast> TakeBlasts() { return {}; }
  // Copies the present state into tiles that MakeTile made. Only on the simulation's thread.
  virtual void Capture(std::span<Tile* const> tiles) = 0;

  // The ground has changed in the box's x and y. These two are only for the simulation's thread.
  void Outdate(const Bounds& box) {
    constexpr size_t kMost = 256;
    if (outdated_.size() < kMost) return outdated_.push_back(box);
    outdated_.back() = outdated_.back().With(box.low).With(box.high);
  }
  std::vector<Bounds> TakeOutdated() { return std::exchange(outdated_, {}); }
  // As MakeTile, for a tile there. Until then it may be captured, with the ground that it had.
  virtual void Refit(Tile& /*tile*/, int /*level*/, const Vec3i& /*place*/) const {}

 private:
  std::vector<Bounds> outdated_;
};

}  // namespace leeward
