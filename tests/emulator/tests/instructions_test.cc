// What nvcc makes of some code gives, on the emulator, what the host's compiler makes of it.
#include <cufft.h>

#include <algorithm>
#include <complex>
#include <numbers>
#include <numeric>
#include <random>

#include "tests/emulator/tests/formulas.h"
#include "tests/emulator/tests/instruction_kernels.h"
#include "tests/emulator/tests/support.h"

namespace leeward::emulator::testing {
namespace {

TEST(Instructions, IntegersBitsAndConversionsAreExact) {
  const uint64_t edges[] = {0,          1,          0x7f,       0x80,       0x8000, 0x7fffffff,
                            0x80000000, 0xffffffff, 1ull << 63, ~0ull >> 1, ~0ull};
  std::vector<uint64_t> inputs, expected;
  for (const uint64_t x : edges) {
    for (const uint64_t y : edges) inputs.insert(inputs.end(), {x, y});
  }
  std::mt19937_64 random(1);
  std::generate_n(std::back_inserter(inputs), 4000, std::ref(random));
  const int items = std::ssize(inputs) / 2;
  for (size_t at = 0; at < inputs.size(); at += 2) {
    ExactFormulas(inputs[at], inputs[at + 1], [&](uint64_t result) { expected.push_back(result); });
  }
  const int each = std::ssize(expected) / items;
  auto* const results = Unwritten<uint64_t>(expected.size());
  RunExactFormulas(Upload(inputs), items, each, results);
  const std::vector actual = Download(nullptr, results, expected.size());
  for (size_t at = 0; at < expected.size(); ++at) {
    ASSERT_EQ(actual[at], expected[at])
        << "formula " << at % each << " of " << std::hex << inputs[at / each * 2] << " and "
        << inputs[at / each * 2 + 1];
  }
}

TEST(Instructions, TheMathsLibraryAgreesWithTheHosts) {
  std::vector<float> inputs;
  std::vector<double> expected;
  for (int step = -100; step < 100; ++step) {
    LibraryFormulas(inputs.emplace_back(0.037f * step),
                    [&](double result) { expected.push_back(result); });
  }
  const int items = std::ssize(inputs), each = std::ssize(expected) / items;
  auto* const results = Unwritten<double>(expected.size());
  RunLibraryFormulas(Upload(inputs), items, each, results);
  const std::vector actual = Download(nullptr, results, expected.size());
  for (size_t at = 0; at < expected.size(); ++at) {
    // Eight units in a float's last place: each library may be a few off.
    ASSERT_NEAR(actual[at], expected[at], 1e-6 * std::abs(expected[at]))
        << "formula " << at % each << " of " << inputs[at / each];
  }
}

TEST(Instructions, ThreadsShuffleVoteAndMatch) {
  std::vector<uint32_t> values(kGossips);
  std::ranges::generate(values, std::mt19937(2));
  auto* const results = Unwritten<Gossip>(kGossips);
  RunGossip(Upload(values), results);
  const std::vector gossips = Download(nullptr, results, kGossips);
  for (int thread = 0; thread < kGossips; ++thread) {
    SCOPED_TRACE(thread);
    const int lane = thread % 32;
    const uint32_t *const warp = &values[thread - lane], own = values[thread];
    const Gossip& gossip = gossips[thread];
    EXPECT_EQ(gossip.from_above, lane + 3 < 32 ? warp[lane + 3] : own);
    EXPECT_EQ(gossip.from_below, lane % 16 >= 2 ? warp[lane - 2] : own);
    EXPECT_EQ(gossip.from_across, warp[lane ^ 5]);
    EXPECT_EQ(gossip.from_third_of_eight, warp[lane / 8 * 8 + 2]);
    EXPECT_EQ(gossip.odd_lanes, BitsWhere(32, [&](int other) { return warp[other] % 2; }));
    EXPECT_EQ(gossip.lanes_alike,
              BitsWhere(32, [&](int other) { return warp[other] % 5 == own % 5; }));
    EXPECT_EQ(gossip.odd_in_block,
              std::ranges::count_if(values, [](uint32_t value) { return value % 2; }));
    EXPECT_EQ(gossip.first_of_own_parity,
              *std::find_if(warp, warp + 32, [&](uint32_t value) { return value % 2 == own % 2; }));
  }
}

TEST(Instructions, LanesThatPartKeepTheirOwnValues) {
  std::vector<int> expected(500);
  for (int item = 0; item < std::ssize(expected); ++item) {
    for (int number = item + 1; number != 1; ++expected[item])
      number = number % 2 != 0 ? 3 * number + 1 : number / 2;
  }
  int* const steps = Unwritten<int>(expected.size());
  CountCollatzSteps(std::ssize(expected), steps);
  EXPECT_EQ(Download(nullptr, steps, expected.size()), expected);
}

TEST(Instructions, CubSortsInOneBlockAndInMany) {
  for (const int count : {700, 50'000}) {
    std::vector<uint32_t> keys(count);
    std::mt19937 random(3);
    for (uint32_t& key : keys) key = random() & 0x0f1f0307;
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    int* const sorted = Unwritten<int>(count);
    SortPairs(Upload(keys), Upload(order), count, Unwritten<uint32_t>(count), sorted);
    std::ranges::stable_sort(order, {}, [&](int index) { return keys[index]; });
    EXPECT_EQ(Download(nullptr, sorted, count), order);
  }
}

TEST(Cufft, AnInverseTransformOfOneModeIsAWave) {
  constexpr int kSide = 8, kSquare = kSide * kSide;
  std::vector<std::complex<float>> values(size_t{2} * kSquare);
  values[kSquare + 2 * kSide + 1] = 1;
  std::complex<float>* const on_card = Upload(values);
  auto* const data = reinterpret_cast<cufftComplex*>(on_card);
  int sides[] = {kSide, kSide};
  cufftHandle plan = 0;
  ASSERT_EQ(cufftPlanMany(&plan, 2, sides, nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, 2),
            CUFFT_SUCCESS);
  ASSERT_EQ(cufftExecC2C(plan, data, data, CUFFT_INVERSE), CUFFT_SUCCESS);
  values = Download(nullptr, on_card, values.size());
  for (int at = 0; at < kSquare; ++at) {
    const int row = at / kSide, column = at % kSide;
    const float phase = 2 * std::numbers::pi_v<float> * (2 * row + column) / kSide;
    EXPECT_EQ(std::abs(values[at]), 0);
    EXPECT_LT(std::abs(values[kSquare + at] - std::polar(1.0f, phase)), 1e-5);
  }
}

}  // namespace
}  // namespace leeward::emulator::testing
