// What drives the wind: its weather, and what the scene has in it.
#pragma once

#include "kernels/wind/cell_finder.h"
#include "kernels/wind/solver.h"
#include "server/layers/layer.h"
#include "server/layers/wind/pushes.h"

namespace leeward {

class WindControls {
 public:
  // The settings and the finder must outlive it.
  WindControls(const WindSettings& settings, const CellFinder& finder);

  const Weather& weather() const { return weather_; }
  Weather& weather() { return weather_; }
  const CellSurvey& around() const { return around_; }

  // As Layer::Edit. `now_s` is when the next step starts.
  std::unique_ptr<LayerEdit> Edit(SceneEdit& scene, double now_s);

  // For the step that starts now, with the blasts since the tick of the last one. It is valid until
  // the next call.
  WindForcing ForcingAt(double now_s, const Vec3d& drift_m, const Tick& tick, uint64_t last_tick);
  // All emitters but blasts, bodies' parts, and the regions' updrafts, as they are at a moment.
  void AddLasting(double time_s, const Vec3d& drift_m, const Tick& tick,
                  std::vector<Emitter>& emitters) const;

 private:
  class Batch;

  const WindSettings& settings_;
  const CellSurvey around_;
  Weather weather_;
  std::vector<Emitter> emitters_;
};

}  // namespace leeward
