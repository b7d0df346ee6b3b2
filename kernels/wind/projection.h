// From cells to the wind at a point. The server and the client both sample through this file.
//
// The eight cells around a point are blended by DLB, leaving out those in the ground. Near the
// ground the speed follows the log law and not a straight line, so each cell's velocity is first
// divided by the law's share at its own height, and the blend is multiplied by the share at the
// point's. Under the lowest cells' centres, the part of the velocity that is square to the ground
// also falls with the square of the height, as at any wall that air cannot slip on. So air that
// meets the ground runs along it.
//
// Near solids the blend also leaves out the cells beyond a wall. A point whose own cell is kInSolid
// is solid. One whose own cell is kInCave ignores the floor: it is not lifted, and its blend is its
// velocity.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/codec/tile.h"

namespace leeward {

// What the wind blows over.
struct Surface {
  float roughness_m = 0.03f;
  float sea_roughness_m = 0.0002f;
  float sea_level_m = -std::numeric_limits<float>::infinity();
  // If so, a column's floor is an even number of steps over a lake, and an odd one elsewhere.
  bool has_lakes = false;

  // With land cover, the land's roughness lengths. Its floors are moved by a few steps, so that
  // the remainder of a floor's steps says which is its own, and tiles need nothing more.
  static constexpr int kMostGrades = 8;
  int grades = 0;
  float grades_m[kMostGrades] = {};

  // A column's floor as tiles have it. `land_roughness_m` counts only with land cover.
  float InSteps(double floor_m, bool is_lake, double land_roughness_m = 0) const {
    const double steps = floor_m / kFloorStepM, parities = has_lakes ? 2 : 1;
    double period = parities, remainder = has_lakes && !is_lake ? 1 : 0;
    const auto nearest = [&] {
      return static_cast<float>(period * std::round((steps - remainder) / period) + remainder) *
             kFloorStepM;
    };
    if (grades < 2 || IsWater(nearest(), is_lake)) return nearest();
    int grade = 0;
    while (grade + 1 < grades &&
           land_roughness_m * land_roughness_m > grades_m[grade] * grades_m[grade + 1]) {
      ++grade;
    }
    period *= grades;
    remainder += parities * grade;
    return nearest() + (IsWater(nearest(), false) ? static_cast<float>(period) * kFloorStepM : 0);
  }
  bool IsWater(float floor_m, bool is_lake) const {
    return is_lake || floor_m <= sea_level_m + kFloorStepM;
  }
  // These two take such a floor.
  bool IsLake(float floor_m) const {
    return (~static_cast<int>(floor_m * (1 / kFloorStepM)) & (has_lakes ? 1 : 0)) != 0;
  }
  float RoughnessAt(float floor_m) const {
    if (IsWater(floor_m, IsLake(floor_m))) return sea_roughness_m;
    if (grades == 0) return roughness_m;
    const int grade =
        (static_cast<int>(floor_m * (1 / kFloorStepM)) >> (has_lakes ? 1 : 0)) % grades;
    return grades_m[grade < 0 ? grade + grades : grade];
  }
};

// The speed at a height over the speed at a reference height, by the log law.
inline float LogProfile(float height_m, float roughness_m, float reference_m = 10) {
  return std::log(1 + height_m / roughness_m) / std::log(1 + reference_m / roughness_m);
}

// The log law's share of the wind two cells up, where sampling stops using it.
inline float GroundShare(float height_m, float roughness_m, float cell_m) {
  return height_m >= 2 * cell_m ? 1 : LogProfile(height_m, roughness_m, 2 * cell_m);
}

// A cell, ready to blend. All zero if it is in the ground.
struct BlendCell {
  alignas(32) float twist_accel[8] = {};  // Real w, x, y, z, then dual w, x, y, z.
};

// The rest of a cell. All zero if it is in the ground.
struct BlendExtras {
  Shf intensity;
  float density = 0;
  float weight = 0;  // 1, or 0 in the ground.
};

// Prepares a cell whose centre is at `centre_z_m`, in a column with the given floor.
void PrepareCell(const Flowf& flow, double centre_z_m, float floor_m, float cell_m,
                 const Surface& surface, BlendCell& cell, BlendExtras& extras, uint8_t walls = 0);

// What a cell's velocity is divided by before it is blended, or 0 if the cell is left out.
float ShareOfCell(double centre_z_m, float floor_m, float cell_m, const Surface& surface,
                  uint8_t walls);

// The cells around a point, at one level. Corner i is `low + (i & 1, i >> 1 & 1, i >> 2)`, and its
// column is i & 3. On an axis where `low` is the level's last cell, the fraction is 0.
struct Stencil {
  Vec3i low;
  Vec3f fraction;

  // Points past the outermost cells' centres take those cells' values.
  static Stencil Around(const TileLayout& layout, int level, const Vec3d& point_m) {
    const Vec3d at = (point_m - layout.origin_m) * (1 / layout.CellSize(level));
    const Vec3i cells = layout.Cells(level);
    Stencil stencil;
    for (int axis = 0; axis < 3; ++axis) {
      const double clamped = Clamp(at[axis] - 0.5, 0.0, cells[axis] - 1.0);
      stencil.low[axis] = static_cast<int>(clamped);
      stencil.fraction[axis] = static_cast<float>(clamped - stencil.low[axis]);
    }
    return stencil;
  }

  // The corner whose cell holds the point.
  int Nearest() const {
    return (fraction.x >= 0.5f ? 1 : 0) | (fraction.y >= 0.5f ? 2 : 0) |
           (fraction.z >= 0.5f ? 4 : 0);
  }
  // Bit i is set if corner i can be reached from the nearest one, given the corners' WallBits.
  // No way leads into a cell that is kInSolid.
  int Reachable(const uint8_t (&walls)[8]) const;

  float ColumnWeight(int column) const {
    return ((column & 1) != 0 ? fraction.x : 1 - fraction.x) *
           ((column & 2) != 0 ? fraction.y : 1 - fraction.y);
  }
  float Weight(int corner) const {
    return ColumnWeight(corner & 3) * ((corner & 4) != 0 ? fraction.z : 1 - fraction.z);
  }
};

// How a blend of cells becomes the velocity at a height.
struct Descent {
  float share = 1;  // The log law's.
  float settling =
      0;  // The share of the velocity along (-east, -north, 1) that goes, over its square.
  float east = 0, north = 0;  // The ground's slope.

  Vec3f Of(const Vec3f& blend) const {
    const Vec3f normal{-east, -north, 1};
    return (blend - normal * (settling * Dot(blend, normal))) * share;
  }
};

// The ground under a point: the blend of its stencil's four columns.
struct Footing {
  float floor_m = 0;
  float roughness_m = 0;
  float lake_share = 0;
  float east_m = 0, north_m = 0;  // How far it rises in a cell.

  static Footing Under(const Stencil& stencil, const float (&floors_m)[4], const Surface& surface) {
    Footing footing;
    for (int column = 0; column < 4; ++column) {
      footing.floor_m += stencil.ColumnWeight(column) * floors_m[column];
      footing.roughness_m += stencil.ColumnWeight(column) * surface.RoughnessAt(floors_m[column]);
      footing.lake_share += surface.IsLake(floors_m[column]) ? stencil.ColumnWeight(column) : 0;
    }
    const float x = stencil.fraction.x, y = stencil.fraction.y;
    // Where a fraction is 0, the second column may be missing.
    if (x > 0)
      footing.east_m = (floors_m[1] - floors_m[0]) * (1 - y) + (floors_m[3] - floors_m[2]) * y;
    if (y > 0)
      footing.north_m = (floors_m[2] - floors_m[0]) * (1 - x) + (floors_m[3] - floors_m[1]) * x;
    return footing;
  }

  // A game's ground is finer than the wind's, so a player may stand a little under this floor. A
  // point is solid only if it is over half a cell down, and is otherwise sampled at Lifted(z).
  // A lake's surface is known better.
  float Slack(float cell_m) const {
    constexpr float kLakeSlackM = 0.25f;
    return cell_m / 2 - lake_share * Max(cell_m / 2 - kLakeSlackM, 0.0f);
  }
  bool IsSolid(double z_m, float cell_m) const { return z_m < floor_m - Slack(cell_m); }
  double Lifted(double z_m, float cell_m) const {
    return std::max(z_m, static_cast<double>(floor_m) + std::min(1.0f, cell_m / 20));
  }
  float Share(double lifted_z_m, float cell_m) const {
    return GroundShare(static_cast<float>(lifted_z_m - floor_m), roughness_m, cell_m);
  }
  // `share` is Share's.
  Descent DescentTo(double lifted_z_m, float cell_m, float share) const {
    const float east = east_m / cell_m, north = north_m / cell_m;
    const float left = static_cast<float>(lifted_z_m - floor_m) * (2 / cell_m);
    return {share, Max(1 - left * left, 0.0f) / (1 + east * east + north * north), east, north};
  }
  Descent DescentTo(double lifted_z_m, float cell_m) const {
    return DescentTo(lifted_z_m, cell_m, Share(lifted_z_m, cell_m));
  }
};

// The DLB sum of the stencil's cells, not yet normalised.
inline DualQuaternionf SumCells(const Stencil& stencil, const BlendCell* const (&corners)[8]) {
  float sum[8] = {};
  LW_UNROLL
  for (int corner = 0; corner < 8; ++corner) {
    const float weight = stencil.Weight(corner);
    for (int i = 0; i < 8; ++i) sum[i] += weight * corners[corner]->twist_accel[i];
  }
  return {{sum[0], {sum[1], sum[2], sum[3]}}, {sum[4], {sum[5], sum[6], sum[7]}}};
}

inline Vec3f BlendedVelocity(const DualQuaternionf& sum) {
  return sum.real.w > 1e-12f ? Translation(sum) : Vec3f{};
}

// All of the flow, for a stencil around the lifted point.
Flowf BlendFlow(const Stencil& stencil, const BlendCell* const (&corners)[8],
                const BlendExtras* const (&extras)[8], const Descent& descent);

// The flow toward a unit direction d: the dual quaternion applied to the point sqrt(E(d)) d.
Vec3f FlowToward(const Flowf& flow, const Vec3f& direction);

}  // namespace leeward
