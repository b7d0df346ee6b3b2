// A body's mesh, as the few boxes that the solvers and the library take in its place.
#pragma once

#include <absl/status/status.h>

#include "leeward/v1/body.pb.h"

namespace leeward {

// Replaces the part's `mesh.file` by its `boxes_m`, which have the mesh's volume. The mesh must be
// closed. Safe on any thread. It takes some tenths of a second, unless it has lately seen the file.
absl::Status FillBoxes(v1::Part& part);

}  // namespace leeward
