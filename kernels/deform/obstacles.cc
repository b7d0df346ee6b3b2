#include "kernels/deform/obstacles.h"

#include "kernels/deform/particle_kernels.h"
#include "kernels/geometry/surface_finder.h"

namespace leeward::deform {
namespace {

// Constraints and hands can give a vertex this much more speed within a step.
constexpr double kSpareMps = 3;

double ReachOf(const Body& body, const Vertex& vertex, double dt_s) {
  return body.params.margin_m + (1.5 * Length(vertex.velocity_mps) + kSpareMps) * dt_s;
}

Quad Relative(const Wall& wall, const Vertex& vertex) {
  const Vec3f normal = Cast<float>(wall.normal);
  return {normal, Dot(normal, vertex.position_m) - static_cast<float>(wall.distance_m)};
}

// The first plane is the ground's.
void AddWalls(const Body& body, SurfaceFinder& finder, std::span<const PlacedSolid* const> solids,
              double least_reach_m, double dt_s, Obstacles& found) {
  const Model& model = body.model;
  const size_t count = model.vertices.size();
  for (size_t index = 0; index < count; ++index) {
    const Vertex& vertex = model.vertices[index];
    const std::span walls =
        finder.Around(model.origin_m + Cast<double>(vertex.position_m),
                      std::max(ReachOf(body, vertex, dt_s), least_reach_m), solids);
    for (size_t wall = 1; wall < kMostWalls && wall <= walls.size(); ++wall) {
      found.walls.resize(std::max(found.walls.size(), (wall + 1) * count), kNoWall);
      found.walls[wall * count + index] = Relative(walls[wall - 1], vertex);
    }
  }
}

// Among hollows, the ground counts only where it is there, and for a vertex that is not deep under
// it.
void AddGround(const Body& body, const StaticScene& scene, const SurfaceFinder* hollows,
               double dt_s, Obstacles& found) {
  const Model& model = body.model;
  for (size_t index = 0; index < model.vertices.size(); ++index) {
    const Vertex& vertex = model.vertices[index];
    const auto [x, y, z] = model.origin_m + Cast<double>(vertex.position_m);
    const double height_m = scene.ground(x, y), reach_m = ReachOf(body, vertex, dt_s);
    if (z - height_m > 3 * reach_m) continue;
    if (hollows != nullptr &&
        (height_m - z > reach_m || !hollows->IsMatter({x, y, std::min(z, height_m) - 1e-3})))
      continue;
    found.walls.resize(model.vertices.size(), kNoWall);
    found.walls[index] = Relative(scene.GroundUnder({x, y, z}, height_m), vertex);
  }
}

}  // namespace

void Environment::FindObstacles(const Body& body, double time_s, double dt_s,
                                Obstacles& found) const {
  const Model& model = body.model;
  found.shapes.clear();
  found.walls.clear();
  const auto fastest = std::ranges::max_element(
      model.vertices, {}, [](const Vertex& v) { return Dot(v.velocity_mps, v.velocity_mps); });
  const Bounds reach = model.bounds().Grown(ReachOf(body, *fastest, dt_s));
  colliders.AddNear(reach, time_s, dt_s, model.origin_m, found.shapes);
  found.colliders = static_cast<int>(found.shapes.size());

  SurfaceFinder finder(scene, reach);
  const bool carved = finder.has_hollows();
  std::vector<const PlacedSolid*> sided;
  // Past the middle of a shape, a vertex would leave by its far side.
  const double stride_m = ReachOf(body, *fastest, 1 / body.params.scheme.substep_hz);
  bool thin = false;
  for (const PlacedSolid* placed : finder.near()) {
    const std::optional<PlacedSolid::TurnedShape> simple =
        carved ? std::nullopt : placed->AsShape();
    if (simple) {
      found.shapes.push_back(
          {.centre = Cast<float>(placed->solid().placement.origin - model.origin_m),
           .shape = simple->shape,
           .rotation = simple->rotation});
      if (simple->shape.LeastWidth() > 2 * stride_m) continue;
    }
    thin |= placed->is_box();
    sided.push_back(placed);
  }
  if (scene.ground && reach.low.z < scene.top_m)
    AddGround(body, scene, carved ? &finder : nullptr, dt_s, found);
  if (!sided.empty())
    AddWalls(body, finder, sided, thin ? ReachOf(body, *fastest, dt_s) : 0, dt_s, found);
}

}  // namespace leeward::deform
