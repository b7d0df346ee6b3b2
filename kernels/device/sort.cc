#include "kernels/device/sort.h"

#include "kernels/device/sequence.h"

namespace leeward {
namespace {

int SortByCounting(const void* arguments, const Dispatch& /*dispatch*/) {
  const Sorting sorting = *static_cast<const Sorting*>(arguments);
  const auto last = static_cast<uint32_t>(sorting.buckets - 1);
  // A key that is out of range must not write outside the buckets.
  const auto end_of = [&](int64_t index) -> int32_t& {
    return sorting.scratch[std::min<uint32_t>(sorting.keys[index], last)];
  };
  std::fill_n(sorting.scratch, sorting.buckets, 0);
  for (int64_t i = 0; i < sorting.count; ++i) ++end_of(i);
  int32_t sum = 0;
  for (int64_t key = 0; key < sorting.buckets; ++key) {
    sorting.starts[key] = sum;
    sum += std::exchange(sorting.scratch[key], sum);
  }
  for (int32_t i = 0; i < sorting.count; ++i) sorting.order[end_of(i)++] = i;
  return 0;
}

}  // namespace

void Sorter::Reserve(int64_t keys, int64_t buckets) {
  scratch_.Resize(device_.is_gpu() ? CudaSortScratch(keys, buckets) : buckets);
}

void Sorter::Sort(const char* name, View<const int32_t> keys, int64_t count, View<int32_t> order,
                  View<int32_t> starts) {
  Reserve(keys.size(), starts.size());
  const Sequence sequence(device_);
  device_.Call(name, device_.is_gpu() ? SortWithCuda : SortByCounting,
               Sorting{keys.At(0, 0), count, keys.size(), order.At(0, 0), starts.At(0, 0),
                       starts.size(), scratch_.view().At(0, 0), scratch_.size()});
}

}  // namespace leeward
