#include "kernels/geometry/solids.h"

#include <cmath>
#include <numbers>
#include <random>
#include <set>
#include <tuple>

#include <gtest/gtest.h>

namespace leeward {
namespace {

// Queries are shifted by 0.2 mm, which a length can show at each of its ends.
constexpr double kShiftM = 5e-4;

// Facing outward, with the top's two triangles last.
Triangles Cuboid(const Vec3d& centre, const Vec3d& size) {
  Triangles cuboid;
  for (int i = 0; i < 8; ++i) {
    cuboid.vertices.push_back(centre + Vec3d{size.x * ((i & 1) - 0.5),
                                             size.y * ((i >> 1 & 1) - 0.5),
                                             size.z * ((i >> 2) - 0.5)});
  }
  for (const auto& [a, b, c, d] : std::vector<std::array<uint32_t, 4>>{
           {0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4}, {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}}) {
    cuboid.corners.push_back({a, b, c});
    cuboid.corners.push_back({a, c, d});
  }
  return cuboid;
}

Solid MeshOf(Triangles triangles) {
  return Solid::Mesh(std::make_shared<TriangleMesh>(std::move(triangles)));
}

Affine Turned(double angle, const Vec3d& origin) {
  const double c = std::cos(angle), s = std::sin(angle);
  return Affine{{c, s, 0}, {-s, c, 0}, {0, 0, 1}, origin} *
         Affine{{1, 0, 0}, {0, c, s}, {0, -s, c}};
}

class Dice {
 public:
  double operator()(double half) { return std::uniform_real_distribution(-half, half)(engine_); }
  Vec3d Point(double half) { return {(*this)(half), (*this)(half), (*this)(half)}; }

 private:
  std::mt19937 engine_{5};
};

// How many points of a unit lattice air reaches from `start`. Over 2,000 means that it got out.
size_t Flood(const Solids& solids, const Vec3d& start) {
  std::set<std::tuple<double, double, double>> seen{{start.x, start.y, start.z}};
  std::vector<Vec3d> open{start};
  while (!open.empty() && seen.size() <= 2000) {
    const Vec3d from = open.back();
    open.pop_back();
    for (int way = 0; way < 6; ++way) {
      Vec3d to = from;
      to[way / 2] += way % 2 == 0 ? 1 : -1;
      if (!solids.Blocks(from, to) && seen.emplace(to.x, to.y, to.z).second) open.push_back(to);
    }
  }
  return seen.size();
}

TEST(Solids, NoneIsNothing) {
  const Solids none(std::vector<Solid>{});
  EXPECT_TRUE(none.empty());
  EXPECT_FALSE(none.Blocks({0, 0, 0}, {1, 1, 1}));
  EXPECT_FALSE(none.Near({{-1, -1, -1}, {1, 1, 1}}).walls);
  const Solids panel = none.WithPanel({0, 0, 0}, {0, 1, 0}, {0, 0, 2});
  EXPECT_TRUE(panel.Blocks({-1, 0.9, -1.9}, {1, 0.9, -1.9}));
  EXPECT_FALSE(panel.Blocks({-1, 1.1, 0}, {1, 1.1, 0}));
}

TEST(Solids, WallsOnTheLatticeHoldAirAndStrandNoPoint) {
  for (const Vec3d& centre : {Vec3d{0, 0, 0}, Vec3d{30000, -22000, 1500}, Vec3d{7e5, 5e6, 0}}) {
    EXPECT_EQ(Flood(Solids({MeshOf(Cuboid(centre, {4, 4, 4}))}), centre), 4 * 4 * 4);
    EXPECT_EQ(Flood(Solids({MeshOf(Cuboid(centre, {5, 5, 5}))}), centre), 5 * 5 * 5);
  }
}

TEST(Solids, TurnedRoomsHoldAir) {
  Dice dice;
  for (int i = 0; i < 24; ++i) {
    const Vec3d centre{20000, 10000, 500};
    Solid mesh = MeshOf(Cuboid({}, {6, 6, 6}));
    Solid outer = Solid::Box({}, {6, 6, 6}), inner = Solid::Box({}, {5.998, 5.998, 5.998}).Hollow();
    mesh.placement = outer.placement = inner.placement =
        Turned(i < 8 ? i * std::numbers::pi / 4 : dice(3), centre);
    for (const Solids& room : {Solids({mesh}), Solids({outer, inner})}) {
      // Points that are on the walls may be inside them.
      EXPECT_GE(Flood(room, centre), 5 * 5 * 5) << i;
      EXPECT_LE(Flood(room, centre), 7 * 7 * 7) << i;
    }
  }
}

TEST(TriangleMesh, SegmentsThroughEdgesAndVerticesCross) {
  Triangles cuboid = Cuboid({}, {2, 3, 5});
  for (Vec3d& vertex : cuboid.vertices) vertex = Turned(0.7, {})(vertex);
  const TriangleMesh mesh(cuboid);
  Dice dice;
  for (int i = 0; i < 6000; ++i) {
    const auto corners = mesh.triangle(i % 12);
    const Vec3d aim = corners[0] + (corners[1 + i / 12 % 2] - corners[0]) * (i % 7 / 7.0);
    const Vec3d from = dice.Point(0.5);
    ASSERT_TRUE(mesh.AnyCrossing(Segment(from, from + (aim - from) * 2.0),
                                 [](const auto&) { return true; }));
  }
}

TEST(Solids, HollowsCutOnlyWhatComesBefore) {
  const Solid wall = Solid::Box({0, 0, 0}, {0.3, 10, 10});
  const Solid door = Solid::Box({0, 0, 0}, {0.3, 1, 2}).Hollow();
  const Solid sheet = MeshOf(Cuboid({0, 0, 0}, {0.3, 10, 10}));
  for (const Solid& cut : {wall, sheet}) {
    for (const Solid& hollow : {door, MeshOf(Cuboid({0, 0, 0}, {0.3, 1, 2})).Hollow()}) {
      EXPECT_FALSE(Solids({cut, hollow}).Blocks({-1, 0, 0}, {1, 0, 0}));
      EXPECT_TRUE(Solids({cut, hollow}).Blocks({-1, 0.6, 0}, {1, 0.6, 0}));
      EXPECT_TRUE(Solids({hollow, cut}).Blocks({-1, 0, 0}, {1, 0, 0}));
    }
  }
  EXPECT_FALSE(Solids({wall, door}).Contains({0, 0, 0}));
  EXPECT_TRUE(Solids({door, wall}).Contains({0, 0, 0}));
  EXPECT_FALSE(Solids({sheet}).Contains({0, 0, 0}));
}

TEST(Solids, HollowsThatMeetMakeOneTunnel) {
  const Solid hill = Solid::Box({0, 0, 0}, {10, 10, 10});
  const Solid west = Solid::Box({-3, 0, 0}, {6, 1, 1}).Hollow();
  EXPECT_FALSE(Solids({hill, west, Solid::Box({3, 0, 0}, {6, 1, 1}).Hollow()})
                   .Blocks({-9, 0, 0}, {9, 0, 0}));
  EXPECT_TRUE(Solids({hill, west, Solid::Box({3.001, 0, 0}, {6, 1, 1}).Hollow()})
                  .Blocks({-9, 0, 0}, {9, 0, 0}));
}

TEST(Solids, FlawedMeshesHaveAnInside) {
  Triangles holed = Cuboid({}, {2, 2, 2}), flipped = holed, doubled = holed;
  holed.corners.pop_back();
  std::swap(flipped.corners[2][0], flipped.corners[2][1]);
  std::swap(flipped.corners[11][0], flipped.corners[11][1]);
  const Triangles other = Cuboid({0.5, 0.25, 0.1}, {2, 2, 2});
  doubled.vertices.insert(doubled.vertices.end(), other.vertices.begin(), other.vertices.end());
  for (const auto& [a, b, c] : other.corners) doubled.corners.push_back({a + 8, b + 8, c + 8});
  EXPECT_TRUE(TriangleMesh(holed).clearly_open());
  EXPECT_FALSE(TriangleMesh(flipped).clearly_open());
  Dice dice;
  for (const Triangles& triangles : {holed, flipped, doubled}) {
    const Solids solids({MeshOf(triangles).Hollow()});
    for (int i = 0; i < 200; ++i) ASSERT_TRUE(solids.InHollow(dice.Point(0.95)));
    EXPECT_FALSE(solids.InHollow({-0.9, 1.2, 0}));
  }
}

TEST(Solids, ResistanceFollowsTheChordOrTheCrossings) {
  const auto across = [](std::vector<Solid> solids, double y = 0) {
    return Solids(std::move(solids)).Resistance({-20, y, 0}, {20, y, 0});
  };
  const double half_loss = ScreenLoss(0.5) / 2;
  EXPECT_NEAR(ScreenLoss(0.5), 4.37, 0.01);
  EXPECT_EQ(ScreenLoss(1), 0);
  EXPECT_NEAR(across({Solid::Sphere({}, 5).Dragging(1)}, 3), 8, kShiftM);
  EXPECT_NEAR(Solids({Solid::Capsule({}, 5, 4).Dragging(1)}).Resistance({3, 0, -9}, {3, 0, 9}), 12,
              kShiftM);
  EXPECT_NEAR(across({Solid::Box({}, {0.1, 9, 9}).Porous(0.5)}), half_loss, 1e-9);
  EXPECT_NEAR(across({MeshOf(Cuboid({}, {2, 2, 2})).Porous(0.5)}), 2 * half_loss, 1e-9);
  const Solid forest = MeshOf(Cuboid({}, {10, 4, 4})).Dragging(0.1);
  EXPECT_NEAR(across({forest, Solid::Sphere({}, 1).Hollow()}), 0.8, kShiftM);
  EXPECT_FALSE(Solids({forest}).Blocks({-20, 0, 0}, {20, 0, 0}));
}

TEST(Solids, NearTellsAMeshFromItsInside) {
  const Solid room = MeshOf(Cuboid({}, {20, 20, 20}));
  const Bounds middle{{-1, -1, -1}, {1, 1, 1}}, edge{{9, 0, 0}, {10, 1, 1}};
  EXPECT_FALSE(Solids({room}).Near(middle).walls);
  EXPECT_TRUE(Solids({room}).Near(edge).walls);
  EXPECT_TRUE(Solids({room.Hollow()}).Near(middle).hollows);
  EXPECT_TRUE(Solids({room.Dragging(1)}).Near(middle).porous);
  EXPECT_FALSE(Solids({Solid::Sphere({}, 10)}).Near({{8, 8, 8}, {9, 9, 9}}).walls);
}

// Each solid is asked in turn, with no tree, about points that are 5 mm apart.
TEST(Solids, AgreeWithMarchingThroughACrowd) {
  Dice dice;
  std::vector<Solid> list;
  for (int i = 0; i < 40; ++i) {
    Solid solid = i % 3 == 0 ? Solid::Box({}, {2, 3, 4}) : Solid::Capsule({}, 1.5, i % 3 - 1);
    solid.placement = Turned(dice(3), dice.Point(6)) * Affine{.x = {1.5, 0, 0}};
    list.push_back(i % 4 == 3 ? solid.Hollow() : solid);
  }
  const Solids walls(list);
  for (Solid& solid : list) solid = solid.role == Solid::Role::kWall ? solid.Dragging(1) : solid;
  const Solids forest(list);
  int blocked = 0;
  for (int i = 0; i < 100; ++i) {
    const Vec3d from = dice.Point(7), along = Normalized(dice.Point(1)) * 2.0;
    double length = 0;
    for (int step = 0; step < 400; ++step) {
      int depth = 0;
      for (const PlacedSolid& placed : walls.placed()) {
        if (!placed.Encloses(from + along * ((step + 0.5) / 400))) continue;
        depth = placed.solid().role == Solid::Role::kHollow ? 0 : depth + 1;
      }
      length += depth * 0.005;
    }
    EXPECT_NEAR(forest.Resistance(from, from + along), length, 0.015);
    const bool blocks = walls.Blocks(from, from + along);
    EXPECT_EQ(blocks, forest.Resistance(from, from + along) > 0);
    EXPECT_TRUE(!blocks || walls.Near(Bounds{from, from}.With(from + along)).walls);
    blocked += blocks ? 1 : 0;
  }
  EXPECT_NEAR(blocked, 50, 35);
}

// The reference solves for the crossing by Cramer's rule, for every triangle.
TEST(Solids, AgreeWithTestingEveryTriangle) {
  Dice dice;
  Triangles soup;
  for (uint32_t i = 0; i < 900; i += 3) {
    const Vec3d centre = dice.Point(100);
    for (int k = 0; k < 3; ++k) soup.vertices.push_back(centre + dice.Point(20));
    soup.corners.push_back({i, i + 1, i + 2});
  }
  Solid screen = MeshOf(soup).Porous(0.5);
  screen.placement = Turned(1, {5, 6, 7});
  const Solids solids({screen});
  for (int i = 0; i < 300; ++i) {
    const Vec3d from = dice.Point(100), to = dice.Point(100);
    int crossings = 0;
    for (size_t k = 0; k < screen.mesh->size(); ++k) {
      auto [a, b, c] = screen.mesh->triangle(k);
      a = screen.placement(a);
      const Vec3d s =
          Affine{screen.placement(b) - a, screen.placement(c) - a, from - to, a}.Inverse()(from);
      if (s.x >= 0 && s.y >= 0 && s.x + s.y <= 1 && s.z >= 0 && s.z <= 1) ++crossings;
    }
    ASSERT_NEAR(solids.Resistance(from, to), crossings * ScreenLoss(0.5) / 2, 1e-9);
  }
}

}  // namespace
}  // namespace leeward
