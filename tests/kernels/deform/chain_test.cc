// Weights, springs, ropes and hair.
#include "tests/scenes/deform_scenes.h"
#include "tests/support/vectors.h"

namespace leeward::deform {
namespace {

using testing::IsNear;
using testing::Pinned;
using testing::PlaceOf;
using testing::Rig;

class Chain : public ::testing::Test {
 protected:
  static Model Hung(const Vec3d& end_m, double length_m, int links) {
    return Pinned(Rope(end_m, length_m, links),
                  [](const Vec3f& rest_m) { return rest_m == Vec3f{}; });
  }
  // 1 kg on a spring of 1 m and 100 N/m, so that ω is 10. It starts 10 cm out, with no gravity.
  std::vector<double> Energies(Method method, double dt_s, int steps, float kick_m = 0.1f) {
    Rig own(*device);
    Body& body = own.Add(Hung({1, 0, 0}, 1, 1), {.scheme = {method, 1e-3},
                                                 .density = 2,
                                                 .stretch = 0.01f,
                                                 .gravity_mps2 = 0,
                                                 .damping_per_s = 0,
                                                 .drag = 0});
    Vertex& mass = body.model.vertices[1];
    mass.position_m.x += kick_m;
    std::vector<double> energies;
    for (int step = 0; step <= steps; ++step, own.Step(dt_s))
      energies.push_back(50 * std::pow(mass.position_m.x - 1.0, 2) +
                         0.5 * std::pow(mass.velocity_mps.x, 2));
    return energies;
  }
  static double LengthOf(const Body& body) {
    double length_m = 0;
    for (const Element& link : body.model.elements)
      length_m += Length(PlaceOf(body, link[0]) - PlaceOf(body, link[1]));
    return length_m;
  }

  std::unique_ptr<Device> device = OpenCpuDevice(1);
  Rig rig{*device};
};

// The weight is 2 kg, with half of the link's 0.2.
TEST_F(Chain, AWeightStretchesByComplianceTimesForceAtAnySubstepCount) {
  double worst = 0;
  for (const double substeps : {1, 5, 40, 300}) {
    for (const Scheme& scheme : {Scheme{Method::kXpbd, 60 * substeps},
                                 {Method::kXpbd, 60 * substeps, 4, true},
                                 {Method::kImplicit, 60 * substeps}}) {
      Rig own(*device);
      Body& body = own.Add(Hung({0, 0, -1}, 1, 1), {.scheme = scheme,
                                                    .density = 0.2f,
                                                    .end_kg = 2,
                                                    .end_vertex = 1,
                                                    .stretch = 0.005f,
                                                    .damping_per_s = 8});
      own.Run(4);
      const double stretch = (LengthOf(body) - 1) / (0.005 * 2.1 * 9.81),
                   force = -own.LoadOn(body, 0).z / (2.2 * 9.81);
      EXPECT_NEAR(stretch, 1, 0.02) << substeps << " " << static_cast<int>(scheme.method);
      EXPECT_NEAR(force, 1, 0.02) << substeps << " " << static_cast<int>(scheme.method);
      worst = std::max({worst, std::abs(stretch - 1), std::abs(force - 1)});
    }
  }
  RecordProperty("worst", std::to_string(worst));
}

// 80 kg and 1,000 kg on 10 m of rope that weighs 3 kg.
TEST_F(Chain, AHeavyWeightStretchesALongRopeRightlyAtItsOwnRateAndAtTheHighest) {
  for (const auto& [kg, compliance] : {std::pair(80.0f, 1e-3f), {1000.0f, 1e-4f}}) {
    Params params{.density = 0.3f,
                  .end_kg = kg,
                  .end_vertex = 20,
                  .stretch = compliance / 10,
                  .damping_per_s = 12,
                  .drag = 0};
    const Model model = Hung({0, 0, -10}, 10, 20);
    for (const double substep_hz : {NeededSubstepHz({model, params}), 20'000.0}) {
      Rig own(*device);
      params.scheme.substep_hz = substep_hz;
      Body& rope = own.Add(model, params);
      own.Run(6);
      EXPECT_NEAR(LengthOf(rope) - 10, compliance * (kg + 1.5) * 9.81, 0.03)
          << kg << " " << substep_hz;
      EXPECT_NEAR(own.LoadOn(rope, 0).z / ((kg + 3) * 9.81), -1, 0.01) << kg << " " << substep_hz;
    }
  }
}

TEST_F(Chain, JacobiKeepsAChainsComplianceAndItsLoad) {
  Body& body = rig.Add(Hung({0, 0, -1}, 1, 4), {.scheme = {.substep_hz = 1200, .jacobi = true},
                                                .density = 1,
                                                .stretch = 0.02f,
                                                .damping_per_s = 8});
  rig.Run(4);
  EXPECT_NEAR(LengthOf(body) - 1, 0.02 * 9.81 / 2, 0.002);
  EXPECT_NEAR(rig.LoadOn(body, 0).z, -9.81, 0.1);
}

TEST_F(Chain, PbdRemovesItsStiffnessOfTheErrorAtAnyIterationCount) {
  EXPECT_NEAR(IterationStiffness(0.5, 10), 0.067, 5e-4);
  for (const int iterations : {1, 10}) {
    Rig own(*device);
    Body& body =
        own.Add(Hung({1.2, 0, 0}, 1, 1),
                {.scheme = {Method::kPbd, 60, iterations, false, 0.5f}, .gravity_mps2 = 0});
    own.Step();
    EXPECT_NEAR(LengthOf(body), 1.1, 1e-5);
  }
}

TEST_F(Chain, ExplicitEulerGainsOnePlusOmegaDtSquaredAStep) {
  const std::vector<double> energies = Energies(Method::kExplicit, 0.01, 100);
  for (size_t step = 1; step < energies.size(); ++step)
    EXPECT_NEAR(energies[step] / energies[step - 1], 1.01, 1e-4);
}

// Its energy swings by up to (2 + ω dt) / (2 - ω dt).
TEST_F(Chain, SemiImplicitEulerIsBoundedOnlyUnderTwoOverOmega) {
  const std::vector<double> under = Energies(Method::kSemiImplicit, 0.195, 2000, 1e-3f);
  EXPECT_LT(std::ranges::max(under), 80 * under[0]);
  EXPECT_GT(std::ranges::max(std::span(under).last(50)), under[0]);
  const std::vector<double> over = Energies(Method::kSemiImplicit, 0.205, 12, 1e-3f);
  EXPECT_GT(over.back(), 1e4 * over[0]);
  EXPECT_NEAR(
      NeededSubstepHz({Hung({1, 0, 0}, 1, 1),
                       {.scheme = {Method::kSemiImplicit}, .density = 2, .stretch = 0.01f}}),
      5, 1e-5);
}

TEST_F(Chain, ImplicitEulerDampsByTheSameFactorAtAnyStep) {
  for (const double dt_s : {0.01, 0.3}) {
    const std::vector<double> energies = Energies(Method::kImplicit, dt_s, 4);
    for (size_t step = 1; step < energies.size(); ++step)
      EXPECT_NEAR(energies[step - 1] / energies[step] / (1 + 100 * dt_s * dt_s), 1, 1e-3);
  }
}

// 12 m over a span of 10 has a = 4.695 m, from 2 a sinh(5 / a) = 12, and pulls sideways by its
// weight of a.
TEST_F(Chain, ARopeHangsAsACatenary) {
  constexpr double kA = 4.69542;
  Model model = Hung({10, 0, 0}, 12, 40);
  AddPin(std::array{40}, model);
  Body& rope =
      rig.Add(model, {.density = 0.3f, .radius_m = 0.01f, .damping_per_s = 2, .long_range = true});
  rig.Run(8);
  const double sag_m = kA * (std::cosh(5 / kA) - 1);
  double worst = 0;
  for (int vertex = 0; vertex <= 40; ++vertex) {
    const Vec3d at_m = PlaceOf(rope, vertex);
    worst = std::max(worst,
                     std::abs(at_m.z - (kA * (std::cosh((at_m.x - 5) / kA) - 1) - sag_m)) / sag_m);
  }
  EXPECT_LT(worst, 0.02);
  EXPECT_THAT(rig.LoadOn(rope, 0), IsNear(Vec3d{kA, 0, -6} * (0.3 * 9.81), 0.02 * 22));
  RecordProperty("worst", std::to_string(worst));
}

TEST_F(Chain, LongRangeAttachmentsHoldAHundredLinks) {
  Params params{.density = 0.1f, .end_kg = 5, .end_vertex = 100, .damping_per_s = 1};
  Body& loose = rig.Add(Hung({0, 0, -10}, 10, 100), params);
  params.long_range = true;
  Body& held = rig.Add(Hung({3, 0, -std::sqrt(91.0)}, 10, 100), params);
  double longest_m = 0;
  for (int step = 0; step < 600; ++step, rig.Step())
    longest_m = std::max(longest_m, LengthOf(held));
  EXPECT_LT(longest_m, 10.1);
  EXPECT_GT(LengthOf(loose), 11);
  EXPECT_NEAR(rig.LoadOn(held, 0).z, -6 * 9.81, 1);
  RecordProperty("stretch", std::to_string(longest_m / 10 - 1) + " and without " +
                                std::to_string(LengthOf(loose) / 10 - 1));
}

TEST_F(Chain, HairKeepsItsLengthAndStaysOffTheScalpAsItsHeadMoves) {
  Model model = Hair(40, 0.1, 0.4, 10);
  std::vector<int> roots(40);
  std::ranges::generate(roots, [next = -11]() mutable { return next += 11; });
  AddPin(roots, model, Vec3d{});
  model.pins[0] = {.velocity_mps = {20, 0, 0}, .spin_radps = {0, 0, 6}, .lifetime_s = 1};
  Body& hair = rig.Add(model, {.scheme = {Method::kFollowTheLeader},
                               .density = 0.005f,
                               .radius_m = 0.002f,
                               .scalp_m = 0.1f,
                               .damping_per_s = 2});
  for (int step = 0; step < 300; ++step, rig.Step()) ASSERT_NEAR(LengthOf(hair), 16, 0.16) << step;
  for (size_t vertex = 0; vertex < model.vertices.size(); ++vertex)
    EXPECT_GT(Length(PlaceOf(hair, vertex) - Vec3d{20, 0, 0}), 0.0999);
  EXPECT_LT(PlaceOf(hair, 10).z, -0.37);
}

TEST_F(Chain, ARopeSnapsOnlyPastItsLimitAndTheWeightFalls) {
  Params params{.density = 2, .end_kg = 2, .end_vertex = 8, .stretch = 1e-3f, .tear_n = 90};
  Body& strong = rig.Add(Hung({0, 0, -1}, 1, 8), params);
  params.tear_n = 35;
  Body& weak = rig.Add(Hung({0, 0, -1}, 1, 8), params);
  rig.Run(1.5);
  EXPECT_EQ(strong.tears, 0);
  EXPECT_GT(weak.tears, 0);
  EXPECT_NEAR(weak.structure.mass_kg, 4, 1e-5);
  EXPECT_LT(PlaceOf(weak, 8).z, -5);
}

TEST_F(Chain, AWindDragsAStillRopeAsACylinder) {
  Model model = Hung({0, 0, -2}, 2, 20);
  AddPin(std::array{20}, model);
  Body& rope =
      rig.Add(model, {.density = 3, .radius_m = 0.02f, .gravity_mps2 = 0, .damping_per_s = 4});
  rope.winds_mps.fill({10, 0, 0});
  rig.Run(3);
  EXPECT_NEAR(rig.LoadOn(rope, 0).x + rig.LoadOn(rope, 1).x, 0.5 * 1.2 * 1.2 * 1.04 * 0.08 * 100,
              0.1);
}

}  // namespace
}  // namespace leeward::deform
