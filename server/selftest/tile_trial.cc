#include "server/selftest/tile_trial.h"

#include "kernels/math/random.h"
#include "kernels/wind/tile_reader.h"

namespace leeward {
namespace {

constexpr int kTiles = 2;

// Its coefficients are whole steps, so that rounding cannot decide where they land.
std::vector<float> StateOf(int frame) {
  std::vector<float> state(size_t{kTiles} * kTileFloats);
  for (int tile = 0; tile < kTiles; ++tile) {
    codec::Channels channels{};
    for (int channel = 0; channel < kFlowChannels; ++channel) {
      for (int term = 0; term < 6; ++term) {
        const double draw = RandomUnit(frame + 2 * tile, 8 * channel + term);
        channels[channel][static_cast<int>(draw * kTileCells)] = 5.0f * term - 12;
      }
      channels[channel][0] = 200;
      codec::InverseDct(channels[channel]);
    }
    FlowTile flows;
    codec::FromChannels(channels, 1, flows);
    for (int cell = 0; cell < kTileCells; ++cell)
      PutInPlanes(flows.at(cell), tile * kTileCells + cell, state);
  }
  return state;
}

}  // namespace

std::vector<float> RunTileTrial(Device& device) {
  Buffer<float> state(device);
  TileReader reader(
      device,
      [&](BlendPlan&) {
        return std::vector{BlendSource{FlowPlanes<const float>::In(state.const_view())}};
      },
      false);
  std::vector<TileCapture> captures(kTiles);
  std::vector<TileCapture*> all;
  for (CellIndex cell = 0; TileCapture & capture : captures) {
    while (capture.plan.size() < kTileCells) capture.plan.Add({{Tap{.cell = cell++}}});
    capture.quality = 1;
    all.push_back(&capture);
  }
  std::vector<float> values;
  for (int frame = 0; frame < 2; ++frame) {
    state.Assign(StateOf(frame));
    reader.Read(all);
    for (const TileCapture& capture : captures) {
      for (int channel = 0; channel < kFlowChannels; ++channel) {
        for (const codec::Term term : capture.change.channel(channel))
          values.insert(values.end(),
                        {static_cast<float>(term.rank), static_cast<float>(term.value)});
      }
    }
  }
  return values;
}

}  // namespace leeward
