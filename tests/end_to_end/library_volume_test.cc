// Liquids, gases and matter through libleeward, against the real server.
#include <set>

#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>

#include "tests/end_to_end/library_fixture.h"
#include "tests/support/files.h"

namespace leeward::testing {
namespace {

constexpr char kYard[] = R"(
terrain: {procedural: {kind: flat, size_m: 64}}
volumes:
  - {name: tank, position_m: [30, 30, 0], size_m: [3.2, 2, 2], cell_m: 0.1, walls: tank, liquid: {},
     emitters: [{kind: liquid, once: true, position_m: [0, 0, 0.6], shape: {box: {size_m: [4, 3, 1.2]}}}]}
)";

struct Mesh {
  std::vector<LwVector> vertices = std::vector<LwVector>(20'000), normals = vertices;
  std::vector<uint32_t> indices = std::vector<uint32_t>(120'000);
  LwLiquidMesh layout{0, 20'000, 120'000, 0, vertices.data(), normals.data(), indices.data()};

  double Volume() const {
    double sum = 0;
    for (uint32_t i = 0; i < layout.index_count; i += 3) {
      const LwVector &a = vertices[indices[i]], &b = vertices[indices[i + 1]],
                     &c = vertices[indices[i + 2]];
      sum += a.x * (b.y * c.z - b.z * c.y) + a.y * (b.z * c.x - b.x * c.z) +
             a.z * (b.x * c.y - b.y * c.x);
    }
    return sum / 6;
  }
};

LwCommand Body(int32_t emitter, const LwPoint& position, double radius) {
  LwCommand body = lw_default_command(LW_COMMAND_SET_VOLUME_EMITTER);
  body.name = "body";
  body.emitter = emitter;
  body.position = position;
  body.radius = radius;
  return body;
}

class VolumeTest : public LibraryTest {
 protected:
  lw::Client Join(const LwPoint& place, double budget_kbps = 1000,
                  const LwSpace* space = nullptr) const {
    LwClientOptions options = Options();
    options.space = space;
    options.lease_s = 1;
    lw::Client client = Open(options);
    LwInterest interest = lw_default_interest();
    interest.budget_kbps = budget_kbps;
    EXPECT_LW(client.SetInterest({&place, 1}, interest));
    return client;
  }
  // Its id is 0 if the client lacks it.
  static LwVolume Find(const lw::Client& client, const std::string& name) {
    LwVolume room[8];
    for (const LwVolume& volume : client.Volumes(room)) {
      if (volume.name == name) return volume;
    }
    return {};
  }
  static void Apply(lw::Client& client, const LwCommand& command) {
    ASSERT_LW(client.Send(command));
    const LwResult result = AwaitResult(client);
    ASSERT_EQ(result.status, LW_OK) << result.message;
  }
  nlohmann::json Cli(const std::string& line) const {
    std::vector<std::string> words =
        absl::StrSplit(line + " --json --server " + server->address(), ' ');
    words.insert(words.begin(), BuildPath("bin/leeward"));
    const ProcessResult result = RunProcess(words);
    EXPECT_EQ(result.exit_code, 0) << result.errors;
    return nlohmann::json::parse(result.output);
  }
};

TEST_F(VolumeTest, AClientsSurfaceIsWithinHalfACellOfTheServersAndASmallBudgetGetsACoarserOne) {
  Start(kYard);
  lw::Client client = Join({30, 30, 1});
  const lw::Client poor = Join({30, 30, 1}, 16), far = Join({30, 300, 1});
  ASSERT_TRUE(
      WaitUntil([&] { return Find(client, "tank").id != 0 && Find(poor, "tank").id != 0; }));
  LwCommand shove = Body(LW_VOLUME_EMITTER_IMPULSE, {30, 30, 1}, 5);
  shove.velocity = {1.2f, 0, 0};
  Apply(client, shove);
  std::string line = "water";
  for (int i = -14; i <= 14; ++i)
    absl::StrAppendFormat(&line, " --at=%.2f,%.2f", 30 + 0.11 * i, 30 + 0.05 * i);
  double worst_m = 0, highest_m = 0;
  for (int round = 0; round < 12;) {
    const nlohmann::json truth = Cli(line);
    if (truth["tick"].get<int>() % 2 != 0) continue;
    ++round;
    ASSERT_TRUE(WaitUntil([&] { return client.Times().sample_s >= truth["time_s"]; }));
    for (const nlohmann::json& sample : truth["samples"]) {
      const LwPoint at{sample["at_m"][0], sample["at_m"][1], 0};
      LwWater water{};
      ASSERT_LW(client.Water({&at, 1}, {&water, 1}, GameplayAt(truth["time_s"])));
      ASSERT_EQ(water.kind, LW_WATER_LIQUID);
      worst_m = std::max(worst_m, std::abs(water.height - sample["height_m"].get<double>()));
      highest_m = std::max(highest_m, water.height);
    }
  }
  RecordProperty("worst_cells", absl::StrFormat("%.2f", worst_m / 0.1));
  EXPECT_LT(worst_m, 0.05);
  EXPECT_GT(highest_m, 1.4);
  EXPECT_EQ(Find(client, "tank").level, 0);
  EXPECT_GT(Find(poor, "tank").level, 0);
  EXPECT_LT(poor.Stats().kbit_per_s, 17);
  EXPECT_EQ(Find(far, "tank").id, 0);
  const LwPoint inside{30, 30, 0.5};
  EXPECT_EQ(Velocity(client, inside).info.source, LW_SOURCE_LIQUID);
  EXPECT_TRUE(WaitUntil([&] { return std::abs(Velocity(client, inside).velocity.x) > 0.15; }));
  EXPECT_EQ(Velocity(client, {30, 30, 1.95}).info.source, LW_SOURCE_NONE);
}

TEST_F(VolumeTest, AUnityGameGetsItsMeshAndItsCollidersLoadInItsOwnAxes) {
  Start(kYard);
  const LwSpace unity = lw_default_space(LW_AXES_UNITY);
  lw::Client client = Join({30, 1, 30}, 1000, &unity);
  ASSERT_TRUE(WaitUntil([&] { return (Find(client, "tank").flags & LW_VOLUME_ASLEEP) != 0; }));
  const LwVolume tank = Find(client, "tank");
  Mesh mesh;
  ASSERT_LW(client.MeshLiquid(tank.id, mesh.layout));
  EXPECT_NEAR(mesh.Volume(), 3.2 * 2 * 1.2, 0.2);
  const auto top = std::ranges::max_element(mesh.vertices, {}, &LwVector::y);
  EXPECT_NEAR(mesh.layout.origin.y + top->y, 1.2, 0.02);
  mesh.layout.vertex_capacity = 10;
  EXPECT_EQ(client.MeshLiquid(tank.id, mesh.layout), LW_RESOURCE_EXHAUSTED);
  EXPECT_EQ(client.MeshLiquid(99, mesh.layout), LW_NOT_FOUND);

  // A raft whose +x end is lifted, by a turn about +z, is pushed back the other way.
  LwCommand raft = Body(LW_VOLUME_EMITTER_COLLIDER, {30, 1.2, 30}, 0);
  raft.shape = LW_SHAPE_BOX;
  raft.box_size = {1.6f, 0.6f, 0.8f};
  raft.rotation[0] = std::cos(0.1f);
  raft.rotation[3] = std::sin(0.1f);
  Apply(client, raft);
  LwColliderLoad load{};
  // The mean over its waves, once it has pushed the water out, which takes a dozen frames. It
  // outlasts its lease meanwhile.
  double force_n = 0, torque_nm = 0;
  ASSERT_TRUE(WaitUntil(
      [&] { return client.ColliderLoad("body", load) == LW_OK && load.volume_count == 1; }));
  for (int look = -15; look < 20; ++look) {
    const uint64_t frames = client.Stats().frames;
    ASSERT_TRUE(WaitUntil([&] { return client.Stats().frames > frames; }));
    ASSERT_LW(client.ColliderLoad("body", load));
    if (look < 0) continue;
    force_n += load.force_n.y / 20;
    torque_nm += load.torque_nm.z / 20;
  }
  // It displaces 0.384 m³, and that raises the tank's level by 7.5 cm.
  EXPECT_NEAR(force_n / (9810 * 1.28 * 0.375), 1, 0.05);
  EXPECT_LT(torque_nm, -200);
  EXPECT_EQ(Cli("volumes")["volumes"][0]["loads"][0]["name"], "body");
  ASSERT_LW(client.ColliderLoad("body", load, "another"));
  EXPECT_EQ(load.volume_count, 0);
}

TEST_F(VolumeTest, AFireMadeByCommandReachesAnotherClientAndComesBackAfterARestart) {
  server.emplace("terrain: {procedural: {kind: flat, size_m: 64}}\nvolume_limits: {}",
                 std::vector<std::string>{"--threads", "1", "--state", "{folder}/state"});
  const LwSpace unreal = lw_default_space(LW_AXES_UNREAL);
  lw::Client maker = Join({10, 10, 1});
  const lw::Client watcher = Join({1000, -1000, 100}, 128, &unreal);
  LwCommand create = lw_default_command(LW_COMMAND_CREATE_VOLUME);
  create.name = "fire";
  create.volume = LW_VOLUME_GAS;
  create.position = {10, 10, 0};
  create.box_size = {4, 6, 6};
  create.cell_size = 0.25;
  Apply(maker, create);
  Cli("inject gas --at 10,11.5,0.6 --fuel 1 --temperature 900");
  std::vector<float> texels(size_t{4} * 16 * 24 * 24);
  LwVolume fire{};
  const auto glow = [&](int y) { return texels[size_t{4} * (8 + 16 * (y + 24 * 4))]; };
  const auto burns = [&] {
    return watcher.FillGasTexture(Find(watcher, "fire").id, fire, texels) == LW_OK &&
           fire.level == 0 && glow(6) > 0.3;
  };
  ASSERT_TRUE(WaitUntil(burns));
  // Unreal's y runs south, so the flame in the north has a low one.
  EXPECT_EQ(glow(18), 0);
  EXPECT_EQ(fire.corner.y, -1300);
  EXPECT_EQ(fire.spacing, 25);
  const Reading above = Velocity(watcher, {1000, -1150, 120});
  EXPECT_EQ(above.info.source, LW_SOURCE_GAS);
  EXPECT_GT(above.velocity.z, 20);

  const uint64_t epoch = watcher.Stats().epoch;
  ASSERT_EQ(server->Stop(), 0);
  server->Restart();
  EXPECT_TRUE(WaitUntil([&] { return watcher.Stats().epoch != epoch && burns(); }));
  EXPECT_EQ(server->Metric("leeward_layer_volumes"), 1);
  Cli("inject remove-volume --name fire");
  EXPECT_TRUE(WaitUntil([&] { return Find(watcher, "fire").id == 0; }));
}

TEST_F(VolumeTest, ASplashIsMeshedAndSampledWhereverItFliesAndThenGoes) {
  Start("terrain: {procedural: {kind: flat, size_m: 64}}\nsplashes: {sph: {soak_s: 0.2}}");
  lw::Client client = Join({20, 30, 10}, 128);
  LwCommand blob = Body(LW_VOLUME_EMITTER_LIQUID, {10, 30, 5}, 0.4);
  blob.once = true;
  blob.velocity = {6, 0, 14};
  Apply(client, blob);
  std::set<double> corners;
  int seen = 0;
  ASSERT_TRUE(WaitUntil([&] {
    LwSampleOptions now = lw_default_sample_options();
    now.time_s = client.Times().sample_s;
    const LwVolume splash = Find(client, "splash-1");
    Mesh mesh;
    if (splash.id == 0 || client.MeshLiquid(splash.id, mesh.layout, now) != LW_OK) return seen > 0;
    if (splash.corner.z < 4 || mesh.layout.vertex_count == 0) return false;
    corners.insert(splash.corner.x);
    LwPoint middle = mesh.layout.origin;
    for (const LwVector& vertex : std::span(mesh.vertices).first(mesh.layout.vertex_count)) {
      const double count = mesh.layout.vertex_count;
      middle = {middle.x + vertex.x / count, middle.y + vertex.y / count,
                middle.z + vertex.z / count};
    }
    LwVector flow;
    LwSampleInfo info;
    EXPECT_LW(client.Velocity({&middle, 1}, {&flow, 1}, now, {&info, 1}));
    seen += info.source == LW_SOURCE_LIQUID && std::abs(flow.x - 6) < 0.5 &&
            std::abs(mesh.Volume() / 0.268 - 1) < 0.3;
    return false;
  }));
  EXPECT_GT(corners.size(), 3);
  EXPECT_TRUE(Cli("volumes")["volumes"].empty());
}

TEST_F(VolumeTest, AFootInSnowIsPushedBackAndLeavesAPrintInTheMesh) {
  Start("terrain: {procedural: {kind: flat, size_m: 64}}\nvolume_limits: {}");
  lw::Client client = Join({30, 30, 1});
  LwCommand patch = lw_default_command(LW_COMMAND_CREATE_VOLUME);
  patch.name = "patch";
  patch.position = {30, 30, 0};
  patch.description =
      R"({"size_m": [1.6, 1.6, 1], "cell_m": 0.1, "walls": "tank", "mpm": {"material": "snow", "youngs_modulus_pa": 60000},
      "emitters": [{"kind": "matter", "once": true, "position_m": [0, 0, 0], "shape": {"box": {"size_m": [2, 2, 0.8]}}}]})";
  Apply(client, patch);
  ASSERT_TRUE(WaitUntil([&] { return Find(client, "patch").id != 0; }));
  const LwVolume found = Find(client, "patch");
  EXPECT_EQ(found.kind, LW_VOLUME_MATTER);
  EXPECT_EQ(found.material, LW_MATERIAL_SNOW);
  LwCommand foot = Body(LW_VOLUME_EMITTER_COLLIDER, {30, 30, 0.75}, 0.3);
  foot.velocity = {0, 0, -0.25f};
  foot.lifetime_s = 1.05;
  Apply(client, foot);
  LwColliderLoad load{};
  ASSERT_TRUE(WaitUntil(
      [&] { return client.ColliderLoad("body", load) == LW_OK && load.force_n.z > 200; }));
  ASSERT_TRUE(WaitUntil([&] { return (Find(client, "patch").flags & LW_VOLUME_ASLEEP) != 0; }));
  Mesh mesh;
  ASSERT_LW(client.MeshLiquid(found.id, mesh.layout));
  float middle_m = 0, top_m = 0;
  for (const LwVector& vertex : std::span(mesh.vertices).first(mesh.layout.vertex_count)) {
    if (std::hypot(vertex.x - 0.8, vertex.y - 0.8) < 0.1) middle_m = std::max(middle_m, vertex.z);
    top_m = std::max(top_m, vertex.z);
  }
  EXPECT_NEAR(top_m, 0.4, 0.06);
  // The foot reaches 0.2, or on a busy machine 0.26, and the snow springs back a little.
  EXPECT_NEAR(middle_m, 0.27, 0.09);
  const LwPoint inside{30.5, 30.5, 0.2};
  LwVector flow;
  LwSampleInfo info;
  ASSERT_LW(client.Velocity({&inside, 1}, {&flow, 1}, lw_default_sample_options(), {&info, 1}));
  EXPECT_EQ(info.source, LW_SOURCE_MATTER);
}

}  // namespace
}  // namespace leeward::testing
