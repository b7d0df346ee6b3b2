#include "server/world/keeper.h"

#include <algorithm>
#include <utility>

#include <spdlog/spdlog.h>

#include "kernels/status.h"

namespace leeward {
namespace {

using store::v1::LoggedTick;

constexpr std::chrono::seconds kFlushPeriod{1};
// Bounds the memory while a disk hangs.
constexpr size_t kMostWaitingTicks = 1 << 14;

}  // namespace

Keeper::Keeper(Keeping keeping, const Simulation& simulation)
    : keeping_(std::move(keeping)),
      simulation_(simulation),
      writing_(has_folder()),
      stats_{.has_folder = has_folder(), .interval_s = interval_s()} {
  if (!has_folder()) return;
  if (keeping_.max_log_bytes > 0) stats_.log_is_up = true;
  thread_ = std::thread([this] { Run(); });
}

bool Keeper::idle() const {
  const std::lock_guard lock(mutex_);
  return !writing_;
}

void Keeper::WaitUntilIdle() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !writing_; });
}

void Keeper::Write(std::vector<Done> calls) {
  if (!has_folder()) return;
  const std::lock_guard lock(mutex_);
  writing_ = true;
  calls_ = std::move(calls);
  changed_.notify_all();
}

void Keeper::Log(LoggedTick tick) {
  const std::vector<uint32_t>& stopped_at = simulation_.stopped_at();
  if (std::ranges::any_of(stopped_at, std::identity()))
    tick.mutable_stopped_at()->Add(stopped_at.begin(), stopped_at.end());
  if (const std::vector<uint32_t>& choices = simulation_.choices();
      std::ranges::any_of(choices, std::identity()))
    tick.mutable_choices()->Add(choices.begin(), choices.end());
  if (tick.skipped() == 0 && tick.batches().empty() && tick.stopped_at().empty() &&
      tick.choices().empty())
    return;
  std::unique_lock lock(mutex_);
  if (stats_.log_is_up != true) return;
  if (ticks_.size() < kMostWaitingTicks) return ticks_.push_back(std::move(tick));
  lock.unlock();
  EndLog(absl::ResourceExhaustedError("the disk has not kept up"));
}

void Keeper::Close() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

KeeperStats Keeper::stats() const {
  const std::lock_guard lock(mutex_);
  return stats_;
}

void Keeper::Run() {
  if (keeping_.max_log_bytes > 0) OpenLog();
  std::unique_lock lock(mutex_);
  for (bool last = false; !last;) {
    changed_.wait_for(lock, kFlushPeriod, [this] { return writing_ || closed_; });
    last = closed_;
    const bool write = writing_;
    const bool logs = stats_.log_is_up == true;
    std::vector<LoggedTick> ticks = std::exchange(ticks_, {});
    lock.unlock();

    if (write && logs) LogHash(ticks);
    if (logs) Flush(ticks);
    if (write) {
      const absl::StatusOr<v1::CheckpointWorldResponse> written = WriteCheckpoint();
      for (const Done& done : std::exchange(calls_, {})) done(written);
    }

    lock.lock();
    if (write) writing_ = false;
    changed_.notify_all();
  }
}

void Keeper::OpenLog() {
  keeping_.folder->RemoveOldLogs(keeping_.logs_kept - 1);
  const std::filesystem::path path =
      keeping_.folder->path() / absl::StrFormat("%016x.commands", simulation_.info().epoch());
  absl::Status started = simulation_.CheckSnapshot();
  if (started.ok()) started = WriteSnapshot(StartOfLog(path), simulation_.snapshot()).status();
  if (!started.ok()) return EndLog(started);
  log_.emplace(path, keeping_.max_log_bytes);
  spdlog::info("world {}: its commands are logged in {}", simulation_.info().name(), path.string());
}

void Keeper::LogHash(std::vector<LoggedTick>& ticks) const {
  const Snapshot& snapshot = simulation_.snapshot();
  const std::string hash = snapshot.Hash();
  // Only now, since the hash reads from the device.
  if (!simulation_.CheckSnapshot().ok()) return;
  // Ticks that came after the snapshot may already be waiting.
  const auto entry =
      ticks.emplace(std::ranges::upper_bound(ticks, snapshot.header.tick(), {}, &LoggedTick::tick));
  entry->set_tick(snapshot.header.tick());
  entry->set_state_hash(hash);
}

void Keeper::Flush(std::span<const LoggedTick> ticks) {
  if (const absl::Status appended = log_->Append(ticks); !appended.ok()) EndLog(appended);
}

void Keeper::EndLog(const absl::Status& reason) {
  spdlog::error("world {}: its command log has ended: {}", simulation_.info().name(),
                std::string(reason.message()));
  const std::lock_guard lock(mutex_);
  stats_.log_is_up = false;
}

absl::StatusOr<v1::CheckpointWorldResponse> Keeper::WriteCheckpoint() {
  store::v1::Checkpoint extra;
  extra.set_from_file(keeping_.from_file);
  extra.set_interval_s(keeping_.interval_s);
  const absl::Status sound = simulation_.CheckSnapshot();
  const absl::StatusOr<uint64_t> bytes =
      sound.ok() ? keeping_.folder->Write(simulation_.snapshot(), extra) : sound;
  if (!bytes.ok()) {
    spdlog::error("world {}: a checkpoint failed: {}; the older ones stand{}",
                  simulation_.info().name(), std::string(bytes.status().message()),
                  simulation_.CheckSnapshot().ok() ? ", and the world runs on" : "");
  }
  const std::lock_guard lock(mutex_);
  ++(bytes.ok() ? stats_.written : stats_.failed);
  LW_RETURN_IF_ERROR(bytes.status());
  stats_.bytes = *bytes;
  stats_.time = std::chrono::steady_clock::now();
  v1::CheckpointWorldResponse written;
  written.set_tick(simulation_.snapshot().header.tick());
  written.set_bytes(*bytes);
  return written;
}

}  // namespace leeward
