// Bodies over real sockets: their meshes, their rate, and who is sent what of them.
#include <absl/strings/str_format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "kernels/bodies/wire.h"
#include "tests/end_to_end/service_caller.h"
#include "tests/support/server_process.h"

namespace leeward::testing {
namespace {

constexpr char kCalmSea[] = R"(
terrain: {procedural: {kind: flat, size_m: 2000}, sea_level_m: 30}
wind: {cell_m: 200, spin_up: false, inflow: {speed_mps: 0}}
ocean: {resolution: 64}
)";
// Its volume is 4/3.
constexpr char kOctahedron[] =
    "v 1 0 0\nv -1 0 0\nv 0 1 0\nv 0 -1 0\nv 0 0 1\nv 0 0 -1\n"
    "f 1 3 5\nf 3 2 5\nf 2 4 5\nf 4 1 5\nf 3 1 6\nf 2 3 6\nf 4 2 6\nf 1 4 6\n";

class ServiceBodies : public ::testing::Test {
 protected:
  static std::string Buoy(const std::string& name,
                          const std::string& form = "shape {sphere {radius_m: 1}}") {
    return absl::StrFormat("set_body {name: '%s' position_m {x: 100 y: 100 z: 10} parts {%s}}",
                           name, form);
  }
  absl::Status Apply(const std::vector<std::string>& actions) {
    std::string batch;
    for (const std::string& action : actions)
      absl::StrAppendFormat(&batch, "commands {id: %d %s}", ++last_id, action);
    return Call(server.address(), &Stub::ApplyCommands, "owner: 'ann' batch {" + batch + "}")
        .status();
  }
  v1::SampleResponse Report() const {
    return Call(server.address(), &Stub::Sample, "bodies: true").value();
  }

  // The levels of the bodies' tiles that a stream holds after a second.
  static std::multiset<int> LevelsOf(Player& player) {
    EXPECT_TRUE(player.ReadFrames(10));
    std::multiset<int> levels;
    for (const auto& [key, tile] : player.tiles) levels.insert(TileKey::Unpack(key).level);
    return levels;
  }

  ServerProcess server{
      kCalmSea,
      {"--assets", "{folder}", "--max-emitters-per-owner", "200", "--max-sample-points", "999"}};
  int last_id = 0;
};

TEST_F(ServiceBodies, AMeshFloatsByItsVolumeAndABadOneChangesNothing) {
  server.folder().Write("buoy.obj", kOctahedron);
  server.folder().Write("sheet.obj", "v 0 0 0\nv 1 0 0\nv 0 1 1\nf 1 2 3\n");
  EXPECT_THAT(Apply({Buoy("good"), Buoy("b", "mesh {file: 'none.obj'}")}),
              FailsWith("\"none.obj\" is not a file"));
  EXPECT_THAT(Apply({Buoy("good"), Buoy("b", "mesh {file: 'sheet.obj'}")}),
              FailsWith("parts[0].mesh: sheet.obj is open"));
  EXPECT_EQ(Report().bodies_size(), 0);
  ASSERT_OK(Apply({Buoy("b", "mesh {file: 'buoy.obj' scale: [1, 2, 3]}")}));
  // Voxels are a 32nd of its width.
  EXPECT_NEAR(Report().bodies(0).load().total().force_n(2) / (1025 * 9.81 * 8), 1, 0.03);
}

TEST_F(ServiceBodies, AHundredMoveInEveryTickWithinTheUsualRate) {
  std::vector<std::string> all(100);
  for (size_t index = 0; index < all.size(); ++index) all[index] = Buoy(std::to_string(index));
  // Each call returns with a tick.
  for (int tick = 0; tick < 20; ++tick) ASSERT_OK(Apply(all));
  EXPECT_EQ(server.Metric("leeward_layer_objects", R"(layer="bodies")"), 100);
  EXPECT_THAT(Call(server.address(), &Stub::Sample, "bodies: true"), FailsWith("100 bodies"));
}

TEST_F(ServiceBodies, OthersGetThoseNearThemAndAnOwnerOnlyItsMeshesAlsoThroughARelay) {
  server.folder().Write("buoy.obj", kOctahedron);
  ASSERT_OK(Apply({Buoy("plain"), Buoy("meshed", "mesh {file: 'buoy.obj'}")}));
  const ServerProcess relay({ServerProcess::Upstream{server.address()}}, {});
  for (const std::string& address : {server.address(), relay.address()}) {
    const auto join = [](const char* owner, int x_m) {
      return absl::StrFormat(
          "join {owner: '%s'} interest {layers {layer: 'bodies'} places {position_m {x: %d y: "
          "100}}}",
          owner, x_m);
    };
    Player near(address, join("bob", 150)), far(address, join("bob", 1900)),
        owner(address, join("ann", 1900));
    EXPECT_THAT(LevelsOf(near), ::testing::ElementsAre(kBodyWatchLevel, kBodyWatchLevel,
                                                       kBodyLoadLevel, kBodyLoadLevel));
    EXPECT_THAT(LevelsOf(far), ::testing::IsEmpty());
    EXPECT_THAT(LevelsOf(owner), ::testing::ElementsAre(kBodyOwnerLevel, kBodyLoadLevel));
    for (const auto& [key, tile] : near.tiles)
      EXPECT_THAT(tile.payload, ::testing::Not(::testing::HasSubstr("buoy.obj")));
  }
}

}  // namespace
}  // namespace leeward::testing
