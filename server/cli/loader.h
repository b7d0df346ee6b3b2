// From a description to a terrain and real layers.
#pragma once

#include <filesystem>
#include <string>

#include "server/ranks/crew.h"
#include "server/selftest/device_source.h"
#include "server/world/registry.h"

namespace leeward {

// Of the host's memory and of the GPU's. The rest is for clients, tiles and other programs.
inline constexpr double kWorldsShareOfMemory = 0.75;

struct LoadOptions {
  std::string device = "auto";
  int threads = 0;  // 0: every core.
  // If empty, bakes are not kept.
  std::filesystem::path cache_folder;
  double max_cache_mb = 4000;
  double rank_timeout_s = 60;
  bool memory_was_given = false, gpu_memory_was_given = false;
  // It may refuse a world once the terrain is loaded, before any layer is baked. It may be null.
  std::function<absl::Status(const std::shared_ptr<const Terrain>&)> check_terrain;
  // RunAsJob sets these two.
  DeviceSource* devices = nullptr;
  Crew* crew = nullptr;  // Null unless this is rank 0 of a job.
};

// It logs each warning as it arises.
WorldLoader MakeLoader(const LoadOptions& options, const Limits& limits);

// Runs `lead` alone; or, under mpirun, on rank 0, while the others follow its orders. It first fits
// the options and the limits to the job, and to its GPU.
absl::Status RunAsJob(LoadOptions& options, Limits& limits,
                      const std::function<absl::Status()>& lead);

// Reads a world file, and checks what needs no loading.
absl::StatusOr<v1::World> ReadCheckedWorld(const std::filesystem::path& file);
// Puts the file's name before an error's message.
absl::Status InFile(const std::filesystem::path& file, const absl::Status& status);

}  // namespace leeward
