// Compiled once for each back end.
#include "kernels/device/compile.h"
#include "kernels/particles/access.h"

namespace leeward {

LW_COMPILE_KERNEL(particles::Reorder);

}  // namespace leeward
