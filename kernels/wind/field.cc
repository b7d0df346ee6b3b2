#include "kernels/wind/field.h"

#include <algorithm>

#include "kernels/wind/detail.h"

namespace leeward {
namespace {

// A batch that stays in the cache.
constexpr size_t kPointsAtOnce = 1024;

// Cells past the layer's edge repeat the last.
Vec3i Inside(const TileLayout& layout, int level, const Vec3i& place) {
  const Vec3i cells = layout.Cells(level);
  return {std::min(place.x, cells.x - 1), std::min(place.y, cells.y - 1),
          std::min(place.z, cells.z - 1)};
}

}  // namespace

// A point among one level's cells.
struct WindField::Site {
  WindAtPoint sample;
  int level = 0;
  Stencil stencil;
  Descent descent;
  uint8_t walls[8] = {};
};

void WindField::Prepare(int level, const Vec3i& place, Capture& capture) const {
  capture.level = level;
  capture.place = place;
  capture.plan = finder_.NewPlan();
  capture.has_new_plan = true;
  const bool built_up =
      finder_.IsBuiltUp(finder_.CubeAt(level + 3, place).bounds(), layout().CellSize(level));
  for (int cell = 0; cell < kTileCells; ++cell) {
    const Vec3i at = Inside(layout(), level, place * kTileSide + PlaceInBrick(cell));
    if (cell < kTileColumns) capture.tile.floor_m[cell] = finder_.ColumnFloor(level, at.x, at.y);
    capture.tile.walls[cell] = built_up ? finder_.WallsAt(level, at) : 0;
    finder_.AddSample(finder_.CubeAt(level, at), capture.plan);
  }
}

void WindField::Copy(std::span<Capture* const> captures) {
  tiles_.Read(captures);
  for (Capture* capture : captures) {
    if (IsDetail(capture->level)) detail_->Overlay(capture->place, capture->tile);
  }
}

std::vector<WindAtPoint> WindField::Sample(std::span<const Vec3d> points_m, bool above_ground,
                                           int level) {
  std::vector<WindAtPoint> samples;
  samples.reserve(points_m.size());
  for (size_t first = 0; first < points_m.size(); first += kPointsAtOnce) {
    SampleBatch(points_m.subspan(first, std::min(kPointsAtOnce, points_m.size() - first)),
                above_ground, level, samples);
  }
  return samples;
}

// False if the level lacks a tile that the point needs.
bool WindField::Place(int level, const Vec3d& point_m, bool above_ground, Site& site) const {
  // Most points are far from these levels, whose floors are dear to find.
  if (IsDetail(level) && (level > 0 || !detail_->IsOver(point_m))) return false;
  const auto cell_m = static_cast<float>(layout().CellSize(level));
  const Footing footing = finder_.FootingAt(level, point_m);
  const Vec3d at = point_m + Vec3d{0, 0, above_ground ? footing.floor_m : 0};
  const Stencil unlifted = Stencil::Around(layout(), level, at);
  const uint8_t own = finder_.WallsAt(level, CornerOf(unlifted, unlifted.Nearest()));
  const bool cave = (own & kInCave) != 0;
  const double z_m = cave ? at.z : footing.Lifted(at.z, cell_m);
  site = {{.point_m = at,
           .floor_m = footing.floor_m,
           .solid = (own & kInSolid) != 0 || (!cave && footing.IsSolid(at.z, cell_m))},
          level,
          Stencil::Around(layout(), level, {at.x, at.y, z_m}),
          cave ? Descent() : footing.DescentTo(z_m, cell_m)};

  const Vec3i tile = CornerOf(site.stencil, site.stencil.Nearest()) / kTileSide;
  if (IsDetail(level) && !detail_->Reaches(tile)) return false;
  if (level < layout().ground_level && !finder_.HasTile(level, tile)) return false;
  for (int corner = 0; corner < 8; ++corner) {
    site.walls[corner] = finder_.WallsAt(level, CornerOf(site.stencil, corner));
  }
  return true;
}

void WindField::SampleBatch(std::span<const Vec3d> points_m, bool above_ground, int level,
                            std::vector<WindAtPoint>& samples) {
  std::vector<Site> sites(points_m.size());
  batch_.Clear();
  for (size_t i = 0; i < sites.size(); ++i) {
    Site& site = sites[i];
    for (int tried = level; !Place(tried, points_m[i], above_ground, site);) ++tried;
    for (int corner = 0; corner < 8; ++corner) {
      const Vec3i at = Inside(layout(), site.level, CornerOf(site.stencil, corner));
      finder_.AddSample(finder_.CubeAt(site.level, at), batch_);
    }
  }
  std::vector<Flowf> flows = reader_.ReadFlows(batch_, fetch_(batch_));
  for (size_t i = 0; i < sites.size(); ++i) {
    WindAtPoint& sample = samples.emplace_back(sites[i].sample);
    if (!sample.solid) sample.flow = BlendSite(sites[i], std::span(flows).subspan(8 * i, 8));
  }
}

Flowf WindField::BlendSite(const Site& site, std::span<Flowf> corners) {
  BlendCell blend_cells[8];
  BlendExtras blend_extras[8];
  const BlendCell* cells[8];
  const BlendExtras* extras[8];
  const int reachable = site.stencil.Reachable(site.walls);
  for (int corner = 0; corner < 8; ++corner) {
    cells[corner] = &blend_cells[corner];
    extras[corner] = &blend_extras[corner];
    if ((reachable >> corner & 1) == 0) continue;
    const Vec3i at = CornerOf(site.stencil, corner);
    if (IsDetail(site.level)) detail_->Overlay(at, corners[corner]);
    const Cube cube = finder_.CubeAt(site.level, at);
    PrepareCell(corners[corner], cube.centre_m.z, finder_.ColumnFloor(site.level, at.x, at.y),
                static_cast<float>(cube.side_m), finder_.surface(), blend_cells[corner],
                blend_extras[corner], site.walls[corner]);
  }
  return BlendFlow(site.stencil, cells, extras, site.descent);
}

}  // namespace leeward
