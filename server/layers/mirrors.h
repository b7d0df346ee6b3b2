// A relay's copies of every kind of tile.
#pragma once

#include <memory>

#include "leeward/v1/frames.pb.h"
#include "server/layers/coded_tile.h"

namespace leeward {

// Null for a kind of layer that this build does not know.
std::unique_ptr<Mirror> MakeMirror(const v1::LayerInfo& layer, const TileKey& key);

}  // namespace leeward
