// Sorting by small integer keys, on any device.
#pragma once

#include "kernels/device/buffer.h"

namespace leeward {

class Sorter {
 public:
  // The device must outlive it.
  explicit Sorter(Device& device) : device_(device), scratch_(device) {}

  void Reserve(int64_t keys, int64_t buckets);
  // Queues a stable sort of the first `count` keys, which are under `starts.size()`.
  // `order` gets their indices, and `starts[k]` the number of keys under k. It allocates only when
  // `keys` or `starts` is longer than before, or than was reserved.
  void Sort(const char* name, View<const int32_t> keys, int64_t count, View<int32_t> order,
            View<int32_t> starts);

 private:
  Device& device_;
  Buffer<int32_t> scratch_;
};

// The arguments of a sort's code.
struct Sorting {
  const int32_t* keys;
  int64_t count, capacity;
  int32_t *order, *starts;
  int64_t buckets;
  int32_t* scratch;
  int64_t scratch_size;
};
int64_t CudaSortScratch(int64_t capacity, int64_t buckets);
int SortWithCuda(const void* sorting, const Dispatch& dispatch);

}  // namespace leeward
