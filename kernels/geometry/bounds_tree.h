// A bounding-volume hierarchy, and the segments that are cast through one.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/math/vector.h"

namespace leeward {

struct Bounds {
  Vec3d low, high;

  Vec3d Centre() const { return (low + high) * 0.5; }
  Vec3d HalfSize() const { return (high - low) * 0.5; }
  Bounds Grown(double by) const { return {low - Vec3d{by, by, by}, high + Vec3d{by, by, by}}; }
  Bounds With(const Vec3d& p) const {
    return {{std::min(low.x, p.x), std::min(low.y, p.y), std::min(low.z, p.z)},
            {std::max(high.x, p.x), std::max(high.y, p.y), std::max(high.z, p.z)}};
  }
  bool Overlaps(const Bounds& other) const {
    return low.x <= other.high.x && low.y <= other.high.y && low.z <= other.high.z &&
           high.x >= other.low.x && high.y >= other.low.y && high.z >= other.low.z;
  }
};

inline Vec3d Magnitudes(const Vec3d& v) { return {std::abs(v.x), std::abs(v.y), std::abs(v.z)}; }

// The points from + t * (to - from), for t from 0 to 1.
struct Segment {
  Segment(const Vec3d& start, const Vec3d& end)
      : from(start),
        to(end),
        along(end - start),
        slack(Dot(Magnitudes(start) + Magnitudes(end), {1e-13, 1e-13, 1e-13})),
        bounds(Bounds{start, start}.With(end).Grown(slack)),
        on_axis((along.x == 0) + (along.y == 0) + (along.z == 0) >= 2) {}

  Vec3d At(double t) const { return from + along * t; }

  // By separating axes. Rounding errs toward true.
  bool Overlaps(const Bounds& box) const {
    if (!bounds.Overlaps(box)) return false;
    if (on_axis) return true;
    const Vec3d half = box.HalfSize() + Vec3d{slack, slack, slack};
    const Vec3d apart = Magnitudes(Cross(box.Centre() - from, along));
    const Vec3d d = Magnitudes(along) * (1 + 1e-12);
    return apart.x <= half.y * d.z + half.z * d.y && apart.y <= half.z * d.x + half.x * d.z &&
           apart.z <= half.x * d.y + half.y * d.x;
  }

  Vec3d from, to, along;
  double slack;
  Bounds bounds;
  bool on_axis;  // Then it is its own bounds.
};

class BoundsTree {
 public:
  struct Item {
    Bounds bounds;
    uint32_t id = 0;
  };

  BoundsTree() = default;
  BoundsTree(std::vector<Item> items, size_t items_in_leaf);

  // Calls `test(id)` for the items of each leaf that `probe`, a Bounds or a Segment, overlaps,
  // until one returns true.
  template <class Probe, class Test>
  bool Any(const Probe& probe, const Test& test) const {
    for (size_t at = 0; at < nodes_.size();) {
      const Node& node = nodes_[at];
      if (!probe.Overlaps(node.bounds)) {
        at = node.count == 0 ? node.index : at + 1;
        continue;
      }
      for (uint32_t i = 0; i < node.count; ++i) {
        if (test(ids_[node.index + i])) return true;
      }
      ++at;
    }
    return false;
  }

  template <class Probe, class Visit>
  void ForEach(const Probe& probe, const Visit& visit) const {
    Any(probe, [&](uint32_t id) {
      visit(id);
      return false;
    });
  }

 private:
  // In depth-first order, so a search needs no stack.
  struct Node {
    Bounds bounds;
    uint32_t index = 0;  // Of a leaf's first id, or of the node after a branch's last.
    uint32_t count = 0;  // Zero in a branch.
  };

  void Add(std::span<Item> items, size_t items_in_leaf);

  std::vector<Node> nodes_;
  std::vector<uint32_t> ids_;
};

}  // namespace leeward
