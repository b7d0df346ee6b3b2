#include "kernels/mesh/weld.h"

#include <tuple>

#include <absl/container/flat_hash_map.h>

namespace leeward {

Bounds BoundsOf(std::span<const Vec3d> points) {
  Bounds bounds{points[0], points[0]};
  for (const Vec3d& point : points) bounds = bounds.With(point);
  return bounds;
}

// Two points within half a cell of each other share one of the eight cells nearest to either.
std::vector<uint32_t> Weld(std::span<const Vec3d> vertices) {
  const Bounds bounds = BoundsOf(vertices);
  const double cell = std::max(2e-6 * Length(bounds.high - bounds.low), 1e-30);
  absl::flat_hash_map<std::tuple<int, int, int>, uint32_t> firsts;
  std::vector<uint32_t> welded(vertices.size());
  for (uint32_t index = 0; index < vertices.size(); ++index) {
    const Vec3d at = (vertices[index] - bounds.low) / cell + Vec3d{1, 1, 1};
    const Vec3i low = Cast<int>(at - Vec3d{0.5, 0.5, 0.5}), own = Cast<int>(at);
    welded[index] = index;
    for (int corner = 0; corner < 8; ++corner) {
      const auto found =
          firsts.find(std::tuple(low.x + corner % 2, low.y + corner / 2 % 2, low.z + corner / 4));
      if (found != firsts.end()) welded[index] = std::min(welded[index], found->second);
    }
    if (welded[index] == index) firsts.emplace(std::tuple(own.x, own.y, own.z), index);
  }
  return welded;
}

}  // namespace leeward
