#include "kernels/codec/backlog.h"

#include <limits>
#include <utility>

#include "kernels/codec/census.h"

namespace leeward::codec {
namespace {

constexpr Census::Costs kCosts = {16, 12.3f, 0.95f, 1.36f};
constexpr int kUnlimited = std::numeric_limits<int>::max();

// A step of the velocity or of the SH is felt about alike in a gust. Twist and density are not
// felt.
int WeightOf(int channel) {
  return channel < kTwist || (channel >= kIntensity && channel < kDensity) ? 4 : 0;
}

Census CensusOf(const Terms& terms, bool first) {
  Census census(first);
  for (int channel = 0; channel < kFlowChannels; ++channel) {
    for (const Term term : terms.channel(channel)) census.Add(term.value, WeightOf(channel));
  }
  return census;
}

}  // namespace

void Backlog::Add(const Terms& change) {
  if (change.empty()) return;
  const Terms* const parts[] = {&change, &terms_};
  terms_ = terms_.empty() ? change : *Sum(parts, kUnlimited);
}

Demand Backlog::demand(bool first) const { return CensusOf(terms_, first).DemandAt(kCosts); }

Terms Backlog::Release(float cut, bool first) {
  if (cut <= 0) return std::exchange(terms_, {});
  Census census = CensusOf(terms_, first);
  census.SetCut(cut);
  Terms released, kept;
  for (int channel = 0; channel < kFlowChannels; ++channel) {
    for (const Term term : terms_.channel(channel))
      (census.Passes(term.value, WeightOf(channel)) ? released : kept).Add(term.rank, term.value);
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
