// Joins the job that mpirun has started this process in, if any.
#pragma once

#include <memory>

#include <absl/status/statusor.h>

#include "kernels/ranks/ranks.h"

namespace leeward {

// Null if it runs alone. Call it before CUDA starts, since it leaves each rank one GPU to see.
absl::StatusOr<std::unique_ptr<Ranks>> JoinJob();

}  // namespace leeward
