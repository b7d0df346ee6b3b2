// What a tile's next version would cost, by how much of its change is held back.
#pragma once

#include <algorithm>
#include <array>

namespace leeward {

// Each term of a change has a grade, and is √2 times as large as one of the grade below. A cut
// holds back the grades under it, and its fraction of the one that it falls in. 0 holds nothing.
struct Demand {
  static constexpr int kGrades = 32;

  // The least that brings it within so many bytes, or else the greatest.
  float CutFor(float most_bytes) const {
    if (bytes[0] <= most_bytes) return 0;
    for (int grade = 0; grade < kGrades; ++grade) {
      if (bytes[grade + 1] > most_bytes) continue;
      return static_cast<float>(grade) +
             (bytes[grade] - most_bytes) / (bytes[grade] - bytes[grade + 1]);
    }
    return kGrades;
  }
  // The other's terms count as so many grades higher.
  void Add(const Demand& other, int favour = 0) {
    for (int cut = 0; cut <= kGrades; ++cut) bytes[cut] += other.bytes[std::max(cut - favour, 0)];
  }

  std::array<float, kGrades + 1> bytes{};  // At each whole cut. They never rise.
};

}  // namespace leeward
