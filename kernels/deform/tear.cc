#include "kernels/deform/tear.h"

#include <set>
#include <span>

#include "kernels/mesh/partition.h"

namespace leeward::deform {
namespace {

std::span<int32_t> CornersOf(Model& model, int element) {
  return std::span(model.elements[element]).first(model.corners);
}

std::vector<int> ElementsAt(int vertex, Model& model) {
  std::vector<int> found;
  for (int element = 0; element < std::ssize(model.elements); ++element) {
    if (std::ranges::count(CornersOf(model, element), vertex) > 0) found.push_back(element);
  }
  return found;
}

// Returns the copy, which those elements now have in the vertex's place.
int Split(int vertex, const std::vector<int>& elements, Model& model) {
  const int copy = static_cast<int>(model.vertices.size());
  model.vertices.push_back(model.vertices[vertex]);
  for (const int element : elements) std::ranges::replace(CornersOf(model, element), vertex, copy);
  return copy;
}

// Each set of its elements that whole sides join gets a vertex of its own.
void SplitFans(int vertex, Model& model) {
  const std::vector<int> around = ElementsAt(vertex, model);
  const int count = static_cast<int>(around.size());
  Partition fans(count);
  for (int i = 0; i < count; ++i) {
    for (int j = 0; j < i; ++j) {
      const auto is_shared = [&](int corner) {
        return std::ranges::count(CornersOf(model, around[j]), corner) > 0;
      };
      if (std::ranges::count_if(CornersOf(model, around[i]), is_shared) >= model.corners - 1)
        fans.Join(i, j);
    }
  }
  std::vector<std::vector<int>> members(count);
  for (int i = 0; i < count; ++i) members[fans.Find(i)].push_back(around[i]);
  std::erase_if(members, [](const std::vector<int>& fan) { return fan.empty(); });
  for (size_t fan = 1; fan < members.size(); ++fan) Split(vertex, members[fan], model);
}

bool TearAt(int vertex, int toward, Model& model) {
  const Vec3f at_m = model.vertices[vertex].rest_m, across = model.vertices[toward].rest_m - at_m;
  const std::vector<int> around = ElementsAt(vertex, model);
  std::vector<int> beyond;
  std::set<int> touched;
  for (const int element : around) {
    float side = 0;
    for (const int corner : CornersOf(model, element)) {
      side += Dot(model.vertices[corner].rest_m - at_m, across);
      touched.insert(corner);
    }
    if (side > 1e-3f * Dot(across, across)) beyond.push_back(element);
  }
  if (beyond.empty() || beyond.size() == around.size()) return false;
  const int copy = Split(vertex, beyond, model);
  model.vertices[copy].pin = -1;
  touched.insert(copy);
  for (const int each : touched) SplitFans(each, model);
  return true;
}

}  // namespace

bool Tear(int a, int b, Model& model) { return TearAt(a, b, model) || TearAt(b, a, model); }

}  // namespace leeward::deform
