#include "kernels/ranks/shipment.h"

namespace leeward {

void Shipment::Plan(std::vector<Peer> peers) {
  Abandon();
  peers_ = std::move(peers);
  int64_t sent = 0, received = 0;
  for (const Peer& peer : peers_) sent += peer.sent, received += peer.received;
  outgoing_.Resize(sent);
  incoming_.Resize(received);
  sent_.resize(sent);
  received_.resize(received);
}

void Shipment::Start() {
  Abandon();
  outgoing_.Read(0, sent_);
  std::vector<Wire::Outgoing> out;
  std::vector<Wire::Incoming> in;
  std::span<float> sent(sent_), received(received_);
  for (const Peer& peer : peers_) {
    out.push_back({peer.rank, std::as_bytes(sent.first(peer.sent))});
    in.push_back({peer.rank, std::as_writable_bytes(received.first(peer.received))});
    sent = sent.subspan(peer.sent);
    received = received.subspan(peer.received);
  }
  transfer_ = ranks_.Start(out, in);
}

void Shipment::Nudge() {
  if (transfer_) transfer_->Done();
}

View<const float> Shipment::Finish() {
  Abandon();
  incoming_.Write(0, received_);
  return incoming_.const_view();
}

void Shipment::Abandon() {
  if (transfer_) ranks_.Wait(*transfer_);
  transfer_.reset();
}

}  // namespace leeward
