// Conjugate gradients, preconditioned by one multigrid cycle (McAdams, Sifakis and Teran, 2010).
//
// A coarser cell is eight finer ones, and its matrix is about half the sum of theirs. So walls and
// free surfaces count at every level, however they lie.
#pragma once

#include <deque>
#include <optional>

#include "kernels/device/sequence.h"
#include "kernels/grid/steering_kernel.h"

namespace leeward::grid {

struct SolveReport {
  int iterations = 0;
  double residual = 0;  // The largest that is left, over the largest of the right-hand side.
  bool converged = true;
};

class PoissonSolver {
 public:
  static constexpr double kPlanes = 12.5;  // The memory that it takes.

  PoissonSolver(Device& device, const GridLayout& shape);

  // As poisson_kernels.h has them. Write the matrix, and call Prepare. A link is a face's, and only
  // the grid's own cells may have links or a leak.
  Out links() { return levels_[0].links.out(); }
  Out leak() { return levels_[0].leak.out(); }
  // A matrix with a heavy diagonal is solved sooner with no coarser levels.
  void Prepare(bool multigrid = true);

  // Write it before each Solve.
  Out right_side() { return levels_[0].b.out(); }
  // It starts from `guess` times x, and leaves 0 where there is no unknown. It stops early if the
  // equations have no solution, as when a piston squeezes a sealed room.
  SolveReport Solve(Field& x, float guess, double tolerance, int most_iterations);
  // Queues that many iterations from 0, and does not wait.
  void Approximate(Field& x, int iterations);
  // Wipes what earlier solves have left, which must be finite.
  void Clear();

 private:
  struct Level {
    Level(Device& device, const GridLayout& given);

    GridLayout shape;
    Field links, leak, inverse, b, x, scratch;
    std::optional<Field> first;  // The x of the first of its two cycles.
  };

  void Begin(Field& x, float guess, double tolerance, int most_iterations);
  void Iterate(Field& x);
  SolveProgress IterateToEnd(Field& x, int expected);
  void Steer(Sequence& sequence, SteerSolve::Stage stage);
  // Sets the level's x, roughly, from its b. It gains b · x.
  void Cycle(size_t level, const TotalsTo& totals = {});
  // A second cycle, on what the first has left of b.
  void Improve(size_t level);
  void Combine(grid::Combine kernel, const TotalsTo& totals = {});
  void Multiply(const Field& x, const TotalsTo& totals = {});
  TotalsTo SumOf(SolveSum sum) { return {sums_.view(), sum}; }

  Device& device_;
  std::deque<Level> levels_;
  size_t used_ = 1;
  Field direction_;

  Buffer<Totals> sums_{device_, kSolveSums};
  Buffer<SolveProgress> progress_{device_, 1};
  Buffer<Factors> factors_{device_, kSolveFactors};
  Buffer<int32_t> flags_{device_, kSolveFlags};
  double tolerance_ = 0;
  int most_iterations_ = 0;
  bool doubles_ = true;          // Whether the first levels get two cycles.
  int last_iterations_[2] = {};  // Without multigrid, and with it.
};

}  // namespace leeward::grid
