// The scalars of conjugate gradients, which stay on the device.
#pragma once

#include "kernels/grid/poisson_kernels.h"

namespace leeward::grid {

// Where launches leave their totals.
enum SolveSum { kSize, kGuessSize, kLeft, kAgreement, kCurvature, kSolveSums };
enum SolveFactors { kTurning, kStepping, kCorrecting, kSolveFactors };
// The second is 0 if the solve must start from x = 0.
enum SolveFlag { kStop, kKeepsGuess, kSolveFlags };

struct SolveProgress {
  double size = 0;             // Of the right-hand side.
  double left = 0, least = 0;  // Of the residual, now and so far.
  double agreement = 0;        // r · z.
  int64_t iterations = 0, ended = 0;
};

// One item, which decides what the next launches do.
struct SteerSolve {
  // A right-hand side under this is rounding.
  static constexpr double kNothing = 1e-12;
  // A residual this many times its least so far shows that there is no solution.
  static constexpr double kDiverging = 30;

  enum class Stage { kTryGuess, kJudgeGuess, kBegin, kTurn, kStep, kCount };

  Stage stage = Stage::kBegin;
  double tolerance = 0;
  int most_iterations = 0;
  View<const Totals> sums;
  View<SolveProgress> progress;
  View<Factors> factors;
  View<int32_t> flags;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    if (item != 0) return;
    if (stage <= Stage::kBegin) return Open(progress[0]);
    if (progress[0].ended == 0) Iterate(progress[0]);
  }

  // The first two stages each let some launches measure the residual anew, or stop them.
  LW_INLINE void Open(SolveProgress& now) const {
    if (stage == Stage::kTryGuess) {
      const double size = sums[kSize].peak;
      const bool sound = size > kNothing && size < HUGE_VAL;
      now = {size, size, size, 0, 0, sound ? 0 : 1};
      flags[kKeepsGuess] = sound ? 1 : 0;
      flags[kStop] = sound && sums[kGuessSize].peak > 0 ? 0 : 1;
      return;
    }
    if (flags[kStop] == 0) now.left = now.least = sums[kLeft].peak;
    if (stage == Stage::kBegin) return End(now, now.ended != 0 || !GoesOn(now));
    flags[kStop] = now.left > now.size ? 0 : 1;
    if (now.left > now.size) flags[kKeepsGuess] = 0;
  }

  LW_INLINE void Iterate(SolveProgress& now) const {
    if (stage == Stage::kTurn) {
      const double agreement = SumOf(sums[kAgreement]);
      factors[kTurning] = {now.iterations == 0 ? 0 : static_cast<float>(agreement / now.agreement),
                           1};
      now.agreement = agreement;
    } else if (stage == Stage::kStep) {
      const double curvature = SumOf(sums[kCurvature]);
      const auto step = static_cast<float>(now.agreement / curvature);
      factors[kStepping] = {1, step};
      factors[kCorrecting] = {1, -step};
      End(now, !(curvature > 0 && now.agreement > 0 && now.agreement < 1e6 * curvature));
    } else {
      now.left = sums[kLeft].peak;
      now.least = Min(now.least, now.left);
      ++now.iterations;
      End(now, !GoesOn(now));
    }
  }

  LW_INLINE bool GoesOn(const SolveProgress& now) const {
    return now.left > tolerance * now.size && now.left < kDiverging * now.least &&
           now.iterations < most_iterations;
  }
  LW_INLINE void End(SolveProgress& now, bool ends) const {
    now.ended = flags[kStop] = ends ? 1 : 0;
  }
};

}  // namespace leeward::grid
