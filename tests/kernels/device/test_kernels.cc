// Compiled once for each back end.
#include "tests/kernels/device/test_kernels.h"

#include "kernels/device/compile.h"

namespace leeward {

LW_COMPILE_KERNEL(testing::ShiftAndAdd);
LW_COMPILE_KERNEL(testing::StopAt);
LW_COMPILE_BLOCK(testing::TestBlock);

}  // namespace leeward
