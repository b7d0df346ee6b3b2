#include "server/world/update.h"

#include <sys/stat.h>

#include "input/world_file.h"
#include "server/assets/raster_file.h"

namespace leeward {

std::string StampOf(const std::filesystem::path& file) {
  struct stat about{};
  if (stat(file.c_str(), &about) != 0) return "none;";
  return absl::StrFormat("%d %d %d.%d;", about.st_ino, about.st_size, about.st_ctim.tv_sec,
                         about.st_ctim.tv_nsec);
}

std::string StampOfFiles(v1::World description, bool with_terrains) {
  if (!with_terrains) description.clear_terrain();
  std::string stamp;
  for (const NamedFile& file : FilesOf(description)) {
    stamp += StampOf(*file.path);
    for (const auto& [ending, sidecar] : SidecarsOf(*file.path)) stamp += StampOf(sidecar);
  }
  return stamp;
}

bool DifferOnlyInSolids(v1::World a, v1::World b) {
  a.mutable_terrain()->clear_solids();
  b.mutable_terrain()->clear_solids();
  return a.SerializeAsString() == b.SerializeAsString();
}

Preparation::NewTerrain WithEditsOn(std::shared_ptr<const Terrain> described,
                                    std::shared_ptr<MemoryQuota> memory,
                                    std::vector<std::string>& notes) {
  return [described = std::move(described), memory = std::move(memory),
          &notes](const std::shared_ptr<const Terrain>& now) {
    return RestoreEdits(described, StoreEdits(*now), memory->left().host_bytes,
                        [&](const std::string& note) { notes.push_back(note); });
  };
}

}  // namespace leeward
