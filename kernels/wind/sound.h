// The two passes that keep the pace of sound. Mass moves with the old velocities, and then the
// velocities are pushed by the new density: the forward-backward scheme, as in Wicker and
// Skamarock, "Time-splitting methods for elastic models using forward time schemes", 2002.
#pragma once

#include "kernels/wind/neighborhood.h"

namespace leeward {

// β and θ: the shares of full upwind damping that a face's mass and its pressure get. With all of
// it, air flows like syrup. The open boundary has all, so that waves leave with no echo.
inline constexpr float kMassDamping = 0.3f;
inline constexpr float kLeastDamping = 0.005f, kMostDamping = 0.3f;
inline constexpr float kShockDamping =
    0.1f;  // θ c grows by this share of the speed at which cells close.

// It also grows by this times the speed at which the two cells swell or shrink. Without that, a
// blast would leave velocities that alternate from cell to cell, which no pressure undoes.
inline constexpr float kSwellDamping = 1;

// The pressure leads the density by this share of its last change. That damps sound, and leaves a
// steady flow alone (Skamarock and Klemp, 1992).
inline constexpr float kPressureLead = 0.3f;

// Air leaves ground that falls away more steeply than this sine, about 15 degrees. That starts in a
// layer far thinner than a cell, so a drag of this coefficient, on the excess, stands for it.
inline constexpr float kSeparatingSlope = 0.25f, kSeparationDrag = 2;

// What is the same for every cell in a pair of steps.
struct Pace {
  float pair_s = 0;
  float pair_per_cell = 0;  // Over h.
  float signal_mps = 0;     // c
};

// Open air loses the share `fade` of its velocity, and gains `wind_mps` at 10 m.
struct WeatherChange {
  Vec3f wind_mps;
  float fade = 0;

  template <class T>
  LW_INLINE Vec3<T> Of(const Vec3<T>& velocity, const Exposed<T>& exposed,
                       const Vec3<T>& gain_mps) const {
    return velocity * Select(exposed.GustShare() > T(0.0f), T(1 - fade), T(1.0f)) + gain_mps;
  }
};

// m: the mass that goes from A into B, for a unit of area and time. `speed_sum` is a + b.
template <class T>
LW_INLINE T MassFlux(const T& speed_sum, const T& density_a, const T& density_b, const T& beta_c) {
  return 0.5f * (speed_sum * Select(speed_sum > T(0.0f), density_a, density_b) +
                 beta_c * (density_a - density_b));
}

// What is on the two sides of a face, in B's chart.
template <class T>
struct Crossing {
  Vec3<T> velocity;  // A's.
  T density;         // A's.
  T a, b;            // The velocities along the normal.
  T mass;            // m, times the area.
};

// Reads densities and velocities.
struct Stream {
  float signal_mps;
  View<const float> densities, velocities;

  template <class Face, class T>
  LW_INLINE Crossing<T> At(const Face& face, const T& own_density,
                           const Vec3<T>& own_velocity) const {
    Vec3<T> velocity = face.Turned(ReadVector(face.beyond, velocities));
    const T density = ReadScalar(face.beyond, densities);
    const T a = face.normal.Along(velocity), b = face.normal.Along(own_velocity);
    const T beta_c = Select(face.on_boundary(), T(signal_mps), T(kMassDamping * signal_mps));
    return {velocity, density, a, b, face.area() * MassFlux(a + b, density, own_density, beta_c)};
  }
};

// The density step. What one cell loses another gains. Its peak is infinite if a cell is unsound.
struct MoveMass {
  Pace pace;
  Stream stream;
  View<float> next;

  template <class Cell, class T = typename Cell::T>
  LW_INLINE Tally<T> Run(const Cell& cell) const {
    const T density = ReadScalar(cell.own, stream.densities);
    Vec3<T> velocity = ReadVector(cell.own, stream.velocities);
    T gained(0.0f);
    cell.ForEachFace(
        [&](const auto& face) { gained = gained + stream.At(face, density, velocity).mass; });
    // As an increment, it loses nothing to rounding in a steady flow.
    const T moved = density + pace.pair_per_cell * gained / Max(cell.volume(), T(0.5f));
    cell.own.Write(next, 1, 0, moved);
    return {Select(moved > T(0.0f), IfFinite(T(0.0f), moved), T(__builtin_huge_valf()))};
  }

  template <class Cells>
  LW_INLINE void Keep(const Cells& cells) const {
    cells.Write(next, 1, 0, ReadScalar(cells, stream.densities));
  }
};

// The velocity step. Its peak is the largest squared speed.
struct MoveMomentum {
  Pace pace;
  Stream stream;  // As the density step had it.
  View<const float> densities;
  View<const float> forces;  // The last merge's.
  WeatherChange weather;
  Exposures exposure;
  View<float> next;

  template <class Cell, class T = typename Cell::T>
  LW_INLINE Tally<T> Run(const Cell& cell) const {
    const float c = pace.signal_mps;
    const T old_density = ReadScalar(cell.own, stream.densities);
    const T density = ReadScalar(cell.own, densities);
    Vec3<T> velocity = ReadVector(cell.own, stream.velocities);
    Vec3<T> force = ReadVector(cell.own, forces), wall, offsets;
    const T led = density + kPressureLead * (density - old_density);
    const T swell = Abs(density - old_density);
    const float per_pair = kSwellDamping / Max(pace.pair_per_cell, 1e-9f);
    T mass_in(0.0f), total_area(0.0f);
    cell.ForEachFace([&](const auto& face) {
      Crossing<T> other = stream.At(face, old_density, velocity);
      // The translations' blend by mass, which keeps momentum.
      const T in = Max(other.mass, T(0.0f));
      force += (other.velocity - velocity) * in;
      mass_in = mass_in + in;

      const T area = face.area(), beyond = ReadScalar(face.beyond, densities);
      const T closing = other.a - other.b;
      const T swelling = (Abs(beyond - other.density) + swell) * per_pair;
      const T theta_c = Select(
          face.on_boundary(), T(c),
          Min(kLeastDamping * c + kShockDamping * Abs(closing) + swelling, T(kMostDamping * c)));
      face.normal.AddTo(
          force,
          (0.5f * area) * ((c * c) * (beyond + kPressureLead * (beyond - other.density) - led) +
                           theta_c * Min(beyond, density) * closing));
      face.normal.AddTo(wall, area);
      if constexpr (!Cell::kInBrick) {
        offsets += face.Vector(kLinkOffset) * area;
        total_area = total_area + area;
      }
    });

    // More can come in than the cell holds only if a blast came after the density step.
    const T volume = cell.volume();
    const T mass = Max(density * Max(volume, T(0.5f)), pace.pair_per_cell * mass_in);
    const Exposed<T> exposed = exposure.Of(cell.own);
    Vec3<T> moved = weather.Of(velocity, exposed, cell.FromWorld(exposed.Of(weather.wind_mps))) +
                    force * (pace.pair_per_cell / mass);
    if constexpr (!Cell::kInBrick) moved += offsets * (pace.pair_s / Max(total_area, T(1e-9f)));
    if (Cell::Lanes::Any(Dot(wall, wall) + cell.drag() > T(0.0f)))
      moved = SlowedByWalls(cell, moved, velocity, wall, exposed.GustShare());
    WriteVector(cell.own, next, Select(volume > T(0.0f), moved, velocity));
    return {Select(volume > T(0.0f), IfFinite(Dot(moved, moved), T(0.0f)), T(0.0f))};
  }

  template <class Cells>
  LW_INLINE void Keep(const Cells& cells) const {
    WriteVector(cells, next, ReadVector(cells, stream.velocities));
  }

  // A closed surface's area vectors sum to 0, so W = Σ S n is that of the cell's walls.
  template <class Cell, class T>
  LW_INLINE Vec3<T> SlowedByWalls(const Cell& cell, const Vec3<T>& moved, const Vec3<T>& old,
                                  const Vec3<T>& wall, const T& exposure) const {
    const float c = pace.signal_mps;
    const T zero(0.0f), k = pace.pair_per_cell / Max(cell.volume(), T(0.5f));
    const T area = Length(wall), speed = Length(old);
    Vec3<T> normal = wall * (1.0f / Max(area, T(1e-18f)));
    const T into = Dot(moved, normal);
    const T rate = k * area * Min(T(c), kLeastDamping * c + Abs(into));

    Vec3<T> up = cell.FromWorld(Vec3<T>{zero, zero, T(1.0f)});
    const T leaving = Dot(wall, up) * Dot(old, up) - Dot(wall, old);
    const T separating = Select(exposure * cell.drag() > zero,
                                Max(leaving - kSeparatingSlope * area * speed, zero), zero);
    return (moved - normal * (into * Min(rate, T(1.0f)))) *
           (1.0f / (1.0f + k * (cell.drag() * speed + kSeparationDrag * separating)));
  }
};

}  // namespace leeward
