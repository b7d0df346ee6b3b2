// What the kernels of deformable bodies share.
//
// A batch's particles are its bodies' vertices, with each body padded to whole groups. A particle's
// base is where it was at the step's start. Its point is its move since then, with an inverse mass
// that is 0 if it is pinned or padding. A short substep's corrections are of the size of g dt²,
// which a whole position would round away.
//
// After the points, the same buffer has slots. A constraint writes each of its corners to where it
// is told: to the particle itself under colouring, and to a slot of its own under Jacobi or where
// the corner is pinned. For a pinned corner it writes the push, as mass times distance, and not a
// move.
#pragma once

#include "kernels/device/quads.h"
#include "kernels/grid/emitter.h"

namespace leeward::deform {

using Indices = View<const int32_t>;

// A body's numbers for one step. Places are from its origin.
struct BodyRow {
  Vec3f gravity_mps2;
  // Damping and the speed limit count from this: its pins' velocity, or else its mean.
  Vec3f frame_mps;
  float damping_per_s = 0, fastest_mps = 0, friction = 0, margin_m = 0;
  // The wind at the corners of a box.
  Vec3f low_m, per_size;
  Vec3f winds_mps[8];
  int first = 0, count = 0;  // Of its particles, with their padding.
  int first_shape = 0, shapes = 0, first_grab = 0, grabs = 0, walls = 0;
  int colliders = 0;  // The first of its shapes.
  // For self-collision: its hash is a wrapping lattice with this many cells a side.
  float thickness_m = 0, hash_side = 0;
  int32_t first_bucket = 0;
  float match_radps = 0;  // How fast shape matching pulls.
};

struct Grab {
  int32_t particle = 0;
  float force_n = 0;
  Vec3f from_m, velocity_mps;
};

struct Particles {
  View<const Quad> bases;  // With the pressure of lift.
  View<Quad> points;
  View<Quad> velocities;  // With the mass.
  View<Quad> loads;       // On pinned ones: the sum of their pushes.
  View<const BodyRow> rows;
  Indices bodies;  // Of each group.

  LW_INLINE const BodyRow& RowOf(int64_t item) const { return rows[bodies[item / kItemGroup]]; }
  template <class L>
  LW_INLINE Vec3<typename L::Float> PlaceOf(int64_t item) const {
    return LoadQuads<L>(bases, item).v + LoadQuads<L>(points, item).v;
  }
  template <class L>
  LW_INLINE Vec3<typename L::Float> PlaceAt(const int32_t* at) const {
    return GatherQuads<L>(bases, at).v + GatherQuads<L>(points, at).v;
  }
  // From one particle's base to another's.
  template <class L>
  LW_INLINE Vec3<typename L::Float> BaseSpan(const int32_t* from, const int32_t* to) const {
    return GatherQuads<L>(bases, to).v - GatherQuads<L>(bases, from).v;
  }

  template <class L>
  LW_INLINE void AddLoad(int64_t item, const typename L::Float& inverse_kg,
                         const Vec3<typename L::Float>& push) const {
    using T = typename L::Float;
    if (L::Any(inverse_kg < T(1e-30f)))
      StoreQuads<L>(loads, item, {LoadQuads<L>(loads, item).v + push, T(0.0f)});
  }
};

// A list of indices for each item. Those of a group are padded to one length, and interleaved.
struct Lists {
  Indices starts, entries;

  // Calls `visit(indices)`, with one index for each lane.
  template <class L, class Visit>
  LW_INLINE void ForEach(int64_t item, const Visit& visit) const {
    for (int row = starts[item / kItemGroup]; row < starts[item / kItemGroup + 1]; ++row)
      visit(entries.At(int64_t{row} * kItemGroup + item % kItemGroup, L::kWidth));
  }
  template <class L, class Q>
  LW_INLINE Vec3<typename L::Float> Sum(int64_t item, const View<Q>& values) const {
    Vec3<typename L::Float> sum = Broadcast<typename L::Float>({});
    ForEach<L>(item, [&](const int32_t* at) { sum += GatherQuads<L>(values, at).v; });
    return sum;
  }
};

// Constraints of one kind. Their numbers are interleaved by groups: for each corner where it is
// read and where it is written, and `kRows` floats.
template <int kCorners, int kRows>
struct Table {
  static constexpr int kIndexRows = 2 * kCorners, kValueRows = kRows;
  Indices indices;
  View<float> values;

  LW_INLINE static int64_t At(int64_t item, int row, int rows) {
    return (item / kItemGroup * rows + row) * kItemGroup + item % kItemGroup;
  }
  template <class L>
  LW_INLINE const int32_t* From(int64_t item, int corner) const {
    return indices.At(At(item, corner, kIndexRows), L::kWidth);
  }
  template <class L>
  LW_INLINE const int32_t* To(int64_t item, int corner) const {
    return From<L>(item, kCorners + corner);
  }
  template <class L>
  LW_INLINE typename L::Float Get(int64_t item, int row) const {
    return Load<L>(values, At(item, row, kRows));
  }
  template <class L>
  LW_INLINE Vec3<typename L::Float> GetVector(int64_t item, int row) const {
    return {Get<L>(item, row), Get<L>(item, row + 1), Get<L>(item, row + 2)};
  }
  template <class L>
  LW_INLINE void Set(int64_t item, int row, const typename L::Float& value) const {
    Store<L>(values, At(item, row, kRows), value);
  }
  template <class L>
  LW_INLINE void SetVector(int64_t item, int row, const Vec3<typename L::Float>& value) const {
    Set<L>(item, row, value.x);
    Set<L>(item, row + 1, value.y);
    Set<L>(item, row + 2, value.z);
  }
  // Moves a corner by its inverse mass times the push.
  template <class L>
  LW_INLINE void Push(const View<Quad>& points, int64_t item, int corner,
                      const Quads<typename L::Float>& point,
                      const Vec3<typename L::Float>& push) const {
    using T = typename L::Float;
    ScatterQuads<L>(points, To<L>(item, corner),
                    {Select(point.w > T(0.0f), point.v + push * point.w, push), point.w});
  }
};

// An edge's strain is the sum of its multipliers over a step, and a tetrahedron's of its stresses.
enum EdgeRow { kRest, kCompliance, kEdgeStrain, kMultiplier, kBaseSpan, kEdgeRows = kBaseSpan + 3 };
enum TetRow {
  kInverse,
  kRotation = kInverse + 9,
  kVolume = kRotation + 4,
  kShear,
  kLame,
  kYield,
  kTetStrain,
  kMultipliers,
  kTetRows = kMultipliers + 2
};
// A link's third corner is its second, and it has a width.
enum FaceRow { kDrag, kWidth, kMostDrag, kFaceRows };

using Edges = Table<2, kEdgeRows>;
using Tets = Table<4, kTetRows>;
using Faces = Table<3, kFaceRows>;

// Where an iteration is, in a step.
struct Pass {
  float dt_s = 0;
  bool first_of_step = true, first_of_substep = true, last_of_substep = true;
};

}  // namespace leeward::deform
