// A NestedGraph's constant data, on a device.
#pragma once

#include <deque>
#include <functional>

#include "kernels/graph/nested_graph.h"
#include "kernels/wind/device_graph.h"
#include "kernels/wind/seam_kernels.h"

namespace leeward {

// Each is a first item and an end, in whole groups.
using ItemRanges = std::vector<std::pair<int64_t, int64_t>>;

struct DeviceSeam {
  // One level's ghosts, and its faces to them.
  struct Side {
    Side(Device& device, const SeamSide& side, const CellGraph& graph, const RunMap& own,
         const RunMap& other);

    // `shut_areas` are as doors leave them, or empty.
    SeamFaces faces(const Buffer<float>& shut_areas) const {
      return {cells.const_view(), face_ghosts.const_view(), sides.const_view(),
              (shut_areas.size() > 0 ? shut_areas : areas).const_view()};
    }
    // Of all the ghosts, or `only` some.
    void Refresh(Device& device, PlaneSet planes, const FlowPlanes<const float>& from,
                 const FlowPlanes<float>& to, const ItemRanges* only = nullptr) const;

    Buffer<int32_t> first_row;
    Buffer<Slot> sources, ghosts;
    Buffer<float> weights;

    Buffer<Slot> cells, face_ghosts;
    Buffer<int32_t> sides;
    Buffer<float> areas;
  };

  DeviceSeam(Device& device, const NestedGraph& graph, size_t level, const RunMap& fine_runs,
             const RunMap& coarse_runs);

  Side fine, coarse;
  Buffer<SeamAccount> accounts;
  // On the host: each fine face's cell, times 8, plus the face.
  std::vector<int64_t> fine_faces;
};

struct DeviceNest {
  DeviceNest(Device& device, const NestedGraph& graph, LevelParts of_rank = {});
  // `add_level` appends each of `levels`.
  DeviceNest(Device& device, const NestedGraph& graph,
             const std::function<void(size_t level, std::deque<DeviceGraph>&)>& add_level);

  int64_t slots() const;
  int64_t host_bytes() const;

  LevelParts parts;
  std::deque<DeviceGraph> levels;
  std::deque<DeviceSeam> seams;
};

}  // namespace leeward
