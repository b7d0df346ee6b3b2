// Edges as springs. The implicit step is that of Baraff and Witkin (1998): with K the stiffness,
// (M + dt² K) Δv = dt (f - dt K v), by conjugate gradients with the masses as preconditioner.
#pragma once

#include "kernels/deform/access.h"
#include "kernels/device/sum.h"

namespace leeward::deform {

// Writes `elastic` f + `along` K u to the slots of each spring's ends.
struct PullSprings {
  Particles particles;
  View<const Quad> u;
  Edges edges;
  float elastic = 1, along = 0;
  // If this is not 0, the tension times it is added to the edge's strain.
  float strain_gain = 0;
  bool first_of_step = false;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const int32_t *a = edges.From<L>(item, 0), *b = edges.From<L>(item, 1);
    const Vec3<T> span = particles.BaseSpan<L>(b, a) + (GatherQuads<L>(particles.points, a).v -
                                                        GatherQuads<L>(particles.points, b).v);
    const T length = Max(Length(span), T(1e-9f)), rest = edges.Get<L>(item, kRest);
    const T stiffness = 1.0f / Max(edges.Get<L>(item, kCompliance), T(1e-12f));
    const Vec3<T> direction = span / length;
    Vec3<T> force = direction * (elastic * (rest - length));
    if (along != 0) {
      // Across a spring that is compressed, K would not be positive.
      const Vec3<T> apart = GatherQuads<L>(u, a).v - GatherQuads<L>(u, b).v;
      const T across = Max(1.0f - rest / length, T(0.0f));
      force += (direction * (Dot(apart, direction) * (1.0f - across)) + apart * across) * T(along);
    }
    force = force * stiffness;
    ScatterQuads<L>(particles.points, edges.To<L>(item, 0), {force, T(0.0f)});
    ScatterQuads<L>(particles.points, edges.To<L>(item, 1), {-force, T(0.0f)});
    if (strain_gain == 0) return;
    edges.Set<L>(item, kEdgeStrain,
                 (first_of_step ? T(0.0f) : edges.Get<L>(item, kEdgeStrain)) -
                     Dot(force, direction) * strain_gain);
  }
};

// The scalars of the implicit step's conjugate gradients, which stay on the device.
struct SpringSolve {
  double square = 0, enough = 0;  // Of the residual.
  float factor = 0;               // The descent's α, or the turn's β.
  int32_t iterations = 0;
};

// An item is a particle. A stage that has an inner product sums it.
struct SolveSprings {
  enum class Stage { kKick, kStart, kMultiply, kDescend, kTurn };

  Particles particles;
  Lists slots;  // Padded with zeros.
  View<Quad> residuals, directions, products;
  Stage stage = Stage::kKick;
  float dt_s = 0;
  float kick = 0;  // The share of the force that a kick applies.
  View<const SpringSolve> solve;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const T zero(0.0f), inverse_kg = LoadQuads<L>(particles.points, item).w;
    const Quads<T> velocity = LoadQuads<L>(particles.velocities, item);
    if (stage == Stage::kKick) {
      const Vec3<T> impulse = slots.Sum<L>(item, particles.points) * T(dt_s);
      StoreQuads<L>(particles.velocities, item,
                    {velocity.v + impulse * (inverse_kg * kick), velocity.w});
      particles.AddLoad<L>(item, inverse_kg, impulse * T(dt_s));
      return {zero, zero, zero};
    }
    if (stage == Stage::kStart) {
      const Vec3<T> residual = slots.Sum<L>(item, particles.points) * T(dt_s);
      StoreQuads<L>(residuals, item, {residual, zero});
      StoreQuads<L>(directions, item, {residual * inverse_kg, zero});
      return Summand(Dot(residual, residual) * inverse_kg);
    }
    const Vec3<T> direction = LoadQuads<L>(directions, item).v;
    if (stage == Stage::kMultiply) {
      const Vec3<T> product = direction * velocity.w + slots.Sum<L>(item, particles.points);
      StoreQuads<L>(products, item, {product, zero});
      return Summand(Dot(direction, product));
    }
    Vec3<T> residual = LoadQuads<L>(residuals, item).v;
    const float factor = solve[0].factor;
    if (stage == Stage::kTurn) {
      StoreQuads<L>(directions, item, {residual * inverse_kg + direction * T(factor), zero});
      return {zero, zero, zero};
    }
    residual -= LoadQuads<L>(products, item).v * T(factor);
    StoreQuads<L>(particles.velocities, item, {velocity.v + direction * T(factor), velocity.w});
    StoreQuads<L>(residuals, item, {residual, zero});
    return Summand(Dot(residual, residual) * inverse_kg);
  }
};

// One item. It takes the inner product of the stage that has just run, and may stop the rest.
struct SteerSprings {
  static constexpr int kMostIterations = 200;
  static constexpr double kTolerance = 1e-3;

  SolveSprings::Stage after = SolveSprings::Stage::kStart;
  View<const Totals> product;
  View<SpringSolve> solve;
  View<int32_t> stop;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using Stage = SolveSprings::Stage;
    if (item != 0 || (after != Stage::kStart && stop[0] != 0)) return;
    SpringSolve& now = solve[0];
    const double value = SumOf(product[0]);
    if (after == Stage::kMultiply) {
      now.factor = static_cast<float>(now.square / value);
      stop[0] = value > 0 ? 0 : 1;
      return;
    }
    now = after == Stage::kStart
              ? SpringSolve{value, Max(kTolerance * kTolerance * value, 1e-20)}
              : SpringSolve{value, now.enough, static_cast<float>(value / now.square),
                            now.iterations + 1};
    stop[0] = now.square > now.enough && now.iterations < kMostIterations ? 0 : 1;
  }
};

}  // namespace leeward::deform
