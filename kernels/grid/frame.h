// A volume's box, and the way between the world's metres and its solver's cells.
#pragma once

#include <span>
#include <vector>

#include "kernels/grid/emitter.h"
#include "kernels/grid/layout.h"
#include "kernels/volume/box.h"

namespace leeward {

struct GridParams {
  VolumeBox box;
  grid::Sides open_sides = 0;
  double gravity_mps2 = 9.81;
  double viscosity_m2ps = 0;
  double tolerance = 1e-3;  // The share of the divergence that a projection may leave.
  int most_iterations = 50;
  double cfl = 2;  // The most cells that anything moves in a step.
  // The box is only as far as particles may stray, and nothing is kept for each of its cells.
  bool boxless = false;
};

// Nothing flows faster.
inline constexpr float kFastestFlowMps = 300;
// How far a boxless fluid reaches each way, in cells.
inline constexpr int kBoxlessReach = 512;

// A box's cells count from 1. A boxless fluid's count from its middle, where floats are finest.
class CellFrame {
 public:
  explicit CellFrame(const GridParams& params);

  const GridParams& params() const { return params_; }
  float cell_m() const { return static_cast<float>(params_.box.cell_m); }
  // In cells a second squared.
  float gravity() const { return static_cast<float>(params_.gravity_mps2 / params_.box.cell_m); }
  // The box's corners.
  Vec3f low() const { return Cast<float>(low_); }
  Vec3f high() const { return Cast<float>(low_ + Cast<double>(params_.box.cells)); }

  Vec3f ToCells(const Vec3d& point_m) const;
  Vec3d ToWorld(const Vec3f& point) const;
  // Those of these kinds that reach the box, each at least kLeastWall thick.
  std::vector<CellEmitter> ToCells(std::span<const VolumeEmitter> bodies,
                                   std::initializer_list<VolumeEmitterKind> kinds) const;

  // Whether air that blows from a place, as far as `reach_m`, gets into the box and not only to its
  // walls.
  bool IsReachedFrom(const Vec3d& source_m, const Bounds& reach_m) const;

  // The step in which nothing moves more than the CFL number, though it gains `acceleration`. It
  // and `speed` are in cells and seconds.
  double CflStep(double speed, std::span<const CellEmitter> bodies, double acceleration) const;

 private:
  const GridParams params_;
  const Vec3d low_;
};

}  // namespace leeward
