#include "kernels/deform/stored.h"

#include <algorithm>

namespace leeward::deform {
namespace {

constexpr int64_t kHeadFloats = 4, kVertexFloats = 13, kElementFloats = 4, kTetFloats = 13;

// Calls `visit(number)` on each, in the stored order.
template <class AnyModel, class Visit>
void ForEachNumber(AnyModel& model, const Visit& visit) {
  const auto vector = [&](auto& v) {
    for (int axis = 0; axis < 3; ++axis) visit(v[axis]);
  };
  visit(model.rotation.w);
  vector(model.rotation.v);
  for (auto& vertex : model.vertices) {
    for (auto* v : {&vertex.rest_m, &vertex.position_m, &vertex.velocity_mps, &vertex.hold_m})
      vector(*v);
    visit(vertex.pin);
  }
  for (auto& element : model.elements) std::ranges::for_each(element, visit);
  for (auto& tet : model.tets) {
    std::ranges::for_each(tet.inverse, vector);
    visit(tet.rotation.w);
    vector(tet.rotation.v);
  }
}

}  // namespace

int64_t StoredFloats(const Model& model) {
  return kHeadFloats + kVertexFloats * std::ssize(model.vertices) +
         kElementFloats * std::ssize(model.elements) + kTetFloats * std::ssize(model.tets);
}

void Store(const Model& model, std::span<float> floats) {
  auto next = floats.begin();
  ForEachNumber(model, [&](auto number) { *next++ = static_cast<float>(number); });
}

// Tears add vertices and renumber corners, and leave every element where it was at rest.
bool Load(std::span<const float> floats, Model& model) {
  const int64_t more = std::ssize(floats) - StoredFloats(model);
  if (more < 0 || more % kVertexFloats != 0 ||
      !std::ranges::all_of(floats, [](float value) { return Abs(value) < 2e9f; }))
    return false;
  Model loaded = model;
  loaded.vertices.resize(model.vertices.size() + more / kVertexFloats);
  auto next = floats.begin();
  ForEachNumber(loaded, [&]<class T>(T& number) { number = static_cast<T>(*next++); });
  std::vector<bool> used(loaded.vertices.size());
  for (size_t element = 0; element < model.elements.size(); ++element) {
    for (int corner = 0; corner < model.corners; ++corner) {
      const int index = loaded.elements[element][corner];
      if (index < 0 || index >= std::ssize(used)) return false;
      const Vertex &now = loaded.vertices[index],
                   &first = model.vertices[model.elements[element][corner]];
      if (now.rest_m != first.rest_m ||
          (now.pin != first.pin && (now.pin != -1 || index < std::ssize(model.vertices))))
        return false;
      used[index] = true;
    }
  }
  if (std::ranges::count(used, false) > 0) return false;
  model = std::move(loaded);
  return true;
}

}  // namespace leeward::deform
