#include "server/layers/wind/settings.h"

#include <algorithm>

#include "server/layers/wind/cell_choice.h"
#include "server/layers/wind/features.h"
#include "server/layers/wind/graph_settings.h"
#include "server/scene/checks.h"
#include "server/storage/record_file.h"

namespace leeward {
namespace {

// Raise it when the same inputs would bake another graph.
constexpr int kGraphModel = 1;
// Of one level. Lanes work out the place of a cell's velocity in 32 bits.
constexpr double kMostCells = 0.7e9;

std::string Bytes(double bytes) {
  return bytes < 1e9 ? absl::StrFormat("%.0f MB", bytes / 1e6)
                     : absl::StrFormat("%.1f GB", bytes / 1e9);
}

// The wind arrives with the profile of whatever lies along most of the world's edge.
float InflowRoughness(const WindSite& site, const Terrain& terrain) {
  constexpr int kProbes = 64;
  int sea = 0;
  double land_logs = 0;
  for (int i = 0; i < 4 * kProbes; ++i) {
    const double along = (i % kProbes + 0.5) / kProbes, edge = i / kProbes % 2;
    const bool across_x = i < 2 * kProbes;
    const double x_m = terrain.origin_m.x + (across_x ? edge : along) * terrain.size_m.x;
    const double y_m = terrain.origin_m.y + (across_x ? along : edge) * terrain.size_m.y;
    const bool is_lake = site.is_lake && site.is_lake(x_m, y_m);
    if (is_lake || terrain.HeightAt(x_m, y_m) <= site.surface.sea_level_m) {
      ++sea;
    } else if (terrain.cover) {
      land_logs +=
          std::log(terrain.cover->At(x_m, y_m).roughness_m.value_or(site.surface.roughness_m));
    }
  }
  if (sea > 2 * kProbes) return site.surface.sea_roughness_m;
  return terrain.cover ? static_cast<float>(std::exp(land_logs / (4 * kProbes - sea)))
                       : site.surface.roughness_m;
}

absl::Status ReadWeathers(const v1::World& world, WindSettings& settings) {
  const v1::Wind& wind = world.wind();
  const absl::StatusOr<WeatherSetting> inflow = ReadWeather(wind.inflow(), {});
  LW_RETURN_IF_ERROR(Within("inflow.", inflow.status()));
  const absl::StatusOr<WeatherSetting> baked =
      wind.has_baked_inflow() ? ReadWeather(wind.baked_inflow(), {}) : inflow;
  LW_RETURN_IF_ERROR(Within("baked_inflow.", baked.status()));
  settings.inflow = *inflow;
  settings.baked_inflow = *baked;
  settings.weather.seed = world.seed();
  if (wind.has_max_wind_mps()) {
    LW_ASSIGN_OR_RETURN(settings.weather.max_wind_mps,
                        InRange("max_wind_mps", wind.max_wind_mps(), 1, 75));
  }
  if (wind.has_max_push_mps()) {
    LW_ASSIGN_OR_RETURN(settings.weather.max_push_mps,
                        InRange("max_push_mps", wind.max_push_mps(), 0, 300));
  }
  return absl::OkStatus();
}

std::string HashOfFeatures(const v1::Wind& wind, const WindSite& site) {
  v1::Wind only;
  *only.mutable_portals() = wind.portals();
  *only.mutable_aloft() = wind.aloft();
  if (wind.has_graph()) *only.mutable_graph() = wind.graph();
  if (site.coarser_levels > 0) only.set_levels(site.coarser_levels + 1);
  std::string bytes = only.SerializeAsString();
  for (const auto& [box, doublings, over_ground] : site.regions) {
    absl::StrAppendFormat(&bytes, "%a %a %a %a %a %a %d %d;", box.low.x, box.low.y, box.low.z,
                          box.high.x, box.high.y, box.high.z, doublings, over_ground);
  }
  return bytes.empty() ? "" : HashOf(bytes);
}

void StandOnLakes(const std::shared_ptr<const Terrain>& terrain, WindSettings& settings) {
  settings.terrain_hash += terrain->lakes.hash;
  settings.site.ground = std::bind_front(&Terrain::FloorAt, terrain);
  settings.site.is_lake = [terrain](double x_m, double y_m) {
    return terrain->FloorAt(x_m, y_m) > terrain->FloorWithoutLakes(x_m, y_m);
  };
}

void StandOnGround(const std::shared_ptr<const Terrain>& terrain, WindSettings& settings) {
  settings.terrain_hash = terrain->hash;
  settings.site.solids = terrain->solids;
  settings.site.ground = settings.floor_without_lakes =
      std::bind_front(&Terrain::FloorWithoutLakes, terrain);
}

// The cells are chosen first, so lakes change neither their size nor their places.
absl::Status AddLakes(const v1::Wind& wind, const std::shared_ptr<const Terrain>& terrain,
                      WindSettings& settings) {
  WindSite& site = settings.site;
  site.surface.has_lakes = true;
  StandOnLakes(terrain, settings);
  site.inflow_roughness_m = InflowRoughness(site, *terrain);
  return FitCellsToLakes(wind, terrain->lakes, settings);
}

// A budget has the last word on the cells.
void AddWakeRegions(const v1::Wind& wind, WindSettings& settings) {
  WindSite& site = settings.site;
  const std::vector<Refinement> wakes = WakeRegions(site);
  settings.wake_regions = wind.has_budget() ? 0 : wakes.size();
  if (settings.wake_regions == 0) return;
  WindSite uniform = site;
  uniform.coarser_levels = 0;
  site.regions.insert(site.regions.end(), wakes.begin(), wakes.end());
  // The estimate counts twice what two regions share.
  settings.size =
      std::ranges::min({EstimateWind(site), EstimateWind(uniform)}, {}, &WindSize::bytes);
  settings.cores = CoresFor(settings.size.updates, site.grid.cell_m);
}

absl::Status ReadSite(const v1::World& world, const std::shared_ptr<const Terrain>& terrain,
                      WindSettings& settings) {
  const v1::Wind& wind = world.wind();
  WindSite& site = settings.site;
  settings.north_east_m = {terrain->origin_m.x + terrain->size_m.x,
                           terrain->origin_m.y + terrain->size_m.y};
  if (terrain->sea_level_m) site.surface.sea_level_m = static_cast<float>(*terrain->sea_level_m);
  site.inflow_roughness_m = InflowRoughness(site, *terrain);
  StandOnGround(terrain, settings);
  if (site.cover = terrain->cover; site.cover) {
    const std::vector<float> grades_m =
        site.cover->RoughnessGrades(site.surface.roughness_m, Surface::kMostGrades);
    site.surface.grades = static_cast<int>(grades_m.size());
    std::ranges::copy(grades_m, site.surface.grades_m);
  }
  if (wind.regions_size() > kMostRegions) {
    return Invalid("regions has %d entries; the limit is %d", wind.regions_size(), kMostRegions);
  }
  LW_RETURN_IF_ERROR(ChooseCells(wind, *terrain, settings));
  settings.features_hash = HashOfFeatures(wind, site);
  settings.plain_hash = settings.GraphHash();
  if (terrain->lakes.level_at) LW_RETURN_IF_ERROR(AddLakes(wind, terrain, settings));
  AddWakeRegions(wind, settings);
  LW_RETURN_IF_ERROR(ReadFeatures(wind, world.seed(), settings));
  settings.weather.profile_aloft = site.ProfileAloft();
  const v1::Streaming& streaming = world.streaming();
  settings.tiles.gameplay_level = streaming.has_gameplay_level() ? streaming.gameplay_level() : 1;
  settings.gameplay_regions = !streaming.has_gameplay_level();
  return absl::OkStatus();
}

absl::StatusOr<WindSettings> ReadWind(const v1::World& world,
                                      const std::shared_ptr<const Terrain>& terrain) {
  const v1::Wind& wind = world.wind();
  WindSettings settings{.second_order = !wind.has_second_order() || wind.second_order(),
                        .spin_up = !wind.has_spin_up() || wind.spin_up()};
  Surface& surface = settings.site.surface;
  if (wind.has_roughness_m()) {
    LW_ASSIGN_OR_RETURN(surface.roughness_m, InRange("roughness_m", wind.roughness_m(), 1e-5, 5));
  }
  if (wind.has_sea_roughness_m()) {
    LW_ASSIGN_OR_RETURN(surface.sea_roughness_m,
                        InRange("sea_roughness_m", wind.sea_roughness_m(), 1e-5, 5));
  }
  LW_RETURN_IF_ERROR(ReadWeathers(world, settings));
  LW_RETURN_IF_ERROR(wind.has_graph() ? ReadGraph(wind, settings)
                                      : ReadSite(world, terrain, settings));
  settings.features_hash = HashOfFeatures(wind, settings.site);
  return settings;
}

}  // namespace

std::string WindSettings::GraphHash() const {
  const Grid& grid = site.grid;
  const Surface& surface = site.surface;
  return HashOf(absl::StrFormat("%d %s %a %a %a %a %d %d %d %a %a %a %a%s", kGraphModel,
                                terrain_hash, grid.origin_m.x, grid.origin_m.y, grid.origin_m.z,
                                grid.cell_m, grid.cells.x, grid.cells.y, grid.cells.z,
                                surface.roughness_m, surface.sea_roughness_m, surface.sea_level_m,
                                site.inflow_roughness_m, features_hash));
}

std::vector<Grid> WindSettings::Grids() const {
  std::vector<Grid> grids;
  for (int doublings = -tiles.ground_level; doublings <= site.coarser_levels; ++doublings) {
    grids.push_back(site.grid.Doubled(doublings));
  }
  return grids;
}

absl::Status WindSettings::CheckInside(const std::string& field, const Vec3d& place_m) const {
  const Vec3d& low = site.grid.origin_m;
  const double top_m = low.z + site.grid.cells.z * site.grid.cell_m;
  if (place_m.x >= low.x && place_m.x <= north_east_m.x && place_m.y >= low.y &&
      place_m.y <= north_east_m.y && place_m.z <= top_m) {
    return absl::OkStatus();
  }
  return absl::OutOfRangeError(absl::StrFormat(
      "%s (%.8g, %.8g, %.6g) is outside the world; keep x from %.8g to %.8g, y from %.8g to %.8g, "
      "and z under %.6g",
      field, place_m.x, place_m.y, place_m.z, low.x, north_east_m.x, low.y, north_east_m.y, top_m));
}

absl::StatusOr<WindSettings> ReadWindSettings(const v1::World& world,
                                              const std::shared_ptr<const Terrain>& terrain) {
  absl::StatusOr<WindSettings> settings = ReadWind(world, terrain);
  LW_RETURN_IF_ERROR(Within("wind.", settings.status()));
  return settings;
}

WindSettings OnGround(WindSettings settings, const v1::Wind& wind,
                      const std::shared_ptr<const Terrain>& terrain) {
  WindSite& site = settings.site;
  StandOnGround(terrain, settings);
  if (site.surface.has_lakes) StandOnLakes(terrain, settings);
  site.regions.resize(site.regions.size() - settings.wake_regions);
  const std::vector<Refinement> wakes =
      wind.has_budget() ? std::vector<Refinement>() : WakeRegions(site);
  site.regions.insert(site.regions.end(), wakes.begin(), wakes.end());
  settings.wake_regions = wakes.size();
  for (const Portal& portal : std::exchange(site.portals, {})) site.AddPortal(portal);
  settings.features_hash = HashOfFeatures(wind, site);
  return settings;
}

absl::StatusOr<MemoryLease> TakeWindMemory(const WindSettings& settings, const Footprint& need,
                                           MemoryQuota& quota) {
  const Grid& grid = settings.site.grid;
  const double cells = settings.size.most_stored_cells;
  if (cells <= kMostCells) {
    if (std::optional<MemoryLease> lease = quota.Take(need)) return *std::move(lease);
  }
  const Shortage lack = quota.ShortageFor(need);
  const double excess = std::max(lack.excess(), cells / kMostCells);
  const std::string limits = absl::StrFormat(
      "which need %s of %s; the limits are the %s left of %s, and %.1f billion cells",
      Bytes(lack.needed_bytes), lack.memory, Bytes(lack.left_bytes), lack.flag, kMostCells / 1e9);
  if (settings.graph || settings.tiles.ground_level > 0) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "wind.%s make about %.0f cells, %s. Use fewer or larger cells",
        settings.graph ? "graph's lists" : "cell_m and wind.regions", settings.size.cells, limits));
  }
  // With levels, nearly all cells lie in a layer over the ground.
  const double growth = std::pow(excess, settings.site.coarser_levels > 0 ? 1.0 / 2 : 1.0 / 3);
  return absl::ResourceExhaustedError(absl::StrFormat(
      "wind.cell_m of %g makes %d x %d columns of cells, %s. Raise it to about %.3g, give "
      "wind.budget instead, or crop the terrain",
      grid.cell_m, grid.cells.x, grid.cells.y, limits, 1.15 * grid.cell_m * growth));
}

absl::Status KeepWindBake(const v1::Wind& source, const v1::Wind& changes, v1::Wind& match) {
  for (const auto& [set, field] : {std::pair(changes.has_cell_m(), "cell_m"),
                                   {changes.has_ceiling_m(), "ceiling_m"},
                                   {changes.has_roughness_m(), "roughness_m"},
                                   {changes.has_sea_roughness_m(), "sea_roughness_m"},
                                   {changes.has_baked_inflow(), "baked_inflow"},
                                   {changes.has_levels(), "levels"},
                                   {changes.has_budget(), "budget"},
                                   {!changes.regions().empty(), "regions"},
                                   {!changes.portals().empty(), "portals"},
                                   {!changes.aloft().empty(), "aloft"},
                                   {changes.has_second_order(), "second_order"},
                                   {changes.has_graph(), "graph"}}) {
    if (set) return Invalid("a match has its source's bake; leave wind.%s unset", field);
  }
  if (!source.has_baked_inflow()) *match.mutable_baked_inflow() = source.inflow();
  if (!changes.emitters().empty()) *match.mutable_emitters() = changes.emitters();
  return absl::OkStatus();
}

absl::StatusOr<WeatherSetting> ReadWeather(const v1::Weather& change, WeatherSetting base) {
  if (change.has_speed_mps()) {
    LW_ASSIGN_OR_RETURN(base.speed_mps, InRange("speed_mps", change.speed_mps(), 0, 75));
  }
  if (change.has_from_deg()) {
    LW_ASSIGN_OR_RETURN(base.from_deg, InRange("from_deg", change.from_deg(), -720, 720));
  }
  if (change.has_gustiness()) {
    LW_ASSIGN_OR_RETURN(base.gustiness, InRange("gustiness", change.gustiness(), 0, 1));
  }
  if (change.has_sway()) {
    LW_ASSIGN_OR_RETURN(base.sway, InRange("sway", change.sway(), 0, 0.5));
  }
  return base;
}

}  // namespace leeward
