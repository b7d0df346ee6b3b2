// Engines' axes, units and origins, and the texture, in a world that lies far from zero.
#include <algorithm>
#include <array>
#include <vector>

#include "tests/end_to_end/library_engines.h"
#include "tests/end_to_end/library_fixture.h"

namespace leeward::testing {
namespace {

constexpr char kFarWorld[] = R"(
terrain: {procedural: {kind: flat, size_m: 640}, origin_m: [500000, 4000000]}
wind: {cell_m: 20, ceiling_m: 320, spin_up: false, inflow: {speed_mps: 6}}
)";
constexpr LwPoint kFarMiddle{500'320, 4'000'320, 80};

// The velocity, the gusty velocity, and the flow toward a direction. Nothing unless all are agreed.
std::optional<std::array<LwVector, 3>> Project(const lw::Client& client, const LwPoint& point,
                                               const LwVector& direction, double time_s) {
  const LwSampleOptions options = GameplayAt(time_s);
  const Reading plain = Velocity(client, point, options), gusty = Gusty(client, point, options);
  Reading toward;
  EXPECT_LW(client.Toward({&point, 1}, {&direction, 1}, {&toward.velocity, 1}, options,
                          {&toward.info, 1}));
  if (!plain.agreed() || !gusty.agreed() || !toward.agreed()) return std::nullopt;
  return std::array{plain.velocity, gusty.velocity, toward.velocity};
}

// The engine's client has made a fan that blows north and upward. The plain one has the world's own
// space.
class EngineTest : public LibraryTest, public ::testing::WithParamInterface<Engine> {
 protected:
  void SetUp() override {
    Start(kFarWorld);
    LwSpace space = lw_default_space(engine.axes);
    space.origin_m = origin_m;
    LwClientOptions options = Options();
    options.space = &space;
    game = JoinAt(engine.Point(kFarMiddle, origin_m), options);
    plain = JoinAt(kFarMiddle);

    LwCommand fan = Fan("fan", engine.Point(kFarMiddle, origin_m));
    fan.direction = engine.Vector({0, 2, 1});
    fan.radius *= engine.units;
    fan.speed *= engine.units;
    ASSERT_LW(game.Send(fan));
    const LwResult result = AwaitResult(game);
    ASSERT_EQ(result.status, LW_OK) << result.message;
    ASSERT_STREQ(result.message, "") << "nothing is clamped";
    ASSERT_TRUE(WaitUntil([&] {
      const LwVector wind = Velocity(plain, kFarMiddle).velocity;
      return wind.y > 8 && wind.z > 3 && wind.z < wind.y;
    }));
  }

  void ExpectTheSameWind() {
    const LwPoint point{kFarMiddle.x + 21.3, kFarMiddle.y - 33.7, kFarMiddle.z + 9.1};
    const LwVector direction{1, -2, 3};
    std::optional<std::array<LwVector, 3>> got, expected;
    ASSERT_TRUE(WaitUntil([&] {
      const double time_s = std::min(game.Times().gameplay_s, plain.Times().gameplay_s) - 0.03;
      got = Project(game, engine.Point(point, origin_m), engine.Vector(direction), time_s);
      expected = Project(plain, point, direction, time_s);
      return got && expected;
    }));
    for (int i = 0; i < 3; ++i) {
      // Only the rounding of floats differs.
      EXPECT_LT(Distance((*got)[i], engine.Vector((*expected)[i])), 1e-3 * engine.units) << i;
    }
    EXPECT_GT(Distance((*expected)[2], (*expected)[0]), 0.1);
  }

  const Engine& engine = GetParam();
  LwPoint origin_m{500'000, 4'000'000, 30};
  lw::Client game, plain;
};

TEST_P(EngineTest, GetsTheWorldsWindInItsOwnSpaceThroughShiftsOfItsOrigin) {
  ExpectTheSameWind();
  for (const LwPoint& next_m : {LwPoint{500'300, 4'000'350, 75}, {-9e6, 7e6, -2000}}) {
    ASSERT_LW(game.ShiftOrigin(engine.Point(next_m, origin_m)));
    origin_m = next_m;
    ExpectTheSameWind();
  }
  const LwPoint middle = engine.Point(kFarMiddle, origin_m);
  EXPECT_TRUE(WaitUntil([&] { return Velocity(game, middle).IsFreshAtLevel(0); }))
      << "its interest has stayed";

  LwSpace metres = lw_default_space(LW_AXES_LEEWARD);
  ASSERT_LW(game.SetSpace(metres));
  EXPECT_TRUE(WaitUntil([&] { return Velocity(game, kFarMiddle).velocity.y > 8; }));
}

TEST_P(EngineTest, TheRawFlowTranslatesByTheVelocity) {
  const LwPoint point = engine.Point(kFarMiddle, origin_m);
  LwFlow flow{};
  Reading reading;
  ASSERT_TRUE(WaitUntil([&] {
    const LwSampleOptions options = GameplayAt(game.Times().gameplay_s);
    EXPECT_LW(game.Flow({&point, 1}, {&flow, 1}, options));
    reading = Velocity(game, point, options);
    return reading.agreed();
  }));
  // Twice the dual part, times the real part's conjugate.
  const auto [w, x, y, z, dw, dx, dy, dz] = flow.twist_accel;
  const LwVector translation{2 * (dx * w - dw * x - dy * z + dz * y),
                             2 * (dy * w - dw * y - dz * x + dx * z),
                             2 * (dz * w - dw * z - dx * y + dy * x)};
  EXPECT_LT(Distance(translation, reading.velocity), 1e-3 * engine.units);
  EXPECT_GT(flow.intensity[0], 0.1 * engine.units * engine.units);
  EXPECT_NEAR(flow.density, 1, 0.2);
}

std::vector<LwPoint> TexelCentres(const LwTexture& texture, const LwPoint& corner) {
  std::vector<LwPoint> points;
  for (uint32_t z = 0; z < texture.depth; ++z) {
    for (uint32_t y = 0; y < texture.height; ++y) {
      for (uint32_t x = 0; x < texture.width; ++x) {
        points.push_back({corner.x + (x + 0.5) * texture.spacing,
                          corner.y + (y + 0.5) * texture.spacing,
                          corner.z + (z + 0.5) * texture.spacing});
      }
    }
  }
  return points;
}

TEST_P(EngineTest, ATextureHoldsTheSamplesOfItsTexelsOnALatticeThatStandsStill) {
  LwTexture texture = lw_default_texture();
  texture.width = 7, texture.height = 10, texture.depth = 12;
  texture.centre = engine.Point({kFarMiddle.x + 3, kFarMiddle.y + 3, 33}, origin_m);
  texture.spacing = 15 * engine.units;
  std::vector<LwVector> expected(7 * 10 * 12);
  std::vector<LwSampleInfo> infos(expected.size());
  std::vector<float> texels(4 * expected.size());
  LwPoint corner{};
  for (const bool gusty : {false, true}) {
    texture.gusty = gusty;
    ASSERT_TRUE(WaitUntil([&] {
      const LwSampleOptions options = GameplayAt(game.Times().gameplay_s);
      EXPECT_LW(game.FillTexture(texture, texels, &corner, options));
      const auto sample = gusty ? &lw::Client::Gusty : &lw::Client::Velocity;
      EXPECT_LW((game.*sample)(TexelCentres(texture, corner), expected, options, infos));
      return std::ranges::all_of(infos, [](auto info) { return info.flags == LW_SAMPLE_AGREED; });
    }));
    for (size_t i = 0; i < expected.size(); ++i) {
      const float* const texel = &texels[4 * i];
      // A frame may come between the two calls, and change the last bit.
      ASSERT_LT(Distance({texel[0], texel[1], texel[2]}, expected[i]), 1e-5) << i;
      ASSERT_EQ(texel[3], infos[i].source == LW_SOURCE_SOLID ? 0 : 1) << i;
    }
  }
  const auto solid = std::ranges::count(infos, LW_SOURCE_SOLID, &LwSampleInfo::source);
  EXPECT_GT(solid, 0);
  EXPECT_LT(solid, std::ssize(infos) / 2);
  EXPECT_NEAR(corner.x + 3.5 * texture.spacing, texture.centre.x, texture.spacing / 2);

  texture.centre.x += 1.3 * texture.spacing;
  LwPoint moved{};
  ASSERT_LW(game.FillTexture(texture, texels, &moved));
  EXPECT_GT(moved.x, corner.x);
  EXPECT_NEAR(std::remainder(moved.x - corner.x, texture.spacing), 0, 1e-6);
}

INSTANTIATE_TEST_SUITE_P(, EngineTest, ::testing::ValuesIn(kEngines),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace leeward::testing
