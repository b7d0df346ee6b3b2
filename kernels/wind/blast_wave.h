// The air's motion near a round blast, as the wind's cells have it. Server and library share it.
//
// A blast sets the air within R moving outward at U, which is the potential U (r - R). That is
// taken as the bump -A (1 - r²/a²)² with the same integral and second moment: a² = 1.2 R². By
// d'Alembert's solution for spherical sound, r φ(r, t) is then the mean of s φ(s, 0) at s = r - ct
// and r + ct, and the outward speed is dφ/dr. Cells of size h blur the bump by h², and by 2.5 h ct
// as it travels: those two were fitted to the solver, for radii of half a cell to three.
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

  explicit BlastWave(const RoundBlast& blast)
      : cell_m_(blast.cell_m), signal_mps_(blast.signal_mps) {
    // The solver grows a smaller one to this, and weakens it as its cross-section.
    const float radius_m = std::max(blast.radius_m, 0.75f * cell_m_);
    square_m2_ = 1.2f * radius_m * radius_m + cell_m_ * cell_m_;
    const float ratio = blast.radius_m * radius_m / square_m2_;
    scale_mps_ = 35.0f / 32 * blast.speed_mps * ratio * ratio;
    reach_m_ = 2 * std::sqrt(square_m2_);
    lasts_s_ = std::min(reach_m_ / signal_mps_, kLongestS);
  }

  // Beyond these it is 0. The tiles have the rest, which is slower.
  float reach_m() const { return reach_m_; }
  float lasts_s() const { return lasts_s_; }
  float peak_mps() const { return 1.54f * scale_mps_; }

  float OutwardAt(float distance_m, float seconds) const {
    if (seconds <= 0 || seconds >= lasts_s_ || distance_m >= reach_m_) return 0;
    // The solver's first step leaves it where it is.
    const float gone_m = std::max(signal_mps_ * seconds - cell_m_ / 4, 0.0f);
    const float square_m2 = square_m2_ + 2.5f * cell_m_ * gone_m, width_m = std::sqrt(square_m2);
    // Near the centre, where the quotient would lose its digits, it grows in proportion.
    const float own = distance_m / width_m, r = std::max(own, 0.05f), gone = gone_m / width_m;
    const auto part = [r](float s) {
      const float bump = std::max(1 - s * s, 0.0f);
      return bump * (s * bump / r - (1 - 5 * s * s));
    };
    const float fade = std::min(seconds / kRiseS, 1.0f) *
                       std::min(4 - 4 * distance_m / reach_m_, 1.0f) *
                       std::min(2 - 2 * seconds / lasts_s_, 1.0f);
    const float thinning = square_m2_ / square_m2;
    return fade * scale_mps_ * thinning * thinning * own / (2 * r * r) *
           (part(r - gone) + part(r + gone));
  }

 private:
  float cell_m_, signal_mps_, square_m2_, scale_mps_, reach_m_, lasts_s_;
};

}  // namespace leeward
