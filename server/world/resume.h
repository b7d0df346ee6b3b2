// Takes a world that has just been loaded to a saved state, as far as its description still allows.
#pragma once

#include "server/world/simulation.h"

namespace leeward {

// What cannot be kept starts afresh, and is named in the log and in the parts' warnings. Errors are
// those of Layer::Restore.
absl::Status Resume(const Snapshot& saved, const v1::World& description, WorldParts& parts);

}  // namespace leeward
