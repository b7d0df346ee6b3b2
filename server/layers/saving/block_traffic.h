// Moves a layer's blocks between rank 0's files and the ranks that hold them, a few at a time.
#pragma once

#include <absl/status/statusor.h>

#include "kernels/ranks/ranks.h"
#include "server/layers/saving/layer_snapshot.h"

namespace leeward {

// For a block of which every rank has a copy.
inline constexpr int kEveryRank = -1;
using RankOfBlock = std::function<int(uint64_t key)>;

// Call these on every rank.

// Returns the rank's own blocks. Only rank 0's `all` counts, and an error in it is every rank's.
absl::StatusOr<LayerSnapshot> DealBlocks(Ranks& ranks, const LayerSnapshot& all,
                                         const RankOfBlock& rank_of);

// Sends rank 0 some of the others' blocks, which it gives to `use`. Count `round` up from 0 until
// it returns false.
bool SendBlocks(Ranks& ranks, const LayerSnapshot& own, const RankOfBlock& rank_of, uint64_t round,
                const BlockUse& use);

// Of all that those rounds would send.
Digest DigestOfSent(Ranks& ranks, const LayerSnapshot& own, const RankOfBlock& rank_of);

}  // namespace leeward
