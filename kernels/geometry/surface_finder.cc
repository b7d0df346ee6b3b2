#include "kernels/geometry/surface_finder.h"

#include "kernels/geometry/nearest.h"

namespace leeward {
namespace {

// How far from a side it looks for air and for matter. No solid is thinner than twice this.
constexpr double kProbeM = 4e-4;
constexpr double kAlike = 0.7;  // A cosine.

}  // namespace

SurfaceFinder::SurfaceFinder(const StaticScene& scene, const Bounds& reach_m)
    : ground_(scene.ground), near_(scene.solids.Overlapping(reach_m)) {
  std::erase_if(
      near_, [](const PlacedSolid* placed) { return placed->solid().role == Solid::Role::kDrag; });
  std::ranges::reverse(near_);
}

bool SurfaceFinder::has_hollows() const {
  return std::ranges::any_of(near_, &PlacedSolid::is_hollow);
}

// A mesh that is not a hollow is only its triangles.
bool SurfaceFinder::IsMatter(const Vec3d& at_m) const {
  for (const PlacedSolid* placed : near_) {
    const bool hollow = placed->is_hollow();
    if ((hollow || !placed->is_mesh()) && placed->bounds().Overlaps({at_m, at_m}) &&
        placed->Encloses(at_m))
      return !hollow;
  }
  return ground_ && at_m.z < ground_(at_m.x, at_m.y);
}

bool SurfaceFinder::Parts(const Vec3d& point_m, const Vec3d& normal) const {
  return IsMatter(point_m - normal * kProbeM) && !IsMatter(point_m + normal * kProbeM);
}

std::span<const Wall> SurfaceFinder::Around(const Vec3d& at_m, double reach_m,
                                            std::span<const PlacedSolid* const> solids) {
  at_m_ = at_m;
  reach_m_ = reach_m;
  in_matter_ = IsMatter(at_m);
  found_.clear();
  for (const PlacedSolid* placed : solids) {
    if (!placed->bounds().Grown(reach_m).Overlaps({at_m, at_m})) continue;
    const BasicShape<double>& shape = placed->solid().shape;
    const Vec3d own = placed->to_own()(at_m);
    if (placed->is_mesh()) {
      AddTriangles(*placed);
    } else if (placed->is_box()) {
      for (int side = 0; side < 6; ++side) {
        Vec3d foot = own, outward;
        outward[side / 2] = side % 2 == 0 ? -1 : 1;
        foot[side / 2] = outward[side / 2] * shape.half_size[side / 2];
        AddSide(*placed, foot, outward);
      }
    } else {
      const Vec3d core{0, 0, Clamp(own.z, -shape.half_size.z, shape.half_size.z)};
      AddSide(*placed, core + Normalized(own - core) * shape.radius, own - core);
    }
  }
  std::ranges::stable_sort(found_, {}, [](const Wall& wall) { return Abs(wall.distance_m); });
  kept_.clear();
  for (const Wall& wall : found_) {
    const auto rivals = [&](const Wall& other) {
      return Dot(other.normal, wall.normal) > kAlike ||
             (other.distance_m < 0 && wall.distance_m < 0);
    };
    if (std::ranges::none_of(kept_, rivals)) kept_.push_back(wall);
  }
  return kept_;
}

void SurfaceFinder::AddSide(const PlacedSolid& placed, const Vec3d& own_point,
                            const Vec3d& own_outward) {
  const Affine& to_own = placed.to_own();
  const Vec3d normal = Normalized(Vec3d{Dot(to_own.x, own_outward), Dot(to_own.y, own_outward),
                                        Dot(to_own.z, own_outward)}) *
                       (placed.is_hollow() ? -1.0 : 1.0);
  const Vec3d point_m = placed.solid().placement(own_point);
  const double distance_m = Dot(normal, at_m_ - point_m);
  if (distance_m < reach_m_ && (in_matter_ || distance_m >= 0) && Parts(point_m, normal))
    found_.push_back({normal, distance_m});
}

void SurfaceFinder::AddTriangles(const PlacedSolid& placed) {
  const std::span later(near_.begin(), std::ranges::find(near_, &placed));
  const Bounds reach = placed.to_own()(Bounds{at_m_, at_m_}.Grown(reach_m_));
  placed.solid().mesh->tree().ForEach(reach, [&](uint32_t index) {
    const Vec3d point_m = NearestOn(placed.triangle(index), at_m_);
    const double sign = placed.is_hollow() && in_matter_ ? -1 : 1,
                 distance_m = Length(at_m_ - point_m);
    const Vec3d normal = Normalized(at_m_ - point_m) * sign;
    const auto cuts = [&](const PlacedSolid* other) {
      return other->is_hollow() && other->Encloses(point_m);
    };
    if (distance_m > 0 && distance_m < reach_m_ &&
        (placed.is_hollow() ? Parts(point_m, normal) : std::ranges::none_of(later, cuts)))
      found_.push_back({normal, sign * distance_m});
  });
}

}  // namespace leeward
