// Position-based constraints. XPBD is from Macklin, Müller and Chentanez (2016), with the small
// steps of Macklin et al. (2019). A constraint C with the compliance α changes its multiplier by
//
//   Δλ = (-C - α λ / dt²) / (Σ w |∇C|² + α / dt²),
//
// and moves each corner by w ∇C Δλ. Its force is λ / dt².
#pragma once

#include "kernels/deform/access.h"

namespace leeward::deform {

struct ProjectEdges {
  Particles particles;
  Edges edges;
  Pass pass;
  // PBD has no compliance, and a stiffness under 1.
  float compliance_share = 1, stiffness = 1;
  float least_error_m = -1e30f;  // 0 for tethers, which do not push.

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const Quads<T> a = GatherQuads<L>(particles.points, edges.From<L>(item, 0)),
                   b = GatherQuads<L>(particles.points, edges.From<L>(item, 1));
    if (pass.first_of_step)
      edges.SetVector<L>(item, kBaseSpan,
                         particles.BaseSpan<L>(edges.From<L>(item, 1), edges.From<L>(item, 0)));
    const Vec3<T> span = edges.GetVector<L>(item, kBaseSpan) + (a.v - b.v);
    const T length = Max(Length(span), T(1e-9f));
    const T softness =
        edges.Get<L>(item, kCompliance) * (compliance_share / (pass.dt_s * pass.dt_s));
    const T before = pass.first_of_substep ? T(0.0f) : edges.Get<L>(item, kMultiplier);
    const T error = Max(length - edges.Get<L>(item, kRest), T(least_error_m));
    // One division gives the change over the length.
    const T scale =
        -stiffness * (error + softness * before) / (Max(a.w + b.w + softness, T(1e-20f)) * length);
    const Vec3<T> push = span * scale;
    edges.Push<L>(particles.points, item, 0, a, push);
    edges.Push<L>(particles.points, item, 1, b, -push);
    if (!pass.last_of_substep) edges.Set<L>(item, kMultiplier, before + scale * length);
    edges.Set<L>(item, kEdgeStrain,
                 (pass.first_of_step ? T(0.0f) : edges.Get<L>(item, kEdgeStrain)) - scale * length);
  }
};

// A matrix, by its columns.
template <class T>
struct Columns {
  Vec3<T> x, y, z;

  LW_INLINE static Columns Of(const Quaternion<T>& q) {
    const T zero(0.0f), one(1.0f);
    return {Rotate(q, Vec3<T>{one, zero, zero}), Rotate(q, Vec3<T>{zero, one, zero}),
            Rotate(q, Vec3<T>{zero, zero, one})};
  }
  LW_INLINE Vec3<T> operator*(const Vec3<T>& v) const { return x * v.x + y * v.y + z * v.z; }
  LW_INLINE Columns operator-(const Columns& b) const { return {x - b.x, y - b.y, z - b.z}; }
  LW_INLINE T Inner(const Columns& b) const { return Dot(x, b.x) + Dot(y, b.y) + Dot(z, b.z); }
};

// Turns a rotation toward the nearest one to a matrix (Müller, Bender, Chentanez and Macklin,
// 2016). It stays a rotation when the matrix is flat or inside out. Near the answer, `gain` of 1.5
// is Newton's step if the matrix stretches evenly, and 1 is safe for any.
template <class T>
LW_INLINE Quaternion<T> TurnToward(const Quaternion<T>& q, const Columns<T>& matrix, float gain) {
  const Columns<T> r = Columns<T>::Of(q);
  const Vec3<T> torque = Cross(r.x, matrix.x) + Cross(r.y, matrix.y) + Cross(r.z, matrix.z);
  const Vec3<T> half = torque * (0.5f * gain / Max(Abs(r.Inner(matrix)), Length(torque) + 1e-20f));
  const Quaternion<T> turned = q + half * q;
  return turned * (1.0f / Sqrt(Dot(turned, turned)));
}

// Corotational finite elements. With F the deformation and R its rotation, the energy of a volume V
// is V (μ |F - R|² + λ/2 tr²(RᵀF - I)): two constraints, of compliances 1 / 2μV and 1 / λV, that
// are both zero at rest. With `only_volume` the one constraint is det F - 1, with λ as its bulk
// modulus.
struct ProjectTets {
  Particles particles;
  Tets tets;
  Pass pass;
  bool only_volume = false, first_substep = true;

  // The share of a stress past the yield that flows away in a substep.
  static constexpr float kFlow = 0.25f;

  template <class T>
  struct Corners {
    Quads<T> points[4];
    Vec3<T> pushes[4];

    // `gradients` are those of the last three corners. Returns the multiplier's change.
    LW_INLINE T Project(const T& error, const Vec3<T> (&gradients)[3], const T& hardness,
                        const T& multiplier) {
      const Vec3<T> first = -(gradients[0] + gradients[1] + gradients[2]);
      T weight = points[0].w * Dot(first, first);
      T moved = Dot(first, pushes[0]) * points[0].w;
      LW_UNROLL
      for (int i = 0; i < 3; ++i) {
        weight = weight + points[i + 1].w * Dot(gradients[i], gradients[i]);
        moved = moved + Dot(gradients[i], pushes[i + 1]) * points[i + 1].w;
      }
      const T change = -((error + moved) * hardness + multiplier) / (weight * hardness + 1.0f);
      pushes[0] += first * change;
      LW_UNROLL
      for (int i = 0; i < 3; ++i) pushes[i + 1] += gradients[i] * change;
      return change;
    }
  };

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    Corners<T> corners;
    LW_UNROLL
    for (int i = 0; i < 4; ++i) {
      corners.points[i] = GatherQuads<L>(particles.points, tets.From<L>(item, i));
      corners.pushes[i] = Broadcast<T>({});
    }
    const auto edge = [&](int to) {
      return particles.BaseSpan<L>(tets.From<L>(item, 0), tets.From<L>(item, to)) +
             (corners.points[to].v - corners.points[0].v);
    };
    const Columns<T> edges{edge(1), edge(2), edge(3)};
    const Vec3<T> rows[3] = {tets.GetVector<L>(item, kInverse),
                             tets.GetVector<L>(item, kInverse + 3),
                             tets.GetVector<L>(item, kInverse + 6)};
    const Columns<T> f{edges * Vec3<T>{rows[0].x, rows[1].x, rows[2].x},
                       edges * Vec3<T>{rows[0].y, rows[1].y, rows[2].y},
                       edges * Vec3<T>{rows[0].z, rows[1].z, rows[2].z}};
    const T shear = tets.Get<L>(item, kShear), lame = tets.Get<L>(item, kLame);
    const T scale = tets.Get<L>(item, kVolume) * (pass.dt_s * pass.dt_s);
    const auto project = [&](int which, const T& error, const Columns<T>& slope, const T& modulus) {
      const T before = pass.first_of_substep ? T(0.0f) : tets.Get<L>(item, kMultipliers + which);
      const T change = corners.Project(error, {slope * rows[0], slope * rows[1], slope * rows[2]},
                                       modulus * scale, before);
      if (!pass.last_of_substep) tets.Set<L>(item, kMultipliers + which, before + change);
    };
    if (only_volume) {
      const Columns<T> cofactors{Cross(f.y, f.z), Cross(f.z, f.x), Cross(f.x, f.y)};
      project(0, Dot(f.x, cofactors.x) - 1.0f, cofactors, lame);
    } else {
      Quaternion<T> q{tets.Get<L>(item, kRotation), tets.GetVector<L>(item, kRotation + 1)};
      q = TurnToward(TurnToward(q, f, 1.5f), f, 1.5f);
      tets.Set<L>(item, kRotation, q.w);
      tets.SetVector<L>(item, kRotation + 1, q.v);
      const Columns<T> r = Columns<T>::Of(q), strain = f - r;
      const T size = Sqrt(strain.Inner(strain)), per_size = 1.0f / Max(size, T(1e-12f));
      project(0, size, {strain.x * per_size, strain.y * per_size, strain.z * per_size},
              2.0f * shear);
      project(1, r.Inner(strain), r, lame);
      if (pass.last_of_substep) Yield<L>(item, r, strain, rows);
    }
    LW_UNROLL
    for (int i = 0; i < 4; ++i)
      tets.Push<L>(particles.points, item, i, corners.points[i], corners.pushes[i]);
  }

  // Von Mises: what shear stress is past the yield becomes part of the shape at rest. It also sums
  // a bound on the greatest tension, which is exact under a pull along one axis.
  template <class L>
  LW_INLINE void Yield(int64_t item, const Columns<typename L::Float>& r,
                       const Columns<typename L::Float>& strain,
                       const Vec3<typename L::Float> (&rows)[3]) const {
    using T = typename L::Float;
    const T mean = r.Inner(strain) * (1.0f / 3), shear = tets.Get<L>(item, kShear);
    const T xy = 0.5f * (Dot(r.x, strain.y) + Dot(r.y, strain.x)),
            xz = 0.5f * (Dot(r.x, strain.z) + Dot(r.z, strain.x));
    const T yz = 0.5f * (Dot(r.y, strain.z) + Dot(r.z, strain.y));
    const Columns<T> deviator{{Dot(r.x, strain.x) - mean, xy, xz},
                              {xy, Dot(r.y, strain.y) - mean, yz},
                              {xz, yz, Dot(r.z, strain.z) - mean}};
    const T mises = 2.0f * shear * Sqrt(1.5f * deviator.Inner(deviator));
    const T tension = (3.0f * tets.Get<L>(item, kLame) + 2.0f * shear) * mean + mises * (2.0f / 3);
    tets.Set<L>(item, kTetStrain,
                (first_substep ? T(0.0f) : tets.Get<L>(item, kTetStrain)) + tension);
    const T yield = tets.Get<L>(item, kYield);
    if (!L::Any(mises > yield)) return;
    const T flow = Min(kFlow * Max(mises - yield, T(0.0f)) / Max(mises, T(1e-20f)),
                       0.05f * shear / Max(mises, T(1e-20f)));
    LW_UNROLL
    for (int i = 0; i < 3; ++i)
      tets.SetVector<L>(item, kInverse + 3 * i, rows[i] - deviator * rows[i] * flow);
  }
};

// An item is a particle that has slots. A free one goes to their mean, and a pinned one sums them
// as its load. With each constraint seeing a share of the mass, that mean keeps momentum and
// compliance.
struct Collect {
  Particles particles;
  Indices receivers;
  Lists slots;  // They are padded with a free particle itself, and with zeros for a pinned one.

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const int32_t* at = receivers.At(item, L::kWidth);
    const Quads<T> point = GatherQuads<L>(particles.points, at);
    const Vec3<T> none = Broadcast<T>({}), from = Select(point.w > T(0.0f), point.v, none);
    Vec3<T> sum = none;
    slots.ForEach<L>(
        item, [&](const int32_t* slot) { sum += GatherQuads<L>(particles.points, slot).v - from; });
    if (L::Any(point.w < T(1e-30f)))
      ScatterQuads<L>(particles.loads, at, {GatherQuads<L>(particles.loads, at).v + sum, T(0.0f)});
    if (!L::Any(point.w > T(0.0f))) return;
    // The inverse mass is that of one share.
    const T shares = Max(point.w * GatherQuads<L>(particles.velocities, at).w, T(1.0f));
    ScatterQuads<L>(particles.points, at,
                    {point.v + Select(point.w > T(0.0f), sum / shares, none), point.w});
  }
};

// Müller, Kim and Chentanez (2012): from a strand's root, each particle goes to its link's length
// from the last. That alone acts as if each were far heavier than the next, so most of a particle's
// move is taken back from its leader's velocity. An item is a strand.
struct FollowTheLeader {
  Particles particles;
  View<Quad> predicted;
  View<const Quad> rests;
  Indices roots;
  Lists strands;  // Without their roots, and padded with a particle that has no mass.

  static constexpr float kTakenBack = 0.9f;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const int32_t *root = roots.At(item, L::kWidth), *last = root;
    const Vec3<T> none = Broadcast<T>({});
    Vec3<T> leader = GatherQuads<L>(particles.points, root).v, load = none;
    Quads<T> leader_rest = GatherQuads<L>(rests, root);
    leader_rest.w = 0.0f;
    strands.ForEach<L>(item, [&](const int32_t* at) {
      const Quads<T> point = GatherQuads<L>(particles.points, at), rest = GatherQuads<L>(rests, at);
      const Vec3<T> span = particles.BaseSpan<L>(last, at) + (point.v - leader);
      const Vec3<T> move =
          Select(point.w > T(0.0f), Normalized(span) * Length(rest.v - leader_rest.v) - span, none);
      ScatterQuads<L>(particles.points, at, {point.v + move, point.w});
      ScatterQuads<L>(predicted, last,
                      {GatherQuads<L>(predicted, last).v + move * T(kTakenBack), T(0.0f)});
      load += move * (kTakenBack * leader_rest.w - rest.w);
      leader = point.v + move;
      leader_rest = rest;
      last = at;
    });
    ScatterQuads<L>(particles.loads, root,
                    {GatherQuads<L>(particles.loads, root).v + load, T(0.0f)});
  }
};

// Shape matching (Müller, Heidelberger, Teschner and Gross, 2005), in two launches. Each body has a
// group of items, and each item every kItemGroup-th of its particles. The first sums Σ m x and
// Σ m x qᵀ, with q at rest and from the centre of mass. The second pulls toward the best rigid fit.
struct MatchShapes {
  static constexpr int kSums = 13, kTurns = 8;

  Particles particles;
  View<const Quad> rests;  // With the mass.
  Indices bodies;
  View<float> sums;
  View<Quad> rotations;
  bool pulls = false;
  float dt_s = 0;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const BodyRow& row = particles.rows[bodies[item / kItemGroup]];
    const int64_t first = row.first + item % kItemGroup, end = row.first + row.count,
                  own = item / kItemGroup * kSums * kItemGroup;
    if (!pulls) {
      const Vec3<T> none = Broadcast<T>({});
      Vec3<T> moments[4] = {none, none, none, none};
      T mass(0.0f);
      for (int64_t at = first; at < end; at += kItemGroup) {
        const Quads<T> rest = LoadQuads<L>(rests, at);
        const Vec3<T> moment = particles.PlaceOf<L>(at) * rest.w;
        moments[0] += moment * rest.v.x;
        moments[1] += moment * rest.v.y;
        moments[2] += moment * rest.v.z;
        moments[3] += moment;
        mass = mass + rest.w;
      }
      LW_UNROLL
      for (int sum = 0; sum < kSums; ++sum)
        Store<L>(sums, own + sum * kItemGroup + item % kItemGroup,
                 sum < 12 ? moments[sum / 3][sum % 3] : mass);
      return;
    }
    const auto total = [&](int sum) {
      float value = 0;
      for (int part = 0; part < kItemGroup; ++part) value += sums[own + sum * kItemGroup + part];
      return T(value);
    };
    const auto vector = [&](int sum) {
      return Vec3<T>{total(sum), total(sum + 1), total(sum + 2)};
    };
    const Columns<T> moments{vector(0), vector(3), vector(6)};
    const Quads<T> last = LoadQuads<L>(rotations, item);
    Quaternion<T> q{last.w, last.v};
    for (int turn = 0; turn < kTurns; ++turn) q = TurnToward(q, moments, 1.0f);
    StoreQuads<L>(rotations, item, {q.v, q.w});
    const Vec3<T> centre = vector(9) / total(12);
    const float pull = row.match_radps * row.match_radps * dt_s * dt_s;
    for (int64_t at = first; at < end; at += kItemGroup) {
      const Quads<T> rest = LoadQuads<L>(rests, at), point = LoadQuads<L>(particles.points, at);
      const Vec3<T> move =
          (centre + Rotate(q, rest.v) - particles.PlaceOf<L>(at)) * T(pull / (1 + pull));
      StoreQuads<L>(particles.points, at,
                    {Select(point.w > T(0.0f), point.v + move, point.v), point.w});
      particles.AddLoad<L>(at, point.w, move * rest.w);
    }
  }
};

}  // namespace leeward::deform
