#include "server/ranks/launch.h"

#include <algorithm>
#include <cstdlib>

#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>
#include <spdlog/spdlog.h>

#include "server/assets/module.h"

namespace leeward {
namespace {

// Open MPI's launcher sets the first, MPICH's the second, and Slurm's the second or the third.
bool IsLaunched() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* size = std::getenv(name)) return std::string_view(size) != "1";
  }
  return std::getenv("PMIX_RANK") != nullptr;
}

// A scheduler that has given each rank a GPU of its own has left it just that one to see.
void ChooseGpu(const Wire::Seat& seat) {
  constexpr char kVisible[] = "CUDA_VISIBLE_DEVICES";
  std::string chosen = std::to_string(seat.rank_on_node);
  if (const char* visible = std::getenv(kVisible)) {
    const std::vector<std::string> all = absl::StrSplit(visible, ',');
    chosen = all[seat.rank_on_node % all.size()];
  }
  setenv(kVisible, chosen.c_str(), 1);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Ranks>> JoinJob() {
  if (!IsLaunched()) return nullptr;
  const absl::StatusOr<void*> open = FindInModule("libleeward_mpi.so", kOpenWire, true);
  if (!open.ok()) {
    return absl::FailedPreconditionError(absl::StrFormat(
        "this build cannot run under mpirun; install libopenmpi-dev, and build again (%s)",
        open.status().message()));
  }
  std::unique_ptr<Wire> wire(reinterpret_cast<Wire* (*)()>(*open)());
  if (!wire)
    return absl::FailedPreconditionError("this MPI lacks MPI_THREAD_SERIALIZED; use Open MPI");
  if (wire->seat().size == 1) return nullptr;
  ChooseGpu(wire->seat());
  return std::make_unique<Ranks>(std::move(wire),
                                 [](const std::string& why) { spdlog::error("{}", why); });
}

}  // namespace leeward
