// Where kernels run and their memory lives: SIMD threads, a GPU, or the strict stand-in for one.
#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "kernels/device/widths.h"

namespace leeward {

// One thread uses a device at a time. After a failure, such as a lack of memory, status() says what
// failed, and launches and copies do nothing: check it after a run of work, not after each call.
class Device {
 public:
  virtual ~Device() = default;

  // Such as "cpu (AVX2, 4 threads)".
  virtual std::string name() const = 0;
  // Another of the same kind, for another thread. Each one's kernels can read the other's buffers.
  virtual std::unique_ptr<Device> OpenSibling() const = 0;
  bool is_gpu() const { return backend_ == Backend::kCuda; }
  const absl::Status& status() const { return status_; }
  // What its buffers hold now.
  int64_t allocated_bytes() const { return allocated_bytes_; }
  // The time that its launches have taken, by their names.
  const std::map<std::string_view, double>& launch_seconds() const { return launch_seconds_; }

  // Runs the kernel on the items from `begin` to `end`, both multiples of kItemGroup, and returns
  // when it is done. The sums do not depend on the number of threads. `name` must be a literal.
  template <class Kernel>
  Totals ForEach(const char* name, int64_t begin, int64_t end, const Kernel& kernel) {
    LW_ASSERT(begin % kItemGroup == 0 && end % kItemGroup == 0);
    if (begin >= end || !status_.ok()) return {};
    const auto start = std::chrono::steady_clock::now();
    const Totals totals = Launch(name, CodeOf<Kernel>(), &kernel, begin, end);
    launch_seconds_[name] +=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return totals;
  }
  template <class Kernel>
  Totals ForEach(const char* name, int64_t count, const Kernel& kernel) {
    return ForEach(name, 0, count, kernel);
  }

  // A stable sort of the first `count` keys, which are whole numbers under `starts.size()`. `order`
  // gets their indices, and `starts[k]` the number of keys under k.
  void Sort(const char* name, View<const float> keys, int64_t count, View<float> order,
            View<float> starts) {
    if (!status_.ok()) return;
    const auto start = std::chrono::steady_clock::now();
    SortKeys({keys.At(0, 0), count, order.At(0, 0), starts.At(0, 0), starts.size()});
    launch_seconds_[name] +=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

 protected:
  struct Sorting {
    const float* keys;
    int64_t count;
    float *order, *starts;
    int64_t buckets;
  };
  // By counting, on the host.
  virtual void SortKeys(const Sorting& sorting);

  enum class Direction { kToDevice, kToHost, kWithin };

  explicit Device(Backend backend) : backend_(backend) {}
  Backend backend() const { return backend_; }
  void Fail(absl::Status status) { status_.Update(std::move(status)); }

 private:
  template <class T>
  friend class Buffer;

  // Aligned for any lanes, and not initialised. Null if there is not enough.
  virtual void* Allocate(size_t bytes) = 0;
  virtual void Free(void* data) = 0;
  virtual void Copy(void* to, const void* from, size_t bytes, Direction direction) = 0;
  virtual Totals Launch(const char* name, KernelCode code, const void* kernel, int64_t begin,
                        int64_t end) = 0;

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
  std::vector<int32_t> bucket_ends_;
};

// `threads` 0 takes every core. The first form takes the widest lanes.
std::unique_ptr<Device> OpenCpuDevice(int threads);
std::unique_ptr<Device> OpenCpuDevice(int threads, Backend lanes);

// Keeps a GPU's rules on the host: one item at a time, in shuffled order, in memory that starts as
// NaN and faults when it is touched outside a launch or a copy.
std::unique_ptr<Device> OpenStrictDevice();

// NOT_FOUND where the build has no CUDA, or the machine no driver or GPU.
absl::StatusOr<std::unique_ptr<Device>> OpenCudaDevice();

}  // namespace leeward
