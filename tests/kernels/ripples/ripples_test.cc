// The ripples against the wave equation's solutions.
#include <gtest/gtest.h>

#include "kernels/ripples/solver.h"
#include "kernels/ripples/turns.h"

namespace leeward {
namespace {

using enum WaterEmitterKind;

class RipplesTest : public ::testing::Test {
 protected:
  // The water ends at `shore_m` in the east.
  RippleSolver Pond(float depth_m, double shore_m = 1e9, double decay_s = 60) {
    return {
        *device_, {.cells = {400, 400}, .decay_s = decay_s}, [=](std::span<const Vec3d> points_m) {
          std::vector<WaterPoint> waters;
          for (const Vec3d& point_m : points_m)
            waters.push_back({.depth_m = point_m.x < shore_m ? depth_m : 0});
          return waters;
        }};
  }
  static void Run(RippleSolver& solver, double seconds, std::vector<WaterEmitter> emitters) {
    for (int step = 0; step < std::lround(seconds / 0.1); ++step) {
      for (WaterEmitter& emitter : emitters) emitter.position_m += emitter.velocity_mps * 0.1;
      solver.Step(0.1, emitters);
      std::erase_if(emitters, [](const WaterEmitter& emitter) { return !emitter.lasts(); });
    }
  }
  static float Height(RippleSolver& solver, const Vec3d& at_m) {
    return solver.Sample({&at_m, 1})[0].height_m;
  }
  // How far along a line the surface is highest.
  static double Crest(RippleSolver& solver, const Vec3d& from_m, const Vec3d& along) {
    double best_m = 0;
    for (int i = 0; i < 200; ++i) {
      if (Height(solver, from_m + along * (i / 4.0)) > Height(solver, from_m + along * best_m))
        best_m = i / 4.0;
    }
    return best_m;
  }

 private:
  std::unique_ptr<Device> device_ = OpenCpuDevice(1);
};

TEST_F(RipplesTest, ARingSpreadsAtItsSpeedAndAtRootGHInTheShallows) {
  for (const auto& [depth_m, speed_mps] : {std::pair(50.0f, 3.0), {0.3f, std::sqrt(9.81 * 0.3)}}) {
    RippleSolver pond = Pond(depth_m);
    Run(pond, 4, {{kSplash, {200, 200}, {}, 4, {}, 1}});
    const double first_m = Crest(pond, {200, 200}, {1, 0});
    Run(pond, 8, {});
    EXPECT_NEAR((Crest(pond, {200, 200}, {1, 0}) - first_m) / 8, speed_mps, 0.06 * speed_mps);
    EXPECT_NEAR(Crest(pond, {200, 200}, {-0.6, 0.8}), Crest(pond, {200, 200}, {1, 0}), 1);
  }
}

TEST_F(RipplesTest, AShoreReflectsAsAMirrorImageWould) {
  RippleSolver shore = Pond(5, 215.5), open = Pond(5);
  Run(shore, 8, {{kSplash, {200, 200}, {}, 3, {}, 1}});
  Run(open, 8, {{kSplash, {200, 200}, {}, 3, {}, 1}, {kSplash, {231, 200}, {}, 3, {}, 1}});
  float highest_m = 0;
  for (int x = 195; x <= 215; ++x) {
    EXPECT_NEAR(Height(shore, {1.0 * x, 201}), Height(open, {1.0 * x, 201}), 2e-3);
    highest_m = std::max(highest_m, std::abs(Height(shore, {1.0 * x, 201})));
  }
  EXPECT_GT(highest_m, 0.03);
  EXPECT_EQ(Height(shore, {217, 200}), 0);
}

TEST_F(RipplesTest, AFastHullLeavesMachsAngleAndOneAtRestNothing) {
  RippleSolver sea = Pond(50);
  Run(sea, 2, {{kHull, {100, 200}, {2, 0}, 2, {}, 0.5}});
  EXPECT_TRUE(sea.sheet().slots().empty());
  Run(sea, 15, {{kHull, {100, 200}, {}, 2, {6, 0}, 0.5}});
  // sin θ = 3 / 6
  EXPECT_NEAR((Crest(sea, {140, 200}, {0, 1}) - Crest(sea, {170, 200}, {0, 1})) / 30,
              std::tan(M_PI / 6), 0.06);
  EXPECT_GT(Height(sea, {192, 200}), 0.1);
  EXPECT_NEAR(Height(sea, {205, 200}), 0, 1e-3);
}

TEST_F(RipplesTest, ItIsStableAtItsLongestStepAndSleepsOnceCalm) {
  RippleSolver pond = Pond(50, 1e9, 1.5);
  const WaterEmitter blast{kSplash, {200, 200}, {}, 2, {}, 10};
  pond.Step(pond.StableStep(), {&blast, 1});
  for (int step = 0; step < 120; ++step) pond.Step(pond.StableStep(), {});
  EXPECT_TRUE(pond.sound());
  EXPECT_TRUE(pond.sheet().slots().empty());
}

TEST(RippleTurns, GoFromEachFleetsHullsOutwardAndWakeOnlySoMany) {
  const std::unique_ptr<Device> device = OpenCpuDevice(1);
  Sheet sheet(*device, {9000, 9000}, 8);
  sheet.Add({399, 0});
  std::set<Place2> wanted = {{7, 5}, {8, 5}, {0, 9}, {1, 9}, {5, 9}};
  for (int x = 0; x < 400; ++x) wanted.insert({x, 0});
  const std::vector<std::vector<Place2>> fleets = {{{0, 0}}, {{8, 5}}};
  const std::vector<Place2> order = InTurns(wanted, fleets, sheet);
  const std::vector<Place2> first = {{0, 0}, {8, 5}, {5, 9}, {1, 0},
                                     {7, 5}, {0, 9}, {2, 0}, {1, 9}};
  ASSERT_EQ(order.size(), 5 + kMostWokenInTurn + 1);
  EXPECT_TRUE(std::ranges::equal(std::span(order).first(first.size()), first));
  EXPECT_EQ(order.back(), (Place2{399, 0}));
}

}  // namespace
}  // namespace leeward
