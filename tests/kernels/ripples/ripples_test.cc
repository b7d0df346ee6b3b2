// The ripples against the theory of linear water waves.
#include <absl/strings/str_format.h>
#include <gtest/gtest.h>

#include "kernels/math/random.h"
#include "kernels/ripples/solver.h"
#include "kernels/ripples/turns.h"

namespace leeward {
namespace {

using enum WaterEmitterKind;

constexpr double kStepS = 0.05;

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
    for (int step = 0; step < std::lround(seconds / kStepS); ++step) {
      for (WaterEmitter& emitter : emitters) emitter.position_m += emitter.velocity_mps * kStepS;
      solver.Step(kStepS, emitters);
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
  // The places along a line where the surface crosses its level, once it has been `least_m` off it.
  static std::vector<double> Crossings(RippleSolver& solver, const Vec3d& from_m,
                                       const Vec3d& along, double length_m, float least_m) {
    std::vector<double> found_m;
    float last_m = Height(solver, from_m), peak_m = 0;
    for (int i = 1; i < 4 * length_m; ++i) {
      const float height_m = Height(solver, from_m + along * (i / 4.0));
      if (height_m * last_m < 0 && std::exchange(peak_m, 0) > least_m)
        found_m.push_back((i - height_m / (height_m - last_m)) / 4.0);
      peak_m = std::max(peak_m, std::abs(last_m = height_m));
    }
    return found_m;
  }

 private:
  std::unique_ptr<Device> device_ = OpenCpuDevice(1);
};

TEST_F(RipplesTest, ARingSpreadsAtRootGHInTheShallows) {
  const double speed_mps = std::sqrt(9.81 * 0.3);
  RippleSolver pond = Pond(0.3f);
  Run(pond, 4, {{kSplash, {200, 200}, {}, 4, {}, 1}});
  const double first_m = Crest(pond, {200, 200}, {1, 0});
  Run(pond, 8, {});
  EXPECT_NEAR((Crest(pond, {200, 200}, {1, 0}) - first_m) / 8, speed_mps, 0.06 * speed_mps);
  EXPECT_NEAR(Crest(pond, {200, 200}, {-0.6, 0.8}), Crest(pond, {200, 200}, {1, 0}), 1);
}

// Cauchy and Poisson's solution is the crater's Hankel transform, with each wave at its own ω.
TEST_F(RipplesTest, AStonesRingsSpreadWithTheLongWavesFirst) {
  constexpr double kRadiusM = 3, kSeconds = 15, kKStep = 0.002;
  const auto exact = [](double out_m) {
    double sum = 0;
    for (int i = 1; i < 1500; ++i) {
      const double k = i * kKStep, x = k * k * kRadiusM * kRadiusM / 4;
      sum -= x * std::exp(-x) * j0(k * out_m) * std::cos(std::sqrt(9.81 * k) * kSeconds) * k;
    }
    return sum;
  };
  RippleSolver pond = Pond(100);
  Run(pond, kSeconds, {{kSplash, {200, 200}, {}, kRadiusM, {}, 2}});
  const std::vector<double> out_m = Crossings(pond, {225, 200}, {1, 0}, 50, 0.003f);
  ASSERT_GE(out_m.size(), 4);
  for (size_t i = 0; i < out_m.size(); ++i) {
    // The exact surface crosses its level within 2% of the distance.
    EXPECT_LT(exact(0.98 * (25 + out_m[i])) * exact(1.02 * (25 + out_m[i])), 0) << out_m[i];
    if (i >= 2) {
      EXPECT_GT(out_m[i] - out_m[i - 1], out_m[i - 1] - out_m[i - 2]);
    }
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

TEST_F(RipplesTest, AHullAtRestLeavesNothing) {
  RippleSolver sea = Pond(50);
  Run(sea, 2, {{kHull, {100, 200}, {2, 0}, 2, {}, 0.5}});
  EXPECT_TRUE(sea.sheet().slots().empty());
}

// Across the wedge's edge the waves' height is Airy's function, which there is 0.663 of its peak.
TEST_F(RipplesTest, AHullLeavesKelvinsWedge) {
  for (const double speed_mps : {4.0, 6.0}) {
    const double length_m = 2 * M_PI * speed_mps * speed_mps / 9.81,
                 seconds = 13 * length_m / speed_mps;
    RippleSolver sea = Pond(100);
    Run(sea, seconds, {{kHull, {380 - 13 * length_m, 200}, {1, 0}, 2.5, {speed_mps, 0}, 0.5}});
    // The highest that passes each place in a wave's length, on a line that slants at that angle.
    const auto envelope = [&](double slope) {
      float highest_m = 0;
      for (int i = 0; i <= 100; ++i) {
        const double behind_m = length_m * (3.5 + i / 100.0);
        highest_m =
            std::max(highest_m, std::abs(Height(sea, {380 - behind_m, 200 + slope * behind_m})));
      }
      return highest_m;
    };
    std::vector<float> heights_m(160);
    for (size_t i = 0; i < heights_m.size(); ++i)
      heights_m[i] = envelope(std::tan(i / 4.0 * M_PI / 180));
    const float peak_m = *std::max_element(heights_m.begin() + 56, heights_m.end());
    size_t edge = heights_m.size() - 1;
    while (heights_m[edge] < 0.663 * peak_m) --edge;
    const std::vector<double> behind_m =
        Crossings(sea, {380 - 1.5 * length_m, 200}, {-1, 0}, 3.2 * length_m, 0.001f);
    ASSERT_GE(behind_m.size(), 5);
    const double found_m = 2 * (behind_m.back() - behind_m.front()) / (behind_m.size() - 1.0);
    RecordProperty(absl::StrFormat("degrees_length_%g", speed_mps),
                   absl::StrFormat("%.1f %.3f", edge / 4.0, found_m / length_m));
    EXPECT_NEAR(edge / 4.0, 19.47, 3);
    EXPECT_NEAR(found_m / length_m, 1, 0.1);
    EXPECT_LT(heights_m.back(), 0.05 * peak_m);
  }
}

TEST_F(RipplesTest, AMooredShipReflectsAndShelters) {
  const WaterEmitter ship{kHull, {220, 200}, {0, 40}, 6, {}, 3},
      stone{kSplash, {200, 200}, {}, 3, {}, 1};
  RippleSolver harbour = Pond(20), open = Pond(20);
  Run(harbour, kStepS, {ship, stone});
  Run(open, kStepS, {stone});
  double behind_m2 = 0, open_behind_m2 = 0, echo_m2 = 0, image_m2 = 0;
  for (int step = 0; step < 150; ++step) {
    Run(harbour, 0.2, {ship});
    Run(open, 0.2, {});
    behind_m2 += std::pow(Height(harbour, {235, 200}), 2);
    open_behind_m2 += std::pow(Height(open, {235, 200}), 2);
    echo_m2 += std::pow(Height(harbour, {205, 200}) - Height(open, {205, 200}), 2);
    // Where a wall along the ship's side would show that place.
    image_m2 += std::pow(Height(open, {223, 200}), 2);
  }
  RecordProperty("passed_reflected",
                 absl::StrFormat("%.2f %.2f", std::sqrt(behind_m2 / open_behind_m2),
                                 std::sqrt(echo_m2 / image_m2)));
  EXPECT_LT(std::sqrt(behind_m2 / open_behind_m2), 0.33);
  EXPECT_NEAR(std::sqrt(echo_m2 / image_m2), 1, 0.25);
}

TEST_F(RipplesTest, ItIsStableOverARoughBedInACurrent) {
  const std::unique_ptr<Device> device = OpenCpuDevice(1);
  RippleSolver solver(*device, {.cells = {32, 32}, .decay_s = 60, .drifts = true},
                      [](std::span<const Vec3d> points_m) {
                        std::vector<WaterPoint> waters(points_m.size());
                        std::ranges::transform(points_m, waters.begin(), [](const Vec3d& at_m) {
                          const double unit = RandomUnit(static_cast<uint64_t>(at_m.x),
                                                         static_cast<uint64_t>(at_m.y));
                          return WaterPoint{.depth_m = static_cast<float>(std::pow(90, unit) - 1.3),
                                            .velocity_mps = {1, 0.5f, 0}};
                        });
                        return waters;
                      });
  const WaterEmitter stone{kSplash, {16, 16}, {}, 2, {}, 1},
      ship{kHull, {8, 8}, {3, 1}, 3, {1, 0.5}, 2};
  solver.Step(solver.StableStep(), {&stone, 1});
  for (int step = 0; step < 3000; ++step) solver.Step(solver.StableStep(), {&ship, 1});
  for (int i = 0; i < 32; ++i) ASSERT_LT(std::abs(Height(solver, {1.0 * i, 1.0 * i})), 0.02);
}

TEST_F(RipplesTest, ItIsStableAtItsLongestStepAndSleepsOnceCalm) {
  RippleSolver pond = Pond(50, 1e9, 1.5);
  const WaterEmitter blast{kSplash, {200, 200}, {}, 2, {}, 10};
  pond.Step(pond.StableStep(), {&blast, 1});
  for (int step = 0; step < 20 / pond.StableStep(); ++step) pond.Step(pond.StableStep(), {});
  EXPECT_TRUE(pond.sound());
  EXPECT_TRUE(pond.sheet().slots().empty());
}

TEST(RippleTurns, GoFromEachFleetsHullsOutwardAndWakeOnlySoMany) {
  const std::unique_ptr<Device> device = OpenCpuDevice(1);
  Sheet sheet(*device, {9000, 9000}, 8);
  sheet.Add({399, 0});
  std::set<Place2> wanted = {{7, 5}, {8, 5}, {0, 9}, {1, 9}, {5, 9}};
  for (int x = 0; x < 400; ++x) wanted.insert({x, 0});
  std::vector<FleetBricks> fleets = {{{Place2{0, 0}}}, {{Place2{8, 5}}}};
  const std::vector<Place2> order = InTurns(wanted, fleets, sheet);
  const std::vector<Place2> first = {{0, 0}, {8, 5}, {5, 9}, {1, 0},
                                     {7, 5}, {0, 9}, {2, 0}, {1, 9}};
  ASSERT_EQ(order.size(), 5 + kMostWokenInTurn + 1);
  EXPECT_TRUE(std::ranges::equal(std::span(order).first(first.size()), first));
  EXPECT_EQ(order.back(), (Place2{399, 0}));
  // An allowance binds the waves of no fleet, and then a player's too.
  EXPECT_EQ(InTurns(wanted, fleets, sheet, {.free = 4, .turns = 2}).size(), order.size() - 1);
  fleets[0].player = true;
  EXPECT_EQ(InTurns(wanted, fleets, sheet, {.free = 4, .turns = 2}).size(), 6);
  EXPECT_EQ(InTurns(wanted, fleets, sheet, {.free = 20, .turns = 2}).size(), 20);
}

}  // namespace
}  // namespace leeward
