// The merge over the graph's two forms of storage. Each returns the largest squared speed.
#pragma once

#include "kernels/graph/link_table.h"
#include "kernels/graph/neighbors.h"
#include "kernels/wind/cell_access.h"
#include "kernels/wind/merge.h"

namespace leeward {

// An item is a cell.
struct MergeBricks {
  StepConstants step;
  View<const Brick> bricks;
  BrickShapes shapes;
  View<const float> mixing;
  Exposures exposure;
  View<const float> state;
  View<float> next;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t cell) const {
    using T = typename L::Float;
    const Brick& brick = bricks[cell / kBrickCells];
    const BrickShape& shape = shapes[brick.shape];
    const int in_brick = static_cast<int>(cell & (kBrickCells - 1));
    Prefetch<L>(cell);
    const T volume = L::Load(shape.volume + in_brick);
    if (!L::Any(volume > T(0.0f))) return {};

    const AdjacentCells<L> cells{cell};
    FlowOf<L> own = ReadFlow<L>(cells, state);
    Merge<T> merge(step, own, volume);
    GatherFace<L, 0>(brick, shape, cell, merge);
    GatherFace<L, 1>(brick, shape, cell, merge);
    GatherFace<L, 2>(brick, shape, cell, merge);
    GatherFace<L, 3>(brick, shape, cell, merge);
    GatherFace<L, 4>(brick, shape, cell, merge);
    GatherFace<L, 5>(brick, shape, cell, merge);

    const Exposed<T> exposed = exposure.Of<L>(cell);
    FlowOf<L> merged =
        merge.Finish(L::Load(shape.drag + in_brick), exposed.GustShare(),
                     Broadcast<T>(step.ambient_intensity), exposed.Of(step.wind_change_mps));
    WriteFlow(cells, next, merged);
    // Only wide lanes merge ghosts, so their speeds would make the step depend on the width.
    return {Select(volume > T(0.0f), SpeedSquared(merged), T(0.0f))};
  }

  // A processor cannot foresee the jumps between bricks, so each run of cells asks for what a run
  // shortly after it will need. A GPU hides that wait with other warps.
  template <class L>
  LW_INLINE void Prefetch(int64_t cell) const {
    const int64_t ahead = cell + 2 * kRunCells;
    if (L::kWidth == 1 || cell % kRunCells != 0 || ahead + kSlabCells >= mixing.size()) return;
    const auto fetch = [](const auto& planes, int64_t run) {
      LW_UNROLL
      for (int channel = 0; channel < kFlowChannels; ++channel) {
        L::Prefetch(planes.At(run * kFlowChannels + channel * kRunCells, 1));
      }
    };
    const auto fetch_from_other_brick = [&](int64_t run) {
      if ((run ^ ahead) >= kBrickCells) fetch(state, run);
    };
    const Brick& brick = bricks[ahead / kBrickCells];
    const BrickShape& shape = shapes[brick.shape];
    const int in_brick = static_cast<int>(ahead & (kBrickCells - 1));
    // With levels, most of a brick is often ground or another level's.
    if (!HasAir<L>(shape, in_brick)) return;
    if (in_brick >= kSlabCells && !HasAir<L>(shape, in_brick - kSlabCells)) {
      fetch(state, ahead);
      fetch(state, ahead - kSlabCells);
    }
    LW_UNROLL
    for (const auto& area : shape.area) L::Prefetch(area + in_brick);
    L::Prefetch(shape.drag + in_brick);
    fetch_from_other_brick(VectorBeyond<kRunCells, 0>(brick, ahead));
    fetch_from_other_brick(VectorBeyond<kRunCells, 1>(brick, ahead));
    fetch_from_other_brick(VectorBeyond<kRunCells, 2>(brick, ahead));
    fetch_from_other_brick(VectorBeyond<kRunCells, 3>(brick, ahead));
    fetch_from_other_brick(VectorBeyond<kRunCells, 4>(brick, ahead));
    fetch_from_other_brick(VectorBeyond<kRunCells, 5>(brick, ahead));
    fetch(state, ahead + kSlabCells);
    fetch(next, ahead);
  }

  // In the run that starts at this cell.
  template <class L>
  LW_INLINE static bool HasAir(const BrickShape& shape, int first) {
    typename L::Float volume(0.0f);
    for (int i = 0; i < kRunCells; i += L::kWidth)
      volume = volume + L::Load(shape.volume + first + i);
    return L::Any(volume > typename L::Float(0.0f));
  }

  template <class L, int kFace, class T>
  LW_INLINE void GatherFace(const Brick& brick, const BrickShape& shape, int64_t cell,
                            Merge<T>& merge) const {
    const int in_brick = static_cast<int>(cell & (kBrickCells - 1));
    const Across<L, kFace> across(brick, cell);
    Flow<T> other = ReadFlow<L>(across, state);
    const T area = L::Load(shape.area[kFace] + in_brick);
    const auto on_boundary = L::HasBit(shape.boundary_faces + in_brick, kFace);
    merge.Gather(other, AxisNormal<kFace / 2, 1 - kFace % 2 * 2>(), area,
                 Select(on_boundary, T(1.0f), T(kLeastDamping)));
    if constexpr (kFace == 4) merge.Mix(other, area, across.Read(mixing, 1, 0));
    if constexpr (kFace == 5) merge.Mix(other, area, Load<L>(mixing, cell));
  }
};

// An item is an entry of a LinkTable. It replaces what MergeBricks made of that cell.
struct MergeLinks {
  StepConstants step;
  View<const CellIndex> linked;
  View<const float> cell_fields;
  View<const int32_t> first_row;
  View<const CellIndex> sources;
  View<const float> link_fields;
  View<const float> open;  // For each cell, 0 if a door shuts it, or else 1. It may be empty.
  Charts charts;
  View<const float> state;
  View<float> next;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t entry) const {
    using T = typename L::Float;
    const auto of_cell = [&](int field) {
      return Load<L>(cell_fields, GroupOffset(entry, kLinkedCellFields, field));
    };
    const ListedCells<L> cells(linked, entry);
    FlowOf<L> own = ReadFlow<L>(cells, state);
    Merge<T> merge(step, own, of_cell(kLinkedVolume));

    Vec3<T> offsets;
    T total_area{};
    for (int row = first_row[entry / kItemGroup]; row < first_row[entry / kItemGroup + 1]; ++row) {
      const int64_t link = int64_t{row} * kItemGroup + entry % kItemGroup;
      const auto scalar = [&](int field) {
        return Load<L>(link_fields, GroupOffset(link, kLinkFields, field));
      };
      const auto vector = [&](int field) {
        return Vec3<T>{scalar(field), scalar(field + 1), scalar(field + 2)};
      };
      FlowOf<L> other = Rotate(Quaternion<T>{scalar(kLinkRotation), vector(kLinkRotation + 1)},
                               ReadFlow<L>(ListedCells<L>(sources, link), state));
      T area = scalar(kLinkArea);
      if (!open.empty()) {
        area = area * cells.Read(open, 1, 0) * ListedCells<L>(sources, link).Read(open, 1, 0);
      }
      merge.Gather(other, AnyNormal<T>{vector(kLinkNormal)}, area,
                   Max(scalar(kLinkOnBoundary), T(kLeastDamping)));
      merge.Mix(other, area, scalar(kLinkMixing));
      offsets += vector(kLinkOffset) * area;
      total_area = total_area + area;
    }

    Quaternion<T> into_chart = Conjugate(charts.Of<L>(cells));
    const Exposed<T> exposed{of_cell(kLinkedExposure), of_cell(kLinkedVeer)};
    const Vec3<T> kick = Rotate(into_chart, exposed.Of(step.wind_change_mps)) +
                         offsets * (step.dt_s / Max(total_area, T(1e-9f)));
    FlowOf<L> merged = merge.Finish(of_cell(kLinkedDrag), exposed.GustShare(),
                                    Rotate(into_chart, Broadcast<T>(step.ambient_intensity)), kick);
    WriteFlow(cells, next, merged);
    return {SpeedSquared(merged)};
  }
};

}  // namespace leeward
