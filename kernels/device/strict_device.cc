#include <sys/mman.h>

#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <numeric>

#include "kernels/device/denormals.h"
#include "kernels/device/device.h"
#include "kernels/math/random.h"

namespace leeward {
namespace {

// Past this, it runs the oldest without being asked, as a GPU would have.
constexpr size_t kMostQueued = 1 << 16;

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

// Aligned for any kernel.
struct alignas(16) Word {
  char bytes[16];
};

std::vector<Word> CopyOf(const void* data, size_t bytes) {
  std::vector<Word> words(bytes / sizeof(Word) + 1);
  std::memcpy(words.data(), data, bytes);
  return words;
}

class StrictDevice final : public Device {
 public:
  explicit StrictDevice(std::shared_ptr<Memory> memory)
      : Device(Backend::kScalar), memory_(std::move(memory)) {}
  ~StrictDevice() override { RunQueue(); }

  std::string name() const override { return "strict"; }
  std::unique_ptr<Device> OpenSibling() const override {
    return std::make_unique<StrictDevice>(memory_);
  }
  bool is_asynchronous() const override { return true; }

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
    Defer([this, data] { munmap(data, memory_->allocations.extract(data).mapped()); });
  }

  void Transfer(void* to, const void* from, size_t bytes, Direction direction) override {
    if (direction == Direction::kZeros) return Defer([=] { std::memset(to, 0, bytes); });
    if (direction == Direction::kToDevice)
      return Defer([=, staged = CopyOf(from, bytes)] { std::memcpy(to, staged.data(), bytes); });
    // So that what was there before cannot pass for what is fetched.
    if (direction == Direction::kToHost) std::memset(to, 0xff, bytes);
    Defer([=] { std::memcpy(to, from, bytes); });
  }

  void Start(const Launch& launch) override {
    Defer([this, launch, kernel = CopyOf(launch.kernel, launch.kernel_bytes)] {
      RunOnHost(launch, [&](Totals& totals) {
        Shuffle(launch.begin, launch.end);
        const FlushDenormals flush;
        for (const int64_t item : order_) launch.code(kernel.data(), {item, item + 1, &totals});
      });
    });
  }

  void Finish() override { RunQueue(); }

  void Defer(std::function<void()> work) {
    if (queue_.size() == kMostQueued) RunQueue();
    queue_.push_back(std::move(work));
  }

  void RunQueue() {
    memory_->Open([&] {
      for (const auto& work : queue_) work();
    });
    queue_.clear();
  }

  void Shuffle(int64_t begin, int64_t end) {
    order_.resize(end - begin);
    std::iota(order_.begin(), order_.end(), begin);
    for (size_t i = order_.size(); i > 1; --i) {
      std::swap(order_[i - 1], order_[static_cast<size_t>(RandomUnit(0, draws_++) * i)]);
    }
  }

  const std::shared_ptr<Memory> memory_;
  std::vector<std::function<void()>> queue_;
  std::vector<int64_t> order_;
  uint64_t draws_ = 0;
};

}  // namespace

std::unique_ptr<Device> OpenStrictDevice() {
  static const auto memory = std::make_shared<Memory>();
  return std::make_unique<StrictDevice>(memory);
}

}  // namespace leeward
