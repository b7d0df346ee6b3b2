// What the river's layer and the ripples' have in common.
#pragma once

#include "kernels/graph/sheet.h"
#include "leeward/store/v1/store.pb.h"
#include "server/layers/common/home.h"
#include "server/layers/water/emitters.h"

namespace leeward {

class SheetLayer : public Layer {
 public:
  void Save(LayerSnapshot& snapshot) const final;
  absl::Status Restore(const LayerSnapshot& snapshot, uint64_t tick) final;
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
  // Takes a state that cannot fail.
  virtual void Reset() = 0;

  absl::Status RestoreBricks(const LayerSnapshot& snapshot);
  absl::Status RestoreCells(const LayerSnapshot& snapshot, const store::v1::SheetState& state);

  bool IsOwnEmitter(const Thing& thing) const;

  const std::shared_ptr<Scene> scene_;
  const LayerSet bit_;
  const std::string cells_hash_;
  const size_t brick_floats_;
};

}  // namespace leeward
