// A value for each of some columns of cells, which may lie far apart.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "kernels/graph/brick.h"

namespace leeward {

// The 8 x 8 columns of a stack of bricks exist together, and start as T().
template <class T>
class SparseColumns {
 public:
  using StackPlace = std::pair<int, int>;  // x and y, in bricks.

  // Null if its stack does not exist.
  const T* Find(int x, int y) const {
    const auto found = stacks_.find(StackPlace(x >> 3, y >> 3));
    return found == stacks_.end() ? nullptr : &(*found->second)[InStack(x, y)];
  }
  // Threads may share this only for stacks that exist.
  T& At(int x, int y) {
    auto found = stacks_.find(StackPlace(x >> 3, y >> 3));
    if (found == stacks_.end()) {
      found = stacks_.emplace(StackPlace(x >> 3, y >> 3), std::make_unique<Stack>()).first;
    }
    return (*found->second)[InStack(x, y)];
  }

  // In order.
  std::vector<StackPlace> stacks() const {
    std::vector<StackPlace> places;
    places.reserve(stacks_.size());
    for (const auto& [place, stack] : stacks_) places.push_back(place);
    std::ranges::sort(places);
    return places;
  }
  // Calls `use(x, y, value)`, in no fixed order.
  template <class Use>
  void ForEach(const Use& use) const {
    for (const auto& [place, stack] : stacks_) {
      for (int i = 0; i < kSlabCells; ++i) {
        use(place.first * kBrickSide + (i & 7), place.second * kBrickSide + (i >> 3), (*stack)[i]);
      }
    }
  }

 private:
  using Stack = std::array<T, kSlabCells>;
  static int InStack(int x, int y) { return (x & 7) + kBrickSide * (y & 7); }

  absl::flat_hash_map<StackPlace, std::unique_ptr<Stack>> stacks_;
};

}  // namespace leeward
