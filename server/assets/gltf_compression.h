// Compressed geometry in a glTF: meshopt's buffer views, and Draco's primitives.
#pragma once

#include <nlohmann/json.hpp>

#include "server/assets/gltf_document.h"

namespace leeward {

// Decodes them into new buffers of the document, and makes the JSON refer to those. It throws
// nlohmann's exception for JSON of the wrong type.
absl::Status Decompress(nlohmann::json& root, int64_t max_bytes, GltfDocument& document);

}  // namespace leeward
