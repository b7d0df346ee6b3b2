// The wind in a graph's cells, from a client's cache.
#pragma once

#include "client/cache/sampler.h"

namespace leeward {

// How many cells the cache's world has if it is a graph, 0 if it is not, and nothing before the
// first frame. It never blocks or allocates.
std::optional<int> GraphCells(const WindCache& cache);

// As a Sampler, by id. A cell that the client has no tile of, or that the world lacks, is still and
// has the source kNone.
class GraphSampler {
 public:
  explicit GraphSampler(const WindCache& cache, SampleOptions options = {});

  double time_s() const { return sampler_.time_s(); }

  Vec3f Gusty(int cell, SampleInfo& info) const;
  Flowf FlowAt(int cell, SampleInfo& info) const;

 private:
  Vec3d PointOf(int cell) const;

  TileLayout layout_;
  Sampler sampler_;
};

}  // namespace leeward
