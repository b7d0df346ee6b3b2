// All of a layer's state that its description does not give.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "server/storage/digest.h"

namespace leeward {

using BlockUse = std::function<void(uint64_t key, std::span<const std::byte> bytes)>;

// Blocks that are too many for this process's memory: on other ranks, or still in a file.
class FarBlocks {
 public:
  virtual ~FarBlocks() = default;

  virtual absl::Status ForEach(const BlockUse& use) const = 0;
  virtual Digest digest() const {
    Digest sum;
    ForEach([&](uint64_t key, std::span<const std::byte> bytes) {
      sum.Add(key, bytes);
    }).IgnoreError();
    return sum;
  }
};

// A snapshot's blocks while their bytes are still on a GPU. Safe on any thread.
class KeptBlocks {
 public:
  virtual ~KeptBlocks() = default;

  // The blocks from `first` to `end`, one after another.
  virtual absl::Status Read(size_t first, size_t end, std::span<std::byte> bytes) const = 0;
  // An error if any read has failed.
  virtual absl::Status status() const = 0;
};

struct LayerSnapshot {
  struct Block {
    uint64_t key = 0;  // Under 2^60. The blocks are in the order of their keys.
    uint64_t bytes = 0;
  };

  void Add(uint64_t key, std::span<const std::byte> bytes) {
    blocks.push_back({key, bytes.size()});
    data.insert(data.end(), bytes.begin(), bytes.end());
  }
  // Those from `first` to `end`. It can fail only if they are kept.
  absl::Status ForEachNear(const BlockUse& use, size_t first = 0, size_t end = SIZE_MAX) const;
  absl::Status ForEach(const BlockUse& use) const;
  // The same snapshot, with its kept blocks' bytes in `data`, as Restore and Recover need them.
  absl::StatusOr<LayerSnapshot> Fetched() const;

  std::string message;  // A serialised message of the layer's own.
  // If it is not empty, hashes take this in place of the message. It leaves out the ledger, whose
  // last bits depend on how the cells are split among ranks.
  std::string hashed;
  std::vector<Block> blocks;
  std::vector<std::byte> data;           // The blocks' bytes, one after another.
  std::shared_ptr<KeptBlocks> kept;      // If it is set, it has them instead.
  std::shared_ptr<const FarBlocks> far;  // The rest of its blocks, if there are more.
};

// The same snapshot, with all its blocks in memory.
absl::StatusOr<LayerSnapshot> BringNear(const LayerSnapshot& snapshot);

}  // namespace leeward
