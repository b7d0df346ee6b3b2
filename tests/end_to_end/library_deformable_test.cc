// Cloth and rope through libleeward, against the real server.
#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>

#include "tests/end_to_end/library_fixture.h"
#include "tests/support/files.h"

namespace leeward::testing {
namespace {

// Two flags that start across the wind, which blows east. The second is in a sealed room.
constexpr char kFlags[] = R"(
terrain:
  procedural: {kind: flat, size_m: 128}
  solids:
    - {box: {size_m: [26, 26, 26]}, position_m: [64, 96, 9]}
    - {box: {size_m: [24, 24, 20]}, position_m: [64, 96, 10.5], hollow: true}
wind: {cell_m: 8, ceiling_m: 96, spin_up: false, inflow: {speed_mps: 10}}
deformable_limits: {}
deformables:
  - {name: out, position_m: [40, 32, 10], rotation_deg: [0, 0, 90], cloth: {grid: {width_m: 1.5, height_m: 1}}, pins: [{name: pole, side: left}]}
  - {name: in, position_m: [64, 96, 10], rotation_deg: [0, 0, 90], cloth: {grid: {width_m: 1.5, height_m: 1}}, pins: [{name: pole, side: left}]}
)";

struct Mesh {
  std::vector<LwVector> vertices = std::vector<LwVector>(1000), normals = vertices,
                        rests = vertices;
  std::vector<uint32_t> indices = std::vector<uint32_t>(3000);
  LwDeformableMesh layout{
      0, 1000, 3000, vertices.data(), normals.data(), rests.data(), indices.data()};

  LwVector At(size_t vertex) const {
    const LwPoint& origin = layout.origin;
    return {static_cast<float>(origin.x + vertices[vertex].x),
            static_cast<float>(origin.y + vertices[vertex].y),
            static_cast<float>(origin.z + vertices[vertex].z)};
  }
};

class DeformableTest : public LibraryTest {
 protected:
  lw::Client Join(const LwPoint& place, const LwSpace* space = nullptr) const {
    LwClientOptions options = Options();
    options.space = space;
    lw::Client client = Open(options);
    LwInterest interest = lw_default_interest();
    interest.budget_kbps = 1000;
    EXPECT_LW(client.SetInterest({&place, 1}, interest));
    return client;
  }
  // Its id is 0 if the client lacks it.
  static LwDeformable Find(const lw::Client& client, const std::string& name) {
    LwDeformable room[8];
    for (const LwDeformable& each : client.Deformables(room)) {
      if (each.name == name) return each;
    }
    return {};
  }
  static bool Fetch(const lw::Client& client, const std::string& name, Mesh& mesh,
                    double time_s = LW_UNSET) {
    LwSampleOptions options = lw_default_sample_options();
    options.time_s = time_s;
    return client.MeshDeformable(Find(client, name).id, mesh.layout, options) == LW_OK;
  }
  static void Apply(lw::Client& client, const LwCommand& command) {
    ASSERT_LW(client.Send(command));
    const LwResult result = AwaitResult(client);
    ASSERT_EQ(result.status, LW_OK) << result.message;
  }
};

TEST_F(DeformableTest, AFlagStreamsDownwindAndOneInASealedRoomHangs) {
  Start(kFlags);
  const lw::Client client = Join({50, 64, 10});
  Mesh out, in;
  LwPinLoad load{};
  ASSERT_TRUE(WaitUntil([&] { return Fetch(client, "out", out) && out.At(15).x > 41.2; }));
  EXPECT_TRUE(WaitUntil(
      [&] { return client.PinLoad("out", "pole", load) == LW_OK && load.force_n.x > 2; }));
  // It weighs 0.3 kg.
  EXPECT_TRUE(WaitUntil([&] {
    return Fetch(client, "in", in) && client.PinLoad("in", "pole", load) == LW_OK &&
           in.At(15).z < 8.9 && Distance(load.force_n, {0, 0, -2.94f}) < 0.3;
  }));
  EXPECT_NEAR(in.At(15).x, 64, 0.5);
  EXPECT_EQ(client.PinLoad("in", "none", load), LW_NOT_FOUND);
}

TEST_F(DeformableTest, AClientsVerticesAreWithinFiveMillimetresAtAFrameAndBlendBetween) {
  Start(kFlags);
  const lw::Client client = Join({40, 32, 10});
  Mesh now, before, between;
  ASSERT_TRUE(WaitUntil([&] { return Fetch(client, "out", now); }));
  double worst_m = 0;
  int frames = 0;
  for (int tries = 0; tries < 200 && frames < 8; ++tries) {
    const auto report = nlohmann::json::parse(
        Program("leeward", "deformables --vertices out --json --server " + server->address())
            .output);
    const double time_s = report["time_s"];
    if (report["tick"].get<int64_t>() % 2 != 0) continue;
    ASSERT_TRUE(WaitUntil([&] { return client.Times().gameplay_s >= time_s; }));
    ASSERT_TRUE(Fetch(client, "out", now, time_s) && Fetch(client, "out", before, time_s - 0.1) &&
                Fetch(client, "out", between, time_s - 0.025));
    const std::vector<float> exact = report["deformables"][0]["vertices_m"];
    for (size_t vertex = 0; vertex < 256; ++vertex)
      worst_m = std::max(
          worst_m, Distance(now.At(vertex),
                            {exact[3 * vertex], exact[3 * vertex + 1], exact[3 * vertex + 2]}));
    EXPECT_NEAR(between.At(255).y, 0.75 * now.At(255).y + 0.25 * before.At(255).y, 1e-3);
    ++frames;
  }
  EXPECT_EQ(frames, 8);
  EXPECT_LT(worst_m, 0.005);
  RecordProperty("worst_m", std::to_string(worst_m));
}

TEST_F(DeformableTest, ATearMadeInUnitysAxesReachesAClientThatJoinsLate) {
  Start("terrain: {procedural: {kind: flat, size_m: 64}}\ndeformable_limits: {}");
  const LwSpace space = lw_default_space(LW_AXES_UNITY);
  lw::Client early = Join({30, 2, 20}, &space);
  LwCommand command = lw_default_command(LW_COMMAND_CREATE_DEFORMABLE);
  command.name = "sheet";
  command.position = {30, 3, 20};
  command.description = R"({"cloth": {"grid": {"width": 1}}})";
  EXPECT_EQ(early.Send(command), LW_INVALID_ARGUMENT);
  EXPECT_THAT(lw_last_error(), ::testing::HasSubstr("width"));
  command.description =
      R"({"cloth": {"grid": {"width_m": 1, "height_m": 1, "columns": 9, "rows": 9}}, "tear_n": 5,
                            "pins": [{"side": "top"}, {"name": "foot", "position_m": [0.5, 0, -1], "radius_m": 0.2}]})";
  Apply(early, command);
  Mesh first, second;
  ASSERT_TRUE(WaitUntil([&] { return Fetch(early, "sheet", first); }));
  EXPECT_LT(Distance(first.At(8), {31, 3, 20}), 0.005);
  EXPECT_LT(Distance(first.rests[80], {1, -1, 0}), 1e-3);
  EXPECT_LT(Distance(first.normals[40], {0, 0, -1}), 0.1);

  command = lw_default_command(LW_COMMAND_MOVE_PIN);
  command.name = "sheet";
  command.pin = "foot";
  command.velocity = {0, 0, 3};
  command.lifetime_s = 0.5;
  Apply(early, command);
  ASSERT_TRUE(WaitUntil([&] { return Fetch(early, "sheet", first) && first.At(76).z > 21.49; }));
  const lw::Client late = Join({30, 2, 20}, &space);
  ASSERT_TRUE(WaitUntil([&] {
    return Fetch(late, "sheet", second) && Fetch(early, "sheet", first) &&
           first.layout.topology == second.layout.topology;
  }));
  EXPECT_GT(second.layout.vertex_count, 81);
  EXPECT_EQ(first.indices, second.indices);
  EXPECT_TRUE(WaitUntil(
      [&] { return server->Metric("leeward_layer_tears_total") >= second.layout.topology; }));

  command.kind = LW_COMMAND_REMOVE_DEFORMABLE;
  Apply(early, command);
  EXPECT_TRUE(WaitUntil([&] { return Find(late, "sheet").id == 0; }));
}

TEST_F(DeformableTest, TheExampleSailDrivesItsRaftDownwind) {
  Start(kFlags);
  const ProcessResult raft = Program("leeward-sail", server->address() + " 3 20 20");
  ASSERT_EQ(raft.exit_code, 0) << raft.errors;
  const std::vector<std::string> lines = absl::StrSplit(raft.output, '\n', absl::SkipEmpty());
  ASSERT_EQ(lines.size(), 3);
  EXPECT_GT(std::stod(lines[2].substr(3)), 22) << raft.output;
}

}  // namespace
}  // namespace leeward::testing
