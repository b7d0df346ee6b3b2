// The orders that take more than a call of the layer, as every rank carries them out.
#pragma once

#include "kernels/status.h"
#include "server/layers/layer.h"
#include "server/layers/saving/block_traffic.h"

namespace leeward {

inline RankOfBlock RanksOf(const Layer& layer) {
  return [&layer](uint64_t key) { return layer.RankOf(key); };
}

// Only rank 0's context has a progress, a cache and anyone to warn.
inline absl::StatusOr<std::unique_ptr<Layer>> CreateTogether(Ranks& ranks,
                                                             const absl::Status& prepared,
                                                             LayerContext context,
                                                             const MakeLayer& make) {
  LW_RETURN_IF_ERROR(ranks.Agree(prepared));
  context.team.ranks = &ranks;
  context.cache_folder = ranks.FromLeader(context.cache_folder.string());
  context.progress = [&ranks, own = context.progress](const std::string& stage, double fraction) {
    return ranks.FromLeader(own(stage, fraction));
  };
  absl::StatusOr<std::unique_ptr<Layer>> layer = make(context);
  LW_RETURN_IF_ERROR(ranks.Conclude(layer.status()));
  return layer;
}

// Only rank 0's snapshot has the blocks.
inline absl::Status RestoreTogether(Ranks& ranks, Layer& layer, const LayerSnapshot& all,
                                    uint64_t tick) {
  LW_ASSIGN_OR_RETURN(LayerSnapshot own, DealBlocks(ranks, all, RanksOf(layer)));
  own.message = all.message;
  return ranks.Conclude(layer.Restore(own, tick));
}

// A rank that has failed can no longer keep in step, and a restart resumes from the checkpoint.
inline void AdvanceTogether(Ranks& ranks, Layer& layer, const Tick& tick, Deadline& deadline) {
  if (const absl::Status status = layer.Advance(tick, deadline); !status.ok())
    ranks.Fail(std::string(status.message()));
}

// So does one that cannot bake.
inline void FollowGroundTogether(Ranks& ranks, Layer& layer, const GroundChange& change) {
  const GroundWork work = layer.FollowGround();
  if (const absl::Status status = work.bake(change); !status.ok())
    ranks.Fail(std::string(status.message()));
  work.swap(change);
}

}  // namespace leeward
