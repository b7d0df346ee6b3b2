// What `simulate` and `bake` say of a world. docs/server.md lists the keys.
#pragma once

#include <nlohmann/json.hpp>

#include "server/world/simulation.h"

namespace leeward {

using Json = nlohmann::ordered_json;

Json DescribeWorld(const Simulation& simulation, double load_s);
Json AuditLayers(const Simulation& simulation);

// As JSON.
void Print(const Json& report);
// These two are for people. The second needs the keys of a run.
void PrintWorld(const Json& report);
void PrintRun(const Json& report);

}  // namespace leeward
