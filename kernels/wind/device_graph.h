// A cell graph's constant data, on a device. All of it is by slot.
#pragma once

#include "kernels/device/buffer.h"
#include "kernels/graph/link_table.h"
#include "kernels/graph/run_map.h"
#include "kernels/wind/cell_access.h"
#include "kernels/wind/part.h"

namespace leeward {

struct DeviceGraph {
  DeviceGraph(Device& device, const CellGraph& graph,
              std::shared_ptr<const LevelPart> of_rank = nullptr);

  const CellMap& whole_map() const { return part ? part->whole : map; }
  const Passages& whole_passages() const { return part ? part->passages : passages; }
  RunShapes baked_shapes() const { return {shape_of.const_view(), shapes.const_view()}; }
  Exposures exposures() const { return {exposure.const_view(), veer.const_view()}; }

  CellMap map;
  std::shared_ptr<const LevelPart> part;  // Null if the graph is whole.
  int own_bricks;                         // They come first. The rest are copies of other ranks'.
  RunMap run_map;
  Passages passages;  // Of a whole graph.
  double volume = 0;  // Of its own air, in cells.

  Buffer<int32_t> runs;  // As RunMap's.
  Buffer<RunNeighbors> neighbors;
  Buffer<int32_t> shape_of;
  Buffer<RunShape> shapes;
  Buffer<float> mixing;
  Buffer<float> exposure;
  Buffer<float> veer;
  Buffer<float> charts;

  Buffer<Slot> boundary;
  Buffer<float> boundary_fields;
  int64_t own_boundary = 0;  // Its first entries.

  // As in LinkTable.
  Buffer<Slot> linked;
  Buffer<float> linked_fields;
  Buffer<int32_t> first_row;
  Buffer<Slot> link_sources;
  Buffer<float> link_fields;
};

}  // namespace leeward
