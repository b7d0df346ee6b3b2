// The one list of the kinds of layer, and what follows from it.
#pragma once

#include "server/layers/tiles/coded_tile.h"
#include "server/layers/together.h"

namespace leeward {

// Whether the description gives the world the layer of that name.
bool HasLayer(const v1::World& world, std::string_view name);

// The description of a match: `source`'s, with `changes`, on the same bake.
absl::StatusOr<v1::World> DescribeMatch(const v1::World& source, const v1::World& changes);

// Checks the description, and bakes or loads every layer that it has. They put the description's
// things into the context's scene, which must be new.
absl::StatusOr<Layers> CreateLayers(const v1::World& world, const LayerContext& context);
// For a rank other than 0. `name` is one that LayerContext::split was given.
absl::StatusOr<std::unique_ptr<Layer>> CreateLayerPart(const std::string& name,
                                                       const v1::World& world,
                                                       const LayerContext& context);

// The keys of a description that would give it a layer for the command.
std::string KeysFor(const v1::Command& command);

// A relay's copy of a tile. Null for a kind of layer that this build does not know.
std::unique_ptr<Mirror> MakeMirror(const v1::LayerInfo& layer, const TileKey& key);

}  // namespace leeward
