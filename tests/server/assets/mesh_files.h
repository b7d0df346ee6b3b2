// Small glTF files for tests.
#pragma once

#include <meshoptimizer.h>

#include <cstdint>
#include <initializer_list>
#include <string>

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>

namespace leeward::testing {

template <class T>
std::string BytesOf(std::initializer_list<T> values) {
  return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(T)};
}

// A unit square in x and y, in the order of a strip and with a gap after each vertex. Then indices.
inline std::string SquareBuffer() {
  return BytesOf<float>({0, 0, 0, 9, 1, 0, 0, 9, 0, 1, 0, 9, 1, 1, 0, 9}) +
         BytesOf<uint16_t>({0, 1, 3, 2, 0, 3});
}

// Its scene has the square doubled, turned a quarter about z, and moved 10 along x. With an empty
// `uri` the buffer is a GLB's.
inline std::string SquareGltf(const std::string& uri) {
  return absl::StrCat(R"({"asset": {"version": "2.0"}, "scene": 1,
    "scenes": [{"nodes": [2]}, {"nodes": [0]}],
    "nodes": [{"matrix": [1,0,0,0, 0,1,0,0, 0,0,1,0, 10,0,0,1], "children": [1]},
              {"mesh": 0, "rotation": [0, 0, 0.7071068, 0.7071068], "scale": [2, 2, 2]},
              {"mesh": 0}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
                  {"bufferView": 1, "componentType": 5123, "count": 6, "type": "SCALAR"}],
    "bufferViews": [{"buffer": 0, "byteLength": 60, "byteStride": 16},
                    {"buffer": 0, "byteOffset": 64, "byteLength": 12}],
    "images": [{"uri": "missing.png"}],
    "buffers": [{"byteLength": 76)",
                      uri.empty() ? "" : R"(, "uri": ")" + uri + '"', "}]}");
}

inline std::string SquareGltf() {
  return SquareGltf("data:application/octet-stream;base64," + absl::Base64Escape(SquareBuffer()));
}

inline std::string SquareGlb() {
  const auto word = [](size_t value) { return BytesOf({static_cast<uint32_t>(value)}); };
  std::string json = SquareGltf("");
  json.resize((json.size() + 3) / 4 * 4, ' ');
  const std::string chunks = word(json.size()) + "JSON" + json + word(SquareBuffer().size()) +
                             std::string("BIN\0", 4) + SquareBuffer();
  return "glTF" + word(2) + word(12 + chunks.size()) + chunks;
}

// One node, whose mesh has that primitive. `rest` has the other lists, and may have its own nodes.
inline std::string GltfWith(const std::string& primitive, const std::string& rest,
                            const std::string& buffer) {
  return absl::StrCat(R"({"asset": {"version": "2.0"}, "meshes": [{"primitives": [)", primitive,
                      "]}], ",
                      rest.find("nodes") == std::string::npos ? R"("nodes": [{"mesh": 0}], )" : "",
                      rest, R"(, "buffers": [{"byteLength": )", buffer.size(),
                      R"(, "uri": "data:;base64,)", absl::Base64Escape(buffer), "\"}]}");
}

// A triangle that is 4 long along z. Its root turns z into y, and its tip is shared between the
// root and a joint that is bound at z = 4 and stands at z = 6. Its own node's move counts for
// nothing.
inline std::string SkinnedGltf() {
  return GltfWith(R"({"attributes": {"POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2}})",
                  R"("nodes": [{"mesh": 0, "skin": 0, "translation": [9, 9, 9]},
                   {"rotation": [-0.70710678, 0, 0, 0.70710678], "children": [2]},
                   {"translation": [0, 0, 6]}],
         "skins": [{"joints": [1, 2], "inverseBindMatrices": 3}],
         "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"},
           {"bufferView": 0, "byteOffset": 36, "componentType": 5121, "count": 3, "type": "VEC4"},
           {"bufferView": 0, "byteOffset": 48, "componentType": 5121, "count": 3, "type": "VEC4",
            "normalized": true},
           {"bufferView": 0, "byteOffset": 60, "componentType": 5126, "count": 2, "type": "MAT4"}],
         "bufferViews": [{"buffer": 0, "byteLength": 188}])",
                  BytesOf<float>({0, 0, 0, 1, 0, 0, 0, 0, 4}) +
                      BytesOf<uint8_t>({0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0}) +
                      BytesOf<uint8_t>({255, 0, 0, 0, 255, 0, 0, 0, 51, 204, 0, 0}) +
                      BytesOf<float>({1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}) +
                      BytesOf<float>({1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, -4, 1}));
}

// A triangle from the origin to x = 2 and y = 3, in an accessor that has only its sparse values.
inline std::string SparseGltf() {
  return GltfWith(R"({"attributes": {"POSITION": 0}})",
                  R"("accessors": [{"componentType": 5126, "count": 3, "type": "VEC3", "sparse": {
                       "count": 2, "values": {"bufferView": 0},
                       "indices": {"bufferView": 0, "byteOffset": 24, "componentType": 5121}}}],
                     "bufferViews": [{"buffer": 0, "byteLength": 26}])",
                  BytesOf<float>({2, 0, 0, 0, 3, 0}) + BytesOf<uint8_t>({1, 2}));
}

// As gltfpack writes it: the same triangle in 16 bits, with UVs of 12 that its material scales up.
inline std::string MeshoptGltf() {
  const uint16_t vertices[] = {0, 0, 0, 0, 0, 0, 200, 0, 0, 0, 4095, 0, 0, 300, 0, 0, 0, 4095};
  const unsigned indices[] = {0, 1, 2};
  unsigned char bytes[2048];
  const size_t first = meshopt_encodeVertexBuffer(bytes, 1024, vertices, 3, 12);
  const size_t second = meshopt_encodeIndexBuffer(bytes + first, 1024, indices, 3);
  return GltfWith(
      R"({"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "indices": 2, "material": 0})",
      absl::StrCat(R"("nodes": [{"mesh": 0, "scale": [0.01, 0.01, 0.01]}],
        "extensionsRequired": ["EXT_meshopt_compression", "KHR_mesh_quantization"],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0, "extensions": {
          "KHR_texture_transform": {"offset": [0, 0.5], "scale": [16.0037, 8.0018]}}}}}],
        "accessors": [{"bufferView": 0, "componentType": 5123, "count": 3, "type": "VEC3"},
          {"bufferView": 0, "byteOffset": 8, "componentType": 5123, "count": 3, "type": "VEC2",
           "normalized": true},
          {"bufferView": 1, "componentType": 5123, "count": 3, "type": "SCALAR"}],
        "bufferViews": [{"buffer": 1, "byteLength": 36, "byteStride": 12, "extensions": {
            "EXT_meshopt_compression": {"buffer": 0, "byteStride": 12, "count": 3,
              "mode": "ATTRIBUTES", "byteLength": )",
                   first, R"(}}},
          {"buffer": 1, "byteOffset": 36, "byteLength": 6, "extensions": {
            "EXT_meshopt_compression": {"buffer": 0, "byteStride": 2, "count": 3,
              "mode": "TRIANGLES", "byteOffset": )",
                   first, R"(, "byteLength": )", second, "}}}]"),
      {bytes, bytes + first + second});
}

}  // namespace leeward::testing
