// Deformable bodies in a solver, with no world around them.
#pragma once

#include <deque>

#include "kernels/deform/shapes.h"
#include "kernels/deform/solver.h"

namespace leeward::testing {

class Rig {
 public:
  explicit Rig(Device& device) : solver(device) {}

  deform::Body& Add(deform::Model model, const deform::Params& params) {
    all_.push_back(&bodies.emplace_back(std::move(model), params));
    solver.SetBodies(all_);
    return bodies.back();
  }
  void Step(double dt_s = deform::kLongestStepS) {
    environment.colliders = {colliders, {time_s, time_s, time_s + dt_s}};
    solver.Step(time_s, dt_s, environment);
    time_s += dt_s;
    for (VolumeEmitter& collider : colliders)
      collider.centre += Cast<double>(collider.velocity) * dt_s;
  }
  void Run(double seconds) {
    for (int64_t step = std::llround(seconds / deform::kLongestStepS); step > 0; --step) Step();
  }
  // The mean over the next half second.
  Vec3d LoadOn(deform::Body& body, int pin) {
    body.impulses[pin] = {};
    Run(0.5);
    return body.impulses[pin].linear_ns / 0.5;
  }

  std::deque<deform::Body> bodies;
  std::vector<VolumeEmitter> colliders;
  deform::Environment environment;
  deform::Solver solver;
  double time_s = 0;

 private:
  std::vector<deform::Body*> all_;
};

// Pins the vertices for whose places at rest `holds` is true.
template <class Holds>
deform::Model Pinned(deform::Model model, const Holds& holds) {
  std::vector<int> held;
  for (int index = 0; index < std::ssize(model.vertices); ++index) {
    if (holds(model.vertices[index].rest_m)) held.push_back(index);
  }
  AddPin(held, model);
  return model;
}

inline deform::Model Placed(deform::Model model, const Vec3d& at_m, const Vec3d& turn = {}) {
  Place({at_m, FromTurn(turn)}, model);
  return model;
}

inline Vec3d PlaceOf(const deform::Body& body, size_t vertex) {
  return body.model.origin_m + Cast<double>(body.model.vertices[vertex].position_m);
}

inline constexpr deform::Params kCotton{.density = 0.2f, .shear = 1e-3f, .bend = 1};

// Of 1.5 x 1 m and 16 x 16 vertices, with a world's defaults.
inline deform::Body& AddFlag(Rig& rig, const Vec3d& at_m, bool self_collision = false) {
  deform::Params params = kCotton;
  params.long_range = true;
  params.self_collision = self_collision;
  return rig.Add(Pinned(Placed(deform::ClothGrid(1.5, 1, 16, 16), at_m),
                        [](const Vec3f& rest_m) { return rest_m.x == 0; }),
                 params);
}

}  // namespace leeward::testing
