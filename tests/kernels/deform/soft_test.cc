// Soft bodies: their moduli, their turning, their recovery, and their yielding and breaking.
#include "server/assets/placed_mesh.h"
#include "tests/scenes/deform_scenes.h"
#include "tests/support/files.h"
#include "tests/support/status.h"
#include "tests/support/vectors.h"

namespace leeward::deform {
namespace {

using testing::DataPath;
using testing::FailsWith;
using testing::Pinned;
using testing::Placed;
using testing::PlaceOf;
using testing::Rig;

constexpr Elasticity kModels[] = {Elasticity::kFiniteElements, Elasticity::kVolume,
                                  Elasticity::kShapeMatching};

double VolumeOf(const Body& body) {
  double volume_m3 = 0;
  for (const auto& [a, b, c, unused] : body.structure.skin) {
    const Vec3d from_m = PlaceOf(body, 0);
    volume_m3 += Dot(Cross(PlaceOf(body, a) - from_m, PlaceOf(body, b) - from_m),
                     PlaceOf(body, c) - from_m) /
                 6;
  }
  return volume_m3;
}

class Soft : public ::testing::Test {
 protected:
  // At the rate that a world would choose.
  Body& Add(const Model& model, Params params) {
    params.density = 1000;
    params.drag = 0;
    params.scheme.substep_hz = std::max(400.0, NeededSubstepHz({model, params}));
    return rig.Add(model, params);
  }
  // 2 m along x, and held at both ends.
  static Model Bar(double cell_m) {
    const Model bar = Pinned(SoftBox({2, 0.2, 0.2}, cell_m, 1e5).value(),
                             [](const Vec3f& rest_m) { return rest_m.x < -0.999; });
    return Pinned(bar, [](const Vec3f& rest_m) { return rest_m.x > 0.999; });
  }

  std::unique_ptr<Device> device = OpenCpuDevice(1);
  Rig rig{*device};
};

// 2% of strain takes E A / 50. The clamped ends, which cannot narrow, add about 1%.
TEST_F(Soft, ABarStretchesAsItsModulusSaysOnTwoMeshes) {
  for (const double cell_m : {0.1, 0.05}) {
    Model model = Bar(cell_m);
    model.pins[1].velocity_mps = {0.08, 0, 0};
    model.pins[1].lifetime_s = 0.5;
    Add(model, {.youngs_pa = 2e5, .gravity_mps2 = 0, .damping_per_s = 20});
  }
  rig.Run(1.5);
  for (Body& bar : rig.bodies) {
    const double ratio = rig.LoadOn(bar, 0).x / (2e5 * 0.04 / 50);
    EXPECT_NEAR(ratio, 1, 0.05);
    EXPECT_NEAR(VolumeOf(bar) / 0.08 - 1, 0.02 * (1 - 2 * 0.3), 0.001);
    RecordProperty("ratio" + std::to_string(bar.model.elements.size()), std::to_string(ratio));
  }
}

// A linear element would swell many times over. Spinning's own pull swells it by 0.2%.
TEST_F(Soft, TurningAddsNoVolumeAndKeepsItsSpin) {
  Model model = SoftBox({0.6, 0.2, 0.2}, 0.1, 1e5).value();
  for (Vertex& vertex : model.vertices) vertex.velocity_mps = Cross({0, 0, 3}, vertex.position_m);
  Body& bar = Add(model, {.youngs_pa = 2e5, .gravity_mps2 = 0, .damping_per_s = 0});
  double worst = 0;
  for (int step = 0; step < 240; ++step, rig.Step())
    worst = std::max(worst, std::abs(VolumeOf(bar) / 0.024 - 1));
  EXPECT_LT(worst, 0.005);
  EXPECT_NEAR(Length(bar.model.vertices[0].velocity_mps), 3 * std::hypot(0.3, 0.1), 0.05);
  RecordProperty("worst", std::to_string(worst));
}

TEST_F(Soft, CrushedFlatItRecovers) {
  const Model cube = SoftBox({0.6, 0.6, 0.6}, 0.15, 1e5).value();
  for (const Elasticity elasticity : kModels) {
    for (Vertex& vertex :
         Add(cube, {.elasticity = elasticity, .gravity_mps2 = 0, .damping_per_s = 8})
             .model.vertices)
      vertex.position_m.z = 0;
  }
  rig.Run(4);
  for (const Body& body : rig.bodies) {
    EXPECT_NEAR(VolumeOf(body), 0.216, 0.002) << static_cast<int>(body.params.elasticity);
    for (size_t vertex = 0; vertex < cube.vertices.size(); ++vertex)
      ASSERT_NEAR(Length(PlaceOf(body, vertex) - PlaceOf(body, 0)),
                  Length(cube.vertices[vertex].rest_m - cube.vertices[0].rest_m), 0.01)
          << static_cast<int>(body.params.elasticity);
  }
}

TEST_F(Soft, BentPastItsYieldItStaysBent) {
  const Model beam = Pinned(SoftBox({1, 0.2, 0.2}, 0.1, 1e5).value(),
                            [](const Vec3f& rest_m) { return rest_m.x < -0.499; });
  const int tip = static_cast<int>(
      std::ranges::max_element(beam.vertices, {}, [](const Vertex& v) { return v.rest_m.x; }) -
      beam.vertices.begin());
  for (const float yield_pa : {kNever, 3e5f, 2e4f})
    Add(beam, {.youngs_pa = 1e6, .yield_pa = yield_pa, .gravity_mps2 = 0, .damping_per_s = 10})
        .hands = {{tip, {0.4, -0.1, -0.45}, 400}};
  rig.Run(1.5);
  for (Body& body : rig.bodies) {
    EXPECT_LT(PlaceOf(body, tip).z, -0.3);
    body.hands.clear();
  }
  rig.Run(3);
  EXPECT_NEAR(PlaceOf(rig.bodies[0], tip).z, -0.1, 0.005);
  EXPECT_NEAR(PlaceOf(rig.bodies[1], tip).z, -0.1, 0.005);
  EXPECT_LT(PlaceOf(rig.bodies[2], tip).z, -0.3);
  EXPECT_NEAR(VolumeOf(rig.bodies[2]), 0.04, 0.001);
}

// 20 kPa is 10% of strain, which it reaches after 2 s.
TEST_F(Soft, PulledPastItsStrengthItBreaks) {
  Model model = Bar(0.1);
  model.pins[1].velocity_mps = {0.1, 0, 0};
  model.pins[1].lifetime_s = 9;
  Body& bar =
      Add(model, {.youngs_pa = 2e5, .strength_pa = 2e4, .gravity_mps2 = 0, .damping_per_s = 10});
  rig.Run(1.4);
  EXPECT_EQ(bar.tears, 0);
  rig.Run(3);
  EXPECT_GT(bar.tears, 0);
  EXPECT_LT(Length(rig.LoadOn(bar, 0)), 8);
  EXPECT_NEAR(VolumeOf(bar), 0.08, 0.002);
}

TEST_F(Soft, EachModelRestsOnTheGroundOrHangsByItsWeight) {
  rig.environment.scene = {[](double, double) { return 0.0; }, {}, 0};
  const Model ball = SoftSphere(0.3, 0.1, 1e5).value();
  for (const Elasticity elasticity : kModels) {
    Add(Placed(ball, {0, 0, 1}), {.elasticity = elasticity, .damping_per_s = 4});
    Add(Pinned(Placed(ball, {0, 0, 3}), [](const Vec3f& rest_m) { return rest_m.z > 0.2; }),
        {.elasticity = elasticity, .damping_per_s = 4});
  }
  rig.Run(8);
  for (Body& body : rig.bodies) {
    EXPECT_NEAR(body.structure.mass_kg, 113.1, 1);
    // Shape matching keeps no volume of its own, and flattens where it is pressed.
    EXPECT_NEAR(VolumeOf(body), 0.1131,
                body.params.elasticity == Elasticity::kShapeMatching ? 0.01 : 0.003);
    if (body.model.pins.empty()) {
      EXPECT_NEAR(body.model.bounds().low.z, 0.01, 1e-3);
      EXPECT_NEAR(body.model.bounds().high.z, 0.55, 0.06);
    } else {
      EXPECT_NEAR(rig.LoadOn(body, 0).z / body.structure.mass_kg, -9.81, 0.1);
    }
  }
}

TEST_F(Soft, FillsAClosedMeshAndRefusesAnOpenOne) {
  EXPECT_THAT(SoftMesh(TriangleMesh({{{0, 0, 0}, {1, 0, 0}, {0, 1, 1}}, {{0, 1, 2}}}), 0.1, 1e5),
              FailsWith("not closed"));
  if (!DataPath("meshes")) GTEST_SKIP() << "LEEWARD_TEST_DATA is unset";
  const TriangleMesh spot(
      ReadScaledMesh(*DataPath("meshes/spot_triangulated.obj"), {}, v1::Solid::UP_Y, 1 << 30)
          .value());
  double volume_m3 = 0;
  for (size_t index = 0; index < spot.size(); ++index) {
    const auto [a, b, c] = spot.triangle(index);
    volume_m3 += Dot(Cross(a, b), c) / 6;
  }
  const Body& cow = Add(SoftMesh(spot, 0.1, 1e5).value(), {});
  EXPECT_NEAR(VolumeOf(cow), volume_m3, 0.05 * volume_m3);
  EXPECT_NEAR(cow.structure.mass_kg, 1000 * VolumeOf(cow), 0.1);
}

}  // namespace
}  // namespace leeward::deform
