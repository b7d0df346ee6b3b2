#include "kernels/deform/structure.h"

#include <map>
#include <queue>
#include <span>

#include "kernels/deform/facets.h"

namespace leeward::deform {
namespace {

// Of the usual edge. A vertex can pass through the middle of a square at 0.71.
constexpr float kThickness = 0.85f;

float RestLength(const Model& model, int a, int b) {
  return Length(model.vertices[a].rest_m - model.vertices[b].rest_m);
}

int Opposite(const Model& model, const Facet& facet) {
  return model.elements[facet.element][facet.corner];
}

// An edge that is much the longest of both its triangles is a quad's diagonal. It and the other
// diagonal resist shear, and the span across any other edge resists bending.
std::vector<Edge> ClothEdges(const Model& model, const Params& params) {
  std::vector<Edge> edges;
  ForEachFacet(model, [&](std::span<const Facet> sides) {
    const int a = sides[0].key[1], b = sides[0].key[2];
    const float rest_m = RestLength(model, a, b);
    const bool diagonal =
        sides.size() == 2 && std::ranges::all_of(sides, [&](const Facet& side) {
          const int far = Opposite(model, side);
          return std::pow(RestLength(model, a, far), 2) + std::pow(RestLength(model, b, far), 2) <
                     1.2 * rest_m * rest_m &&
                 Max(RestLength(model, a, far), RestLength(model, b, far)) < rest_m;
        });
    edges.push_back({a, b, rest_m, diagonal ? params.shear : params.stretch, true});
    if (sides.size() != 2 || (!diagonal && params.bend == kNever)) return;
    const int c = Opposite(model, sides[0]), d = Opposite(model, sides[1]);
    if (RestLength(model, c, d) > 0)
      edges.push_back({c, d, RestLength(model, c, d), diagonal ? params.shear : params.bend});
  });
  return edges;
}

std::vector<Edge> ChainEdges(const Model& model, const Params& params) {
  std::vector<Edge> edges;
  for (const Element& link : model.elements) {
    const float rest_m = model.MeasureOf(link);
    if (params.scheme.method != Method::kFollowTheLeader)
      edges.push_back({link[0], link[1], rest_m, params.stretch * rest_m, true});
  }
  ForEachFacet(model, [&](std::span<const Facet> sides) {
    if (sides.size() != 2 || params.bend == kNever) return;
    const int a = Opposite(model, sides[0]), b = Opposite(model, sides[1]);
    edges.push_back({a, b, RestLength(model, a, b), params.bend});
  });
  return edges;
}

// An even truss has the modulus Σ k L² / 6 V, so each tetrahedron gives each edge k = E V / L².
std::vector<Edge> TrussEdges(const Model& model, const Params& params) {
  std::map<std::pair<int, int>, float> volumes_m3;
  for (const Element& tet : model.elements) {
    for (int a = 0; a < 4; ++a) {
      for (int b = 0; b < a; ++b) volumes_m3[std::minmax(tet[a], tet[b])] += model.MeasureOf(tet);
    }
  }
  std::vector<Edge> edges;
  for (const auto& [ends, volume_m3] : volumes_m3) {
    const float rest_m = RestLength(model, ends.first, ends.second);
    edges.push_back(
        {ends.first, ends.second, rest_m, rest_m * rest_m / (params.youngs_pa * volume_m3), true});
  }
  return edges;
}

std::vector<Element> OuterFaces(const Model& model) {
  constexpr int kFaces[4][3] = {{1, 2, 3}, {0, 3, 2}, {0, 1, 3}, {0, 2, 1}};
  std::vector<Element> faces;
  ForEachFacet(model, [&](std::span<const Facet> sides) {
    const Element& tet = model.elements[sides[0].element];
    const auto& [a, b, c] = kFaces[sides[0].corner];
    if (sides.size() == 1) faces.push_back({tet[a], tet[b], tet[c]});
  });
  return faces;
}

// Calls `visit(vertex, source, length_m)` for each vertex that edges join to one of the sources,
// with the nearest of those and the length of the shortest path from it.
template <class Visit>
void ForEachPath(const Model& model, const std::vector<Edge>& edges, bool with_spans,
                 std::span<const int> sources, const Visit& visit) {
  std::vector<std::vector<std::pair<int, float>>> next(model.vertices.size());
  for (const Edge& edge : edges) {
    if (!edge.can_tear && !with_spans) continue;
    next[edge.a].emplace_back(edge.b, edge.rest_m);
    next[edge.b].emplace_back(edge.a, edge.rest_m);
  }
  using Path = std::tuple<double, int, int>;  // Its length, its end and its source.
  std::priority_queue<Path, std::vector<Path>, std::greater<>> paths;
  for (const int source : sources) paths.emplace(0, source, source);
  std::vector<bool> reached(next.size());
  while (!paths.empty()) {
    const auto [length_m, end, source] = paths.top();
    paths.pop();
    if (reached[end]) continue;
    reached[end] = true;
    visit(end, source, static_cast<float>(length_m));
    for (const auto& [other, step_m] : next[end]) {
      if (!reached[other]) paths.emplace(length_m + step_m, other, source);
    }
  }
}

// Long-range attachments (Kim, Chentanez and Müller-Fischer, 2012). A tether's length is that of
// the shortest path along edges, which is never less than the way through the material.
//
// One to the nearest pin leaves a sail free to stretch between its pins, so a sail has one to each
// of its corners too. Those must be taut, and so are straight where a path only zigzags.
std::vector<Edge> Tethers(const Model& model, const std::vector<Edge>& edges,
                          const std::vector<Sail>& sails) {
  constexpr float kMostZigzag = 1.25f;
  std::vector<Edge> tethers;
  std::vector<int> sources;
  for (int index = 0; index < std::ssize(model.vertices); ++index) {
    if (model.vertices[index].pin >= 0) sources.push_back(index);
  }
  ForEachPath(model, edges, false, sources, [&](int vertex, int pin, float length_m) {
    if (vertex != pin) tethers.push_back({vertex, pin, length_m});
  });
  for (int rank = 0; rank < kMostSailCorners && !sails.empty(); ++rank) {
    sources.clear();
    for (const Sail& sail : sails) {
      if (rank < std::ssize(sail.corners)) sources.push_back(sail.corners[rank]);
    }
    ForEachPath(model, edges, true, sources, [&](int vertex, int corner, float length_m) {
      if (model.vertices[vertex].pin >= 0) return;
      const float straight_m = RestLength(model, vertex, corner);
      tethers.push_back({.a = vertex,
                         .b = corner,
                         .rest_m = length_m < kMostZigzag * straight_m ? straight_m : length_m,
                         .colour = 1 + rank});
    });
  }
  return tethers;
}

// Greedily: each constraint takes the first colour that none of its free vertices has.
class Palette {
 public:
  explicit Palette(const Model& model) : model_(model), used_(model.vertices.size()) {}

  int Take(std::span<const int32_t> vertices) {
    size_t colour = 0;
    const auto has_it = [&](int vertex) {
      return colour < used_[vertex].size() && used_[vertex][colour];
    };
    while (std::ranges::any_of(vertices, has_it)) ++colour;
    for (const int vertex : vertices) {
      if (model_.vertices[vertex].pin >= 0) continue;
      used_[vertex].resize(std::max(used_[vertex].size(), colour + 1));
      used_[vertex][colour] = true;
    }
    return static_cast<int>(colour);
  }

 private:
  const Model& model_;
  std::vector<std::vector<bool>> used_;
};

}  // namespace

Structure::Structure(const Model& model, const Params& params)
    : masses_kg(model.vertices.size()),
      skin(model.corners == 4 ? OuterFaces(model) : model.elements) {
  for (const Element& element : model.elements) {
    const float share_kg =
        params.density * model.MeasureOf(element) / static_cast<float>(model.corners);
    for (int corner = 0; corner < model.corners; ++corner) masses_kg[element[corner]] += share_kg;
  }
  masses_kg[params.end_vertex] += params.end_kg;
  for (const float kg : masses_kg) mass_kg += kg;

  if (model.corners == 2) edges = ChainEdges(model, params);
  if (model.corners == 3) {
    edges = ClothEdges(model, params);
    skin = WoundAlike(model);
    sails = SailsOf(model, skin);
  }
  if (model.corners == 4 && params.elasticity == Elasticity::kVolume)
    edges = TrussEdges(model, params);
  if (params.long_range) tethers = Tethers(model, edges, sails);
  std::erase_if(edges, [&](const Edge& edge) {
    return model.vertices[edge.a].pin >= 0 && model.vertices[edge.b].pin >= 0;
  });
  Palette edge_palette(model), tet_palette(model);
  for (Edge& edge : edges) edge.colour = edge_palette.Take(std::array{edge.a, edge.b});
  if (model.corners == 4 && params.elasticity != Elasticity::kShapeMatching &&
      !params.scheme.has_springs()) {
    for (const Element& tet : model.elements) tet_colours.push_back(tet_palette.Take(tet));
  }

  std::vector<float> lengths_m;
  const int skin_corners = std::min(model.corners, 3);
  for (const Element& face : skin) {
    shown.insert(shown.end(), face.begin(), face.begin() + skin_corners);
    std::array<float, 3> sides_m{};
    for (int corner = 0; corner < 3; ++corner)
      sides_m[corner] =
          RestLength(model, face[corner % skin_corners], face[(corner + 1) % skin_corners]);
    std::ranges::sort(sides_m);
    lengths_m.push_back(sides_m[1]);
  }
  std::ranges::sort(shown);
  shown.erase(std::ranges::unique(shown).begin(), shown.end());
  std::ranges::sort(lengths_m);
  thickness_m = Max(kThickness * lengths_m[lengths_m.size() * 9 / 10], 2 * params.radius_m);
}

// By Gershgorin's theorem. It is exact for one mass on one spring.
double Structure::TopFrequencySquared(const Model& model) const {
  const auto inverse = [&](int vertex) {
    return model.vertices[vertex].pin < 0 ? 1.0 / masses_kg[vertex] : 0;
  };
  std::vector<double> sums(masses_kg.size());
  for (const Edge& edge : edges) {
    const double both = std::sqrt(inverse(edge.a) * inverse(edge.b));
    for (const int end : {edge.a, edge.b}) sums[end] += (inverse(end) + both) / edge.compliance;
  }
  return std::ranges::max(sums);
}

}  // namespace leeward::deform
