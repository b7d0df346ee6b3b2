#include "kernels/grid/poisson.h"

#include <algorithm>

namespace leeward::grid {
namespace {

// Half would be right for a surface on a coarse cell's face. Most lie nearer to its centre.
constexpr float kLeakShare = 0.65f;
// This many levels under the first get two cycles, as in a W. Thin walls need that, since a coarse
// cell joins their two sides.
constexpr size_t kDoubledLevels = 2;

using Stage = SteerSolve::Stage;

}  // namespace

PoissonSolver::Level::Level(Device& device, const GridLayout& given)
    : shape(given),
      links(device, given, 3),
      leak(device, given),
      inverse(device, given),
      b(device, given),
      x(device, given),
      scratch(device, given) {}

PoissonSolver::PoissonSolver(Device& device, const GridLayout& shape)
    : device_(device), direction_(device, shape) {
  for (Vec3i cells = shape.cells;; cells = (cells + Vec3i{1, 1, 1}) / 2) {
    Level& level = levels_.emplace_back(device, GridLayout(cells));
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
  const Sequence sequence(device_, "grid.coarse", CoarseKernels());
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

void PoissonSolver::Cycle(size_t index, const TotalsTo& totals) {
  Level& level = levels_[index];
  const GridLayout& shape = level.shape;
  const Matrix matrix{level.links.in(), level.inverse.in()};
  Launch(device_, "grid.presmooth", SmoothFromZero{shape, matrix, level.b.in(), level.x.out()});
  if (index + 1 < used_) {
    Level& coarse = levels_[index + 1];
    Launch(device_, "grid.residual",
           RoughResidual{shape, matrix, level.b.in(), level.x.in(), level.scratch.out()});
    Launch(device_, "grid.restrict",
           Restrict{coarse.shape, shape, kCentres, 1, level.scratch.in(), coarse.b.out(),
                    coarse.inverse.in()});
    coarse.x.Clear();
    Cycle(index + 1);
    if (index < kDoubledLevels && doubles_) Improve(index + 1);
    Launch(device_, "grid.prolong",
           Prolong{shape, coarse.shape, matrix.inverse, coarse.x.in(), level.x.out()});
  }
  Launch(device_, "grid.smooth",
         Smooth{shape, matrix, kFirstWeight, level.b.in(), level.x.in(), level.scratch.out()});
  Launch(device_, "grid.smooth",
         Smooth{shape, matrix, kSecondWeight, level.b.in(), level.scratch.in(), level.x.out()},
         totals);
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
  // Back again, so that every iteration has the same launches.
  level.b.Swap(level.scratch);
  level.x.Swap(*level.first);
  Launch(device_, "grid.combine",
         grid::Combine{level.shape, level.inverse.in(), level.x.out(), level.first->in(), {1, 1}});
}

// On the first level.
void PoissonSolver::Combine(grid::Combine kernel, const TotalsTo& totals) {
  kernel.shape = levels_[0].shape;
  kernel.inverse = levels_[0].inverse.in();
  Launch(device_, "grid.combine", kernel, totals);
}

// Into the first level's scratch.
void PoissonSolver::Multiply(const Field& x, const TotalsTo& totals) {
  Level& top = levels_[0];
  Launch(
      device_, "grid.multiply",
      grid::Multiply{
          top.shape, {top.links.in(), top.inverse.in()}, top.leak.in(), x.in(), top.scratch.out()},
      totals);
}

// The launches after it do nothing if it says so.
void PoissonSolver::Steer(Sequence& sequence, Stage stage) {
  sequence.SkipIf({});
  device_.ForEach("grid.steer", kItemGroup,
                  SteerSolve{stage, tolerance_, most_iterations_, sums_.const_view(),
                             progress_.view(), factors_.view(), flags_.view()});
  sequence.SkipIf(flags_.const_view().Part(kStop, 1));
}

// A guess that leaves a larger residual than none is taken back.
void PoissonSolver::Begin(Field& x, float guess, double tolerance, int most_iterations) {
  tolerance_ = tolerance;
  most_iterations_ = most_iterations;
  Field &residual = levels_[0].b, &product = levels_[0].scratch;
  Sequence sequence(device_);
  Combine({.y = residual.out(), .everywhere = true}, SumOf(kSize));
  Combine({.y = x.out(), .given = {guess, 0}, .everywhere = true}, SumOf(kGuessSize));
  Steer(sequence, Stage::kTryGuess);
  if (guess != 0) {
    Multiply(x);
    Combine({.y = residual.out(), .x = product.in(), .given = {1, -1}}, SumOf(kLeft));
    Steer(sequence, Stage::kJudgeGuess);
    Combine({.y = residual.out(), .x = product.in(), .given = {1, 1}}, SumOf(kLeft));
    sequence.SkipIf(flags_.const_view().Part(kKeepsGuess, 1));
    x.Clear();
  }
  Steer(sequence, Stage::kBegin);
}

void PoissonSolver::Iterate(Field& x) {
  Level& top = levels_[0];
  const auto found = [this](SolveFactors which) { return factors_.const_view().Part(which, 1); };
  Sequence sequence(device_, "grid.coarse", CoarseKernels());
  sequence.Cut();
  sequence.SkipIf(flags_.const_view().Part(kStop, 1));
  Cycle(0, SumOf(kAgreement));
  Steer(sequence, Stage::kTurn);
  Combine({.y = direction_.out(), .x = top.x.in(), .found = found(kTurning)});
  Multiply(direction_, SumOf(kCurvature));
  Steer(sequence, Stage::kStep);
  Combine({.y = x.out(), .x = direction_.in(), .found = found(kStepping)});
  Combine({.y = top.b.out(), .x = top.scratch.in(), .found = found(kCorrecting)}, SumOf(kLeft));
  Steer(sequence, Stage::kCount);
  sequence.Cut();
}

void PoissonSolver::Approximate(Field& x, int iterations) {
  Begin(x, 0, 0, iterations);
  for (int iteration = 0; iteration < iterations; ++iteration) Iterate(x);
}

SolveProgress PoissonSolver::IterateToEnd(Field& x, int expected) {
  SolveProgress now;
  RepeatUntil(
      device_, expected, most_iterations_, [&] { Iterate(x); },
      [&] {
        progress_.Read(0, {&now, 1});
        return now.ended != 0;
      });
  return now;
}

SolveReport PoissonSolver::Solve(Field& x, float guess, double tolerance, int most_iterations) {
  Begin(x, guess, tolerance, most_iterations);
  int& last_iterations = last_iterations_[used_ > 1 ? 1 : 0];
  SolveProgress now = IterateToEnd(x, last_iterations + 1);
  int iterations = last_iterations = static_cast<int>(now.iterations);
  // r · z is negative only if a doubled cycle has overshot by more than it corrects, as under a
  // deep liquid's surface that just enters the coarse cells. Single cycles are always positive
  // definite, so conjugate gradients start again with those, from the x that they have reached.
  if (now.agreement < 0) {
    const SolveProgress anew{now.size, now.left, now.left};
    progress_.Write(0, {&anew, 1});
    flags_.Zero();
    most_iterations_ -= iterations;
    doubles_ = false;
    now = IterateToEnd(x, last_iterations + 1);
    doubles_ = true;
    iterations += static_cast<int>(now.iterations);
  }
  if (!(now.size > SteerSolve::kNothing && std::isfinite(now.size)))
    return {.converged = std::isfinite(now.size)};
  return {iterations, now.left / now.size, now.left <= tolerance * now.size};
}

}  // namespace leeward::grid
