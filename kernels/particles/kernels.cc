// Compiled once for each back end.
#include "kernels/device/compile.h"
#include "kernels/particles/upkeep_kernels.h"

namespace leeward {

LW_COMPILE_KERNEL(particles::Reorder);
LW_COMPILE_KERNEL(particles::Cull);
LW_COMPILE_KERNEL(particles::Kick);

}  // namespace leeward
