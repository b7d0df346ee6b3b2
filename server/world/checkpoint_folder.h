// Checkpoints on disk: a folder for each world, within the server's state folder.
#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "server/world/snapshot.h"

namespace leeward {

// One thread at a time may use a world's folder.
class CheckpointFolder {
 public:
  CheckpointFolder(std::filesystem::path path, std::string world, std::atomic<int64_t>& set_aside)
      : path_(std::move(path)), world_(std::move(world)), set_aside_(&set_aside) {}

  const std::filesystem::path& path() const { return path_; }

  // Writes the next one, and only then removes all but the last two. Returns its size.
  absl::StatusOr<uint64_t> Write(const Snapshot& snapshot,
                                 const store::v1::Checkpoint& extra) const;

  // The newest that is whole. Newer ones are set aside as damaged. One that cannot be read is an
  // error, and stays.
  absl::StatusOr<std::optional<Snapshot>> ReadNewest() const;
  // As OpenSnapshot, so damage to a block shows only later.
  absl::StatusOr<std::optional<Snapshot>> OpenNewest() const;
  absl::StatusOr<std::optional<store::v1::Checkpoint>> ReadNewestHeader() const;

  // These rename, and log the reason. A file that cannot be renamed is an error, here and above,
  // since later writes would remove it.
  absl::Status SetAsideNewestAsDamaged(const absl::Status& reason) const;
  absl::Status SetAsideAllAsUnused(const std::string& reason) const;
  // Leaves what was set aside, and the command logs.
  absl::Status RemoveAll() const;
  // Removes all command logs but so many of the newest, each with its start.
  void RemoveOldLogs(int kept) const;

 private:
  // Newest first.
  std::vector<std::filesystem::path> List() const;
  template <class T>
  absl::StatusOr<std::optional<T>> FirstWhole(
      absl::StatusOr<T> (*read)(const std::filesystem::path&)) const;
  absl::Status SetAside(const std::filesystem::path& file, const char* suffix,
                        const std::string& reason) const;

  std::filesystem::path path_;
  std::string world_;
  std::atomic<int64_t>* set_aside_;
};

// Safe on any thread. It must outlive the folders that it gives.
class StateFolder {
 public:
  // Creates it if need be, locks it against other processes, and removes unfinished writes.
  static absl::StatusOr<std::unique_ptr<StateFolder>> Open(const std::filesystem::path& path);
  StateFolder(const StateFolder&) = delete;
  StateFolder& operator=(const StateFolder&) = delete;
  ~StateFolder();

  // The names that have a folder, in order.
  std::vector<std::string> Worlds() const;
  CheckpointFolder Of(const std::string& world);
  int64_t set_aside() const { return set_aside_; }

 private:
  StateFolder(std::filesystem::path path, int lock) : path_(std::move(path)), lock_(lock) {}

  const std::filesystem::path path_;
  const int lock_;
  std::atomic<int64_t> set_aside_ = 0;
};

}  // namespace leeward
