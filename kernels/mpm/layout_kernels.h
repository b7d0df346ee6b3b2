// Which blocks of the sparse grid exist, and which sleep. Most of these run over the pages.
#pragma once

#include "kernels/grid/emitter.h"
#include "kernels/mpm/blocks.h"
#include "kernels/mpm/material.h"

namespace leeward::mpm {

// Bit a is set if a particle may come to reach the block behind along axis a, and bit 3 + a the one
// ahead.
inline constexpr int32_t kOccupied = 64, kRestless = 128, kAwake = 256;

template <class I>
LW_INLINE auto Sleeps(const I& marks) {
  return (marks & (kOccupied | kAwake)) == kOccupied;
}

// Calls `visit(step)` for the 3³ steps to a page and those around it.
template <class Visit>
LW_INLINE void ForEachAround(const Visit& visit) {
  for (int z = -1; z <= 1; ++z) {
    LW_UNROLL
    for (int i = 0; i < 9; ++i) visit(Vec3i{i % 3 - 1, i / 3 - 1, z});
  }
}

template <class T>
struct Marked {
  T hardness{};  // The greatest.
  T restless{};  // How many particles are not calm.

  static Marked Of(const Totals& totals) { return {totals.peak, totals.gained}; }
  LW_INLINE operator Tally<T>() const { return {hardness, restless}; }
};

// Gives each particle its page and its marks.
struct MarkParticles {
  grid::GridLayout pages;
  Material material;
  particles::In particles;
  View<int32_t> homes, marks;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const Vec3<T> cell = CellOf(particles.LoadVector<L>(kPosition, item)), block = BlockOf(cell);
    const auto restless = particles.LoadNumber<L>(kCalm, item) < T(kCalmS);
    typename L::Int mark = restless ? AllInts<L>(kOccupied | kRestless) : AllInts<L>(kOccupied);
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      mark |= cell[axis] > block[axis] * float{kBlockSide} ? AllInts<L>(8 << axis)
                                                           : AllInts<L>(1 << axis);
    Store<L>(homes, item, PageOf<L>(pages, block));
    Store<L>(marks, item, mark);
    const auto exists = particles.Exists<L>(item);
    return Marked<T>{
        Select(exists, material.HardnessAt(particles.LoadNumber<L>(kPlastic, item)), T(0.0f)),
        Select(exists & restless, T(1.0f), T(0.0f))};
  }
};

// A page has all of its particles' marks.
struct MarkPages {
  View<const int32_t> starts, order, of_particles;
  View<int32_t> marks;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using I = typename L::Int;
    const I zero = AllInts<L>(0), end = Load<L>(starts, item + 1);
    I mark = zero;
    for (I next = Load<L>(starts, item); L::Any(next < end); next += 1) {
      const I particle = Gather<L>(order, 0, L::IndexOf(next < end ? next : zero));
      mark |= next < end ? Gather<L>(of_particles, 0, L::IndexOf(particle)) : zero;
    }
    Store<L>(marks, item, mark);
  }
};

// A block sleeps once all particles in it and in those around it are calm, unless a collider or a
// solid is near whose load needs the nodes.
struct WakePages {
  // The first and last blocks that are near one.
  struct Reach {
    Vec3f first, last;
  };

  grid::GridLayout shape;
  View<const Reach> loaded;
  View<const int32_t> marks;
  View<int32_t> woken;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const typename L::Int own = Load<L>(marks, item);
    if (!L::Any(own != 0)) return Store<L>(woken, item, own);
    typename L::Int around = own;
    ForEachAround([&](const Vec3i& step) {
      around |= Load<L>(marks, item + shape.IndexOf(step) - shape.begin);
    });
    const Vec3<T> block = shape.PlaceOf<L>(item) - Broadcast<T>({1, 1, 1});
    for (int i = 0; i < loaded.size(); ++i) {
      const Vec3<T> past = block - Broadcast<T>(loaded[i].first),
                    short_of = Broadcast<T>(loaded[i].last) - block;
      const T room =
          Min(Min(Min(past.x, past.y), past.z), Min(Min(short_of.x, short_of.y), short_of.z));
      around |= room < T(0.0f) ? AllInts<L>(0) : AllInts<L>(kRestless);
    }
    Store<L>(woken, item, (around & kRestless) != 0 ? own | kAwake : own);
  }
};

// The key 0 for a page that needs a slot, and 1 for any other. There is room for every awake
// particle to move a cell along each axis.
struct ChoosePages {
  grid::GridLayout shape;
  View<const int32_t> woken;
  View<int32_t> keys;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using I = typename L::Int;
    I key = AllInts<L>(1);
    ForEachAround([&](const Vec3i& step) {
      const auto bit = [](int toward, int axis) {
        return toward == 0 ? 0 : (toward < 0 ? 1 : 8) << axis;
      };
      const int32_t reaches = kOccupied | kAwake | bit(step.x, 0) | bit(step.y, 1) | bit(step.z, 2);
      const I from = Load<L>(woken, item - (shape.IndexOf(step) - shape.begin));
      key = (from & reaches) == reaches ? AllInts<L>(0) : key;
    });
    const auto held = shape.Holds(shape.PlaceOf<L>(item)) > typename L::Float(0.0f);
    key = held ? key : AllInts<L>(1);
    Store<L>(keys, item - shape.begin, Sleeps(Load<L>(woken, item)) ? AllInts<L>(1) : key);
  }
};

// An item is a place in `order`, where the pages that were chosen come first.
struct GiveSlots {
  grid::GridLayout shape;
  View<const int32_t> starts, order, woken;
  View<int32_t> slots;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    const typename L::Index page = L::IndexOf(Load<L>(order, item) + shape.begin);
    const typename L::Int shared =
        Sleeps(Gather<L>(woken, 0, page)) ? AllInts<L>(kSleepingSlot) : AllInts<L>(kEmptySlot);
    const typename L::Index slot =
        L::IndexOf(IsBefore<L>(item, starts[1]) ? ItemsFrom<L>(item + kSharedSlots) : shared);
    for (int lane = 0; lane < L::kWidth; ++lane) slots[page.of[lane]] = slot.of[lane];
  }
};

template <class T>
struct AwakeCounts {
  T awake{};       // Particles.
  T stragglers{};  // Those of them that follow one that is not.

  static AwakeCounts Of(const Totals& totals) { return {totals.gained, totals.lost}; }
  LW_INLINE operator Tally<T>() const { return {T(0.0f), awake, stragglers}; }
};

struct CountAwake {
  int64_t count = 0;
  View<const int32_t> homes, woken;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    using I = typename L::Int;
    const I own = ItemsFrom<L>(item), before = own > 0 ? own - 1 : own;
    const auto sleeps = [&](const I& home) {
      return Sleeps(Gather<L>(woken, 0, L::IndexOf(home)));
    };
    const T awake = Select(sleeps(Load<L>(homes, item)), T(0.0f),
                           Select(IsBefore<L>(item, count), T(1.0f), T(0.0f)));
    return AwakeCounts<T>{awake,
                          Select(sleeps(Gather<L>(homes, 0, L::IndexOf(before))), awake, T(0.0f))};
  }
};

// An item is one of the eight neighbours of the block in a slot.
struct LinkBlocks {
  grid::GridLayout shape;
  View<const int32_t> order, slots;
  View<Block> blocks;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    for (int64_t link = item; link < item + L::kWidth && link / 8 < blocks.size(); ++link) {
      const int64_t slot = link / 8;
      const auto neighbour = static_cast<int>(link % 8);
      const bool shared = slot < kSharedSlots;
      const int page = shared ? 0 : order[slot - kSharedSlots] + shape.begin;
      const int step =
          shape.IndexOf(Vec3i{neighbour & 1, neighbour >> 1 & 1, neighbour >> 2}) - shape.begin;
      Block& block = blocks[slot];
      block.ahead[neighbour] = shared ? 0 : slots[page + step] * kBlockNodes;
      block.behind[neighbour] = shared ? 0 : slots[page - step];
      if (neighbour != 0) continue;
      block.corner =
          shared ? Vec3f{} : (shape.PlaceOf<OneLane>(page) - Vec3f{1, 1, 1}) * float{kBlockSide};
    }
  }
};

}  // namespace leeward::mpm
