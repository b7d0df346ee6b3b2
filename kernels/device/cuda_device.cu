#include <cuda_runtime.h>

#include <cub/block/block_reduce.cuh>
#include <cub/device/device_radix_sort.cuh>

#include "kernels/device/compile.h"
#include "kernels/device/device.h"

namespace leeward {
namespace {

constexpr int kFoldThreads = 512;

// Sums a launch's blocks in a fixed order, so that one number comes back and not one a block.
__global__ void Fold(const Totals* partials, int64_t count, Totals* result) {
  Totals own;
  for (int64_t i = threadIdx.x; i < count; i += kFoldThreads) own.Add(partials[i]);
  own = cub::BlockReduce<Totals, kFoldThreads>().Reduce(own, AddTotals());
  if (threadIdx.x == 0) *result = own;
}

__global__ void Number(float* values, int64_t count) {
  const int64_t i = int64_t{blockIdx.x} * kCudaBlock + threadIdx.x;
  if (i < count) values[i] = static_cast<float>(i);
}

__global__ void FindStarts(const float* sorted, int64_t count, float* starts, int64_t buckets) {
  const int64_t key = int64_t{blockIdx.x} * kCudaBlock + threadIdx.x;
  if (key >= buckets) return;
  int64_t low = 0;
  for (int64_t high = count; low < high;) {
    const int64_t middle = (low + high) / 2;
    if (sorted[middle] < static_cast<float>(key)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  starts[key] = static_cast<float>(low);
}

unsigned BlocksFor(int64_t items) { return static_cast<unsigned>(items / kCudaBlock + 1); }

// Work goes to the calling thread's own stream, and is waited for. So worlds share a GPU without
// waiting for each other, and a device may pass from one thread to another.
class CudaDevice final : public Device {
 public:
  explicit CudaDevice(std::string card) : Device(Backend::kCuda), card_(std::move(card)) {}
  ~CudaDevice() override {
    cudaFree(partials_);
    cudaFree(sort_space_);
  }

  std::string name() const override { return "cuda (" + card_ + ")"; }
  std::unique_ptr<Device> OpenSibling() const override {
    return std::make_unique<CudaDevice>(card_);
  }

 private:
  void* Allocate(size_t bytes) override {
    void* data = nullptr;
    if (cudaMalloc(&data, bytes) == cudaSuccess) return data;
    cudaGetLastError();  // Or the next launch on this thread would report it.
    return nullptr;
  }

  void Free(void* data) override { cudaFree(data); }

  void Copy(void* to, const void* from, size_t bytes, Direction direction) override {
    const cudaMemcpyKind kind = direction == Direction::kToDevice ? cudaMemcpyHostToDevice
                                : direction == Direction::kToHost ? cudaMemcpyDeviceToHost
                                                                  : cudaMemcpyDeviceToDevice;
    Check("a copy", cudaMemcpyAsync(to, from, bytes, kind, cudaStreamPerThread));
    Check("a copy", cudaStreamSynchronize(cudaStreamPerThread));
  }

  Totals Launch(const char* name, KernelCode code, const void* kernel, int64_t begin,
                int64_t end) override {
    const int64_t blocks = (end - begin + kCudaBlock - 1) / kCudaBlock;
    if (blocks > capacity_) {
      cudaFree(partials_);
      partials_ = nullptr;
      capacity_ = 0;
      if (!Check(name, cudaMalloc(&partials_, (blocks + 1) * sizeof(Totals)))) return {};
      capacity_ = blocks;
    }
    code(kernel, begin, end, partials_);
    if (!Check(name, cudaGetLastError())) return {};
    Fold<<<1, kFoldThreads, 0, cudaStreamPerThread>>>(partials_, blocks, partials_ + blocks);
    Check(name, cudaGetLastError());
    Totals totals;
    Check(name, cudaMemcpyAsync(&totals, partials_ + blocks, sizeof totals, cudaMemcpyDeviceToHost,
                                cudaStreamPerThread));
    Check(name, cudaStreamSynchronize(cudaStreamPerThread));
    return totals;
  }

  void SortKeys(const Sorting& sorting) override {
    const int count = static_cast<int>(sorting.count);
    const int64_t floats = WholeGroups(count + 1) * 2;
    size_t work_bytes = 0;
    const auto sort = [&](void* work) {
      return cub::DeviceRadixSort::SortPairs(work, work_bytes, sorting.keys, sort_space_,
                                             sort_space_ + floats / 2, sorting.order, count, 0, 32,
                                             cudaStreamPerThread);
    };
    if (!Check("a sort", sort(nullptr))) return;
    if (const size_t bytes = floats * sizeof(float) + work_bytes; bytes > sort_bytes_) {
      cudaFree(sort_space_);
      sort_space_ = nullptr;
      sort_bytes_ = 0;
      if (!Check("a sort", cudaMalloc(&sort_space_, bytes + bytes / 4))) return;
      sort_bytes_ = bytes + bytes / 4;
    }
    Number<<<BlocksFor(count), kCudaBlock, 0, cudaStreamPerThread>>>(sort_space_ + floats / 2,
                                                                     count);
    if (!Check("a sort", sort(sort_space_ + floats))) return;
    FindStarts<<<BlocksFor(sorting.buckets), kCudaBlock, 0, cudaStreamPerThread>>>(
        sort_space_, count, sorting.starts, sorting.buckets);
    Check("a sort", cudaGetLastError());
    Check("a sort", cudaStreamSynchronize(cudaStreamPerThread));
  }

  bool Check(const char* what, cudaError_t error) {
    if (error == cudaSuccess) return true;
    Fail(absl::InternalError(name() + " failed in " + what + ": " + cudaGetErrorString(error)));
    return false;
  }

  std::string card_;
  Totals* partials_ = nullptr;
  int64_t capacity_ = 0;
  float* sort_space_ = nullptr;  // The sorted keys, the unsorted indices, and CUB's own.
  size_t sort_bytes_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Device>> OpenCudaDevice() {
  int count = 0;  // Left unwritten where there is no driver.
  cudaDeviceProp properties;
  cudaError_t error = cudaGetDeviceCount(&count);
  if (error == cudaSuccess) error = cudaGetDeviceProperties(&properties, 0);
  if (error != cudaSuccess) {
    return absl::NotFoundError(std::string("no usable GPU: ") + cudaGetErrorString(error));
  }
  return std::make_unique<CudaDevice>(properties.name);
}

}  // namespace leeward
