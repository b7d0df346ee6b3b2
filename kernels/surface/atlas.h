// From a texel graph's cells to a texture of one level.
#pragma once

#include <span>

#include "kernels/surface/texel_graph.h"
#include "kernels/surface/texture.h"

namespace leeward::surface {

// Each chart is padded by this many texels, so that filtering finds no dry gutter at a seam.
inline constexpr int kPaddingTexels = 4;

class Atlas {
 public:
  // The graph must outlive it.
  Atlas(const TexelGraph& graph, int level);

  int side() const { return side_; }
  // Brings one of the texture's two squares up to the cells' amounts. A texel shows the mean of
  // those that it covers, and the wettest of any that overlap. A code that is nearly right stays.
  void Paint(std::span<const float> amounts, double most, int square, Texture& texture) const;

 private:
  int Coarse(int texel) const;

  const TexelGraph& graph_;
  const int level_, side_;
  std::vector<int> counts_;                   // Of the mesh's texels in each.
  std::vector<std::pair<int, int>> padding_;  // Each is a texel, and the one that it copies.
};

}  // namespace leeward::surface
