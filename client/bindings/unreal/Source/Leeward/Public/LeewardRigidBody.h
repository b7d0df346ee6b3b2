// One of the game's rigid bodies, as the plugin declares it. It includes nothing of Unreal's.
#pragma once

#include "LeewardLink.h"

namespace leeward::unreal {

// In the units of AddForce and AddTorqueInRadians: kg cm/s², and kg cm²/s².
struct Push {
  LwVector force{}, torque{};
};

inline Push PushOf(const LwLoad& load) {
  const auto times = [](const LwVector& v, float by) {
    return LwVector{v.x * by, v.y * by, v.z * by};
  };
  return {times(load.force_n, 100), times(load.torque_nm, 100 * 100)};
}

// The length is between the centres of its ends. With none, it is a sphere.
inline LwPart CapsulePart(double radius_cm, double length_cm) {
  constexpr double kShortestCm = 1;
  LwPart part = lw_default_part(length_cm > kShortestCm ? LW_PART_CAPSULE : LW_PART_SPHERE);
  part.radius = radius_cm;
  part.length = length_cm;
  return part;
}

class RigidBody {
 public:
  // It is held up for at most `wait_s`, while its water is yet to arrive.
  explicit RigidBody(std::string name, double wait_s = 5)
      : name_(std::move(name)), wait_s_(wait_s) {}

  // Its next move is a jump, which sweeps nothing on the way.
  void MarkTeleport() { teleported_ = true; }

  // Call it before each physics step, and apply what it returns. `state` needs no name. `gravity_z`
  // is in cm/s², and 0 if the body feels none.
  Push Step(Link& link, LwBody state, std::span<const LwPart> parts, double step_s,
            double gravity_z) {
    load_ = {};
    state.name = name_.c_str();
    state.teleport = teleported_;
    if (!link.SetBody(state, parts)) return {};
    teleported_ = false;
    load_ = link.BodyLoad(name_, step_s).value_or(LwBodyLoad{});
    Push push = PushOf(load_.total);
    const bool lacks_water = (load_.flags & LW_SAMPLE_PARTIAL) != 0 && load_.submerged_m3 == 0;
    wait_s_ = lacks_water ? wait_s_ - step_s : 0;
    if (wait_s_ > 0) push.force.z -= static_cast<float>(state.mass_kg * gravity_z);
    return push;
  }

  const std::string& name() const { return name_; }
  // That of the last step, in newtons.
  const LwBodyLoad& load() const { return load_; }

 private:
  std::string name_;
  double wait_s_;
  bool teleported_ = true;
  LwBodyLoad load_{};
};

}  // namespace leeward::unreal
