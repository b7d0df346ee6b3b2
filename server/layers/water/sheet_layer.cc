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
  Assign({grid().first_m.x, grid().first_m.y, 0}, *state.mutable_first_m());
  state.set_cell_m(grid().cell_m);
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
  const bool has_cells = !state.cells_hash().empty();
  if (has_cells && (state.cells_hash() != cells_hash_ || StartsAnew(state)))
    return absl::FailedPreconditionError("its water has other cells, or started otherwise");
  StartAt(std::min(state.commands_tick(), tick), state.state_s());
  if (has_cells) LW_RETURN_IF_ERROR(RestoreCells(snapshot, state));
  return RestoreControls(state);
}

absl::StatusOr<std::optional<LayerSnapshot>> SheetLayer::Refit(const LayerSnapshot& saved,
                                                               const v1::World& was) {
  store::v1::SheetState state;
  if (!state.ParseFromString(saved.message)) return std::nullopt;
  int64_t bricks = 0;
  LW_RETURN_IF_ERROR(saved.ForEach([&](uint64_t, std::span<const std::byte>) { ++bricks; }));
  if (state.cells_hash() == cells_hash_ && !StartsAnew(state) && bricks <= most_bricks())
    return std::nullopt;

  const std::optional<SheetGrid> had =
      state.cell_m() > 0 ? SheetGrid{{state.first_m().x(), state.first_m().y()}, state.cell_m()}
                         : GridIn(was);
  LayerSnapshot refitted;
  if (had && !StartsAnew(state)) {
    SavedSheet sheet{*had};
    bool sane = true;
    LW_RETURN_IF_ERROR(saved.ForEach([&](uint64_t key, std::span<const std::byte> bytes) {
      const std::span floats(reinterpret_cast<const float*>(bytes.data()),
                             bytes.size() / sizeof(float));
      sane &= IsBrick(floats.size()) && (sheet.bricks.empty() || floats.size() == sheet.floats);
      sheet.floats = floats.size();
      sheet.bricks[Place2::FromKey(key)].assign(floats.begin(), floats.end());
    }));
    if (!sane) return absl::DataLossError("its water has a brick of the wrong size");
    if (sheet.bricks.empty()) sheet.floats = brick_floats_;
    Resampled(std::move(sheet), was, state).AddTo(refitted);
    state.set_cells_hash(cells_hash_);
    note(absl::StrFormat("the water of the %s is resampled onto its present cells and ground",
                         name()));
  } else {
    note(absl::StrFormat("the water of the %s starts afresh, since the description %s", name(),
                         had ? "starts it otherwise" : "gives it other cells"));
    state.clear_cells_hash();
  }
  if (state.has_river()) {
    state.mutable_river()->clear_step_s();
    state.mutable_river()->set_resampled(true);
  }
  refitted.message = state.SerializeAsString();
  return refitted;
}

void SheetLayer::Recover(const LayerSnapshot* last_good) {
  ++stats_.resets;
  store::v1::SheetState state;
  if (last_good != nullptr && state.ParseFromString(last_good->message) &&
      RestoreCells(*last_good, state).ok())
    return;
  ++revision_;
  std::vector<Bounds> faults;
  for (const Place2& brick : Mend()) {
    const Vec2d low_m = grid().CentreOf(brick.CellAt(0)),
                high_m = grid().CentreOf(brick.CellAt(kSheetCells - 1));
    faults.push_back(
        Bounds{{low_m.x, low_m.y, -HUGE_VAL}, {high_m.x, high_m.y, HUGE_VAL}}.Grown(grid().cell_m));
  }
  scene_->DropClients(name(), faults, [this](const Thing& thing) {
    const auto* body = std::get_if<RigidBody>(&thing.what);
    return body != nullptr ? (body->model().felt_by & bit_) != 0 : IsOwnEmitter(thing);
  });
}

}  // namespace leeward
