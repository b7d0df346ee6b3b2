// A cell graph's constant data, on a device.
#pragma once

#include "kernels/device/buffer.h"
#include "kernels/graph/link_table.h"
#include "kernels/wind/passages.h"

namespace leeward {

struct DeviceGraph {
  DeviceGraph(Device& device, const CellGraph& graph, bool second_order = false);

  CellMap map;
  Passages passages;
  double volume = 0;  // Of all its air, in cells.

  Buffer<Brick> bricks;
  Buffer<BrickShape> shapes;
  Buffer<float> mixing;
  Buffer<float> exposure;
  Buffer<float> veer;
  Buffer<float> sloped;  // As SharpenBricks takes it. Empty for first order.
  Buffer<float> charts;

  Buffer<CellIndex> boundary;
  Buffer<float> boundary_fields;

  // As in LinkTable.
  Buffer<CellIndex> linked;
  Buffer<float> linked_fields;
  Buffer<int32_t> first_row;
  Buffer<CellIndex> link_sources;
  Buffer<float> link_fields;
};

}  // namespace leeward
