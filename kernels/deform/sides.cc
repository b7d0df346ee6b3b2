#include "kernels/deform/sides.h"

#include <algorithm>
#include <map>
#include <set>

#include "kernels/deform/facets.h"

namespace leeward::deform {
namespace {

// Cosines of how far an edge, and a face, may look away from the side.
constexpr float kEdgeFacing = 0.8f, kFaceFacing = 0.9f;
// The sine of that of a sheet which still has such a side.
constexpr float kLeastPitch = 0.1f;
// Of the model's depth: how long a stretch of edge may look elsewhere, and how far in a face may
// be.
constexpr float kNotch = 0.15f;

// An edge of one triangle, or a face of one tetrahedron.
struct Outer {
  std::array<int, 3> corners{-1, -1, -1};  // In order. An edge's first is -1.
  float facing = 0;
};

std::vector<Outer> OuterFacets(const Model& model, const Vec3f& outward) {
  std::vector<Outer> facets;
  ForEachFacet(model, [&](std::span<const Facet> sharers) {
    if (sharers.size() > 1) return;
    const std::array<int, 3>& corners = sharers[0].key;
    const int inner = model.elements[sharers[0].element][sharers[0].corner];
    const auto from_last = [&](int vertex) {
      return model.vertices[vertex].rest_m - model.vertices[corners[2]].rest_m;
    };
    const Vec3f along = from_last(corners[1]), inward = from_last(inner);
    const Vec3f normal =
        Normalized(Cross(along, corners[0] < 0 ? Cross(along, inward) : from_last(corners[0])));
    float facing = Dot(normal, outward) * (Dot(normal, inward) > 0 ? -1.0f : 1.0f);
    // An edge can look only along its sheet, which may be pitched.
    if (corners[0] < 0)
      facing /= std::max(Length(Cross(Normalized(Cross(along, inward)), outward)), kLeastPitch);
    facets.push_back({corners, facing});
  });
  return facets;
}

// Follows the rim both ways from each vertex that is held, until it turns away for good.
void AddEdge(const Model& model, const std::vector<Outer>& rim, float notch_m,
             std::set<int>& held) {
  std::multimap<int, const Outer*> at;
  for (const Outer& edge : rim) at.insert({{edge.corners[1], &edge}, {edge.corners[2], &edge}});
  struct Walk {
    int vertex;
    float astray_m = 0;
    std::vector<int> passed;  // Since the last edge that faced the side.
  };
  std::vector<Walk> walks;
  walks.reserve(held.size());
  for (const int vertex : held) walks.push_back({vertex});
  std::set<const Outer*> seen;
  while (!walks.empty()) {
    const Walk walk = std::move(walks.back());
    walks.pop_back();
    for (auto [next, end] = at.equal_range(walk.vertex); next != end; ++next) {
      const Outer& edge = *next->second;
      if (!seen.insert(&edge).second) continue;
      Walk on = walk;
      on.vertex = edge.corners[1] + edge.corners[2] - walk.vertex;
      on.passed.push_back(on.vertex);
      on.astray_m += Length(model.vertices[on.vertex].rest_m - model.vertices[walk.vertex].rest_m);
      if (edge.facing > kEdgeFacing) {
        held.insert(on.passed.begin(), on.passed.end());
        on = {on.vertex};
      }
      if (on.astray_m < notch_m) walks.push_back(std::move(on));
    }
  }
}

std::pair<float, float> ReachOf(const Model& model, const Vec3f& outward) {
  const auto reach = [&](const Vertex& vertex) { return Dot(vertex.rest_m, outward); };
  const auto [inmost, outmost] = std::ranges::minmax(model.vertices, {}, reach);
  return {reach(inmost), reach(outmost)};
}

}  // namespace

std::vector<int> Outermost(const Model& model, const Vec3f& outward) {
  const auto [least_m, most_m] = ReachOf(model, outward);
  std::vector<int> found;
  for (int index = 0; index < std::ssize(model.vertices); ++index) {
    if (Dot(model.vertices[index].rest_m, outward) >= std::lerp(most_m, least_m, 1e-3f))
      found.push_back(index);
  }
  return found;
}

std::vector<int> WholeSide(const Model& model, const Vec3f& outward) {
  const std::vector<int> outermost = Outermost(model, outward);
  std::set<int> held(outermost.begin(), outermost.end());
  const auto [least_m, most_m] = ReachOf(model, outward);
  const float notch_m = kNotch * (most_m - least_m);
  const std::vector<Outer> facets = OuterFacets(model, outward);
  const auto is_near = [&, most_m = most_m](int vertex) {
    return vertex < 0 || Dot(model.vertices[vertex].rest_m, outward) > most_m - notch_m;
  };
  // A curtain's tabs, or a stool's feet, are apart.
  for (const Outer& facet : facets) {
    if (facet.facing > kFaceFacing && std::ranges::all_of(facet.corners, is_near) &&
        (model.corners == 4 ||
         Dot(model.vertices[facet.corners[1]].rest_m, outward) > most_m - notch_m / 8)) {
      held.insert(facet.corners.begin() + (model.corners == 4 ? 0 : 1), facet.corners.end());
    }
  }
  if (model.corners == 3) AddEdge(model, facets, notch_m, held);
  return {held.begin(), held.end()};
}

}  // namespace leeward::deform
