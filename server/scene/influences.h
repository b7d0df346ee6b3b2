// All that layers feel in one tick, in the world's axes and as it is at the tick's time.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "server/scene/thing.h"

namespace leeward {

// A body's solid part, or a volume's collider, which is a body of one part.
struct Collider {
  VolumeEmitter part;
  LayerSet felt_by = kAllLayers;
  int place = 0;  // Among its owner's. A layer with too many takes each owner's first.
};

// It is offered until every layer has begun a step. Each takes those whose tick is later than that
// of its last step.
template <class T>
struct OneOff {
  T what;
  uint64_t tick = 0;
  uint64_t owner = 0;  // A hash of its name.
};

struct Influences {
  template <class T>
  static void AddSince(uint64_t tick, const std::vector<OneOff<T>>& from, std::vector<T>& to) {
    for (const OneOff<T>& one : from) {
      if (one.tick > tick) to.push_back(one.what);
    }
  }
  // For a layer that acts in every tick.
  std::vector<Emitter> NewBlasts() const {
    std::vector<Emitter> fresh;
    AddSince(previous_tick, blasts, fresh);
    return fresh;
  }

  void Clear();
  // For the other ranks, which run the same build.
  std::string Pack() const;
  void Unpack(std::string_view bytes);

  uint64_t previous_tick = 0;
  double sea_rise_m = 0;  // The ocean sets it, before the river steps.
  std::vector<Collider> colliders;
  // Foils, rotors and cloth add their actuators here, before the wind steps.
  std::vector<Emitter> wind_emitters;
  std::vector<BoundaryPatch> patches;
  std::vector<OneOff<Emitter>> blasts;
  // Bodies add their hulls here, before the water steps.
  std::vector<WaterEmitter> water_emitters;
  std::vector<OneOff<WaterEmitter>> water_one_offs;
  std::vector<VolumeEmitter> volume_emitters;  // Sources and drains.
};

// From a body's axes to the world's. It moves with the body too.
Emitter Carried(Emitter emitter, const BodyState& body);
WaterEmitter Carried(WaterEmitter emitter, const BodyState& body);
VolumeEmitter Carried(VolumeEmitter emitter, const BodyState& body);

// An emitter travels at its velocity, and so does a hull.
Emitter Later(Emitter emitter, double seconds);
WaterEmitter Later(WaterEmitter emitter, double seconds);

}  // namespace leeward
