// The room between colliders and particles: how much of each collider is solid, and which of them
// touch the fluid at all.
//
// A collider that appears, grows or jumps is at first solid only where it is clear. Its surface is
// set back until no particle is inside, and then grows to its true place, slowly enough to push
// matter aside without throwing it. If the matter has nowhere to go, it waits. Cells and seconds
// throughout.
#pragma once

#include <deque>
#include <map>

#include "kernels/grid/frame.h"
#include "kernels/particles/clearance_kernel.h"
#include "kernels/particles/store.h"

namespace leeward::particles {

class Clearance {
 public:
  // The first three must outlive it. Colliders slower than `harmless_speed` are taken to touch.
  Clearance(Device& device, const CellFrame& frame, const Store& particles, bool liquid,
            float harmless_speed);

  // The solid parts of the `given` colliders, at the end of a step that began with `before`. Their
  // `outward` is the speed at which they grow, along their normals. What passes one of the
  // `spilling` sides is missed. It waits if any has appeared or jumped, or is not yet whole.
  std::vector<CellEmitter> SolidParts(std::vector<CellEmitter> given,
                                      std::span<const CellEmitter> before, double dt_s,
                                      grid::Sides spilling);

  // Call it once the particles are where a step leaves them, and before its last wait.
  void QueueGaps(std::span<const CellEmitter> solid_parts);
  // For choosing the next step: each collider among the emitters is given the speed that matters to
  // the fluid, which is its own only if it touches.
  std::vector<CellEmitter> Felt(std::vector<CellEmitter> emitters) const;

  // Whether it is beside a particle, or can be within that time. It may wait.
  bool MayTouch(const VolumeEmitter& given, double within_s);

 private:
  struct Gap {
    CellEmitter collider;
    float cells = 0;
  };

  void Queue(const CellEmitter& collider, PendingTotals& totals, float reach = 0,
             grid::Sides spilling = 0) const;
  CellEmitter TopLayer() const;

  Device& device_;
  const CellFrame& frame_;
  const Store& particles_;
  const bool liquid_;
  const float harmless_speed_;
  // The solid parts that the last step ended with, and the gap of each that is fast.
  std::vector<CellEmitter> solid_parts_;
  std::deque<PendingTotals> gaps_;
  std::map<uint64_t, Gap> asked_;  // By MayTouch, since the particles last moved.
};

inline bool Grows(const CellEmitter& solid_part) { return solid_part.outward > 0; }

// The speed of its fastest point through the space around it. A ball's spin sweeps nothing.
float SweepingSpeed(const CellEmitter& collider);

}  // namespace leeward::particles
