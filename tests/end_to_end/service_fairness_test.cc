// What one subject can take of the real server, and what that leaves to the others.
#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/end_to_end/service_caller.h"
#include "tests/support/credentials.h"
#include "tests/support/server_process.h"

namespace leeward::testing {
namespace {

using absl::StrCat;

constexpr char kSmallWorld[] = R"(
terrain: {procedural: {kind: flat, size_m: 320}, spacing_m: 20}
wind: {cell_m: 40, spin_up: false}
)";
constexpr char kNothing[] = "remove_emitter {name: 'none'}";

auto Exhausted(const char* text) { return FailsAs(absl::StatusCode::kResourceExhausted, text); }

class FairnessTest : public ::testing::Test {
 protected:
  void Start(std::vector<std::string> flags) {
    flags.insert(flags.end(), {"--keys", credentials.keys()});
    server = std::make_unique<ServerProcess>(kSmallWorld, flags);
  }
  Target As(const std::string& subject, const std::string& role) const {
    return {server->address(), credentials.Token(subject, role)};
  }
  // Calls until it is refused, and at most so many times. Returns those that were answered.
  int Repeat(int most, const std::function<absl::Status()>& call) {
    for (int count = 0; count < most; ++count) {
      refusal = call();
      if (!refusal.ok()) return count;
    }
    return most;
  }

  Credentials credentials;
  std::unique_ptr<ServerProcess> server;
  absl::Status refusal;
};

TEST_F(FairnessTest, FourPlayersCommandsDoNotMakeAnAuthoritysRetryApplyAgain) {
  Start({"--max-command-rate", "1000000", "--max-batch", "1024"});
  const auto apply = [&](const Target& target, int first_id, int count) {
    std::string batch;
    for (int id = first_id; id < first_id + count; ++id)
      absl::StrAppend(&batch, "commands {id: ", id, " ", kNothing, "}");
    return Call(target, &Stub::ApplyCommands, StrCat("batch {", batch, "}"));
  };
  const Target host = As("host", "authority");
  const uint64_t tick = apply(host, 1, 1).value().results(0).tick();
  // More than four players can send in a minute.
  for (int batch = 0; batch < 140; ++batch)
    ASSERT_OK(apply(As(StrCat("player-", batch % 4), "play"), 1 + 1024 * batch, 1024));
  EXPECT_EQ(apply(host, 1, 1).value().results(0).tick(), tick);
  EXPECT_EQ(server->Metric("leeward_commands_total", "repeated"), 1);
}

TEST_F(FairnessTest, EachSubjectHasItsOwnRateOfSamples) {
  Start({"--max-sample-rate", "100", "--authority-factor", "100"});
  std::string points;
  for (int point = 0; point < 10'000; ++point) points += "points_m {x: 9 y: 9 z: 9} ";
  const auto sample = [&](const Target& target) {
    return Repeat(2, [&] { return Call(target, &Stub::Sample, points).status(); });
  };
  EXPECT_EQ(sample(As("eve", "watch")), 1);
  EXPECT_THAT(refusal, Exhausted("\"eve\" is over the limit of 100 points a second"));
  EXPECT_OK(Call(As("ann", "watch"), &Stub::Sample, points));
  EXPECT_EQ(sample(As("host", "authority")), 2);
  const ServerProcess keyless(kSmallWorld, {"--max-sample-rate", "100"});
  EXPECT_EQ(sample(keyless.address()), 2);
}

TEST_F(FairnessTest, ACallerThatWaitsForEachSampleIsSlowedAndNeverRefused) {
  Start({"--max-sample-rate", "200"});
  const Target eve = As("eve", "watch");
  const auto time_s = [&] { return Call(eve, &Stub::Sample, "").value().time_s(); };
  const double first_s = Call(As("ann", "watch"), &Stub::Sample, "").value().time_s();
  for (int call = 0; call < 6; ++call) time_s();
  // Of six calls of 100 points, two were saved up. A sample may be of the tick before.
  EXPECT_GE(time_s() - first_s, 2 - 0.1);
}

TEST_F(FairnessTest, EachSubjectHasItsOwnRatesOfCalls) {
  Start({"--max-player-call-rate", "1"});
  const auto describe = [&](const Target& target) {
    return Repeat(50, [&] { return Call(target, &Stub::DescribeWorld, "").status(); });
  };
  EXPECT_LT(describe(As("eve", "watch")), 50);
  EXPECT_THAT(refusal, Exhausted("--max-player-call-rate"));
  EXPECT_GE(describe(As("ann", "watch")), 1);
  EXPECT_EQ(describe(As("host", "authority")), 50);
}

TEST_F(FairnessTest, GeometryAndNewStreamsHaveRatesOfTheirOwn) {
  Start({"--max-player-streams", "1"});
  const Target eve = As("eve", "watch");
  const std::string hash = Call(eve, &Stub::ListWorlds, "")->worlds(0).terrain().hash();
  const auto fetch = [&] {
    return Call(eve, &Stub::GetGeometry, StrCat("hash: '", hash, "'")).status();
  };
  EXPECT_GE(Repeat(100, fetch), 8);
  EXPECT_THAT(refusal, Exhausted("GetGeometry calls a second"));
  const auto open = [&] {
    const absl::Status end = Player(eve, "join {world: 'none'}").ReadToEnd();
    return absl::IsNotFound(end) ? absl::OkStatus() : end;
  };
  EXPECT_GE(Repeat(100, open), 8);
  EXPECT_THAT(refusal, Exhausted("new streams a second"));
  EXPECT_TRUE(Player(As("ann", "watch"), "join {}").ReadFrames(1));
}

TEST_F(FairnessTest, StreamsThatNeverJoinCountAgainstTheirSubject) {
  Start({"--max-player-streams", "2", "--max-clients", "4"});
  const Target eve = As("eve", "watch");
  Stub stub(Connect(eve));
  std::array<grpc::ClientContext, 4> contexts;
  std::vector<decltype(stub.Play(nullptr))> silent;
  silent.reserve(contexts.size());
  for (grpc::ClientContext& context : contexts) {
    eve.Prepare(context);
    silent.push_back(stub.Play(&context));
  }
  ASSERT_TRUE(WaitUntil([&] {
    return server->Metrics().find("RESOURCE_EXHAUSTED") != std::string::npos &&
           server->Metric("leeward_rpcs_total", "RESOURCE_EXHAUSTED") == 2 &&
           server->Metric("leeward_live_streams") <= 2;
  }));
  EXPECT_TRUE(Player(As("ann", "watch"), "join {}").ReadFrames(1));
  for (grpc::ClientContext& context : contexts) context.TryCancel();
}

TEST_F(FairnessTest, APlayersRequestsAreReadAtItsRateAndNoneIsLost) {
  Start({"--max-player-request-rate", "10"});
  Player eve(As("eve", "play"), "join {}");
  ASSERT_TRUE(eve.ReadFrames(1));
  const uint64_t first_tick = eve.frame.tick();
  for (int request = 0; request < 31; ++request) eve.Send("interest {places {}}");
  const v1::CommandResult last = eve.Command(1, kNothing);
  EXPECT_EQ(last.code(), 0);
  // Ten were saved up, and one is on credit. The other twenty take two seconds of 20 ticks.
  EXPECT_GE(last.tick(), first_tick + 40);
}

}  // namespace
}  // namespace leeward::testing
