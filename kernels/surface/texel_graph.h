// A mesh's texels as the cells of a finite-volume method.
//
// A cell is the part of the surface that one texel covers, with any slivers beside it. Where UVs
// overlap, each part of the surface has cells of its own. Areas and faces are exact, so a uniform
// film that slides over a plane stays uniform, across seams too.
#pragma once

#include <absl/status/statusor.h>

#include "kernels/geometry/triangle_mesh.h"

namespace leeward::surface {

// Cells are in the order of their texels along a Z curve, so that each run is a compact patch.
// A tile is a run of this many, which sleep and wake together.
inline constexpr int kTileTexels = 256;

// In the mesh's own axes, and metres.
struct TexelGraph {
  struct Cell {
    Vec3f centre_m, normal;
    float area_m2 = 0;
  };
  // The flux from the first to the second is made of a velocity's product with `across_m`, and a
  // diffusivity's with `conductance`. At an open edge, the second is negative.
  struct Link {
    int from = 0, to = 0;
    Vec3f across_m;
    float conductance = 0;
  };
  struct Tile {
    Bounds bounds;
    float widest_m = 0;  // Of its cells.
    std::vector<int> beside;
  };

  int resolution = 0;
  std::vector<Cell> cells;
  std::vector<Link> links;
  std::vector<Tile> tiles;
  Bounds bounds;
  double area_m2 = 0;

  // Each texel's cell, or -1. Texel (x, y) is number x + resolution y, and UVs wrap.
  std::vector<int> shown;
  // Texels that further cells share, with those cells, and the part of the mesh's texels that is.
  std::vector<std::pair<int, int>> overlaps;
  double overlap_share = 0;
};

// The most memory that a bake takes, or the reason why the mesh cannot be baked.
absl::StatusOr<int64_t> BakeBytes(const Triangles& mesh, int resolution);
absl::StatusOr<TexelGraph> Bake(const Triangles& mesh, int resolution);

}  // namespace leeward::surface
