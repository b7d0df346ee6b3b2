#include "kernels/wind/graft.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "kernels/math/morton.h"
#include "kernels/wind/nested_solver.h"

namespace leeward {
namespace {

CellMap::AirBits AirAt(const CellMap& map, uint64_t key) {
  const int brick = map.BrickAt(MortonPlace(key));
  return brick >= 0 ? map.air()[brick] : CellMap::AirBits{};
}

int OwnBrickAt(const DeviceGraph& graph, uint64_t key) {
  const int brick = graph.map.BrickAt(MortonPlace(key));
  return brick < graph.own_bricks ? brick : -1;
}

Bounds BoundsOf(const CellMap& map, uint64_t key) {
  const double side_m = kBrickSide * map.grid().cell_m;
  const Vec3d low_m = map.grid().origin_m + Cast<double>(MortonPlace(key)) * side_m;
  return {low_m, low_m + Vec3d{side_m, side_m, side_m}};
}

// Adds their samples and their box to the graft.
std::vector<LevelGraft::NewCell> FindNewCells(const CellMap& from, const CellMap& to, uint64_t key,
                                              const CellFinder& finder, Graft& graft) {
  const CellMap::AirBits was = AirAt(from, key), is = AirAt(to, key);
  std::vector<LevelGraft::NewCell> cells;
  std::optional<Bounds> box;
  for (int slab = 0; slab < kBrickSide; ++slab) {
    for (uint64_t bits = was[slab] ^ is[slab]; bits != 0; bits &= bits - 1) {
      const int bit = std::countr_zero(bits), own = slab * kSlabCells + bit;
      const Cube cube{to.grid().CentreOf(MortonPlace(key) * kBrickSide + PlaceInBrick(own)),
                      to.grid().cell_m};
      const Bounds reach = cube.bounds().Grown(cube.side_m);
      box = box.value_or(reach).With(reach.low).With(reach.high);
      if ((is[slab] >> bit & 1) == 0) continue;
      const bool had_air = finder.HasAirAt(cube.centre_m);
      cells.push_back({own, had_air ? graft.plan.size() : -1});
      if (had_air) finder.AddSample(cube, graft.plan);
    }
  }
  if (box) graft.boxes.push_back(*box);
  return cells;
}

ItemRanges RangesOf(const std::vector<LevelGraft::Brick>& bricks, const RunMap& from,
                    const RunMap& to) {
  ItemRanges all, joined;
  for (const LevelGraft::Brick& brick : bricks) {
    for (const auto& [runs, number] : {std::pair(&from, brick.from), {&to, brick.to}}) {
      if (number >= 0)
        all.emplace_back(runs->FirstSlot(number) / kItemGroup * kItemGroup,
                         WholeGroups(runs->FirstSlot(number) + runs->SlotsIn(number)));
    }
  }
  std::ranges::sort(all);
  for (const auto& range : all) {
    if (joined.empty() || joined.back().second < range.first) joined.push_back(range);
    joined.back().second = std::max(joined.back().second, range.second);
  }
  return joined;
}

// The ghosts in bricks that are near any of the boxes.
ItemRanges GhostsNear(const SeamSide& side, const CellMap& map,
                      const std::function<bool(const Bounds&)>& near) {
  ItemRanges ranges;
  int64_t item = -1;
  int32_t brick = -1;
  bool is_near = false;
  for (size_t tap = 0; tap < side.ghosts.size(); ++tap) {
    const CellIndex ghost = side.ghosts[tap].ghost;
    if (tap > 0 && ghost == side.ghosts[tap - 1].ghost) continue;
    ++item;
    if (std::exchange(brick, ghost / kBrickCells) != ghost / kBrickCells)
      is_near = near(BoundsOf(map, map.keys()[brick]));
    if (!is_near) continue;
    const int64_t first = item / kItemGroup * kItemGroup;
    if (ranges.empty() || ranges.back().second < first) ranges.emplace_back(first, first);
    ranges.back().second = first + kItemGroup;
  }
  return ranges;
}

// Most faces follow the one that they did, which saves looking for them.
std::vector<int32_t> MatchFaces(const DeviceSeam& from, const DeviceGraph& from_level,
                                const DeviceSeam& to, const DeviceGraph& to_level) {
  constexpr int64_t kInBrick = int64_t{8} * kBrickCells;
  std::vector<int32_t> numbers(to_level.map.keys().size()), faces(to.fine_faces.size(), -1);
  std::ranges::transform(to_level.map.keys(), numbers.begin(),
                         [&](uint64_t key) { return from_level.map.BrickAt(MortonPlace(key)); });
  std::vector<std::vector<int32_t>> by_brick(from_level.map.keys().size());
  for (int32_t face = 0; face < std::ssize(from.fine_faces); ++face)
    by_brick[from.fine_faces[face] / kInBrick].push_back(face);
  for (int32_t face = 0, next = 0; face < std::ssize(faces); ++face) {
    const int32_t brick = numbers[to.fine_faces[face] / kInBrick];
    if (brick < 0) continue;
    const auto is_it = [&](int32_t old) {
      return from.fine_faces[old] == brick * kInBrick + to.fine_faces[face] % kInBrick;
    };
    if (next >= std::ssize(from.fine_faces) || !is_it(next)) {
      const auto found = std::ranges::find_if(by_brick[brick], is_it);
      if (found == by_brick[brick].end()) continue;
      next = *found;
    }
    faces[face] = next++;
  }
  return faces;
}

// A brick's part of a saved state, with other runs. Those that are new have still air.
std::vector<float> WithRuns(std::span<const float> saved, uint32_t from, uint32_t to) {
  const int64_t old_slots = int64_t{kRunCells} * std::popcount(from),
                slots = int64_t{kRunCells} * std::popcount(to);
  std::vector<float> state(slots * CellState::kSavedChannels);
  CellState::ForEachSaved([&](int first, int channels) {
    const int64_t floats = int64_t{kRunCells} * channels;
    float* next = state.data() + first * slots;
    for (uint32_t left = to; left != 0; left &= left - 1, next += floats) {
      const uint32_t run = left & (~left + 1);
      if ((from & run) == 0) {
        std::fill_n(next, floats, channels == 1 ? 1.0f : 0.0f);
      } else {
        std::copy_n(&saved[first * old_slots + std::popcount(from & (run - 1)) * floats], floats,
                    next);
      }
    }
  });
  return state;
}

void PutNewCell(const Flowf& flow, int64_t slot, std::span<float> state) {
  const int64_t slots = std::ssize(state) / CellState::kSavedChannels;
  flow.ForEachChannel([&](int channel, float value) {
    state[CellState::SavedOffset(slots, slot, channel)] = value;
  });
  state[kFlowChannels * slots + slot] = flow.density;
  for (int axis = 0; axis < 3; ++axis)
    state[(kFlowChannels + 1) * slots + PlaneOffset(slot, 3, axis)] = 0;
}

}  // namespace

Graft::Graft(const DeviceNest& from, const DeviceNest& to, const NestedGraph& graph,
             const CellFinder& finder, std::span<const Bounds> edited,
             const std::function<bool(int, uint64_t)>& changed)
    : levels(to.levels.size()), plan(finder.NewPlan()) {
  std::vector<std::vector<Bounds>> grafted(levels.size(), {edited.begin(), edited.end()});
  for (int level = 0; level < std::ssize(levels); ++level) {
    const DeviceGraph &was = from.levels[level], &is = to.levels[level];
    const CellGraph& cells = graph.levels[level];
    std::vector<uint64_t> keys;
    std::ranges::set_union(was.whole_map().keys(), is.whole_map().keys(), std::back_inserter(keys));
    for (const uint64_t key : keys) {
      LevelGraft::Brick brick{OwnBrickAt(was, key), OwnBrickAt(is, key)};
      if (!changed(level, key) && was.run_map.MaskOf(brick.from) == is.run_map.MaskOf(brick.to))
        continue;
      grafted[level].push_back(BoundsOf(is.whole_map(), key));
      brick.cells = FindNewCells(was.whole_map(), is.whole_map(), key, finder, *this);
      if (brick.to < 0) brick.cells.clear();
      for (LevelGraft::NewCell& cell : brick.cells) {
        const CellIndex index = brick.to * kBrickCells + cell.in_brick;
        cell.exposure = {cells.exposure[index], cells.veer.empty() ? 0 : cells.veer[index]};
      }
      if (brick.from >= 0 || brick.to >= 0) levels[level].bricks.push_back(std::move(brick));
    }
    levels[level].ranges = RangesOf(levels[level].bricks, was.run_map, is.run_map);
    if (level < std::ssize(to.seams))
      levels[level].faces = MatchFaces(from.seams[level], was, to.seams[level], is);
  }
  for (size_t level = 0; level < to.seams.size(); ++level) {
    const auto near = [&](const Bounds& brick) {
      const auto overlaps = std::bind_front(
          &Bounds::Overlaps, brick.Grown(2 * graph.levels[level + 1].map.grid().cell_m));
      return !to.parts.empty() || std::ranges::any_of(grafted[level], overlaps) ||
             std::ranges::any_of(grafted[level + 1], overlaps);
    };
    levels[level].fine_ghosts = GhostsNear(graph.seams[level].fine, graph.levels[level].map, near);
    levels[level + 1].coarse_ghosts =
        GhostsNear(graph.seams[level].coarse, graph.levels[level + 1].map, near);
  }
}

struct WindSolver::Scion {
  Scion(const RunMap& runs, WindSolver& from, const LevelGraft& graft,
        std::span<const Flowf> samples)
      : mass(from.MassIn(graft)) {
    const Outside outside = OutsideOf(from.memo().ambient);
    for (const auto& [was, is, cells] : graft.bricks) {
      if (is < 0) continue;
      std::vector<float> own = was >= 0 ? WithRuns(from.cells_.ReadSaved(was),
                                                   from.run_map().MaskOf(was), runs.MaskOf(is))
                                        : WithRuns({}, 0, runs.MaskOf(is));
      for (const auto& [in_brick, sample, exposure] : cells) {
        PutNewCell(sample >= 0 ? samples[sample]
                               : outside.At(Exposed<float>{exposure.along, exposure.left}),
                   runs.SlotOf(is * kBrickCells + in_brick) - runs.FirstSlot(is), own);
      }
      bricks.push_back(is);
      state.insert(state.end(), own.begin(), own.end());
    }
  }

  double mass;
  std::vector<int32_t> bricks;
  std::vector<float> state;
};

WindSolver::WindSolver(const std::shared_ptr<const DeviceGraph>& graph, WindSolver& from,
                       const LevelGraft& graft, std::span<const Flowf> samples)
    : WindSolver(graph, from, graft, Scion(graph->run_map, from, graft, samples)) {}

// A rank's slots all move, so it keeps only the void run's.
WindSolver::WindSolver(std::shared_ptr<const DeviceGraph> graph, WindSolver& from,
                       const LevelGraft& graft, const Scion& scion)
    : device_(from.device_),
      params_(from.params_),
      shared_graph_(std::move(graph)),
      graph_(*shared_graph_),
      cells_(graph_.run_map, from.cells_, graph_.part ? kItemGroup : graph_.run_map.slots()),
      memo_(from.memo()),
      halos_(graph_.part ? std::make_unique<Halos>(device_, *graph_.part, graph_.run_map)
                         : nullptr) {
  if (from.halos_) from.halos_->merged.Abandon();
  cells_.Restore(scion.bricks, scion.state);
  if (halos_) {
    halos_->merged.Exchange(cells_.before(), 1 << kDensities);
    halos_->merged.Exchange(cells(), kAllPlanes);
  }
  Enter(MassIn(graft) - scion.mass);
  PrepareStep();
}

// But for the excess of density in the slots that the graft leaves alone.
double WindSolver::MassIn(const LevelGraft& graft) {
  PendingTotals totals(device_);
  for (const auto& [first, end] : graft.ranges) {
    device_.ForEach("wind.audit", first, std::min(end, run_map().own_slots()),
                    SumMass{graph_.baked_shapes(), source().state}, totals);
  }
  return graph_.volume + totals.Take().gained;
}

void WindSolver::Enter(double amount) {
  memo();
  (amount > 0 ? memo_.ledger.injected : memo_.ledger.drained) += std::abs(amount);
}

NestedSolver::NestedSolver(std::shared_ptr<const DeviceNest> graph, NestedSolver& from,
                           const Graft& graft, std::span<const Flowf> samples)
    : device_(from.device_),
      graph_(std::move(graph)),
      paces_(from.paces_),
      doors_(maps()),
      updates_(from.updates_) {
  for (int level = 0; level < from.levels(); ++level) {
    levels_.emplace_back(std::shared_ptr<const DeviceGraph>(graph_, &graph_->levels[level]),
                         from.levels_[level], graft.levels[level], samples);
  }
  JoinLevels();
  for (int level = 0; level + 1 < levels(); ++level)
    CarryOwed(level, from, graft.levels[level].faces);
  for (int level = 0; level < levels(); ++level)
    RefreshGhosts(level, kAllPlanes, &graft.levels[level]);
}

// What had entered by a face that has gone is never made up for, and so has come from outside.
void NestedSolver::CarryOwed(int level, const NestedSolver& from, std::span<const int32_t> faces) {
  std::vector<float> before(from.entered_[level].fine.size()), owed(entered_[level].fine.size());
  from.entered_[level].fine.Read(0, before);
  for (size_t face = 0; face < faces.size(); ++face) {
    if (faces[face] >= 0) owed[face] = std::exchange(before[faces[face]], 0);
  }
  levels_[level].Enter(std::accumulate(before.begin(), before.end(), 0.0));
  entered_[level].Clear();
  entered_[level].fine.Write(0, owed);
}

}  // namespace leeward
