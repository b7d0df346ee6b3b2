// The forces on particles. With a density ρ that is 1 at rest, all three solvers find a stiffness
// κ = p dt² / ρ² for each particle, and change its velocity by
//
//   −(Σ V (κ_i + κ_j) ∇W_ij + κ_i G) / dt,
//
// where G is the gradient of the solids' part of its density. A point's fourth number is its κ.
#pragma once

#include "kernels/sph/air.h"
#include "kernels/sph/contact_kernels.h"

namespace leeward::sph {

struct Neighbourhood {
  Lists lists;
  Contacts contacts;
  Lattice lattice;
  View<const Quad> points;
  int64_t count = 0;
};

// ∇W, for the way from a neighbour to a particle.
template <class Pair, class T>
LW_INLINE Vec3<T> GradientOf(const Vec3<T>& apart, const T& r) {
  return apart * (Pair::Slope(r) / Max(r, T(1e-6f)));
}

// Gravity, viscosity, surface tension, and the drag of the solids and the air.
//
// Tension is a pull of s r (1 − r²)² sin² θ on each neighbour, where s is 1 in the outer layer and
// 0 within, and θ is from the particle's normal. So it is a stress along the surface, as in
// Lafaurie and others (1994). A pull between all neighbours would press the whole liquid into a
// solid.
struct Accelerate {
  // The tension that a unit pull makes. It is 0.23 on the lattice, and this in a drop that swings.
  static constexpr float kSkinMoment = 0.145f;
  // In a flat surface, the weighted sum of the ways from a particle's neighbours to it.
  static constexpr float kLeaning = 1.104f * 45 / kPi;

  Neighbourhood around;
  float dt_s = 0, gravity = 0;
  float viscosity = 0, tension = 0;  // Both over the density.
  // A particle beside a solid loses its sliding speed u at the rate `grip + drag u`.
  // One with few neighbours stands for a film far thinner than itself, and loses up to `cling`
  // more.
  float grip = 0, drag = 0, cling = 0;
  float settling = 0;  // The rate at which rising and sinking slow.
  Air air;
  View<const Quad> velocities, surfaces;
  View<Quad> next;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const Vec3<T> at = LoadQuads<L>(around.points, item).v, own = LoadQuads<L>(velocities, item).v;
    const float mixing = viscosity * around.lattice.volume;
    Vec3<T> sum = {T(0.0f), T(0.0f), -gravity - settling * own.z};
    T company(0.0f);
    Vec3<T> leaning = Broadcast<T>({});
    around.lists.ForEach<L>(item, [&](const int32_t* other) {
      const Vec3<T> apart = at - GatherQuads<L>(around.points, other).v;
      const T weight = ViscosityLaplacian(Length(apart));
      if (!air.winds.empty()) leaning += apart * weight;
      sum += (GatherQuads<L>(velocities, other).v - own) * (mixing * weight);
      company = company + weight;
    });
    // It is 1 for a particle alone, and 4 in an unbroken layer.
    const T alone = Max((4.0f - company * (kPi / 45)) * (1.0f / 3), T(0.0f));
    const T hold = grip + cling * alone;
    if (tension > 0) sum += Pull<L>(item, at) * T(tension / kSkinMoment);
    Vec3<T> velocity = own + sum * T(dt_s);
    T nearest(grid::kFarCells);
    const auto rub = [&](const T& distance, const Vec3<T>& normal, const T& share,
                         const Vec3<T>& apart) {
      nearest = Min(nearest, Select(share > T(0.0f), distance, nearest));
      const Vec3<T> sliding = apart - normal * Dot(apart, normal);
      const T rate = share * Clamp(2.0f - distance * (2 / kSpacing), T(0.0f), T(1.0f)) *
                     (hold + drag * Length(sliding));
      const Vec3<T> change = sliding * -Min(rate * dt_s, T(1.0f));
      velocity += change;
      return change;
    };
    const Contacts& contacts = around.contacts;
    if (contacts.has_movers) {
      const Quads<T> plane = LoadQuads<L>(contacts.moving, item);
      contacts.AddPush<L>(item, rub(Contacts::DistanceTo(plane, at), plane.v, T(1.0f),
                                    velocity - LoadQuads<L>(contacts.motions, item).v));
    }
    Vec3f flat;
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) flat[axis] = contacts.box.IsFlat(axis) ? 1 : 0;
    const auto rub_fixed = [&](const T& distance, const Vec3<T>& normal, const T& share) {
      return rub(distance, normal, share * (1.0f - Abs(Dot(normal, Broadcast<T>(flat)))), velocity);
    };
    contacts.AddScenePush<L>(item, contacts.ForEachFixed<L>(item, at, kSpacing, rub_fixed));
    if (!air.winds.empty()) Blow<L>(at, nearest, alone, leaning * T(1 / kLeaning), velocity);
    StoreQuads<L>(next, item, {velocity, T(0.0f)});
  }

  // The air is still beside a solid.
  template <class L, class T>
  LW_INLINE void Blow(const Vec3<T>& at, const T& to_solid, const T& alone, const Vec3<T>& leaning,
                      Vec3<T>& velocity) const {
    // A disordered interior leans by up to a quarter as much as a surface.
    const T outer = Clamp(2.0f * Length(leaning) - 0.5f, T(0.0f), T(1.0f));
    const auto exposed = (to_solid > T(kSpacing)) & (alone + outer > T(0.0f));
    if (!L::Any(exposed)) return;
    velocity +=
        Select(exposed, air.Drag<L>(at, velocity, alone * alone, Normalized(leaning) * outer, dt_s),
               Broadcast<T>({}));
  }

  template <class L, class T>
  LW_INLINE Vec3<T> Pull(int64_t item, const Vec3<T>& at) const {
    const Quads<T> own = LoadQuads<L>(surfaces, item);
    Vec3<T> sum = Broadcast<T>({});
    around.lists.ForEach<L>(item, [&](const int32_t* index) {
      const Vec3<T> apart = at - GatherQuads<L>(around.points, index).v;
      const T square = Max(Dot(apart, apart), T(1e-6f)), left = Short(T(1.0f), square);
      const auto share = [&](const Quads<T>& surface) {
        const T across = Dot(surface.v, apart);
        return surface.w * (1.0f - across * across / square);
      };
      sum -= apart * (left * left * (share(own) + share(GatherQuads<L>(surfaces, index))));
    });
    return sum;
  }
};

// Finds each particle's density, and its compliance: the κ that would undo a unit of it, if its
// neighbours had none. Then κ = (stiffness / ρ² + relaxation × compliance) (ρ − 1): an equation of
// state (Becker and Teschner, 2007), or a position-based step (Macklin and Müller, 2013).
template <class Pair>
struct SumDensity {
  Neighbourhood around;
  float elapsed_s = 0, stiffness = 0, relaxation = 0;
  float most = 0;  // Of the compression that counts, so that no overlap explodes.
  View<Quad> stiffened;
  View<Quad> surfaces;  // Each one's n and s, for the tension. It may be empty.
  View<float> densities, compliances;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const T zero(0.0f), volume(around.lattice.volume);
    const Vec3<T> at = LoadQuads<L>(around.points, item).v;
    T weights = zero, squares = zero;
    Vec3<T> gradient = Broadcast<T>({});
    around.lists.template ForEach<L>(item, [&](const int32_t* other) {
      const Vec3<T> apart = at - GatherQuads<L>(around.points, other).v;
      const T r = Length(apart);
      const Vec3<T> own = GradientOf<Pair>(apart, r);
      weights = weights + Pair::Weight(r);
      squares = squares + Dot(own, own);
      gradient += own;
    });
    const Immersion<T> solids =
        around.contacts.template Immerse<L, Pair>(item, at, elapsed_s, around.lattice);
    gradient = gradient * volume + solids.gradient;
    const T density = weights * volume + solids.density;
    const T compliance = 1.0f / Max(Dot(gradient, gradient) + squares * volume * volume, T(0.3f));
    const T excess = Max(density - 1.0f, zero);
    StoreQuads<L>(stiffened, item,
                  {at, Min(excess, T(most)) * (stiffness / Max(density * density, T(1.0f)) +
                                               relaxation * compliance)});
    if (!surfaces.empty()) {
      // A disordered interior has a gradient of up to a fifth of the surface's.
      const T outer =
          Length(gradient) / (-0.5f * around.lattice.wall_slope * Pair::Slope(float{kSpacing}));
      StoreQuads<L>(surfaces, item,
                    {Normalized(gradient),
                     Clamp(Max(1.25f * (outer - 0.2f), 4.0f * (0.9f - density)), zero, T(1.0f))});
    }
    Store<L>(densities, item, density);
    Store<L>(compliances, item, compliance);
    if (elapsed_s == 0) around.contacts.template GiveWay<L>(item, at, density);
  }
};

template <class Pair>
struct Press {
  Neighbourhood around;
  float elapsed_s = 0, dt_s = 0;
  View<Quad> velocities;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const Quads<T> own = LoadQuads<L>(around.points, item);
    Vec3<T> sum = Broadcast<T>({});
    around.lists.template ForEach<L>(item, [&](const int32_t* index) {
      const Quads<T> other = GatherQuads<L>(around.points, index);
      const Vec3<T> apart = own.v - other.v;
      sum += GradientOf<Pair>(apart, Length(apart)) * (own.w + other.w);
    });
    const Immersion<T> solids =
        around.contacts.template Immerse<L, Pair>(item, own.v, elapsed_s, around.lattice);
    const Vec3<T> change =
        (sum * T(around.lattice.volume) + solids.gradient * own.w) * T(-1 / dt_s);
    StoreQuads<L>(velocities, item, {LoadQuads<L>(velocities, item).v + change, T(0.0f)});
    around.contacts.template AddPush<L>(item, solids.of_mover * (own.w * (-1 / dt_s)));
    around.contacts.template AddScenePush<L>(item, solids.of_scene * (own.w * (-1 / dt_s)));
  }
};

template <class T>
struct Sweep {
  T most_stiffness{};  // The greatest κ.
  T excess{};          // The sum of the compressions that are left.

  LW_INLINE static Sweep Of(const Totals& totals) { return {totals.peak, totals.gained}; }
  LW_INLINE operator Tally<T>() const { return {most_stiffness, excess}; }
};

// One Jacobi sweep of divergence-free SPH (Bender and Koschier, 2015). It predicts the density at
// the step's end, and changes the κ that has been applied so far, which never goes under 0. Its
// points get the change.
struct Predict {
  enum class Stage { kFirst, kWarm, kNext };
  static constexpr float kRelaxation = 0.5f;
  // Of the last step's pressure. All of it would make the liquid ring.
  static constexpr float kWarmth = 0.8f;

  Neighbourhood around;
  Stage stage = Stage::kNext;
  float dt_s = 0;
  // Of the present compression that it undoes. With 0, it only stops the density from rising.
  float most = 0;
  View<const Quad> velocities;
  View<const float> densities, compliances;
  View<Quad> stiffened;
  View<float> pressures;
  int64_t first_pressure = 0;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const T zero(0.0f), density = Load<L>(densities, item);
    const Vec3<T> at = LoadQuads<L>(around.points, item).v;
    const T before =
        stage == Stage::kFirst ? zero : Load<L>(pressures, first_pressure + item) * (dt_s * dt_s);
    T excess = zero, after = Select(density > T(0.95f), before * kWarmth, zero);
    if (stage != Stage::kWarm) {
      excess = Min(density - 1.0f, T(most)) + RateOf<L>(item, at) * dt_s;
      after = Max(before + kRelaxation * Load<L>(compliances, item) * excess, zero);
    }
    StoreQuads<L>(stiffened, item, {at, stage == Stage::kWarm ? after : after - before});
    Store<L>(pressures, first_pressure + item, after * (1 / (dt_s * dt_s)));
    const auto exists = IsBefore<L>(item, around.count);
    return Sweep<T>{Select(exists, after, zero), Select(exists, Max(excess, zero), zero)};
  }

  template <class L, class T>
  LW_INLINE T RateOf(int64_t item, const Vec3<T>& at) const {
    const Vec3<T> own = LoadQuads<L>(velocities, item).v;
    T sum(0.0f);
    around.lists.ForEach<L>(item, [&](const int32_t* other) {
      const Vec3<T> apart = at - GatherQuads<L>(around.points, other).v;
      sum = sum +
            Dot(own - GatherQuads<L>(velocities, other).v, GradientOf<Cubic>(apart, Length(apart)));
    });
    const Contacts& contacts = around.contacts;
    const Immersion<T> solids = contacts.Immerse<L, Cubic>(item, at, 0, around.lattice);
    sum = sum * around.lattice.volume + Dot(own, solids.gradient);
    return contacts.has_movers ? sum - Dot(LoadQuads<L>(contacts.motions, item).v, solids.of_mover)
                               : sum;
  }
};

}  // namespace leeward::sph
