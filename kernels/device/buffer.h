// Memory on a device.
#pragma once

#include <algorithm>
#include <span>
#include <type_traits>
#include <utility>

#include <absl/strings/str_format.h>

#include "kernels/device/device.h"

namespace leeward {

// The device must outlive it. If the memory cannot be had, the device's status says so.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit Buffer(Device& device, int64_t size = 0) : device_(&device) { Resize(size); }
  Buffer(Device& device, std::span<const T> values) : device_(&device) { Assign(values); }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { Release(); }

  int64_t size() const { return size_; }
  View<T> view() { return {data_, size_}; }
  View<const T> const_view() const { return {data_, size_}; }

  // The contents are lost if it has to grow.
  void Resize(int64_t size) {
    if (size > capacity_) {
      // One that has grown once will do so again, and a steady tick should allocate nothing.
      const int64_t spare =
          capacity_ > 0 ? std::min<int64_t>(size, kMostSpareBytes / sizeof(T)) : 0;
      Release();
      data_ = static_cast<T*>(device_->Allocate((size + spare) * sizeof(T)));
      if (data_ == nullptr) {
        device_->Fail(absl::ResourceExhaustedError(
            absl::StrFormat("%s has no room for %.1f MB more; use larger cells or a smaller world",
                            device_->name(), size * sizeof(T) / 1e6)));
        return;
      }
      capacity_ = size + spare;
      device_->busy_ = true;  // A sibling may use it only after a wait.
      device_->allocated_bytes_ += capacity_ * sizeof(T);
    }
    size_ = size;
  }

  // So that Resize allocates nothing up to that size. It becomes empty.
  void Reserve(int64_t size) {
    Resize(size);
    size_ = 0;
  }

  // These are the device's calls of the same names.
  void Write(int64_t first, std::span<const T> values) {
    if (ok()) device_->Write(view().Part(first, values.size()), values);
  }
  void Fetch(int64_t first, std::span<T> values) const {
    if (ok()) device_->Fetch(const_view().Part(first, values.size()), values);
  }
  void Zero() { device_->Zero(view()); }

  void Assign(std::span<const T> values) {
    Resize(values.size());
    Write(0, values);
  }
  // Fetches, and waits.
  void Read(int64_t first, std::span<T> values) const {
    Fetch(first, values);
    device_->Wait();
  }
  // Of a buffer that is no larger, on the same device.
  void CopyFrom(const Buffer& other) {
    if (ok()) device_->Copy(view().Part(0, other.size_), other.const_view());
  }
  void Swap(Buffer& other) {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  static constexpr size_t kMostSpareBytes = 4 << 20;

  bool ok() const { return device_->status().ok(); }
  void Release() {
    if (data_ != nullptr) device_->Free(data_);
    device_->allocated_bytes_ -= capacity_ * sizeof(T);
    data_ = nullptr;
    size_ = capacity_ = 0;
  }

  Device* device_;
  T* data_ = nullptr;
  int64_t size_ = 0;
  int64_t capacity_ = 0;
};

}  // namespace leeward
