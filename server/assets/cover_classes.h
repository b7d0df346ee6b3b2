// The classes of land cover that a description gives, over those of ESA WorldCover.
#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "kernels/geometry/land_cover.h"
#include "leeward/v1/terrain.pb.h"

namespace leeward {

struct NamedClass {
  std::string name;
  std::optional<uint32_t> value;  // In the raster of classes.
  CoverClass properties;
};

// The description's own in its order, then WorldCover's whose values those leave free, and last the
// class of unmapped ground.
absl::StatusOr<std::vector<NamedClass>> ReadCoverClasses(const v1::Cover& description);

}  // namespace leeward
