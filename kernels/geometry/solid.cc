#include "kernels/geometry/solid.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace leeward {
namespace {

using Span = std::optional<SegmentSpan>;

// The part of `span` where |from + t * along| <= half.
Span WithinSlab(Span span, double from, double along, double half) {
  if (!span) return span;
  if (along == 0) return std::abs(from) <= half ? span : std::nullopt;
  const double a = (-half - from) / along, b = (half - from) / along;
  span = {std::max(span->first, std::min(a, b)), std::min(span->last, std::max(a, b))};
  return span->first <= span->last ? span : std::nullopt;
}

Span WithinBall(const Vec3d& from, const Vec3d& along, double radius) {
  const double squared = Dot(along, along);
  const double nearest_t = squared > 0 ? -Dot(from, along) / squared : 0;
  const Vec3d nearest = from + along * nearest_t;
  const double depth = radius * radius - Dot(nearest, nearest);
  if (depth < 0) return std::nullopt;
  if (squared == 0) return SegmentSpan{};
  return WithinSlab(SegmentSpan{}, -nearest_t, 1, std::sqrt(depth / squared));
}

Span Hull(const Span& a, const Span& b) {
  if (!a || !b) return a ? a : b;
  return SegmentSpan{std::min(a->first, b->first), std::max(a->last, b->last)};
}

bool PlaneAndBoundsMeet(const Vec3d& a, const Vec3d& b, const Vec3d& c, const Bounds& box) {
  const Vec3d normal = Cross(b - a, c - a);
  return Bounds{a, a}.With(b).With(c).Overlaps(box) &&
         std::abs(Dot(normal, box.Centre() - a)) <= Dot(Magnitudes(normal), box.HalfSize());
}

// Whether any of the box is within `radius` of ± half_size.
bool Reaches(const Vec3d& half_size, double radius, const Bounds& box) {
  Vec3d gap;
  for (int axis = 0; axis < 3; ++axis) {
    gap[axis] = std::max({0.0, box.low[axis] - half_size[axis], -half_size[axis] - box.high[axis]});
  }
  return Dot(gap, gap) <= radius * radius;
}

Bounds WorldBounds(const Solid& solid) {
  const Affine& p = solid.placement;
  if (solid.mesh) return p(solid.mesh->bounds());
  const Bounds core = p(Bounds{-solid.shape.half_size, solid.shape.half_size});
  Vec3d reach;
  for (int axis = 0; axis < 3; ++axis) {
    reach[axis] = solid.shape.radius * std::hypot(p.x[axis], p.y[axis], p.z[axis]);
  }
  return {core.low - reach, core.high + reach};
}

// Of a rotation whose columns these are.
Quaternionf TurnOfAxes(const Vec3d& x, const Vec3d& y) {
  const Vec3d z = Cross(x, y);
  const Quaterniond candidates[] = {{1 + x.x + y.y + z.z, {y.z - z.y, z.x - x.z, x.y - y.x}},
                                    {y.z - z.y, {1 + x.x - y.y - z.z, x.y + y.x, z.x + x.z}},
                                    {z.x - x.z, {x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y}},
                                    {x.y - y.x, {z.x + x.z, y.z + z.y, 1 - x.x - y.y + z.z}}};
  const Quaterniond best =
      std::ranges::max(candidates, {}, [](const Quaterniond& q) { return Dot(q, q); });
  const Quaterniond unit = best * (1 / std::sqrt(Dot(best, best)));
  return {static_cast<float>(unit.w), Cast<float>(unit.v)};
}

}  // namespace

Solid Solid::Box(const Vec3d& centre, const Vec3d& size) {
  return {.shape = BasicShape<double>::Box(size), .placement = {.origin = centre}};
}

Solid Solid::Sphere(const Vec3d& centre, double radius) { return Capsule(centre, radius, 0); }

Solid Solid::Capsule(const Vec3d& centre, double radius, double length) {
  return {.shape = BasicShape<double>::Capsule(radius, length), .placement = {.origin = centre}};
}

Solid Solid::Mesh(std::shared_ptr<const TriangleMesh> mesh) { return {.mesh = std::move(mesh)}; }

Solid Solid::Hollow() const {
  Solid changed = *this;
  changed.role = Role::kHollow;
  return changed;
}

Solid Solid::Porous(double share_open) const {
  Solid changed = *this;
  changed.role = Role::kPorous;
  changed.porosity = share_open;
  return changed;
}

Solid Solid::Dragging(double per_m) const {
  Solid changed = *this;
  changed.role = Role::kDrag;
  changed.drag_per_m = per_m;
  return changed;
}

PlacedSolid::PlacedSolid(Solid solid)
    : solid_(std::move(solid)), to_own_(solid_.placement.Inverse()), bounds_(WorldBounds(solid_)) {}

Vec3d PlacedSolid::scale() const {
  const Affine& p = solid_.placement;
  return {Length(p.x), Length(p.y), Length(p.z)};
}

std::array<Vec3d, 3> PlacedSolid::triangle(size_t index) const {
  const auto [a, b, c] = solid_.mesh->triangle(index);
  return {solid_.placement(a), solid_.placement(b), solid_.placement(c)};
}

std::optional<PlacedSolid::TurnedShape> PlacedSolid::AsShape() const {
  const Vec3d by = scale(), half = solid_.shape.half_size;
  const bool even = Abs(by.x - by.y) + Abs(by.x - by.z) < 1e-3 * by.x;
  if (!is_box() && (is_mesh() || !even)) return std::nullopt;
  return TurnedShape{{Cast<float>(Vec3d{half.x * by.x, half.y * by.y, half.z * by.z}),
                      static_cast<float>(solid_.shape.radius * by.x)},
                     TurnOfAxes(solid_.placement.x / by.x, solid_.placement.y / by.y)};
}

bool PlacedSolid::Encloses(const Vec3d& point) const {
  const Vec3d local = to_own_(point);
  if (is_mesh()) return solid_.mesh->Encloses(local);
  return Reaches(solid_.shape.half_size, solid_.shape.radius, {local, local});
}

bool PlacedSolid::Touches(const Bounds& box) const {
  if (!is_mesh()) return Reaches(solid_.shape.half_size, solid_.shape.radius, to_own_(box));
  return solid_.mesh->tree().Any(to_own_(box), [&](uint32_t index) {
    const auto [a, b, c] = triangle(index);
    return PlaneAndBoundsMeet(a, b, c, box);
  });
}

double PlacedSolid::LeastWidth() const {
  const Vec3d half = solid_.shape.HalfExtents(), by = scale();
  return 2 * std::min({half.x * by.x, half.y * by.y, half.z * by.z});
}

std::optional<SegmentSpan> PlacedSolid::Inside(const Segment& segment) const {
  const Vec3d from = to_own_(segment.from);
  const Vec3d along = to_own_(segment.to) - from;
  const Vec3d& half = solid_.shape.half_size;
  if (is_box()) {
    Span span = SegmentSpan{};
    for (int axis = 0; axis < 3; ++axis) {
      span = WithinSlab(span, from[axis], along[axis], half[axis]);
    }
    return span;
  }
  const Span tube = WithinBall({from.x, from.y, 0}, {along.x, along.y, 0}, solid_.shape.radius);
  return Hull(WithinSlab(tube, from.z, along.z, half.z),
              Hull(WithinBall(from - half, along, solid_.shape.radius),
                   WithinBall(from + half, along, solid_.shape.radius)));
}

}  // namespace leeward
