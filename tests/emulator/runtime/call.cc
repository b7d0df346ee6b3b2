#include "tests/emulator/runtime/call.h"

#include <atomic>
#include <utility>

#include "tests/emulator/findings.h"
#include "tests/emulator/settings.h"

namespace leeward::emulator {
namespace {

std::atomic<cudaError_t> poison = cudaSuccess;
thread_local cudaError_t last_error = cudaSuccess;

struct ErrorText {
  cudaError_t error;
  const char *name, *meaning;
};

#define LW_ERROR(error, meaning) {error, #error, meaning}
constexpr ErrorText kErrorTexts[] = {
    LW_ERROR(cudaSuccess, "no error"),
    LW_ERROR(cudaErrorInvalidValue, "invalid argument"),
    LW_ERROR(cudaErrorMemoryAllocation, "out of memory"),
    LW_ERROR(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    LW_ERROR(cudaErrorInvalidSymbol, "invalid device symbol"),
    LW_ERROR(cudaErrorInsufficientDriver,
             "CUDA driver version is insufficient for CUDA runtime version"),
    LW_ERROR(cudaErrorInvalidDeviceFunction, "invalid device function"),
    LW_ERROR(cudaErrorNoDevice, "no CUDA-capable device is detected"),
    LW_ERROR(cudaErrorInvalidDevice, "invalid device ordinal"),
    LW_ERROR(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    LW_ERROR(cudaErrorIllegalState, "the operation cannot be performed in the present state"),
    LW_ERROR(cudaErrorNotReady, "device not ready"),
    LW_ERROR(cudaErrorIllegalAddress, "an illegal memory access was encountered"),
    LW_ERROR(cudaErrorMisalignedAddress, "misaligned address"),
    LW_ERROR(cudaErrorLaunchFailure, "unspecified launch failure"),
    LW_ERROR(cudaErrorStreamCaptureUnsupported, "operation not permitted when stream is capturing"),
    LW_ERROR(cudaErrorStreamCaptureInvalidated,
             "operation failed due to a previous error during capture"),
    LW_ERROR(cudaErrorStreamCaptureIsolation,
             "dependency created on uncaptured work in another stream"),
    LW_ERROR(cudaErrorStreamCaptureImplicit,
             "the legacy stream would depend on a capturing stream"),
    LW_ERROR(cudaErrorCapturedEvent, "the event was last recorded in a capturing stream"),
    LW_ERROR(cudaErrorStreamCaptureWrongThread, "the capture was begun by another thread"),
    LW_ERROR(cudaErrorGraphExecUpdateFailure, "the graph cannot be updated"),
};
#undef LW_ERROR

ErrorText TextOf(cudaError_t error) {
  for (const ErrorText& text : kErrorTexts) {
    if (text.error == error) return text;
  }
  return {error, "unrecognized error code", "unrecognized error code"};
}

}  // namespace

void Poison(cudaError_t error) {
  cudaError_t none = cudaSuccess;
  poison.compare_exchange_strong(none, error);
}

cudaError_t LastingError() {
  const Settings::Lacks lacks = GetSettings().lacks;
  if (lacks == Settings::Lacks::kDevice) return cudaErrorNoDevice;
  if (lacks == Settings::Lacks::kDriver || lacks == Settings::Lacks::kNewDriver) {
    return cudaErrorInsufficientDriver;
  }
  return poison;
}

cudaError_t Refuse(const char* function, const Refusal& refusal) {
  if (!refusal.reason.empty()) {
    Explain(std::string(function) + " gives " + TextOf(refusal.error).name + ": " + refusal.reason);
  }
  if (refusal.error != cudaErrorNotReady) last_error = refusal.error;
  return refusal.error;
}

extern "C" {

cudaError_t cudaPeekAtLastError() {
  return LastingError() != cudaSuccess ? LastingError() : last_error;
}

cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  last_error = cudaSuccess;
  return error;
}

const char* cudaGetErrorName(cudaError_t error) { return TextOf(error).name; }
const char* cudaGetErrorString(cudaError_t error) { return TextOf(error).meaning; }

}  // extern "C"
}  // namespace leeward::emulator
