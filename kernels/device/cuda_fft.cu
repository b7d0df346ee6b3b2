// cuFFT is loaded at run time: a linked one would keep the server from starting where it is
// missing.
#include <cuda_runtime.h>
#include <cufft.h>
#include <dlfcn.h>

#include <string>

#include "kernels/device/fft.h"

namespace leeward {
namespace {

struct Cufft {
  Cufft() {
    void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) return;
    plan = reinterpret_cast<decltype(plan)>(dlsym(library, "cufftPlanMany"));
    set_stream = reinterpret_cast<decltype(set_stream)>(dlsym(library, "cufftSetStream"));
    execute = reinterpret_cast<decltype(execute)>(dlsym(library, "cufftExecC2C"));
    destroy = reinterpret_cast<decltype(destroy)>(dlsym(library, "cufftDestroy"));
  }
  bool loaded() const { return plan && set_stream && execute && destroy; }

  std::string name = "libcufft.so." + std::to_string(CUFFT_VER_MAJOR);
  decltype(&cufftPlanMany) plan = nullptr;
  decltype(&cufftSetStream) set_stream = nullptr;
  decltype(&cufftExecC2C) execute = nullptr;
  decltype(&cufftDestroy) destroy = nullptr;
};

const Cufft& Library() {
  static const Cufft library;
  return library;
}

absl::Status Check(const char* what, int error) {
  if (error == 0) return absl::OkStatus();
  return absl::InternalError(std::string("cuFFT failed in ") + what + ", with error " +
                             std::to_string(error));
}

class CudaFft final : public DeviceFft {
 public:
  CudaFft(Device& device, cufftHandle plan) : device_(device), plan_(plan) {}
  ~CudaFft() override {
    device_.Wait();
    Library().destroy(plan_);
  }

  absl::Status Invert(Buffer<float>& squares) override {
    auto* const values = reinterpret_cast<cufftComplex*>(squares.view().At(0, 1));
    device_.Call("ocean.transform", Execute, Transform{this, values});
    return status_;
  }

 private:
  struct Transform {
    CudaFft* fft;
    cufftComplex* values;
  };

  static int Execute(const void* arguments, const Dispatch& dispatch) {
    const auto [fft, values] = *static_cast<const Transform*>(arguments);
    const auto stream = static_cast<cudaStream_t>(dispatch.stream);
    fft->status_.Update(Check("choosing a stream", Library().set_stream(fft->plan_, stream)));
    fft->status_.Update(
        Check("a transform", Library().execute(fft->plan_, values, values, CUFFT_INVERSE)));
    return fft->status_.ok() ? cudaSuccess : cudaErrorUnknown;
  }

  Device& device_;
  cufftHandle plan_;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<DeviceFft>> PlanCudaFft(Device& device, int side, int squares) {
  if (!Library().loaded()) return absl::NotFoundError(Library().name + " cannot be loaded");
  cufftHandle plan = 0;
  int sides[] = {side, side};
  const absl::Status status = Check("planning", Library().plan(&plan, 2, sides, nullptr, 1, 0,
                                                               nullptr, 1, 0, CUFFT_C2C, squares));
  if (!status.ok()) return status;
  return std::make_unique<CudaFft>(device, plan);
}

}  // namespace leeward
