// A mesh at one scale and resolution, which all of its instances share, in every world.
#pragma once

#include "kernels/surface/device_graph.h"
#include "server/layers/common/home.h"

namespace leeward {

struct BakedMesh {
  BakedMesh(LayerHome given_home, Triangles triangles, surface::TexelGraph baked,
            uint64_t given_hash)
      : home(std::move(given_home)),
        mesh(std::move(triangles)),
        texels(*home.device, std::move(baked)),
        hash(given_hash) {}

  static absl::StatusOr<std::shared_ptr<const BakedMesh>> Load(const v1::Surface& description,
                                                               int resolution,
                                                               const LayerContext& context);
  Footprint footprint() const;
  int64_t bytes() const { return footprint().total_bytes(); }
  v1::SurfaceMesh ToMessage() const;

  LayerHome home;
  TriangleMesh mesh;
  surface::DeviceGraph texels;
  uint64_t hash;
};

}  // namespace leeward
