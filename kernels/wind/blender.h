// Runs a BlendPlan on a device.
#pragma once

#include <deque>
#include <functional>
#include <span>
#include <vector>

#include "kernels/device/buffer.h"
#include "kernels/wind/blend_kernel.h"

namespace leeward {

// Gives the levels' present states, for a plan. It may renumber the plan's cells.
using FetchCells = std::function<std::vector<BlendSource>(BlendPlan&)>;

class Blender {
 public:
  // The device holds the plan. It must outlive this.
  explicit Blender(Device& device) : device_(device) {}

  void Set(const BlendPlan& plan);
  // On that device or a sibling. `out` has all channels in one array. `name` must be a literal.
  void Run(Device& device, const char* name, std::span<const BlendSource> levels, View<float> out,
           float density_scale = 1) const;
  // Calls `use(blend)` with each of the kernels that Run launches.
  template <class Use>
  void ForEachBlend(std::span<const BlendSource> levels, View<float> out, float density_scale,
                    const Use& use) const {
    bool written = false;
    for (size_t level = 0; level < levels.size() && samples_ > 0; ++level) {
      const Table& table = tables_[level];
      if (table.sources.size() == 0 && (written || level + 1 < levels.size())) continue;
      use(BlendCells{table.first_row.const_view(), table.sources.const_view(),
                     table.weights.const_view(), levels[level], written, density_scale, out});
      written = true;
    }
  }

 private:
  struct Table {
    explicit Table(Device& device) : first_row(device), sources(device), weights(device) {}

    Buffer<int32_t> first_row;
    Buffer<CellIndex> sources;
    Buffer<float> weights;
  };

  Device& device_;
  std::deque<Table> tables_;
  int64_t samples_ = 0;
};

// Brings blends to the host.
class BlendReader {
 public:
  explicit BlendReader(Device& device) : device_(device), blender_(device), samples_(device) {}

  // All channels in one array, and valid until the next call.
  std::span<const float> Read(const BlendPlan& plan, std::span<const BlendSource> levels);
  std::vector<Flowf> ReadFlows(const BlendPlan& plan, std::span<const BlendSource> levels);

 private:
  Device& device_;
  Blender blender_;
  Buffer<float> samples_;
  std::vector<float> on_host_;
};

// A cell of such an array on the host.
inline Flowf FlowIn(std::span<const float> state, int64_t cell) {
  return Flowf::FromChannels(
      [&](int channel) { return state[PlaneOffset(cell, kFlowChannels, channel)]; });
}
inline void PutFlow(const Flowf& flow, int64_t cell, std::span<float> state) {
  flow.ForEachChannel(
      [&](int channel, float value) { state[PlaneOffset(cell, kFlowChannels, channel)] = value; });
}

// The same for the planes that FlowPlanes::In finds in it.
inline void PutInPlanes(const Flowf& flow, int64_t cell, std::span<float> all) {
  flow.ForEachChannel([&](int channel, float value) {
    const auto [plane, index] = PlaceOfChannel(channel);
    all[all.size() / kFlowChannels * 3 * plane + PlaneOffset(cell, ChannelsIn(plane), index)] =
        value;
  });
}

}  // namespace leeward
