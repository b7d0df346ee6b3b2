// From the cells to the changes of tiles' coefficients, for a batch of tiles at once.
#pragma once

#include "kernels/codec/quantiser.h"
#include "kernels/device/group.h"
#include "kernels/wind/blend_kernel.h"

namespace leeward {

inline constexpr int kTileFloats = kTileCells * kFlowChannels;

// Each run of kTileCells items is one of the blends.
struct BlendTiles {
  View<const BlendCells> blends;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    const BlendCells blend = blends[item / kTileCells];
    blend.Run<L>(item % kTileCells);
  }
};

struct TileJob {
  View<float> samples;  // As a state. They are used up.
  View<codec::Quantiser> quantiser;
  float quality = 1;
};

// A tile's terms are in the order of their channels and ranks.
struct TermCounts {
  int32_t of_channel[kFlowChannels];
  int32_t all;
};

// A job is a tile, which has kTileFloats of the terms.
struct QuantiseTiles {
  struct Shared {
    codec::Quantiser::Velocity truth;
    codec::Quantiser::Scratch scratch;
  };

  View<const TileJob> jobs;
  View<const uint16_t> index_of_rank;
  View<codec::Term> terms;
  View<TermCounts> counts;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    WorkInGroup(*this, item);
  }

  template <class Group>
  LW_INLINE void Work(const Group& group, int64_t tile, Shared& shared) const {
    const TileJob job = jobs[tile];
    const auto sample = [&](int cell, int channel) -> float& {
      return job.samples[PlaneOffset(cell, kFlowChannels, channel)];
    };
    group.Once([&] { counts[tile] = {}; });
    group.ForEach(kTileCells, [&](int cell) {
      codec::CountSteps([&](int channel) { return sample(cell, channel); }, job.quality,
                        [&](int channel, float steps) { sample(cell, channel) = steps; });
    });
    const auto truth_of = [&](int channel) -> const codec::Block& {
      codec::Block& truth = shared.truth[channel % 3];
      group.ForEach(kTileCells, [&](int cell) { truth[cell] = sample(cell, channel); });
      codec::Transform<true>(group, truth);
      return truth;
    };
    int all = 0;
    const auto list = [&](int channel, const codec::Block& moves) {
      const int count = group.Compact(
          kTileCells, [&](int rank) { return moves[index_of_rank[rank]] != 0; },
          [&](int rank, int place) {
            terms[tile * kTileFloats + all + place] = {
                static_cast<int32_t>(moves[index_of_rank[rank]]), static_cast<uint32_t>(rank)};
          });
      all += count;
      group.Once([&] {
        counts[tile].of_channel[channel] = count;
        counts[tile].all = all;
      });
    };
    job.quantiser[0].Follow(group, shared.scratch, truth_of, list);
  }
};

// Puts each tile's terms straight after those of the one before.
struct PackTerms {
  struct Shared {};

  View<const TermCounts> counts;
  View<const codec::Term> terms;
  View<codec::Term> packed;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    WorkInGroup(*this, item);
  }

  template <class Group>
  LW_INLINE void Work(const Group& group, int64_t tile, Shared& /*shared*/) const {
    const int first = group.Sum(static_cast<int>(WholeGroups(tile)),
                                [&](int other) { return other < tile ? counts[other].all : 0; });
    group.ForEach(counts[tile].all,
                  [&](int term) { packed[first + term] = terms[tile * kTileFloats + term]; });
  }
};

}  // namespace leeward
