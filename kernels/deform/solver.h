// Steps a set of deformable bodies.
#pragma once

#include <map>

#include "kernels/deform/batch.h"

namespace leeward::deform {

// Obstacles are found, and tears made, at least this often.
inline constexpr double kLongestStepS = 1.0 / 60;

// The fewest substeps a second at which a body's method is stable, or for finite elements and for
// chains with no tethers, accurate. It is infinite for explicit Euler with no damping.
double NeededSubstepHz(const Body& body);
// The fewest at which cloth that falls a few metres onto itself stays uncrossed, as measured.
inline double SelfCollisionHz(const Body& body) { return 50 / body.structure.thickness_m; }

class Solver {
 public:
  // The device must outlive it.
  explicit Solver(Device& device) : device_(device) {}

  // They must outlive their use. Call it again after changing one's elements or its tetrahedra.
  void SetBodies(const std::vector<Body*>& bodies);
  // Builds now what the next step would.
  void Build();
  // The step should be no longer than kLongestStepS.
  void Step(double time_s, double dt_s, const Environment& environment);
  const Counts& counts() const { return counts_; }

 private:
  struct Group {
    std::vector<Body*> bodies;
    std::unique_ptr<Batch> batch;
  };

  Device& device_;
  std::map<Scheme, Group> groups_;
  Counts counts_;
};

}  // namespace leeward::deform
