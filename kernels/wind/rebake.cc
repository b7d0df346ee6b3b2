#include "kernels/wind/rebake.h"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "kernels/graph/shape_pool.h"
#include "kernels/math/morton.h"
#include "kernels/wind/bake.h"
#include "kernels/wind/portal_bake.h"
#include "kernels/wind/seam_bake.h"

namespace leeward {
namespace {

// In cells. A cell's faces see two past it, and a ghost's source in the next level twice as far.
constexpr double kMarginCells = 6;
constexpr int kPlanMarginCells = 4;

std::pair<int, int> StackOf(uint64_t key) { return {MortonPlace(key).x, MortonPlace(key).y}; }

// An upright box that stands in the ground has no air under it.
bool MayShade(const PlacedSolid& placed, const WindSite& site) {
  const Affine& placement = placed.solid().placement;
  if (!placed.is_box() || placed.is_hollow() || placement.x.z != 0 || placement.y.z != 0)
    return true;
  const auto& [low, high] = placed.bounds();
  for (int i = 0; i < 25; ++i) {
    const int row = i / 5;
    if (site.ground(std::lerp(low.x, high.x, i % 5 / 4.0), std::lerp(low.y, high.y, row / 4.0)) <
        low.z)
      return true;
  }
  return false;
}

// With the air under roofs, whose slanting view of the sky may pass through them, and the portals.
std::vector<Bounds> ReachOf(std::span<const Bounds> boxes, const WindSite& site) {
  std::vector<Bounds> reach(boxes.begin(), boxes.end());
  for (const Bounds& box : boxes) {
    for (const PlacedSolid* roof :
         site.solids.Overlapping(box.Grown(std::max(box.high.z - site.grid.origin_m.z, 0.0) +
                                           site.grid.cells.z * site.grid.cell_m))) {
      Bounds under = roof->bounds();
      const double floor_m = std::min({under.low.z, site.ground(under.low.x, under.low.y),
                                       site.ground(under.high.x, under.high.y)});
      const Bounds far = box.Grown(box.high.z - floor_m + site.grid.cell_m);
      for (int axis = 0; axis < 2; ++axis) {
        under.low[axis] = std::max(under.low[axis], far.low[axis]);
        under.high[axis] = std::min(under.high[axis], far.high[axis]);
      }
      if (under.low.x <= under.high.x && under.low.y <= under.high.y && MayShade(*roof, site))
        reach.push_back(under);
    }
  }
  for (const Portal& portal : site.portals) {
    for (const Mouth& mouth : {portal.from, portal.to})
      reach.push_back(Bounds{mouth.centre_m, mouth.centre_m}.Grown(
          std::hypot(portal.width_m, portal.height_m) / 2));
  }
  return reach;
}

template <class T>
bool SameBytes(const T* a, const T* b, size_t count = 1) {
  return std::memcmp(static_cast<const void*>(a), static_cast<const void*>(b), count * sizeof(T)) ==
         0;
}

constexpr auto kCellPlanes = {&CellGraph::mixing, &CellGraph::exposure, &CellGraph::veer};

bool SameBrick(const CellGraph& a, int in_a, const CellGraph& b, int in_b) {
  return SameBytes(&a.shapes[a.shape_of[in_a]], &b.shapes[b.shape_of[in_b]]) &&
         std::ranges::all_of(kCellPlanes, [&](const auto plane) {
           return (a.*plane).empty() ||
                  SameBytes(&(a.*plane)[int64_t{in_a} * kBrickCells],
                            &(b.*plane)[int64_t{in_b} * kBrickCells], kBrickCells);
         });
}

// Each brick's part goes to its new number, if it has one. They keep their order.
template <class T>
void MoveBricks(const std::vector<int32_t>& numbers, size_t count, size_t each,
                std::vector<T>& values) {
  if (values.empty()) return;
  values.resize(std::max(values.size(), count * each));
  const auto move = [&](int64_t brick) {
    std::copy_n(&values[brick * each], each, &values[numbers[brick] * each]);
  };
  for (int64_t brick = 0; brick < std::ssize(numbers); ++brick) {
    if (numbers[brick] >= 0 && numbers[brick] < brick) move(brick);
  }
  for (int64_t brick = std::ssize(numbers); brick-- > 0;) {
    if (numbers[brick] > brick) move(brick);
  }
  values.resize(count * each);
}

// How one level's cells have been renumbered, and which of its earlier bricks were cut again.
struct Renumbering {
  CellIndex Of(CellIndex cell) const {
    return numbers[cell / kBrickCells] * kBrickCells + cell % kBrickCells;
  }

  std::vector<int32_t> numbers;
  std::vector<bool> stale;
};

template <class T, class Key>
void MergeIn(const std::vector<T>& fresh, const Key& key, std::vector<T>& list) {
  const auto middle = list.insert(list.end(), fresh.begin(), fresh.end());
  std::ranges::inplace_merge(list, middle, {}, key);
}

void Splice(const SeamSide& fresh, const Renumbering& own, const Renumbering& other,
            const Renumbering& accounts, SeamSide& side) {
  const auto is_stale = [&](const auto& entry) -> bool {
    return own.stale[entry.ghost / kBrickCells];
  };
  std::erase_if(side.ghosts, is_stale);
  std::erase_if(side.faces, is_stale);
  for (GhostSource& source : side.ghosts)
    source.ghost = own.Of(source.ghost), source.source = other.Of(source.source);
  for (SeamFace& face : side.faces)
    face = {own.Of(face.cell), own.Of(face.ghost), face.face, face.area, accounts.Of(face.account)};
  MergeIn(fresh.ghosts, &GhostSource::ghost, side.ghosts);
  MergeIn(
      fresh.faces,
      [](const SeamFace& at) { return std::tuple(at.account, at.ghost, at.cell, at.face); },
      side.faces);
}

}  // namespace

Rebaker::Rebaker(const WindSite& site, NestedGraph graph)
    : plan_(PlanLevels(site)),
      graph_(std::move(graph)),
      changed_(graph_.levels.size()),
      runs_(graph_.levels.size()) {}

int64_t Rebaker::bytes() const {
  size_t sum = 0;
  const auto add = [&sum](const auto&... lists) {
    ((sum += lists.capacity() * sizeof lists[0]), ...);
  };
  for (const CellGraph& level : graph_.levels)
    add(level.shapes, level.mixing, level.exposure, level.veer);
  for (const auto& [fine, coarse] : graph_.seams)
    add(fine.ghosts, fine.faces, coarse.ghosts, coarse.faces);
  for (const RunGeometry& runs : runs_) add(runs.neighbors, runs.shape_of, runs.shapes);
  return static_cast<int64_t>(sum);
}

std::vector<Rebaker::Stacks> Rebaker::FindStale(const WindSite& site, const LevelPlan& plan,
                                                std::span<const Bounds> boxes) const {
  std::vector<Stacks> stale(plan.levels());
  const auto add = [&](int level, const Bounds& box, double margin_cells) {
    const Grid& grid = plan.grid(level);
    const Bounds wide = box.Grown(margin_cells * grid.cell_m);
    const Vec3i first = grid.PlaceOf(wide.low) / kBrickSide,
                last = grid.PlaceOf(wide.high) / kBrickSide;
    for (int y = first.y; y <= last.y; ++y) {
      for (int x = first.x; x <= last.x; ++x) stale[level].emplace(x, y);
    }
  };
  for (const Bounds& box : ReachOf(boxes, site)) {
    for (int level = 0; level < plan.levels(); ++level) add(level, box, kMarginCells);
  }
  for (int level = 0; level + 1 < plan.levels(); ++level) {
    for (const auto& [x, y] : plan.ColumnsUnlike(plan_, level)) {
      const Vec3d centre_m = plan.grid(level + 1).CentreOf({x, y, 0});
      for (const int side : {level, level + 1}) add(side, {centre_m, centre_m}, kPlanMarginCells);
    }
  }
  return stale;
}

std::vector<int32_t> Rebaker::Recut(const SiteSurvey& survey, int level, const Stacks& stale) {
  const auto is_stale = [&](uint64_t key) { return stale.contains(StackOf(key)); };
  std::vector<uint64_t> candidates = CandidateBricks(survey, level);
  std::erase_if(candidates, std::not_fn(is_stale));
  CellGraph fresh, &graph = graph_.levels[level];
  AddBricks(survey, level, candidates, fresh);

  std::vector<uint64_t> keys = graph.map.keys(), differing;
  std::erase_if(keys, is_stale);
  MergeIn(fresh.map.keys(), std::identity(), keys);
  const auto number_of = [&](uint64_t key) {
    const auto found = std::ranges::lower_bound(keys, key);
    return found != keys.end() && *found == key ? static_cast<int32_t>(found - keys.begin()) : -1;
  };
  std::vector<int32_t> numbers(graph.map.keys().size());
  std::ranges::transform(graph.map.keys(), numbers.begin(), number_of);
  for (size_t brick = 0; brick < numbers.size(); ++brick) {
    if (numbers[brick] < 0) changed_[level].insert(graph.map.keys()[brick]);
  }
  for (int brick = 0; brick < std::ssize(fresh.shape_of); ++brick) {
    const int was = graph.map.BrickAt(MortonPlace(fresh.map.keys()[brick]));
    if (was < 0 || !SameBrick(graph, was, fresh, brick))
      differing.push_back(fresh.map.keys()[brick]);
  }

  std::vector<CellMap::AirBits> air = graph.map.air();
  MoveBricks(numbers, keys.size(), 1, air);
  MoveBricks(numbers, keys.size(), 1, graph.shape_of);
  for (const auto plane : kCellPlanes) MoveBricks(numbers, keys.size(), kBrickCells, graph.*plane);
  air.resize(keys.size());
  graph.shape_of.resize(keys.size());
  for (const uint64_t key : differing) {
    const int64_t from = fresh.map.BrickAt(MortonPlace(key)), to = number_of(key);
    changed_[level].insert(key);
    air[to] = fresh.map.air()[from];
    graph.shape_of[to] = static_cast<int32_t>(graph.shapes.size());
    graph.shapes.push_back(fresh.shapes[fresh.shape_of[from]]);
    for (const auto plane : kCellPlanes) {
      if ((fresh.*plane).empty()) continue;
      (graph.*plane).resize(keys.size() * kBrickCells);
      std::copy_n(&(fresh.*plane)[from * kBrickCells], kBrickCells,
                  &(graph.*plane)[to * kBrickCells]);
    }
  }
  graph.map = {survey.plan().grid(level), std::move(keys), std::move(air)};
  return numbers;
}

void Rebaker::Follow(const WindSite& site, std::span<const Bounds> boxes) {
  const LevelPlan::Earlier earlier{plan_, boxes};
  LevelPlan plan = PlanLevels(site, &earlier);
  const int levels = plan.levels();
  const std::vector<Stacks> stale = FindStale(site, plan, boxes);
  const auto is_stale = [&](int level, int x, int y) {
    return level >= 0 && level < levels && stale[level].contains({x, y});
  };
  // Cells read the columns beside them, and ghosts those of the levels on either side.
  SiteSurvey survey(site, std::move(plan), [&](int level, int x, int y) {
    for (int i = 0; i < 9; ++i) {
      const int east = x + i % 3 - 1, north = y + i / 3 - 1;
      if (is_stale(level, east, north) || is_stale(level + 1, east >> 1, north >> 1)) return true;
    }
    for (int i = 0; i < 16; ++i) {
      if (is_stale(level - 1, 2 * x + i % 4 - 1, 2 * y + i / 4 - 1)) return true;
    }
    return false;
  });
  std::vector<Renumbering> moves(levels);
  for (int level = 0; level < levels; ++level) {
    CellGraph& graph = graph_.levels[level];
    for (const uint64_t key : graph.map.keys())
      moves[level].stale.push_back(stale[level].contains(StackOf(key)));
    moves[level].numbers = Recut(survey, level, stale[level]);
    graph.connections.clear();
    BakePortals(survey, level, graph.map, graph);
    for (const Connection& connection : graph.connections)
      changed_[level].insert({graph.map.keys()[connection.from / kBrickCells],
                              graph.map.keys()[connection.to / kBrickCells]});
    DropUnusedShapes(graph.shape_of, graph.shapes);
  }
  const std::vector<Seam> fresh = BakeSeams(survey, graph_.levels, is_stale);
  for (int level = 0; level + 1 < levels; ++level) {
    Splice(fresh[level].fine, moves[level], moves[level + 1], moves[level + 1],
           graph_.seams[level].fine);
    Splice(fresh[level].coarse, moves[level + 1], moves[level], moves[level + 1],
           graph_.seams[level].coarse);
  }
  plan_ = std::move(survey).TakePlan();
}

DeviceNest Rebaker::MakeNest(Device& device, const DeviceNest& live) {
  const bool recuts = std::exchange(runs_are_live_, false);
  return DeviceNest(device, graph_, [&](size_t level, std::deque<DeviceGraph>& to) {
    const CellGraph& graph = graph_.levels[level];
    const DeviceGraph& before = live.levels[level];
    EarlierRuns earlier{before.run_map, std::vector<int32_t>(graph.shape_of.size()),
                        std::vector<bool>(graph.shape_of.size(), true)};
    std::ranges::transform(graph.map.keys(), earlier.bricks.begin(),
                           [&](uint64_t key) { return before.map.BrickAt(MortonPlace(key)); });
    for (const uint64_t key : changed_[level]) {
      for (int face = 0; face <= kFaces; ++face) {
        const int brick =
            graph.map.BrickAt(MortonPlace(key) + (face < kFaces ? FaceStep(face) : Vec3i{}));
        if (brick >= 0) earlier.settled[brick] = false;
      }
    }
    RunMap runs(graph, earlier);
    recuts ? RecutRuns(graph, runs, earlier, runs_[level])
           : void(runs_[level] = CutRuns(graph, runs));
    to.emplace_back(device, graph, std::move(runs), runs_[level],
                    Passages(graph, before.passages, earlier));
  });
}

void Rebaker::Settle() {
  for (std::set<uint64_t>& keys : changed_) keys.clear();
  runs_are_live_ = true;
}

}  // namespace leeward
