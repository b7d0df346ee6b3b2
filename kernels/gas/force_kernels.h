// Burning, cooling, buoyancy and vorticity confinement (Fedkiw, Stam and Jensen, 2001).
#pragma once

#include "kernels/gas/advect_kernels.h"
#include "kernels/grid/wall_kernels.h"
#include "kernels/volume/fields.h"

namespace leeward::gas {

// The heat is the temperature over the air's, in kelvin.
enum ScalarPlane { kSmoke, kHeat, kFuel, kScalarPlanes };

inline constexpr float kHottestK = 5000, kMostSmoke = 100;

struct React {
  grid::GridLayout shape;
  float ignition_k = 0, heat_per_fuel_k = 0, smoke_per_fuel = 0;
  // Shares in this step.
  float burnt = 0, smoke_kept = 1, heat_kept = 1;
  float kindled = 0;   // The most fuel that a burning neighbour sets off in this step.
  float radiated = 0;  // dt times the cooling by radiation, over T⁴ − T₀⁴.
  View<const CellEmitter> bodies;
  grid::In distances, open, earlier;  // The last holds the scalars of the step before.
  grid::Out scalars;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const auto load = [&](int plane) {
      return Max(Load<L>(scalars, item + plane * shape.floats), T(0.0f));
    };
    const Vec3<T> place = shape.PlaceOf<L>(item);
    T smoke = load(kSmoke) * smoke_kept, heat = load(kHeat), fuel = load(kFuel) * smoke_kept;
    T burning(0.0f);
    if (L::Any(fuel > T(0.0f))) {
      const T spread =
          Select(HottestBeside<L>(item) > T(ignition_k), Min(fuel * burnt, T(kindled)), T(0.0f));
      burning = Select(heat > T(ignition_k), fuel * burnt, spread);
    }
    fuel = fuel - burning;
    smoke = smoke + burning * smoke_per_fuel;
    // T⁴ − T₀⁴ is the heat times the factor below, which is taken from before the step.
    const T kelvin = heat + kAirK;
    heat = heat * heat_kept /
               (1.0f + radiated * (kelvin + kAirK) * (kelvin * kelvin + kAirK * kAirK)) +
           burning * heat_per_fuel_k;
    for (int i = 0; i < bodies.size(); ++i) {
      const CellEmitter& body = bodies[i];
      const T inside =
          Clamp(0.5f - body.Distance(place + Broadcast<T>(Vec3f{0.5f, 0.5f, 0.5f} - body.centre)),
                T(0.0f), T(1.0f));
      const T kept = body.kind == VolumeEmitterKind::kDrain ? 1.0f - inside : T(1.0f);
      smoke = Max(smoke * kept, inside * body.smoke);
      heat = Max(heat * kept, inside * body.heat_k);
      fuel = Max(fuel * kept, inside * body.fuel);
    }
    const T held = shape.Holds(place);
    const auto solid =
        (held > T(0.0f)) & (grid::CentreDistance<L>(shape, distances, item) < T(1e-30f));
    const auto store = [&](int plane, const T& value) {
      Store<L>(scalars, item + plane * shape.floats, Select(solid, T(kInSolid), value * held));
    };
    store(kSmoke, Min(smoke, T(kMostSmoke)));
    store(kHeat, Min(heat, T(kHottestK)));
    store(kFuel, fuel);
  }

  template <class L, class T = typename L::Float>
  LW_INLINE T HottestBeside(int64_t item) const {
    T hottest(0.0f);
    LW_UNROLL
    for (int side = 0; side < 6; ++side) {
      const int step = shape.Stride(side / 2);
      const T heat = Load<L>(earlier, item + kHeat * shape.floats + (side % 2 == 0 ? -step : step));
      hottest = Select(Load<L>(open, item + side / 2 * shape.floats + side % 2 * step) > T(0.0f),
                       Max(hottest, heat), hottest);
    }
    return hottest;
  }
};

struct FindPeak {
  grid::GridLayout shape;
  int plane = 0;
  grid::In scalars;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    return {Max(Load<L>(scalars, item + plane * shape.floats), typename L::Float(0.0f))};
  }
};

// At the centres. `size` gets its length.
struct FindCurl {
  grid::GridLayout shape;
  grid::In velocity;
  grid::Out curl, size;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const Vec3<T> place = shape.PlaceOf<L>(item);
    // Cells at the grid's edge have none: a ghost's velocity is not the flow's.
    const auto slope = [&](int of, int along) {
      const int step = shape.Stride(along);
      const T difference = grid::ComponentAt<L>(shape, velocity, of, grid::kCentres, item + step) -
                           grid::ComponentAt<L>(shape, velocity, of, grid::kCentres, item - step);
      return Select((place[along] > T(1.5f)) & (place[along] < T(shape.cells[along] - 0.5f)),
                    0.5f * difference, T(0.0f));
    };
    const Vec3<T> value =
        Vec3<T>{slope(2, 1) - slope(1, 2), slope(0, 2) - slope(2, 0), slope(1, 0) - slope(0, 1)} *
        shape.Holds(place);
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) Store<L>(curl, item + axis * shape.floats, value[axis]);
    Store<L>(size, item, Length(value));
  }
};

// Replaces the curl ω with N × ω, where N points toward a stronger curl. That spins vortices up.
//
// It makes up for what advection blurs, which grows with the speed, and it acts only where there is
// something to see. At full strength everywhere, it would stir still air for ever.
struct Confine {
  static constexpr float kFullSpeed = 12;

  grid::GridLayout shape;
  grid::In size, velocity, scalars;
  grid::Out curl;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    Vec3<T> toward, own;
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      toward[axis] =
          Load<L>(size, item + shape.Stride(axis)) - Load<L>(size, item - shape.Stride(axis));
      own[axis] = Load<L>(curl, item + axis * shape.floats);
    }
    const T seen = 4.0f * Load<L>(scalars, item + kSmoke * shape.floats) +
                   0.02f * Load<L>(scalars, item + kHeat * shape.floats);
    own = own * (Clamp(seen, T(0.0f), T(1.0f)) *
                 Min(Length(grid::VectorAt<L>(shape, velocity, grid::kCentres, item)) / kFullSpeed,
                     T(1.0f)));
    const Vec3<T> force =
        Cross(toward / (Length(toward) + 0.01f * Load<L>(size, item) + 1e-6f), own);
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) Store<L>(curl, item + axis * shape.floats, force[axis]);
  }
};

struct Accelerate {
  grid::GridLayout shape;
  float dt_s = 0;
  // Changes of velocity in this step: by gravity, for a unit of smoke, and for a unit of N × ω.
  float fall = 0, sinking = 0, confinement = 0;
  grid::In scalars, swirl;
  grid::Out velocity;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const Vec3<T> place = shape.PlaceOf<L>(item);
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int64_t face = item + axis * shape.floats;
      const int step = shape.Stride(axis);
      T value = Load<L>(velocity, face);
      if (confinement > 0)
        value = value + (confinement / 2) * (Load<L>(swirl, face) + Load<L>(swirl, face - step));
      if (axis == 2) {
        const auto mean = [&](int plane) {
          const int64_t at = item + plane * shape.floats;
          return 0.5f *
                 (Max(Load<L>(scalars, at), T(0.0f)) + Max(Load<L>(scalars, at - step), T(0.0f)));
        };
        // Hot air is lighter by ΔT / T.
        const T heat = mean(kHeat);
        value = value + fall * heat / (heat + kAirK) - sinking * mean(kSmoke);
      }
      // Air that is drawn in from outside pays for its speed with pressure, as Bernoulli says.
      // Otherwise a draught through the open sides would feed itself.
      const T inward = Select(place[axis] < T(1.5f), value,
                              Select(place[axis] > T(shape.cells[axis] + 0.5f), -value, T(0.0f)));
      Store<L>(velocity, face, value / (1.0f + (dt_s / 2) * Max(inward, T(0.0f))));
    }
  }
};

}  // namespace leeward::gas
