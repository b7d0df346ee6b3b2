#include "server/world/world.h"

#include <pthread.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include <spdlog/spdlog.h>

#include "kernels/status.h"

namespace leeward {
namespace {

using Seconds = std::chrono::duration<double>;

// The layers stop after this share of a tick, which leaves the rest to capturing and samples.
constexpr double kLayersShare = 0.8;
// After this share of it, the commands of owners who have had their time wait for the next.
constexpr double kCommandsShare = 0.1;
constexpr size_t kMostCheckpointCalls = 64;

// The processor's time that this thread has had.
double ThreadSeconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

StreamSettings SettingsOf(const Simulation& simulation, const Limits& limits) {
  StreamSettings settings{.world = simulation.info(),
                          .limits = limits.stream,
                          .max_message_bytes = limits.max_message_bytes};
  for (const auto& layer : simulation.parts().layers) settings.sources.push_back(&layer->tiles());
  return settings;
}

absl::Status CheckBodyReports(const Scene& scene, const Limits& limits) {
  constexpr int64_t kPointsABody = SampleQueue::kPointsABody;
  const int64_t bodies =
      scene.CountIf([](const Thing& thing) { return thing.family() == Family::kBody; });
  if (bodies * kPointsABody <= limits.max_sample_points) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrFormat("the world has %d bodies, and each counts as %d points of the limit of %d; "
                      "raise the server's --max-sample-points",
                      bodies, kPointsABody, limits.max_sample_points));
}

}  // namespace

World::World(v1::World description, WorldParts parts, const Limits& limits, Keeping keeping,
             double earliest_time_s)
    : limits_(limits),
      simulation_(std::move(description), std::move(parts), std::max(UnixTimeS(), earliest_time_s)),
      commands_(simulation_.parts(), limits),
      streamer_(SettingsOf(simulation_, limits)),
      monitor_(simulation_),
      keeper_(std::move(keeping), simulation_),
      last_send_tick_(simulation_.tick()),
      announced_(simulation_.snapshot().terrain),
      thread_([this] { Run(); }) {}

World::~World() { Stop(absl::UnavailableError("the world has stopped")).IgnoreError(); }

void World::BeginStop(const absl::Status& reason, bool save) {
  const std::lock_guard lock(mutex_);
  if (!stopped_.ok()) return;
  stopped_ = reason;
  save_at_stop_ = save;
  changed_.notify_one();
}

absl::Status World::Stop(const absl::Status& reason) {
  BeginStop(reason, false);
  std::call_once(joined_, [this] { thread_.join(); });
  return last_checkpoint_;
}

void World::Checkpoint(Keeper::Done done) {
  std::unique_lock lock(mutex_);
  absl::Status refusal = stopped_;
  if (!keeper_.has_folder()) {
    refusal.Update(
        absl::FailedPreconditionError("this server keeps no checkpoints; start it with --state"));
  } else if (checkpoint_calls_.size() >= kMostCheckpointCalls) {
    refusal.Update(
        absl::ResourceExhaustedError("the world has too many checkpoints in hand; retry shortly"));
  }
  if (refusal.ok()) return checkpoint_calls_.push_back(std::move(done));
  lock.unlock();
  done(refusal);
}

absl::Status World::HandOver(const std::function<absl::Status(const Snapshot&)>& heir,
                             const absl::Status& reason) {
  std::unique_lock lock(mutex_);
  LW_RETURN_IF_ERROR(stopped_);
  std::future<absl::Status> outcome = heir_.emplace(heir, reason).outcome.get_future();
  lock.unlock();
  return outcome.get();
}

void World::ServeHeir() {
  std::unique_lock lock(mutex_);
  if (!heir_ || !stopped_.ok() || !keeper_.idle()) return;
  Heir heir = *std::exchange(heir_, std::nullopt);
  lock.unlock();
  simulation_.TakeSnapshot();
  absl::Status taken = simulation_.CheckSnapshot();
  if (taken.ok()) taken = heir.take(simulation_.snapshot());
  if (taken.ok()) {
    BeginStop(heir.reason, false);
  } else {
    keeper_.Write({});
  }
  heir.outcome.set_value(taken);
}

absl::Status World::health() const {
  const std::lock_guard lock(mutex_);
  return stopped_;
}

void World::Sample(const v1::SampleRequest& request, v1::SampleResponse& response, Done done,
                   const SampleCaller& caller) {
  const SampleCall call{&request, &response, std::move(done), caller};
  std::unique_lock lock(mutex_);
  const absl::Status status = stopped_.ok() ? samples_.Add(call, Clock::now()) : stopped_;
  if (!status.ok()) {
    lock.unlock();
    return call.done(status);
  }
  last_use_ = Clock::now();
  changed_.notify_one();
}

void World::Run() {
  pthread_setname_np(pthread_self(), "world");
  while (AnswerSamplesUntil(TimeOf(simulation_.tick() + 1))) {
    const absl::Status status = Tick();
    if (!status.ok()) Fail(status);
    ServeHeir();
  }
  Finish();
}

void World::Fail(const absl::Status& cause) {
  // The server then ends, and its clients should come back to the next.
  const bool lost = !parts().gpu_health().ok();
  const std::string message =
      absl::StrFormat("world %s: it has failed: %s; %s", info().name(), cause.message(),
                      lost ? "the server has lost its GPU, and stops so that it can be restarted"
                           : "restart the server, or delete it and create it again");
  spdlog::error("{}", message);
  BeginStop(lost ? absl::UnavailableError(message) : absl::InternalError(message), false);
}

void World::Finish() {
  // Nothing joins the queue of a world that has stopped.
  const absl::Status reason = health();
  for (const SampleCall& call : samples_.TakeAll()) call.done(reason);
  if (heir_) heir_->outcome.set_value(reason);
  commands_.Close(reason);
  streamer_.Close(reason);
  for (const Keeper::Done& done : std::exchange(checkpoint_calls_, {})) done(reason);
  if (save_at_stop_ && keeper_.has_folder()) {
    keeper_.WaitUntilIdle();
    // The keeper refuses either way, and says so.
    if (parts().gpu_health().ok()) simulation_.TakeSnapshot();
    keeper_.Write({[this](const auto& written) { last_checkpoint_ = written.status(); }});
  }
  keeper_.Close();
}

// Answers at least one, so that a world that is always late still answers. False once stopped.
bool World::AnswerSamplesUntil(Clock::time_point time) {
  // Just after a frame there is the longest wait for the next.
  const bool frame_is_near = simulation_.tick() != last_send_tick_;
  do {
    std::unique_lock lock(mutex_);
    if (stopped_.ok() && samples_.next_due(frame_is_near) > Clock::now())
      changed_.wait_until(lock, std::min(time, samples_.next_due(frame_is_near)));
    if (!stopped_.ok()) return false;
    const std::optional<SampleCall> call = samples_.Take(Clock::now(), frame_is_near);
    if (!call) continue;
    lock.unlock();
    const double before_s = ThreadSeconds();
    const absl::Status status = monitor_.Time(kSamplePhase, [&] {
      if (call->request->bodies()) LW_RETURN_IF_ERROR(CheckBodyReports(*parts().scene, limits_));
      return simulation_.Sample(*call->request, *call->response);
    });
    lock.lock();
    samples_.Charge(*call, Clock::now(), ThreadSeconds() - before_s);
    lock.unlock();
    call->done(status);
  } while (Clock::now() < time);
  return true;
}

absl::Status World::Tick() {
  const Clock::time_point now = Clock::now();
  const Seconds tick_length(info().tick_s());
  // After a stall the tick jumps to the clock, and the layers catch up as they can.
  const uint64_t next = simulation_.tick() + 1;
  const uint64_t tick =
      std::max(next, parts().first_tick + static_cast<uint64_t>((now - start_) / tick_length));
  store::v1::LoggedTick log;
  log.set_tick(tick);
  log.set_skipped(tick - next);
  const auto after = [&](double share) {
    return now + std::chrono::duration_cast<Clock::duration>(share * tick_length);
  };
  const bool edit_waited = commands_.edit_waits(),
             may_edit = streamer_.idle() && !simulation_.busy();
  monitor_.Time(kCommandsPhase,
                [&] { commands_.Apply(now, log, after(kCommandsShare), may_edit); });
  if (!log.batches().empty() || streamer_.stats().clients > 0) last_use_ = now;
  LW_RETURN_IF_ERROR(monitor_.Time(kStepPhase, [&] {
    return simulation_.Advance(tick, after(kLayersShare),
                               commands_.edit_waits() || snapshot_waits_);
  }));
  keeper_.Log(std::move(log));
  PassOnNews();

  std::vector<v1::LayerState> states = simulation_.Report();
  // Clients blend a version in over a frame's ticks, so two frames are never closer than that.
  // An edit needs a tick that starts with no round under way, which a busy server must make for it.
  const bool yields = edit_waited && commands_.edit_waits() && !simulation_.busy();
  const bool sends = tick >= last_send_tick_ + info().ticks_per_frame() && !yields;
  if (sends) {
    last_send_tick_ = tick;
    absl::Status captured;
    monitor_.Time(kCapturePhase, [&] {
      streamer_.Publish(tick, TimeOf(tick), states,
                        [&] { return (captured = simulation_.CheckDevices()).ok(); });
    });
    LW_RETURN_IF_ERROR(captured);
  }
  // Reading every cell is best done while the stream thread is not at work, if there is such a
  // tick.
  if (!sends || info().ticks_per_frame() == 1 || tick > next) SnapshotOrAudit();
  monitor_.Record(std::move(states), SecondsSince(now));
  return absl::OkStatus();
}

void World::PassOnNews() {
  Scene& scene = *parts().scene;
  if (scene.ground != nullptr && scene.ground->now() != announced_) {
    announced_ = scene.ground->now();
    streamer_.SetTerrain(simulation_.Describe(*announced_));
  }
  for (const auto& [owner, message] : scene.TakeNotices()) {
    spdlog::warn("world {}: of owner {}, {}", info().name(), owner, message);
    commands_.Tell(owner, message);
    streamer_.Tell({IdOf(owner, ""), message});
  }
}

// Never both, which would make one long tick.
void World::SnapshotOrAudit() {
  // The keeper reads the one snapshot while it writes.
  if (keeper_.idle()) {
    std::unique_lock lock(mutex_);
    const double age_s = simulation_.elapsed_s() - simulation_.snapshot().header.elapsed_s();
    const bool due = !checkpoint_calls_.empty() || age_s >= keeper_.interval_s();
    snapshot_waits_ = due && simulation_.busy();
    if (due && !snapshot_waits_) {
      std::vector<Keeper::Done> calls = std::exchange(checkpoint_calls_, {});
      lock.unlock();
      monitor_.Time(kSnapshotPhase, [&] { simulation_.TakeSnapshot(); });
      return keeper_.Write(std::move(calls));
    }
  }
  monitor_.Time(kAuditPhase, [&] { monitor_.Audit(); });
}

World::Clock::time_point World::TimeOf(uint64_t tick) const {
  return start_ +
         std::chrono::ceil<Clock::duration>(Seconds((tick - parts().first_tick) * info().tick_s()));
}

}  // namespace leeward
