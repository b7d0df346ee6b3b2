// What bodies and moving colliders do to each other.
#include <map>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/scenes/deform_scenes.h"
#include "tests/support/vectors.h"

namespace leeward::deform {
namespace {

using testing::IsNear;
using testing::kCotton;
using testing::Placed;
using testing::PlaceOf;
using testing::Rig;

class Contact : public ::testing::Test {
 protected:
  // The means over the next half second, by id.
  std::map<uint64_t, ColliderLoad> Loads() {
    std::map<uint64_t, ColliderLoad> means;
    for (int step = 0; step < 30; ++step) {
      rig.Step();
      for (const Body& body : rig.bodies) {
        for (const ColliderLoad& load : body.collider_loads) {
          means[load.id].force_n += load.force_n / 30.0;
          means[load.id].torque_nm += load.torque_nm / 30.0;
        }
      }
    }
    return means;
  }
  // Its top is at the height 0.
  void AddSlab(uint64_t id, double x_m, float width_m) {
    rig.colliders.push_back(
        {.centre = {x_m, 0, -0.25}, .shape = Shape::Box({width_m, 4, 0.5f}), .id = id});
  }
  Body& AddRug(double x_m, double z_m) {
    return rig.Add(
        Placed(ClothGrid(1, 1, 9, 9), {x_m - 0.5, -0.5, z_m}, {90 * kRadiansADegree, 0, 0}),
        kCotton);
  }

  std::unique_ptr<Device> device = OpenCpuDevice(1);
  Rig rig{*device};
};

TEST_F(Contact, WhatRestsOnAColliderLoadsItWithItsWeightWhereItLies) {
  for (const uint64_t id : {1, 2, 3, 4}) AddSlab(id, 10.0 * static_cast<double>(id), 4);
  AddRug(11, 0.05);
  const Model block = SoftBox({0.4, 0.4, 0.4}, 0.2, 1000).value();
  rig.Add(Placed(block, {21, 0, 0.22}),
          {.scheme = {.substep_hz = 900}, .density = 1000, .damping_per_s = 8});
  rig.Add(Placed(Rope({0, 1, 0}, 1, 10), {31, -0.5, 0.05}), {.density = 0.3f, .radius_m = 0.01f});
  rig.Run(1.5);
  std::map<uint64_t, ColliderLoad> loads = Loads();
  EXPECT_EQ(loads.size(), 3);
  for (const auto& [id, kg] : {std::pair(1, 0.2), {2, 64}, {3, 0.3}}) {
    EXPECT_THAT(loads[id].force_n / (9.81 * kg), IsNear(Vec3d{0, 0, -1}, 0.05)) << id;
    EXPECT_THAT(loads[id].torque_nm / (9.81 * kg), IsNear(Vec3d{0, 1, 0}, 0.05)) << id;
  }
}

TEST_F(Contact, OverlappingPartsShareTheWeightAndAConeBearsItToo) {
  for (const uint64_t id : {1, 2, 3, 4, 5}) AddSlab(id, 0.3 * static_cast<double>(id), 1.4f);
  AddRug(0.9, 0.05);
  rig.colliders.push_back({.centre = {20, 0, -1}, .shape = Shape::Cone(1.5f, 2), .id = 6});
  const Body& on_cone = AddRug(20, 0.05);
  rig.Run(1);
  std::map<uint64_t, ColliderLoad> loads = Loads();
  double shared_n = 0;
  for (const uint64_t id : {1, 2, 3, 4, 5}) shared_n += loads[id].force_n.z;
  EXPECT_NEAR(shared_n / (0.2 * 9.81), -1, 0.05);
  EXPECT_NEAR(loads[6].force_n.z / (0.2 * 9.81), -1, 0.05);
  EXPECT_NEAR(on_cone.model.bounds().low.z, 0.01, 0.002);
}

// The layer is a quarter of a second behind, and the collider has come by a metre since.
TEST_F(Contact, AColliderThatHasTeleportedSweepsNothingOnItsWay) {
  for (const bool teleported : {false, true}) {
    Rig own(*device);
    const Body& sheet = own.Add(ClothGrid(0.2, 0.2, 3, 3), {.gravity_mps2 = 0});
    own.environment.colliders = {{{.centre = {0.1, 0.6, -0.1},
                                   .shape = Shape::Box({1, 0.3f, 1}),
                                   .velocity = {0, 4, 0},
                                   .teleported = teleported}},
                                 {.at_s = 0.25, .from_s = 0, .until_s = 0.25, .jump_s = 0.2}};
    for (int step = 0; step < 15; ++step) own.solver.Step(step / 60.0, 1 / 60.0, own.environment);
    EXPECT_NEAR(PlaceOf(sheet, 4).y, teleported ? 0 : 0.76, 0.05);
  }
}

}  // namespace
}  // namespace leeward::deform
