#include "tests/emulator/machine/warp_runner.h"

#include <cstring>
#include <utility>

#include "tests/emulator/findings.h"

namespace leeward::emulator {
namespace {

using Exit = BasicBlock::Exit;

constexpr int64_t kInstructionsBetweenPauses = 1 << 16;

template <class Slot>
void Restore(Slot* lanes, const Slot* saved, LaneMask active) {
  for (Slot lane = 0; lane < kLanes; ++lane) {
    const Slot keep = (Slot{active} >> lane & 1) - 1;
    lanes[lane] = (lanes[lane] & ~keep) | (saved[lane] & keep);
  }
}

}  // namespace

void WarpRunner::Start(LaneMask lanes) {
  alive_ = lanes;
  groups_[0] = {0, lanes};
  group_count_ = 1;
}

WarpRunner::Outcome WarpRunner::Run() {
  const Program& program = *warp_.block->program;
  const int64_t pause_at = instructions_ + kInstructionsBetweenPauses;
  for (int chosen; (chosen = Choose()) >= 0 || ReleaseGathered();) {
    if (chosen < 0) continue;
    const Group group = Take(chosen);
    warp_.active = group.lanes;
    for (int index = group.block; index >= 0;) {
      RunInstructions(blocks_[index]);
      index = Leave(index);
      const bool pause = program.has_barrier && instructions_ > pause_at;
      if (index >= 0 && (group_count_ > 0 || pause)) Park({std::exchange(index, -1), warp_.active});
      if (pause) return Outcome::kPaused;
    }
  }
  for (int index = 0; index < group_count_; ++index) {
    const BasicBlock& block = blocks_[groups_[index].block];
    if (block.exit != Exit::kBarrier) {
      Stop("a warp waits for lanes that never come in " + program.Describe(block.source_line));
    }
  }
  return group_count_ > 0 ? Outcome::kAtBarrier : Outcome::kEnded;
}

void WarpRunner::PassBarrier() {
  for (int index = 0; index < group_count_; ++index) {
    groups_[index] = {blocks_[groups_[index].block].targets[0], groups_[index].lanes};
  }
}

void WarpRunner::Park(Group group) {
  for (int index = 0; index < group_count_; ++index) {
    Group& other = groups_[index];
    if (other.block == group.block && other.waiting == group.waiting) {
      other.lanes |= group.lanes;
      other.awaited |= group.awaited;
      return;
    }
  }
  groups_[group_count_++] = group;
}

WarpRunner::Group WarpRunner::Take(int index) {
  return std::exchange(groups_[index], groups_[--group_count_]);
}

int WarpRunner::Choose() const {
  int best = -1;
  for (int index = 0; index < group_count_; ++index) {
    if (groups_[index].waiting) continue;
    if (best < 0 || blocks_[groups_[index].block].rank < blocks_[groups_[best].block].rank) {
      best = index;
    }
  }
  return best;
}

bool WarpRunner::ReleaseGathered() {
  LaneMask syncing = 0;
  for (int index = 0; index < group_count_; ++index) {
    if (blocks_[groups_[index].block].exit == Exit::kSyncWarp) syncing |= groups_[index].lanes;
  }
  bool released = false;
  for (int index = 0; index < group_count_; ++index) {
    Group& group = groups_[index];
    const BasicBlock& block = blocks_[group.block];
    const LaneMask come = block.exit == Exit::kSyncWarp ? syncing : group.lanes;
    if (block.exit == Exit::kBarrier || (group.awaited & alive_ & ~come) != 0) continue;
    group = {block.targets[0], group.lanes};
    released = true;
  }
  return released;
}

void WarpRunner::RunInstructions(const BasicBlock& block) {
  instructions_ += static_cast<int64_t>(block.instructions.size()) + 1;
  if (warp_.active == alive_) {
    for (const Instruction& instruction : block.instructions) instruction.run(instruction, warp_);
    return;
  }
  for (const Instruction& instruction : block.instructions) {
    if (instruction.kept_outputs != 0) {
      RunForSomeLanes(instruction);
    } else {
      instruction.run(instruction, warp_);
    }
  }
}

// A handler may write every lane, so the idle lanes' values are put back.
void WarpRunner::RunForSomeLanes(const Instruction& instruction) {
  alignas(Row) uint64_t saved[4][kLanes];
  const auto wide = [&](int output) { return (instruction.wide_outputs >> output & 1) != 0; };
  ForEachLane(instruction.kept_outputs, [&](int output) {
    const uint32_t* const lanes = warp_.Lanes(instruction.operands[output]);
    std::memcpy(saved[output], lanes, sizeof(Row));
    if (wide(output)) std::memcpy(saved[output] + kLanes / 2, lanes + kLanes, sizeof(Row));
  });
  instruction.run(instruction, warp_);
  ForEachLane(instruction.kept_outputs, [&](int output) {
    const Operand operand = instruction.operands[output];
    if (wide(output)) {
      Restore(warp_.Lanes<uint64_t>(operand), saved[output], warp_.active);
    } else {
      Restore(warp_.Lanes(operand), reinterpret_cast<uint32_t*>(saved[output]), warp_.active);
    }
  });
}

int WarpRunner::Leave(int index) {
  const BasicBlock& block = blocks_[index];
  switch (block.exit) {
    case Exit::kJump:
      return block.targets[0];
    case Exit::kBranch: {
      const LaneMask taken = warp_.Where(block.operand);
      if (taken == 0 || taken == warp_.active) return block.targets[taken != 0 ? 1 : 0];
      Park({block.targets[0], warp_.active & ~taken});
      Park({block.targets[1], taken});
      break;
    }
    case Exit::kSwitch:
      return LeaveBySwitch(block);
    case Exit::kGather:
    case Exit::kSyncWarp: {
      if (warp_.active == alive_) return block.targets[0];
      LaneMask awaited = 0;
      ForEachLane(warp_.active, [&](int lane) { awaited |= warp_.Lanes(block.operand)[lane]; });
      if ((awaited & alive_ & ~warp_.active) == 0) return block.targets[0];
      Park({index, warp_.active, true, awaited});
      break;
    }
    case Exit::kBarrier:
      Park({index, warp_.active, true});
      break;
    case Exit::kReturn:
      alive_ &= ~warp_.active;
      break;
  }
  return -1;
}

int WarpRunner::LeaveBySwitch(const BasicBlock& block) {
  const uint32_t* const choices = warp_.Lanes(block.operand);
  for (LaneMask left = warp_.active; left != 0;) {
    const uint32_t choice = choices[std::countr_zero(left)];
    if (choice >= block.targets.size()) {
      Stop("a jump past the end of its table in " +
           warp_.block->program->Describe(block.source_line));
    }
    LaneMask alike = 0;
    for (int lane = 0; lane < kLanes; ++lane) alike |= LaneMask{choices[lane] == choice} << lane;
    Park({block.targets[choice], alike & left});
    left &= ~alike;
  }
  return -1;
}

}  // namespace leeward::emulator
