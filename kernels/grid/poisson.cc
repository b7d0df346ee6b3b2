#include "kernels/grid/poisson.h"

#include <algorithm>

#include "kernels/grid/poisson_kernels.h"

namespace leeward::grid {
namespace {

// A right-hand side under this is rounding.
constexpr double kNothing = 1e-12;
// A residual this many times its least so far shows that there is no solution.
constexpr double kDiverging = 30;
// Half would be right for a surface on a coarse cell's face. Most lie nearer to its centre.
constexpr float kLeakShare = 0.65f;
// This many levels under the first get two cycles, as in a W. Thin walls need that, since a coarse
// cell joins their two sides.
constexpr size_t kDoubledLevels = 2;

}  // namespace

PoissonSolver::Level::Level(Device& device, const Shape& given)
    : shape(given),
      links(device, given, 3),
      leak(device, given),
      inverse(device, given),
      b(device, given),
      x(device, given),
      scratch(device, given) {}

PoissonSolver::PoissonSolver(Device& device, const Shape& shape)
    : device_(device), direction_(device, shape) {
  for (Vec3i cells = shape.cells;; cells = (cells + Vec3i{1, 1, 1}) / 2) {
    Level& level = levels_.emplace_back(device, Shape(cells));
    if (levels_.size() > 1) level.first.emplace(device, level.shape);
    if (std::max({cells.x, cells.y, cells.z}) == 1) break;
  }
}

void PoissonSolver::Clear() {
  direction_.Clear();
  for (Level& level : levels_) {
    for (Field* field : {&level.b, &level.x, &level.scratch}) field->Clear();
  }
}

void PoissonSolver::Prepare(bool multigrid) {
  used_ = multigrid ? levels_.size() : 1;
  for (size_t index = 0; index < used_; ++index) {
    Level& level = levels_[index];
    for (int axis = 0; index > 0 && axis <= kCentres; ++axis) {
      const Level& fine = levels_[index - 1];
      const bool leak = axis == kCentres;
      Launch(
          device_, "grid.coarsen",
          Restrict{level.shape, fine.shape, axis, leak ? kLeakShare : 0.5f,
                   (leak ? fine.leak : fine.links).in(), (leak ? level.leak : level.links).out()});
    }
    Launch(device_, "grid.invert",
           InvertDiagonal{level.shape, level.links.in(), level.leak.in(), level.inverse.out()});
  }
}

double PoissonSolver::Cycle(size_t index) {
  Level& level = levels_[index];
  const Shape& shape = level.shape;
  const Matrix matrix{level.links.in(), level.inverse.in()};
  Launch(device_, "grid.presmooth", SmoothFromZero{shape, matrix, level.b.in(), level.x.out()});
  if (index + 1 < used_) {
    Level& coarse = levels_[index + 1];
    Launch(device_, "grid.residual",
           RoughResidual{shape, matrix, level.b.in(), level.x.in(), level.scratch.out()});
    Launch(device_, "grid.restrict",
           Restrict{coarse.shape, shape, kCentres, 1, level.scratch.in(), coarse.b.out()});
    coarse.x.Clear();
    Cycle(index + 1);
    if (index < kDoubledLevels) Improve(index + 1);
    Launch(device_, "grid.prolong",
           Prolong{shape, coarse.shape, matrix.inverse, coarse.x.in(), level.x.out()});
  }
  Launch(device_, "grid.smooth",
         Smooth{shape, matrix, kFirstWeight, level.b.in(), level.x.in(), level.scratch.out()});
  return Reduce(
             device_, "grid.smooth",
             Smooth{shape, matrix, kSecondWeight, level.b.in(), level.scratch.in(), level.x.out()})
      .gained;
}

void PoissonSolver::Improve(size_t index) {
  Level& level = levels_[index];
  Launch(device_, "grid.residual",
         RoughResidual{level.shape,
                       {level.links.in(), level.inverse.in()},
                       level.b.in(),
                       level.x.in(),
                       level.scratch.out()});
  level.b.Swap(level.scratch);
  level.x.Swap(*level.first);
  level.x.Clear();
  Cycle(index);
  Launch(device_, "grid.combine",
         grid::Combine{level.shape, level.inverse.in(), 1, level.x.out(), 1, level.first->in()});
}

double PoissonSolver::Combine(float scale, Field& y, float add, const Field& x, bool everywhere) {
  const Level& top = levels_[0];
  return Reduce(device_, "grid.combine",
                grid::Combine{top.shape, top.inverse.in(), scale, y.out(), add, x.in(), everywhere})
      .peak;
}

// Into the first level's scratch.
double PoissonSolver::Multiply(const Field& x) {
  Level& top = levels_[0];
  return Reduce(device_, "grid.multiply",
                grid::Multiply{top.shape,
                               {top.links.in(), top.inverse.in()},
                               top.leak.in(),
                               x.in(),
                               top.scratch.out()})
      .gained;
}

SolveReport PoissonSolver::Solve(Field& x, float guess, double tolerance, int most_iterations) {
  Level& top = levels_[0];
  Field &residual = top.b, &product = top.scratch;
  const double size = Combine(1, residual, 0, residual, true);
  if (!(size > kNothing && std::isfinite(size))) {
    x.Clear();
    return {.converged = std::isfinite(size)};
  }
  double left = size;
  if (Combine(guess, x, 0, x, true) > 0) {
    Multiply(x);
    left = Combine(1, residual, -1, product);
    if (left > size) {
      left = Combine(1, residual, 1, product);
      x.Clear();
    }
  }
  int iterations = 0;
  for (double least = left, before = 0;
       left > tolerance * size && left < kDiverging * least && iterations < most_iterations;
       ++iterations, least = std::min(least, left)) {
    const double agreement = Cycle(0);
    Combine(iterations == 0 ? 0 : static_cast<float>(agreement / before), direction_, 1, top.x);
    before = agreement;
    const double curvature = Multiply(direction_);
    if (!(curvature > 0 && agreement > 0 && agreement < 1e6 * curvature)) break;
    const auto step = static_cast<float>(agreement / curvature);
    Combine(1, x, step, direction_);
    left = Combine(1, residual, -step, product);
  }
  return {iterations, left / size, left <= tolerance * size};
}

}  // namespace leeward::grid
