#include <set>

#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>

#include "input/world_file.h"
#include "kernels/status.h"
#include "server/assets/mesh_file.h"
#include "server/assets/solid_meshes.h"
#include "server/assets/terrain.h"
#include "tests/server/assets/mesh_files.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr int64_t kMemory = 1 << 28;
constexpr const char* kTriangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

// Each triangle counts for its area, and against if it faces down.
double AreaUp(const Triangles& mesh, bool with_sign = true) {
  double area = 0;
  for (const auto& [a, b, c] : mesh.corners) {
    const double z =
        Cross(mesh.vertices[b] - mesh.vertices[a], mesh.vertices[c] - mesh.vertices[a]).z;
    area += (with_sign ? z : std::abs(z)) / 2;
  }
  return area;
}

void ExpectBounds(const Bounds& got, const Bounds& expected, double within = 1e-5) {
  for (int axis = 0; axis < 3; ++axis) {
    EXPECT_NEAR(got.low[axis], expected.low[axis], within) << axis;
    EXPECT_NEAR(got.high[axis], expected.high[axis], within) << axis;
  }
}

absl::StatusOr<Triangles> Edited(const std::string& from, const std::string& to) {
  return ParseGltf(absl::StrReplaceAll(SquareGltf(), {{from, to}}), "", kMemory);
}

TEST(Obj, SplitsConcaveFacesInsideTheirOutline) {
  const std::string vertices =
      "v 0 0 0\nv 3 0 0\nv 3 3 0\nv 2 3 0\nv 2 1 0\nv 1 1 0\nv 1 3 0\n"
      "v 0 3 0\n";
  for (int first = 0; first < 8; ++first) {
    std::string face = "f";
    for (int i = 0; i < 8; ++i) absl::StrAppend(&face, " ", (first + i) % 8 + 1);
    EXPECT_EQ(AreaUp(ParseObj(vertices + face, kMemory).value(), false), 7) << face;
  }
}

TEST(Obj, ReadsWhatExportersWrite) {
  const auto mesh = ParseObj(
      "\uFEFFmtllib missing.mtl\r\nv 5000000.125 0 0 1 1 1\r\n v\t+5000002.125 0 0 # red\r\n"
      "v 5000000.125 \\\r\n1e0 0\r\nvt 0 0\r\nusemtl a\r\nf -3/1 2//1 3/1/1 # last",
      kMemory);
  ASSERT_OK(mesh);
  EXPECT_NEAR(mesh->vertices[0].x, 5000000.125, 1e-6);
  EXPECT_NEAR(AreaUp(*mesh), 1, 1e-6);
}

TEST(Obj, NamesTheLineOfAMistake) {
  const std::string start = kTriangle;
  EXPECT_THAT(ParseObj(start + "v 1,5 0 0\n", kMemory), FailsWith("line 4: 'v 1,5 0 0'"));
  EXPECT_THAT(ParseObj(start + "v 1 0", kMemory), FailsWith("line 4"));
  EXPECT_THAT(ParseObj(start + "v 1e12 0 0", kMemory), FailsWith("line 4: a vertex"));
  EXPECT_THAT(ParseObj(start + "f 1 2 4\nf 1 2 3", kMemory), FailsWith("line 4: a face names"));
  EXPECT_THAT(ParseObj(start + "\nf 1 2", kMemory), FailsWith("line 5: a face has 2"));
  EXPECT_THAT(ParseObj(start, kMemory), FailsWith("no faces"));
  EXPECT_THAT(ParseObj(start + "f 1 2 3", 400), FailsWith("memory"));
}

TEST(Gltf, PlacesTheDefaultSceneInEveryContainer) {
  const ScratchFolder folder;
  folder.Write("data/a b.bin", SquareBuffer());
  for (const auto& file : {folder.Write("a.gltf", SquareGltf()), folder.Write("a.GLB", SquareGlb()),
                           folder.Write("b.gltf", SquareGltf("data/a%20b.bin"))}) {
    const auto mesh = ReadMeshFile(file, kMemory);
    ASSERT_OK(mesh);
    EXPECT_NEAR(AreaUp(*mesh), 4, 1e-6);
    ExpectBounds(TriangleMesh(*mesh).bounds(), {{8, 0, 0}, {10, 2, 0}});
  }
}

TEST(Gltf, StripsFansAndMirrorsKeepTheirFacing) {
  EXPECT_NEAR(AreaUp(Edited(R"("indices": 1)", R"("mode": 5)").value()), 4, 1e-6);
  EXPECT_NEAR(AreaUp(Edited(R"("indices": 1)", R"("indices": 1, "mode": 6)").value()), 4, 1e-6);
  EXPECT_NEAR(AreaUp(Edited(R"("indices": 1)", R"("mode": 4)").value()), 2, 1e-6);
  EXPECT_NEAR(AreaUp(Edited("[2, 2, 2]", "[-2, 2, 2]").value()), 4, 1e-6);
}

TEST(Gltf, RefusesWhatItCannotRead) {
  EXPECT_THAT(Edited(R"("count": 4)", R"("count": 5)"), FailsWith("past the end"));
  EXPECT_THAT(Edited(R"("count": 4)", R"("count": 3)"), FailsWith("names vertex 3"));
  EXPECT_THAT(Edited(R"("children": [1])", R"("children": [0])"), FailsWith("twice"));
  EXPECT_THAT(Edited(R"("indices": 1)", R"("mode": 1)"), FailsWith("no triangles"));
  EXPECT_THAT(Edited("[2, 2, 2]", std::string(50'000, '[') + std::string(50'000, ']')),
              FailsWith("too deeply"));
  const std::string glb = SquareGlb();
  for (size_t size = 0; size < glb.size(); ++size) {
    EXPECT_FALSE(ParseGltf(glb.substr(0, size), "", kMemory).ok()) << size;
  }
}

TEST(Gltf, ReadsNoBufferOutsideItsFolder) {
  const ScratchFolder folder;
  const std::string outside = folder.Write("in-private/a.bin", SquareBuffer());
  folder.Write("in/a.bin", SquareBuffer());
  std::filesystem::create_symlink(outside, folder.path() / "in/link.bin");
  const auto read = [&](const std::string& uri) {
    return ReadMeshFile(folder.Write("in/a.gltf", SquareGltf(uri)), kMemory);
  };
  EXPECT_OK(read("a.bin"));
  for (const std::string& uri : std::vector<std::string>{
           "../in-private/a.bin", "%2e%2e%2fin-private/a.bin", outside, "link.bin", "none.bin"}) {
    EXPECT_THAT(read(uri), FailsWith("is not a file in this one's folder")) << uri;
  }
}

class SolidList : public ::testing::Test {
 protected:
  // On level ground at z = 0, under a sea 5 m deep.
  absl::StatusOr<Terrain> Load(const std::string& solids) {
    LW_ASSIGN_OR_RETURN(
        const v1::World world,
        ReadWorldFile(folder.Write(
            "a.yaml", "terrain: {procedural: {kind: flat, size_m: 256}, sea_level_m: 5, solids: [" +
                          solids + "]}")));
    return LoadTerrain(world.terrain(), kMemory);
  }
  Bounds BoundsOf(const std::string& solid) { return Load(solid).value().solids.bounds().at(0); }

  ScratchFolder folder;
};

TEST_F(SolidList, ScalesThenTurnsThenMoves) {
  folder.Write("Art/a.obj", "v 0 0 0\nv 1 2 3\nv 1 0 0\nf 1 2 3");
  folder.Write("a.glb", SquareGlb());
  ExpectBounds(BoundsOf("{mesh: 'art\\a.obj', scale: [2, 1, 1], rotation_deg: [90, 0, 90], "
                        "position_m: [10, 20, 1], above_ground: true}"),
               {{10, 20, 6}, {13, 22, 8}});
  ExpectBounds(BoundsOf("{mesh: Art/a.obj, rotation_deg: [0, 90, 0]}"), {{0, 0, -1}, {3, 2, 0}});
  ExpectBounds(BoundsOf("{mesh: Art/a.obj, up: y}"), {{0, -3, 0}, {1, 0, 2}});
  ExpectBounds(BoundsOf("{mesh: a.glb}"), {{8, 0, 0}, {10, 0, 2}});
  ExpectBounds(BoundsOf("{capsule: {radius_m: 1, length_m: 4}}"), {{-1, -1, -3}, {1, 1, 3}});
}

// A checkpoint resumes only on a terrain of its own hash. This one is from a release.
TEST_F(SolidList, TheHashOfEachFormNeverChanges) {
  folder.Write("a.obj", "v 0 0 0\nv 9 0 0\nv 0 9 9\nf 1 2 3\n");
  const Terrain terrain =
      Load(
          "{name: hut, box: {size_m: [20.3, 12.1, 30.7]}, position_m: [99, 90, 9]}, "
          "{capsule: {radius_m: 4.1, length_m: 30.3}, position_m: [99, 90, 9], "
          "rotation_deg: [0, 90, 10], hollow: true}, "
          "{sphere: {radius_m: 20.1}, position_m: [50, 50, 9], drag_per_m: 0.1}, "
          "{mesh: a.obj, position_m: [9, 9, 9]}")
          .value();
  EXPECT_EQ(terrain.hash, "175647268a99c6af5f811755cb076f7d");
}

TEST_F(SolidList, TheHashFollowsFilesPlacesAndRoles) {
  folder.Write("a.obj", kTriangle + std::string("f 1 2 3"));
  std::set<std::string> hashes;
  for (const char* solids : {"", "{mesh: a.obj}", "{mesh: a.obj}", "{mesh: a.obj, scale: 2}",
                             "{mesh: a.obj, hollow: true}", "{mesh: a.obj, porosity: 0.5}"}) {
    hashes.insert(Load(solids).value().hash);
  }
  folder.Write("a.obj", kTriangle + std::string("v 0 0 1\nf 1 2 4"));
  hashes.insert(Load("{mesh: a.obj}").value().hash);
  EXPECT_EQ(hashes.size(), 6);
  const Terrain two = Load("{mesh: a.obj}, {mesh: a.obj, scale: 2}").value();
  EXPECT_EQ(two.solids.placed()[0].solid().mesh, two.solids.placed()[1].solid().mesh);
}

TEST_F(SolidList, NamesTheSolidAndFieldThatIsWrong) {
  EXPECT_THAT(Load("{sphere: {radius_m: 1}}, {name: hut, box: {size_m: [1, 0, 1]}}"),
              FailsWith("terrain.solids[1] 'hut': box.size_m.y is 0"));
  EXPECT_THAT(Load("{name: hut}"), FailsWith("no form"));
  EXPECT_THAT(Load("{mesh: a.obj, scale: [1, 2]}"), FailsWith("scale has 2"));
  EXPECT_THAT(Load("{mesh: a.obj, scale: 0}"), FailsWith("scale is 0"));
  EXPECT_THAT(Load("{mesh: a.obj, porosity: 50}"), FailsWith("porosity is 50"));
  EXPECT_THAT(Load("{mesh: a.fbx}"), FailsWith("use .obj"));
  EXPECT_THAT(Load("{mesh: a.obj}"), FailsWith("no such file"));
}

TEST_F(SolidList, WarnsOfLikelyMistakes) {
  folder.Write("a.obj", kTriangle + std::string("f 1 2 3"));
  EXPECT_THAT(Load("{sphere: {radius_m: 1}, position_m: [-9, 9, 9]},"
                   "{sphere: {radius_m: 1}, position_m: [9, 9, 0]},"
                   "{mesh: a.obj, position_m: [9, 9, 9], hollow: true},"
                   "{sphere: {radius_m: 9}, position_m: [99, 99, -20], hollow: true},"
                   "{sphere: {radius_m: 1}, position_m: [99, 99, -20]}")
                  .value()
                  .warnings,
              ElementsAre(HasSubstr("[0] is wholly outside"), HasSubstr("[1] is wholly under"),
                          HasSubstr("[2] needs an inside")));
}

TEST_F(SolidList, MeshesForDrawingAreClosedAndFitTheirBudget) {
  std::string list;
  for (int i = 0; i < 20; ++i) {
    list += "{name: " + std::string(64, 'a') +
            ", capsule: {radius_m: 1, length_m: 2}, position_m: [9, 9, 9], hollow: true},";
  }
  const Terrain terrain = Load(list).value();
  for (const size_t budget : {2'000, 15'000}) {
    v1::GetGeometryResponse response;
    AddSolidMeshes(terrain, budget, response);
    EXPECT_LE(response.ByteSizeLong(), budget);
    EXPECT_EQ(response.solids_size() == 20, budget > 2'000);
    EXPECT_EQ(response.solids(0).indices_size() > 36, budget > 2'000);
    for (const v1::SolidMesh& mesh : response.solids()) {
      const auto at = [&](int i) {
        const float* v = mesh.vertices_m().data() + size_t{3} * mesh.indices(i);
        return Vec3d{v[0], v[1], v[2]};
      };
      double volume = 0;
      for (int i = 0; i < mesh.indices_size(); i += 3) {
        volume += Dot(at(i), Cross(at(i + 1), at(i + 2))) / 6;
      }
      // The capsule holds 10.47, of which flat faces lose 4%.
      EXPECT_NEAR(volume, mesh.indices_size() == 36 ? 16 : 10.05, 0.1);
    }
  }
}

TEST(RealMeshes, AreClosedAndHaveTheirPublishedSizes) {
  if (!DataPath("meshes/Fox.glb")) GTEST_SKIP() << "LEEWARD_TEST_DATA is not set";
  const TriangleMesh spot(ReadMeshFile(*DataPath("meshes/spot_triangulated.obj"), kMemory).value());
  const TriangleMesh fox(ReadMeshFile(*DataPath("meshes/Fox.glb"), kMemory).value());
  EXPECT_EQ(spot.size(), 5856);
  EXPECT_EQ(fox.size(), 576);
  EXPECT_NEAR(2 * fox.bounds().HalfSize().z, 155, 0.5);
  for (const TriangleMesh* mesh : {&spot, &fox}) {
    EXPECT_FALSE(mesh->clearly_open());
    double volume = 0;
    for (size_t i = 0; i < mesh->size(); ++i) {
      const auto [a, b, c] = mesh->triangle(i);
      volume += Dot(a, Cross(b, c)) / 6;
    }
    constexpr int kSide = 24;
    const Vec3d step = mesh->bounds().HalfSize() * (2.0 / kSide);
    double counted = 0;
    for (int i = 0; i < kSide * kSide * kSide; ++i) {
      const Vec3d at = Cast<double>(Vec3i{i % kSide, i / kSide % kSide, i / kSide / kSide});
      const Vec3d point{(at.x + 0.5) * step.x, (at.y + 0.5) * step.y, (at.z + 0.5) * step.z};
      if (mesh->Encloses(mesh->bounds().low + point)) counted += step.x * step.y * step.z;
    }
    EXPECT_NEAR(counted / volume, 1, 0.03);
  }
}

}  // namespace
}  // namespace leeward::testing
