// Disjoint sets of the numbers under a count.
#pragma once

#include <cstddef>
#include <numeric>
#include <vector>

namespace leeward {

class Partition {
 public:
  explicit Partition(std::size_t count = 0) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  // The one member that stands for its set.
  int Find(int member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  // The set of `into` keeps the member that stands for it.
  void Join(int member, int into) { parents_[Find(member)] = Find(into); }

 private:
  std::vector<int> parents_;
};

}  // namespace leeward
