// Takes a snapshot's blocks from solvers' arrays. On a GPU the tick only copies them on the card,
// and whoever writes the snapshot fetches them, a few megabytes at a time.
#pragma once

#include "kernels/device/arrays.h"
#include "server/layers/saving/layer_snapshot.h"

namespace leeward {

class SavedArrays {
 public:
  // Writes a piece's floats in the order in which they are stored.
  using Arrange = void (*)(std::span<const float> piece, std::span<float> stored);

  explicit SavedArrays(Arrange arrange = nullptr) : arrange_(arrange) {}

  // Returns where they start among the floats of all that were added.
  int64_t Add(const DeviceArrays& arrays);
  // Those floats become the next piece of the block with that key. Keys must not fall.
  void AddPiece(uint64_t key, int64_t first, int64_t floats);
  void AddBlock(uint64_t key, const DeviceArrays& arrays) {
    AddPiece(key, Add(arrays), arrays.floats());
  }

  // It reuses the snapshot's memory. A failure shows in the arrays' devices.
  void SaveTo(LayerSnapshot& snapshot) &&;

 private:
  class OnCard;

  struct Part {
    Device* device;
    View<const float> values;
  };
  struct Piece {
    int64_t first, floats;
  };

  void Fetch(Piece piece, float* to) const;
  void Read(size_t first_block, size_t end_block, std::span<float> values) const;

  Arrange arrange_;
  std::vector<Part> parts_;
  int64_t floats_ = 0;
  std::vector<Piece> pieces_;
  std::vector<LayerSnapshot::Block> blocks_;
  std::vector<size_t> first_pieces_{0};  // Of each block, and of one past the last.
};

}  // namespace leeward
