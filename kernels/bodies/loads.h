// What the air, the river and the sea do to rigid bodies. Server and library share this code, and
// docs/bodies.md gives the method.
#pragma once

#include <optional>
#include <span>

#include "kernels/bodies/probes.h"
#include "kernels/water/point.h"

namespace leeward {

inline constexpr double kAirKgm3 = 1.225;
// A slower body that reaches to within this of a river's bed is a dam.
inline constexpr double kDamGapM = 0.25, kFastestDamMps = 1;

// Only then can a body be a door, to the wind.
inline bool Rests(const BodyModel& model, const BodyState& state) {
  constexpr double kFastestDoorMps = 0.05;
  return Length(state.velocity_mps) + Length(state.spin_radps) * model.solid_reach_m <
         kFastestDoorMps;
}

// In the world's axes. The torque is about a body's origin.
struct Wrench {
  Vec3d force_n, torque_nm;

  void Add(const Vec3d& force, const Vec3d& lever_m) {
    force_n += force;
    torque_nm += Cross(lever_m, force);
  }
  Wrench operator+(const Wrench& other) const {
    return {force_n + other.force_n, torque_nm + other.torque_nm};
  }
  Wrench Turned(const Quaterniond& turn) const {
    return {Rotate(turn, force_n), Rotate(turn, torque_nm)};
  }
  Wrench operator*(double by) const { return {force_n * by, torque_nm * by}; }
};

// Each call answers for many points at once, since on a GPU each is a wait.
class Media {
 public:
  struct Air {
    Vec3f velocity_mps;  // With its gusts.
    float cell_m = 0;    // Of the cells that gave it. 0 if none did, or it is in a solid.
  };

  virtual ~Media() = default;
  virtual void AirAt(std::span<const Vec3d> points_m, std::span<Air> airs) const = 0;
  // With the ocean's waves, and without ripples. Where it is a volume's liquid, the volume gives
  // the load.
  virtual void WaterAt(std::span<const Vec3d> points_m, std::span<WaterPoint> waters) const = 0;
  // Their heights.
  virtual void RipplesAt(std::span<const Vec3d> points_m, std::span<float> heights_m) const = 0;

  // 0 if the world has no such layer.
  double river_cell_m = 0, ripple_cell_m = 0;
};

struct LoadRequest {
  const BodyModel* model = nullptr;
  std::span<const Probe> probes;  // With none, only its foils and rotors count.
  BodyState state;
  // If this is not 0 and the model has a mass, the loads are those of an implicit step of this
  // length under gravity, which is stable however light the body is.
  double step_s = 0;
  Wrench others;  // What else is known to act on it in that step. It is not in the result.
  // If it is not empty, it gets the air's force on each foil.
  std::span<Vec3f> on_foils_n;
  // The air's pressure on it, if it is a door. While it rests, that takes the place of its solids'
  // drag in the air.
  std::optional<Wrench> door;
};

struct BodyLoads {
  Wrench air, water;
  double submerged_m3 = 0;
};

// For one body, it allocates nothing.
void FindLoads(std::span<const LoadRequest> requests, const Media& media,
               std::span<BodyLoads> loads);

}  // namespace leeward
