// Probe files: tables of places, with the columns x, y and above_ground, or with a column
// named cell. A column of names is optional.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "kernels/math/vector.h"

namespace leeward {

struct ProbeLine {
  int line = 0;
  std::string name;  // It may be empty.
  Vec3d place_m;
  std::string cell;  // In a graph, in place of `place_m`.
};

// At least one place, in the file's order. All are finite, and z is the height above the ground,
// which is not negative. Messages start with `name_for_messages` and the line.
absl::StatusOr<std::vector<ProbeLine>> ParseProbes(std::string_view text,
                                                   std::string_view name_for_messages);

absl::StatusOr<std::vector<ProbeLine>> ReadProbeFile(const std::filesystem::path& path);

// For a graph: at least one cell's name or id, in the file's order.
absl::StatusOr<std::vector<ProbeLine>> ReadCellProbeFile(const std::filesystem::path& path);

}  // namespace leeward
