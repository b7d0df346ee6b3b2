// The hardest things that a world allows must leave it finite, and bounded.
#include <utility>

#include "tests/scenes/wind_tunnel.h"
#include "tests/support/vectors.h"

namespace leeward {
namespace {

using testing::WindTunnel;

// Sheer cliffs, a slot and spikes, none aligned with the cells.
double Cliffs(double x, double y) {
  const double spikes = 25 * RandomUnit(static_cast<int>(x / 7), static_cast<int>(y / 7));
  const bool mesa = x + 0.3 * y > 83 && x < 157 && std::fabs(y - 71) > 6;
  return spikes + (mesa ? 67 : 0);
}

WindSite CliffSite(int open_sides = Grid().open_sides) {
  return {.grid = {.cell_m = 10, .cells = {24, 14, 14}, .open_sides = open_sides},
          .ground = Cliffs};
}

Ambient WeatherOf(double speed_mps, double from_deg = 270) {
  return Weather({CliffSite().ProfileAloft()}, {speed_mps, from_deg, 0.3}).At(0);
}

// In a world that allows the hardest pushes.
Ambient StiffWeatherOf(double speed_mps) {
  return Weather({.profile_aloft = CliffSite().ProfileAloft(), .max_push_mps = 300}, {speed_mps})
      .At(0);
}

double KineticEnergy(WindTunnel& tunnel) {
  double energy = 0;
  for (const Flowf& flow : tunnel.AllCells()) energy += Dot(flow.velocity, flow.velocity) / 2;
  return energy;
}

void ExpectBounded(WindTunnel& tunnel, float most_mps, float least_density, float most_density) {
  ASSERT_TRUE(tunnel.solver.sound());
  for (const Flowf& flow : tunnel.AllCells()) {
    ASSERT_LE(Length(flow.velocity), most_mps);
    ASSERT_GE(flow.density, least_density);
    ASSERT_LE(flow.density, most_density);
    ASSERT_LE(Length(flow.twist), 0.7072);  // 90 degrees.
    ASSERT_TRUE(std::isfinite(Evaluate(flow.intensity, {0.6f, 0.48f, 0.64f})));
  }
  EXPECT_LT(tunnel.LedgerError(), 1e-4);
}

TEST(Stress, StormOverCliffs) {
  for (const double speed_mps : {60, 75}) {
    WindTunnel coast(CliffSite(), WeatherOf(speed_mps));
    coast.Run(8);
    ExpectBounded(coast, 300, 0.1f, 4);
  }
}

TEST(Stress, StormInAWorldMadeForCalm) {
  WindTunnel coast(CliffSite(), {});
  coast.ambient = {{75, 0, 0}, 1, kLeastSignalMps};
  coast.Run(20);
  ExpectBounded(coast, 300, 0, 1e3);
}

TEST(Stress, SuddenReversal) {
  WindTunnel coast(CliffSite(), WeatherOf(60));
  coast.Run(3);
  coast.ambient = WeatherOf(60, 90);
  coast.Run(5);
  ExpectBounded(coast, 250, 0.1f, 4);
  EXPECT_LT(coast.CellAt({200, 70, 120}).velocity.x, -40);
}

TEST(Stress, StrongestBlastsAgainAndAgain) {
  WindTunnel coast(CliffSite(), StiffWeatherOf(0));
  for (const float radius_m : {1.0f, 30.0f, 320.0f}) {
    coast.emitters.assign(3, {.kind = EmitterKind::kBlast,
                              .shape = Shape::Sphere(radius_m),
                              .position_m = {55, 70, 35},
                              .speed_mps = 300});
    coast.Steps(50);
    ExpectBounded(coast, 700, 0, 1e4);
  }
  coast.emitters.clear();
  coast.Run(15);
  ExpectBounded(coast, 150, 0.7f, 1.3f);
}

TEST(Stress, ABlastFarPastWhatIsAllowedStaysFinite) {
  WindTunnel coast(CliffSite(), {});
  coast.emitters = {{.kind = EmitterKind::kBlast,
                     .shape = Shape::Sphere(30),
                     .position_m = {55, 70, 35},
                     .speed_mps = 1000}};
  coast.Steps(1);
  coast.emitters.clear();
  coast.Run(10);
  ExpectBounded(coast, 1000, 0, 1e4);
}

TEST(Stress, CalmStaysExactlyCalm) {
  WindTunnel coast(CliffSite(), WeatherOf(0));
  coast.Steps(500);
  ExpectBounded(coast, 0, 1, 1);
}

TEST(Stress, AStirInCalmDiesAway) {
  WindTunnel room(CliffSite(testing::kClosed), {});
  testing::Dice dice(1);
  room.solver.Fill({},
                   [&](CellIndex) { return Flowf{.velocity = dice.Vector(0.01f), .density = 1}; });
  // Without the floor on a cut cell's volume, this noise would grow. Its sound waves die quickly,
  // and its eddies slowly.
  double energy = KineticEnergy(room);
  for (int round = 0; round < 6; ++round) {
    room.Steps(500);
    const double before = std::exchange(energy, KineticEnergy(room));
    EXPECT_LT(energy, before);
  }
  ExpectBounded(room, Length(Vec3f{0.01f, 0.01f, 0.01f}), 0.999f, 1.001f);
}

TEST(Stress, DrainsAndSourcesFadeInASealedRoom) {
  for (const EmitterKind kind : {EmitterKind::kDrain, EmitterKind::kRadial}) {
    WindTunnel room(CliffSite(testing::kClosed), StiffWeatherOf(0));
    room.emitters = {
        {.kind = kind, .shape = Shape::Sphere(30), .position_m = {40, 70, 70}, .speed_mps = 300}};
    room.Run(15);
    ExpectBounded(room, 400, 0.2f, 4);
    const WindLedger ledger = room.solver.Audit();
    EXPECT_NEAR(ledger.current / ledger.initial, kind == EmitterKind::kDrain ? 0.5 : 2.5,
                kind == EmitterKind::kDrain ? 0.05 : 0.7);
  }
}

TEST(Stress, RandomEmittersAtTheLimit) {
  testing::Dice dice(5);
  WindTunnel coast(CliffSite(), StiffWeatherOf(10));
  for (int round = 0; round < 30; ++round) {
    coast.emitters.clear();
    for (int i = 0; i < 12; ++i) {
      const auto kind = static_cast<EmitterKind>(i % 6);
      const bool one_way = kind == EmitterKind::kBlast || kind == EmitterKind::kDrain;
      const Vec3d position_m = Vec3d{120, 70, 70} + Cast<double>(dice.Vector(70));
      const Vec3f direction = dice.Direction();
      const float radius_m = dice.Between(0.001f, 50), length_m = dice.Between(0.001f, 90);
      const Shape shapes[] = {Shape::Sphere(radius_m),
                              Shape::Box(Vec3f{40, 40, 40} + dice.Vector(39.9f)),
                              Shape::Cone(radius_m, length_m), Shape::Capsule(radius_m, length_m)};
      coast.emitters.push_back(Emitter{kind,
                                       shapes[(i + round) % 4],
                                       position_m,
                                       {},
                                       one_way || round % 2 == 0 ? 300.0f : -300.0f,
                                       dice.Direction() * 300}
                                   .Aimed(direction));
    }
    coast.Steps(40);
    ExpectBounded(coast, 900, 0, 1e4);
  }
}

}  // namespace
}  // namespace leeward
