// Floats on their way from one rank's device to its neighbours', while it works on.
#pragma once

#include <vector>

#include "kernels/device/buffer.h"
#include "kernels/ranks/ranks.h"

namespace leeward {

// They pass through the host, so MPI need know nothing of CUDA.
class Shipment {
 public:
  struct Peer {
    int rank = 0;
    int64_t sent = 0, received = 0;  // Floats.
  };

  // Both must outlive it.
  Shipment(Device& device, Ranks& ranks) : ranks_(ranks), outgoing_(device), incoming_(device) {}
  Shipment(const Shipment&) = delete;
  Shipment& operator=(const Shipment&) = delete;
  ~Shipment() { Abandon(); }

  // The buffers hold the peers' floats in this order.
  void Plan(std::vector<Peer> peers);
  View<float> outgoing() { return outgoing_.view(); }

  // The peers must start theirs in the same order as their other transfers.
  void Start();
  bool under_way() const { return transfer_ != nullptr; }
  // Call it now and then, or a large message waits for Finish.
  void Nudge();
  View<const float> Finish();
  // Waits for one that is under way, and drops what it brings.
  void Abandon();

 private:
  Ranks& ranks_;
  std::vector<Peer> peers_;
  Buffer<float> outgoing_, incoming_;
  std::vector<float> sent_, received_;
  std::unique_ptr<Wire::Transfer> transfer_;
};

}  // namespace leeward
