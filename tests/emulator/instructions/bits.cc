// Logic, shifts and bit fields.
#include <algorithm>
#include <bit>

#include "tests/emulator/instructions/instructions.h"
#include "tests/emulator/instructions/lanewise.h"

namespace leeward::emulator {
namespace {

template <class T>
constexpr uint32_t kBitsOf = 8 * sizeof(T);

uint64_t LowBits(uint32_t count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }
uint64_t Join(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }

template <class T>
T ShiftLeft(T value, uint32_t count) {
  return count < kBitsOf<T> ? value << (count % kBitsOf<T>) : 0;
}

template <class T>
T ShiftRight(T value, uint32_t count) {
  const T shifted = value >> std::min(count, kBitsOf<T> - 1);
  return std::is_signed_v<T> || count < kBitsOf<T> ? shifted : 0;
}

template <class T>
T ExtractField(T value, uint32_t start, uint32_t length) {
  length &= 0xff;
  const T field = ShiftRight(value, start & 0xff);
  if (length >= kBitsOf<T>) return field;
  return length == 0 ? 0 : ShiftRight(ShiftLeft(field, kBitsOf<T> - length), kBitsOf<T> - length);
}

template <class T>
T InsertField(T field, T into, uint32_t start, uint32_t length) {
  const T mask = ShiftLeft(static_cast<T>(LowBits(length & 0xff)), start & 0xff);
  return (into & ~mask) | (ShiftLeft(field, start & 0xff) & mask);
}

template <class T>
T Reverse(T value) {
  T reversed = 0;
  for (uint32_t bit = 0; bit < kBitsOf<T>; ++bit) reversed = reversed << 1 | (value >> bit & 1);
  return reversed;
}

// The highest bit that is not the sign's, or all ones if there is none.
template <class T>
uint32_t HighestBit(T value) {
  if (std::is_signed_v<T> && value >> (kBitsOf<T> - 1) != 0) value = ~value;
  return std::bit_width(static_cast<std::make_unsigned_t<T>>(value)) - 1;
}

uint32_t Permute(uint32_t low, uint32_t high, uint32_t selectors) {
  uint32_t result = 0;
  for (int place = 0; place < 4; ++place) {
    const uint32_t selector = selectors >> 4 * place;
    const uint32_t byte = Join(low, high) >> 8 * (selector & 7) & 0xff;
    result |= ((selector & 8) != 0 ? (byte >> 7) * 0xff : byte) << 8 * place;
  }
  return result;
}

uint32_t LookUp(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
  uint32_t result = 0;
  for (int row = 0; row < 8; ++row) {
    result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c) & -(table >> row & 1);
  }
  return result;
}

template <bool kClamps>
bool DecodeWithCount(Decoder& decoder) {
  using Word = uint32_t;
  static constexpr auto kCount = [](Word count) {
    return kClamps ? std::min(count, 32u) : count & 31;
  };
  if (decoder.opcode() == "bmsk") {
    return Map(decoder, [](Word start, Word length) -> Word {
      return LowBits(kCount(length)) << kCount(start);
    });
  }
  if (decoder.Has("l")) {
    return Map(decoder,
               [](Word a, Word b, Word c) -> Word { return Join(a, b) << kCount(c) >> 32; });
  }
  return Map(decoder, [](Word a, Word b, Word c) -> Word { return Join(a, b) >> kCount(c); });
}

// A predicate's lanes are all ones or all zeros, so these serve for predicates too.
Handler LogicHandler(std::string_view opcode, Type type) {
  return ForSlot(type, [&]<class T>(T) -> Handler {
    if (opcode == "and") return Lanewise([](T a, T b) { return a & b; });
    if (opcode == "or") return Lanewise([](T a, T b) { return a | b; });
    if (opcode == "xor") return Lanewise([](T a, T b) { return a ^ b; });
    return opcode == "not" ? Lanewise([](T a) { return ~a; }) : nullptr;
  });
}

template <class T>
bool DecodeFields(Decoder& decoder) {
  using Bits = std::make_unsigned_t<T>;
  const std::string_view opcode = decoder.opcode();
  if (opcode == "shl") return Map(decoder, [](T a, uint32_t b) { return ShiftLeft(a, b); });
  if (opcode == "shr") return Map(decoder, [](T a, uint32_t b) { return ShiftRight(a, b); });
  if (opcode == "cnot") return Map(decoder, [](T a) -> T { return a == 0; });
  if constexpr (sizeof(T) >= 4) {
    if (opcode == "popc") return Map(decoder, [](Bits a) { return std::popcount(a); });
    if (opcode == "clz") return Map(decoder, [](Bits a) { return std::countl_zero(a); });
    if (opcode == "brev") return Map(decoder, [](Bits a) { return Reverse(a); });
    if (opcode == "bfe") {
      return Map(decoder, [](T a, uint32_t b, uint32_t c) { return ExtractField(a, b, c); });
    }
    if (opcode == "bfi") {
      return Map(decoder,
                 [](Bits a, Bits b, uint32_t c, uint32_t d) { return InsertField(a, b, c, d); });
    }
    if (opcode == "bfind" && decoder.Has("shiftamt")) {
      return Map(decoder,
                 [](T a) { return HighestBit(a) == ~0u ? ~0u : kBitsOf<T> - 1 - HighestBit(a); });
    }
    if (opcode == "bfind") return Map(decoder, [](T a) { return HighestBit(a); });
  }
  return false;
}

}  // namespace

bool DecodeBits(Decoder& decoder) {
  using Word = uint32_t;
  const std::string_view opcode = decoder.opcode();
  const Type type = decoder.type();
  if (const Handler logic = LogicHandler(opcode, type)) {
    if (opcode == "not") {
      decoder.EmitStatement(logic, {type, type});
    } else {
      decoder.EmitStatement(logic, {type, type, type});
    }
    return true;
  }
  if (opcode == "shf" || opcode == "bmsk") {
    return decoder.Has("clamp") ? DecodeWithCount<true>(decoder) : DecodeWithCount<false>(decoder);
  }
  if (opcode == "lop3") {
    return Map(decoder, [](Word a, Word b, Word c, Word table) { return LookUp(a, b, c, table); });
  }
  if (opcode == "prmt") {
    for (const char* mode : {"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"}) {
      if (decoder.Has(mode)) return false;
    }
    return Map(decoder, [](Word a, Word b, Word c) { return Permute(a, b, c); });
  }
  return ForWord(type, [&]<class T>(T) { return DecodeFields<T>(decoder); });
}

}  // namespace leeward::emulator
