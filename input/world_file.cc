#include "input/world_file.h"

#include <algorithm>
#include <string>
#include <system_error>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "input/reading.h"
#include "input/yaml_message.h"
#include "kernels/status.h"

namespace leeward {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxWorldFileBytes = 1 << 20;
constexpr size_t kMaxNameLength = 64;

absl::Status Parse(std::string_view bytes, v1::World& world) {
  if (bytes.size() > kMaxWorldFileBytes) {
    return Invalid("the text has %s, and the limit is %s; check that it is a world file",
                   FormatBytes(bytes.size()), FormatBytes(kMaxWorldFileBytes));
  }
  LW_ASSIGN_OR_RETURN(const std::string text, DecodeText(std::string(bytes)));
  absl::Status parsed = ParseYaml(text, world);
  // Another version may well have other keys, and then it is the cause to name.
  if (world.has_version() && world.version() != 1) {
    return Invalid(
        "version is %d, and this server reads only version 1; write 'version: 1', or "
        "use a newer server",
        world.version());
  }
  return parsed;
}

// The one entry of the folder that differs from `name` only in letter case, or else `name`.
fs::path MatchCase(const fs::path& folder, const fs::path& name) {
  std::error_code error;
  if (fs::exists(folder / name, error)) return name;
  fs::path match;
  int matches = 0;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error), end;
       !error && entry != end; entry.increment(error)) {
    if (absl::EqualsIgnoreCase(entry->path().filename().string(), name.string())) {
      match = entry->path().filename();
      ++matches;
    }
  }
  return matches == 1 ? match : name;
}

// A file written on Windows may have backslashes in its paths, and any letter case.
fs::path Resolve(const fs::path& folder, const std::string& written) {
  std::error_code error;
  if (fs::exists(folder / written, error)) return folder / written;
  std::string slashed = written;
  std::ranges::replace(slashed, '\\', '/');
  fs::path path = folder;
  for (const fs::path& part : fs::path(slashed)) {
    path /= MatchCase(path, part);
    if (!fs::exists(path, error)) return folder / written;
  }
  return path;
}

void AddFilesOf(v1::Cover& cover, std::vector<NamedFile>& files) {
  constexpr char kAlternative[] = "solids with drag_per_m";
  for (std::string& file : *cover.mutable_file())
    files.push_back({"terrain.cover.file", kAlternative, &file});
  for (v1::Cover::Class& own : *cover.mutable_classes()) {
    if (!own.weight_file().empty())
      files.push_back({"a weight_file of terrain.cover", kAlternative, own.mutable_weight_file()});
  }
}

}  // namespace

absl::StatusOr<v1::World> ParseWorld(std::string_view text, std::string_view name_for_messages) {
  v1::World world;
  if (const absl::Status status = Parse(text, world); !status.ok()) {
    return InFile(name_for_messages, status);
  }
  return world;
}

std::string NameAfter(const fs::path& path) {
  std::string name = path.stem().string().substr(0, kMaxNameLength);
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c) && c != '.' && c != '_'; }, '-');
  return name;
}

std::vector<NamedFile> FilesOf(v1::World& world) {
  std::vector<NamedFile> files;
  if (!world.terrain().file().empty()) {
    files.push_back(
        {"terrain.file", "a procedural terrain", world.mutable_terrain()->mutable_file()});
  }
  if (world.has_terrain()) {
    v1::Terrain& terrain = *world.mutable_terrain();
    for (std::string& file : *terrain.mutable_files())
      files.push_back({"terrain.file", "a procedural terrain", &file});
    if (terrain.has_cover()) AddFilesOf(*terrain.mutable_cover(), files);
  }
  for (int i = 0; i < world.terrain().solids_size(); ++i) {
    if (world.terrain().solids(i).mesh().empty()) continue;
    files.push_back({absl::StrFormat("terrain.solids[%d].mesh", i), "a box, sphere or capsule",
                     world.mutable_terrain()->mutable_solids(i)->mutable_mesh()});
  }
  if (!world.river().initial_depth_file().empty()) {
    files.push_back({"river.initial_depth_file", "river.lakes",
                     world.mutable_river()->mutable_initial_depth_file()});
  }
  for (int i = 0; i < world.wetness().surfaces_size(); ++i) {
    if (world.wetness().surfaces(i).mesh().empty()) continue;
    files.push_back({absl::StrFormat("wetness.surfaces[%d].mesh", i),
                     "a match from a world that has it",
                     world.mutable_wetness()->mutable_surfaces(i)->mutable_mesh()});
  }
  for (int i = 0; i < world.deformables_size(); ++i) {
    v1::Deformable& body = *world.mutable_deformables(i);
    if (body.cloth().mesh().file().empty() && body.soft().mesh().file().empty()) continue;
    v1::MeshFile* mesh = body.has_cloth() ? body.mutable_cloth()->mutable_mesh()
                                          : body.mutable_soft()->mutable_mesh();
    files.push_back({absl::StrFormat("the mesh of deformables[%d]", i), "a grid, box or sphere",
                     mesh->mutable_file()});
  }
  for (int i = 0; i < world.bodies_size(); ++i) {
    for (v1::Part& part : *world.mutable_bodies(i)->mutable_parts()) {
      if (!part.mesh().file().empty())
        files.push_back({absl::StrFormat("a mesh of bodies[%d]", i), "shapes",
                         part.mutable_mesh()->mutable_file()});
    }
  }
  return files;
}

absl::StatusOr<v1::World> ReadWorldFile(const fs::path& path) {
  LW_ASSIGN_OR_RETURN(const std::string bytes, ReadSmallFile(path, kMaxWorldFileBytes));
  LW_ASSIGN_OR_RETURN(v1::World world, ParseWorld(bytes, path.string()));
  if (world.name().empty()) world.set_name(NameAfter(path));
  for (const NamedFile& file : FilesOf(world))
    *file.path = Resolve(path.parent_path(), *file.path).string();
  return world;
}

}  // namespace leeward
