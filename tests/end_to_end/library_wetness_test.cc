// Wet surfaces through libleeward, against the real server.
#include <numeric>

#include "tests/end_to_end/library_fixture.h"
#include "tests/support/files.h"

namespace leeward::testing {
namespace {

class WetnessTest : public LibraryTest {
 protected:
  // A level square of 2 m, whose UVs take the middle half of its texture.
  void StartSquare(int resolution) {
    const std::string mesh = folder.Write("square.obj",
                                          "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt .25 .25\nvt "
                                          ".75 .25\nvt .75 .75\nvt .25 .75\nf 1/1 2/2 3/3 4/4\n");
    Start(
        "terrain: {procedural: {kind: flat, size_m: 64}}\nwetness: {surfaces: [{name: sheet, "
        "position_m: [30, 30, 2], mesh: " +
        mesh + ", resolution: " + std::to_string(resolution) +
        ", material: {capacity_mm: 10, soak_mm: 0, evaporation_mm_per_h: 0, "
        "geometry_transfer_factor: 50}}]}");
  }
  lw::Client Join(const LwPoint& place, double budget_kbps = 1000,
                  const LwSpace* space = nullptr) const {
    LwClientOptions options = Options();
    options.space = space;
    lw::Client client = Open(options);
    LwInterest interest = lw_default_interest();
    interest.budget_kbps = budget_kbps;
    EXPECT_LW(client.SetInterest({&place, 1}, interest));
    EXPECT_TRUE(WaitUntil([&] { return Sheet(client).id != 0; }));
    return client;
  }
  static LwSurface Sheet(const lw::Client& client) {
    LwSurface surface{};
    client.Surfaces({&surface, 1});
    return surface;
  }
  static std::vector<float> Texels(const lw::Client& client) {
    std::vector<float> texels(size_t{2} * 128 * 128);
    EXPECT_LW(client.FillSurfaceTexture(Sheet(client).id, 128, texels));
    return texels;
  }
  // A texel of those is 1/32 m wide.
  static double Litres(const lw::Client& client) {
    const std::vector<float> texels = Texels(client);
    return 10 * std::reduce(texels.begin(), texels.end(), 0.0) / 1024;
  }
  static void Splash(lw::Client& client, const LwPoint& at) {
    LwCommand splash = lw_default_command(LW_COMMAND_SPLASH);
    splash.position = at;
    splash.radius = 0.3;
    splash.litres = 0.5;
    ASSERT_LW(client.Send(splash));
    const LwResult result = AwaitResult(client);
    ASSERT_EQ(result.status, LW_OK) << result.message;
    EXPECT_STREQ(result.message, "");
  }

  ScratchFolder folder;
};

TEST_F(WetnessTest, ASplashReachesAnotherClientAndOneThatJoinsLate) {
  StartSquare(128);
  lw::Client thrower = Join({30, 30, 3});
  const lw::Client watcher = Join({31, 30, 3});
  EXPECT_STREQ(Sheet(watcher).name, "sheet");
  EXPECT_EQ(Litres(watcher), 0);
  Splash(thrower, {30.5, 29.75, 2});
  const lw::Client late = Join({30, 31, 3});
  for (const lw::Client* client : {&watcher, &late}) {
    ASSERT_TRUE(WaitUntil([&] { return Litres(*client) > 0; }));
    EXPECT_NEAR(Litres(*client), 0.5, 0.02);
    // The bell's peak is 3 V / (π r²), which is 5.3 mm.
    EXPECT_NEAR(Texels(*client)[size_t{2} * (80 + 128 * 56)], 0.53, 0.04);
  }
  EXPECT_EQ(lw_fill_surface_texture(watcher.handle(), 9, 1, Texels(watcher).data(), 2),
            LW_NOT_FOUND);
  EXPECT_EQ(lw_fill_surface_texture(watcher.handle(), 1, 2, Texels(watcher).data(), 2),
            LW_INVALID_ARGUMENT);
  EXPECT_TRUE(WaitUntil([&] { return server->Metric("leeward_layer_awake_cells") > 0; }));
  EXPECT_EQ(server->Metric("leeward_layer_limited_texels_total"), 0);
}

TEST_F(WetnessTest, TiltedInUnitysAxesItDripsOffItsLowEdge) {
  StartSquare(128);
  const LwSpace space = lw_default_space(LW_AXES_UNITY);
  lw::Client client = Join({30, 3, 30}, 1000, &space);
  Splash(client, {30, 2, 30.5});
  // In Unity, a positive turn about x dips the north edge.
  LwCommand move = lw_default_command(LW_COMMAND_MOVE_SURFACE);
  move.name = "sheet";
  move.position = {32, 5, 30};
  move.rotation[0] = move.rotation[1] = std::sqrt(0.5f);
  ASSERT_LW(client.Send(move));
  LwSurface sheet{};
  ASSERT_TRUE(WaitUntil([&] { return (sheet = Sheet(client)).drip_count > 0; }));
  EXPECT_EQ(sheet.position.y, 5);
  EXPECT_NEAR(sheet.rotation[1], move.rotation[1], 1e-6);
  EXPECT_LT(Distance({sheet.drips[0], sheet.drips[1], sheet.drips[2]}, {0, -1, 0}), 0.1);
  EXPECT_TRUE(WaitUntil([&] { return Litres(client) < 0.01; }));
}

TEST_F(WetnessTest, ASmallBudgetGetsASmallerTextureOfTheSameFilm) {
  StartSquare(512);
  lw::Client client = Join({30, 30, 3}, 16);
  EXPECT_EQ(Sheet(client).resolution, 512);
  EXPECT_LT(Sheet(client).side, 512);
  Splash(client, {30, 30, 2});
  ASSERT_TRUE(WaitUntil([&] { return Litres(client) > 0; }));
  EXPECT_NEAR(Litres(client), 0.5, 0.02);
}

}  // namespace
}  // namespace leeward::testing
