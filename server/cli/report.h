// What `simulate`, `bake` and `check` say of a world. docs/server.md lists the keys.
#pragma once

#include <nlohmann/json.hpp>

#include "server/world/simulation.h"

namespace leeward {

using Json = nlohmann::ordered_json;

Json DescribeTerrain(const Terrain& terrain);
Json DescribeLayer(const v1::LayerInfo& layer, const LayerStats& stats);
Json DescribeWorld(const Simulation& simulation, double load_s);
Json AuditLayers(const Simulation& simulation);

// As JSON.
void Print(const Json& report);
// These are for people. The last needs the keys of a run.
void PrintTerrain(const Json& terrain);
void PrintLayer(const std::string& name, const Json& layer);
void PrintWorld(const Json& report);
void PrintRun(const Json& report);

}  // namespace leeward
