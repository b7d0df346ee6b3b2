#include <numbers>

#include <absl/strings/str_format.h>
#include <gtest/gtest.h>

#include "kernels/volume/codec.h"
#include "tests/scenes/dam_front.h"
#include "tests/scenes/volume_scenes.h"

namespace leeward::testing {
namespace {

using enum VolumeEmitterKind;

constexpr double kWeight = 1000 * 9.81;

class Liquid : public ::testing::Test {
 protected:
  static void Note(const std::string& name, double value) {
    RecordProperty(name, absl::StrFormat("%.3g", value));
  }
  static double Volume(Fluid& fluid) {
    return SurfaceVolumeM3(fluid.Read(false), [](const Vec3d&) { return true; });
  }

  std::unique_ptr<Device> device = OpenCpuDevice(1);
};

TEST_F(Liquid, AStillTankStaysStillWithHydrostaticPressure) {
  for (const double level_m : {2.0, 2.05}) {
    const auto tank = MakeLiquid(*device, {{{}, 0.1, {12, 10, 24}}}, {Water({}, {2, 2, level_m})});
    RunFor(*tank, 5);
    const VolumeFields fields = tank->Read(true);
    double worst = 0;
    fields.box.ForEachCell([&](const Vec3i& cell, int index) {
      const double depth_m = level_m - fields.box.CentreOf(cell).z;
      if (depth_m > 0.2)
        worst = std::max(worst, std::abs(fields.pressure_pa[index] / (kWeight * depth_m) - 1));
    });
    Note(absl::StrFormat("pressure_%g", level_m), worst);
    Note(absl::StrFormat("speed_mps_%g", level_m), tank->memo().speed * 0.1);
    EXPECT_LT(worst, 0.02);
    EXPECT_LT(tank->memo().speed * 0.1, 0.002);
  }
}

TEST_F(Liquid, APondOnRoughGroundComesToRest) {
  const auto pond =
      MakeLiquid(*device, {{{}, 0.1, {24, 16, 14}}}, {Water({}, {3, 3, 0.8})}, {},
                 {[](double x, double y) { return 0.1 + 0.4 * x + 0.1 * std::sin(4 * y); }});
  while (pond->memo().calm_s <= 2 && pond->memo().age_s < 60) RunFor(*pond, 1);
  Note("seconds", pond->memo().age_s);
  EXPECT_GT(pond->memo().calm_s, 2);
}

TEST_F(Liquid, ItsDepthIsRightWithinHalfACellOnTheServerAndOnAClient) {
  for (const double slope : {0.0, 0.13, 0.5}) {
    const auto ground = [=](double x_m, double) { return 0.3 + slope * x_m; };
    const auto pond =
        MakeLiquid(*device, {{{}, 0.1, {24, 6, 14}}}, {Water({}, {3, 3, 1})}, {}, {ground});
    RunFor(*pond, 0.5);
    const QuantisedVolume served = Quantise(pond->Read(false), 0);
    VolumeEncoder encoder(served.kind, served.box, 0);
    encoder.Update(served);
    const auto got = VolumeDecoder(served.kind, served.box, 0).Apply(encoder.EncodeWhole());
    ASSERT_TRUE(got.ok());
    double worst_m = 0;
    for (const QuantisedVolume* volume : {&served, &*got}) {
      for (int place = 2; place < 78; ++place) {
        const double x_m = 0.03 * place;
        WaterPoint water;
        VolumeMoment{volume, volume}.AddTo(x_m, 0.3, water);
        worst_m = std::max(worst_m, std::abs(water.depth_m - std::max(1 - ground(x_m, 0), 0.0)));
      }
    }
    Note(absl::StrFormat("cells_%g", slope), worst_m / 0.1);
    EXPECT_LT(worst_m, 0.05) << slope;
  }
}

TEST_F(Liquid, AThinShelfUnderItsSurfaceDoesNotHideThat) {
  const auto tank = MakeLiquid(*device, {{{}, 0.1, {12, 6, 14}}}, {Water({}, {3, 3, 1.2})}, {},
                               {{}, Solids({Solid::Box({0, 0.3, 0.8}, {1.6, 2, 0.2})})});
  const QuantisedVolume served = Quantise(tank->Read(false), 0);
  WaterPoint water;
  ASSERT_TRUE((VolumeMoment{&served, &served}.AddTo(0.4, 0.3, water)));
  EXPECT_NEAR(water.height_m, 1.2, 0.05);
}

TEST_F(Liquid, ASubmergedBodyFeelsArchimedesForce) {
  VolumeEmitter turned = Block(kCollider, {0.7, 0.8, 0.6}, {1.6, 1.5, 1.2});
  turned.rotation = FromAxisAngle({1, 2, 3}, 0.7f);
  double worst = 0;
  for (const VolumeEmitter& body :
       {Block(kCollider, {0.8, 0.8, 0.5}, {1.6, 1.6, 1.3}),
        Block(kCollider, {0.73, 0.86, 0.58}, {1.51, 1.58, 1.11}), turned,
        VolumeEmitter{.centre = {1.2, 1.2, 1}, .shape = {.radius = 0.5f}}}) {
    const auto tank = MakeLiquid(*device, {{{}, 0.1, {24, 24, 24}}}, {Water({}, {3, 3, 2}), body});
    RunFor(*tank, 1, {body});
    const double volume_m3 =
        8 * body.shape.half_size.x * body.shape.half_size.y * body.shape.half_size.z +
        4 * std::numbers::pi / 3 * std::pow(body.shape.radius, 3);
    const ColliderLoad load = tank->loads().at(0);
    const double error = Length(load.force_n / (kWeight * volume_m3) - Vec3d{0, 0, 1});
    EXPECT_LT(error, 0.05) << load.force_n.z / (kWeight * volume_m3);
    EXPECT_LT(Length(load.torque_nm), 0.02 * kWeight * volume_m3);
    worst = std::max(worst, error);
  }
  Note("worst", worst);
}

TEST_F(Liquid, AClosedMeshHoldsNoLiquidAndIsBuoyedAndAThinPlateOnlyByItsOwnVolume) {
  Triangles gem{
      {{0.7, 0, 0}, {-0.7, 0, 0}, {0, 0.7, 0}, {0, -0.7, 0}, {0, 0, 0.7}, {0, 0, -0.7}},
      {{0, 2, 4}, {2, 1, 4}, {1, 3, 4}, {3, 0, 4}, {2, 0, 5}, {1, 2, 5}, {3, 1, 5}, {0, 3, 5}}};
  Solid solid = Solid::Mesh(std::make_shared<const TriangleMesh>(gem));
  solid.placement.origin = {1.02, 1.03, 1.04};
  solid.wants_load = true;
  const VolumeEmitter plate = Block(kCollider, {2.2, 0.4, 1}, {3.2, 1.6, 1.05});
  const auto tank = MakeLiquid(*device, {{{}, 0.1, {36, 20, 24}}}, {Water({}, {4, 3, 2.1}), plate},
                               {}, {{}, Solids({solid})});
  RunFor(*tank, 0.5, {plate});
  for (const Drop& drop : tank->Read(true).particles)
    ASSERT_GT(Dot(Magnitudes(drop.position_m - solid.placement.origin), {1, 1, 1}), 0.6);
  EXPECT_NEAR(tank->loads().at(0).force_n.z / (kWeight * 0.06), 1, 0.15);
  EXPECT_NEAR(tank->loads().at(1).force_n.z / (kWeight * 4 / 3 * 0.343), 1, 0.1);
}

TEST_F(Liquid, ASlowSpoutThatPointsDownPoursItsAreaTimesItsSpeed) {
  const std::vector<VolumeEmitter> spout = {Water({0.4, 0.4, 1.2}, {1.2, 1.2, 1.6}, {0, 0, -1})};
  const auto pour =
      MakeLiquid(*device, {.box = {{}, 0.1, {16, 16, 18}}, .open_sides = grid::kAllSides}, spout);
  const int64_t before = pour->memo().injected;
  RunFor(*pour, 4, spout);
  const double speed_mps = (pour->memo().injected - before) / 8000.0 / (4 * 0.64);
  EXPECT_NEAR(speed_mps, 1, 0.03);
}

TEST_F(Liquid, ATiltedRaftIsRightedAndAPaddleIsResisted) {
  VolumeEmitter raft = Block(kCollider, {0.6, 0.6, 0.8}, {2.6, 1.4, 1.2});
  raft.rotation = FromAxisAngle({0, 1, 0}, 0.15f);
  auto tank = MakeLiquid(*device, {{{}, 0.1, {32, 20, 16}}}, {Water({}, {4, 3, 1}), raft});
  RunFor(*tank, 0.3, {raft});
  // The waterplane's second moment, less the volume times its centre's depth, times the angle.
  const double righting_nm = kWeight * (0.8 * 8 / 12 - 0.32 * 0.1) * 0.15;
  Note("torque", -tank->loads().at(0).torque_nm.y / righting_nm);
  EXPECT_NEAR(-tank->loads().at(0).torque_nm.y / righting_nm, 1, 0.2);

  VolumeEmitter paddle = Block(kCollider, {0.6, 0.6, 0.3}, {0.8, 1.4, 1.4}, {1.5f, 0, 0});
  tank = MakeLiquid(*device, {{{}, 0.1, {32, 20, 16}}}, {Water({}, {4, 3, 1}), paddle});
  double impulse_ns = 0;
  for (int step = 0; step < 40; ++step) {
    paddle.centre.x += 1.5 * 0.02;
    tank->Step(0.02, {&paddle, 1});
    impulse_ns -= 0.02 * tank->loads().at(0).force_n.x;
  }
  // A plate's drag coefficient is 1 to 2, at the speed of the flow past it. This one blocks 28% of
  // its channel, which raises that speed.
  const double area_m2 = 0.8 * 0.7, past_mps = 1.5 / (1 - area_m2 / 2);
  const double drag = impulse_ns / 0.8 / (0.5 * 1000 * past_mps * past_mps * area_m2);
  Note("drag", drag);
  EXPECT_NEAR(drag, 1.5, 0.5);
  for (const Drop& drop : tank->Read(true).particles)
    ASSERT_GT(paddle.Distance(Cast<float>(drop.position_m - paddle.centre)), -0.03);
}

// A square plate's is about 1.17 in open water. It is measured once the start is over.
TEST_F(Liquid, ASubmergedPlateHasItsDragCoefficient) {
  VolumeEmitter plate = Block(kCollider, {0.4, 0.7, 0.6}, {0.6, 1.3, 1.2}, {1.5f, 0, 0});
  const auto tank = MakeLiquid(*device, {{{}, 0.1, {40, 20, 22}}}, {Water({}, {5, 3, 1.8}), plate});
  double drag = 0;
  for (int step = 0; step < 60; ++step) {
    plate.centre.x += 0.04;
    tank->Step(0.04 / 1.5, {&plate, 1});
    if (step >= 20) drag -= tank->loads().at(0).force_n.x / (0.5 * 1000 * 1.5 * 1.5 * 0.36) / 40;
  }
  Note("drag", drag);
  EXPECT_NEAR(drag / 1.17, 1, 0.15);
}

TEST_F(Liquid, TheDamBreakFrontFollowsMartinAndMoyce) {
  const auto dam =
      MakeLiquid(*device, {.box = {{}, kColumnWidthM / 16, {288, 1, 40}}, .viscosity_m2ps = 1e-6},
                 {Water({}, {kColumnWidthM, 1, 2 * kColumnWidthM})});
  const FrontErrors errors = FollowFront(*dam);
  Note("mean_error", errors.mean);
  EXPECT_LT(errors.mean, 0.15);
}

TEST_F(Liquid, KeepsItsVolumeThroughThirtySecondsOfSloshing) {
  for (const bool affine : {false, true}) {
    const auto tank =
        MakeLiquid(*device, {{{}, 0.1, {32, 10, 28}}},
                   {Water({}, {1.6, 1, 1.6}), Water({}, {3.2, 1, 0.8})}, {.affine = affine});
    const double start_m3 = Volume(*tank);
    EXPECT_NEAR(start_m3, 3.84, 0.02);
    double worst = 0;
    for (int second = 0; second < 30; ++second) {
      // A kick every two swings keeps it going.
      const VolumeEmitter kick = Block(kImpulse, {}, {4, 4, 4}, {second % 5 == 4 ? 0.7f : 0, 0, 0});
      tank->Step(0.005, {&kick, 1});
      RunFor(*tank, 0.995);
      worst = std::max(worst, std::abs(Volume(*tank) / start_m3 - 1));
    }
    Note(affine ? "apic" : "flip", worst);
    EXPECT_LT(worst, 0.03);
    EXPECT_GT(tank->memo().speed * 0.1, 0.5);
  }
}

// With this many cells across the tank.
class NarrowHole : public Liquid, public ::testing::WithParamInterface<int> {};

TEST_P(NarrowHole, LiquidKeepsItsVolumeAndPoursAtTorricellisRate) {
  const int side = GetParam();
  const Solids shelf({Solid::Box({0.8, 0.8, 1.6}, {3, 3, 0.2}),
                      Solid::Box({0.8, 0.8, 1.6}, {0.3, 0.3, 0.6}).Hollow()});
  const auto open = [&](const Vec3d& at) { return !shelf.Contains(at); };
  const auto tank = MakeLiquid(*device, {{{}, 1.6 / side, {side, side, side * 7 / 4}}},
                               {Water({0, 0, 1.7}, {2, 2, 2.7})}, {}, {{}, shelf});
  const double start_m3 = SurfaceVolumeM3(tank->Read(false), open);
  // It is worst as the first liquid spreads over the floor, in a thin film.
  double worst = 0;
  for (int look = 1; look <= 24; ++look) {
    RunFor(*tank, 0.5);
    const VolumeFields fields = tank->Read(false);
    worst = std::max(worst, std::abs(SurfaceVolumeM3(fields, open) / start_m3 - 1));
    if (look != 12) continue;
    // The root of the head falls evenly. Real holes pass 0.6 to 0.8 of the ideal. A jet under six
    // cells wide contracts too little, and passes 0.84.
    const double head_m =
        0.2 + SurfaceVolumeM3(fields, [](const Vec3d& at) { return at.z > 1.7; }) / 2.56;
    const double discharge =
        (std::sqrt(1.2) - std::sqrt(head_m)) / (6 * 0.09 / 2.56 * std::sqrt(9.81 / 2));
    Note("discharge_coefficient", discharge);
    EXPECT_GT(discharge, 0.6);
    EXPECT_LT(discharge, side < 32 ? 0.85 : 0.8);
  }
  Note("worst", worst);
  EXPECT_LT(worst, 0.03);
  // The slowest real hole passes nine tenths in 11.7 s.
  EXPECT_GT(SurfaceVolumeM3(tank->Read(false), [](const Vec3d& at) { return at.z < 1.5; }),
            0.9 * start_m3);
}

INSTANTIATE_TEST_SUITE_P(, NarrowHole, ::testing::Values(16, 24, 32));

TEST_F(Liquid, FastLiquidNeitherVanishesNorPassesAThinWall) {
  const auto sheet = std::make_shared<const TriangleMesh>(
      Triangles{{{1.5, -5, -5}, {4.5, 10, -5}, {1.5, -5, 10}}, {{0, 1, 2}}});
  for (const double cfl : {2.0, 5.0}) {
    const auto jet = MakeLiquid(*device, {.box = {{}, 0.1, {40, 12, 12}}, .cfl = cfl},
                                {Water({0.2, 0.3, 0.3}, {1, 0.9, 0.9}, {100, 0, 0})}, {},
                                {{}, Solids({Solid::Mesh(sheet)})});
    const int64_t count = jet->memo().particles;
    RunFor(*jet, 0.3);
    const std::vector<Drop> particles = jet->Read(true).particles;
    EXPECT_EQ(std::ssize(particles), count);
    for (const Drop& drop : particles) ASSERT_LT(drop.position_m.x, 2.5 + drop.position_m.y / 5);
  }
}

TEST_F(Liquid, NothingSticksAndGathersSpeedAtASolidsEdge) {
  Solid crate = Solid::Box({5.5, 2, 0.6}, {1, 1.2, 1.2});
  crate.placement.x = {0.906, 0.423, 0};
  crate.placement.y = {-0.423, 0.906, 0};
  const auto dam = MakeLiquid(*device, {{{}, 0.16, {50, 25, 25}}}, {Water({}, {2, 4, 2.8})}, {},
                              {[](double, double) { return 0.0; }, Solids({crate})});
  double fastest_mps = 0;
  for (int step = 0; step < 60; ++step) {
    RunFor(*dam, 0.05);
    fastest_mps = std::max(fastest_mps, dam->memo().speed * 0.16);
  }
  Note("fastest_mps", fastest_mps);
  // A dam's front runs at 2 sqrt(g h), and a jet from its impact at up to twice that.
  EXPECT_LT(fastest_mps, 4 * std::sqrt(9.81 * 2.8));
}

TEST_F(Liquid, ASourcePoursItsAreaTimesItsSpeedAndNothingInsideASolid) {
  const std::vector<VolumeEmitter> bodies = {Water({0.2, 0.4, 1.6}, {0.5, 0.8, 2}, {2, 0, 0}),
                                             Block(kDrain, {0, 0, 0}, {3, 2, 0.3})};
  const auto fall = MakeLiquid(*device, {{{}, 0.1, {24, 12, 24}}}, bodies, {},
                               {{}, Solids({Solid::Box({0, 0.6, 1.4}, {2, 2, 0.8})})});
  for (const Drop& drop : fall->Read(true).particles) ASSERT_GT(drop.position_m.z, 1.8);
  const int64_t before = fall->memo().injected;
  RunFor(*fall, 4, bodies);
  const double discharge_m3ps = (fall->memo().injected - before) / 8000.0 / 4;
  Note("discharge", discharge_m3ps / (0.4 * 0.2 * 2));
  EXPECT_NEAR(discharge_m3ps / (0.4 * 0.2 * 2), 1, 0.15);
  EXPECT_GT(fall->memo().drained, fall->memo().injected / 2);
}

TEST_F(Liquid, AViscousFilmRunsDownAtNusseltsSpeed) {
  // A layer under a push along it, between an inlet and an outlet far apart.
  const auto film = MakeLiquid(
      *device,
      {.box = {{}, 0.1, {96, 1, 14}}, .open_sides = 3, .gravity_mps2 = 0, .viscosity_m2ps = 1},
      {Water({}, {10, 1, 1})});
  const VolumeEmitter push = Block(kImpulse, {-1, -1, -1}, {11, 2, 2}, {0.5f * 0.02f, 0, 0});
  for (int step = 0; step < 150; ++step) film->Step(0.02, {&push, 1});
  const VolumeFields fields = film->Read(false);
  for (const double z : {0.25, 0.55, 0.85})
    EXPECT_NEAR(fields.box.ValueAt(fields.velocity_mps, {6, 0.05, z}).x, 0.5 * z * (1 - z / 2),
                0.015)
        << z;
}

// A slice of a ball, with no gravity.
std::unique_ptr<LiquidSolver> SpinningDisc(Device& device, const LiquidParams& params) {
  return MakeLiquid(
      device, {.box = {{}, 0.1, {40, 40, 1}}, .gravity_mps2 = 0},
      {{.kind = kLiquidSource, .centre = {2, 2, 0.05}, .shape = {.radius = 1}, .spin = {0, 0, 2}}},
      params);
}

TEST_F(Liquid, ASpinningDiscKeepsMoreEnergyUnderFlipAndApicThanUnderPic) {
  const auto kept = [&](const char* name, const LiquidParams& params) {
    const auto disc = SpinningDisc(*device, params);
    const auto energy = [&] {
      double sum = 0;
      for (const Drop& drop : disc->Read(true).particles)
        sum += Dot(drop.velocity_mps, drop.velocity_mps);
      return sum;
    };
    const double before = energy();
    RunFor(*disc, 2, {}, 0.01);
    Note(name, energy() / before);
    EXPECT_LT(energy(), 1.02 * before);
    return energy() / before;
  };
  const double pic = kept("pic", {.flip = 0});
  EXPECT_GT(kept("flip", {}), 1.5 * pic);
  EXPECT_GT(kept("apic", {.affine = true}), 1.5 * pic);
}

TEST_F(Liquid, ApicsTransferKeepsAngularMomentumWherePicsDoesNot) {
  for (const bool affine : {false, true}) {
    const auto disc = SpinningDisc(*device, {.flip = 0, .affine = affine});
    // Once it has run, the flow is no longer linear, nor the particles on their lattice.
    const VolumeEmitter nudge = Block(kImpulse, {2, 2, -1}, {3, 3, 1}, {0.5f, 0, 0});
    disc->Step(0.01, {&nudge, 1});
    RunFor(*disc, 0.1);
    // About z, of the momentum that the particles give the faces. In APIC that includes their own
    // spin.
    const auto momentum = [&] {
      const int64_t count = disc->memo().particles;
      std::vector<float> arrays(disc->SavedFloats(count));
      disc->Save(arrays);
      const float* planes = arrays.data() + disc->grid().SavedFloats();
      double sum = 0;
      for (int64_t i = 0; i < count; ++i) {
        const auto at = [&](int plane) { return double{planes[plane * count + i]}; };
        const auto spread = [](double centres) {
          return std::fmod(centres, 1) * (1 - std::fmod(centres, 1));
        };
        sum += (at(0) - 21) * at(4) - (at(1) - 21) * at(3);
        if (affine) sum += at(9) * spread(at(0) - 0.5) - at(7) * spread(at(1) - 0.5);
      }
      return sum;
    };
    const double before = momentum();
    for (int round = 0; round < 20; ++round) disc->TransferAndBack();
    const double change = std::abs(momentum() / before - 1);
    Note(affine ? "apic" : "pic", change);
    EXPECT_TRUE(affine ? change < 1e-4 : change > 0.01) << change;
  }
}

}  // namespace
}  // namespace leeward::testing
