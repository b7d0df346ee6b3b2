#include <algorithm>
#include <atomic>

#include "kernels/device/cuda_stream.h"
#include "kernels/device/device.h"

namespace leeward {
namespace {

constexpr size_t kLeastStagedBytes = 1 << 20;

std::atomic<int64_t> waits, submissions, allocations, bytes_to_host;

}  // namespace

GpuCalls CountGpuCalls() { return {waits, submissions, allocations, bytes_to_host}; }

CudaStream::CudaStream() {
  Check("making a stream", cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
  Check("making an event",
        cudaEventCreateWithFlags(&finished_, cudaEventBlockingSync | cudaEventDisableTiming));
}

CudaStream::~CudaStream() {
  Wait([](std::string_view, double) {});
  for (const cudaEvent_t event : events_) cudaEventDestroy(event);
  if (finished_ != nullptr) cudaEventDestroy(finished_);
  FreeStaging();
  if (stream_ != nullptr) cudaStreamDestroy(stream_);
  cudaGetLastError();
}

bool CudaStream::Check(const char* what, int error) {
  if (error == cudaSuccess) return ok();
  cudaGetLastError();  // Or the next launch on this thread would report it.
  if (ok()) failure_ = std::string(what) + ": " + cudaGetErrorString(cudaError_t(error));
  return false;
}

void* CudaStream::Allocate(size_t bytes) {
  if (!ok()) return nullptr;
  ++allocations;
  void* data = nullptr;
  const cudaError_t error = cudaMallocAsync(&data, bytes, stream_);
  if (error != cudaErrorMemoryAllocation) return Check("allocating", error) ? data : nullptr;
  cudaGetLastError();
  return nullptr;
}

void CudaStream::Free(void* data) {
  if (data == nullptr) return;
  ++allocations;
  ++frees_;
  Check("freeing", cudaFreeAsync(data, stream_));
}

void CudaStream::FreeStaging() {
  if (staging_ == nullptr) return;
  ++allocations;
  ++frees_;
  Check("freeing pinned memory", cudaFreeHost(std::exchange(staging_, nullptr)));
}

char* CudaStream::Stage(size_t bytes) {
  bytes = (bytes + 63) / 64 * 64;
  if (staged_bytes_ + bytes > staging_bytes_)
    wanted_bytes_ = std::clamp(2 * (staged_bytes_ + bytes), kLeastStagedBytes, kMostStagedBytes);
  if (ok() && staged_bytes_ == 0 && wanted_bytes_ > staging_bytes_) {
    FreeStaging();
    ++allocations;
    void* data = nullptr;
    Check("pinning memory", cudaHostAlloc(&data, wanted_bytes_, cudaHostAllocDefault));
    staging_ = static_cast<char*>(data);
    staging_bytes_ = wanted_bytes_;
  }
  if (!ok() || staged_bytes_ + bytes > staging_bytes_) return nullptr;
  return staging_ + std::exchange(staged_bytes_, staged_bytes_ + bytes);
}

void CudaStream::Submit(const char* what, const std::function<int()>& submit) {
  if (!ok()) return;
  ++submissions;
  last_submitted_ = what;
  Check(what, submit());
}

void CudaStream::CountBytesToHost(size_t bytes) { bytes_to_host += static_cast<int64_t>(bytes); }

cudaEvent_t CudaStream::Mark(bool in_graph) {
  if (marks_ == events_.size()) {
    cudaEvent_t event = nullptr;
    if (!ok() || !Check("making an event", cudaEventCreateWithFlags(&event, cudaEventDefault)))
      return nullptr;
    events_.push_back(event);
  }
  const cudaEvent_t event = events_[marks_++];
  Check("recording an event",
        in_graph ? cudaEventRecordWithFlags(event, stream_, cudaEventRecordExternal)
                 : cudaEventRecord(event, stream_));
  return event;
}

void CudaStream::Wait(const std::function<void(std::string_view, double)>& timed) {
  ++waits;
  cudaError_t error = cudaEventRecord(finished_, stream_);
  if (error == cudaSuccess) error = cudaEventSynchronize(finished_);
  if (error != cudaSuccess) Check((std::string("or before ") + last_submitted_).c_str(), error);
  for (const auto& [name, profile, begin, end] : intervals_) {
    float milliseconds = 0;
    if (!ok() || !Check("reading the clock", cudaEventElapsedTime(&milliseconds, begin, end)))
      break;
    const double seconds = milliseconds / 1e3;
    if (name != nullptr) {
      timed(name, seconds);
      if (profile) (*profile)[name] += seconds;
      continue;
    }
    double whole_s = 1e-12;
    for (const auto& part : *profile) whole_s += part.second;
    for (const auto& [part, part_s] : *profile) timed(part, seconds * part_s / whole_s);
  }
  intervals_.clear();
  marks_ = staged_bytes_ = 0;
}

}  // namespace leeward
