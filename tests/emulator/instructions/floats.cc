// Arithmetic on floats. Where a card approximates, this rounds correctly.
#include <cfenv>
#include <cmath>

#include "tests/emulator/instructions/instructions.h"
#include "tests/emulator/instructions/lanewise.h"

namespace leeward::emulator {
namespace {

void SetRounding(const Instruction& instruction, Warp&) {
  std::fesetround(static_cast<int>(instruction.immediate));
}

int RoundingOf(const Decoder& decoder) {
  if (decoder.Has("rz")) return FE_TOWARDZERO;
  if (decoder.Has("rm")) return FE_DOWNWARD;
  return decoder.Has("rp") ? FE_UPWARD : FE_TONEAREST;
}

template <class T>
bool DecodeArithmetic(Decoder& decoder) {
  const std::string_view opcode = decoder.opcode();
  if (opcode == "add") return Map(decoder, [](T a, T b) { return a + b; });
  if (opcode == "sub") return Map(decoder, [](T a, T b) { return a - b; });
  if (opcode == "mul") return Map(decoder, [](T a, T b) { return a * b; });
  if (opcode == "div") return Map(decoder, [](T a, T b) { return a / b; });
  if (opcode == "fma" || opcode == "mad") {
    return Map(decoder, [](T a, T b, T c) { return std::fma(a, b, c); });
  }
  if (opcode == "neg") return Map(decoder, [](T a) { return -a; });
  if (opcode == "abs") return Map(decoder, [](T a) { return std::abs(a); });
  if (opcode == "copysign") return Map(decoder, [](T a, T b) { return std::copysign(b, a); });
  if (opcode == "rcp") return Map(decoder, [](T a) { return 1 / a; });
  if (opcode == "sqrt") return Map(decoder, [](T a) { return std::sqrt(a); });
  if (opcode == "rsqrt") return Map(decoder, [](T a) { return 1 / std::sqrt(a); });
  if (decoder.Has("NaN") || decoder.Has("xorsign")) return false;
  // Of a number and a NaN, these give the number.
  if (opcode == "min")
    return Map(decoder, [](T a, T b) { return (std::isnan(a) | (b < a)) ? b : a; });
  if (opcode == "max")
    return Map(decoder, [](T a, T b) { return (std::isnan(a) | (b > a)) ? b : a; });
  return false;
}

bool DecodeTranscendental(Decoder& decoder) {
  const std::string_view opcode = decoder.opcode();
  if (opcode == "ex2") return Map(decoder, [](float a) { return std::exp2(a); });
  if (opcode == "lg2") return Map(decoder, [](float a) { return std::log2(a); });
  if (opcode == "sin") return Map(decoder, [](float a) { return std::sin(a); });
  if (opcode == "cos") return Map(decoder, [](float a) { return std::cos(a); });
  if (opcode == "tanh") return Map(decoder, [](float a) { return std::tanh(a); });
  return false;
}

template <class T>
bool DecodeTest(Decoder& decoder) {
  if (decoder.Has("finite")) return Map(decoder, [](T a) { return std::isfinite(a); });
  if (decoder.Has("infinite")) return Map(decoder, [](T a) { return std::isinf(a); });
  if (decoder.Has("number")) return Map(decoder, [](T a) { return !std::isnan(a); });
  if (decoder.Has("notanumber")) return Map(decoder, [](T a) { return std::isnan(a); });
  return false;
}

}  // namespace

FloatModifiers::FloatModifiers(Decoder& decoder, Type result)
    : decoder_(decoder), result_(result), rounding_(RoundingOf(decoder)) {
  if (rounding_ != FE_TONEAREST) decoder.Emit(SetRounding, {}, {}, rounding_);
}

FloatModifiers::~FloatModifiers() {
  if (rounding_ != FE_TONEAREST) decoder_.Emit(SetRounding, {}, {}, FE_TONEAREST);
  if (!result_.is_float() || !decoder_.Has("sat")) return;
  const Handler clamp = ForFloat(result_, []<class T>(T) {
    return Lanewise([](T a) -> T { return a > 0 ? (a < 1 ? a : 1) : 0; });
  });
  decoder_.Emit(clamp, {decoder_.Output(0, result_)}, {decoder_.Input(0, result_)});
}

bool DecodeFloat(Decoder& decoder) {
  if (!decoder.Has("f32") && !decoder.Has("f64")) return false;
  const FloatModifiers modifiers(decoder, decoder.type());
  return ForFloat(decoder.type(), [&]<class T>(T) {
    if (decoder.opcode() == "testp") return DecodeTest<T>(decoder);
    return DecodeArithmetic<T>(decoder) || DecodeTranscendental(decoder);
  });
}

}  // namespace leeward::emulator
