#include <numbers>
#include <random>

#include <absl/strings/str_format.h>
#include <gtest/gtest.h>

#include "tests/scenes/particle_scenes.h"

namespace leeward::testing {
namespace {

using enum VolumeEmitterKind;
using enum mpm::Model;

constexpr double kPi = std::numbers::pi;

class Mpm : public ::testing::Test {
 protected:
  static void Note(const std::string& name, double value) {
    RecordProperty(name, absl::StrFormat("%.3g", value));
  }

  // Of the highest particle within a cell of there, along x and y.
  static double TopAt(const std::vector<Drop>& particles, double x_m, double y_m, double cell_m) {
    double top_m = 0;
    for (const Drop& drop : particles) {
      if (std::hypot(drop.position_m.x - x_m, drop.position_m.y - y_m) < cell_m)
        top_m = std::max(top_m, drop.position_m.z);
    }
    return top_m;
  }

  // It travels through the time, and ends there.
  static void Push(Fluid& fluid, VolumeEmitter& body, const Vec3f& velocity_mps, double seconds) {
    body.velocity = velocity_mps;
    for (double left_s = seconds; left_s > 1e-9;) {
      const double dt_s = std::min(fluid.StableStep({&body, 1}), left_s);
      body.centre += Cast<double>(velocity_mps) * dt_s;
      fluid.Step(dt_s, {&body, 1});
      left_s -= dt_s;
    }
  }

  std::unique_ptr<Device> device = OpenCpuDevice(1);
};

TEST_F(Mpm, PrincipalValuesAndLogarithmsAreAccurate) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  for (int trial = 0; trial < 10'000; ++trial) {
    const float size = trial % 2 == 0 ? 1 : 1e-6f;
    const auto vector = [&] {
      return Vec3f{normal(random), normal(random), normal(random)} * size;
    };
    const Tensor<float> tensor{trial % 3 == 0 ? Vec3f{size, size, size} : vector(), vector()};
    const auto principal = Principal<float>::Of(tensor);
    Tensor<float> again;
    principal.AddTo(again, principal.values);
    ASSERT_LT(Length(again.on - tensor.on) + Length(again.off - tensor.off),
              2e-4 * Length(principal.values));
  }
  for (const float x : {-2.99f, -1.0f, -1e-6f, 1e-3f, 0.5f, 2.99f}) {
    EXPECT_NEAR(Expm1(x) / std::expm1(x), 1, 1e-5);
    EXPECT_NEAR(Log1p(std::expm1(x)) / x, 1, 1e-5);
  }
}

// A particle's angular momentum includes that of its own affine motion.
TEST_F(Mpm, TransfersKeepMassMomentumAndAngularMomentum) {
  const auto sums = [](const Fluid& fluid) {
    const std::vector<float> arrays = ArraysOf(fluid);
    const int64_t count = fluid.memo().particles;
    std::pair<Vec3d, Vec3d> sum;
    for (int64_t i = 0; i < count; ++i) {
      const auto vector = [&](int plane) {
        return Vec3d{arrays[plane * count + i], arrays[(plane + 1) * count + i],
                     arrays[(plane + 2) * count + i]};
      };
      const Vec3d x = vector(particles::kAffine), y = vector(particles::kAffine + 3),
                  z = vector(particles::kAffine + 6);
      sum.first += vector(particles::kVelocity);
      sum.second +=
          Cross(vector(particles::kPosition) - Vec3d{13, 13, 13}, vector(particles::kVelocity)) +
          Vec3d{z.y - y.z, x.z - z.x, y.x - x.y} / 4.0;
    }
    return sum;
  };
  GridParams grid = Tank(0.1, {24, 24, 24}, grid::kAllSides);
  grid.gravity_mps2 = 0;
  for (const mpm::Model model : {kJelly, kSnow, kSand, kMud}) {
    VolumeEmitter spinning = Matter({0.7, 0.9, 1}, {1.2, 1.4, 1.4}, {2, 0.5f, 0.3f});
    spinning.spin = {1, 2, 4};
    const auto blobs =
        MakeMpm(*device, grid, {spinning, Matter({1.25, 1.1, 0.9}, {1.55, 1.5, 1.3}, {-1, 0, 0})},
                MpmParams::Of(model));
    const auto [momentum, angular] = sums(*blobs);
    RunFor(*blobs, 0.1);
    const auto [momentum_after, angular_after] = sums(*blobs);
    const double errors[] = {std::abs(blobs->gathered_particles() / blobs->memo().particles - 1),
                             Length(momentum_after - momentum) / Length(momentum),
                             Length(angular_after - angular) / Length(angular)};
    Note(absl::StrFormat("worst_%d", static_cast<int>(model)), std::ranges::max(errors));
    EXPECT_GT(blobs->work().substeps, 15);
    for (const double error : errors) EXPECT_LT(error, 1e-5);
  }
}

// A free bar's first note along its length is sqrt(E / ρ) / 2L.
TEST_F(Mpm, AnElasticBarRingsAtItsFrequency) {
  GridParams grid = Tank(0.05, {48, 12, 12});
  grid.gravity_mps2 = 0;
  MpmParams params = MpmParams::Of(kJelly);
  const auto bar = MakeMpm(*device, grid, {Matter({0.2, 0.2, 0.2}, {2.2, 0.4, 0.4})}, params);
  std::vector<float> arrays = ArraysOf(*bar);
  const int64_t count = bar->memo().particles;
  const auto shape = [](double x_m) { return std::cos(kPi * (x_m - 0.2) / 2); };
  for (int64_t i = 0; i < count; ++i)
    arrays[particles::kVelocity * count + i] =
        static_cast<float>(2 * shape((arrays[i] - 1) * 0.05));
  ASSERT_TRUE(bar->Restore(bar->memo(), {}, arrays));
  std::vector<double> crossings_s;
  double before = 1;
  for (int look = 1; look <= 200 && crossings_s.size() < 5; ++look) {
    RunFor(*bar, 0.01);
    double now = 0;
    for (const Drop& drop : ParticlesOf(*bar))
      now += drop.velocity_mps.x * shape(drop.position_m.x);
    if (now * before < 0) crossings_s.push_back(0.01 * (look - now / (now - before)));
    before = now;
  }
  ASSERT_EQ(crossings_s.size(), 5);
  const double ratio = 2 / (crossings_s[4] - crossings_s[0]) /
                       (std::sqrt(params.youngs_pa / params.density_kgm3) / 4);
  Note("frequency", ratio);
  EXPECT_NEAR(ratio, 1, 0.05);
}

// It is poured gently, in two dimensions. The slope is fitted to the middle of the
// flank.
class SandPile : public Mpm, public ::testing::WithParamInterface<double> {};

TEST_P(SandPile, RestsAtItsFrictionAngle) {
  constexpr double kCellM = 0.025;
  const double friction_deg = GetParam();
  MpmParams params = MpmParams::Of(kSand);
  params.friction_deg = friction_deg;
  params.wall_friction = 2;
  params.most_particles = 8000;
  const auto pile = MakeMpm(*device, Tank(kCellM, {100, 1, 32}), {}, params);
  for (int pour = 0; pour < 25; ++pour) {
    const double top_m = TopAt(ParticlesOf(*pile), 1.25, kCellM / 2, 4 * kCellM);
    const VolumeEmitter scoop =
        Matter({1.15, 0, top_m + kCellM / 2}, {1.35, 1, top_m + 2.5 * kCellM});
    pile->Step(1e-4, {&scoop, 1});
    RunFor(*pile, 0.15);
  }
  for (int second = 0; second < 20 && pile->awake_particles() > 0; ++second) RunFor(*pile, 1);
  const std::vector<Drop> grains = ParticlesOf(*pile);
  const double height_m = Quantile(grains, 2, 1);
  double n = 0, x = 0, z = 0, xx = 0, xz = 0;
  for (int column = -49; column < 50; ++column) {
    const double from_m = std::abs(column) * kCellM,
                 top_m = TopAt(grains, 1.25 + column * kCellM, kCellM / 2, kCellM);
    if (top_m < 0.2 * height_m || top_m > 0.8 * height_m) continue;
    n += 1, x += from_m, z += top_m, xx += from_m * from_m, xz += from_m * top_m;
  }
  const double slope_deg = -std::atan((n * xz - x * z) / (n * xx - x * x)) * 180 / kPi;
  Note(absl::StrFormat("slope_%g", friction_deg), slope_deg);
  EXPECT_NEAR(slope_deg, friction_deg, 5);
  EXPECT_EQ(pile->awake_particles(), 0);
  Note("rest_s", pile->memo().age_s);
}

INSTANTIATE_TEST_SUITE_P(Default, SandPile, ::testing::Values(33));
INSTANTIATE_TEST_SUITE_P(Long, SandPile, ::testing::Values(25, 40));

// Lube, Huppert, Sparks and Freundt (2005), Phys. Rev. E 72, 041301: it gains 1.2 widths for each
// width of its height. The column collapses both ways, so its width is half of the whole.
TEST_F(Mpm, APlanarSandColumnRunsOutAsLubeFound) {
  constexpr double kWidthM = 0.4;
  MpmParams params = MpmParams::Of(kSand);
  params.most_particles = 8000;
  const auto column = MakeMpm(*device, Tank(kWidthM / 20, {130, 1, 22}),
                              {Matter({1.3 - kWidthM, 0, 0}, {1.3 + kWidthM, 1, kWidthM})}, params);
  RunFor(*column, 1.3);
  const std::vector<Drop> grains = ParticlesOf(*column);
  const double runout = (Quantile(grains, 0, 0.999) - Quantile(grains, 0, 0.001)) / 2 / kWidthM - 1;
  Note("runout", runout);
  EXPECT_NEAR(runout / 1.2, 1, 0.25);
  EXPECT_LT(TopSpeedMps(grains), 0.05);
}

TEST_F(Mpm, SnowAndMudKeepAFootprintAndJellyDoesNot) {
  for (const mpm::Model model : {kSnow, kMud, kJelly}) {
    const auto layer =
        MakeMpm(*device, Tank(0.05, {12, 8, 8}), {Matter({}, {1, 1, 0.25})}, MpmParams::Of(model));
    RunFor(*layer, 0.3);
    const double before_m = TopAt(ParticlesOf(*layer), 0.3, 0.2, 0.05);
    VolumeEmitter foot = Block(kCollider, {0.18, 0.1, before_m + 0.02}, {0.42, 0.3, 0.6});
    Push(*layer, foot, {0, 0, -0.4f}, 0.3);
    EXPECT_GT(layer->loads()[0].force_n.z, 50);
    Push(*layer, foot, {0, 0, 0.6f}, 0.3);
    RunFor(*layer, 1);
    const double depth_m = before_m - TopAt(ParticlesOf(*layer), 0.3, 0.2, 0.05);
    Note(absl::StrFormat("depth_%d", static_cast<int>(model)), depth_m);
    EXPECT_NEAR(depth_m, model == kJelly ? 0 : 0.1, model == kJelly ? 0.01 : 0.04);
  }
}

// Bingham's law: in a steady shear, the stress is the yield stress and the viscosity times the
// rate.
TEST_F(Mpm, MudResistsAShearWithItsYieldStressAndItsViscosity) {
  const mpm::Material material{
      .model = kMud, .shear = 7e4, .lame = 3e5, .yield = 300, .viscosity = 100};
  for (const float rate_per_s : {0.1f, 10.0f}) {
    mpm::Response<float> state{};
    for (int substep = 0; substep < 5000; ++substep)
      state = material.Respond(state.strain + Vec3f{1, -1, 0} * (rate_per_s / 2 * 1e-4f),
                               state.plastic, 1.0f, 1e-4f);
    EXPECT_NEAR(state.stress.x, 300 + 100 * rate_per_s, 3);
  }
}

TEST_F(Mpm, APouredStreamKeepsItsVolume) {
  const std::vector<VolumeEmitter> spout = {{.kind = kMatterSource,
                                             .centre = {1, 1, 0.75},
                                             .shape = {.radius = 0.15f},
                                             .velocity = {0, 0, -1}}};
  for (const mpm::Model model : {kSand, kMud}) {
    const auto pile = MakeMpm(*device, Tank(0.1, {20, 20, 10}), {}, MpmParams::Of(model));
    RunFor(*pile, 2.5, spout);
    RunFor(*pile, 0.7);
    const VolumeFields fields = pile->Read(false);
    const double kept =
        MakeLiquidMesh(fields.box, fields.amount).VolumeM3() / (pile->memo().particles / 8000.0);
    Note(absl::StrFormat("kept_%d", static_cast<int>(model)), kept);
    Note(absl::StrFormat("fullest_%d", static_cast<int>(model)), std::ranges::max(fields.amount));
    EXPECT_NEAR(kept, 1, 0.05);
    EXPECT_LT(std::ranges::max(fields.amount), 2);
  }
}

TEST_F(Mpm, AThinShovelLiftsAllThatIsOnIt) {
  for (const mpm::Model model : {kSand, kMud}) {
    VolumeEmitter shovel = Block(kCollider, {-1, -1, 0.175}, {2, 2, 0.225});
    const auto load =
        MakeMpm(*device, Tank(0.1, {8, 8, 20}), {Matter({0.2, 0.2, 0.3}, {0.6, 0.6, 0.6}), shovel},
                MpmParams::Of(model));
    const int64_t count = load->memo().particles;
    Push(*load, shovel, {0, 0, 0.5f}, 2);
    EXPECT_EQ(load->memo().particles, count);
    EXPECT_GT(Quantile(ParticlesOf(*load), 2, 0), shovel.centre.z);
  }
}

// As it does in a volume that runs slowly.
TEST_F(Mpm, AColliderThatSkipsAheadRemovesNothing) {
  const auto bed = MakeMpm(*device, Tank(0.1, {20, 6, 8}), {Matter({0.5, 0, 0}, {1.5, 1, 0.2})},
                           MpmParams::Of(kMud));
  VolumeEmitter ball{.centre = {0.1, 0.3, 0.25}, .shape = {.radius = 0.2f}};
  for (int tick = 0; tick < 12; ++tick) {
    Push(*bed, ball, {2, 0, 0}, 0.02);
    ball.centre.x += 0.06;
  }
  EXPECT_EQ(bed->memo().drained, 0);
}

TEST_F(Mpm, AColliderBearsTheWeightThatRestsOnIt) {
  const std::vector<VolumeEmitter> table = {Block(kCollider, {0.1, 0.1, 0.1}, {0.7, 0.7, 0.3})};
  const auto block =
      MakeMpm(*device, Tank(0.05, {16, 16, 14}),
              {Matter({0.35, 0.3, 0.3}, {0.55, 0.5, 0.5}), table[0]}, MpmParams::Of(kSnow));
  RunFor(*block, 2, table);
  const double weight_n = 400 * 0.008 * 9.81;
  EXPECT_LT(Length(block->loads()[0].force_n - Vec3d{0, 0, -weight_n}), 0.02 * weight_n);
  EXPECT_NEAR(block->loads()[0].torque_nm.y, 0.05 * weight_n, 0.002 * weight_n);
  EXPECT_GT(block->memo().calm_s, 0.5);
}

TEST_F(Mpm, SettledRegionsSleepAndAPloughWakesOnlyItsOwn) {
  const auto field =
      MakeMpm(*device, Tank(0.1, {64, 10, 6}), {Matter({}, {7, 1, 0.2})}, MpmParams::Of(kSnow));
  RunFor(*field, 0.8);
  EXPECT_EQ(field->awake_particles(), 0);
  VolumeEmitter ball{.centre = {0.6, 0.5, 0.42}, .shape = {.radius = 0.2f}};
  Push(*field, ball, {0, 0, -0.7f}, 0.2);
  Push(*field, ball, {1, 0, 0}, 0.6);
  Note("awake", 1.0 * field->awake_particles() / field->memo().particles);
  EXPECT_GT(field->awake_particles(), 0);
  EXPECT_LT(field->awake_particles(), field->memo().particles * 3 / 4);
  RunFor(*field, 2.2);
  EXPECT_EQ(field->awake_particles(), 0);
  EXPECT_GT(field->memo().calm_s, 0.3);
  const std::vector<Drop> snow = ParticlesOf(*field);
  EXPECT_LT(TopAt(snow, 1, 0.5, 0.08), TopAt(snow, 5, 0.5, 0.08) - 0.05);
}

TEST_F(Mpm, ItsStepFollowsTheWaveSpeed) {
  for (const double youngs_pa : {1e4, 1e6, 1e8}) {
    const MpmParams params{.youngs_pa = youngs_pa};
    const auto block = MakeMpm(*device, Tank(0.1, {6, 6, 6}),
                               {Matter({0.2, 0.2, 0}, {0.4, 0.4, 0.2}, {0, 0, -0.1f})}, params);
    RunFor(*block, 0.3);
    EXPECT_NEAR(block->work().substeps / (0.3 * params.WaveSpeedMps() / 0.1 / mpm::kWaveStep), 1.15,
                0.15);
    EXPECT_LT(TopSpeedMps(ParticlesOf(*block)), 0.5);
  }
}

TEST_F(Mpm, GoesOnFromACheckpointWithTheSameBitsOnAnyNumberOfThreads) {
  const auto two = OpenCpuDevice(2);
  const std::vector<VolumeEmitter> bodies = {
      Matter({0.6, 0.4, 0.6}, {0.8, 0.6, 0.8}, {0, 0, -1}),
      {.centre = {2, 0.6, 0.4}, .shape = {.radius = 0.2f}, .spin = {0, 5, 0}}};
  const GridParams grid = Tank(0.1, {50, 12, 10}, grid::kAllButBottom);
  const auto first =
      MakeMpm(*device, grid, {Matter({}, {6, 2, 0.3}), bodies[1]}, MpmParams::Of(kSnow));
  const auto second = MakeMpm(*two, grid, {}, MpmParams::Of(kSnow));
  RunFor(*first, 0.9, bodies);
  ASSERT_TRUE(second->Restore(first->memo(), first->colliders(), ArraysOf(*first)));
  RunFor(*first, 0.1, bodies);
  RunFor(*second, 0.1, bodies);
  EXPECT_GT(first->awake_particles(), 8200);
  EXPECT_LT(first->awake_particles(), first->memo().particles);
  EXPECT_TRUE(ArraysOf(*first) == ArraysOf(*second));
}

}  // namespace
}  // namespace leeward::testing
