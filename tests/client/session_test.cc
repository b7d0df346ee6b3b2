#include "client/net/session.h"

#include <cmath>
#include <set>

#include "tests/client/session_fixture.h"

namespace leeward::testing {
namespace {

constexpr char kFan[] = "create_emitter {name: 'fan' kind: EMITTER_KIND_VORTEX position_m {x: 1}}";
constexpr char kBlast[] = "create_emitter {kind: EMITTER_KIND_BLAST}";

v1::Interest At(double x) {
  v1::Interest interest;
  interest.add_places()->mutable_position_m()->set_x(x);
  return interest;
}

TEST_F(SessionTest, KeepsItsOwnerAndSharesNoIdsWithAnotherProcess) {
  const std::string owner = Connect(1).join().owner();
  EXPECT_FALSE(owner.empty());
  EXPECT_EQ(session.Begin(now_s).join().owner(), owner);
  Session later({.owner = owner});
  EXPECT_NE(later.Send(Batch({kFan}), now_s).value(), Send({kFan}));
}

TEST_F(SessionTest, ResendsOnlyWhatIsUnansweredWithTheSameIdsAndBatches) {
  const uint64_t answered = Send({kBlast});
  EXPECT_TRUE(Read().empty()) << "the epoch is not known yet";
  Connect(1);
  Serve();
  const uint64_t id = Send({kBlast, kFan});
  Read();
  Reconnect(1);
  const v1::CommandBatch batch = session.NextRequest(now_s)->batch();
  ASSERT_EQ(batch.commands_size(), 2);
  EXPECT_EQ(batch.commands(0).id(), id);
  EXPECT_EQ(batch.commands(1).id(), id + 1);
  EXPECT_EQ(session.TakeResult()->id(), answered);
  EXPECT_FALSE(session.TakeResult());
}

TEST_F(SessionTest, RenewsALeaseUntilTheEmitterIsRemoved) {
  Connect(1);
  Send({kFan, "inject_boundary {name: 'door'}"});
  EXPECT_EQ(Serve()[0].create_emitter().lifetime_s(), 9);
  now_s += 2;
  EXPECT_TRUE(Serve().empty());
  for (int round = 0; round < 10; ++round) {
    now_s += 3;
    const std::vector<v1::Command> renewals = Serve();
    ASSERT_EQ(renewals.size(), 2);
    EXPECT_EQ(renewals[0].move_emitter().name(), "fan");
    EXPECT_EQ(renewals[1].inject_boundary().name(), "door");
  }
  Send({"remove_emitter {name: 'fan'}", "remove_emitter {name: 'door'}"});
  now_s += 3;
  EXPECT_EQ(Serve().size(), 2);
  Restart(2);
  EXPECT_TRUE(Serve().empty());
  for (int i = 0; i < 4; ++i) EXPECT_TRUE(session.TakeResult());
  EXPECT_FALSE(session.TakeResult()) << "renewals are not the game's business";
}

TEST_F(SessionTest, CreatesAnEmitterAgainWhereItWouldBeBeforeResendingItsMoves) {
  Connect(1);
  Send({kFan, kBlast, "move_emitter {name: 'fan' velocity_mps {x: 2} speed_mps: 7}"});
  EXPECT_EQ(session.EmitterNamed("fan").kind(), v1::EMITTER_KIND_VORTEX);
  Serve();
  EXPECT_EQ(session.EmitterNamed("fan").kind(), v1::EMITTER_KIND_VORTEX);
  Send({"create_emitter {name: 'refused' kind: EMITTER_KIND_DRAIN}"});
  Serve(absl::StatusCode::kInvalidArgument);
  const uint64_t move = Send({"move_emitter {name: 'fan' direction {y: 1}}"});
  now_s += 2;
  Restart(2);
  const std::vector<v1::Command> commands = Serve();
  ASSERT_EQ(commands.size(), 2);
  EXPECT_EQ(commands[0].create_emitter().position_m().x(), 5);
  EXPECT_EQ(commands[0].create_emitter().speed_mps(), 7);
  EXPECT_EQ(commands[1].id(), move);
}

TEST_F(SessionTest, AnEmitterWithItsOwnLifetimeEndsOnTimeAcrossARestart) {
  Connect(1);
  Send({"create_emitter {name: 'brief' kind: EMITTER_KIND_RADIAL lifetime_s: 20}"});
  Serve();
  now_s += 15;
  EXPECT_TRUE(Serve().empty());
  Restart(2);
  EXPECT_TRUE(Serve().at(0).has_create_emitter());
  now_s += 5;
  EXPECT_EQ(Serve().at(0).remove_emitter().name(), "brief");
  Restart(3);
  EXPECT_TRUE(Serve().empty());
}

TEST_F(SessionTest, ALapsedEmitterReturnsUnlessTheWorldRefusesIt) {
  Connect(1);
  const uint64_t id = Send({kFan});
  Serve();
  session.TakeResult();
  now_s += 3;
  EXPECT_TRUE(Serve(absl::StatusCode::kNotFound).at(0).has_move_emitter());
  EXPECT_TRUE(Serve(absl::StatusCode::kResourceExhausted).at(0).has_create_emitter());
  EXPECT_TRUE(Serve().empty()) << "it backs off";
  now_s += 1;
  EXPECT_TRUE(Serve(absl::StatusCode::kInvalidArgument).at(0).has_create_emitter());
  EXPECT_EQ(session.TakeResult()->id(), id);
  now_s += 10;
  EXPECT_TRUE(Serve().empty());
}

TEST_F(SessionTest, RemovesWhatACheckpointMayHaveBroughtBack) {
  Connect(1);
  Send({kFan, "create_emitter {name: 'brief' kind: EMITTER_KIND_RADIAL lifetime_s: 20}"});
  Serve();
  Send({"remove_emitter {name: 'fan'}"});
  Serve();
  while (session.TakeResult()) {
  }
  now_s += 21;
  Reconnect(1);
  EXPECT_TRUE(Serve().empty()) << "the world is the same";

  const auto removed = [&](absl::StatusCode code) {
    std::set<std::string> names;
    for (const v1::Command& command : Serve(code)) names.insert(command.remove_emitter().name());
    return names;
  };
  const std::set<std::string> both = {"brief", "fan"};
  Restart(2, 1010);
  Read();
  Reconnect(2);
  EXPECT_EQ(removed(absl::StatusCode::kResourceExhausted), both) << "the first try was lost";
  EXPECT_TRUE(Serve().empty()) << "it backs off";
  now_s += 1;
  EXPECT_EQ(removed(absl::StatusCode::kOk), both);
  now_s += 1;
  EXPECT_TRUE(Serve().empty());
  EXPECT_FALSE(session.TakeResult());

  // The fan's lease was 180 ticks.
  Restart(3, 1200);
  EXPECT_EQ(removed(absl::StatusCode::kOk), std::set<std::string>{"brief"});
  Restart(4, 1500);
  EXPECT_TRUE(Serve().empty()) << "both would have expired";
  Restart(5, 900);
  EXPECT_TRUE(Serve().empty()) << "neither had been created";
}

TEST_F(SessionTest, ANameThatIsUsedAgainIsNoLeftover) {
  Connect(1);
  Send({kFan, "remove_emitter {name: 'fan'}"});
  Serve();
  session.End(absl::UnavailableError("gone"), now_s);
  Send({kFan});
  Connect(2);
  EXPECT_EQ(Serve().size(), 1);
  EXPECT_TRUE(Serve().empty());
  Restart(3, 1010);
  EXPECT_TRUE(Serve().at(0).has_create_emitter());
  EXPECT_TRUE(Serve().empty());
}

TEST_F(SessionTest, AFastEmitterReturnsWhereTheWorldsLimitHadLetItGet) {
  stream.world.mutable_layers(0)->mutable_wind()->set_max_push_mps(50);
  Connect(1);
  Send({"create_emitter {name: 'jet' kind: EMITTER_KIND_WAKE velocity_mps {x: 240 y: 180}}"});
  Serve();
  now_s += 1;
  Send({"move_emitter {name: 'jet' speed_mps: 1}"});
  Serve();
  now_s += 1;
  Restart(2);
  const v1::Vec3 at_m = Serve().at(0).create_emitter().position_m();
  EXPECT_NEAR(at_m.x(), 80, 1e-9);
  EXPECT_NEAR(at_m.y(), 60, 1e-9);
}

TEST_F(SessionTest, ARemovalInARefusedBatchDoesNotCount) {
  const std::string removal = "remove_emitter {name: 'fan'}";
  Connect(1);
  Send({kFan});
  Serve();
  Send({removal, "move_emitter {name: 'never made'}"});
  Serve(absl::StatusCode::kNotFound);
  now_s += 4;
  EXPECT_EQ(Serve().at(0).move_emitter().name(), "fan") << "a refused batch changes nothing";
}

TEST_F(SessionTest, ATokenNamesTheOwnerAndIsRenewedOnTheStream) {
  session.SetToken("first");
  const v1::PlayRequest request = Connect(1);
  EXPECT_EQ(request.token(), "first");
  EXPECT_EQ(request.join().owner(), "");
  session.SetToken("first");
  EXPECT_FALSE(session.NextRequest(now_s));
  session.SetToken("second");
  EXPECT_EQ(session.NextRequest(now_s)->token(), "second");
  EXPECT_FALSE(session.NextRequest(now_s));
  EXPECT_EQ(session.Begin(now_s).token(), "second");
  EXPECT_EQ(Session({.owner = "ann", .token = "t"}).Begin(now_s).join().owner(), "ann");
}

TEST_F(SessionTest, OnlyANewTokenCutsARefusalShortAndNeverBelowTheBackoff) {
  const absl::Status expired = absl::UnauthenticatedError("expired");
  session.SetToken("old");
  Connect(1);
  EXPECT_GE(End(expired), 1.5);
  session.SetToken("old");
  EXPECT_EQ(State(), ClientState::kRefused);
  session.SetToken("new");
  EXPECT_EQ(State(), ClientState::kReconnecting);
  EXPECT_LT(session.next_stream_s() - now_s, 0.06);

  for (int i = 0; i < 10; ++i) {
    session.Begin(now_s);
    session.SetToken(std::to_string(i));
    const double wait_s = End(expired);
    EXPECT_EQ(State(), ClientState::kReconnecting) << "the newest token has not been tried";
    EXPECT_GE(wait_s, i < 5 ? 0.04 : 0.5);
  }

  session.Begin(now_s);
  EXPECT_GE(End(absl::UnavailableError("the TLS handshake failed"), true), 1.5);
  session.SetToken("no help");
  EXPECT_EQ(State(), ClientState::kRefused);
}

TEST_F(SessionTest, TriesEveryAddressBeforeItIsRefusedOrBacksOff) {
  session.set_addresses(3);
  const absl::Status full = absl::ResourceExhaustedError("full"), down = absl::UnavailableError("");
  EXPECT_LT(End(full), 0.06);
  EXPECT_LT(End(down), 0.06);
  EXPECT_EQ(State(), ClientState::kConnecting);
  EXPECT_GE(End(down), 1.5);
  for (int address = 0; address < 3; ++address) {
    EXPECT_EQ(State(), ClientState::kRefused);
    EXPECT_EQ(session.Stats(now_s).last_error, full);
    EXPECT_LT(End(down), 0.11);
  }
  EXPECT_EQ(State(), ClientState::kConnecting);

  End(full);
  Connect(1);
  End(down);
  End(down);
  EXPECT_EQ(State(), ClientState::kReconnecting) << "a stream has opened since that refusal";
}

TEST_F(SessionTest, KeepsToItsWorldAndToTheReasonForItsDeletion) {
  stream.world.set_name("island");
  EXPECT_EQ(Connect(1).join().world(), "");
  End(absl::NotFoundError("it was idle"));
  EXPECT_EQ(session.Begin(now_s).join().world(), "island");
  End(absl::NotFoundError("no such world"));
  EXPECT_THAT(session.WaitUntilConnected(0), FailsWith("it was idle"));
  Connect(2);
  End(absl::NotFoundError("it was deleted"));
  EXPECT_THAT(session.WaitUntilConnected(0), FailsWith("it was deleted"));
}

TEST_F(SessionTest, OldBlastsAreGivenUpButCreationsWait) {
  const uint64_t blast = Send({kBlast}), fan = Send({kFan});
  now_s += 60;
  Connect(1);
  EXPECT_EQ(Read().at(0).id(), fan);
  const v1::CommandResult result = *session.TakeResult();
  EXPECT_EQ(result.id(), blast);
  EXPECT_EQ(result.code(), static_cast<int>(absl::StatusCode::kDeadlineExceeded));
}

TEST_F(SessionTest, QueuesAreBounded) {
  const uint64_t first = Send({kBlast});
  for (size_t i = 1; i < CommandLog::kMostUnanswered; ++i) Send({kBlast});
  EXPECT_THAT(session.Send(Batch({kBlast}), now_s), FailsWith("limit of 1024"));
  Connect(1);
  Serve();
  Send({kBlast});
  Serve();
  EXPECT_EQ(session.Stats(now_s).unanswered_commands, 0);
  EXPECT_EQ(session.TakeResult()->id(), first + 1);
}

TEST_F(SessionTest, NothingThatWouldEndEveryStreamIsKept) {
  v1::CommandBatch batch = Batch({kFan});
  batch.mutable_commands(0)->mutable_create_emitter()->set_name("caf\xe9");
  EXPECT_THAT(session.Send(batch, now_s), FailsWith("not UTF-8"));
  EXPECT_THAT(session.Send({}, now_s), FailsWith("no commands"));
  EXPECT_THAT(session.SetInterest(At(std::nan("")), {}), FailsWith("place 0"));

  Connect(1);
  const uint64_t id = Send({kFan});
  Read();
  session.End(absl::ResourceExhaustedError("Received message larger than max (9 vs. 8)"), now_s);
  EXPECT_EQ(session.TakeResult()->id(), id);
  Connect(1);
  EXPECT_TRUE(Read().empty());
}

TEST_F(SessionTest, InterestIsCoalescedRateLimitedAndRepeatedToEachStream) {
  ASSERT_OK(session.SetInterest(At(1), {}));
  EXPECT_TRUE(Connect(1).has_interest());
  ASSERT_OK(session.SetInterest(At(2), {}));
  ASSERT_OK(session.SetInterest(At(3), {}));
  EXPECT_FALSE(session.NextRequest(now_s + 0.05));
  EXPECT_NEAR(session.IdleSeconds(now_s + 0.05), 0.05, 1e-9);
  EXPECT_EQ(session.NextRequest(now_s + 0.11)->interest().places(0).position_m().x(), 3);
  ASSERT_OK(session.SetInterest(At(3), {}));
  EXPECT_FALSE(session.NextRequest(now_s + 1));
  EXPECT_EQ(session.Begin(now_s).interest().places(0).position_m().x(), 3);
}

TEST_F(SessionTest, GameplayOnlyInterestWaitsToLearnTheLevel) {
  ASSERT_OK(session.SetInterest(At(1), {.gameplay_only = true}));
  EXPECT_FALSE(Connect(1).has_interest());
  EXPECT_EQ(session.NextRequest(now_s)->interest().layers(0).finest_level(), 1);
}

TEST_F(SessionTest, KeepsADetailEmitterAtItsPlaceAndTellsOnlyOfARefusal) {
  ASSERT_OK(session.SetInterest(At(1), {.detail = true}));
  Connect(1);
  EXPECT_EQ(Serve(absl::StatusCode::kInvalidArgument).size(), 1);
  EXPECT_TRUE(Serve().empty());
  now_s += 1;
  EXPECT_EQ(Serve(absl::StatusCode::kInvalidArgument).size(), 1);
  now_s += 1;
  const v1::Emitter emitter = Serve().at(0).create_emitter();
  EXPECT_EQ(emitter.kind(), v1::EMITTER_KIND_DETAIL);
  EXPECT_EQ(emitter.lifetime_s(), 9);
  EXPECT_TRUE(Serve().empty());

  ASSERT_OK(session.SetInterest(At(5), {.detail = true}));
  EXPECT_EQ(Serve().at(0).move_emitter().position_m().x(), 5);
  now_s += 3;
  EXPECT_EQ(Serve(absl::StatusCode::kNotFound).at(0).move_emitter().name(), emitter.name());
  EXPECT_TRUE(Serve().at(0).has_create_emitter());
  Restart(2);
  EXPECT_EQ(Serve().at(0).create_emitter().position_m().x(), 5);

  ASSERT_OK(session.SetInterest(At(5), {}));
  EXPECT_EQ(Serve().at(0).remove_emitter().name(), emitter.name());
  now_s += 10;
  EXPECT_TRUE(Serve().empty());
  EXPECT_EQ(session.TakeResult()->code(), static_cast<int>(absl::StatusCode::kInvalidArgument));
  EXPECT_FALSE(session.TakeResult());
}

TEST_F(SessionTest, CreatesAnEmitterAgainInTheCellThatItMovedTo) {
  Connect(1);
  Send({"create_emitter {name: 'bat' kind: EMITTER_KIND_WAKE cell: 2 velocity_mps {x: 3}}",
        "move_emitter {name: 'bat' cell: 0}"});
  Serve();
  now_s += 1;
  Restart(2);
  const v1::Emitter emitter = Serve().at(0).create_emitter();
  EXPECT_TRUE(emitter.has_cell());
  EXPECT_EQ(emitter.cell(), 0);
  EXPECT_FALSE(emitter.has_position_m());
}

TEST_F(SessionTest, ReportsItsStateAndBacksOff) {
  EXPECT_THAT(session.WaitUntilConnected(0), FailsWith("no frame has come"));
  EXPECT_LE(End(absl::UnavailableError("down")), 0.05);
  for (int i = 0; i < 10; ++i) EXPECT_LE(End(absl::UnavailableError("down")), 1);
  EXPECT_GE(End(absl::UnavailableError("down")), 0.5);
  EXPECT_EQ(session.Stats(now_s).state, ClientState::kConnecting);

  EXPECT_GT(End(absl::NotFoundError("no world x")), 1);
  EXPECT_THAT(session.WaitUntilConnected(1e300), FailsWith("no world x"));

  Connect(1);
  EXPECT_OK(session.WaitUntilConnected(0));
  const ClientStats stats = session.Stats(now_s + 1);
  EXPECT_EQ(stats.frames, 1);
  EXPECT_DOUBLE_EQ(stats.kbit_per_s, stats.bytes_received * 8 / 2e3);
  EXPECT_NEAR(stats.frame_age_s, 1, 1e-5);
  EXPECT_EQ(session.Stats(now_s + 3).kbit_per_s, 0);
  EXPECT_OK(session.CheckSilence(now_s + 4));
  EXPECT_THAT(session.CheckSilence(now_s + 6), FailsWith("sent nothing"));

  now_s += 3;
  Serve();
  EXPECT_LE(End(absl::UnavailableError("down")), 0.05);
  EXPECT_EQ(session.Stats(now_s).state, ClientState::kReconnecting);
  Connect(1);
  EXPECT_EQ(session.Stats(now_s).reconnects, 1);
}

}  // namespace
}  // namespace leeward::testing
