// Follows a site whose ground and solids change, and cuts again only the bricks that that reaches.
// The result is the graph that a whole bake would give.
#pragma once

#include <set>

#include "kernels/wind/device_nest.h"
#include "kernels/wind/site_survey.h"

namespace leeward {

// One thread at a time.
class Rebaker {
 public:
  // The graph is the site's.
  Rebaker(const WindSite& site, NestedGraph graph);

  const NestedGraph& graph() const { return graph_; }
  int64_t bytes() const;

  // The site has the grid and the levels of the last, and differs from it only within the boxes.
  void Follow(const WindSite& site, std::span<const Bounds> boxes);

  // The graph for a device. `live` is the nest that it last made, if that has been taken into use,
  // and else the one before. Bricks that are as they were there keep their slots.
  DeviceNest MakeNest(Device& device, const DeviceNest& live);
  // The keys of a level's bricks that may differ from that one's.
  const std::set<uint64_t>& changed(int level) const { return changed_[level]; }
  // The last nest has been taken into use.
  void Settle();

 private:
  using Stacks = std::set<std::pair<int, int>>;

  std::vector<Stacks> FindStale(const WindSite& site, const LevelPlan& plan,
                                std::span<const Bounds> boxes) const;
  // Returns each brick's new number, or -1.
  std::vector<int32_t> Recut(const SiteSurvey& survey, int level, const Stacks& stale);

  LevelPlan plan_;
  NestedGraph graph_;
  std::vector<std::set<uint64_t>> changed_;
  std::vector<RunGeometry> runs_;  // Of the last nest.
  bool runs_are_live_ = false;
};

}  // namespace leeward
