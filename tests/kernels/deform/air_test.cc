// Lift, and blasts.
#include <numbers>

#include <gtest/gtest.h>

#include "kernels/deform/blast.h"
#include "tests/scenes/deform_scenes.h"

namespace leeward::deform {
namespace {

using testing::AddFlag;
using testing::kCotton;
using testing::Pinned;
using testing::Placed;
using testing::PlaceOf;
using testing::Rig;

// Of 16 x 16 vertices, with a world's defaults. Its chord is along x.
template <class Holds>
Body& AddSheet(Rig& rig, float side_m, const Holds& holds) {
  Params params = kCotton;
  params.long_range = true;
  return rig.Add(
      Pinned(ClothGrid(side_m, side_m, 16, 16),
             [&](const Vec3f& rest_m) { return holds(rest_m.x / side_m, -rest_m.z / side_m); }),
      params);
}

bool OnRim(float along, float down) { return along == 0 || along == 1 || down == 0 || down == 1; }

Vec3d Toward(double angle_deg) {
  return {std::cos(angle_deg * kRadiansADegree), std::sin(angle_deg * kRadiansADegree), 0};
}

class Air : public ::testing::Test {
 protected:
  // Of a square of 2 m in a frame.
  double LiftCoefficient(double speed_mps, double angle_deg) {
    Rig own(*device);
    Body& plate = AddSheet(own, 2, OnRim);
    plate.winds_mps.fill(Cast<float>(Toward(angle_deg) * speed_mps));
    own.Run(0.7);
    return Dot(own.LoadOn(plate, 0), Toward(angle_deg + 90)) / (0.6 * speed_mps * speed_mps * 4);
  }

  std::unique_ptr<Device> device = OpenCpuDevice(1);
  Rig rig{*device};
};

TEST_F(Air, AFlatClothLiftsAsAThinPlateAndThenStalls) {
  for (const double speed_mps : {4, 10, 20}) {
    for (const double angle_deg : {-5, 2, 5, 10}) {
      EXPECT_NEAR(LiftCoefficient(speed_mps, angle_deg) /
                      (2 * std::numbers::pi * angle_deg * kRadiansADegree),
                  1, 0.2)
          << speed_mps << " m/s at " << angle_deg;
    }
  }
  EXPECT_LT(LiftCoefficient(10, 30), 0.85 * LiftCoefficient(10, 15));
  EXPECT_NEAR(LiftCoefficient(10, 90), 0, 0.05);
}

TEST_F(Air, TheWindingOfItsTrianglesDoesNotMatter) {
  Model mixed = AddSheet(rig, 2, OnRim).model;
  for (size_t index = 0; index < mixed.elements.size(); index += 3)
    std::swap(mixed.elements[index][1], mixed.elements[index][2]);
  rig.Add(mixed, rig.bodies[0].params);
  for (Body& plate : rig.bodies) plate.winds_mps.fill({10, 1, 0});
  rig.Run(0.7);
  const double lift_n = rig.LoadOn(rig.bodies[0], 0).y;
  EXPECT_NEAR(rig.LoadOn(rig.bodies[1], 0).y, lift_n, 0.03 * lift_n);
}

// The boat heads along -x of axes in which the sail is sheeted out by 12 degrees. A true wind of
// 8 m/s comes from 45 or 50 degrees off its bow, and it stands still or makes 3 m/s.
TEST_F(Air, ASailDrivesABoatUpwind) {
  constexpr double kSheetDeg = 12;
  const Vec3d heading = -Toward(-kSheetDeg);
  const std::array<bool (*)(float, float), 3> rigs{
      [](float, float down) { return down == 0 || down == 1; },
      [](float along, float down) { return along == 0 || down == 1; },
      [](float along, float) { return along == 0 || along == 1; }};
  for (size_t kind = 0; kind < rigs.size(); ++kind) {
    for (const auto& [off_deg, speed_mps] : {std::pair(50.0, 0.0), {45, 0}, {45, 3}}) {
      Rig own(*device);
      Body& sail = AddSheet(own, 4, rigs[kind]);
      sail.model.pins[0].velocity_mps = heading * speed_mps;
      sail.model.pins[0].lifetime_s = 60;
      sail.winds_mps.fill(Cast<float>(Toward(off_deg - kSheetDeg) * 8.0));
      own.Run(1.5);
      EXPECT_GT(Dot(own.LoadOn(sail, 0), heading), 30)
          << kind << ": " << off_deg << ", " << speed_mps;
    }
  }
}

TEST_F(Air, FlagsStreamSteadilyInAnyWind) {
  for (const float speed_mps : {5, 10, 25, 50, 75})
    AddFlag(rig, {0, 0, 5}).winds_mps.fill({speed_mps, speed_mps / 5, 0});
  rig.Run(1);
  for (int step = 0; step < 90; ++step) {
    rig.Step();
    for (const Body& flag : rig.bodies) {
      const float speed_mps = flag.winds_mps[0].x;
      ASSERT_TRUE(flag.sound);
      ASSERT_GT(PlaceOf(flag, 127).x, 1) << speed_mps;
      // Half of what it would bear square to the wind.
      ASSERT_LT(Length(flag.air_force_n), 0.5 * 0.72 * 1.5 * speed_mps * speed_mps) << speed_mps;
    }
  }
}

TEST_F(Air, LightClothOnlyLosesEnergyInStillAir) {
  const auto energy_j = [](const Body& body) {
    double sum_j = 0;
    for (size_t index = 0; index < body.model.vertices.size(); ++index) {
      const Vec3f& velocity_mps = body.model.vertices[index].velocity_mps;
      sum_j += body.structure.masses_kg[index] * Dot(velocity_mps, velocity_mps) / 2;
    }
    return sum_j;
  };
  for (const float density : {0.002f, 0.02f, 0.2f}) {
    for (const bool pinned : {false, true}) {
      Model sheet = ClothGrid(1, 1, 8, 8);
      for (Vertex& vertex : sheet.vertices)
        vertex.velocity_mps = {pinned ? 0.0f : 20.0f, 4 * vertex.rest_m.x, 0};
      if (pinned)
        sheet = Pinned(sheet, [](const Vec3f& rest_m) { return rest_m.x == 0 || rest_m.z == -1; });
      Rig own(*device);
      const Body& cloth =
          own.Add(sheet, {.density = density, .gravity_mps2 = 0, .damping_per_s = 0});
      // Its edges store some and give it back, so only the first is a bound.
      const double first_j = energy_j(cloth);
      for (int step = 0; step < 120; ++step) {
        own.Step();
        ASSERT_LT(energy_j(cloth), first_j) << density << ", " << pinned << ", " << step;
      }
      EXPECT_LT(energy_j(cloth), 0.05 * first_j) << density << ", " << pinned;
    }
  }
}

// Square to it, a sheet of 0.2 kg/m² has k ℓ = 0.75 × 6 / 0.2, and so gets 96% of its speed.
TEST_F(Air, ABlastThrowsWhatIsLightAndInSightAndNeverPastItsOwnSpeed) {
  const Emitter blast{.kind = EmitterKind::kBlast,
                      .shape = Shape::Sphere(6),
                      .position_m = {0, 0, 1},
                      .speed_mps = 30};
  const StaticScene scene{.solids = Solids({Solid::Box({0, -2, 1}, {4, 0.2, 4})})};
  const auto thrown_mps = [&](const Model& model, const Params& params, int blasts) {
    Body body(model, params);
    Strike(std::vector(blasts, blast), scene, body);
    return body.model.vertices[4].velocity_mps.y;
  };
  const auto sheet = [](double y_m) { return Placed(ClothGrid(0.4, 0.4, 3, 3), {-0.2, y_m, 1.2}); };
  EXPECT_NEAR(thrown_mps(sheet(4), kCotton, 1), 0.957 * 30, 0.1);
  EXPECT_NEAR(thrown_mps(sheet(4), kCotton, 5), 30, 0.01);
  EXPECT_EQ(thrown_mps(sheet(7), kCotton, 1), 0);
  EXPECT_EQ(thrown_mps(sheet(-4), kCotton, 1), 0);
  // k ℓ = 0.75 × 0.02 × 6 / 0.3.
  EXPECT_NEAR(thrown_mps(Placed(Rope({0.8, 0, 0}, 0.8, 8), {-0.4, 4, 1}),
                         {.density = 0.3f, .radius_m = 0.01f}, 1),
              30 * 0.3 / 1.3, 0.1);
}

}  // namespace
}  // namespace leeward::deform
