// Compiled once for each back end.
#include "kernels/device/compile.h"
#include "kernels/graph/sheet_kernels.h"

namespace leeward {

LW_COMPILE_KERNEL(CopySlots);
LW_COMPILE_KERNEL(GatherCells);
LW_COMPILE_KERNEL(SurveySheet);

}  // namespace leeward
