// Kernels that set, exchange and weigh the cells' states.
#pragma once

#include "kernels/graph/link_table.h"
#include "kernels/wind/cell_access.h"
#include "kernels/wind/merge.h"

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

// An item is a cell.
struct FillWithOutside {
  Outside outside;
  Exposures exposure;
  Charts charts;
  View<float> state;

  template <class L>
  LW_INLINE void Run(int64_t cell) const {
    const AdjacentCells<L> cells{cell};
    WriteFlow(cells, state, charts.FromWorld<L>(cells, outside.At(exposure.Of<L>(cell))));
  }
};

// An item is a cell. Makes a flow that developed in one weather the start for another: what the
// terrain had added to the undisturbed flow is scaled, as incompressible flow scales with speed.
struct ScaleToWeather {
  Outside from, to;
  float scale;
  float density_scale;
  Exposures exposure;
  Charts charts;
  View<float> state;

  template <class L>
  LW_INLINE void Run(int64_t cell) const {
    using T = typename L::Float;
    const AdjacentCells<L> cells{cell};
    FlowOf<L> old = charts.ToWorld<L>(cells, ReadFlow<L>(cells, state));
    FlowOf<L> was = from.At(exposure.Of<L>(cell));
    FlowOf<L> flow = to.At(exposure.Of<L>(cell));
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

// An item is a boundary cell, which takes the outside flow again. The merge conserves 4D volume
// everywhere, so what such a cell had gained has left the world, and what it had lost has entered.
// Returns the largest squared speed, and those two amounts.
struct ExchangeAtBoundary {
  Outside outside;
  View<const CellIndex> boundary;
  View<const float> fields;
  View<const PlacedPatch> patches;
  Charts charts;
  View<float> state;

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
    const T added =
        field(kBoundaryVolume) * (flow.density - cells.ReadOwn(state, kFlowChannels, kDensity));
    WriteFlow(cells, state, charts.FromWorld<L>(cells, flow));
    return {SpeedSquared(flow), Max(added, T(0.0f)), Max(-added, T(0.0f))};
  }
};

// An item is a cell. Returns the largest squared speed, and as `gained` the sum of V (ρ - 1), which
// floats hold far better than they would V ρ.
struct WeighCells {
  View<const Brick> bricks;
  View<const BrickShape> shapes;
  View<const float> state;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t cell) const {
    const BrickShape& shape = shapes[bricks[cell / kBrickCells].shape];
    FlowOf<L> flow = ReadFlow<L>(AdjacentCells<L>{cell}, state);
    return {SpeedSquared(flow), L::Load(shape.volume + cell % kBrickCells) * (flow.density - 1.0f)};
  }
};

}  // namespace leeward
