#include "server/world/checkpoint_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include <spdlog/spdlog.h>

#include "kernels/status.h"

namespace leeward {
namespace {

namespace fs = std::filesystem;

// A world may be named "..".
constexpr std::string_view kWorldPrefix = "world-";
constexpr size_t kKept = 2;

std::vector<fs::path> FilesIn(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    files.push_back(entry->path());
  }
  std::ranges::sort(files);
  return files;
}

// 0 for a file that is not, and never was, a checkpoint.
uint64_t NumberOf(const fs::path& file) {
  const std::string name = file.filename();
  char* end = nullptr;
  const uint64_t number = std::strtoull(name.c_str(), &end, 10);
  return std::string_view(end).starts_with(".checkpoint") ? number : 0;
}

}  // namespace

std::vector<fs::path> CheckpointFolder::List() const {
  std::vector<fs::path> files = FilesIn(path_);
  std::erase_if(files, [](const fs::path& file) {
    return file.extension() != ".checkpoint" || NumberOf(file) == 0;
  });
  std::ranges::sort(files, std::greater(), NumberOf);
  return files;
}

absl::StatusOr<uint64_t> CheckpointFolder::Write(const Snapshot& snapshot,
                                                 const store::v1::Checkpoint& extra) const {
  // Past those that were set aside too, so that no name is ever used twice.
  uint64_t last = 0;
  for (const fs::path& file : FilesIn(path_)) last = std::max(last, NumberOf(file));
  LW_ASSIGN_OR_RETURN(
      const uint64_t bytes,
      WriteSnapshot(path_ / absl::StrFormat("%08d.checkpoint", last + 1), snapshot, extra));
  const std::vector<fs::path> files = List();
  std::error_code ignored;
  for (size_t index = kKept; index < files.size(); ++index) fs::remove(files[index], ignored);
  return bytes;
}

template <class T>
absl::StatusOr<std::optional<T>> CheckpointFolder::FirstWhole(
    absl::StatusOr<T> (*read)(const fs::path&)) const {
  for (const fs::path& file : List()) {
    absl::StatusOr<T> whole = read(file);
    if (whole.ok()) return *std::move(whole);
    if (!absl::IsDataLoss(whole.status())) return whole.status();
    LW_RETURN_IF_ERROR(SetAside(file, ".damaged", std::string(whole.status().message())));
  }
  return std::nullopt;
}

absl::StatusOr<std::optional<Snapshot>> CheckpointFolder::ReadNewest() const {
  return FirstWhole(ReadSnapshot);
}

absl::StatusOr<std::optional<Snapshot>> CheckpointFolder::OpenNewest() const {
  return FirstWhole(OpenSnapshot);
}

absl::StatusOr<std::optional<store::v1::Checkpoint>> CheckpointFolder::ReadNewestHeader() const {
  return FirstWhole(ReadSnapshotHeader);
}

absl::Status CheckpointFolder::SetAsideNewestAsDamaged(const absl::Status& reason) const {
  const std::vector<fs::path> files = List();
  return files.empty() ? reason
                       : SetAside(files.front(), ".damaged", std::string(reason.message()));
}

absl::Status CheckpointFolder::SetAsideAllAsUnused(const std::string& reason) const {
  for (const fs::path& file : List()) LW_RETURN_IF_ERROR(SetAside(file, ".unused", reason));
  return absl::OkStatus();
}

absl::Status CheckpointFolder::SetAside(const fs::path& file, const char* suffix,
                                        const std::string& reason) const {
  fs::path aside = file.string() + suffix;
  // An operator may have copied one back.
  std::error_code error;
  while (fs::exists(aside, error)) aside += suffix;
  fs::rename(file, aside, error);
  if (error) {
    return absl::InternalError(absl::StrFormat("%s; and %s cannot be set aside: %s", reason,
                                               file.string(), error.message()));
  }
  ++*set_aside_;
  spdlog::error("world {}: {}; a checkpoint was set aside as {}", world_, reason, aside.string());
  return absl::OkStatus();
}

absl::Status CheckpointFolder::RemoveAll() const {
  std::error_code error;
  std::vector<fs::path> files = List();
  // Oldest first, so that a crash here never brings back an older state.
  for (; !files.empty(); files.pop_back()) {
    if (fs::remove(files.back(), error); error) {
      return absl::InternalError(
          absl::StrFormat("cannot remove %s: %s; remove it, or the world will come back",
                          files.back().string(), error.message()));
    }
  }
  fs::remove(path_, error);  // Only if it is empty.
  return absl::OkStatus();
}

// A start is written once, and before its log, so it gives the log's age.
void CheckpointFolder::RemoveOldLogs(int kept) const {
  std::error_code ignored;
  std::vector<std::pair<fs::file_time_type, fs::path>> starts;
  for (const fs::path& file : FilesIn(path_)) {
    if (file.extension() == ".start") starts.emplace_back(fs::last_write_time(file, ignored), file);
  }
  std::ranges::sort(starts, std::greater());
  for (size_t index = kept; index < starts.size(); ++index) {
    const fs::path log = fs::path(starts[index].second).replace_extension(".commands");
    fs::remove(log, ignored);
    fs::remove(starts[index].second, ignored);
    spdlog::info("world {}: {} was removed, by --keep-command-logs", world_, log.string());
  }
}

absl::StatusOr<std::unique_ptr<StateFolder>> StateFolder::Open(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  const int lock = open((path / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644);
  if (lock < 0) {
    return Invalid("--state %s cannot be written: %s; give a folder that can", path.string(),
                   error ? error.message() : std::strerror(errno));
  }
  std::unique_ptr<StateFolder> folder(new StateFolder(path, lock));
  if (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return absl::FailedPreconditionError(
        absl::StrFormat("--state %s is in use by another server; stop that, or give another folder",
                        path.string()));
  }
  for (const std::string& world : folder->Worlds()) {
    for (const fs::path& file : FilesIn(folder->Of(world).path())) {
      if (file.extension() == ".partial") fs::remove(file, error);
    }
  }
  return folder;
}

StateFolder::~StateFolder() { close(lock_); }

std::vector<std::string> StateFolder::Worlds() const {
  std::vector<std::string> names;
  for (const fs::path& entry : FilesIn(path_)) {
    const std::string name = entry.filename();
    if (name.starts_with(kWorldPrefix)) names.push_back(name.substr(kWorldPrefix.size()));
  }
  return names;
}

CheckpointFolder StateFolder::Of(const std::string& world) {
  return {path_ / (std::string(kWorldPrefix) + world), world, set_aside_};
}

}  // namespace leeward
