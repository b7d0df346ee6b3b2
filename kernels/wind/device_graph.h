// A cell graph's constant data, on a device. All of it is by slot.
#pragma once

#include "kernels/device/buffer.h"
#include "kernels/graph/link_table.h"
#include "kernels/graph/run_map.h"
#include "kernels/wind/cell_access.h"
#include "kernels/wind/part.h"

namespace leeward {

struct DeviceGraph {
  DeviceGraph(Device& on, const CellGraph& graph,
              std::shared_ptr<const LevelPart> of_rank = nullptr);
  // Of a whole graph, with what has been worked out for it.
  DeviceGraph(Device& on, const CellGraph& graph, RunMap its_runs, const RunGeometry& geometry,
              Passages its_passages);

  const CellMap& whole_map() const { return part ? part->whole : map; }
  const Passages& whole_passages() const { return part ? part->passages : passages; }
  RunShapes baked_shapes() const { return {shape_of.const_view(), shapes.const_view()}; }
  Exposures exposures() const { return {exposure.const_view(), veer.const_view()}; }

  Device& device;
  CellMap map;
  std::shared_ptr<const LevelPart> part;  // Null if the graph is whole.
  int own_bricks;                         // They come first. The rest are copies of other ranks'.
  RunMap run_map;
  Passages passages;  // Of a whole graph.
  double volume = 0;  // Of its own air, in cells.

  Buffer<int32_t> runs{device};  // As RunMap's.
  Buffer<RunNeighbors> neighbors{device};
  Buffer<int32_t> shape_of{device};
  Buffer<RunShape> shapes{device};
  Buffer<float> mixing{device};
  Buffer<float> exposure{device};
  Buffer<float> veer{device};
  Buffer<float> charts{device};

  Buffer<Slot> boundary{device};
  Buffer<float> boundary_fields{device};
  int64_t own_boundary = 0;  // Its first entries.

  // As in LinkTable.
  Buffer<Slot> linked{device};
  Buffer<float> linked_fields{device};
  Buffer<int32_t> first_row{device};
  Buffer<Slot> link_sources{device};
  Buffer<float> link_fields{device};

 private:
  void Upload(const CellGraph& graph, const RunGeometry& geometry);
};

}  // namespace leeward
