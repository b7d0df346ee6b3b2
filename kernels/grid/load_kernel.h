// The fluid's pressure on the solids.
//
// A cell's open faces and the solids' surface in it together are closed, so that surface's area
// along an axis is the difference of the two open shares across it. The cell's pressure acts on
// that area, and is first carried to the surface's own height by the weight of the fluid between.
// Summed over the cells, a still liquid then gives exactly the weight that the solids displace,
// however they overlap. Where several meet in a cell, each takes the part that faces its way.
#pragma once

#include "kernels/grid/interpolate.h"
#include "kernels/grid/wall_kernels.h"

namespace leeward::grid {

// The cells in which one solid may have a surface.
struct LoadBox {
  int32_t owner = kNoOwner;
  int32_t first_row = 0;  // Among the rows along x of all the boxes.
  Vec3i first, size;
  Vec3f centre;         // That the torque is about.
  float substance = 1;  // See VolumeEmitter.
};

struct RowLoad {
  Vec3f force, torque;
  float lift = 0;  // The upward forces alone.
  // The weight of the fluid that a thin collider displaces only by having been thickened, and that
  // weight's torque.
  float excess = 0;
  Vec3f excess_torque;
};

// An item is a row of a box.
struct SumLoads {
  // How strongly the grid's own walls, and solids that are merely near, lay claim to an area.
  static constexpr float kWallClaim = 0.05f, kNearClaim = 1e-5f;

  GridLayout shape;
  float weight = 0;  // The pressure that the fluid gains in a cell of depth.
  View<const LoadBox> boxes;
  View<const CellEmitter> colliders;
  View<const int32_t> owners;
  In distances, fill, pressure;
  View<RowLoad> rows;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    int64_t found = 0;
    for (int64_t row = item; row < item + L::kWidth && row < rows.size(); ++row) {
      while (found + 1 < boxes.size() && boxes[found + 1].first_row <= row) ++found;
      const LoadBox& box = boxes[found];
      const int own = static_cast<int>(row) - box.first_row;
      RowLoad sum;
      for (int x = 0; x < box.size.x; ++x) {
        const Vec3i cell = box.first + Vec3i{x, own % box.size.y, own / box.size.y};
        const auto [force, excess] = LoadIn(cell, box);
        const Vec3f arm = Cast<float>(cell) + OffsetOf(kCentres) - box.centre;
        sum.force += force;
        sum.torque += Cross(arm, force);
        sum.lift += Max(force.z, 0.0f);
        sum.excess += excess;
        sum.excess_torque += Cross(arm, {0, 0, -excess});
      }
      rows[row] = sum;
    }
  }

 private:
  struct Cell {
    Vec3i place;
    Corners<float> distances;
    Corners<float> owned;  // 1 at the corners that are nearest to the box's solid.
  };
  struct CellLoad {
    Vec3f force;
    float excess = 0;
  };
  struct Face {
    float open = 0;
    float moment = 0;  // Of its open part, about the cell's middle height.
  };

  LW_INLINE int CornerOf(int index, int corner) const {
    return index + corner % 2 + corner / 2 % 2 * shape.row + corner / 4 * shape.plane;
  }

  LW_INLINE CellLoad LoadIn(const Vec3i& place, const LoadBox& box) const {
    const int index = shape.IndexOf(place);
    const bool wet = fill[index] > 0.5f;
    // No part of a cell is farther than this from a corner of it.
    if (distances[index] > 1.74f || !(wet || fill[index - shape.plane] > 0.5f)) return {};
    Cell cell{place};
    float near = 0, near_own = 0;
    LW_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      cell.distances.at[corner] = distances[CornerOf(index, corner)];
      cell.owned.at[corner] = owners[CornerOf(index, corner)] == box.owner ? 1 : 0;
      const float nearness = Nearness(cell.distances.at[corner]);
      near += nearness;
      near_own += nearness * cell.owned.at[corner];
    }
    if (near_own == 0) return {};
    const float nearest = near_own / near;
    const bool shut = cell.distances.Most() <= 0;
    if (shut && box.substance == 1) return {};

    const Face floor = FaceOf(cell, 2, 0), roof = FaceOf(cell, 2, 1);
    if (!wet && floor.open == 0) return {};
    const bool at_surface =
        weight > 0 &&
        (!wet || (roof.open > 0 && place.z < shape.cells.z && fill[index + shape.plane] <= 0.5f));
    const float middle = wet ? pressure[index] : Min(pressure[index - shape.plane] - weight, 0.0f);
    const float room = weight > 0 ? RoomIn(cell, index) : 0;
    Vec3f force;
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Face low = FaceOf(cell, axis, 0), high = FaceOf(cell, axis, 1);
      const float area = low.open - high.open;
      // The area times its height over the cell's middle, by the divergence theorem.
      const float moment = axis < 2 ? low.moment - high.moment
                           : shut   ? 0
                                    : room - (low.open + high.open) / 2;
      const float share = area == 0 ? nearest : ShareOf(cell, axis, area > 0, near, near_own);
      force[axis] = at_surface ? share * area * MeanUnderSurface(middle, area, moment, axis < 2)
                               : share * (area * middle - weight * moment);
    }
    return {force, wet ? nearest * weight * (1 - box.substance) * (1 - room) : 0};
  }

  LW_INLINE static float Nearness(float distance) { return Clamp(1 - distance, 0.0f, 1.0f); }

  LW_INLINE static Face FaceOf(const Cell& cell, int axis, int side) {
    const auto at = [&](const Vec3i& step) {
      return cell.distances.at[(side << axis) + step.x + 2 * step.y + 4 * step.z];
    };
    const auto open = OpenShare<float>(axis, at);
    if (axis == 2) return {open};
    const Vec3i across{axis, 1 - axis, 0}, up{0, 0, 1};
    const float rise = at(up) + at(across + up) - at({}) - at(across);
    const float run = at(across) + at(across + up) - at({}) - at(up);
    return {open, open * (1 - open) / 2 * rise / (Abs(rise) + Abs(run) + 1e-6f)};
  }

  // The share of the cell that no solid has, from its eighths. The nodes would round a collider's
  // edges off, so its own shape is asked.
  LW_INLINE float RoomIn(const Cell& cell, int index) const {
    Corners<float> corners = cell.distances;
    float sum = 0;
    for (int corner = 0; corner < 8; ++corner) {
      corners.share = Cast<float>(Vec3i{corner % 2, corner / 2 % 2, corner / 4}) * 0.5f +
                      Vec3f{0.25f, 0.25f, 0.25f};
      const int32_t owner = owners[CornerOf(index, corner)];
      const float distance =
          owner < 0 ? corners.Value()
                    : colliders[owner].Distance(Cast<float>(cell.place) + corners.share -
                                                colliders[owner].centre);
      sum += Clamp(0.5f + 2 * distance, 0.0f, 1.0f);
    }
    return sum / 8;
  }

  // The solid's share of the cell's area along an axis, where that lies `ahead` of the fluid or
  // behind it. Each edge that runs from the fluid toward a solid that way gives that solid a claim.
  LW_INLINE float ShareOf(const Cell& cell, int axis, bool ahead, float near,
                          float near_own) const {
    // A solid that just touches a wall leaves the face on it open, and that area is not the
    // solid's.
    const bool at_wall = cell.place[axis] == 1 || cell.place[axis] == shape.cells[axis];
    float all = kNearClaim * near + (at_wall ? kWallClaim : 0), own = kNearClaim * near_own;
    LW_UNROLL
    for (int low = 0; low < 8; ++low) {
      const int high = low | 1 << axis;
      if (high == low) continue;
      const float from = ahead ? cell.distances.at[low] : cell.distances.at[high];
      const float to = ahead ? cell.distances.at[high] : cell.distances.at[low];
      // A node on a surface is not in the fluid, however it is rounded.
      const float claim = Max(Min(from - to, 20 * from), 0.0f) * Nearness(to);
      all += claim;
      own += claim * (ahead ? cell.owned.at[high] : cell.owned.at[low]);
    }
    // Fluid that truly lies between a solid and a wall presses on both.
    return own / (at_wall && all > 2 * kWallClaim ? all - kWallClaim : all);
  }

  // The mean pressure on an area that the liquid's surface may cross. An upright one is taken to
  // reach the cell's top or its bottom, whichever is nearer.
  LW_INLINE float MeanUnderSurface(float middle, float area, float moment, bool upright) const {
    const float height = Clamp(moment * area / (area * area + 1e-6f), -0.5f, 0.5f);
    const float half = Max(upright ? 0.5f - Abs(height) : 0, 0.01f);
    const float top = Max(middle - weight * (height + half), 0.0f);
    const float bottom = Max(middle - weight * (height - half), 0.0f);
    return top > 0 ? (top + bottom) / 2 : bottom * bottom / (4 * weight * half);
  }
};

}  // namespace leeward::grid
