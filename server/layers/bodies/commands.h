// From a body's message to the scene.
#pragma once

#include "server/assets/terrain.h"
#include "server/scene/edit.h"

namespace leeward {

// Its meshes must have their boxes.
absl::Status PutBody(const v1::Body& given, const Terrain& terrain, SceneEdit& scene);

}  // namespace leeward
