// Compiled once for each back end.
#include "kernels/device/compile.h"
#include "kernels/river/forcing_kernels.h"
#include "kernels/river/merge_kernel.h"
#include "kernels/river/profile_kernel.h"

namespace leeward {

LW_COMPILE_KERNEL(river::ForceCells);
LW_COMPILE_KERNEL(river::MakeProfiles);
LW_COMPILE_KERNEL(river::MergeCells);
LW_COMPILE_KERNEL(river::RainOnCells);

}  // namespace leeward
