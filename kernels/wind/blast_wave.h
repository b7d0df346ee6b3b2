// The air's motion near a blast, as the wind's cells have it. Server and library share it.
//
// A round blast sets the air within R moving outward at U, which is the potential U (r - R). That
// is taken as the bump -A (1 - r²/a²)² with the same integral and second moment: a² = 1.2 R². By
// d'Alembert's solution for spherical sound, r φ(r, t) is then the mean of s φ(s, 0) at s = r - ct
// and r + ct, and the outward speed is dφ/dr. Cells of size h blur the bump by h², and by 2.5 h ct
// as it travels: those two were fitted to the solver, for radii of half a cell to three.
//
// A cone or a capsule is more a puff than a sound, and lasts in the tiles. It is just its shape,
// blurred, which fades as pressure crosses it.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "kernels/geometry/shape.h"

namespace leeward {

// A blast, as a frame gives it.
struct BlastCause {
  // Sets the radius and what goes with it. A box that is about a cube counts as a sphere of its
  // volume. False for any other box.
  bool SetShape(const Shape& shape, const Vec3f& unit_direction) {
    const auto [x, y, z] = shape.half_size;
    if (shape.radius == 0) {
      radius_m = std::cbrt(6 / std::numbers::pi_v<float> * x * y * z);
      return std::max({x, y, z}) <= 3 * std::min({x, y, z});
    }
    radius_m = shape.radius;
    axis_m = unit_direction * (2 * z);
    cone = shape.kind == Shape::Kind::kCone;
    return true;
  }

  Vec3d position_m;
  float radius_m = 0, speed_mps = 0;
  float cell_m = 1, signal_mps = 1;
  Vec3f wind_mps;
  Vec3f axis_m;  // From the position to the far end of a cone or a capsule.
  bool cone = false;
};

class BlastWave {
 public:
  static constexpr float kLongestS = 1;
  static constexpr float kRiseS = 0.01f;

  explicit BlastWave(const BlastCause& blast)
      : cell_m_(blast.cell_m), signal_mps_(blast.signal_mps) {
    // The solver grows a smaller one to this, and weakens it as its cross-section.
    const float radius_m = std::max(blast.radius_m, 0.75f * cell_m_);
    square_m2_ = 1.2f * radius_m * radius_m + cell_m_ * cell_m_;
    const float ratio = blast.radius_m * radius_m / square_m2_;
    scale_mps_ = 35.0f / 32 * blast.speed_mps * ratio * ratio;
    reach_m_ = 2 * std::sqrt(square_m2_);
    lasts_s_ = std::min(reach_m_ / signal_mps_, kLongestS);
    if (const float length_m = Length(blast.axis_m); length_m > 0) MakePuff(blast, length_m);
  }

  // Beyond these it is 0. The tiles have the rest, which is slower.
  float reach_m() const { return reach_m_; }
  float lasts_s() const { return lasts_s_; }
  float peak_mps() const { return puff_ ? scale_mps_ : 1.54f * scale_mps_; }

  // The offset is from the blast's position, and has that length.
  float OutwardAt(const Vec3f& offset_m, float distance_m, float seconds) const {
    if (!puff_) return OutwardAt(distance_m, seconds);
    if (seconds <= 0 || seconds >= lasts_s_) return 0;
    const float along_m = Dot(offset_m, axis_);
    const Vec3f own{Length(offset_m - axis_ * along_m), 0, along_m - puff_->half_size.z};
    const float inside =
        Clamp(0.5f + (growth_m_ - puff_->Distance(own)) / (2 * cell_m_), 0.0f, 1.0f);
    // Within a cell of the position, the ways outward cancel.
    return scale_mps_ * inside * std::min(distance_m / cell_m_, 1.0f) *
           std::min({seconds / kRiseS, 1.0f, 1.5f - 1.5f * seconds / lasts_s_});
  }

  // Of a round one.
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
  void MakePuff(const BlastCause& blast, float length_m) {
    puff_ = blast.cone ? Shape::Cone(blast.radius_m, length_m)
                       : Shape::Capsule(blast.radius_m, length_m);
    axis_ = blast.axis_m / length_m;
    const float least_m = blast.cone ? std::min(blast.radius_m, length_m) / 2 : blast.radius_m;
    growth_m_ = std::max(0.75f * cell_m_ - least_m, 0.0f);
    const float share = least_m / (least_m + growth_m_);
    scale_mps_ = blast.speed_mps * share * share;
    reach_m_ = length_m + blast.radius_m + growth_m_ + 2 * cell_m_;
    lasts_s_ = std::min((least_m + growth_m_) / signal_mps_, kLongestS);
  }

  std::optional<Shape> puff_;
  Vec3f axis_;
  float growth_m_ = 0;
  float cell_m_, signal_mps_, square_m2_, scale_mps_, reach_m_, lasts_s_;
};

}  // namespace leeward
