#include "kernels/grid/beds.h"

#include "kernels/grid/field.h"
#include "kernels/volume/fields.h"

namespace leeward::grid {
namespace {

// In cells: how far under its bed the liquid ends, so that no gap shows.
constexpr float kSunk = 0.2f;
constexpr float kJustWet = kSurfaceFill + 0.02f;

// Of the cells over and under a bed. A film whose surface lies under the upper one's centre is
// rounded to that depth, or to none, unless the lower one is near enough to the bed to hold it.
void EndAtBed(float clearance, float& over, float& under) {
  const float reach = clearance + kSunk;
  if (reach > 1 && over <= kSurfaceFill) return;
  if (over + (under - over) * Min(clearance, 0.5f) > kSurfaceFill) over = Max(over, kJustWet);
  over = Min(over, kSurfaceFill + reach);
  const float ended = kSurfaceFill - (Min(over, 1.0f) - kSurfaceFill) * (1 - reach) / reach;
  under = Clamp(over > kSurfaceFill ? ended : over, 0.0f, under);
}

}  // namespace

std::vector<Bed> FindBeds(const GridLayout& shape, std::span<const float> distances) {
  std::vector<Bed> beds;
  ForEachPlace({1, 1, 1}, {shape.cells.x, shape.cells.y, 1}, [&](Vec3i cell) {
    float below = 0;
    for (int solid_cells = 0; cell.z <= shape.cells.z; ++cell.z) {
      float distance = 0;
      ForEachPlace(cell, cell + Vec3i{1, 1, 1},
                   [&](const Vec3i& node) { distance += distances[shape.IndexOf(node)] / 8; });
      if (distance > 0 && solid_cells > 0)
        beds.push_back({cell - Vec3i{1, 1, 1}, distance / (distance - below), solid_cells});
      solid_cells = distance > 0 ? 0 : solid_cells + 1;
      below = distance;
    }
  });
  return beds;
}

void EndAtBeds(std::span<const Bed> beds, const VolumeBox& box, std::span<float> fill) {
  for (const Bed& bed : beds) {
    const auto at = [&](int down) -> float& {
      return fill[box.IndexOf(bed.cell - Vec3i{0, 0, down})];
    };
    bool through = bed.cell.z > bed.solid_cells;
    for (int down = 1; through && down <= bed.solid_cells + 1; ++down)
      through = at(down) > kSurfaceFill;
    if (through) continue;
    EndAtBed(bed.clearance, at(0), at(1));
    // The lower half of a shelf belongs to the liquid under it.
    const int deepest = bed.cell.z > bed.solid_cells ? (bed.solid_cells + 1) / 2 : bed.solid_cells;
    for (int down = 2; down <= deepest; ++down) at(down) = 0;
  }
}

}  // namespace leeward::grid
