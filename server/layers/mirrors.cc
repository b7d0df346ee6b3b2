#include "server/layers/mirrors.h"

#include "kernels/codec/flow_codec.h"
#include "kernels/codec/surface_codec.h"
#include "server/layers/deformables/tiles.h"
#include "server/layers/volumes/tiles.h"
#include "server/layers/wetness/tiles.h"

namespace leeward {

std::unique_ptr<Mirror> MakeMirror(const v1::LayerInfo& layer, const TileKey& key) {
  const auto surface = [](SurfaceFormat format) {
    return std::make_unique<MirrorOf<SurfaceEncoder>>(format);
  };
  const bool has_state =
      layer.has_ocean() || layer.has_volumes() || layer.has_wetness() || layer.has_deformables();
  if (has_state && key.level + 1U == layer.tiles().levels())
    return std::make_unique<MirrorOf<WholeCoder>>();
  switch (layer.kind_case()) {
    case v1::LayerInfo::kWind:
      return std::make_unique<MirrorOf<FlowEncoder>>();
    case v1::LayerInfo::kRiver:
      return surface(kRiverFormat);
    case v1::LayerInfo::kOcean:
      return surface(kSeabedFormat);
    case v1::LayerInfo::kSwell:
      return surface(kSwellFormat);
    case v1::LayerInfo::kRipples:
      return surface(kRippleFormat);
    case v1::LayerInfo::kVolumes:
      return MakeVolumeMirror(key.level);
    case v1::LayerInfo::kWetness:
      return MakeWetMirror(layer.wetness(), key);
    case v1::LayerInfo::kDeformables:
      return MakeVertexMirror();
    case v1::LayerInfo::kBodies:
    case v1::LayerInfo::KIND_NOT_SET:
      break;
  }
  return nullptr;
}

}  // namespace leeward
