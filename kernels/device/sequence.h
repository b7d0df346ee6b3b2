// Work that is the same from one step to the next, which a GPU replays as one CUDA graph.
#pragma once

#include <algorithm>

#include "kernels/device/device.h"

namespace leeward {

// While one lives, the device holds back its launches and copies, until a wait or the outermost
// sequence's end. Their numbers and ranges may change from one time to the next, but each new list
// of kernels costs a new graph. The results are those of the same calls with no sequence.
class Sequence {
 public:
  explicit Sequence(Device& device) : device_(device), outer_(device.scope_) {
    ++device.scope_.depth;
  }
  // Small launches of the block's kernels that follow each other become one, of that name.
  template <class Block>
  Sequence(Device& device, const char* name, Block /*block*/) : Sequence(device) {
    device.scope_.block_name = name;
#ifdef LW_HAS_CUDA
    if (device.is_gpu()) device.scope_.block = &CodeOfBlock<Block>();
#endif
  }
  Sequence(const Sequence&) = delete;
  Sequence& operator=(const Sequence&) = delete;
  ~Sequence() {
    device_.scope_ = outer_;
    if (outer_.depth == 0) Cut();
  }

  // Ends one graph and begins another. One that has not changed at all costs the least.
  void Cut() { device_.Submit(); }

  // From here on, a launch does nothing if `stop[0]` is not 0 when its turn comes. So a loop can be
  // queued past its end. Those launches must not write `stop`, and must keep their totals on the
  // device. A copy or a sort may still run. An empty view ends that.
  void SkipIf(const View<const int32_t>& stop) {
    device_.scope_.stop = stop.empty() ? nullptr : stop.At(0, 1);
  }

 private:
  Device& device_;
  const Device::Scope outer_;
};

// A loop that kernels end, within `most` passes, by a flag that its passes skip on. `queue` queues
// one pass, and `ended` waits and looks. A GPU is given the `expected` passes before the first
// look, so it seldom needs a second. The passes that run are the same on every device.
template <class Queue, class Ended>
void RepeatUntil(Device& device, int expected, int most, const Queue& queue, const Ended& ended) {
  int queued = 0;
  for (int passes = expected;; passes = std::max(queued / 2, 2)) {
    passes = device.is_asynchronous() ? std::max(std::min(passes, most - queued), 1) : 1;
    for (int pass = 0; pass < passes; ++pass, ++queued) queue();
    if (ended() || queued >= most || !device.status().ok()) return;
  }
}

}  // namespace leeward
