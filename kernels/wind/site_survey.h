// What a bake has found out about a site, before it cuts any cell.
#pragma once

#include <absl/container/inlined_vector.h>

#include "kernels/graph/ground_survey.h"
#include "kernels/wind/site.h"

namespace leeward {

// Chooses stacks of bricks, by their level and their x and y in bricks.
using StackChoice = std::function<bool(int level, int x, int y)>;

LevelPlan PlanLevels(const WindSite& site, const LevelPlan::Earlier* earlier = nullptr);

// Constant, and safe on any thread. The site must outlive it.
class SiteSurvey {
 public:
  // A ghost's sources: places in another level.
  struct Sources {
    int level = 0;
    absl::InlinedVector<Vec3i, 8> places;
  };

  explicit SiteSurvey(const WindSite& site);
  // Of only the ground under some of each level's stacks.
  SiteSurvey(const WindSite& site, LevelPlan plan, const StackChoice& chosen);

  const WindSite& site() const { return site_; }
  const Airspace& air() const { return air_; }
  const LevelPlan& plan() const { return plan_; }
  LevelPlan TakePlan() && { return std::move(plan_); }
  // Those that it has surveyed, in order.
  std::vector<std::pair<int, int>> Stacks(int level) const { return columns_[level].stacks(); }
  // Null outside the grid, and far from the level's cells.
  const SurveyedColumn* ColumnAt(int level, int x, int y) const;
  Cube CubeAt(int level, const Vec3i& place) const {
    return {plan_.grid(level).CentreOf(place), plan_.grid(level).cell_m};
  }

  // For a place with air that another level fills: that level's cells there, but for those that
  // have no air or lie beyond a wall.
  Sources SourcesOf(int level, const Vec3i& place) const;
  // The one level that fills the air around both mouths.
  int LevelOf(const Portal& portal) const;

 private:
  bool HasAir(int level, const Vec3i& place) const;

  const WindSite& site_;
  Airspace air_;
  LevelPlan plan_;
  std::vector<SparseColumns<SurveyedColumn>> columns_;
};

}  // namespace leeward
