#include "client/cache/graph_sampler.h"

#include <cmath>

namespace leeward {
namespace {

// A point that rounding put past a tile's outermost centres would need the next tile as well. So
// points move this share of the way to their tile's middle.
constexpr double kInward = 1e-7;

std::optional<TileLayout> LayoutOf(const WindCache& cache) {
  const Published<WindSnapshot>::Reader snapshot(cache.published());
  if (snapshot->world == nullptr) return std::nullopt;
  return snapshot->world->layout;
}

// The weather's profile says nothing of a room.
template <class Value>
Value OnlyFromTiles(const Value& value, const Value& still, SampleInfo& info) {
  if (info.source == SampleSource::kTiles) return value;
  info = {};
  return still;
}

}  // namespace

std::optional<int> GraphCells(const WindCache& cache) {
  const std::optional<TileLayout> layout = LayoutOf(cache);
  return layout ? std::optional(layout->graph_cells) : std::nullopt;
}

GraphSampler::GraphSampler(const WindCache& cache, SampleOptions options)
    : layout_(LayoutOf(cache).value_or(TileLayout{})),
      sampler_(cache, {.time_s = options.time_s, .gameplay = options.gameplay}) {}

Vec3d GraphSampler::PointOf(int cell) const {
  if (cell < 0 || cell >= layout_.graph_cells) return {NAN, NAN, NAN};
  const int first = cell - cell % kTileCells;
  const Vec3d point_m = layout_.PointOfCell(cell);
  const Vec3d middle_m =
      (layout_.PointOfCell(first) + layout_.PointOfCell(first + kTileCells - 1)) / 2.0;
  return point_m + (middle_m - point_m) * kInward;
}

Vec3f GraphSampler::Gusty(int cell, SampleInfo& info) const {
  return OnlyFromTiles(sampler_.Gusty(PointOf(cell), info), {}, info);
}

Flowf GraphSampler::FlowAt(int cell, SampleInfo& info) const {
  return OnlyFromTiles(sampler_.FlowAt(PointOf(cell), info), {.density = 1}, info);
}

}  // namespace leeward
