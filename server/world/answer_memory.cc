#include "server/world/answer_memory.h"

#include <algorithm>

#include "server/scene/share.h"

namespace leeward {

CommandAnswer AnswerMemory::Of(uint64_t id) const {
  const Kept& kept = answers_.at(id);
  return {kept.tick, kept.notice ? *kept.notice : ""};
}

void AnswerMemory::Add(const Sender& sender, uint64_t id, const CommandAnswer& answer,
                       Clock::time_point now, Totals& totals) {
  const size_t kind = sender.player ? 1 : 0;
  const auto own = static_cast<double>(arrivals_[kind].size());
  const double share = std::max(FairShare(kShared, static_cast<double>(totals[kind]) - own),
                                sender.max_commands_per_s);
  if (own >= share || (own > 0 && totals[kind] >= kMost)) ForgetOldest(kind, totals);
  answers_[id] = {answer.tick,
                  answer.notice.empty() ? nullptr : std::make_unique<std::string>(answer.notice)};
  arrivals_[kind].push_back({id, now});
  ++totals[kind];
}

void AnswerMemory::ForgetBefore(Clock::time_point time, Totals& totals) {
  for (size_t kind = 0; kind < arrivals_.size(); ++kind) {
    while (!arrivals_[kind].empty() && arrivals_[kind].front().time < time)
      ForgetOldest(kind, totals);
  }
  // An owner that was once busy does not keep the room.
  if (answers_.capacity() > 8 * answers_.size() + 64) answers_.rehash(0);
}

void AnswerMemory::ForgetOldest(size_t kind, Totals& totals) {
  answers_.erase(arrivals_[kind].front().id);
  arrivals_[kind].pop_front();
  --totals[kind];
}

}  // namespace leeward
