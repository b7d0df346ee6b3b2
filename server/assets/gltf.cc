// The triangles of a glTF 2.0 scene, in its own pose: skinned and morphed, but not animated.
#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "kernels/status.h"
#include "server/assets/gltf_accessor.h"
#include "server/assets/mesh_file.h"

namespace leeward {
namespace {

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

std::vector<int> Orphans(const tinygltf::Model& model) {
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

// The default scene's, or else the first's. With no scene, the nodes that have no parent.
absl::StatusOr<std::vector<int>> Roots(const tinygltf::Model& model) {
  if (model.scenes.empty()) return Orphans(model);
  LW_ASSIGN_OR_RETURN(const auto* scene,
                      Find(model.scenes, std::max(model.defaultScene, 0), "scenes"));
  return scene->nodes;
}

// The places in the list of indices of a triangle's corners.
std::array<size_t, 3> CornersOf(int mode, size_t triangle) {
  if (mode == TINYGLTF_MODE_TRIANGLES) return {3 * triangle, 3 * triangle + 1, 3 * triangle + 2};
  if (mode == TINYGLTF_MODE_TRIANGLE_FAN) return {0, triangle + 1, triangle + 2};
  return {triangle, triangle + 1 + triangle % 2, triangle + 2 - triangle % 2};
}

bool Mirrors(const Affine& transform) {
  return Dot(transform.x, Cross(transform.y, transform.z)) < 0;
}

bool IsNearIdentity(const Affine& m) {
  return Length(m.x - Vec3d{1, 0, 0}) + Length(m.y - Vec3d{0, 1, 0}) +
             Length(m.z - Vec3d{0, 0, 1}) + Length(m.origin) <
         1e-4;
}

class SceneReader {
 public:
  SceneReader(const GltfDocument& document, int64_t max_bytes)
      : document_(document), model_(document.model), max_bytes_(max_bytes - document.bytes) {}

  absl::StatusOr<Triangles> Read() {
    LW_ASSIGN_OR_RETURN(const std::vector<int> roots, Roots(model_));
    places_.resize(model_.nodes.size());
    LW_ASSIGN_OR_RETURN(const std::vector<int> shown, PlaceNodes(roots));
    // A joint need not be in the scene.
    std::vector<int> others = Orphans(model_);
    std::erase_if(others, [&](int index) { return places_[index].has_value(); });
    if (!model_.skins.empty()) PlaceNodes(others).IgnoreError();
    for (const int index : shown) {
      const tinygltf::Node& node = model_.nodes[index];
      if (node.mesh < 0) continue;
      LW_ASSIGN_OR_RETURN(const auto* mesh, Find(model_.meshes, node.mesh, "meshes"));
      Pose pose{places_[index].value_or(Affine{}),
                node.weights.empty() ? mesh->weights : node.weights};
      if (node.skin >= 0) LW_RETURN_IF_ERROR(ReadSkin(node.skin, pose));
      for (const tinygltf::Primitive& primitive : mesh->primitives)
        LW_RETURN_IF_ERROR(AddPrimitive(primitive, pose));
    }
    if (mesh_.corners.empty())
      return Invalid("the scene has no triangles; export it with its meshes");
    return std::move(mesh_);
  }

 private:
  struct Pose {
    Affine transform;
    std::vector<double> morph_weights;
    std::vector<Affine> joints;  // Each times its inverse bind matrix.
  };

  absl::StatusOr<GltfNumbers> Numbers(int accessor, int shape) const {
    return Access(document_, accessor, shape, max_bytes_);
  }

  // Returns them and all that is under them.
  absl::StatusOr<std::vector<int>> PlaceNodes(const std::vector<int>& roots) {
    std::vector<std::pair<int, Affine>> waiting;
    waiting.reserve(roots.size());
    for (const int root : roots) waiting.emplace_back(root, Affine{});
    std::vector<int> placed;
    while (!waiting.empty()) {
      const auto [index, parent] = waiting.back();
      waiting.pop_back();
      LW_ASSIGN_OR_RETURN(const auto* node, Find(model_.nodes, index, "nodes"));
      if (places_[index]) return Invalid("nodes[%d] is in the scene twice; export it again", index);
      LW_ASSIGN_OR_RETURN(const Affine local, TransformOf(*node, index));
      places_[index] = parent * local;
      placed.push_back(index);
      for (const int child : node->children) waiting.emplace_back(child, parent * local);
    }
    return placed;
  }

  // Only its joints place a skinned mesh, and not its node.
  absl::Status ReadSkin(int index, Pose& pose) const {
    LW_ASSIGN_OR_RETURN(const auto* skin, Find(model_.skins, index, "skins"));
    GltfNumbers binds;
    if (skin->inverseBindMatrices >= 0) {
      LW_ASSIGN_OR_RETURN(binds, Numbers(skin->inverseBindMatrices, TINYGLTF_TYPE_MAT4));
      if (binds.count < skin->joints.size())
        return Invalid("skins[%d] has more joints than matrices; export it again", index);
    }
    for (size_t i = 0; i < skin->joints.size(); ++i) {
      LW_ASSIGN_OR_RETURN(const auto* place, Find(places_, skin->joints[i], "nodes"));
      Affine& joint = pose.joints.emplace_back(place->value_or(Affine{}));
      if (binds.count > 0) {
        joint = joint *
                Affine{binds.Three(i), binds.Three(i, 4), binds.Three(i, 8), binds.Three(i, 12)};
      }
    }
    // A model in its bind pose keeps its vertices exactly.
    if (std::ranges::all_of(pose.joints, IsNearIdentity)) pose.joints.clear();
    pose.transform = pose.joints.empty() ? Affine{} : pose.joints.front();
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Vec3d>> MorphedVertices(const tinygltf::Primitive& primitive,
                                                     const Pose& pose) const {
    LW_ASSIGN_OR_RETURN(const GltfNumbers places,
                        Numbers(primitive.attributes.at("POSITION"), TINYGLTF_TYPE_VEC3));
    std::vector<Vec3d> vertices(places.count);
    for (size_t i = 0; i < places.count; ++i) vertices[i] = places.Three(i);
    for (size_t t = 0; t < std::min(pose.morph_weights.size(), primitive.targets.size()); ++t) {
      const auto target = primitive.targets[t].find("POSITION");
      if (pose.morph_weights[t] == 0 || target == primitive.targets[t].end()) continue;
      LW_ASSIGN_OR_RETURN(const GltfNumbers moves, Numbers(target->second, TINYGLTF_TYPE_VEC3));
      for (size_t i = 0; i < std::min(moves.count, places.count); ++i)
        vertices[i] += moves.Three(i) * pose.morph_weights[t];
    }
    return vertices;
  }

  absl::Status PlaceVertices(const tinygltf::Primitive& primitive, const Pose& pose,
                             std::vector<Vec3d>& vertices) const {
    std::vector<Vec3d> sums(vertices.size());
    std::vector<double> totals(vertices.size());
    for (int set = 0; !pose.joints.empty(); ++set) {
      const auto joints_at = primitive.attributes.find("JOINTS_" + std::to_string(set)),
                 weights_at = primitive.attributes.find("WEIGHTS_" + std::to_string(set));
      if (joints_at == primitive.attributes.end() || weights_at == primitive.attributes.end())
        break;
      LW_ASSIGN_OR_RETURN(const GltfNumbers joints, Numbers(joints_at->second, TINYGLTF_TYPE_VEC4));
      LW_ASSIGN_OR_RETURN(const GltfNumbers weights,
                          Numbers(weights_at->second, TINYGLTF_TYPE_VEC4));
      for (size_t i = 0; i < 4 * std::min({joints.count, weights.count, vertices.size()}); ++i) {
        const double joint = joints.values[i], weight = weights.values[i];
        if (weight == 0) continue;
        if (!(joint >= 0 && joint < static_cast<double>(pose.joints.size()))) {
          return Invalid("a vertex follows joint %g, and its skin has %d; export it again", joint,
                         pose.joints.size());
        }
        sums[i / 4] += pose.joints[static_cast<size_t>(joint)](vertices[i / 4]) * weight;
        totals[i / 4] += weight;
      }
    }
    for (size_t i = 0; i < vertices.size(); ++i) {
      vertices[i] = totals[i] > 0 ? sums[i] / totals[i] : pose.transform(vertices[i]);
      LW_RETURN_IF_ERROR(CheckVertex(vertices[i]));
    }
    return absl::OkStatus();
  }

  // Only those who need UVs refuse a mesh that has none to read.
  std::vector<Vec2d> UvsOf(const tinygltf::Primitive& primitive) const {
    const auto attribute = primitive.attributes.find("TEXCOORD_0");
    if (attribute == primitive.attributes.end()) return {};
    const GltfNumbers stored =
        Numbers(attribute->second, TINYGLTF_TYPE_VEC2).value_or(GltfNumbers{});
    if (stored.count == 0) return {};
    Affine transform;
    if (const auto own = Find(document_.uv_transforms, primitive.material, "materials"); own.ok())
      transform = **own;
    Bounds all{{stored.At(0, 0), stored.At(0, 1)}, {stored.At(0, 0), stored.At(0, 1)}};
    for (size_t i = 0; i < stored.count; ++i) all = all.With({stored.At(i, 0), stored.At(i, 1)});
    const auto span = [](const Bounds& box) {
      return 2 * std::max(box.HalfSize().x, box.HalfSize().y);
    };
    // One that tiles a material over a true unwrapping would give a texel to many places.
    if (model_.accessors[attribute->second].componentType == TINYGLTF_COMPONENT_TYPE_FLOAT &&
        span(all) > 0.5 && span(all) < 1.01 &&
        std::max(Length(transform.x), Length(transform.y)) * span(all) > 1.01) {
      transform = {};
    }
    std::vector<Vec2d> uvs(stored.count);
    for (size_t i = 0; i < stored.count; ++i) {
      const Vec3d uv = transform(Vec3d{stored.At(i, 0), stored.At(i, 1), 0});
      uvs[i] = {uv.x, uv.y};
    }
    return uvs;
  }

  absl::Status AddPrimitive(const tinygltf::Primitive& primitive, const Pose& pose) {
    const int mode = primitive.mode;
    if (mode < TINYGLTF_MODE_TRIANGLES || mode > TINYGLTF_MODE_TRIANGLE_FAN ||
        !primitive.attributes.contains("POSITION")) {
      return absl::OkStatus();
    }
    LW_ASSIGN_OR_RETURN(std::vector<Vec3d> vertices, MorphedVertices(primitive, pose));
    GltfNumbers indices{.count = vertices.size()};
    if (primitive.indices >= 0) {
      LW_ASSIGN_OR_RETURN(indices, Numbers(primitive.indices, TINYGLTF_TYPE_SCALAR));
    }
    if (indices.count < 3) return absl::OkStatus();
    const size_t triangles =
        mode == TINYGLTF_MODE_TRIANGLES ? indices.count / 3 : indices.count - 2;
    const size_t base = mesh_.vertices.size();
    LW_RETURN_IF_ERROR(
        CheckMeshSize(base + vertices.size(), mesh_.corners.size() + triangles, max_bytes_));
    LW_RETURN_IF_ERROR(PlaceVertices(primitive, pose, vertices));
    mesh_.vertices.insert(mesh_.vertices.end(), vertices.begin(), vertices.end());
    const std::vector<Vec2d> uvs = UvsOf(primitive);
    const bool mirrored = Mirrors(pose.transform);
    for (size_t triangle = 0; triangle < triangles; ++triangle) {
      std::array<uint32_t, 3>& corners = mesh_.corners.emplace_back();
      std::array<Vec2d, 3>& corner_uvs = mesh_.uvs.emplace_back();
      for (int k = 0; k < 3; ++k) {
        const size_t at = CornersOf(mode, triangle)[k];
        const double index = primitive.indices >= 0 ? indices.values[at] : static_cast<double>(at);
        if (!(index >= 0 && index < static_cast<double>(vertices.size()))) {
          return Invalid("accessors[%d] names vertex %g, and there are %d; export it again",
                         primitive.indices, index, vertices.size());
        }
        const auto vertex = static_cast<size_t>(index);
        corners[mirrored ? 2 - k : k] = static_cast<uint32_t>(base + vertex);
        corner_uvs[mirrored ? 2 - k : k] = vertex < uvs.size() ? uvs[vertex] : kNoUv;
      }
    }
    return absl::OkStatus();
  }

  const GltfDocument& document_;
  const tinygltf::Model& model_;
  int64_t max_bytes_;
  std::vector<std::optional<Affine>> places_;  // Of the nodes, in the scene.
  Triangles mesh_;
};

}  // namespace

absl::StatusOr<Triangles> ParseGltf(std::string_view bytes, const std::filesystem::path& folder,
                                    int64_t max_bytes) {
  LW_ASSIGN_OR_RETURN(const GltfDocument document, OpenGltf(bytes, folder, max_bytes));
  return SceneReader(document, max_bytes).Read();
}

}  // namespace leeward
