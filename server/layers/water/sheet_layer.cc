#include "server/layers/water/sheet_layer.h"

#include "server/layers/saving/saved_arrays.h"
#include "server/layers/saving/snapshots.h"
#include "server/scene/checks.h"

namespace leeward {

absl::Status SheetLayer::TooManyCells() {
  return absl::FailedPreconditionError("its water has more cells than max_cells now allows");
}

bool SheetLayer::IsOwnEmitter(const Thing& thing) const {
  const auto* emitter = std::get_if<WaterEmitter>(&thing.what);
  return emitter != nullptr && emitter->ripples() == (bit_ == kRipplesBit);
}

LayerStats SheetLayer::StatsOf(bool crowded) const {
  LayerStats stats = stats_;
  stats.awake_cells = sheet().items();
  stats.crowded = crowded;
  stats.lasting = scene_->CountIf([this](const Thing& thing) { return IsOwnEmitter(thing); });
  (home_.device->is_gpu() ? stats.gpu_bytes : stats.host_bytes) =
      static_cast<int64_t>(sheet().slots().size() * brick_floats_ * sizeof(float));
  home_.AddTo(stats);
  return stats;
}

void SheetLayer::Report(v1::LayerState& state) const {
  state.set_lag_s(static_cast<float>(stats_.lag_s));
  state.set_commands_tick(commands_tick_);
}

void SheetLayer::Save(LayerSnapshot& snapshot) const {
  store::v1::SheetState state;
  state.set_cells_hash(cells_hash_);
  state.set_state_s(state_s_);
  state.set_commands_tick(commands_tick_);
  SaveOwn(state);
  snapshot.message = state.SerializeAsString();
  if (state.has_river()) {
    state.mutable_river()->clear_injected();
    state.mutable_river()->clear_drained();
    snapshot.hashed = state.SerializeAsString();
  }
  SavedArrays arrays(Planes::Unweave);
  std::vector<std::pair<int64_t, int64_t>> firsts_and_floats;
  for (const Planes* planes : SavedPlanes())
    firsts_and_floats.emplace_back(arrays.Add({home_.device.get(), {planes->all()}}),
                                   planes->floats());
  for (const auto& [brick, slot] : sheet().slots()) {
    if (sheet().IsCopy(brick)) continue;
    for (const auto& [first, floats] : firsts_and_floats)
      arrays.AddPiece(brick.key(), first + slot * floats, floats);
  }
  std::move(arrays).SaveTo(snapshot);
}

absl::Status SheetLayer::RestoreCells(const LayerSnapshot& snapshot,
                                      const store::v1::SheetState& state) {
  ++revision_;
  ClearCells(state);
  return FinishCells(RestoreBricks(snapshot));
}

absl::Status SheetLayer::RestoreBricks(const LayerSnapshot& snapshot) {
  const auto is_brick = [&](const LayerSnapshot::Block& block) {
    return IsBrick(block.bytes / sizeof(float));
  };
  if (!HoldsFloats(snapshot, snapshot.blocks.size()) ||
      !std::ranges::all_of(snapshot.blocks, is_brick))
    return absl::DataLossError("its water has a brick of the wrong size");
  const auto* next = reinterpret_cast<const float*>(snapshot.data.data());
  for (const LayerSnapshot::Block& block : snapshot.blocks) {
    const std::span planes(next, block.bytes / sizeof(float));
    if (!RestoreBrick(Place2::FromKey(block.key), planes)) return TooManyCells();
    next += planes.size();
  }
  return home_.device->status();
}

absl::Status SheetLayer::Restore(const LayerSnapshot& snapshot, uint64_t tick) {
  store::v1::SheetState state;
  if (!state.ParseFromString(snapshot.message) ||
      !(state.state_s() >= 0 && state.state_s() < 1e11)) {
    return absl::DataLossError("its water's state cannot be read");
  }
  if (state.cells_hash() != cells_hash_)
    return absl::FailedPreconditionError("its water has other cells");
  state_s_ = state.state_s();
  commands_tick_ = std::min(state.commands_tick(), tick);
  LW_RETURN_IF_ERROR(RestoreCells(snapshot, state));
  return RestoreControls(state);
}

void SheetLayer::Recover(const LayerSnapshot* last_good) {
  ++stats_.resets;
  store::v1::SheetState state;
  if (last_good != nullptr && state.ParseFromString(last_good->message) &&
      RestoreCells(*last_good, state).ok())
    return;
  ++revision_;
  scene_->DropClients([this](const Thing& thing) {
    const auto* body = std::get_if<RigidBody>(&thing.what);
    return body != nullptr ? (body->model().felt_by & bit_) != 0 : IsOwnEmitter(thing);
  });
  Reset();
}

}  // namespace leeward
