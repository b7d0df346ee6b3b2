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
constexpr int kKeyLevelShift = 56;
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

void Put(const WindMemo& from, stored::WindSolver* to) {
  Put(from.ambient.wind_mps, to->mutable_wind_mps());
  to->set_gustiness(from.ambient.gustiness);
  to->set_signal_mps(from.ambient.signal_mps);
  Put(from.ambient.mean_mps, to->mutable_mean_mps());
  to->set_fade(from.fade);
  to->set_dt_s(from.dt_s);
  Put(from.wind_change_mps, to->mutable_wind_change_mps());
  for (const BoundaryPatch& patch : from.patches) Store(patch, *to->add_patches());
  to->set_peak_square(from.peak_square);
  to->set_initial(from.ledger.initial);
  to->set_injected(from.ledger.injected);
  to->set_drained(from.ledger.drained);
}

WindMemo Get(const stored::WindSolver& from) {
  WindMemo memo{.ambient = {Get<float>(from.wind_mps()), from.gustiness(), from.signal_mps(),
                            Get<float>(from.mean_mps())},
                .dt_s = from.dt_s(),
                .wind_change_mps = Get<float>(from.wind_change_mps()),
                .fade = from.fade(),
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
    const uint64_t first = static_cast<uint64_t>(level) << kKeyLevelShift;
    for (const int32_t brick : solver.level(level).OwnBricks()) {
      blocks.push_back({first | solver.level(level).map().keys()[brick], kBrickBytes});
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
    const std::span<const float> state(data,
                                       solver.graph().levels[level].own_cells * kFlowChannels);
    const std::span<const float> owed(data + state.size(), solver.owed_size(level));
    use(level, state, owed);
    data += state.size() + owed.size();
  }
}

void SaveCells(const NestedSolver& solver, stored::WindState& state, LayerSnapshot& snapshot) {
  SavedArrays arrays;
  const std::vector<LayerSnapshot::Block> blocks = BlocksOf(solver);
  auto block = blocks.begin();
  for (int level = 0; level < solver.levels(); ++level) {
    const WindSolver& own = solver.level(level);
    stored::WindSolver* to = level == 0 ? state.mutable_solver() : state.add_coarser();
    Put(own.SavedMemo(), to);
    to->set_left_s(solver.pace(level).left_s);
    for (const Emitter& blast : solver.pace(level).blasts) Store(blast, *to->add_blasts());
    const int64_t first = arrays.Add(own.SavedState());
    for (const int64_t brick : own.OwnBricks())
      arrays.AddPiece(block++->key, first + brick * WindSolver::kBrickFloats,
                      WindSolver::kBrickFloats);
    if (level + 1 < solver.levels()) arrays.AddBlock(block++->key, solver.SavedOwed(level));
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
  if (solver.ranks() != nullptr ? solver.ranks()->Any(!fits) : !fits)
    return absl::DataLossError("the wind's bricks are not its graph's");
  ForEachLevel(solver, reinterpret_cast<const float*>(snapshot.data.data()),
               [&](int level, std::span<const float> cells, std::span<const float> owed) {
                 const stored::WindSolver& from =
                     level == 0 ? state.solver() : state.coarser(level - 1);
                 LevelPace pace{from.left_s()};
                 for (const auto& blast : from.blasts()) pace.blasts.push_back(Restored(blast));
                 solver.Restore(level, Get(from), pace, cells, owed);
               });
  return solver.sound() ? absl::OkStatus() : absl::DataLossError("the wind is not finite");
}

// From a graph with the same grids and another floor. Where that had no air, and so no velocity,
// the baked flow stays. Steps under way are dropped.
absl::Status KeepSharedCells(const stored::WindState& state, const LayerSnapshot& snapshot,
                             NestedSolver& solver) {
  absl::flat_hash_map<uint64_t, std::span<const float>> bricks;
  LW_RETURN_IF_ERROR(snapshot.ForEachNear([&](uint64_t key, std::span<const std::byte> bytes) {
    if (bytes.size() != kBrickBytes) return;
    bricks[key] = {reinterpret_cast<const float*>(bytes.data()), WindSolver::kBrickFloats};
  }));
  const Ambient ambient = Get(state.solver()).ambient;
  solver.Adapt(ambient);
  solver.SetLevels([&](int level, WindSolver& own) {
    own.Load(ambient, [&](int brick, std::span<float> cells) {
      own.ReadBrick(brick, cells);
      const auto saved =
          bricks.find(static_cast<uint64_t>(level) << kKeyLevelShift | own.map().keys()[brick]);
      for (int cell = 0; cell < kBrickCells && saved != bricks.end(); ++cell) {
        const Flowf flow = FlowIn(saved->second, cell);
        if (flow.velocity != Vec3f{}) PutFlow(flow, cell, cells);
      }
    });
  });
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
  snapshot.message = state.SerializeAsString();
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
  const uint64_t level = key >> kKeyLevelShift;
  if (level >= parts.size() || (key & kOwedKey) != 0) return kEveryRank;
  const int brick = parts[level]->whole.BrickAt(MortonPlace(key % kOwedKey));
  return brick >= 0 ? parts[level]->owners[brick] : 0;
}

absl::Status RestoreWind(const LayerSnapshot& snapshot, const WindOrigin& origin, WindClock& clock,
                         Weather& weather, NestedSolver& solver) {
  LW_ASSIGN_OR_RETURN(const stored::WindState state, Parse(snapshot));
  const bool floor_has_risen =
      !origin.graph_without_lakes.empty() && state.graph_hash() == origin.graph_without_lakes;
  if (state.graph_hash() != origin.graph && !floor_has_risen) {
    return absl::FailedPreconditionError("the wind's terrain, cells or roughness have changed");
  }
  LW_RETURN_IF_ERROR(floor_has_risen ? KeepSharedCells(state, snapshot, solver)
                                     : RestoreCells(state, snapshot, solver));
  clock = ClockOf(state);
  if (floor_has_risen) clock.step.reset();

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
