// Where kernels run and their memory lives: SIMD threads, a GPU, or the strict stand-in for one.
#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "kernels/device/widths.h"

namespace leeward {

class PendingTotals;

// Where a launch's totals go. With no such place, a GPU sums nothing.
class TotalsTo {
 public:
  TotalsTo() = default;
  // They are added to these, for the host.
  TotalsTo(PendingTotals& pending) : pending_(&pending) {}
  // They replace that element, for later kernels. The launch must have items.
  TotalsTo(const View<Totals>& on_device, int index) : on_device_(on_device.At(index, 1)) {}

 private:
  friend class Device;
  PendingTotals* pending_ = nullptr;
  Totals* on_device_ = nullptr;
};

// A device is a queue: launches and copies take effect in order, and at the latest in Wait. One
// thread uses it at a time. After a failure, such as a lack of memory, status() says what failed,
// and launches and copies do nothing: check it after a wait, not after each call.
class Device {
 public:
  virtual ~Device() = default;

  // Such as "cpu (AVX2, 4 threads)".
  virtual std::string name() const = 0;
  // Another of the same kind, for another thread. Each can use the other's buffers, but their
  // queues know nothing of each other: the one must wait before the other reads, writes or frees.
  virtual std::unique_ptr<Device> OpenSibling() const = 0;
  bool is_gpu() const { return backend_ == Backend::kCuda; }
  // If not, all work is done at once, and a wait costs nothing.
  virtual bool is_asynchronous() const { return false; }
  const absl::Status& status() const { return status_; }
  // What its buffers hold now.
  int64_t allocated_bytes() const { return allocated_bytes_; }
  // The time that its launches have taken up to the last wait, by their names.
  const std::map<std::string_view, double>& launch_seconds() const { return launch_seconds_; }

  // Queues the kernel for the items from `begin` to `end`, both multiples of kItemGroup. The sums
  // do not depend on the number of threads. `name` must be a literal.
  template <class Kernel>
  void ForEach(const char* name, int64_t begin, int64_t end, const Kernel& kernel,
               const TotalsTo& totals = {}) {
    LW_ASSERT(begin % kItemGroup == 0 && end % kItemGroup == 0);
    if (begin < end) Queue(name, CodeOf<Kernel>(), kernel, begin, end, totals);
  }
  template <class Kernel>
  void ForEach(const char* name, int64_t count, const Kernel& kernel, const TotalsTo& totals = {}) {
    ForEach(name, 0, count, kernel, totals);
  }
  // The same, and waits for the totals. A tick should use PendingTotals, which can share a wait.
  template <class Kernel>
  Totals Reduce(const char* name, int64_t begin, int64_t end, const Kernel& kernel);
  template <class Kernel>
  Totals Reduce(const char* name, int64_t count, const Kernel& kernel) {
    return Reduce(name, 0, count, kernel);
  }
  // Queues one call of code that suits this device, such as a library's.
  template <class Arguments>
  void Call(const char* name, KernelCode code, const Arguments& arguments) {
    Queue(name, code, arguments, 0, 1, {});
  }

  // Both sides of each have the same size. Write is done with `from` when it returns. What Fetch
  // writes is there only after the next Wait, and `to` must last until then.
  template <class T>
  void Write(const View<T>& to, std::span<const std::type_identity_t<T>> from) {
    QueueTransfer(to.At(0, 0), from.data(), from.size_bytes(), Direction::kToDevice);
  }
  template <class T>
  void Fetch(const View<const T>& from, std::span<std::type_identity_t<T>> to) {
    QueueTransfer(to.data(), from.At(0, 0), to.size_bytes(), Direction::kToHost);
  }
  template <class T>
  void Copy(const View<T>& to, const View<const T>& from) {
    QueueTransfer(to.At(0, 0), from.At(0, 0), from.size() * sizeof(T), Direction::kWithin);
  }
  template <class T>
  void Zero(const View<T>& values) {
    QueueTransfer(values.At(0, 0), nullptr, values.size() * sizeof(T), Direction::kZeros);
  }

  // Until all that is queued is done. It costs nothing if nothing is.
  void Wait();

 protected:
  enum class Direction { kToDevice, kToHost, kWithin, kZeros };

  struct Launch {
    const char* name;
    KernelCode code;
    const void* kernel;  // Valid during Start.
    size_t kernel_bytes;
    int64_t begin, end;
    Totals* on_device = nullptr;  // To be set.
    Totals* on_host = nullptr;    // To be added to, by the end of the next wait.
    const int32_t* stop = nullptr;
  };

  // What the open sequences say of a launch.
  struct Scope {
    int depth = 0;
    const BlockCode* block = nullptr;
    const char* block_name = nullptr;
    const int32_t* stop = nullptr;
  };

  explicit Device(Backend backend) : backend_(backend) {}
  Backend backend() const { return backend_; }
  const Scope& scope() const { return scope_; }
  void Fail(absl::Status status) { status_.Update(std::move(status)); }
  void AddSeconds(std::string_view name, double seconds) { launch_seconds_[name] += seconds; }

  // Does all of a launch in the host's memory but its items, which `run` adds to some totals.
  template <class Run>
  void RunOnHost(const Launch& launch, const Run& run) {
    if (launch.stop != nullptr && *launch.stop != 0) return;
    const auto start = std::chrono::steady_clock::now();
    Totals totals;
    run(totals);
    if (launch.on_device != nullptr) *launch.on_device = totals;
    if (launch.on_host != nullptr) launch.on_host->Add(totals);
    AddSeconds(launch.name,
               std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }

 private:
  template <class T>
  friend class Buffer;
  friend class PendingTotals;
  friend class Sequence;

  // Aligned for any lanes, and not initialised. Null if there is not enough.
  virtual void* Allocate(size_t bytes) = 0;
  // Once the work that is queued here is done.
  virtual void Free(void* data) = 0;
  virtual void Transfer(void* to, const void* from, size_t bytes, Direction direction) = 0;
  virtual void Start(const Launch& launch) = 0;
  // Hands over what a sequence has held back.
  virtual void Submit() {}
  virtual void Finish() {}

  void QueueTransfer(void* to, const void* from, size_t bytes, Direction direction);
  void QueueLaunch(Launch launch, const TotalsTo& totals);
  template <class Kernel>
  void Queue(const char* name, KernelCode code, Kernel kernel, int64_t begin, int64_t end,
             const TotalsTo& totals) {
    static_assert(std::is_trivially_copyable_v<Kernel> && alignof(Kernel) <= 16);
#if defined(LW_HAS_CUDA) && !defined(__CUDACC__) && __has_builtin(__builtin_clear_padding)
    // A sequence is replayed as it stands if its bytes are the same.
    __builtin_clear_padding(&kernel);
#endif
    QueueLaunch({name, code, &kernel, sizeof kernel, begin, end}, totals);
  }

  template <class Kernel>
  KernelCode CodeOf() const {
    if (backend_ == Backend::kScalar) return RunKernel<Kernel, Backend::kScalar>;
#ifdef LW_HAS_WIDE_LANES
    if (backend_ == Backend::kLanes8) return RunKernel<Kernel, Backend::kLanes8>;
    if (backend_ == Backend::kLanes16) return RunKernel<Kernel, Backend::kLanes16>;
#endif
#ifdef LW_HAS_CUDA
    if (backend_ == Backend::kCuda) return RunKernel<Kernel, Backend::kCuda>;
#endif
    return RunKernel<Kernel, Backend::kLanes4>;
  }

  Backend backend_;
  absl::Status status_;
  int64_t allocated_bytes_ = 0;
  std::map<std::string_view, double> launch_seconds_;
  Scope scope_;
  bool busy_ = false;
  int64_t waits_ = 0;
};

// The totals of launches, on their way to the host. The device must outlive it.
class PendingTotals {
 public:
  explicit PendingTotals(Device& device) : device_(device) {}
  PendingTotals(const PendingTotals&) = delete;
  PendingTotals& operator=(const PendingTotals&) = delete;
  ~PendingTotals() { Peek(); }

  // Of the launches since the last Take. These wait, unless the device has since the last of them.
  const Totals& Peek() const {
    if (launched_at_ == device_.waits_) device_.Wait();
    return totals_;
  }
  Totals Take() {
    Peek();
    return std::exchange(totals_, {});
  }

 private:
  friend class Device;

  Device& device_;
  mutable Totals totals_;
  int64_t launched_at_ = -1;  // In the device's waits.
};

template <class Kernel>
Totals Device::Reduce(const char* name, int64_t begin, int64_t end, const Kernel& kernel) {
  PendingTotals totals(*this);
  ForEach(name, begin, end, kernel, totals);
  return totals.Take();
}

// What all of the process's GPU devices have asked of CUDA.
struct GpuCalls {
  int64_t waits = 0;
  int64_t submissions = 0;  // Launches, copies and graphs.
  int64_t allocations = 0;  // And frees, of the card's memory and of pinned memory.
  int64_t bytes_to_host = 0;
};
GpuCalls CountGpuCalls();

// `threads` 0 takes every core. The first form takes the widest lanes.
std::unique_ptr<Device> OpenCpuDevice(int threads);
std::unique_ptr<Device> OpenCpuDevice(int threads, Backend lanes);

// Keeps a GPU's rules on the host: nothing runs before a wait, and then one item at a time, in
// shuffled order, in memory that starts as NaN and faults when the host touches it.
std::unique_ptr<Device> OpenStrictDevice();

// NOT_FOUND where the build has no CUDA, or the machine no driver or GPU.
absl::StatusOr<std::unique_ptr<Device>> OpenCudaDevice();

}  // namespace leeward
