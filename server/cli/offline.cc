// The commands that need no network.
#include <chrono>
#include <cmath>
#include <functional>

#include "kernels/device/device.h"
#include "kernels/status.h"
#include "server/cli/commands.h"
#include "server/cli/console.h"
#include "server/cli/probes.h"
#include "server/cli/report.h"
#include "server/layers/table.h"
#include "server/world/command_log.h"

namespace leeward {
namespace {

using Clock = std::chrono::steady_clock;

absl::StatusOr<Snapshot> Read(const CommonOptions& common,
                              const std::filesystem::path& checkpoint) {
  return common.limits.split ? OpenSnapshot(checkpoint) : ReadSnapshot(checkpoint);
}

// World time starts at 0, or goes on from `saved` if that is not null, so a run can be repeated.
absl::StatusOr<std::unique_ptr<Simulation>> Start(const CommonOptions& common,
                                                  const v1::World& description,
                                                  const Snapshot* saved) {
  ProgressBar bar(description.name());
  LW_ASSIGN_OR_RETURN(
      WorldParts parts,
      MakeLoader(common.load, common.limits)(
          description, {.memory = std::make_shared<MemoryQuota>(common.limits.max_memory_bytes,
                                                                common.limits.max_gpu_memory_bytes),
                        .progress = std::ref(bar),
                        .resuming = saved != nullptr}));
  if (saved != nullptr) LW_RETURN_IF_ERROR(Resume(*saved, description, parts));
  return std::make_unique<Simulation>(description, std::move(parts),
                                      saved != nullptr ? saved->header.time_s() : 0);
}

absl::StatusOr<std::unique_ptr<Simulation>> Load(const CommonOptions& common,
                                                 const std::filesystem::path& file,
                                                 const v1::World& description,
                                                 const std::filesystem::path& checkpoint = {}) {
  std::optional<Snapshot> saved;
  if (!checkpoint.empty()) {
    LW_ASSIGN_OR_RETURN(saved, Read(common, checkpoint));
  }
  absl::StatusOr<std::unique_ptr<Simulation>> simulation =
      Start(common, description, saved ? &*saved : nullptr);
  LW_RETURN_IF_ERROR(InFile(file, simulation.status()));
  return simulation;
}

absl::Status CheckExport(const SimulateOptions& options, const v1::World& description) {
  if (options.export_folder.empty()) return absl::OkStatus();
  if (!HasLayer(description, "volumes"))
    return Invalid("--export writes volumes, and this world has none");
  std::error_code error;
  std::filesystem::create_directories(options.export_folder, error);
  return error ? Invalid("--export %s cannot be made: %s", options.export_folder.string(),
                         error.message())
               : absl::OkStatus();
}

Json CallsPerTick(const GpuCalls& before, double ticks) {
  const GpuCalls now = CountGpuCalls();
  const auto each = [&](int64_t GpuCalls::* count) {
    return static_cast<double>(now.*count - before.*count) / std::max(ticks, 1.0);
  };
  return {{"waits", each(&GpuCalls::waits)},
          {"submissions", each(&GpuCalls::submissions)},
          {"allocations", each(&GpuCalls::allocations)},
          {"bytes_to_host", each(&GpuCalls::bytes_to_host)}};
}

// Returns the mean calls to the GPU in the second half of the ticks, by when it is warm.
absl::StatusOr<Json> StepFor(Simulation& simulation, const SimulateOptions& options) {
  ProgressBar bar(simulation.info().name());
  const double ticks = std::round(options.seconds / simulation.info().tick_s());
  const int64_t frame_ticks = simulation.info().ticks_per_frame();
  const auto cold_ticks = static_cast<int64_t>(ticks / 2);
  GpuCalls warm;
  for (int64_t done = 0;; ++done) {
    if (done == cold_ticks) warm = CountGpuCalls();
    for (const auto& layer : simulation.parts().layers) {
      if (options.export_folder.empty() || done % frame_ticks != 0) break;
      LW_RETURN_IF_ERROR(
          layer->Export(options.export_folder, static_cast<int>(done / frame_ticks)));
    }
    if (done >= ticks) return CallsPerTick(warm, ticks - cold_ticks);
    if (!bar("simulating", done / ticks)) {
      return absl::CancelledError("the simulation was interrupted");
    }
    LW_RETURN_IF_ERROR(simulation.Step());
  }
}

}  // namespace

absl::Status Simulate(const CommonOptions& common, const SimulateOptions& options) {
  LW_ASSIGN_OR_RETURN(const v1::World description, ReadCheckedWorld(options.world));
  LW_ASSIGN_OR_RETURN(const v1::SampleRequest probes, ReadProbes(options.probes, description));
  LW_RETURN_IF_ERROR(CheckExport(options, description));
  const Clock::time_point load_start = Clock::now();
  LW_ASSIGN_OR_RETURN(const auto simulation,
                      Load(common, options.world, description, options.resume));
  const double load_s = SecondsSince(load_start);
  // A probe outside the world should not show only after a long run.
  LW_RETURN_IF_ERROR(InFile(options.probes, SampleProbes(*simulation, probes).status()));

  const Clock::time_point start = Clock::now();
  LW_ASSIGN_OR_RETURN(const Json gpu_calls, StepFor(*simulation, options));
  Json report = DescribeWorld(*simulation, load_s);
  report["simulated_s"] =
      (simulation->tick() - simulation->parts().first_tick) * simulation->info().tick_s();
  report["wall_s"] = SecondsSince(start);
  if (simulation->parts().device.starts_with("cuda")) report["gpu_calls_per_tick"] = gpu_calls;
  simulation->TakeSnapshot();
  report["tick"] = simulation->tick();
  report["state_hash"] = simulation->snapshot().Hash();
  LW_RETURN_IF_ERROR(simulation->CheckSnapshot());
  if (!options.save.empty()) {
    LW_RETURN_IF_ERROR(
        WriteSnapshot(std::filesystem::absolute(options.save), simulation->snapshot()).status());
  }
  report["ledger"] = AuditLayers(*simulation);
  LW_ASSIGN_OR_RETURN(report["probes"], SampleProbes(*simulation, probes));
  (common.json ? Print : PrintRun)(report);
  return absl::OkStatus();
}

absl::Status Bake(const CommonOptions& common, const std::vector<std::filesystem::path>& worlds) {
  if (common.load.cache_folder.empty()) {
    return Invalid("there is no folder to keep the bake in; give --cache one");
  }
  Json report = {{"cache", common.load.cache_folder}};
  for (const std::filesystem::path& file : worlds) {
    const Clock::time_point start = Clock::now();
    LW_ASSIGN_OR_RETURN(const v1::World description, ReadCheckedWorld(file));
    LW_ASSIGN_OR_RETURN(const auto simulation, Load(common, file, description));
    report["worlds"].push_back(DescribeWorld(*simulation, SecondsSince(start)));
    if (!common.json) PrintWorld(report["worlds"].back());
  }
  if (common.json) Print(report);
  return absl::OkStatus();
}

absl::Status ReplayLog(const CommonOptions& common, const std::filesystem::path& log) {
  LW_ASSIGN_OR_RETURN(const Snapshot start, Read(common, StartOfLog(log)));
  const v1::World& description = start.header.description();
  LW_RETURN_IF_ERROR(CheckWorld(description));
  // The commands were within the limits when they were logged.
  CommonOptions unlimited = common;
  unlimited.limits.max_emitters = std::numeric_limits<int>::max();
  LW_ASSIGN_OR_RETURN(const auto simulation, Start(unlimited, description, &start));
  ProgressBar bar(description.name());
  LW_ASSIGN_OR_RETURN(const ReplayReport replay, Replay(log, *simulation, std::ref(bar)));
  if (replay.checkpoints_matched == 0)
    return absl::DataLossError(log.string() +
                               " ends before its first checkpoint, so nothing was compared");
  simulation->TakeSnapshot();
  if (common.json) {
    Print({{"name", description.name()},
           {"first_tick", start.header.tick()},
           {"tick", simulation->tick()},
           {"commands", replay.commands},
           {"lagged_ticks", replay.lagged_ticks},
           {"checkpoints_matched", replay.checkpoints_matched},
           {"cut_short", replay.cut_short},
           {"state_hash", simulation->snapshot().Hash()}});
  } else {
    absl::PrintF(
        "%s: replayed ticks %d to %d, with %d commands; %d checkpoints have the same bits%s\n",
        description.name(), start.header.tick(), simulation->tick(), replay.commands,
        replay.checkpoints_matched, replay.cut_short ? "; the log ends within an entry" : "");
  }
  return absl::OkStatus();
}

}  // namespace leeward
