// What an owner can put into a world.
#pragma once

#include <compare>
#include <string>
#include <variant>

#include "kernels/water/emitter.h"
#include "kernels/wind/emitter.h"
#include "server/scene/quota.h"
#include "server/scene/rigid_body.h"
#include "server/scene/volume_emitter.h"

namespace leeward {

// Each has names of its own.
enum class Family { kBody, kWind, kWater, kVolume };

inline const char* NameOf(Family family) {
  constexpr const char* kNames[] = {"body", "emitter", "water emitter", "volume emitter"};
  return kNames[static_cast<int>(family)];
}

// The world file's things have no owner.
struct ThingKey {
  std::string owner;
  Family family = Family::kBody;
  std::string name;

  friend auto operator<=>(const ThingKey&, const ThingKey&) = default;
};

inline constexpr double kUsualLifetimeS = 60;

// Checked, clamped and priced by the layer that it is for.
struct Thing {
  using What = std::variant<RigidBody, Emitter, BoundaryPatch, WaterEmitter, GivenEmitter>;

  Family family() const {
    constexpr Family kOf[] = {Family::kBody, Family::kWind, Family::kWind, Family::kWater,
                              Family::kVolume};
    return kOf[what.index()];
  }

  What what;
  double lifetime_s = kUsualLifetimeS;
  Costs costs;
  std::string body;  // That it rides on, if any. It is then in that body's axes.

  // The scene sets these.
  double since_s = 0;
  uint64_t tick = 0;    // The first in which it can be felt.
  uint32_t number = 0;  // A body's or a collider's tiles are known by it.
  bool player = false;  // A player last set it.
};

}  // namespace leeward
