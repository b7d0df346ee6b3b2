// Planted mistakes, each beside a twin that is right.
#include "tests/emulator/findings.h"

#include <csignal>
#include <functional>
#include <numeric>
#include <string>

#include "tests/emulator/tests/planted_kernels.h"
#include "tests/emulator/tests/support.h"

namespace leeward::emulator::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::ExitedWithCode;

class Findings : public FreshProcess {
 protected:
  // `program` is told whether to make its mistake.
  static void ExpectFinding(const std::string& pattern,
                            const std::function<void(cudaStream_t, bool wrong)>& program) {
    const auto run = [&](bool wrong) {
      program(NewStream(), wrong);
      EXPECT_CUDA(cudaDeviceSynchronize());
      ExitWithVerdict();
    };
    EXPECT_EXIT(run(false), ExitedWithCode(0), "^$");
    EXPECT_EXIT(run(true), ExitedWithCode(kFindingExitCode), pattern);
  }
};

TEST_F(Findings, AHostPointerInAKernel) {
  ExpectFinding(
      "a write of what is not a device address in .*FillKernel<float> at planted_kernels.cu:[0-9]+",
      [](cudaStream_t stream, bool wrong) {
        static float on_host;
        Fill(stream, wrong ? &on_host : Pinned(0), 1, 2);
      });
}

TEST_F(Findings, ADevicePointerOnTheHost) {
  const volatile float* const value = Zeros(1);
  EXPECT_EXIT(
      std::exit(static_cast<int>(*value)),
      [](int status) {
        return WIFSIGNALED(status) && (WTERMSIG(status) == SIGSEGV || WTERMSIG(status) == SIGBUS);
      },
      "");
}

TEST_F(Findings, AnOverrunByOneValue) {
  // In a whole warp's run of addresses, and in a part of one.
  for (const int count : {128, 100}) {
    ExpectFinding(
        "a write out of bounds .* 4 bytes at offset " + std::to_string(4 * count - 4),
        [&](cudaStream_t stream, bool wrong) { Fill(stream, Unwritten(count - wrong), count, 1); });
  }
}

TEST_F(Findings, AnUnderrun) {
  ExpectFinding("a read out of bounds .* at offset -4 of 256", [](cudaStream_t stream, bool wrong) {
    AddOne(stream, Zeros(64) - wrong, Unwritten(64), 64);
  });
}

TEST_F(Findings, AnOverrunOfSharedMemory) {
  ExpectFinding("out of bounds of shared memory", [](cudaStream_t stream, bool wrong) {
    Reverse(stream, Zeros(kBlock), kBlock - wrong, true);
  });
}

TEST_F(Findings, AnOverrunByACopy) {
  ExpectFinding("a read out of bounds in a copy to the host",
                [](cudaStream_t stream, bool wrong) { Download(stream, Zeros(8), 8 + wrong); });
}

TEST_F(Findings, AMisalignedAddress) {
  ExpectFinding("a write that is misaligned", [](cudaStream_t stream, bool wrong) {
    Fill(stream, reinterpret_cast<float*>(Unwritten<uint8_t>(16) + (wrong ? 2 : 4)), 1, 1);
  });
}

TEST_F(Findings, AUseAfterFree) {
  ExpectFinding("a write after free", [](cudaStream_t stream, bool wrong) {
    float* const values = Unwritten(64);
    if (!wrong) Fill(stream, values, 64, 1);
    EXPECT_CUDA(cudaFreeAsync(values, stream));
    Unwritten(64);
    if (wrong) Fill(stream, values, 64, 1);
  });
}

TEST_F(Findings, ASecondFree) {
  ExpectFinding("a free of what is not allocated", [](cudaStream_t, bool wrong) {
    float* const values = Unwritten(1);
    for (int time = 0; time <= int{wrong}; ++time) EXPECT_CUDA(cudaFree(values));
  });
}

TEST_F(Findings, AUseBeforeAnotherStreamsAllocation) {
  ExpectFinding("a write before another stream has allocated it",
                [](cudaStream_t stream, bool wrong) {
                  cudaStream_t other = NewStream();
                  void* values = nullptr;
                  EXPECT_CUDA(cudaMallocAsync(&values, 4, other));
                  if (!wrong) {
                    EXPECT_CUDA(cudaStreamSynchronize(other));
                  }
                  Fill(stream, static_cast<float*>(values), 1, 1);
                  EXPECT_CUDA(cudaStreamSynchronize(stream));
                });
}

TEST_F(Findings, AReadOfUnwrittenMemory) {
  ExpectFinding("a read of unwritten memory .* thread 63 of block 1",
                [](cudaStream_t stream, bool wrong) {
                  float* const values = Unwritten(128);
                  Fill(stream, values, 128 - wrong, 1);
                  AddOne(stream, values, values, 128);
                });
}

TEST_F(Findings, AnUnwrittenByteThatIsCopiedOnAndThenToTheHost) {
  ExpectFinding("a read of unwritten memory in a copy to the host .* at offset 7",
                [](cudaStream_t stream, bool wrong) {
                  auto *const first = Unwritten<uint8_t>(8), *const second = Zeros<uint8_t>(8);
                  FillBytes(stream, first, 8 - wrong);
                  EXPECT_CUDA(cudaMemcpyAsync(second, first, 8, cudaMemcpyDeviceToDevice, stream));
                  EXPECT_THAT(Download(stream, second, 8), Each(1));
                });
}

TEST_F(Findings, ARaceOnACounter) {
  ExpectFinding("a race .* in .*CountKernel", [](cudaStream_t stream, bool wrong) {
    int* const counter = Zeros<int>(1);
    Count(stream, counter, 1000, !wrong);
    EXPECT_THAT(Download(stream, counter, 1), ElementsAre(1000));
  });
}

TEST_F(Findings, ARaceBetweenBlocks) {
  ExpectFinding("a race \\(read after write\\) .* of block 1", [](cudaStream_t stream, bool wrong) {
    float* const values = Zeros(size_t{4} * kBlock);
    AddOne(stream, values, values + (wrong ? kBlock : 2 * kBlock), 2 * kBlock);
  });
}

TEST_F(Findings, OneStrayLaneOfAGather) {
  // Of 100 values the first 40 are being written, and the last never was. Most read their own.
  const std::pair<int, std::string> strays[] = {{3, "a race \\(write after read\\)"},
                                                {99, "a read of unwritten memory"},
                                                {100, "a read out of bounds"},
                                                {1 << 30, "a read out of bounds"}};
  for (const auto& stray : strays) {
    ExpectFinding(stray.second, [&](cudaStream_t stream, bool wrong) {
      float* const values = Unwritten(100);
      std::vector<int> order(40);
      std::iota(order.begin(), order.end(), 0);
      order[9] = wrong ? stray.first : 70;
      Fill(stream, values, 99, 1);
      Gather(stream, values, Upload(order), values, 40);
    });
  }
}

TEST_F(Findings, ARaceWithinAWarp) {
  ExpectFinding("a race \\(write after read\\)", [](cudaStream_t stream, bool wrong) {
    float* const values = Upload(std::vector(32, 4.0f));
    DivideByFirst(stream, values, !wrong);
    EXPECT_THAT(Download(stream, values, 32), Each(1));
  });
}

TEST_F(Findings, AMissingBarrier) {
  ExpectFinding("a race .* of shared memory", [](cudaStream_t stream, bool wrong) {
    float* const values = Zeros(kBlock);
    Fill(stream, values, 1, 7);
    Reverse(stream, values, kBlock, !wrong);
    EXPECT_EQ(Download(stream, values, kBlock).back(), 7);
  });
}

TEST_F(Findings, AMissingFence) {
  ExpectFinding("a race \\(read after write\\) in .*SumBlocksKernel",
                [](cudaStream_t stream, bool wrong) {
                  float* const partials = Unwritten(11);
                  SumBlocks(stream, partials, Zeros<int>(1), 10, !wrong);
                  EXPECT_THAT(Download(stream, partials + 10, 1), ElementsAre(45));
                });
}

TEST_F(Findings, AMissingWaitForAnotherStream) {
  ExpectFinding("a read of unwritten memory", [](cudaStream_t stream, bool wrong) {
    cudaStream_t other = NewStream();
    cudaEvent_t filled = NewEvent();
    float* const values = Unwritten(1);
    Fill(other, values, 1, 5);
    EXPECT_CUDA(cudaEventRecord(filled, other));
    if (!wrong) {
      EXPECT_CUDA(cudaStreamWaitEvent(stream, filled, 0));
    }
    AddOne(stream, values, values, 1);
    EXPECT_THAT(Download(stream, values, 1), ElementsAre(6));
  });
}

TEST_F(Findings, AnInstructionThatIsNotEmulated) {
  EXPECT_EXIT(ReadClock(NewStream(), Zeros<int>(1)), ExitedWithCode(kFindingExitCode),
              "the instruction \"mov.u.* %clock.*\" is not emulated, in .*ReadClockKernel");
}

TEST_F(Findings, WhenAskedToGoOnEachIsToldOnceAndTheProgramStillFails) {
  const auto program = [] {
    setenv("LEEWARD_EMULATOR_ON_FINDING", "continue", 1);
    AddOne(nullptr, Unwritten(64), Unwritten(60), 64);
    EXPECT_CUDA(cudaDeviceSynchronize());
    ExitWithVerdict();
  };
  EXPECT_EXIT(
      program(), ExitedWithCode(kFindingExitCode),
      "^[^\n]*unwritten[^\n]*\n[^\n]*out of bounds[^\n]*\nemulator: 2 distinct findings\n$");
}

TEST_F(Findings, WithChecksOffBlocksShareTheCoresAndAddressesAreStillChecked) {
  const auto program = [] {
    setenv("LEEWARD_EMULATOR_CHECKS", "off", 1);
    int* const counter = Zeros<int>(1);
    Count(nullptr, counter, 1 << 20, true);
    AddOne(nullptr, Unwritten(64), Unwritten(64), 64);
    if (Download(nullptr, counter, 1)[0] == 1 << 20) Fill(nullptr, Unwritten(1 << 16), 1 << 17, 1);
    cudaDeviceSynchronize();
  };
  EXPECT_EXIT(program(), ExitedWithCode(kFindingExitCode), "^emulator: a write out of bounds");
}

TEST_F(Findings, AsOnACardAnIllegalAddressFailsTheNextWaitAndAllThatFollows) {
  const auto program = [] {
    setenv("LEEWARD_EMULATOR_ON_FINDING", "fault", 1);
    cudaStream_t stream = NewStream(), other = NewStream();
    Fill(stream, nullptr, 1, 1);
    EXPECT_CUDA(cudaGetLastError());
    EXPECT_EQ(cudaStreamSynchronize(stream), cudaErrorIllegalAddress);
    EXPECT_EQ(cudaGetLastError(), cudaErrorIllegalAddress);
    EXPECT_EQ(cudaStreamSynchronize(other), cudaErrorIllegalAddress);
    void* memory = nullptr;
    EXPECT_EQ(cudaMalloc(&memory, 4), cudaErrorIllegalAddress);
    ExitWithVerdict();
  };
  EXPECT_EXIT(program(), ExitedWithCode(0), "not a device address");
}

}  // namespace
}  // namespace leeward::emulator::testing
