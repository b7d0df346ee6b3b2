// A baked graph and its developed flow, as record files that are addressed by brick.
#pragma once

#include <filesystem>
#include <string>

#include "kernels/wind/nested_solver.h"

namespace leeward {

struct BakeName {
  std::filesystem::path folder;
  std::string hash;  // Of the inputs.
};

// Loading returns NOT_FOUND where there is no file, and DATA_LOSS where it is damaged.
absl::Status SaveGraph(const BakeName& name, const NestedGraph& nested);
absl::Status LoadGraph(const BakeName& name, std::span<const Grid> grids, NestedGraph& nested);

// For a solver that has a part of its graph, every rank calls these, and only rank 0 uses the file.
absl::Status SaveFlow(const BakeName& name, const Device& device, const NestedSolver& solver);
// After a failure, the solver has the undisturbed flow.
absl::Status LoadFlow(const BakeName& name, const Ambient& ambient, NestedSolver& solver);

}  // namespace leeward
