// The Unreal plugin's logic, against the real server. Its engine-facing files are not built here.
#include "LeewardLink.h"
#include "LeewardRigidBody.h"
#include "LeewardWindBox.h"
#include "tests/end_to_end/library_fixture.h"

namespace leeward::testing {
namespace {

using ::testing::HasSubstr;
using unreal::Link;
using unreal::WindBox;

// The wind blows north, which is Unreal's -y.
constexpr char kPlain[] = R"(
terrain: {procedural: {kind: flat, size_m: 640}}
wind: {cell_m: 20, ceiling_m: 320, spin_up: false, inflow: {speed_mps: 6, from_deg: 180, sway: 0}}
)";
// The lake is west of the dam.
constexpr char kPond[] = R"(
terrain: {procedural: {kind: flat, size_m: 128}}
river:
  cell_m: 4
  edges: closed
  gates: [{name: dam, from_m: [64, 0], to_m: [64, 128], crest_m: 5}]
  lakes: [{position_m: [10, 10], level_m: 3}]
)";
constexpr LwPoint kViewer{0, 0, 8000};

class UnrealTest : public LibraryTest {
 protected:
  // Unreal's zero is then on the ground, under kMiddle.
  void JoinPlain() {
    Start(kPlain);
    ASSERT_TRUE(link.Open({.address = server->address(), .origin_m = {320, 320, 0}}));
    link.Follow({&kViewer, 1});
    ASSERT_TRUE(WaitUntil([&] { return Velocity(link.client(), kViewer).IsFreshAtLevel(0); }));
  }

  Link link;
};

TEST_F(UnrealTest, TheWindIsInCentimetresAndStaysPutAsTheOriginMoves) {
  ASSERT_NO_FATAL_FAILURE(JoinPlain());
  EXPECT_TRUE(link.IsConnected());
  const LwVector wind = link.Wind(kViewer, false, false);
  // The weather's 6 m/s is at 10 m, and the log profile adds under 4 by 80 m.
  EXPECT_NEAR(wind.y, -800, 200);
  EXPECT_NEAR(wind.x, 0, 50);
  EXPECT_TRUE(WaitUntil([&] { return Distance(link.Wind(kViewer, true, false), wind) > 30; }));

  // It is a place and not a shift, so saying it twice changes nothing.
  link.Rebase({1000, 2000, 20'000});
  link.Rebase({1000, 2000, 20'000});
  link.Follow({});
  EXPECT_LT(Distance(link.Wind({-1000, -2000, -12'000}, false, false), wind), 30);
  EXPECT_EQ(link.TakeProblem(), "");
  link.Close();
  EXPECT_EQ(link.Wind({}, true, false).y, 0);
  EXPECT_EQ(link.TakeProblem(), "");
}

TEST_F(UnrealTest, WaterIsFoundOnlyWhereItIs) {
  Start(kPond);
  ASSERT_TRUE(link.Open({.address = server->address()}));
  const LwPoint wet{3000, -6400, 0}, dry{10'000, -6400, 0};
  link.Follow({&wet, 1});
  ASSERT_TRUE(
      WaitUntil([&] { return link.Water(wet).value_or(LwWater{}).flags == LW_SAMPLE_AGREED; }));
  // The stream rounds the level to under a centimetre.
  EXPECT_NEAR(link.Water(wet)->height, 300, 1);
  EXPECT_NEAR(link.Water(wet)->depth, 300, 1);
  EXPECT_FALSE(link.Water(dry).has_value());
}

TEST_F(UnrealTest, AMaterialFindsTheWindOfItsPlaceInTheTexture) {
  ASSERT_NO_FATAL_FAILURE(JoinPlain());
  WindBox box({.side = 4, .layers = 6, .spacing_cm = 4000, .gusty = false});
  ASSERT_TRUE(box.Update(link, {0, 0, 4000}, 0));
  ASSERT_EQ(box.texels().size() * sizeof(float), 6 * box.LayerBytes());
  EXPECT_EQ(box.Size().x, 16'000);
  int buried = 0;
  for (uint32_t z = 0; z < 6; ++z) {
    const LwPoint at{box.corner().x + box.Size().x * 1.5 / 4,
                     box.corner().y + box.Size().y * 2.5 / 4,
                     box.corner().z + box.Size().z * (z + 0.5) / 6};
    const float* texel =
        &box.texels()[(z * box.LayerBytes() + 2 * box.RowBytes()) / sizeof(float) + 4];
    // Neighbouring layers differ by more, and the wind barely changes between the two calls.
    EXPECT_LT(Distance({texel[0], texel[1], texel[2]}, link.Wind(at, false, false)), 10) << z;
    buried += texel[3] == 0 ? 1 : 0;
  }
  EXPECT_THAT(buried, ::testing::AnyOf(1, 2));
}

TEST_F(UnrealTest, TheTextureIsRenewedAtItsRateAndAtOnceAfterARebasing) {
  WindBox box({.side = 2, .layers = 2, .rate_hz = 20});
  EXPECT_FALSE(box.Update(link, kViewer, 0));
  ASSERT_NO_FATAL_FAILURE(JoinPlain());
  int fills = 0;
  for (int tick = 0; tick < 900; ++tick) fills += box.Update(link, kViewer, 1.0 / 90) ? 1 : 0;
  EXPECT_NEAR(fills, 200, 1);
  EXPECT_TRUE(box.Update(link, kViewer, 10));
  EXPECT_FALSE(box.Update(link, kViewer, 0));
  const double corner_x = box.corner().x;
  link.Rebase({1234, 0, 0});
  ASSERT_TRUE(box.Update(link, {-1234, 0, kViewer.z}, 0));
  EXPECT_NEAR(box.corner().x, corner_x - 1234, 1e-6);
}

TEST_F(UnrealTest, ABodyWaitsForItsWaterAndThenFloatsInUnrealsUnits) {
  constexpr double kStepS = 1.0 / 60, kGravityZ = -981;
  Start(kPond);
  LwPart box = lw_default_part(LW_PART_BOX);
  box.box_size = {400, 200, 50};
  LwBody state = lw_default_body();
  state.position = {3000, -6400, 340};
  state.mass_kg = 1200;
  unreal::RigidBody raft("raft", 1e6);
  unreal::Push push;
  const auto step = [&] {
    push = raft.Step(link, state, {&box, 1}, kStepS, kGravityZ);
    state.velocity.z += (push.force.z / state.mass_kg + kGravityZ) * kStepS;
    state.position.z += state.velocity.z * kStepS;
  };
  // It is no loopback address, and yet leads to that server.
  const std::string beyond = "0.0.0.0" + server->address().substr(server->address().find(':'));
  EXPECT_FALSE(link.Open({.address = beyond, .token = "a.b.c"}));
  EXPECT_THAT(link.TakeProblem(), HasSubstr("beyond loopback"));
  EXPECT_TRUE(link.Open({.address = beyond, .token = "a.b.c", .token_without_tls = true}));

  ASSERT_TRUE(link.Open({.address = server->address(), .world = "absent"}));
  for (int i = 0; i < 60; ++i) step();
  EXPECT_NEAR(state.position.z, 340, 1);

  ASSERT_TRUE(link.Open({.address = server->address()}));
  link.Follow({&state.position, 1});
  ASSERT_TRUE(WaitUntil([&] { return step(), raft.load().submerged_m3 > 0; }));
  for (int i = 0; i < 1200; ++i) step();
  // It displaces 15 cm, and the stream rounds the level to under a centimetre.
  EXPECT_NEAR(300 - (state.position.z - 25), 15, 1);

  // A load to one side of the centre of mass has its lever in centimetres.
  box.position = {100, 0, 0};
  push = raft.Step(link, state, {&box, 1}, 0, kGravityZ);
  EXPECT_NEAR(push.torque.y / push.force.z, -100, 1);
  EXPECT_EQ(link.TakeProblem(), "");

  link.RemoveBody(raft.name());
  EXPECT_FALSE(link.BodyLoad(raft.name(), 5).has_value());
  EXPECT_THAT(link.TakeProblem(), HasSubstr("no body \"raft\""));
  const LwPart flat = unreal::CapsulePart(0, 100);
  EXPECT_EQ(raft.Step(link, state, {&flat, 1}, kStepS, kGravityZ).force.z, 0);
  EXPECT_THAT(link.TakeProblem(), HasSubstr("radius"));
}

TEST_F(UnrealTest, EachProblemIsGivenOnceWithItsCause) {
  Start(kPond);
  EXPECT_FALSE(link.Open({.address = server->address(), .tls = true, .ca = "no PEM"}));
  EXPECT_THAT(link.TakeProblem(), HasSubstr("CA"));
  EXPECT_FALSE(link.IsOpen());

  ASSERT_TRUE(link.Open({.address = server->address(), .world = "absent"}));
  ASSERT_EQ(link.client().Wait(kPatience.count()), LW_NOT_FOUND);
  link.Follow({&kViewer, 1});
  EXPECT_THAT(link.TakeProblem(), HasSubstr("absent"));
  link.Follow({&kViewer, 1});
  EXPECT_EQ(link.TakeProblem(), "");
  EXPECT_FALSE(link.IsConnected());

  WindBox box({.spacing_cm = 0});
  EXPECT_FALSE(box.Update(link, kViewer, 1));
  EXPECT_THAT(link.TakeProblem(), HasSubstr("spacing is 0"));
  EXPECT_FALSE(box.Update(link, kViewer, 1));
  EXPECT_EQ(link.TakeProblem(), "");
  EXPECT_FALSE(link.SetToken("two words"));
  EXPECT_THAT(link.TakeProblem(), HasSubstr("token"));
}

}  // namespace
}  // namespace leeward::testing
