// Real relays, in front of a real server.
#include <csignal>
#include <set>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "tests/end_to_end/library_fixture.h"
#include "tests/end_to_end/service_caller.h"
#include "tests/support/credentials.h"

namespace leeward::testing {
namespace {

using ::testing::HasSubstr;

// Its hills are many fine tiles high, so a place above the ground needs the right floor.
constexpr char kHills[] = R"(
terrain: {procedural: {kind: hills, seed: 3, size_m: 1024, relief_m: 300}}
wind: {cell_m: 32, spin_up: false, inflow: {speed_mps: 6, sway: 0.2}, detail: {cell_m: 2},
       regions: [{position_m: [300, 700], size_m: [64, 64], cell_m: 8}]}
)";

std::string JoinAbove(int x_m, int y_m) {
  return absl::StrCat(
      "join {} interest { budget_kbps: 1000 places { above_ground: true position_m { x: ", x_m,
      " y: ", y_m, " z: 5 } } }");
}

std::set<uint64_t> KeysOf(const Player& player) {
  std::set<uint64_t> keys;
  for (const auto& [key, tile] : player.tiles) keys.insert(key);
  return keys;
}

bool HoldTheSame(const Player& a, const Player& b) {
  return KeysOf(a) == KeysOf(b) && std::ranges::all_of(a.tiles, [&](const auto& entry) {
           const Player::HeldTile &own = entry.second, &other = b.tiles.at(entry.first);
           FlowTile first, second;
           own.decoder.Reconstruct(first);
           other.decoder.Reconstruct(second);
           return own.version == other.version &&
                  std::ranges::equal(first.planes, second.planes, std::ranges::equal);
         });
}

class RelayTest : public LibraryTest {
 protected:
  ServerProcess RelayOf(const ServerProcess& upstream, std::vector<std::string> flags = {}) {
    return {ServerProcess::Upstream{upstream.address()}, std::move(flags)};
  }
  static LwClientOptions At(const std::string& address) {
    LwClientOptions options = lw_client_default_options();
    options.address = address.c_str();
    return options;
  }
  static bool HasTheFan(const lw::Client& client) {
    const Reading reading = Velocity(client, kMiddle, GameplayAt(LW_UNSET));
    return client.Stats().state == LW_STATE_CONNECTED && client.Stats().frame_age_s < 0.5 &&
           Velocity(client, kMiddle).IsFreshAtLevel(0) && reading.agreed() &&
           reading.velocity.y > 3;
  }
};

TEST_F(RelayTest, ItsClientsHoldTheTilesThatDirectOnesDoEvenThroughASecondRelay) {
  Start(kHills);
  const ServerProcess relay = RelayOf(*server), second = RelayOf(relay);
  Player direct(server->address(), JoinAbove(300, 700));
  ASSERT_EQ(direct
                .Command(1, R"(create_emitter { name: "fan" speed_mps: 15 detail: true
      kind: EMITTER_KIND_DIRECTIONAL above_ground: true position_m { x: 300 y: 700 z: 8 } })")
                .code(),
            0);
  // The later ones get whole tiles that a relay has encoded.
  for (const ServerProcess* through : {&relay, &relay, &second}) {
    Player relayed(through->address(), JoinAbove(300, 700));
    ASSERT_TRUE(relayed.ReadFrames(1));
    EXPECT_TRUE(relayed.frame.has_world());
    EXPECT_EQ(relayed.frame.feed(), "");
    const auto has_detail = [](uint64_t key) { return TileKey::Unpack(key).level == 0; };
    for (int agreed = 0; agreed < 3;) {
      ASSERT_TRUE(relayed.ReadFrames(1));
      ASSERT_TRUE(direct.ReadUntil([&] { return direct.frame.tick() >= relayed.frame.tick(); }));
      agreed +=
          std::ranges::any_of(KeysOf(direct), has_detail) && HoldTheSame(direct, relayed) ? 1 : 0;
    }
  }
  EXPECT_TRUE(WaitUntil([&] { return server->Metric("leeward_relays") == 0; })) << "it lets go";
}

TEST_F(RelayTest, SamplesEqualDirectOnesAndTheServerHasOneStream) {
  Start();
  const ServerProcess relay = RelayOf(*server);
  lw::Client direct = JoinAt(kMiddle);
  lw::Client first = JoinAt(kMiddle, At(relay.address())),
             second = JoinAt(kMiddle, At(relay.address()));
  ASSERT_LW(first.Send(Fan("fan", kMiddle)));
  ASSERT_EQ(AwaitResult(first).status, LW_OK);
  ASSERT_TRUE(WaitUntil([&] { return HasTheFan(second); }));
  for (int compared = 0; compared < 5;) {
    const LwSampleOptions then = GameplayAt(direct.Times().gameplay_s - 0.2);
    const Reading own = Gusty(direct, kMiddle, then), relayed = Gusty(second, kMiddle, then);
    if (own.agreed() && relayed.agreed()) {
      EXPECT_EQ(Distance(own.velocity, relayed.velocity), 0);
      ++compared;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(37));
  }
  EXPECT_EQ(server->Metric("leeward_clients"), 2);
  EXPECT_EQ(server->Metric("leeward_relayed_clients"), 2);
  EXPECT_EQ(Call(relay.address(), &Stub::DescribeWorld, "")->clients(), 3);
  EXPECT_EQ(
      Call(relay.address(), &Stub::Sample, "points_m { x: 320 y: 320 z: 80 }")->samples_size(), 1);
  const absl::Status direct_refusal = Player(server->address(), "join { world: 'no' }").ReadToEnd();
  EXPECT_EQ(Player(relay.address(), "join { world: 'no' }").ReadToEnd(), direct_refusal);

  Player last(relay.address(), "join {}");
  ASSERT_TRUE(last.ReadFrames(1));
  ASSERT_OK(Call(relay.address(), &Stub::DeleteWorld, "").status());
  EXPECT_THAT(last.ReadToEnd().ToString(), HasSubstr("NOT_FOUND: world test: it has been deleted"));
}

TEST_F(RelayTest, ClientsLeaveOneThatDiesOrHangsAndOutlastTheServersRestart) {
  Start();
  ServerProcess a = RelayOf(*server), b = RelayOf(*server);
  const std::string both = a.address() + "," + b.address();
  lw::Client client = JoinAt(kMiddle, At(both));
  ASSERT_LW(client.Send(Fan("fan", kMiddle)));
  ASSERT_TRUE(WaitUntil([&] { return HasTheFan(client); }));
  const auto recovers_from = [&](const char* name, const std::function<void()>& failure) {
    const uint64_t reconnects = client.Stats().reconnects;
    failure();
    const auto start = std::chrono::steady_clock::now();
    EXPECT_TRUE(
        WaitUntil([&] { return client.Stats().reconnects > reconnects && HasTheFan(client); }));
    RecordProperty(
        name, absl::StrCat(
                  std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()));
  };
  ServerProcess& used = a.Metric("leeward_live_streams") > 0 ? a : b;
  ServerProcess& other = &used == &a ? b : a;
  recovers_from("killed_s", [&] { used.Kill(); });
  used.Restart();
  recovers_from("hung_s", [&] { other.process().Signal(SIGSTOP); });
  other.Kill();
  EXPECT_EQ(Emitters(), 1);

  server->Kill();
  EXPECT_TRUE(WaitUntil([&] { return used.HttpStatus("/readyz") == 503; }));
  EXPECT_EQ(used.Metric("leeward_upstream_up"), 0);
  EXPECT_THAT(Call(used.address(), &Stub::ListWorlds, "").status().ToString(),
              HasSubstr("UNAVAILABLE: the relay cannot reach its server"));
  recovers_from("restarted_s", [&] { server->Restart(); });
  EXPECT_TRUE(WaitUntil([&] { return used.HttpStatus("/readyz") == 200; }));
  EXPECT_EQ(used.Stop(), 0);
}

TEST_F(RelayTest, CommandsKeepTheirSendersIdentityAndLimits) {
  const Credentials credentials;
  const ScratchFolder folder;
  server.emplace(kFlatWorld, std::vector<std::string>{"--keys", credentials.keys(), "--threads",
                                                      "1", "--max-emitters-per-owner", "1"});
  const std::vector<std::string> flags = {
      "--keys", credentials.keys(), "--upstream-token-file",
      folder.Write("token", credentials.Token("relay", "authority"))};
  const ServerProcess relay = RelayOf(*server, flags);
  const auto as = [&](const char* who, const char* role, const char* worlds = R"(["*"])") {
    return Target(relay.address(), credentials.Token(who, role, worlds));
  };
  const auto fan = [](const char* name, int speed = 5) {
    return absl::StrCat("create_emitter { name: '", name, "' speed_mps: ", speed,
                        " kind: EMITTER_KIND_DIRECTIONAL position_m { x: 99 y: 99 z: 50 } shape { "
                        "sphere { radius_m: 9 } } }");
  };
  const auto code = [](const v1::CommandResult& result) {
    return static_cast<absl::StatusCode>(result.code());
  };
  Player ann(as("ann", "play"), "join {}"), bob(as("bob", "play"), "join { world: 'test' }");
  EXPECT_EQ(code(ann.Command(1, fan("fan"))), absl::StatusCode::kOk);
  EXPECT_EQ(code(ann.Command(2, fan("second"))), absl::StatusCode::kResourceExhausted);
  EXPECT_EQ(code(bob.Command(1, "move_emitter { name: 'fan' }")), absl::StatusCode::kNotFound);
  EXPECT_EQ(code(bob.Command(2, fan("fan", 99))), absl::StatusCode::kPermissionDenied);
  EXPECT_EQ(code(bob.Command(3, "set_weather {}")), absl::StatusCode::kPermissionDenied);
  EXPECT_EQ(code(Player(as("eve", "watch"), "join {}").Command(1, fan("fan"))),
            absl::StatusCode::kPermissionDenied);
  EXPECT_EQ(code(Player(as("host", "authority"), "join {}").Command(1, "set_weather {}")),
            absl::StatusCode::kOk);
  // The same owner, and the same ids, on the server itself.
  Player at_home({server->address(), credentials.Token("ann", "play")}, "join {}");
  EXPECT_EQ(at_home.Command(1, fan("fan")).tick(), ann.results[1].tick());
  EXPECT_EQ(code(at_home.Command(3, "remove_emitter { name: 'fan' }")), absl::StatusCode::kOk);

  EXPECT_TRUE(
      absl::IsUnauthenticated(Player(relay.address(), "join { world: 'test' }").ReadToEnd()));
  EXPECT_TRUE(absl::IsPermissionDenied(
      Player(as("ann", "play", R"(["other"])"), "join { world: 'test' }").ReadToEnd()));
  EXPECT_TRUE(
      absl::IsPermissionDenied(Player(as("ann", "play"), "join { relay: true }").ReadToEnd()));
  EXPECT_TRUE(absl::IsPermissionDenied(Call(as("ann", "play"), &Stub::DeleteWorld, "").status()));
  EXPECT_TRUE(absl::IsInvalidArgument(
      Player(as("host", "authority"), R"(join { relay: true } feed: '\377')").ReadToEnd()));

  for (const auto& [token, words] :
       {std::pair(credentials.Token("relay", "authority", R"(["other"])"), "none of the token's"),
        std::pair(std::string("a.b.c"), "refuses the relay's --upstream-token-file: ")}) {
    const ServerProcess refused = RelayOf(
        *server,
        {"--keys", credentials.keys(), "--upstream-token-file", folder.Write("refused", token)});
    EXPECT_TRUE(WaitUntil([&, words = words] { return absl::StrContains(refused.log(), words); }))
        << refused.log();
    EXPECT_EQ(refused.HttpStatus("/readyz"), 503);
  }
  const ServerProcess keyless = RelayOf(*server);
  EXPECT_THAT(Player({keyless.address(), credentials.Token("ann", "play")}, "join {}")
                  .ReadToEnd()
                  .ToString(),
              HasSubstr("give the relay --keys"));
  ASSERT_OK(Call(as("root", "admin"), &Stub::DeleteWorld, "").status());
  EXPECT_OK(Call(as("relay", "authority"), &Stub::ListWorlds, "").status()) << "so it stays ready";

  // A server with no keys would take the relay's players for admins.
  const ServerProcess open(kFlatWorld, {"--threads", "1"}), guard = RelayOf(open, flags);
  const Target player(guard.address(), credentials.Token("ann", "play"));
  EXPECT_THAT(Call(player, &Stub::DeleteWorld, "").status().ToString(),
              HasSubstr("its server has none"));
  EXPECT_EQ(guard.HttpStatus("/readyz"), 503);
}

TEST_F(RelayTest, NoClientsBatchesHarmAnother) {
  Start();
  const ServerProcess relay = RelayOf(*server);
  Player other(relay.address(), "join {}"), deep(relay.address(), "join {}");
  ASSERT_TRUE(other.ReadFrames(1));
  // With the request, the batch and the command, this is as deep as protobuf parses.
  auto request = Parse<v1::PlayRequest>("batch { commands { id: 1 set_weather {} } }");
  v1::Command& command = *request.mutable_batch()->mutable_commands(0);
  auto* fields = v1::Command::GetReflection()->MutableUnknownFields(&command);
  for (int depth = 0; depth < 98; ++depth) fields = fields->AddGroup(999);
  deep.Send(request);
  ASSERT_TRUE(deep.ReadUntil([&] { return deep.results.contains(1); }));
  EXPECT_EQ(deep.results[1].code(), 0);

  // What an owner leaves unanswered counts against its next stream too.
  const std::string join = "join { owner: 'flood' }";
  Player first(relay.address(), join), second(relay.address(), join);
  ASSERT_TRUE(first.ReadFrames(1) && second.ReadFrames(1));
  server->process().Signal(SIGSTOP);
  for (int id = 1; id <= 1200; ++id) {
    (id % 2 == 0 ? first : second)
        .Send(absl::StrCat("batch { commands { id: ", id, " set_weather {} } }"));
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  server->process().Signal(SIGCONT);
  int held_back = 0;
  for (Player* player : {&first, &second}) {
    ASSERT_TRUE(player->ReadUntil([&] { return player->results.size() == 600; }));
    for (const auto& [id, result] : player->results)
      held_back += absl::StrContains(result.message(), "too many unanswered") ? 1 : 0;
  }
  EXPECT_GT(held_back, 0);
  EXPECT_EQ(other.Command(1, "set_weather {}").code(), 0);
}

TEST_F(RelayTest, ClientsPassOverOneThatIsFullOrHasNoServerOrHangs) {
  Start();
  const ServerProcess good = RelayOf(*server), full = RelayOf(*server, {"--max-clients", "1"});
  ServerProcess lost(ServerProcess::Upstream{"127.0.0.1:1"}, {});
  Player seated(full.address(), "join {}");
  ASSERT_TRUE(seated.ReadFrames(1));
  const std::string all = absl::StrCat(lost.address(), ",", full.address(), ",", good.address());
  for (int i = 0; i < 6; ++i) EXPECT_EQ(JoinAt(kMiddle, At(all)).Stats().state, LW_STATE_CONNECTED);
  EXPECT_EQ(Program("leeward", "worlds --server " + all).exit_code, 0);
  lost.process().Signal(SIGSTOP);
  EXPECT_EQ(Program("leeward", "worlds --server " + all).exit_code, 0);
}

TEST_F(RelayTest, ALoopIsNamed) {
  Start();
  const ServerProcess first = RelayOf(*server);
  server->Kill();
  const Process second({BuildPath("bin/leeward-server"), "relay", "--upstream", first.address(),
                        "--listen", server->address(), "--metrics", "off"});
  EXPECT_TRUE(WaitUntil([&] { return absl::StrContains(first.log(), "for a loop"); }));
  EXPECT_THAT(Player(first.address(), "join {}").ReadToEnd().ToString(), HasSubstr("for a loop"));
}

TEST_F(RelayTest, RefusesFlagsThatCannotWork) {
  const Credentials credentials;
  const ScratchFolder folder;
  const std::string keys = " --keys " + credentials.keys().string();
  const std::string weak = folder.Write("token", credentials.Token("relay", "play"));
  const std::pair<std::string, const char*> cases[] = {
      {"nowhere", "give HOST:PORT"},
      {"127.0.0.1:0", "give the port"},
      {"127.0.0.1:1 --listen 127.0.0.1:1", "give --listen another"},
      {"127.0.0.1:1" + keys, "go together"},
      {"127.0.0.1:1" + keys + " --upstream-token-file " + weak, "--role authority"},
      {"127.0.0.1:1" + keys + " --upstream-token-file missing", "cannot be read"},
      {"127.0.0.1:1 --upstream-ca " + weak, "no PEM certificate"}};
  for (const auto& [flags, words] : cases) {
    const ProcessResult result = Program("leeward-server", "relay --upstream " + flags);
    EXPECT_EQ(result.exit_code, 1) << flags;
    EXPECT_THAT(result.errors, HasSubstr(words));
  }
}

}  // namespace
}  // namespace leeward::testing
