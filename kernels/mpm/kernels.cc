// Compiled once for each back end.
#include "kernels/device/compile.h"
#include "kernels/mpm/layout_kernels.h"
#include "kernels/mpm/transfer_kernels.h"

namespace leeward {

LW_COMPILE_KERNEL(mpm::FindCells);
LW_COMPILE_KERNEL(mpm::ToCells);
LW_COMPILE_KERNEL(mpm::MoveNodes);
LW_COMPILE_KERNEL(mpm::ToParticles);
LW_COMPILE_KERNEL(mpm::Stir);
LW_COMPILE_KERNEL(mpm::KeepPace);
LW_COMPILE_KERNEL(mpm::MarkParticles);
LW_COMPILE_KERNEL(mpm::MarkPages);
LW_COMPILE_KERNEL(mpm::WakePages);
LW_COMPILE_KERNEL(mpm::ChoosePages);
LW_COMPILE_KERNEL(mpm::GiveSlots);
LW_COMPILE_KERNEL(mpm::CountAwake);
LW_COMPILE_KERNEL(mpm::LinkBlocks);

}  // namespace leeward
