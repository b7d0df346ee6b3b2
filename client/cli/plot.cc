// `leeward plot`: fetches a world's terrain and wind, and writes their picture.
#include <cstring>
#include <fstream>

#include "client/cache/frame_check.h"
#include "client/cli/compass.h"
#include "client/cli/json.h"
#include "client/cli/map_picture.h"
#include "client/cli/service.h"
#include "kernels/status.h"

namespace leeward::cli {
namespace {

constexpr double kMostSamplesASide = 320;

absl::StatusOr<Grid<double>> ToGrid(const v1::Raster& raster) {
  const size_t size = raster.values_size();
  if (size == 0 || size != static_cast<size_t>(raster.columns()) * raster.rows() ||
      !std::ranges::all_of(raster.values(), [](float value) { return std::isfinite(value); })) {
    return absl::DataLossError("the server's terrain is not a whole raster of finite heights");
  }
  return Grid<double>{static_cast<int>(raster.columns()),
                      static_cast<int>(raster.rows()),
                      {raster.first_m().x(), raster.first_m().y()},
                      {raster.spacing_m().x(), raster.spacing_m().y()},
                      {raster.values().begin(), raster.values().end()}};
}

// Two samples a cell, where the map has room for them.
absl::StatusOr<Grid<Vec3d>> FetchWind(const Service& service, const WindMap& map, double cell_m,
                                      double above_ground_m) {
  const Vec2d size_m{map.high_m.x - map.low_m.x, map.high_m.y - map.low_m.y};
  const double spacing_m = std::max(cell_m / 2, std::max(size_m.x, size_m.y) / kMostSamplesASide);
  Grid<Vec3d> grid{static_cast<int>(std::ceil(size_m.x / spacing_m)),
                   static_cast<int>(std::ceil(size_m.y / spacing_m))};
  grid.spacing_m = {size_m.x / grid.columns, size_m.y / grid.rows};
  grid.first_m = {map.low_m.x + grid.spacing_m.x / 2, map.low_m.y + grid.spacing_m.y / 2};
  std::vector<Vec3d> points_m;
  for (int row = 0; row < grid.rows; ++row) {
    for (int column = 0; column < grid.columns; ++column) {
      points_m.push_back({grid.first_m.x + column * grid.spacing_m.x,
                          grid.first_m.y + row * grid.spacing_m.y, above_ground_m});
    }
  }
  LW_ASSIGN_OR_RETURN(const auto response, service.Sample(points_m, true));
  for (const v1::PointSample& sample : response.samples()) {
    grid.values.push_back(ToVector(sample.wind().velocity_mps()));
    if (!IsFinite(grid.values.back())) {
      return absl::DataLossError("the server's wind is not finite");
    }
  }
  return grid;
}

// Keeps the part of the map that lies in the area.
absl::Status Crop(const std::array<double, 4>& area_m, double cell_m, WindMap& map) {
  const auto [west, south, east, north] = area_m;
  const Vec2d low_m{std::max(west, map.low_m.x), std::max(south, map.low_m.y)};
  const Vec2d high_m{std::min(east, map.high_m.x), std::min(north, map.high_m.y)};
  if (high_m.x - low_m.x < cell_m || high_m.y - low_m.y < cell_m) {
    return Invalid(
        "--area must cover a cell, %g m, each way; the terrain's west, south, east and north are "
        "%.10g,%.10g,%.10g,%.10g",
        cell_m, map.low_m.x, map.low_m.y, map.high_m.x, map.high_m.y);
  }
  map.low_m = low_m;
  map.high_m = high_m;
  return absl::OkStatus();
}

absl::StatusOr<WindMap> FetchMap(const Service& service, const PlotOptions& options,
                                 v1::GetGeometryResponse& geometry) {
  const double above_ground_m = options.above_ground_m;
  LW_ASSIGN_OR_RETURN(const auto world, service.Describe());
  LW_ASSIGN_OR_RETURN(const auto layer, TerrainWindOf(world.info(), "plot"));
  const v1::TerrainInfo& terrain = world.info().terrain();
  WindMap map{.title = world.info().name(),
              .subtitle = absl::StrFormat(
                  "Wind %g m above the ground  ·  weather: %s  ·  cells of %.3g m", above_ground_m,
                  DescribeWeather(AmbientWind(world)), GroundCellM(layer)),
              .low_m = {terrain.min_m().x(), terrain.min_m().y()},
              .high_m = {terrain.max_m().x(), terrain.max_m().y()}};
  if (!(map.high_m.x > map.low_m.x && map.high_m.y > map.low_m.y)) {
    return Invalid("world '%s' has no terrain to draw", map.title);
  }
  if (options.area_m) LW_RETURN_IF_ERROR(Crop(*options.area_m, GroundCellM(layer), map));
  if (terrain.has_sea_level_m()) map.sea_level_m = terrain.sea_level_m();
  LW_ASSIGN_OR_RETURN(geometry, service.Geometry(terrain.hash()));
  LW_ASSIGN_OR_RETURN(map.heights_m, ToGrid(geometry.heights_m()));
  LW_ASSIGN_OR_RETURN(map.wind_mps, FetchWind(service, map, GroundCellM(layer), above_ground_m));
  return map;
}

}  // namespace

absl::Status RunPlot(const CommonOptions& common, const PlotOptions& options) {
  v1::GetGeometryResponse geometry;
  LW_ASSIGN_OR_RETURN(const WindMap map, FetchMap(Service(common), options, geometry));
  const std::span solids(geometry.solids().data(), geometry.solids().size());
  LW_ASSIGN_OR_RETURN(const std::string png, DrawMap(map, options.width_px, solids));
  std::ofstream file(options.path, std::ios::binary);
  if (!(file << png << std::flush)) {
    return Invalid("--out %s cannot be written: %s", options.path, std::strerror(errno));
  }
  const auto [slowest, fastest] = std::ranges::minmax(map.wind_mps.values, {}, Length<double>);
  if (common.json) {
    PrintJson({{"file", options.path},
               {"samples", map.wind_mps.values.size()},
               {"min_speed_mps", Length(slowest)},
               {"max_speed_mps", Length(fastest)}});
  } else {
    absl::PrintF("Wrote %s: wind of %.1f to %.1f m/s, %g m above the ground.\n", options.path,
                 Length(slowest), Length(fastest), options.above_ground_m);
  }
  return absl::OkStatus();
}

}  // namespace leeward::cli
