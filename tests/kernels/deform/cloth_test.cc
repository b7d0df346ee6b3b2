// Cloth in the air, against obstacles, against itself, and torn.
#include "kernels/mesh/partition.h"
#include "tests/scenes/deform_scenes.h"
#include "tests/scenes/surface_scenes.h"
#include "tests/support/status.h"
#include "tests/support/vectors.h"

namespace leeward::deform {
namespace {

using testing::AddFlag;
using testing::FailsWith;
using testing::IsNear;
using testing::kCotton;
using testing::Pinned;
using testing::Placed;
using testing::PlaceOf;
using testing::Rig;
using testing::SeamedSquare;

constexpr Vec3d kLevel{90 * kRadiansADegree, 0, 0};

// The times that an edge passes through a triangle.
int Crossings(const Body& body) {
  Triangles triangles;
  for (size_t vertex = 0; vertex < body.model.vertices.size(); ++vertex)
    triangles.vertices.push_back(PlaceOf(body, vertex));
  for (const auto& [a, b, c, unused] : body.model.elements)
    triangles.corners.push_back(
        {static_cast<uint32_t>(a), static_cast<uint32_t>(b), static_cast<uint32_t>(c)});
  const TriangleMesh mesh(std::move(triangles));
  int crossings = 0;
  for (const Edge& edge : body.structure.edges) {
    if (!edge.can_tear) continue;
    bool crosses = false;
    const Segment segment(PlaceOf(body, edge.a), PlaceOf(body, edge.b));
    mesh.tree().ForEach(segment, [&](uint32_t triangle) {
      const auto& corners = mesh.triangles().corners[triangle];
      if (std::ranges::count(corners, edge.a) + std::ranges::count(corners, edge.b) > 0) return;
      const auto [a, b, c] = mesh.triangle(triangle);
      crosses |= TriangleMesh({{a, b, c}, {{0, 1, 2}}}).AnyCrossing(segment, [](const auto&) {
        return true;
      });
    });
    crossings += crosses ? 1 : 0;
  }
  return crossings;
}

class Cloth : public ::testing::Test {
 protected:
  void LayFloor(std::vector<Solid> solids = {}) {
    rig.environment.scene = {[](double, double) { return 0.0; }, Solids(std::move(solids)), 0};
  }

  std::unique_ptr<Device> device = OpenCpuDevice(1);
  Rig rig{*device};
};

TEST_F(Cloth, DroppedOnItselfItFoldsAndNeverCrosses) {
  LayFloor();
  Params params = kCotton;
  params.bend = 50;
  const Model strip = Placed(ClothGrid(0.5, 3, 11, 61), {0, 0, 3.2}, {0.02, 0.03, 0});
  params.scheme.substep_hz = SelfCollisionHz({strip, params});
  Body& ghost = rig.Add(strip, params);
  params.self_collision = true;
  Body& cloth = rig.Add(strip, params);
  int ghost_crossings = 0;
  for (int look = 0; look < 40; ++look) {
    rig.Run(0.1);
    ASSERT_EQ(Crossings(cloth), 0) << look;
    ghost_crossings += look % 8 == 7 ? Crossings(ghost) : 0;
  }
  EXPECT_GT(ghost_crossings, 0);
  EXPECT_LT(cloth.model.bounds().high.z, 0.8);
  EXPECT_GT(cloth.model.bounds().high.z, 0.04);
  EXPECT_GT(cloth.model.bounds().low.z, 0.009);
}

TEST_F(Cloth, DroppedOnASphereItDrapesAndStaysOutside) {
  const Triangles octahedron{
      {{1, 0, 0}, {0, 1, 0}, {-1, 0, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}},
      {{0, 1, 4}, {1, 2, 4}, {2, 3, 4}, {3, 0, 4}, {1, 0, 5}, {2, 1, 5}, {3, 2, 5}, {0, 3, 5}}};
  Solid squashed = Solid::Sphere({}, 0.5),
        mesh = Solid::Mesh(std::make_shared<TriangleMesh>(octahedron));
  squashed.placement = {.z = {0, 0, 0.5}, .origin = {10, 0, 1.25}};
  mesh.placement = {{0.5, 0, 0}, {0, 0.5, 0}, {0, 0, 0.5}, {20, 0, 1}};
  LayFloor({Solid::Sphere({0, 0, 1}, 0.5), squashed, mesh});
  Params params = kCotton;
  params.self_collision = true;
  params.friction = 1;
  params.scheme.substep_hz = 1000;
  for (const double x_m : {0, 10, 20})
    rig.Add(Placed(ClothGrid(2, 2, 33, 33), {x_m - 1, -1, 2.5}, kLevel), params);
  for (int step = 0; step < 180; ++step, rig.Step()) {
    // The triangles' middles too, on the sphere.
    for (const auto& [a, b, c, unused] : rig.bodies[0].model.elements)
      ASSERT_GT(Length((PlaceOf(rig.bodies[0], a) + PlaceOf(rig.bodies[0], b) +
                        PlaceOf(rig.bodies[0], c)) /
                           3.0 -
                       Vec3d{0, 0, 1}),
                0.5)
          << step;
    for (int vertex = 0; vertex < 33 * 33; ++vertex) {
      const Vec3d flat = PlaceOf(rig.bodies[1], vertex) - Vec3d{10, 0, 1.25},
                  sharp = Magnitudes(PlaceOf(rig.bodies[2], vertex) - Vec3d{20, 0, 1});
      ASSERT_GT(Length(Vec3d{flat.x, flat.y, 2 * flat.z}), 0.5) << step;
      ASSERT_GT(sharp.x + sharp.y + sharp.z, 0.5) << step;
    }
  }
  for (const Body& cloth : rig.bodies) {
    EXPECT_NEAR(cloth.model.bounds().high.z, 1.52, 0.03);
    EXPECT_LT(cloth.model.bounds().low.z, 0.9);
    EXPECT_EQ(Crossings(cloth), 0);
  }
}

// On a slope of 30 degrees it holds above tan 30 = 0.577, and below that gains g (sin - μ cos).
TEST_F(Cloth, SlidesOnlyPastItsFrictionAngle) {
  rig.environment.scene = {[](double x_m, double) { return -x_m / std::sqrt(3.0); }};
  for (const float friction : {0.65f, 0.3f}) {
    Model patch = Placed(ClothGrid(0.3, 0.3, 4, 4), {}, kLevel);
    for (Vertex& vertex : patch.vertices)
      vertex.position_m =
          Rotate(FromAxisAngle({0, 1, 0}, 0.5236f), vertex.position_m + Vec3f{0, 0, 0.01f});
    rig.Add(patch, {.friction = friction, .damping_per_s = 0, .drag = 0});
  }
  rig.Run(2);
  EXPECT_LT(Length(PlaceOf(rig.bodies[0], 0)), 0.012);
  EXPECT_NEAR(Length(PlaceOf(rig.bodies[1], 0)), 9.81 * (0.5 - 0.3 * std::sqrt(0.75)) * 2, 0.05);
}

TEST_F(Cloth, AThinSlabStopsItAtAnySpeed) {
  LayFloor({Solid::Box({0, 0, 1}, {4, 4, 0.02})});
  for (const float speed_mps : {0, 12, 60}) {
    Model patch = Placed(ClothGrid(1, 1, 6, 6), {0, 0, 4}, kLevel);
    for (Vertex& vertex : patch.vertices) vertex.velocity_mps.z = -speed_mps;
    rig.Add(patch, {.drag = 0});
  }
  rig.Run(2);
  for (const Body& patch : rig.bodies) EXPECT_NEAR(patch.model.bounds().low.z, 1.02, 0.002);
}

// A shed of 6 m has a room, and a door in its west wall. A pit lies to the north.
TEST_F(Cloth, PassesThroughADoorAndIntoAPitButNotThroughTheirWalls) {
  LayFloor({Solid::Box({0, 0, 1}, {6, 6, 4}), Solid::Box({0, 0, 1.4}, {5.6, 5.6, 2.8}).Hollow(),
            Solid::Box({-3, 0, 1.1}, {1, 1.2, 2.2}).Hollow(),
            Solid::Box({0, 10, 0}, {3, 3, 4}).Hollow()});
  for (const Vec3d& from_m : {Vec3d{-5, 0, 1.8}, {-5, 2, 1.8}}) {
    Model patch = Placed(ClothGrid(0.3, 0.3, 4, 4), from_m, kLevel);
    for (Vertex& vertex : patch.vertices) vertex.velocity_mps.x = 14;
    rig.Add(patch, {.friction = 0, .drag = 0});
  }
  Model line = Placed(Rope({8, 0, 0}, 8, 20), {-6, 0, 1});
  AddPin(std::array{0, 20}, line);
  rig.Add(line, {.density = 0.3f, .damping_per_s = 4, .long_range = true});
  double farthest_m = -5;
  for (int step = 0; step < 180; ++step) {
    rig.Run(1.0 / 60);
    farthest_m = std::max(farthest_m, rig.bodies[0].model.bounds().high.x);
  }
  EXPECT_NEAR(farthest_m, 2.7, 0.1);
  EXPECT_LT(rig.bodies[1].model.bounds().high.x, -3);
  EXPECT_NEAR(rig.bodies[0].model.bounds().low.z, 0.01, 0.002);
  EXPECT_NEAR(rig.LoadOn(rig.bodies[2], 0).z, -2.4 * 9.81, 0.5);
  Body& dropped = rig.Add(Placed(ClothGrid(0.3, 0.3, 4, 4), {0, 10, 1}, kLevel), {.drag = 0});
  rig.Run(1.5);
  EXPECT_NEAR(dropped.model.bounds().low.z, -1.99, 0.002);
}

TEST_F(Cloth, AHandGivesALightVertexAllOfItsForce) {
  Body& flag = AddFlag(rig, {0, 0, 5});
  flag.hands = {{127, {9, 0, 4.5}, 40}};
  rig.Run(2);
  EXPECT_NEAR(rig.LoadOn(flag, 0).x, 40, 1);
}

TEST_F(Cloth, AMovingColliderSweepsACurtainAside) {
  Body& curtain = rig.Add(
      Pinned(ClothGrid(2, 2, 21, 21), [](const Vec3f& rest_m) { return rest_m.z == 0; }), kCotton);
  rig.colliders.push_back(
      {.centre = {1, -1, -1.2}, .shape = {.half_size = {0.3f, 0.2f, 0.3f}}, .velocity = {0, 2, 0}});
  rig.Run(0.7);
  EXPECT_GT(PlaceOf(curtain, 10 + 21 * 12).y, 0.55);
}

// A flat plate bears ½ ρ C A u², with C of 1.2 and 4% of friction.
TEST_F(Cloth, ATautSailBearsTheDragOfAPlateAtTheWindThatItFeels) {
  const auto rim = [](const Vec3f& rest_m) {
    return rest_m.x == 0 || rest_m.x == 2 || rest_m.z == 0 || rest_m.z == -2;
  };
  Body& sail = rig.Add(Pinned(ClothGrid(2, 2, 9, 9), rim),
                       {.density = 1, .shear = 1e-4f, .bend = 1, .damping_per_s = 2});
  sail.winds_mps.fill({0, 10, 0});
  rig.Run(2);
  EXPECT_THAT(rig.LoadOn(sail, 0), IsNear(Vec3d{0, 0.72 * 1.04 * 4 * 100, -4 * 9.81}, 9));
  sail.model.pins[0] = {sail.model.pins[0].position_m, {}, {0, 5, 0}, {}, rig.time_s, 60};
  rig.Run(4);
  EXPECT_NEAR(rig.LoadOn(sail, 0).y, 0.72 * 1.04 * 4 * 25, 2);
}

TEST_F(Cloth, APinThatJumpsTakesItsFlagAlong) {
  Body& flag = AddFlag(rig, {0, 0, 5});
  rig.Run(1);
  const Vec3d before_m = PlaceOf(flag, 255);
  flag.model.pins[0].position_m += {5e6, 0, 0};
  rig.Step();
  EXPECT_THAT(PlaceOf(flag, 255), IsNear(before_m + Vec3d{5e6, 0, 0}, 0.1));
}

TEST_F(Cloth, TearsInTwoPastItsLimitAndLosesNoMass) {
  for (const float tear_n : {1e4f, 15.0f}) {
    Model sheet =
        Pinned(ClothGrid(1, 1, 13, 13), [](const Vec3f& rest_m) { return rest_m.x == 0; });
    sheet = Pinned(sheet, [](const Vec3f& rest_m) { return rest_m.x == 1; });
    sheet.pins[1].velocity_mps = {0.3, 0, 0};
    sheet.pins[1].lifetime_s = 9;
    rig.Add(sheet, {.density = 1, .stretch = 1e-3f, .shear = 1e-2f, .bend = 1, .tear_n = tear_n});
  }
  rig.Run(3);
  EXPECT_EQ(rig.bodies[0].tears, 0);
  Body& torn = rig.bodies[1];
  Partition pieces(torn.model.vertices.size());
  for (const auto& [a, b, c, unused] : torn.model.elements) {
    pieces.Join(a, b);
    pieces.Join(b, c);
  }
  EXPECT_NE(pieces.Find(6 * 13), pieces.Find(6 * 13 + 12));
  EXPECT_NEAR(torn.structure.mass_kg, 1, 1e-5);
  EXPECT_GT(rig.LoadOn(rig.bodies[0], 0).x, 500);
  EXPECT_LT(Abs(rig.LoadOn(torn, 0).x), 3);
}

TEST(ClothMesh, IsWeldedAcrossSeamsAndLosesOnlyUselessTriangles) {
  Triangles mesh = SeamedSquare(0);
  mesh.vertices.push_back((mesh.vertices[0] + mesh.vertices[1]) / 2.0);
  mesh.corners.insert(mesh.corners.end(), {{0, 1, 4}, {0, 8, 1}, {2, 1, 0}});
  int left_out = 0;
  const Model model = ClothMesh(mesh, left_out).value();
  EXPECT_EQ(model.vertices.size(), 6);
  EXPECT_EQ(model.elements.size(), 4);
  EXPECT_EQ(left_out, 3);
  mesh.corners = {{0, 8, 1}};
  EXPECT_THAT(ClothMesh(mesh, left_out), FailsWith("none of its 1 triangles has an area"));
}

TEST(ClothBatch, GivesEachBodyTheSameBitsAloneAndOnAnyThreads) {
  const auto run = [](int threads, int flags) {
    const auto device = OpenCpuDevice(threads);
    Rig rig(*device);
    for (int flag = flags; flag-- > 0;)
      AddFlag(rig, {0, 0, 5}).winds_mps.fill({8, 1 + static_cast<float>(flag), 0});
    rig.Run(0.5);
    return PlaceOf(rig.bodies.back(), 255);
  };
  EXPECT_EQ(run(2, 80), run(1, 1));
}

}  // namespace
}  // namespace leeward::deform
