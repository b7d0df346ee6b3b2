#include "kernels/codec/quantiser.h"

#include "kernels/codec/vectorised.h"
#include "kernels/device/group.h"

namespace leeward::codec {

void Quantiser::Follow(const Channels& truth, Terms& change) {
  change.Clear();
  int ended = 0;
  const auto end_before = [&](int channel) {
    while (ended < channel) change.EndChannel(ended++);
  };
  RunVectorised([&] {
    Scratch scratch;
    Follow(
        HostGroup(), scratch, [&](int channel) -> const Block& { return truth[channel]; },
        [&](int channel, const Block& moves) {
          end_before(channel);
          change.AddChannel(channel, moves);
        });
  });
  end_before(kFlowChannels);
}

Terms Quantiser::Whole() const {
  Terms whole;
  for (int channel = 0; channel < kFlowChannels; ++channel) {
    whole.AddChannel(channel, held_[channel]);
  }
  return whole;
}

}  // namespace leeward::codec
