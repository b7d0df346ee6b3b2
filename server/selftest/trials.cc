#include "server/selftest/trials.h"

#include <algorithm>
#include <cmath>

#include "server/selftest/deform_trial.h"
#include "server/selftest/halo_trial.h"
#include "server/selftest/particle_trials.h"
#include "server/selftest/surface_trial.h"
#include "server/selftest/tile_trial.h"
#include "server/selftest/volume_trials.h"
#include "server/selftest/water_trials.h"
#include "server/selftest/wind_trial.h"

namespace leeward {

std::vector<Trial> AllTrials(int steps) {
  const auto wind = [steps](WindTrial trial) {
    return [=](Device& on) { return RunWindTrial(on, trial, steps); };
  };
  return {{"wind/bricks", wind(WindTrial::kBricks)},
          {"wind/connections", wind(WindTrial::kConnections)},
          {"wind/levels", wind(WindTrial::kLevels)},
          {"wind/tiles", RunTileTrial},
          {"river", [steps](Device& on) { return RunRiverTrial(on, steps); }},
          {"halos", RunHaloTrial},
          {"ripples", [steps](Device& on) { return RunRippleTrial(on, steps); }},
          {"liquid", RunLiquidTrial},
          {"gas", RunGasTrial},
          {"sph", RunSphTrial},
          {"mpm", RunMpmTrial},
          {"surface", [steps](Device& on) { return RunSurfaceTrial(on, steps); }},
          {"deformables", RunDeformTrial},
          {"ocean", RunOceanTrial}};
}

double TrialError(std::span<const float> tried, std::span<const float> expected) {
  constexpr double kHuge = 1e30;  // Finite, since JSON has no infinity.
  if (tried.size() != expected.size()) return kHuge;
  double error = 0;
  for (size_t i = 0; i < tried.size(); ++i) {
    const double difference = std::fabs(tried[i] - expected[i]);
    error = std::max(error, std::isfinite(difference) ? difference : kHuge);
  }
  return error;
}

}  // namespace leeward
