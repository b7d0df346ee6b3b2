// The C API's structs, as the messages that a server takes.
#pragma once

#include <absl/status/statusor.h>

#include "client/api/space.h"
#include "client/api/structs.h"
#include "leeward/v1/service.pb.h"

namespace leeward {

// The server judges the values. This refuses only what no message can say.
// A move's `emitter` and `body` must be those of the emitter that it moves.
absl::StatusOr<v1::Command> ToCommand(const LwCommand& command, const Space& space);
// The same, for the kinds that edit a terrain.
absl::StatusOr<v1::Command> ToEdit(const LwCommand& command, const Space& space);
absl::StatusOr<v1::Command> ToCommand(const LwVolumeDef& def, const Space& space);
absl::StatusOr<v1::Command> ToCommand(const LwDeformableDef& def, const Space& space);
absl::StatusOr<v1::Interest> ToInterest(const LwInterest& interest, const Space& space);

// A world file's keys, as JSON.
absl::Status ParseDescription(const std::string& json, v1::Body& into);
absl::Status ParseDescription(const std::string& json, v1::Deformable& into);
absl::Status ParseDescription(const std::string& json, v1::Volume& into);

}  // namespace leeward
