// How kernels read and write the cells' states.
#pragma once

#include "kernels/device/kernel.h"
#include "kernels/graph/brick.h"
#include "kernels/wind/merge.h"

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

// The lanes' cells come from a list. kNoCell reads as cell 0, and is not written.
template <class L>
class ListedCells {
 public:
  LW_INLINE ListedCells(const View<const CellIndex>& list, int64_t entry)
      : cells_(list.At(entry, L::kWidth)) {
    adjacent_ = cells_[0] >= 0 && cells_[0] % kRunCells + L::kWidth <= kRunCells;
    for (int lane = 1; lane < L::kWidth; ++lane) adjacent_ &= cells_[lane] == cells_[0] + lane;
  }

  // As ReadFlow below. It is quicker where the lanes share a cell, as fine samples of a coarse do.
  LW_INLINE FlowOf<L> ReadFlow(const View<const float>& state) const {
    bool same = L::kWidth > 1 && cells_[0] >= 0;
    for (int lane = 1; lane < L::kWidth; ++lane) same &= cells_[lane] == cells_[0];
    if (!same) {
      return FlowOf<L>::FromChannels(
          [&](int channel) { return Read(state, kFlowChannels, channel); });
    }
    return FlowOf<L>::FromChannels([&](int channel) {
      return typename L::Float(state[PlaneOffset(cells_[0], kFlowChannels, channel)]);
    });
  }

  template <class T>
  LW_INLINE typename L::Float Read(const View<T>& planes, int channels, int channel) const {
    if (adjacent_) return AdjacentCells<L>{cells_[0]}.Read(planes, channels, channel);
    return L::Generate([&](int lane) {
      return planes[PlaneOffset(cells_[lane] < 0 ? 0 : cells_[lane], channels, channel)];
    });
  }
  // For planes that the launch writes. kNoCell gives 0, since cell 0 may be another item's.
  LW_INLINE typename L::Float ReadOwn(const View<float>& planes, int channels, int channel) const {
    if (adjacent_) return AdjacentCells<L>{cells_[0]}.Read(planes, channels, channel);
    return L::Generate([&](int lane) {
      return cells_[lane] < 0 ? 0.0f : planes[PlaneOffset(cells_[lane], channels, channel)];
    });
  }
  LW_INLINE void Write(const View<float>& planes, int channels, int channel,
                       const typename L::Float& value) const {
    if (adjacent_) return AdjacentCells<L>{cells_[0]}.Write(planes, channels, channel, value);
    for (int lane = 0; lane < L::kWidth; ++lane) {
      if (cells_[lane] < 0) continue;
      planes[PlaneOffset(cells_[lane], channels, channel)] = L::Lane(value, lane);
    }
  }

 private:
  const CellIndex* cells_;
  bool adjacent_;
};

// `cells` is any of the above, or an Across.
template <class L, class Cells, class T>
LW_INLINE FlowOf<L> ReadFlow(const Cells& cells, const View<T>& state) {
  return FlowOf<L>::FromChannels(
      [&](int channel) { return cells.Read(state, kFlowChannels, channel); });
}

template <class Cells, class T>
LW_INLINE void WriteFlow(const Cells& cells, const View<float>& state, const Flow<T>& flow) {
  flow.ForEachChannel(
      [&](int channel, const T& value) { cells.Write(state, kFlowChannels, channel, value); });
}

// A graph's shapes, and those that doors have changed, whose numbers are negative.
struct BrickShapes {
  View<const BrickShape> baked, shut;

  LW_INLINE const BrickShape& operator[](int32_t shape) const {
    return shape >= 0 ? baked[shape] : shut[~shape];
  }
};

// As in CellGraph. `veer` may be empty.
struct Exposures {
  View<const float> along, veer;

  template <class L>
  LW_INLINE Exposed<typename L::Float> Of(int64_t cell) const {
    return {Load<L>(along, cell), veer.empty() ? typename L::Float(0.0f) : Load<L>(veer, cell)};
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
  template <class L, class Cells>
  LW_INLINE FlowOf<L> ToWorld(const Cells& cells, const FlowOf<L>& flow) const {
    if (planes.empty()) return flow;
    return Rotate(Of<L>(cells), flow);
  }
  template <class L, class Cells>
  LW_INLINE FlowOf<L> FromWorld(const Cells& cells, const FlowOf<L>& flow) const {
    if (planes.empty()) return flow;
    return Rotate(Conjugate(Of<L>(cells)), flow);
  }
};

}  // namespace leeward
