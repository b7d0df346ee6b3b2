// `leeward export`: samples a server or a recording on a grid, and writes a flow map or a volume.
#include <cstring>
#include <fstream>

#include <absl/strings/match.h>

#include "client/cache/sampler.h"
#include "client/cli/flow_files.h"
#include "client/cli/json.h"
#include "client/cli/service.h"
#include "client/recording/playback.h"
#include "client/water/water_sampler.h"
#include "kernels/status.h"
#include "kernels/text.h"

namespace leeward::cli {
namespace {

constexpr double kMostSamples = 1 << 24;
constexpr double kUsualMapSide = 1024, kUsualVolumeSide = 128;
constexpr size_t kBatch = 1 << 16;

struct Source {
  v1::WorldInfo world;
  std::function<absl::Status(std::span<const Vec3d>, std::vector<FlowSample>&)> append;
};

// A WindSample or a RiverSample.
template <class Message>
absl::StatusOr<Flowf> FlowOf(const Message& sample, double density) {
  Flowf flow{.velocity = Cast<float>(ToVector(sample.velocity_mps())),
             .density = static_cast<float>(density)};
  if (sample.twist_accel_size() == 8)
    flow.twist = {sample.twist_accel(1), sample.twist_accel(2), sample.twist_accel(3)};
  if (sample.intensity_size() == kShCount) std::ranges::copy(sample.intensity(), flow.intensity.c);
  if (!IsFinite(flow.velocity)) return absl::DataLossError("the server's flow is not finite");
  return flow;
}

absl::StatusOr<Source> OpenServer(const CommonOptions& common, bool river, bool above_ground) {
  const Service service(common);
  LW_ASSIGN_OR_RETURN(const auto world, service.Describe());
  const auto append = [=](std::span<const Vec3d> points_m,
                          std::vector<FlowSample>& samples) -> absl::Status {
    LW_ASSIGN_OR_RETURN(const auto response, river ? service.SampleWater(points_m)
                                                   : service.Sample(points_m, above_ground));
    for (const v1::PointSample& at : response.samples()) {
      LW_ASSIGN_OR_RETURN(const Flowf flow, river ? FlowOf(at.river(), at.river().depth_m())
                                                  : FlowOf(at.wind(), at.wind().density()));
      samples.push_back({flow, river ? flow.density > 0 : !at.wind().solid()});
    }
    return absl::OkStatus();
  };
  return Source{world.info(), append};
}

absl::StatusOr<Source> OpenRecording(const ExportOptions& options, bool river, bool above_ground) {
  LW_ASSIGN_OR_RETURN(RecordingReader file, RecordingReader::Open(options.recording));
  const auto session = std::make_shared<Session>(ClientOptions{});
  Playback playback(std::move(file), *session);
  LW_RETURN_IF_ERROR(playback.Seek(options.position_s));
  playback.FinishSeeking();
  const ClientStats stats = session->Stats(LocalSeconds());
  if (!session->world()) return stats.last_error;
  if (!stats.last_error.ok()) PrintErr("leeward: %s\n", stats.last_error.message());
  const double time_s = stats.cache.frame_time_s;
  const auto append = [=](std::span<const Vec3d> points_m, std::vector<FlowSample>& samples) {
    const Sampler wind(session->cache(), {.time_s = time_s, .above_ground = above_ground});
    WaterSampler water(session->water(), time_s);
    for (const Vec3d& point_m : points_m) {
      SampleInfo info;
      const Flowf flow = river ? water.At(point_m.x, point_m.y).river : wind.FlowAt(point_m, info);
      samples.push_back({flow, river ? flow.density > 0 : info.source != SampleSource::kSolid});
    }
    return absl::OkStatus();
  };
  return Source{*session->world(), append};
}

absl::StatusOr<v1::LayerInfo> LayerOf(const v1::WorldInfo& world, bool river) {
  if (!river) return TerrainWindOf(world, "export");
  LW_RETURN_IF_ERROR(CheckWorld(world));
  const auto layer = std::ranges::find_if(world.layers(), &v1::LayerInfo::has_river);
  if (layer != world.layers().end()) return *layer;
  return Invalid("world '%s' has no river; leave --layer out, for its wind", world.name());
}

// The cells lie inside the area, and begin at its south-west corner.
absl::StatusOr<FlowGrid> PlanGrid(const v1::WorldInfo& world, const ExportOptions& options,
                                  bool river, bool volume) {
  LW_ASSIGN_OR_RETURN(const v1::LayerInfo layer, LayerOf(world, river));
  Vec3d low_m = ToVector(world.terrain().min_m()), high_m = ToVector(world.terrain().max_m());
  if (options.area_m) {
    const auto [west, south, east, north] = *options.area_m;
    if (!(west >= low_m.x && south >= low_m.y && east <= high_m.x && north <= high_m.y &&
          west < east && south < north)) {
      return Invalid("--area must be west, south, east and north, within %.10g,%.10g,%.10g,%.10g",
                     low_m.x, low_m.y, high_m.x, high_m.y);
    }
    low_m = {west, south};
    high_m = {east, north};
  }
  const double side_m = std::max(high_m.x - low_m.x, high_m.y - low_m.y);
  const double spacing_m = options.spacing_m.value_or(
      std::max(GroundCellM(layer), side_m / (volume ? kUsualVolumeSide : kUsualMapSide)));
  const v1::TileLayout& tiles = layer.tiles();
  low_m.z = volume ? tiles.origin_m().z() : options.above_ground_m.value_or(10) - spacing_m / 2;
  high_m.z = low_m.z + (volume ? tiles.cells_z() * tiles.cell_m() : spacing_m);
  Vec3d cells;
  for (int axis = 0; axis < 3; ++axis)
    cells[axis] = std::floor((high_m[axis] - low_m[axis]) / spacing_m + 1e-6);
  if (const double count = cells.x * cells.y * cells.z; !(count >= 1 && count <= kMostSamples)) {
    return Invalid(
        "a spacing of %g m gives %.0f x %.0f x %.0f samples; give a --spacing or an "
        "--area that makes 1 to %.0f in all",
        spacing_m, cells.x, cells.y, cells.z, kMostSamples);
  }
  return FlowGrid{low_m, spacing_m, Cast<int>(cells)};
}

absl::Status Fill(const Source& source, FlowGrid& grid) {
  const int count = grid.cells.x * grid.cells.y * grid.cells.z;
  grid.samples.reserve(count);
  std::vector<Vec3d> points_m;
  for (int i = 0; i < count; ++i) {
    const int row = i / grid.cells.x;
    const Vec3i cell{i % grid.cells.x, row % grid.cells.y, row / grid.cells.y};
    points_m.push_back(grid.corner_m +
                       (Cast<double>(cell) + Vec3d{0.5, 0.5, 0.5}) * grid.spacing_m);
    if (points_m.size() < kBatch && i + 1 < count) continue;
    LW_RETURN_IF_ERROR(source.append(points_m, grid.samples));
    points_m.clear();
  }
  return absl::OkStatus();
}

double FastestComponent(const FlowGrid& grid) {
  float fastest = 0;
  for (const auto& [flow, present] : grid.samples)
    fastest = std::max({fastest, Abs(flow.velocity.x), Abs(flow.velocity.y), Abs(flow.velocity.z)});
  return fastest;
}

}  // namespace

absl::Status RunExport(const CommonOptions& common, const ExportOptions& options) {
  const bool png = absl::EndsWithIgnoreCase(options.path, ".png"), river = options.layer == "river";
  const bool volume = !png && !river && !options.above_ground_m;
  LW_ASSIGN_OR_RETURN(const Source source, options.recording.empty()
                                               ? OpenServer(common, river, !volume)
                                               : OpenRecording(options, river, !volume));
  LW_ASSIGN_OR_RETURN(FlowGrid grid, PlanGrid(source.world, options, river, volume));
  LW_RETURN_IF_ERROR(Fill(source, grid));

  const double fastest_mps = FastestComponent(grid);
  const double scale_mps = options.scale_mps.value_or(std::max(std::ceil(fastest_mps), 1.0));
  if (png && fastest_mps > scale_mps)
    PrintErr("leeward: --scale clips speeds of up to %.3g m/s\n", fastest_mps);
  LW_ASSIGN_OR_RETURN(const std::string bytes,
                      png ? EncodeFlowMap(grid, scale_mps, options.bits, options.green == "south")
                          : EncodeVtk(grid, river));
  if (!(std::ofstream(options.path, std::ios::binary) << bytes << std::flush))
    return Invalid("--out %s cannot be written: %s", options.path, std::strerror(errno));
  if (common.json) {
    Json report = {{"file", options.path},
                   {"cells", {grid.cells.x, grid.cells.y, grid.cells.z}},
                   {"corner_m", ToJson(grid.corner_m)},
                   {"spacing_m", grid.spacing_m}};
    if (png) report["scale_mps"] = scale_mps;
    PrintJson(report);
  } else {
    PrintOut("Wrote %s: %d x %d x %d samples, %g m apart, from (%.10g, %.10g)%s.\n", options.path,
             grid.cells.x, grid.cells.y, grid.cells.z, grid.spacing_m, grid.corner_m.x,
             grid.corner_m.y, png ? absl::StrFormat("; full scale is %g m/s", scale_mps) : "");
  }
  return absl::OkStatus();
}

}  // namespace leeward::cli
