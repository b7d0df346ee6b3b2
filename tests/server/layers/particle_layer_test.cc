// SPH and MPM volumes and splashes, from their descriptions and commands to their checkpoints.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "tests/scenes/water_world.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

using absl::StatusCode;

constexpr char kFlat[] = "terrain: {procedural: {kind: flat, size_m: 256}}\n";
constexpr char kSome[] = R"(
splashes: {sph: {soak_s: 0.2, max_particles: 2000}}
volumes:
  - {name: snow, position_m: [10, 10, 0], size_m: [1, 1, 1], cell_m: 0.2, mpm: {material: snow},
     emitters: [{kind: matter, once: true, position_m: [0, 0, 0.3], shape: {box: {size_m: [0.6, 0.6, 0.4]}}}]}
  - {name: empty, position_m: [200, 200, 0], sph: {solver: position_based}}
deformables:
  - {name: sheet, position_m: [29.5, 29.5, 0.6], rotation_deg: [90, 0, 0], pins: [{name: west, side: left}, {name: east, side: right}],
     cloth: {grid: {width_m: 1, height_m: 1, columns: 6, rows: 6}}}
)";

std::string Pour(double x_m, double z_m, const char* more = "once: true", double radius_m = 0.15) {
  return absl::StrFormat(
      "commands {set_volume_emitter {kind: KIND_LIQUID position_m {x: %g y: 30 z: %g} shape "
      "{sphere {radius_m: %g}} %s}}",
      x_m, z_m, radius_m, more);
}

class ParticleLayer : public ::testing::Test {
 protected:
  WetWorld world;
};

TEST_F(ParticleLayer, NamesEachMistake) {
  const std::string box = "volumes: [{name: a, position_m: [9, 9, 0], size_m: [2, 2, 2], ",
                    open = "volumes: [{name: a, position_m: [9, 9, 0], ";
  const std::string ball = "position_m: [0, 0, 1], shape: {sphere: {radius_m: 9}}}]}]";
  const std::vector<std::pair<std::string, const char*>> mistakes = {
      {box + "mpm: {}}]", "mpm.material is unset"},
      {box + "mpm: {material: snow, friction_deg: 30}}]", "friction_deg is for sand"},
      {box + "mpm: {material: sand, poissons_ratio: 0.5}}]", "poissons_ratio is 0.5"},
      {box + "mpm: {material: mud}, viscosity_m2ps: 1}]", "viscosity_pas"},
      {box + "mpm: {material: mud}, emitters: [{kind: liquid, " + ball, "mpm matter"},
      {box + "mpm: {material: mud, max_particles: 64}, emitters: [{kind: matter, " + ball,
       "mpm.max_particles is 64"},
      {box + "sph: {iterations: 2}}]", "for the position_based solver"},
      {box + "sph: {}, cfl: 2}]", "cfl is 2"},
      {open + "mpm: {material: mud}}]", "size_m"},
      {open + "sph: {}, walls: tank}]", "walls needs a box"},
      {open + "sph: {}, emitters: [{kind: liquid, " + ball, "sph.max_particles is 20000"},
      {"splashes: {name: a}", "splashes.name"},
      {"splashes: {gas: {}}", "the only kind that needs no box"},
      {"splashes: {sph: {soak_s: 0}}", "splashes.sph.soak_s"}};
  for (const auto& [text, reason] : mistakes) {
    EXPECT_THAT(world.Load(kFlat + text), FailsWith(reason));
  }
}

TEST_F(ParticleLayer, ASplashStartsAnywhereTakesWhatIsNearAndEndsWhenItHasSoakedAway) {
  ASSERT_OK(world.Load(absl::StrCat(
      kFlat,
      "volume_limits: {max_volumes: 2}\nsplashes: {sph: {soak_s: 0.2, max_particles: 2000}}")));
  EXPECT_THAT(world.Apply(Pour(20, 1, "once: true", 5)),
              FailsAs(StatusCode::kResourceExhausted, "sph.max_particles is 2000"));
  EXPECT_EQ(world.Look().volumes_size(), 0);
  ASSERT_OK(world.Apply(Pour(20, 0.5) + Pour(21, 0.5) +
                        Pour(40, 0.3, "name: 'tap' lifetime_s: 0.3 velocity_mps {x: 1}")));
  EXPECT_THAT(world.Apply(Pour(90, 1)), FailsAs(StatusCode::kResourceExhausted, "a new splash: "));
  ASSERT_OK(world.Run(0.1));
  const v1::SampleResponse early = world.Look({21, 30, 0.45});
  ASSERT_EQ(early.volumes_size(), 2);
  EXPECT_NEAR(early.volumes(0).particles(), 2 * 113, 50);
  EXPECT_EQ(early.samples(0).volume().name(), "splash-1");
  EXPECT_NEAR(early.samples(0).volume().velocity_mps().z(), -0.9, 0.1);
  ASSERT_OK(world.Run(1.5));
  EXPECT_EQ(world.Look().volumes_size(), 0);
  const LayerLedger ledger = world.layer("volumes").Audit();
  EXPECT_GT(ledger.injected, 0.04);
  EXPECT_DOUBLE_EQ(ledger.injected, ledger.drained);
}

TEST_F(ParticleLayer, TheWindCarriesASplashAlong) {
  const auto drift_m = [&](double speed_mps) {
    EXPECT_OK(world.Load(absl::StrFormat(
        "%ssplashes: {}\nwind: {cell_m: 32, spin_up: false, inflow: {speed_mps: %g, from_deg: 270, "
        "gustiness: 0}}",
        kFlat, speed_mps)));
    EXPECT_OK(world.Apply(Pour(100, 10, "once: true", 0.1)));
    EXPECT_OK(world.Run(1));
    const v1::VolumeInfo info = world.Look().volumes(0).info();
    return info.origin_m().x() + info.cell_m() * info.cells_x() / 2 - 100;
  };
  // A ball of that size, with a drag coefficient of 0.5, would go 0.45 m in 20 m/s, and spray 10 m.
  const double blown_m = drift_m(20);
  EXPECT_GT(blown_m, drift_m(1) + 0.3);
  EXPECT_LT(blown_m, 10);
}

TEST_F(ParticleLayer, SandOutlastsAHugeBallLoadsANamedSolidAndSleepsUnderASpinningOne) {
  ASSERT_OK(world.Load(R"(
terrain:
  procedural: {kind: flat, size_m: 256}
  solids: [{name: plinth, position_m: [10, 30, 0.2], box: {size_m: [3, 3, 0.4]}}]
volumes:
  - {name: sand, position_m: [10, 30, 0], size_m: [1.2, 1.2, 2.4], cell_m: 0.2, walls: tank, mpm: {material: sand, wall_friction: 0},
     emitters: [{kind: matter, once: true, position_m: [0, 0, 0.6], shape: {box: {size_m: [2, 2, 0.4]}}}]}
)"));
  const auto ball = [](double z_m, double radius_m, const char* more) {
    return absl::StrFormat(
        "commands {set_volume_emitter {name: 'ball' kind: KIND_COLLIDER position_m {x: 10 y: 30 z: "
        "%g} shape {sphere {radius_m: %g}} %s}}",
        z_m, radius_m, more);
  };
  ASSERT_OK(world.Apply(ball(3, 25, "lifetime_s: 0.5")));
  ASSERT_OK(world.Run(8));
  const v1::VolumeReport settled = world.Look().volumes(0);
  EXPECT_EQ(settled.particles(), 6 * 6 * 2 * 8);
  ASSERT_TRUE(settled.state().asleep());
  ASSERT_EQ(settled.state().loads_size(), 1);
  EXPECT_EQ(settled.state().loads(0).name(), "plinth");
  EXPECT_NEAR(settled.state().loads(0).force_n(2) / (-1600 * 9.81 * 1.2 * 1.2 * 0.4), 1, 0.05);

  ASSERT_OK(world.Apply(ball(2, 0.1, "spin_radps {y: 100}")));
  ASSERT_OK(world.Run(0.5));
  EXPECT_EQ(world.Look().volumes(0).steps(), settled.steps());
  ASSERT_OK(world.Apply(ball(0.9, 0.1, "spin_radps {y: 100}")));
  ASSERT_OK(world.Run(0.1));
  EXPECT_GT(world.Look().volumes(0).steps(), settled.steps());
}

TEST_F(ParticleLayer, ABoxTakesTheLiquidThatIsPouredIntoItAndMatterIsNotWater) {
  ASSERT_OK(world.Load(absl::StrCat(kFlat, kSome)));
  ASSERT_OK(
      world.Apply("commands {create_volume {name: 'tub' position_m {x: 50 y: 30} size_m {x: 1 y: 1 "
                  "z: 1} cell_m: 0.1 sph {}}}" +
                  Pour(50, 0.5)));
  ASSERT_OK(world.Run(0.05));
  const v1::SampleResponse response = world.Look({10, 10, 0.3});
  ASSERT_EQ(response.volumes_size(), 3);
  EXPECT_EQ(response.volumes(1).particles(), 0);
  EXPECT_GT(response.volumes(2).particles(), 100);
  EXPECT_EQ(response.samples(0).volume().kind(), v1::VOLUME_KIND_MATTER);
  EXPECT_EQ(response.samples(0).water().kind(), 0);
}

TEST_F(ParticleLayer, ASplashEndsInTheSeaAndNoneStartsUnderTheGround) {
  ASSERT_OK(
      world.Load("terrain: {procedural: {kind: flat, size_m: 64}, sea_level_m: 30}\nsplashes: {}"));
  ASSERT_OK(world.Apply(Pour(10, 0, "once: true above_ground: true velocity_mps {z: 2}") +
                        Pour(50, -3, "name: 'deep'")));
  ASSERT_OK(world.Run(0.2));
  ASSERT_EQ(world.Look().volumes_size(), 1);
  ASSERT_OK(world.Run(0.6));
  EXPECT_EQ(world.Look().volumes_size(), 0);
}

TEST_F(ParticleLayer, ASourceThatOutlastsItsBoxDoesNotFloodASplash) {
  ASSERT_OK(world.Load(absl::StrCat(kFlat,
                                    "splashes: {}\nvolumes: [{name: tub, position_m: [60, 30, 0], "
                                    "size_m: [1, 1, 1], cell_m: 0.25, liquid: {}}]")));
  ASSERT_OK(world.Apply(Pour(10, 1) + Pour(60, 0, "name: 'flood'", 40) +
                        "commands {remove_volume {name: 'tub'}}"));
  ASSERT_OK(world.Run(0.1));
  EXPECT_FALSE(world.Look().volumes(0).state().crowded());
  EXPECT_GT(world.Look().volumes(0).particles(), 100);
}

// It is pinned all round, so it is a bowl.
TEST_F(ParticleLayer, ClothSagsUnderLiquidHoldsItAndPassesItsWeightToThePins) {
  ASSERT_OK(world.Load(absl::StrCat(kFlat, R"(
splashes: {}
deformables:
  - {name: sheet, position_m: [29.4, 29.4, 1], rotation_deg: [90, 0, 0],
     pins: [{name: a, side: left}, {name: b, side: right}, {name: c, side: top}, {name: d, side: bottom}],
     cloth: {grid: {width_m: 1.2, height_m: 1.2, columns: 9, rows: 9}, stretch_m_per_n: 0.001, shear_m_per_n: 0.002}})")));
  ASSERT_OK(world.Apply(Pour(30, 1.2)));
  ASSERT_OK(world.Run(3));
  double force_n = 0;
  for (int frame = 0; frame < 10; ++frame) {
    ASSERT_OK(world.Run(0.1));
    const v1::SampleResponse response = world.Look();
    for (const v1::PinLoad& load : response.deformables(0).loads()) force_n -= load.force_n(2) / 10;
  }
  const v1::SampleResponse response = world.Look();
  const double weight_n = 9.81 * (response.volumes(0).particles() / 8.0 + 0.2 * 1.44);
  RecordProperty("borne", absl::StrCat(force_n / weight_n));
  EXPECT_NEAR(force_n / weight_n, 1, 0.1);
  EXPECT_LT(response.deformables(0).low_m().z(), 0.92);
  EXPECT_TRUE(
      world.Look({30, 30, response.deformables(0).low_m().z() + 0.05}).samples(0).has_volume());
}

TEST_F(ParticleLayer, GoesOnFromACheckpointWithTheSameBitsWithLiquidOnCloth) {
  const std::string yaml = absl::StrCat(kFlat, kSome);
  ASSERT_OK(world.Load(yaml));
  ASSERT_OK(world.Apply(Pour(30, 0.85, "name: 'tap' velocity_mps {z: -1}")));
  ASSERT_OK(world.Run(0.3));
  Snapshot saved = world.Save();
  ASSERT_OK(world.Run(0.2));
  const std::string hash = world.Save().Hash();
  ASSERT_OK(world.Load(yaml, saved.header.time_s(), &saved));
  ASSERT_OK(world.Run(0.2));
  EXPECT_EQ(world.Save().Hash(), hash);

  // Every float is then 3,156, which is outside the snow's box.
  std::ranges::fill(saved.layers[0].data, std::byte{0x45});
  EXPECT_THAT(world.Load(yaml, saved.header.time_s(), &saved),
              FailsAs(StatusCode::kDataLoss, "snow"));
}

TEST_F(ParticleLayer, ReadsACheckpointOfFormatOne) {
  const Snapshot saved =
      ReadSnapshot(SourcePath("tests/server/layers/state_format_1/particles.checkpoint")).value();
  ASSERT_OK(world.Load(absl::StrCat(kFlat, kSome), saved.header.time_s(), &saved));
  ASSERT_OK(world.Run(0.05));
  const v1::SampleResponse response = world.Look();
  ASSERT_EQ(response.volumes_size(), 3);
  EXPECT_EQ(response.volumes(0).particles(), 144);
  EXPECT_GT(response.volumes(2).particles(), 200);
}

}  // namespace
}  // namespace leeward::testing
