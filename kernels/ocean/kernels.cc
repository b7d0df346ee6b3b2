// Compiled once for each back end.
#include "kernels/device/compile.h"
#include "kernels/ocean/device_kernels.h"

namespace leeward {

LW_COMPILE_KERNEL(ocean::EvolveWaves);
LW_COMPILE_KERNEL(ocean::FinishSurface);

}  // namespace leeward
