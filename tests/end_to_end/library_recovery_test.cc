// libleeward through crashes, lost connections, refusals and teleports.
#include <vector>

#include "tests/end_to_end/library_fixture.h"
#include "tests/end_to_end/library_proxy.h"

namespace leeward::testing {
namespace {

using ::testing::HasSubstr;

TEST_F(LibraryTest, KeepsAnsweringThroughACrashAndBringsItsEmittersBack) {
  Start();
  lw::Client client = JoinAt(kMiddle);
  ASSERT_LW(client.Send(Fan("fan", kMiddle)));
  ASSERT_EQ(AwaitResult(client).status, LW_OK);
  ASSERT_TRUE(WaitUntil([&] { return Velocity(client, kMiddle).velocity.y > 10; }));
  const uint64_t epoch = client.Stats().epoch;

  server->Kill();
  ASSERT_TRUE(WaitUntil([&] { return client.Stats().frame_age_s > 0.5; }));
  EXPECT_TRUE(WaitUntil([&] { return client.Stats().state == LW_STATE_RECONNECTING; }));
  EXPECT_EQ(client.Stats().last_error, LW_UNAVAILABLE);
  EXPECT_GT(Velocity(client, kMiddle).velocity.y, 10);
  EXPECT_FALSE(Velocity(client, kMiddle, GameplayAt(LW_UNSET)).agreed());
  ASSERT_LW(client.Send(Fan("sent while it was down", {100, 500, 80})));

  server->Restart();
  EXPECT_TRUE(WaitUntil([&] {
    const bool restarted = client.Stats().epoch != epoch;
    const Reading reading = Velocity(client, kMiddle);
    EXPECT_EQ(reading.info.source, LW_SOURCE_TILES);
    const Reading gameplay = Velocity(client, kMiddle, GameplayAt(LW_UNSET));
    return restarted && reading.IsFreshAtLevel(0) && gameplay.agreed() && gameplay.velocity.y > 5;
  }));
  EXPECT_EQ(AwaitResult(client).status, LW_OK);
  EXPECT_TRUE(WaitUntil([&] { return Emitters() == 2; }));
  EXPECT_EQ(client.Stats().state, LW_STATE_CONNECTED);
  EXPECT_GE(client.Stats().reconnects, 1);
}

TEST_F(LibraryTest, JoinsAServerThatStartsAfterIt) {
  Start();
  ASSERT_EQ(server->Stop(), 0);
  lw::Client client = Open(Options());
  ASSERT_LW(client.SetInterest({&kMiddle, 1}));
  EXPECT_EQ(client.Wait(0.1), LW_DEADLINE_EXCEEDED);
  EXPECT_THAT(lw_last_error(), HasSubstr("check the address"));
  EXPECT_EQ(client.Stats().state, LW_STATE_CONNECTING);
  EXPECT_EQ(Velocity(client, kMiddle).info.source, LW_SOURCE_NONE);
  const LwSampleOptions a_moment_ago = GameplayAt(client.Times().gameplay_s - 0.1);
  EXPECT_EQ(Velocity(client, kMiddle, a_moment_ago).info.source, LW_SOURCE_NONE);
  server->Restart();
  EXPECT_TRUE(WaitUntil([&] { return Velocity(client, kMiddle).IsFreshAtLevel(0); }));
}

TEST_F(LibraryTest, ACommandWhoseAnswerWasLostAppliesOnce) {
  Start();
  Proxy proxy(server->address());
  LwClientOptions options = Options();
  options.address = proxy.address().c_str();
  lw::Client client = JoinAt(kMiddle, options);

  // With a lifetime of its own, the fan needs no renewals, which would count as commands.
  LwCommand commands[] = {Fan("fan", kMiddle), Fan("", kMiddle)};
  commands[0].lifetime_s = 600;
  commands[1].emitter = LW_EMITTER_BLAST;
  proxy.LoseAnswers();
  uint64_t first_id = 0;
  ASSERT_LW(client.Send(commands, &first_id));
  ASSERT_TRUE(WaitUntil([&] { return Commands("applied") == 2; }));
  proxy.Cut();

  for (const uint64_t id : {first_id, first_id + 1}) {
    const LwResult result = AwaitResult(client);
    EXPECT_EQ(result.id, id);
    EXPECT_EQ(result.status, LW_OK) << result.message;
  }
  EXPECT_TRUE(WaitUntil([&] { return Commands("repeated") >= 2; }));
  EXPECT_EQ(Commands("applied"), 2);
  EXPECT_FALSE(client.NextResult());
  EXPECT_EQ(client.Stats().unanswered_commands, 0);
}

TEST_F(LibraryTest, ATeleportFallsBackToCoarseWindAndThenRecovers) {
  Start();
  const LwPoint here{50, 50, 40}, there{590, 590, 40};
  lw::Client client = JoinAt(here);
  EXPECT_TRUE(Velocity(client, there).IsFreshAtLevel(2));

  ASSERT_LW(client.SetInterest({&there, 1}));
  EXPECT_TRUE(WaitUntil([&] {
    const Reading reading = Velocity(client, there);
    EXPECT_EQ(reading.info.source, LW_SOURCE_TILES);
    EXPECT_GT(reading.velocity.x, 5);
    return reading.IsFreshAtLevel(0) && Velocity(client, there, GameplayAt(LW_UNSET)).agreed();
  }));
  EXPECT_TRUE(Velocity(client, here).IsFreshAtLevel(2)) << "it has let go of the old place";
  EXPECT_EQ(client.Stats().reconnects, 0);
}

TEST_F(LibraryTest, ARefusalHasItsReasonAndEndsWithItsCause) {
  Start();
  LwClientOptions options = Options();
  options.world = "atlantis";
  EXPECT_EQ(Open(options).Wait(kPatience.count()), LW_NOT_FOUND);
  EXPECT_THAT(lw_last_error(), HasSubstr("atlantis"));

  lw::Client client = Open(Options());
  ASSERT_LW(client.SetInterest(std::vector(65, kMiddle)));
  ASSERT_TRUE(WaitUntil([&] { return client.Stats().state == LW_STATE_REFUSED; }));
  EXPECT_EQ(client.Stats().last_error, LW_RESOURCE_EXHAUSTED);
  EXPECT_THAT(client.Stats().last_error_message, HasSubstr("--max-places"));
  ASSERT_LW(client.SetInterest({&kMiddle, 1}));
  EXPECT_TRUE(WaitUntil([&] { return Velocity(client, kMiddle).IsFreshAtLevel(0); }));
}

TEST_F(LibraryTest, AClosedClientLeavesNothingBehind) {
  Start();
  LwClientOptions options = Options();
  options.lease_s = 1;
  lw::Client client = Open(options);
  ASSERT_LW(client.Send(Fan("fan", kMiddle)));
  ASSERT_TRUE(WaitUntil([&] { return Commands("applied") >= 3 && Emitters() == 1; })) << "renewals";
  client.Close();
  EXPECT_TRUE(
      WaitUntil([&] { return Emitters() == 0 && server->Metric("leeward_live_streams") == 0; }));
}

}  // namespace
}  // namespace leeward::testing
