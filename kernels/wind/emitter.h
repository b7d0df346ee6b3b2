// Things that push the air, as the solver takes them.
#pragma once

#include <optional>

#include "kernels/math/vector.h"

namespace leeward {

// Checkpoints store these numbers, so add only at the end.
enum class EmitterKind {
  kDirectional,
  kRadial,
  kVortex,
  kWake,
  kBlast,
  kDrain,
  kCollider,
  kDetail
};
enum class ShapeKind { kSphere, kBox, kCone, kCapsule, kCell };

struct Emitter {
  EmitterKind kind = EmitterKind::kDirectional;
  ShapeKind shape = ShapeKind::kSphere;
  // The centre of a sphere, box or cell, the tip of a cone, or the start of a capsule.
  Vec3d position_m;
  Vec3f direction{1, 0, 0};  // Unit.
  float radius_m = 1;
  float length_m = 0;  // Of a cone or capsule.
  Vec3f size_m;        // Of a box.
  float speed_mps = 0;
  Vec3f velocity_mps;                  // Its own motion, which a wake or a collider gives the air.
  float strength = 1;                  // Under 1 while it fades.
  std::optional<int> detail_priority;  // Set if it asks for a detail volume.
  bool outdoors = false;               // It drives the open air, wherever its own position is.
};

// Adds to the outside flow at the boundary cells near a place.
struct BoundaryPatch {
  Vec3d position_m;
  float radius_m = 1;
  Vec3f velocity_mps;
  float density = 1;
};

}  // namespace leeward
