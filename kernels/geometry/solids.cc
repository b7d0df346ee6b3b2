#include "kernels/geometry/solids.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace leeward {
namespace {

// No two are in a simple ratio, so a line of a lattice misses the edges and diagonals of shapes
// drawn on that lattice. Each is well above the error in a vertex that was stored as a float.
constexpr Vec3d kShift{1.0471975512e-4, 0.8660254038e-4, 1.3591409142e-4};

// Surfaces this near to each other are flush: a doorway as deep as its wall leaves no skin.
constexpr double kFlushM = 2e-5;

double FlushSpan(const Segment& segment) {
  return kFlushM / std::max(Length(segment.along), kFlushM);
}

}  // namespace

// For sharp-edged openings: Idelchik, Handbook of Hydraulic Resistance (1994), diagram 4-14, as the
// Modelica Standard Library's sharpEdgedOrifice gives it.
double ScreenLoss(double porosity) {
  const double closed = 1 - porosity;
  return std::pow((closed + 0.707 * std::pow(closed, 0.375)) / porosity, 2);
}

struct Solids::Parts {
  // Whether the point is in a hollow that is `first` in the list or later.
  bool Hollowed(size_t first, const Vec3d& point) const {
    return hollows.Any(Bounds{point, point},
                       [&](uint32_t id) { return id >= first && all[id].Encloses(point); });
  }

  // Whether the hollows leave solid `id`'s surface at t.
  bool Stands(uint32_t id, const Segment& segment, double t) const {
    const double flush = FlushSpan(segment);
    return !Hollowed(id + 1, segment.At(t - flush)) && !Hollowed(id + 1, segment.At(t + flush));
  }

  // How much of `span` is inside solid `id` and left by the hollows. The span is cut wherever a
  // surface crosses it, and each piece goes as its middle does.
  double Remaining(uint32_t id, const Segment& segment, const SegmentSpan& span) const {
    const PlacedSolid& solid = all[id];
    const double flush = FlushSpan(segment);
    double remaining = 0;
    for (double first = span.first; first < span.last;) {
      double last = span.last;
      const auto cut = [&](double t) {
        if (t > first + flush && t < span.last - flush) last = std::min(last, t);
        return false;
      };
      if (solid.is_mesh()) solid.AnyCrossing(segment, cut);
      hollows.ForEach(segment, [&](uint32_t hollow) {
        if (hollow > id) all[hollow].AnyCrossing(segment, cut);
      });
      const Vec3d middle = segment.At((first + last) / 2);
      if ((!solid.is_mesh() || solid.Encloses(middle)) && !Hollowed(id + 1, middle)) {
        remaining += last - first;
      }
      first = last;
    }
    return remaining;
  }

  bool Blocks(uint32_t id, const Segment& segment) const {
    const PlacedSolid& solid = all[id];
    if (solid.is_mesh()) {
      return solid.AnyCrossing(segment, [&](double t) { return Stands(id, segment, t); });
    }
    const std::optional<SegmentSpan> span = solid.Inside(segment);
    if (!span) return false;
    if (span->last - span->first < FlushSpan(segment)) return Stands(id, segment, span->first);
    return Remaining(id, segment, *span) > 0;
  }

  // A screen takes K * u^2 / 2 of pressure, which is K / 2 of the momentum that flows through it.
  double Resistance(uint32_t id, const Segment& segment) const {
    const PlacedSolid& placed = all[id];
    const Solid& solid = placed.solid();
    const bool screen = solid.role == Solid::Role::kPorous;
    if (screen && placed.is_mesh()) {
      int crossings = 0;
      placed.AnyCrossing(segment, [&](double t) {
        if (Stands(id, segment, t)) ++crossings;
        return false;
      });
      return crossings * ScreenLoss(solid.porosity) / 2;
    }
    const std::optional<SegmentSpan> span =
        placed.is_mesh() ? SegmentSpan{} : placed.Inside(segment);
    if (!span) return 0;
    const double per_m =
        screen ? ScreenLoss(solid.porosity) / 2 / placed.LeastWidth() : solid.drag_per_m;
    return per_m * Remaining(id, segment, *span) * Length(segment.along);
  }

  std::vector<PlacedSolid> all;
  BoundsTree walls, hollows, porous;
};

Solids::Solids(std::vector<Solid> solids) {
  if (solids.empty()) return;
  auto parts = std::make_shared<Parts>();
  parts->all.reserve(solids.size());
  std::vector<BoundsTree::Item> walls, hollows, porous;
  for (uint32_t id = 0; id < solids.size(); ++id) {
    const PlacedSolid& placed = parts->all.emplace_back(std::move(solids[id]));
    const Solid::Role role = placed.solid().role;
    auto& items = role == Solid::Role::kWall     ? walls
                  : role == Solid::Role::kHollow ? hollows
                                                 : porous;
    items.push_back({placed.bounds().Grown(kFlushM), id});
  }
  parts->walls = BoundsTree(std::move(walls), 1);
  parts->hollows = BoundsTree(std::move(hollows), 1);
  parts->porous = BoundsTree(std::move(porous), 1);
  parts_ = std::move(parts);
}

std::span<const PlacedSolid> Solids::placed() const {
  if (empty()) return {};
  return parts_->all;
}

std::vector<Bounds> Solids::bounds() const {
  std::vector<Bounds> bounds;
  for (const PlacedSolid& solid : placed()) bounds.push_back(solid.bounds());
  return bounds;
}

Solids Solids::WithPanel(const Vec3d& centre, const Vec3d& half_u, const Vec3d& half_v) const {
  std::vector<Solid> solids;
  for (const PlacedSolid& solid : placed()) solids.push_back(solid.solid());
  solids.push_back(Solid::Mesh(std::make_shared<TriangleMesh>(
      Triangles{.vertices = {centre - half_u - half_v, centre + half_u - half_v,
                             centre + half_u + half_v, centre - half_u + half_v},
                .corners = {{0, 1, 2}, {0, 2, 3}}})));
  return Solids(std::move(solids));
}

std::vector<const PlacedSolid*> Solids::Overlapping(const Bounds& box) const {
  std::vector<const PlacedSolid*> found;
  if (empty()) return found;
  for (const BoundsTree* tree : {&parts_->walls, &parts_->hollows, &parts_->porous})
    tree->ForEach(box, [&](uint32_t id) { found.push_back(&parts_->all[id]); });
  std::ranges::sort(found);
  return found;
}

Solids::Nearby Solids::Near(const Bounds& box) const {
  if (empty()) return {};
  const Bounds wide = box.Grown(2 * kShift.z);
  const auto is_near = [&](uint32_t id) {
    const PlacedSolid& placed = parts_->all[id];
    if (placed.Touches(wide)) return true;
    const Solid::Role role = placed.solid().role;
    return (role == Solid::Role::kHollow || role == Solid::Role::kDrag) &&
           placed.Encloses(wide.Centre() + kShift);
  };
  return {.walls = parts_->walls.Any(wide, is_near),
          .hollows = parts_->hollows.Any(wide, is_near),
          .porous = parts_->porous.Any(wide, is_near)};
}

bool Solids::Contains(const Vec3d& point) const {
  if (empty()) return false;
  const Vec3d at = point + kShift;
  return parts_->walls.Any(Bounds{at, at}, [&](uint32_t id) {
    const PlacedSolid& solid = parts_->all[id];
    return !solid.is_mesh() && solid.Encloses(at) && !parts_->Hollowed(id + 1, at);
  });
}

bool Solids::InHollow(const Vec3d& point) const {
  return !empty() && parts_->Hollowed(0, point + kShift);
}

bool Solids::Blocks(const Vec3d& from, const Vec3d& to) const {
  if (empty()) return false;
  const Segment segment(from + kShift, to + kShift);
  return parts_->walls.Any(segment, [&](uint32_t id) { return parts_->Blocks(id, segment); });
}

double Solids::Resistance(const Vec3d& from, const Vec3d& to) const {
  if (empty()) return 0;
  const Segment segment(from + kShift, to + kShift);
  double sum = 0;
  parts_->porous.ForEach(segment, [&](uint32_t id) { sum += parts_->Resistance(id, segment); });
  return sum;
}

}  // namespace leeward
