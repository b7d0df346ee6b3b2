// Where a group of points lie among one level's cells, and the blends of those cells. It is the
// recipe of kernels/wind/projection.h, rearranged for speed.
//
// One point is a long chain of loads that each need the last, with arithmetic in between. So each
// stage takes the whole group: the processor overlaps the chains, and the arithmetic, kept in plain
// loops over arrays, is vectorised.
#pragma once

#include <bit>
#include <cstdint>
#include <numbers>

#include "client/cache/snapshot.h"

namespace leeward {

inline constexpr int kGroup = 32;

// Indices into a group.
struct Picks {
  int count = 0;
  int items[kGroup];

  void Add(int index) { items[count++] = index; }
  const int* begin() const { return items; }
  const int* end() const { return items + count; }
};

enum TileFlag : uint8_t {
  kTileBroken = 1,  // A version up to that time may be missing.
  kTileStale = 2,
  kTileHasWalls = 4,
};

// A tile at one time: two of its versions, and the share of the later one.
struct TileMoment {
  const TileCells* earlier;
  const TileCells* later;
  float share;
  int flags;  // TileFlags.
};

// Works out tiles' moments at one tick, and remembers the latest.
class Moments {
 public:
  // World times are near 2e9 s, so a tick that was turned into one comes back this far off.
  static constexpr double kTickRounding = 2e-4;

  Moments(double tick, double ticks_per_frame) : tick_(tick), ticks_per_frame_(ticks_per_frame) {}

  const TileMoment& Of(const TileIndex::Entry& tile) {
    const size_t slot = reinterpret_cast<uintptr_t>(&tile) / sizeof tile % kSlots;
    if (tiles_[slot] != &tile) [[unlikely]] {
      tiles_[slot] = &tile;
      moments_[slot] = Find(*tile.history);
    }
    return moments_[slot];
  }

 private:
  static constexpr size_t kSlots = 128;

  TileMoment Find(const TileHistory& history) const {
    const TimedCells* const oldest = history.versions.data();
    const TimedCells* later = &history.versions.back();
    while (later != oldest && later[-1].tick >= tick_) --later;
    const TimedCells* const earlier = later - (later != oldest ? 1 : 0);
    const double share = Clamp(1 - (later->tick - tick_) / ticks_per_frame_, 0.0, 1.0);
    return {earlier->cells.get(), later->cells.get(), static_cast<float>(share),
            (tick_ + kTickRounding < history.whole_from_tick ? kTileBroken : 0) |
                (history.stale ? kTileStale : 0) | (later->cells->has_walls ? kTileHasWalls : 0)};
  }

  double tick_, ticks_per_frame_;
  const TileIndex::Entry* tiles_[kSlots] = {};
  TileMoment moments_[kSlots];
};

// Call Place, then FindTiles for each site, then Blend for those that have their tiles.
class Sites {
 public:
  Sites(const WindSnapshot& snapshot, double tick, bool above_ground)
      : world_(*snapshot.world),
        index_(snapshot.tiles),
        above_ground_(above_ground),
        moments_(tick, world_.ticks_per_frame) {}

  // Makes a site of each waiting point whose four columns the level has, in place of the last
  // sites. The other points go on waiting.
  void Place(int level, const Vec3d* points_m, Picks& waiting) {
    level_ = level;
    count_ = 0;
    if (!index_.HasLevel(level)) return;
    FindColumns(points_m, waiting);
    Stand();
  }

  int count() const { return count_; }
  int point(int site) const { return point_[site]; }
  double z_m(int site) const { return z_m_[site]; }  // Absolute.
  float floor_m(int site) const { return floor_m_[site]; }
  bool IsSolid(int site) const { return z_m_[site] < solid_under_m_[site]; }
  bool IsLifted(int site) const { return lifted_m_[site] > z_m_[site]; }

  // False unless the level has each of the site's corners, or the corner is in the ground. Sets the
  // TileFlags that any of its tiles has.
  bool FindTiles(int site, int& flags) {
    const int crossings = crossings_[site];
    // Steps through the subsets of the crossings' bits.
    int corner = 0;
    do {
      const TileIndex::Column& column = *column_[site]->square[corner & 3];
      TileMoment& moment = tiles_[site][corner];
      if (const TileIndex::Entry* tile = column.Find((low_row_[site] >> 3) + (corner >> 2))) {
        moment = moments_.Of(*tile);
        flags |= moment.flags;
      } else {
        if (!IsInGround(site, corner)) return false;
        moment = {&kGround, &kGround};
      }
      corner = (corner - crossings) & crossings;
    } while (corner != 0);
    for (const int some : {0, 3, 4, 7}) {
      __builtin_prefetch(&tiles_[site][0].earlier->cells[cell_[some][site]]);
      __builtin_prefetch(&tiles_[site][0].later->cells[cell_[some][site]]);
    }
    return true;
  }

  void Blend(const Picks& sites) {
    for (int i = 0; i < sites.count; ++i) SumCells(sites.items[i], sums_[i]);
    for (int i = 0; i < sites.count; ++i) {
      const Vec3f velocity = BlendedVelocity(Sum(i));
      velocity_[0][i] = velocity.x, velocity_[1][i] = velocity.y, velocity_[2][i] = velocity.z;
    }
  }

  // Of the site that was at place `i` among those blended.
  void Get(int i, int site, Vec3f& velocity) const {
    velocity = Descent{share_[site], settling_[site], slope_[0][site], slope_[1][site]}.Of(
        {velocity_[0][i], velocity_[1][i], velocity_[2][i]});
  }
  void Get(int i, int site, Flowf& flow) const {
    ExtrasSum total;
    float open_weight = 0;
    LW_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      const TileMoment& tile = tiles_[site][corner & crossings_[site]];
      const float weight = weight_[corner][site], later_weight = weight * tile.share;
      const PackedExtras& later = tile.later->extras[cell_[corner][site]];
      total.Add(tile.earlier->extras[cell_[corner][site]], weight - later_weight);
      total.Add(later, later_weight);
      open_weight += weight * static_cast<float>(later.density != 0);
    }
    flow = {.density = 1};
    if (open_weight <= 1e-12f) return;
    Get(i, site, flow.velocity);
    const Quaternionf rotation = Sum(i).real;
    flow.twist = rotation.v / Sqrt(Max(Dot(rotation, rotation), 1e-24f));
    flow.density = total.density * PackedExtras::kDensityStep / open_weight;
    total.intensity /= open_weight;
    for (int term = 0; term < 8; ++term) flow.intensity.c[term] = total.intensity[term];
    flow.intensity.c[8] = total.last_intensity / open_weight;
  }

 private:
  friend class SiteWalls;

  using Floats8 = float __attribute__((vector_size(32), may_alias));
  using Ints8 = int32_t __attribute__((vector_size(32)));
  using Shorts8 = int16_t __attribute__((vector_size(16), aligned(2), may_alias));
  static constexpr TileCells kGround{};

  // A weighted sum of PackedExtras, which stays in registers.
  struct ExtrasSum {
    Floats8 intensity = {};
    float last_intensity = 0, density = 0;

    void Add(const PackedExtras& extras, float weight) {
      const Ints8 steps =
          __builtin_convertvector(*reinterpret_cast<const Shorts8*>(extras.intensity), Ints8);
      intensity += weight * extras.step * __builtin_convertvector(steps, Floats8);
      last_intensity += weight * extras.step * extras.intensity[8];
      density += weight * extras.density;
    }
  };

  // A stencil along one axis. A second cell with no weight needs no tile, so it repeats the first.
  struct CellPair {
    int low, high;
    float fraction;

    int Crosses() const { return (high >> 3) - (low >> 3); }
  };
  struct Axis {
    double origin_m, cells_per_m, last_cell;

    CellPair Around(double place_m) const {
      const double at = Clamp((place_m - origin_m) * cells_per_m - 0.5, 0.0, last_cell);
      const int low = static_cast<int>(at);
      const auto fraction = static_cast<float>(at - low);
      return {low, low + (fraction > 0 ? 1 : 0), fraction};
    }
  };

  // For x of 1 or more, to a float's precision. Unlike the C library's, it vectorises, and gives
  // every platform the same bits. With x = 2^e m and m near 1, ln m = 2 artanh((m - 1) / (m + 1)).
  static float Log(float x) {
    constexpr auto kRootHalf = std::bit_cast<int32_t>(0.70710678f);
    const int32_t exponent = (std::bit_cast<int32_t>(x) - kRootHalf) >> 23;
    const auto m = std::bit_cast<float>(std::bit_cast<int32_t>(x) - (exponent << 23));
    const float s = (m - 1) / (m + 1), square = s * s;
    return static_cast<float>(exponent) * std::numbers::ln2_v<float> +
           s * (2 + square * (2.0f / 3 + square * (2.0f / 5 + square * (2.0f / 7))));
  }

  static const Floats8& AsVector(const BlendCell& cell) {
    return *reinterpret_cast<const Floats8*>(cell.twist_accel);
  }

  float CellSize() const { return static_cast<float>(world_.layout.CellSize(level_)); }
  Axis AxisOf(int axis) const {
    const TileLayout& layout = world_.layout;
    return {layout.origin_m[axis], 1 / layout.CellSize(level_), layout.Cells(level_)[axis] - 1.0};
  }
  DualQuaternionf Sum(int i) const {
    const float* const sum = sums_[i];
    return {{sum[0], {sum[1], sum[2], sum[3]}}, {sum[4], {sum[5], sum[6], sum[7]}}};
  }

  void FindColumns(const Vec3d* points_m, Picks& waiting) {
    const int count = waiting.count;
    double places_m[2][kGroup];
    for (int i = 0; i < count; ++i) {
      places_m[0][i] = points_m[waiting.items[i]].x;
      places_m[1][i] = points_m[waiting.items[i]].y;
    }
    int tiles[2][kGroup], crossings[kGroup], in_tile[4][kGroup];
    float fractions[2][kGroup];
    const Axis east = AxisOf(0), north = AxisOf(1);
    for (int i = 0; i < count; ++i) {
      const CellPair x = east.Around(places_m[0][i]), y = north.Around(places_m[1][i]);
      tiles[0][i] = x.low >> 3, tiles[1][i] = y.low >> 3;
      fractions[0][i] = x.fraction, fractions[1][i] = y.fraction;
      crossings[i] = x.Crosses() | y.Crosses() << 1;
      LW_UNROLL
      for (int column = 0; column < 4; ++column) {
        in_tile[column][i] = (((column & 1) != 0 ? x.high : x.low) & 7) +
                             (((column & 2) != 0 ? y.high : y.low) & 7) * kTileSide;
      }
    }
    int sites = 0, left = 0;
    for (int i = 0; i < count; ++i) {
      const int point = waiting.items[i], crossed = crossings[i];
      const TileIndex::Column* const first = index_.Find(level_, tiles[0][i], tiles[1][i]);
      if (first == nullptr || (first->complete >> crossed & 1) == 0) {
        waiting.items[left++] = point;
        continue;
      }
      const int site = sites++;
      point_[site] = point, z_m_[site] = points_m[point].z;
      column_[site] = first, crossings_[site] = crossed;
      fraction_[0][site] = fractions[0][i], fraction_[1][site] = fractions[1][i];
      LW_UNROLL
      for (int column = 0; column < 4; ++column) {
        cell_[column][site] = in_tile[column][i];
        floors_m_[column][site] = first->square[column & crossed]->floor_m[in_tile[column][i]];
      }
    }
    count_ = sites, waiting.count = left;
  }

  // Finds the ground, the log law's share, and the stencil around the lifted point.
  void Stand() {
    const Surface surface = world_.surface;
    const float cell_m = CellSize();
    const double floor_share = above_ground_ ? 1 : 0;
    const Axis up = AxisOf(2);
    for (int i = 0, count = count_; i < count; ++i) {
      Stencil stencil{.fraction = {fraction_[0][i], fraction_[1][i], 0}};
      const Footing footing = Footing::Under(
          stencil, {floors_m_[0][i], floors_m_[1][i], floors_m_[2][i], floors_m_[3][i]}, surface);
      floor_m_[i] = footing.floor_m;
      solid_under_m_[i] = footing.floor_m - footing.Slack(cell_m);
      const double z_m = z_m_[i] + floor_share * footing.floor_m;
      z_m_[i] = z_m;
      const double lifted_m = footing.Lifted(z_m, cell_m);
      lifted_m_[i] = lifted_m;
      // Footing::Share.
      const auto height_m = static_cast<float>(Min(lifted_m - footing.floor_m, 2.0 * cell_m));
      const float per_m = 1 / footing.roughness_m;
      const Descent descent = footing.DescentTo(
          lifted_m, cell_m, Log(1 + height_m * per_m) / Log(1 + 2 * cell_m * per_m));
      share_[i] = descent.share, settling_[i] = descent.settling;
      slope_[0][i] = descent.east, slope_[1][i] = descent.north;

      const CellPair z = up.Around(lifted_m);
      stencil.fraction.z = z.fraction;
      low_row_[i] = z.low, high_row_[i] = z.high;
      crossings_[i] |= z.Crosses() << 2;
      LW_UNROLL
      for (int corner = 7; corner >= 0; --corner) {
        weight_[corner][i] = stencil.Weight(corner);
        cell_[corner][i] =
            cell_[corner & 3][i] + ((corner < 4 ? z.low : z.high) & 7) * kTileColumns;
      }
    }
  }

  // Whether all the corners that share this one's tile are.
  [[gnu::noinline]] bool IsInGround(int site, int corner) const {
    for (int other = corner; other < 8; ++other) {
      if ((other & crossings_[site]) != corner) continue;
      const int row = other < 4 ? low_row_[site] : high_row_[site];
      BlendCell cell;
      BlendExtras extras;
      PrepareCell({}, CellCentreZ(world_.layout, level_, row), floors_m_[other & 3][site],
                  CellSize(), world_.surface, cell, extras);
      if (extras.weight != 0) return false;
    }
    return true;
  }

  // The projection's SumCells, with each corner blended between its two versions.
  void SumCells(int site, float (&out)[8]) const {
    const TileMoment* const tiles = tiles_[site];
    const int crossings = crossings_[site];
    Floats8 sum = {};
    if (crossings == 0) {
      Floats8 later = {};
      LW_UNROLL
      for (int corner = 0; corner < 8; ++corner) {
        sum += weight_[corner][site] * AsVector(tiles->earlier->cells[cell_[corner][site]]);
        later += weight_[corner][site] * AsVector(tiles->later->cells[cell_[corner][site]]);
      }
      sum += tiles->share * (later - sum);
    } else {
      LW_UNROLL
      for (int corner = 0; corner < 8; ++corner) {
        const TileMoment& tile = tiles[corner & crossings];
        const Floats8 earlier = AsVector(tile.earlier->cells[cell_[corner][site]]);
        const Floats8 later = AsVector(tile.later->cells[cell_[corner][site]]);
        sum += weight_[corner][site] * (earlier + tile.share * (later - earlier));
      }
    }
    *reinterpret_cast<Floats8*>(out) = sum;
  }

  const WindWorld& world_;
  const TileIndex& index_;
  const bool above_ground_;
  Moments moments_;
  int level_ = 0, count_ = 0;

  // By site. Corners and columns are numbered as in a Stencil.
  int point_[kGroup];
  double z_m_[kGroup], lifted_m_[kGroup];
  const TileIndex::Column* column_[kGroup];  // Corner 0's.
  float fraction_[2][kGroup], floors_m_[4][kGroup], floor_m_[kGroup];
  float share_[kGroup], settling_[kGroup], slope_[2][kGroup];
  float solid_under_m_[kGroup];
  int low_row_[kGroup], high_row_[kGroup];
  int cell_[8][kGroup];  // In the corner's tile.
  float weight_[8][kGroup];
  // Bit 0, 1 or 2 is set if the stencil spans two tiles along x, y or z. Corner i shares its tile
  // with corner `i & crossings`, and only those corners' tiles are set.
  int crossings_[kGroup];
  TileMoment tiles_[kGroup][8];

  // By place among the blended sites.
  alignas(32) float sums_[kGroup][8];
  float velocity_[3][kGroup];
};

}  // namespace leeward
