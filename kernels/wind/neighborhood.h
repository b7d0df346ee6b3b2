// A cell and its faces, in the graph's two forms of storage. Each pass of the step is written once,
// over either, as a struct with
//
//   template <class Cell> Tally<T> Run(const Cell& cell) const;
//   template <class Cells> void Keep(const Cells& cells) const;  // For those that have no air.
//
// The cell is B, and a face's neighbour A. Lengths are in cells, and normals point into B.
#pragma once

#include "kernels/graph/link_table.h"
#include "kernels/wind/cell_access.h"

namespace leeward {

// A brick's face. The products with its normal's zeros are left out at compile time.
template <int kAxis, int kSign>
struct AxisNormal {
  template <class T>
  LW_INLINE T Along(const Vec3<T>& v) const {
    return kSign > 0 ? v[kAxis] : -v[kAxis];
  }
  // sum += s n
  template <class T>
  LW_INLINE void AddTo(Vec3<T>& sum, const T& s) const {
    sum[kAxis] = kSign > 0 ? sum[kAxis] + s : sum[kAxis] - s;
  }
  // sum += v × n
  template <class T>
  LW_INLINE void AddCrossTo(Vec3<T>& sum, const Vec3<T>& v) const {
    AxisNormal<(kAxis + 1) % 3, kSign>().AddTo(sum, v[(kAxis + 2) % 3]);
    AxisNormal<(kAxis + 2) % 3, -kSign>().AddTo(sum, v[(kAxis + 1) % 3]);
  }
};

template <class T>
struct AnyNormal {
  Vec3<T> n;

  LW_INLINE T Along(const Vec3<T>& v) const { return Dot(n, v); }
  LW_INLINE void AddTo(Vec3<T>& sum, const T& s) const { sum += n * s; }
  LW_INLINE void AddCrossTo(Vec3<T>& sum, const Vec3<T>& v) const { sum += Cross(v, n); }
};

struct Runs {
  View<const RunNeighbors> neighbors;
  RunShapes shapes;
};

// Lanes of cells in a brick, with the world's axes.
template <class L>
struct BrickCell {
  using Lanes = L;
  using T = typename L::Float;
  static constexpr bool kInBrick = true;

  template <int kFace>
  struct Face {
    static constexpr bool kMayBeLevel = kFace >= 4;
    const BrickCell& cell;
    Across<L, kFace> beyond{cell.runs.neighbors, cell.own.first};
    AxisNormal<kFace / 2, 1 - kFace % 2 * 2> normal{};

    LW_INLINE T area() const { return L::Load(cell.shape.area[kFace] + cell.lane); }
    LW_INLINE auto Has(FaceFlag flag) const {
      return L::HasBit(cell.shape.flags + cell.lane, flag + kFace);
    }
    LW_INLINE auto on_boundary() const { return Has(kOnBoundary); }
    // As CellGraph's.
    LW_INLINE T Mixing(const View<const float>& plane) const {
      return kFace == 4 ? ReadScalar(beyond, plane) : ReadScalar(cell.own, plane);
    }
    // From the neighbour's chart into the cell's.
    template <class Value>
    LW_INLINE Value Turned(const Value& value) const {
      return value;
    }
  };

  const Runs& runs;
  AdjacentCells<L> own;
  const RunShape& shape = runs.shapes.At(own.first);
  int lane = static_cast<int>(own.first & (kRunCells - 1));

  LW_INLINE T volume() const { return L::Load(shape.volume + lane); }
  LW_INLINE T drag() const { return L::Load(shape.drag + lane); }
  LW_INLINE T size() const { return T(1.0f); }
  template <class Value>
  LW_INLINE Value FromWorld(const Value& value) const {
    return value;
  }
  template <class Use>
  LW_INLINE void ForEachFace(const Use& use) const {
    use(Face<0>{*this}), use(Face<1>{*this}), use(Face<2>{*this});
    use(Face<3>{*this}), use(Face<4>{*this}), use(Face<5>{*this});
  }
};

// An item is a slot. Cells with no air keep their states.
template <class Pass>
struct OverBricks {
  Runs runs;
  Pass pass;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t slot) const {
    const BrickCell<L> cell{runs, {slot}};
    const typename L::Float zero(0.0f);
    if (!L::Any(cell.volume() > zero)) {
      pass.Keep(cell.own);
      return {};
    }
    return {Select(L::HasBit(cell.shape.flags + cell.lane, kLinked), zero, pass.Run(cell).peak)};
  }
};

// As LinkTable, with slots.
struct Links {
  View<const Slot> cells;
  View<const float> cell_fields;
  View<const int32_t> first_row;
  View<const Slot> sources;
  View<const float> link_fields;
  View<const float> open;  // For each slot, 0 if a door shuts it, or else 1. It may be empty.
  Charts charts;
};

// Lanes of cells that have explicit connections.
template <class L>
struct LinkedCell {
  using Lanes = L;
  using T = typename L::Float;
  static constexpr bool kInBrick = false;

  struct Face {
    static constexpr bool kMayBeLevel = true;
    const LinkedCell& cell;
    int64_t link;
    ListedCells<L> beyond{cell.links.sources, link};
    AnyNormal<T> normal{Vector(kLinkNormal)};

    LW_INLINE T Scalar(int field) const {
      return Load<L>(cell.links.link_fields, GroupOffset(link, kLinkFields, field));
    }
    LW_INLINE Vec3<T> Vector(int field) const {
      return {Scalar(field), Scalar(field + 1), Scalar(field + 2)};
    }
    LW_INLINE T area() const {
      const View<const float>& open = cell.links.open;
      if (open.empty()) return Scalar(kLinkArea);
      return Scalar(kLinkArea) * ReadScalar(cell.own, open) * ReadScalar(beyond, open);
    }
    LW_INLINE auto on_boundary() const { return Scalar(kLinkOnBoundary) > T(0.0f); }
    LW_INLINE T Mixing(const View<const float>& /*plane*/) const { return Scalar(kLinkMixing); }
    template <class Value>
    LW_INLINE Value Turned(const Value& value) const {
      return Rotate(Quaternion<T>{Scalar(kLinkRotation), Vector(kLinkRotation + 1)}, value);
    }
  };

  const Links& links;
  int64_t entry;
  ListedCells<L> own{links.cells, entry};

  LW_INLINE T Field(int field) const {
    return Load<L>(links.cell_fields, GroupOffset(entry, kLinkedCellFields, field));
  }
  LW_INLINE T volume() const { return Field(kLinkedVolume); }
  LW_INLINE T drag() const { return Field(kLinkedDrag); }
  LW_INLINE T size() const { return Max(Field(kLinkedSize), T(1.0f)); }
  template <class Value>
  LW_INLINE Value FromWorld(const Value& value) const {
    return links.charts.FromWorld<L>(own, value);
  }
  template <class Use>
  LW_INLINE void ForEachFace(const Use& use) const {
    const int64_t group = entry / kItemGroup;
    for (int row = links.first_row[group]; row < links.first_row[group + 1]; ++row)
      use(Face{*this, int64_t{row} * kItemGroup + entry % kItemGroup});
  }
};

// An item is an entry of the table. It replaces what OverBricks made of that cell.
template <class Pass>
struct OverLinks {
  Links links;
  Pass pass;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t entry) const {
    return pass.Run(LinkedCell<L>{links, entry});
  }
};

}  // namespace leeward
