// The triangles of a glTF 2.0 scene, at rest: with no skinning, morphing or animation.
#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "kernels/geometry/affine.h"
#include "kernels/status.h"
#include "server/assets/gltf_document.h"
#include "server/assets/mesh_file.h"

namespace leeward {
namespace {

template <class T>
absl::StatusOr<const T*> Find(const std::vector<T>& list, int index, const char* name) {
  if (index >= 0 && index < std::ssize(list)) return &list[index];
  return Invalid("it refers to %s[%d], and there are %d; export it again", name, index,
                 list.size());
}

// An accessor's numbers, all known to lie inside their buffer.
struct Numbers {
  template <class T>
  double As(size_t element, size_t component) const {
    T value;
    std::memcpy(&value, first + element * stride + component * sizeof value, sizeof value);
    if (!normalized || !std::is_integral_v<T>) return value;
    return std::max(-1.0, 1.0 * value / std::numeric_limits<T>::max());
  }

  double At(size_t element, size_t component) const {
    switch (type) {
      case TINYGLTF_COMPONENT_TYPE_BYTE:
        return As<int8_t>(element, component);
      case TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE:
        return As<uint8_t>(element, component);
      case TINYGLTF_COMPONENT_TYPE_SHORT:
        return As<int16_t>(element, component);
      case TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT:
        return As<uint16_t>(element, component);
      case TINYGLTF_COMPONENT_TYPE_FLOAT:
        return As<float>(element, component);
      default:
        return As<uint32_t>(element, component);
    }
  }

  const char* first = nullptr;
  size_t count = 0, stride = 0;
  int type = 0;
  bool normalized = false;
};

absl::StatusOr<Numbers> Access(const GltfDocument& document, int index, int shape) {
  LW_ASSIGN_OR_RETURN(const auto* accessor, Find(document.model.accessors, index, "accessors"));
  if (accessor->sparse.isSparse) {
    return Invalid("accessors[%d] is sparse, which is not supported; export it in full", index);
  }
  const int type = accessor->componentType;
  if (accessor->type != shape || type < TINYGLTF_COMPONENT_TYPE_BYTE ||
      type > TINYGLTF_COMPONENT_TYPE_FLOAT || type == TINYGLTF_COMPONENT_TYPE_INT) {
    return Invalid("accessors[%d] has the wrong type for its use; export it again", index);
  }
  LW_ASSIGN_OR_RETURN(const auto* view,
                      Find(document.model.bufferViews, accessor->bufferView, "bufferViews"));
  LW_ASSIGN_OR_RETURN(const std::string* buffer, Find(document.buffers, view->buffer, "buffers"));
  const size_t size = static_cast<size_t>(tinygltf::GetComponentSizeInBytes(type)) *
                      static_cast<size_t>(tinygltf::GetNumComponentsInType(shape));
  const size_t stride = view->byteStride > 0 ? view->byteStride : size;
  if (view->byteOffset > buffer->size() || view->byteLength > buffer->size() - view->byteOffset ||
      accessor->byteOffset > view->byteLength ||
      accessor->count > (view->byteLength - accessor->byteOffset + stride - size) / stride ||
      stride < size) {
    return Invalid("accessors[%d] runs past the end of its data; copy or export it again", index);
  }
  return Numbers{buffer->data() + view->byteOffset + accessor->byteOffset, accessor->count, stride,
                 type, accessor->normalized};
}

absl::StatusOr<Affine> TransformOf(const tinygltf::Node& node, int index) {
  const auto fits = [](const std::vector<double>& v, size_t size) {
    return v.empty() || v.size() == size;
  };
  if (!fits(node.matrix, 16) || !fits(node.translation, 3) || !fits(node.rotation, 4) ||
      !fits(node.scale, 3)) {
    return Invalid("the transform of nodes[%d] has the wrong count of numbers; export it again",
                   index);
  }
  const auto three = [](const std::vector<double>& v, size_t at, double otherwise) {
    return v.empty() ? Vec3d{otherwise, otherwise, otherwise} : Vec3d{v[at], v[at + 1], v[at + 2]};
  };
  if (const std::vector<double>& m = node.matrix; !m.empty()) {
    return Affine{three(m, 0, 0), three(m, 4, 0), three(m, 8, 0), three(m, 12, 0)};
  }
  const Vec3d axis = three(node.rotation, 0, 0), scale = three(node.scale, 0, 1);
  const double w = node.rotation.empty() ? 1 : node.rotation[3];
  const auto turned = [&](const Vec3d& v) {
    return v + Cross(axis, Cross(axis, v) + v * w) * (2 / (Dot(axis, axis) + w * w));
  };
  return Affine{turned({scale.x, 0, 0}), turned({0, scale.y, 0}), turned({0, 0, scale.z}),
                three(node.translation, 0, 0)};
}

// The default scene's, or else the first's. With no scene, the nodes that have no parent.
absl::StatusOr<std::vector<int>> Roots(const tinygltf::Model& model) {
  if (!model.scenes.empty()) {
    LW_ASSIGN_OR_RETURN(const auto* scene,
                        Find(model.scenes, std::max(model.defaultScene, 0), "scenes"));
    return scene->nodes;
  }
  std::vector<int> roots(model.nodes.size());
  std::iota(roots.begin(), roots.end(), 0);
  for (const tinygltf::Node& node : model.nodes) {
    for (const int child : node.children) {
      if (child >= 0 && child < std::ssize(roots)) roots[child] = -1;
    }
  }
  std::erase(roots, -1);
  return roots;
}

// The places in the list of indices of a triangle's corners.
std::array<size_t, 3> CornersOf(int mode, size_t triangle) {
  if (mode == TINYGLTF_MODE_TRIANGLES) return {3 * triangle, 3 * triangle + 1, 3 * triangle + 2};
  if (mode == TINYGLTF_MODE_TRIANGLE_FAN) return {0, triangle + 1, triangle + 2};
  return {triangle, triangle + 1 + triangle % 2, triangle + 2 - triangle % 2};
}

absl::Status AddPrimitive(const GltfDocument& document, const tinygltf::Primitive& primitive,
                          const Affine& transform, int64_t max_bytes, Triangles& mesh) {
  const int mode = primitive.mode;
  const auto attribute = primitive.attributes.find("POSITION");
  if (mode < TINYGLTF_MODE_TRIANGLES || mode > TINYGLTF_MODE_TRIANGLE_FAN ||
      attribute == primitive.attributes.end()) {
    return absl::OkStatus();
  }
  LW_ASSIGN_OR_RETURN(const Numbers places,
                      Access(document, attribute->second, TINYGLTF_TYPE_VEC3));
  // Only those who need UVs refuse a mesh that has none to read.
  const auto uv_attribute = primitive.attributes.find("TEXCOORD_0");
  const Numbers uvs =
      uv_attribute == primitive.attributes.end()
          ? Numbers{}
          : Access(document, uv_attribute->second, TINYGLTF_TYPE_VEC2).value_or(Numbers{});
  Numbers indices{.count = places.count};
  if (primitive.indices >= 0) {
    LW_ASSIGN_OR_RETURN(indices, Access(document, primitive.indices, TINYGLTF_TYPE_SCALAR));
  }
  if (indices.count < 3) return absl::OkStatus();
  const size_t triangles = mode == TINYGLTF_MODE_TRIANGLES ? indices.count / 3 : indices.count - 2;
  const size_t base = mesh.vertices.size();
  LW_RETURN_IF_ERROR(
      CheckMeshSize(base + places.count, mesh.corners.size() + triangles, max_bytes));
  for (size_t i = 0; i < places.count; ++i) {
    mesh.vertices.push_back(transform(Vec3d{places.At(i, 0), places.At(i, 1), places.At(i, 2)}));
    LW_RETURN_IF_ERROR(CheckVertex(mesh.vertices.back()));
  }
  const bool mirrored = Dot(transform.x, Cross(transform.y, transform.z)) < 0;
  for (size_t triangle = 0; triangle < triangles; ++triangle) {
    std::array<uint32_t, 3>& corners = mesh.corners.emplace_back();
    std::array<Vec2d, 3>& corner_uvs = mesh.uvs.emplace_back();
    for (int k = 0; k < 3; ++k) {
      const size_t at = CornersOf(mode, triangle)[k];
      const double index = indices.first != nullptr ? indices.At(at, 0) : static_cast<double>(at);
      if (!(index >= 0 && index < static_cast<double>(places.count))) {
        return Invalid("accessors[%d] names vertex %g, and there are %d; export it again",
                       primitive.indices, index, places.count);
      }
      const auto vertex = static_cast<size_t>(index);
      corners[mirrored ? 2 - k : k] = static_cast<uint32_t>(base + vertex);
      corner_uvs[mirrored ? 2 - k : k] =
          vertex < uvs.count ? Vec2d{uvs.At(vertex, 0), uvs.At(vertex, 1)} : kNoUv;
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Triangles> ParseGltf(std::string_view bytes, const std::filesystem::path& folder,
                                    int64_t max_bytes) {
  LW_ASSIGN_OR_RETURN(const GltfDocument document, OpenGltf(bytes, folder, max_bytes));
  const tinygltf::Model& model = document.model;
  LW_ASSIGN_OR_RETURN(const std::vector<int> roots, Roots(model));
  std::vector<std::pair<int, Affine>> waiting;
  waiting.reserve(roots.size());
  for (const int root : roots) waiting.emplace_back(root, Affine{});
  std::vector<bool> seen(model.nodes.size());
  Triangles triangles;
  while (!waiting.empty()) {
    const auto [index, parent] = waiting.back();
    waiting.pop_back();
    LW_ASSIGN_OR_RETURN(const auto* node, Find(model.nodes, index, "nodes"));
    if (seen[index]) return Invalid("nodes[%d] is in the scene twice; export it again", index);
    seen[index] = true;
    LW_ASSIGN_OR_RETURN(const Affine local, TransformOf(*node, index));
    for (const int child : node->children) waiting.emplace_back(child, parent * local);
    if (node->mesh < 0) continue;
    LW_ASSIGN_OR_RETURN(const auto* mesh, Find(model.meshes, node->mesh, "meshes"));
    // glTF has a skinned mesh ignore its node's transform.
    const Affine transform = node->skin >= 0 ? Affine{} : parent * local;
    for (const tinygltf::Primitive& primitive : mesh->primitives) {
      LW_RETURN_IF_ERROR(
          AddPrimitive(document, primitive, transform, max_bytes - document.bytes, triangles));
    }
  }
  if (triangles.corners.empty()) {
    return Invalid("the scene has no triangles; export it with its meshes");
  }
  return triangles;
}

}  // namespace leeward
