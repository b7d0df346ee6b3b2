// Jets and wakes against what wind tunnels have measured.
#include <absl/strings/str_format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/scenes/wake_cases.h"
#include "tests/scenes/wind_tunnel.h"

namespace leeward::testing {
namespace {

auto Between(double low, double high) {
  return ::testing::AllOf(::testing::Ge(low), ::testing::Le(high));
}

// For the manual: `ctest -V` shows it.
template <class... Values>
void Note(const absl::FormatSpec<Values...>& format, const Values&... values) {
  absl::PrintF("%s\n", absl::StrFormat(format, values...));
}

// Hussein, Capp and George (1994) give 5.8 D / x, and a half-width of 0.094 x.
TEST(Measured, AJetIsRoundAndAlikeInAllDirectionsAndUnderARoof) {
  const Jet along = MeasureJet({}, {1, 0, 0});
  for (const Jet& jet :
       {along, MeasureJet({}, Normalized(Vec3f{1, 1, 0})),
        MeasureJet({}, Normalized(Vec3f{1, 1, 1})), MeasureJet({}, {1, 0, 0}, true)}) {
    Note("centre %.2f D/x, half-width %.3f x, half-height %.3f x", jet.centre, jet.half_width,
         jet.half_height);
    EXPECT_THAT(jet.centre, Between(4.5, 8.5));
    EXPECT_THAT(jet.centre / along.centre, Between(0.8, 1.25));
    EXPECT_THAT(jet.half_width, Between(0.07, 0.14));
    EXPECT_THAT(jet.half_height, Between(0.07, 0.14));
  }
}

// Sakamoto and Arie (1983) give about 0.11 for a prism of this shape.
TEST(Measured, ATowerSheds) {
  for (const bool levels : {false, true}) {
    const Shedding tower = MeasureTower({.levels = levels});
    Note("Strouhal %.3f, swing %.3f", tower.strouhal, tower.swing);
    EXPECT_THAT(tower.strouhal, Between(0.08, 0.14));
    EXPECT_GE(tower.swing, 0.05);
  }
}

// Martinuzzi and Tropea (1993) give 1.6 heights.
TEST(Measured, TheWindReattachesBehindACube) {
  for (const bool levels : {false, true}) {
    const double heights = MeasureReattachment({.levels = levels});
    Note("%.2f heights", heights);
    EXPECT_THAT(heights, Between(1.2, 2));
  }
}

// As in Heisler and DeWalle's (1988) survey of windbreaks.
TEST(Measured, AFenceSheltersALongWay) {
  const Shelter fence = MeasureFence({});
  Note("least %.2f at %.1f heights, and 0.8 at %.1f", fence.least, fence.least_at,
       fence.recovered_at);
  EXPECT_THAT(fence.least, Between(0.15, 0.5));
  EXPECT_THAT(fence.least_at, Between(2, 8));
  EXPECT_THAT(fence.recovered_at, Between(12, 30));
}

class Ridge : public ::testing::TestWithParam<bool> {};

TEST_P(Ridge, ASteepOneHasReversedFlowAndStrongGustsInItsLee) {
  const Lee lee = MeasureRidge({.cell_m = 16, .levels = true}, 0.6, GetParam());
  Note("least %.2f; gusts %.2f on top and %.2f behind", lee.least, lee.top_gusts, lee.lee_gusts);
  EXPECT_LT(lee.least, -0.05);
  EXPECT_LE(lee.top_gusts, 1.2);
  EXPECT_GE(lee.lee_gusts, 1.6);
}

// Jackson and Hunt's (1975) theory has the wind on top 2 H / L faster, where L is the half-width at
// half its height. Here that is 0.51.
TEST_P(Ridge, AGentleOneHasNoneAndSpeedsTheWindUp) {
  const Lee lee = MeasureRidge({.cell_m = 16, .levels = true}, 0.2, GetParam());
  Note("least %.2f; %.2f times as fast on top", lee.least, lee.speed_up);
  EXPECT_GT(lee.least, 0.3);
  EXPECT_NEAR(lee.speed_up, 1.51, 0.15);
}

INSTANTIATE_TEST_SUITE_P(Measured, Ridge, ::testing::Bool());

TEST(Measured, ARotorsDownwashRunsOutAlongTheGround) {
  for (const double cell_m : {1.0, 2.0, 4.0, 8.0}) {
    const int side = static_cast<int>(cell_m > 2 ? 24 : 56 / cell_m);
    const double middle_m = side * cell_m / 2;
    NestedTunnel pad({.grid = {.cell_m = cell_m, .cells = {side, side, side / 2}},
                      .ground = [](double, double) { return 0.0; }},
                     {});
    // It drives the air to within 3 m of the ground.
    pad.emitters = {Emitter{
        .shape = Shape::Capsule(5, 4), .position_m = {middle_m, middle_m, 12}, .speed_mps = 20}
                        .Aimed({0, 0, -1})};
    pad.Run(10);
    const Vec3f aside = pad.Sample({middle_m + 7, middle_m, 0.5}).velocity;
    const Vec3f under = pad.Sample({middle_m, middle_m, 0.5}).velocity;
    Note("cells of %g m: %.1f out and %.1f down at 7 m; %.1f down under it", cell_m, aside.x,
         -aside.z, -under.z);
    EXPECT_GT(aside.x, 2);
    EXPECT_LT(std::fabs(aside.z), aside.x / 5);
    EXPECT_LT(std::fabs(under.z), 20 / 5);
  }
}

}  // namespace
}  // namespace leeward::testing
