// From the grid to particles, and their move. PIC and FLIP follow Zhu and Bridson (2005), and APIC
// follows Jiang and others (2015).
#pragma once

#include "kernels/liquid/cluster.h"
#include "kernels/liquid/transfer_kernels.h"
#include "kernels/particles/upkeep_kernels.h"

namespace leeward::liquid {

// 1 for a particle in the liquid, and 0 for spray, which is too thin for the grid and flies freely.
template <class L, class T = typename L::Float>
LW_INLINE T Wetness(const grid::GridLayout& shape, const grid::In& fill, const Cluster<L>& at) {
  const grid::Corners<T> corners =
      at.CornersOf(shape, grid::Lattice::Of(shape, grid::kCentres), fill, 0);
  return Select(corners.Most() > T(0.5f), Clamp(5.0f * (corners.Value() - 0.2f), T(0.0f), T(1.0f)),
                T(0.0f));
}

// Each velocity becomes `flip` of itself, and the change at its place.
struct TakeVelocity {
  grid::GridLayout shape;
  float flip = 0, fall = 0;
  float kept = 1;
  bool affine = false;
  grid::In change, fill;
  particles::Out particles;
  grid::Out wetness;
  View<const CellEmitter> impulses;  // The grid has given them to all but the spray.

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const Vec3<T> at = particles.LoadVector<L>(kPosition, item);
    const Cluster<L> cluster(at);
    const T wet = Wetness(shape, fill, cluster);
    Vec3<T> velocity = particles.LoadVector<L>(kVelocity, item);
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const grid::Lattice lattice = grid::Lattice::Of(shape, axis);
      const grid::Corners<T> corners = cluster.CornersOf(shape, lattice, change, axis);
      velocity[axis] = grid::Lerp(velocity[axis] - (axis == 2 ? fall : 0.0f),
                                  kept * (flip * velocity[axis] + corners.Value()), wet);
      if (!affine) continue;
      // Within half a cell of the grid's edge, the velocity along it does not vary.
      const Vec3<T> slope = corners.Gradient() * wet,
                    past = at - Broadcast<T>(lattice.offset) - lattice.Nearest(at);
      const auto kept = [](const T& value, const T& by) {
        return Select(Abs(by) > T(0.0f), T(0.0f), value);
      };
      particles.StoreVector<L>(
          kAffine + 3 * axis, item,
          {kept(slope.x, past.x), kept(slope.y, past.y), kept(slope.z, past.z)});
    }
    if (!impulses.empty()) velocity += particles::KickAt(impulses, at) * (1.0f - wet);
    particles.StoreVector<L>(kVelocity, item, velocity);
    Store<L>(wetness, item, wet);
  }
};

// By the midpoint rule. It tallies the speeds, of which the fastest is one component.
struct Move {
  // No solid is thinner than five of these, so none is stepped over.
  static constexpr float kBlindStep = 0.3f;
  static constexpr float kSkin = 1e-3f, kDeepest = 0.15f;
  static constexpr int kMostSteps = 40;
  // A collider pushes a particle out from this deep, and into liquid that is up to this full.
  static constexpr float kEngulfed = 1, kCrushed = 1.3f;

  grid::GridLayout shape;
  grid::Sides open_sides = 0;
  bool solids = false;
  float dt_s = 0;
  float sliding = 1;  // What spray keeps of its speed along a solid that it touches.
  float swept = 0;    // The farthest that a collider has moved in this step.
  grid::In carrier, fill, distances;
  grid::In wall;  // Empty if no solid moves.
  grid::Out wetness;
  particles::Out particles;
  View<const CellEmitter> sources;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    Vec3<T> at = particles.LoadVector<L>(kPosition, item),
            velocity = particles.LoadVector<L>(kVelocity, item);
    const T wet = Load<L>(wetness, item);
    const Vec3<T> carried = Cluster<L>(at + velocity * T(dt_s / 2)).OfFaces(shape, carrier);
    const Vec3<T> way = particles::MoveInSources(
        sources, at, (velocity + (carried - velocity) * wet) * T(dt_s), dt_s);
    Vec3<T> touched;
    if (solids) {
      const Vec3<T> from = at;
      const T distance = Measure<L>(from).Value();
      at = Slide<L>(from, distance, way, touched);
      if (!wall.empty() && L::Any(distance < T(0.0f))) {
        const auto stays = IsEngulfed<L>(distance, Confined(at), touched);
        at = Select(stays, from, at);
        velocity = Select(stays, Vec3<T>{}, velocity);
        touched = Select(stays, Vec3<T>{}, touched);
      }
    } else {
      at += way;
    }
    // Under FLIP, one that a solid holds back would otherwise gain speed without end.
    if (L::Any(Dot(touched, touched) > T(0.0f))) {
      Vec3<T> relative = velocity;
      if (!wall.empty()) relative -= grid::InterpolateFaces<L>(shape, wall, at - touched * T(0.5f));
      const Vec3<T> kept = (relative - touched * Min(Dot(relative, touched), T(0.0f))) *
                           grid::Lerp(T(sliding), T(1.0f), wet);
      velocity += (kept - relative) * Dot(touched, touched);
    }
    const Vec3<T> inside = Confined(at), past = at - inside;
    const T slowed =
        Select(Dot(past, past) > T(0.0f), grid::Lerp(T(sliding), T(1.0f), wet), T(1.0f));
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      velocity[axis] =
          Select(past[axis] * velocity[axis] > T(0.0f), T(0.0f), velocity[axis] * slowed);
    particles.StoreVector<L>(kPosition, item, inside);
    particles.StoreVector<L>(kVelocity, item, velocity);
    const auto exists = particles.Exists<L>(item);
    const T fastest =
        Max(grid::Size(velocity.x), Max(grid::Size(velocity.y), grid::Size(velocity.z)));
    return particles::Speeds<T>{Select(exists, fastest, T(0.0f)),
                                Select(exists, Dot(velocity, velocity), T(0.0f))};
  }

  // Within the sides that are shut.
  template <class T>
  LW_INLINE Vec3<T> Confined(Vec3<T> at) const {
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (!grid::HasSide(open_sides, axis, 0)) at[axis] = Max(at[axis], T(1 + kSkin));
      if (!grid::HasSide(open_sides, axis, 1))
        at[axis] = Min(at[axis], T(shape.cells[axis] + 1 - kSkin));
    }
    return at;
  }

  template <class L, class T>
  LW_INLINE grid::Corners<T> Measure(const Vec3<T>& at) const {
    return grid::CornersAt<L>(shape, grid::Lattice::OfNodes(shape), distances, 0, at);
  }

  // Whether one that a collider has overtaken has nowhere to go. It then waits inside, where the
  // grid does not see it, until it is uncovered.
  template <class L, class T>
  LW_INLINE auto IsEngulfed(const T& distance, const Vec3<T>& pushed_to,
                            const Vec3<T>& normal) const {
    const T ahead = grid::CornersAt<L>(shape, grid::Lattice::Of(shape, grid::kCentres), fill, 0,
                                       pushed_to + normal)
                        .Value();
    return (distance < T(0.0f)) & ((distance < T(-kEngulfed - swept)) | (ahead > T(kCrushed)) |
                                   (Measure<L>(pushed_to).Value() < T(-kDeepest)));
  }

  // Goes as far at a time as the distance to the solids allows. A step that ends inside one is
  // pushed out, and undone if that fails. `touched` gets the last normal that it met.
  template <class L, class T>
  LW_INLINE Vec3<T> Slide(Vec3<T> at, T distance, Vec3<T> way, Vec3<T>& touched) const {
    T left = Max(Length(way), T(1e-6f));
    const auto clear = 0.55f * distance > left;
    at = Select(clear, at + way, at);
    left = Select(clear, T(0.0f), left);
    for (int step = 0; step < kMostSteps && L::Any(left > T(0.0f)); ++step) {
      const T share =
          Min((0.55f * Max(distance, T(0.0f)) + kBlindStep) / Max(left, T(1e-6f)), T(1.0f));
      Vec3<T> next = at + way * share;
      way = way * (1.0f - share);
      const grid::Corners<T> corners = Measure<L>(next);
      T reached = corners.Value();
      const auto hit = (reached < T(0.0f)) & (left > T(0.0f));
      if (L::Any(hit)) {
        const Vec3<T> normal = Select(hit, Normalized(corners.Gradient()), Vec3<T>{});
        // Near an edge the distance changes by less than a cell in a cell.
        next +=
            normal * Min((kSkin - reached) / Clamp(Length(corners.Gradient()), T(0.4f), T(1.0f)),
                         Max(-reached, T(2 * kBlindStep)));
        way -= normal * Min(Dot(way, normal), T(0.0f));
        touched = Select(hit, normal, touched);
        reached = Measure<L>(next).Value();
      }
      const auto taken = (left > T(0.0f)) & ((reached > T(-kDeepest)) | (distance < T(-kDeepest)));
      at = Select(taken, next, at);
      distance = Select(taken, reached, distance);
      left = Select(taken, Length(way), T(0.0f));
    }
    return at;
  }
};

// Each particle's key is its cell, unless it is to go: it has left the grid, or is in a drain, or
// is new and in a solid, or is old and in a source, which replaces it. It gains the new ones that
// stay, and loses those replaced.
struct FindCells {
  grid::GridLayout shape;
  int64_t removed_key = 0, first_new = 0;
  Vec3f unfed_low, unfed_high;  // Outside this box, the water around the grid is a source.
  View<const CellEmitter> bodies;
  grid::In distances;
  particles::In particles;
  View<int32_t> keys;
  bool buries = false;  // An old one goes too, if it is too deep in a solid to find its way out.

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const auto exists = particles.Exists<L>(item);
    const Vec3<T> at = Select(exists, particles.LoadVector<L>(kPosition, item), Vec3<T>{});
    const T fresh = Select(IsBefore<L>(item, first_new), T(0.0f), T(1.0f));
    const Vec3<T> cell{Whole(at.x), Whole(at.y), Whole(at.z)};
    const T held = shape.Holds(cell);
    T stays = held, replaced = Select(Margin(at) < T(0.0f), T(1.0f), T(0.0f));
    particles::MeetSources(bodies, at, stays, replaced);
    if (buries || L::Any(fresh > T(0.0f))) {
      const T distance =
          grid::CornersAt<L>(shape, grid::Lattice::OfNodes(shape), distances, 0, at).Value();
      stays = Select(distance > T(0.0f), stays, stays * (1.0f - fresh));
      if (buries) stays = Select(distance > T(0.5f - grid::kFarCells), stays, T(0.0f));
    }
    replaced = replaced * stays * (1.0f - fresh);
    Store<L>(keys, item,
             stays > replaced ? shape.IndexAt<L>(cell * held) : AllInts<L>(removed_key));
    return {.gained = stays * fresh, .lost = replaced};
  }

  template <class T>
  LW_INLINE static T Whole(const T& value) {
    return Truncate(Clamp(value, T(0.0f), T(1e6f)));
  }
  template <class T>
  LW_INLINE T Margin(const Vec3<T>& at) const {
    return Min(Min(at.x - unfed_low.x, unfed_high.x - at.x),
               Min(at.y - unfed_low.y, unfed_high.y - at.y));
  }
};

// The key 0 for spray, and 1 for all else.
struct FindSpray {
  grid::GridLayout shape;
  grid::In fill;
  particles::In particles;
  View<int32_t> keys;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const T wet = Wetness(shape, fill, Cluster<L>(particles.LoadVector<L>(kPosition, item)));
    Store<L>(keys, item, wet < T(0.5f) ? AllInts<L>(0) : AllInts<L>(1));
  }
};

}  // namespace leeward::liquid
