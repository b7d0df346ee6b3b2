// Numbers whose chances start even. A Writer and a Reader have the same calls, so that one function
// can state a format for both: each call takes the value to write, and returns the value there is.
#pragma once

#include "kernels/codec/syntax.h"

namespace leeward::codec {

struct SignedModel {
  SignedModel() { size.fill(kEven); }

  static constexpr Chance kEven = 1 << (kChanceBits - 1);
  NumberModel size{};
  Chance sign = kEven;
};

class Writer {
 public:
  bool Bit(bool bit, Chance& chance) {
    encoder_.Put(bit, chance);
    return bit;
  }
  // Its size must be under 2^28.
  int Signed(int number, SignedModel& model) {
    PutNumber(encoder_, model.size, std::abs(number));
    if (number != 0) encoder_.Put(number < 0, model.sign);
    return number;
  }
  std::string Finish() && { return std::move(encoder_).Finish().substr(1); }

 private:
  RangeEncoder encoder_{" "};
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : decoder_(bytes) {}

  bool Bit(bool /*unknown*/, Chance& chance) { return decoder_.Get(chance); }
  // Its size is under 2^29, whatever the bytes.
  int Signed(int /*unknown*/, SignedModel& model) {
    const int size = GetNumber(decoder_, model.size);
    return size != 0 && decoder_.Get(model.sign) ? -size : size;
  }
  bool EndedCleanly() const { return decoder_.EndedCleanly(); }

 private:
  RangeDecoder decoder_;
};

}  // namespace leeward::codec
