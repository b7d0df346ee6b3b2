#include "server/cli/field_export.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

#include "kernels/status.h"
#include "server/cli/console.h"
#include "server/cli/readings.h"
#include "server/layers/common/vtk_file.h"
#include "server/stream/vectors.h"

namespace leeward {
namespace {

// Beyond these a grid's points are whole multiples of a cell apart.
constexpr double kMostWindPoints = 1 << 21, kMostRiverPoints = 1 << 22;
constexpr int kSamplesAtOnce = 1 << 14;
constexpr double kMapHeightM = 10;

int CountOf(const ExportGrid& grid) { return grid.points.x * grid.points.y * grid.points.z; }

Vec3d PointOf(const ExportGrid& grid, int index) {
  const int row = index / grid.points.x;
  const Vec3i at{index % grid.points.x, row % grid.points.y, row / grid.points.y};
  return grid.corner_m + (Cast<double>(at) + Vec3d{0.5, 0.5, 0.5}) * grid.spacing_m;
}

double TopOf(const v1::TileLayout& tiles) {
  return tiles.origin_m().z() + tiles.cells_z() * tiles.cell_m();
}

// The cells whose middles lie in the box. A box with no height gets one layer.
ExportGrid FitGrid(const Vec3d& corner_m, const Vec3d& size_m, double cell_m, double most_points) {
  for (int stride = 1;; ++stride) {
    const double spacing_m = stride * cell_m;
    Vec3d points, shift_m;
    for (int axis = 0; axis < 3; ++axis) {
      points[axis] = std::floor(size_m[axis] / spacing_m + 0.499);
      if (points[axis] >= 1) continue;
      points[axis] = 1;
      shift_m[axis] = (size_m[axis] - spacing_m) / 2;
    }
    if (points.x * points.y * points.z <= most_points)
      return {corner_m + shift_m, spacing_m, Cast<int>(points)};
  }
}

ExportGrid PlanGrid(const v1::LayerInfo& layer, const Terrain& terrain) {
  const Vec3d corner_m{terrain.origin_m.x, terrain.origin_m.y, 0};
  const Vec3d size_m{terrain.size_m.x, terrain.size_m.y, 0};
  if (layer.has_river())
    return FitGrid(corner_m, size_m, layer.river().spacing_m(), kMostRiverPoints);
  const v1::TileLayout& tiles = layer.tiles();
  const double low_m = tiles.origin_m().z();
  return FitGrid(corner_m + Vec3d{0, 0, low_m}, size_m + Vec3d{0, 0, TopOf(tiles) - low_m},
                 std::ldexp(tiles.cell_m(), static_cast<int>(tiles.ground_level())),
                 kMostWindPoints);
}

// One layer's files at one time.
struct Frame {
  Simulation& simulation;
  const v1::LayerInfo& layer;
  const ExportGrid& grid;
  std::string stem;
  int number;

  // Calls `use` for each of `count` points, in order. It asks only its own layer.
  absl::Status Sample(int count, bool above_ground, const std::function<Vec3d(int)>& point_m,
                      const std::function<void(const v1::PointSample&)>& use) const {
    for (int first = 0; first < count; first += kSamplesAtOnce) {
      if (StopRequested()) return absl::CancelledError("the export was interrupted");
      v1::SampleRequest request;
      v1::SampleResponse response;
      request.set_above_ground(above_ground);
      response.set_tick(simulation.tick());
      response.set_time_s(simulation.info().start_time_s() + simulation.elapsed_s());
      for (int index = first; index < std::min(first + kSamplesAtOnce, count); ++index) {
        Assign(point_m(index), *request.add_points_m());
        response.add_samples();
      }
      LW_RETURN_IF_ERROR(simulation.parts().layers[layer.index()]->Sample(request, response));
      std::ranges::for_each(response.samples(), use);
    }
    return absl::OkStatus();
  }

  absl::Status SampleGrid(const std::function<void(const v1::PointSample&)>& use) const {
    return Sample(CountOf(grid), false, [&](int index) { return PointOf(grid, index); }, use);
  }

  VtkFile NewVtk() const {
    return {absl::StrFormat("Leeward %s at %.12g s", layer.name(), simulation.elapsed_s()),
            grid.points, PointOf(grid, 0), grid.spacing_m};
  }

  absl::Status WriteVtk(const VtkFile& file) const {
    return WriteExport(absl::StrFormat("%s_%04d.vtk", stem, number), file.bytes());
  }

  // The values start in the south, and the file in the north. NaN is no data.
  absl::Status WriteMap(const char* name, std::span<const float> values) const {
    std::string text = absl::StrFormat(
        "ncols %d\nnrows %d\nxllcorner %.12g\nyllcorner %.12g\ncellsize %.12g\nNODATA_value "
        "-9999\n",
        grid.points.x, grid.points.y, grid.corner_m.x, grid.corner_m.y, grid.spacing_m);
    for (int row = grid.points.y - 1; row >= 0; --row) {
      for (const float value : values.subspan(row * grid.points.x, grid.points.x))
        absl::StrAppendFormat(&text, "%.7g ", std::isnan(value) ? -9999 : value);
      text.back() = '\n';
    }
    return WriteExport(absl::StrFormat("%s_%s_%04d.asc", stem, name, number), text);
  }
};

// `floors_m` has the wind's floor under each column.
absl::Status WriteWindMaps(const Frame& frame, std::span<const double> floors_m) {
  const double highest_floor_m =
      TopOf(frame.layer.tiles()) - frame.layer.tiles().cell_m() / 2 - kMapHeightM;
  const auto point_m = [&](int column) {
    const Vec3d at_m = PointOf(frame.grid, column);
    return Vec3d{at_m.x, at_m.y, floors_m[column] <= highest_floor_m ? kMapHeightM : 0};
  };
  std::vector<float> speeds_mps, from_deg, gusts_mps;
  LW_RETURN_IF_ERROR(frame.Sample(floors_m.size(), true, point_m, [&](const v1::PointSample& at) {
    const v1::WindSample& wind = at.wind();
    const bool air = !wind.solid() && floors_m[speeds_mps.size()] <= highest_floor_m;
    speeds_mps.push_back(air ? Length(VectorOf(wind.velocity_mps())) : kNoReading);
    from_deg.push_back(air ? FromDegrees(wind) : kNoReading);
    gusts_mps.push_back(air ? DeviationsOf(wind).along_mps : kNoReading);
  }));
  LW_RETURN_IF_ERROR(frame.WriteMap("speed_mps", speeds_mps));
  LW_RETURN_IF_ERROR(frame.WriteMap("from_deg", from_deg));
  return frame.WriteMap("gust_sd_along_mps", gusts_mps);
}

absl::Status WriteWind(const Frame& frame) {
  std::vector<Vec3f> velocities_mps, gusts_mps;
  std::vector<float> densities, air;
  std::vector<double> floors_m;
  LW_RETURN_IF_ERROR(frame.SampleGrid([&](const v1::PointSample& sample) {
    const v1::WindSample& wind = sample.wind();
    velocities_mps.push_back(Cast<float>(VectorOf(wind.velocity_mps())));
    gusts_mps.push_back(Cast<float>(DeviationsOf(wind).axes_mps));
    densities.push_back(wind.density());
    air.push_back(wind.solid() ? 0 : 1);
    if (std::ssize(floors_m) < frame.grid.points.x * frame.grid.points.y)
      floors_m.push_back(wind.floor_m());
  }));
  VtkFile file = frame.NewVtk();
  file.AddScalars("air", air);
  file.AddScalars("density", densities);
  file.AddVectors("velocity_mps", velocities_mps);
  file.AddVectors("gust_sd_mps", gusts_mps);
  LW_RETURN_IF_ERROR(frame.WriteVtk(file));
  return WriteWindMaps(frame, floors_m);
}

absl::Status WriteRiver(const Frame& frame) {
  std::vector<Vec3f> velocities_mps;
  std::vector<float> depths_m, beds_m, levels_m, wet_levels_m, speeds_mps;
  LW_RETURN_IF_ERROR(frame.SampleGrid([&](const v1::PointSample& sample) {
    const v1::RiverSample& river = sample.river();
    const bool wet = sample.water().kind() != v1::WaterSample::KIND_UNSPECIFIED;
    velocities_mps.push_back(Cast<float>(VectorOf(river.velocity_mps())));
    depths_m.push_back(river.depth_m());
    beds_m.push_back(river.bed_m());
    levels_m.push_back(river.bed_m() + river.depth_m());
    wet_levels_m.push_back(wet ? levels_m.back() : kNoReading);
    speeds_mps.push_back(wet ? Length(velocities_mps.back()) : kNoReading);
  }));
  VtkFile file = frame.NewVtk();
  file.AddScalars("depth_m", depths_m);
  file.AddScalars("bed_m", beds_m);
  file.AddScalars("level_m", levels_m);
  file.AddVectors("velocity_mps", velocities_mps);
  LW_RETURN_IF_ERROR(frame.WriteVtk(file));
  LW_RETURN_IF_ERROR(frame.WriteMap("depth_m", depths_m));
  LW_RETURN_IF_ERROR(frame.WriteMap("level_m", wet_levels_m));
  return frame.WriteMap("speed_mps", speeds_mps);
}

}  // namespace

FieldExport::FieldExport(Simulation& simulation, const std::filesystem::path& folder)
    : simulation_(simulation) {
  const auto& volumes = simulation.description().volumes();
  for (const v1::LayerInfo& layer : simulation.info().layers()) {
    if (!layer.has_wind() && !layer.has_river()) continue;
    std::string name = layer.name();
    // A volume's files have its name too.
    while (std::ranges::count(volumes, name, &v1::Volume::name) > 0) name += "_layer";
    fields_.push_back({&layer, folder / name, PlanGrid(layer, *simulation.parts().terrain)});
  }
}

absl::Status FieldExport::Write(int number) {
  for (const auto& [layer, stem, grid] : fields_) {
    const Frame frame{simulation_, *layer, grid, stem, number};
    LW_RETURN_IF_ERROR(layer->has_wind() ? WriteWind(frame) : WriteRiver(frame));
  }
  ++frames_;
  return absl::OkStatus();
}

Json FieldExport::Describe() const {
  Json fields = Json::array();
  for (const auto& [layer, stem, grid] : fields_) {
    fields.push_back({{"layer", layer->name()},
                      {"files", stem + "_*"},
                      {"frames", frames_},
                      {"points", {grid.points.x, grid.points.y, grid.points.z}},
                      {"spacing_m", grid.spacing_m}});
  }
  return fields;
}

}  // namespace leeward
