#include "kernels/deform/solver.h"

namespace leeward::deform {
namespace {

// One iteration leaves an element softer by about (ω dt)², so a pressure wave may cross only this
// much of it in a substep.
constexpr double kMostCrossing = 0.15;
// Of a chain's length, under its own weight.
constexpr double kMostSlack = 0.002;

}  // namespace

// Semi-implicit Euler is stable while dt < 2 / ω. Explicit Euler multiplies the energy by 1 + ω²
// dt² a step, which damping at the rate c takes back while dt < c / ω².
double NeededSubstepHz(const Body& body) {
  const Params& params = body.params;
  const Method method = params.scheme.method;
  if (method == Method::kSemiImplicit || method == Method::kExplicit) {
    const double square = body.structure.TopFrequencySquared(body.model);
    if (square == 0) return 0;
    return std::max(std::sqrt(square) / 2,
                    method == Method::kExplicit ? square / params.damping_per_s : 0);
  }
  if (body.model.corners == 2 && method == Method::kXpbd && !params.long_range &&
      !body.model.pins.empty()) {
    // Each link of mass m gives by about dt² / m for each newton, more than its compliance says.
    const double link_m = body.model.MeasureOf(body.model.elements[0]);
    const double strands = std::ssize(body.model.vertices) - std::ssize(body.model.elements);
    const double weight_n = Abs(params.gravity_mps2) * body.structure.mass_kg / strands;
    return std::sqrt(weight_n /
                     (params.density * link_m * link_m * kMostSlack * params.scheme.iterations));
  }
  if (body.model.corners != 4 || params.elasticity != Elasticity::kFiniteElements) return 0;
  const double nu = params.poisson,
               modulus_pa = params.youngs_pa * (1 - nu) / ((1 + nu) * (1 - 2 * nu));
  const double cell_m = std::cbrt(5.0 * body.structure.mass_kg / params.density /
                                  static_cast<double>(body.model.elements.size()));
  return std::sqrt(modulus_pa / params.density) / (kMostCrossing * cell_m);
}

void Solver::SetBodies(const std::vector<Body*>& bodies) {
  groups_.clear();
  for (Body* body : bodies) groups_[body->params.scheme].bodies.push_back(body);
}

void Solver::Build() {
  for (auto& [scheme, group] : groups_) {
    if (!group.batch) group.batch = std::make_unique<Batch>(device_, group.bodies);
  }
}

void Solver::Step(double time_s, double dt_s, const Environment& environment) {
  Build();
  for (auto& [scheme, group] : groups_) {
    if (!device_.status().ok()) return;
    if (!group.batch->Step(time_s, dt_s, environment, counts_)) group.batch = nullptr;
  }
}

}  // namespace leeward::deform
