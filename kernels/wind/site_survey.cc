#include "kernels/wind/site_survey.h"

namespace leeward {
namespace {

// In cells: how far a solid's own cell size reaches around it, and a mouth's.
constexpr double kSolidMargin = 3;
constexpr double kMouthMargin = 2;

Bounds Around(const Portal& portal, const Mouth& mouth, double cell_m) {
  Bounds box{mouth.centre_m, mouth.centre_m};
  for (int axis = 0; axis < 3; ++axis) {
    const double half_m =
        (Abs(mouth.side()[axis]) * portal.width_m + Abs(mouth.up[axis]) * portal.height_m) / 2;
    box.low[axis] -= half_m;
    box.high[axis] += half_m;
  }
  return box.Grown(kMouthMargin * cell_m);
}

// The finest and the coarsest level around either mouth.
std::pair<int, int> LevelsAround(const Portal& portal, const LevelPlan& plan) {
  const auto around = [&](double cell_m) {
    const auto from = plan.LevelsIn(Around(portal, portal.from, cell_m));
    const auto to = plan.LevelsIn(Around(portal, portal.to, cell_m));
    return std::pair(std::min(from.first, to.first), std::max(from.second, to.second));
  };
  int level = plan.levels() - 1;
  while (around(plan.grid(level).cell_m).first < level) --level;
  return {level, around(plan.grid(level).cell_m).second};
}

}  // namespace

// A connection joins cells of one level, so each portal's finest level must reach both its mouths.
// That can bring finer cells to another portal in turn.
LevelPlan PlanLevels(const WindSite& site, const LevelPlan::Earlier* earlier) {
  if (site.is_detail) return {site.grid, 0, site.ground, {}};
  std::vector<Refinement> regions = site.regions;
  for (const Bounds& box : site.solids.bounds()) {
    regions.push_back({box.Grown(kSolidMargin * site.grid.cell_m)});
  }
  for (;;) {
    LevelPlan plan(site.grid, site.coarser_levels, site.ground, regions, earlier);
    const size_t before = regions.size();
    for (const Portal& portal : site.portals) {
      const auto [finest, coarsest] = LevelsAround(portal, plan);
      if (finest == coarsest) continue;
      for (const Mouth& mouth : {portal.from, portal.to}) {
        regions.push_back(
            {Around(portal, mouth, plan.grid(finest).cell_m), finest - plan.ground_level()});
      }
    }
    if (regions.size() == before) return plan;
  }
}

SiteSurvey::SiteSurvey(const WindSite& site)
    : SiteSurvey(site, PlanLevels(site), [](int, int, int) { return true; }) {}

SiteSurvey::SiteSurvey(const WindSite& site, LevelPlan plan, const StackChoice& chosen)
    : site_(site), air_(site.airspace()), plan_(std::move(plan)) {
  for (int level = 0; level < plan_.levels(); ++level) {
    std::vector<std::pair<int, int>> stacks = plan_.Stacks(level);
    std::erase_if(stacks, [&](const auto& at) { return !chosen(level, at.first, at.second); });
    columns_.push_back(SurveyGround(plan_.grid(level), site.ground, stacks));
  }
}

const SurveyedColumn* SiteSurvey::ColumnAt(int level, int x, int y) const {
  return plan_.grid(level).Contains({x, y, 0}) ? columns_[level].Find(x, y) : nullptr;
}

bool SiteSurvey::HasAir(int level, const Vec3i& place) const {
  const SurveyedColumn* column = ColumnAt(level, place.x, place.y);
  if (column == nullptr || !plan_.grid(level).Contains(place)) return false;
  const Cube cube = CubeAt(level, place);
  if (!air_.IsBuiltUp(cube.bounds(), cube.side_m)) return place.z >= column->first_open;
  const std::optional<Node> node = air_.NodeOf(cube);
  return node && (node->dug || place.z >= column->first_open);
}

SiteSurvey::Sources SiteSurvey::SourcesOf(int level, const Vec3i& place) const {
  const bool finer = plan_.ColumnAt(level, place.x, place.y).finer.Contains(place.z);
  Sources sources{finer ? level - 1 : level + 1};
  const Cube ghost = CubeAt(level, place);
  const bool built_up = air_.IsBuiltUp(ghost.bounds(), ghost.side_m);
  const auto add = [&](const Vec3i& source) {
    if (!HasAir(sources.level, source)) return;
    if (built_up && !air_.Joins(ghost, CubeAt(sources.level, source))) return;
    sources.places.push_back(source);
  };
  if (!finer) {
    add(place / 2);
    return sources;
  }
  // Only the fine cells on the seam: what they give off is then what the coarse cell takes in.
  bool on_seam[kFaces];
  for (int face = 0; face < kFaces; ++face) {
    const Vec3i beyond = place + FaceStep(face);
    on_seam[face] = plan_.ColumnAt(level, beyond.x, beyond.y).Fills(beyond.z);
  }
  for (int i = 0; i < 8; ++i) {
    const Vec3i half{i & 1, i >> 1 & 1, i >> 2};
    if (on_seam[half.x] || on_seam[2 + half.y] || on_seam[4 + half.z]) add(place * 2 + half);
  }
  return sources;
}

int SiteSurvey::LevelOf(const Portal& portal) const { return LevelsAround(portal, plan_).first; }

}  // namespace leeward
