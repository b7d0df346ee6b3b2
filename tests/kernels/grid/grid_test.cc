#include <gtest/gtest.h>

#include "tests/scenes/volume_scenes.h"

namespace leeward::testing {
namespace {

using enum VolumeEmitterKind;

std::vector<float> Saved(const Fluid& fluid) {
  std::vector<float> arrays(fluid.SavedFloats(fluid.memo().particles));
  fluid.Save(arrays);
  return arrays;
}

TEST(Indices, AreExactWhereFloatsCannotCount) {
  const grid::GridLayout shape({600, 600, 600});
  for (const Vec3i& place : {Vec3i{1, 1, 47}, {600, 599, 600}, {599, 600, 600}, {331, 7, 413}}) {
    EXPECT_GT(shape.IndexOf(place), 1 << 24);
    EXPECT_EQ(shape.IndexAt<OneLane>(Cast<float>(place)), shape.IndexOf(place));
    EXPECT_EQ(shape.PlaceOf<OneLane>(shape.IndexOf(place)), Cast<float>(place));
  }
}

TEST(Pressure, SaysWhenItFallsShort) {
  const auto device = OpenCpuDevice(1);
  const auto liquid =
      MakeLiquid(*device, {.box = {{}, 0.1, {9, 7, 12}}, .tolerance = 1e-6, .most_iterations = 1},
                 {Water({}, {0.5, 1, 1})});
  liquid->Step(0.01, {});
  EXPECT_FALSE(liquid->grid().last_solve.converged);
  EXPECT_GT(liquid->grid().unconverged, 0);
}

// Doubled cycles overshoot at this depth. A solve that gave up would let the water fall, at about 5
// cells a second.
TEST(Pressure, HoldsUpAColumnNineHundredCellsDeep) {
  const auto device = OpenCpuDevice(1);
  const auto liquid = MakeLiquid(*device, {{{}, 0.1, {8, 8, 1000}}}, {Water({}, {0.8, 0.8, 90})});
  liquid->Step(0.05, {});
  EXPECT_EQ(liquid->grid().unconverged, 0);
  EXPECT_LT(liquid->memo().speed, 0.1);
}

TEST(Pressure, APistonInASealedRoomIsReportedAndBreaksNothing) {
  const auto device = OpenCpuDevice(1);
  GasSolver gas(*device, {{{}, 0.1, {12, 6, 6}}}, {});
  const std::vector<VolumeEmitter> piston = {
      Block(kCollider, {-1, -1, -1}, {0.3, 2, 2}, {1, 0, 0})};
  RunFor(gas, 0.5, piston);
  EXPECT_GT(gas.grid().unconverged, 0);
  EXPECT_LT(gas.memo().speed * 0.1, 10);
}

TEST(StaticScene, AnOpenMeshThinnerThanACellShutsEveryPathAcrossIt) {
  const auto device = OpenCpuDevice(1);
  const auto sheet = std::make_shared<const TriangleMesh>(
      Triangles{{{5, -2, -2}, {-2, 5, -2}, {-2, -2, 5}}, {{0, 1, 2}}});
  GasSolver gas(*device, {.box = {{}, 0.07, {12, 12, 12}}, .open_sides = grid::kAllSides}, {},
                {{}, Solids({Solid::Mesh(sheet)})});
  RunFor(gas, 1,
         {{.kind = kGasSource,
           .centre = {0.15, 0.15, 0.15},
           .shape = {.radius = 0.1f},
           .velocity = {2, 2, 2},
           .smoke = 1}});
  const VolumeFields fields = gas.Read(false);
  float before = 0, beyond = 0;
  fields.box.ForEachCell([&](const Vec3i& cell, int index) {
    (Dot(fields.box.CentreOf(cell), {1, 1, 1}) < 1 ? before : beyond) += fields.amount[index];
  });
  EXPECT_GT(before, 30);
  EXPECT_LT(beyond, 0.01 * before);
}

TEST(StaticScene, AShedWithWallsThinnerThanACellHoldsItsWaterAndItsSmokeButForAWindow) {
  const auto device = OpenCpuDevice(1);
  for (const double shift_m : {0.0, 0.11, 0.2}) {
    const Vec3d middle_m{2.6 + shift_m, 2.6 + shift_m, 1.2 + shift_m};
    std::vector<Solid> shed = {Solid::Box(middle_m, {3, 3, 2}),
                               Solid::Box(middle_m, {2.7, 2.7, 1.7}).Hollow()};
    const GridParams grid{.box = {{}, 0.4, {13, 13, 10}}, .open_sides = grid::kAllButBottom};
    const auto water = MakeLiquid(*device, grid,
                                  {{.kind = kLiquidSource,
                                    .centre = middle_m,
                                    .shape = {.radius = 0.6f},
                                    .velocity = {3, 1, 0}}},
                                  {}, {{}, Solids(shed)});
    RunFor(*water, 1);
    for (const Drop& drop : water->Read(true).particles)
      ASSERT_TRUE(Solids(shed).InHollow(drop.position_m));
    for (const bool window : {false, true}) {
      if (window) shed.push_back(Solid::Box(middle_m + Vec3d{0, 0, 0.9}, {1.6, 1.6, 0.3}).Hollow());
      GasSolver gas(*device, grid, {}, {{}, Solids(shed)});
      RunFor(gas, 2,
             {{.kind = kGasSource,
               .centre = middle_m,
               .shape = {.radius = 0.3f},
               .smoke = 1,
               .heat_k = 900}});
      const VolumeFields fields = gas.Read(false);
      EXPECT_EQ(fields.box.ValueAt(fields.amount, middle_m + Vec3d{0, 0, 1.8}) > 1e-3, window)
          << shift_m;
    }
  }
}

// A scene with all that either solver does.
std::unique_ptr<Fluid> Busy(Device& device, bool liquid, std::vector<VolumeEmitter>& bodies) {
  const GridParams grid{
      .box = {{}, 0.1, {19, 7, 10}}, .open_sides = grid::kTop, .viscosity_m2ps = 0.01};
  const StaticScene slope{[](double x, double) { return 0.05 + 0.1 * x; }};
  bodies = {Block(kCollider, {1, 0.2, 0.2}, {1.3, 0.5, 0.5}, {0.2f, 0, 0}),
            {.kind = kGasSource,
             .centre = {0.5, 0.3, 0.3},
             .shape = {.radius = 0.2f},
             .heat_k = 600,
             .fuel = 1}};
  if (liquid) return MakeLiquid(device, grid, {Water({}, {0.8, 1, 0.7})}, {}, slope);
  return std::make_unique<GasSolver>(device, grid, GasParams{}, slope);
}

TEST(Fluids, GoOnFromACheckpointOrOnMoreThreadsWithTheSameBits) {
  for (const bool liquid : {false, true}) {
    std::vector<VolumeEmitter> bodies;
    const auto one = OpenCpuDevice(1), two = OpenCpuDevice(2);
    const auto first = Busy(*one, liquid, bodies), second = Busy(*two, liquid, bodies);
    RunFor(*first, 0.2, bodies);
    ASSERT_TRUE(second->Restore(first->memo(), first->colliders(), Saved(*first)));
    RunFor(*first, 0.2, bodies);
    RunFor(*second, 0.2, bodies);
    EXPECT_EQ(Saved(*first), Saved(*second)) << liquid;
  }
}

}  // namespace
}  // namespace leeward::testing
