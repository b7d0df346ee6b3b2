// The last steps of decoding a kernel, which make it quick to run.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tests/emulator/machine/program.h"

namespace leeward::emulator {

// A register or a constant. Until a program is laid out, its operands are indices of these.
struct Value {
  bool wide = false;
  std::optional<uint64_t> constant;
};

// Ranks the basic blocks, and gives each value its place in a bank.
void LayOut(const std::vector<Value>& values, Program& program);

}  // namespace leeward::emulator
