#include "tests/scenes/water_world.h"

#include <google/protobuf/text_format.h>

#include "client/cache/frame_check.h"
#include "input/world_file.h"
#include "kernels/device/device.h"
#include "kernels/status.h"
#include "server/layers/river/lakes.h"
#include "server/layers/table.h"
#include "server/world/resume.h"

namespace leeward::testing {

absl::Status WetWorld::Load(const std::string& yaml, double time_s, const Snapshot* saved) {
  LW_ASSIGN_OR_RETURN(v1::World description, ParseWorld(yaml, "test.yaml"));
  description.set_name("test");
  LW_RETURN_IF_ERROR(CheckWorld(description));
  LW_ASSIGN_OR_RETURN(Terrain terrain, LoadTerrain(description.terrain(), int64_t{1} << 30));
  LayerContext context{std::make_shared<const Terrain>(std::move(terrain)),
                       OpenCpuDevice(1),
                       {},
                       std::make_shared<MemoryQuota>(max_memory_bytes)};
  LW_ASSIGN_OR_RETURN(context.terrain, WithLakes(description, context));
  context.saved = saved != nullptr ? &saved->header : nullptr;
  WorldParts parts{context.terrain};
  parts.scene = context.scene = std::make_shared<Scene>(most_things);
  LW_ASSIGN_OR_RETURN(parts.layers, CreateLayers(description, context));
  if (saved != nullptr) LW_RETURN_IF_ERROR(Resume(*saved, description, parts));
  simulation_ = std::make_unique<Simulation>(description, std::move(parts), time_s);
  return absl::OkStatus();
}

Layer& WetWorld::layer(const std::string& name) {
  const auto& layers = simulation_->info().layers();
  return *simulation_->parts().layers.at(std::ranges::find(layers, name, &v1::LayerInfo::name) -
                                         layers.begin());
}

absl::Status WetWorld::Apply(const std::string& batch, const Sender& sender) {
  v1::CommandBatch parsed;
  if (!google::protobuf::TextFormat::ParseFromString(batch, &parsed))
    return absl::InternalError("not a batch: " + batch);
  const std::vector<const v1::Command*> commands(parsed.mutable_commands()->pointer_begin(),
                                                 parsed.mutable_commands()->pointer_end());
  return ApplyCommands(*simulation_->parts().scene, simulation_->parts().layers, sender, commands)
      .status();
}

absl::Status WetWorld::Run(double seconds) {
  for (int64_t tick = std::llround(seconds / simulation_->info().tick_s()); tick > 0; --tick) {
    LW_RETURN_IF_ERROR(simulation_->Step());
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::PointSample> WetWorld::Sample(double x_m, double y_m,
                                                 std::optional<double> time_s) {
  v1::SampleRequest request;
  request.set_water_only(true);
  request.add_points_m()->set_x(x_m);
  request.mutable_points_m(0)->set_y(y_m);
  if (time_s) request.set_time_s(*time_s);
  v1::SampleResponse response;
  LW_RETURN_IF_ERROR(simulation_->Sample(request, response));
  return response.samples(0);
}

v1::SampleResponse WetWorld::Look(const Vec3d& at_m) {
  v1::SampleRequest request;
  request.set_volumes(true);
  request.set_surfaces(true);
  request.set_deformables(true);
  request.set_bodies(true);
  SetVector(at_m, request.add_points_m());
  v1::SampleResponse response;
  if (const absl::Status status = simulation_->Sample(request, response); !status.ok())
    throw std::runtime_error(status.ToString());
  return response;
}

Snapshot WetWorld::Save() {
  simulation_->TakeSnapshot();
  return simulation_->snapshot();
}

std::string GridOf(const Vec2d& size_m, double cell_m,
                   const std::function<double(double, double)>& height) {
  const int columns = static_cast<int>(size_m.x / cell_m),
            rows = static_cast<int>(size_m.y / cell_m);
  std::string grid = absl::StrFormat("ncols %d\nnrows %d\nxllcorner 0\nyllcorner 0\ncellsize %g\n",
                                     columns, rows, cell_m);
  for (int row = rows - 1; row >= 0; --row) {
    for (int column = 0; column < columns; ++column)
      absl::StrAppendFormat(&grid, "%g ", height((column + 0.5) * cell_m, (row + 0.5) * cell_m));
  }
  return grid;
}

WaterClient::WaterClient(WetWorld& world, const Vec2d& place_m, double reach_m, bool thin)
    : world_(world) {
  water_.maker().set_on(!thin);
  for (const v1::LayerInfo& info : world.simulation().info().layers()) {
    if (info.has_wind() || info.has_bodies() || (info.has_swell() && !thin)) continue;
    const TileSource& source = world.layer(info.name()).tiles();
    const TileLayout& layout = source.layout();
    const auto add = [&](int level, const Vec3i& place) {
      tiles_.push_back(
          {{static_cast<int>(info.index()), level, place}, source.MakeTile(level, place)});
    };
    const auto tile = [&](int axis, double at_m) {
      return static_cast<int>(Clamp((at_m - layout.origin_m[axis]) / (kTileSide * layout.cell_m),
                                    0.0, layout.Tiles(0)[axis] - 1.0));
    };
    for (int y = tile(1, place_m.y - reach_m); y <= tile(1, place_m.y + reach_m); ++y) {
      for (int x = tile(0, place_m.x - reach_m); x <= tile(0, place_m.x + reach_m); ++x)
        add(0, {x, y, 0});
    }
    if (layout.levels > 1) add(layout.levels - 1, {});
  }
}

absl::Status WaterClient::Receive() {
  const Simulation& simulation = world_.simulation();
  frame_.Clear();
  frame_.set_epoch(simulation.info().epoch());
  frame_.set_tick(simulation.tick());
  frame_.set_time_s(world_.time_s());
  if (!std::exchange(greeted_, true)) *frame_.mutable_world() = simulation.info();
  for (const auto& [key, tile] : tiles_) {
    Tile* const one = tile.get();
    simulation.parts().layers[key.layer]->tiles().Capture({&one, 1});
    const TileVersion held = tile->version();
    if (!tile->Update(simulation.tick())) continue;
    v1::TileUpdate& update = *frame_.add_tiles();
    update.set_key(key.Pack());
    update.set_span(tile->After(held) != 0 ? simulation.tick() - held : 0);
    update.set_payload(update.span() != 0 ? tile->EncodeDifference(held, simulation.tick())
                                          : tile->EncodeWhole());
  }
  // Its own clock is the world's.
  LW_RETURN_IF_ERROR(wind_.Apply(frame_, world_.time_s()));
  LW_RETURN_IF_ERROR(water_.Apply(frame_, wind_, world_.time_s()));
  water_.maker().Refresh(world_.time_s());
  return absl::OkStatus();
}

}  // namespace leeward::testing
