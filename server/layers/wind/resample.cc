#include "server/layers/wind/resample.h"

#include <bit>

#include "kernels/math/morton.h"
#include "leeward/store/v1/store.pb.h"
#include "server/scene/checks.h"

namespace leeward {
namespace {

using store::v1::WindCells;
using StoredSolver = store::v1::WindSolver;
using store::v1::WindState;

// A snapshot by slot, as a function of place.
class SavedFlow {
 public:
  // The snapshot must outlive it, and have its blocks in memory.
  absl::Status Read(const WindCells& cells, const LayerSnapshot& snapshot) {
    for (const WindCells::Level& given : cells.levels()) {
      const Vec3d size = VectorOf(given.cells());
      if (given.air_size() != kBrickSide * given.keys_size() ||
          given.runs_size() != given.keys_size() ||
          !(given.cell_m() > 0 && Length(size) < 1e7 && std::min({size.x, size.y, size.z}) >= 1))
        return absl::DataLossError("the wind's cells make no sense");
      std::vector<CellMap::AirBits> air(given.keys_size());
      for (int brick = 0; brick < given.keys_size(); ++brick)
        std::copy_n(given.air().begin() + int64_t{brick} * kBrickSide, kBrickSide,
                    air[brick].begin());
      levels_.push_back({{{VectorOf(given.origin_m()), given.cell_m(), Cast<int>(size)},
                          {given.keys().begin(), given.keys().end()},
                          std::move(air)},
                         {given.runs().begin(), given.runs().end()}});
    }
    return snapshot.ForEachNear([&](uint64_t key, std::span<const std::byte> bytes) {
      blocks_[key] = {reinterpret_cast<const float*>(bytes.data()), bytes.size() / sizeof(float)};
    });
  }

  // Of the cell that holds the point, if that has air.
  std::optional<Flowf> At(const Vec3d& point_m) const {
    for (int level = 0; level < std::ssize(levels_); ++level) {
      const auto& [map, masks] = levels_[level];
      const CellIndex cell = map.grid().bounds().Overlaps({point_m, point_m})
                                 ? map.CellAt(map.grid().PlaceOf(point_m))
                                 : kNoCell;
      if (cell == kNoCell) continue;
      const uint32_t mask = masks[cell / kBrickCells], run = 1U << cell % kBrickCells / kRunCells;
      const int64_t slots = int64_t{kRunCells} * std::popcount(mask);
      const auto block = blocks_.find(WindBlockKey(level, map.keys()[cell / kBrickCells]));
      if ((mask & run) == 0 || block == blocks_.end() ||
          std::ssize(block->second) != slots * CellState::kSavedChannels)
        continue;
      const int slot = kRunCells * std::popcount(mask & (run - 1)) + cell % kRunCells;
      return Flowf::FromChannels(
          [&](int channel) { return block->second[CellState::SavedOffset(slots, slot, channel)]; });
    }
    return std::nullopt;
  }

 private:
  struct Level {
    CellMap map;
    std::vector<uint32_t> masks;
  };

  std::vector<Level> levels_;
  absl::flat_hash_map<uint64_t, std::span<const float>> blocks_;
};

void AddResampled(const SavedFlow& saved, const NestedSolver& solver, LayerSnapshot& snapshot) {
  const std::vector<const CellMap*> maps = solver.maps();
  for (int level = 0; level < solver.levels(); ++level) {
    const CellMap& map = *maps[level];
    for (int brick = 0; brick < std::ssize(map.keys()); ++brick) {
      std::vector<float> flows(WindSolver::kBrickFloats);
      for (int own = 0; own < kBrickCells; ++own) {
        const CellIndex cell = brick * kBrickCells + own;
        if (map.IsAir(cell))
          PutFlow(saved.At(map.grid().CentreOf(map.PlaceOf(cell))).value_or(Flowf{}), own, flows);
      }
      snapshot.Add(WindBlockKey(level, map.keys()[brick]), std::as_bytes(std::span(flows)));
    }
  }
}

// Each level takes the finest's weather, and the first takes all of the ledger.
void RefitMemos(const WindCells& cells, const NestedSolver& solver, WindState& state) {
  StoredSolver memo = state.solver();
  if (state.by_slot())
    Assign(VectorOf(memo.wind_mps()) - VectorOf(memo.sway_mps()), *memo.mutable_mean_mps());
  memo.clear_injected();
  memo.clear_drained();
  memo.clear_blasts();
  StoredSolver first = memo;
  for (int level = 0; level < std::min(cells.levels_size(), state.coarser_size() + 1); ++level) {
    const StoredSolver& own = level == 0 ? state.solver() : state.coarser(level - 1);
    const double scale =
        std::pow(cells.levels(level).cell_m() / solver.level(0).map().grid().cell_m, 3);
    first.set_injected(first.injected() + scale * own.injected());
    first.set_drained(first.drained() + scale * own.drained());
  }
  *state.mutable_solver() = first;
  state.clear_coarser();
  while (state.coarser_size() + 1 < solver.levels()) *state.add_coarser() = memo;
}

}  // namespace

std::string DescribeCells(const DeviceNest& nest) {
  WindCells cells;
  for (const DeviceGraph& graph : nest.levels) {
    const CellMap& map = graph.whole_map();
    WindCells::Level& level = *cells.add_levels();
    Assign(map.grid().origin_m, *level.mutable_origin_m());
    level.set_cell_m(map.grid().cell_m);
    Assign(Cast<double>(map.grid().cells), *level.mutable_cells());
    level.mutable_keys()->Add(map.keys().begin(), map.keys().end());
    for (const CellMap::AirBits& air : map.air()) level.mutable_air()->Add(air.begin(), air.end());
    struct Mask {
      int32_t brick = 0;
      uint32_t runs = 0;
    };
    std::vector<Mask> masks(graph.own_bricks);
    for (int brick = 0; brick < graph.own_bricks; ++brick)
      masks[brick] = {map.BrickAt(MortonPlace(graph.map.keys()[brick])),
                      graph.run_map.MaskOf(brick)};
    level.mutable_runs()->Resize(level.keys_size(), 0);
    for (const auto& [brick, runs] : graph.part ? graph.part->ranks->Join(masks) : masks)
      level.set_runs(brick, runs);
  }
  return cells.SerializeAsString();
}

absl::StatusOr<std::optional<LayerSnapshot>> RefitWind(
    const LayerSnapshot& saved, const WindOrigin& origin, bool had_its_grids,
    const NestedSolver& solver, const std::function<void(const std::string&)>& note) {
  WindState state;
  WindCells cells;
  if (!state.ParseFromString(saved.message) || !cells.ParseFromString(state.cells()))
    return absl::DataLossError("the wind's state cannot be parsed");
  const bool has_cells = !state.cells().empty();
  if (state.graph_hash() == origin.graph
          ? state.cells() == origin.cells || !has_cells
          : !state.by_slot() && state.graph_hash() == origin.plain_graph)
    return std::nullopt;
  LW_ASSIGN_OR_RETURN(LayerSnapshot near, BringNear(saved));
  LayerSnapshot refitted;
  if (!state.by_slot() && had_its_grids && state.coarser_size() + 1 == solver.levels()) {
    refitted = std::move(near);
  } else {
    RefitMemos(cells, solver, state);
    if (has_cells && !origin.cells.empty()) {
      SavedFlow flow;
      LW_RETURN_IF_ERROR(flow.Read(cells, near));
      AddResampled(flow, solver, refitted);
      note("the wind's cells have changed, and its flow is resampled onto them");
    } else {
      note("the wind's cells have changed, so its flow starts afresh, in the weather that it had");
    }
  }
  state.set_graph_hash(origin.graph);
  state.set_by_slot(false);
  state.set_resampled(true);
  refitted.message = state.SerializeAsString();
  return refitted;
}

}  // namespace leeward
