// Splits a map among ranks, along a Hilbert curve. Each gets one connected piece, with a short
// edge.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace leeward {

// How far along the curve a place is. Both coordinates are from 0 to 2^24 - 1.
inline uint64_t AlongCurve(uint32_t x, uint32_t y) {
  uint64_t along = 0;
  for (uint32_t half = 1 << 23; half > 0; half /= 2) {
    const bool east = (x & half) != 0, north = (y & half) != 0;
    along = 4 * along + (east ? 2 : 0) + (east != north ? 1 : 0);
    if (north) continue;
    // The two southern quarters hold the curve mirrored about a diagonal.
    if (east) x = ~x, y = ~y;
    std::swap(x, y);
  }
  return along;
}

class CurveCuts {
 public:
  struct Work {
    uint64_t along = 0;
    double amount = 0;
  };

  // All is rank 0's.
  CurveCuts() = default;
  // Gives the ranks equal work, as nearly as whole places allow.
  CurveCuts(std::vector<Work> work, int ranks) {
    std::ranges::stable_sort(work, {}, &Work::along);
    double total = 0, before = 0;
    for (const Work& each : work) total += each.amount;
    for (auto first = work.begin(), end = first; first != work.end(); first = end) {
      double here = 0;
      for (; end != work.end() && end->along == first->along; ++end) here += end->amount;
      const int rank = std::min(static_cast<int>((before + here / 2) / total * ranks), ranks - 1);
      while (std::ssize(starts_) < rank) starts_.push_back(first->along);
      before += here;
    }
  }

  int RankAt(uint64_t along) const {
    return static_cast<int>(std::ranges::upper_bound(starts_, along) - starts_.begin());
  }

 private:
  std::vector<uint64_t> starts_;  // Of rank 1 and those after it.
};

}  // namespace leeward
