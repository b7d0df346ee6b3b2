// A sea's waves, dealt out to cascades: square patches of falling size, each with its own band.
#pragma once

#include <optional>
#include <vector>

#include "kernels/ocean/evolve.h"
#include "kernels/ocean/sea.h"

namespace leeward {

struct Cascade {
  double size_m = 0;
  // Its band of wave numbers, in steps of 2π / size_m. It ends where the next cascade's begins.
  double low = 0, high = 0;
  // The planes of ocean::WavePlane are squares of this side, which holds the band. Wave (i, j) is
  // in row i and column j, each counted modulo the side.
  int side = 0;
  std::vector<float> planes;

  // At the mark before and the one after: the variances of the height, and of the slope.
  double variance_m2[2] = {}, slope_variance[2] = {};

  double k_step() const { return 2 * std::numbers::pi / size_m; }
  float& At(int plane, int i, int j) {
    return planes[(static_cast<size_t>(plane) * side + (i + side) % side) * side +
                  (j + side) % side];
  }
};

// Each wave has exactly its share of the spectrum, and a seeded phase. With Gaussian amplitudes,
// the few waves near the peak would make the sea's height miss the spectrum's by up to a tenth.
class Waves {
 public:
  // It leaves out waves under `shortest_m`, and any cascade that then has none.
  explicit Waves(const OceanParams& params, double shortest_m = 0);

  const OceanParams& params() const { return params_; }
  const std::vector<Cascade>& cascades() const { return cascades_; }

  // The rest answer for this moment. Returns whether the cascades' planes changed.
  bool Set(const SeaMoment& moment);
  // Four times the height's standard deviation.
  double SignificantHeight() const;
  ocean::Evolution EvolutionOf(const Cascade& cascade) const;
  // `since_s` is the time since the foam was last made.
  ocean::Foaming FoamingOf(const Cascade& cascade, double since_s) const;

 private:
  void SetAmplitudes(const SeaWind& wind, int mark);

  OceanParams params_;
  std::vector<Cascade> cascades_;
  SeaMoment moment_;
  std::optional<SeaWind> winds_[2];
};

}  // namespace leeward
