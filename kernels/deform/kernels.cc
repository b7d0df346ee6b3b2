#include "kernels/deform/small_batch.h"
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
LW_COMPILE_KERNEL(deform::SteerSprings);
LW_COMPILE_KERNEL(deform::PaceSearch);
LW_COMPILE_BLOCK(deform::SmallBatch);

}  // namespace leeward
