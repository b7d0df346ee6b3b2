// The integer coefficients of a tile, or of a change to it, without the zeros.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/codec/block.h"

namespace leeward::codec {

// Every coefficient is smaller than this, and so every difference smaller than twice this.
inline constexpr int kCoefficientLimit = 1 << 21;

struct Term {
  int32_t value : 23;  // Never 0.
  uint32_t rank : 9;
};

// Filled one channel after another, each in order of rank.
class Terms {
 public:
  void Add(int rank, int value) { terms_.push_back({value, static_cast<uint32_t>(rank)}); }
  void Add(std::span<const Term> terms) { terms_.insert(terms_.end(), terms.begin(), terms.end()); }
  void EndChannel(int channel) { starts_[channel + 1] = terms_.size(); }
  // Adds a whole channel: the coefficients, which must be integers.
  void AddChannel(int channel, const Block& coefficients);
  void Reserve(size_t terms) { terms_.reserve(terms); }
  void Clear() { terms_.clear(); }

  bool empty() const { return terms_.empty(); }
  size_t size() const { return terms_.size(); }
  std::span<const Term> channel(int channel) const {
    return {terms_.data() + starts_[channel], terms_.data() + starts_[channel + 1]};
  }

 private:
  std::vector<Term> terms_;
  std::array<uint16_t, kFlowChannels + 1> starts_{};
};

// The sum of up to 256 parts, or nothing if one of its values is not smaller than `limit`.
std::optional<Terms> Sum(std::span<const Terms* const> parts, int limit);

}  // namespace leeward::codec
