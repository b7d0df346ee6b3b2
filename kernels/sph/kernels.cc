// Compiled once for each back end.
#include "kernels/device/compile.h"
#include "kernels/sph/force_kernels.h"
#include "kernels/sph/steering_kernel.h"

namespace leeward {

LW_COMPILE_KERNEL(sph::FindBuckets);
LW_COMPILE_KERNEL(sph::FindNeighbours);
LW_COMPILE_KERNEL(sph::Age);
LW_COMPILE_KERNEL(sph::RefuseCrowded);
LW_COMPILE_KERNEL(sph::Begin);
LW_COMPILE_KERNEL(sph::Advance);
LW_COMPILE_KERNEL(sph::Accelerate);
LW_COMPILE_KERNEL(sph::SumDensity<sph::Mueller>);
LW_COMPILE_KERNEL(sph::SumDensity<sph::Cubic>);
LW_COMPILE_KERNEL(sph::Press<sph::Mueller>);
LW_COMPILE_KERNEL(sph::Press<sph::Cubic>);
LW_COMPILE_KERNEL(sph::Predict);
LW_COMPILE_KERNEL(sph::EndStage);

}  // namespace leeward
