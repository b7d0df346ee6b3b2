// What a server's worlds draw on together. All of it is safe on any thread.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

namespace leeward {

// Bytes of the two memories that are counted apart.
struct Footprint {
  int64_t host_bytes = 0;
  int64_t gpu_bytes = 0;

  // Of something that has `device_bytes` in a device's buffers, and `host_bytes` beside them.
  static Footprint On(bool is_gpu, int64_t device_bytes, int64_t host_bytes) {
    return is_gpu ? Footprint{host_bytes, device_bytes} : Footprint{host_bytes + device_bytes};
  }
  int64_t total_bytes() const { return host_bytes + gpu_bytes; }
  Footprint operator+(const Footprint& other) const {
    return {host_bytes + other.host_bytes, gpu_bytes + other.gpu_bytes};
  }
  Footprint operator-(const Footprint& other) const {
    return {host_bytes - other.host_bytes, gpu_bytes - other.gpu_bytes};
  }
};

// What has been taken of a quota. Its leases may outlive the quota.
struct MemoryAccount {
  std::mutex mutex;
  Footprint used;
};

// A part of a MemoryQuota, which gets it back when this is destroyed.
class MemoryLease {
 public:
  MemoryLease() = default;
  MemoryLease(MemoryLease&& other) noexcept { *this = std::move(other); }
  MemoryLease& operator=(MemoryLease&& other) noexcept {
    account_.swap(other.account_);
    std::swap(held_, other.held_);
    return *this;
  }
  ~MemoryLease() { Resize({}); }

  // Corrects an estimate, even past the quota.
  void Resize(const Footprint& size) {
    if (!account_) return;
    const std::lock_guard lock(account_->mutex);
    account_->used = account_->used + size - std::exchange(held_, size);
  }
  // Hands some of it to a lease of its own.
  MemoryLease Split(const Footprint& part) {
    held_ = held_ - part;
    return {account_, part};
  }

 private:
  friend class MemoryQuota;
  MemoryLease(std::shared_ptr<MemoryAccount> account, const Footprint& held)
      : account_(std::move(account)), held_(held) {}

  std::shared_ptr<MemoryAccount> account_;
  Footprint held_;
};

// The memory that a refused request lacks the most, in the words of a message.
struct Shortage {
  const char* memory;
  const char* flag;
  double needed_bytes, left_bytes;

  double excess() const { return needed_bytes / std::max(left_bytes, 1.0); }
};

class MemoryQuota {
 public:
  explicit MemoryQuota(int64_t bytes_of_each) : MemoryQuota(bytes_of_each, bytes_of_each) {}
  MemoryQuota(int64_t host_bytes, int64_t gpu_bytes) : limit_{host_bytes, gpu_bytes} {}

  Footprint used() const {
    const std::lock_guard lock(account_->mutex);
    return account_->used;
  }
  Footprint left() const { return LeftAfter(used()); }

  // Nothing, of either memory, if too little of one is left.
  std::optional<MemoryLease> Take(const Footprint& need) {
    {
      const std::lock_guard lock(account_->mutex);
      const Footprint spare = LeftAfter(account_->used) - need;
      if (spare.host_bytes < 0 || spare.gpu_bytes < 0) return std::nullopt;
      account_->used = account_->used + need;
    }
    return MemoryLease(account_, need);
  }

  // For what can do without, and must leave room for worlds and volumes: an eighth of the GPU's.
  std::optional<MemoryLease> TakeIfAmple(int64_t gpu_bytes) {
    const Footprint margin{0, limit_.gpu_bytes / 8};
    std::optional<MemoryLease> lease = Take(margin + Footprint{0, gpu_bytes});
    if (lease) lease->Resize({0, gpu_bytes});
    return lease;
  }

  Shortage ShortageFor(const Footprint& need) const {
    const Footprint room = left();
    const Shortage host{"memory", "--max-memory-mb", 1.0 * need.host_bytes, 1.0 * room.host_bytes};
    const Shortage gpu{"GPU memory", "--max-gpu-memory-mb", 1.0 * need.gpu_bytes,
                       1.0 * room.gpu_bytes};
    return gpu.excess() > host.excess() ? gpu : host;
  }

 private:
  Footprint LeftAfter(const Footprint& used) const {
    const Footprint left = limit_ - used;
    return {std::max<int64_t>(left.host_bytes, 0), std::max<int64_t>(left.gpu_bytes, 0)};
  }

  const Footprint limit_;
  const std::shared_ptr<MemoryAccount> account_ = std::make_shared<MemoryAccount>();
};

// Constant things, such as geometry, for as long as any world holds them. A key's first word tells
// its type.
class SharedParts {
 public:
  // Null if no world holds it.
  template <class T>
  std::shared_ptr<const T> Find(const std::string& key) {
    const std::lock_guard lock(mutex_);
    const auto found = parts_.find(key);
    return found == parts_.end() ? nullptr
                                 : std::static_pointer_cast<const T>(found->second.lock());
  }

  // Returns the one to use, which is another if that came first.
  template <class T>
  std::shared_ptr<const T> Add(const std::string& key, std::shared_ptr<const T> part) {
    const std::lock_guard lock(mutex_);
    std::erase_if(parts_, [](const auto& entry) { return entry.second.expired(); });
    if (const auto first = parts_[key].lock()) return std::static_pointer_cast<const T>(first);
    parts_[key] = part;
    return part;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<const void>> parts_;
};

}  // namespace leeward
