// Texel graphs from good and bad UVs.
#include "kernels/surface/atlas.h"
#include "tests/scenes/surface_scenes.h"
#include "tests/support/status.h"
#include "tests/support/vectors.h"

namespace leeward::surface {
namespace {

using testing::FailsWith;
using testing::IsNear;
using testing::SeamedSquare;

template <class Change>
Triangles WithUvs(Triangles mesh, const Change& change) {
  for (auto& uvs : mesh.uvs) std::ranges::for_each(uvs, change);
  return mesh;
}

// On a plane, each cell's faces close around it, and only the square's own edges are open.
void ExpectWhole(const TexelGraph& graph, double side_m) {
  EXPECT_NEAR(graph.area_m2, side_m * side_m, 1e-5);
  std::vector<Vec3f> sums_m(graph.cells.size());
  double open_m = 0;
  for (const TexelGraph::Link& link : graph.links) {
    sums_m[link.from] += link.across_m;
    link.to < 0 ? void(open_m += Length(link.across_m)) : void(sums_m[link.to] -= link.across_m);
    EXPECT_GE(link.conductance, 0);
  }
  EXPECT_NEAR(open_m, 4 * side_m, 1e-4);
  EXPECT_THAT(sums_m, ::testing::Each(IsNear(Vec3f{}, 1e-6)));
}

TEST(TexelBake, GivesEachTexelItsAreaPlaceAndNormal) {
  const TexelGraph graph = Bake(Square(2, 30), 16).value();
  ExpectWhole(graph, 2);
  ASSERT_EQ(graph.cells.size(), 256);
  const TexelGraph::Cell& cell = graph.cells[graph.shown[15 + 16 * 2]];
  EXPECT_FLOAT_EQ(cell.area_m2, 1.0f / 64);
  EXPECT_THAT(cell.centre_m, IsNear(Vec3d{0.9375 * std::sqrt(0.75), -0.6875, -0.46875}, 1e-6));
  EXPECT_THAT(cell.normal, IsNear(Vec3d{0.5, 0, std::sqrt(0.75)}, 1e-6));
}

TEST(TexelBake, JoinsSeamsAndLeavesNoSlivers) {
  const TexelGraph graph = Bake(SeamedSquare(20), 32).value();
  ExpectWhole(graph, 1.28);
  EXPECT_GT(std::ranges::min(graph.cells, {}, &TexelGraph::Cell::area_m2).area_m2, 0.44 / 256);
}

TEST(TexelBake, HandlesMirroredRepeatingFoldedAndCollapsedUvs) {
  const TexelGraph mirrored =
      Bake(WithUvs(Square(1, 0), [](Vec2d& uv) { uv.x = -3.25 - uv.x; }), 16).value();
  ExpectWhole(mirrored, 1);
  EXPECT_EQ(mirrored.overlap_share, 0);
  EXPECT_NEAR(mirrored.cells[mirrored.shown[11]].centre_m.x, -15.0 / 32, 1e-6);

  const TexelGraph repeating =
      Bake(WithUvs(Square(1, 0), [](Vec2d& uv) { uv.x *= 2; }), 16).value();
  ExpectWhole(repeating, 1);
  EXPECT_EQ(repeating.cells.size(), 512);
  EXPECT_EQ(repeating.overlap_share, 1);

  Triangles folded = Square(1, 0);
  folded.uvs[1][2] = folded.uvs[0][1];
  ExpectWhole(Bake(folded, 16).value(), 1);
  EXPECT_GT(Bake(folded, 16)->overlap_share, 0.8);

  Triangles collapsed = SeamedSquare(0);
  collapsed.uvs[0] = {};
  ExpectWhole(Bake(collapsed, 16).value(), 1.28);
}

TEST(TexelBake, RefusesUvsOfNoUseWithTheCause) {
  Triangles some = Square(1, 0);
  some.uvs[1][0].y = NAN;
  EXPECT_THAT(Bake(some, 16), FailsWith("1 of its 2 triangles have no UVs"));
  some.uvs.clear();
  EXPECT_THAT(Bake(some, 16), FailsWith("2 of its 2"));
  EXPECT_THAT(Bake(WithUvs(Square(1, 0), [](Vec2d& uv) { uv.y = 0; }), 16),
              FailsWith("100% of it has no UVs, or UVs with no area"));
  EXPECT_THAT(Bake(WithUvs(Square(1, 0), [](Vec2d& uv) { uv.y += 1e9; }), 16),
              FailsWith("a UV is"));
  EXPECT_THAT(Bake(WithUvs(Square(1, 0), [](Vec2d& uv) { uv.y *= 900; }), 256),
              FailsWith("do not repeat"));
  EXPECT_THAT(Bake(Square(0, 0), 16), FailsWith("its area is 0"));
}

TEST(Atlas, PadsChartsAtEveryLevelAndShowsTheWettestOfAnOverlap) {
  const TexelGraph graph =
      Bake(WithUvs(Square(1, 0), [](Vec2d& uv) { uv = {0.25 + uv.x / 8, 0.25 + uv.y / 8}; }), 64)
          .value();
  for (const int level : {0, 1}) {
    const Atlas atlas(graph, level);
    Texture texture(atlas.side());
    atlas.Paint(std::vector<float>(graph.cells.size(), 0.5f), 2, 1, texture);
    const int padded = (8 >> level) + 2 * kPaddingTexels;
    EXPECT_EQ(std::ranges::count(texture.codes, 32), padded * padded);
    EXPECT_EQ(std::ranges::count(texture.codes, 0), std::ssize(texture.codes) - padded * padded);
  }
  const TexelGraph twice = Bake(WithUvs(Square(1, 0), [](Vec2d& uv) { uv.x *= 2; }), 16).value();
  for (const size_t cell : {0, 256}) {
    std::vector<float> amounts(512);
    amounts[cell] = 1;
    Texture texture(16);
    Atlas(twice, 0).Paint(amounts, 1, 0, texture);
    EXPECT_EQ(texture.codes[0], kTopCode);
  }
}

}  // namespace
}  // namespace leeward::surface
