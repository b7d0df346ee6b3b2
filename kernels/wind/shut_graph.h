// One solver's view of a graph that others may share, with the faces that its doors narrow.
#pragma once

#include <map>

#include "kernels/wind/cell_access.h"
#include "kernels/wind/device_nest.h"
#include "kernels/wind/doors.h"

namespace leeward {

// It copies only what doors change, and waits for the device only when they do.
class ShutGraph {
 public:
  ShutGraph(Device& device, const DeviceGraph& graph)
      : device_(device), graph_(graph), shape_of_(device), shapes_(device), link_fields_(device) {}

  // Takes a level's faces from Doors. False if it had those.
  bool Set(const std::vector<ShutFace>& faces);
  // Gives `areas` those of a seam's faces as they now are, or nothing if they are as baked.
  void Narrow(const DeviceSeam::Side& seam, Buffer<float>& areas) const;

  RunShapes shapes() const {
    return {(shapes_.size() > 0 ? shape_of_ : graph_.shape_of).const_view(),
            graph_.shapes.const_view(), shapes_.const_view()};
  }
  View<const float> link_fields() const {
    return (link_fields_.size() > 0 ? link_fields_ : graph_.link_fields).const_view();
  }

 private:
  void NarrowRuns();
  void NarrowLinks();

  Device& device_;
  const DeviceGraph& graph_;
  std::vector<ShutFace> given_, faces_;  // By the whole level's cells, and by this rank's slots.
  std::vector<int32_t> baked_shape_of_;
  std::map<int32_t, RunShape> baked_shapes_;  // Those that doors now stand in.

  Buffer<int32_t> shape_of_;
  Buffer<RunShape> shapes_;
  Buffer<float> link_fields_;
};

}  // namespace leeward
