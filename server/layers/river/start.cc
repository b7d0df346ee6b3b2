#include "server/layers/river/start.h"

#include <absl/container/flat_hash_map.h>

#include "server/layers/checks.h"

namespace leeward {
namespace {

constexpr double kDeepestM = 11'000, kLongestSpinUpS = 7 * 86'400;
constexpr int kMostLakes = 1024;
// Sources act at a step's end, so a dry world's first steps must not be long.
constexpr float kLongestSpinUpStepS = 2;

using Levels = absl::flat_hash_map<uint64_t, double>;

absl::Status TooWet(const RiverSettings& settings) {
  return absl::ResourceExhaustedError(
      absl::StrFormat("max_cells allows %d cells, and the first water needs more; raise it or "
                      "cell_m, or check that no "
                      "lake's level is over its rim",
                      int64_t{settings.most_bricks} * kSheetCells));
}

absl::Status FillLake(const v1::River::Lake& lake, const RiverSettings& settings,
                      Levels& levels_m) {
  const RiverBed& bed = settings.bed;
  if (!lake.has_position_m()) return Invalid("position_m is unset; give a place in the lake");
  const v1::Vec3& at = lake.position_m();
  LW_RETURN_IF_ERROR(
      InRange("position_m.x", at.x(), settings.rules.low_m.x, settings.rules.high_m.x).status());
  LW_RETURN_IF_ERROR(
      InRange("position_m.y", at.y(), settings.rules.low_m.y, settings.rules.high_m.y).status());
  std::vector<Place2> front = {bed.CellAt(at.x(), at.y())};
  const double ground_m = bed.HeightOf(front[0]);
  if (!(lake.level_m() > ground_m && lake.level_m() < ground_m + kDeepestM)) {
    return Invalid("level_m is %g, and the ground there is at %.2f; give a level over that",
                   lake.level_m(), ground_m);
  }
  levels_m[front[0].key()] =
      std::max(levels_m.try_emplace(front[0].key(), lake.level_m()).first->second, lake.level_m());
  while (!front.empty()) {
    const Place2 cell = front.back();
    front.pop_back();
    for (int side = 0; side < kSides; ++side) {
      const Place2 next = cell.Toward(side);
      if (!bed.Holds(next)) continue;
      if (const auto known = levels_m.find(next.key());
          known != levels_m.end() && known->second >= lake.level_m())
        continue;
      const double top_m = std::max(bed.HeightOf(cell), bed.HeightOf(next));
      if (top_m + bed.SillBetween(cell, next, top_m) >= lake.level_m()) continue;
      if (bed.IsOpenSea(bed.HeightOf(next))) {
        return Invalid(
            "level_m is %g, at which the lake would spill into the sea; lower it, or close the gap "
            "with a gate",
            lake.level_m());
      }
      levels_m[next.key()] = lake.level_m();
      front.push_back(next);
    }
    if (std::ssize(levels_m) > int64_t{settings.most_bricks} * kSheetCells) return TooWet(settings);
  }
  return absl::OkStatus();
}

absl::StatusOr<Terrain> ReadDepths(const v1::World& world, const LayerContext& context) {
  const Terrain& ground = *context.terrain;
  v1::Terrain raster = world.terrain();
  raster.set_file(world.river().initial_depth_file());
  *raster.mutable_height_range_m() = world.river().initial_depth_range_m();
  raster.clear_solids();
  if (raster.preset_case() != v1::Terrain::PRESET_NOT_SET) {
    return Invalid(
        "it cannot go with an engine's preset; use lakes, or place the terrain by its own keys");
  }
  LW_ASSIGN_OR_RETURN(Terrain depths, LoadDepths(raster, context.memory->left().host_bytes));
  if (std::abs(depths.size_m.x - ground.size_m.x) > depths.spacing_m.x + ground.spacing_m.x ||
      std::abs(depths.size_m.y - ground.size_m.y) > depths.spacing_m.y + ground.spacing_m.y) {
    return Invalid("it covers %g x %g m, and the terrain %g x %g m; give a raster of the same area",
                   depths.size_m.x, depths.size_m.y, ground.size_m.x, ground.size_m.y);
  }
  if (const auto [least, most] = std::ranges::minmax(depths.heights);
      least < 0 || most > kDeepestM) {
    return Invalid(
        "its depths are from %g to %g m; keep them from 0 to %g, and declare any fill as nodata",
        least, most, kDeepestM);
  }
  return depths;
}

absl::Status SpinUp(double seconds, const RiverSettings& settings, const LayerContext& context,
                    RiverSolver& solver) {
  for (double done_s = 0; done_s < seconds && solver.sound() && solver.status().ok();) {
    if (!context.progress("running the river", done_s / seconds))
      return absl::CancelledError("the spin-up was cancelled");
    const float dt_s = std::min(solver.StableStep(), kLongestSpinUpStepS);
    solver.Step(dt_s, {settings.sources, settings.NetRainMps(settings.rain_mm_per_h)});
    done_s += dt_s;
  }
  solver.OpenLedger();
  return solver.status();
}

}  // namespace

absl::Status StartRiver(const v1::World& world, const RiverSettings& settings,
                        const LayerContext& context, RiverSolver& solver) {
  const v1::River& river = world.river();
  LW_RETURN_IF_ERROR(InRange("spin_up_s", river.spin_up_s(), 0, kLongestSpinUpS).status());
  LW_RETURN_IF_ERROR(InRange("the number of lakes", river.lakes_size(), 0, kMostLakes).status());
  const double level_m = river.has_initial_level_m() ? river.initial_level_m() : -1e6;
  LW_RETURN_IF_ERROR(
      InRange("initial_level_m", level_m, -1e6, context.terrain->min_m + kDeepestM).status());
  Levels lakes_m;
  for (int i = 0; i < river.lakes_size(); ++i) {
    LW_RETURN_IF_ERROR(
        Within(absl::StrFormat("lakes[%d].", i), FillLake(river.lakes(i), settings, lakes_m)));
  }
  absl::StatusOr<Terrain> depths = Terrain{};
  if (!river.initial_depth_file().empty()) depths = ReadDepths(world, context);
  LW_RETURN_IF_ERROR(Within("initial_depth_file: ", depths.status()));

  const bool fits = solver.Fill([&](const Place2& cell, double bed_m) {
    double depth_m = level_m - bed_m;
    if (const auto lake = lakes_m.find(cell.key()); lake != lakes_m.end())
      depth_m = std::max(depth_m, lake->second - bed_m);
    if (const Vec2d at = settings.bed.CentreOf(cell); depths->columns > 0)
      depth_m = std::max(depth_m, depths->HeightAt(at.x, at.y));
    return Flowf{.density = static_cast<float>(depth_m)};
  });
  if (!fits) return TooWet(settings);
  return SpinUp(context.resuming ? 0 : river.spin_up_s(), settings, context, solver);
}

}  // namespace leeward
