#include "kernels/wind/bake.h"

#include <algorithm>

#include <tbb/parallel_for.h>

#include "kernels/graph/shape_pool.h"
#include "kernels/math/morton.h"
#include "kernels/wind/brick_bake.h"
#include "kernels/wind/portal_bake.h"
#include "kernels/wind/seam_bake.h"

namespace leeward {

std::vector<uint64_t> CandidateBricks(const SiteSurvey& survey, int level) {
  const Grid& grid = survey.plan().grid(level);
  std::vector<uint64_t> keys;
  for (const auto& [stack_x, stack_y] : survey.Stacks(level)) {
    const Vec3i corner = Vec3i{stack_x, stack_y, 0} * kBrickSide;
    const Bounds stack{grid.CentreOf(corner), grid.CentreOf(corner + Vec3i{7, 7, grid.cells.z})};
    const bool dug =
        !survey.air().solids.empty() && survey.air().solids.Near(stack.Grown(grid.cell_m)).hollows;
    Rows rows;
    for (int i = 0; i < 100; ++i) {
      const int x = corner.x + i % 10 - 1, y = corner.y + i / 10 - 1;
      const SurveyedColumn* column = survey.ColumnAt(level, x, y);
      if (column == nullptr) continue;
      auto [own, finer] = survey.plan().ColumnAt(level, x, y);
      if (!dug) own.low = std::max(own.low, column->first_open);
      if (finer.Contains(own.low)) own.low = finer.high;
      if (own.empty()) continue;
      rows.Include({std::max(own.low - 1, 0), std::min(own.high + 1, grid.cells.z)});
    }
    for (int z = rows.low / kBrickSide; z * kBrickSide < rows.high; ++z) {
      keys.push_back(MortonCode({stack_x, stack_y, z}));
    }
  }
  std::ranges::sort(keys);
  return keys;
}

// In batches, so that shapes are numbered in order and few unshared ones exist at a time.
bool AddBricks(const SiteSurvey& survey, int level, std::span<const uint64_t> candidates,
               CellGraph& graph, const std::function<bool(size_t)>& go_on) {
  constexpr size_t kBatch = 128;
  const auto append = [](std::vector<float>& to, const auto& plane) {
    to.insert(to.end(), std::begin(plane), std::end(plane));
  };
  const bool veers = std::ranges::any_of(survey.site().aloft, &InflowMark::veer_rad);
  ShapePool pool(graph.shapes);
  std::vector<uint64_t> keys = graph.map.keys();
  std::vector<BakedBrick> batch(std::min(kBatch, candidates.size()));
  for (size_t first = 0; first < candidates.size(); first += kBatch) {
    const size_t count = std::min(kBatch, candidates.size() - first);
    bool exists[kBatch];
    tbb::parallel_for(size_t{0}, count, [&](size_t i) {
      exists[i] = BakeBrick(survey, level, MortonPlace(candidates[first + i]), batch[i]);
    });
    for (size_t i = 0; i < count; ++i) {
      if (!exists[i]) continue;
      keys.push_back(candidates[first + i]);
      graph.shape_of.push_back(pool.Intern(batch[i].shape));
      append(graph.mixing, batch[i].mixing);
      append(graph.exposure, batch[i].exposure);
      if (veers) append(graph.veer, batch[i].veer);
    }
    if (!go_on(count)) return false;
  }
  graph.MapCells(survey.plan().grid(level), std::move(keys));
  return true;
}

std::optional<NestedGraph> BakeLevels(const WindSite& site,
                                      const std::function<bool(double)>& progress) {
  const SiteSurvey survey(site);
  const int levels = survey.plan().levels();
  std::vector<std::vector<uint64_t>> candidates;
  double total = 0, done = 0;
  for (int level = 0; level < levels; ++level) {
    total += candidates.emplace_back(CandidateBricks(survey, level)).size();
  }
  const auto go_on = [&](size_t bricks) { return progress((done += bricks) / total); };

  NestedGraph graph;
  for (int level = 0; level < levels; ++level) {
    if (!AddBricks(survey, level, candidates[level], graph.levels.emplace_back(), go_on)) {
      return std::nullopt;
    }
    BakePortals(survey, level, graph.levels.back().map, graph.levels.back());
  }
  graph.seams = BakeSeams(survey, graph.levels);
  return graph;
}

NestedGraph BakeLevels(const WindSite& site) {
  return BakeLevels(site, [](double) { return true; }).value_or(NestedGraph{});
}

CellGraph BakeGraph(const WindSite& site) { return std::move(BakeLevels(site).levels.front()); }

}  // namespace leeward
