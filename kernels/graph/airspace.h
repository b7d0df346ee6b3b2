// Where the air is, among the ground and its solids, and which of it can reach which.
//
// A cell stands for the air around one point in it, its node. Two cells share a face only as far
// as paths of straight segments join their nodes. No such path crosses a wall, so a wall of any
// thinness, at any angle, closes some face: it is snapped to the cells, and never leaks.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "kernels/geometry/land_cover.h"
#include "kernels/geometry/static_scene.h"

namespace leeward {

struct Node {
  Vec3d point_m;
  bool dug = false;  // It is under the ground, in a hollow.
};

// A cell, for the questions below.
struct Cube {
  Vec3d centre_m;
  double side_m = 1;

  Bounds bounds() const { return Bounds{centre_m, centre_m}.Grown(side_m / 2); }
  Cube Beside(const Vec3i& step) const { return {centre_m + Cast<double>(step) * side_m, side_m}; }
};

struct Airspace {
  HeightField ground;  // Or the sea, or a lake.
  Solids solids;
  // Whether `ground` is a lake's surface there. Null if the world has no lakes.
  std::function<bool(double x_m, double y_m)> is_lake{};
  std::shared_ptr<const LandCover> cover{};  // It may be null.
  double sea_level_m = -HUGE_VAL;            // No canopy stands on the sea.

  // Whether any solid or hollow is within a cell of the box.
  bool IsBuiltUp(const Bounds& box, double cell_m) const;

  // Nothing if solids fill the cell. One that is only in the ground has its node just above that.
  std::optional<Node> NodeOf(const Cube& cell) const;
  bool Sees(const Node& a, const Node& b) const;
  // Whether the two have nodes that see each other.
  bool Joins(const Cube& a, const Cube& b) const;

  // Of the face between a cell and the next one up the axis. If either node is dug, it is the
  // face's open area. If not, it is the share of the area above the ground that solids leave open.
  float OpenShare(const Cube& low, const Node& low_node, const Node& high_node, int axis) const;
  float AirShare(const Cube& cell) const;
  // The share of its speed that air loses to porous things in crossing the cell.
  float Resistance(const Cube& cell) const;
  // The canopy over a column of cells, at a few places.
  struct Canopy {
    struct Stand {
      double ground_m = 0, top_m = 0, drag_per_m = 0;
    };
    std::array<Stand, 16> stands;
    double top_m = -HUGE_VAL;

    // As Airspace's, for a cell of the column.
    float Resistance(const Cube& cell) const;
  };
  // There must be a cover.
  Canopy CanopyOver(const Cube& cell) const;
  // False under a roof, and so anywhere in a sealed room.
  bool SeesSky(const Node& node, double cell_m) const;
};

}  // namespace leeward
