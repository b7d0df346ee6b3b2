// One level's cells on a device, with the room that its passes write into.
#pragma once

#include <deque>
#include <span>

#include "kernels/device/arrays.h"
#include "kernels/device/buffer.h"
#include "kernels/graph/run_map.h"
#include "kernels/wind/cell_access.h"

namespace leeward {

class CellState {
 public:
  // What a checkpoint has for each slot: the flow, the density before the last step, and the force.
  static constexpr int kSavedChannels = kFlowChannels + 1 + 3;
  static constexpr int kChannels = kSavedChannels + 6;  // With two spare planes.

  // Both must outlive it.
  CellState(Device& device, const RunMap& runs);
  // Takes the other's arrays, which it can then no longer use. Slots from `kept` on have still air.
  CellState(const RunMap& runs, CellState& other, int64_t kept);

  FlowPlanes<const float> now() const;
  FlowPlanes<float> now();
  // The same, with those planes in spare room. A step changes at most two besides the density.
  FlowPlanes<float> Next(PlaneSet changed);
  // Makes that the state. The density that it replaces is the old one until the next Next.
  void Commit(PlaneSet changed);
  View<const float> old_densities() const { return old_densities_.const_view(); }
  Buffer<float>& forces() { return forces_; }
  // Its planes, with the old density in the place of the density.
  FlowPlanes<float> before();
  // Starts anew from the flow alone.
  void Forget();

  // Whole bricks, with all channels in one array. What has no slot reads as still air.
  void WriteBricks(int first, std::span<const float> bricks);
  void ReadBricks(int first, std::span<float> bricks) const;

  // Each array has a whole number of floats for each slot. One that the step under way is writing
  // holds nothing yet, so another of its size stands in.
  DeviceArrays Saved(bool has_old_densities, bool has_forces) const;
  // `saved` has each of those bricks in turn, and in each brick its part of each array.
  void Restore(std::span<const int32_t> bricks, std::span<const float> saved);
  // One brick's part of that, as it stands.
  std::vector<float> ReadSaved(int brick) const;
  // Where a slot's channel of the flow lies in such a part, which has that many slots.
  static int64_t SavedOffset(int64_t slots, int64_t slot, int channel) {
    const auto [plane, index] = PlaceOfChannel(channel);
    return 3 * slots * plane + PlaneOffset(slot, ChannelsIn(plane), index);
  }
  // Calls `use(first, channels)` for each array in such a part. `first` counts floats a slot.
  template <class Use>
  static void ForEachSaved(const Use& use) {
    for (int plane = 0; plane < kPlanes; ++plane) use(3 * plane, ChannelsIn(plane));
    use(kFlowChannels, 1);
    use(kFlowChannels + 1, 3);
  }

 private:
  // With their channels: the planes, the old densities, the forces and the spares.
  template <class Self>
  static auto ArraysOf(Self& self);
  void Allocate(Buffer<float>& array, int channels) const;
  Buffer<float>& SpareFor(int plane, PlaneSet changed);

  Device& device_;
  const RunMap& runs_;
  const int64_t room_;  // The slots that its arrays can hold.
  std::deque<Buffer<float>> planes_, spares_;
  Buffer<float> old_densities_, forces_;
  // Scratch.
  mutable Buffer<Slot> slots_{device_};
  mutable Buffer<float> packed_{device_};
};

}  // namespace leeward
