// The crossing test is that of Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection",
// Journal of Computer Graphics Techniques 2(1), 2013.
#include "kernels/geometry/triangle_mesh.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace leeward {
namespace {

constexpr size_t kTrianglesInLeaf = 4;

// Exporters repeat a vertex along seams, so vertices are known by place and not by index.
uint64_t KeyOf(const Vec3d& vertex) {
  uint64_t key = 0;
  for (int axis = 0; axis < 3; ++axis) {
    // Adding zero makes -0 into 0.
    key = (key ^ std::bit_cast<uint64_t>(vertex[axis] + 0.0)) * 0x9E3779B97F4A7C15;
    key = (key ^ (key >> 32)) * 0xD6E8FEB86659FD93;
    key ^= key >> 32;
  }
  return key;
}

}  // namespace

TriangleMesh::TriangleMesh(Triangles triangles) : triangles_(std::move(triangles)) {
  std::vector<BoundsTree::Item> items(size());
  bounds_.low = bounds_.high = triangle(0)[0];
  for (uint32_t i = 0; i < items.size(); ++i) {
    const auto [a, b, c] = triangle(i);
    items[i] = {Bounds{a, a}.With(b).With(c), i};
    bounds_ = bounds_.With(a).With(b).With(c);
  }
  tree_ = BoundsTree(std::move(items), kTrianglesInLeaf);
  SurveyEdges();
}

// A closed surface uses each edge an even number of times: as often each way, if it faces one way.
void TriangleMesh::SurveyEdges() {
  struct Edge {
    uint64_t key;
    float length;
    int way;
  };
  std::vector<Edge> edges;
  edges.reserve(3 * size());
  for (size_t i = 0; i < size(); ++i) {
    const std::array<Vec3d, 3> corners = triangle(i);
    for (int k = 0; k < 3; ++k) {
      const Vec3d &a = corners[k], &b = corners[(k + 1) % 3];
      const uint64_t from = KeyOf(a), to = KeyOf(b);
      if (from == to) continue;
      edges.push_back({from + to, static_cast<float>(Length(b - a)), from < to ? 1 : -1});
    }
  }
  std::ranges::sort(edges, {}, &Edge::key);
  double rims = 0;
  for (size_t i = 0; i < edges.size();) {
    const Edge& edge = edges[i];
    int balance = 0;
    for (; i < edges.size() && edges[i].key == edge.key; ++i) balance += edges[i].way;
    if (balance % 2 != 0) {
      rims += edge.length;
    } else if (balance != 0) {
      faces_one_way_ = false;
    }
  }
  clearly_open_ = rims > 0.1 * Length(bounds_.high - bounds_.low);
}

std::optional<TriangleMesh::Crossing> TriangleMesh::CrossingOf(size_t index,
                                                               const Segment& segment) const {
  const std::array<Vec3d, 3> corners = triangle(index);
  // An end's side depends on that end alone, so segments that share it agree.
  const Vec3d normal = Cross(corners[1] - corners[0], corners[2] - corners[0]);
  const double before = Dot(normal, segment.from - corners[0]);
  const double after = Dot(normal, segment.to - corners[0]);
  if ((before < 0) == (after < 0)) return std::nullopt;

  // Seen along the segment, which is then the origin. A vertex's place depends on that vertex
  // alone, so triangles that share an edge agree on which side of it the origin lies.
  const Vec3d& d = segment.along;
  int w = std::abs(d.x) >= std::abs(d.y) ? 0 : 1;
  if (std::abs(d.z) > std::abs(d[w])) w = 2;
  const int u = (w + 1) % 3, v = (w + 2) % 3;
  std::array<Vec2d, 3> seen;
  for (int k = 0; k < 3; ++k) {
    const Vec3d p = corners[k] - segment.from;
    seen[k] = {p[u] * d[w] - p[w] * d[u], p[v] * d[w] - p[w] * d[v]};
  }
  bool left = false, right = false;
  for (int k = 0; k < 3; ++k) {
    const Vec2d &a = seen[k], &b = seen[(k + 1) % 3];
    left |= a.x * b.y > a.y * b.x;
    right |= a.x * b.y < a.y * b.x;
  }
  if (left == right) return std::nullopt;
  return Crossing{before / (before - after), before < 0};
}

// The winding number also serves parts that overlap, but only parity serves flipped triangles.
bool TriangleMesh::Encloses(const Vec3d& point) const {
  if (!bounds_.Overlaps({point, point})) return false;
  const double reach = 2 * Length(bounds_.high - bounds_.low);
  const auto inside_along = [&](const Vec3d& direction) {
    int winding = 0;
    AnyCrossing(Segment(point, point + direction * reach), [&](const Crossing& crossing) {
      winding += crossing.from_behind ? 1 : -1;
      return false;
    });
    return faces_one_way_ ? winding != 0 : winding % 2 != 0;
  };
  const bool first = inside_along({0.0317415, 0.0529173, 1});
  if (first == inside_along({1, 0.0713291, -0.0237719})) return first;
  return inside_along({-0.0431987, -1, 0.0191273});
}

}  // namespace leeward
