// What every device promises. It is built for the host's devices, and again for the emulator.
#include <numeric>

#include "kernels/device/sequence.h"
#include "kernels/device/sort.h"
#include "kernels/math/random.h"
#include "tests/emulator/counts.h"
#include "tests/kernels/device/test_kernels.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

using Open = std::unique_ptr<Device> (*)();

template <class T>
std::vector<T> All(const Buffer<T>& buffer) {
  std::vector<T> values(buffer.size());
  buffer.Read(0, values);
  return values;
}

std::vector<float> Sawtooth(int64_t count) {
  std::vector<float> values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = static_cast<float>(i % 101);
  return values;
}

class QueueTest : public ::testing::TestWithParam<Open> {
 protected:
  void TearDown() override { EXPECT_OK(device->status()); }

  const std::unique_ptr<Device> device = GetParam()();
};

// The largest gives a GPU's threads several items each.
TEST_P(QueueTest, TotalsAreExactAtAnySize) {
  for (const int64_t count : {32, 128, 160, 32 * 1001, device->is_gpu() ? 2'200'000 : 64'000}) {
    const std::vector<float> values = Sawtooth(count);
    Buffer<float> from(*device, values), to(*device, count);
    const Totals totals =
        device->Reduce("test", count, ShiftAndAdd{1, from.const_view(), to.view()});
    EXPECT_EQ(totals.peak, std::ranges::max(values) + 1);
    EXPECT_EQ(totals.gained, std::accumulate(values.begin(), values.end(), 0.0) + count);
    EXPECT_EQ(totals.lost, count);
  }
}

TEST_P(QueueTest, PendingTotalsAddUpOverThousandsOfLaunches) {
  Buffer<float> from(*device, std::vector<float>(32)), to(*device, 32);
  PendingTotals even(*device), odd(*device);
  for (int launch = 0; launch < 2500; ++launch) {
    device->ForEach("test", 32, ShiftAndAdd{1.0f * launch, from.const_view(), to.view()},
                    launch % 2 == 0 ? even : odd);
  }
  EXPECT_EQ(even.Take().peak, 2498);
  EXPECT_EQ(odd.Take().gained, 32.0 * 1250 * 1250);
  EXPECT_EQ(odd.Take().lost, 0);
}

// Small launches share a block, and large ones do not. The numbers change or stay from run to run.
TEST_P(QueueTest, ASequenceGivesWhatItsCallsWould) {
  for (const int64_t count : {96, 1024, 2048}) {
    std::vector<float> expected = Sawtooth(count);
    Buffer<float> a(*device, expected), b(*device, count);
    for (const float add : {1, 1, 1, 2, 3, 2, 3, 1}) {
      std::vector<float> fetched(count);
      PendingTotals totals(*device);
      {
        const Sequence sequence(*device, "test.block", TestBlock());
        a.Write(5, {&add, 1});
        for (int turn = 0; turn < 3; ++turn) {
          device->ForEach("test", count, ShiftAndAdd{add, a.const_view(), b.view()}, totals);
          a.Swap(b);
        }
        a.Fetch(0, fetched);
      }
      expected[5] = add;
      std::ranges::rotate(expected, expected.begin() + 3 * kItemGroup % count);
      for (float& value : expected) value += 3 * add;
      EXPECT_EQ(totals.Peek().peak, std::ranges::max(expected));
      EXPECT_EQ(totals.Peek().lost, 3 * count);
      ASSERT_EQ(fetched, expected);
    }
  }
}

TEST_P(QueueTest, ALoopEndsWhereItsKernelSaysWhateverWasExpected) {
  for (const auto& [count, expected] : {std::pair(64, 1), {64, 30}, {4096, 3}, {4096, 9}}) {
    Buffer<float> a(*device, std::vector<float>(count)), b(*device, count);
    Buffer<Totals> totals(*device, 1);
    Buffer<int32_t> stop(*device, std::vector{0});
    const auto pass = [&, items = count] {
      Sequence sequence(*device, "test.block", TestBlock());
      sequence.SkipIf(stop.const_view());
      device->ForEach("test", items, ShiftAndAdd{1, a.const_view(), b.view()});
      device->ForEach("test", items, ShiftAndAdd{1, b.const_view(), a.view()}, {totals.view(), 0});
      sequence.SkipIf({});
      device->ForEach("test", kItemGroup, StopAt{13, totals.const_view(), stop.view()});
    };
    RepeatUntil(*device, expected, 100, pass, [&] { return All(stop)[0] != 0; });
    EXPECT_EQ(All(a), std::vector<float>(count, 14));
  }
}

TEST_P(QueueTest, SortsStablyWithAnyNumberOfKeysAndBuckets) {
  Sorter sorter(*device);
  for (const auto& [count, buckets] :
       {std::pair(0, 5), {1, 1}, {700, 2}, {700, 257}, {30'000, 256}, {30'000, 70'000}, {900, 9}}) {
    std::vector<int32_t> keys(count + 1), expected(count);
    for (int i = 0; i < count; ++i) keys[i] = static_cast<int32_t>(RandomUnit(3, i) * buckets);
    const Buffer<int32_t> on_device(*device, keys);
    Buffer<int32_t> order(*device, count), starts(*device, buckets);
    sorter.Sort("test", on_device.const_view(), count, order.view(), starts.view());
    keys.pop_back();
    std::iota(expected.begin(), expected.end(), 0);
    std::ranges::stable_sort(expected, {}, [&](int32_t index) { return keys[index]; });
    EXPECT_EQ(All(order), expected);
    const std::vector<int32_t> found = All(starts);
    std::ranges::sort(keys);
    for (int key = 0; key < buckets; key += 1 + buckets / 100)
      EXPECT_EQ(found[key], std::ranges::lower_bound(keys, key) - keys.begin());
  }
}

TEST_P(QueueTest, CopiesMoreThanItCanStageAndIsDoneWithWhatItWasGiven) {
  std::vector<int32_t> values(9'000'000);
  std::iota(values.begin(), values.end(), 0);
  const Buffer<int32_t> buffer(*device, values);
  std::ranges::fill(values, -1);
  buffer.Read(0, values);
  for (int32_t index = 0; index < std::ssize(values); index += 997) ASSERT_EQ(values[index], index);
}

#ifdef LW_EMULATED

// The device's counts of the whole process are the emulator's own.
class CountsAgree : public ::testing::Environment {
  void TearDown() override {
    const GpuCalls own = CountGpuCalls();
    const emulator::Counts& seen = emulator::GetCounts();
    EXPECT_EQ(own.waits, seen.waits);
    EXPECT_EQ(own.submissions, seen.submissions);
    EXPECT_EQ(own.allocations, seen.allocations + seen.frees);
    EXPECT_EQ(own.bytes_to_host, seen.bytes_to_host);
  }
};
[[maybe_unused]] const auto* const counts_agree =
    ::testing::AddGlobalTestEnvironment(new CountsAgree);

TEST_P(QueueTest, AWarmSequenceIsOneSubmissionAndNeitherWaitsNorAllocates) {
  Buffer<float> a(*device, Sawtooth(4096)), b(*device, 4096);
  const auto run = [&](float add) {
    const Sequence sequence(*device);
    for (int turn = 0; turn < 20; ++turn)
      device->ForEach(turn < 5 ? "test.first" : "test.rest", 4096,
                      ShiftAndAdd{add, a.const_view(), b.view()});
  };
  run(1);
  device->Wait();
  const GpuCalls before = CountGpuCalls();
  for (const float add : {1, 1, 2}) run(add);
  EXPECT_EQ(CountGpuCalls().submissions - before.submissions, 3);
  EXPECT_EQ(CountGpuCalls().waits, before.waits);
  device->Wait();
  device->Wait();
  EXPECT_EQ(CountGpuCalls().waits - before.waits, 1);
  EXPECT_EQ(CountGpuCalls().allocations, before.allocations);
  EXPECT_EQ(CountGpuCalls().bytes_to_host, before.bytes_to_host);
  EXPECT_THAT(device->launch_seconds(),
              ::testing::ElementsAre(::testing::Key("test.first"), ::testing::Key("test.rest")));
}

INSTANTIATE_TEST_SUITE_P(Cuda, QueueTest,
                         ::testing::Values([] { return OpenCudaDevice().value(); }),
                         [](const auto&) { return "Emulated"; });

#else

INSTANTIATE_TEST_SUITE_P(Host, QueueTest,
                         ::testing::Values(OpenStrictDevice, [] { return OpenCpuDevice(2); }),
                         [](const auto& info) { return info.index == 0 ? "Strict" : "Cpu"; });

TEST(StrictDevice, DoesNothingUntilItIsWaitedFor) {
  const auto device = OpenStrictDevice(), sibling = device->OpenSibling();
  Buffer<float> from(*device, std::vector<float>(32, 1)), to(*device, 32);
  device->ForEach("test", 32, ShiftAndAdd{1, from.const_view(), to.view()});
  std::vector<float> own(32, 2), seen(32);
  to.Fetch(0, own);
  sibling->Fetch(to.const_view(), seen);
  sibling->Wait();
  EXPECT_TRUE(std::isnan(own[0]) && std::isnan(seen[0]));
  device->Wait();
  EXPECT_EQ(own, std::vector<float>(32, 2));
}

#endif

}  // namespace
}  // namespace leeward::testing
