#include "client/cache/site_walls.h"

#include <optional>

namespace leeward {

SiteWalls::Finding SiteWalls::FindTiles(int& flags) {
  const Stencil unlifted = StencilAt(sites_.z_m_[site_]);
  const int nearest = unlifted.Nearest();
  const Vec3i cell = unlifted.low + Vec3i{nearest & 1, nearest >> 1 & 1, nearest >> 2};
  const std::optional<uint8_t> own = TileIndex::WallsIn(
      sites_.column_[site_]->square[nearest & sites_.crossings_[site_] & 3], cell);
  if ((own.value_or(0) & kInSolid) != 0) return Finding::kSolid;
  const bool in_cave = (own.value_or(0) & kInCave) != 0;
  if (in_cave) {
    EnterCave();
  } else if (sites_.IsSolid(site_)) {
    return !own && IsInCoarserCave(cell) ? Finding::kMissing : Finding::kSolid;
  }
  if (!sites_.FindTiles(site_, flags)) return Finding::kMissing;
  if ((flags & kTileHasWalls) != 0) LeaveOutUnreachable(in_cave, flags);
  return Finding::kAir;
}

Stencil SiteWalls::StencilAt(double z_m) const {
  constexpr uint64_t kMask = (1 << 20) - 1;  // Of each place in a TileIndex::ColumnKey.
  const uint64_t key = sites_.column_[site_]->key;
  const int column = sites_.cell_[0][site_] % kTileColumns;
  const Sites::CellPair z = sites_.AxisOf(2).Around(z_m);
  return {{static_cast<int>(key & kMask) * kTileSide + column % kTileSide,
           static_cast<int>(key >> 20 & kMask) * kTileSide + column / kTileSide, z.low},
          {sites_.fraction_[0][site_], sites_.fraction_[1][site_], z.fraction}};
}

// A missing tile under the floor is either all ground, or a cave's that is beyond this level's
// ring.
bool SiteWalls::IsInCoarserCave(const Vec3i& cell) const {
  for (int level = sites_.level_ + 1; level < sites_.world_.layout.levels; ++level) {
    if (!sites_.index_.HasLevel(level)) continue;
    const Vec3i coarse = cell / (1 << (level - sites_.level_));
    const std::optional<uint8_t> walls =
        TileIndex::WallsIn(sites_.index_.Find(level, coarse.x >> 3, coarse.y >> 3), coarse);
    if (walls) return (*walls & kInCave) != 0;
  }
  return false;
}

// Undoes the lift and the log law.
void SiteWalls::EnterCave() {
  Sites& s = sites_;
  const Sites::CellPair z = s.AxisOf(2).Around(s.z_m_[site_]);
  const Stencil stencil = StencilAt(s.z_m_[site_]);
  s.lifted_m_[site_] = s.z_m_[site_];
  s.share_[site_] = 1;
  s.settling_[site_] = 0;
  s.low_row_[site_] = z.low, s.high_row_[site_] = z.high;
  s.crossings_[site_] = (s.crossings_[site_] & 3) | z.Crosses() << 2;
  for (int corner = 0; corner < 8; ++corner) {
    s.weight_[corner][site_] = stencil.Weight(corner);
    s.cell_[corner][site_] =
        s.cell_[corner][site_] % kTileColumns + ((corner < 4 ? z.low : z.high) & 7) * kTileColumns;
  }
}

// Blending normalises, so the other weights need not grow.
void SiteWalls::LeaveOutUnreachable(bool in_cave, int& flags) {
  uint8_t walls[8];
  for (int corner = 0; corner < 8; ++corner) {
    const TileCells* const tile = sites_.tiles_[site_][corner & sites_.crossings_[site_]].later;
    const bool missing = tile == &Sites::kGround;
    walls[corner] = missing ? uint8_t{kInSolid} : tile->walls[sites_.cell_[corner][site_]];
    // The cave may go on in that tile, and another client may have it.
    if (missing && in_cave) flags |= kTileBroken;
  }
  const int reachable = StencilAt(sites_.lifted_m_[site_]).Reachable(walls);
  for (int corner = 0; corner < 8; ++corner) {
    if ((reachable >> corner & 1) == 0) sites_.weight_[corner][site_] = 0;
  }
}

}  // namespace leeward
