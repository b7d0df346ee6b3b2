// The merge: how one cell B gathers from its neighbours A. docs/wind.md derives it.
//
// Bricks and explicit connections both use this one class. Lengths are in cells, so that
// k = dt / (h V), and n points from A into B.
#pragma once

#include "kernels/math/blend.h"

namespace leeward {

// What is the same for every cell in a step.
struct StepConstants {
  float dt_s = 0;
  float dt_per_cell = 0;  // dt / h
  float signal_mps = 0;   // c
  // The shares of the way to their targets that gusts and twists go in this step.
  float gust_relax = 0;
  float twist_relax = 0;
  float half_angle_per_curl = 0;  // From a curl in m/s a cell to half the twist's angle.
  // A change of weather: open air loses the share `fade` of its velocity, and gains this at 10 m.
  Vec3f wind_change_mps;
  float fade = 0;
  Shf ambient_intensity;
};

// θ, the share of full upwind damping that air at rest gets. With all of it, air flows like syrup.
inline constexpr float kLeastDamping = 0.02f;

// The ambient wind at a cell, over that at 10 m: along it, and to its left.
template <class T>
struct Exposed {
  T along, left;

  LW_INLINE Vec3<T> Of(const Vec3f& wind) const {
    return {along * wind.x - left * wind.y, along * wind.y + left * wind.x, along * wind.z};
  }
  // The share of the weather's mean square gust that reaches the cell.
  LW_INLINE T GustShare() const { return Min(along * along + left * left, T(1.0f)); }
};

// s: the speed of the air through a face, from A into B. `speed_sum` is a + b.
template <class T>
LW_INLINE T SpeedThrough(const T& speed_sum, const T& density_a, const T& density_b, float c) {
  return 0.5f * speed_sum + c * ((density_a - density_b) / (density_a + density_b));
}

// A brick's face. The products with its normal's zeros are left out at compile time.
template <int kAxis, int kSign>
struct AxisNormal {
  template <class T>
  LW_INLINE T Along(const Vec3<T>& v) const {
    return kSign > 0 ? v[kAxis] : -v[kAxis];
  }
  // sum += s n
  template <class T>
  LW_INLINE void AddTo(Vec3<T>& sum, const T& s) const {
    sum[kAxis] = kSign > 0 ? sum[kAxis] + s : sum[kAxis] - s;
  }
  // sum += v × n
  template <class T>
  LW_INLINE void AddCrossTo(Vec3<T>& sum, const Vec3<T>& v) const {
    AxisNormal<(kAxis + 1) % 3, kSign>().AddTo(sum, v[(kAxis + 2) % 3]);
    AxisNormal<(kAxis + 2) % 3, -kSign>().AddTo(sum, v[(kAxis + 1) % 3]);
  }
};

template <class T>
struct AnyNormal {
  Vec3<T> n;

  LW_INLINE T Along(const Vec3<T>& v) const { return Dot(n, v); }
  LW_INLINE void AddTo(Vec3<T>& sum, const T& s) const { sum += n * s; }
  LW_INLINE void AddCrossTo(Vec3<T>& sum, const Vec3<T>& v) const { sum += Cross(v, n); }
};

template <class T>
class Merge {
 public:
  // `volume` is 0 for a solid cell, which has no connections and keeps its state.
  LW_INLINE Merge(const StepConstants& step, const Flow<T>& own, const T& volume)
      : step_(step),
        own_(own),
        per_volume_(1.0f / Max(volume, T(0.5f))),
        k_(step.dt_per_cell * per_volume_),
        blend_(own) {}

  // Takes in a neighbour that is already in B's chart. `least_damping` is kLeastDamping, or 1 on
  // the open boundary, where waves then leave without an echo.
  template <class Normal>
  LW_INLINE void Gather(const Flow<T>& other, const Normal& n, const T& area,
                        const T& least_damping) {
    const float c = step_.signal_mps;
    const T a = n.Along(other.velocity), b = n.Along(own_.velocity);
    const T density_sum = other.density + own_.density;
    const T density_step = other.density - own_.density;
    const T ks = k_ * area;

    blend_.Take(other, ks * SpeedThrough(a + b, other.density, own_.density, c));

    const T theta_c = Min(T(c), least_damping * c + Max(Abs(a), Abs(b)));
    n.AddTo(push_, ks * ((0.5f * c * c) * density_step + 0.25f * theta_c * density_sum * (a - b)));
    n.AddTo(wall_, area);
    n.AddCrossTo(twice_curl_, (other.velocity - own_.velocity) * area);
  }

  // Exchanges the turbulent stress `coefficient` |δ| δ with a neighbour above or below. The speed
  // of that exchange is capped at c / 4, which keeps it stable at any step that is stable without
  // it.
  LW_INLINE void Mix(const Flow<T>& other, const T& area, const T& coefficient) {
    const Vec3<T> difference = other.velocity - own_.velocity;
    const T speed = Min(coefficient * Length(difference), T(0.25f * step_.signal_mps));
    push_ += difference * (k_ * area * speed * Min(other.density, own_.density));
  }

  // What the connections alone make of the cell.
  LW_INLINE Flow<T> Blended() const { return blend_.Result(); }

  // The cell's next state. `ambient` is the step's constants in the cell's chart, and `kick_mps`
  // any other change of velocity.
  LW_INLINE Flow<T> Finish(const T& drag, const T& gust_share, const Sh<T>& ambient,
                           const Vec3<T>& kick_mps) const {
    Flow<T> next = Blended();
    const T kept = Select(gust_share > T(0.0f), T(1 - step_.fade), T(1.0f));
    next.velocity = next.velocity * kept + push_ * (1.0f / next.density) + kick_mps;
    next.velocity = SlowedByWalls(next.velocity, drag);

    next.intensity = next.intensity * T(1 - step_.gust_relax);
    next.intensity.AddScaled(ambient, step_.gust_relax * gust_share);

    Vec3<T> swirl = twice_curl_ * (0.5f * step_.half_angle_per_curl * per_volume_);
    swirl = swirl * (kLongestTwist / Max(Length(swirl), T(kLongestTwist)));
    next.twist += (swirl - next.twist) * T(step_.twist_relax);
    return next;
  }

 private:
  // A closed surface's area vectors sum to 0, so W = Σ S n is that of the cell's walls.
  LW_INLINE Vec3<T> SlowedByWalls(const Vec3<T>& velocity, const T& drag) const {
    const float c = step_.signal_mps;
    const Vec3<T> normal = Normalized(wall_);
    const T into = Dot(velocity, normal);
    const T rate = k_ * Dot(wall_, normal) * Min(T(c), kLeastDamping * c + Abs(into));
    return (velocity - normal * (into * Min(rate, T(1.0f)))) *
           (1.0f / (1.0f + k_ * drag * Length(own_.velocity)));
  }

  const StepConstants& step_;
  const Flow<T>& own_;
  T per_volume_, k_;

  FlowBlend<T> blend_;
  Vec3<T> push_, wall_, twice_curl_;
};

// The square of a cell's speed, or infinity if its state is unsound.
template <class T>
LW_INLINE T SpeedSquared(const Flow<T>& flow) {
  const T infinity(__builtin_huge_valf());
  const T square = Dot(flow.velocity, flow.velocity);
  const T sound = Select(square + flow.intensity.c[0] + flow.density < infinity, square, infinity);
  return Select(flow.density > T(0.0f), sound, infinity);
}

}  // namespace leeward
