// Conjugate gradients, preconditioned by one multigrid cycle (McAdams, Sifakis and Teran, 2010).
//
// A coarser cell is eight finer ones, and its matrix is about half the sum of theirs. So walls and
// free surfaces count at every level, however they lie.
#pragma once

#include <deque>
#include <optional>

#include "kernels/grid/field.h"

namespace leeward::grid {

struct SolveReport {
  int iterations = 0;
  double residual = 0;  // The largest that is left, over the largest of the right-hand side.
  bool converged = true;
};

class PoissonSolver {
 public:
  static constexpr double kPlanes = 12.5;  // The memory that it takes.

  PoissonSolver(Device& device, const Shape& shape);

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
  // Wipes what earlier solves have left, which must be finite.
  void Clear();

 private:
  struct Level {
    Level(Device& device, const Shape& given);

    Shape shape;
    Field links, leak, inverse, b, x, scratch;
    std::optional<Field> first;  // The x of the first of its two cycles.
  };

  // Sets the level's x, roughly, from its b. Returns b · x.
  double Cycle(size_t level);
  // A second cycle, on what the first has left of b.
  void Improve(size_t level);
  double Combine(float scale, Field& y, float add, const Field& x, bool everywhere = false);
  double Multiply(const Field& x);

  Device& device_;
  std::deque<Level> levels_;
  size_t used_ = 1;
  Field direction_;
};

}  // namespace leeward::grid
