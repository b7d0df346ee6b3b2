// Runs a layer on every rank. Rank 0 has the world, and orders the others to make each of its
// calls.
#pragma once

#include <mutex>

#include "leeward/peer/v1/ranks.pb.h"
#include "server/layers/layer.h"

namespace leeward {

inline bool Bakes(const peer::v1::Order& order) {
  return order.kind() == peer::v1::Order::KIND_CREATE ||
         order.kind() == peer::v1::Order::KIND_FOLLOW_GROUND;
}

// Rank 0's side. Safe on any thread.
class Crew {
 public:
  // A rank that keeps the others waiting for longer ends the job, except while it bakes.
  Crew(Ranks& ranks, double patience_s) : ranks_(ranks), patience_s_(patience_s) {}
  // Lets the other ranks go. Its layers must have ended.
  ~Crew();

  // As LayerContext::split.
  absl::StatusOr<std::unique_ptr<Layer>> Split(const char* name, const v1::World& world,
                                               const LayerContext& context, const MakeLayer& make);

  // The others start on the order at once. Do this rank's share of it before the lock is let go.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> Give(const peer::v1::Order& order);
  Ranks& ranks() { return ranks_; }
  double patience_s() const { return patience_s_; }

 private:
  Ranks& ranks_;
  const double patience_s_;
  // Recursive, since a layer may borrow cells within its own step.
  std::recursive_mutex mutex_;
  uint32_t last_layer_ = 0;
};

// Fills in a context's terrain and device, for that world.
using PrepareContext = std::function<absl::Status(const v1::World&, LayerContext&)>;

// Any other rank's side. It follows orders until the crew ends.
void FollowOrders(Ranks& ranks, double patience_s, const LayerContext& context,
                  const PrepareContext& prepare);

}  // namespace leeward
