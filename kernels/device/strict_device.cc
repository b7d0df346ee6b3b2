#include <sys/mman.h>

#include <cstring>
#include <map>
#include <mutex>
#include <numeric>

#include "kernels/device/denormals.h"
#include "kernels/device/device.h"
#include "kernels/math/random.h"

namespace leeward {
namespace {

// One for the process, as a GPU's is: any device's launches open all of it, so they take turns.
struct Memory {
  std::mutex mutex;
  std::map<void*, size_t> allocations;

  template <class Work>
  void Open(const Work& work) {
    const std::lock_guard lock(mutex);
    for (const auto& [data, bytes] : allocations) mprotect(data, bytes, PROT_READ | PROT_WRITE);
    work();
    for (const auto& [data, bytes] : allocations) mprotect(data, bytes, PROT_NONE);
  }
};

class StrictDevice final : public Device {
 public:
  explicit StrictDevice(std::shared_ptr<Memory> memory)
      : Device(Backend::kScalar), memory_(std::move(memory)) {}

  std::string name() const override { return "strict"; }
  std::unique_ptr<Device> OpenSibling() const override {
    return std::make_unique<StrictDevice>(memory_);
  }

 private:
  void* Allocate(size_t bytes) override {
    void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED) return nullptr;
    std::memset(data, 0xff, bytes);
    mprotect(data, bytes, PROT_NONE);
    const std::lock_guard lock(memory_->mutex);
    memory_->allocations[data] = bytes;
    return data;
  }

  void Free(void* data) override {
    const std::lock_guard lock(memory_->mutex);
    munmap(data, memory_->allocations.extract(data).mapped());
  }

  void Copy(void* to, const void* from, size_t bytes, Direction /*direction*/) override {
    memory_->Open([&] { std::memcpy(to, from, bytes); });
  }

  void SortKeys(const Sorting& sorting) override {
    memory_->Open([&] { Device::SortKeys(sorting); });
  }

  Totals Launch(const char* /*name*/, KernelCode code, const void* kernel, int64_t begin,
                int64_t end) override {
    order_.resize(end - begin);
    std::iota(order_.begin(), order_.end(), begin);
    for (size_t i = order_.size(); i > 1; --i) {
      std::swap(order_[i - 1], order_[static_cast<size_t>(RandomUnit(0, draws_++) * i)]);
    }
    const FlushDenormals flush;
    Totals totals;
    memory_->Open([&] {
      for (const int64_t item : order_) code(kernel, item, item + 1, &totals);
    });
    return totals;
  }

  const std::shared_ptr<Memory> memory_;
  std::vector<int64_t> order_;
  uint64_t draws_ = 0;
};

}  // namespace

std::unique_ptr<Device> OpenStrictDevice() {
  static const auto memory = std::make_shared<Memory>();
  return std::make_unique<StrictDevice>(memory);
}

}  // namespace leeward
