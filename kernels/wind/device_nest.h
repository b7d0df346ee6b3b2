// A NestedGraph's constant data, on a device.
#pragma once

#include <deque>

#include "kernels/wind/blender.h"
#include "kernels/wind/device_graph.h"
#include "kernels/wind/seam_kernels.h"

namespace leeward {

struct DeviceSeam {
  struct Side {
    Side(Device& device, const SeamSide& side);

    Blender ghosts;
    Buffer<SeamFace> faces;
  };

  DeviceSeam(Device& device, const Seam& seam, const CellGraph& coarse_graph);

  Side fine, coarse;
  Buffer<SeamAccount> accounts;
  Buffer<CellIndex> account_cells;
};

struct DeviceNest {
  DeviceNest(Device& device, const NestedGraph& graph, bool second_order = false,
             LevelParts of_rank = {});

  int64_t stored_cells() const;
  int64_t host_bytes() const;

  LevelParts parts;
  std::deque<DeviceGraph> levels;
  std::deque<DeviceSeam> seams;
};

}  // namespace leeward
