// Compiled once for each back end.
#include "kernels/device/compile.h"
#include "kernels/gas/blow_kernel.h"
#include "kernels/gas/force_kernels.h"

namespace leeward {

LW_COMPILE_KERNEL(gas::Advect);
LW_COMPILE_KERNEL(gas::Correct);
LW_COMPILE_KERNEL(gas::React);
LW_COMPILE_KERNEL(gas::FindPeak);
LW_COMPILE_KERNEL(gas::FindCurl);
LW_COMPILE_KERNEL(gas::Confine);
LW_COMPILE_KERNEL(gas::Accelerate);
LW_COMPILE_KERNEL(gas::Blow);

}  // namespace leeward
