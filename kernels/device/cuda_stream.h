// One CUDA stream, with its memory and its clock. Every wait, submission and allocation is counted
// here.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/device/cuda_step.h"

namespace leeward {

// After a failure, its calls do nothing but free.
class CudaStream {
 public:
  // Seconds by name, from one run of a graph.
  using Profile = std::map<std::string_view, double>;

  // The time between two events. With a name it is that name's, and is entered in the profile, if
  // any. With none it is shared out as the profile's is.
  struct Interval {
    const char* name;
    std::shared_ptr<Profile> profile;
    cudaEvent_t begin, end;
  };

  CudaStream();
  CudaStream(const CudaStream&) = delete;
  CudaStream& operator=(const CudaStream&) = delete;
  ~CudaStream();

  cudaStream_t handle() const { return stream_; }
  // Empty, or the first failure, such as "wind.merge: out of memory".
  const std::string& failure() const { return failure_; }
  bool ok() const { return failure_.empty(); }
  bool Check(const char* what, int error);

  // From the driver's pool, in the stream's order. Null if there is not enough, which is no
  // failure.
  void* Allocate(size_t bytes);
  void Free(void* data);
  // Of that memory, or of the staging.
  int64_t frees() const { return frees_; }

  // Pinned memory, which is the caller's until the next wait. Null if too little is left: wait,
  // and it will have grown, up to kMostStagedBytes.
  static constexpr size_t kMostStagedBytes = 32 << 20;
  char* Stage(size_t bytes);

  // Counts `submit`, which makes one submission and returns CUDA's error.
  void Submit(const char* what, const std::function<int()>& submit);
  static void CountBytesToHost(size_t bytes);

  // Records an event, which may be in a graph that runs once.
  cudaEvent_t Mark(bool in_graph = false);
  void Time(Interval interval) { intervals_.push_back(std::move(interval)); }
  size_t marks() const { return marks_; }

  // Sleeps until the stream is empty, then tells `timed` of each name's seconds. What was staged
  // can be read until the next Stage.
  void Wait(const std::function<void(std::string_view, double)>& timed);

 private:
  void FreeStaging();

  cudaStream_t stream_ = nullptr;
  cudaEvent_t finished_ = nullptr;
  std::string failure_;
  const char* last_submitted_ = "its start";

  int64_t frees_ = 0;
  char* staging_ = nullptr;
  size_t staging_bytes_ = 0, staged_bytes_ = 0, wanted_bytes_ = 0;

  std::vector<cudaEvent_t> events_;
  size_t marks_ = 0;
  std::vector<Interval> intervals_;
};

}  // namespace leeward
