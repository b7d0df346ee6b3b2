// The kernels of a substep. For a small batch, a GPU runs all of a step's in one block.
#pragma once

#include "kernels/deform/constraint_kernels.h"
#include "kernels/deform/particle_kernels.h"
#include "kernels/deform/self_kernels.h"
#include "kernels/deform/spring_kernels.h"

namespace leeward::deform {

using SmallBatch = OneBlock<256, ProjectEdges, ProjectTets, Collect, FollowTheLeader, MatchShapes,
                            PullSprings, SolveSprings, SteerSprings, SampleWind, Blow, Predict,
                            Finish, PaceSearch, HashParticles, FindContacts, Repel>;

}  // namespace leeward::deform
