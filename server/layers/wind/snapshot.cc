#include "server/layers/wind/snapshot.h"

#include <algorithm>

#include "kernels/math/morton.h"
#include "leeward/store/v1/store.pb.h"
#include "server/layers/saving/block_traffic.h"
#include "server/layers/saving/saved_arrays.h"
#include "server/scene/checks.h"
#include "server/scene/stored.h"

namespace leeward {
namespace {

namespace stored = store::v1;

constexpr size_t kBrickBytes = WindSolver::kBrickFloats * sizeof(float);
constexpr double kNewInflowRampS = 5;
constexpr uint64_t kOwedKey = uint64_t{1} << 55;

template <class T>
void Put(const Vec3<T>& from, v1::Vec3* to) {
  Assign(Cast<double>(from), *to);
}

template <class T>
Vec3<T> Get(const v1::Vec3& from) {
  return Cast<T>(Vec3d{from.x(), from.y(), from.z()});
}

void Put(const Weather::Ramp& from, stored::Ramp* to) {
  to->set_from(from.from);
  to->set_to(from.to);
  to->set_start_s(from.start_s);
  to->set_length_s(from.length_s);
}

Weather::Ramp Get(const stored::Ramp& from) {
  return {from.from(), from.to(), from.start_s(), from.length_s()};
}

void Put(const MergeClock& from, stored::WindSolver::MergeClock* to) {
  to->set_merging(static_cast<uint32_t>(from.merging));
  to->set_hold_s(from.hold_s);
  to->set_used(from.used);
  to->set_since_gusts_s(from.since_gusts_s);
  to->set_since_swirls_s(from.since_swirls_s);
  Put(from.mean_mps, to->mutable_mean_mps());
  to->set_gustiness(from.gustiness);
}

MergeClock Get(const stored::WindSolver::MergeClock& from) {
  return {static_cast<Merging>(std::min(from.merging(), static_cast<uint32_t>(Merging::kSwirls))),
          from.hold_s(),
          from.used(),
          from.since_gusts_s(),
          from.since_swirls_s(),
          Get<float>(from.mean_mps()),
          from.gustiness()};
}

void Put(const WindMemo& from, stored::WindSolver* to) {
  Put(from.ambient.wind_mps, to->mutable_wind_mps());
  to->set_gustiness(from.ambient.gustiness);
  to->set_signal_mps(from.ambient.signal_mps);
  Put(from.ambient.sway_mps, to->mutable_sway_mps());
  to->set_fade(from.weather.fade);
  to->set_dt_s(from.dt_s);
  Put(from.weather.wind_mps, to->mutable_wind_change_mps());
  to->set_drives(from.drives);
  to->set_mid_pair(from.mid_pair);
  Put(from.merges, to->mutable_merges());
  for (const BoundaryPatch& patch : from.patches) Store(patch, *to->add_patches());
  to->set_peak_square(from.peak_square);
  to->set_initial(from.ledger.initial);
  to->set_injected(from.ledger.injected);
  to->set_drained(from.ledger.drained);
}

WindMemo Get(const stored::WindSolver& from) {
  WindMemo memo{.ambient = {Get<float>(from.wind_mps()), from.gustiness(), from.signal_mps(),
                            Get<float>(from.sway_mps())},
                .dt_s = from.dt_s(),
                .weather = {Get<float>(from.wind_change_mps()), from.fade()},
                .drives = from.drives(),
                .mid_pair = from.mid_pair(),
                .merges = Get(from.merges()),
                .peak_square = from.peak_square(),
                .ledger = {from.initial(), from.injected(), from.drained()}};
  for (const stored::Push::Patch& patch : from.patches()) memo.patches.push_back(Restored(patch));
  return memo;
}

void Put(const WindClock& from, stored::WindState* to) {
  to->set_tick_s(from.tick_s);
  Put(from.drift_m, to->mutable_drift_m());
  to->set_state_s(from.state_s);
  to->set_commands_tick(from.commands_tick);
  if (!from.step) return;
  to->mutable_step()->set_first_tick(from.step->first_tick);
  to->mutable_step()->set_length_s(from.step->length_s);
  to->mutable_step()->set_done(from.step->done);
}

WindClock ClockOf(const stored::WindState& from) {
  WindClock clock{from.tick_s(), Get<double>(from.drift_m()), from.state_s(), std::nullopt,
                  from.commands_tick()};
  if (from.has_step())
    clock.step = {from.step().first_tick(), from.step().length_s(), from.step().done()};
  return clock;
}

absl::StatusOr<stored::WindState> Parse(const LayerSnapshot& snapshot) {
  stored::WindState state;
  if (state.ParseFromString(snapshot.message)) return state;
  return absl::DataLossError("the wind's state cannot be parsed");
}

std::vector<LayerSnapshot::Block> BlocksOf(const NestedSolver& solver) {
  std::vector<LayerSnapshot::Block> blocks;
  for (int level = 0; level < solver.levels(); ++level) {
    const uint64_t first = WindBlockKey(level, 0);
    for (const int32_t brick : solver.level(level).OwnBricks()) {
      const size_t floats =
          solver.level(level).run_map().SlotsIn(brick) * CellState::kSavedChannels;
      if (floats > 0)
        blocks.push_back({first | solver.level(level).map().keys()[brick], floats * sizeof(float)});
    }
    if (level + 1 == solver.levels()) break;
    blocks.push_back({first | kOwedKey, solver.owed_size(level) * sizeof(float)});
  }
  return blocks;
}

// Calls `use(level, state, owed)` with each level's parts of a snapshot's data.
template <class Use>
void ForEachLevel(const NestedSolver& solver, const float* data, const Use& use) {
  for (int level = 0; level < solver.levels(); ++level) {
    const WindSolver& own = solver.level(level);
    size_t slots = 0;
    for (const int32_t brick : own.OwnBricks()) slots += own.run_map().SlotsIn(brick);
    const std::span<const float> state(data, slots * CellState::kSavedChannels);
    const std::span<const float> owed(data + state.size(), solver.owed_size(level));
    use(level, state, owed);
    data += state.size() + owed.size();
  }
}

// A brick's block has its part of each array.
void AddBricks(const WindSolver& solver, uint64_t level_key, SavedArrays& arrays) {
  const RunMap& runs = solver.run_map();
  const DeviceArrays state = solver.SavedState();
  const int64_t first = arrays.Add(state);
  for (const int32_t brick : solver.OwnBricks()) {
    if (runs.SlotsIn(brick) == 0) continue;
    int64_t start = first;
    for (const View<const float>& part : state.parts) {
      const int64_t channels = part.size() / runs.slots();
      arrays.AddPiece(level_key | solver.map().keys()[brick],
                      start + runs.FirstSlot(brick) * channels, runs.SlotsIn(brick) * channels);
      start += part.size();
    }
  }
}

const stored::WindSolver& LevelOf(const stored::WindState& state, int level) {
  return level == 0 ? state.solver() : state.coarser(level - 1);
}

std::vector<Emitter> BlastsOf(const stored::WindSolver& from) {
  std::vector<Emitter> blasts;
  for (const auto& blast : from.blasts()) blasts.push_back(Restored(blast));
  return blasts;
}

// False on every rank if it is on any.
bool HoldsEverywhere(const NestedSolver& solver, bool holds) {
  return solver.ranks() != nullptr ? !solver.ranks()->Any(!holds) : holds;
}

void SaveCells(const NestedSolver& solver, stored::WindState& state, LayerSnapshot& snapshot) {
  SavedArrays arrays;
  state.set_by_slot(true);
  for (int level = 0; level < solver.levels(); ++level) {
    const WindSolver& own = solver.level(level);
    stored::WindSolver* to = level == 0 ? state.mutable_solver() : state.add_coarser();
    Put(own.SavedMemo(), to);
    to->set_left_s(solver.pace(level).left_s);
    for (const Emitter& blast : solver.pace(level).blasts) Store(blast, *to->add_blasts());
    const uint64_t key = WindBlockKey(level, 0);
    AddBricks(own, key, arrays);
    if (level + 1 < solver.levels()) arrays.AddBlock(key | kOwedKey, solver.SavedOwed(level));
  }
  std::move(arrays).SaveTo(snapshot);
}

absl::Status RestoreCells(const stored::WindState& state, const LayerSnapshot& snapshot,
                          NestedSolver& solver) {
  const auto alike = [](const LayerSnapshot::Block& a, const LayerSnapshot::Block& b) {
    return a.key == b.key && a.bytes == b.bytes;
  };
  const bool fits = std::ranges::equal(snapshot.blocks, BlocksOf(solver), alike) &&
                    state.coarser_size() + 1 == solver.levels();
  if (!HoldsEverywhere(solver, fits))
    return absl::DataLossError("the wind's bricks are not its graph's");
  ForEachLevel(solver, reinterpret_cast<const float*>(snapshot.data.data()),
               [&](int level, std::span<const float> cells, std::span<const float> owed) {
                 const stored::WindSolver& from = LevelOf(state, level);
                 solver.Restore(level, Get(from), {from.left_s(), BlastsOf(from)}, cells, owed);
               });
  return solver.sound() ? absl::OkStatus() : absl::DataLossError("the wind is not finite");
}

// The flows in a snapshot of whole bricks.
class SavedBricks {
 public:
  absl::Status Read(const LayerSnapshot& snapshot) {
    return snapshot.ForEachNear([&](uint64_t key, std::span<const std::byte> bytes) {
      if (bytes.size() != kBrickBytes) return;
      bricks_[key] = {reinterpret_cast<const float*>(bytes.data()), WindSolver::kBrickFloats};
    });
  }

  // Nothing if it has no brick there.
  std::optional<Flowf> At(int level, const Vec3i& place) const {
    const auto brick = bricks_.find(WindBlockKey(level, MortonCode(place / kBrickSide)));
    if (brick == bricks_.end()) return std::nullopt;
    return FlowIn(brick->second, place.x % kBrickSide + place.y % kBrickSide * kBrickSide +
                                     place.z % kBrickSide * kSlabCells);
  }
  // From that level or a coarser. Where a level had no air, it has no velocity.
  std::optional<Flowf> Moving(int level, int levels, Vec3i place) const {
    for (; level < levels; ++level, place = place / 2) {
      const std::optional<Flowf> flow = At(level, place);
      if (flow && flow->velocity != Vec3f{}) return flow;
    }
    return std::nullopt;
  }

 private:
  absl::flat_hash_map<uint64_t, std::span<const float>> bricks_;
};

// From a snapshot of whole bricks, whose steps under way are dropped. With `other_graph`, the baked
// flow stays wherever that had no air.
absl::Status RestoreFlow(const stored::WindState& state, const LayerSnapshot& snapshot,
                         bool other_graph, NestedSolver& solver) {
  SavedBricks saved;
  LW_RETURN_IF_ERROR(saved.Read(snapshot));
  bool fits = state.coarser_size() + 1 == solver.levels();
  for (int level = 0; level < solver.levels() && !other_graph; ++level) {
    for (const int32_t brick : solver.level(level).OwnBricks())
      fits &= saved.At(level, solver.level(level).map().PlaceOf(brick * kBrickCells)).has_value();
  }
  if (!HoldsEverywhere(solver, fits))
    return absl::DataLossError("the wind's bricks are not its graph's");

  const auto ambient_of = [&](int level) {
    Ambient ambient = Get(LevelOf(state, level)).ambient;
    ambient.sway_mps = ambient.wind_mps - Get<float>(LevelOf(state, level).mean_mps());
    return ambient;
  };
  if (other_graph) solver.Adapt(ambient_of(0));
  solver.SetLevels([&](int level, WindSolver& own) {
    own.Load(ambient_of(level), [&](int brick, std::span<float> cells) {
      if (other_graph) own.ReadBricks(brick, cells);
      for (int cell = 0; cell < kBrickCells; ++cell) {
        const Vec3i place = own.map().PlaceOf(brick * kBrickCells + cell);
        const std::optional<Flowf> flow =
            other_graph ? saved.Moving(level, solver.levels(), place) : saved.At(level, place);
        if (flow) PutFlow(*flow, cell, cells);
      }
    });
    own.CarryLedger(Get(LevelOf(state, level)).ledger);
  });
  for (int level = 0; level < solver.levels(); ++level)
    solver.AddBlasts(level, BlastsOf(LevelOf(state, level)));
  return solver.sound() ? absl::OkStatus() : absl::DataLossError("the wind is not finite");
}

}  // namespace

void SaveWind(const WindOrigin& origin, const WindClock& clock, const Weather& weather,
              const NestedSolver& solver, LayerSnapshot& snapshot) {
  stored::WindState state;
  state.set_graph_hash(origin.graph);
  state.set_inflow_hash(origin.inflow);
  Put(clock, &state);
  for (const Weather::Ramp& ramp : weather.ramps()) Put(ramp, state.add_weather());
  SaveCells(solver, state, snapshot);
  state.set_cells(origin.cells);
  snapshot.message = state.SerializeAsString();
  state.clear_cells();
  for (int level = 0; level < solver.levels(); ++level) {
    stored::WindSolver& saved =
        level == 0 ? *state.mutable_solver() : *state.mutable_coarser(level - 1);
    saved.clear_initial();
    saved.clear_injected();
    saved.clear_drained();
  }
  snapshot.hashed = state.SerializeAsString();
}

int RankOfWindBlock(const NestedSolver& solver, uint64_t key) {
  const LevelParts& parts = solver.graph().parts;
  const uint64_t level = key >> kWindKeyLevelShift;
  if (level >= parts.size() || (key & kOwedKey) != 0) return kEveryRank;
  const int brick = parts[level]->whole.BrickAt(MortonPlace(key % kOwedKey));
  return brick >= 0 ? parts[level]->owners[brick] : 0;
}

absl::Status RestoreWind(const LayerSnapshot& snapshot, const WindOrigin& origin, WindClock& clock,
                         Weather& weather, NestedSolver& solver) {
  LW_ASSIGN_OR_RETURN(const stored::WindState state, Parse(snapshot));
  const bool other_graph = state.graph_hash() != origin.graph;
  if (other_graph && (state.by_slot() || state.graph_hash() != origin.plain_graph)) {
    return absl::FailedPreconditionError("the wind's terrain, cells or roughness have changed");
  }
  LW_RETURN_IF_ERROR(state.by_slot()
                         ? RestoreCells(state, snapshot, solver)
                         : RestoreFlow(state, snapshot, other_graph || state.resampled(), solver));
  clock = ClockOf(state);
  if (!state.by_slot()) clock.step.reset();

  const WeatherSetting inflow = weather.target();
  Weather::Ramps ramps = weather.ramps();
  for (int i = 0; i < std::min<int>(state.weather_size(), ramps.size()); ++i)
    ramps[i] = Get(state.weather(i));
  weather.set_ramps(ramps);
  if (state.inflow_hash() != origin.inflow)
    weather.Set(inflow, clock.next_step_s(), kNewInflowRampS);
  return absl::OkStatus();
}

absl::Status RestoreWindCells(const LayerSnapshot& snapshot, NestedSolver& solver) {
  LW_ASSIGN_OR_RETURN(const stored::WindState state, Parse(snapshot));
  return RestoreCells(state, snapshot, solver);
}

}  // namespace leeward
