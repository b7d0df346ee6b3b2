// What particles do to solids, and what blasts and the wind do to them.
#include <map>
#include <numbers>

#include <gtest/gtest.h>

#include "tests/kernels/particles/stuffs.h"

namespace leeward::testing {
namespace {

using enum VolumeEmitterKind;

constexpr double kWeightNpm3 = 1000 * 9.81;

class Loads : public StuffTest {
 protected:
  // Each one's, by its id, over a second in which the matter only trembles.
  static std::map<uint64_t, ColliderLoad> MeanLoads(Fluid& fluid,
                                                    const std::vector<VolumeEmitter>& colliders) {
    RunFor(fluid, 0.8, colliders);
    std::map<uint64_t, ColliderLoad> means;
    const int steps = static_cast<int>(1 / std::min(fluid.StableStep(colliders), 0.02)) + 1;
    for (int step = 0; step < steps; ++step) {
      fluid.Step(1.0 / steps, colliders);
      for (const ColliderLoad& load : fluid.loads()) {
        means[load.id].force_n += load.force_n / static_cast<double>(steps);
        means[load.id].torque_nm += load.torque_nm / static_cast<double>(steps);
      }
    }
    return means;
  }

  // The sum of the parts' loads must be within 5% of that force.
  void ExpectInAll(const char* name, const Vec3i& cells, const Bounds& filled_m,
                   std::vector<VolumeEmitter> parts, double upward_n) {
    for (size_t part = 0; part < parts.size(); ++part) parts[part].id = 100 + part;
    const auto tank = Make(Tank(kCellM, cells), filled_m, parts);
    Vec3d share;
    for (const auto& [id, load] : MeanLoads(*tank, parts)) share += load.force_n / upward_n;
    Note(name, share.z);
    EXPECT_LT(Length(share - Vec3d{0, 0, 1}), 0.05) << name;
  }
};

using Buoyancy = Loads;

TEST_P(Buoyancy, OfACompoundBodyIsThatOfItsUnion) {
  const Vec3i cells{15, 13, 12};
  const Bounds water_m{{}, {2, 2, 1.1}};
  ExpectInAll("touching", cells, water_m,
              {Block(kCollider, {0.4, 0.4, 0.4}, {0.7, 0.9, 0.9}),
               Block(kCollider, {0.7, 0.4, 0.4}, {1.1, 0.9, 0.9})},
              kWeightNpm3 * 0.7 * 0.5 * 0.5);
  ExpectInAll("overlapping", cells, water_m,
              {Block(kCollider, {0.42, 0.39, 0.38}, {0.86, 0.92, 0.77}),
               Block(kCollider, {0.64, 0.39, 0.51}, {1.09, 0.92, 0.93}),
               {.centre = {0.75, 0.65, 0.64}, .shape = Shape::Sphere(0.12f)}},
              kWeightNpm3 * 0.53 * (0.44 * 0.39 + 0.45 * 0.42 - 0.22 * 0.26));
}

INSTANTIATE_TEST_SUITE_P(Long, Buoyancy,
                         ::testing::Values(Stuff::kDivergenceFree, Stuff::kPositionBased),
                         NameOfStuff);

using SlabBuoyancy = Loads;

TEST_P(SlabBuoyancy, OfACompoundBodyIsThatOfItsUnion) {
  ExpectInAll("overlapping", {18, 1, 15}, {{}, {2, 1, 1.3}},
              {Block(kCollider, {0.42, -1, 0.38}, {1.16, 1, 0.92}),
               Block(kCollider, {0.64, -1, 0.57}, {1.39, 1, 1.13})},
              kWeightNpm3 * 0.1 * (0.74 * 0.54 + 0.75 * 0.56 - 0.52 * 0.35));
}

INSTANTIATE_TEST_SUITE_P(, SlabBuoyancy, ::testing::Values(Stuff::kDivergenceFree), NameOfStuff);

using Tables = Loads;

TEST_P(Tables, OneOfPartsThatTouchAndOverlapBearsTheWeightOnItOnce) {
  const double density_kgm3 = GetParam() == Stuff::kSnow ? 400 : 1600;
  ExpectInAll(
      "weight", {12, 10, 8}, {{0.3, 0.3, 0.3}, {0.9, 0.7, 0.5}},
      {Block(kCollider, {0, 0, 0.1}, {0.5, 1, 0.3}), Block(kCollider, {0.5, 0, 0.1}, {0.8, 1, 0.3}),
       Block(kCollider, {0.63, 0, 0.05}, {1.2, 1, 0.3})},
      -density_kgm3 * 9.81 * 0.6 * 0.4 * 0.2);
}

INSTANTIATE_TEST_SUITE_P(, Tables, ::testing::Values(Stuff::kSnow, Stuff::kSand), NameOfStuff);

// Each holds back liquid that is 1.6 m deep and 0.3 m wide, and its centre is 1 m over its foot.
class Gates : public Loads {
 protected:
  static void ExpectThrust(const ColliderLoad& load) {
    const Vec3d share = load.force_n / (kWeightNpm3 * 1.6 * 1.6 / 2 * 0.3);
    Note("thrust", share.x);
    Note("lift", share.z);
    EXPECT_LT(Length(share - Vec3d{1, 0, 0}), 0.05);
    EXPECT_NEAR(1 + load.torque_nm.y / load.force_n.x, 1.6 / 3, 0.05);
  }
};

TEST_P(Gates, AColliderBearsTheHydrostaticThrust) {
  const std::vector gate = {Block(kCollider, {0.4, 0, 0}, {0.6, 0.3, 2})};
  const auto lock = Make(Tank(kCellM, {8, 3, 20}), {{}, {0.4, 1, 1.6}}, gate);
  ExpectThrust(MeanLoads(*lock, gate).at(0));
  EXPECT_LT(Quantile(ParticlesOf(*lock), 0, 1), 0.42);
}

TEST_P(Gates, ASolidAmongManyBearsTheHydrostaticThrust) {
  std::vector<Solid> solids;
  solids.reserve(13);
  for (int ball = 0; ball < 12; ++ball)
    solids.push_back(Solid::Sphere({1.4 + 0.3 * ball, 0.15, 1}, 0.1));
  solids.push_back(Solid::Box({0.5, 0.15, 1.2}, {0.2, 0.3, 2}));
  const auto lock = Make(Tank(kCellM, {50, 3, 22}), {{0, 0, 0.2}, {0.4, 1, 1.8}}, {},
                         {[](double, double) { return 0.2; }, Solids(solids)});
  const std::map<uint64_t, ColliderLoad> loads = MeanLoads(*lock, {});
  ExpectThrust(loads.at(12));
  EXPECT_EQ(loads.at(11).force_n, Vec3d{});
}

INSTANTIATE_TEST_SUITE_P(, Gates, ::testing::Values(Stuff::kDivergenceFree, Stuff::kSlurry),
                         NameOfStuff);
INSTANTIATE_TEST_SUITE_P(Long, Gates,
                         ::testing::Values(Stuff::kPositionBased, Stuff::kWeaklyCompressible),
                         NameOfStuff);

using Blasts = StuffTest;

TEST_P(Blasts, OneThrowsWhatHasComeToRest) {
  const auto bed = Make(Tank(kCellM, {10, 10, 12}), {{}, {1, 1, 0.2}});
  for (int look = 0; look < 40 && bed->memo().calm_s < 0.1; ++look) RunFor(*bed, 0.1);
  ASSERT_GE(bed->memo().calm_s, 0.1);
  const std::vector<VolumeEmitter> blast = {
      {.kind = kImpulse, .centre = {0.5, 0.5, -0.1}, .shape = Shape::Sphere(0.6f), .outward = 5}};
  bed->Step(bed->StableStep(blast), blast);
  RunFor(*bed, 0.1);
  Note("top_m", Quantile(ParticlesOf(*bed), 2, 1));
  EXPECT_GT(Quantile(ParticlesOf(*bed), 2, 1), 0.25);
  EXPECT_EQ(bed->memo().calm_s, 0);
}

// It is too thin for FLIP's grid.
TEST_P(Blasts, OneThrowsSpray) {
  GridParams grid = Tank(kCellM, {10, 4, 4});
  grid.gravity_mps2 = 0;
  const auto spray = Make(grid, {{0.32, 0.12, 0.12}, {0.47, 0.27, 0.27}});
  std::vector<float> arrays = ArraysOf(*spray);
  const int64_t each = spray->SavedFloats(1) - spray->SavedFloats(0),
                count = spray->memo().particles, first = spray->SavedFloats(0);
  for (int64_t plane = 0; plane < each; ++plane)
    arrays[first + plane] = arrays[first + plane * count];
  arrays.resize(first + each);
  ASSERT_TRUE(spray->Restore({.particles = 1}, {}, arrays));
  const Vec3d drop_m = ParticlesOf(*spray)[0].position_m;
  const std::vector<VolumeEmitter> blast = {{.kind = kImpulse,
                                             .centre = drop_m - Vec3d{0.3, 0, 0},
                                             .shape = Shape::Sphere(1),
                                             .outward = 4}};
  spray->Step(0.002, blast);
  EXPECT_LT(Length(ParticlesOf(*spray)[0].velocity_mps - Vec3f{4, 0, 0}), 0.05);
}

INSTANTIATE_TEST_SUITE_P(, Blasts,
                         ::testing::Values(Stuff::kFlip, Stuff::kDivergenceFree, Stuff::kSnow,
                                           Stuff::kSand, Stuff::kMud),
                         NameOfStuff);

using Spouts = StuffTest;

TEST_P(Spouts, OneThatPointsDownPoursItsAreaTimesItsSpeed) {
  for (const float speed_mps : {0.5f, 1.0f, 3.0f}) {
    const VolumeEmitter spout = Block(IsMatter() ? kMatterSource : kLiquidSource, {0.4, 0.4, 0.8},
                                      {0.8, 0.8, 1.1}, {0, 0, -speed_mps});
    const auto pour =
        Make(Tank(kCellM, {12, 12, 12}, grid::kAllSides), {{0.4, 0.4, 0.8}, {0.8, 0.8, 1.1}});
    RunFor(*pour, 0.2, {spout});
    const int64_t before = pour->memo().injected;
    RunFor(*pour, 1, {spout});
    EXPECT_NEAR((pour->memo().injected - before) / 8000.0 / (0.16 * speed_mps), 1, 0.03)
        << speed_mps;
  }
}

INSTANTIATE_TEST_SUITE_P(, Spouts,
                         ::testing::Values(Stuff::kFlip, Stuff::kDivergenceFree, Stuff::kSand,
                                           Stuff::kMud),
                         NameOfStuff);

Surroundings SteadyWind(const Vec3f& velocity_mps) {
  return {[=](const Vec3d&) { return velocity_mps; }};
}

// Gunn and Kinzer (1949) found that the largest raindrops fall at 9.2 m/s.
TEST(SprayInWind, ADropComesToDriftWithTheWindAndFallAtItsTerminalSpeed) {
  const auto device = OpenCpuDevice(1);
  const auto drop = MakeSph(*device, NoBox(0.1), {});
  std::vector<float> arrays(drop->SavedFloats(1));
  arrays[0] = -400;
  arrays[2] = 400;
  ASSERT_TRUE(drop->Restore({}, {}, arrays));
  for (int tick = 0; tick < 60; ++tick) {
    // It is 6 m/s where the drop ends.
    const double y_m = ParticlesOf(*drop)[0].position_m.y;
    drop->Surround({[=](const Vec3d& at_m) {
      return Vec3f{static_cast<float>(6 + 10 * (at_m.y - y_m)), 0, 0};
    }});
    RunFor(*drop, 0.1);
  }
  const Vec3f velocity_mps = ParticlesOf(*drop)[0].velocity_mps;
  EXPECT_NEAR(velocity_mps.x, 6, 0.1);
  EXPECT_NEAR(velocity_mps.z, -9.2, 0.4);
}

TEST(SprayInWind, ABallOfWaterHasTheDragOfASphere) {
  constexpr double kRadiusM = 0.4, kWindMps = 20;
  const auto device = OpenCpuDevice(1);
  GridParams grid = NoBox(0.1);
  grid.gravity_mps2 = 0;
  const auto ball =
      MakeSph(*device, grid, {{.kind = kLiquidSource, .shape = Shape::Sphere(kRadiusM)}});
  ball->Surround(SteadyWind({kWindMps, 0, 0}));
  RunFor(*ball, 0.1);
  const double force_n =
      MeanOf(ParticlesOf(*ball)).velocity_mps.x / 0.1 * ball->memo().particles / 8;
  const double coefficient =
      force_n / (0.5 * 1.2 * kWindMps * kWindMps * std::numbers::pi * kRadiusM * kRadiusM);
  RecordProperty("coefficient", absl::StrFormat("%.3g", coefficient));
  EXPECT_NEAR(coefficient, 0.47, 0.15);
}

TEST(SprayInWind, APondInABreezeComesToRest) {
  const auto device = OpenCpuDevice(1);
  const auto pond = MakeSph(*device, Tank(0.1, {8, 8, 5}, grid::kTop), {Water({}, {1, 1, 0.3})});
  pond->Surround(SteadyWind({10, 0, 0}));
  RunFor(*pond, 3);
  EXPECT_GT(pond->memo().calm_s, 1);
}

}  // namespace
}  // namespace leeward::testing
