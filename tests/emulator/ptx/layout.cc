#include "tests/emulator/ptx/layout.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

namespace leeward::emulator {
namespace {

// Reverse postorder puts a block before the place where its branches join. Visiting the later
// target first keeps a loop's body before what follows the loop.
void RankFrom(int index, std::vector<BasicBlock>& blocks, int& next_rank) {
  blocks[index].rank = -1;
  std::vector<int> targets = blocks[index].targets;
  std::ranges::sort(targets, std::greater(), [&](int target) { return blocks[target].position; });
  for (const int target : targets) {
    if (blocks[target].rank == 0) RankFrom(target, blocks, next_rank);
  }
  blocks[index].rank = next_rank--;
}

// Calls visit(operand, is_output) in the order of execution: an instruction's inputs come first.
template <class Visit>
void ForEachOperand(BasicBlock& block, const Visit& visit) {
  for (Instruction& instruction : block.instructions) {
    for (int at = instruction.outputs + instruction.inputs - 1; at >= 0; --at) {
      visit(instruction.operands[at], at < instruction.outputs);
    }
  }
  if (block.has_operand()) visit(block.operand, false);
}

// A temporary is written and then read within one basic block. They reuse a few rows, which stay
// in the host's cache.
class Placer {
 public:
  Placer(const std::vector<Value>& values, Program& program)
      : values_(values), program_(program), uses_(values.size()) {
    for (BasicBlock& block : program.blocks) {
      ForEachOperand(block, [&](Operand value, bool is_output) {
        Use& use = uses_[value];
        use.temporary = use.left++ == 0 ? is_output : use.temporary && use.block == &block;
        use.block = &block;
      });
    }
  }

  void Place(BasicBlock& block) {
    for (Instruction& instruction : block.instructions) {
      const std::array before = instruction.operands;
      const int count = instruction.outputs + instruction.inputs;
      for (int at = 0; at < count; ++at) instruction.operands[at] = PlaceOf(before[at]);
      for (int at = 0; at < count; ++at) Finish(before[at]);
      for (int at = 0; at < instruction.outputs; ++at) {
        instruction.kept_outputs |= !uses_[before[at]].temporary << at;
        instruction.wide_outputs |= values_[before[at]].wide << at;
      }
    }
    if (block.has_operand()) Finish(std::exchange(block.operand, PlaceOf(block.operand)));
  }

 private:
  struct Use {
    int left = 0;
    bool temporary = false;
    const BasicBlock* block = nullptr;
    std::optional<Operand> place;
  };

  Operand PlaceOf(Operand value) {
    Use& use = uses_[value];
    if (!use.place) use.place = NewPlace(values_[value], use.temporary);
    return *use.place;
  }

  Operand NewPlace(const Value& value, bool temporary) {
    const size_t rows = value.wide ? 2 : 1;
    if (value.constant) {
      const size_t first = program_.constants.size();
      program_.constants.resize(first + rows);
      for (size_t word = 0; word < rows * kLanes; ++word) {
        program_.constants[first + word / kLanes].lanes[word % kLanes] =
            *value.constant >> (word % rows * 32);
      }
      return first * sizeof(Row) | kConstantBank;
    }
    if (std::vector<Operand>& spare = spare_[value.wide]; temporary && !spare.empty()) {
      const Operand place = spare.back();
      spare.pop_back();
      return place;
    }
    size_t& used = temporary ? program_.temporary_rows : program_.kept_rows;
    return std::exchange(used, used + rows) * sizeof(Row) |
           (temporary ? kTemporaryBank : kKeptBank);
  }

  void Finish(Operand value) {
    Use& use = uses_[value];
    if (--use.left == 0 && use.temporary) spare_[values_[value].wide].push_back(*use.place);
  }

  const std::vector<Value>& values_;
  Program& program_;
  std::vector<Use> uses_;
  std::array<std::vector<Operand>, 2> spare_;
};

}  // namespace

void LayOut(const std::vector<Value>& values, Program& program) {
  int next_rank = static_cast<int>(program.blocks.size());
  RankFrom(0, program.blocks, next_rank);
  Placer placer(values, program);
  for (BasicBlock& block : program.blocks) placer.Place(block);
}

}  // namespace leeward::emulator
