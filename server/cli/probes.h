// The places at which `simulate` reports.
#pragma once

#include <nlohmann/json.hpp>

#include "server/world/simulation.h"

namespace leeward {

// There are none if `file` is empty.
absl::StatusOr<v1::SampleRequest> ReadProbes(const std::filesystem::path& file,
                                             const v1::World& world);
absl::StatusOr<nlohmann::ordered_json> SampleProbes(Simulation& simulation,
                                                    const v1::SampleRequest& request);
// What SampleProbes gave, as tables.
void PrintProbes(const nlohmann::ordered_json& probes);

}  // namespace leeward
