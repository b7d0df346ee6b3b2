// The functions that nvcc's host code calls to register and launch kernels.
#include <algorithm>
#include <cstring>
#include <filesystem>

#include "tests/emulator/counts.h"
#include "tests/emulator/findings.h"
#include "tests/emulator/machine/launch.h"
#include "tests/emulator/ptx/fatbin.h"
#include "tests/emulator/ptx/module.h"
#include "tests/emulator/runtime/card.h"
#include "tests/emulator/runtime/limits.h"
#include "tests/emulator/settings.h"

namespace leeward::emulator {
namespace {

constexpr size_t kMostParameterBytes = 32764;

struct Object {
  const void* fatbin;
  std::unique_ptr<Module> module;
};

struct Kernel {
  Object* object = nullptr;
  std::string name;
  const Program* program = nullptr;
  size_t most_shared_bytes = kSharedBytes;
};

// By the addresses of their stubs on the host.
struct Registry {
  std::mutex mutex;
  std::map<const void*, Kernel> kernels;
};

void AtExit() {
  if (!GetSettings().counts_file.empty()) WriteCounts(GetSettings().counts_file);
  StopIfAnyFinding();
}

// It is made before main, so AtExit comes after the program's own statics have gone.
Registry& GetRegistry() {
  static Registry* const registry = [] {
    std::atexit(AtExit);
    return new Registry;
  }();
  return *registry;
}

Kernel& Decoded(const void* stub) {
  Registry& registry = GetRegistry();
  const std::lock_guard lock(registry.mutex);
  const auto found = registry.kernels.find(stub);
  Require(found != registry.kernels.end(), cudaErrorInvalidDeviceFunction);
  Kernel& kernel = found->second;
  if (kernel.program == nullptr) {
    Object& object = *kernel.object;
    if (!object.module) object.module = std::make_unique<Module>(ExtractPtx(object.fatbin));
    kernel.program = &object.module->Kernel(kernel.name);
  }
  return kernel;
}

struct Configuration {
  dim3 grid, block;
  size_t shared_bytes;
  cudaStream_t stream;
};
// A stack, since a launch's arguments may be made by another launch.
thread_local std::vector<Configuration> configurations;

void CheckLimits(const Launch& launch, const Kernel& kernel) {
  const Program& program = *launch.program;
  const auto require = [&](bool condition, cudaError_t error, const char* problem) {
    if (!condition) throw Refusal{error, program.name + problem};
  };
  require(Volume(launch.grid) > 0 && launch.grid[0] <= INT32_MAX && launch.grid[1] <= kMostRows &&
              launch.grid[2] <= kMostRows,
          cudaErrorInvalidConfiguration, " has an empty grid, or too large a one");
  require(Volume(launch.block) > 0 && Volume(launch.block) <= kMostThreads &&
              launch.block[2] <= kDeepestBlock,
          cudaErrorInvalidConfiguration, " has an empty block, or too large a one");
  require(Volume(launch.block) <= program.most_threads, cudaErrorInvalidValue,
          " has more threads than its launch bounds");
  require(program.shared_bytes + launch.dynamic_shared_bytes <= kernel.most_shared_bytes,
          cudaErrorInvalidValue, " has too much shared memory");
  require(program.parameter_bytes <= kMostParameterBytes, cudaErrorInvalidValue,
          " has too many parameters");
}

void Run(const Launch& launch) {
  const std::string& poison_file = GetSettings().poison_file;
  std::error_code ignored;
  if (!poison_file.empty() && std::filesystem::exists(poison_file, ignored)) {
    Explain("an illegal address is planted in " + launch.program->name);
    throw Fault{Fault::kIllegalAddress};
  }
  RunLaunch(launch);
}

}  // namespace

extern "C" {

void** __cudaRegisterFatBinary(void* fatbin) {
  return reinterpret_cast<void**>(new Object{fatbin});
}
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
// A variable is placed when a kernel names it. The host has no way to reach one.
void __cudaRegisterVar(void**, char*, char*, const char*, int, size_t, int, int) {}

void __cudaRegisterFunction(void** object, const char* stub, char*, const char* name, int, uint3*,
                            uint3*, dim3*, dim3*, int*) {
  Registry& registry = GetRegistry();
  const std::lock_guard lock(registry.mutex);
  registry.kernels[stub] = {reinterpret_cast<Object*>(object), name};
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
  configurations.push_back({grid, block, shared_bytes, stream});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                       cudaStream_t* stream) {
  const Configuration last = configurations.back();
  configurations.pop_back();
  *grid = last.grid;
  *block = last.block;
  *shared_bytes = last.shared_bytes;
  *stream = last.stream;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return Call(__func__, [&] {
    const Kernel& kernel = Decoded(stub);
    Launch launch{
        kernel.program, {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes};
    CheckLimits(launch, kernel);
    launch.parameters.resize(kernel.program->parameter_bytes);
    for (const Program::Parameter& parameter : kernel.program->parameters) {
      std::memcpy(&launch.parameters[parameter.offset], *arguments++, parameter.bytes);
    }
    GetCard().Submit(stream, {Work::Kind::kKernel, [launch = std::move(launch)] { Run(launch); }});
  });
}

cudaError_t __cudaGetKernel(const void** kernel, const void* stub) {
  *kernel = stub;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

// Its attributes only let launches overlap.
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* stub,
                                void** arguments) {
  return cudaLaunchKernel(stub, config->gridDim, config->blockDim, arguments,
                          config->dynamicSmemBytes, config->stream);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* stub) {
  return Call(__func__, [&] {
    const Program& program = *Decoded(stub).program;
    *attributes = {.sharedSizeBytes = program.shared_bytes,
                   .localSizeBytes = program.local_bytes,
                   .maxThreadsPerBlock = static_cast<int>(program.most_threads),
                   .ptxVersion = kArchitecture,
                   .binaryVersion = kArchitecture};
  });
}

cudaError_t cudaFuncSetAttribute(const void* stub, cudaFuncAttribute attribute, int value) {
  return Call(__func__, [&] {
    Kernel& kernel = Decoded(stub);
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return;
    Require(value >= 0 && kernel.program->shared_bytes + value <= kSharedBytesOnRequest);
    kernel.most_shared_bytes = kernel.program->shared_bytes + value;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* stub,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned) {
  return Call(__func__, [&] {
    Require(threads > 0);
    const size_t bytes = std::max<size_t>(1, Decoded(stub).program->shared_bytes + shared_bytes);
    *blocks =
        static_cast<int>(std::min<size_t>(kMostThreads / threads, kSharedBytesOnRequest / bytes));
  });
}

}  // extern "C"
}  // namespace leeward::emulator
