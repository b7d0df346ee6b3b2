// The families of PTX's instructions, as NVIDIA's "Parallel Thread Execution ISA" defines them.
// Each function emits the decoder's statement if that is of its family, and says whether it was.
#pragma once

#include <string_view>

#include "tests/emulator/ptx/decoder.h"

namespace leeward::emulator {

bool DecodeAccess(Decoder& decoder);
bool DecodeBits(Decoder& decoder);
bool DecodeCollective(Decoder& decoder);
bool DecodeComparison(Decoder& decoder);
bool DecodeFloat(Decoder& decoder);
bool DecodeInteger(Decoder& decoder);
bool DecodeMove(Decoder& decoder);

// Such as %tid.x.
Operand ReadSpecialRegister(Decoder& decoder, std::string_view name);
void EmitTrap(Decoder& decoder);
void EmitFence(Decoder& decoder);
// Sets the host's rounding for what is emitted while it lives, as the statement asks, and then
// clamps the statement's result if that is a float and it asks for that.
class FloatModifiers {
 public:
  FloatModifiers(Decoder& decoder, Type result);
  FloatModifiers(const FloatModifiers&) = delete;
  FloatModifiers& operator=(const FloatModifiers&) = delete;
  ~FloatModifiers();

 private:
  Decoder& decoder_;
  Type result_;
  int rounding_;
};

}  // namespace leeward::emulator
