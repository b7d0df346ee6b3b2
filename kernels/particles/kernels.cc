// Compiled once for each back end.
#include "kernels/device/compile.h"
#include "kernels/particles/clearance_kernel.h"
#include "kernels/particles/load_kernels.h"
#include "kernels/particles/upkeep_kernels.h"

namespace leeward {

LW_COMPILE_KERNEL(particles::Reorder);
LW_COMPILE_KERNEL(particles::Cull);
LW_COMPILE_KERNEL(particles::Kick);
LW_COMPILE_KERNEL(particles::MeasureOverlap);
LW_COMPILE_KERNEL(particles::KeyPushes);
LW_COMPILE_KERNEL(particles::SumPushes);

}  // namespace leeward
