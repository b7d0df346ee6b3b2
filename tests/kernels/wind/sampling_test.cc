// Cut cells, the projection and gusts.
#include "kernels/wind/gusts.h"
#include "tests/scenes/wind_tunnel.h"
#include "tests/support/vectors.h"

namespace leeward {
namespace {

using testing::IsNear;
using testing::WindTunnel;

TEST(Bake, CutCellsHaveThePlanesAreaAndNormal) {
  const CellGraph graph =
      BakeGraph({.grid = {.cell_m = 5, .cells = {20, 20, 24}},
                 .ground = [](double x, double y) { return 3 + 0.5 * x + 0.25 * y; }});
  // W = Σ S n points into the ground, and is as large as the ground is. Slivers are closed, which
  // moves some of it between neighbours, so sum over the 2 x 4 columns in which the cuts repeat.
  Vec3f wall;
  for (int i = 0; i < 8 * 23; ++i) {
    const CellIndex cell = graph.map.CellAt({9 + i % 2, 7 + i / 2 % 4, i / 8});
    if (cell == kNoCell) continue;
    for (const Connection& face : graph.FacesOf(cell)) wall += face.normal * (face.area / 8);
  }
  EXPECT_THAT(wall, IsNear(Vec3f{0.5f, 0.25f, -1}, 1e-4));
  EXPECT_EQ(graph.map.BrickAt({2, 2, 0}), -1);
}

TEST(Bake, NeighboursAgreeOnEveryFace) {
  const CellGraph graph =
      BakeGraph({.grid = {.cell_m = 5, .cells = {19, 18, 13}}, .ground = [](double x, double y) {
                   return 50 * RandomUnit(static_cast<int>(x / 3), static_cast<int>(y / 3));
                 }});
  int cut = 0;
  for (CellIndex cell = 0; cell < graph.map.stored_cells(); ++cell) {
    for (const Connection& face : graph.FacesOf(cell)) {
      ASSERT_NE(face.from, kNoCell);
      const std::vector<Connection> back = graph.FacesOf(face.from);
      const auto same = std::ranges::find(back, cell, &Connection::from);
      ASSERT_NE(same, back.end());
      ASSERT_EQ(same->area, face.area);
      ASSERT_EQ(same->on_boundary, face.on_boundary);
      cut += face.area < 1 ? 1 : 0;
    }
  }
  EXPECT_GT(cut, 1000);
}

TEST(Projection, IsExactForALinearFieldAloftAtEveryLevel) {
  WindTunnel air(testing::FrictionlessSite({.cell_m = 2, .cells = {40, 36, 48}}), {});
  const auto linear = [](const Vec3d& p) {
    return Cast<float>(Vec3d{0.1 * p.y, 0.2 * p.z, -0.1 * p.x});
  };
  air.solver.Fill({}, [&](CellIndex cell) {
    return Flowf{.velocity = linear(air.CentreOf(cell)), .density = 1};
  });
  const Vec3d point{37.3, 31.9, 52.1};
  EXPECT_THAT(air.field.Sample({&point, 1}, false, 0)[0].flow.velocity,
              IsNear(linear(point), 1e-4));
  EXPECT_THAT(air.field.Sample({&point, 1}, false, 1)[0].flow.velocity,
              IsNear(linear(point), 1e-4));
  // From level 2 on, a tap is half a fine cell off the middle of its eighth.
  EXPECT_THAT(air.field.Sample({&point, 1}, false, 2)[0].flow.velocity,
              IsNear(linear(point), 0.25));
}

TEST(Projection, LeavesOutSolidCellsAndKnowsTheGround) {
  WindTunnel street(testing::FrictionlessSite({.cell_m = 2, .cells = {16, 16, 24}},
                                              [](double x, double) { return x > 16 ? 20.0 : 0.0; }),
                    {{0, 6, 0}});
  EXPECT_THAT(street.Sample({15.2, 16, 12}).velocity, IsNear(Vec3f{0, 6, 0}, 1e-4));
  const Vec3d inside{24, 16, 12};
  EXPECT_TRUE(street.field.Sample({&inside, 1}, false)[0].solid);
  EXPECT_EQ(street.Sample(inside).velocity, Vec3f{});
  EXPECT_EQ(street.finder.FloorAt(24, 16), 20);
  EXPECT_TRUE(street.finder.HasTile(0, {0, 0, 0}));
  EXPECT_FALSE(street.finder.HasTile(0, {1, 0, 0}));
  EXPECT_FALSE(street.finder.HasTile(0, {2, 0, 2}));
}

TEST(Projection, FlowTowardAppliesTheDualQuaternionToTheGust) {
  const Flowf flow{{1, 2, 3}, FromAxisAngle({0, 0, 1}, 0.5f).v, ShFromForms<float>({.xx = 16}), 1};
  EXPECT_THAT(FlowToward(flow, {1, 0, 0}),
              IsNear(Vec3f{1 + 4 * std::cos(0.5f), 2 + 4 * std::sin(0.5f), 3}, 1e-4));
  EXPECT_THAT(FlowToward(flow, {0, 1, 0}), IsNear(flow.velocity, 2e-3));
}

TEST(Gusts, HaveTheCovarianceOfTheSh) {
  const Symmetric3<float> wanted{4, 2, 1, 1.2f, -0.8f, 0.3f};
  const Flowf flow{{5, 0, 0}, {}, ShFromForms(wanted), 1};
  const GustNoise noise(3);
  constexpr int kCount = 100'000;
  Vec3f mean;
  Symmetric3<float> found;
  for (int i = 0; i < kCount; ++i) {
    const double time_s = 1.8e9 + 0.37 * i;
    const Vec3f gust =
        GustyVelocity(flow, noise.At({10, 20, 30}, time_s, {5 * 0.37 * i, 0, 0})) - flow.velocity;
    mean += gust / float{kCount};
    found.AddOuter(gust, gust / float{kCount});
  }
  EXPECT_LT(Length(mean), 0.03);
  for (const Vec3f axis : {Vec3f{1, 0, 0}, Vec3f{0, 1, 0}, Vec3f{0, 0, 1}}) {
    EXPECT_THAT(found * axis, IsNear(wanted * axis, 0.1));
  }
}

TEST(Gusts, ThoseOfAWakeKeepTheirVarianceAndPassQuickly) {
  const GustNoise noise(3);
  const Vec3f wind_mps{7, 0, 0};
  const Flowf open{wind_mps, {}, AmbientIntensity(wind_mps, 0.15f), 1};
  EXPECT_EQ(LocalEddies::In(open, 2, wind_mps, 0.15f).share, 0);
  // The variance of the noise, and of its means over three seconds.
  const auto variances = [&](const LocalEddies& local) {
    constexpr int kSpans = 1000, kSteps = 30;
    Vec2d sums;
    for (int span = 0; span < kSpans; ++span) {
      double mean = 0;
      for (int step = 0; step < kSteps; ++step) {
        const double time_s = 7.3 * span + 0.1 * step;
        const double gust = noise.At({}, time_s, {7 * time_s, 0, 0}, local).x;
        sums.x += gust * gust / (kSpans * kSteps);
        mean += gust / kSteps;
      }
      sums.y += mean * mean / kSpans;
    }
    return sums;
  };
  const Vec2d weathers = variances({}), wakes = variances(LocalEddies::In(open, 2, wind_mps, 0));
  EXPECT_NEAR(wakes.x, 1, 0.05);
  EXPECT_NEAR(variances({0.5f, 8}).x, 1, 0.05);
  EXPECT_LT(wakes.y, 0.2 * weathers.y);
  EXPECT_EQ(variances(LocalEddies::In(open, 64, wind_mps, 0)).y, weathers.y);
}

TEST(Gusts, AreSmoothSeededAndCarriedByTheWind) {
  const GustNoise noise(3);
  const Vec3d far{5e5, 4e6, 100};
  const Vec3f here = noise.At(far, 1.8e9, {});
  EXPECT_THAT(noise.At(far + Vec3d{70, 0, 0}, 1.8e9, {70, 0, 0}), IsNear(here, 1e-4));
  EXPECT_THAT(noise.At(far + Vec3d{0.01, 0, 0}, 1.8e9 + 0.001, {}), IsNear(here, 0.03));
  EXPECT_GT(Length(GustNoise(4).At(far, 1.8e9, {}) - here), 0.1);
}

}  // namespace
}  // namespace leeward
