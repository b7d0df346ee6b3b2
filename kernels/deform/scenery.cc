#include "kernels/deform/scenery.h"

#include "kernels/deform/particle_kernels.h"
#include "kernels/mesh/nearest.h"

namespace leeward::deform {
namespace {

// Constraints and hands can give a vertex this much more speed within a step.
constexpr double kSpareMps = 3;
constexpr double kSlopeRunM = 0.05;

double ReachOf(const Body& body, const Vertex& vertex, double dt_s) {
  return body.params.margin_m + (1.5 * Length(vertex.velocity_mps) + kSpareMps) * dt_s;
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

std::optional<Shape> ShapeOf(const Solid& solid, const Vec3d& origin_m) {
  const Affine& to = solid.placement;
  const Vec3d scale{Length(to.x), Length(to.y), Length(to.z)};
  const bool even = Abs(scale.x - scale.y) + Abs(scale.x - scale.z) < 1e-3 * scale.x;
  if (solid.form == Solid::Form::kMesh || (solid.radius > 0 && !even)) return std::nullopt;
  const Vec3d& half = solid.half_size;
  return Shape{
      {.centre = Cast<float>(to.origin - origin_m),
       .half_size = Cast<float>(Vec3d{half.x * scale.x, half.y * scale.y, half.z * scale.z}),
       .radius = static_cast<float>(solid.radius * scale.x),
       .rotation = TurnOfAxes(to.x / scale.x, to.y / scale.y)},
      solid.role == Solid::Role::kHollow ? -1.0f : 1.0f};
}

// The nearest two planes that face different ways, so that a corner holds.
class NearestWalls {
 public:
  NearestWalls(const Vec3d& at_m, double reach_m) : at_m_(at_m), distances_m_{reach_m, reach_m} {}

  void AddSolid(const Solid& solid, const Affine& to_own) {
    const Vec3d own = to_own(at_m_);
    if (solid.mesh != nullptr) {
      solid.mesh->tree().ForEach(
          to_own(Bounds{at_m_, at_m_}.Grown(distances_m_[1])), [&](uint32_t index) {
            const auto [a, b, c] = solid.mesh->triangle(index);
            const Vec3d away =
                at_m_ -
                NearestOn({solid.placement(a), solid.placement(b), solid.placement(c)}, at_m_);
            Add(Normalized(away), Length(away));
          });
      return;
    }
    const Vec3d core{0, 0, Clamp(own.z, -solid.half_size.z, solid.half_size.z)},
        out = Normalized(own - core);
    const Vec3d normal =
        Normalized(Vec3d{Dot(to_own.x, out), Dot(to_own.y, out), Dot(to_own.z, out)}) *
        (solid.role == Solid::Role::kHollow ? -1.0 : 1.0);
    Add(normal, Dot(normal, at_m_ - solid.placement(core + out * solid.radius)));
  }

  Quad Wall(int index, const Vec3d& origin_m) const {
    if (normals_[index] == Vec3d{}) return kNoWall;
    return {Cast<float>(normals_[index]),
            static_cast<float>(Dot(normals_[index], at_m_ - origin_m) - distances_m_[index])};
  }

 private:
  void Add(const Vec3d& normal, double distance_m) {
    if (distance_m >= distances_m_[1] || normal == Vec3d{}) return;
    const bool alike = Dot(normal, normals_[0]) > 0.7;
    const int place = distance_m < distances_m_[0] ? 0 : 1;
    if (alike && place == 1) return;
    if (!alike && place == 0 && normals_[0] != Vec3d{}) {
      normals_[1] = normals_[0];
      distances_m_[1] = distances_m_[0];
    }
    normals_[place] = normal;
    distances_m_[place] = distance_m;
    if (place == 0 && Dot(normal, normals_[1]) > 0.7) normals_[1] = {};
  }

  Vec3d at_m_;
  std::array<double, 2> distances_m_;
  std::array<Vec3d, 2> normals_{};
};

void AddWalls(const Body& body, const std::vector<const Solid*>& solids, double dt_s,
              Obstacles& found) {
  if (solids.empty()) return;
  const Model& model = body.model;
  const size_t count = model.vertices.size();
  std::vector<Affine> to_own(solids.size());
  std::ranges::transform(solids, to_own.begin(),
                         [](const Solid* solid) { return solid->placement.Inverse(); });
  found.walls.resize(kMostWalls * count, kNoWall);
  for (size_t index = 0; index < count; ++index) {
    const Vertex& vertex = model.vertices[index];
    NearestWalls nearest(model.origin_m + Cast<double>(vertex.position_m),
                         ReachOf(body, vertex, dt_s));
    for (size_t solid = 0; solid < solids.size(); ++solid)
      nearest.AddSolid(*solids[solid], to_own[solid]);
    for (const int wall : {0, 1})
      found.walls[(1 + wall) * count + index] = nearest.Wall(wall, model.origin_m);
  }
}

}  // namespace

Scenery::Scenery(std::function<double(double, double)> ground, double top_m, Solids solids)
    : ground_(std::move(ground)), top_m_(top_m), solids_(std::move(solids)) {
  std::vector<BoundsTree::Item> items;
  for (uint32_t index = 0; index < solids_.placed().size(); ++index) {
    const PlacedSolid& placed = solids_.placed()[index];
    if (placed.solid().role != Solid::Role::kDrag) items.push_back({placed.bounds(), index});
  }
  if (!items.empty()) tree_ = BoundsTree(std::move(items), 1);
}

void Scenery::FindObstacles(const Body& body, double dt_s, Obstacles& found) const {
  const Model& model = body.model;
  found.shapes.clear();
  found.walls.clear();
  const auto fastest = std::ranges::max_element(
      model.vertices, {}, [](const Vertex& v) { return Dot(v.velocity_mps, v.velocity_mps); });
  const Bounds reach = model.bounds().Grown(ReachOf(body, *fastest, dt_s));
  for (const BodyOf<double>& each : colliders) {
    if (!each.bounds().Grown(each.TopSpeed() * dt_s).Overlaps(reach)) continue;
    found.shapes.push_back({{each.kind, Cast<float>(each.centre - model.origin_m), each.half_size,
                             each.radius, each.rotation, each.velocity, each.spin}});
  }

  // A body whose middle is in a hollow stays in that, and is past the ground and the solids that it
  // cuts.
  std::vector<uint32_t> near;
  tree_.ForEach(reach, [&](uint32_t index) { near.push_back(index); });
  std::ranges::sort(near, std::greater());
  std::vector<const Solid*> walled;
  bool buried = false;
  for (const uint32_t index : near) {
    const PlacedSolid& placed = solids_.placed()[index];
    buried = placed.solid().role == Solid::Role::kHollow;
    if (buried && !placed.Encloses(reach.Centre())) {
      buried = false;
      continue;
    }
    const std::optional<Shape> shape = ShapeOf(placed.solid(), model.origin_m);
    shape ? found.shapes.push_back(*shape) : walled.push_back(&placed.solid());
    if (buried) break;
  }
  if (ground_ && reach.low.z < top_m_ &&
      !(buried && ground_(reach.Centre().x, reach.Centre().y) > reach.Centre().z))
    AddGround(body, dt_s, found);
  AddWalls(body, walled, dt_s, found);
}

void Scenery::AddGround(const Body& body, double dt_s, Obstacles& found) const {
  const Model& model = body.model;
  for (size_t index = 0; index < model.vertices.size(); ++index) {
    const Vertex& vertex = model.vertices[index];
    const auto [x, y, z] = model.origin_m + Cast<double>(vertex.position_m);
    const double height_m = ground_(x, y);
    if (z - height_m > 3 * ReachOf(body, vertex, dt_s)) continue;
    const Vec3d normal = Normalized(Vec3d{height_m - ground_(x + kSlopeRunM, y),
                                          height_m - ground_(x, y + kSlopeRunM), kSlopeRunM});
    found.walls.resize(model.vertices.size(), kNoWall);
    found.walls[index] = {Cast<float>(normal),
                          static_cast<float>(Dot(normal, Vec3d{x, y, height_m} - model.origin_m))};
  }
}

}  // namespace leeward::deform
