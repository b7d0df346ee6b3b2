// Decides which coefficients move. Nothing here is part of the format: a decoder never knows.
#pragma once

#include "kernels/codec/channels.h"
#include "kernels/codec/cosines.h"
#include "kernels/codec/terms.h"

namespace leeward::codec {

// It may lie on a device, where all zeros is a new one. Its work is a group's: see group.h.
class Quantiser {
 public:
  using Velocity = std::array<Block, 3>;
  struct Scratch {
    Velocity wanted, errors, moves;
  };

  // Brings the integers near to the true coefficients, and gives the change.
  void Follow(const Channels& truth, Terms& change);
  Terms Whole() const;

  // The same. `truth_of(channel)` gives a Block, of which the last three must last, and
  // `moved(channel, moves)` hears of each channel that has any.
  template <class Group, class TruthOf, class Moved>
  LW_INLINE void Follow(const Group& group, Scratch& scratch, const TruthOf& truth_of,
                        const Moved& moved) {
    static_assert(kVelocity == 0);
    const Block &x = truth_of(0), &y = truth_of(1), &z = truth_of(2);
    MoveVelocity(group, {&x, &y, &z}, scratch);
    for (int channel = 0; channel < kFlowChannels; ++channel) {
      Block &moves = scratch.moves[channel % 3], &held = held_[channel];
      if (channel >= kTwist) {
        const Block& truth = truth_of(channel);
        group.ForEach(kTileCells, [&](int i) { moves[i] = Move(truth[i] - held[i]); });
      }
      const int count = group.Count(kTileCells, [&](int i) {
        held[i] += moves[i];
        return moves[i] != 0;
      });
      if (count > 0) moved(channel, moves);
    }
  }

 private:
  // In steps. At 0.5 a value that sits between two integers would flicker.
  static constexpr float kDeadZone = 0.7f;
  // The longest error that a cell's velocity may have, in steps.
  static constexpr float kWorstError = 0.49f / kVelocityStepMps;
  static constexpr int kMostRounds = 64;

  LW_INLINE static float Move(float error) {
    // Floats of this size are whole numbers, so adding it and taking it away rounds.
    constexpr float kRounder = 3 << 22;
    return Abs(error) > kDeadZone ? error + kRounder - kRounder : 0.0f;
  }

  template <class Group>
  LW_INLINE static float SumOfSquares(const Group& group, const Velocity& blocks) {
    return group.Sum(kTileCells, [&](int i) {
      return blocks[0][i] * blocks[0][i] + blocks[1][i] * blocks[1][i] +
             blocks[2][i] * blocks[2][i];
    });
  }

  // Whether any cell is too far off. If so, replaces the coefficients' errors with the transform of
  // the errors of just those cells that are, or nearly are.
  template <class Group>
  LW_INLINE static bool IsolateWorstCells(const Group& group, Velocity& errors) {
    constexpr float kLimit = kWorstError * kWorstError;
    for (Block& block : errors) Transform<false>(group, block);
    const int too_far = group.Count(kTileCells, [&](int i) {
      const Vec3f error{errors[0][i], errors[1][i], errors[2][i]};
      const float square = Dot(error, error);
      LW_UNROLL
      for (int axis = 0; axis < 3; ++axis)
        errors[axis][i] = square > 0.8f * kLimit ? error[axis] : 0;
      return square > kLimit;
    });
    if (too_far == 0) return false;
    for (Block& block : errors) Transform<true>(group, block);
    return true;
  }

  // A sharp feature, such as a building's corner, is spread thinly over many coefficients, and all
  // can stay within the dead zone while one cell is far off. Each round therefore leans on the
  // coefficients that would mend the worst cells, which narrows the dead zone for them alone.
  template <class Group>
  LW_INLINE void MoveVelocity(const Group& group, const std::array<const Block*, 3>& truth,
                              Scratch& scratch) {
    Velocity &wanted = scratch.wanted, &errors = scratch.errors, &moves = scratch.moves;
    const auto for_each = [&](const auto& visit) {
      LW_UNROLL
      for (int axis = 0; axis < 3; ++axis)
        group.ForEach(kTileCells, [&](int i) { visit(axis, i); });
    };
    float settled_error = settled_error_;
    for_each([&](int axis, int i) {
      errors[axis][i] = wanted[axis][i] = (*truth[axis])[i] - held_[axis][i];
      moves[axis][i] = 0;
    });
    // Leaning leaves some coefficients outside their dead zone. A steady tile must not move them.
    if (SumOfSquares(group, wanted) <= 1.001f * settled_error && !IsolateWorstCells(group, errors))
      return;
    for (int round = 0; round < kMostRounds; ++round) {
      for_each([&](int axis, int i) {
        moves[axis][i] += Move(wanted[axis][i] - moves[axis][i]);
        errors[axis][i] = (*truth[axis])[i] - (held_[axis][i] + moves[axis][i]);
      });
      settled_error = SumOfSquares(group, errors);
      if (!IsolateWorstCells(group, errors)) break;
      for_each([&](int axis, int i) { wanted[axis][i] += 0.5f * errors[axis][i]; });
    }
    group.Once([&] { settled_error_ = settled_error; });
  }

  Channels held_{};  // Integers, which floats hold exactly.
  // The sum of the velocity's squared errors just after it last moved, in steps.
  float settled_error_ = 0;
};

}  // namespace leeward::codec
