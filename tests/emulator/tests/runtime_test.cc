// When queued work runs, the rules of captures and events, and the switches.
#include <cufft.h>
#include <dlfcn.h>

#include <functional>
#include <thread>
#include <valarray>

#include "tests/emulator/counts.h"
#include "tests/emulator/findings.h"
#include "tests/emulator/tests/planted_kernels.h"
#include "tests/emulator/tests/support.h"
#include "tests/support/files.h"

namespace leeward::emulator::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::ExitedWithCode;

class Runtime : public ::testing::Test {
 protected:
  void Copy(float* to, const float* from) {
    EXPECT_CUDA(cudaMemcpyAsync(to, from, sizeof(float), cudaMemcpyDefault, stream));
  }
  void BeginCapture() {
    EXPECT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  }
  cudaGraph_t EndCapture() {
    cudaGraph_t graph = nullptr;
    EXPECT_CUDA(cudaStreamEndCapture(stream, &graph));
    return graph;
  }
  static cudaGraphExec_t Instantiate(cudaGraph_t graph) {
    cudaGraphExec_t instance = nullptr;
    EXPECT_CUDA(cudaGraphInstantiateWithFlags(&instance, graph, 0));
    EXPECT_CUDA(cudaGraphDestroy(graph));
    return instance;
  }

  cudaStream_t stream = NewStream();
  float* value = Zeros(1);
};

TEST_F(Runtime, AMissingWaitLeavesTheOldValueOnTheHost) {
  float* const result = Pinned(0);
  Fill(stream, value, 1, 5);
  Copy(result, value);
  EXPECT_CUDA(cudaStreamSynchronize(NewStream()));
  EXPECT_EQ(*result, 0);
  EXPECT_CUDA(cudaStreamSynchronize(stream));
  EXPECT_EQ(*result, 5);
}

TEST_F(Runtime, PinnedMemoryIsReadWhenTheCopyRunsAndPageableMemoryAtOnce) {
  float pageable = 1;
  for (float* source : {Pinned(1), &pageable}) {
    Copy(value, source);
    *source = 2;
    EXPECT_THAT(Download(stream, value, 1), ElementsAre(source == &pageable ? 1 : 2));
  }
}

TEST_F(Runtime, AWaitForAnEventRunsNothingAfterIt) {
  float* const result = Pinned(0);
  cudaEvent_t event = NewEvent();
  Fill(stream, result, 1, 1);
  EXPECT_CUDA(cudaEventRecord(event, stream));
  Fill(stream, result, 1, 2);
  EXPECT_CUDA(cudaEventSynchronize(event));
  EXPECT_EQ(*result, 1);
}

TEST_F(Runtime, TheLegacyStreamWaitsOnlyForBlockingStreams) {
  float *const blocking = Pinned(0), *const other = Pinned(0);
  Fill(cudaStreamPerThread, blocking, 1, 1);
  Fill(stream, other, 1, 1);
  EXPECT_CUDA(cudaStreamSynchronize(nullptr));
  EXPECT_EQ(*blocking, 1);
  EXPECT_EQ(*other, 0);
}

TEST_F(Runtime, OnlyCompletedEventsThatKeepTimeHaveAnElapsedTime) {
  cudaEvent_t start = NewEvent(), end = NewEvent(), untimed = NewEvent(cudaEventDisableTiming);
  float milliseconds = -1;
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, start, end), cudaErrorInvalidResourceHandle);
  for (cudaEvent_t event : {start, untimed, end}) EXPECT_CUDA(cudaEventRecord(event, stream));
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, start, end), cudaErrorNotReady);
  EXPECT_EQ(cudaEventQuery(end), cudaErrorNotReady);
  EXPECT_CUDA(cudaEventQuery(end));
  EXPECT_CUDA(cudaEventElapsedTime(&milliseconds, start, end));
  EXPECT_GE(milliseconds, 0);
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, start, untimed), cudaErrorInvalidResourceHandle);
}

TEST_F(Runtime, AGraphRunsOnlyWhenLaunchedAndAnUpdateLeavesEarlierLaunchesAlone) {
  const auto capture = [&](float* source) {
    BeginCapture();
    AddOne(stream, source, value, 1);
    return EndCapture();
  };
  float* const other = Upload(std::vector{10.0f});
  cudaGraphExec_t instance = Instantiate(capture(value));
  EXPECT_THAT(Download(stream, value, 1), ElementsAre(0));
  for (int time = 0; time < 3; ++time) EXPECT_CUDA(cudaGraphLaunch(instance, stream));
  cudaGraphExecUpdateResultInfo outcome;
  EXPECT_CUDA(cudaGraphExecUpdate(instance, capture(other), &outcome));
  EXPECT_THAT(Download(stream, value, 1), ElementsAre(3));
  EXPECT_CUDA(cudaGraphLaunch(instance, stream));
  EXPECT_CUDA(cudaGraphExecDestroy(instance));
  EXPECT_THAT(Download(stream, value, 1), ElementsAre(11));
}

TEST_F(Runtime, AnUpdateNeedsTheSameNodes) {
  BeginCapture();
  Fill(stream, value, 1, 1);
  cudaGraphExec_t instance = Instantiate(EndCapture());
  for (const int memsets : {1, 2}) {
    BeginCapture();
    for (int node = 0; node < memsets; ++node) EXPECT_CUDA(cudaMemsetAsync(value, 0, 4, stream));
    cudaGraphExecUpdateResultInfo outcome;
    EXPECT_EQ(cudaGraphExecUpdate(instance, EndCapture(), &outcome),
              cudaErrorGraphExecUpdateFailure);
    EXPECT_EQ(outcome.result, memsets == 1 ? cudaGraphExecUpdateErrorNodeTypeChanged
                                           : cudaGraphExecUpdateErrorTopologyChanged);
  }
}

TEST_F(Runtime, AWaitOrAnAllocationSpoilsItsThreadsCapture) {
  void* memory = nullptr;
  const std::function<cudaError_t()> calls[] = {
      [&] { return cudaStreamSynchronize(stream); }, [&] { return cudaStreamQuery(stream); },
      [&] { return cudaDeviceSynchronize(); },       [&] { return cudaMalloc(&memory, 4); },
      [&] { return cudaHostAlloc(&memory, 4, 0); },  [&] { return cudaFree(value); }};
  for (const auto& call : calls) {
    BeginCapture();
    EXPECT_EQ(call(), cudaErrorStreamCaptureUnsupported);
    cudaGraph_t graph = nullptr;
    EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
  }
  BeginCapture();
  std::thread([&] { EXPECT_CUDA(cudaMalloc(&memory, 4)); }).join();
  EndCapture();
}

TEST_F(Runtime, OnlyAnExternalEventOfAGraphCanBeWaitedFor) {
  cudaEvent_t inner = NewEvent(), external = NewEvent();
  float* const result = Pinned(0);
  BeginCapture();
  Fill(stream, result, 1, 1);
  EXPECT_CUDA(cudaEventRecord(inner, stream));
  EXPECT_CUDA(cudaEventRecordWithFlags(external, stream, cudaEventRecordExternal));
  EXPECT_CUDA(cudaGraphLaunch(Instantiate(EndCapture()), stream));
  EXPECT_EQ(cudaEventSynchronize(inner), cudaErrorCapturedEvent);
  EXPECT_CUDA(cudaEventSynchronize(external));
  EXPECT_EQ(*result, 1);
}

TEST_F(Runtime, AnEmptyGridIsRefused) {
  Fill(stream, value, 0, 1);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidConfiguration);
  EXPECT_CUDA(cudaGetLastError());
}

TEST_F(Runtime, ThreadsUseTheirOwnStreamsAtOnce) {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      cudaStream_t own = NewStream();
      float* const values = Zeros(1000);
      for (int step = 1; step <= 200; ++step) {
        AddOne(own, values, values, 1000);
        EXPECT_EQ(Download(own, values, 1000).back(), step);
      }
    });
  }
}

TEST_F(Runtime, AGraphCountsAsOneSubmission) {
  const auto now = [] {
    const Counts& counts = GetCounts();
    return std::valarray<int64_t>{counts.waits, counts.submissions, counts.allocations,
                                  counts.frees, counts.bytes_to_host};
  };
  EXPECT_CUDA(cudaDeviceSynchronize());
  const std::valarray before = now();
  float* const result = Pinned(0);
  BeginCapture();
  AddOne(stream, value, value, 1);
  Copy(result, value);
  cudaGraphExec_t instance = Instantiate(EndCapture());
  for (int time = 0; time < 3; ++time) EXPECT_CUDA(cudaGraphLaunch(instance, stream));
  Download(stream, value, 1);
  EXPECT_CUDA(cudaFreeHost(result));
  const std::valarray<int64_t> added = now() - before;
  EXPECT_THAT(std::vector(std::begin(added), std::end(added)), ElementsAre(1, 4, 1, 1, 16));
}

using Switches = FreshProcess;

// Runs `program` in a process that has the variable set.
void ExpectWith(const std::string& name, const std::string& value,
                const std::function<void()>& program) {
  const auto run = [&] {
    setenv(("LEEWARD_EMULATOR_" + name).c_str(), value.c_str(), 1);
    program();
    ExitWithVerdict();
  };
  EXPECT_EXIT(run(), ExitedWithCode(0), "");
}

TEST_F(Switches, TheCardsMemoryRunsOutAndComesBack) {
  ExpectWith("MEMORY_MB", "3", [] {
    void *first = nullptr, *second = nullptr;
    EXPECT_CUDA(cudaMalloc(&first, 2 << 20));
    size_t free_bytes = 0, total_bytes = 0;
    EXPECT_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    EXPECT_EQ(free_bytes, 1 << 20);
    EXPECT_EQ(total_bytes, 3 << 20);
    EXPECT_EQ(cudaMalloc(&second, 2 << 20), cudaErrorMemoryAllocation);
    EXPECT_CUDA(cudaFree(first));
    EXPECT_CUDA(cudaMalloc(&second, 2 << 20));
  });
}

TEST_F(Switches, AMachineMayLackADeviceOrADriver) {
  for (const std::string lacks : {"device", "driver", "new-driver"}) {
    ExpectWith("LACKS", lacks, [&] {
      int count = 0, version = -1;
      EXPECT_EQ(cudaGetDeviceCount(&count),
                lacks == "device" ? cudaErrorNoDevice : cudaErrorInsufficientDriver);
      EXPECT_CUDA(cudaDriverGetVersion(&version));
      EXPECT_EQ(version == 0, lacks == "driver");
      EXPECT_EQ(version < CUDART_VERSION, lacks != "device");
    });
  }
}

TEST_F(Switches, CufftIsTheEmulatorsOwnOrIsMissing) {
  const auto open = [] { return dlopen("libcufft.so.12", RTLD_NOW); };
  ExpectWith("LACKS", "cufft", [&] { EXPECT_EQ(open(), nullptr); });
  EXPECT_EQ(dlsym(open(), "cufftExecC2C"), reinterpret_cast<void*>(&cufftExecC2C));
}

TEST_F(Switches, AnIllegalAddressIsPlantedOnceTheFileExists) {
  ExpectWith("CHECKS", "on", [] {
    const leeward::testing::ScratchFolder folder;
    setenv("LEEWARD_EMULATOR_POISON_FILE", (folder.path() / "poison").c_str(), 1);
    float* const value = Zeros(1);
    Fill(nullptr, value, 1, 1);
    EXPECT_CUDA(cudaDeviceSynchronize());
    folder.Write("poison", "");
    Fill(nullptr, value, 1, 1);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
  });
}

TEST_F(Switches, AnUnknownValueIsRefused) {
  const auto program = [] {
    setenv("LEEWARD_EMULATOR_CHECKS", "no", 1);
    NewStream();
  };
  EXPECT_EXIT(program(), ExitedWithCode(kFindingExitCode),
              "LEEWARD_EMULATOR_CHECKS is \"no\", but must be one of on, off");
}

}  // namespace
}  // namespace leeward::emulator::testing
