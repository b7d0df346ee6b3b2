// Takes a warp through a kernel's basic blocks. Lanes that branch apart run in groups, one at a
// time, and join again where they meet.
#pragma once

#include <array>
#include <cstdint>

#include "tests/emulator/machine/warp.h"

namespace leeward::emulator {

class WarpRunner {
 public:
  // It pauses now and then, in case it is spinning until another warp of its block does something.
  enum class Outcome { kEnded, kAtBarrier, kPaused };

  explicit WarpRunner(const Warp& warp)
      : warp_(warp), blocks_(warp.block->program->blocks.data()) {}

  void Start(LaneMask lanes);
  Outcome Run();
  void PassBarrier();
  int64_t instructions() const { return instructions_; }

 private:
  // Lanes that are about to start a basic block, or that wait at the end of one.
  struct Group {
    int block;
    LaneMask lanes;
    bool waiting = false;
    LaneMask awaited = 0;
  };

  void Park(Group group);
  Group Take(int index);
  // The index of the group to run next, or -1 if all wait.
  int Choose() const;
  // Lets a group go whose awaited lanes have come or ended. False if there is none.
  bool ReleaseGathered();
  void RunInstructions(const BasicBlock& block);
  void RunForSomeLanes(const Instruction& instruction);
  // The block to which all the active lanes go on together. Otherwise it parks them, and gives -1.
  int Leave(int index);
  int LeaveBySwitch(const BasicBlock& block);

  Warp warp_;
  const BasicBlock* blocks_;
  LaneMask alive_ = 0;
  std::array<Group, kLanes> groups_;
  int group_count_ = 0;
  int64_t instructions_ = 0;
};

}  // namespace leeward::emulator
