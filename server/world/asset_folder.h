// Keeps a description that came over the network from reading the server's other files.
#pragma once

#include <filesystem>

#include <absl/status/status.h>

#include "leeward/v1/world.pb.h"

namespace leeward {

// Resolves the description's paths against the folder, following symbolic links. Fails if one
// leads out of it. If `folder` is empty, no path is allowed.
absl::Status ConfineToFolder(const std::filesystem::path& folder, v1::World& description);

// Gives each mesh of the batch's bodies its boxes, in place of its file, which must be in the
// folder. It resolves those of new solids, as above.
absl::Status LoadMeshes(const std::filesystem::path& folder, v1::CommandBatch& batch);

}  // namespace leeward
