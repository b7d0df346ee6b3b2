#include "kernels/deform/sails.h"

#include <map>

#include "kernels/deform/facets.h"
#include "kernels/mesh/partition.h"

namespace leeward::deform {
namespace {

// Of the side of a square with its area: corners that are nearer than this count as one, and a
// corner that is nearer to a line is on it.
constexpr float kNearShare = 0.2f;

// Each next one is the farthest from those before it, and the third the farthest from their line.
// There are none if it is not a sail.
std::vector<int> CornersOf(const Sail& piece, const Model& model) {
  std::vector<int> pinned;
  std::ranges::copy_if(piece.vertices, std::back_inserter(pinned),
                       [&](int vertex) { return model.vertices[vertex].pin >= 0; });
  if (pinned.empty()) return {};
  float area_m2 = 0;
  for (const Element& triangle : piece.triangles) area_m2 += model.MeasureOf(triangle);
  const auto at = [&](int vertex) { return model.vertices[vertex].rest_m; };
  std::vector<int> corners{
      std::ranges::max(pinned, {}, [&](int vertex) { return Length(at(vertex) - at(pinned[0])); })};
  const auto gap_m = [&](int vertex) {
    if (corners.size() == 2)
      return Length(
          Cross(at(vertex) - at(corners[0]), Normalized(at(corners[1]) - at(corners[0]))));
    float least_m = kNever;
    for (const int corner : corners) least_m = Min(least_m, Length(at(vertex) - at(corner)));
    return least_m;
  };
  while (corners.size() < kMostSailCorners) {
    const int farthest = std::ranges::max(pinned, {}, gap_m);
    if (gap_m(farthest) < kNearShare * std::sqrt(area_m2)) break;
    corners.push_back(farthest);
  }
  return corners.size() >= 3 ? corners : std::vector<int>();
}

}  // namespace

// Two that are wound alike run along their common edge in opposite ways.
std::vector<Element> WoundAlike(const Model& model) {
  std::vector<std::vector<std::pair<int, bool>>> neighbours(model.elements.size());
  ForEachFacet(model, [&](std::span<const Facet> sides) {
    if (sides.size() != 2) return;
    const auto start = [&](const Facet& side) {
      return model.elements[side.element][(side.corner + 1) % 3];
    };
    const bool unlike = start(sides[0]) == start(sides[1]);
    neighbours[sides[0].element].emplace_back(sides[1].element, unlike);
    neighbours[sides[1].element].emplace_back(sides[0].element, unlike);
  });
  std::vector<Element> triangles = model.elements;
  std::vector<bool> reached(triangles.size());
  std::vector<std::pair<int, bool>> waiting;
  for (int first = 0; first < std::ssize(triangles); ++first) {
    for (waiting.emplace_back(first, false); !waiting.empty();) {
      const auto [index, flips] = waiting.back();
      waiting.pop_back();
      if (reached[index]) continue;
      reached[index] = true;
      if (flips) std::swap(triangles[index][1], triangles[index][2]);
      for (const auto& [other, unlike] : neighbours[index])
        waiting.emplace_back(other, flips != unlike);
    }
  }
  return triangles;
}

std::vector<Sail> SailsOf(const Model& model, const std::vector<Element>& wound_alike) {
  Partition joined(model.vertices.size());
  for (const Element& triangle : wound_alike) {
    joined.Join(triangle[1], triangle[0]);
    joined.Join(triangle[2], triangle[0]);
  }
  std::map<int, Sail> pieces;
  for (int vertex = 0; vertex < std::ssize(model.vertices); ++vertex)
    pieces[joined.Find(vertex)].vertices.push_back(vertex);
  for (const Element& triangle : wound_alike)
    pieces[joined.Find(triangle[0])].triangles.push_back(triangle);
  std::vector<Sail> sails;
  for (auto& [root, piece] : pieces) {
    piece.corners = CornersOf(piece, model);
    if (!piece.corners.empty()) sails.push_back(std::move(piece));
  }
  return sails;
}

}  // namespace leeward::deform
