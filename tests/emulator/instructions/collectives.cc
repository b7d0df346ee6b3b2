// What threads do together: barriers, fences, shuffles and votes.
#include <algorithm>
#include <atomic>
#include <cstring>

#include "tests/emulator/findings.h"
#include "tests/emulator/instructions/instructions.h"
#include "tests/emulator/instructions/lanewise.h"

namespace leeward::emulator {
namespace {

using Exit = BasicBlock::Exit;
constexpr Type kWord = TypeOf<uint32_t>(), kPredicate = TypeOf<bool>();

// Waits for the lanes that the statement's last argument names, and gives that argument.
Operand GatherLanes(Decoder& decoder, Exit exit = Exit::kGather) {
  const Operand members = decoder.Input(decoder.argument_count() - 1, kWord);
  decoder.WaitFor(exit, members);
  return members;
}

// The value, and the predicate that may follow it after a bar.
std::vector<Operand> ValueAndPredicate(Decoder& decoder) {
  const std::vector<std::string_view>& names = decoder.argument(0).names;
  return {decoder.Output(0, kWord), decoder.Output(names.size() > 1 ? names[1] : "_", kPredicate)};
}

enum class Shuffle { kUp, kDown, kButterfly, kIndex };

template <Shuffle kShuffle>
void RunShuffle(const Instruction& instruction, Warp& warp) {
  const auto& operands = instruction.operands;
  const uint32_t *values = warp.Lanes(operands[2]), *steps = warp.Lanes(operands[3]),
                 *limits = warp.Lanes(operands[4]);
  const LaneMask active = warp.active;
  Row sources, found, results;
  for (int lane = 0; lane < kLanes; ++lane) {
    const int step = steps[lane] & 31, segment = limits[lane] >> 8 & 31;
    const int limit = (lane & segment) | (limits[lane] & 31 & ~segment);
    const int source = kShuffle == Shuffle::kUp          ? lane - step
                       : kShuffle == Shuffle::kDown      ? lane + step
                       : kShuffle == Shuffle::kButterfly ? lane ^ step
                                                         : (lane & segment) | (step & ~segment);
    const bool in_range = kShuffle == Shuffle::kUp ? source >= limit : source <= limit;
    sources.lanes[lane] = in_range ? source : lane;
    found.lanes[lane] = ToSlot(in_range);
  }
  for (int lane = 0; lane < kLanes; ++lane) results.lanes[lane] = values[sources.lanes[lane]];
  // What an absent lane gives is undefined. Here it is a NaN.
  for (int lane = 0; lane < kLanes; ++lane)
    results.lanes[lane] |= (active >> sources.lanes[lane] & 1) - 1;
  std::memcpy(warp.Lanes(operands[0]), &results, sizeof results);
  std::memcpy(warp.Lanes(operands[1]), &found, sizeof found);
}

void DecodeShuffle(Decoder& decoder) {
  GatherLanes(decoder);
  const Handler handler = decoder.Has("up")     ? RunShuffle<Shuffle::kUp>
                          : decoder.Has("down") ? RunShuffle<Shuffle::kDown>
                          : decoder.Has("bfly") ? RunShuffle<Shuffle::kButterfly>
                                                : RunShuffle<Shuffle::kIndex>;
  decoder.Emit(handler, ValueAndPredicate(decoder),
               {decoder.Input(1, kWord), decoder.Input(2, kWord), decoder.Input(3, kWord)});
}

// `Lambda` is given the members for whom the predicate holds, and all the members.
template <class Lambda>
Handler Vote(Lambda) {
  return [](const Instruction& instruction, Warp& warp) {
    const LaneMask holds = warp.Where(instruction.operands[1]), active = warp.active;
    const uint32_t* const members = warp.Lanes(instruction.operands[2]);
    uint32_t* const results = warp.Lanes(instruction.operands[0]);
    for (int lane = 0; lane < kLanes; ++lane) {
      results[lane] = ToSlot(Lambda()(holds & members[lane], active & members[lane]));
    }
  };
}

void DecodeVote(Decoder& decoder) {
  const Operand members = GatherLanes(decoder);
  Handler handler = Vote([](LaneMask yes, LaneMask) { return yes; });
  if (decoder.Has("any")) handler = Vote([](LaneMask yes, LaneMask) { return yes != 0; });
  if (decoder.Has("all")) handler = Vote([](LaneMask yes, LaneMask all) { return yes == all; });
  if (decoder.Has("uni")) {
    handler = Vote([](LaneMask yes, LaneMask all) { return yes == all || yes == 0; });
  }
  decoder.Emit(handler, {decoder.Output(0, kWord)}, {decoder.Input(1, kPredicate), members});
}

// The instruction's mode says whether all the members must match.
template <class T>
void RunMatch(const Instruction& instruction, Warp& warp) {
  const T* const values = warp.Lanes<T>(instruction.operands[2]);
  Row results = {}, all = {};
  ForEachLane(warp.active, [&](int lane) {
    const LaneMask members = warp.Lanes(instruction.operands[3])[lane] & warp.active;
    LaneMask alike = 0;
    for (int other = 0; other < kLanes; ++other)
      alike |= LaneMask{values[other] == values[lane]} << other;
    alike &= members;
    all.lanes[lane] = ToSlot(alike == members);
    results.lanes[lane] = instruction.mode != 0 ? alike & all.lanes[lane] : alike;
  });
  std::memcpy(warp.Lanes(instruction.operands[0]), &results, sizeof results);
  std::memcpy(warp.Lanes(instruction.operands[1]), &all, sizeof all);
}

void DecodeMatch(Decoder& decoder) {
  const Operand members = GatherLanes(decoder);
  decoder.Emit(decoder.type().wide() ? RunMatch<uint64_t> : RunMatch<uint32_t>,
               ValueAndPredicate(decoder), {decoder.Input(1, decoder.type()), members}, 0,
               decoder.Has("all"));
}

template <class T, class Lambda>
Handler Reduction(Lambda) {
  return [](const Instruction& instruction, Warp& warp) {
    const uint32_t* const values = warp.Lanes(instruction.operands[1]);
    Row results = {};
    ForEachLane(warp.active, [&](int lane) {
      const LaneMask others =
          warp.Lanes(instruction.operands[2])[lane] & warp.active & ~(1u << lane);
      T result = values[lane];
      ForEachLane(others,
                  [&](int other) { result = Lambda()(result, static_cast<T>(values[other])); });
      results.lanes[lane] = result;
    });
    std::memcpy(warp.Lanes(instruction.operands[0]), &results, sizeof results);
  };
}

template <class T>
Handler ReductionHandler(const Decoder& decoder) {
  if (decoder.Has("add")) return Reduction<T>(std::plus());
  if (decoder.Has("and")) return Reduction<T>(std::bit_and());
  if (decoder.Has("or")) return Reduction<T>(std::bit_or());
  if (decoder.Has("xor")) return Reduction<T>(std::bit_xor());
  if (decoder.Has("min")) return Reduction<T>([](T a, T b) { return std::min(a, b); });
  return decoder.Has("max") ? Reduction<T>([](T a, T b) { return std::max(a, b); }) : nullptr;
}

void DecodeReduction(Decoder& decoder) {
  if (decoder.type().is_float()) decoder.Unsupported();
  const Operand members = GatherLanes(decoder);
  decoder.Emit(
      decoder.Has("s32") ? ReductionHandler<int32_t>(decoder) : ReductionHandler<uint32_t>(decoder),
      {decoder.Output(0, kWord)}, {decoder.Input(1, kWord), members});
}

void CastVotes(const Instruction& instruction, Warp& warp) {
  const LaneMask yes = warp.Where(instruction.operands[0]);
  warp.block->votes.yes += std::popcount(yes);
  warp.block->votes.no += std::popcount(warp.active & ~yes);
}

// Every lane gets what `Lambda` makes of the warp.
template <class Lambda>
Handler Broadcast(Lambda) {
  return [](const Instruction& instruction, Warp& warp) {
    std::fill_n(warp.Lanes(instruction.operands[0]), kLanes, ToSlot(Lambda()(warp)));
  };
}

void SyncWarp(const Instruction&, Warp& warp) {
  if (warp.block->clock != nullptr) warp.block->clock->SyncWarp(warp.number);
}

// Only barriers for the whole block, and not those that count their threads.
void DecodeBarrier(Decoder& decoder) {
  if (decoder.Has("warp")) {
    GatherLanes(decoder, Exit::kSyncWarp);
    decoder.Emit(SyncWarp, {}, {});
  } else if (decoder.Has("sync") && decoder.argument_count() == 1) {
    decoder.WaitFor(Exit::kBarrier);
  } else if (decoder.Has("red") && decoder.argument_count() == 3) {
    decoder.Emit(CastVotes, {}, {decoder.Input(2, kPredicate)});
    decoder.WaitFor(Exit::kBarrier);
    Handler count = Broadcast([](const Warp& warp) { return warp.block->last_votes.yes; });
    if (decoder.Has("or"))
      count = Broadcast([](const Warp& warp) { return warp.block->last_votes.yes != 0; });
    if (decoder.Has("and"))
      count = Broadcast([](const Warp& warp) { return warp.block->last_votes.no == 0; });
    decoder.Emit(count, {decoder.Output(0, kWord)}, {});
  } else {
    decoder.Unsupported();
  }
}

void Fence(const Instruction&, Warp& warp) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (warp.block->clock != nullptr) warp.block->clock->Fence(warp.number);
}

void Trap(const Instruction& instruction, Warp& warp) {
  ReportFault(Fault::kTrap, "a trap or a failed assertion", warp.Describe(instruction));
  throw Fault{Fault::kTrap};
}

}  // namespace

void EmitTrap(Decoder& decoder) { decoder.Emit(Trap, {}, {}); }

// A fence within the block publishes nothing to other blocks.
void EmitFence(Decoder& decoder) { decoder.Emit(decoder.Has("cta") ? SyncWarp : Fence, {}, {}); }

bool DecodeCollective(Decoder& decoder) {
  const std::string_view opcode = decoder.opcode();
  if (opcode == "bar" || opcode == "barrier") {
    DecodeBarrier(decoder);
  } else if (opcode == "membar" || opcode == "fence") {
    EmitFence(decoder);
  } else if (opcode == "shfl") {
    DecodeShuffle(decoder);
  } else if (opcode == "vote") {
    DecodeVote(decoder);
  } else if (opcode == "match") {
    DecodeMatch(decoder);
  } else if (opcode == "redux") {
    DecodeReduction(decoder);
  } else if (opcode == "activemask") {
    decoder.Emit(Broadcast([](const Warp& warp) { return warp.active; }),
                 {decoder.Output(0, kWord)}, {});
  } else if (opcode == "trap") {
    EmitTrap(decoder);
  } else {
    return opcode == "nanosleep" || opcode == "prefetch";  // They change only the timing.
  }
  return true;
}

}  // namespace leeward::emulator
