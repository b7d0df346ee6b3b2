// Small glTF files for tests.
#pragma once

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

}  // namespace leeward::testing
