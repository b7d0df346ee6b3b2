// Comparisons and selections.
#include <cmath>

#include "tests/emulator/instructions/instructions.h"
#include "tests/emulator/instructions/lanewise.h"

namespace leeward::emulator {
namespace {

template <class T>
Handler Comparison(const Decoder& decoder) {
  const auto has = [&](const char* name, const char* unsigned_name) {
    return decoder.Has(name) || decoder.Has(unsigned_name);
  };
  if (decoder.Has("eq")) return Lanewise([](T a, T b) { return a == b; });
  if (has("lt", "lo")) return Lanewise([](T a, T b) { return a < b; });
  if (has("le", "ls")) return Lanewise([](T a, T b) { return a <= b; });
  if (has("gt", "hi")) return Lanewise([](T a, T b) { return a > b; });
  if (has("ge", "hs")) return Lanewise([](T a, T b) { return a >= b; });
  if constexpr (std::is_integral_v<T>) {
    if (decoder.Has("ne")) return Lanewise([](T a, T b) { return a != b; });
  } else {
    // Those that end in "u" also hold if either is a NaN.
    if (decoder.Has("ne")) return Lanewise([](T a, T b) -> bool { return (a < b) | (a > b); });
    if (decoder.Has("equ")) return Lanewise([](T a, T b) { return !((a < b) | (a > b)); });
    if (decoder.Has("neu")) return Lanewise([](T a, T b) { return a != b; });
    if (decoder.Has("ltu")) return Lanewise([](T a, T b) { return !(a >= b); });
    if (decoder.Has("leu")) return Lanewise([](T a, T b) { return !(a > b); });
    if (decoder.Has("gtu")) return Lanewise([](T a, T b) { return !(a <= b); });
    if (decoder.Has("geu")) return Lanewise([](T a, T b) { return !(a < b); });
    if (decoder.Has("nan")) return Lanewise([](T a, T b) { return std::isunordered(a, b); });
    if (decoder.Has("num")) return Lanewise([](T a, T b) { return !std::isunordered(a, b); });
  }
  return nullptr;
}

Handler Selection(Type type) {
  return ForSlot(type, []<class T>(T) {
    return Lanewise([](T a, T b, int32_t predicate) {
      const auto mask = static_cast<T>(predicate);
      return (a & mask) | (b & ~mask);
    });
  });
}

// Sets `result` to `holds`, joined with the statement's fourth argument as it asks.
void EmitJoin(Decoder& decoder, Operand result, Operand holds) {
  using Word = uint32_t;
  Handler join = Lanewise([](Word a, Word b) { return a & b; });
  if (decoder.Has("or")) join = Lanewise([](Word a, Word b) { return a | b; });
  if (decoder.Has("xor")) join = Lanewise([](Word a, Word b) { return a ^ b; });
  const bool has_other = decoder.argument_count() > 3;
  decoder.Emit(join, {result},
               {holds, has_other ? decoder.Input(3, TypeOf<bool>()) : decoder.Constant(~0u)});
}

void DecodeSet(Decoder& decoder) {
  constexpr Type kPredicate = TypeOf<bool>();
  const Type type = decoder.type();
  if (type.is_float() && type.bits == 16) decoder.Unsupported();
  const auto handler_of = [&]<class T>(T) { return Comparison<T>(decoder); };
  const Handler compare = type.is_float() ? ForFloat(type, handler_of) : ForWord(type, handler_of);
  const std::vector<std::string_view>& results = decoder.argument(0).names;
  if (decoder.opcode() == "setp" && results.size() == 1 && decoder.argument_count() == 3) {
    decoder.EmitStatement(compare, {kPredicate, type, type});
    return;
  }
  const Operand holds = decoder.NewRegister();
  decoder.Emit(compare, {holds}, {decoder.Input(1, type), decoder.Input(2, type)});
  const Operand joined = decoder.NewRegister();
  EmitJoin(decoder, joined, holds);
  if (results.size() == 2) {
    decoder.Emit(Lanewise([](uint32_t a) { return ~a; }), {holds}, {holds});
    EmitJoin(decoder, decoder.Output(results[1], kPredicate), holds);
  }
  const bool as_float = decoder.opcode() == "set" && decoder.type(1).is_float();
  decoder.Emit(Selection(Type()), {decoder.Output(0, Type())},
               {decoder.Constant(as_float ? ToSlot(1.0f) : ~0u), decoder.Constant(0), joined});
}

void DecodeSelectionBySign(Decoder& decoder) {
  const Type type = decoder.type(1);
  const Operand holds = decoder.NewRegister();
  decoder.Emit(decoder.type().is_float() ? Lanewise([](float a) { return a >= 0; })
                                         : Lanewise([](int32_t a) { return a >= 0; }),
               {holds}, {decoder.Input(3, decoder.type())});
  decoder.Emit(Selection(type), {decoder.Output(0, type)},
               {decoder.Input(1, type), decoder.Input(2, type), holds});
}

}  // namespace

bool DecodeComparison(Decoder& decoder) {
  const std::string_view opcode = decoder.opcode();
  if (opcode == "setp" || opcode == "set") {
    DecodeSet(decoder);
  } else if (opcode == "selp") {
    const Type type = decoder.type();
    decoder.EmitStatement(Selection(type), {type, type, type, TypeOf<bool>()});
  } else if (opcode == "slct") {
    DecodeSelectionBySign(decoder);
  } else {
    return false;
  }
  return true;
}

}  // namespace leeward::emulator
