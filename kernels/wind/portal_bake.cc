#include "kernels/wind/portal_bake.h"

#include <algorithm>
#include <map>

namespace leeward {
namespace {

// Darcy's friction factor, for a rough duct.
constexpr float kDuctFriction = 0.03f;

// The shortest turn between unit vectors. Opposed ones turn about `axis`, which is square to both.
Quaternionf TurnBetween(const Vec3f& from, const Vec3f& to, const Vec3f& axis) {
  const Vec3f cross = Cross(from, to);
  return FromAxisAngle(Length(cross) > 1e-4f ? cross : axis,
                       std::atan2(Length(cross), Dot(from, to)));
}

// Takes the way into the first mouth to the way out of the second, and top edge to top edge.
Quaternionf TurnOf(const Portal& portal) {
  const Vec3f out = Cast<float>(portal.to.facing), up = Cast<float>(portal.from.up);
  const Quaternionf swing = TurnBetween(-Cast<float>(portal.from.facing), out, up);
  return TurnBetween(Rotate(swing, up), Cast<float>(portal.to.up), out) * swing;
}

// The nearest cell in front of a point of the mouth whose node is in front too.
CellIndex CellBefore(const SiteSurvey& survey, const CellMap& map, const Mouth& mouth,
                     const Vec3d& point_m) {
  const Grid& grid = map.grid();
  const Node start{point_m + mouth.facing * (0.01 * grid.cell_m)};
  const Vec3d aim_m = point_m + mouth.facing * (0.5 * grid.cell_m);
  CellIndex nearest = kNoCell;
  double least_m = INFINITY;
  for (int i = 0; i < 27; ++i) {
    const Vec3i place = grid.PlaceOf(aim_m) + Vec3i{i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
    const Vec3d centre_m = grid.CentreOf(place);
    const CellIndex cell = map.CellAt(place);
    // The mouth itself would shut in a cell whose centre it passes through.
    if (cell == kNoCell || Length(centre_m - aim_m) >= least_m ||
        Dot(centre_m - point_m, mouth.facing) < 0.2 * grid.cell_m)
      continue;
    const std::optional<Node> node = survey.air().NodeOf({centre_m, grid.cell_m});
    if (!node || !survey.air().Sees(start, *node)) continue;
    nearest = cell;
    least_m = Length(centre_m - aim_m);
  }
  return nearest;
}

// The area, in faces, by which the portal joins each pair of cells.
std::map<std::pair<CellIndex, CellIndex>, float> PairCells(const SiteSurvey& survey,
                                                           const CellMap& map,
                                                           const Portal& portal) {
  const double cell_m = map.grid().cell_m;
  const int across = static_cast<int>(std::ceil(4 * portal.width_m / cell_m));
  const int up = static_cast<int>(std::ceil(4 * portal.height_m / cell_m));
  const double area = portal.width_m * portal.height_m / (cell_m * cell_m * across * up);
  std::map<std::pair<CellIndex, CellIndex>, float> pairs;
  for (int row = 0; row < up; ++row) {
    for (int column = 0; column < across; ++column) {
      const auto before = [&](const Mouth& mouth, double hand) {
        return CellBefore(
            survey, map, mouth,
            mouth.centre_m + mouth.up * (((row + 0.5) / up - 0.5) * portal.height_m) +
                mouth.side() * (hand * ((column + 0.5) / across - 0.5) * portal.width_m));
      };
      const CellIndex from = before(portal.from, -1), to = before(portal.to, 1);
      if (from == kNoCell || to == kNoCell || from == to) continue;
      pairs[{from, to}] += static_cast<float>(area);
    }
  }
  return pairs;
}

// What its connections add to a cell.
struct Addition {
  float area = 0, drag = 0;
};

void Reshape(const std::map<CellIndex, Addition>& additions, CellGraph& graph) {
  int copied = -1;
  for (const auto& [cell, addition] : additions) {
    const int brick = cell / kBrickCells, own = cell % kBrickCells;
    if (std::exchange(copied, brick) != brick) {
      const BrickShape copy = graph.ShapeOf(cell);
      graph.shapes.push_back(copy);
      graph.shape_of[brick] = static_cast<int32_t>(graph.shapes.size() - 1);
    }
    BrickShape& shape = graph.shapes.back();
    float area = addition.area;
    for (const auto& plane : shape.area) area += plane[own];
    shape.volume[own] = std::max(shape.volume[own], area / kFaces);
    shape.drag[own] += addition.drag;
  }
}

}  // namespace

std::vector<CellIndex> PortalCells(const SiteSurvey& survey, int level, const CellMap& whole) {
  std::vector<CellIndex> cells;
  for (const Portal& portal : survey.site().portals) {
    if (survey.LevelOf(portal) != level) continue;
    for (const auto& [pair, area] : PairCells(survey, whole, portal))
      cells.insert(cells.end(), {pair.first, pair.second});
  }
  return cells;
}

void BakePortals(const SiteSurvey& survey, int level, const CellMap& whole, CellGraph& graph) {
  if (survey.site().is_detail) return;
  std::map<CellIndex, Addition> additions;
  std::vector<float> pushes_mps;
  for (const Portal& portal : survey.site().portals) {
    if (survey.LevelOf(portal) != level) continue;
    const auto transition = DualQuaternionf::From(TurnOf(portal), {});
    // The duct loses the pressure f (L / D) u² / 2, half at each end.
    const double diameter_m =
        2 * portal.width_m * portal.height_m / (portal.width_m + portal.height_m);
    const auto drag = static_cast<float>(kDuctFriction * portal.length_m / diameter_m / 4);
    for (const auto& [pair, area] : PairCells(survey, whole, portal)) {
      const std::pair cells(graph.map.StoredAt(whole.PlaceOf(pair.first)),
                            graph.map.StoredAt(whole.PlaceOf(pair.second)));
      graph.connections.push_back(
          {cells.first, cells.second, transition, area, Cast<float>(portal.to.facing)});
      pushes_mps.push_back(portal.push_mps);
      for (const CellIndex cell : {cells.first, cells.second}) {
        additions[cell].area += area;
        additions[cell].drag += drag * area;
      }
    }
  }
  Reshape(additions, graph);
  AddPushes(graph, pushes_mps);
}

}  // namespace leeward
