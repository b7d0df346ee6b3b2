#include "kernels/deform/walls.h"

#include "kernels/mesh/nearest.h"

namespace leeward::deform {
namespace {

// How far from a side it looks for air and for matter. No solid is thinner than twice this.
constexpr double kProbeM = 4e-4;
constexpr double kAlike = 0.7;  // A cosine.

bool IsHollow(const Solid& solid) { return solid.role == Solid::Role::kHollow; }

}  // namespace

WallFinder::WallFinder(std::span<const PlacedSolid* const> near,
                       std::span<const PlacedSolid* const> sided, const Ground& ground)
    : near_(near), sided_(sided), ground_(ground), to_own_(sided.size()) {
  std::ranges::transform(sided, to_own_.begin(), [](const PlacedSolid* placed) {
    return placed->solid().placement.Inverse();
  });
}

// A mesh that is not a hollow is only its triangles.
bool WallFinder::IsMatter(const Vec3d& at_m) const {
  for (const PlacedSolid* placed : near_) {
    const bool hollow = IsHollow(placed->solid());
    if ((hollow || !placed->is_mesh()) && placed->bounds().Overlaps({at_m, at_m}) &&
        placed->Encloses(at_m))
      return !hollow;
  }
  return ground_ && at_m.z < ground_(at_m.x, at_m.y);
}

bool WallFinder::Parts(const Vec3d& point_m, const Vec3d& normal) const {
  return IsMatter(point_m - normal * kProbeM) && !IsMatter(point_m + normal * kProbeM);
}

std::span<const Wall> WallFinder::Around(const Vec3d& at_m, double reach_m) {
  at_m_ = at_m;
  reach_m_ = reach_m;
  in_matter_ = IsMatter(at_m);
  found_.clear();
  for (size_t index = 0; index < sided_.size(); ++index) {
    const Solid& solid = sided_[index]->solid();
    if (!sided_[index]->bounds().Grown(reach_m).Overlaps({at_m, at_m})) continue;
    const Affine& to_own = to_own_[index];
    const Vec3d own = to_own(at_m), core{0, 0, Clamp(own.z, -solid.half_size.z, solid.half_size.z)};
    if (solid.form == Solid::Form::kMesh) AddTriangles(*sided_[index], to_own);
    if (solid.form == Solid::Form::kCapsule)
      AddSide(solid, to_own, core + Normalized(own - core) * solid.radius, own - core);
    for (int side = 0; solid.form == Solid::Form::kBox && side < 6; ++side) {
      Vec3d foot = own, outward;
      outward[side / 2] = side % 2 == 0 ? -1 : 1;
      foot[side / 2] = outward[side / 2] * solid.half_size[side / 2];
      AddSide(solid, to_own, foot, outward);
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

void WallFinder::AddSide(const Solid& solid, const Affine& to_own, const Vec3d& own_point,
                         const Vec3d& own_outward) {
  const Vec3d normal = Normalized(Vec3d{Dot(to_own.x, own_outward), Dot(to_own.y, own_outward),
                                        Dot(to_own.z, own_outward)}) *
                       (IsHollow(solid) ? -1.0 : 1.0);
  const Vec3d point_m = solid.placement(own_point);
  const double distance_m = Dot(normal, at_m_ - point_m);
  if (distance_m < reach_m_ && (in_matter_ || distance_m >= 0) && Parts(point_m, normal))
    found_.push_back({normal, distance_m});
}

void WallFinder::AddTriangles(const PlacedSolid& placed, const Affine& to_own) {
  const Solid& solid = placed.solid();
  const std::span later = near_.first(std::ranges::find(near_, &placed) - near_.begin());
  solid.mesh->tree().ForEach(to_own(Bounds{at_m_, at_m_}.Grown(reach_m_)), [&](uint32_t index) {
    const auto [a, b, c] = solid.mesh->triangle(index);
    const Vec3d point_m =
        NearestOn({solid.placement(a), solid.placement(b), solid.placement(c)}, at_m_);
    const double sign = IsHollow(solid) && in_matter_ ? -1 : 1,
                 distance_m = Length(at_m_ - point_m);
    const Vec3d normal = Normalized(at_m_ - point_m) * sign;
    const auto cuts = [&](const PlacedSolid* other) {
      return IsHollow(other->solid()) && other->Encloses(point_m);
    };
    if (distance_m > 0 && distance_m < reach_m_ &&
        (IsHollow(solid) ? Parts(point_m, normal) : std::ranges::none_of(later, cuts)))
      found_.push_back({normal, sign * distance_m});
  });
}

}  // namespace leeward::deform
