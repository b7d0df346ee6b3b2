// The air's motion near a round blast, as the wind's cells have it. Server and library share it.
//
// A blast sets the air within R moving outward at U, which is the potential U (r - R). Cells of
// size h blur that, so it is taken as the bump -A (1 - r²/a²)² with the same integral, and the same
// second moment plus the blur's. By d'Alembert's solution for spherical sound, r φ(r, t) is then
// the mean of s φ(s, 0) at s = r - ct and r + ct, and the outward speed is dφ/dr.
#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/math/vector.h"

namespace leeward {

// A blast, as a frame gives it.
struct RoundBlast {
  Vec3d position_m;
  float radius_m = 0, speed_mps = 0;
  float cell_m = 1, signal_mps = 1;
  Vec3f wind_mps;

  friend bool operator==(const RoundBlast&, const RoundBlast&) = default;
};

class BlastWave {
 public:
  static constexpr float kLongestS = 1;
  static constexpr float kRiseS = 0.01f;

  explicit BlastWave(const RoundBlast& blast) : signal_mps_(blast.signal_mps) {
    // The solver grows a smaller one to this, and weakens it as its cross-section.
    const float radius_m = std::max(blast.radius_m, 0.75f * blast.cell_m);
    const float square = radius_m * radius_m;
    width_m_ = std::sqrt(1.2f * square + 2.25f * blast.cell_m * blast.cell_m);
    const float ratio = blast.radius_m * radius_m / (width_m_ * width_m_);
    scale_mps_ = 35.0f / 32 * blast.speed_mps * ratio * ratio;
    lasts_s_ = std::min(reach_m() / signal_mps_, kLongestS);
  }

  // Beyond these it is 0. The tiles have the rest, which is slower.
  float reach_m() const { return 2 * width_m_; }
  float lasts_s() const { return lasts_s_; }
  float peak_mps() const { return 1.54f * scale_mps_; }

  float OutwardAt(float distance_m, float seconds) const {
    if (seconds <= 0 || seconds >= lasts_s_ || distance_m >= reach_m()) return 0;
    // Near the centre, where the quotient would lose its digits, it grows in proportion.
    const float own = distance_m / width_m_, r = std::max(own, 0.05f);
    const float gone = signal_mps_ * seconds / width_m_;
    const auto part = [r](float s) {
      const float bump = std::max(1 - s * s, 0.0f);
      return bump * (s * bump / r - (1 - 5 * s * s));
    };
    const float fade = std::min(seconds / kRiseS, 1.0f) * std::min(2 - own, 0.5f) * 2 *
                       std::min(2 - 2 * seconds / lasts_s_, 1.0f);
    return fade * scale_mps_ * own / (2 * r * r) * (part(r - gone) + part(r + gone));
  }

 private:
  float signal_mps_, width_m_, scale_mps_, lasts_s_;
};

}  // namespace leeward
