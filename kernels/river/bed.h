// The ground that a river runs on, and its bricks' geometry.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "kernels/geometry/land_cover.h"
#include "kernels/geometry/static_scene.h"
#include "kernels/graph/sheet.h"
#include "kernels/water/point.h"

namespace leeward {

class SeaReach;

// A barrier along a line, which water may overtop.
struct RiverGate {
  Vec2d from_m, to_m;
  double crest_m = 0;
  double opening = 0;  // Its crest drops by this share of its height over the bed.
};

// A solid that may come and go. It is a barrier where it reaches the bed.
struct RiverDam {
  Shape shape;
  Vec3d centre_m;
  Quaternionf rotation;

  Bounds bounds() const { return shape.BoundsAt(centre_m, rotation); }
  bool Blocks(const Vec3d& from_m, const Vec3d& to_m) const;
  friend bool operator==(const RiverDam& a, const RiverDam& b) {
    return a.shape == b.shape && a.centre_m == b.centre_m && a.rotation.w == b.rotation.w &&
           a.rotation.v == b.rotation.v;
  }
};

enum class RiverEdge { kOpen, kClosed, kDraining };
using RiverEdges = std::array<RiverEdge, kSides>;
inline constexpr RiverEdges kClosedEdges = {RiverEdge::kClosed, RiverEdge::kClosed,
                                            RiverEdge::kClosed, RiverEdge::kClosed};

struct RiverBed {
  Vec2d origin_m;  // The south-west corner.
  double cell_m = 1;
  Place2 cells;
  StaticScene scene;
  std::optional<double> sea_level_m;
  RiverEdges edges{};
  std::vector<RiverGate> gates;
  std::vector<RiverDam> dams;
  // Of the lakes, in the cells along the edges. An open edge is a weir at that level.
  std::map<Place2, double> edge_levels_m;
  double tide_m = 0;  // Half its range.
  // With the gates shut, and as they start. If they are null, all that is under its level is sea.
  std::shared_ptr<const SeaReach> sea, first_sea;
  bool sea_moves = false;  // The world has an ocean.
  double flood_m = 0;      // How far a command has the sea over its own level, if past the tide.
  std::shared_ptr<const LandCover> cover;  // It may be null.

  bool Holds(const Place2& cell) const {
    return cell.x >= 0 && cell.y >= 0 && cell.x < cells.x && cell.y < cells.y;
  }
  Place2 bricks() const { return {(cells.x - 1) / kSheetSide + 1, (cells.y - 1) / kSheetSide + 1}; }
  Vec2d CentreOf(const Place2& cell) const {
    return {origin_m.x + (cell.x + 0.5) * cell_m, origin_m.y + (cell.y + 0.5) * cell_m};
  }
  // The nearest cell.
  Place2 CellAt(double x_m, double y_m) const;
  double HeightOf(const Place2& cell) const {
    const Vec2d centre_m = CentreOf(cell);
    return scene.ground(centre_m.x, centre_m.y);
  }
  // The depth that the open sea counts as having, at its mean level.
  double held_m() const { return kShallowsM + tide_m; }
  // These take the cell's own height.
  bool IsDeepSea(const Place2& cell, double height_m) const;
  // It holds the sea's level. A sea with no deep water does so in its deeper half: at an open edge,
  // or if it meets no edge and can move, all over.
  bool IsOpenSea(const Place2& cell, double height_m) const;
  // Whether the open sea meets other cells in the brick, or at its rim.
  bool IsShore(const Place2& brick) const;
  // Of the sea, at the start.
  double FirstDepth(const Place2& cell, double height_m) const;

  // How far the gates, the solids and those dams between two neighbouring cells rise over `bed_m`,
  // the higher bed.
  double SillBetween(const Place2& a, const Place2& b, double bed_m,
                     std::span<const RiverDam> near = {}) const;
  // The same, between any two places and with no dams.
  double SillBetween(const Vec2d& a_m, const Vec2d& b_m, double bed_m) const;
  // The planes of river::BedPlane.
  std::vector<float> Bake(const Place2& brick) const;

 private:
  // The rise and the sill of a face on the edge. The heights are its cell's, and the next one's
  // inland.
  std::pair<double, double> EdgeFace(const Place2& cell, int side, double own_m,
                                     double inland_m) const;
};

}  // namespace leeward
