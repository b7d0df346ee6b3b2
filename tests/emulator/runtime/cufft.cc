// cuFFT's complex transforms, done by FFTW. The program exports them, and the linker sends its
// calls of dlopen here, so that it finds itself when it looks for cuFFT.
#include <cufft.h>
#include <dlfcn.h>
#include <fftw3.h>

#include <functional>
#include <numeric>
#include <string_view>

#include "tests/emulator/findings.h"
#include "tests/emulator/runtime/card.h"
#include "tests/emulator/runtime/ranges.h"
#include "tests/emulator/settings.h"

namespace leeward::emulator {
namespace {

struct Plan {
  std::vector<int> sides;
  int batch = 0;
  cudaStream_t stream = nullptr;
};

struct Plans {
  std::mutex mutex;
  std::vector<std::shared_ptr<Plan>> by_handle = {nullptr};
};

Plans& GetPlans() {
  static auto* const plans = new Plans;
  return *plans;
}

std::shared_ptr<Plan> PlanOf(cufftHandle handle) {
  Plans& plans = GetPlans();
  const std::lock_guard lock(plans.mutex);
  return static_cast<size_t>(handle) < plans.by_handle.size() ? plans.by_handle[handle] : nullptr;
}

void Transform(const std::weak_ptr<Plan>& weak_plan, void* input, void* output, int sign) {
  const std::shared_ptr<Plan> plan = weak_plan.lock();
  if (plan == nullptr) {
    Report("a use of a destroyed plan", "a transform");
    return;
  }
  const int values = std::reduce(plan->sides.begin(), plan->sides.end(), 1, std::multiplies());
  const size_t bytes = sizeof(cufftComplex) * values * plan->batch;
  const Range source(input, bytes, "a read", "a transform");
  const Range target(output, bytes, "a write", "a transform");
  if (source.data() == nullptr || target.data() == nullptr) return;
  source.CheckWritten();
  target.MarkWritten();
  fftwf_plan transform = fftwf_plan_many_dft(
      static_cast<int>(plan->sides.size()), plan->sides.data(), plan->batch,
      reinterpret_cast<fftwf_complex*>(source.data()), nullptr, 1, values,
      reinterpret_cast<fftwf_complex*>(target.data()), nullptr, 1, values, sign, FFTW_ESTIMATE);
  fftwf_execute(transform);
  fftwf_destroy_plan(transform);
}

}  // namespace

extern "C" {

void* __real_dlopen(const char* path, int flags);

void* __wrap_dlopen(const char* path, int flags) {
  if (path == nullptr || std::string_view(path).find("libcufft.so") == std::string_view::npos) {
    return __real_dlopen(path, flags);
  }
  const bool missing = GetSettings().lacks == Settings::Lacks::kCufft;
  return __real_dlopen(missing ? "/nonexistent/libcufft.so" : nullptr, flags);
}

[[gnu::visibility("default")]] cufftResult cufftPlanMany(cufftHandle* handle, int rank, int* sides,
                                                         int* input_layout, int, int,
                                                         int* output_layout, int, int,
                                                         cufftType type, int batch) {
  if (type != CUFFT_C2C || input_layout != nullptr || output_layout != nullptr) {
    Stop("only cuFFT's complex transforms of packed floats are emulated");
  }
  if (rank < 1 || rank > 3 || batch < 1) return CUFFT_INVALID_SIZE;
  // A real plan allocates its work area.
  if (Call(__func__, [] { GetCard().RefuseDuringCapture(); }) != cudaSuccess)
    return CUFFT_INTERNAL_ERROR;
  Plans& plans = GetPlans();
  const std::lock_guard lock(plans.mutex);
  *handle = static_cast<cufftHandle>(plans.by_handle.size());
  plans.by_handle.push_back(std::make_shared<Plan>(Plan{{sides, sides + rank}, batch}));
  return CUFFT_SUCCESS;
}

[[gnu::visibility("default")]] cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
  const std::shared_ptr<Plan> plan = PlanOf(handle);
  if (plan == nullptr) return CUFFT_INVALID_PLAN;
  plan->stream = stream;
  return CUFFT_SUCCESS;
}

[[gnu::visibility("default")]] cufftResult cufftExecC2C(cufftHandle handle, cufftComplex* input,
                                                        cufftComplex* output, int sign) {
  const std::shared_ptr<Plan> plan = PlanOf(handle);
  if (plan == nullptr) return CUFFT_INVALID_PLAN;
  const cudaError_t error = Call(__func__, [&] {
    GetCard().Submit(plan->stream, {Work::Kind::kKernel, [=, weak_plan = std::weak_ptr(plan)] {
                                      Transform(weak_plan, input, output, sign);
                                    }});
  });
  return error == cudaSuccess ? CUFFT_SUCCESS : CUFFT_EXEC_FAILED;
}

// A real plan frees its work area with cudaFree, which waits.
[[gnu::visibility("default")]] cufftResult cufftDestroy(cufftHandle handle) {
  if (PlanOf(handle) == nullptr) return CUFFT_INVALID_PLAN;
  const cudaError_t error = Call(__func__, [&] {
    GetCard().AfterAll([&] {
      const std::lock_guard lock(GetPlans().mutex);
      GetPlans().by_handle[handle].reset();
    });
  });
  return error == cudaSuccess ? CUFFT_SUCCESS : CUFFT_INTERNAL_ERROR;
}

}  // extern "C"
}  // namespace leeward::emulator
