#include "kernels/surface/fragments.h"

#include <absl/container/inlined_vector.h>

#include "kernels/mesh/weld.h"
#include "kernels/status.h"

namespace leeward::surface {
namespace {

constexpr double kFarthestUv = 1000, kMostFragments = 6e6;
// In texels. A corner this near a texel's edge is on it.
constexpr double kSlack = 1e-7;
constexpr double kBackToBack = 0.9999;  // A cosine.
constexpr double kLevelRadians = 0.3;
constexpr int kMostAtAnEdge = 16;

// In texels, with z at 0.
using Corners = std::array<Vec3d, 3>;
using Polygon = absl::InlinedVector<Vec3d, 8>;

Corners PlacesOf(const Triangles& mesh, size_t triangle) {
  const auto& [a, b, c] = mesh.corners[triangle];
  return {mesh.vertices[a], mesh.vertices[b], mesh.vertices[c]};
}

Corners TexelsOf(const Triangles& mesh, size_t triangle, int resolution) {
  const auto at = [&](const Vec2d& uv) { return Vec3d{uv.x, uv.y, 0} * (1.0 * resolution); };
  const auto& [a, b, c] = mesh.uvs[triangle];
  return {at(a), at(b), at(c)};
}

Vec3d AreaOf(const Corners& at) { return Cross(at[1] - at[0], at[2] - at[0]) / 2.0; }

double PerimeterOf(const Corners& at) {
  return Length(at[1] - at[0]) + Length(at[2] - at[1]) + Length(at[0] - at[2]);
}

bool IsFlat(const Corners& at) { return Length(AreaOf(at)) <= 1e-8 * std::pow(PerimeterOf(at), 2); }

// Keeps the side on which `sign * (point[axis] - limit)` is not negative.
Polygon Clip(const Polygon& polygon, int axis, double limit, double sign) {
  Polygon kept;
  for (size_t i = 0; i < polygon.size(); ++i) {
    const Vec3d &a = polygon[i], &b = polygon[(i + 1) % polygon.size()];
    const double from = sign * (a[axis] - limit), to = sign * (b[axis] - limit);
    if (from >= 0) kept.push_back(a);
    if (from * to < 0) kept.push_back(a + (b - a) * (from / (from - to)));
  }
  return kept;
}

Polygon Band(const Polygon& polygon, int axis, int index) {
  return Clip(Clip(polygon, axis, index, 1), axis, index + 1, -1);
}

struct Span {
  double low = HUGE_VAL, high = -HUGE_VAL;

  void Add(double value) { *this = {std::min(low, value), std::max(high, value)}; }
  double Within(int index) const {
    return std::min(high, index + 1.0) - std::max(low, 1.0 * index);
  }
  int first() const { return static_cast<int>(std::floor(low + kSlack)); }
  int count() const { return std::max(static_cast<int>(std::ceil(high - kSlack)) - first(), 1); }
};

// Along the line on which `axis` is `value`.
Span Crossing(const Corners& at, int axis, double value) {
  Span span;
  for (int i = 0; i < 3; ++i) {
    const Vec3d &a = at[i], &b = at[(i + 1) % 3];
    if ((a[axis] - value) * (b[axis] - value) > 0 || a[axis] == b[axis]) continue;
    span.Add(std::lerp(a[1 - axis], b[1 - axis], (value - a[axis]) / (b[axis] - a[axis])));
  }
  return span;
}

class Cutter {
 public:
  Cutter(const Triangles& mesh, int resolution) : mesh_(mesh), resolution_(resolution) {}

  Fragments Cut() && {
    const std::vector<uint32_t> welded = Weld(mesh_.vertices);
    std::vector<Edge> edges;
    for (int triangle = 0; triangle < std::ssize(mesh_.corners); ++triangle) {
      cut_.frames.emplace_back();
      first_rows_.push_back(static_cast<int>(rows_.size()));
      const auto end = [&](int corner) { return welded[mesh_.corners[triangle][corner % 3]]; };
      if (IsFlat(PlacesOf(mesh_, triangle)) || end(0) == end(1) || end(1) == end(2) ||
          end(2) == end(0))
        continue;
      CutTriangle(triangle);
      for (int corner = 0; corner < 3; ++corner)
        edges.push_back({std::minmax({end(corner), end(corner + 1)}), triangle, corner,
                         end(corner) > end(corner + 1)});
    }
    first_rows_.push_back(static_cast<int>(rows_.size()));
    cut_.pieces = Partition(cut_.fragments.size());
    JoinTriangles(std::move(edges));
    return std::move(cut_);
  }

 private:
  struct Row {
    int y, first_x, count, first_fragment;
  };
  struct Edge {
    std::pair<uint32_t, uint32_t> ends;
    int triangle, corner;
    bool reversed;
  };
  // An edge as one triangle has it, from its lower vertex to its higher.
  struct Side {
    int triangle;
    Vec3d start, run;  // In texels.
    Vec3d outward;
    double length_m, width_m;
    double winding;  // Of its UVs. Its sign tells on which hand of the run the triangle is.
  };

  void CutTriangle(int triangle) {
    const Corners at_m = PlacesOf(mesh_, triangle), at = TexelsOf(mesh_, triangle, resolution_);
    TexelFrame& frame = cut_.frames.back();
    frame.normal = Normalized(AreaOf(at_m));
    const Span ys{std::min({at[0].y, at[1].y, at[2].y}), std::max({at[0].y, at[1].y, at[2].y})};
    if (IsFlat(at)) {
      rows_.push_back(
          {ys.first(), Span{at[0].x}.first(), 1, static_cast<int>(cut_.fragments.size())});
      cut_.fragments.push_back({rows_.back().first_x, ys.first(), triangle, 0,
                                static_cast<float>(Length(AreaOf(at_m))),
                                Cast<float>((at_m[0] + at_m[1] + at_m[2]) / 3.0)});
      return;
    }
    const Vec3d b = at[1] - at[0], c = at[2] - at[0], b_m = at_m[1] - at_m[0],
                c_m = at_m[2] - at_m[0];
    frame.along_u = (b_m * c.y - c_m * b.y) / Cross(b, c).z;
    frame.along_v = (c_m * b.x - b_m * c.x) / Cross(b, c).z;
    const Vec3d origin_m = at_m[0] - frame.along_u * at[0].x - frame.along_v * at[0].y;
    for (int y = ys.first(); y < ys.first() + ys.count(); ++y) {
      CutRow(triangle, at, origin_m, y);
      AddRowFaces(triangle, at, y > ys.first());
    }
  }

  void CutRow(int triangle, const Corners& at, const Vec3d& origin_m, int y) {
    const TexelFrame& frame = cut_.frames[triangle];
    const double texel_m2 = Length(Cross(frame.along_u, frame.along_v));
    const Polygon band = Band({at.begin(), at.end()}, 1, y);
    Span xs;
    for (const Vec3d& corner : band) xs.Add(corner.x);
    if (band.empty()) xs.Add(at[0].x);
    const Span below = Crossing(at, 1, y), above = Crossing(at, 1, y + 1);
    rows_.push_back({y, xs.first(), xs.count(), static_cast<int>(cut_.fragments.size())});
    for (int x = xs.first(); x < xs.first() + xs.count(); ++x) {
      double share = 1;
      Vec3d centre{x + 0.5, y + 0.5, 0};
      if (below.Within(x) < 1 || above.Within(x) < 1) {
        const Polygon piece = Band(band, 0, x);
        Vec3d moment;
        share = 0;
        for (size_t i = 2; i < piece.size(); ++i) {
          const double area = Length(AreaOf({piece[0], piece[i - 1], piece[i]}));
          share += area;
          moment += (piece[0] + piece[i - 1] + piece[i]) * (area / 3);
        }
        centre = share > 0 ? moment / share : at[0];
      }
      cut_.fragments.push_back(
          {x, y, triangle, static_cast<float>(share), static_cast<float>(share * texel_m2),
           Cast<float>(origin_m + frame.along_u * centre.x + frame.along_v * centre.y)});
    }
  }

  // Those within the last row, and those between it and the one before.
  void AddRowFaces(int triangle, const Corners& at, bool has_row_before) {
    const TexelFrame& frame = cut_.frames[triangle];
    const Vec3d area = Cross(frame.along_u, frame.along_v);
    const auto adder = [&](const Vec3d& across_m) {
      const double side_m = Length(across_m), width_m = Length(area) / side_m;
      return [=, this](int from, int to, double share) {
        if (share <= 0) return;
        cut_.faces.push_back({from, to, Cast<float>(across_m * share),
                              static_cast<float>(side_m * share), static_cast<float>(width_m)});
      };
    };
    const auto eastward = adder(Cross(frame.along_v, Normalized(area)));
    const auto northward = adder(Cross(Normalized(area), frame.along_u));
    const Row& row = rows_.back();
    const Span below = Crossing(at, 1, row.y);
    for (int i = 0; i < row.count; ++i) {
      const int x = row.first_x + i, fragment = row.first_fragment + i;
      if (i > 0) eastward(fragment - 1, fragment, Crossing(at, 0, x).Within(row.y));
      if (has_row_before) northward(In(rows_[rows_.size() - 2], x), fragment, below.Within(x));
    }
  }

  static int In(const Row& row, int x) {
    return row.first_fragment + std::clamp(x - row.first_x, 0, row.count - 1);
  }

  int FragmentAt(const Side& side, double t) const {
    const Vec3d at = side.start + side.run * t;
    const int first = first_rows_[side.triangle], last = first_rows_[side.triangle + 1] - 1;
    const int row = first + static_cast<int>(std::floor(at.y)) - rows_[first].y;
    return In(rows_[std::clamp(row, first, last)], static_cast<int>(std::floor(at.x)));
  }

  Side SideOf(const Edge& edge) const {
    const Corners at_m = PlacesOf(mesh_, edge.triangle);
    const Corners at = TexelsOf(mesh_, edge.triangle, resolution_);
    const int from = (edge.corner + (edge.reversed ? 1 : 0)) % 3;
    const int to = (edge.corner + (edge.reversed ? 0 : 1)) % 3, third = (edge.corner + 2) % 3;
    const TexelFrame& frame = cut_.frames[edge.triangle];
    const Vec3d run = at[to] - at[from], run_m = at_m[(edge.corner + 1) % 3] - at_m[edge.corner];
    const double length_m = Length(run_m);
    const double width_m = Length(Cross(frame.along_u, frame.along_v)) * Length(run) / length_m;
    return {edge.triangle,
            at[from],
            run,
            Cross(run_m, frame.normal) / length_m,
            length_m,
            width_m,
            width_m > 0 ? Cross(run, at[third] - at[from]).z : 0};
  }

  void JoinTriangles(std::vector<Edge> edges) {
    std::ranges::stable_sort(edges, {}, &Edge::ends);
    Partition charts(cut_.frames.size());
    for (auto first = edges.begin(), last = first; first != edges.end(); first = last) {
      while (last != edges.end() && last->ends == first->ends && last - first < kMostAtAnEdge)
        ++last;
      JoinAtEdge({first, last}, charts);
    }
    for (int triangle = 0; triangle < std::ssize(cut_.frames); ++triangle)
      cut_.frames[triangle].chart = charts.Find(triangle);
  }

  // Liquid on a triangle's front goes on to the next front that it meets around the edge. Two faces
  // that are back to back, as those of a two-sided sheet are, meet last, and in an open edge.
  void JoinAtEdge(std::span<const Edge> edges, Partition& charts) {
    absl::InlinedVector<Side, 2> sides;
    for (const Edge& edge : edges) sides.push_back(SideOf(edge));
    absl::InlinedVector<std::tuple<double, size_t, size_t>, 1> pairs;
    for (size_t i = 0; i < sides.size(); ++i) {
      for (size_t j = 0; j < i; ++j) {
        const double along = Dot(sides[i].outward, sides[j].outward);
        if (along > kBackToBack) continue;
        const double angle =
            std::atan2(Dot(cut_.frames[sides[i].triangle].normal, sides[j].outward), -along);
        // Fronts that face each other's wedge run along their edge in opposite ways.
        pairs.emplace_back(edges[i].reversed != edges[j].reversed ? angle : 10 + Abs(angle), i, j);
      }
    }
    std::ranges::sort(pairs);
    absl::InlinedVector<bool, 2> joined(sides.size());
    // One that is left without a partner branches off a front that it faces or is level with.
    for (const bool branching : {false, true}) {
      for (const auto& [angle, i, j] : pairs) {
        if (branching ? angle > kLevelRadians || (joined[i] && joined[j]) : joined[i] || joined[j])
          continue;
        joined[i] = joined[j] = true;
        const Side &one = sides[i], &other = sides[j];
        const bool runs_on = Length(one.start - other.start) + Length(one.run - other.run) < 1e-3 &&
                             one.winding * other.winding < 0;
        if (runs_on) charts.Join(one.triangle, other.triangle);
        Stitch(one, other, false, runs_on);
      }
    }
    for (size_t i = 0; i < sides.size(); ++i) {
      if (!joined[i]) Stitch(sides[i], sides[i], true, false);
    }
  }

  // Each stretch of the edge between two crossings of a texel's edge, on either side, is a face.
  void Stitch(const Side& one, const Side& other, bool open, bool runs_on) {
    std::vector<double> stops{0, 1};
    for (const Side* side : {&one, &other}) {
      for (int axis = 0; axis < 2; ++axis) {
        const double start = side->start[axis], run = side->run[axis];
        for (auto line = static_cast<int>(std::floor(std::min(start, start + run))) + 1;
             line < std::max(start, start + run); ++line)
          stops.push_back((line - start) / run);
      }
    }
    std::ranges::sort(stops);
    const Vec3d across = open ? one.outward : (one.outward - other.outward) / 2.0;
    for (size_t i = 1; i < stops.size(); ++i) {
      const double length_m = one.length_m * (stops[i] - stops[i - 1]);
      if (length_m < 1e-9 * one.length_m) continue;
      const double middle = (stops[i] + stops[i - 1]) / 2;
      const int from = FragmentAt(one, middle), to = FragmentAt(other, middle);
      const Fragment &a = cut_.fragments[from], &b = cut_.fragments[to];
      if (runs_on && a.x == b.x && a.y == b.y) {
        cut_.pieces.Join(from, to);
        continue;
      }
      cut_.faces.push_back({from, open ? kNowhere : to, Cast<float>(across * length_m),
                            static_cast<float>(length_m),
                            static_cast<float>((one.width_m + other.width_m) / 2)});
    }
  }

  const Triangles& mesh_;
  const int resolution_;
  Fragments cut_;
  std::vector<Row> rows_;
  std::vector<int> first_rows_;  // Of each triangle, and one past the last.
};

}  // namespace

absl::StatusOr<int64_t> CountFragments(const Triangles& mesh, int resolution) {
  int64_t missing = std::ssize(mesh.corners) - std::ssize(mesh.uvs);
  double count = 0, area_m2 = 0, unmapped_m2 = 0;
  for (size_t triangle = 0; triangle < mesh.uvs.size(); ++triangle) {
    const Corners at = TexelsOf(mesh, triangle, resolution), at_m = PlacesOf(mesh, triangle);
    if (!IsFinite(at[0] + at[1] + at[2])) {
      ++missing;
      continue;
    }
    for (const Vec2d& uv : mesh.uvs[triangle]) {
      if (std::max(std::abs(uv.x), std::abs(uv.y)) <= kFarthestUv) continue;
      return Invalid("a UV is (%g, %g), and must be within %g of 0; unwrap the mesh again", uv.x,
                     uv.y, kFarthestUv);
    }
    count += Length(AreaOf(at)) + PerimeterOf(at) + 1;
    if (IsFlat(at_m)) continue;
    area_m2 += Length(AreaOf(at_m));
    if (IsFlat(at)) unmapped_m2 += Length(AreaOf(at_m));
  }
  if (missing > 0) {
    return Invalid("%d of its %d triangles have no UVs; unwrap it, and export it with them",
                   missing, mesh.corners.size());
  }
  if (!(area_m2 > 1e-8 && area_m2 < 1e10))
    return Invalid("its area is %g m², and must be from 1e-8 to 1e10; check its scale", area_m2);
  if (unmapped_m2 > area_m2 / 2) {
    return Invalid("%.0f%% of it has no UVs, or UVs with no area; unwrap it",
                   100 * unmapped_m2 / area_m2);
  }
  if (count <= kMostFragments) return static_cast<int64_t>(count);
  return Invalid(
      "its UVs cover %.3g texels, and the limit is %.3g; lower the resolution, or give it UVs that "
      "do not repeat",
      count, kMostFragments);
}

Fragments CutIntoFragments(const Triangles& mesh, int resolution) {
  return Cutter(mesh, resolution).Cut();
}

}  // namespace leeward::surface
