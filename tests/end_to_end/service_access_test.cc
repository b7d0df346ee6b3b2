// Tokens, roles and TLS, on the real server.
#include <absl/strings/str_cat.h>

#include "tests/end_to_end/service_caller.h"
#include "tests/support/credentials.h"
#include "tests/support/server_process.h"

namespace leeward::testing {
namespace {

using absl::StatusCode;
using absl::StrCat;

constexpr char kWorld[] = R"(
terrain: {procedural: {kind: flat, size_m: 320}, spacing_m: 20}
wind: {cell_m: 40, spin_up: false}
)";

auto Denied(const char* text) { return FailsAs(StatusCode::kPermissionDenied, text); }

std::string Fan(const std::string& more = "") {
  return StrCat(
      "create_emitter {name: 'fan' kind: EMITTER_KIND_DIRECTIONAL position_m {x: 99 y: 99 z: 50} ",
      more, "}");
}

class AccessTest : public ::testing::Test {
 protected:
  Target As(const std::string& subject, const std::string& role,
            const std::string& worlds = R"(["test"])", double lifetime_s = 600) {
    return {server.address(), credentials.Token(subject, role, worlds, lifetime_s)};
  }

  absl::Status Apply(const Target& target, const std::string& action,
                     const std::string& owner = "") {
    return Call(target, &Stub::ApplyCommands,
                StrCat("world: 'test' owner: '", owner, "' batch {commands {id: ", ++last_id, " ",
                       action, "}}"))
        .status();
  }

  // Every RPC, about the world "test". Deleting it comes last.
  std::map<std::string, absl::Status> CallAll(const Target& target) {
    const std::string world = "world: 'test'";
    Player player(target, "join {world: 'test'}");
    std::map<std::string, absl::Status> results = {
        {"Play", player.ReadFrames(1) ? absl::OkStatus() : player.ReadToEnd()},
        {"ListWorlds", Call(target, &Stub::ListWorlds, "").status()},
        {"DescribeWorld", Call(target, &Stub::DescribeWorld, world).status()},
        {"Sample", Call(target, &Stub::Sample, world).status()},
        {"GetGeometry",
         Call(target, &Stub::GetGeometry, StrCat("max_side: 2 hash: '", hash, "'")).status()},
        {"ApplyCommands", Apply(target, Fan())},
        {"CheckpointWorld", Call(target, &Stub::CheckpointWorld, world).status()},
        {"GetCapacity", Call(target, &Stub::GetCapacity, "").status()},
        {"CreateWorld",
         Call(target, &Stub::CreateWorld, "from_world: 'test' world {name: 'match'}").status()},
        {"UpdateWorld", Call(target, &Stub::UpdateWorld,
                             "world {name: 'test' terrain {procedural {kind: KIND_FLAT size_m: "
                             "320}} wind {cell_m: 40 spin_up: false}}")
                            .status()},
        {"DeleteWorld", Call(target, &Stub::DeleteWorld, world).status()}};
    EXPECT_EQ(results.size(), v1::Join::descriptor()->file()->service(0)->method_count());
    return results;
  }

  std::vector<std::string> Allowed(const Target& target) {
    std::vector<std::string> methods;
    for (const auto& [method, status] : CallAll(target)) {
      if (status.ok()) methods.push_back(method);
      EXPECT_TRUE(status.ok() || absl::IsPermissionDenied(status)) << method << ": " << status;
    }
    return methods;
  }

  Credentials credentials;
  ServerProcess server{kWorld,
                       {"--keys", credentials.keys(), "--state", "{folder}/state",
                        "--max-emitters-per-owner", "1", "--max-places", "1"}};
  std::string hash = Call(As("root", "admin"), &Stub::ListWorlds, "")->worlds(0).terrain().hash();
  int last_id = 0;
};

TEST_F(AccessTest, AMissingExpiredOrForgedTokenIsRefusedOnEveryRpc) {
  const std::map<std::string, std::string> tokens = {
      {"needs a token", ""},
      {"has expired", credentials.Token("root", "admin", R"(["*"])", -1)},
      {"fails its signature", Credentials().Token("root", "admin")}};
  for (const auto& [reason, token] : tokens) {
    for (const auto& [method, status] : CallAll({server.address(), token})) {
      EXPECT_THAT(status, FailsAs(StatusCode::kUnauthenticated, reason)) << method;
    }
  }
  EXPECT_EQ(server.Metric("leeward_rpcs_total", R"(code="UNAUTHENTICATED")"), 33);
  EXPECT_EQ(server.Metric("leeward_layer_objects"), 0);
}

TEST_F(AccessTest, ATokenForAnotherWorldIsRefusedOnEveryRpcThatConcernsThisOne) {
  EXPECT_THAT(Allowed(As("host", "authority", R"(["tes", "other-*"])")), ::testing::IsEmpty());
  // An admin may learn that it has no worlds yet, and whether there is room for one.
  const Target admin = As("root", "admin", R"(["match"])");
  EXPECT_THAT(Allowed(admin), ::testing::ElementsAre("GetCapacity", "ListWorlds"));
  EXPECT_EQ(Call(admin, &Stub::ListWorlds, "")->worlds_size(), 0);
  EXPECT_THAT(Call(admin, &Stub::Sample, ""), Denied("none of the token's worlds"));
  EXPECT_THAT(Call(admin, &Stub::DeleteWorld, ""), Denied("none of the token's worlds"));
}

TEST_F(AccessTest, EachRoleMayMakeItsOwnCallsAndNoOthers) {
  std::vector<std::string> methods;
  for (const auto& [role, more] : std::vector<std::pair<std::string, std::vector<std::string>>>{
           {"watch", {"DescribeWorld", "GetGeometry", "ListWorlds", "Play", "Sample"}},
           {"play", {"ApplyCommands"}},
           {"authority", {"CheckpointWorld"}},
           {"admin", {"CreateWorld", "DeleteWorld", "GetCapacity", "UpdateWorld"}}}) {
    methods.insert(methods.end(), more.begin(), more.end());
    EXPECT_THAT(Allowed(As(role, role, R"(["*"])")), ::testing::UnorderedElementsAreArray(methods))
        << role;
  }
}

TEST_F(AccessTest, APlayerHasOnlyItsOwnBoundedEmitters) {
  const Target ann = As("ann", "play"), bob = As("bob", "play"), host = As("host", "authority");
  const std::string remove = "remove_emitter {name: 'fan'}";
  ASSERT_OK(Apply(ann, Fan("speed_mps: 40")));
  EXPECT_THAT(Apply(bob, remove, "ann"), Denied("another owner"));
  EXPECT_THAT(Apply(bob, "remove_solid {name: 'wall'}"), Denied("authority"));
  EXPECT_OK(Apply(bob, remove));  // It is not ann's that goes: hers is counted below.
  EXPECT_THAT(Player(bob, "join {owner: 'ann'}").ReadToEnd(), Denied("another owner"));

  Player stream(bob, "join {}");
  Player spectator(As("eve", "watch"), "join {}");
  for (const auto& [action, reason] : std::map<std::string, const char*>{
           {"set_weather {}", "more than its own emitters"},
           {"inject_boundary {}", "more than its own emitters"},
           {"grab {force_n: 9}", "force_n"},
           {"move_pin {}", "more than its own emitters"},
           {"move_surface {}", "more than its own emitters"},
           {"splash {radius_m: 26}", "--max-player-size-m"},
           {"set_rain {}", "more than its own emitters"},
           {"set_water_emitter {kind: WATER_EMITTER_KIND_POUR}", "add or remove water"},
           {"set_water_emitter {kind: WATER_EMITTER_KIND_HULL length_m: 51}",
            "--max-player-size-m"},
           {"set_water_emitter {kind: WATER_EMITTER_KIND_SPLASH depth_m: 6}",
            "--max-player-size-m"},
           {"create_volume {}", "more than its own emitters"},
           {"set_volume_emitter {kind: KIND_GAS}", "add or remove liquid or gas"},
           {"set_volume_emitter {kind: KIND_IMPULSE outward_mps: 41}", "--max-player-speed-mps"},
           {"set_body {name: 'b' position_m {} parts {shape {sphere {radius_m: 26}}}}",
            "--max-player-size-m"},
           {"set_body {name: 'b' position_m {} spin_radps {z: 9} parts {shape {sphere {radius_m: "
            "5}}}}",
            "--max-player-speed-mps"},
           {"set_body {name: 'b' position_m {} parts {rotor {radius_m: 1 thrust_n: 4000}}}",
            "a rotor's downwash"},
           {"set_body {lifetime_s: 61}", "--max-player-lifetime-s"},
           {Fan("speed_mps: -41"), "--max-player-speed-mps"},
           {"move_emitter {name: 'fan' velocity_mps {x: 30 y: 30}}", "--max-player-speed-mps"},
           {Fan("shape {capsule {radius_m: 10 length_m: 31}}"), "--max-player-size-m"},
           {Fan("lifetime_s: 61"), "--max-player-lifetime-s"}}) {
    EXPECT_THAT(Apply(bob, action), Denied(reason));
    EXPECT_THAT(stream.Command(++last_id, action).message(), ::testing::HasSubstr(reason));
  }
  EXPECT_EQ(spectator.Command(1, Fan()).code(), static_cast<int>(StatusCode::kPermissionDenied));
  EXPECT_THAT(Player(bob, "join {} interest {budget_kbps: 1025}").ReadToEnd(),
              FailsWith("--max-player-budget-kbps"));
  EXPECT_EQ(server.Metric("leeward_layer_objects"), 1);

  const std::string second = Fan("speed_mps: 9").replace(Fan().find("fan"), 3, "two");
  const std::string two_places = "join {} interest {places {} places {}}";
  EXPECT_THAT(Apply(ann, second), FailsWith("limit of 1 emitters"));
  EXPECT_THAT(Player(ann, two_places).ReadToEnd(), FailsWith("--max-places"));
  EXPECT_OK(Apply(host, second, "ann"));
  EXPECT_OK(Apply(host, remove, "ann"));
  EXPECT_OK(Apply(host, "set_weather {}"));
  EXPECT_TRUE(Player(host, two_places).ReadFrames(1));
}

TEST_F(AccessTest, AStreamEndsWhenItsTokenExpiresUnlessItIsRenewed) {
  const Target brief = As("ann", "play", R"(["test"])", 3);
  Player lapsing(brief, "join {}"), renewed(brief, "join {}"), promoted(brief, "join {}"),
      moved(brief, "join {}");
  renewed.Send(StrCat("token: '", As("ann", "play").token, "'"));
  promoted.Send(StrCat("token: '", As("ann", "admin").token, "'"));
  moved.Send(StrCat("token: '", As("ann", "play", R"(["other"])").token, "'"));
  EXPECT_THAT(promoted.ReadToEnd(), Denied("another subject or role"));
  EXPECT_THAT(moved.ReadToEnd(), Denied("worlds do not include"));
  EXPECT_THAT(lapsing.ReadToEnd(), FailsAs(StatusCode::kUnauthenticated, "expired"));
  EXPECT_TRUE(renewed.ReadUntil([&] { return renewed.frame.tick() > lapsing.frame.tick() + 10; }));
}

TEST_F(AccessTest, AnswersThatAPlayerDoesNotReadCountAgainstItAlone) {
  const Target eve = As("eve", "watch");
  std::string request;
  for (int i = 0; i < 1000; ++i) request += "points_m {x: 9 y: 9 z: 9} ";
  const auto points = Parse<v1::SampleRequest>(request);
  std::array<grpc::ClientContext, 4> contexts;
  std::vector<std::unique_ptr<grpc::ClientReader<v1::SampleResponse>>> unread;
  const auto channel = Connect(eve);
  const grpc::internal::RpcMethod method("/leeward.v1.LeewardService/Sample",
                                         grpc::internal::RpcMethod::SERVER_STREAMING);
  for (grpc::ClientContext& context : contexts) {
    eve.Prepare(context);
    unread.emplace_back(grpc::internal::ClientReaderFactory<v1::SampleResponse>::Create(
        channel.get(), method, &context, points));
  }
  EXPECT_TRUE(
      WaitUntil([&] { return server.Metric("leeward_rpcs_total", R"("Sample",code="OK")") == 4; }));
  EXPECT_THAT(Call(eve, &Stub::Sample, ""), FailsWith("--max-player-calls"));
  EXPECT_OK(Call(As("ann", "watch"), &Stub::Sample, ""));
  for (grpc::ClientContext& context : contexts) context.TryCancel();
  EXPECT_TRUE(WaitUntil([&] { return Call(eve, &Stub::Sample, "").ok(); }));
}

TEST_F(AccessTest, KeysRotateWhileItRuns) {
  credentials.AddKey("next", "ES256");
  const Target next(server.address(), credentials.Token("ann", "watch", R"(["*"])", 600, "next"));
  std::filesystem::remove(credentials.keys() / "test.secret");
  EXPECT_TRUE(WaitUntil([&] {
    return absl::IsUnauthenticated(Call(As("ann", "watch"), &Stub::Sample, "").status());
  }));
  EXPECT_OK(Call(next, &Stub::Sample, ""));
}

TEST(TlsTest, ServesOnlyClientsWithItsAuthoritysCertificates) {
  const Credentials credentials;
  const auto own = credentials.MakeCertificate("server"),
             known = credentials.MakeCertificate("known"),
             stranger = credentials.MakeCertificate("stranger");
  const auto call = [&](const ServerProcess& server, const Credentials::Certificate* client) {
    Target target(server.address());
    target.tls =
        grpc::SslCredentials({ReadFile(own.certificate), client ? ReadFile(client->key) : "",
                              client ? ReadFile(client->certificate) : ""});
    return Call(target, &Stub::ListWorlds, "").ok();
  };
  const ServerProcess plain("", {"--tls-cert", own.certificate, "--tls-key", own.key});
  EXPECT_TRUE(call(plain, nullptr));
  EXPECT_FALSE(Call(plain.address(), &Stub::ListWorlds, "").ok());

  const ServerProcess mutual("", {"--tls-cert", own.certificate, "--tls-key", own.key,
                                  "--tls-client-ca", known.certificate});
  EXPECT_TRUE(call(mutual, &known));
  EXPECT_FALSE(call(mutual, &stranger));
  EXPECT_FALSE(call(mutual, nullptr));
}

TEST(TlsTest, RefusesToStartUnprotectedOrWithBadFiles) {
  const Credentials credentials;
  const auto own = credentials.MakeCertificate("server"),
             other = credentials.MakeCertificate("other");
  // Each is refused before any port is opened.
  for (const auto& [flags, message] : std::map<std::vector<std::string>, std::string>{
           {{"--listen", "0.0.0.0:0"}, "give --keys, or --insecure"},
           {{"--listen", "[::]:0"}, "beyond loopback"},
           {{"--tls-cert", own.certificate}, "both --tls-cert and --tls-key"},
           {{"--tls-cert", own.key, "--tls-key", own.key}, "holds no PEM certificate"},
           {{"--tls-cert", own.certificate, "--tls-key", other.key}, "is not the key of"},
           {{"--keys", credentials.keys() / "missing"}, "No such file"}}) {
    std::vector<std::string> arguments = {BuildPath("bin/leeward-server"), "serve"};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    const ProcessResult result = RunProcess(arguments);
    EXPECT_EQ(result.exit_code, 1);
    EXPECT_THAT(result.errors, ::testing::HasSubstr(message));
  }
}

}  // namespace
}  // namespace leeward::testing
