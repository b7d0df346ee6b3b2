// For a snapshot that has one block of floats for each of a layer's things.
#pragma once

#include "server/layers/layer.h"

namespace leeward {

// `floats(index)` gives a block's length, and `save(index, block)` fills it.
template <class Floats, class Save>
void SaveBlocks(LayerSnapshot& snapshot, size_t count, const Floats& floats, const Save& save) {
  snapshot.blocks.clear();
  size_t bytes = 0;
  for (size_t index = 0; index < count; ++index) {
    snapshot.blocks.push_back({index, floats(index) * sizeof(float)});
    bytes += snapshot.blocks.back().bytes;
  }
  snapshot.data.resize(bytes);
  auto* next = reinterpret_cast<float*>(snapshot.data.data());
  for (size_t index = 0; index < count; ++index) {
    const std::span block(next, snapshot.blocks[index].bytes / sizeof(float));
    save(index, block);
    next += block.size();
  }
}

// Whether it has that many blocks, of whole floats, and no other data.
inline bool HoldsFloats(const LayerSnapshot& snapshot, size_t count) {
  uint64_t bytes = 0;
  for (const LayerSnapshot::Block& block : snapshot.blocks) {
    if (block.bytes % sizeof(float) != 0 || block.bytes > snapshot.data.size()) return false;
    bytes += block.bytes;
  }
  return snapshot.blocks.size() == count && bytes == snapshot.data.size();
}

inline std::span<const float> FloatsOf(const LayerSnapshot& snapshot, size_t index) {
  size_t first = 0;
  for (size_t before = 0; before < index; ++before) first += snapshot.blocks[before].bytes;
  return {reinterpret_cast<const float*>(snapshot.data.data() + first),
          snapshot.blocks[index].bytes / sizeof(float)};
}

}  // namespace leeward
