// Doors: colliders that rest against solids. A force would only slow the air in a doorway, so the
// faces around a door are cut again, as a bake with the door among its solids would cut them.
#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "kernels/wind/emitter.h"
#include "kernels/wind/site.h"

namespace leeward {

// A face of a cell, and the most of its area that is open. Both of its cells have one.
struct ShutFace {
  CellIndex cell = kNoCell;
  int32_t face = 0;
  float area = 0;
  bool to_ghost = false;

  friend auto operator<=>(const ShutFace&, const ShutFace&) = default;
};

class Doors {
 public:
  // The whole levels, finest first. They must outlive it.
  explicit Doors(std::vector<const CellMap*> maps) : maps_(std::move(maps)), faces_(maps_.size()) {}

  // Whether the faces may have changed. The site is the same at every call. `seconds` have passed
  // since the last, and bound the work: past that bound, changes wait their turn.
  bool Update(const WindSite& site, std::span<const Emitter> emitters, double seconds);
  // In order. A face that two doors narrow is there twice.
  const std::vector<ShutFace>& faces(int level) const { return faces_[level]; }

 private:
  // Of work, which is counted in the cells beside doors.
  static constexpr double kMostCredit = 16384, kCreditASecond = 4096;

  // A little larger than its collider, and in coarse steps, so that a tremor changes nothing.
  struct Door {
    static std::optional<Door> Of(const Emitter& emitter);
    Bounds bounds() const { return shape.BoundsAt(centre_m, rotation); }
    Solid AsSolid() const;
    std::array<double, 11> numbers() const;
    friend bool operator==(const Door& a, const Door& b) { return a.numbers() == b.numbers(); }

    Shape shape;
    Vec3d centre_m;
    Quaternionf rotation;
  };
  using Faces = std::vector<std::vector<ShutFace>>;  // By level.
  using Key = std::vector<std::array<double, 11>>;   // A door, and then those near it.

  void CutAll(const WindSite& site);
  Faces Cut(const Door& door, const Airspace& open, const Airspace& shut);
  double CellSizeNear(const Door& door) const;  // The largest.

  const std::vector<const CellMap*> maps_;
  std::vector<Door> resting_, doors_, scratch_;
  std::map<Key, Faces> cut_;
  Faces faces_;
  double credit_ = kMostCredit;
  bool waiting_ = false;  // The faces are not yet those of `doors_`.
};

}  // namespace leeward
