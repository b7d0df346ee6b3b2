// Compiled once for each back end.
#include "kernels/device/compile.h"
#include "kernels/wind/blend_kernel.h"
#include "kernels/wind/emitter_kernel.h"
#include "kernels/wind/halo_kernel.h"
#include "kernels/wind/seam_kernels.h"
#include "kernels/wind/state_kernels.h"
#include "kernels/wind/tile_kernels.h"

namespace leeward {

LW_COMPILE_KERNEL(ApplyEmitters);
LW_COMPILE_KERNEL(BlendCells);
LW_COMPILE_KERNEL(ChangeWeather);
LW_COMPILE_KERNEL(CrossSeam);
LW_COMPILE_KERNEL(ExchangeAtBoundary);
LW_COMPILE_KERNEL(FillGhosts<1>);
LW_COMPILE_KERNEL(FillGhosts<3>);
LW_COMPILE_KERNEL(FillWithOutside);
LW_COMPILE_KERNEL(PackCells);
LW_COMPILE_KERNEL(ScaleToWeather);
LW_COMPILE_KERNEL(SettleSeam);
LW_COMPILE_KERNEL(SumMass);
LW_COMPILE_KERNEL(UnpackCells);
LW_COMPILE_KERNEL(BlendTiles);
LW_COMPILE_KERNEL(QuantiseTiles);
LW_COMPILE_KERNEL(PackTerms);

}  // namespace leeward
