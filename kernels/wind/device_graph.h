// A cell graph's constant data, on a device.
#pragma once

#include "kernels/device/buffer.h"
#include "kernels/graph/link_table.h"
#include "kernels/wind/part.h"

namespace leeward {

struct DeviceGraph {
  DeviceGraph(Device& device, const CellGraph& graph, bool second_order = false,
              std::shared_ptr<const LevelPart> of_rank = nullptr);

  const CellMap& whole_map() const { return part ? part->whole : map; }
  const Passages& whole_passages() const { return part ? part->passages : passages; }

  CellMap map;
  std::shared_ptr<const LevelPart> part;  // Null if the graph is whole.
  int64_t own_cells;                      // They come first. The rest are copies of other ranks'.
  Passages passages;                      // Of a whole graph.
  double volume = 0;                      // Of its own air, in cells.

  Buffer<Brick> bricks;
  Buffer<BrickShape> shapes;
  Buffer<float> mixing;
  Buffer<float> exposure;
  Buffer<float> veer;
  Buffer<float> sloped;  // As SharpenBricks takes it. Empty for first order.
  Buffer<float> charts;

  Buffer<CellIndex> boundary;
  Buffer<float> boundary_fields;
  int64_t own_boundary = 0;  // Its first entries.

  // As in LinkTable.
  Buffer<CellIndex> linked;
  Buffer<float> linked_fields;
  Buffer<int32_t> first_row;
  Buffer<CellIndex> link_sources;
  Buffer<float> link_fields;
};

}  // namespace leeward
