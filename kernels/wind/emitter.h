// Things that push the air, as the solver takes them.
#pragma once

#include <optional>

#include "kernels/geometry/shape.h"

namespace leeward {

inline constexpr float kAirDensityKgm3 = 1.225f;

// Checkpoints store these numbers, so add only at the end.
enum class EmitterKind {
  kDirectional,
  kRadial,
  kVortex,
  kWake,
  kBlast,
  kDrain,
  kCollider,
  kDetail,
  kActuator
};

struct Emitter {
  // Sets the direction, and lays a cone or a capsule along it. A collider's box gets its x that way
  // and its y level, and other boxes stay on the world's axes. The kind and shape must be set.
  void Aim(const Vec3f& unit_direction);
  Emitter Aimed(const Vec3f& unit_direction) const {
    Emitter aimed = *this;
    aimed.Aim(unit_direction);
    return aimed;
  }
  Vec3d centre_m() const { return position_m + Cast<double>(offset_m); }

  EmitterKind kind = EmitterKind::kDirectional;
  Shape shape = Shape::Sphere(1);
  Vec3d position_m;          // The tip of a cone, the start of a capsule, or else the centre.
  Vec3f direction{1, 0, 0};  // Unit.
  float speed_mps = 0;
  // Its own motion, which a wake or a collider gives the air. It spins about its position.
  Vec3f velocity_mps;
  Vec3f spin_radps;
  Vec3f force_n;                                   // What an actuator adds to the air in its shape.
  Quaternionf rotation = Quaternionf::Identity();  // Of the shape.
  Vec3f offset_m;                                  // From the position to the shape's centre.
  float strength = 1;                              // Under 1 while it fades.
  std::optional<int> detail_priority;              // Set if it asks for a detail volume.
  bool outdoors = false;  // It drives the open air, wherever its own position is.
  // It is one cell of a graph, and its shape a sphere with that cell's volume.
  bool fills_cell = false;
  double commanded_s = -1;  // When it was last made or changed, if that is known.
};

// Adds to the outside flow at the boundary cells near a place.
struct BoundaryPatch {
  Vec3d position_m;
  float radius_m = 1;
  Vec3f velocity_mps;
  float density = 1;
};

}  // namespace leeward
