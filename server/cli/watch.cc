#include "server/cli/watch.h"

#include <spdlog/spdlog.h>

#include "server/cli/loader.h"
#include "server/world/update.h"

namespace leeward {
namespace {

std::string StampOfWorld(const std::filesystem::path& file, const v1::World& description) {
  return StampOf(file) + StampOfFiles(description, true);
}

}  // namespace

WorldWatch::WorldWatch(const std::vector<std::filesystem::path>& files, Registry& registry)
    : registry_(registry) {
  for (const std::filesystem::path& file : files) {
    const std::string own = StampOf(file);
    const v1::World description = ReadCheckedWorld(file).value_or(v1::World());
    watched_.push_back(
        {file, description.name(), description, own + StampOfFiles(description, true)});
  }
}

void WorldWatch::Look() {
  for (Watched& watched : watched_) {
    const std::string stamp = StampOfWorld(watched.file, watched.description);
    if (std::exchange(watched.seen, stamp) != stamp || stamp == watched.taken) continue;
    watched.taken = stamp;
    if (const absl::Status taken = Take(watched); !taken.ok())
      spdlog::error("world {}: it runs on unchanged: {}", watched.name,
                    std::string(taken.message()));
  }
}

absl::Status WorldWatch::Take(Watched& watched) {
  const std::string own = StampOf(watched.file);
  LW_ASSIGN_OR_RETURN(watched.description, ReadCheckedWorld(watched.file));
  watched.taken = own + StampOfFiles(watched.description, true);
  if (watched.description.name() != watched.name)
    return InFile(
        watched.file,
        Invalid("name is now \"%s\", and a running world keeps its name; restart the server",
                watched.description.name()));
  const auto wanted = [this](const std::string&, double) {
    return registry_.phase() == Registry::Phase::kServing;
  };
  return InFile(watched.file, registry_.Update(watched.description, wanted).status());
}

}  // namespace leeward
