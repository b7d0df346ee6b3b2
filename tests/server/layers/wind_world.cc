#include "tests/server/layers/wind_world.h"

#include <cmath>

#include <google/protobuf/text_format.h>

#include "input/world_file.h"
#include "kernels/device/device.h"
#include "kernels/status.h"
#include "server/assets/terrain.h"
#include "tests/support/status.h"

namespace leeward::testing {

absl::Status WindWorld::Load(const std::string& yaml) {
  layer.reset();
  warnings.clear();
  stages.clear();
  tick = 0;
  LW_ASSIGN_OR_RETURN(const v1::World world, ParseWorld(yaml, "test.yaml"));
  Terrain terrain;
  if (!world.wind().has_graph()) {
    LW_ASSIGN_OR_RETURN(terrain, LoadTerrain(world.terrain(), int64_t{1} << 30));
  }
  LayerContext filled = context;
  filled.scene = scene = std::make_shared<Scene>(most_things);
  filled.terrain = std::make_shared<const Terrain>(std::move(terrain));
  filled.device = context.device ? context.device : OpenCpuDevice(0);
  filled.warn = [&](const std::string& warning) { warnings.push_back(warning); };
  filled.progress = [&](const std::string& stage, double share) {
    if (stages.empty() || stages.back() != stage) stages.push_back(stage);
    return context.progress(stage, share);
  };
  LW_ASSIGN_OR_RETURN(auto layers, CreateLayers(world, filled));
  layer = std::move(layers.front());
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> ApplyText(Scene& scene,
                                                   std::span<const std::unique_ptr<Layer>> layers,
                                                   const Sender& sender, const std::string& batch) {
  v1::CommandBatch parsed;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(batch, &parsed)) << batch;
  const std::vector<const v1::Command*> commands(parsed.mutable_commands()->pointer_begin(),
                                                 parsed.mutable_commands()->pointer_end());
  return ApplyCommands(scene, layers, sender, commands);
}

void WindWorld::Run(double seconds) {
  for (const uint64_t end = tick + std::llround(seconds / kTickS); tick < end;) {
    ASSERT_OK(AdvanceTo((tick + 1) * kTickS));
  }
}

absl::Status WindWorld::AdvanceTo(double time_s, Deadline deadline) {
  return layer->Advance(BeginTick(*scene, {&layer, 1}, Fields(), {++tick, time_s}), deadline);
}

absl::StatusOr<v1::WindSample> WindWorld::SampleAboveGround(const Vec3d& place_m) {
  v1::SampleRequest request;
  request.set_above_ground(true);
  v1::Vec3& point = *request.add_points_m();
  point.set_x(place_m.x);
  point.set_y(place_m.y);
  point.set_z(place_m.z);
  v1::SampleResponse response;
  response.add_samples();
  LW_RETURN_IF_ERROR(layer->Sample(request, response));
  return response.samples(0).wind();
}

Vec3d WindWorld::VelocityAboveGround(const Vec3d& place_m) {
  const v1::Vec3 velocity = SampleAboveGround(place_m).value().velocity_mps();
  return {velocity.x(), velocity.y(), velocity.z()};
}

}  // namespace leeward::testing
