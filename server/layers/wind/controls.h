// What commands have made of the wind: its weather, and everyone's pushes.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "kernels/wind/detail.h"
#include "server/layers/layer.h"
#include "server/layers/wind/pushes.h"

namespace leeward {

class WindControls {
 public:
  using Owned = std::map<std::string, Push>;
  struct State {
    Weather weather;
    std::vector<Push> standing;
    // Ordered, so that overlapping pushes apply in the same order in every run.
    std::map<std::string, Owned> owners;
    std::vector<Emitter> blasts;
  };

  // The settings and the finder must outlive it.
  WindControls(const WindSettings& settings, const CellFinder& finder, const LayerContext& context);

  const State& state() const { return state_; }
  State& state() { return state_; }
  const Weather& weather() const { return state_.weather; }
  int64_t lasting() const;

  // The world file's emitters, which no client owns.
  absl::Status AddStanding(const v1::Wind& wind,
                           const std::function<void(const std::string&)>& warn);

  // As Layer::Prepare. `now_s` is when the next step starts.
  absl::StatusOr<std::unique_ptr<PreparedBatch>> Prepare(
      const Sender& sender, std::span<const v1::Command* const> commands, double now_s);

  // For the step that starts now. It uses up the blasts, and is valid until the next call.
  WindForcing TakeForcing(double now_s, const Vec3d& drift_m);

  // All emitters but blasts, and the regions' updrafts, as they are at a moment.
  void AddLasting(double time_s, const Vec3d& drift_m, std::vector<Emitter>& emitters) const;
  std::vector<DetailRequest> DetailRequests(double time_s) const;

 private:
  class Batch;

  // Calls `use(owner, name, push)` for each that has not ended by then.
  template <class Use>
  void ForEachPush(double time_s, const Use& use) const;

  const WindSettings& settings_;
  const CellSurvey around_;
  const int max_lasting_;

  State state_;

  std::vector<Emitter> emitters_;
  std::vector<BoundaryPatch> patches_;
};

}  // namespace leeward
