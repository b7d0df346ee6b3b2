// The parts of glTF's specification that move vertices and UVs.
#include <draco/compression/encode.h>
#include <draco/mesh/triangle_soup_mesh_builder.h>

#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "server/assets/mesh_file.h"
#include "tests/server/assets/mesh_files.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

constexpr int64_t kGltfMemory = 1 << 26;

absl::StatusOr<Triangles> Parsed(const std::string& text, const std::string& from = "",
                                 const std::string& to = "") {
  return ParseGltf(from.empty() ? text : absl::StrReplaceAll(text, {{from, to}}), "", kGltfMemory);
}

MATCHER_P3(IsAt, x, y, z, "") { return Length(arg - Vec3d{1.0 * x, 1.0 * y, 1.0 * z}) < 2e-3; }
MATCHER_P2(IsUv, u, v, "") { return std::hypot(arg.x - u, arg.y - v) < 1e-4; }

TEST(GltfPose, ASkinFollowsItsJointsAndNotItsNode) {
  EXPECT_THAT(Parsed(SkinnedGltf()).value().vertices,
              ElementsAre(IsAt(0, 0, 0), IsAt(1, 0, 0), IsAt(0, 4 + 0.8 * 2, 0)));
  EXPECT_THAT(Parsed(SkinnedGltf(), R"(, "inverseBindMatrices": 3)", "").value().vertices[2],
              IsAt(0, 4 + 0.8 * 6, 0));
  EXPECT_THAT(Parsed(SkinnedGltf(), "[1, 2]", "[1]"), FailsWith("follows joint 1"));
  EXPECT_THAT(Parsed(SkinnedGltf(), "[1, 2]", "[1, 7]"), FailsWith("nodes[7]"));
}

TEST(GltfPose, SparseValuesAndMorphWeightsApply) {
  EXPECT_THAT(Parsed(SparseGltf()).value().vertices,
              ElementsAre(IsAt(0, 0, 0), IsAt(2, 0, 0), IsAt(0, 3, 0)));
  EXPECT_THAT(
      Parsed(SparseGltf(), R"(0}}]}])", R"(0}, "targets": [{"POSITION": 0}]}], "weights": [0.5]}])")
          .value()
          .vertices[2],
      IsAt(0, 4.5, 0));
  EXPECT_THAT(Parsed(SparseGltf(), R"("count": 3)", R"("count": 2)"),
              FailsWith("replaces element 2"));
  EXPECT_THAT(Parsed(SparseGltf(), R"("count": 3)", R"("count": 4000000000)"), FailsWith("memory"));
}

TEST(GltfPacking, MeshoptQuantisationAndTheTextureTransformAreUndone) {
  const Triangles mesh = Parsed(MeshoptGltf()).value();
  EXPECT_THAT(mesh.vertices, ElementsAre(IsAt(0, 0, 0), IsAt(2, 0, 0), IsAt(0, 3, 0)));
  EXPECT_THAT(mesh.uvs.at(0), ElementsAre(IsUv(0, 0.5), IsUv(1, 0.5), IsUv(0, 1)));
  // The extension's own example turns u toward -v.
  EXPECT_THAT(
      Parsed(MeshoptGltf(), R"("offset")", R"("rotation": 1.57079633, "offset")").value().uvs[0][1],
      IsUv(0, -0.5));
  EXPECT_THAT(Parsed(MeshoptGltf(), R"("byteStride": 2)", R"("byteStride": 3)"),
              FailsWith("meshopt data is damaged"));
  EXPECT_THAT(Parsed(MeshoptGltf(), R"(12, "count": 3)", R"(12, "count": 900)"),
              FailsWith("meshopt data is damaged"));
  EXPECT_THAT(Parsed(MeshoptGltf(), R"("ATTRIBUTES")", "7"), FailsWith("not valid glTF"));
}

TEST(GltfPacking, AMaterialThatTilesLeavesATrueUnwrappingAlone) {
  const std::string text = GltfWith(
      R"({"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0})",
      R"("materials": [{"normalTexture": {"extensions": {"KHR_texture_transform": {"scale": [8, 8]}}}}],
         "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"},
           {"bufferView": 0, "byteOffset": 36, "componentType": 5126, "count": 3, "type": "VEC2"}],
         "bufferViews": [{"buffer": 0, "byteLength": 60}])",
      BytesOf<float>({0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0, 1, 0, 0, 1}));
  EXPECT_THAT(Parsed(text).value().uvs[0][1], IsUv(1, 0));
  EXPECT_THAT(Parsed(text, "[8, 8]", "[0.5, 0.5]").value().uvs[0][1], IsUv(0.5, 0));
}

TEST(GltfPacking, DracoIsDecoded) {
  draco::TriangleSoupMeshBuilder builder;
  builder.Start(1);
  const float places[] = {0, 0, 0, 2, 0, 0, 0, 3, 0}, uvs[] = {0, 0, 1, 0, 0, 1};
  builder.SetAttributeValuesForFace(
      builder.AddAttribute(draco::GeometryAttribute::POSITION, 3, draco::DT_FLOAT32),
      draco::FaceIndex(0), places, places + 3, places + 6);
  builder.SetAttributeValuesForFace(
      builder.AddAttribute(draco::GeometryAttribute::TEX_COORD, 2, draco::DT_FLOAT32),
      draco::FaceIndex(0), uvs, uvs + 2, uvs + 4);
  draco::Encoder encoder;
  encoder.SetAttributeQuantization(draco::GeometryAttribute::POSITION, 14);
  draco::EncoderBuffer packed;
  ASSERT_TRUE(encoder.EncodeMeshToBuffer(*builder.Finalize(), &packed).ok());
  const auto with = [&](size_t size) {
    return GltfWith(
        R"({"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "indices": 2, "extensions": {
        "KHR_draco_mesh_compression": {"bufferView": 0, "attributes": {"POSITION": 0, "TEXCOORD_0": 1}}}})",
        absl::StrCat(R"("extensionsRequired": ["KHR_draco_mesh_compression"],
        "accessors": [{"componentType": 5126, "count": 3, "type": "VEC3"},
          {"componentType": 5126, "count": 3, "type": "VEC2"},
          {"componentType": 5123, "count": 3, "type": "SCALAR"}],
        "bufferViews": [{"buffer": 0, "byteLength": )",
                     size, "}]"),
        {packed.data(), size});
  };
  const absl::StatusOr<Triangles> mesh = Parsed(with(packed.size()));
  ASSERT_OK(mesh);
  EXPECT_THAT(mesh->vertices, UnorderedElementsAre(IsAt(0, 0, 0), IsAt(2, 0, 0), IsAt(0, 3, 0)));
  for (int corner = 0; corner < 3; ++corner) {
    const Vec3d& at = mesh->vertices[mesh->corners.at(0)[corner]];
    EXPECT_THAT(mesh->uvs[0][corner], IsUv(at.x / 2, at.y / 3));
  }
  EXPECT_THAT(Parsed(with(packed.size() / 2)), FailsWith("Draco data is damaged"));
}

TEST(GltfMessages, KeepLettersThatAreNotAscii) {
  const ScratchFolder folder;
  EXPECT_THAT(
      ReadMeshFile(folder.Write("a.gltf", SquareGltf("Küche\\u001b\\u202e.bin")), kGltfMemory),
      FailsWith("'Küche?\\u202e.bin'"));
}

}  // namespace
}  // namespace leeward::testing
