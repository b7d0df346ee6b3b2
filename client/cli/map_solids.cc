#include "client/cli/map_solids.h"

#include <array>
#include <cmath>
#include <utility>
#include <vector>

namespace leeward::cli {
namespace {

constexpr double kLineWidth = 1.3;
// Cairo's coordinates have 24 whole bits.
constexpr double kFarthest = 2e5;

using Triangle = std::array<Vec3d, 3>;

// All wound one way, so that those that overlap do not cancel. Damaged ones are left out.
std::vector<Triangle> OnPage(const v1::SolidMesh& solid, const WindMap& map, double per_m) {
  std::vector<Triangle> triangles;
  const Vec3d origin{solid.origin_m().x() - map.low_m.x, map.high_m.y - solid.origin_m().y()};
  for (int first = 0; first + 2 < solid.indices_size(); first += 3) {
    Triangle t;
    int corners = 0;
    for (; corners < 3; ++corners) {
      const int64_t at = 3 * int64_t{solid.indices(first + corners)};
      if (at + 2 >= solid.vertices_m_size()) break;
      const float* const vertex = solid.vertices_m().data() + at;
      const Vec3d p = (origin + Vec3d{vertex[0], -vertex[1]}) * per_m;
      if (!IsFinite(p)) break;
      t[corners] = {Clamp(p.x, -kFarthest, kFarthest), Clamp(p.y, -kFarthest, kFarthest)};
    }
    if (corners < 3) continue;
    if (Cross(t[1] - t[0], t[2] - t[0]).z < 0) std::swap(t[1], t[2]);
    triangles.push_back(t);
  }
  return triangles;
}

void Trace(cairo_t* pen, const Triangle& triangle) {
  cairo_new_sub_path(pen);
  for (const Vec3d& corner : triangle) cairo_line_to(pen, corner.x, corner.y);
  cairo_close_path(pen);
}

// Strokes every triangle and then erases them all, which leaves a line round their union.
void DrawOutline(cairo_t* pen, const std::vector<Triangle>& triangles, const Vec3d& colour) {
  Vec3d low = triangles[0][0], high = low;
  for (const Triangle& triangle : triangles) {
    for (const Vec3d& p : triangle) {
      low = {std::min(low.x, p.x), std::min(low.y, p.y)};
      high = {std::max(high.x, p.x), std::max(high.y, p.y)};
    }
  }
  constexpr double kMargin = 3 * kLineWidth;
  cairo_save(pen);
  cairo_rectangle(pen, low.x - kMargin, low.y - kMargin, high.x - low.x + 2 * kMargin,
                  high.y - low.y + 2 * kMargin);
  cairo_clip(pen);
  cairo_push_group(pen);
  cairo_set_source_rgb(pen, colour.x, colour.y, colour.z);
  for (const Triangle& triangle : triangles) {
    Trace(pen, triangle);
    cairo_stroke(pen);
  }
  for (const Triangle& triangle : triangles) Trace(pen, triangle);
  cairo_set_operator(pen, CAIRO_OPERATOR_SOURCE);
  cairo_set_source_rgba(pen, colour.x, colour.y, colour.z, 0.15);
  cairo_fill(pen);
  cairo_pop_group_to_source(pen);
  cairo_paint(pen);
  cairo_restore(pen);
}

}  // namespace

void DrawSolids(cairo_t* pen, const WindMap& map, double per_m,
                std::span<const v1::SolidMesh* const> solids) {
  // None of these is a colour of speed.
  constexpr Vec3d kWall{0.02, 0.02, 0.04}, kHollow{0.95, 0.25, 0.15}, kPorous{0.55, 0.33, 0.08};
  cairo_save(pen);
  cairo_rectangle(pen, 0, 0, (map.high_m.x - map.low_m.x) * per_m,
                  (map.high_m.y - map.low_m.y) * per_m);
  cairo_clip(pen);
  cairo_set_line_width(pen, 2 * kLineWidth);
  cairo_set_line_join(pen, CAIRO_LINE_JOIN_ROUND);
  for (const v1::SolidMesh* solid : solids) {
    const std::vector<Triangle> triangles = OnPage(*solid, map, per_m);
    if (triangles.empty()) continue;
    DrawOutline(pen, triangles, solid->hollow() ? kHollow : solid->porous() ? kPorous : kWall);
  }
  cairo_restore(pen);
}

}  // namespace leeward::cli
