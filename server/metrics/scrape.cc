#include "server/metrics/scrape.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <utility>
#include <vector>

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "server/world/cores.h"

namespace leeward {
namespace {

// A dual quaternion, nine SH coefficients and a density, as floats.
constexpr double kRawCellBytes = 72;

const double kStartTimeS = UnixTimeS();

using Labels = std::vector<prometheus::ClientMetric::Label>;
using prometheus::MetricFamily;
using prometheus::MetricType;

// The series of one scrape, grouped by name.
class Scrape {
 public:
  void Gauge(const std::string& name, const std::string& help, const Labels& labels, double value) {
    Add(name, help, MetricType::Gauge, labels).gauge.value = value;
  }
  void Counter(const std::string& name, const std::string& help, const Labels& labels,
               double value) {
    Add(name, help, MetricType::Counter, labels).counter.value = value;
  }
  void Histogram(const std::string& name, const std::string& help, const Labels& labels,
                 const Durations& durations) {
    auto& histogram = Add(name, help, MetricType::Histogram, labels).histogram;
    histogram.sample_sum = durations.sum_s;
    for (size_t bucket = 0; bucket < durations.counts.size(); ++bucket) {
      histogram.sample_count += durations.counts[bucket];
      histogram.bucket.push_back(
          {histogram.sample_count, bucket < Durations::kBoundsS.size()
                                       ? Durations::kBoundsS[bucket]
                                       : std::numeric_limits<double>::infinity()});
    }
  }
  std::string Text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  prometheus::ClientMetric& Add(const std::string& name, const std::string& help, MetricType type,
                                const Labels& labels) {
    auto family = std::ranges::find(families_, name, &MetricFamily::name);
    if (family == families_.end()) family = families_.insert(family, {name, help, type, {}});
    prometheus::ClientMetric& metric = family->metric.emplace_back();
    metric.label = labels;
    return metric;
  }

  std::vector<MetricFamily> families_;
};

Labels With(Labels labels, const std::string& name, const std::string& value) {
  labels.push_back({name, value});
  return labels;
}

void AddProcess(Scrape& scrape) {
  int64_t virtual_pages = 0;
  int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> virtual_pages >> resident_pages;
  scrape.Gauge("process_resident_memory_bytes", "Resident memory.", {},
               resident_pages * sysconf(_SC_PAGESIZE));
  scrape.Counter("process_cpu_seconds_total", "User and system CPU time.", {}, ProcessCpuSeconds());
  scrape.Gauge("process_start_time_seconds", "When it started, in Unix time.", {}, kStartTimeS);
  int64_t open_files = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator file("/proc/self/fd", error), end; !error && file != end;
       file.increment(error))
    ++open_files;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  scrape.Gauge("process_open_fds", "Open files and connections.", {}, open_files);
  scrape.Gauge("process_max_fds", "The limit on those.", {}, files.rlim_cur);
  scrape.Gauge("leeward_build_info", "1, with the version.", {{"version", LW_VERSION}}, 1);
}

void AddService(bool ready, bool draining, const Limits& limits, const RpcStats& rpc,
                Scrape& scrape) {
  scrape.Gauge("leeward_ready", "1 from when it can serve until it begins to stop.", {}, ready);
  scrape.Gauge("leeward_draining", "1 once it has begun to stop.", {}, draining);
  scrape.Gauge("leeward_live_streams", "Play calls that are open.", {}, rpc.live_streams);
  scrape.Gauge("leeward_max_clients", "The limit on those.", {}, limits.max_clients);
  for (const auto& [call, count] : rpc.calls) {
    scrape.Counter("leeward_rpcs_total", "Calls that have ended, by method and status.",
                   {{"method", call.first}, {"code", absl::StatusCodeToString(call.second)}},
                   count);
  }
}

void AddServer(const Registry& registry, const RpcStats& rpc, Scrape& scrape) {
  AddService(registry.phase() == Registry::Phase::kServing,
             registry.phase() == Registry::Phase::kDraining, registry.limits(), rpc, scrape);
  std::map<std::string, int> worlds = {{"running", 0}, {"failed", 0}, {"baking", 0}};
  for (const auto& world : registry.List()) ++worlds[world->health().ok() ? "running" : "failed"];
  for (const v1::Bake& bake : registry.Bakes()) ++worlds[bake.code() == 0 ? "baking" : "failed"];
  for (const auto& [state, count] : worlds)
    scrape.Gauge("leeward_worlds", "Worlds, by state.", {{"state", state}}, count);

  const Limits& limits = registry.limits();
  const Footprint used = registry.memory().used();
  scrape.Gauge("leeward_memory_quota_bytes", "The host's memory that all worlds may take.", {},
               limits.max_memory_bytes);
  scrape.Gauge("leeward_memory_quota_used_bytes", "What they have taken of it.", {},
               used.host_bytes);
  scrape.Gauge("leeward_gpu_memory_quota_bytes", "The GPU's memory that all worlds may take.", {},
               limits.max_gpu_memory_bytes);
  scrape.Gauge("leeward_gpu_memory_quota_used_bytes", "What they have taken of it.", {},
               used.gpu_bytes);
  const StateFolder* state = registry.state().folder;
  scrape.Counter("leeward_checkpoints_set_aside_total",
                 "Checkpoints that were damaged, or of another world.", {},
                 state != nullptr ? state->set_aside() : 0);
}

void AddGpuFallback(std::optional<GpuObstacle::Cause> fallback, Scrape& scrape) {
  for (int cause = 0; cause < std::ssize(GpuObstacle::kCauseNames); ++cause) {
    scrape.Gauge("leeward_gpu_fallback",
                 "1 if the machine has a GPU, and the server took the CPU for this cause.",
                 {{"cause", GpuObstacle::kCauseNames[cause]}}, fallback == cause);
  }
}

void AddPhase(const char* phase, double seconds, const Labels& world, Scrape& scrape) {
  scrape.Counter("leeward_phase_seconds_total", "The world's time, by phase.",
                 With(world, "phase", phase), seconds);
}

void AddTicks(const TickStats& stats, const Labels& world, Scrape& scrape) {
  scrape.Histogram("leeward_tick_duration_seconds",
                   "Time to apply commands, step the layers and copy their state.", world,
                   stats.ticks);
  scrape.Gauge("leeward_longest_tick_seconds", "The longest tick of the last two seconds.", world,
               stats.longest_tick_s);
  scrape.Gauge("leeward_tick_age_seconds", "Time since the last tick ended.", world,
               SecondsSince(stats.last_tick_time));
  scrape.Gauge("leeward_realtime_factor", "World seconds that the slowest layer does in a second.",
               world, stats.realtime_factor);
  for (int phase = 0; phase < kPhases; ++phase)
    AddPhase(kPhaseNames[phase], stats.phase_seconds[phase], world, scrape);
}

void AddLayer(const v1::LayerInfo& info, const TickStats& ticks, const Labels& layer,
              Scrape& scrape) {
  const LayerStats& stats = ticks.layers[info.index()];
  for (const auto& [phase, seconds] : stats.phase_seconds) {
    scrape.Counter("leeward_layer_phase_seconds_total", "Time in each of its kernels.",
                   With(layer, "phase", phase), seconds);
  }
  scrape.Gauge("leeward_layer_lag_seconds", "How far it is behind the clock.", layer, stats.lag_s);
  scrape.Counter("leeward_layer_skipped_seconds_total", "World time that it gave up.", layer,
                 stats.skipped_s);
  scrape.Counter("leeward_layer_steps_total", "Steps of its solver.", layer, stats.steps);
  scrape.Gauge("leeward_layer_step_seconds", "The world time of its last step.", layer,
               stats.step_s);
  scrape.Counter("leeward_layer_resets_total", "Times that its state was not finite.", layer,
                 stats.resets);
  scrape.Gauge("leeward_layer_ledger_drift_ratio", "Its ledger's imbalance, over what it holds.",
               layer, ticks.ledger_drift[info.index()]);
  for (const auto& [memory, bytes] :
       {std::pair("host", stats.host_bytes), {"gpu", stats.gpu_bytes}}) {
    scrape.Gauge("leeward_layer_memory_bytes", "Memory that it shares with no other world.",
                 With(layer, "memory", memory), bytes);
  }
  scrape.Gauge("leeward_layer_ranks", "The processes that share it.", layer, stats.ranks);
  scrape.Gauge("leeward_layer_cells", "Its cells.", layer, info.cells());
  scrape.Gauge("leeward_layer_particles", "Its particles.", layer, stats.particles);
  scrape.Gauge("leeward_layer_objects", "Emitters and other lasting things.", layer, stats.lasting);
  const bool bounded = info.has_river() || info.has_ripples() || info.has_volumes();
  if (bounded || info.has_wetness())
    scrape.Gauge("leeward_layer_awake_cells", "The cells that it steps.", layer, stats.awake_cells);
  if (bounded) {
    scrape.Gauge("leeward_layer_crowded",
                 "1 while it wants more cells or particles than it may have.", layer,
                 stats.crowded ? 1 : 0);
  }
  if (info.has_volumes() || info.has_deformables()) {
    scrape.Counter("leeward_layer_solver_iterations_total", "Iterations of conjugate gradients.",
                   layer, stats.solver_iterations);
    scrape.Counter("leeward_layer_unconverged_solves_total",
                   "Solves that fell short of their tolerance.", layer, stats.unconverged_solves);
  }
  for (const auto& [name, busy_s, skipped_s] : stats.parts) {
    const Labels volume = With(layer, "volume", name);
    scrape.Counter("leeward_volume_step_seconds_total", "The time that its steps took.", volume,
                   busy_s);
    scrape.Counter("leeward_volume_skipped_seconds_total", "World time that it gave up.", volume,
                   skipped_s);
  }
  for (const auto& [key, metric, help, value] : stats.figures) {
    std::string_view(metric).ends_with("_total") ? scrape.Counter(metric, help, layer, value)
                                                 : scrape.Gauge(metric, help, layer, value);
  }
  for (const v1::LayerState& state : ticks.states) {
    if (state.layer() != info.index() || !state.has_wind()) continue;
    scrape.Gauge("leeward_layer_detail_volumes", "Detail volumes that run.", layer,
                 state.wind().detail_volumes());
    scrape.Gauge("leeward_layer_detail_waiting", "Emitters that ask for one and have none.", layer,
                 state.wind().detail_waiting());
  }
}

void AddStreams(const StreamStats& stats, const Labels& world, Scrape& scrape) {
  AddPhase("send", stats.busy_s, world, scrape);
  scrape.Gauge("leeward_clients", "Streams that have joined the world.", world, stats.clients);
  scrape.Gauge("leeward_relays", "Those of them that are relays.", world, stats.relays);
  scrape.Gauge("leeward_relayed_clients", "The clients that those report.", world,
               stats.players - (stats.clients - stats.relays));
  scrape.Gauge("leeward_watched_tiles", "Tiles that are kept up to date.", world,
               stats.watched_tiles);
  scrape.Counter("leeward_frames_total", "Frames sent.", world, stats.frames);
  scrape.Counter("leeward_sent_bytes_total", "Bytes of frames, with their headers.", world,
                 stats.bytes);
  scrape.Counter("leeward_tile_encodes_total", "Payloads encoded.", world, stats.encodes);
  scrape.Counter("leeward_tiles_coarsened_total",
                 "Times that a tile held back part of its change, to fit a budget.", world,
                 stats.coarsened_tiles);
  scrape.Gauge("leeward_places_unserved",
               "Players' places that are past their share, and get no tiles.", world,
               stats.places_unserved);
  scrape.Counter("leeward_tile_bytes_total", "Bytes of the tiles' payloads that were sent.", world,
                 stats.tile_bytes);
  scrape.Counter("leeward_tile_raw_bytes_total", "What those tiles would take at 72 bytes a cell.",
                 world, kRawCellBytes * kTileCells * stats.tile_updates);
  scrape.Histogram("leeward_frame_age_seconds",
                   "From a tick's time until its frame is handed to gRPC.", world,
                   stats.frame_ages);
  scrape.Counter("leeward_skipped_send_ticks_total",
                 "Send ticks skipped for all clients, because the server was busy.", world,
                 stats.skipped_rounds);
  scrape.Counter("leeward_skipped_frames_total", "Frames that a slow reader did not get.", world,
                 stats.skipped_frames);
  scrape.Counter("leeward_stalled_clients_total", "Clients cut off for not reading.", world,
                 stats.stalled_clients);
}

void AddCommands(const CommandStats& stats, const Labels& world, Scrape& scrape) {
  const std::pair<const char*, int64_t> outcomes[] = {{"applied", stats.applied},
                                                      {"repeated", stats.repeated},
                                                      {"refused", stats.refused},
                                                      {"limited", stats.limited}};
  for (const auto& [outcome, count] : outcomes) {
    scrape.Counter("leeward_commands_total", "Commands, by outcome.",
                   With(world, "outcome", outcome), count);
  }
}

void AddCheckpoints(const KeeperStats& stats, const Labels& world, Scrape& scrape) {
  if (!stats.has_folder) return;
  scrape.Gauge("leeward_checkpoint_age_seconds",
               "Time since one was last written, or the world started.", world,
               SecondsSince(stats.time));
  scrape.Gauge("leeward_checkpoint_interval_seconds", "The time that should pass between two.",
               world, stats.interval_s);
  scrape.Gauge("leeward_checkpoint_bytes", "The size of the last.", world, stats.bytes);
  for (const auto& [outcome, count] :
       {std::pair("written", stats.written), {"failed", stats.failed}}) {
    scrape.Counter("leeward_checkpoints_total", "Checkpoints, by outcome.",
                   With(world, "outcome", outcome), count);
  }
  if (stats.log_is_up)
    scrape.Gauge("leeward_command_log_up", "0 if the command log has ended early.", world,
                 *stats.log_is_up);
}

void AddWorldUp(const std::string& world, bool up, Scrape& scrape) {
  scrape.Gauge("leeward_world_up",
               "1 while the world runs, and 0 if it has failed or could not resume.",
               {{"world", world}}, up);
}

void AddWorld(World& world, Scrape& scrape) {
  const Labels labels = {{"world", world.info().name()}};
  AddWorldUp(world.info().name(), world.health().ok(), scrape);
  const std::string& device = world.parts().device;
  scrape.Gauge("leeward_device_info", "1, with the device that the world runs on.",
               With(With(labels, "device", device), "kind", device.substr(0, device.find(' '))), 1);
  const TickStats ticks = world.stats();
  const StreamStats streams = world.streamer().stats();
  AddTicks(ticks, labels, scrape);
  for (const v1::LayerInfo& layer : world.info().layers())
    AddLayer(layer, ticks, With(labels, "layer", layer.name()), scrape);
  AddStreams(streams, labels, scrape);
  AddCommands(world.commands().stats(), labels, scrape);
  AddCheckpoints(world.keeper_stats(), labels, scrape);
}

}  // namespace

std::string ScrapeText(const Registry& registry, std::optional<GpuObstacle::Cause> gpu_fallback,
                       const RpcStats& rpc) {
  Scrape scrape;
  AddProcess(scrape);
  AddServer(registry, rpc, scrape);
  AddGpuFallback(gpu_fallback, scrape);
  for (const auto& world : registry.List()) AddWorld(*world, scrape);
  for (const std::string& world : registry.Unresumed()) AddWorldUp(world, false, scrape);
  return scrape.Text();
}

std::string ScrapeText(const Relay& relay, const RpcStats& rpc) {
  Scrape scrape;
  AddProcess(scrape);
  AddService(relay.Readiness().ok(), relay.draining(), relay.limits(), rpc, scrape);
  scrape.Gauge("leeward_upstream_up", "1 while the relay's server answers it.", {},
               relay.UpstreamHealth().ok());
  for (const auto& world : relay.Worlds()) {
    const Labels labels = {{"world", world->name()}};
    AddStreams(world->streamer().stats(), labels, scrape);
    scrape.Counter("leeward_upstream_bytes_total", "Bytes of the feed from the server.", labels,
                   world->received_bytes());
  }
  return scrape.Text();
}

}  // namespace leeward
