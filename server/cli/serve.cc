#include <algorithm>
#include <functional>
#include <future>
#include <utility>

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include "kernels/status.h"
#include "server/cli/console.h"
#include "server/cli/front.h"
#include "server/cli/watch.h"
#include "server/metrics/scrape.h"
#include "server/rpc/local_host.h"
#include "server/world/memory.h"

namespace leeward {
namespace {

// A drain waits for a world until it has been idle this long.
constexpr double kFinishedS = 5;

absl::Status Create(const std::string& name, Registry& registry) {
  ProgressBar bar(name);
  return registry.Create(name, std::ref(bar)).status();
}

// A mistake in the last file shows before the first one bakes.
absl::Status CreateFromFiles(const std::vector<std::filesystem::path>& files, Registry& registry,
                             DeviceSource& devices) {
  std::vector<std::string> names;
  for (const std::filesystem::path& file : files) {
    LW_ASSIGN_OR_RETURN(v1::World description, ReadCheckedWorld(file));
    names.push_back(description.name());
    LW_RETURN_IF_ERROR(InFile(
        file, registry.Reserve(
                  {.description = std::move(description), .from_file = true, .resume = true})));
  }
  // Even with no world yet, so that a GPU that does not work shows now.
  LW_RETURN_IF_ERROR(devices.Decide());
  for (size_t index = 0; index < files.size(); ++index)
    LW_RETURN_IF_ERROR(InFile(files[index], Create(names[index], registry)));
  return absl::OkStatus();
}

// One that cannot come back keeps its files, and holds up no other.
void ResumeCreatedWorlds(StateFolder& state, Registry& registry) {
  const auto resume = [&](const std::string& name) -> absl::Status {
    LW_ASSIGN_OR_RETURN(const auto saved, state.Of(name).ReadNewestHeader());
    if (!saved || saved->from_file()) return absl::OkStatus();
    WorldOrder order{.description = saved->description(), .resume = true, .unattended = true};
    order.description.set_name(name);
    LW_RETURN_IF_ERROR(registry.Reserve(std::move(order)));
    return Create(name, registry);
  };
  for (const std::string& name : state.Worlds()) {
    if (StopRequested() || registry.Find(name).ok()) continue;
    if (const absl::Status resumed = resume(name); !resumed.ok()) {
      spdlog::error("world {}: it cannot resume: {}", name, std::string(resumed.message()));
      registry.AddUnresumed(name, resumed);
    }
  }
}

// What the main thread does while the server runs.
class Chores {
 public:
  Chores(Registry& registry, Front& front, CoreMeter& cores, const DeviceSource& devices,
         WorldWatch& watch)
      : registry_(registry), front_(front), cores_(cores), devices_(devices), watch_(watch) {}

  // Or until a stop signal, or the loss of the GPU.
  void RunUntil(const std::function<bool()>& done) {
    do {
      front_.Tend();
      // These wait for a disk or a bake, which must not hold up a signal.
      StartAgain(expiry_, [this] { registry_.Expire(); });
      if (registry_.phase() == Registry::Phase::kServing)
        StartAgain(looking_, [this] { watch_.Look(); });
      cores_.Update();
      const int64_t used_bytes = registry_.memory().used().host_bytes;
      if (used_bytes < std::exchange(used_bytes_, used_bytes)) ReturnFreeMemory();
    } while (!done() && devices_.Health().ok() && !TakeStopSignal(kChorePeriod));
  }

  void Drain(double longest_s) {
    registry_.set_phase(Registry::Phase::kDraining);
    if (longest_s > 0 && devices_.Health().ok())
      spdlog::info("draining for up to {:g} s; a second signal stops at once", longest_s);
    RunUntil([&, start = std::chrono::steady_clock::now()] {
      const auto finished = [](const auto& world) { return world->idle_s() >= kFinishedS; };
      const auto failed = [](const v1::Bake& bake) { return bake.code() != 0; };
      return SecondsSince(start) >= longest_s || (std::ranges::all_of(registry_.Bakes(), failed) &&
                                                  std::ranges::all_of(registry_.List(), finished));
    });
  }

 private:
  static void StartAgain(std::future<void>& job, std::function<void()> work) {
    if (!job.valid() || job.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
      job = std::async(std::launch::async, std::move(work));
  }

  Registry& registry_;
  Front& front_;
  CoreMeter& cores_;
  const DeviceSource& devices_;
  WorldWatch& watch_;
  std::future<void> expiry_, looking_;
  int64_t used_bytes_ = 0;
};

absl::StatusOr<std::unique_ptr<StateFolder>> OpenState(const ServeOptions& options) {
  if (!options.state.empty()) return StateFolder::Open(options.state);
  if (options.command_log) return Invalid("--command-log needs a folder; give --state");
  return nullptr;
}

}  // namespace

absl::Status Serve(const CommonOptions& common, const ServeOptions& options) {
  LW_ASSIGN_OR_RETURN(const auto front, Front::Open(options.front, common.limits.max_clients));
  LW_ASSIGN_OR_RETURN(const auto state, OpenState(options));
  const int64_t log_bytes =
      options.command_log ? std::llround(options.max_command_log_mb * 1e6) : 0;
  Registry registry(MakeLoader(common.load, common.limits), common.limits,
                    {state.get(), options.checkpoint_s, log_bytes,
                     options.keep_command_logs > 0 ? options.keep_command_logs : INT_MAX});
  if (options.watch && (options.worlds.empty() || common.limits.split))
    return Invalid(
        "--watch needs a world file and a single rank; give --world, and run it without mpirun");
  WorldWatch watch(options.watch ? options.worlds : std::vector<std::filesystem::path>(), registry);
  CoreMeter cores;
  LocalHost host(registry, options.front.roles, cores, options.assets_folder);
  const absl::Cleanup close = [&] { front->Close().IgnoreError(); };
  // The ports come before the bakes: one that is in use should not show only minutes later.
  DeviceSource& devices = *common.load.devices;
  LW_RETURN_IF_ERROR(front->Listen(
      host, [&](const RpcStats& rpc) { return ScrapeText(registry, devices.fallback(), rpc); }));
  const absl::Status created = CreateFromFiles(options.worlds, registry, devices);
  if (created.ok() && state) ResumeCreatedWorlds(*state, registry);
  if (!StopRequested() && devices.Health().ok()) {
    LW_RETURN_IF_ERROR(created);
    registry.set_phase(Registry::Phase::kServing);
    std::vector<std::string> names;
    for (const auto& world : registry.List()) names.push_back(world->info().name());
    front->Announce("Serving", names, common.json);
    Chores chores(registry, *front, cores, devices, watch);
    chores.RunUntil([] { return false; });
    chores.Drain(options.front.drain_s);
  }
  absl::Status saved = front->Close();
  const absl::Status health = devices.Health();
  if (health.ok()) return saved;
  return absl::UnavailableError(
      absl::StrFormat("%s; start the server again%s", health.message(),
                      state ? ", and its worlds resume from their last good checkpoints" : ""));
}

}  // namespace leeward
