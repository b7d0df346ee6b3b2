#include "server/cli/loader.h"

#include <new>
#include <utility>

#include <spdlog/spdlog.h>

#include "kernels/device/device.h"
#include "kernels/status.h"
#include "server/assets/world_file.h"
#include "server/selftest/selftest.h"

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
  LW_ASSIGN_OR_RETURN(held->terrain, LoadTerrain(description, context.memory->left()));
  // Loading has checked the quota, with room to spare.
  held->memory = *context.memory->Take(0);
  held->memory.Resize(std::ssize(held->terrain.heights) * int64_t{sizeof(float)} +
                      held->terrain.solids_bytes);
  const std::string key = "terrain " + held->terrain.hash + description.SerializeAsString();
  const auto shared = context.shared->Add<HeldTerrain>(key, std::move(held));
  return std::shared_ptr<const Terrain>(shared, &shared->terrain);
}

// For a graph, so that nothing has to test for a null terrain.
std::shared_ptr<const Terrain> StandInTerrain() {
  return std::make_shared<const Terrain>(Terrain{
      .columns = 2, .rows = 2, .heights = {0, 0, 0, 0}, .size_m = {1, 1}, .spacing_m = {1, 1}});
}

absl::StatusOr<WorldParts> Load(const v1::World& description, const LoadOptions& options,
                                LayerContext context) {
  WorldParts parts;
  context.warn = [&](const std::string& warning) {
    spdlog::warn("world {}: {}", description.name(), warning);
    parts.warnings.push_back(warning);
  };
  if (description.wind().has_graph()) context.terrain = StandInTerrain();
  if (!context.terrain) {
    LW_ASSIGN_OR_RETURN(context.terrain, LoadSharedTerrain(description.terrain(), context));
    for (const std::string& warning : context.terrain->warnings) context.warn(warning);
  }
  parts.terrain = context.terrain;
  context.cache_folder = options.cache_folder;
  LW_ASSIGN_OR_RETURN(context.device, OpenCheckedDevice(options.device, options.threads));
  parts.device = context.device->name();
  LW_ASSIGN_OR_RETURN(parts.layers, CreateLayers(description, context));
  return parts;
}

}  // namespace

WorldLoader MakeLoader(const LoadOptions& options, const Limits& limits) {
  return [=](const v1::World& description, LayerContext context) -> absl::StatusOr<WorldParts> {
    try {
      context.max_lasting = limits.max_emitters;
      return Load(description, options, std::move(context));
    } catch (const std::bad_alloc&) {
      return absl::ResourceExhaustedError(
          "the machine ran out of memory; use larger cells or a smaller terrain");
    }
  };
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
