// Compiled once for each back end.
#include "tests/benchmarks/empty_kernel.h"

#include "kernels/device/compile.h"

namespace leeward {

LW_COMPILE_KERNEL(EmptyKernel);

}  // namespace leeward
