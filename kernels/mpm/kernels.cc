// Compiled once for each back end.
#include "kernels/device/compile.h"
#include "kernels/mpm/transfer_kernels.h"

namespace leeward {

LW_COMPILE_KERNEL(mpm::FindCells);
LW_COMPILE_KERNEL(mpm::ToCells);
LW_COMPILE_KERNEL(mpm::MoveNodes);
LW_COMPILE_KERNEL(mpm::ToParticles);
LW_COMPILE_KERNEL(mpm::Stir);

}  // namespace leeward
