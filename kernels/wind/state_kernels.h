// Kernels that set, exchange and weigh the cells' states.
#pragma once

#include "kernels/graph/link_table.h"
#include "kernels/math/blend.h"
#include "kernels/wind/sound.h"

namespace leeward {

// The undisturbed flow.
struct Outside {
  Vec3f wind_mps;  // At 10 m.
  Shf intensity;

  template <class T>
  LW_INLINE Flow<T> At(const Exposed<T>& exposed) const {
    return {exposed.Of(wind_mps), {}, Broadcast<T>(intensity) * exposed.GustShare(), T(1.0f)};
  }
};

// An item is a slot.
struct FillWithOutside {
  Outside outside;
  Exposures exposure;
  Charts charts;
  FlowPlanes<float> state;

  template <class L>
  LW_INLINE void Run(int64_t cell) const {
    const AdjacentCells<L> cells{cell};
    WriteFlow(cells, state, charts.FromWorld<L>(cells, outside.At(exposure.Of(cells))));
  }
};

// An item is a slot. Makes a flow that developed in one weather the start for another: what the
// terrain had added to the undisturbed flow is scaled, as incompressible flow scales with speed.
struct ScaleToWeather {
  Outside from, to;
  float scale;
  float density_scale;
  Exposures exposure;
  Charts charts;
  FlowPlanes<float> state;

  template <class L>
  LW_INLINE void Run(int64_t cell) const {
    using T = typename L::Float;
    const AdjacentCells<L> cells{cell};
    FlowOf<L> old = charts.ToWorld<L>(cells, ReadFlow<L>(cells, state));
    FlowOf<L> was = from.At(exposure.Of(cells));
    FlowOf<L> flow = to.At(exposure.Of(cells));
    flow.velocity += (old.velocity - was.velocity) * T(scale);
    flow.twist =
        old.twist * (scale * kLongestTwist / Max(Length(old.twist) * scale, T(kLongestTwist)));
    flow.intensity.AddScaled(old.intensity, T(scale * scale));
    flow.intensity.AddScaled(was.intensity, T(-scale * scale));
    flow.intensity.c[0] = Max(flow.intensity.c[0], T(0.0f));
    flow.density = Clamp(1.0f + (old.density - 1.0f) * density_scale, T(0.5f), T(2.0f));
    WriteFlow(cells, state, charts.FromWorld<L>(cells, flow));
  }
};

// An item is a slot. A change of weather that cannot wait for the velocity step.
struct ChangeWeather {
  WeatherChange weather;
  RunShapes shapes;
  Exposures exposure;
  Charts charts;
  View<float> velocities;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t slot) const {
    using T = typename L::Float;
    const AdjacentCells<L> cells{slot};
    const Exposed<T> exposed = exposure.Of(cells);
    const auto air = shapes.Volume<L>(slot) > T(0.0f);
    Vec3<T> old = ReadVector(cells, velocities);
    Vec3<T> changed =
        weather.Of(old, exposed, charts.FromWorld<L>(cells, exposed.Of(weather.wind_mps)));
    WriteVector(cells, velocities, Select(air, changed, old));
    return {Select(air, Dot(changed, changed), T(0.0f))};
  }
};

enum BoundaryField {
  kBoundaryVolume,
  kBoundaryExposure,
  kBoundaryVeer,
  kBoundaryPlace,
  kBoundaryFields = 6
};

// A BoundaryPatch, in cells from the centre of the grid's first cell.
struct PlacedPatch {
  Vec3f position;
  float radius;
  Vec3f velocity_mps;
  float density;
};

// An item is a boundary cell, whose `planes` take the outside flow again. A step conserves 4D
// volume everywhere, so what such a cell had gained has left the world, and what it had lost has
// entered. Returns the largest squared speed, and those two amounts.
struct ExchangeAtBoundary {
  Outside outside;
  PlaneSet planes;
  View<const Slot> boundary;
  View<const float> fields;
  View<const PlacedPatch> patches;
  Charts charts;
  FlowPlanes<float> state;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t entry) const {
    using T = typename L::Float;
    const auto field = [&](int index) {
      return Load<L>(fields, GroupOffset(entry, kBoundaryFields, index));
    };
    Flow<T> flow = outside.At(Exposed<T>{field(kBoundaryExposure), field(kBoundaryVeer)});
    // Where patches overlap, the later one covers the earlier.
    Vec3<T> extra;
    for (int i = 0; i < patches.size(); ++i) {
      const PlacedPatch& patch = patches[i];
      const Vec3<T> place{field(kBoundaryPlace), field(kBoundaryPlace + 1),
                          field(kBoundaryPlace + 2)};
      const T distance = Length(place - Broadcast<T>(patch.position));
      const T share = Clamp(0.5f + patch.radius - distance, T(0.0f), T(1.0f));
      extra += (Broadcast<T>(patch.velocity_mps) - extra) * share;
      flow.density = flow.density + (patch.density - flow.density) * share;
    }
    flow.velocity += extra;

    const ListedCells<L> cells(boundary, entry);
    T added(0.0f);
    if (HasChannel(planes, kDensity))
      added = field(kBoundaryVolume) * (flow.density - ReadScalar(cells, state[kDensities]));
    WriteFlow(cells, state, charts.FromWorld<L>(cells, flow), planes);
    return {SpeedSquared(flow), Max(added, T(0.0f)), Max(-added, T(0.0f))};
  }
};

// An item is a slot. Returns the largest squared speed, and as `gained` the sum of V (ρ - 1), which
// floats hold far better than they would V ρ.
struct SumMass {
  RunShapes shapes;
  FlowPlanes<const float> state;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t cell) const {
    FlowOf<L> flow = ReadFlow<L>(AdjacentCells<L>{cell}, state);
    const auto volume = shapes.Volume<L>(cell), square = SpeedSquared(flow);
    const typename L::Float zero(0.0f);
    // A ghost's speed sets no step, but it must be finite.
    return {Select(volume > zero, square, IfFinite(zero, square)), volume * (flow.density - 1.0f)};
  }
};

}  // namespace leeward
