// Hydrostatic loads on solids that meet each other, the ground and the walls.
#include <numbers>

#include <absl/strings/str_format.h>
#include <gtest/gtest.h>

#include "tests/scenes/volume_scenes.h"

namespace leeward::testing {
namespace {

constexpr double kWaterNpm3 = 1000 * 9.81;

class LiquidLoads : public ::testing::Test {
 protected:
  static VolumeEmitter Part(const Vec3d& low_m, const Vec3d& high_m, uint64_t id = 0) {
    VolumeEmitter part = Block(VolumeEmitterKind::kCollider, low_m, high_m);
    part.id = id;
    return part;
  }
  static Solid Named(const Vec3d& low_m, const Vec3d& high_m) {
    Solid solid = Solid::Box((low_m + high_m) / 2.0, high_m - low_m);
    solid.wants_load = true;
    return solid;
  }

  // In a tank with cells of 0.1 m, whose water reaches from the origin to `water_m`.
  std::vector<ColliderLoad> Settled(const Vec3i& cells, const Vec3d& water_m,
                                    const std::vector<VolumeEmitter>& colliders,
                                    const StaticScene& scene = {}) {
    std::vector<VolumeEmitter> start = colliders;
    start.push_back(Water({-1, -1, -1}, water_m));
    const auto tank = MakeLiquid(*device_, {{{}, 0.1, cells}}, start, {}, scene);
    RunFor(*tank, 0.4, colliders);
    return tank->loads();
  }

  // Its error is counted in every direction, so a false lift or side force fails too.
  static void ExpectForce(const std::string& name, const Vec3d& force_n, const Vec3d& right_n) {
    const double error = Length(force_n - right_n) / Length(right_n);
    RecordProperty(name, absl::StrFormat("%.3f", error));
    EXPECT_LT(error, 0.05) << absl::StrFormat("%s: (%g, %g, %g) N, and not (%g, %g, %g)", name,
                                              force_n.x, force_n.y, force_n.z, right_n.x, right_n.y,
                                              right_n.z);
  }

 private:
  std::unique_ptr<Device> device_ = OpenCpuDevice(1);
};

TEST_F(LiquidLoads, PartsThatTouchOrOverlapAreBuoyedAsTheirUnion) {
  struct Compound {
    std::string name;
    std::vector<VolumeEmitter> parts;
    double displaced_m3;
  };
  const VolumeEmitter ball{.centre = {1, 0.8, 0.7}, .shape = Shape::Sphere(0.3f), .id = 2};
  const Compound compounds[] = {
      {"touching",
       {Part({0.4, 0.4, 0.3}, {1, 1.2, 0.9}, 1), Part({1, 0.4, 0.3}, {1.6, 1.2, 0.9}, 2)},
       1.2 * 0.8 * 0.6},
      {"stacked",
       {Part({0.43, 0.42, 0.26}, {1.53, 1.17, 0.64}, 1),
        Part({0.75, 0.55, 0.64}, {1.25, 1.05, 1.07}, 2)},
       1.1 * 0.75 * 0.38 + 0.5 * 0.5 * 0.43},
      {"crossed",
       {Part({0.33, 0.57, 0.42}, {1.63, 1.07, 0.92}, 1),
        Part({0.76, 0.24, 0.42}, {1.26, 1.34, 0.92}, 2)},
       (1.3 + 1.1 - 0.5) * 0.5 * 0.5},
      {"twins",
       {Part({0.53, 0.42, 0.36}, {1.33, 1.17, 0.94}, 1),
        Part({0.53, 0.42, 0.36}, {1.33, 1.17, 0.94}, 2)},
       0.8 * 0.75 * 0.58},
      {"domed",
       {Part({0.55, 0.35, 0.27}, {1.45, 1.25, 0.7}, 1), ball},
       0.9 * 0.9 * 0.43 + 2 * std::numbers::pi / 3 * 0.027},
      {"thin_keel",
       {Part({0.33, 0.42, 1.04}, {1.66, 1.17, 1.7}, 1),
        Part({0.5, 0.78, 0.4}, {1.5, 0.81, 1.04}, 2)},
       1.33 * 0.75 * 0.36 + 1 * 0.03 * 0.64},
      {"afloat",
       {Part({0.33, 0.42, 1.04}, {1.13, 1.17, 1.7}, 1),
        Part({0.9, 0.42, 1.04}, {1.66, 1.17, 1.7}, 2)},
       1.33 * 0.75 * 0.36}};
  for (const Compound& compound : compounds) {
    Vec3d sum_n;
    for (const ColliderLoad& load : Settled({20, 16, 18}, {3, 3, 1.4}, compound.parts))
      sum_n += load.force_n;
    ExpectForce(compound.name, sum_n, {0, 0, kWaterNpm3 * compound.displaced_m3});
  }
}

// It fits the tank exactly, or reaches into the floor and the walls.
TEST_F(LiquidLoads, AGateBearsTheWatersThrustAtAThirdOfItsDepth) {
  for (const double face_m : {0.8, 0.83, 0.87}) {
    for (const double ground_m : {0.0, 0.14, 0.2}) {
      for (const double into_m : {0.0, 0.25}) {
        const Vec3d low_m{face_m, -into_m, ground_m - into_m},
            high_m{face_m + 0.3, 0.6 + into_m, 1.4};
        const double depth_m = 1 - ground_m, thrust_n = kWaterNpm3 * depth_m * depth_m / 2 * 0.6;
        const double arm_m = ground_m + depth_m / 3 - (low_m.z + high_m.z) / 2;
        for (const bool fixed : {false, true}) {
          StaticScene scene;
          if (ground_m > 0) scene.ground = [=](double, double) { return ground_m; };
          std::vector<VolumeEmitter> colliders;
          if (fixed) scene.solids = Solids({Named(low_m, high_m)});
          if (!fixed) colliders.push_back(Part(low_m, high_m));
          const ColliderLoad load =
              Settled({14, 6, 14}, {face_m + 0.1, 3, 1}, colliders, scene).at(0);
          const std::string name = absl::StrFormat("%s_%g_%g_%g", fixed ? "solid" : "collider",
                                                   face_m, ground_m, into_m);
          ExpectForce(name, load.force_n, {thrust_n, 0, 0});
          EXPECT_NEAR(load.torque_nm.y / thrust_n, arm_m, 0.05 * depth_m) << name;
        }
      }
    }
  }
}

TEST_F(LiquidLoads, AGateThinnerThanACellBearsTheSameThrustAndNoWeight) {
  for (const double face_m : {0.8, 0.83, 0.87}) {
    const VolumeEmitter gate = Part({face_m, 0, 0}, {face_m + 0.02, 0.6, 1.4});
    ExpectForce(absl::StrFormat("thin_%g", face_m),
                Settled({14, 6, 14}, {face_m, 3, 1}, {gate}).at(0).force_n,
                {kWaterNpm3 / 2 * 0.6, 0, 0});
  }
}

TEST_F(LiquidLoads, ABoxUnderThreeCellsTallBearsAllOfThePressureOnEachFace) {
  // The foot of a dam, under a taller part.
  for (const double face_m : {0.8, 0.84}) {
    const std::vector<ColliderLoad> loads =
        Settled({16, 6, 14}, {face_m + 0.1, 3, 1},
                {Part({face_m, 0, 0}, {face_m + 0.4, 0.6, 0.26}, 1),
                 Part({face_m, 0, 0.26}, {face_m + 0.4, 0.6, 1.4}, 2)});
    ExpectForce(absl::StrFormat("foot_%g", face_m), loads.at(0).force_n,
                {kWaterNpm3 * (1 - 0.13) * 0.26 * 0.6, 0, 0});
  }
  ExpectForce(
      "weir",
      Settled({16, 6, 8}, {0.9, 3, 0.25}, {Part({0.83, 0, 0}, {1.23, 0.6, 0.26})}).at(0).force_n,
      {kWaterNpm3 * 0.25 * 0.25 / 2 * 0.6, 0, 0});
  ExpectForce(
      "on_the_floor",
      Settled({16, 14, 14}, {3, 3, 1}, {Part({0.43, 0.35, 0}, {1.23, 1.05, 0.26})}).at(0).force_n,
      {0, 0, -kWaterNpm3 * (1 - 0.26) * 0.8 * 0.7});
  ExpectForce("submerged",
              Settled({16, 14, 14}, {3, 3, 1}, {Part({0.43, 0.35, 0.32}, {1.23, 1.05, 0.58})})
                  .at(0)
                  .force_n,
              {0, 0, kWaterNpm3 * 0.26 * 0.8 * 0.7});
}

TEST_F(LiquidLoads, EachOfTwelveNamedSolidsHasItsOwn) {
  std::vector<Solid> solids;
  for (int index = 0; index < 12; ++index) {
    const int row = index / 4;
    const Vec3d low_m{0.2 + 0.9 * (index % 4), 0.2 + 0.9 * row, 0.2};
    solids.push_back(Named(low_m, low_m + Vec3d{0.7, 0.7, 1}));
  }
  const std::vector<ColliderLoad> loads =
      Settled({38, 29, 9}, {9, 9, 0.7}, {}, {{}, Solids(solids)});
  ASSERT_EQ(loads.size(), 12);
  for (size_t index = 0; index < loads.size(); ++index) {
    EXPECT_EQ(loads[index].id, index);
    ExpectForce(absl::StrFormat("solid_%d", index), loads[index].force_n,
                {0, 0, kWaterNpm3 * 0.7 * 0.7 * 0.5});
  }
}

}  // namespace
}  // namespace leeward::testing
