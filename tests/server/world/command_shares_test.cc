// Each owner's share of the queue of commands, and of the memory of their ids.
#include <thread>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "server/world/command_queue.h"
#include "tests/server/world/fake_layer.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

class AnswerMemoryTest : public ::testing::Test {
 protected:
  void Add(AnswerMemory& memory, const Sender& sender, uint64_t first, uint64_t last) {
    for (uint64_t id = first; id <= last; ++id) memory.Add(sender, id, {id}, now, totals);
  }

  const Sender player{.player = true}, authority{};
  const AnswerMemory::Clock::time_point now = AnswerMemory::Clock::now();
  AnswerMemory::Totals totals{};
};

TEST_F(AnswerMemoryTest, OnlyAnOwnersOwnIdsPushOutItsEarlierOnes) {
  AnswerMemory ann, bob;
  Add(bob, player, 1, 8);
  Add(ann, authority, 1, 1);
  Add(ann, player, 2, 140'001);
  EXPECT_EQ(bob.Of(1).tick, 1);
  EXPECT_TRUE(ann.contains(1));
  constexpr int64_t kShare = (AnswerMemory::kShared - 8) / 8;
  EXPECT_FALSE(ann.contains(140'001 - kShare));
  EXPECT_TRUE(ann.contains(140'002 - kShare));
  EXPECT_THAT(totals, ::testing::ElementsAre(1, kShare + 8));
  ann.ForgetBefore(now + std::chrono::seconds(1), totals);
  EXPECT_TRUE(ann.empty());
  EXPECT_THAT(totals, ::testing::ElementsAre(0, 8));
}

TEST_F(AnswerMemoryTest, ALateOwnerHasASecondsWorthUntilTheMemoryIsFull) {
  AnswerMemory late, last;
  totals[1] = AnswerMemory::kShared;
  Add(late, player, 1, 501);
  EXPECT_FALSE(late.contains(1));
  EXPECT_TRUE(late.contains(2));
  totals[1] = AnswerMemory::kMost - 10;
  Add(last, player, 1, 100);
  EXPECT_EQ(totals[1], AnswerMemory::kMost);
}

class CommandSharesTest : public ::testing::Test {
 protected:
  // Returns a refusal that comes at once.
  absl::Status Submit(const Sender& sender, int commands) {
    v1::CommandBatch batch;
    for (int count = 0; count < commands; ++count) {
      v1::Command& command = *batch.add_commands();
      command.set_id(++last_id);
      command.mutable_set_body();
    }
    refusal = absl::OkStatus();
    queue.Submit(sender, std::move(batch), now,
                 [this](const CommandQueue::Results& results) { refusal = results.status(); });
    return refusal;
  }
  // The owner of each batch, in order.
  std::string Apply(CommandQueue::Clock::time_point deadline) {
    store::v1::LoggedTick log;
    queue.Apply(now, log, deadline);
    std::string owners;
    for (const auto& batch : log.batches()) owners += batch.owner();
    return owners;
  }
  static WorldParts TakingBodies() {
    WorldParts parts;
    parts.layers.push_back(std::make_unique<FakeLayer>(v1::Command::kSetBody));
    return parts;
  }

  WorldParts parts = TakingBodies();
  CommandQueue queue{parts, {}};
  CommandQueue::Clock::time_point now = CommandQueue::Clock::now();
  const CommandQueue::Clock::time_point never = CommandQueue::Clock::time_point::max();
  absl::Status refusal;
  uint64_t last_id = 0;
};

TEST_F(CommandSharesTest, FourPlayersCannotFillTheQueue) {
  std::vector<int> batches;
  for (const char* name : {"a", "b", "c", "d"}) {
    int& count = batches.emplace_back();
    while (Submit({.owner = name, .player = true}, 256).ok()) ++count;
    EXPECT_THAT(refusal, FailsWith("which is its share"));
  }
  // Each an eighth of what is left of 48, rounded up.
  EXPECT_THAT(batches, ::testing::ElementsAre(6, 6, 5, 4));
  EXPECT_OK(Submit({.owner = "e", .player = true}, 256));
}

TEST_F(CommandSharesTest, OwnersTakeTurnsByTheirCommands) {
  for (int batch = 0; batch < 3; ++batch) ASSERT_OK(Submit({"a"}, 5));
  for (int batch = 0; batch < 3; ++batch) ASSERT_OK(Submit({"b"}, 2));
  EXPECT_EQ(Apply(never), "bbabaa");
}

TEST_F(CommandSharesTest, PastTheDeadlineOnlyAnOwnerThatHasHadItsTimeWaits) {
  // Any batch takes over the 10 ms that an owner saves up.
  parts.layers[0]->handles = [](const v1::Command&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(11));
    return true;
  };
  for (int batch = 0; batch < 4; ++batch) ASSERT_OK(Submit({"a"}, 1));
  EXPECT_EQ(Apply(now), "a");
  ASSERT_OK(Submit({"b"}, 2));
  EXPECT_EQ(Apply(now), "b");
  const auto past = std::exchange(now, now + std::chrono::milliseconds(1001));
  EXPECT_EQ(Apply(past), "a");
  EXPECT_EQ(Apply(never), "aa");
}

}  // namespace
}  // namespace leeward::testing
