#include "server/assets/gltf_compression.h"

#include <draco/compression/decode.h>
#include <meshoptimizer.h>

#include "input/reading.h"
#include "server/assets/gltf_accessor.h"
#include "server/assets/mesh_file.h"

namespace leeward {
namespace {

using Json = nlohmann::json;

// Of a buffer view, or of meshopt's object in one.
absl::StatusOr<std::string_view> BytesOf(const Json& view, const GltfDocument& document) {
  LW_ASSIGN_OR_RETURN(const std::string* buffer,
                      Find(document.buffers, view.at("buffer").get<int>(), "buffers"));
  const auto offset = view.value("byteOffset", size_t{0}),
             length = view.at("byteLength").get<size_t>();
  if (offset > buffer->size() || length > buffer->size() - offset)
    return Invalid("compressed data runs past the end of its buffer; copy or export it again");
  return std::string_view(*buffer).substr(offset, length);
}

// Returns a view of all of it.
Json AddBuffer(std::string bytes, GltfDocument& document) {
  document.bytes += std::ssize(bytes);
  Json view = {{"buffer", document.buffers.size()}, {"byteLength", bytes.size()}};
  document.buffers.push_back(std::move(bytes));
  return view;
}

absl::StatusOr<std::string> DecodeMeshopt(const Json& packed, const GltfDocument& document,
                                          int64_t max_bytes) {
  constexpr double kMostExpansion = 100;  // Its densest data has 64 bytes to a byte.
  LW_ASSIGN_OR_RETURN(const std::string_view bytes, BytesOf(packed, document));
  const auto count = packed.at("count").get<size_t>(),
             stride = packed.at("byteStride").get<size_t>();
  const std::string mode = packed.at("mode"), filter = packed.value("filter", "NONE");
  const double size = static_cast<double>(count) * static_cast<double>(stride);
  const bool are_indices = mode == "INDICES" || (mode == "TRIANGLES" && count % 3 == 0);
  absl::Status damaged = Invalid(
      "its meshopt data is damaged, or of a later version than EXT_meshopt_compression's; pack it "
      "again with that");
  if (are_indices ? stride != 2 && stride != 4
                  : mode != "ATTRIBUTES" || stride == 0 || stride > 256 || stride % 4 != 0) {
    return damaged;
  }
  if (size > kMostExpansion * static_cast<double>(bytes.size())) return damaged;
  LW_RETURN_IF_ERROR(CheckMeshMemory(size + static_cast<double>(document.bytes), max_bytes));
  std::string decoded(count * stride, '\0');
  int (*decode)(void*, size_t, size_t, const unsigned char*, size_t) = meshopt_decodeVertexBuffer;
  if (mode == "TRIANGLES") decode = meshopt_decodeIndexBuffer;
  if (mode == "INDICES") decode = meshopt_decodeIndexSequence;
  if (decode(decoded.data(), count, stride, reinterpret_cast<const unsigned char*>(bytes.data()),
             bytes.size()) != 0) {
    return damaged;
  }
  // The other filters are for normals, rotations and colours, which are never read.
  if (filter == "EXPONENTIAL" && !are_indices)
    meshopt_decodeFilterExp(decoded.data(), count, stride);
  return decoded;
}

// Returns the number of a new accessor like `like`, whose elements are those.
template <class T>
size_t AddAccessor(Json like, const std::vector<T>& values, size_t count, Json& root,
                   GltfDocument& document) {
  like.update({{"bufferView", root["bufferViews"].size()},
               {"byteOffset", 0},
               {"count", count},
               {"normalized", false},
               {"componentType", std::is_integral_v<T> ? TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT
                                                       : TINYGLTF_COMPONENT_TYPE_FLOAT}});
  root["bufferViews"].push_back(AddBuffer(
      {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)}, document));
  root["accessors"].push_back(std::move(like));
  return root["accessors"].size() - 1;
}

absl::Status DecodeDraco(const Json& packed, Json& primitive, Json& root, int64_t max_bytes,
                         GltfDocument& document) {
  LW_ASSIGN_OR_RETURN(
      const std::string_view bytes,
      BytesOf(root.at("bufferViews").at(packed.at("bufferView").get<size_t>()), document));
  const auto count_of = [&](const Json& accessor) {
    return root.at("accessors").at(accessor.get<size_t>()).at("count").get<size_t>();
  };
  LW_RETURN_IF_ERROR(
      CheckMeshSize(count_of(primitive.at("attributes").at("POSITION")),
                    primitive.contains("indices") ? count_of(primitive["indices"]) / 3 : 0,
                    max_bytes - document.bytes));
  draco::DecoderBuffer buffer;
  buffer.Init(bytes.data(), bytes.size());
  const auto decoded = draco::Decoder().DecodeMeshFromBuffer(&buffer);
  if (!decoded.ok()) {
    return Invalid("its Draco data is damaged (%s); export it again",
                   Printable(decoded.status().error_msg_string()));
  }
  const draco::Mesh& mesh = *decoded.value();
  LW_RETURN_IF_ERROR(
      CheckMeshSize(mesh.num_points(), mesh.num_faces(), max_bytes - document.bytes));
  std::vector<uint32_t> indices;
  for (draco::FaceIndex face(0); face < mesh.num_faces(); ++face) {
    for (const draco::PointIndex& corner : mesh.face(face)) indices.push_back(corner.value());
  }
  primitive["indices"] = AddAccessor({{"type", "SCALAR"}}, indices, indices.size(), root, document);
  primitive["mode"] = TINYGLTF_MODE_TRIANGLES;
  for (const auto& [name, id] : packed.at("attributes").items()) {
    const draco::PointAttribute* const attribute = mesh.GetAttributeByUniqueId(id.get<uint32_t>());
    if (attribute == nullptr || attribute->num_components() > 4)
      return Invalid("its Draco data lacks %s; export it again", Quoted(name));
    Json& accessor = primitive["attributes"][name];
    const Json like = root.at("accessors").at(accessor.get<size_t>());
    const size_t width = attribute->num_components();
    std::vector<float> values(mesh.num_points() * width);
    for (draco::PointIndex point(0); point < mesh.num_points(); ++point) {
      const draco::AttributeValueIndex at = attribute->mapped_index(point);
      if (at >= attribute->size() || !attribute->ConvertValue(at, &values[point.value() * width]))
        return Invalid("its Draco data has a damaged %s; export it again", Quoted(name));
    }
    // Draco normalises only what its own header says to.
    if (const int bits = 8 * draco::DataTypeLength(attribute->data_type());
        like.value("normalized", false) && !attribute->normalized() && bits < 32) {
      const bool is_signed = like.at("componentType").get<int>() % 2 == 0;
      for (float& value : values)
        value /= static_cast<float>((1 << (bits - (is_signed ? 1 : 0))) - 1);
    }
    accessor = AddAccessor(like, values, mesh.num_points(), root, document);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Decompress(Json& root, int64_t max_bytes, GltfDocument& document) {
  for (Json& view : root["bufferViews"]) {
    for (const char* name : {"EXT_meshopt_compression", "KHR_meshopt_compression"}) {
      if (!view.contains("extensions") || !view["extensions"].contains(name)) continue;
      LW_ASSIGN_OR_RETURN(std::string bytes,
                          DecodeMeshopt(view["extensions"][name], document, max_bytes));
      view.update(AddBuffer(std::move(bytes), document));
      view["byteOffset"] = 0;
    }
  }
  for (Json& mesh : root["meshes"]) {
    for (Json& primitive : mesh["primitives"]) {
      constexpr char kName[] = "KHR_draco_mesh_compression";
      if (!primitive.contains("extensions") || !primitive["extensions"].contains(kName)) continue;
      LW_RETURN_IF_ERROR(
          DecodeDraco(primitive["extensions"][kName], primitive, root, max_bytes, document));
    }
  }
  return absl::OkStatus();
}

}  // namespace leeward
