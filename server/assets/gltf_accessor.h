// The numbers of a glTF's accessors.
#pragma once

#include "kernels/status.h"
#include "server/assets/gltf_document.h"

namespace leeward {

template <class T>
absl::StatusOr<const T*> Find(const std::vector<T>& list, int index, const char* name) {
  if (index >= 0 && index < std::ssize(list)) return &list[index];
  return Invalid("it refers to %s[%d], and there are %d; export it again", name, index,
                 list.size());
}

struct GltfNumbers {
  size_t count = 0, width = 0;
  std::vector<double> values;

  double At(size_t element, size_t component) const { return values[element * width + component]; }
  Vec3d Three(size_t element, size_t first = 0) const {
    return {At(element, first), At(element, first + 1), At(element, first + 2)};
  }
};

// With its sparse values in place, and normalised if it says so. `shape` is one of TINYGLTF_TYPE_.
absl::StatusOr<GltfNumbers> Access(const GltfDocument& document, int index, int shape,
                                   int64_t max_bytes);

}  // namespace leeward
