#include "server/cli/output_paths.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "kernels/status.h"
#include "server/layers/table.h"

namespace leeward {
namespace {

namespace fs = std::filesystem;

absl::Status Unwritable(const char* flag, const fs::path& path, const std::string& cause) {
  return Invalid("%s %s cannot be written: %s", flag, path.string(), cause);
}

// Permissions do not tell all, so it makes a file there.
absl::Status CheckFolder(const char* flag, const fs::path& given, const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) return Invalid("%s %s cannot be made: %s", flag, given.string(), error.message());
  std::string trial = folder / ".leeward-XXXXXX";
  const int file = mkstemp(trial.data());
  if (file < 0) return Unwritable(flag, given, std::strerror(errno));
  close(file);
  unlink(trial.c_str());
  return absl::OkStatus();
}

absl::Status CheckNewFile(const char* flag, const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (status.type() == fs::file_type::none) return Unwritable(flag, path, error.message());
  if (fs::is_directory(status) || !path.has_filename())
    return Unwritable(flag, path, "it is a folder; give a file's name");
  return CheckFolder(flag, path, path.has_parent_path() ? path.parent_path() : ".");
}

bool IsSameFile(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  const auto whole = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  };
  return fs::equivalent(a, b, ignored) || (!whole(a).empty() && whole(a) == whole(b));
}

absl::Status CheckSeriesPath(const fs::path& path, const SimulateOptions& options) {
  if (path == "-") return Invalid("--csv is -, but standard output has the report; name a file");
  for (const auto& [other, role] : {std::pair(options.world, "the world's file"),
                                    {options.probes, "the file of --probes"},
                                    {options.resume, "the file of --resume"},
                                    {options.save, "the file of --save"},
                                    {options.export_folder, "the folder of --export"}}) {
    if (!other.empty() && IsSameFile(path, other))
      return Invalid("--csv %s is also %s; give it another name", path.string(), role);
  }
  std::error_code ignored;
  if (!fs::exists(path, ignored) || fs::is_directory(path, ignored))
    return CheckNewFile("--csv", path);
  return access(path.c_str(), W_OK) == 0 ? absl::OkStatus()
                                         : Unwritable("--csv", path, std::strerror(errno));
}

}  // namespace

bool WritesSeries(const SimulateOptions& options, const v1::World& world) {
  // A checkpoint may bring bodies.
  const bool may_have_loads = !world.bodies().empty() || !options.resume.empty() ||
                              HasLayer(world, "volumes") || HasLayer(world, "deformables");
  return options.every_s && (!options.probes.empty() || may_have_loads);
}

fs::path SeriesPath(const SimulateOptions& options, const v1::World& world) {
  return options.csv.empty() ? fs::path(world.name() + "-series.csv") : options.csv;
}

absl::Status CheckOutputs(const SimulateOptions& options, const v1::World& world) {
  if (WritesSeries(options, world))
    LW_RETURN_IF_ERROR(CheckSeriesPath(SeriesPath(options, world), options));
  if (!options.save.empty()) LW_RETURN_IF_ERROR(CheckNewFile("--save", options.save));
  if (options.export_folder.empty()) return absl::OkStatus();
  if (world.wind().has_graph())
    return Invalid("--export writes grids, and this world is a graph; use --probes and --every");
  if (!HasLayer(world, "wind") && !HasLayer(world, "river") && !HasLayer(world, "volumes"))
    return Invalid("--export writes wind, rivers and volumes, and this world has none");
  return CheckFolder("--export", options.export_folder, options.export_folder);
}

}  // namespace leeward
