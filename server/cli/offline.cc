// The commands that need no network.
#include <chrono>
#include <cmath>
#include <functional>

#include "kernels/device/device.h"
#include "kernels/status.h"
#include "kernels/text.h"
#include "server/cli/commands.h"
#include "server/cli/console.h"
#include "server/cli/field_export.h"
#include "server/cli/output_paths.h"
#include "server/cli/probes.h"
#include "server/cli/report.h"
#include "server/cli/series.h"
#include "server/world/command_log.h"
#include "server/world/resume.h"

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
                        .saved = saved != nullptr ? &saved->header : nullptr}));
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

// A probe outside the world is refused before the bake.
absl::StatusOr<std::unique_ptr<Simulation>> LoadWithProbes(CommonOptions common,
                                                           const SimulateOptions& options,
                                                           const v1::World& description,
                                                           const Probes& probes) {
  absl::Status refusal;
  common.load.check_terrain = [&](const std::shared_ptr<const Terrain>& terrain) {
    return refusal = CheckProbes(probes, description, terrain);
  };
  absl::StatusOr<std::unique_ptr<Simulation>> simulation =
      Load(common, options.world, description, options.resume);
  LW_RETURN_IF_ERROR(refusal);
  if (simulation.ok()) LW_RETURN_IF_ERROR(CheckProbes(probes, **simulation));
  return simulation;
}

absl::Status CheckEvery(const SimulateOptions& options, const v1::World& description) {
  if (!options.every_s) return absl::OkStatus();
  if (const double tick_s = 1 / TickHz(description); *options.every_s < 0.99 * tick_s) {
    return Invalid("--every is %g s, and the world ticks every %.3g s; raise it, or raise tick_hz",
                   *options.every_s, tick_s);
  }
  if (*options.every_s > options.seconds) {
    return Invalid("--every is %g s, and the run lasts only %g s; lower it, or raise --seconds",
                   *options.every_s, options.seconds);
  }
  if (WritesSeries(options, description) || (!options.export_folder.empty() && options.csv.empty()))
    return absl::OkStatus();
  return Invalid("--every has nothing to measure in this world; give --probes a file of places");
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

// What a run measures and writes as it goes.
class Recorder {
 public:
  Recorder(Simulation& simulation, const SimulateOptions& options, const Probes& probes)
      : simulation_(simulation), options_(options) {
    if (WritesSeries(options, simulation.description())) {
      series_.emplace(simulation, probes, SeriesPath(options, simulation.description()),
                      options.flood_rise_m);
    }
    if (!options.export_folder.empty()) fields_.emplace(simulation, options.export_folder);
  }

  // Before the first tick, and after each.
  absl::Status Record(int64_t done, bool last) {
    const std::optional<int> row = TakeRow(done);
    if (series_) LW_RETURN_IF_ERROR(series_->Observe(row.has_value()));
    if (!fields_) return absl::OkStatus();
    if (options_.every_s) return row ? Export(*row, true, true) : absl::OkStatus();
    const int64_t frame_ticks = simulation_.info().ticks_per_frame();
    // The wind and the river are large, and change slowly.
    return Export(static_cast<int>((done + frame_ticks - 1) / frame_ticks), done % frame_ticks == 0,
                  done == 0 || last);
  }

  void AddTo(Json& report) const {
    if (series_) {
      series_->AddTo(report);
      report["series"]["every_s"] = *options_.every_s;
    }
    if (fields_) report["exported"] = fields_->Describe();
  }

 private:
  // Row n is at the tick nearest to n intervals, so that rounding does not add up.
  std::optional<int> TakeRow(int64_t done) {
    if (!options_.every_s) return std::nullopt;
    const double row_ticks = std::max(*options_.every_s / simulation_.info().tick_s(), 1.0);
    return done >= std::llround(rows_ * row_ticks) ? std::optional(rows_++) : std::nullopt;
  }

  absl::Status Export(int number, bool volumes, bool fields) {
    for (const auto& layer : simulation_.parts().layers) {
      if (volumes) LW_RETURN_IF_ERROR(layer->Export(options_.export_folder, number));
    }
    return fields ? fields_->Write(number) : absl::OkStatus();
  }

  Simulation& simulation_;
  const SimulateOptions& options_;
  std::optional<Series> series_;
  std::optional<FieldExport> fields_;
  int rows_ = 0;
};

// Returns the mean calls to the GPU in the second half of the ticks, by when it is warm.
absl::StatusOr<Json> StepFor(Simulation& simulation, double seconds, Recorder& recorder) {
  ProgressBar bar(simulation.info().name());
  const double ticks = std::round(seconds / simulation.info().tick_s());
  const auto cold_ticks = static_cast<int64_t>(ticks / 2);
  GpuCalls warm;
  for (int64_t done = 0;; ++done) {
    if (done == cold_ticks) warm = CountGpuCalls();
    LW_RETURN_IF_ERROR(recorder.Record(done, done >= ticks));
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
  LW_ASSIGN_OR_RETURN(const Probes probes, ReadProbes(options.probes, description));
  LW_RETURN_IF_ERROR(CheckEvery(options, description));
  LW_RETURN_IF_ERROR(CheckOutputs(options, description));
  const Clock::time_point load_start = Clock::now();
  LW_ASSIGN_OR_RETURN(const auto simulation, LoadWithProbes(common, options, description, probes));
  const double load_s = SecondsSince(load_start);

  const Clock::time_point start = Clock::now();
  Recorder recorder(*simulation, options, probes);
  LW_ASSIGN_OR_RETURN(const Json gpu_calls, StepFor(*simulation, options.seconds, recorder));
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
  recorder.AddTo(report);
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
    PrintOut("%s: replayed ticks %d to %d, with %d commands; %d checkpoints have the same bits%s\n",
             description.name(), start.header.tick(), simulation->tick(), replay.commands,
             replay.checkpoints_matched, replay.cut_short ? "; the log ends within an entry" : "");
  }
  return absl::OkStatus();
}

}  // namespace leeward
