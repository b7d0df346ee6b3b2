// The runtime's functions for streams and events.
#include "tests/emulator/counts.h"
#include "tests/emulator/runtime/card.h"

namespace leeward::emulator {
extern "C" {

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return Call(__func__, [&] {
    Require(flags == cudaStreamDefault || flags == cudaStreamNonBlocking);
    *stream = GetCard().CreateStream(flags == cudaStreamDefault);
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return Call(__func__, [&] { GetCard().DestroyStream(stream); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  ++GetCounts().waits;
  return Call(__func__, [&] { GetCard().WaitForStream(stream); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return Call(__func__, [&] { GetCard().QueryStream(stream); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return Call(__func__, [&] {
    Require(flags == cudaEventWaitDefault, cudaErrorInvalidValue,
            "external waits are not emulated");
    GetCard().OrderAfterEvent(stream, event);
  });
}

cudaError_t cudaDeviceSynchronize() {
  ++GetCounts().waits;
  return Call(__func__, [] { GetCard().WaitForAll(); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return Call(__func__, [&] {
    Require((flags & ~(cudaEventBlockingSync | cudaEventDisableTiming)) == 0);
    *event = GetCard().CreateEvent((flags & cudaEventDisableTiming) == 0);
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return Call(__func__, [&] { GetCard().DestroyEvent(event); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return Call(__func__,
              [&] { GetCard().RecordEvent(event, stream, flags == cudaEventRecordExternal); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return Call(__func__, [&] { GetCard().RecordEvent(event, stream, false); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  ++GetCounts().waits;
  return Call(__func__, [&] { GetCard().WaitForEvent(event); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return Call(__func__, [&] { GetCard().QueryEvent(event); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return Call(__func__, [&] { *milliseconds = GetCard().MillisecondsBetween(start, end); });
}

}  // extern "C"
}  // namespace leeward::emulator
