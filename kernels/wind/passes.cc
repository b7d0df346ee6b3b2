// The step's passes, compiled once for each back end.
#include "kernels/device/compile.h"
#include "kernels/wind/merge.h"
#include "kernels/wind/sharpen.h"
#include "kernels/wind/sound.h"

namespace leeward {

LW_COMPILE_KERNEL(OverBricks<MoveMass>);
LW_COMPILE_KERNEL(OverBricks<MoveMomentum>);
LW_COMPILE_KERNEL(OverBricks<MergeGusts>);
LW_COMPILE_KERNEL(OverBricks<MergeSwirls>);
LW_COMPILE_KERNEL(OverBricks<Sharpen>);
LW_COMPILE_KERNEL(OverLinks<MoveMass>);
LW_COMPILE_KERNEL(OverLinks<MoveMomentum>);
LW_COMPILE_KERNEL(OverLinks<MergeGusts>);
LW_COMPILE_KERNEL(OverLinks<MergeSwirls>);

}  // namespace leeward
