// The registers that tell a thread where it is.
#include <algorithm>
#include <map>

#include "tests/emulator/instructions/instructions.h"
#include "tests/emulator/machine/warp.h"

namespace leeward::emulator {
namespace {

// The instruction's mode is the axis.
template <Extent ThreadBlock::* kExtent>
void ReadExtent(const Instruction& instruction, Warp& warp) {
  std::fill_n(warp.Lanes(instruction.operands[0]), kLanes,
              (warp.block->*kExtent)[instruction.mode]);
}

void ReadThreadIndex(const Instruction& instruction, Warp& warp) {
  uint32_t* const lanes = warp.Lanes(instruction.operands[0]);
  const uint32_t first = warp.number * kLanes;
  for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = first + lane;
  const Extent size = warp.block->size;
  const uint32_t axis = instruction.mode;
  if (axis == 0 && size[0] == Volume(size)) return;
  const uint32_t stride = (axis > 0 ? size[0] : 1) * (axis > 1 ? size[1] : 1);
  for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = lanes[lane] / stride % size[axis];
}

template <class Lambda>
Handler PerLane(Lambda) {
  return [](const Instruction& instruction, Warp& warp) {
    uint32_t* const lanes = warp.Lanes(instruction.operands[0]);
    for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = Lambda()(warp, lane);
  };
}

}  // namespace

Operand ReadSpecialRegister(Decoder& decoder, std::string_view name) {
  static const auto* const handlers = new std::map<std::string_view, Handler>{
      {"%tid", ReadThreadIndex},
      {"%ntid", ReadExtent<&ThreadBlock::size>},
      {"%ctaid", ReadExtent<&ThreadBlock::index>},
      {"%nctaid", ReadExtent<&ThreadBlock::grid>},
      {"WARP_SZ", PerLane([](const Warp&, int) { return kLanes; })},
      {"%warpid", PerLane([](const Warp& warp, int) { return warp.number; })},
      {"%laneid", PerLane([](const Warp&, int lane) { return lane; })},
      {"%lanemask_eq", PerLane([](const Warp&, int lane) { return 1u << lane; })},
      {"%lanemask_lt", PerLane([](const Warp&, int lane) { return (1u << lane) - 1; })},
      {"%lanemask_le", PerLane([](const Warp&, int lane) { return (2u << lane) - 1; })},
      {"%lanemask_ge", PerLane([](const Warp&, int lane) { return ~0u << lane; })},
      {"%lanemask_gt", PerLane([](const Warp&, int lane) { return ~1u << lane; })},
      {"%dynamic_smem_size", PerLane([](const Warp& warp, int) {
         return warp.block->shared.bytes - warp.block->program->shared_bytes;
       })},
  };
  const size_t dot = name.find('.');
  const auto found = handlers->find(name.substr(0, dot));
  if (found == handlers->end()) decoder.Unsupported();
  const Operand value = decoder.NewRegister();
  decoder.Emit(found->second, {value}, {}, 0,
               dot == std::string_view::npos ? 0 : name.back() - 'x');
  return value;
}

}  // namespace leeward::emulator
