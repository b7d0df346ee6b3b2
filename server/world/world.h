// A running world: a simulation that follows the wall clock, on a thread of its own.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

#include <absl/status/status.h>

#include "server/stream/streamer.h"
#include "server/world/command_queue.h"
#include "server/world/keeper.h"
#include "server/world/limits.h"
#include "server/world/monitor.h"
#include "server/world/sample_queue.h"
#include "server/world/simulation.h"

namespace leeward {

// Safe on any thread. Only Stop waits for a tick, and a tick waits for no caller.
class World {
 public:
  // Called once, on the caller's thread or the world's. It must not block.
  using Done = std::function<void(const absl::Status&)>;

  // Starts at once, at the clock's time or `earliest_time_s`, whichever is later. The description
  // must have passed CheckWorld.
  World(v1::World description, WorldParts parts, const Limits& limits, Keeping keeping = {},
        double earliest_time_s = 0);
  ~World();

  // Fails waiting and later calls, and ends the streams, all with the reason. With `save`, it then
  // writes a last checkpoint. This only asks; Stop also waits.
  void BeginStop(const absl::Status& reason, bool save);
  // Returns what became of the last checkpoint, if BeginStop asked for one.
  absl::Status Stop(const absl::Status& reason);
  // OK while it runs. Otherwise the reason given to Stop, or the error of a layer.
  absl::Status health() const;

  // Answers between two ticks. Both messages must live until `done` is called.
  void Sample(const v1::SampleRequest& request, v1::SampleResponse& response, Done done,
              const SampleCaller& caller = {});
  // Writes a checkpoint of a tick after this call.
  void Checkpoint(Keeper::Done done);
  // Between two ticks it gives `heir` its state. If that returns no error, it stops with `reason`.
  // One call at a time. It returns after that, with the heir's error or its own.
  absl::Status HandOver(const std::function<absl::Status(const Snapshot&)>& heir,
                        const absl::Status& reason);
  CommandQueue& commands() { return commands_; }
  Streamer& streamer() { return streamer_; }

  const Simulation& simulation() const { return simulation_; }  // For what is safe on any thread.
  // These two are as it started.
  const v1::World& description() const { return simulation_.description(); }
  const v1::WorldInfo& info() const { return simulation_.info(); }
  const WorldParts& parts() const { return simulation_.parts(); }
  TickStats stats() const { return monitor_.stats(); }
  KeeperStats keeper_stats() const { return keeper_.stats(); }
  // Since it last had a stream, a command or a sample.
  double idle_s() const { return SecondsSince(last_use_); }

 private:
  using Clock = std::chrono::steady_clock;

  void Run();
  bool AnswerSamplesUntil(Clock::time_point time);
  absl::Status Tick();
  void PassOnNews();
  void SnapshotOrAudit();
  void ServeHeir();
  void Fail(const absl::Status& cause);
  void Finish();
  Clock::time_point TimeOf(uint64_t tick) const;

  const Limits limits_;
  const Clock::time_point start_ = Clock::now();  // Of the first tick.
  Simulation simulation_;
  CommandQueue commands_;
  Streamer streamer_;
  Monitor monitor_;
  Keeper keeper_;
  uint64_t last_send_tick_;
  std::atomic<Clock::time_point> last_use_ = start_;
  absl::Status last_checkpoint_;
  std::shared_ptr<const Terrain> announced_;  // To the streams.
  bool snapshot_waits_ = false;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  SampleQueue samples_{limits_.max_sample_points};
  std::vector<Keeper::Done> checkpoint_calls_;
  struct Heir {
    std::function<absl::Status(const Snapshot&)> take;
    absl::Status reason;
    std::promise<absl::Status> outcome;
  };
  std::optional<Heir> heir_;
  absl::Status stopped_;
  bool save_at_stop_ = false;

  std::once_flag joined_;
  std::thread thread_;
};

}  // namespace leeward
