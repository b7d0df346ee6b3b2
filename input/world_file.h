// World files: YAML, and so JSON too. docs/worlds.md lists the keys.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "leeward/v1/world.pb.h"

namespace leeward {

// Checks keys, types and the version, and that numbers are finite. Ranges are left to whoever uses
// the values. Messages start with `name_for_messages` and the line.
absl::StatusOr<v1::World> ParseWorld(std::string_view text, std::string_view name_for_messages);

// As ParseWorld. It also resolves the terrain's paths against the file's folder, and names a world
// that has no name after the file.
absl::StatusOr<v1::World> ReadWorldFile(const std::filesystem::path& path);

// What a world with no name of its own is called.
std::string NameAfter(const std::filesystem::path& path);

struct NamedFile {
  std::string field;
  const char* alternative;  // What needs no file.
  std::string* path;        // In the description.
};
std::vector<NamedFile> FilesOf(v1::World& world);

}  // namespace leeward
