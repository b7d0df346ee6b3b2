// A hash of keyed blocks that does not depend on their order, or on who adds them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace leeward {

struct Digest {
  void Add(uint64_t key, std::span<const std::byte> bytes);
  void Add(const Digest& other) { low += other.low, high += other.high; }

  uint64_t low = 0, high = 0;
};

}  // namespace leeward
