// Makes an instruction of a lambda that works on one lane's values. It runs on idle lanes too, so
// it must be safe on any input.
#pragma once

#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tests/emulator/machine/warp.h"
#include "tests/emulator/ptx/decoder.h"

namespace leeward::emulator {

template <class T>
constexpr Type TypeOf() {
  if (std::is_same_v<T, bool>) return {Type::Kind::kPredicate};
  if (std::is_floating_point_v<T>) return {Type::Kind::kFloat, 8 * sizeof(T)};
  return {std::is_signed_v<T> ? Type::Kind::kSigned : Type::Kind::kUnsigned, 8 * sizeof(T)};
}

template <class Lambda, class Method = decltype(&Lambda::operator())>
struct LaneFunction;

template <class Lambda, class Result, class... Inputs>
struct LaneFunction<Lambda, Result (Lambda::*)(Inputs...) const> {
  static void Run(const Instruction& instruction, Warp& warp) {
    [&]<size_t... kAt>(std::index_sequence<kAt...>) {
      Loop(warp.Lanes<Result>(instruction.operands[0]),
           warp.Lanes<Inputs>(instruction.operands[kAt + 1])...);
    }(std::index_sequence_for<Inputs...>());
  }

  static void Loop(SlotOf<Result>* results, const SlotOf<Inputs>*... inputs) {
    // The result may be in an input's register, but a lane touches only its own part of that.
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (int lane = 0; lane < kLanes; ++lane) {
      results[lane] = ToSlot<Result>(Lambda()(FromSlot<Inputs>(inputs[lane])...));
    }
  }

  static void Emit(Decoder& decoder) {
    decoder.EmitStatement(Run, {TypeOf<Result>(), TypeOf<Inputs>()...});
  }
};

template <class Lambda>
Handler Lanewise(Lambda) {
  return LaneFunction<Lambda>::Run;
}

// Emits the statement, whose arguments are the lambda's result and then its parameters.
template <class Lambda>
bool Map(Decoder& decoder, Lambda) {
  LaneFunction<Lambda>::Emit(decoder);
  return true;
}

// These call `visit` with a zero of the C++ type that stands for `type`.
template <class Visit>
auto ForUnsigned(Type type, const Visit& visit) {
  if (type.bits == 64) return visit(uint64_t{});
  if (type.bits == 32) return visit(uint32_t{});
  return type.bits == 16 ? visit(uint16_t{}) : visit(uint8_t{});
}

template <class Visit>
auto ForInteger(Type type, const Visit& visit) {
  if (type.kind != Type::Kind::kSigned) return ForUnsigned(type, visit);
  if (type.bits == 64) return visit(int64_t{});
  if (type.bits == 32) return visit(int32_t{});
  return type.bits == 16 ? visit(int16_t{}) : visit(int8_t{});
}

// For arithmetic, which has no type of 8 bits.
template <class Visit>
auto ForWord(Type type, const Visit& visit) {
  const bool is_signed = type.kind == Type::Kind::kSigned;
  if (type.bits == 64) return is_signed ? visit(int64_t{}) : visit(uint64_t{});
  if (type.bits == 32) return is_signed ? visit(int32_t{}) : visit(uint32_t{});
  return is_signed ? visit(int16_t{}) : visit(uint16_t{});
}

// For what needs to know only a register's width.
template <class Visit>
auto ForSlot(Type type, const Visit& visit) {
  return type.wide() ? visit(uint64_t{}) : visit(uint32_t{});
}

template <class Visit>
auto ForFloat(Type type, const Visit& visit) {
  return type.wide() ? visit(double{}) : visit(float{});
}

}  // namespace leeward::emulator
