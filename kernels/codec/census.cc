#include "kernels/codec/census.h"

#include <bit>
#include <span>

namespace leeward::codec {
namespace {

constexpr int kGrades = Demand::kGrades;
// Terms must weigh as much as this many at the cut, to be worth an update's fixed bytes.
constexpr float kLeastWorth = 12;
// A term of the wind's velocity just under this grade is 0.2 m/s in each cell.
constexpr int kGreatestFirstCut = 14;

// Twice the logarithm of its size.
int HalfOctaves(int64_t value) {
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(value * value))) - 1;
}

}  // namespace

int Census::GradeOf(int64_t value, int weight) {
  return std::min(HalfOctaves(value) + weight, kGrades - 1);
}

void Census::Add(int64_t value, int weight) {
  const int grade = GradeOf(value, weight);
  ++counts_[grade];
  half_octaves_[grade] += HalfOctaves(value);
}

Demand Census::DemandAt(const Costs& costs) const {
  Demand demand;
  unsigned terms = 0;
  float half_octaves = 0, worth = 0;
  for (int cut = kGrades - 1; cut >= 0; --cut) {
    terms += counts_[cut];
    half_octaves += static_cast<float>(half_octaves_[cut]);
    worth = 2 * worth + static_cast<float>(counts_[cut]);
    if (terms == 0 || (!first_ && cut > 0 && worth < kLeastWorth)) continue;
    const float place_bits = std::max(
        costs.lone_term_bits - costs.crowding_bits * static_cast<float>(std::bit_width(terms)),
        2.0f);
    const float bits = costs.size_bits * half_octaves + static_cast<float>(terms) * place_bits;
    demand.bytes[cut] = std::max(costs.fixed_bytes + bits / 8, demand.bytes[cut + 1]);
  }
  if (first_) {
    std::ranges::fill(std::span(demand.bytes).subspan(kGreatestFirstCut),
                      demand.bytes[kGreatestFirstCut]);
  }
  return demand;
}

void Census::SetCut(float cut) {
  cut = std::clamp(cut, 0.0f, first_ ? float{kGreatestFirstCut} : kGrades);
  least_ = static_cast<int>(cut);
  float worth = 0;
  for (int grade = kGrades - 1; grade >= least_; --grade)
    worth = 2 * worth + static_cast<float>(counts_[grade]);
  if (!first_ && least_ > 0 && worth < kLeastWorth) least_ = kGrades;
  room_ = least_ == kGrades ? 0
                            : static_cast<int>(static_cast<float>(counts_[least_]) *
                                               (static_cast<float>(least_ + 1) - cut));
}

}  // namespace leeward::codec
