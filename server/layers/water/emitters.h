// The emitters that commands have put into the river or the ripples.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "kernels/water/emitter.h"
#include "leeward/store/v1/store.pb.h"
#include "server/layers/layer.h"

namespace leeward {

// What a layer allows.
struct EmitterRules {
  Vec2d low_m, high_m;  // Where they may be.
  double cell_m = 1;
  double most_radius_cells = 32;
  double reach_radii = 1;  // An emitter costs by the cells in the box around this.
  int max_lasting = 0;
};

absl::StatusOr<WaterEmitter> ReadWaterEmitter(const v1::WaterEmitter& given,
                                              const EmitterRules& rules);

class WaterEmitters {
 public:
  struct Lasting {
    WaterEmitter emitter;
    double since_s = 0, lifetime_s = 0;
  };
  using Owned = std::map<std::string, Lasting>;

  // One batch's changes, which touch nothing until they are committed.
  class Draft {
   public:
    Draft(WaterEmitters& emitters, const Sender& sender, double now_s);
    // Takes set_water_emitter and remove_water_emitter.
    absl::Status Add(const v1::Command& command);
    void Commit();

   private:
    absl::Status CheckLimits() const;

    WaterEmitters& emitters_;
    const Sender sender_;
    const double now_s_;
    Owned owned_;
    std::vector<WaterEmitter> once_;
  };

  explicit WaterEmitters(const EmitterRules& rules) : rules_(rules) {}

  int64_t lasting() const;
  // Those that act in the step that ends at `time_s`, with hulls where they are by then.
  std::vector<WaterEmitter> Take(double time_s);
  void Clear();

  void Save(store::v1::SheetState& state) const;
  absl::Status Restore(const store::v1::SheetState& state);

 private:
  double CellsOf(const WaterEmitter& emitter) const;

  const EmitterRules rules_;
  // Ordered, so that they apply in the same order in every run.
  std::map<std::string, Owned> owners_;
  std::vector<WaterEmitter> once_;
};

}  // namespace leeward
