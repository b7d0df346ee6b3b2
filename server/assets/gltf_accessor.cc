#include "server/assets/gltf_accessor.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "server/assets/mesh_file.h"

namespace leeward {
namespace {

// Where some elements are.
struct Stored {
  int view = -1;
  size_t offset = 0, count = 0, width = 1;
  int type = 0;
  bool normalized = false;
};

template <class T>
double NumberAt(const char* bytes, bool normalized) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  if (!normalized || !std::is_integral_v<T>) return value;
  return std::max(-1.0, 1.0 * value / std::numeric_limits<T>::max());
}

// Null for a type that glTF does not have.
double (*ReaderOf(int type))(const char*, bool) {
  switch (type) {
    case TINYGLTF_COMPONENT_TYPE_BYTE:
      return NumberAt<int8_t>;
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE:
      return NumberAt<uint8_t>;
    case TINYGLTF_COMPONENT_TYPE_SHORT:
      return NumberAt<int16_t>;
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT:
      return NumberAt<uint16_t>;
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT:
      return NumberAt<uint32_t>;
    case TINYGLTF_COMPONENT_TYPE_FLOAT:
      return NumberAt<float>;
    default:
      return nullptr;
  }
}

absl::StatusOr<std::vector<double>> ReadStored(const GltfDocument& document, const Stored& stored,
                                               int index, int64_t max_bytes) {
  const auto read = ReaderOf(stored.type);
  if (read == nullptr)
    return Invalid("accessors[%d] has the wrong type for its use; export it again", index);
  const auto bytes = static_cast<size_t>(tinygltf::GetComponentSizeInBytes(stored.type));
  const char* first = nullptr;
  size_t stride = bytes * stored.width;
  if (stored.view >= 0) {
    LW_ASSIGN_OR_RETURN(const auto* view,
                        Find(document.model.bufferViews, stored.view, "bufferViews"));
    LW_ASSIGN_OR_RETURN(const std::string* buffer, Find(document.buffers, view->buffer, "buffers"));
    const size_t size = stride;
    if (view->byteStride > 0) stride = view->byteStride;
    if (view->byteOffset > buffer->size() || view->byteLength > buffer->size() - view->byteOffset ||
        stored.offset > view->byteLength || stride < size ||
        stored.count > (view->byteLength - stored.offset + stride - size) / stride) {
      return Invalid("accessors[%d] runs past the end of its data; copy or export it again", index);
    }
    first = buffer->data() + view->byteOffset + stored.offset;
  }
  // A primitive holds several at once.
  LW_RETURN_IF_ERROR(CheckMeshMemory(
      4.0 * sizeof(double) * static_cast<double>(stored.count) * static_cast<double>(stored.width),
      max_bytes));
  if (stored.view < 0) LW_RETURN_IF_ERROR(CheckMeshSize(stored.count, 0, max_bytes));
  std::vector<double> values(stored.count * stored.width);
  for (size_t i = 0; first != nullptr && i < values.size(); ++i)
    values[i] =
        read(first + i / stored.width * stride + i % stored.width * bytes, stored.normalized);
  return values;
}

}  // namespace

absl::StatusOr<GltfNumbers> Access(const GltfDocument& document, int index, int shape,
                                   int64_t max_bytes) {
  LW_ASSIGN_OR_RETURN(const auto* accessor, Find(document.model.accessors, index, "accessors"));
  Stored stored{accessor->bufferView,
                accessor->byteOffset,
                accessor->count,
                static_cast<size_t>(tinygltf::GetNumComponentsInType(shape)),
                accessor->type == shape ? accessor->componentType : 0,
                accessor->normalized};
  GltfNumbers numbers{stored.count, stored.width};
  LW_ASSIGN_OR_RETURN(numbers.values, ReadStored(document, stored, index, max_bytes));
  const auto& sparse = accessor->sparse;
  if (!sparse.isSparse) return numbers;

  stored.view = sparse.values.bufferView;
  stored.offset = static_cast<size_t>(sparse.values.byteOffset);
  stored.count = static_cast<size_t>(sparse.count);
  LW_ASSIGN_OR_RETURN(const auto values, ReadStored(document, stored, index, max_bytes));
  LW_ASSIGN_OR_RETURN(const auto places, ReadStored(document,
                                                    {sparse.indices.bufferView,
                                                     static_cast<size_t>(sparse.indices.byteOffset),
                                                     stored.count, 1, sparse.indices.componentType},
                                                    index, max_bytes));
  for (size_t i = 0; i < places.size(); ++i) {
    if (!(places[i] >= 0 && places[i] < static_cast<double>(numbers.count))) {
      return Invalid("accessors[%d] replaces element %g, and has %d; export it again", index,
                     places[i], numbers.count);
    }
    std::copy_n(&values[i * stored.width], stored.width,
                &numbers.values[static_cast<size_t>(places[i]) * stored.width]);
  }
  return numbers;
}

}  // namespace leeward
