// All of a layer's state that its description does not give.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <absl/status/status.h>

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

struct LayerSnapshot {
  struct Block {
    uint64_t key = 0;  // Under 2^60. The blocks are in the order of their keys.
    uint64_t bytes = 0;
  };

  void Add(uint64_t key, std::span<const std::byte> bytes) {
    blocks.push_back({key, bytes.size()});
    data.insert(data.end(), bytes.begin(), bytes.end());
  }
  void ForEachNear(const BlockUse& use) const {
    std::span rest(data);
    for (const Block& block : blocks) {
      use(block.key, rest.first(block.bytes));
      rest = rest.subspan(block.bytes);
    }
  }
  absl::Status ForEach(const BlockUse& use) const {
    ForEachNear(use);
    return far ? far->ForEach(use) : absl::OkStatus();
  }

  std::string message;  // A serialised message of the layer's own.
  // If it is not empty, hashes take this in place of the message. It leaves out the ledger, whose
  // last bits depend on how the cells are split among ranks.
  std::string hashed;
  std::vector<Block> blocks;
  std::vector<std::byte> data;           // The blocks' bytes, one after another.
  std::shared_ptr<const FarBlocks> far;  // The rest of its blocks, if there are more.
};

}  // namespace leeward
