// The regatta's rigid bodies, its helmsmen and its clock. Metres, with x east, y north and z up.
#pragma once

#include <btBulletDynamicsCommon.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <thread>

namespace regatta {

inline constexpr int kBoats = 2, kFramesASecond = 60;
inline constexpr float kStepS = 1.0f / kFramesASecond, kMassKg = 1400;
inline const btVector3 kHullM{6, 2.2f, 0.9f};

// The course runs into the west wind and back, within a lane.
inline constexpr float kWindwardM = 50, kLeewardM = 200, kLaneM = 128, kLaneWidthM = 60;
inline constexpr float kSeaLevelM = 10;

class Boat {
 public:
  Boat(const char* called, float east_m, btCollisionShape& hull)
      : name(called), rigid(kMassKg, nullptr, &hull, {2500, 5000, 4500}) {
    const btQuaternion heading({0, 0, 1}, SIMD_PI + tack_ * kCloseHauledRad);
    rigid.setCenterOfMassTransform(btTransform(heading, {east_m, kLaneM, kSeaLevelM - 0.25f}));
    rigid.setLinearVelocity(quatRotate(heading, {2, 0, 0}));
    rigid.setActivationState(DISABLE_DEACTIVATION);
  }

  // It tacks up to the windward mark, and runs back.
  void Steer(const btVector3& wind_mps) {
    const btVector3& at_m = rigid.getCenterOfMassPosition();
    if (at_m.x() < kWindwardM || at_m.x() > kLeewardM) beating_ = at_m.x() > kLeewardM;
    if (std::abs(at_m.y() - kLaneM) > kLaneWidthM / 2) tack_ = at_m.y() > kLaneM ? 1 : -1;
    const float wanted_rad =
        Bearing(-wind_mps) + tack_ * (beating_ ? kCloseHauledRad : kRunningRad);
    const float error_rad = btNormalizeAngle(wanted_rad - heading_rad());
    rudder_rad = std::clamp(rigid.getAngularVelocity().z() - error_rad, -0.4f, 0.4f);

    // The sail is let out until it meets the apparent wind at its best angle, or stands square.
    const float apparent_rad =
        btNormalizeAngle(Bearing(rigid.getLinearVelocity() - wind_mps) - heading_rad());
    sail_rad = std::copysign(std::clamp(std::abs(apparent_rad) - kAttackRad, 0.0f, SIMD_HALF_PI),
                             apparent_rad);
  }

  void Print() const {
    const btVector3 &at_m = rigid.getCenterOfMassPosition(), &velocity = rigid.getLinearVelocity();
    const float heel_rad = std::asin(rigid.getCenterOfMassTransform().getBasis().getColumn(1).z());
    std::printf("%s at %.1f, %.1f; %.2f m/s, and %+.2f to windward; heel %.0f degrees\n", name,
                at_m.x(), at_m.y(), std::hypot(velocity.x(), velocity.y()), -velocity.x(),
                btDegrees(std::abs(heel_rad)));
    std::fflush(stdout);
  }

  const char* name;
  btRigidBody rigid;
  float rudder_rad = 0, sail_rad = 0;  // Of their leading edges, to port.

 private:
  static constexpr float kCloseHauledRad = 0.8f, kRunningRad = 2.6f, kAttackRad = 0.3f;

  static float Bearing(const btVector3& v) { return std::atan2(v.y(), v.x()); }
  float heading_rad() const {
    return Bearing(rigid.getCenterOfMassTransform().getBasis().getColumn(0));
  }

  float tack_ = 1;  // 1 with the wind to starboard, and -1 to port.
  bool beating_ = true;
};

using Fleet = std::array<Boat, kBoats>;

class Game {
 public:
  Game() {
    world_.setGravity({0, 0, -9.81f});
    for (Boat& boat : boats_) world_.addRigidBody(&boat.rigid);
  }

  Fleet& boats() { return boats_; }
  double seconds() const { return static_cast<double>(frames_) / kFramesASecond; }

  // Takes a step, if it is to run, and waits for the next frame.
  void Frame(bool run) {
    if (run) {
      world_.stepSimulation(kStepS, 0);
      if (++frames_ % kFramesASecond == 0) std::ranges::for_each(boats_, &Boat::Print);
    }
    world_.clearForces();
    next_ += std::chrono::microseconds(1'000'000 / kFramesASecond);
    std::this_thread::sleep_until(next_);
  }

 private:
  btBoxShape hull_{kHullM / 2};
  Fleet boats_{Boat("red", kLeewardM, hull_), Boat("blue", kLeewardM - 25, hull_)};
  btDefaultCollisionConfiguration configuration_;
  btCollisionDispatcher dispatcher_{&configuration_};
  btDbvtBroadphase broadphase_;
  btSequentialImpulseConstraintSolver solver_;
  btDiscreteDynamicsWorld world_{&dispatcher_, &broadphase_, &solver_, &configuration_};
  int frames_ = 0;
  std::chrono::steady_clock::time_point next_ = std::chrono::steady_clock::now();
};

}  // namespace regatta
