// The runtime's functions that describe the card and its driver.
#include <map>

#include "tests/emulator/findings.h"
#include "tests/emulator/machine/program.h"
#include "tests/emulator/runtime/call.h"
#include "tests/emulator/runtime/limits.h"
#include "tests/emulator/settings.h"

namespace leeward::emulator {
namespace {

constexpr int kOldDriverVersion = 11040;

int AttributeOf(cudaDeviceAttr attribute) {
  const std::map<cudaDeviceAttr, int> values = {
      {cudaDevAttrComputeCapabilityMajor, kArchitecture / 10},
      {cudaDevAttrComputeCapabilityMinor, kArchitecture % 10},
      {cudaDevAttrMultiProcessorCount, kMultiprocessors},
      {cudaDevAttrWarpSize, kLanes},
      {cudaDevAttrMaxThreadsPerBlock, kMostThreads},
      {cudaDevAttrMaxThreadsPerMultiProcessor, kMostThreads},
      {cudaDevAttrMaxGridDimX, INT32_MAX},
      {cudaDevAttrMaxSharedMemoryPerBlock, kSharedBytes},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, kSharedBytesOnRequest},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, kSharedBytesOnRequest},
      {cudaDevAttrMemoryPoolsSupported, 1},
      {cudaDevAttrUnifiedAddressing, 1},
      {cudaDevAttrCanMapHostMemory, 1},
      // It has no clock, bus or cache to tell of.
      {cudaDevAttrClockRate, 0},
      {cudaDevAttrMemoryClockRate, 0},
      {cudaDevAttrGlobalMemoryBusWidth, 0},
      {cudaDevAttrL2CacheSize, 0},
  };
  const auto found = values.find(attribute);
  if (found == values.end())
    Stop("device attribute " + std::to_string(attribute) + " is not emulated");
  return found->second;
}

}  // namespace

extern "C" {

cudaError_t cudaDriverGetVersion(int* version) {
  const Settings::Lacks lacks = GetSettings().lacks;
  *version = lacks == Settings::Lacks::kDriver      ? 0
             : lacks == Settings::Lacks::kNewDriver ? kOldDriverVersion
                                                    : CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  return Call(__func__, [&] { *count = 1; });
}

cudaError_t cudaGetDevice(int* device) {
  return Call(__func__, [&] { *device = 0; });
}

cudaError_t cudaSetDevice(int device) {
  return Call(__func__, [&] { Require(device == 0, cudaErrorInvalidDevice); });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return Call(__func__, [&] {
    Require(device == 0, cudaErrorInvalidDevice);
    *value = AttributeOf(attribute);
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return Call(__func__, [&] {
    Require(device == 0, cudaErrorInvalidDevice);
    *properties = {.name = "Emulator"};
    properties->totalGlobalMem = GetSettings().memory_bytes;
    properties->major = kArchitecture / 10;
    properties->minor = kArchitecture % 10;
    properties->multiProcessorCount = kMultiprocessors;
    properties->warpSize = kLanes;
    properties->maxThreadsPerBlock = properties->maxThreadsPerMultiProcessor = kMostThreads;
    properties->sharedMemPerBlock = kSharedBytes;
    properties->sharedMemPerBlockOptin = kSharedBytesOnRequest;
    properties->memoryPoolsSupported = properties->unifiedAddressing =
        properties->canMapHostMemory = 1;
  });
}

}  // extern "C"
}  // namespace leeward::emulator
