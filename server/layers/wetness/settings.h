// A wet surface's description, checked.
#pragma once

#include "kernels/surface/material.h"
#include "kernels/surface/texel_graph.h"
#include "leeward/v1/wetness.pb.h"
#include "server/layers/common/places.h"

namespace leeward {

struct SurfaceSettings {
  surface::Material material;
  std::string body;  // If it is not empty, the pose is in its axes.
  Pose pose;
  int resolution = 256;
  int most_substeps = 16;
  double reach_m = 0;  // If 0, it follows from the mesh's size.
};

absl::StatusOr<SurfaceSettings> ReadSurface(const v1::Surface& given, const Terrain& terrain);
// What of it is likely a mistake.
std::vector<std::string> AdviceOn(const SurfaceSettings& settings, const surface::TexelGraph& graph,
                                  double tick_s);

}  // namespace leeward
