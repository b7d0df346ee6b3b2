#include "server/cli/loader.h"

#include <new>
#include <thread>
#include <utility>

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include "input/world_file.h"
#include "kernels/device/device.h"
#include "kernels/status.h"
#include "server/cli/console.h"
#include "server/layers/river/lakes.h"
#include "server/layers/table.h"
#include "server/ranks/launch.h"
#include "server/storage/cache_folder.h"

namespace leeward {
namespace {

struct HeldTerrain {
  Terrain terrain;
  MemoryLease memory;
};

// Worlds on the same ground share one copy.
absl::StatusOr<std::shared_ptr<const Terrain>> LoadSharedTerrain(const v1::Terrain& description,
                                                                 const LayerContext& context) {
  auto held = std::make_shared<HeldTerrain>();
  LW_ASSIGN_OR_RETURN(held->terrain, LoadTerrain(description, context.memory->left().host_bytes));
  // Loading has checked the quota, with room to spare.
  held->memory = *context.memory->Take({});
  held->memory.Resize({held->terrain.bytes()});
  const std::string key = "terrain " + held->terrain.hash + description.SerializeAsString();
  const auto shared = context.shared->Add<HeldTerrain>(key, std::move(held));
  return std::shared_ptr<const Terrain>(shared, &shared->terrain);
}

// Its share of the machine's cores. A device never takes more than it is bound to.
int ThreadsOfARank(int ranks_on_node) {
  return std::max(static_cast<int>(std::thread::hardware_concurrency()) / ranks_on_node, 1);
}

// For a graph, so that nothing has to test for a null terrain.
std::shared_ptr<const Terrain> StandInTerrain() {
  return std::make_shared<const Terrain>(Terrain{
      .columns = 2, .rows = 2, .heights = {0, 0, 0, 0}, .size_m = {1, 1}, .spacing_m = {1, 1}});
}

absl::Status LoadTerrainAndDevice(const v1::World& description, const LoadOptions& options,
                                  LayerContext& context) {
  if (description.wind().has_graph()) context.terrain = StandInTerrain();
  if (!context.terrain) {
    LW_ASSIGN_OR_RETURN(context.terrain, LoadSharedTerrain(description.terrain(), context));
    for (const std::string& warning : context.terrain->warnings) context.warn(warning);
  }
  LW_ASSIGN_OR_RETURN(context.terrain, WithLakes(description, context));
  LW_ASSIGN_OR_RETURN(context.device, options.devices->Open(options.threads));
  return absl::OkStatus();
}

absl::StatusOr<WorldParts> Load(const v1::World& description, const LoadOptions& options,
                                LayerContext context) {
  WorldParts parts;
  context.warn = [&](const std::string& warning) {
    spdlog::warn("world {}: {}", description.name(), warning);
    parts.warnings.push_back(warning);
  };
  LW_RETURN_IF_ERROR(LoadTerrainAndDevice(description, options, context));
  if (options.check_terrain) LW_RETURN_IF_ERROR(options.check_terrain(context.terrain));
  parts.terrain = context.terrain;
  if (context.ground_only) return parts;
  // Files take their times from a coarser clock.
  const auto start = std::filesystem::file_time_type::clock::now() - std::chrono::milliseconds(10);
  context.cache_folder = options.cache_folder;
  if (options.crew != nullptr) context.split = std::bind_front(&Crew::Split, options.crew);
  parts.scene = context.scene;
  parts.keys_for = KeysFor;
  parts.device = context.device->name();
  parts.gpu_health = std::bind_front(&DeviceSource::Health, options.devices);
  LW_ASSIGN_OR_RETURN(parts.layers, CreateLayers(description, context));
  if (!options.cache_folder.empty())
    TrimCache(options.cache_folder, std::llround(options.max_cache_mb * 1e6), start);
  return parts;
}

void FitToGpu(const LoadOptions& options, Limits& limits) {
  const absl::StatusOr<GpuCard> card =
      options.devices->may_use_gpu() ? DescribeGpu() : absl::NotFoundError("it is not wanted");
  if (!card.ok()) {
    limits.max_gpu_memory_bytes = 0;
  } else if (!options.gpu_memory_was_given) {
    limits.max_gpu_memory_bytes = std::llround(kWorldsShareOfMemory * card->free_bytes);
  }
}

}  // namespace

WorldLoader MakeLoader(const LoadOptions& options, const Limits& limits) {
  return [=](const v1::World& description, LayerContext context) -> absl::StatusOr<WorldParts> {
    try {
      context.scene = std::make_shared<Scene>(limits.max_emitters);
      return Load(description, options, std::move(context));
    } catch (const std::bad_alloc&) {
      return absl::ResourceExhaustedError(
          "the machine ran out of memory; use larger cells or a smaller terrain");
    }
  };
}

absl::Status RunAsJob(LoadOptions& options, Limits& limits,
                      const std::function<absl::Status()>& lead) {
  // Before MPI starts threads. Only rank 0 heeds a signal, and stops the others once it has saved.
  HoldStopSignals();
  LW_ASSIGN_OR_RETURN(const std::unique_ptr<Ranks> ranks, JoinJob());
  DeviceSource devices(options.device);
  options.devices = &devices;
  const absl::Cleanup forget = [&] { options.devices = nullptr; };
  // Only now does a rank know which GPU is its own.
  FitToGpu(options, limits);
  if (!ranks) return lead();
  const int on_node = ranks->seat().size_on_node;
  if (!options.memory_was_given) limits.max_memory_bytes /= on_node;
  if (options.threads == 0) options.threads = ThreadsOfARank(on_node);
  limits.max_worlds = 1;
  limits.split = true;
  if (ranks->leads()) {
    spdlog::info("this is rank 0 of {}", ranks->size());
    Crew crew(*ranks, options.rank_timeout_s);
    options.crew = &crew;
    absl::Status status = lead();
    options.crew = nullptr;
    return status;
  }
  FollowOrders(*ranks, options.rank_timeout_s,
               {.memory = std::make_shared<MemoryQuota>(limits.max_memory_bytes,
                                                        limits.max_gpu_memory_bytes),
                .scene = std::make_shared<Scene>(limits.max_emitters)},
               [&](const v1::World& description, LayerContext& context) -> absl::Status {
                 LW_RETURN_IF_ERROR(LoadTerrainAndDevice(description, options, context));
                 spdlog::debug("rank {} runs on {}", ranks->rank(), context.device->name());
                 return absl::OkStatus();
               });
  return absl::OkStatus();
}

absl::StatusOr<v1::World> ReadCheckedWorld(const std::filesystem::path& file) {
  LW_ASSIGN_OR_RETURN(v1::World description, ReadWorldFile(file));
  LW_RETURN_IF_ERROR(InFile(file, CheckWorld(description)));
  // Checkpoints keep it, and may be read from another folder.
  std::error_code ignored;
  for (const NamedFile& named : FilesOf(description))
    *named.path = std::filesystem::absolute(*named.path, ignored);
  return description;
}

absl::Status InFile(const std::filesystem::path& file, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrFormat("%s: %s", file.string(), status.message())};
}

}  // namespace leeward
