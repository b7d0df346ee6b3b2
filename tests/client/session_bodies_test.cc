// How a session keeps the server's bodies up with the game's, and what it makes of others'.
#include <set>

#include "tests/client/session_fixture.h"

namespace leeward::testing {
namespace {

constexpr char kFlag[] = "create_emitter {name: 'flag' kind: EMITTER_KIND_RADIAL body: 'boat'}";

class SessionBodiesTest : public SessionTest {
 protected:
  struct Move {
    double x_m = 0;
    double radius_m = 0;  // With 0 it has no parts.
    bool teleport = false;
    double speed_mps = 0;
    std::optional<double> lifetime_s;
  };

  absl::StatusOr<uint64_t> Set(const std::string& name, const Move& move) {
    BodyUpdate update{
        name, {{{move.x_m, 0, 0}}, {move.speed_mps, 0, 0}}, move.lifetime_s, move.teleport};
    if (move.radius_m > 0) {
      auto parts = std::make_unique<v1::Body>();
      parts->add_parts()->mutable_shape()->mutable_sphere()->set_radius_m(move.radius_m);
      update.parts = std::move(parts);
    }
    bool wake = false;
    return session.SetBodies({&update, 1}, now_s, wake);
  }

  // A tick later, it answers each batch as the server does. Returns the batches.
  std::vector<v1::CommandBatch> Tick(const std::string& bad = "", const std::string& why = "no") {
    now_s += FakeStream::kTickS + 1e-9;
    std::vector<v1::CommandBatch> batches;
    v1::Frame frame = stream.Next(++tick, {});
    while (const auto request = session.NextRequest(now_s)) {
      const auto& commands = batches.emplace_back(request->batch()).commands();
      v1::CommandResult& result = *frame.add_results();
      result.set_id(commands.rbegin()->id());
      result.set_tick(tick);
      if (std::ranges::none_of(commands, [&](const v1::Command& command) {
            return command.has_set_body() && command.set_body().name() == bad;
          }))
        continue;
      result.set_code(static_cast<int>(absl::StatusCode::kResourceExhausted));
      result.set_message(why);
    }
    EXPECT_OK(session.Receive(Seal(frame), now_s));
    return batches;
  }
  v1::Body OnlyBody(const std::string& bad = "", const std::string& why = "no") {
    const std::vector<v1::CommandBatch> batches = Tick(bad, why);
    EXPECT_EQ(batches.size(), 1);
    EXPECT_EQ(batches.at(0).commands_size(), 1);
    return batches.at(0).commands(0).set_body();
  }
  bool Holds(const char* name) const {
    return session.own_bodies().Read(name, [](const OwnBodies::Body&) {});
  }
};

TEST_F(SessionBodiesTest, SendsTheNewestStateOnceATickWithPartsOnlyWhenTheyChange) {
  Connect(1);
  ASSERT_OK(Set("boat", {1, 2}));
  EXPECT_EQ(OnlyBody().parts_size(), 1);
  for (const Move& move : {Move{2, 2}, {3, 0, true}, {4, 2}}) {
    ASSERT_OK(Set("boat", move));
    EXPECT_TRUE(Read().empty());
  }
  EXPECT_NEAR(session.IdleSeconds(now_s), FakeStream::kTickS, 1e-6);
  const v1::Body moved = OnlyBody();
  EXPECT_EQ(moved.position_m().x(), 4);
  EXPECT_TRUE(moved.teleport());
  EXPECT_EQ(moved.parts_size(), 0);
  EXPECT_TRUE(Tick().empty());

  ASSERT_OK(Set("boat", {5, 3}));
  ASSERT_OK(Set("boat", {6}));
  const v1::Body grown = OnlyBody();
  EXPECT_EQ(grown.parts(0).shape().sphere().radius_m(), 3);
  EXPECT_FALSE(grown.teleport());
  EXPECT_FALSE(session.TakeResult());
}

TEST_F(SessionBodiesTest, ACommandThatNamesABodyFindsItWhereItWasThen) {
  ASSERT_OK(Set("boat", {1, 2}));
  Send({"create_deformable {name: 'jib' pins {body: 'boat'}}"});
  ASSERT_OK(Set("boat", {9}));
  Connect(1);
  const std::vector<v1::Command> commands = Read();
  ASSERT_EQ(commands.size(), 3);
  EXPECT_EQ(commands[0].set_body().position_m().x(), 1);
  EXPECT_TRUE(commands[1].has_create_deformable());
  EXPECT_EQ(commands[2].set_body().position_m().x(), 9);
}

TEST_F(SessionBodiesTest, AThousandBodiesKeepWithinTheServersLimitsAndAllGetTheirTurn) {
  Connect(1);
  std::map<std::string, int> turns;
  for (int step = 0; step < 40; ++step) {
    for (int i = 0; i < 1000; ++i) ASSERT_OK(Set(std::to_string(i), {1, step == 0 ? 1.0 : 0}));
    for (const v1::CommandBatch& batch : Tick()) {
      EXPECT_LE(batch.commands_size(), 256);
      for (const v1::Command& command : batch.commands())
        turns[command.set_body().name()] += step >= 20 ? 1 : 0;
    }
  }
  // In the second second, 400 commands' worth, at a sixteenth each.
  ASSERT_EQ(turns.size(), 1000);
  for (const auto& [name, count] : turns) EXPECT_TRUE(count == 6 || count == 7) << name;
}

TEST_F(SessionBodiesTest, ABadBodyIsReportedOnceAndDoesNotHoldUpTheOthers) {
  Connect(1);
  uint64_t id = 0;
  int good = 0, bad = 0;
  for (int step = 0; step < 60; ++step) {
    ASSERT_OK(Set("boat", {1, 2}));
    id = Set("wreck", {1, 2}).value();
    for (const v1::CommandBatch& batch : Tick("wreck")) {
      if (batch.commands_size() == 1)
        ++(batch.commands(0).set_body().name() == "boat" ? good : bad);
    }
    if (step != 1) continue;
    const v1::CommandResult result = session.TakeResult().value();
    EXPECT_EQ(result.id(), id);
    EXPECT_EQ(result.message(), "body \"wreck\": no");
  }
  EXPECT_EQ(good, 59);
  EXPECT_EQ(bad, 6) << "twice a second";
  EXPECT_FALSE(session.TakeResult());
}

TEST_F(SessionBodiesTest, WhatIsRefusedForItsRateGoesAgainWithItsMarkAndNoNews) {
  Connect(1);
  ASSERT_OK(Set("boat", {1, 2}));
  Tick();
  ASSERT_OK(Set("boat", {50, 0, true}));
  OnlyBody("boat", "raise the server's --max-command-rate");
  const v1::Body again = OnlyBody();
  EXPECT_TRUE(again.teleport());
  EXPECT_EQ(again.position_m().x(), 50);
  EXPECT_FALSE(session.TakeResult());
}

TEST_F(SessionBodiesTest, IsRenewedAndComesBackBeforeItsRiderWhichEndsWithIt) {
  Connect(1);
  ASSERT_OK(Set("boat", {.radius_m = 2, .speed_mps = 1}));
  const double set_s = now_s;
  Send({kFlag});
  Tick();
  now_s += 3;
  std::vector<v1::Command> commands = Serve();
  ASSERT_EQ(commands.size(), 2);
  EXPECT_EQ(commands[1].set_body().lifetime_s(), 9);

  Restart(2);
  commands = Serve();
  ASSERT_GE(commands.size(), 2);
  EXPECT_EQ(commands[0].set_body().parts_size(), 1);
  EXPECT_NEAR(commands[0].set_body().position_m().x(), now_s - set_s, 1e-9);
  EXPECT_EQ(commands[1].create_emitter().body(), "boat");

  Send({"remove_body {name: 'boat'}"});
  EXPECT_FALSE(Holds("boat"));
  Tick();
  now_s += 4;
  EXPECT_TRUE(Tick().empty());
  EXPECT_THAT(Set("boat", {1}), FailsWith("has no parts"));

  Restart(3, 3);
  std::set<std::string> removed;
  for (const v1::Command& command : Serve())
    removed.insert(command.remove_body().name() + command.remove_emitter().name());
  EXPECT_EQ(removed, (std::set<std::string>{"boat", "flag"})) << "a checkpoint may have had them";
}

TEST_F(SessionBodiesTest, OneWithALifetimeEndsOnTimeAcrossARestart) {
  Connect(1);
  ASSERT_OK(Set("boat", {.radius_m = 2, .lifetime_s = 20}));
  Serve();
  now_s += 15;
  EXPECT_TRUE(Serve().empty());
  Restart(2);
  EXPECT_NEAR(Serve().at(0).set_body().lifetime_s(), 5, 1e-9);
  EXPECT_TRUE(Holds("boat"));
  now_s += 5;
  EXPECT_TRUE(Serve().empty());
  EXPECT_FALSE(Holds("boat"));
}

TEST_F(SessionBodiesTest, ItsLoadIsThatOfItsTokensSubjectAndNoNamesakes) {
  // The claims are {"sub":"ann"}.
  session.SetToken("e30.eyJzdWIiOiJhbm4ifQ.x");
  v1::LayerInfo& layer = *stream.world.add_layers();
  layer.set_index(1);
  layer.mutable_bodies();
  Connect(1);
  ASSERT_OK(Set("boat", {1, 2}));
  const auto lift_after = [&](const v1::Frame& frame) {
    EXPECT_OK(session.Receive(Seal(frame), now_s));
    double lift_n = -1;
    session.own_bodies().Read(
        "boat", [&](const OwnBodies::Body& body) { lift_n = body.streamed.liquid.force_n.z; });
    return lift_n;
  };
  v1::Frame frame = stream.Next(++tick, {});
  for (const auto& [id, owner] : {std::pair(7, "ann"), {8, "bob"}}) {
    v1::BodyTile tile;
    tile.set_owner(owner);
    tile.set_name("boat");
    for (const int force_n : {0, 0, id})
      tile.mutable_load()->mutable_liquid()->add_force_n(force_n);
    v1::TileUpdate& update = *frame.add_tiles();
    update.set_key(TileKey{1, kBodyLoadLevel, {id, 0, 0}}.Pack());
    update.set_payload(kBodyTileHeader + tile.SerializeAsString());
  }
  EXPECT_EQ(lift_after(frame), 7);
  frame = stream.Next(++tick, {});
  frame.add_dropped(TileKey{1, kBodyLoadLevel, {7, 0, 0}}.Pack());
  EXPECT_EQ(lift_after(frame), 0);
}

TEST_F(SessionBodiesTest, TheWorldFilesGoesWithNoPartsAndItsRefusalIsReported) {
  v1::LayerInfo& layer = *stream.world.add_layers();
  layer.set_index(1);
  layer.mutable_bodies()->add_names("dinghy");
  EXPECT_THAT(Set("dinghy", {1}), FailsWith("wait for the first frame"));
  Connect(1);
  EXPECT_THAT(Set("ghost", {1}), FailsWith("the world file has none of that name"));
  ASSERT_OK(Set("dinghy", {1}));
  EXPECT_EQ(OnlyBody("dinghy").parts_size(), 0);
  EXPECT_EQ(session.TakeResult().value().message(), "body \"dinghy\": no");
}

TEST(HeldBody, BlendsIntoEachMotionUnlessItJumps) {
  const TickClock clock{.tick_s = 0.05, .ticks_per_frame = 2};
  const auto version = [](uint64_t tick, uint32_t teleports, double x_m, double speed_mps) {
    return HeldBody::Version{{tick, teleports, {{{x_m, 0, 0}}, {speed_mps, 0, 0}}}, tick + 2.0};
  };
  const HeldBody body{
      .versions = {version(0, 0, 0, 2), version(20, 0, 2.2, 3), version(40, 1, 90, 0)}};
  const auto x_at = [&](double tick) { return body.At(tick, clock).pose.position_m.x; };
  EXPECT_NEAR(x_at(20), 2, 1e-9);
  EXPECT_NEAR(x_at(21), (2.1 + 2.35) / 2, 1e-9);
  EXPECT_NEAR(x_at(22), 2.5, 1e-9);
  EXPECT_NEAR(x_at(41), 5.35, 1e-9);
  EXPECT_NEAR(x_at(42), 90, 1e-9);
}

}  // namespace
}  // namespace leeward::testing
