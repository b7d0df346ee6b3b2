// Triangles that segments can be cast at.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/geometry/bounds_tree.h"
#include "kernels/math/vector.h"

namespace leeward {

struct Triangles {
  std::vector<Vec3d> vertices;
  std::vector<std::array<uint32_t, 3>> corners;
  // Of each triangle's corners, if they were asked for. They are NaN where a file has none.
  std::vector<std::array<Vec2d, 3>> uvs{};
};

// Constant, and safe on any thread. It may be open, cross itself, or face either way.
class TriangleMesh {
 public:
  struct Crossing {
    double t = 0;
    bool from_behind = false;
  };

  // There must be a triangle, and every corner must be the index of a finite vertex.
  explicit TriangleMesh(Triangles triangles);

  const Triangles& triangles() const { return triangles_; }
  size_t size() const { return triangles_.corners.size(); }
  std::array<Vec3d, 3> triangle(size_t index) const {
    const auto& [a, b, c] = triangles_.corners[index];
    return {triangles_.vertices[a], triangles_.vertices[b], triangles_.vertices[c]};
  }
  const Bounds& bounds() const { return bounds_; }
  const BoundsTree& tree() const { return tree_; }
  // Whether the rims of its holes are together longer than a tenth of its diagonal.
  bool clearly_open() const { return clearly_open_; }

  // Calls `test(Crossing)` for each crossing, in no order, until one returns true.
  template <class Test>
  bool AnyCrossing(const Segment& segment, const Test& test) const {
    return tree_.Any(segment, [&](uint32_t index) {
      const std::optional<Crossing> crossing = CrossingOf(index, segment);
      return crossing && test(*crossing);
    });
  }

  // By the vote of three rays, so that a small hole misleads only one of them.
  bool Encloses(const Vec3d& point) const;

 private:
  std::optional<Crossing> CrossingOf(size_t index, const Segment& segment) const;
  void SurveyEdges();

  Triangles triangles_;
  Bounds bounds_;
  BoundsTree tree_;
  bool clearly_open_ = false;
  bool faces_one_way_ = true;
};

}  // namespace leeward
