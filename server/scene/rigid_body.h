// A body as the scene keeps it.
#pragma once

#include <memory>

#include <absl/status/statusor.h>

#include "kernels/bodies/model.h"
#include "kernels/bodies/wire.h"
#include "leeward/v1/body.pb.h"

namespace leeward {

// What stays the same while a body only moves.
struct BodyBuild {
  // Checks the parts, the mass and `ignores`. Meshes must have their boxes.
  static absl::StatusOr<std::shared_ptr<const BodyBuild>> Read(const v1::Body& given);

  v1::Body message;  // With only those fields.
  BodyModel model;
  bool has_mesh = false;
};

// The ids of a body's colliders differ only in these bits.
inline constexpr int kPartBits = 10;
static_assert(kMostParts * kMostBoxesInMesh <= 1 << kPartBits);

struct RigidBody {
  // Times are seconds since tick 0.
  BodyState At(double time_s) const { return Later(start, time_s - since_s); }
  const BodyModel& model() const { return build->model; }

  std::shared_ptr<const BodyBuild> build;
  BodyState start;
  double since_s = 0;
  uint64_t id = 0;             // Of its first collider. It follows from its owner and name.
  uint32_t teleports = 0;      // It has jumped whenever this changes.
  uint64_t teleport_tick = 0;  // The first after it last did.
  // Of the world file's: who last moved it, and so is sent it at any distance. It is not saved.
  std::string mover;
};

// Checks a body's orientation and speeds. The position is the caller's to read.
absl::StatusOr<BodyState> ReadBodyState(const v1::Body& given, const Vec3d& position_m);
void Assign(const BodyState& state, v1::Body& message);

// The same in every run.
uint64_t IdOf(const std::string& owner, const std::string& name);
inline uint64_t BodyIdOf(const std::string& owner, const std::string& name) {
  return IdOf(owner, "\xff" + name) << kPartBits;
}

}  // namespace leeward
