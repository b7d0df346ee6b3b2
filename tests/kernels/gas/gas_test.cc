#include <numeric>

#include <absl/strings/str_format.h>
#include <gtest/gtest.h>

#include "tests/scenes/volume_scenes.h"

namespace leeward::testing {
namespace {

using enum VolumeEmitterKind;

class Gas : public ::testing::Test {
 protected:
  static void Note(const std::string& name, double value) {
    RecordProperty(name, absl::StrFormat("%.3g", value));
  }
  static Surroundings Wind(const Vec3f& mps) {
    return {[mps](const Vec3d&) { return mps; }};
  }
  // Of the smoke.
  static Vec3d Centre(const VolumeFields& fields) {
    Vec3d sum;
    fields.box.ForEachCell([&](const Vec3i& cell, int index) {
      sum += fields.box.CentreOf(cell) * double{fields.amount[index]};
    });
    return sum / std::accumulate(fields.amount.begin(), fields.amount.end(), 0.0);
  }

  std::unique_ptr<Device> device = OpenCpuDevice(1);
};

// Ghia, Ghia and Shin (1982), J. Comput. Phys. 48, 387-411, tables I and II: a place on a centre
// line, and the velocity across that line at Re 100 and 400.
constexpr double kGhiaU[][3] = {
    {0.9766, 0.84123, 0.75837},   {0.9688, 0.78871, 0.68439},   {0.9609, 0.73722, 0.61756},
    {0.9531, 0.68717, 0.55892},   {0.8516, 0.23151, 0.29093},   {0.7344, 0.00332, 0.16256},
    {0.6172, -0.13641, 0.02135},  {0.5000, -0.20581, -0.11477}, {0.4531, -0.21090, -0.17119},
    {0.2813, -0.15662, -0.32726}, {0.1719, -0.10150, -0.24299}, {0.1016, -0.06434, -0.14612},
    {0.0703, -0.04775, -0.10338}, {0.0625, -0.04192, -0.09266}, {0.0547, -0.03717, -0.08186}};
constexpr double kGhiaV[][3] = {
    {0.9688, -0.05906, -0.12146}, {0.9609, -0.07391, -0.15663}, {0.9531, -0.08864, -0.19254},
    {0.9453, -0.10313, -0.22847}, {0.9063, -0.16914, -0.23827}, {0.8594, -0.22445, -0.44993},
    {0.8047, -0.24533, -0.38598}, {0.5000, 0.05454, 0.05188},   {0.2344, 0.17527, 0.30174},
    {0.2266, 0.17507, 0.30203},   {0.1563, 0.16077, 0.28124},   {0.0938, 0.12317, 0.22965},
    {0.0781, 0.10890, 0.20920},   {0.0703, 0.10091, 0.19713},   {0.0625, 0.09233, 0.18360}};

TEST_F(Gas, TheLidDrivenCavityMatchesGhia) {
  for (const auto& [reynolds, column, seconds, tolerance] :
       {std::tuple(100, 1, 12.0, 0.03), {400, 2, 30.0, 0.05}}) {
    GasSolver gas(*device,
                  {.box = {{}, 1.0 / 64, {64, 66, 1}}, .viscosity_m2ps = 1.0 / reynolds, .cfl = 1},
                  {.confinement = 0});
    RunFor(gas, seconds, {Block(kCollider, {-1, 1, -1}, {2, 2, 1}, {1, 0, 0})});
    const VolumeFields fields = gas.Read(false);
    double worst = 0;
    for (const int axis : {0, 1}) {
      for (const auto& row : axis == 0 ? kGhiaU : kGhiaV) {
        // One entry is a known misprint.
        if (row[column] == -0.23827) continue;
        const Vec3d at = axis == 0 ? Vec3d{0.5, row[0], 0} : Vec3d{row[0], 0.5, 0};
        worst = std::max(worst,
                         std::abs(fields.box.ValueAt(fields.velocity_mps, at)[axis] - row[column]));
      }
    }
    Note(absl::StrFormat("re_%d", reynolds), worst);
    EXPECT_GT(worst, 0);
    EXPECT_LT(worst, tolerance);
  }
}

TEST_F(Gas, StaysBoundedAtCfl10) {
  Plume plume(*device, 24, {}, 10);
  plume.source[0].velocity = {1, 0, 5};
  double fastest_mps = 0, cfl = 0;
  for (int step = 0; step < 200; ++step) {
    const double dt_s = 10 / std::max(plume.gas.memo().speed, 10.0);
    cfl = plume.gas.memo().speed * dt_s;
    plume.gas.Step(dt_s, plume.source);
    fastest_mps = std::max(fastest_mps, plume.gas.memo().speed * plume.gas.grid().cell_m());
    ASSERT_LE(plume.gas.memo().gas.smoke, 1.0001);
    ASSERT_LE(plume.gas.memo().gas.heat_k, 150.01);
  }
  Note("fastest_mps", fastest_mps);
  EXPECT_NEAR(cfl, 10, 1e-6);
  // The jet's 5 m/s, and all the buoyancy of the box's height, come to 8.3.
  EXPECT_LT(fastest_mps, 12);
}

TEST_F(Gas, MacCormackCarriesAPuffWithTheWindAndKeepsMoreOfIt) {
  float peaks[2];
  for (const bool maccormack : {false, true}) {
    GasSolver gas(*device, {.box = {{}, 0.1, {48, 32, 12}}, .open_sides = grid::kAllSides},
                  {.maccormack = maccormack, .confinement = 0, .smoke_decay_s = 1e6});
    gas.Surround(Wind({2, 1, 0}));
    RunFor(gas, 6);
    for (const Vec3f& velocity : gas.Read(false).velocity_mps)
      ASSERT_LT(Length(velocity - Vec3f{2, 1, 0}), 0.05);
    gas.Start({{{.kind = kGasSource,
                 .centre = {0.8, 0.8, 0.6},
                 .shape = {.radius = 0.35f},
                 .smoke = 1}}});
    RunFor(gas, 1.5, {}, 0.03);
    // Of 3.35 m. MacCormack's short waves lag.
    EXPECT_LT(Length(Centre(gas.Read(false)) - Vec3d{3.8, 2.3, 0.6}), maccormack ? 0.15 : 0.05);
    peaks[maccormack] = gas.memo().gas.smoke;
  }
  Note("plain", peaks[0]);
  Note("maccormack", peaks[1]);
  EXPECT_GT(peaks[1], 1.3 * peaks[0]);
}

TEST_F(Gas, SmokeDiffusesByFicksLaw) {
  GasSolver gas(*device, {{{}, 0.1, {40, 40, 1}}}, {.diffusion_m2ps = 0.05, .smoke_decay_s = 1e6});
  gas.Start({{{.kind = kGasSource, .centre = {2, 2, 0}, .shape = {.radius = 0.3f}, .smoke = 1}}});
  const auto variance = [&] {
    const VolumeFields fields = gas.Read(false);
    double sum = 0;
    fields.box.ForEachCell([&](const Vec3i& cell, int index) {
      sum += std::pow(fields.box.CentreOf(cell).x - 2, 2) * fields.amount[index];
    });
    return sum / std::accumulate(fields.amount.begin(), fields.amount.end(), 0.0);
  };
  const double before = variance();
  RunFor(gas, 2, {}, 0.5);
  EXPECT_NEAR(variance() - before, 2 * 0.05 * 2, 0.005);
}

TEST_F(Gas, APlumeRisesAndLeansWithTheWind) {
  Vec3d centres[2];
  for (const int wind_mps : {0, 1}) {
    GasSolver gas(*device, {.box = {{}, 0.2, {24, 24, 32}}, .open_sides = grid::kAllButBottom}, {});
    gas.Surround(Wind({0, -1.5f * wind_mps, 0}));
    RunFor(gas, 8,
           {{.kind = kGasSource,
             .centre = {2.4, 3.6, 0.6},
             .shape = {.radius = 0.4f},
             .smoke = 1,
             .heat_k = 300}});
    centres[wind_mps] = Centre(gas.Read(false)) - Vec3d{2.4, 3.6, 0.6};
  }
  Note("calm_y", centres[0].y);
  Note("windy_y", centres[1].y);
  EXPECT_GT(centres[0].z, 2);
  EXPECT_LT(std::hypot(centres[0].x, centres[0].y), 0.3);
  EXPECT_LT(centres[1].y, -1.2);
  EXPECT_GT(centres[1].z, 0.5);
}

TEST_F(Gas, FuelBurnsOnlyWhenLitAndTheFireGoesOutWhenItIsGone) {
  GasSolver gas(*device, {.box = {{}, 0.2, {16, 16, 24}}, .open_sides = grid::kAllButBottom}, {});
  VolumeEmitter fuel{
      .kind = kGasSource, .centre = {1.6, 1.6, 0.6}, .shape = {.radius = 0.5f}, .fuel = 1};
  RunFor(gas, 1, {fuel});
  EXPECT_EQ(gas.memo().gas.smoke, 0);
  EXPECT_EQ(gas.memo().gas.heat_k, 0);
  EXPECT_EQ(gas.memo().gas.fuel, 1);
  RunFor(gas, 0.1,
         {fuel,
          {.kind = kGasSource, .centre = fuel.centre, .shape = {.radius = 0.2f}, .heat_k = 600}});
  RunFor(gas, 3, {fuel});
  Note("flame_k", gas.memo().gas.heat_k + kAirK);
  EXPECT_GT(gas.memo().gas.heat_k, 700);
  EXPECT_GT(gas.memo().gas.smoke, 0.3);
  const auto fuel_left = [&] {
    const std::vector<float> values = gas.Read(true).fuel;
    return std::accumulate(values.begin(), values.end(), 0.0);
  };
  const double burning = fuel_left();
  RunFor(gas, 8);
  EXPECT_LT(gas.memo().gas.heat_k, 50);
  EXPECT_LT(fuel_left(), 0.05 * burning);
}

TEST_F(Gas, ConfinementDoesNotStirStillAirForEver) {
  GasSolver gas(*device, {{{}, 0.25, {20, 20, 20}}}, {.smoke_decay_s = 1e6});
  gas.Start({{{.kind = kGasSource,
               .centre = {2.5, 2.4, 1},
               .shape = {.radius = 0.8f},
               .smoke = 5,
               .heat_k = 60}}});
  RunFor(gas, 4);
  const double stirred = gas.memo().speed;
  RunFor(gas, 60);
  EXPECT_LT(gas.memo().speed, 0.3 * stirred);
}

TEST_F(Gas, ConfinementKeepsSwirlsAlive) {
  double spreads[2];
  for (const int confinement : {0, 1}) {
    Plume plume(*device, 24, {.confinement = 2.0 * confinement});
    RunFor(plume.gas, 6, plume.source);
    spreads[confinement] = 0;
    for (const Vec3f& velocity : plume.gas.Read(false).velocity_mps)
      spreads[confinement] += velocity.x * velocity.x + velocity.y * velocity.y;
  }
  EXPECT_GT(spreads[1], 1.3 * spreads[0]);
}

}  // namespace
}  // namespace leeward::testing
