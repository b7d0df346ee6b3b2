// A world's `river`, checked and with its defaults.
#pragma once

#include "kernels/river/bed.h"
#include "server/assets/terrain.h"
#include "server/layers/water/emitters.h"

namespace leeward {

inline constexpr double kMostRainMmPerH = 10'000;

struct RiverSettings {
  std::string start_hash;
  double reach_m = 0;
  RiverBed bed;
  std::vector<std::string> gate_names;
  double manning = 0;
  int most_bricks = 0;
  EmitterRules rules;
  std::vector<WaterEmitter> sources;
  double rain_mm_per_h = 0, soak_mm_per_h = 0;

  // Of depth, for rain of this strength.
  double NetRainMps(double mm_per_h) const { return (mm_per_h - soak_mm_per_h) / 3.6e6; }
};

// Of the water that it starts with.
std::string HashOfStart(const v1::River& river);
absl::StatusOr<RiverBed> ReadBed(const v1::River& river,
                                 const std::shared_ptr<const Terrain>& terrain);

// An error names its key in full.
absl::StatusOr<RiverSettings> ReadRiverSettings(const v1::World& world,
                                                const LayerContext& context);

}  // namespace leeward
