// Where layers leave the loads that they put on bodies.
#pragma once

#include <array>
#include <deque>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "kernels/bodies/loads.h"

namespace leeward {

enum class Medium { kLiquid, kMatter, kDeformables, kCount };
using ContactLoads = std::array<Wrench, static_cast<size_t>(Medium::kCount)>;

class LoadSink {
 public:
  // The mean over this tick, with its torque about `at_m`. The id is a body's, or that of any of
  // its colliders. Any other is passed over.
  void Add(Medium medium, uint64_t id, const Wrench& load, const Vec3d& at_m);
  // A layer has too many colliders to feel this one, in this tick.
  void LeaveOut(uint64_t id);

  // Over the last frame's ticks, and about the body's origin.
  ContactLoads MeanOn(uint64_t id) const;
  bool HasLoadOn(uint64_t id) const;
  bool IsLeftOut(uint64_t id) const;

  // These are the scene's.
  void BeginTick(size_t ticks_a_frame);
  void Admit(uint64_t id, const Vec3d& origin_m);

 private:
  absl::flat_hash_map<uint64_t, Vec3d> origins_m_;
  // In this tick, and in the one before, for those who ask before the layers have stepped.
  absl::flat_hash_set<uint64_t> left_out_, left_out_before_;
  std::deque<absl::flat_hash_map<uint64_t, ContactLoads>> ticks_;  // Oldest first.
};

}  // namespace leeward
