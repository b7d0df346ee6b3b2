#include "kernels/wind/merge_clock.h"

#include <algorithm>

namespace leeward {
namespace {

// Between two merges: the most cells that any air may cross, and the most pairs of steps.
constexpr float kMostTravel = 0.85f;
constexpr float kMostPairs = 8;
// A change of weather that is larger does not wait for those.
constexpr float kWindShare = 0.05f, kGustiness = 0.01f;

}  // namespace

void MergeClock::Begin(const Pair& pair, const Ambient& ambient) {
  const float longest_s = std::min(kMostTravel * pair.crossing_s, kMostPairs * pair.stable_s);
  const auto share = [&] { return pair.length_s / std::min(hold_s, longest_s); };
  const bool new_weather =
      Length(ambient.mean_mps() - mean_mps) > kWindShare * (Length(mean_mps) + 1) ||
      std::fabs(ambient.gustiness - gustiness) > kGustiness;
  if (merging == Merging::kNothing && (new_weather || used + share() > 1.001f))
    merging = Merging::kGusts;
  if (merging == Merging::kGusts) {
    hold_s = longest_s;
    used = 0;
  }
  used += share();
}

void MergeClock::Finish(const Ambient& ambient, float pair_s) {
  since_gusts_s = merging == Merging::kGusts ? 0 : since_gusts_s + pair_s;
  since_swirls_s = merging == Merging::kSwirls ? 0 : since_swirls_s + pair_s;
  if (merging == Merging::kGusts) {
    mean_mps = ambient.mean_mps();
    gustiness = ambient.gustiness;
  }
  merging = merging == Merging::kGusts ? Merging::kSwirls : Merging::kNothing;
}

}  // namespace leeward
