// A glTF or GLB file's scenes, and the bytes that they refer to.
#pragma once

#include <tiny_gltf.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "kernels/geometry/affine.h"

namespace leeward {

struct GltfDocument {
  // Only scenes, nodes, meshes, skins, accessors and buffer views. No index in it has been checked.
  tinygltf::Model model;
  std::vector<std::string> buffers;  // None is compressed.
  // By material: KHR_texture_transform's, of the first set of UVs, as x and y.
  std::vector<Affine> uv_transforms;
  // The memory that all this takes.
  int64_t bytes = 0;
};

// The arguments are ParseGltf's.
absl::StatusOr<GltfDocument> OpenGltf(std::string_view file, const std::filesystem::path& folder,
                                      int64_t max_bytes);

}  // namespace leeward
