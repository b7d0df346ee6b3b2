// Compiled once for each back end.
#include "kernels/device/compile.h"
#include "kernels/liquid/grid_kernels.h"
#include "kernels/liquid/particle_kernels.h"

namespace leeward {

LW_COMPILE_KERNEL(liquid::PlainScatter<0>);
LW_COMPILE_KERNEL(liquid::PlainScatter<1>);
LW_COMPILE_KERNEL(liquid::PlainScatter<2>);
LW_COMPILE_KERNEL(liquid::AffineScatter<0>);
LW_COMPILE_KERNEL(liquid::AffineScatter<1>);
LW_COMPILE_KERNEL(liquid::AffineScatter<2>);
LW_COMPILE_KERNEL(liquid::PlainScatter<grid::kCentres>);
LW_COMPILE_KERNEL(liquid::Collect);
LW_COMPILE_KERNEL(liquid::MeasureRoom);
LW_COMPILE_KERNEL(liquid::FindFill);
LW_COMPILE_KERNEL(liquid::Extrapolate);
LW_COMPILE_KERNEL(liquid::PoseSpreading);
LW_COMPILE_KERNEL(liquid::FinishVelocity);
LW_COMPILE_KERNEL(liquid::TakeVelocity);
LW_COMPILE_KERNEL(liquid::Move);
LW_COMPILE_KERNEL(liquid::FindCells);
LW_COMPILE_KERNEL(liquid::FindSpray);

}  // namespace leeward
