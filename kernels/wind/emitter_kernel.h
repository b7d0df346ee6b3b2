// Injection inside the world: emitters and drains, over the bricks that they touch.
#pragma once

#include "kernels/wind/cell_access.h"
#include "kernels/wind/emitter.h"

namespace leeward {

// An emitter as one level sees it. Lengths are in cells.
struct PlacedEmitter {
  // From 1 inside the shape to 0 outside, over a soft edge one cell wide. `offset` is from the
  // emitter's position.
  template <class T>
  LW_INLINE T Inside(const Vec3<T>& offset) const {
    const Vec3<T> own{Dot(offset, Broadcast<T>(axes[0])) - centre.x,
                      Dot(offset, Broadcast<T>(axes[1])) - centre.y,
                      Dot(offset, Broadcast<T>(axes[2])) - centre.z};
    return Clamp(0.5f + growth - shape.Distance(own), T(0.0f), T(1.0f));
  }

  EmitterKind kind;
  Shape shape;
  Vec3f axes[3];  // The shape's.
  Vec3f centre;   // The shape's, from the position and along its own axes.
  Vec3f direction;
  // A shape too thin to hold a cell's centre is grown, and made weaker. `growth` is what its
  // `shape` does not have of that.
  float growth, strength;
  float reach;               // Half its least width, once grown.
  float rim;                 // How far from its middle a source or a vortex has its full speed.
  float surface_per_volume;  // Once grown.
  float speed_mps;
  Vec3f velocity_mps;
  float steps;   // How many steps' worth a collider or an actuator acts for.
  Vec3f spin;    // In m/s a cell.
  float thrust;  // An actuator's acceleration of a whole cell that is inside it, times h, in m²/s².
};

// Rows are a brick's 64 runs of cells along x. Bit y + 8 z stands for one.
struct EmitterInBrick {
  uint64_t rows;   // Those that it can reach.
  Vec3f position;  // From the centre of the brick's first cell.
  int32_t emitter;
  int32_t reached;  // Its plane of the cells that its air reaches, or -1 if that is all of them.
};

struct TouchedBrick {
  uint64_t rows;
  int32_t brick;
  int32_t first_entry, end_entry;
};

// An item is a cell of a touched brick. Returns the largest squared speed, and the 4D volume that
// was added and destroyed.
struct ApplyEmitters {
  float dt_per_cell;
  float max_push_mps;
  View<const TouchedBrick> touched;
  View<const EmitterInBrick> entries;
  View<const PlacedEmitter> emitters;
  View<const float> reached;
  View<const int32_t> runs;
  RunShapes shapes;
  Charts charts;
  FlowPlanes<float> state;
  float feed_steps = 1;  // How many steps' worth sources and drains change the density for.

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const TouchedBrick& at = touched[item / kBrickCells];
    const int in_brick = static_cast<int>(item & (kBrickCells - 1));
    const uint64_t rows = uint64_t{L::kWidth > kBrickSide ? 3 : 1} << (in_brick / kBrickSide);
    if (L::kWidth > 1 && in_brick == 0) Prefetch<L>(item / kBrickCells + 1);
    if ((at.rows & rows) == 0) return {};
    const AdjacentCells<L> cells{SlotOf(runs, at.brick * kBrickCells + in_brick)};
    const T volume = shapes.Volume<L>(cells.first);
    if (!L::Any(volume > T(0.0f))) return {};
    const auto coordinate = [&](int axis) {
      return L::Generate([&](int lane) { return static_cast<float>(PlaceInBrick(lane)[axis]); }) +
             static_cast<float>(PlaceInBrick(in_brick)[axis]);
    };
    const Vec3<T> place{coordinate(0), coordinate(1), coordinate(2)};

    FlowOf<L> flow;
    ForEachPushedChannel(
        flow, [&](int channel, T& value) { value = ReadChannel(cells, state, channel); });
    const Vec3<T> in_chart = flow.velocity;
    if (!charts.planes.empty()) flow.velocity = Rotate(charts.Of<L>(cells), in_chart);
    Tally<T> tally;
    T pushed(0.0f);
    for (int i = at.first_entry; i < at.end_entry; ++i) {
      const EmitterInBrick& entry = entries[i];
      if ((entry.rows & rows) == 0) continue;
      const PlacedEmitter& emitter = emitters[entry.emitter];
      const Vec3<T> offset = place - Broadcast<T>(entry.position);
      T share = Select(volume > T(0.0f), emitter.Inside(offset) * emitter.strength, T(0.0f));
      if (entry.reached >= 0)
        share = share * Load<L>(reached, int64_t{entry.reached} * kBrickCells + in_brick);
      if (!L::Any(share > T(0.0f))) continue;
      pushed = Max(pushed, share);
      const T density = flow.density;
      Apply(emitter, offset, share, volume, flow);
      const T added = volume * (flow.density - density);
      tally.gained = tally.gained + Max(added, T(0.0f));
      tally.lost = tally.lost + Max(-added, T(0.0f));
    }
    if (!L::Any(pushed > T(0.0f))) return {};
    if (!charts.planes.empty()) {
      flow.velocity =
          Select(pushed > T(0.0f), Rotate(Conjugate(charts.Of<L>(cells)), flow.velocity), in_chart);
    }
    ForEachPushedChannel(
        flow, [&](int channel, T& value) { WriteChannel(cells, state, channel, value); });
    tally.peak = Select(pushed > T(0.0f), SpeedSquared(flow), T(0.0f));
    return tally;
  }

  // A processor cannot foresee which rows of which brick come next.
  template <class L>
  LW_INLINE void Prefetch(int64_t next) const {
    if (next >= touched.size()) return;
    const TouchedBrick& at = touched[next];
    Flowf unused;
    for (int first = 0; first < kBrickCells; first += kRunCells) {
      if ((at.rows >> (first / kBrickSide) & 3) == 0) continue;
      ForEachPushedChannel(unused, [&](int channel, float) {
        const auto [plane, index] = PlaceOfChannel(channel);
        const Slot slot = SlotOf(runs, at.brick * kBrickCells + first);
        L::Prefetch(state[plane].At(PlaneOffset(slot, ChannelsIn(plane), index), 1));
      });
    }
  }

  // Emitters read and change only these. Of them, only the velocity depends on the chart.
  template <class T, class Use>
  LW_INLINE static void ForEachPushedChannel(Flow<T>& flow, const Use& use) {
    use(kVelocity, flow.velocity.x);
    use(kVelocity + 1, flow.velocity.y);
    use(kVelocity + 2, flow.velocity.z);
    use(kIntensity, flow.intensity.c[0]);
    use(kDensity, flow.density);
  }

  template <class T>
  LW_INLINE void Apply(const PlacedEmitter& emitter, const Vec3<T>& offset, const T& share,
                       const T& volume, Flow<T>& flow) const {
    const float speed = emitter.speed_mps;
    const Vec3<T> axis = Broadcast<T>(emitter.direction);
    // A source or a vortex is still at its middle, and has its full speed at its rim.
    const auto drive_from_middle = [&](const Vec3<T>& lever) {
      const T target = speed * Min(Length(lever) * (1 / emitter.rim), T(1.0f));
      Drive(Normalized(lever), target, Grip(emitter, Abs(speed), share, flow), flow);
    };
    switch (emitter.kind) {
      case EmitterKind::kDirectional:
        return Drive(axis, T(speed), Grip(emitter, Abs(speed), share, flow), flow);
      case EmitterKind::kRadial:
        drive_from_middle(offset);
        return Feed(speed * emitter.surface_per_volume * feed_steps * dt_per_cell * share, flow);
      case EmitterKind::kVortex:
        return drive_from_middle(Cross(axis, offset));
      case EmitterKind::kDrain:
        return Feed(-speed * emitter.surface_per_volume * feed_steps * dt_per_cell * share, flow);
      case EmitterKind::kWake: {
        const Vec3<T> slip = SlipAt(emitter, offset, flow);
        const T grip = Grip(emitter, Length(emitter.velocity_mps), share, flow);
        flow.velocity += slip * grip;
        return Stir(0.1f * grip * Dot(slip, slip), flow);
      }
      case EmitterKind::kCollider: {
        // All that it covers moves with it. Its soft edge, and one that is smaller than a cell,
        // only drag, as a screen of that cover would.
        const Vec3<T> slip = SlipAt(emitter, offset, flow);
        const T open = Max(1.0f - share, T(1e-3f));
        const T rate = (Length(slip) + 0.01f) * (dt_per_cell * emitter.steps) * share *
                       Footing(flow) / (open * open);
        flow.velocity += slip * (rate / (1.0f + rate));
        return;
      }
      case EmitterKind::kActuator:
        return Accelerate(
            axis, emitter.thrust * dt_per_cell * share / Max(volume * flow.density, T(0.01f)),
            flow);
      case EmitterKind::kDetail:
        return;
      case EmitterKind::kBlast: {
        // It raises the outward speed to its own, so blasts in one place do not add up.
        const Vec3<T> outward = Normalized(offset);
        const T gain = share * Max(speed - Dot(flow.velocity, outward), T(0.0f)) * Footing(flow);
        flow.velocity += outward * gain;
        return Stir(0.02f * gain * gain, flow);
      }
    }
  }

  template <class T>
  LW_INLINE static Vec3<T> SlipAt(const PlacedEmitter& emitter, const Vec3<T>& offset,
                                  const Flow<T>& flow) {
    return Broadcast<T>(emitter.velocity_mps) + Cross(Broadcast<T>(emitter.spin), offset) -
           flow.velocity;
  }

  // Stops where the air would pass the fastest push, or its own speed if that is the greater.
  template <class T>
  LW_INLINE void Accelerate(const Vec3<T>& along, const T& gain, Flow<T>& flow) const {
    const T speed = Dot(flow.velocity, along);
    const T spare = Max(max_push_mps * max_push_mps - Dot(flow.velocity, flow.velocity), T(0.0f));
    const T most = Max(Sqrt(speed * speed + spare) - speed, T(0.0f));
    flow.velocity += along * (Min(gain, most) * Footing(flow));
  }

  // The share of the way to its target that the air goes in this step. Air that crosses the shape
  // gets all but a few percent of the way.
  template <class T>
  LW_INLINE T Grip(const PlacedEmitter& emitter, float speed, const T& share,
                   const Flow<T>& flow) const {
    const T rate =
        (speed + Length(flow.velocity)) * (4 * dt_per_cell / emitter.reach) * share * Footing(flow);
    return rate / (1.0f + rate);
  }

  // Pushes fade out toward densities of 0.5 and 2, or a fan in a dead end would make a vacuum.
  template <class T>
  LW_INLINE static T Footing(const Flow<T>& flow) {
    return Clamp(Min(4.0f * (flow.density - 0.5f), 2.0f * (2.0f - flow.density)), T(0.0f), T(1.0f));
  }

  template <class T>
  LW_INLINE static void Drive(const Vec3<T>& along, const T& target, const T& grip, Flow<T>& flow) {
    flow.velocity += along * (grip * (target - Dot(flow.velocity, along)));
  }

  // Sources and drains go at most a quarter of the way to those densities in a step.
  template <class T>
  LW_INLINE static void Feed(const T& wanted, Flow<T>& flow) {
    flow.density = flow.density + Clamp(wanted, Min(0.25f * (0.5f - flow.density), T(0.0f)),
                                        Max(0.25f * (2.0f - flow.density), T(0.0f)));
  }

  template <class T>
  LW_INLINE static void Stir(const T& mean_square, Flow<T>& flow) {
    flow.intensity.c[0] = flow.intensity.c[0] + mean_square * (1 / kShConstant);
  }
};

}  // namespace leeward
