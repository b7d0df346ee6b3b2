// Compiled once for each back end.
#include "kernels/device/compile.h"
#include "kernels/ripples/wave_kernel.h"

namespace leeward {

LW_COMPILE_KERNEL(ripples::DriftWaves);
LW_COMPILE_KERNEL(ripples::RaiseSurface);
LW_COMPILE_KERNEL(ripples::StepWaves);

}  // namespace leeward
