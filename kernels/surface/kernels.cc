#include "kernels/device/compile.h"
#include "kernels/surface/film_kernels.h"

namespace leeward {

LW_COMPILE_KERNEL(surface::Weather);
LW_COMPILE_KERNEL(surface::Flow);
LW_COMPILE_KERNEL(surface::Splatter);

}  // namespace leeward
