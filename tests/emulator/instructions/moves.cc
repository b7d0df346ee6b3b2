// Moves and conversions.
#include <cmath>
#include <limits>
#include <utility>

#include "tests/emulator/instructions/instructions.h"
#include "tests/emulator/instructions/lanewise.h"

namespace leeward::emulator {
namespace {

void EmitCopy(Decoder& decoder, Type type) {
  decoder.EmitStatement(ForSlot(type, []<class T>(T) { return Lanewise([](T a) { return a; }); }),
                        {type, type});
}

// mov d, {low, ..., high}
void DecodePack(Decoder& decoder) {
  constexpr Type kWide = TypeOf<uint64_t>();
  const std::vector<std::string_view>& parts = decoder.argument(1).names;
  const Type type = decoder.type(), part{.bits = type.bits / static_cast<int>(parts.size())};
  const Handler append = ForUnsigned(part, []<class T>(T) {
    return Lanewise(
        [](uint64_t high, T low) -> uint64_t { return high << 8 * sizeof(T) % 64 | low; });
  });
  Operand packed = decoder.Constant(0, true);
  for (size_t at = parts.size(); at-- > 0;) {
    const Operand next =
        at == 0 && type.wide() ? decoder.Output(0, kWide) : decoder.NewRegister(true);
    decoder.Emit(append, {next}, {std::exchange(packed, next), decoder.Input(parts[at], part)});
  }
  if (type.wide()) return;
  decoder.Emit(Lanewise([](uint64_t a) -> uint32_t { return a; }), {decoder.Output(0, type)},
               {packed});
}

// mov {low, ..., high}, a
void DecodeUnpack(Decoder& decoder) {
  const std::vector<std::string_view>& parts = decoder.argument(0).names;
  const Type part{.bits = decoder.type().bits / static_cast<int>(parts.size())};
  const Operand packed = decoder.Input(1, TypeOf<uint64_t>());
  for (size_t at = 0; at < parts.size(); ++at) {
    decoder.Emit(Lanewise([](uint64_t a, uint64_t start) -> uint32_t { return a >> start; }),
                 {decoder.Output(parts[at], part)},
                 {packed, decoder.Constant(at * part.bits, true)});
  }
}

// Only an address in shared memory differs from its generic form.
void DecodeAddressConversion(Decoder& decoder) {
  if (!decoder.type().wide()) decoder.Unsupported();
  if (!decoder.Has("shared")) {
    EmitCopy(decoder, decoder.type());
  } else if (decoder.Has("to")) {
    Map(decoder, [](uint64_t a) { return a - StartOf(Space::kShared); });
  } else {
    Map(decoder, [](uint64_t a) { return StartOf(Space::kShared) + static_cast<uint32_t>(a); });
  }
}

bool DecodeSpaceTest(Decoder& decoder) {
  if (decoder.Has("shared"))
    return Map(decoder, [](uint64_t a) { return SpaceOf(a) == Space::kShared; });
  if (decoder.Has("local"))
    return Map(decoder, [](uint64_t a) { return SpaceOf(a) == Space::kLocal; });
  return decoder.Has("global") &&
         Map(decoder, [](uint64_t a) { return SpaceOf(a) <= Space::kDevice; });
}

// A float's conversion always saturates. A NaN gives 0, or the top bit if either type has 64.
template <class To, class From>
To Saturate(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (std::is_floating_point_v<From>) {
    constexpr auto kLowest = static_cast<From>(Limits::min());
    constexpr From kBeyond = static_cast<From>((Limits::max() >> 1) + 1) * 2;
    constexpr To kOfNan = sizeof(From) == 8 || sizeof(To) == 8
                              ? static_cast<To>(uint64_t{1} << (8 * sizeof(To) - 1))
                              : 0;
    const From bounded = value > kLowest ? (value < kBeyond ? value : 0) : kLowest;
    return std::isnan(value) ? kOfNan : value >= kBeyond ? Limits::max() : static_cast<To>(bounded);
  } else {
    if (std::cmp_less(value, Limits::min())) return Limits::min();
    return std::cmp_greater(value, Limits::max()) ? Limits::max() : static_cast<To>(value);
  }
}

template <class T>
Handler Rounding(const Decoder& decoder) {
  if (decoder.Has("rni")) return Lanewise([](T a) { return std::nearbyint(a); });
  if (decoder.Has("rzi")) return Lanewise([](T a) { return std::trunc(a); });
  if (decoder.Has("rmi")) return Lanewise([](T a) { return std::floor(a); });
  if (decoder.Has("rpi")) return Lanewise([](T a) { return std::ceil(a); });
  return nullptr;
}

template <class From>
Handler Conversion(Type to, bool saturates) {
  if (to.is_float() && to.bits == 16) {
    return Lanewise([](From a) { return std::bit_cast<uint16_t>(static_cast<_Float16>(a)); });
  }
  if (to.is_float()) {
    return ForFloat(
        to, []<class To>(To) { return Lanewise([](From a) { return static_cast<To>(a); }); });
  }
  return ForInteger(to, [&]<class To>(To) {
    if constexpr (std::is_integral_v<From>) {
      if (!saturates) return Lanewise([](From a) { return static_cast<To>(+a); });
    }
    return Lanewise([](From a) { return Saturate<To>(a); });
  });
}

void DecodeConversion(Decoder& decoder) {
  if (decoder.argument_count() != 2 || decoder.Has("relu")) decoder.Unsupported();
  const Type to = decoder.type(1);
  Type from = decoder.type();
  Operand value = decoder.Input(1, from);
  const auto apply = [&](Handler step) {
    const Operand before = std::exchange(value, decoder.NewRegister(from.wide()));
    decoder.Emit(step, {value}, {before});
  };
  if (from.is_float() && from.bits == 16) {
    from = TypeOf<float>();
    apply(Lanewise([](uint16_t a) { return static_cast<float>(std::bit_cast<_Float16>(a)); }));
  }
  if (const Handler round = ForFloat(from, [&]<class T>(T) { return Rounding<T>(decoder); })) {
    apply(round);
  }
  const auto handler_of = [&]<class T>(T) { return Conversion<T>(to, decoder.Has("sat")); };
  const FloatModifiers modifiers(decoder, to);
  decoder.Emit(from.is_float() ? ForFloat(from, handler_of) : ForInteger(from, handler_of),
               {decoder.Output(0, to)}, {value});
}

}  // namespace

bool DecodeMove(Decoder& decoder) {
  const std::string_view opcode = decoder.opcode();
  if (opcode == "mov" && decoder.argument(0).names.size() > 1) {
    DecodeUnpack(decoder);
  } else if (opcode == "mov" && decoder.argument(1).names.size() > 1) {
    DecodePack(decoder);
  } else if (opcode == "mov") {
    EmitCopy(decoder, decoder.type());
  } else if (opcode == "cvta") {
    DecodeAddressConversion(decoder);
  } else if (opcode == "cvt") {
    DecodeConversion(decoder);
  } else {
    return opcode == "isspacep" && DecodeSpaceTest(decoder);
  }
  return true;
}

}  // namespace leeward::emulator
