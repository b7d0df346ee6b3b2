#include "client/cache/gameplay_regions.h"

#include "client/cache/snapshot.h"
#include "leeward/v1/frames.pb.h"

namespace leeward {

GameplayRegions::GameplayRegions(const v1::WindInfo& wind) {
  for (const v1::WindInfo::RegionLevel& listed : wind.gameplay_regions()) {
    const auto level = static_cast<int>(listed.level());
    levels_ |= 1U << level;
    uint64_t code = 0;
    for (const uint64_t step : listed.place_steps()) {
      code += step;
      const Vec3i place = TileKey::Unpack(code << 8).place;
      columns_[TileIndex::ColumnKey(level, place.x, place.y)].push_back(place.z);
    }
  }
}

bool GameplayRegions::MayBeFiner(const TileLayout& layout, const TileIndex& held, int level,
                                 const Vec3d& point_m, double doubt_m) const {
  for (int finer = 0; finer < level; ++finer) {
    if ((levels_ >> finer & 1) != 0 && LacksATile(layout, held, finer, point_m, doubt_m))
      return true;
  }
  return false;
}

// No client samples a level at a point unless all the columns around it exist.
bool GameplayRegions::LacksATile(const TileLayout& layout, const TileIndex& held, int level,
                                 const Vec3d& point_m, double doubt_m) const {
  const Vec3d reach_m{0, 0, doubt_m + layout.CellSize(level)};
  const Stencil low = Stencil::Around(layout, level, point_m - reach_m);
  const Vec3i first = low.low / kTileSide;
  const Vec3i last =
      Vec3i{low.low.x + (low.fraction.x > 0 ? 1 : 0), low.low.y + (low.fraction.y > 0 ? 1 : 0),
            Stencil::Around(layout, level, point_m + reach_m).low.z + 1} /
      kTileSide;
  bool lacks = false;
  for (int y = first.y; y <= last.y; ++y) {
    for (int x = first.x; x <= last.x; ++x) {
      const auto listed = columns_.find(TileIndex::ColumnKey(level, x, y));
      if (listed == columns_.end()) return false;
      const TileIndex::Column* column = held.HasLevel(level) ? held.Find(level, x, y) : nullptr;
      for (const int z : listed->second)
        lacks |= z >= first.z && z <= last.z && (column == nullptr || column->Find(z) == nullptr);
    }
  }
  return lacks;
}

}  // namespace leeward
