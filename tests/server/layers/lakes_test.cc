// A lake's surface is the floor of the wind, and of every height above the ground.
#include "server/layers/river/lakes.h"

#include <absl/strings/str_format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "input/world_file.h"
#include "kernels/wind/projection.h"
#include "server/layers/common/places.h"
#include "server/layers/wind/settings.h"
#include "tests/scenes/water_world.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

// A dam holds a lake 24 m deep over the western half.
constexpr char kDam[] = R"(
terrain: {procedural: {kind: flat, size_m: 256}}
wind: {cell_m: 8, spin_up: false, inflow: {speed_mps: 10, from_deg: 0}}
river:
  cell_m: 4
  gates: [{name: dam, from_m: [128, -1], to_m: [128, 257], crest_m: 25}]
)";
constexpr char kLake[] = "  lakes: [{position_m: [5, 5], level_m: 24}]\n";

v1::WindSample WindAt(WetWorld& world, const Vec3d& at_m, bool above_ground = false) {
  v1::SampleRequest request;
  request.set_above_ground(above_ground);
  v1::Vec3& point = *request.add_points_m();
  point.set_x(at_m.x);
  point.set_y(at_m.y);
  point.set_z(at_m.z);
  v1::SampleResponse response;
  EXPECT_OK(world.simulation().Sample(request, response));
  return response.samples().empty() ? v1::WindSample() : response.samples(0).wind();
}

TEST(Lakes, HaveNoWindUnderThemAndWatersRoughnessOverThem) {
  WetWorld world;
  ASSERT_OK(world.Load(std::string(kDam) + kLake));
  for (const double z_m : {14.0, 23.0}) {
    EXPECT_TRUE(WindAt(world, {60, 128, z_m}).solid());
    EXPECT_EQ(WindAt(world, {60, 128, z_m}).velocity_mps().y(), 0);
  }
  EXPECT_EQ(WindAt(world, {60, 128, 2}, true).floor_m(), 24);
  EXPECT_EQ(FloorOf(*world.simulation().parts().terrain, 126, 128), 24);
  EXPECT_EQ(FloorOf(*world.simulation().parts().terrain, 130, 128), 0);
  // Both heights are under the first cells' centres, where only the log law tells them apart.
  const auto shear_at = [&](double x_m) {
    return WindAt(world, {x_m, 128, 0.5}, true).velocity_mps().y() /
           WindAt(world, {x_m, 128, 1.5}, true).velocity_mps().y();
  };
  EXPECT_NEAR(shear_at(60), LogProfile(0.5f, Surface().sea_roughness_m, 1.5f), 0.005);
  EXPECT_NEAR(shear_at(200), LogProfile(0.5f, Surface().roughness_m, 1.5f), 0.005);
}

TEST(Lakes, DragTheWindAsWaterDoes) {
  const auto speed_with = [](const std::string& terrain, const std::string& river) {
    WetWorld world;
    EXPECT_OK(world.Load("terrain: {procedural: {kind: flat, size_m: 256}" + terrain +
                         "}\nwind: {cell_m: 8, spin_up: false}\n" + river));
    EXPECT_OK(world.Run(10));
    return WindAt(world, {200, 128, 2}, true).velocity_mps().x();
  };
  const double sea_mps = speed_with(", sea_level_m: 16", "");
  EXPECT_NEAR(speed_with("", "river: {cell_m: 16, initial_level_m: 16}") / sea_mps, 1, 0.01);
  EXPECT_LT(speed_with("", "") / sea_mps, 0.9);
}

struct Flooded {
  explicit Flooded(const std::string& yaml, std::shared_ptr<const Terrain> source = nullptr)
      : world(ParseWorld(yaml, "test.yaml").value()) {
    if (!source) source = std::make_shared<Terrain>(LoadTerrain(world.terrain(), 1 << 30).value());
    terrain =
        WithLakes(world, {.terrain = source, .memory = std::make_shared<MemoryQuota>(1 << 30)})
            .value();
  }
  std::string GraphHash() const { return ReadWindSettings(world, terrain).value().GraphHash(); }

  v1::World world;
  std::shared_ptr<const Terrain> terrain;
};

TEST(Lakes, AMatchHasThoseOfItsOwnRiverAndADryOneKeepsItsBake) {
  const Flooded dry(kDam), wet(std::string(kDam) + kLake);
  EXPECT_EQ(dry.GraphHash(), "ebf4a93f9b9242eacb9cbc8e2171fce7");  // Stored bakes have this name.
  EXPECT_EQ(wet.terrain->hash, dry.terrain->hash);
  EXPECT_NE(wet.GraphHash(), dry.GraphHash());
  EXPECT_EQ(Flooded(std::string(kDam) + "  initial_level_m: -1\n").GraphHash(), dry.GraphHash());
  EXPECT_EQ(Flooded(kDam, wet.terrain).GraphHash(), dry.GraphHash());
  EXPECT_EQ(Flooded(std::string(kDam) + kLake + "  manning: 0.1\n", wet.terrain).terrain,
            wet.terrain);
}

TEST(Lakes, AFileOfDepthsRaisesTheFloor) {
  const ScratchFolder folder;
  const auto raster = [&](const char* name, const std::string& row) {
    return folder
        .Write(name, "ncols 4\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 10\n" + row + row)
        .string();
  };
  const Flooded pond(absl::StrFormat("terrain: {file: '%s'}\nriver: {initial_depth_file: '%s'}",
                                     raster("bed.asc", "1 3 5 9\n"),
                                     raster("depths.asc", "4 2 0 0\n")));
  EXPECT_EQ(pond.terrain->FloorAt(12, 10), 5);
  EXPECT_EQ(pond.terrain->FloorAt(35, 10), 9);
}

// Its wind blew through the lake. Commands had raised the weather to 14 m/s, and made a fan.
TEST(Lakes, ACheckpointFromBeforeTheyWereAFloorResumes) {
  const absl::StatusOr<Snapshot> saved =
      ReadSnapshot(SourcePath("tests/server/layers/state_format_1/lake.checkpoint"));
  ASSERT_OK(saved);
  WetWorld world;
  ASSERT_OK(world.Load(R"(
terrain: {procedural: {kind: flat, size_m: 32}}
river: {cell_m: 4, edges: closed, initial_level_m: 34}
wind: {cell_m: 4, ceiling_m: 64, levels: 1, inflow: {speed_mps: 8}}
volumes:
  - {name: smoke, position_m: [8, 8, 1], above_ground: true, size_m: [4, 4, 4], cell_m: 0.5, gas: {}}
deformables:
  - name: flag
    position_m: [24, 8, 5]
    above_ground: true
    cloth: {grid: {width_m: 0.4, height_m: 0.3}}
    pins: [{name: pole, side: left}]
)",
                       saved->header.time_s(), &*saved));
  // What the server that wrote it samples in the fan's jet.
  EXPECT_NEAR(WindAt(world, {16, 22, 50}).velocity_mps().y(), 10.49, 0.01);
  EXPECT_TRUE(WindAt(world, {16, 16, 10}).solid());
  EXPECT_NEAR(world.layer("river").Audit().current, 34816, 1e-3);

  ASSERT_OK(world.Run(2));
  EXPECT_GT(WindAt(world, {16, 22, 50}).velocity_mps().y(), 5);
  EXPECT_NEAR(WindAt(world, {2, 2, 10}, true).velocity_mps().x(), 14, 0.5);
  const LayerLedger ledger = world.layer("wind").Audit();
  EXPECT_NEAR((ledger.initial + ledger.injected - ledger.drained) / ledger.current, 1, 1e-5);
  const v1::SampleResponse things = world.Look({16, 16, 50});
  EXPECT_EQ(things.volumes_size(), 1);
  EXPECT_EQ(things.deformables_size(), 1);
}

}  // namespace
}  // namespace leeward::testing
