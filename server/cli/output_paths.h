// Where `simulate` writes.
#pragma once

#include "server/cli/commands.h"

namespace leeward {

// Whether --every is given, and there are probes or things that may bear loads.
bool WritesSeries(const SimulateOptions& options, const v1::World& world);
std::filesystem::path SeriesPath(const SimulateOptions& options, const v1::World& world);

// Makes the folders, and refuses a path that cannot be written or that would replace an input. It
// changes no file that exists.
absl::Status CheckOutputs(const SimulateOptions& options, const v1::World& world);

}  // namespace leeward
