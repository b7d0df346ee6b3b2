#include "server/cli/probes.h"

#include <cmath>

#include "kernels/codec/cell_names.h"
#include "kernels/status.h"
#include "server/assets/probe_file.h"
#include "server/cli/loader.h"

namespace leeward {
namespace {

using Json = nlohmann::ordered_json;

absl::StatusOr<v1::SampleRequest> ReadCellProbes(const std::filesystem::path& file,
                                                 const v1::Graph& graph) {
  LW_ASSIGN_OR_RETURN(const std::vector<std::string> cells, ReadCellProbeFile(file));
  CellNames names(graph.cells_size());
  for (int id = 0; id < graph.cells_size(); ++id) names.Add(graph.cells(id).name(), id);
  v1::SampleRequest request;
  for (const std::string& cell : cells) {
    const absl::StatusOr<int> id = names.FindNameOrId(cell);
    LW_RETURN_IF_ERROR(InFile(file, id.status()));
    request.add_cells(*id);
  }
  return request;
}

Json Listed(const v1::Vec3& v) { return {v.x(), v.y(), v.z()}; }

Json Moving(const v1::Vec3& velocity) {
  return {{"velocity", Listed(velocity)},
          {"speed_mps", std::hypot(velocity.x(), velocity.y(), velocity.z())}};
}

void AddValues(const v1::PointSample& sample, Json& probe) {
  if (sample.has_wind()) {
    Json& wind = probe["wind"] = Moving(sample.wind().velocity_mps());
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
  absl::PrintF("%6s %-20s %8s %8s %8s %9s\n", "cell", "name", "x", "y", "z", "speed_mps");
  for (const Json& probe : probes) {
    const std::vector<double> velocity = probe["wind"]["velocity"];
    absl::PrintF("%6d %-20s %8.2f %8.2f %8.2f %9.2f\n", probe.value("cell", 0),
                 probe.value("name", ""), velocity[0], velocity[1], velocity[2],
                 probe["wind"].value("speed_mps", 0.0));
  }
}

void PrintWindProbes(const Json& probes) {
  absl::PrintF("%10s %10s %12s %8s %8s %8s %9s\n", "x", "y", "above_ground", "east", "north", "up",
               "speed_mps");
  for (const Json& probe : probes) {
    const std::vector<double> velocity = probe["wind"]["velocity"];
    absl::PrintF("%10.1f %10.1f %12.1f %8.2f %8.2f %8.2f %9.2f\n", probe.value("x", 0.0),
                 probe.value("y", 0.0), probe.value("above_ground", 0.0), velocity[0], velocity[1],
                 velocity[2], probe["wind"].value("speed_mps", 0.0));
  }
}

void PrintWaterProbes(const Json& probes) {
  absl::PrintF("%10s %10s %6s %9s %8s %8s %8s\n", "x", "y", "water", "height_m", "depth_m", "east",
               "north");
  for (const Json& probe : probes) {
    const Json& water = probe["water"];
    const std::vector<double> velocity = water["velocity"];
    absl::PrintF("%10.1f %10.1f %6s %9.3f %8.3f %8.2f %8.2f\n", probe.value("x", 0.0),
                 probe.value("y", 0.0), water.value("kind", ""), water.value("height_m", 0.0),
                 water.value("depth_m", 0.0), velocity[0], velocity[1]);
  }
}

}  // namespace

absl::StatusOr<v1::SampleRequest> ReadProbes(const std::filesystem::path& file,
                                             const v1::World& world) {
  v1::SampleRequest request;
  if (file.empty()) return request;
  if (world.wind().has_graph()) return ReadCellProbes(file, world.wind().graph());
  LW_ASSIGN_OR_RETURN(const std::vector<Vec3d> places, ReadProbeFile(file));
  request.set_above_ground(true);
  for (const Vec3d& place : places) {
    v1::Vec3& point = *request.add_points_m();
    point.set_x(place.x);
    point.set_y(place.y);
    point.set_z(place.z);
  }
  return request;
}

absl::StatusOr<Json> SampleProbes(Simulation& simulation, const v1::SampleRequest& request) {
  v1::SampleResponse response;
  LW_RETURN_IF_ERROR(simulation.Sample(request, response));
  Json probes = Json::array();
  for (int index = 0; index < response.samples_size(); ++index) {
    if (request.cells().empty()) {
      const v1::Vec3& point = request.points_m(index);
      probes.push_back({{"x", point.x()}, {"y", point.y()}, {"above_ground", point.z()}});
    } else {
      const auto id = static_cast<int>(request.cells(index));
      probes.push_back(
          {{"cell", id}, {"name", simulation.description().wind().graph().cells(id).name()}});
    }
    AddValues(response.samples(index), probes.back());
  }
  return probes;
}

void PrintProbes(const Json& probes) {
  if (probes.empty()) return;
  if (probes[0].contains("cell")) return PrintCellProbes(probes);
  if (probes[0].contains("wind")) PrintWindProbes(probes);
  if (probes[0].contains("water")) PrintWaterProbes(probes);
  for (const Json& probe : probes) {
    if (!probe.contains("volume")) continue;
    const Json& volume = probe["volume"];
    absl::PrintF("(%g, %g, %g) is in %s: %.2f m/s, smoke %.2f, %.0f K\n", probe.value("x", 0.0),
                 probe.value("y", 0.0), probe.value("above_ground", 0.0), volume.value("name", ""),
                 volume.value("speed_mps", 0.0), volume.value("smoke", 0.0),
                 volume.value("temperature_k", 0.0));
  }
}

}  // namespace leeward
