// A world's state at one tick, and its file: a checkpoint. docs/operations.md gives the format.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "leeward/store/v1/store.pb.h"
#include "server/layers/layer.h"

namespace leeward {

struct Snapshot {
  // It names the layers. Their messages are in `layers`, and in it only on disk.
  store::v1::Checkpoint header;
  std::vector<LayerSnapshot> layers;
  // If it is not null, its edits stand for the header's, which it has only on disk.
  std::shared_ptr<const Terrain> terrain;

  // Of the layers' states. It changes with any bit of them, but for the wind's and the river's
  // ledgers.
  std::string Hash() const;
};

// `extra`'s fields are added to the header's. Returns the file's size.
absl::StatusOr<uint64_t> WriteSnapshot(const std::filesystem::path& path, const Snapshot& snapshot,
                                       const store::v1::Checkpoint& extra = {});

// These check every byte that they read.
absl::StatusOr<Snapshot> ReadSnapshot(const std::filesystem::path& path);
// All its blocks are far, and are read and checked when they are used.
absl::StatusOr<Snapshot> OpenSnapshot(const std::filesystem::path& path);
absl::StatusOr<store::v1::Checkpoint> ReadSnapshotHeader(const std::filesystem::path& path);

}  // namespace leeward
