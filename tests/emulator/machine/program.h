// A kernel, decoded. Each instruction runs for all of a warp's lanes at once, so that the host's
// SIMD units repay the cost of interpreting it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/emulator/ptx/syntax.h"

namespace leeward::emulator {

inline constexpr int kLanes = 32;
using LaneMask = uint32_t;
inline constexpr LaneMask kAllLanes = ~LaneMask{0};

// A register holds 32 or 64 bits a lane. Narrower values leave the rest undefined, and a predicate
// is all ones or all zeros. A row is 32 bits of every lane.
struct alignas(64) Row {
  uint32_t lanes[kLanes];
};

// Where a register is: its offset in bytes, plus its bank.
using Operand = uint32_t;
enum Bank : uint32_t {
  kKeptBank,       // A warp's own. Lanes that are not running keep their values.
  kTemporaryBank,  // Dead at the end of each basic block, so any warp and any lane may overwrite
                   // it.
  kConstantBank,
  kBankMask,
};

struct Instruction;
struct Warp;
using Handler = void (*)(const Instruction&, Warp&);

struct Instruction {
  Handler run = nullptr;
  std::array<Operand, 6> operands = {};  // The outputs, then the inputs.
  int64_t immediate = 0;
  int source_line = -1;
  uint8_t outputs = 0, inputs = 0;
  uint8_t kept_outputs = 0, wide_outputs = 0;  // A bit for each.
  uint32_t mode = 0;                           // Its meaning is the handler's.
};

struct BasicBlock {
  enum class Exit {
    kJump,      // To targets[0].
    kBranch,    // To targets[1] where the operand holds, and to targets[0] elsewhere.
    kSwitch,    // To targets[operand].
    kGather,    // To targets[0], once the lanes in the operand have all come.
    kSyncWarp,  // The same, but they may have come to another kSyncWarp.
    kBarrier,   // To targets[0], once all of the block's threads are at a barrier.
    kReturn,
  };
  std::vector<Instruction> instructions;
  Exit exit = Exit::kReturn;
  Operand operand = 0;
  std::vector<int> targets;
  // Of a warp's lanes that have parted, those of the lowest rank run first, and so catch up.
  int rank = 0;
  int position = 0;  // In the text.
  int source_line = -1;

  bool has_operand() const {
    return exit != Exit::kJump && exit != Exit::kBarrier && exit != Exit::kReturn;
  }
};

struct Program {
  struct Parameter {
    size_t offset, bytes;
  };

  std::string name;
  const Syntax* syntax = nullptr;
  std::vector<BasicBlock> blocks;  // It starts at the first.
  std::vector<Row> constants;
  std::vector<Parameter> parameters;
  size_t kept_rows = 0, temporary_rows = 0;
  size_t parameter_bytes = 0, shared_bytes = 0, local_bytes = 0;
  uint64_t most_threads = 0;
  bool has_barrier = false;

  // The kernel's name, and the place in its source if that is known.
  std::string Describe(int source_line) const {
    const std::string line = syntax->DescribeLine(source_line);
    return line.empty() ? name : name + " at " + line;
  }
};

}  // namespace leeward::emulator
