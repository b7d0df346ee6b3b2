#include "kernels/codec/backlog.h"

#include <bit>
#include <limits>
#include <utility>

namespace leeward::codec {
namespace {

constexpr int kGrades = Demand::kGrades;
// Costs are fitted to real payloads, most within a tenth. This is an update's key, versions and
// counts.
constexpr float kFixedBytes = 16;
// Terms must weigh as much as this many at the cut, to be worth those bytes.
constexpr float kLeastWorth = 12;
// A term of velocity just under this grade is 0.2 m/s in each cell.
constexpr int kGreatestFirstCut = 14;
constexpr int kUnlimited = std::numeric_limits<int>::max();

// Twice the logarithm of its size.
int HalfOctaves(Term term) {
  const int64_t value = term.value;
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(value * value))) - 1;
}

// A player feels the velocity most, and then the gusts.
int GradeOf(int channel, Term term) {
  const int weight = channel < kTwist ? 4 : channel == kIntensity ? 3 : 0;
  return std::min(HalfOctaves(term) + weight, kGrades - 1);
}

struct Census {
  explicit Census(const Terms& terms) {
    for (int channel = 0; channel < kFlowChannels; ++channel) {
      for (const Term term : terms.channel(channel)) {
        const int grade = GradeOf(channel, term);
        ++counts[grade];
        size_bits[grade] += 1.36f * static_cast<float>(HalfOctaves(term));
      }
    }
  }

  bool IsWorthSending(int cut) const {
    float worth = 0;
    for (int grade = kGrades - 1; grade >= cut; --grade)
      worth = 2 * worth + static_cast<float>(counts[grade]);
    return worth >= (cut == 0 ? 1 : kLeastWorth);
  }

  std::array<int, kGrades> counts{};
  std::array<float, kGrades> size_bits{};
};

// A term's sign and rank. The more there are, the shorter the runs between them.
float PlaceBits(int terms) {
  return std::max(12.3f - 0.95f * static_cast<float>(std::bit_width(static_cast<unsigned>(terms))),
                  3.0f);
}

}  // namespace

void Backlog::Add(const Terms& change) {
  if (change.empty()) return;
  const Terms* const parts[] = {&change, &terms_};
  terms_ = terms_.empty() ? change : *Sum(parts, kUnlimited);
}

Demand Backlog::demand(bool first) const {
  Demand demand;
  if (terms_.empty()) return demand;
  const Census census(terms_);
  int terms = 0;
  float size_bits = 0, worth = 0;
  for (int cut = kGrades - 1; cut >= 0; --cut) {
    terms += census.counts[cut];
    size_bits += census.size_bits[cut];
    worth = 2 * worth + static_cast<float>(census.counts[cut]);
    if (!first && cut > 0 && worth < kLeastWorth) continue;
    const float bits = size_bits + static_cast<float>(terms) * PlaceBits(terms);
    demand.bytes[cut] = std::max(kFixedBytes + bits / 8, demand.bytes[cut + 1]);
  }
  if (first)
    std::ranges::fill(std::span(demand.bytes).subspan(kGreatestFirstCut),
                      demand.bytes[kGreatestFirstCut]);
  return demand;
}

Terms Backlog::Release(float cut, bool first) {
  if (cut <= 0) return std::exchange(terms_, {});
  cut = std::min(cut, first ? float{kGreatestFirstCut} : kGrades);
  const int least = static_cast<int>(cut);
  const Census census(terms_);
  Terms released, kept;
  if (least == kGrades || (!first && !census.IsWorthSending(least))) return released;
  auto room = static_cast<int>(static_cast<float>(census.counts[least]) *
                               (static_cast<float>(least + 1) - cut));
  for (int channel = 0; channel < kFlowChannels; ++channel) {
    for (const Term term : terms_.channel(channel)) {
      const int grade = GradeOf(channel, term);
      (grade > least || (grade == least && room-- > 0) ? released : kept)
          .Add(term.rank, term.value);
    }
    released.EndChannel(channel);
    kept.EndChannel(channel);
  }
  terms_ = std::move(kept);
  return released;
}

Terms Backlog::TakenFrom(const Terms& whole) const {
  if (terms_.empty()) return whole;
  Terms negated;
  for (int channel = 0; channel < kFlowChannels; ++channel) {
    for (const Term term : terms_.channel(channel)) negated.Add(term.rank, -term.value);
    negated.EndChannel(channel);
  }
  const Terms* const parts[] = {&whole, &negated};
  return *Sum(parts, kUnlimited);
}

}  // namespace leeward::codec
