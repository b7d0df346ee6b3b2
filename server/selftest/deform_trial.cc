#include "server/selftest/deform_trial.h"

#include <deque>

#include "kernels/deform/shapes.h"
#include "kernels/deform/solver.h"
#include "kernels/status.h"

namespace leeward {
namespace {

// Few, since flutter and contacts magnify the devices' rounding.
constexpr int kSteps = 4;

}  // namespace

absl::StatusOr<std::vector<float>> RunDeformTrial(Device& device) {
  std::deque<deform::Body> bodies;
  const auto add = [&](deform::Model model, const deform::Params& params) {
    Place({{0, 0, 0.5}, FromTurn({0.3, 0.2, 0.1})}, model);
    for (deform::Vertex& vertex : model.vertices)
      vertex.velocity_mps = {4 * vertex.rest_m.z, 3 * vertex.rest_m.x, -1};
    AddPin(std::array{0}, model);
    bodies.emplace_back(std::move(model), params).winds_mps.fill({2, 5, 0});
    bodies.back().hands = {{3, {1, 0, 0.5}, 0.2}};
  };
  for (const deform::Scheme& scheme : {deform::Scheme{},
                                       {.iterations = 2, .jacobi = true},
                                       {deform::Method::kSemiImplicit, 1200},
                                       {deform::Method::kImplicit, 120}})
    add(deform::ClothGrid(0.6, 0.5, 7, 6), {.scheme = scheme,
                                            .density = 0.5f,
                                            .stretch = 0.01f,
                                            .shear = 0.02f,
                                            .bend = 1,
                                            .long_range = !scheme.has_springs()});
  add(deform::Rope({0.2, 0, -0.2}, 1, 12),
      {.scheme = {deform::Method::kFollowTheLeader}, .radius_m = 0.01f});
  add(deform::Rope({0.03, 0, 0}, 1, 12), {.radius_m = 0.01f, .self_collision = true});
  LW_ASSIGN_OR_RETURN(const deform::Model block, deform::SoftBox({0.4, 0.4, 0.9}, 0.2, 1000));
  for (const deform::Elasticity elasticity :
       {deform::Elasticity::kFiniteElements, deform::Elasticity::kVolume,
        deform::Elasticity::kShapeMatching})
    add(block, {.density = 500, .elasticity = elasticity, .youngs_pa = 2e4, .yield_pa = 1000});

  deform::Environment environment{{[](double x_m, double) { return 0.05 * x_m; }}};
  const VolumeEmitter collider{.centre = {0.4, 0.2, 0.2},
                               .shape = {.half_size = {0.1f, 0.1f, 0}, .radius = 0.05f},
                               .velocity = {0, -1, 0}};
  environment.colliders = {{collider}, {.until_s = kSteps * deform::kLongestStepS}};
  deform::Solver solver(device);
  std::vector<deform::Body*> all(bodies.size());
  std::ranges::transform(bodies, all.begin(), [](deform::Body& body) { return &body; });
  solver.SetBodies(all);
  for (int step = 0; step < kSteps; ++step)
    solver.Step(step * deform::kLongestStepS, deform::kLongestStepS, environment);
  std::vector<float> values;
  for (const deform::Body& body : bodies) {
    for (const deform::Vertex& vertex : body.model.vertices)
      values.insert(values.end(), {vertex.position_m.x, vertex.position_m.y, vertex.position_m.z});
    values.push_back(
        body.sound ? static_cast<float>(body.impulses[0].linear_ns.z / body.structure.mass_kg / 10)
                   : NAN);
    Vec3d touch_n;
    for (const ColliderLoad& load : body.collider_loads) touch_n += load.force_n;
    values.push_back(static_cast<float>(touch_n.y / body.structure.mass_kg / 100));
  }
  return values;
}

}  // namespace leeward
