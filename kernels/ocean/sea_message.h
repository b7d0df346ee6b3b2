// A sea's history from the contract's SeaState, which a client is sent and a checkpoint holds. It
// is a template because kernels know no protobuf.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "kernels/ocean/sea.h"

namespace leeward {

// The first byte of the tile that holds one.
inline constexpr char kSeaStateHeader = 0x16;

// Nothing if it makes no sense.
template <class Message>
std::optional<SeaHistory> ReadSeaHistory(const Message& state) {
  SeaHistory history;
  const auto within = [](double value, double low, double high) {
    return value >= low && value <= high;
  };
  for (const auto& change : state.changes()) {
    const double earliest_s = history.changes.empty() ? 0 : history.changes.back().start_s;
    if (!within(change.start_s(), earliest_s, 1e11) || !within(change.lag_s(), 0.1, 1e6) ||
        !within(change.from_speed_mps(), 0, 75) || !within(change.to_speed_mps(), 0, 75) ||
        !within(change.from_deg(), -1080, 1080) || !within(change.to_deg(), -1080, 1080)) {
      return std::nullopt;
    }
    history.changes.push_back({change.start_s(),
                               change.lag_s(),
                               {change.from_speed_mps(), change.from_deg()},
                               {change.to_speed_mps(), change.to_deg()}});
  }
  for (const auto& ramp : state.ramps()) {
    const double earliest_s = history.ramps.empty() ? 0 : history.ramps.back().start_s;
    if (!within(ramp.start_s(), earliest_s, 1e11) || !within(ramp.length_s(), 0.1, 1e6) ||
        !within(std::abs(ramp.from_m()), 0, SeaRamp::kFarthestM) ||
        !within(std::abs(ramp.to_m()), 0, SeaRamp::kFarthestM)) {
      return std::nullopt;
    }
    history.ramps.push_back({ramp.start_s(), ramp.length_s(), ramp.from_m(), ramp.to_m()});
  }
  if (history.changes.empty() ||
      std::max(history.changes.size(), history.ramps.size()) > SeaHistory::kMostChanges)
    return std::nullopt;
  return history;
}

}  // namespace leeward
