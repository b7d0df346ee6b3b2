// Moves the wind's cells between ranks.
#pragma once

#include <deque>

#include "kernels/ranks/shipment.h"
#include "kernels/wind/blender.h"
#include "kernels/wind/part.h"

namespace leeward {

// Keeps some of a rank's copies up to date.
class Halo {
 public:
  Halo(Device& device, Ranks& ranks, const HaloPlan& plan);

  void Send(View<const float> state);
  void Nudge() { shipment_.Nudge(); }
  void Receive(View<float> state);
  void Abandon() { shipment_.Abandon(); }
  bool under_way() const { return shipment_.under_way(); }
  void Exchange(Buffer<float>& state) {
    Send(state.const_view());
    Receive(state.view());
  }

  int64_t cells() const { return received_.size(); }

 private:
  Device& device_;
  Buffer<CellIndex> sent_, received_;
  Shipment shipment_;
};

// Brings a rank the cells that a plan reads, wherever they are.
class Courier {
 public:
  // The parts must outlive it.
  Courier(Device& device, LevelParts parts);

  // Call it on every rank, each with a plan of its own, which may be empty. It renumbers the plan's
  // cells, from the whole graph's to those of the result. That is valid until the next call.
  std::vector<BlendSource> Fetch(std::span<const BlendSource> own, BlendPlan& plan);

 private:
  struct Wanted {
    int32_t level = 0;
    CellIndex cell = kNoCell;
  };
  using Lists = std::vector<std::vector<Wanted>>;

  std::vector<std::vector<Flowf>> Lend(std::span<const BlendSource> own, const Lists& asked);

  Device& device_;
  const LevelParts parts_;
  Buffer<CellIndex> cells_;
  Buffer<float> packed_;
  std::deque<Buffer<float>> fetched_;
  std::vector<float> on_host_;
  absl::flat_hash_map<CellIndex, CellIndex> numbers_;
};

}  // namespace leeward
