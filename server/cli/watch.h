// `serve --watch`: running worlds take the changes that are saved to their files.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "server/world/registry.h"

namespace leeward {

class WorldWatch {
 public:
  // Call it before the worlds load, so that nothing saved meanwhile is missed.
  WorldWatch(const std::vector<std::filesystem::path>& files, Registry& registry);

  // Updates each world whose files have changed, and have then stayed as they are since the last
  // call. It returns once they have baked. An error goes to the log.
  void Look();

 private:
  struct Watched {
    std::filesystem::path file;
    std::string name;
    v1::World description;  // The last that could be read.
    std::string taken, seen;
  };

  absl::Status Take(Watched& watched);

  Registry& registry_;
  std::vector<Watched> watched_;
};

}  // namespace leeward
