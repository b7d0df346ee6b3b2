#include "server/world/sample_queue.h"

#include <list>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/status.h"

namespace leeward::testing {
namespace {

using std::chrono::milliseconds;

class SampleQueueTest : public ::testing::Test {
 protected:
  absl::Status Add(const SampleCaller& caller, int points) {
    v1::SampleRequest& request = requests.emplace_back();
    for (int point = 0; point < points; ++point) request.add_points_m();
    return queue.Add({&request, &response, {}, caller}, now);
  }
  int AddUntilRefused(const SampleCaller& caller) {
    int calls = 0;
    while (Add(caller, 1000).ok()) ++calls;
    return calls;
  }
  // The callers' names, in the order of their answers.
  std::string Served(size_t most = 99) {
    std::string names;
    while (names.size() < most) {
      const std::optional<SampleCall> call = queue.Take(now);
      if (!call) break;
      queue.Charge(*call, now);
      names += call->caller.name;
    }
    return names;
  }

  SampleQueue queue{1000};
  std::list<v1::SampleRequest> requests;
  v1::SampleResponse response;
  SampleQueue::Clock::time_point now = SampleQueue::Clock::now();
};

TEST_F(SampleQueueTest, CallersTakeTurnsByPoints) {
  for (int call = 0; call < 3; ++call) ASSERT_OK(Add({"a"}, 1000));
  for (int call = 0; call < 6; ++call) ASSERT_OK(Add({"b"}, 400));
  EXPECT_EQ(Served(3), "bba");
  ASSERT_OK(Add({"c"}, 1));
  EXPECT_EQ(Served(), "cbbabba");
}

TEST_F(SampleQueueTest, FourThatFillItLeaveRoomForAFifth) {
  // An eighth of twelve calls, rounded up.
  EXPECT_EQ(AddUntilRefused({"a", 0, true}), 2);
  EXPECT_EQ(AddUntilRefused({"b"}), 14);
  for (const char* name : {"c", "d"}) EXPECT_EQ(AddUntilRefused({name}), 1);
  EXPECT_THAT(Add({"b"}, 1), FailsWith("too many samples in hand"));
  EXPECT_OK(Add({"e", 0, true}, 1));
  EXPECT_EQ(Served(1), "e");
  EXPECT_EQ(queue.TakeAll().size(), 18);
}

TEST_F(SampleQueueTest, PastItsRateACallerIsHeldBackAndThenRefused) {
  const SampleCaller ann{"a", 1000};
  // A second's worth, one on credit, and one that waits for that to be paid.
  EXPECT_EQ(AddUntilRefused(ann), 3);
  EXPECT_THAT(Add(ann, 1), FailsWith("1000 points a second"));
  ASSERT_OK(Add({"b", 1000}, 1000));
  EXPECT_EQ(Served(), "aba");
  EXPECT_EQ(queue.next_due(), now + milliseconds(1000));
  now += milliseconds(999);
  EXPECT_EQ(Served(), "");
  now += milliseconds(1);
  EXPECT_EQ(Served(), "a");
}

TEST_F(SampleQueueTest, EmptyCallsAndReportsCountToo) {
  int calls = 0;
  while (Add({"a", 1000}, 0).ok()) ++calls;
  EXPECT_EQ(calls, 2000 / SampleQueue::kLeastPoints + 1);
  queue.TakeAll();

  for (int body = 0; body < 140; ++body) response.add_bodies();
  ASSERT_OK(Add({"b", 1000}, 0));
  EXPECT_EQ(Served(), "b");
  ASSERT_OK(Add({"b", 1000}, 0));
  EXPECT_EQ(queue.next_due(), now + milliseconds(500));
}

TEST_F(SampleQueueTest, APlayersDearCallCountsByItsTimeAndWaitsUntilAFrameHasGone) {
  const SampleCaller player{"p", 10'000, true};
  ASSERT_OK(Add(player, 1000));
  ASSERT_OK(Add({"a"}, 1000));
  ASSERT_OK(Add({"q", 10'000, true}, 10));
  EXPECT_EQ(queue.Take(now, true).value().caller.name, "q");
  EXPECT_EQ(queue.Take(now, true).value().caller.name, "a");
  EXPECT_FALSE(queue.Take(now, true));
  // That is its share of three seconds, of which it had saved one.
  queue.Charge(queue.Take(now).value(), now, 0.06);
  ASSERT_OK(Add(player, 1000));
  EXPECT_NEAR(std::chrono::duration<double>(queue.next_due() - now).count(), 2, 0.01);
}

}  // namespace
}  // namespace leeward::testing
