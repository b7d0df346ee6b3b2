// Particles on a device, sorted by a key such as their cell.
#pragma once

#include <span>
#include <vector>

#include "kernels/device/arrays.h"
#include "kernels/device/sort.h"
#include "kernels/particles/access.h"

namespace leeward::particles {

// Of one of `count` particles, whose planes lie one after another.
inline Vec3f PositionIn(std::span<const float> planes, int64_t count, int64_t index) {
  return {planes[index], planes[count + index], planes[2 * count + index]};
}

class Store {
 public:
  static int64_t BytesFor(int planes, int64_t capacity) {
    return (2 * planes + 2) * capacity * int64_t{sizeof(float)};
  }

  // Keys run from 0 to `buckets`, which is that of a particle to be removed.
  Store(Device& device, int planes, int64_t capacity, int64_t buckets);

  int planes() const { return planes_; }
  int64_t count() const { return count_; }
  int64_t capacity() const { return capacity_; }
  int64_t items() const { return WholeGroups(count_); }
  In in() const { return {values_.const_view(), capacity_, count_}; }
  Out out() { return {values_.view(), capacity_, count_}; }

  // `values` holds the new particles' planes, one after another. There must be room. Zeros fill up
  // the last group.
  void Append(std::span<const float> values);
  void Clear() { count_ = 0; }
  // In the same form.
  DeviceArrays Arrays(int first, int planes) const;
  DeviceArrays Saved() const { return Arrays(0, planes_); }
  std::vector<float> ReadPlanes(int first, int planes) const;

  // Write each particle's key before either of the next two.
  Keys keys() { return keys_.view(); }
  Indices const_keys() const { return keys_.const_view(); }
  int64_t removed_key() const { return starts_.size() - 1; }
  // A value for each particle, which lasts until either of them.
  View<float> scratch() { return spare_.view().Part(0, capacity_); }
  // Afterward, the particles with key k are those from `starts()[k]` to `starts()[k + 1]`. Three
  // more after the last are all zeros, so four may be read at a time.
  void Sort() {
    QueueSort();
    Recount();
  }
  // Between these two, count() still has those that were removed, as zeros after the rest.
  void QueueSort();
  void Recount();
  // Between them, the one number that count() will become. At other times it is empty.
  Indices kept() const { return sorting_ ? starts().Part(removed_key(), 1) : Indices(); }
  // Where each particle was before the last sort.
  Indices order() const { return order_.const_view(); }
  Indices starts() const { return starts_.const_view(); }
  struct Removed {
    int32_t index = 0;  // Before the sort.
    Vec3f position;
  };
  // Those that the last sort removed, of the `sorted` that it was given. Call it straight after
  // Recount. It uses up the keys.
  std::vector<Removed> ReadRemoved(int64_t sorted);
  // The first `planes` of up to `most` particles, spread evenly over those whose key is 0 and
  // not 1.
  std::vector<float> Pick(int planes, int64_t most);

 private:
  Device& device_;
  Sorter sorter_{device_};
  const int planes_;
  const int64_t capacity_;
  int64_t count_ = 0;
  bool sorting_ = false;
  Buffer<float> values_, spare_;
  Buffer<int32_t> keys_, order_, starts_, picked_starts_;
};

}  // namespace leeward::particles
