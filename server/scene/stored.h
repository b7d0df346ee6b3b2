// The wind's emitters and boundary patches, to and from checkpoints. A scene's Save and Restore are
// here too.
#pragma once

#include "kernels/wind/emitter.h"
#include "leeward/store/v1/scene.pb.h"

namespace leeward {

void Store(const Emitter& emitter, store::v1::Push::Emitter& to);
void Store(const BoundaryPatch& patch, store::v1::Push::Patch& to);
Emitter Restored(const store::v1::Push::Emitter& from);
BoundaryPatch Restored(const store::v1::Push::Patch& from);

}  // namespace leeward
