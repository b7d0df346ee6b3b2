#include "kernels/deform/scenery.h"

#include "kernels/deform/particle_kernels.h"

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

std::optional<CellEmitter> ShapeOf(const Solid& solid, const Vec3d& origin_m) {
  const Affine& to = solid.placement;
  const Vec3d scale{Length(to.x), Length(to.y), Length(to.z)};
  const bool even = Abs(scale.x - scale.y) + Abs(scale.x - scale.z) < 1e-3 * scale.x;
  if (solid.form == Solid::Form::kMesh || (solid.radius > 0 && !even)) return std::nullopt;
  const Vec3d& half = solid.half_size;
  return CellEmitter{
      .centre = Cast<float>(to.origin - origin_m),
      .shape = {Cast<float>(Vec3d{half.x * scale.x, half.y * scale.y, half.z * scale.z}),
                static_cast<float>(solid.radius * scale.x)},
      .rotation = TurnOfAxes(to.x / scale.x, to.y / scale.y)};
}

Quad Relative(const Wall& wall, const Vertex& vertex) {
  const Vec3f normal = Cast<float>(wall.normal);
  return {normal, Dot(normal, vertex.position_m) - static_cast<float>(wall.distance_m)};
}

// The first plane is the ground's.
void AddWalls(const Body& body, WallFinder& finder, double least_reach_m, double dt_s,
              Obstacles& found) {
  const Model& model = body.model;
  const size_t count = model.vertices.size();
  for (size_t index = 0; index < count; ++index) {
    const Vertex& vertex = model.vertices[index];
    const std::span walls = finder.Around(model.origin_m + Cast<double>(vertex.position_m),
                                          std::max(ReachOf(body, vertex, dt_s), least_reach_m));
    for (size_t wall = 1; wall < kMostWalls && wall <= walls.size(); ++wall) {
      found.walls.resize(std::max(found.walls.size(), (wall + 1) * count), kNoWall);
      found.walls[wall * count + index] = Relative(walls[wall - 1], vertex);
    }
  }
}

}  // namespace

Scenery::Scenery(Ground ground, double top_m, Solids solids)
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
  for (const VolumeEmitterOf<double>& each : colliders) {
    if (!each.bounds().Grown(each.TopSpeed() * dt_s).Overlaps(reach)) continue;
    found.shapes.push_back({each.kind, Cast<float>(each.centre - model.origin_m), each.shape,
                            each.rotation, each.velocity, each.spin});
  }

  std::vector<const PlacedSolid*> near, sided;
  tree_.ForEach(reach, [&](uint32_t index) { near.push_back(&solids_.placed()[index]); });
  std::ranges::sort(near, std::greater());
  const bool carved = std::ranges::any_of(
      near, [](const PlacedSolid* placed) { return placed->solid().role == Solid::Role::kHollow; });
  // Past the middle of a shape, a vertex would leave by its far side.
  const double stride_m = ReachOf(body, *fastest, 1 / body.params.scheme.substep_hz);
  bool thin = false;
  for (const PlacedSolid* placed : near) {
    const std::optional<CellEmitter> shape =
        carved ? std::nullopt : ShapeOf(placed->solid(), model.origin_m);
    if (shape) found.shapes.push_back(*shape);
    if (shape && shape->shape.LeastWidth() > 2 * stride_m) continue;
    thin |= placed->solid().form == Solid::Form::kBox;
    sided.push_back(placed);
  }
  WallFinder finder(near, sided, ground_);
  if (ground_ && reach.low.z < top_m_) AddGround(body, carved ? &finder : nullptr, dt_s, found);
  if (!sided.empty()) AddWalls(body, finder, thin ? ReachOf(body, *fastest, dt_s) : 0, dt_s, found);
}

// Among hollows, the ground counts only where it is there, and for a vertex that is not deep under
// it.
void Scenery::AddGround(const Body& body, const WallFinder* hollows, double dt_s,
                        Obstacles& found) const {
  const Model& model = body.model;
  for (size_t index = 0; index < model.vertices.size(); ++index) {
    const Vertex& vertex = model.vertices[index];
    const auto [x, y, z] = model.origin_m + Cast<double>(vertex.position_m);
    const double height_m = ground_(x, y), reach_m = ReachOf(body, vertex, dt_s);
    if (z - height_m > 3 * reach_m) continue;
    if (hollows != nullptr &&
        (height_m - z > reach_m || !hollows->IsMatter({x, y, std::min(z, height_m) - 1e-3})))
      continue;
    const Vec3d normal = Normalized(Vec3d{height_m - ground_(x + kSlopeRunM, y),
                                          height_m - ground_(x, y + kSlopeRunM), kSlopeRunM});
    found.walls.resize(model.vertices.size(), kNoWall);
    found.walls[index] = Relative({normal, normal.z * (z - height_m)}, vertex);
  }
}

}  // namespace leeward::deform
