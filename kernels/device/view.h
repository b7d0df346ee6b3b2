// What a kernel sees of a buffer.
#pragma once

#include <cstdint>

#include "kernels/math/scalar.h"

namespace leeward {

template <class T>
class Buffer;

// Only a Buffer makes one, so a kernel cannot be handed the host's memory.
template <class T>
class View {
 public:
  View() = default;

  LW_INLINE T& operator[](int64_t index) const { return *At(index, 1); }
  // The first of `count` elements.
  LW_INLINE T* At(int64_t index, [[maybe_unused]] int count) const {
    LW_ASSERT(index >= 0 && index + count <= size_);
    return data_ + index;
  }
  LW_INLINE View Part(int64_t first, int64_t count) const {
    LW_ASSERT(first >= 0 && count >= 0 && first + count <= size_);
    return {data_ + first, count};
  }
  LW_INLINE View<const T> ReadOnly() const { return {data_, size_}; }
  LW_INLINE int64_t size() const { return size_; }
  LW_INLINE bool empty() const { return size_ == 0; }

 private:
  template <class U>
  friend class Buffer;
  template <class U>
  friend class View;
  LW_INLINE View(T* data, int64_t size) : data_(data), size_(size) {}

  T* data_ = nullptr;
  int64_t size_ = 0;
};

}  // namespace leeward
