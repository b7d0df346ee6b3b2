// Meshes as modelling programs make them, turned into cloth and soft bodies.
#include <functional>
#include <numeric>

#include <gmock/gmock.h>

#include "kernels/deform/facets.h"
#include "kernels/deform/shapes.h"
#include "kernels/deform/sides.h"

namespace leeward::deform {
namespace {

using Sheet = std::function<Vec3d(double across, double down)>;

// Of 10 by 10 squares. A back faces the other way, and is cut along the other diagonals.
void AddSheet(const Sheet& place, bool is_back, Triangles& mesh) {
  const auto first = static_cast<uint32_t>(mesh.vertices.size());
  for (int i = 0; i < 121; ++i) {
    const int row = i / 11;
    mesh.vertices.push_back(place(i % 11 / 10.0, row / 10.0));
  }
  for (uint32_t i = 0; i < 100; ++i) {
    const uint32_t a = first + i % 10 + i / 10 * 11, b = a + 1, c = a + 12, d = a + 11;
    mesh.corners.push_back(is_back ? std::array{d, b, a} : std::array{a, b, c});
    mesh.corners.push_back(is_back ? std::array{d, c, b} : std::array{a, c, d});
  }
}

Model ClothOf(const Triangles& mesh) {
  int left_out = 0;
  return ClothMesh(mesh, left_out).value();
}

double MeasureOfAll(const Model& model) {
  double sum = 0;
  for (const Element& element : model.elements) sum += model.MeasureOf(element);
  return sum;
}

void AddBlock(const Vec3d& low, const Vec3d& high, Triangles& mesh) {
  const auto first = static_cast<uint32_t>(mesh.vertices.size());
  for (int i = 0; i < 8; ++i)
    mesh.vertices.push_back(
        {i % 2 == 0 ? low.x : high.x, i / 2 % 2 == 0 ? low.y : high.y, i < 4 ? low.z : high.z});
  constexpr uint32_t kFaces[6][4] = {{0, 2, 3, 1}, {4, 5, 7, 6}, {0, 1, 5, 4},
                                     {2, 6, 7, 3}, {0, 4, 6, 2}, {1, 3, 7, 5}};
  for (const auto& [a, b, c, d] : kFaces) {
    mesh.corners.push_back({first + a, first + b, first + c});
    mesh.corners.push_back({first + a, first + c, first + d});
  }
}

// That are joined by faces.
int PiecesOf(const Model& model) {
  std::vector<int> piece(model.elements.size());
  std::iota(piece.begin(), piece.end(), 0);
  ForEachFacet(model, [&](std::span<const Facet> sharers) {
    std::ranges::replace(piece, int{piece[sharers.back().element]}, int{piece[sharers[0].element]});
  });
  std::ranges::sort(piece);
  return static_cast<int>(std::ranges::unique(piece).begin() - piece.begin());
}

TEST(MeshCloth, APinnedSideIsItsWholeEdgeAndNoMore) {
  const std::function<double(double)> tops[] = {
      [](double) { return 0; }, [](double x) { return 0.01 * x; },
      [](double x) { return -0.4 * x; }, [](double x) { return x * (x - 1); },
      [](double x) { return 0.02 * std::sin(37 * x); }};
  for (const auto& top : tops) {
    Triangles mesh;
    AddSheet([&](double x,
                 double down) { return Vec3d{2 * x, 0.1 * std::sin(9 * x), top(x) - 1.5 * down}; },
             false, mesh);
    const Model model = ClothOf(mesh);
    const std::vector<int> held = WholeSide(model, {0, 0, 1});
    EXPECT_EQ(held.size(), 11);
    for (const int vertex : held)
      EXPECT_NEAR(model.vertices[vertex].rest_m.z, top(model.vertices[vertex].rest_m.x / 2), 1e-5);
  }
  for (const double pitch_rad : {0.17, 0.5, 0.8}) {
    Triangles awning;
    AddSheet(
        [&](double x, double down) {
          return Vec3d{2 * x, 1.5 * down * std::cos(pitch_rad),
                       0.02 * x - 1.5 * down * std::sin(pitch_rad)};
        },
        false, awning);
    EXPECT_EQ(WholeSide(ClothOf(awning), {0, 0, 1}).size(), 11) << pitch_rad;
  }
  // A sail's top is its head.
  const Model sail = ClothOf({{{0, 0, 0}, {2, 0, 0}, {0, 0, 5}}, {{0, 1, 2}}});
  EXPECT_THAT(WholeSide(sail, {0, 0, 1}), ::testing::ElementsAre(2));
}

TEST(MeshCloth, TwoSidesWeighAsOne) {
  const auto at = [](double y_m) {
    return
        [=](double x, double down) { return Vec3d{x, y_m + 0.1 * std::sin(3 * x + down), -down}; };
  };
  Triangles front;
  AddSheet(at(0), false, front);
  for (const double thickness_m : {0.0, 0.001, 0.01}) {
    Triangles mesh = front;
    AddSheet(at(thickness_m), true, mesh);
    for (uint32_t i = 0; i < 10; ++i) {  // A rim along its top.
      mesh.corners.push_back({i + 1, i, i + 121});
      mesh.corners.push_back({i + 1, i + 121, i + 122});
    }
    const Model model = ClothOf(mesh);
    EXPECT_EQ(model.vertices.size(), 121) << thickness_m;
    EXPECT_EQ(MeasureOfAll(model), MeasureOfAll(ClothOf(front))) << thickness_m;
  }
  Triangles layers = front, flipped = front;
  AddSheet(at(0.1), true, layers);
  EXPECT_EQ(ClothOf(layers).elements.size(), 400);
  for (Vec3d& vertex : flipped.vertices) vertex = vertex * 0.1;
  std::swap(flipped.corners[111][0], flipped.corners[111][1]);
  EXPECT_EQ(ClothOf(flipped).elements.size(), 200);
}

TEST(MeshSoftBody, AStoolKeepsItsLegsAndStandsOnThemAll) {
  Triangles stool;
  AddBlock({0, 0, 0.8}, {1, 1, 1.2}, stool);
  for (int leg = 0; leg < 4; ++leg) {
    const Vec3d foot{0.02 + 0.91 * (leg % 2), leg < 2 ? 0.02 : 0.93, 0.004 * leg};
    AddBlock(foot, {foot.x + 0.05, foot.y + 0.05, 0.8}, stool);
  }
  const Model model = SoftMesh(TriangleMesh(stool), 0.2, 10000).value();
  EXPECT_NEAR(model.bounds().low.z, 0, 0.01);
  EXPECT_EQ(PiecesOf(model), 1);
  int feet = 0;
  for (const int vertex : WholeSide(model, {0, 0, -1})) {
    const Vec3f& at = model.vertices[vertex].rest_m;
    feet |= 1 << ((at.x > 0.5 ? 1 : 0) + (at.y > 0.5 ? 2 : 0));
  }
  EXPECT_EQ(feet, 15);
  // The seat is 0.4 m³, and the legs' cubes would add 0.128 if they were not drawn in.
  EXPECT_NEAR(MeasureOfAll(model), 0.408, 0.07);
}

TEST(MeshSoftBody, AThinBarHoldsTwoWeightsTogetherAndAThickBodyGainsNothing) {
  Triangles mesh;
  AddBlock({0, 0, 0}, {0.4, 0.4, 0.4}, mesh);
  EXPECT_EQ(SoftMesh(TriangleMesh(mesh), 0.2, 10000)->elements.size(), 8 * 5);
  AddBlock({0.6, 0, 0}, {1, 0.4, 0.4}, mesh);
  AddBlock({0.4, 0.15, 0.15}, {0.6, 0.17, 0.17}, mesh);
  const Model model = SoftMesh(TriangleMesh(mesh), 0.2, 10000).value();
  EXPECT_EQ(model.elements.size(), 17 * 5);
  EXPECT_EQ(PiecesOf(model), 1);
}

}  // namespace
}  // namespace leeward::deform
