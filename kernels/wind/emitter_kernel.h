// Injection inside the world: emitters and drains, over the bricks that they touch.
#pragma once

#include "kernels/wind/cell_access.h"
#include "kernels/wind/emitter.h"
#include "kernels/wind/merge.h"

namespace leeward {

// An emitter as one brick sees it. Lengths are in cells.
struct PlacedEmitter {
  EmitterKind kind;
  ShapeKind shape;
  Vec3f position;         // From the centre of the brick's first cell.
  Vec3f direction, side;  // The x and y of a collider's box.
  float radius, length;
  Vec3f half_size;
  // A shape too thin to hold a cell's centre is grown by this much, and made weaker.
  float growth, strength;
  float reach;               // Half its least width, once grown.
  float rim;                 // How far from its middle a source or a vortex has its full speed.
  float surface_per_volume;  // Once grown.
  float speed_mps;
  Vec3f velocity_mps;
  int32_t reached;  // Its plane of the cells that its air reaches, or -1 if that is all of them.
};

struct TouchedBrick {
  int32_t brick;
  int32_t first_emitter, end_emitter;
};

// An item is a cell of a touched brick. Returns the largest squared speed, and the 4D volume that
// was added and destroyed.
struct ApplyEmitters {
  float dt_per_cell;
  View<const TouchedBrick> touched;
  View<const PlacedEmitter> emitters;
  View<const float> reached;
  View<const Brick> bricks;
  View<const BrickShape> shapes;
  Charts charts;
  View<float> state;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const TouchedBrick& at = touched[item / kBrickCells];
    const int in_brick = static_cast<int>(item & (kBrickCells - 1));
    const T volume = L::Load(shapes[bricks[at.brick].shape].volume + in_brick);
    const auto coordinate = [&](int axis) {
      return L::Generate([&](int lane) { return static_cast<float>(PlaceInBrick(lane)[axis]); }) +
             static_cast<float>(PlaceInBrick(in_brick)[axis]);
    };
    const Vec3<T> place{coordinate(0), coordinate(1), coordinate(2)};

    const AdjacentCells<L> cells{int64_t{at.brick} * kBrickCells + in_brick};
    FlowOf<L> flow = charts.ToWorld<L>(cells, ReadFlow<L>(cells, state));
    Tally<T> tally;
    for (int i = at.first_emitter; i < at.end_emitter; ++i) {
      const PlacedEmitter& emitter = emitters[i];
      const Vec3<T> offset = place - Broadcast<T>(emitter.position);
      const T inside = Clamp(0.5f + emitter.growth - Distance(emitter, offset), T(0.0f), T(1.0f));
      T share = Select(volume > T(0.0f), inside * emitter.strength, T(0.0f));
      if (emitter.reached >= 0)
        share = share * Load<L>(reached, int64_t{emitter.reached} * kBrickCells + in_brick);
      if (!L::Any(share > T(0.0f))) continue;
      const T density = flow.density;
      Apply(emitter, offset, share, flow);
      const T added = volume * (flow.density - density);
      tally.gained = tally.gained + Max(added, T(0.0f));
      tally.lost = tally.lost + Max(-added, T(0.0f));
    }
    WriteFlow(cells, state, charts.FromWorld<L>(cells, flow));
    tally.peak = SpeedSquared(flow);
    return tally;
  }

  // To the shape's surface, and negative inside. Near edges it errs on the short side.
  template <class T>
  LW_INLINE static T Distance(const PlacedEmitter& emitter, const Vec3<T>& offset) {
    const Vec3<T> axis = Broadcast<T>(emitter.direction);
    const T along = Dot(offset, axis);
    if (emitter.shape == ShapeKind::kCell) return Length(offset) - 0.5f;
    if (emitter.shape == ShapeKind::kBox) {
      Vec3<T> own = offset;
      if (emitter.kind == EmitterKind::kCollider) {
        const Vec3<T> side = Broadcast<T>(emitter.side);
        own = {along, Dot(offset, side), Dot(offset, Cross(axis, side))};
      }
      return Max(Max(Abs(own.x) - emitter.half_size.x, Abs(own.y) - emitter.half_size.y),
                 Abs(own.z) - emitter.half_size.z);
    }
    if (emitter.shape == ShapeKind::kCone) {
      const float slant = Sqrt(emitter.radius * emitter.radius + emitter.length * emitter.length);
      const T side = Length(offset - axis * along) * (emitter.length / slant) -
                     along * (emitter.radius / slant);
      return Max(side, Max(along - emitter.length, -along));
    }
    // A sphere is a capsule with no length.
    return Length(offset - axis * Clamp(along, T(0.0f), T(emitter.length))) - emitter.radius;
  }

  template <class T>
  LW_INLINE void Apply(const PlacedEmitter& emitter, const Vec3<T>& offset, const T& share,
                       Flow<T>& flow) const {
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
        return Feed(speed * emitter.surface_per_volume * dt_per_cell * share, flow);
      case EmitterKind::kVortex:
        return drive_from_middle(Cross(axis, offset));
      case EmitterKind::kDrain:
        return Feed(-speed * emitter.surface_per_volume * dt_per_cell * share, flow);
      case EmitterKind::kWake: {
        const Vec3<T> slip = Broadcast<T>(emitter.velocity_mps) - flow.velocity;
        const T grip = Grip(emitter, Length(emitter.velocity_mps), share, flow);
        flow.velocity += slip * grip;
        return Stir(0.1f * grip * Dot(slip, slip), flow);
      }
      case EmitterKind::kCollider: {
        // All that it covers moves with it. Its soft edge, and one that is smaller than a cell,
        // only drag, as a screen of that cover would.
        const Vec3<T> slip = Broadcast<T>(emitter.velocity_mps) - flow.velocity;
        const T open = Max(1.0f - share, T(1e-3f));
        const T rate = (Length(slip) + 0.01f) * dt_per_cell * share * Footing(flow) / (open * open);
        flow.velocity += slip * (rate / (1.0f + rate));
        return;
      }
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
