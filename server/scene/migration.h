// A checkpoint with no scene has its emitters in its layers' messages. This gathers them.
#pragma once

#include <string>

#include "leeward/store/v1/scene.pb.h"

namespace leeward {

// Call it for each of the checkpoint's layers. One that cannot be parsed adds nothing, and is
// refused by its layer. `tick` is the one that the world resumes at.
void GatherThings(const std::string& layer, const std::string& message, uint64_t tick,
                  store::v1::SceneState& scene);

// The name of the world file's emitter with that place in its list. They sort in that order.
std::string DescribedEmitterName(int index);

}  // namespace leeward
