// One solver's view of a graph that others may share, with the faces that its doors narrow.
#pragma once

#include <map>

#include "kernels/wind/cell_access.h"
#include "kernels/wind/device_graph.h"
#include "kernels/wind/doors.h"

namespace leeward {

// It copies only what doors change, and waits for the device only when they do.
class ShutGraph {
 public:
  ShutGraph(Device& device, const DeviceGraph& graph)
      : device_(device), graph_(graph), bricks_(device), shapes_(device), link_fields_(device) {}

  // Takes a level's faces from Doors. False if it had those.
  bool Set(const std::vector<ShutFace>& faces);
  // Gives `own` the faces of a seam as they now are, or nothing if they are as baked.
  void Narrow(const Buffer<SeamFace>& baked, Buffer<SeamFace>& own) const;

  View<const Brick> bricks() const {
    return (shapes_.size() > 0 ? bricks_ : graph_.bricks).const_view();
  }
  BrickShapes shapes() const { return {graph_.shapes.const_view(), shapes_.const_view()}; }
  View<const float> link_fields() const {
    return (link_fields_.size() > 0 ? link_fields_ : graph_.link_fields).const_view();
  }

 private:
  void NarrowBricks();
  void NarrowLinks();

  Device& device_;
  const DeviceGraph& graph_;
  std::vector<ShutFace> given_, faces_;  // In the whole level's numbers, and in this rank's.
  std::vector<Brick> baked_bricks_;
  std::map<int32_t, BrickShape> baked_shapes_;  // Those that doors now stand in.

  Buffer<Brick> bricks_;
  Buffer<BrickShape> shapes_;
  Buffer<float> link_fields_;
};

}  // namespace leeward
