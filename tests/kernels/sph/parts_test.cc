#include <numbers>
#include <random>

#include <gmock/gmock.h>

#include "kernels/particles/splat.h"
#include "tests/scenes/particle_scenes.h"

namespace leeward::testing {
namespace {

constexpr double kPi = std::numbers::pi;

// From `from` to 1, by the midpoint rule.
template <class Function>
double Integral(const Function& function, double from = 0) {
  constexpr int kSteps = 1000;
  double sum = 0;
  for (int step = 0; step < kSteps; ++step)
    sum += function(from + (1 - from) * (step + 0.5) / kSteps);
  return sum * (1 - from) / kSteps;
}

template <class Kernel>
double OverSpace(const Kernel& kernel) {
  return Integral([&](double r) { return 4 * kPi * r * r * kernel(r); });
}

// The solver has only the derivatives of two of them, so those are integrated in from the edge,
// where each kernel and its slope are 0.
TEST(Smoothing, EachKernelIntegratesToOne) {
  EXPECT_NEAR(OverSpace([](double r) { return sph::Mueller::Weight(r); }), 1, 1e-5);
  EXPECT_NEAR(OverSpace([](double r) { return sph::Cubic::Weight(r); }), 1, 1e-5);
  EXPECT_NEAR(OverSpace([](double r) { return -Integral(sph::Mueller::Slope<double>, r); }), 1,
              1e-5);
  EXPECT_NEAR(OverSpace([](double r) { return -Integral(sph::Cubic::Slope<double>, r); }), 1, 1e-5);
  const auto viscosity = [](double r) {
    return Integral([&](double s) { return s * (s / r - 1) * sph::ViscosityLaplacian(s); }, r);
  };
  EXPECT_NEAR(OverSpace(viscosity), 1, 1e-5);
  EXPECT_NEAR(viscosity(0.5), 15 / (2 * kPi) * (-0.0625 + 0.25 + 1 - 1), 1e-5);
}

TEST(Smoothing, UnitMassesOnAUnitLatticeHaveDensity1010) {
  constexpr double kH = 2;
  double density = 0;
  grid::ForEachPlace({-2, -2, -2}, {2, 2, 2}, [&](const Vec3i& at) {
    density += sph::Poly6(Dot(at, at) / (kH * kH)) / (kH * kH * kH);
  });
  EXPECT_NEAR(density, 1.010, 5e-4);
  EXPECT_NEAR(1 / sph::Lattice::Of<sph::Mueller>().volume / 8, density, 1e-6);
}

TEST(Smoothing, SeededLiquidIsAtRestDensityAtWallsAndInCornersToo) {
  const auto device = OpenCpuDevice(1);
  for (const auto method :
       {SphParams::Method::kDivergenceFree, SphParams::Method::kPositionBased}) {
    // The ground lies along the floor, and must not count twice.
    const auto tank = MakeSph(*device, Tank(0.1, {4, 4, 4}), {Water({}, {1, 1, 1})},
                              {.method = method}, {[](double, double) { return 0.0; }});
    EXPECT_THAT(
        tank->TakeSurvey().densities,
        ::testing::AllOf(::testing::SizeIs(512), ::testing::Each(::testing::FloatNear(1, 0.015))));
  }
}

// Clumps lie all over a boxless reach, so that rows of cells share buckets and wrap.
TEST(Neighbours, TheSearchEqualsBruteForceOnEveryBackEnd) {
  constexpr int kCount = 3001;
  std::mt19937 random(1);
  std::uniform_real_distribution<float> unit(-1, 1);
  std::vector<float> arrays(sph::kPlanes * kCount);
  Vec3f middle;
  for (int i = 0; i < kCount; ++i) {
    for (int axis = 0; axis < 3; ++axis) {
      if (i % 30 == 0 && i > 1500) middle[axis] = 500 * unit(random);
      arrays[axis * kCount + i] = middle[axis] + (i > 1500 ? 1.0f : 3.0f) * unit(random);
    }
  }
  std::vector<std::unique_ptr<Device>> devices;
  for (const Backend lanes : CpuBackends()) devices.push_back(OpenCpuDevice(1, lanes));
  devices.push_back(OpenStrictDevice());
  for (const auto& device : devices) {
    const auto liquid = MakeSph(*device, NoBox(1), {}, {.most_particles = kCount});
    ASSERT_TRUE(liquid->Restore({}, {}, arrays));
    const std::vector<Drop> drops = ParticlesOf(*liquid);
    auto [lists, densities] = liquid->TakeSurvey();
    size_t pairs = 0;
    for (int i = 0; i < kCount; ++i) {
      std::vector<int32_t> near;
      for (int j = 0; j < kCount; ++j) {
        if (Length(drops[i].position_m - drops[j].position_m) < 1) near.push_back(j);
      }
      std::ranges::sort(lists[i]);
      ASSERT_EQ(lists[i], near) << device->name() << " " << i;
      pairs += near.size();
    }
    EXPECT_GT(pairs, 10 * kCount);
  }
}

TEST(Window, FollowsItsBoundsStaysWhileItCanAndCoarsensWhenItMust) {
  const CellFrame frame(NoBox(0.1, {5e4, 0, 0}));
  const Bounds bounds{{5e4, 0, 0}, {5e4 + 1, 1, 1}};
  const VolumeBox first = particles::FitWindow(frame, {}, bounds);
  EXPECT_TRUE(first.Holds(bounds.low) && first.Holds(bounds.high));
  EXPECT_EQ(first.cell_m, 0.1);
  EXPECT_EQ(particles::FitWindow(frame, first, bounds.Grown(0.1)), first);
  EXPECT_TRUE(particles::FitWindow(frame, first, bounds.Grown(0.5)).Holds(bounds.Grown(0.5).high));
  const VolumeBox wide = particles::FitWindow(frame, first, bounds.Grown(20));
  EXPECT_TRUE(wide.Holds(bounds.Grown(20).high));
  EXPECT_LE(wide.count(), particles::kMostWindowCells);
  EXPECT_EQ(particles::FitWindow(frame, wide, bounds), first);
}

}  // namespace
}  // namespace leeward::testing
