// A texel graph as kernels read it. It is constant, so instances of a mesh share one.
#pragma once

#include "kernels/device/buffer.h"
#include "kernels/surface/film_kernels.h"

namespace leeward::surface {

class DeviceGraph {
 public:
  // It keeps all of the graph but its links. The device must outlive it.
  DeviceGraph(Device& device, TexelGraph graph);

  const TexelGraph& graph() const { return graph_; }
  // The cells, in whole tiles.
  int64_t plane() const { return std::ssize(graph_.tiles) * kTileTexels; }
  int64_t host_bytes() const;
  Texels With(View<const int32_t> tiles, View<float> state) const {
    return {cells_.const_view(),
            links_.const_view(),
            others_.const_view(),
            first_slots_.const_view(),
            tiles,
            state,
            plane()};
  }

 private:
  void UploadCells();
  void UploadLinks();

  TexelGraph graph_;
  Buffer<float> cells_, links_;
  Buffer<int32_t> others_, first_slots_;
};

}  // namespace leeward::surface
