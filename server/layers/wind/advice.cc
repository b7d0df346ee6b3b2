#include "server/layers/wind/advice.h"

#include <absl/strings/str_format.h>

#include "server/layers/wind/features.h"

namespace leeward {
namespace {

// Over the highest ground. Anything higher is more likely a mistake in its units than a building.
constexpr double kHighestSolidM = 1000;

// A wall may be thin, but must be a cell wide and high. A hollow must be a cell wide every way.
bool IsTooSmall(const PlacedSolid& placed, const WindSite& site) {
  const Solid::Role role = placed.solid().role;
  if (role != Solid::Role::kWall && role != Solid::Role::kHollow) return false;
  const Bounds& box = placed.bounds();
  const Vec3d size_m = box.high - box.low;
  std::array sides_m{size_m.x, size_m.y, size_m.z};
  std::ranges::sort(sides_m);
  const double cell_m = FinestCellNear((box.low + box.high) / 2, 0, site);
  if (role == Solid::Role::kWall) return sides_m[1] < cell_m;
  // A doorway is as thin as its wall.
  return (sides_m[0] < sides_m[1] / 2 ? sides_m[1] : sides_m[0]) < cell_m;
}

std::string NameOf(const Terrain& terrain, size_t index) {
  const std::string& name = terrain.solid_names[index];
  return absl::StrFormat("terrain.solids[%d]%s", index, name.empty() ? "" : " (" + name + ")");
}

}  // namespace

std::vector<std::string> AdviseOnSolids(const v1::Wind& wind, const WindSettings& settings,
                                        const Terrain& terrain) {
  std::vector<size_t> small, high;
  const std::span<const PlacedSolid> solids = terrain.solids.placed();
  for (size_t i = 0; i < solids.size(); ++i) {
    if (IsTooSmall(solids[i], settings.site)) small.push_back(i);
    if (solids[i].bounds().high.z > terrain.max_m + kHighestSolidM && !wind.has_ceiling_m())
      high.push_back(i);
  }
  std::vector<std::string> advice;
  if (!small.empty()) {
    advice.push_back(absl::StrFormat(
        "%s%s is smaller than the wind's cells there, and may do nothing outside a detail volume; "
        "give it a region with smaller cells",
        NameOf(terrain, small[0]),
        small.size() > 1 ? absl::StrFormat(", like %d more,", small.size() - 1) : ""));
  }
  if (!high.empty()) {
    advice.push_back(
        absl::StrFormat("%s reaches z = %.0f, and raises the wind's ceiling with it; check its "
                        "units, or set wind.ceiling_m",
                        NameOf(terrain, high[0]), solids[high[0]].bounds().high.z));
  }
  return advice;
}

std::vector<std::string> AdviseOnBudget(const v1::Wind& wind, int64_t cells, int64_t bytes) {
  const v1::WindBudget& budget = wind.budget();
  if ((!budget.has_cells() || std::cmp_less_equal(cells, budget.cells())) &&
      (!budget.has_memory_mb() || bytes / 1e6 <= budget.memory_mb())) {
    return {};
  }
  return {
      absl::StrFormat("the wind came to %d cells in %.0f MB, which is over wind.budget; its "
                      "estimate misses some of the cells %s, so lower the budget",
                      cells, bytes / 1e6,
                      wind.portals().empty() ? "beside cliffs, steep peaks and tall solids"
                                             : "that portals bring")};
}

}  // namespace leeward
