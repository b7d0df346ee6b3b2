#include "server/selftest/halo_trial.h"

#include <numeric>

#include "kernels/device/buffer.h"
#include "kernels/graph/sheet_kernels.h"
#include "kernels/wind/halo_kernel.h"

namespace leeward {
namespace {

// No two floats are alike, so any that is misplaced shows.
std::vector<float> Numbered(int64_t floats) {
  std::vector<float> values(floats);
  std::iota(values.begin(), values.end(), 0.0f);
  return values;
}

std::vector<float> OnHost(const Buffer<float>& buffer) {
  std::vector<float> values(buffer.size());
  buffer.Read(0, values);
  return values;
}

// From the first brick to the second: a run of neighbours, then scattered cells, then padding.
std::vector<float> CopyCells(Device& device) {
  constexpr int kCells = 2 * kItemGroup + 3;
  std::vector<CellIndex> from(WholeGroups(kCells), kNoCell), to = from;
  for (int i = 0; i < kCells; ++i) {
    from[i] = i < kItemGroup ? i : 3 * i;
    to[i] = kBrickCells + (i < kItemGroup ? i : 2 * i);
  }
  const Buffer<CellIndex> sent(device, from), received(device, to);
  Buffer<float> state(device, Numbered(2 * kBrickCells * kFlowChannels));
  Buffer<float> packed(device, sent.size() * kFlowChannels);
  device.ForEach("wind.halo", sent.size(),
                 PackCells{sent.const_view(), kAllPlanes,
                           FlowPlanes<const float>::In(state.const_view()), packed.view()});
  device.ForEach("wind.halo", received.size(),
                 UnpackCells{received.const_view(), kAllPlanes, packed.const_view(),
                             FlowPlanes<float>::In(state.view())});
  return OnHost(state);
}

std::vector<float> CopyBricks(Device& device) {
  constexpr int kFloats = 3 * kSheetCells;
  const Buffer<int32_t> sent(device, std::vector{3, 1}), received(device, std::vector{2, 4});
  Buffer<float> state(device, Numbered(5 * kFloats));
  Buffer<float> packed(device, sent.size() * kFloats);
  device.ForEach("sheet.halo", packed.size(),
                 CopySlots{sent.const_view(), {}, kFloats, state.const_view(), packed.view()});
  device.ForEach("sheet.halo", packed.size(),
                 CopySlots{{}, received.const_view(), kFloats, packed.const_view(), state.view()});
  return OnHost(state);
}

}  // namespace

std::vector<float> RunHaloTrial(Device& device) {
  std::vector<float> values = CopyCells(device);
  const std::vector<float> bricks = CopyBricks(device);
  values.insert(values.end(), bricks.begin(), bricks.end());
  return values;
}

}  // namespace leeward
