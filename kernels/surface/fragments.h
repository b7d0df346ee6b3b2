// A mesh's triangles, cut along the edges of its texels.
#pragma once

#include <absl/status/statusor.h>

#include "kernels/geometry/triangle_mesh.h"
#include "kernels/mesh/partition.h"

namespace leeward::surface {

// Stands for the far side of a mesh's open edge.
inline constexpr int kNowhere = -1;

// How a triangle's texels lie in space.
struct TexelFrame {
  Vec3d along_u, along_v;  // One texel's steps. Both are zero if its UVs have no area.
  Vec3d normal;
  int chart = 0;  // The same for triangles whose UVs run on from each other.
};

// The part of one triangle that is in one texel.
struct Fragment {
  int x = 0, y = 0;  // They may be outside the texture.
  int triangle = 0;
  float share = 0;  // Of the texel.
  float area_m2 = 0;
  Vec3f centre_m;
};

// Where two fragments touch.
struct Face {
  int from = 0, to = 0;
  Vec3f across_m;  // Its length, times the direction in the surface from the first to the second.
  float length_m = 0;
  float width_m = 0;  // Of whole texels, measured across it.
};

struct Fragments {
  std::vector<TexelFrame> frames;
  std::vector<Fragment> fragments;
  std::vector<Face> faces;
  // Those of one texel that run on from each other are joined, and have no face between them.
  Partition pieces;
};

// About how many fragments there will be. It refuses UVs that are missing or of no use.
absl::StatusOr<int64_t> CountFragments(const Triangles& mesh, int resolution);
// The count must have succeeded.
Fragments CutIntoFragments(const Triangles& mesh, int resolution);

}  // namespace leeward::surface
