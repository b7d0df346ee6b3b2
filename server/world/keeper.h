// Writes a world's checkpoints and command log, on a thread of its own: a tick never waits for a
// disk.
#pragma once

#include <chrono>
#include <climits>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "server/world/checkpoint_folder.h"
#include "server/world/command_log.h"

namespace leeward {

struct Keeping {
  // With none, a snapshot is only the last good state.
  std::optional<CheckpointFolder> folder;
  double interval_s = 60;
  int64_t max_log_bytes = 0;  // 0: no command log.
  bool from_file = false;
  int logs_kept = INT_MAX;  // With the new one.
};

struct KeeperStats {
  bool has_folder = false;
  double interval_s = 0;
  int64_t written = 0;
  int64_t failed = 0;
  // Of the last that was written. Until then, the time is the world's start.
  uint64_t bytes = 0;
  std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
  // Unset with no command log, and false once that has ended early.
  std::optional<bool> log_is_up;
};

// For the world's thread, except as noted.
class Keeper {
 public:
  // Called once, on any thread. It must not block.
  using Done = std::function<void(const absl::StatusOr<v1::CheckpointWorldResponse>&)>;

  // Starts by writing the simulation's first snapshot. The simulation must outlive it.
  Keeper(Keeping keeping, const Simulation& simulation);
  ~Keeper() { Close(); }

  // The snapshot may change only while this is true.
  bool idle() const;
  void WaitUntilIdle();
  // Writes the snapshot, and then answers the calls. It must be idle.
  void Write(std::vector<Done> calls);
  // After every tick. It adds the layers' lag, and keeps the entry if a replay would need it.
  void Log(store::v1::LoggedTick tick);
  // Returns once all is written.
  void Close();

  // These three are safe on any thread.
  bool has_folder() const { return keeping_.folder.has_value(); }
  double interval_s() const { return keeping_.interval_s; }
  KeeperStats stats() const;

 private:
  void Run();
  void OpenLog();
  void LogHash(std::vector<store::v1::LoggedTick>& ticks) const;
  void Flush(std::span<const store::v1::LoggedTick> ticks);
  void EndLog(const absl::Status& reason);
  absl::StatusOr<v1::CheckpointWorldResponse> WriteCheckpoint();

  const Keeping keeping_;
  const Simulation& simulation_;
  std::optional<CommandLogWriter> log_;  // The thread's.

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  bool writing_;
  bool closed_ = false;
  std::vector<Done> calls_;
  std::vector<store::v1::LoggedTick> ticks_;
  KeeperStats stats_;

  std::thread thread_;
};

}  // namespace leeward
