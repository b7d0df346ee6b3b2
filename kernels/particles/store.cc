#include "kernels/particles/store.h"

#include <algorithm>
#include <array>

#include "kernels/device/sequence.h"

namespace leeward::particles {
namespace {

constexpr int kZerosAfter = 3;

int64_t ReadCount(const Buffer<int32_t>& starts) {
  int32_t count = 0;
  starts.Read(starts.size() - 1, {&count, 1});
  return count;
}

}  // namespace

Store::Store(Device& device, int planes, int64_t capacity, int64_t buckets)
    : device_(device),
      planes_(planes),
      // Planes that lay a power of two apart would crowd one set of the cache.
      capacity_(WholeGroups(capacity + kZerosAfter) | kItemGroup),
      values_(device, planes * capacity_),
      spare_(device, planes * capacity_),
      keys_(device, capacity_),
      order_(device, capacity_),
      starts_(device, buckets + 1),
      picked_starts_(device, 2) {
  sorter_.Reserve(capacity_, starts_.size());
}

void Store::Append(std::span<const float> values) {
  const int64_t added = std::ssize(values) / planes_;
  LW_ASSERT(count_ + added <= capacity_);
  const Sequence sequence(device_);
  const std::vector<float> zeros(added > 0 ? WholeGroups(count_ + added) - count_ - added : 0);
  for (int plane = 0; plane < planes_; ++plane) {
    values_.Write(plane * capacity_ + count_, values.subspan(plane * added, added));
    values_.Write(plane * capacity_ + count_ + added, zeros);
  }
  count_ += added;
  sorting_ = false;
}

DeviceArrays Store::Arrays(int first, int planes) const {
  DeviceArrays arrays{&device_};
  for (int plane = first; plane < first + planes && device_.status().ok(); ++plane)
    arrays.parts.push_back(values_.const_view().Part(plane * capacity_, count_));
  return arrays;
}

std::vector<float> Store::ReadPlanes(int first, int planes) const {
  std::vector<float> values(planes * count_);
  const Sequence sequence(device_);
  Arrays(first, planes).Read(values);
  return values;
}

void Store::QueueSort() {
  if (!device_.status().ok()) return;
  sorter_.Sort("particles.sort", keys_.const_view(), count_, order_.view(), starts_.view());
  device_.ForEach("particles.reorder", WholeGroups(count_ + kZerosAfter),
                  Reorder{planes_,
                          1,
                          order_.const_view(),
                          starts().Part(removed_key(), 1),
                          in(),
                          {spare_.view(), capacity_, count_}});
  values_.Swap(spare_);
  sorting_ = true;
}

void Store::Recount() {
  count_ = ReadCount(starts_);
  sorting_ = false;
}

// The spare planes still have the particles as they were. Their positions are gathered over their
// velocities.
std::vector<Store::Removed> Store::ReadRemoved(int64_t sorted) {
  const int64_t count = sorted - count_;
  if (count <= 0 || !device_.status().ok()) return {};
  const Sequence sequence(device_);
  std::vector<int32_t> indices(count);
  order_.Read(count_, indices);
  keys_.Write(0, indices);
  const std::array kept{static_cast<int32_t>(count)};
  picked_starts_.Write(1, kept);
  const Out gathered{spare_.view().Part(kVelocity * capacity_, 3 * capacity_), capacity_, count};
  device_.ForEach("particles.reorder", WholeGroups(count),
                  Reorder{3,
                          1,
                          keys_.const_view(),
                          picked_starts_.const_view().Part(1, 1),
                          {spare_.const_view(), capacity_, sorted},
                          gathered});
  std::vector<float> values(3 * count);
  for (int axis = 0; axis < 3; ++axis)
    spare_.Fetch((kVelocity + axis) * capacity_, std::span(values).subspan(axis * count, count));
  device_.Wait();
  std::vector<Removed> removed(count);
  for (int64_t i = 0; i < count; ++i) removed[i] = {indices[i], PositionIn(values, count, i)};
  return removed;
}

std::vector<float> Store::Pick(int planes, int64_t most) {
  const Sequence sequence(device_);
  sorter_.Sort("particles.sort", keys_.const_view(), count_, order_.view(), picked_starts_.view());
  const int64_t chosen = ReadCount(picked_starts_), count = std::min(chosen, most);
  if (count == 0) return {};
  device_.ForEach("particles.reorder", WholeGroups(count),
                  Reorder{planes,
                          static_cast<float>(chosen) / count,
                          order_.const_view(),
                          picked_starts_.const_view().Part(1, 1),
                          in(),
                          {spare_.view(), capacity_, count}});
  std::vector<float> values(planes * count);
  for (int plane = 0; plane < planes; ++plane)
    spare_.Fetch(plane * capacity_, std::span(values).subspan(plane * count, count));
  device_.Wait();
  return values;
}

}  // namespace leeward::particles
