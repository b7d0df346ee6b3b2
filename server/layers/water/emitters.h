// Checks and prices the river's and the ripples' emitters.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "kernels/water/emitter.h"
#include "leeward/store/v1/store.pb.h"
#include "server/layers/layer.h"

namespace leeward {

// What a layer allows.
struct EmitterRules {
  Vec2d low_m, high_m;  // Where they may be.
  double cell_m = 1;
  double most_radius_cells = 32;
  double reach_radii = 1;  // An emitter costs by the cells in the box around this.
};

absl::StatusOr<WaterEmitter> ReadWaterEmitter(const v1::WaterEmitter& given,
                                              const EmitterRules& rules);

// Takes a set_water_emitter.
absl::Status PutWaterEmitter(v1::WaterEmitter given, const EmitterRules& rules, SceneEdit& scene);

// The most that a body's solids can cover, for its price.
WaterEmitter FootprintOf(const BodyModel& model);
double CellsOf(const WaterEmitter& emitter, const EmitterRules& rules);

// Those of the ripples, or else of the river, that act in a step that ends at `time_s`. `last_tick`
// is that of the step before.
std::vector<WaterEmitter> WaterEmittersAt(double time_s, const Tick& tick, uint64_t last_tick,
                                          bool of_ripples);

}  // namespace leeward
