// Where a volume's cells lie, and values over them.
#pragma once

#include <cstdint>

#include "kernels/math/vector.h"

namespace leeward {

// Values are x fastest and z slowest, and lie at the cells' centres.
struct VolumeBox {
  Vec3d origin_m;  // The lowest corner.
  double cell_m = 1;
  Vec3i cells;

  int64_t count() const { return int64_t{cells.x} * cells.y * cells.z; }
  int IndexOf(const Vec3i& cell) const { return cell.x + cells.x * (cell.y + cells.y * cell.z); }
  Vec3d FarCorner() const { return origin_m + Cast<double>(cells) * cell_m; }
  Vec3d CentreOf(const Vec3i& cell) const {
    return origin_m + (Cast<double>(cell) + Vec3d{0.5, 0.5, 0.5}) * cell_m;
  }
  bool Holds(const Vec3i& cell) const {
    return cell.x >= 0 && cell.y >= 0 && cell.z >= 0 && cell.x < cells.x && cell.y < cells.y &&
           cell.z < cells.z;
  }
  bool Holds(const Vec3d& point_m) const {
    const Vec3d low = point_m - origin_m, high = FarCorner() - point_m;
    return low.x >= 0 && low.y >= 0 && low.z >= 0 && high.x >= 0 && high.y >= 0 && high.z >= 0;
  }
  Vec3i Nearest(const Vec3i& cell) const {
    const auto within = [](int at, int count) { return at < 0 ? 0 : at < count ? at : count - 1; };
    return {within(cell.x, cells.x), within(cell.y, cells.y), within(cell.z, cells.z)};
  }
  // With cells 2^level times as wide. It may reach past this one.
  VolumeBox Coarser(int level) const {
    return {
        origin_m,
        cell_m * (1 << level),
        {((cells.x - 1) >> level) + 1, ((cells.y - 1) >> level) + 1, ((cells.z - 1) >> level) + 1}};
  }

  // Calls `add(index, weight)` for the eight cells around a point. Past the edge, values repeat.
  template <class Add>
  void Blend(const Vec3d& point_m, const Add& add) const {
    Vec3i low;
    Vec3f share;
    for (int axis = 0; axis < 3; ++axis) {
      const double at =
          Clamp((point_m[axis] - origin_m[axis]) / cell_m - 0.5, 0.0, cells[axis] - 1.0);
      low[axis] = static_cast<int>(at);
      share[axis] = static_cast<float>(at - low[axis]);
    }
    for (int corner = 0; corner < 8; ++corner) {
      const Vec3i step{corner % 2, corner / 2 % 2, corner / 4};
      add(IndexOf(Nearest(low + step)), (step.x != 0 ? share.x : 1 - share.x) *
                                            (step.y != 0 ? share.y : 1 - share.y) *
                                            (step.z != 0 ? share.z : 1 - share.z));
    }
  }
  template <class Values>
  auto ValueAt(const Values& values, const Vec3d& point_m) const {
    typename Values::value_type sum{};
    Blend(point_m, [&](int index, float weight) { sum += values[index] * weight; });
    return sum;
  }

  // Calls `visit(cell, index)` in order.
  template <class Visit>
  void ForEachCell(const Visit& visit) const {
    int index = 0;
    for (int z = 0; z < cells.z; ++z) {
      for (int y = 0; y < cells.y; ++y) {
        for (int x = 0; x < cells.x; ++x) visit(Vec3i{x, y, z}, index++);
      }
    }
  }

  friend bool operator==(const VolumeBox&, const VolumeBox&) = default;
};

}  // namespace leeward
