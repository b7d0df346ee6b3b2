// What the river's layer and the ripples' have in common.
#pragma once

#include "kernels/graph/sheet.h"
#include "leeward/store/v1/store.pb.h"
#include "server/layers/common/home.h"
#include "server/layers/water/emitters.h"
#include "server/layers/water/saved_sheet.h"

namespace leeward {

class SheetLayer : public Layer {
 public:
  void Save(LayerSnapshot& snapshot) const final;
  absl::Status Restore(const LayerSnapshot& snapshot, uint64_t tick) final;
  absl::StatusOr<std::optional<LayerSnapshot>> Refit(const LayerSnapshot& saved,
                                                     const v1::World& was) final;
  void StartAt(uint64_t tick, double time_s) final {
    commands_tick_ = tick;
    state_s_ = time_s;
  }
  void Recover(const LayerSnapshot* last_good) final;
  void Report(v1::LayerState& state) const final;

 protected:
  // `bit` is kRiverBit or kRipplesBit.
  SheetLayer(LayerHome home, std::string cells_hash, int brick_floats, std::shared_ptr<Scene> scene,
             LayerSet bit)
      : home_(std::move(home)),
        scene_(std::move(scene)),
        bit_(bit),
        cells_hash_(std::move(cells_hash)),
        brick_floats_(brick_floats) {}

  static absl::Status TooManyCells();
  LayerStats StatsOf(bool crowded) const;

  // Derived layers keep these up to date.
  const LayerHome home_;
  double state_s_ = 0;
  uint64_t commands_tick_ = 0;
  int64_t revision_ = 0;  // It grows whenever the cells change.
  LayerStats stats_;

 private:
  virtual const Sheet& sheet() const = 0;
  virtual std::vector<const Planes*> SavedPlanes() const = 0;
  virtual bool IsBrick(size_t floats) const { return floats == brick_floats_; }
  virtual bool RestoreBrick(const Place2& brick, std::span<const float> planes) = 0;
  // Follows the last RestoreBrick, with what has come of those.
  virtual absl::Status FinishCells(const absl::Status& so_far) { return so_far; }
  // All but the bricks and the members above.
  virtual void SaveOwn(store::v1::SheetState& state) const = 0;
  virtual absl::Status RestoreControls(const store::v1::SheetState& /*state*/) {
    return absl::OkStatus();
  }
  // Drops all bricks, and takes what else belongs to the saved ones.
  virtual void ClearCells(const store::v1::SheetState& state) = 0;
  // Resets the bricks that are not sound, and returns them.
  virtual std::vector<Place2> Mend() = 0;

  virtual SheetGrid grid() const = 0;
  // What that would be in another world on the same terrain.
  virtual std::optional<SheetGrid> GridIn(const v1::World& world) const = 0;
  virtual int64_t most_bricks() const = 0;
  // Whether the saved water is to give way to the description's.
  virtual bool StartsAnew(const store::v1::SheetState& /*state*/) const { return false; }
  // Onto its own cells, and no more bricks than it may have. It brings the state up to date.
  virtual SavedSheet Resampled(SavedSheet saved, const v1::World& was,
                               store::v1::SheetState& state) const = 0;

  absl::Status RestoreBricks(const LayerSnapshot& snapshot);
  absl::Status RestoreCells(const LayerSnapshot& snapshot, const store::v1::SheetState& state);

  bool IsOwnEmitter(const Thing& thing) const;
  const char* name() const { return bit_ == kRipplesBit ? "ripples" : "river"; }

  const std::shared_ptr<Scene> scene_;
  const LayerSet bit_;
  const std::string cells_hash_;  // A state that has none leaves the cells as they are.
  const size_t brick_floats_;
};

}  // namespace leeward
