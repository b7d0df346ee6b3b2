// The static scene as a signed distance at a lattice's nodes.
#include "kernels/geometry/nearest.h"
#include "kernels/geometry/static_scene.h"

namespace leeward {
namespace {

// A mesh's distance is found only this near to it, in cells.
constexpr double kMeshBand = 2;

class DistanceSurvey {
 public:
  DistanceSurvey(const NodeLattice& nodes, float least_wall, float far)
      : nodes_(nodes),
        least_wall_(least_wall),
        far_(far),
        distances_(nodes.IndexOf(nodes.last()) + 1, far),
        nearest_solids_(distances_.size(), NodeDistances::kNoSolid),
        maybe_thin_(distances_.size()) {}

  void AddGround(const HeightField& ground) {
    const double half_m = nodes_.cell_m / 2;
    const Vec3i last = nodes_.last();
    ForNodes({}, {last.x, last.y, 0}, [&](Vec3i node) {
      const auto [x, y, z] = nodes_.PointOf(node);
      const double slope = std::hypot(ground(x + half_m, y) - ground(x - half_m, y),
                                      ground(x, y + half_m) - ground(x, y - half_m)) /
                           nodes_.cell_m;
      const double above = (z - ground(x, y)) / nodes_.cell_m, slant = std::hypot(1.0, slope);
      for (; node.z <= last.z; ++node.z)
        distances_[nodes_.IndexOf(node)] = Bounded((above + node.z) / slant);
    });
  }

  void Add(const PlacedSolid& placed, int32_t number) {
    const Solid& solid = placed.solid();
    const bool hollow = placed.is_hollow();
    const bool may_be_thin = hollow || (placed.is_mesh() && !solid.mesh->clearly_open());
    const auto combine = [&](const Vec3i& node, double distance) {
      const int index = nodes_.IndexOf(node);
      float& held = distances_[index];
      if (!hollow && distance < std::min<double>(held, kMeshBand)) nearest_solids_[index] = number;
      if (may_be_thin && std::abs(distance) < least_wall_) maybe_thin_[index] = true;
      held = hollow ? Max(held, -Bounded(distance)) : Min(held, Bounded(distance));
    };
    if (placed.is_mesh()) return MeasureMesh(placed, combine);
    const Vec3d scale = placed.scale() / nodes_.cell_m;
    // A stretched sphere is measured before its stretch, which is true only of the sign.
    const double least = std::min({scale.x, scale.y, scale.z});
    const Vec3d by = solid.shape.radius > 0 ? Vec3d{least, least, least} : scale;
    const auto scaled = [&](const Vec3d& v) {
      return Cast<float>(Vec3d{v.x * by.x, v.y * by.y, v.z * by.z});
    };
    const Shape shape =
        Shape{scaled(solid.shape.half_size), static_cast<float>(solid.shape.radius * least)}
            .AtLeast(hollow ? 0 : least_wall_);
    ForNodesNear(placed.bounds(), far_ + 1, [&](const Vec3i& node) {
      combine(node, shape.Distance(scaled(placed.to_own()(nodes_.PointOf(node)))));
    });
  }

  // What hollows leave, and parts of closed meshes, may lie between two layers of nodes or on one.
  void ThickenWalls(const Solids& solids) {
    const std::vector<float> before = distances_;
    ForNodes({}, nodes_.last(), [&](const Vec3i& node) {
      const int index = nodes_.IndexOf(node);
      for (int axis = 0; axis < 3 && maybe_thin_[index] && before[index] < 1; ++axis) {
        if (node[axis] > nodes_.cells[axis]) continue;
        const int step = nodes_.Stride(axis);
        Vec3i next = node;
        ++next[axis];
        float middle = 0;
        if (before[index + step] <= 0) continue;
        if (before[index] > 0 && solids.Blocks(nodes_.PointOf(node), nodes_.PointOf(next))) {
          middle = 0.5f;
        } else if (before[index] > 0 || node[axis] == 0 || before[index - step] <= 0) {
          continue;
        }
        for (int by = std::max(-1, -node[axis]);
             by <= 2 && node[axis] + by <= nodes_.cells[axis] + 1; ++by)
          distances_[index + by * step] =
              Min(distances_[index + by * step], Abs(by - middle) - least_wall_ / 2);
      }
    });
  }

  NodeDistances Finish() && { return {std::move(distances_), std::move(nearest_solids_)}; }

 private:
  float Bounded(double distance) const {
    return static_cast<float>(Clamp<double>(distance, -far_, far_));
  }

  template <class Visit>
  static void ForNodes(const Vec3i& first, const Vec3i& last, const Visit& visit) {
    for (int z = first.z; z <= last.z; ++z) {
      for (int y = first.y; y <= last.y; ++y) {
        for (int x = first.x; x <= last.x; ++x) visit(Vec3i{x, y, z});
      }
    }
  }

  template <class Visit>
  void ForNodesNear(const Bounds& bounds_m, double margin, const Visit& visit) const {
    Vec3i first, last;
    for (int axis = 0; axis < 3; ++axis) {
      const auto node = [&](double at_m, double beyond, int least, int most) {
        return static_cast<int>(Clamp<double>(
            (at_m - nodes_.origin_m[axis]) / nodes_.cell_m + 1 + beyond, least, most));
      };
      first[axis] = node(bounds_m.low[axis], 1 - margin, 0, nodes_.cells[axis] + 2);
      last[axis] = node(bounds_m.high[axis], margin, -1, nodes_.cells[axis] + 1);
    }
    ForNodes(first, last, visit);
  }

  // An open mesh has no inside, and is only its triangles.
  template <class Combine>
  void MeasureMesh(const PlacedSolid& placed, const Combine& combine) const {
    const TriangleMesh& mesh = *placed.solid().mesh;
    std::vector<float> nearest(distances_.size(), kMeshBand);
    for (size_t index = 0; index < mesh.size(); ++index) {
      const std::array<Vec3d, 3> corners = placed.triangle(index);
      const auto& [a, b, c] = corners;
      const Vec3d normal = Normalized(Cross(b - a, c - a));
      ForNodesNear(Bounds{a, a}.With(b).With(c), kMeshBand, [&](const Vec3i& node) {
        float& held = nearest[nodes_.IndexOf(node)];
        const Vec3d point_m = nodes_.PointOf(node);
        if (std::abs(Dot(point_m - corners[0], normal)) >= held * nodes_.cell_m) return;
        held = Min(held, static_cast<float>(Length(point_m - NearestOn(corners, point_m)) /
                                            nodes_.cell_m));
      });
    }
    ForNodesNear(placed.bounds(), kMeshBand + 1, [&](const Vec3i& node) {
      const double distance = nearest[nodes_.IndexOf(node)];
      if (!placed.is_hollow() && mesh.clearly_open())
        return combine(node, distance - least_wall_ / 2);
      combine(node, placed.Encloses(nodes_.PointOf(node)) ? -distance : distance);
    });
  }

  const NodeLattice nodes_;
  const float least_wall_, far_;
  std::vector<float> distances_;
  std::vector<int32_t> nearest_solids_;
  std::vector<bool> maybe_thin_;
};

}  // namespace

NodeDistances StaticScene::DistancesAt(const NodeLattice& nodes, float least_wall_cells,
                                       float far_cells) const {
  DistanceSurvey survey(nodes, least_wall_cells, far_cells);
  if (ground) survey.AddGround(ground);
  const Bounds reach =
      Bounds{nodes.origin_m, nodes.PointOf(nodes.last())}.Grown(far_cells * nodes.cell_m);
  for (const PlacedSolid* placed : solids.Overlapping(reach)) {
    if (placed->is_hollow() || placed->solid().role == Solid::Role::kWall)
      survey.Add(*placed, static_cast<int32_t>(placed - solids.placed().data()));
  }
  survey.ThickenWalls(solids);
  return std::move(survey).Finish();
}

}  // namespace leeward
