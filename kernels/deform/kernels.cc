#include "kernels/deform/constraint_kernels.h"
#include "kernels/deform/particle_kernels.h"
#include "kernels/deform/self_kernels.h"
#include "kernels/deform/spring_kernels.h"
#include "kernels/device/compile.h"

namespace leeward {

LW_COMPILE_KERNEL(deform::ProjectEdges);
LW_COMPILE_KERNEL(deform::ProjectTets);
LW_COMPILE_KERNEL(deform::Collect);
LW_COMPILE_KERNEL(deform::FollowTheLeader);
LW_COMPILE_KERNEL(deform::MatchShapes);
LW_COMPILE_KERNEL(deform::PullSprings);
LW_COMPILE_KERNEL(deform::SolveSprings);
LW_COMPILE_KERNEL(deform::SampleWind);
LW_COMPILE_KERNEL(deform::Blow);
LW_COMPILE_KERNEL(deform::Predict);
LW_COMPILE_KERNEL(deform::Finish);
LW_COMPILE_KERNEL(deform::HashParticles);
LW_COMPILE_KERNEL(deform::FindContacts);
LW_COMPILE_KERNEL(deform::Repel);

}  // namespace leeward
