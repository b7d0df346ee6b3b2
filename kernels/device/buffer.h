// Memory on a device.
#pragma once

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
      Release();
      data_ = static_cast<T*>(device_->Allocate(size * sizeof(T)));
      if (data_ == nullptr) {
        device_->Fail(absl::ResourceExhaustedError(
            absl::StrFormat("%s has no room for %.1f MB more; use larger cells or a smaller world",
                            device_->name(), size * sizeof(T) / 1e6)));
        return;
      }
      capacity_ = size;
      device_->allocated_bytes_ += capacity_ * sizeof(T);
    }
    size_ = size;
  }

  void Assign(std::span<const T> values) {
    Resize(values.size());
    Write(0, values);
  }
  void Write(int64_t first, std::span<const T> values) {
    if (!Ready(first, values.size())) return;
    device_->Copy(data_ + first, values.data(), values.size_bytes(), Device::Direction::kToDevice);
  }
  void Read(int64_t first, std::span<T> values) const {
    if (!Ready(first, values.size())) return;
    device_->Copy(values.data(), data_ + first, values.size_bytes(), Device::Direction::kToHost);
  }
  // Of a buffer that is no larger, on the same device.
  void CopyFrom(const Buffer& other) {
    if (!Ready(0, other.size_)) return;
    device_->Copy(data_, other.data_, other.size_ * sizeof(T), Device::Direction::kWithin);
  }
  void Swap(Buffer& other) {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  bool Ready([[maybe_unused]] int64_t first, int64_t count) const {
    if (count == 0 || !device_->status().ok()) return false;
    LW_ASSERT(first >= 0 && first + count <= size_);
    return true;
  }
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
