#include "kernels/surface/atlas.h"

#include <bit>

namespace leeward::surface {
namespace {

constexpr float kKeptError = 0.75f;  // In codes.

}  // namespace

Atlas::Atlas(const TexelGraph& graph, int level)
    : graph_(graph),
      level_(level),
      side_(graph.resolution >> level),
      counts_(size_t{1} * side_ * side_) {
  for (int texel = 0; texel < std::ssize(graph.shown); ++texel)
    counts_[Coarse(texel)] += graph.shown[texel] >= 0 ? 1 : 0;
  std::vector<bool> filled(counts_.size());
  std::vector<int> front, next;
  for (int texel = 0; texel < std::ssize(counts_); ++texel) {
    filled[texel] = counts_[texel] > 0;
    if (filled[texel]) front.push_back(texel);
  }
  const int mask = side_ - 1;
  for (int ring = 0; ring < kPaddingTexels; ++ring, front.swap(next), next.clear()) {
    for (const auto& [east, north] :
         {std::pair(1, 0), {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}}) {
      for (const int from : front) {
        const int to = ((from + east) & mask) + side_ * ((from / side_ + north) & mask);
        if (filled[to]) continue;
        filled[to] = true;
        next.push_back(to);
        padding_.emplace_back(to, from);
      }
    }
  }
}

int Atlas::Coarse(int texel) const {
  const int row = texel >> std::countr_zero(static_cast<unsigned>(graph_.resolution));
  return ((texel & (graph_.resolution - 1)) >> level_) + side_ * (row >> level_);
}

void Atlas::Paint(std::span<const float> amounts, double most, int square, Texture& texture) const {
  if (most <= 0) return;
  std::vector<float> texels(graph_.shown.size()), sums(counts_.size());
  for (size_t texel = 0; texel < texels.size(); ++texel) {
    if (graph_.shown[texel] >= 0) texels[texel] = amounts[graph_.shown[texel]];
  }
  for (const auto& [texel, cell] : graph_.overlaps)
    texels[texel] = Max(texels[texel], amounts[cell]);
  for (int texel = 0; texel < std::ssize(texels); ++texel) sums[Coarse(texel)] += texels[texel];
  const std::span codes = std::span(texture.codes).subspan(square * sums.size());
  for (size_t texel = 0; texel < sums.size(); ++texel) {
    if (counts_[texel] == 0) continue;
    const auto share = static_cast<float>(sums[texel] / (counts_[texel] * most));
    const float exact = kTopCode * Sqrt(Clamp(share, 0.0f, 1.0f));
    if (Abs(exact - static_cast<float>(codes[texel])) > kKeptError)
      codes[texel] = std::lround(exact);
  }
  for (const auto& [to, from] : padding_) codes[to] = codes[from];
}

}  // namespace leeward::surface
