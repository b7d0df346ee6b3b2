// What a layer's step is given. Nothing else passes between layers.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "kernels/water/point.h"
#include "server/scene/scene.h"

namespace leeward {

class Layer;

struct WindPoint {
  Vec3f mean_mps, gusty_mps;
  float cell_m = 0;       // Of the cells that gave it. 0 in a solid, and in a world with no wind.
  float pressure_pa = 0;  // Over that of air at rest.
};

// Bits, for the parts of the water that are wanted.
using WaterParts = uint32_t;
inline constexpr WaterParts kStillWater = 1,  // The river, and the sea at its level.
    kOceanWaves = 2, kRippleWaves = 4, kVolumeLiquid = 8;

// The layers' wind and water. Layers step from the last to the first, so each reads the wind, the
// river and the sea as the tick before left them. Times are world times. On a GPU each call waits.
class Fields {
 public:
  // The layers must outlive it.
  explicit Fields(std::span<const std::unique_ptr<Layer>> layers = {}) : layers_(layers) {}

  bool has_wind() const;
  // A point outside the wind counts as the nearest one inside, and with no wind the air is still.
  std::vector<WindPoint> WindAt(std::span<const Vec3d> points_m, double time_s) const;
  std::vector<WaterPoint> WaterAt(std::span<const Vec3d> points_m, WaterParts parts,
                                  double time_s) const;
  // The width of the river's cells, or of the ripples'. 0 if it has none.
  double CellOf(WaterParts part) const;
  // As WaterAt, added to what `waters` has.
  void AddWater(std::span<const Vec3d> points_m, WaterParts parts, double time_s,
                std::span<WaterPoint> waters) const;

 private:
  std::span<const std::unique_ptr<Layer>> layers_;
};

struct Tick {
  double length_s() const { return time_s / static_cast<double>(std::max<uint64_t>(number, 1)); }

  uint64_t number = 0;
  double time_s = 0;        // At its end, since tick 0.
  double world_time_s = 0;  // The same.
  double frame_s = 1;       // Between the frames that clients are sent.
  const Scene& scene;
  Influences& influences;
  const Fields& fields;
  LoadSink& loads;
};

}  // namespace leeward
