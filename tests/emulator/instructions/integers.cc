// Arithmetic on integers. It wraps around, and the emulator is built with -fwrapv.
#include <algorithm>
#include <limits>

#include "tests/emulator/instructions/instructions.h"
#include "tests/emulator/instructions/lanewise.h"

namespace leeward::emulator {
namespace {

// Twice as wide as T.
template <class T>
using Doubled = std::conditional_t<
    std::is_signed_v<T>,
    std::conditional_t<sizeof(T) == 2, int32_t,
                       std::conditional_t<sizeof(T) == 4, int64_t, __int128_t>>,
    std::conditional_t<sizeof(T) == 2, uint32_t,
                       std::conditional_t<sizeof(T) == 4, uint64_t, __uint128_t>>>;

template <class T>
T HighProduct(T a, T b) {
  return static_cast<T>(Doubled<T>{a} * b >> 8 * sizeof(T));
}

template <class T>
T LowProduct(T a, T b) {
  return a * b;
}

// Its outputs are the result and the carry or borrow, and so is its last input.
template <class T, bool kSubtracts>
void AddWithCarry(const Instruction& instruction, Warp& warp) {
  const auto& operands = instruction.operands;
  ForEachLane(warp.active, [&](int lane) {
    const Doubled<T> a = warp.Lanes<T>(operands[2])[lane];
    const Doubled<T> b =
        Doubled<T>{warp.Lanes<T>(operands[3])[lane]} + warp.Lanes(operands[4])[lane];
    const Doubled<T> result = kSubtracts ? a - b : a + b;
    warp.Lanes<T>(operands[0])[lane] = static_cast<T>(result);
    warp.Lanes(operands[1])[lane] = result >> 8 * sizeof(T) & 1;
  });
}

bool DecodeWithCarry(Decoder& decoder) {
  const std::string_view opcode = decoder.opcode();
  const Type type = decoder.type();
  Operand a = decoder.Input(1, type), b = decoder.Input(2, type);
  if (opcode.starts_with("mad")) {
    const Operand product = decoder.NewRegister(type.wide());
    const Handler multiply = ForWord(type, [&]<class T>(T) {
      return decoder.Has("hi") ? Lanewise([](T x, T y) { return HighProduct(x, y); })
                               : Lanewise([](T x, T y) { return LowProduct(x, y); });
    });
    decoder.Emit(multiply, {product}, {a, b});
    a = product;
    b = decoder.Input(3, type);
  }
  const Handler add = ForSlot(type, [&]<class T>(T) -> Handler {
    return opcode.starts_with("sub") ? AddWithCarry<T, true> : AddWithCarry<T, false>;
  });
  decoder.Emit(
      add, {decoder.Output(0, type), decoder.Has("cc") ? decoder.carry() : decoder.NewRegister()},
      {a, b, opcode.ends_with('c') ? decoder.carry() : decoder.Constant(0)});
  return true;
}

int32_t Saturate(int64_t value) {
  return static_cast<int32_t>(std::clamp<int64_t>(value, std::numeric_limits<int32_t>::min(),
                                                  std::numeric_limits<int32_t>::max()));
}

bool DecodeSaturating(Decoder& decoder) {
  if (decoder.opcode() == "add") {
    return Map(decoder, [](int32_t a, int32_t b) { return Saturate(int64_t{a} + b); });
  }
  return decoder.opcode() == "sub" &&
         Map(decoder, [](int32_t a, int32_t b) { return Saturate(int64_t{a} - b); });
}

template <class T>
bool DecodeProduct(Decoder& decoder) {
  const bool adds = decoder.opcode() == "mad";
  if (decoder.Has("lo")) {
    return adds ? Map(decoder, [](T a, T b, T c) -> T { return LowProduct(a, b) + c; })
                : Map(decoder, [](T a, T b) { return LowProduct(a, b); });
  }
  if (decoder.Has("hi")) {
    return adds ? Map(decoder, [](T a, T b, T c) -> T { return HighProduct(a, b) + c; })
                : Map(decoder, [](T a, T b) { return HighProduct(a, b); });
  }
  if constexpr (sizeof(T) < 8) {
    using Wide = Doubled<T>;
    return adds ? Map(decoder, [](T a, T b, Wide c) -> Wide { return Wide{a} * b + c; })
                : Map(decoder, [](T a, T b) -> Wide { return Wide{a} * b; });
  }
  return false;
}

// PTX leaves a division by zero to the machine. Doubles divide words exactly, and in SIMD.
template <class T>
T Quotient(T a, T b) {
  if constexpr (std::is_same_v<T, int32_t>) {
    const double quotient = static_cast<double>(a) / (b == 0 ? 1 : b);
    return b == 0 ? -1 : b == -1 ? -a : static_cast<T>(std::min(quotient, 2147483647.0));
  }
  if (b == 0) return static_cast<T>(-1);
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? -a : a / b;
}

template <class T>
bool DecodeOfType(Decoder& decoder) {
  const std::string_view opcode = decoder.opcode();
  if (opcode == "add") return Map(decoder, [](T a, T b) -> T { return a + b; });
  if (opcode == "sub") return Map(decoder, [](T a, T b) -> T { return a - b; });
  if (opcode == "mul" || opcode == "mad") return DecodeProduct<T>(decoder);
  if (opcode == "div") return Map(decoder, [](T a, T b) { return Quotient(a, b); });
  if (opcode == "rem") return Map(decoder, [](T a, T b) -> T { return a - Quotient(a, b) * b; });
  if (opcode == "min") return Map(decoder, [](T a, T b) { return a < b ? a : b; });
  if (opcode == "max") return Map(decoder, [](T a, T b) { return a > b ? a : b; });
  if (opcode == "neg") return Map(decoder, [](T a) -> T { return -a; });
  if (opcode == "abs") return Map(decoder, [](T a) -> T { return a > 0 ? a : -a; });
  if (opcode == "sad") {
    return Map(decoder, [](T a, T b, T c) -> T { return c + (a < b ? b - a : a - b); });
  }
  if constexpr (sizeof(T) == 4) {
    if (opcode == "mul24" && decoder.Has("lo")) {
      return Map(decoder, [](T a, T b) -> T { return (a << 8 >> 8) * (b << 8 >> 8); });
    }
  }
  return false;
}

}  // namespace

bool DecodeInteger(Decoder& decoder) {
  const Type type = decoder.type();
  if (type.is_float() || decoder.Has("relu")) return false;
  const std::string_view opcode = decoder.opcode();
  if (decoder.Has("cc") || opcode == "addc" || opcode == "subc" || opcode == "madc") {
    return DecodeWithCarry(decoder);
  }
  if (decoder.Has("sat")) return DecodeSaturating(decoder);
  return ForWord(type, [&]<class T>(T) { return DecodeOfType<T>(decoder); });
}

}  // namespace leeward::emulator
