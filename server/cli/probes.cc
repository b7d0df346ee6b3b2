#include "server/cli/probes.h"

#include <algorithm>
#include <cmath>

#include "kernels/codec/cell_names.h"
#include "kernels/status.h"
#include "kernels/text.h"
#include "server/cli/loader.h"
#include "server/cli/readings.h"
#include "server/layers/table.h"
#include "server/layers/wind/settings.h"
#include "server/scene/checks.h"

namespace leeward {
namespace {

using Json = nlohmann::ordered_json;

absl::Status AtLine(const Probes& probes, const ProbeLine& probe, const absl::Status& status) {
  return Within(absl::StrFormat("%s: line %d: ", probes.file.string(), probe.line), status);
}

absl::Status ReadCellProbes(const v1::Graph& graph, Probes& probes) {
  LW_ASSIGN_OR_RETURN(probes.lines, ReadCellProbeFile(probes.file));
  CellNames names(graph.cells_size());
  for (int id = 0; id < graph.cells_size(); ++id) names.Add(graph.cells(id).name(), id);
  for (ProbeLine& probe : probes.lines) {
    const absl::StatusOr<int> id = names.FindNameOrId(probe.cell);
    LW_RETURN_IF_ERROR(AtLine(probes, probe, id.status()));
    probes.request.add_cells(*id);
    if (probe.name.empty()) probe.name = graph.cells(*id).name();
  }
  return absl::OkStatus();
}

// The ocean goes on past the terrain's edges, and a volume may stand beyond them.
bool HasWaterBeyondTerrain(const v1::World& world, const Vec3d& place_m) {
  return world.has_ocean() || std::ranges::any_of(world.volumes(), [&](const v1::Volume& volume) {
           const Vec3d apart_m = place_m - VectorOf(volume.position_m());
           return std::abs(apart_m.x) <= volume.size_m().x() / 2 &&
                  std::abs(apart_m.y) <= volume.size_m().y() / 2;
         });
}

absl::Status CheckOverTerrain(const Vec3d& place_m, const Terrain& terrain) {
  const Vec2d low = terrain.origin_m, high{low.x + terrain.size_m.x, low.y + terrain.size_m.y};
  if (place_m.x >= low.x && place_m.x <= high.x && place_m.y >= low.y && place_m.y <= high.y)
    return absl::OkStatus();
  return absl::OutOfRangeError(absl::StrFormat(
      "the probe at (%.10g, %.10g) is outside the world; keep x from %.10g to %.10g, and y from "
      "%.10g to %.10g",
      place_m.x, place_m.y, low.x, high.x, low.y, high.y));
}

absl::Status CheckUnderCeiling(const Vec3d& place_m, const Terrain& terrain, const Grid& grid) {
  const double room_m =
      grid.origin_m.z + grid.cells.z * grid.cell_m - terrain.FloorAt(place_m.x, place_m.y);
  if (place_m.z <= room_m) return absl::OkStatus();
  return absl::OutOfRangeError(absl::StrFormat(
      "above_ground is %g, which is outside the world: the wind ends %.6g m over the ground there; "
      "lower the probe, or raise wind.ceiling_m",
      place_m.z, room_m));
}

Json Listed(const v1::Vec3& v) { return {v.x(), v.y(), v.z()}; }

Json Moving(const v1::Vec3& velocity) {
  return {{"velocity", Listed(velocity)},
          {"speed_mps", std::hypot(velocity.x(), velocity.y(), velocity.z())}};
}

void AddValues(const v1::PointSample& sample, Json& probe) {
  if (sample.has_wind()) {
    Json& wind = probe["wind"] = Moving(sample.wind().velocity_mps());
    wind["gusty"] = Listed(sample.wind().gusty_mps());
    const GustDeviations gusts = DeviationsOf(sample.wind());
    wind["gust_sd_mps"] = {gusts.axes_mps.x, gusts.axes_mps.y, gusts.axes_mps.z};
    wind["gust_sd_along_mps"] = gusts.along_mps;
    wind["gust_sd_across_mps"] = gusts.across_mps;
    wind["density"] = sample.wind().density();
    if (!probe.contains("cell")) wind["floor_m"] = sample.wind().floor_m();
  }
  if (sample.has_river()) {
    const v1::RiverSample& river = sample.river();
    (probe["river"] = Moving(river.velocity_mps()))
        .update({{"depth_m", river.depth_m()},
                 {"bed_m", river.bed_m()},
                 {"surface_m", river.bed_m() + river.depth_m()}});
  }
  if (const v1::VolumeSample& volume = sample.volume(); sample.has_volume()) {
    (probe["volume"] = Moving(volume.velocity_mps()))
        .update({{"name", volume.name()},
                 {"smoke", volume.smoke()},
                 {"temperature_k", volume.temperature_k()}});
  }
  if (sample.has_water()) {
    const v1::WaterSample& water = sample.water();
    constexpr const char* kKinds[] = {"none", "river", "sea", "liquid"};
    (probe["water"] = Moving(water.velocity_mps()))
        .update({{"kind", kKinds[water.kind()]},
                 {"height_m", water.height_m()},
                 {"normal", Listed(water.normal())},
                 {"depth_m", water.depth_m()}});
  }
}

void PrintCellProbes(const Json& probes) {
  PrintOut("%6s %-20s %8s %8s %8s %9s\n", "cell", "name", "x", "y", "z", "speed_mps");
  for (const Json& probe : probes) {
    const std::vector<double> velocity = probe["wind"]["velocity"];
    PrintOut("%6d %-20s %8.2f %8.2f %8.2f %9.2f\n", probe.value("cell", 0), probe.value("name", ""),
             velocity[0], velocity[1], velocity[2], probe["wind"].value("speed_mps", 0.0));
  }
}

void PrintWindProbes(const Json& probes) {
  PrintOut("%10s %10s %12s %8s %8s %8s %9s\n", "x", "y", "above_ground", "east", "north", "up",
           "speed_mps");
  for (const Json& probe : probes) {
    const std::vector<double> velocity = probe["wind"]["velocity"];
    PrintOut("%10.1f %10.1f %12.1f %8.2f %8.2f %8.2f %9.2f\n", probe.value("x", 0.0),
             probe.value("y", 0.0), probe.value("above_ground", 0.0), velocity[0], velocity[1],
             velocity[2], probe["wind"].value("speed_mps", 0.0));
  }
}

void PrintWaterProbes(const Json& probes) {
  PrintOut("%10s %10s %6s %9s %8s %8s %8s\n", "x", "y", "water", "height_m", "depth_m", "east",
           "north");
  for (const Json& probe : probes) {
    const Json& water = probe["water"];
    const std::vector<double> velocity = water["velocity"];
    PrintOut("%10.1f %10.1f %6s %9.3f %8.3f %8.2f %8.2f\n", probe.value("x", 0.0),
             probe.value("y", 0.0), water.value("kind", ""), water.value("height_m", 0.0),
             water.value("depth_m", 0.0), velocity[0], velocity[1]);
  }
}

}  // namespace

absl::StatusOr<Probes> ReadProbes(const std::filesystem::path& file, const v1::World& world) {
  Probes probes{.file = file};
  if (file.empty()) return probes;
  if (world.wind().has_graph()) {
    LW_RETURN_IF_ERROR(ReadCellProbes(world.wind().graph(), probes));
    return probes;
  }
  LW_ASSIGN_OR_RETURN(probes.lines, ReadProbeFile(file));
  probes.request.set_above_ground(true);
  for (const ProbeLine& probe : probes.lines) Assign(probe.place_m, *probes.request.add_points_m());
  return probes;
}

absl::Status CheckProbes(const Probes& probes, const v1::World& world,
                         const std::shared_ptr<const Terrain>& terrain) {
  if (probes.request.points_m().empty()) return absl::OkStatus();
  const bool has_wind = HasLayer(world, "wind");
  for (const ProbeLine& probe : probes.lines) {
    if (!has_wind && HasWaterBeyondTerrain(world, probe.place_m)) continue;
    LW_RETURN_IF_ERROR(AtLine(probes, probe, CheckOverTerrain(probe.place_m, *terrain)));
  }
  if (!has_wind) return absl::OkStatus();
  const absl::StatusOr<WindSettings> wind = ReadWindSettings(world, terrain);
  // The wind's layer reports that, as a fault of the world's file.
  if (!wind.ok()) return absl::OkStatus();
  for (const ProbeLine& probe : probes.lines) {
    LW_RETURN_IF_ERROR(
        AtLine(probes, probe, CheckUnderCeiling(probe.place_m, *terrain, wind->site.grid)));
  }
  return absl::OkStatus();
}

absl::Status CheckProbes(const Probes& probes, Simulation& simulation) {
  const auto sample = [&](const v1::SampleRequest& request) {
    v1::SampleResponse unused;
    return simulation.Sample(request, unused);
  };
  const absl::Status all = sample(probes.request);
  for (int index = 0; !all.ok() && index < probes.request.points_m_size(); ++index) {
    v1::SampleRequest one;
    one.set_above_ground(true);
    *one.add_points_m() = probes.request.points_m(index);
    LW_RETURN_IF_ERROR(AtLine(probes, probes.lines[index], sample(one)));
  }
  return InFile(probes.file, all);
}

absl::StatusOr<Json> SampleProbes(Simulation& simulation, const Probes& probes) {
  v1::SampleResponse response;
  LW_RETURN_IF_ERROR(simulation.Sample(probes.request, response));
  Json sampled = Json::array();
  for (int index = 0; index < response.samples_size(); ++index) {
    const ProbeLine& probe = probes.lines[index];
    if (probes.request.cells().empty()) {
      const auto [x, y, z] = probe.place_m;
      sampled.push_back({{"x", x}, {"y", y}, {"above_ground", z}});
      if (!probe.name.empty()) sampled.back()["name"] = probe.name;
    } else {
      const auto id = static_cast<int>(probes.request.cells(index));
      sampled.push_back(
          {{"cell", id}, {"name", simulation.description().wind().graph().cells(id).name()}});
    }
    AddValues(response.samples(index), sampled.back());
  }
  return sampled;
}

void PrintProbes(const Json& probes) {
  if (probes.empty()) return;
  if (probes[0].contains("cell")) return PrintCellProbes(probes);
  if (probes[0].contains("wind")) PrintWindProbes(probes);
  if (probes[0].contains("water")) PrintWaterProbes(probes);
  for (const Json& probe : probes) {
    if (!probe.contains("volume")) continue;
    const Json& volume = probe["volume"];
    PrintOut("(%g, %g, %g) is in %s: %.2f m/s, smoke %.2f, %.0f K\n", probe.value("x", 0.0),
             probe.value("y", 0.0), probe.value("above_ground", 0.0), volume.value("name", ""),
             volume.value("speed_mps", 0.0), volume.value("smoke", 0.0),
             volume.value("temperature_k", 0.0));
  }
}

}  // namespace leeward
