// The places at which `simulate` reports.
#pragma once

#include <nlohmann/json.hpp>

#include "server/assets/probe_file.h"
#include "server/world/simulation.h"

namespace leeward {

struct Probes {
  std::filesystem::path file;
  std::vector<ProbeLine> lines;
  v1::SampleRequest request;  // A point or a cell for each line.
};

// There are none if `file` is empty. A graph's probe with no name takes its cell's.
absl::StatusOr<Probes> ReadProbes(const std::filesystem::path& file, const v1::World& world);
// These two refuse a probe outside the world, with its file and line. The first needs no bake. The
// second counts heights from the baked floor, which is a little smoother than the ground.
absl::Status CheckProbes(const Probes& probes, const v1::World& world,
                         const std::shared_ptr<const Terrain>& terrain);
absl::Status CheckProbes(const Probes& probes, Simulation& simulation);

absl::StatusOr<nlohmann::ordered_json> SampleProbes(Simulation& simulation, const Probes& probes);
// What SampleProbes gave, as tables.
void PrintProbes(const nlohmann::ordered_json& probes);

}  // namespace leeward
