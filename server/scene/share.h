// The rule by which senders share a world's limits. docs/fairness.md gives it.
#pragma once

#include <cmath>

#include "server/scene/quota.h"

namespace leeward {

// The most that one may hold, so that no few can use up a limit: an eighth of what is left of it.
inline double FairShare(double limit, double held_by_others) {
  constexpr double kSharing = 8;
  return std::ceil((limit - held_by_others) / kSharing);
}

// Refuses to let the sender hold `own`, of `all` that would then be held. `where` is as "in a
// tick".
absl::Status CheckShare(const Sender& sender, double own, double all, double limit,
                        const char* what, const char* where);

}  // namespace leeward
