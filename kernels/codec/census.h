// A change's terms by grade: what they would cost, and which of them pass a cut.
//
// The transforms are orthonormal, so the largest terms mend the most error for their bytes.
#pragma once

#include <cstdint>

#include "kernels/codec/demand.h"

namespace leeward::codec {

class Census {
 public:
  // What a format spends. They are fitted to real payloads, and most are within a tenth.
  struct Costs {
    float fixed_bytes;     // With an update's key and versions.
    float lone_term_bits;  // For its place and sign,
    float crowding_bits;   // less this for each doubling of the terms,
    float size_bits;       // and this more for each half octave of its size.
  };

  // A term counts as `weight` grades higher than its size.
  static int GradeOf(int64_t value, int weight);

  // `first` is for a tile that has no version yet, and so must have the main terms at any cut.
  explicit Census(bool first = false) : first_(first) {}
  void Add(int64_t value, int weight);
  Demand DemandAt(const Costs& costs) const;

  // Then ask of each term once.
  void SetCut(float cut);
  bool Passes(int64_t value, int weight) {
    const int grade = GradeOf(value, weight);
    return grade > least_ || (grade == least_ && room_-- > 0);
  }

 private:
  bool first_;
  std::array<int, Demand::kGrades> counts_{}, half_octaves_{};
  int least_ = 0, room_ = 0;  // The grade that is cut, and how many of it pass.
};

}  // namespace leeward::codec
