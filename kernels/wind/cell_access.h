// How kernels read and write the cells' states.
#pragma once

#include "kernels/graph/runs.h"
#include "kernels/math/flow.h"

namespace leeward {

template <class L>
using FlowOf = Flow<typename L::Float>;

template <class T>
LW_INLINE Sh<T> Broadcast(const Shf& sh) {
  Sh<T> all;
  LW_UNROLL
  for (int i = 0; i < kShCount; ++i) all.c[i] = T(sh.c[i]);
  return all;
}

// A solver keeps its cells in several arrays, since most steps touch only one or two. The SH's
// band 1 is the gusts' *lean*. Bands 0 and 2, their covariance, fill two arrays.
enum Plane { kVelocities, kTwists, kLeans, kGusts, kMoreGusts, kDensities, kPlanes };

LW_INLINE constexpr int ChannelsIn(int plane) { return plane == kDensities ? 1 : 3; }

struct ChannelPlace {
  int plane, index;
};
LW_INLINE constexpr ChannelPlace PlaceOfChannel(int channel) {
  if (channel == kIntensity) return {kGusts, 0};
  if (channel > kIntensity && channel < kIntensity + 4) return {kLeans, channel - kIntensity - 1};
  return {channel / 3, channel % 3};
}

// Bit p stands for a plane.
using PlaneSet = uint32_t;
inline constexpr PlaneSet kAllPlanes = (1 << kPlanes) - 1;
inline constexpr PlaneSet kGustPlanes = 1 << kGusts | 1 << kMoreGusts;
inline constexpr PlaneSet kSwirlPlanes = 1 << kTwists | 1 << kLeans;

LW_INLINE constexpr bool HasChannel(PlaneSet planes, int channel) {
  return (planes >> PlaceOfChannel(channel).plane & 1) != 0;
}
LW_INLINE constexpr int CountChannels(PlaneSet planes) {
  int count = 0;
  for (int plane = 0; plane < kPlanes; ++plane) count += (planes >> plane & 1) * ChannelsIn(plane);
  return count;
}

// Each is laid out by PlaneOffset.
template <class F>
struct FlowPlanes {
  // Not one array: past 64 bytes of structs, GCC 12's __builtin_clear_padding clears the wrong
  // bytes.
  View<F> first[kPlanes / 2], last[kPlanes / 2];

  LW_INLINE const View<F>& operator[](int plane) const {
    return plane < kPlanes / 2 ? first[plane] : last[plane - kPlanes / 2];
  }
  View<F>& operator[](int plane) {
    return plane < kPlanes / 2 ? first[plane] : last[plane - kPlanes / 2];
  }

  // One after another in `all`.
  static FlowPlanes In(const View<F>& all) {
    const int64_t cells = all.size() / kFlowChannels;
    FlowPlanes planes;
    for (int plane = 0; plane < kPlanes; ++plane)
      planes[plane] = all.Part(3 * plane * cells, ChannelsIn(plane) * cells);
    return planes;
  }
  FlowPlanes<const F> ReadOnly() const {
    FlowPlanes<const F> planes;
    for (int plane = 0; plane < kPlanes; ++plane) planes[plane] = (*this)[plane].ReadOnly();
    return planes;
  }
};

// The lanes' cells are adjacent.
template <class L>
struct AdjacentCells {
  int64_t first;

  template <class T>
  LW_INLINE typename L::Float Read(const View<T>& planes, int channels, int channel) const {
    return Load<L>(planes, PlaneOffset(first, channels, channel));
  }
  LW_INLINE void Write(const View<float>& planes, int channels, int channel,
                       const typename L::Float& value) const {
    Store<L>(planes, PlaneOffset(first, channels, channel), value);
  }
};

// The lanes' cells come from a list. kNoCell reads as the first slot, and is not written.
template <class L>
class ListedCells {
 public:
  // The list has slots, unless `runs` is there to find them.
  LW_INLINE ListedCells(const View<const CellIndex>& list, int64_t entry,
                        const View<const int32_t>& runs = {}) {
    const CellIndex* const cells = list.At(entry, L::kWidth);
    for (int lane = 0; lane < L::kWidth; ++lane)
      slots_[lane] = runs.empty() || cells[lane] < 0 ? cells[lane] : SlotOf(runs, cells[lane]);
    adjacent_ = slots_[0] >= 0 && slots_[0] % kRunCells + L::kWidth <= kRunCells;
    for (int lane = 1; lane < L::kWidth; ++lane) adjacent_ &= slots_[lane] == slots_[0] + lane;
  }

  // As fine samples of a coarse cell do.
  LW_INLINE bool ShareACell() const {
    bool same = L::kWidth > 1 && slots_[0] >= 0;
    for (int lane = 1; lane < L::kWidth; ++lane) same &= slots_[lane] == slots_[0];
    return same;
  }
  struct First {
    Slot slot;

    template <class T>
    LW_INLINE typename L::Float Read(const View<T>& planes, int channels, int channel) const {
      return typename L::Float(planes[PlaneOffset(slot, channels, channel)]);
    }
  };
  LW_INLINE First first() const { return {slots_[0]}; }

  template <class T>
  LW_INLINE typename L::Float Read(const View<T>& planes, int channels, int channel) const {
    if (adjacent_) return AdjacentCells<L>{slots_[0]}.Read(planes, channels, channel);
    return L::Generate([&](int lane) {
      return planes[PlaneOffset(slots_[lane] < 0 ? 0 : slots_[lane], channels, channel)];
    });
  }
  LW_INLINE void Write(const View<float>& planes, int channels, int channel,
                       const typename L::Float& value) const {
    if (adjacent_) return AdjacentCells<L>{slots_[0]}.Write(planes, channels, channel, value);
    for (int lane = 0; lane < L::kWidth; ++lane) {
      if (slots_[lane] < 0) continue;
      planes[PlaneOffset(slots_[lane], channels, channel)] = L::Lane(value, lane);
    }
  }

 private:
  Slot slots_[L::kWidth];
  bool adjacent_;
};

// In all of these, `cells` is any of the above, or an Across.
template <class Cells, class F>
LW_INLINE auto ReadScalar(const Cells& cells, const View<F>& plane) {
  return cells.Read(plane, 1, 0);
}
template <class Cells, class F>
LW_INLINE auto ReadVector(const Cells& cells, const View<F>& plane) {
  return Vec3<decltype(ReadScalar(cells, plane))>{cells.Read(plane, 3, 0), cells.Read(plane, 3, 1),
                                                  cells.Read(plane, 3, 2)};
}
template <class Cells, class T>
LW_INLINE void WriteVector(const Cells& cells, const View<float>& plane, const Vec3<T>& value) {
  cells.Write(plane, 3, 0, value.x);
  cells.Write(plane, 3, 1, value.y);
  cells.Write(plane, 3, 2, value.z);
}

template <class Cells, class F>
LW_INLINE auto ReadChannel(const Cells& cells, const FlowPlanes<F>& state, int channel) {
  const auto [plane, index] = PlaceOfChannel(channel);
  return cells.Read(state[plane], ChannelsIn(plane), index);
}
template <class Cells, class T>
LW_INLINE void WriteChannel(const Cells& cells, const FlowPlanes<float>& state, int channel,
                            const T& value) {
  const auto [plane, index] = PlaceOfChannel(channel);
  cells.Write(state[plane], ChannelsIn(plane), index, value);
}

// What is not used of it is not read.
template <class L, class Cells, class F>
LW_INLINE FlowOf<L> ReadFlow(const Cells& cells, const FlowPlanes<F>& state) {
  return FlowOf<L>::FromChannels([&](int channel) { return ReadChannel(cells, state, channel); });
}
template <class Cells, class T>
LW_INLINE void WriteFlow(const Cells& cells, const FlowPlanes<float>& state, const Flow<T>& flow,
                         PlaneSet planes = kAllPlanes) {
  flow.ForEachChannel([&](int channel, const T& value) {
    if (HasChannel(planes, channel)) WriteChannel(cells, state, channel, value);
  });
}

// Samples, bakes and the host have all of a cell's channels in one array.
template <class L, class Cells, class F>
LW_INLINE FlowOf<L> ReadFlow(const Cells& cells, const View<F>& all) {
  return FlowOf<L>::FromChannels(
      [&](int channel) { return cells.Read(all, kFlowChannels, channel); });
}
template <class Cells, class T>
LW_INLINE void WriteFlow(const Cells& cells, const View<float>& all, const Flow<T>& flow) {
  flow.ForEachChannel(
      [&](int channel, const T& value) { cells.Write(all, kFlowChannels, channel, value); });
}

// The ambient wind at a cell, over that at 10 m: along it, and to its left.
template <class T>
struct Exposed {
  T along, left;

  LW_INLINE Vec3<T> Of(const Vec3f& wind) const {
    return {along * wind.x - left * wind.y, along * wind.y + left * wind.x, along * wind.z};
  }
  // The share of the weather's mean square gust that reaches the cell.
  LW_INLINE T GustShare() const { return Min(along * along + left * left, T(1.0f)); }
};

// As in CellGraph. `veer` may be empty.
struct Exposures {
  View<const float> along, veer;

  template <class Cells>
  LW_INLINE auto Of(const Cells& cells) const {
    using T = decltype(ReadScalar(cells, along));
    return Exposed<T>{ReadScalar(cells, along), veer.empty() ? T(0.0f) : ReadScalar(cells, veer)};
  }
  template <class Cells>
  LW_INLINE auto SpeedOf(const Cells& cells) const {
    const auto [ahead, left] = Of(cells);
    return veer.empty() ? ahead : Sqrt(ahead * ahead + left * left);
  }
};

// Each cell's rotation to world axes, as four planes. Empty if all are the identity.
struct Charts {
  View<const float> planes;

  template <class L, class Cells>
  LW_INLINE Quaternion<typename L::Float> Of(const Cells& cells) const {
    if (planes.empty()) return Quaternion<typename L::Float>::Identity();
    return {cells.Read(planes, 4, 0),
            {cells.Read(planes, 4, 1), cells.Read(planes, 4, 2), cells.Read(planes, 4, 3)}};
  }
  template <class L, class Cells, class Value>
  LW_INLINE Value ToWorld(const Cells& cells, const Value& value) const {
    if (planes.empty()) return value;
    return Rotate(Of<L>(cells), value);
  }
  template <class L, class Cells, class Value>
  LW_INLINE Value FromWorld(const Cells& cells, const Value& value) const {
    if (planes.empty()) return value;
    return Rotate(Conjugate(Of<L>(cells)), value);
  }
};

// A graph's shapes, and those that doors have changed, whose numbers are negative.
struct RunShapes {
  View<const int32_t> shape_of;
  View<const RunShape> baked, shut;

  LW_INLINE const RunShape& At(int64_t slot) const {
    const int32_t shape = shape_of[slot / kRunCells];
    return shape >= 0 ? baked[shape] : shut[~shape];
  }
  template <class L>
  LW_INLINE typename L::Float Volume(int64_t slot) const {
    return L::Load(At(slot).volume + (slot & (kRunCells - 1)));
  }
};

// `square`, or infinity if that or `other` is not finite.
template <class T>
LW_INLINE T IfFinite(const T& square, const T& other) {
  const T infinity(__builtin_huge_valf());
  return Select(square + Abs(other) < infinity, square, infinity);
}

// The square of a cell's speed, or infinity if its state is unsound.
template <class T>
LW_INLINE T SpeedSquared(const Flow<T>& flow) {
  return Select(flow.density > T(0.0f),
                IfFinite(Dot(flow.velocity, flow.velocity), flow.intensity.c[0] + flow.density),
                T(__builtin_huge_valf()));
}

}  // namespace leeward
