// Moves the wind's cells between ranks.
#pragma once

#include <deque>

#include "kernels/graph/run_map.h"
#include "kernels/ranks/shipment.h"
#include "kernels/wind/blender.h"
#include "kernels/wind/part.h"

namespace leeward {

// Keeps some of a rank's copies up to date.
class Halo {
 public:
  Halo(Device& device, Ranks& ranks, const HaloPlan& plan, const RunMap& runs);

  void Send(const FlowPlanes<float>& state, PlaneSet planes);
  void Nudge() { shipment_.Nudge(); }
  void Receive(const FlowPlanes<float>& state);
  void Abandon() { shipment_.Abandon(); }
  bool under_way() const { return shipment_.under_way(); }
  void Exchange(const FlowPlanes<float>& state, PlaneSet planes) {
    Send(state, planes);
    Receive(state);
  }

  int64_t cells() const { return received_.size(); }

 private:
  Device& device_;
  Buffer<Slot> sent_, received_;
  std::vector<Shipment::Peer> peers_;  // With the floats of one channel.
  PlaneSet planes_ = 0;                // Those under way.
  Shipment shipment_;
};

// Brings a rank the cells that a plan reads, wherever they are.
class Courier {
 public:
  // The parts and their runs must outlive it.
  Courier(Device& device, LevelParts parts, std::vector<const RunMap*> runs);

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
  const std::vector<const RunMap*> runs_;
  Buffer<Slot> cells_;
  Buffer<float> packed_;
  std::deque<Buffer<float>> fetched_;
  std::vector<float> on_host_;
  absl::flat_hash_map<CellIndex, CellIndex> numbers_;
};

}  // namespace leeward
