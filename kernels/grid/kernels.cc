// Compiled once for each back end.
#include "kernels/device/compile.h"
#include "kernels/grid/field.h"
#include "kernels/grid/flow_kernels.h"
#include "kernels/grid/load_kernel.h"
#include "kernels/grid/steering_kernel.h"

namespace leeward {

LW_COMPILE_KERNEL(grid::FillValues);
LW_COMPILE_KERNEL(grid::InvertDiagonal);
LW_COMPILE_KERNEL(grid::Restrict);
LW_COMPILE_KERNEL(grid::Prolong);
LW_COMPILE_KERNEL(grid::SmoothFromZero);
LW_COMPILE_KERNEL(grid::Smooth);
LW_COMPILE_KERNEL(grid::RoughResidual);
LW_COMPILE_KERNEL(grid::Multiply);
LW_COMPILE_KERNEL(grid::Combine);
LW_COMPILE_KERNEL(grid::PlaceColliders);
LW_COMPILE_KERNEL(grid::OpenFaces);
LW_COMPILE_KERNEL(grid::SetRim);
LW_COMPILE_KERNEL(grid::PressRim);
LW_COMPILE_KERNEL(grid::SumLoads);
LW_COMPILE_KERNEL(grid::PosePressure);
LW_COMPILE_KERNEL(grid::SubtractGradient);
LW_COMPILE_KERNEL(grid::Push);
LW_COMPILE_KERNEL(grid::SortOutDiffusion);
LW_COMPILE_KERNEL(grid::PoseDiffusion);
LW_COMPILE_KERNEL(grid::AddToPlane);
LW_COMPILE_KERNEL(grid::SteerSolve);
LW_COMPILE_BLOCK(grid::CoarseKernels);

}  // namespace leeward
