#include "kernels/graph/airspace.h"

#include <algorithm>

namespace leeward {
namespace {

// Samples along each side of a cell.
constexpr int kSide = 4;
// In cells. A point that is lifted out of the ground goes this far above it, so that a wall which
// stands on the ground still meets the paths.
constexpr double kClearance = 0.05;
constexpr double kSkyM = 1e5;

double Offset(int sample) { return (sample + 0.5) / kSide - 0.5; }

Vec3d SampleOf(const Cube& cell, int sample) {
  return cell.centre_m + Vec3d{Offset(sample % kSide), Offset(sample / kSide % kSide),
                               Offset(sample / (kSide * kSide))} *
                             cell.side_m;
}

bool IsInRock(const Airspace& air, const Vec3d& point) {
  return point.z < air.ground(point.x, point.y) && !air.solids.InHollow(point);
}

Vec3d Lifted(const Airspace& air, Vec3d point, double cell_m) {
  point.z = std::max(point.z, air.ground(point.x, point.y) + kClearance * cell_m);
  return point;
}

// The point itself where it is in a hollow, and otherwise no lower than the ground.
Node NodeAt(const Airspace& air, const Vec3d& point, double cell_m) {
  const Vec3d lifted = Lifted(air, point, cell_m);
  if (lifted.z > point.z && air.solids.InHollow(point)) return {point, true};
  return {lifted};
}

// The centre may be shut inside something small, and the cell is then better served by a corner.
Node MostOpen(const Airspace& air, const Cube& cell, const Node& first) {
  Node corners[8];
  for (int i = 0; i < 8; ++i) {
    const Vec3d way{(i & 1) - 0.5, (i >> 1 & 1) - 0.5, (i >> 2) - 0.5};
    corners[i] = NodeAt(air, cell.centre_m + way * (0.6 * cell.side_m), cell.side_m);
  }
  const auto seen = [&](const Node& from) {
    return std::ranges::count_if(corners, [&](const Node& to) { return air.Sees(from, to); });
  };
  Node best = first;
  auto most = seen(first);
  if (most >= 4 || first.dug) return first;
  for (const Node& corner : corners) {
    if (corner.dug || air.solids.Contains(corner.point_m)) continue;
    // Each corner sees itself.
    if (const auto count = seen(corner) - 1; count > most) most = count, best = corner;
  }
  return best;
}

}  // namespace

bool Airspace::IsBuiltUp(const Bounds& box, double cell_m) const {
  if (solids.empty()) return false;
  const Solids::Nearby nearby = solids.Near(box.Grown(cell_m));
  return nearby.walls || nearby.hollows;
}

std::optional<Node> Airspace::NodeOf(const Cube& cell) const {
  const Node centre = NodeAt(*this, cell.centre_m, cell.side_m);
  const Solids::Nearby nearby = solids.Near(cell.bounds().Grown(kClearance * cell.side_m));
  if (!nearby.walls && !nearby.hollows) return centre;

  // A point that has been lifted out of the cell is the last resort.
  const auto cost = [&](const Node& node) {
    return solids.Contains(node.point_m) ? INFINITY : Length(node.point_m - cell.centre_m);
  };
  Node best = centre;
  double least = cost(centre);
  for (int sample = 0; sample < kSide * kSide * kSide && least > cell.side_m / 2; ++sample) {
    const Node node = NodeAt(*this, SampleOf(cell, sample), cell.side_m);
    if (const double distance = cost(node); distance < least) least = distance, best = node;
  }
  if (std::isinf(least)) return std::nullopt;
  return nearby.walls ? MostOpen(*this, cell, best) : best;
}

bool Airspace::Sees(const Node& a, const Node& b) const {
  if (solids.Blocks(a.point_m, b.point_m)) return false;
  if (!a.dug && !b.dug) return true;
  constexpr int kSteps = 8;
  for (int step = 0; step <= kSteps; ++step) {
    if (IsInRock(*this, a.point_m + (b.point_m - a.point_m) * (1.0 * step / kSteps))) return false;
  }
  return true;
}

bool Airspace::Joins(const Cube& a, const Cube& b) const {
  const std::optional<Node> from = NodeOf(a), to = NodeOf(b);
  return from && to && Sees(*from, *to);
}

float Airspace::OpenShare(const Cube& low, const Node& low_node, const Node& high_node,
                          int axis) const {
  const bool dug = low_node.dug || high_node.dug;
  int open = 0;
  for (int line = 0; line < kSide * kSide; ++line) {
    // Each path goes sideways from its node to the line, and along that to the other node's side.
    const auto on_line = [&](const Node& node) -> Node {
      Vec3d point = low.centre_m;
      point[axis] = node.point_m[axis];
      point[(axis + 1) % 3] += Offset(line % kSide) * low.side_m;
      point[(axis + 2) % 3] += Offset(line / kSide) * low.side_m;
      return {dug ? point : Lifted(*this, point, low.side_m), dug};
    };
    const Node from = on_line(low_node), to = on_line(high_node);
    open += Sees(from, to) && Sees(low_node, from) && Sees(to, high_node) ? 1 : 0;
  }
  return static_cast<float>(open) / (kSide * kSide);
}

float Airspace::AirShare(const Cube& cell) const {
  int open = 0;
  for (int sample = 0; sample < kSide * kSide * kSide; ++sample) {
    const Vec3d point = SampleOf(cell, sample);
    open += IsInRock(*this, point) || solids.Contains(point) ? 0 : 1;
  }
  return static_cast<float>(open) / (kSide * kSide * kSide);
}

float Airspace::Resistance(const Cube& cell) const {
  double sum[3] = {};
  for (int axis = 0; axis < 3; ++axis) {
    for (int line = 0; line < kSide * kSide; ++line) {
      Vec3d from = cell.centre_m;
      from[(axis + 1) % 3] += Offset(line % kSide) * cell.side_m;
      from[(axis + 2) % 3] += Offset(line / kSide) * cell.side_m;
      Vec3d to = from;
      // Two cells long. Flow would slip through a drag in one cell alone, by slowing only there.
      from[axis] -= cell.side_m;
      to[axis] += cell.side_m;
      sum[axis] += solids.Resistance(from, to) / (2 * kSide * kSide);
    }
  }
  // Lines along a thin fence miss it, and drag has no direction: take the way that meets most.
  return static_cast<float>(std::ranges::max(sum));
}

Airspace::Canopy Airspace::CanopyOver(const Cube& cell) const {
  Canopy canopy;
  for (int i = 0; i < kSide * kSide; ++i) {
    const Vec3d at = SampleOf(cell, i);
    const CoverClass& own = cover->At(at.x, at.y);
    const double resolved = own.Resolved(cell.side_m);
    if (own.canopy_m * resolved == 0) continue;
    const double ground_m = ground(at.x, at.y);
    if (ground_m <= sea_level_m || (is_lake && is_lake(at.x, at.y))) continue;
    canopy.stands[i] = {ground_m, ground_m + own.canopy_m, own.drag_per_m * resolved * resolved};
    canopy.top_m = std::max(canopy.top_m, ground_m + own.canopy_m);
  }
  return canopy;
}

// What Airspace::Resistance finds in a wide box of that height: along level lines within the cell,
// or along upright ones that are two cells long.
float Airspace::Canopy::Resistance(const Cube& cell) const {
  const double z_m = cell.centre_m.z;
  if (z_m - cell.side_m >= top_m) return 0;
  double level = 0, upright = 0;
  for (const Stand& stand : stands) {
    for (int line = 0; line < kSide; ++line) {
      const double line_m = z_m + Offset(line) * cell.side_m;
      if (line_m >= stand.ground_m && line_m < stand.top_m)
        level += stand.drag_per_m * cell.side_m / kSide;
    }
    const double within_m =
        std::min(stand.top_m, z_m + cell.side_m) - std::max(stand.ground_m, z_m - cell.side_m);
    upright += stand.drag_per_m * std::max(within_m, 0.0) / 2;
  }
  return static_cast<float>(std::max(level, upright) / static_cast<double>(stands.size()));
}

// Under a bridge the sky shows to both sides, and through a window to one at most.
bool Airspace::SeesSky(const Node& node, double cell_m) const {
  if (node.dug) return false;
  const auto is_clear = [&](const Vec3d& way) {
    if (solids.Blocks(node.point_m, node.point_m + way * kSkyM)) return false;
    for (int doubling = 0; doubling < 10; ++doubling) {
      if (IsInRock(*this, node.point_m + way * std::ldexp(cell_m, doubling - 2))) return false;
    }
    return true;
  };
  return is_clear({0, 0, 1}) || (is_clear({1, 0, 1}) && is_clear({-1, 0, 1})) ||
         (is_clear({0, 1, 1}) && is_clear({0, -1, 1}));
}

}  // namespace leeward
