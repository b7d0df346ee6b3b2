// `leeward plot`: fetches a world's terrain, with its wind or water, and writes their picture.
#include <cstring>
#include <fstream>

#include "client/cache/frame_check.h"
#include "client/cli/compass.h"
#include "client/cli/json.h"
#include "client/cli/map_picture.h"
#include "client/cli/service.h"
#include "kernels/status.h"
#include "kernels/text.h"

namespace leeward::cli {
namespace {

constexpr double kMostSamplesASide = 320, kWaterSamplesASide = 600;
constexpr double kFarthestSeaM = 1e9;
constexpr double kLeastWaterAreaM = 1;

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

// Two samples a cell, where the map has room for them. The grid is yet to get its values.
std::vector<Vec3d> PlanSamples(const WindMap& map, double cell_m, double most_a_side, double z_m,
                               Grid<Vec3d>& grid) {
  const Vec2d size_m{map.high_m.x - map.low_m.x, map.high_m.y - map.low_m.y};
  const double spacing_m = std::max(cell_m / 2, std::max(size_m.x, size_m.y) / most_a_side);
  grid = {static_cast<int>(std::ceil(size_m.x / spacing_m)),
          static_cast<int>(std::ceil(size_m.y / spacing_m))};
  grid.spacing_m = {size_m.x / grid.columns, size_m.y / grid.rows};
  grid.first_m = {map.low_m.x + grid.spacing_m.x / 2, map.low_m.y + grid.spacing_m.y / 2};
  std::vector<Vec3d> points_m;
  for (int row = 0; row < grid.rows; ++row) {
    for (int column = 0; column < grid.columns; ++column) {
      points_m.push_back({grid.first_m.x + column * grid.spacing_m.x,
                          grid.first_m.y + row * grid.spacing_m.y, z_m});
    }
  }
  return points_m;
}

absl::Status AddWind(const Service& service, const v1::DescribeWorldResponse& world,
                     double above_ground_m, WindMap& map) {
  LW_ASSIGN_OR_RETURN(const auto layer, TerrainWindOf(world.info(), "plot"));
  map.subtitle =
      absl::StrFormat("Wind %g m above the ground  ·  weather: %s  ·  cells of %.3g m",
                      above_ground_m, DescribeWeather(AmbientWind(world)), GroundCellM(layer));
  const double finest_m =
      std::ldexp(layer.tiles().cell_m(), static_cast<int>(layer.tiles().steady_level()));
  LW_ASSIGN_OR_RETURN(
      const auto response,
      service.Sample(PlanSamples(map, finest_m, kMostSamplesASide, above_ground_m, map.wind_mps),
                     true));
  for (const v1::PointSample& sample : response.samples()) {
    map.wind_mps.values.push_back(ToVector(sample.wind().velocity_mps()));
    if (!IsFinite(map.wind_mps.values.back()))
      return absl::DataLossError("the server's wind is not finite");
  }
  return absl::OkStatus();
}

// Waves are shown against the water's median level.
absl::Status AddWater(const Service& service, bool waves, WindMap& map) {
  Grid<Vec3d>& flow = map.wind_mps;
  LW_ASSIGN_OR_RETURN(const auto response,
                      service.SampleWater(PlanSamples(map, 0, kWaterSamplesASide, 0, flow)));
  map.wet = map.values = {flow.columns, flow.rows, flow.first_m, flow.spacing_m};
  std::vector<double> heights_m;
  for (const v1::PointSample& sample : response.samples()) {
    if (sample.water().kind() != 0) heights_m.push_back(sample.water().height_m());
    if (!std::isfinite(sample.water().height_m() + sample.water().depth_m() +
                       Length(ToVector(sample.river().velocity_mps())))) {
      return absl::DataLossError("the server's water is not finite");
    }
  }
  std::ranges::sort(heights_m);
  const double level_m = heights_m.empty() ? 0 : heights_m[heights_m.size() / 2];
  // The sea's depths would wash a river's out.
  const bool has_river = std::ranges::any_of(response.samples(), [](const v1::PointSample& sample) {
    return sample.water().kind() == v1::WaterSample::KIND_RIVER;
  });
  for (const v1::PointSample& sample : response.samples()) {
    const v1::WaterSample& water = sample.water();
    const bool wet = water.kind() != 0;
    const bool at_sea = map.sea_level_m && water.height_m() - water.depth_m() < *map.sea_level_m;
    map.wet.values.push_back(wet ? 1 : 0);
    map.values.values.push_back(!wet ? 0 : waves ? water.height_m() - level_m : water.depth_m());
    map.scaled_by.push_back(wet && (waves || !has_river || !at_sea));
    if (!waves) flow.values.push_back(ToVector(sample.river().velocity_mps()));
  }
  map.subtitle =
      waves ? absl::StrFormat("The water's surface, about its median level of %.2f m", level_m)
            : "The water's depth, and the river's flow";
  map.legend = waves ? "Height (m)" : "Depth (m)";
  map.sea_level_m.reset();
  return absl::OkStatus();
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
  LW_ASSIGN_OR_RETURN(const auto world, service.Describe());
  LW_RETURN_IF_ERROR(CheckWorld(world.info()));
  const bool wind = options.show.empty() ? WindLayerOf(world.info()).ok() : options.show == "wind";
  double least_m = kLeastWaterAreaM;
  if (wind) {
    LW_ASSIGN_OR_RETURN(const auto layer, TerrainWindOf(world.info(), "plot"));
    least_m = GroundCellM(layer);
  }
  const v1::TerrainInfo& terrain = world.info().terrain();
  WindMap map{.title = world.info().name(),
              .low_m = {terrain.min_m().x(), terrain.min_m().y()},
              .high_m = {terrain.max_m().x(), terrain.max_m().y()}};
  if (!(map.high_m.x > map.low_m.x && map.high_m.y > map.low_m.y)) {
    return Invalid("world '%s' has no terrain to draw", map.title);
  }
  // The ocean goes on past the terrain.
  if (options.area_m && !wind &&
      std::ranges::any_of(world.info().layers(), &v1::LayerInfo::has_ocean)) {
    map.low_m = {-kFarthestSeaM, -kFarthestSeaM};
    map.high_m = {kFarthestSeaM, kFarthestSeaM};
  }
  if (options.area_m) LW_RETURN_IF_ERROR(Crop(*options.area_m, least_m, map));
  if (terrain.has_sea_level_m()) map.sea_level_m = terrain.sea_level_m();
  LW_ASSIGN_OR_RETURN(geometry, service.Geometry(terrain.hash()));
  LW_ASSIGN_OR_RETURN(map.heights_m, ToGrid(geometry.heights_m()));
  LW_RETURN_IF_ERROR(wind ? AddWind(service, world, options.above_ground_m, map)
                          : AddWater(service, options.show == "waves", map));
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
  if (map.is_water()) {
    const auto [least_m, most_m] = std::ranges::minmax(map.values.values);
    if (common.json) {
      PrintJson({{"file", options.path},
                 {"samples", map.values.values.size()},
                 {"wet_samples", std::ranges::count(map.wet.values, 1)},
                 {"min_m", least_m},
                 {"max_m", most_m}});
    } else {
      PrintOut("Wrote %s: water from %.2f to %.2f m.\n", options.path, least_m, most_m);
    }
    return absl::OkStatus();
  }
  const auto [slowest, fastest] = std::ranges::minmax(map.wind_mps.values, {}, Length<double>);
  if (common.json) {
    PrintJson({{"file", options.path},
               {"samples", map.wind_mps.values.size()},
               {"min_speed_mps", Length(slowest)},
               {"max_speed_mps", Length(fastest)}});
  } else {
    PrintOut("Wrote %s: wind of %.1f to %.1f m/s, %g m above the ground.\n", options.path,
             Length(slowest), Length(fastest), options.above_ground_m);
  }
  return absl::OkStatus();
}

}  // namespace leeward::cli
