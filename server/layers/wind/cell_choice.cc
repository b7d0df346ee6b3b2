#include "server/layers/wind/cell_choice.h"

#include <algorithm>

#include "kernels/wind/detail.h"
#include "server/layers/wind/features.h"
#include "server/scene/checks.h"

namespace leeward {
namespace {

constexpr int kLeastCells = 4;
constexpr double kLeastCellM = 0.05;
constexpr double kDefaultCellsAcross = 128;
// These three choose the default cell, so a change to them would change users' worlds.
constexpr double kDefaultCores = 0.5;
constexpr double kCellStepsPerCoreS = 25e6;
constexpr double kUsualWaveMps = 90;
// What a tile's key can hold.
constexpr double kMostCellsAcross = 1 << 18;
constexpr int kUsualCellsOverhead = 12;
// A budget is held against an estimate, which may be this much too low.
constexpr double kEstimateMargin = 1.1;

double FloorOf(const Terrain& terrain, double height_m) {
  return std::max(height_m, terrain.sea_level_m.value_or(height_m));
}

// The heights that the air must span: from the deepest hollow to the highest ground or solid.
std::pair<double, double> SpanOf(const Terrain& terrain) {
  double low_m = FloorOf(terrain, terrain.min_m), high_m = FloorOf(terrain, terrain.max_m);
  if (terrain.cover) high_m += terrain.cover->HighestCanopy();
  for (const PlacedSolid& placed : terrain.solids.placed()) {
    if (placed.solid().role == Solid::Role::kHollow) {
      low_m = std::min(low_m, placed.bounds().low.z);
    } else {
      high_m = std::max(high_m, placed.bounds().high.z);
    }
  }
  return {low_m, high_m};
}

absl::StatusOr<Grid> GridFor(double cell_m, const v1::Wind& wind, const Terrain& terrain) {
  const auto count = [&](double length_m) {
    return static_cast<int>(std::ceil(length_m / cell_m - 1e-6));
  };
  const double lowest_m = FloorOf(terrain, terrain.min_m);
  const auto [deepest_m, highest_m] = SpanOf(terrain);
  const double ceiling_m = wind.has_ceiling_m()
                               ? wind.ceiling_m()
                               : 1.5 * (highest_m - lowest_m) + kUsualCellsOverhead * cell_m;
  const double room_m = kMostCellsAcross * cell_m - (lowest_m - deepest_m);
  if (room_m < 0) {
    return Invalid(
        "cell_m is %g, and a hollow reaches %g m under the lowest ground; that is too deep", cell_m,
        lowest_m - deepest_m);
  }
  LW_RETURN_IF_ERROR(InRange("ceiling_m", ceiling_m, 0, room_m).status());
  const double relief_m = FloorOf(terrain, terrain.max_m) - lowest_m;
  if (const double least_m = relief_m + 2 * cell_m; count(ceiling_m) < count(least_m)) {
    return Invalid(
        "ceiling_m is %g, but the ground rises %.0f m above its lowest point; give at least %.0f, "
        "which leaves two cells of air",
        ceiling_m, relief_m, std::ceil(least_m));
  }
  const int dug = count(lowest_m - deepest_m);
  return Grid{{terrain.origin_m.x, terrain.origin_m.y, lowest_m - dug * cell_m},
              cell_m,
              {count(terrain.size_m.x), count(terrain.size_m.y), dug + count(ceiling_m)}};
}

// The power of two that takes the ground's cells nearest to a size.
absl::StatusOr<int> DoublingsTo(const std::string& field, double wanted_m, const Grid& grid) {
  const double longest = std::max({grid.cells.x, grid.cells.y, grid.cells.z});
  const double finest = -std::floor(std::log2(kMostCellsAcross / longest));
  LW_RETURN_IF_ERROR(
      InRange(field, wanted_m, std::max(kLeastCellM, std::exp2(finest) * grid.cell_m), 1e6)
          .status());
  return static_cast<int>(std::lround(std::log2(wanted_m / grid.cell_m)));
}

absl::Status UseRegions(const v1::Wind& wind, WindSettings& settings) {
  WindSite& site = settings.site;
  site.regions.clear();
  settings.tiles.ground_level = 0;
  for (int i = 0; i < wind.regions_size(); ++i) {
    const v1::Region& region = wind.regions(i);
    if (!region.has_cell_m()) continue;
    const std::string where = absl::StrFormat("regions[%d].", i);
    LW_ASSIGN_OR_RETURN(const Bounds box, ReadRegionBox(where, region, settings));
    LW_ASSIGN_OR_RETURN(const int doublings,
                        DoublingsTo(where + "cell_m", region.cell_m(), site.grid));
    site.regions.push_back(
        {box, std::min(doublings, site.coarser_levels), region.size_m().z() == 0});
    settings.tiles.ground_level = std::max(settings.tiles.ground_level, -doublings);
  }
  settings.size = EstimateWind(site);
  settings.cores = CoresFor(settings.size.updates, site.grid.cell_m);
  return absl::OkStatus();
}

absl::Status UseCells(double cell_m, const v1::Wind& wind, const Terrain& terrain,
                      WindSettings& settings) {
  WindSite& site = settings.site;
  LW_ASSIGN_OR_RETURN(site.grid, GridFor(cell_m, wind, terrain));
  site.coarser_levels = UsefulCoarserLevels(site);
  if (wind.has_levels()) {
    LW_RETURN_IF_ERROR(InRange("levels", wind.levels(), 1, 16).status());
    site.coarser_levels = std::min<int>(site.coarser_levels, wind.levels() - 1);
  }
  return UseRegions(wind, settings);
}

// From `first_m` up, the first size that fits. A region's cells are rounded, so the cost does not
// fall steadily with the size, and a bisection could miss it.
template <class Fits>
absl::Status UseFirstFit(double first_m, double most_m, double growth, const v1::Wind& wind,
                         const Terrain& terrain, WindSettings& settings, const Fits& fits) {
  absl::Status status;
  for (int step = 0; step == 0 || first_m * std::pow(growth, step - 1) < most_m; ++step) {
    status = UseCells(std::min(first_m * std::pow(growth, step), most_m), wind, terrain, settings);
    if (status.ok() && fits()) break;
  }
  return status;
}

absl::Status UseBudget(double least_m, double most_m, const v1::Wind& wind, const Terrain& terrain,
                       WindSettings& settings) {
  const v1::WindBudget& budget = wind.budget();
  if (wind.has_cell_m()) return Invalid("budget and cell_m are both set; give one of them");
  if (!budget.has_cells() && !budget.has_memory_mb()) {
    return Invalid("budget is empty; give it cells, memory_mb or both");
  }
  LW_ASSIGN_OR_RETURN(const double cells,
                      InRange("budget.cells", budget.has_cells() ? budget.cells() : 1e9, 1, 1e9));
  LW_ASSIGN_OR_RETURN(
      const double megabytes,
      InRange("budget.memory_mb", budget.has_memory_mb() ? budget.memory_mb() : 1e6, 1, 1e6));
  const v1::Detail& detail = wind.detail();
  const DetailSettings usual;
  const double detail_bytes =
      !wind.has_detail()
          ? 0
          : DetailVolumes::MostBytes(
                detail.has_cells() ? static_cast<int>(std::min(detail.cells(), 32U)) : usual.side,
                detail.has_max_volumes() ? static_cast<int>(std::min(detail.max_volumes(), 64U))
                                         : usual.most_volumes);
  const auto fits = [&] {
    return kEstimateMargin * settings.size.cells <= cells &&
           kEstimateMargin * settings.size.brick_bytes + detail_bytes <= 1e6 * megabytes;
  };
  // No column has under four cells, and no cell under 200 bytes.
  const double columns = std::min(cells, 1e6 * megabytes / 200) / 4;
  const double first_m = std::sqrt(terrain.size_m.x * terrain.size_m.y / columns);
  LW_RETURN_IF_ERROR(
      UseFirstFit(Clamp(first_m, least_m, most_m), most_m, 1.02, wind, terrain, settings, fits));
  if (fits()) return absl::OkStatus();
  return Invalid(
      "budget is too small: even cells of %.4g m come to about %.0f, in %.0f MB; raise it, or give "
      "the regions larger cells, or ask for less detail",
      most_m, settings.size.cells, (settings.size.brick_bytes + detail_bytes) / 1e6);
}

absl::Status ReadDetail(const v1::Detail& detail, WindSettings& settings) {
  LW_ASSIGN_OR_RETURN(const double cell_m,
                      InRange("detail.cell_m", detail.has_cell_m() ? detail.cell_m() : 1, 0.25, 4));
  LW_ASSIGN_OR_RETURN(const int doublings,
                      DoublingsTo("detail.cell_m", cell_m, settings.site.grid));
  settings.tiles.detail_doublings = -doublings - settings.tiles.ground_level;
  if (settings.tiles.detail_doublings < 1) {
    return Invalid(
        "detail.cell_m is %g, but the world already has cells of %g m; give half that or less",
        cell_m, settings.Grids().front().cell_m);
  }
  DetailSettings& read = settings.detail.emplace();
  if (detail.has_cells()) {
    if (detail.cells() != 16 && detail.cells() != 24 && detail.cells() != 32) {
      return Invalid("detail.cells is %d; give 16, 24 or 32", detail.cells());
    }
    read.side = static_cast<int>(detail.cells());
  }
  if (detail.has_max_volumes()) {
    LW_ASSIGN_OR_RETURN(read.most_volumes,
                        InRange("detail.max_volumes", detail.max_volumes(), 1, 64));
  }
  return absl::OkStatus();
}

}  // namespace

double CoresFor(double updates, double cell_m) {
  return updates * (kUsualWaveMps / (WindParams().courant * cell_m)) / kCellStepsPerCoreS;
}

absl::Status ChooseCells(const v1::Wind& wind, const Terrain& terrain, WindSettings& settings) {
  const double longer_m = std::max(terrain.size_m.x, terrain.size_m.y);
  const double least_m = std::max(kLeastCellM, longer_m / kMostCellsAcross);
  const double most_m = std::min(terrain.size_m.x, terrain.size_m.y) / kLeastCells;
  if (wind.has_budget()) {
    LW_RETURN_IF_ERROR(UseBudget(least_m, most_m, wind, terrain, settings));
  } else {
    if (!wind.has_cell_m()) {
      // Regions are the author's to pay for: larger cells around them would not help.
      v1::Wind plain = wind;
      plain.clear_regions();
      LW_RETURN_IF_ERROR(UseFirstFit(longer_m / kDefaultCellsAcross, most_m, 1.1, plain, terrain,
                                     settings, [&] { return settings.cores <= kDefaultCores; }));
    }
    const double cell_m = wind.has_cell_m() ? wind.cell_m() : settings.site.grid.cell_m;
    LW_RETURN_IF_ERROR(InRange("cell_m", cell_m, least_m, most_m).status());
    LW_RETURN_IF_ERROR(UseCells(cell_m, wind, terrain, settings));
  }
  return wind.has_detail() ? ReadDetail(wind.detail(), settings) : absl::OkStatus();
}

absl::Status FitCellsToLakes(const v1::Wind& wind, const Lakes& lakes, WindSettings& settings) {
  Grid& grid = settings.site.grid;
  const double rows = std::ceil((lakes.highest_m - grid.origin_m.z) / grid.cell_m - 1e-6) +
                      (wind.has_ceiling_m() ? 2 : kUsualCellsOverhead);
  if (std::ldexp(rows, settings.tiles.ground_level + settings.tiles.detail_doublings) >
      kMostCellsAcross) {
    return Invalid(
        "cell_m is %g, and a lake's surface is %g m over the lowest ground; that is too high",
        grid.cell_m, lakes.highest_m - grid.origin_m.z);
  }
  grid.cells.z = std::max(grid.cells.z, static_cast<int>(rows));
  return UseRegions(wind, settings);
}

}  // namespace leeward
