#include "kernels/grid/scenery.h"

#include "kernels/grid/field.h"
#include "kernels/grid/wall_kernels.h"

namespace leeward::grid {
namespace {

// A mesh's distance is found only this near to it.
constexpr double kMeshBand = 2;
constexpr size_t kMostWeighed = 8;

double DistanceToSegment(const Vec3d& point, const Vec3d& from, const Vec3d& to) {
  const Vec3d along = to - from;
  const double share = Clamp(Dot(point - from, along) / Max(Dot(along, along), 1e-30), 0.0, 1.0);
  return Length(point - from - along * share);
}

double DistanceToTriangle(const Vec3d& point, const Vec3d& a, const Vec3d& b, const Vec3d& c) {
  const Vec3d normal = Cross(b - a, c - a);
  const auto within = [&](const Vec3d& from, const Vec3d& to) {
    return Dot(Cross(to - from, point - from), normal) > 0;
  };
  if (within(a, b) && within(b, c) && within(c, a))
    return std::abs(Dot(point - a, Normalized(normal)));
  return std::min({DistanceToSegment(point, a, b), DistanceToSegment(point, b, c),
                   DistanceToSegment(point, c, a)});
}

class Survey {
 public:
  explicit Survey(const VolumeBox& box)
      : box_(box),
        shape_(box.cells),
        distances_(shape_.floats, kFarCells),
        owners_(shape_.floats),
        maybe_thin_(shape_.floats) {}

  void AddGround(const Scenery& scenery) {
    const double half_m = box_.cell_m / 2;
    ForEachPlace({}, {shape_.cells.x + 1, shape_.cells.y + 1, 0}, [&](Vec3i node) {
      const auto [x, y, z] = PointOf(node);
      const auto& ground = scenery.ground_m;
      const double slope = std::hypot(ground(x + half_m, y) - ground(x - half_m, y),
                                      ground(x, y + half_m) - ground(x, y - half_m)) /
                           box_.cell_m;
      const double above = (z - ground(x, y)) / box_.cell_m;
      for (; node.z <= shape_.cells.z + 1; ++node.z)
        distances_[shape_.IndexOf(node)] = Bounded((above + node.z) / std::hypot(1.0, slope));
    });
  }

  void Add(const PlacedSolid& placed, std::optional<size_t> weighed_as) {
    const bool hollow = placed.solid().role == Solid::Role::kHollow;
    if (!hollow && placed.solid().role != Solid::Role::kWall) return;
    if (!placed.bounds().Grown(kFarCells * box_.cell_m).Overlaps({box_.origin_m, box_.FarCorner()}))
      return;
    const bool weighs = weighed_as && !hollow && weighed_.size() < kMostWeighed;
    if (weighs) weighed_.push_back({*weighed_as, placed.solid().placement.origin, placed.bounds()});
    const bool may_be_thin = hollow || (placed.is_mesh() && !placed.solid().mesh->clearly_open());
    const auto combine = [&](const Vec3i& node, double distance) {
      const int index = shape_.IndexOf(node);
      float& held = distances_[index];
      if (!hollow && distance < std::min<double>(held, kMeshBand))
        owners_[index] = weighs ? static_cast<float>(weighed_.size()) : 0;
      if (may_be_thin && std::abs(distance) < kLeastWall) maybe_thin_[index] = true;
      held = hollow ? Max(held, -Bounded(distance)) : Min(held, Bounded(distance));
    };
    if (placed.is_mesh()) return MeasureMesh(placed, hollow, combine);
    const Solid& solid = placed.solid();
    const Affine to_own = solid.placement.Inverse();
    const Vec3d scale =
        Vec3d{Length(solid.placement.x), Length(solid.placement.y), Length(solid.placement.z)} /
        box_.cell_m;
    // A stretched sphere is measured before its stretch, which is true only of the sign.
    const double least = std::min({scale.x, scale.y, scale.z});
    const Vec3d by = solid.radius > 0 ? Vec3d{least, least, least} : scale;
    const auto scaled = [&](const Vec3d& v) {
      return Cast<float>(Vec3d{v.x * by.x, v.y * by.y, v.z * by.z});
    };
    const Shape shape =
        Shape{scaled(solid.half_size), static_cast<float>(solid.radius * least)}.AtLeast(
            hollow ? 0 : kLeastWall);
    ForNodes(placed.bounds(), kFarCells + 1, [&](const Vec3i& node) {
      combine(node, shape.Distance(scaled(to_own(PointOf(node)))));
    });
  }

  // What hollows leave, and parts of closed meshes, may lie between two layers of nodes or on one.
  void ThickenWalls(const Solids& solids) {
    const std::vector<float> before = distances_;
    ForEachPlace({}, shape_.cells + Vec3i{1, 1, 1}, [&](const Vec3i& node) {
      const int index = shape_.IndexOf(node);
      for (int axis = 0; axis < 3 && maybe_thin_[index] && before[index] < 1; ++axis) {
        if (node[axis] > shape_.cells[axis]) continue;
        const int step = shape_.Stride(axis);
        Vec3i next = node;
        ++next[axis];
        float middle = 0;
        if (before[index + step] <= 0) continue;
        if (before[index] > 0 && solids.Blocks(PointOf(node), PointOf(next))) {
          middle = 0.5f;
        } else if (before[index] > 0 || node[axis] == 0 || before[index - step] <= 0) {
          continue;
        }
        for (int by = std::max(-1, -node[axis]);
             by <= 2 && node[axis] + by <= shape_.cells[axis] + 1; ++by)
          distances_[index + by * step] =
              Min(distances_[index + by * step], Abs(by - middle) - kLeastWall / 2);
      }
    });
  }

  SceneryPlanes Finish() && {
    return {std::move(distances_), std::move(owners_), std::move(weighed_)};
  }

 private:
  static float Bounded(double distance) {
    return static_cast<float>(Clamp<double>(distance, -kFarCells, kFarCells));
  }
  Vec3d PointOf(const Vec3i& node) const {
    return box_.origin_m + Cast<double>(node - Vec3i{1, 1, 1}) * box_.cell_m;
  }

  template <class Visit>
  void ForNodes(const Bounds& bounds_m, double margin, const Visit& visit) const {
    Vec3i first, last;
    for (int axis = 0; axis < 3; ++axis) {
      const auto node = [&](double at_m, double beyond, int least, int most) {
        return static_cast<int>(
            Clamp<double>((at_m - box_.origin_m[axis]) / box_.cell_m + 1 + beyond, least, most));
      };
      first[axis] = node(bounds_m.low[axis], 1 - margin, 0, shape_.cells[axis] + 2);
      last[axis] = node(bounds_m.high[axis], margin, -1, shape_.cells[axis] + 1);
    }
    ForEachPlace(first, last, visit);
  }

  // An open mesh has no inside, and is only its triangles.
  template <class Combine>
  void MeasureMesh(const PlacedSolid& placed, bool hollow, const Combine& combine) const {
    const TriangleMesh& mesh = *placed.solid().mesh;
    const Affine& to_world = placed.solid().placement;
    std::vector<float> nearest(shape_.floats, kMeshBand);
    for (size_t index = 0; index < mesh.size(); ++index) {
      const std::array<Vec3d, 3> own = mesh.triangle(index);
      const Vec3d a = to_world(own[0]), b = to_world(own[1]), c = to_world(own[2]);
      const Vec3d normal = Normalized(Cross(b - a, c - a));
      ForNodes(Bounds{a, a}.With(b).With(c), kMeshBand, [&](const Vec3i& node) {
        float& held = nearest[shape_.IndexOf(node)];
        if (std::abs(Dot(PointOf(node) - a, normal)) >= held * box_.cell_m) return;
        held =
            Min(held, static_cast<float>(DistanceToTriangle(PointOf(node), a, b, c) / box_.cell_m));
      });
    }
    ForNodes(placed.bounds(), kMeshBand + 1, [&](const Vec3i& node) {
      const double distance = nearest[shape_.IndexOf(node)];
      if (!hollow && mesh.clearly_open()) return combine(node, distance - kLeastWall / 2);
      combine(node, placed.Encloses(PointOf(node)) ? -distance : distance);
    });
  }

  const VolumeBox box_;
  const GridLayout shape_;
  std::vector<float> distances_, owners_;
  std::vector<bool> maybe_thin_;
  std::vector<WeighedSolid> weighed_;
};

}  // namespace

SceneryPlanes MeasureScenery(const Scenery& scenery, const VolumeBox& box) {
  Survey survey(box);
  if (scenery.ground_m) survey.AddGround(scenery);
  for (size_t index = 0; index < scenery.solids.placed().size(); ++index) {
    const bool weighed = index < scenery.weighed.size() && scenery.weighed[index];
    survey.Add(scenery.solids.placed()[index], weighed ? std::optional(index) : std::nullopt);
  }
  survey.ThickenWalls(scenery.solids);
  return std::move(survey).Finish();
}

}  // namespace leeward::grid
