#include "kernels/wind/cell_finder.h"

#include <algorithm>

#include <absl/container/inlined_vector.h>
#include <tbb/parallel_for.h>

#include "kernels/graph/ground_survey.h"
#include "kernels/math/morton.h"

namespace leeward {
namespace {

// A cube larger than the cells is the mean of four, at the centres of alternate eighths of it. That
// is exact for a linear field, and keeps the cost of a tile the same at every coarse level.
constexpr Vec3d kQuarters[] = {{-1, -1, -1}, {1, 1, -1}, {1, -1, 1}, {-1, 1, 1}};

}  // namespace

// Gathers a sample's taps, leaving out those beyond a wall from it.
struct CellFinder::Taps {
  Taps(const CellFinder& finder, const Cube& cube, double reach_m) : finder(finder) {
    if (finder.air_.IsBuiltUp(cube.bounds(), reach_m)) node = finder.air_.NodeOf(cube);
  }

  void Add(const Found& found, float weight, float velocity_scale = 1) {
    if (found.level < 0 || weight == 0) return;
    if (node) {
      const Grid& grid = finder.maps_[found.level]->grid();
      const std::optional<Node> other =
          finder.air_.NodeOf({grid.CentreOf(found.place), grid.cell_m});
      if (!other || !finder.air_.Sees(*node, *other)) return;
    }
    list.push_back({found.level, found.cell, weight, weight * velocity_scale});
    total += weight;
  }

  void AddTo(BlendPlan& plan) {
    for (Tap& tap : list) tap.weight /= total, tap.velocity_weight /= total;
    plan.Add(list);
  }

  const CellFinder& finder;
  std::optional<Node> node;  // Only near solids.
  absl::InlinedVector<Tap, 8> list;
  float total = 0;
};

CellFinder::CellFinder(std::vector<const CellMap*> maps, Airspace air, const Surface& surface,
                       const TileScheme& scheme)
    : maps_(std::move(maps)), air_(std::move(air)), surface_(surface) {
  const Grid finest = maps_.front()->grid().Doubled(-scheme.detail_doublings);
  layout_ = {.origin_m = finest.origin_m,
             .cell_m = finest.cell_m,
             .cells = finest.cells,
             .ground_level = scheme.detail_doublings + scheme.ground_level,
             .steady_level = scheme.detail_doublings,
             .graph_cells = scheme.graph_cells};
  layout_.levels = layout_.ground_level + 1;
  while (layout_.Tiles(layout_.levels - 1) != Vec3i{1, 1, 1} && scheme.graph_cells == 0) {
    ++layout_.levels;
  }
  whole_level_ =
      std::max(layout_.ground_level + std::min(scheme.gameplay_level, 0), layout_.steady_level);
  ListFineTiles();
  for (int level = layout_.ground_level; level < layout_.levels; ++level)
    floors_m_.emplace_back(int64_t{layout_.Cells(level).x} * layout_.Cells(level).y);
  FindFloors(finest.bounds());
}

// NOLINTNEXTLINE(modernize-pass-by-value): it is copied once either way.
CellFinder::CellFinder(const CellFinder& before, std::vector<const CellMap*> maps, Airspace air,
                       std::span<const Bounds> boxes)
    : CellFinder(before) {
  maps_ = std::move(maps);
  air_ = std::move(air);
  ListFineTiles();
  for (const Bounds& box : boxes) FindFloors(box);
}

void CellFinder::ListFineTiles() {
  for (int own = layout_.steady_level; own < whole_level_; ++own) {
    for (const uint64_t key : maps_[own - layout_.steady_level]->keys()) {
      for (int level = own; level < whole_level_; ++level) {
        fine_tiles_.insert(TileKey{0, level, MortonPlace(key) / (1 << (level - own))}.Pack());
      }
    }
  }
}

// Past the terrain's edge the ground goes on as it is there, so the next column counts too.
void CellFinder::FindFloors(const Bounds& box) {
  for (int level = layout_.ground_level; level < layout_.levels; ++level) {
    const Grid grid{layout_.origin_m, layout_.CellSize(level), layout_.Cells(level)};
    const Bounds wide = box.Grown(layout_.CellSize(layout_.ground_level));
    const Vec3i first = grid.PlaceOf(wide.low), last = grid.PlaceOf(wide.high);
    std::vector<float>& floors = floors_m_[level - layout_.ground_level];
    tbb::parallel_for(first.y, last.y + 1, [&](int y) {
      for (int x = first.x; x <= last.x; ++x) {
        floors[int64_t{y} * grid.cells.x + x] = level == layout_.ground_level
                                                    ? MeanGround(grid.cell_m, x, y, kSurveySide)
                                                    : MeanOfFiner(level, x, y);
      }
    });
  }
}

float CellFinder::MeanGround(double cell_m, int x, int y, int samples) const {
  double sum = 0;
  for (int row = 0; row < samples; ++row) {
    for (int column = 0; column < samples; ++column) {
      sum += air_.ground(layout_.origin_m.x + (x + (column + 0.5) / samples) * cell_m,
                         layout_.origin_m.y + (y + (row + 0.5) / samples) * cell_m);
    }
  }
  const Vec2d centre_m{layout_.origin_m.x + (x + 0.5) * cell_m,
                       layout_.origin_m.y + (y + 0.5) * cell_m};
  return surface_.InSteps(
      sum / (samples * samples), air_.is_lake && air_.is_lake(centre_m.x, centre_m.y),
      air_.cover ? air_.cover->RoughnessOver(centre_m, cell_m, surface_.roughness_m) : 0);
}

float CellFinder::MeanOfFiner(int level, int x, int y) const {
  float floor_m = 0;
  int lakes = 0;
  double roughness_m4 = 1;
  for (int i = 0; i < 4; ++i) {
    const float finer_m = ColumnFloor(level - 1, 2 * x + i % 2, 2 * y + i / 2);
    floor_m += finer_m / 4;
    lakes += surface_.IsLake(finer_m) ? 1 : 0;
    roughness_m4 *= surface_.RoughnessAt(finer_m);
  }
  return surface_.InSteps(floor_m, lakes > 2, std::sqrt(std::sqrt(roughness_m4)));
}

// Finer levels have too many columns to keep.
float CellFinder::ColumnFloor(int level, int x, int y) const {
  const Vec3i cells = layout_.Cells(level);
  x = std::min(x, cells.x - 1);
  y = std::min(y, cells.y - 1);
  if (level < layout_.ground_level) return MeanGround(layout_.CellSize(level), x, y, 2);
  return floors_m_[level - layout_.ground_level][int64_t{y} * cells.x + x];
}

bool CellFinder::HasTile(int level, const Vec3i& place) const {
  if (level < 0 || level >= layout_.levels) return false;
  if (!Grid{.cells = layout_.Tiles(level)}.Contains(place)) return false;
  const bool is_detail = level == 0 && layout_.steady_level > 0;
  if (level < whole_level_ && !is_detail &&
      !fine_tiles_.contains(TileKey{0, level, place}.Pack())) {
    return false;
  }
  const Bounds tile = CubeAt(level + 3, place).bounds();
  for (int column = 0; column < kTileColumns; ++column) {
    const Vec3i at = place * kTileSide + PlaceInBrick(column);
    if (ColumnFloor(level, at.x, at.y) < tile.high.z) return true;
  }
  return !air_.solids.empty() && air_.solids.Near(tile.Grown(layout_.CellSize(level))).hollows;
}

std::vector<uint64_t> CellFinder::RegionTiles(int level) const {
  std::vector<uint64_t> keys;
  std::ranges::copy_if(fine_tiles_, std::back_inserter(keys), [&](uint64_t packed) {
    const TileKey key = TileKey::Unpack(packed);
    return key.level == level && HasTile(level, key.place);
  });
  std::ranges::sort(keys);
  return keys;
}

Footing CellFinder::FootingAt(int level, const Vec3d& point_m) const {
  const Stencil stencil = Stencil::Around(layout_, level, point_m);
  float floors_m[4];
  for (int column = 0; column < 4; ++column) {
    const Vec3i at = CornerOf(stencil, column);
    floors_m[column] = ColumnFloor(level, at.x, at.y);
  }
  return Footing::Under(stencil, floors_m, surface_);
}

double CellFinder::FloorAt(double x_m, double y_m) const {
  return FootingAt(0, {x_m, y_m, 0}).floor_m;
}

double CellFinder::CellSizeAt(const Vec3d& point_m) const {
  const Found found = AtOrAbove(point_m);
  return found.level < 0 ? layout_.CellSize(layout_.ground_level)
                         : maps_[found.level]->grid().cell_m;
}

uint8_t CellFinder::WallsAt(int level, const Vec3i& place) const {
  const Cube cube = CubeAt(level, place);
  if (!air_.IsBuiltUp(cube.bounds(), cube.side_m)) return 0;
  const std::optional<Node> node = air_.NodeOf(cube);
  if (!node) return kInSolid;
  const bool under_floor = ShareOfCell(cube.centre_m.z, ColumnFloor(level, place.x, place.y),
                                       static_cast<float>(cube.side_m), surface_, 0) == 0;
  int walls = node->dug && under_floor ? kInCave : 0;
  for (int axis = 0; axis < 3; ++axis) {
    const std::optional<Node> next = air_.NodeOf(cube.Beside(FaceStep(2 * axis + 1)));
    if (next && !air_.Sees(*node, *next)) walls |= 1 << axis;
  }
  return static_cast<uint8_t>(walls);
}

CellFinder::Found CellFinder::Holding(const Vec3d& point_m) const {
  for (int level = 0; level < std::ssize(maps_); ++level) {
    const Vec3i place = maps_[level]->grid().PlaceOf(point_m);
    const CellIndex cell = maps_[level]->CellAt(place);
    if (cell != kNoCell) return {level, cell, place};
  }
  return {};
}

CellFinder::Found CellFinder::AtOrAbove(Vec3d point_m) const {
  Found found = Holding(point_m);
  if (found.level >= 0) return found;
  point_m.z = std::max(point_m.z, air_.ground(point_m.x, point_m.y));
  found = Holding(point_m);
  for (size_t level = 0; level < maps_.size() && found.level < 0; ++level) {
    found = Holding(point_m + Vec3d{0, 0, maps_[level]->grid().cell_m});
  }
  return found;
}

void CellFinder::AddSample(const Cube& cube, BlendPlan& plan) const {
  // Off the middle, which may be a corner of cells.
  const Vec3d centre_m = cube.centre_m + Vec3d{1, 1, 1} * (1e-6 * cube.side_m);
  const Found found = AtOrAbove(centre_m);
  const double cell_m = found.level < 0 ? 0 : maps_[found.level]->grid().cell_m;
  if (cell_m == cube.side_m) return plan.Add({{Tap{found.level, found.cell}}});

  Taps taps(*this, cube, 2 * cell_m);
  if (cell_m > cube.side_m) {
    Interpolate(cube, found.level, taps);
  } else {
    for (const Vec3d& way : kQuarters) taps.Add(AtOrAbove(centre_m + way * (cube.side_m / 4)), 1);
  }
  if (taps.list.empty()) taps.Add(found, 1);
  taps.AddTo(plan);
}

// As the projection would sample the coarser level, so that finer tiles meet it with no seam.
void CellFinder::Interpolate(const Cube& cube, int sim_level, Taps& taps) const {
  const int level = std::min(sim_level + layout_.steady_level, layout_.levels - 1);
  const auto cell_m = static_cast<float>(layout_.CellSize(level));
  const bool dug = taps.node && taps.node->dug;
  const Footing footing = FootingAt(level, cube.centre_m);
  // A cut cell stands for the air in it, which lies above its centre.
  const double top_m = cube.centre_m.z + cube.side_m / 2;
  const double air_z_m = std::max(cube.centre_m.z, (top_m + footing.floor_m) / 2);
  const double z_m = dug ? cube.centre_m.z : footing.Lifted(air_z_m, cell_m);
  const float share = dug ? 1 : footing.Share(z_m, cell_m);
  const Stencil stencil = Stencil::Around(layout_, level, {cube.centre_m.x, cube.centre_m.y, z_m});
  for (int corner = 0; corner < 8; ++corner) {
    const Vec3i at = CornerOf(stencil, corner);
    const Vec3d centre_m = CubeAt(level, at).centre_m;
    const float own_share =
        dug ? 1 : ShareOfCell(centre_m.z, ColumnFloor(level, at.x, at.y), cell_m, surface_, 0);
    if (own_share > 0) taps.Add(Holding(centre_m), stencil.Weight(corner), share / own_share);
  }
}

}  // namespace leeward
