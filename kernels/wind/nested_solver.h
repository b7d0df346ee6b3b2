// Wind on all of a world's levels, each stepping at its own rate.
#pragma once

#include <deque>
#include <vector>

#include "kernels/wind/device_nest.h"
#include "kernels/wind/solver.h"

namespace leeward {

struct Graft;

// What a level needs, besides its solver's state, to go on to the same bits.
struct LevelPace {
  // What is left of its step once the finished steps of the next finer level are taken off. 0 if no
  // step is under way.
  double left_s = 0;
  std::vector<Emitter> blasts;  // They wait for its next step.
};

// A step here is one of the finest level. A coarser level's step spans whole pairs of them: it
// begins with the first, goes on alongside, and ends with the last. Until then its finer neighbour
// sees it as it was (Osher and Sanders, 1983). Members with a WindSolver's names do the same.
class NestedSolver {
 public:
  NestedSolver(Device& device, std::shared_ptr<const DeviceNest> graph, const Ambient& ambient,
               const WindParams& params = {});
  // As WindSolver's. `samples` are those of the graft's plan. Defined in graft.cc.
  NestedSolver(std::shared_ptr<const DeviceNest> graph, NestedSolver& from, const Graft& graft,
               std::span<const Flowf> samples);

  int levels() const { return static_cast<int>(levels_.size()); }
  const WindSolver& level(int level) const { return levels_[level]; }
  const DeviceNest& graph() const { return *graph_; }
  // Null if the graph is whole.
  Ranks* ranks() const { return graph_->parts.empty() ? nullptr : graph_->parts.front()->ranks; }
  // Of the whole levels.
  std::vector<const CellMap*> maps() const;
  // The states that a plan over those maps reads. It may renumber the plan: see Courier::Fetch.
  std::vector<BlendSource> Fetch(BlendPlan& plan);
  bool sound() const;
  // About how many a step takes, those of coarser levels counting by their share.
  double cells_a_step() const;
  // Of cells, since it was made.
  int64_t updates() const { return updates_; }

  // Lets `set` give each level a new state, then abandons all steps and opens a new ledger.
  void SetLevels(const std::function<void(int level, WindSolver&)>& set);
  void Reset(const Ambient& ambient);
  void Adapt(const Ambient& ambient);
  // Gives the undisturbed flow to the bricks that are not sound, and returns their boxes.
  std::vector<Bounds> Mend(const Ambient& ambient);

  // What has entered a level's cells through its seam with the next, and is not yet made up for.
  int64_t owed_size(int level) const;
  DeviceArrays SavedOwed(int level) const;
  const LevelPace& pace(int level) const { return paces_[level]; }
  // Those among the emitters wait for the level's next step.
  void AddBlasts(int level, std::span<const Emitter> emitters);
  // Call it for every level. `owed` is empty for the last.
  void Restore(int level, const WindMemo& memo, const LevelPace& pace, std::span<const float> state,
               std::span<const float> owed);

  float Step(const WindForcing& forcing, float longest_s = WindSolver::kUnlimited);
  float BeginStep(const WindForcing& forcing, float longest_s = WindSolver::kUnlimited);
  void ContinueStep(double share);
  void FinishStep();
  // Call it before each FinishStep: it acts on the whole of the steps under way. The site is the
  // one that was baked.
  void ShutDoors(const WindSite& site, std::span<const Emitter> emitters);

  WindLedger Audit();

 private:
  // For each of a seam's faces, in its side's cells.
  struct Entered {
    Entered(Device& device, const DeviceSeam& seam);
    void Clear();

    Buffer<float> fine, coarse;
    mutable Buffer<float> joined;            // All ranks' fine sides, as they were last saved.
    Buffer<float> fine_areas, coarse_areas;  // Empty unless a door narrows them.
  };

  void JoinLevels();
  void CarryOwed(int level, const NestedSolver& from, std::span<const int32_t> faces);
  void FindCovers(const WindForcing& forcing, int beginning);
  void Inject(int level, WindForcing forcing);
  // Returns the planes that it has changed.
  PlaneSet FinishLevel(int level);
  void RefreshGhosts(int level, PlaneSet planes, const LevelGraft* only = nullptr);

  Device& device_;
  const std::shared_ptr<const DeviceNest> graph_;
  std::deque<WindSolver> levels_;
  std::unique_ptr<Courier> courier_;  // Null if the graph is whole.
  std::vector<LevelPace> paces_;
  std::deque<Entered> entered_;
  std::vector<int64_t> air_cells_;
  Doors doors_;
  int64_t updates_ = 0;
  // Scratch.
  std::vector<Emitter> emitters_;
  std::vector<float> covers_;
  std::vector<PlaneSet> changed_;
};

}  // namespace leeward
