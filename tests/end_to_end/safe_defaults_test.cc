// Tokens stay off the network unless TLS hides them, and users' text stays text.
#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "kernels/loopback.h"
#include "leeward/leeward.hpp"
#include "tests/end_to_end/cli_secure_server.h"
#include "tests/support/credentials.h"

namespace leeward::testing {
namespace {

using absl::StrCat;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr char kPlainWorld[] = R"(
terrain: {procedural: {kind: flat, size_m: 320}}
wind: {cell_m: 40, spin_up: false}
)";

TEST(Loopback, IsOnlyWhatCannotBeElsewhere) {
  for (const char* target :
       {"localhost", "LocalHost:1", "127.0.0.1:1", "127.255.3.4", "[::1]:1", "::1",
        "[0:0:0:0:0:0:0:1]:1", "[::ffff:127.0.0.1]:1", "dns:localhost:1", "dns:///127.0.0.1:1",
        "ipv4:127.0.0.1:1,127.0.0.2:2", "ipv6:[::1]:1", "unix:/run/a", "unix-abstract:a"})
    EXPECT_TRUE(IsLoopbackTarget(target)) << target;
  for (const char* target : {"",
                             "0.0.0.0:1",
                             "128.0.0.1:1",
                             "127.0.0.1.test:1",
                             "127.0.0.256",
                             "127.0.0.09",
                             "127.test",
                             "localhost.test:1",
                             "localhost:1@a.test",
                             "[::]:1",
                             "[::11]:1",
                             "[1::1]:1",
                             "0:1",
                             "1",
                             "dns://a.test/localhost:1",
                             "dns:///a.test",
                             "ipv4:127.0.0.1:1,192.0.2.1:1",
                             "ipv6:[::1]:1,[2001:db8::1]:1",
                             "xds:///localhost",
                             "unix.test:1"})
    EXPECT_FALSE(IsLoopbackTarget(target)) << target;
}

class TokenInClear : public ::testing::Test {
 protected:
  ProcessResult Run(const std::string& line, const std::string& variable = "") const {
    std::vector<std::string> environment = {"LEEWARD_TOKEN=" + token};
    if (!variable.empty()) environment.push_back(variable);
    return RunProcess(Leeward(line), environment);
  }
  void ExpectNoCallCame() const {
    EXPECT_EQ(server.Metric("leeward_rpcs_total") + server.Metric("leeward_live_streams"), 0);
  }

  const Credentials credentials;
  const ScratchFolder folder;
  const std::string token = credentials.Token("root", "admin");
  const ServerProcess server{kPlainWorld, {"--keys", credentials.keys()}};
  // It is no loopback address, and yet leads to that server and never off this machine.
  const std::string beyond = "0.0.0.0" + server.address().substr(server.address().find(':'));
};

TEST_F(TokenInClear, TheLibraryRefusesItUnlessAsked) {
  const std::string both = StrCat(server.address(), ", ", beyond);
  LwClientOptions options = lw_client_default_options();
  options.address = both.c_str();
  options.token = token.c_str();
  lw::Client client;
  EXPECT_EQ(client.Open(options), LW_INVALID_ARGUMENT);
  EXPECT_THAT(lw_last_error(), AllOf(HasSubstr(beyond), HasSubstr("token_without_tls")));
  // A game that was built before the option has other bytes where it now is.
  options.token_without_tls = true;
  LwClientOptions old = options;
  old.size = offsetof(LwClientOptions, token_without_tls);
  EXPECT_EQ(client.Open(old), LW_INVALID_ARGUMENT);
  EXPECT_THAT(lw_last_error(), HasSubstr("beyond loopback"));
  ExpectNoCallCame();

  old.address = server.address().c_str();
  options.address = beyond.c_str();
  for (const LwClientOptions& allowed : {old, options}) {
    ASSERT_EQ(client.Open(allowed), LW_OK);
    EXPECT_EQ(client.Wait(kPatience.count()), LW_OK);
    EXPECT_EQ(client.SetToken(token.c_str()), LW_OK);
  }
  options.token = nullptr;
  options.token_without_tls = false;
  ASSERT_EQ(client.Open(options), LW_OK);
  EXPECT_EQ(client.SetToken(token.c_str()), LW_INVALID_ARGUMENT);
  EXPECT_EQ(client.Wait(kPatience.count()), LW_UNAUTHENTICATED);
}

TEST_F(TokenInClear, EveryCommandRefusesItUnlessAsked) {
  const std::string file = folder.path() / "out", key = credentials.keys() / "test.secret";
  for (const std::string& line : std::vector<std::string>{
           "worlds", "capacity", "sample --at 9,9,9", "watch --at 9,9,9 --seconds 1",
           "inject weather --from 9", "view --port 0", "load --clients 1 --seconds 1",
           "record --at 9,9,9 --seconds 1 --out " + file}) {
    const ProcessResult result = Run(StrCat(line, " --server ", beyond));
    EXPECT_EQ(result.exit_code, 1) << line;
    EXPECT_THAT(result.errors, HasSubstr("give --tls, or --token-without-tls")) << line;
  }
  EXPECT_THAT(
      RunProcess(Leeward(StrCat("load --clients 1 --seconds 1 --key ", key, " --server ", beyond)))
          .errors,
      HasSubstr("--token-without-tls"));
  ExpectNoCallCame();
  EXPECT_EQ(Run("watch --at 9,9,9 --seconds 0.2 --token-without-tls --server " + beyond).exit_code,
            0);
  EXPECT_EQ(Run("worlds --server " + beyond, "LEEWARD_CLIENT_TOKEN_WITHOUT_TLS=true").exit_code, 0);
}

TEST_F(TokenInClear, ItGoesToLoopbackThroughNoProxy) {
  // That port is no proxy, so what is sent by way of it fails.
  const std::string proxy = "grpc_proxy=http://" + server.metrics_address();
  const auto run = [&](const std::string& line) {
    return RunProcess(Leeward(line), {proxy, "no_grpc_proxy=none.test", "LEEWARD_TOKEN=" + token});
  };
  EXPECT_EQ(run("worlds --server " + server.address()).exit_code, 0);
  EXPECT_EQ(run("worlds --token-without-tls --server " + beyond).exit_code, 1);
}

TEST_F(TokenInClear, ARelayRefusesItUnlessAsked) {
  std::vector<std::string> flags = {"--keys", credentials.keys(), "--upstream-token-file",
                                    folder.Write("token", token)};
  std::vector<std::string> line = {BuildPath("bin/leeward-server"), "relay", "--listen=127.0.0.1:0",
                                   "--metrics=off", "--upstream=" + beyond};
  line.insert(line.end(), flags.begin(), flags.end());
  const ProcessResult result = RunProcess(line);
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.errors, HasSubstr("--upstream-token-without-tls"));
  ExpectNoCallCame();
  flags.emplace_back("--upstream-token-without-tls");
  const ServerProcess relay(ServerProcess::Upstream{beyond}, flags);
  EXPECT_TRUE(WaitUntil([&] { return Run("worlds --server " + relay.address()).exit_code == 0; }));
}

// It clears the screen twice, starts a line, and turns what follows about.
constexpr char kHostile[] =
    "a\x1b[2J\u009b2J\nforged\u202e";  // NOLINT(misc-misleading-bidirectional)
constexpr char kHostileInYaml[] = R"("a\e[2J\u009b2J\nforged\u202e")";

auto IsInert() {
  return AllOf(HasSubstr("forged\\u202e"), Not(HasSubstr("\x1b")), Not(HasSubstr("\u009b")),
               Not(HasSubstr("\nforged")));
}

TEST(UsersText, StaysTextInEveryReportOfTheCommandLine) {
  const ServerProcess server(kPlainWorld);
  const auto run = [&](const std::string& line) {
    const ProcessResult result = RunProcess(Leeward(line + " --server " + server.address()));
    return result.output + result.errors;
  };
  EXPECT_THAT(run(StrCat("inject body --at 9,9,9 --radius 1 --name ", kHostile)),
              HasSubstr("Applied"));
  EXPECT_THAT(run("bodies"), IsInert());
  EXPECT_THAT(run(StrCat("worlds --world ", kHostile)), IsInert());
  const std::string json = run("bodies --json");
  EXPECT_THAT(json, IsInert());
  EXPECT_EQ(nlohmann::json::parse(json)["bodies"][0]["name"], kHostile);
}

TEST(UsersText, StaysTextInTheServersReportsAndLogs) {
  const ScratchFolder folder;
  const auto simulate = [&](const std::string& world, std::vector<std::string> flags) {
    flags.insert(flags.begin(),
                 {BuildPath("bin/leeward-server"), "simulate", folder.Write("a.yaml", world),
                  "--device=cpu", "--seconds=0.2", "--cache", ""});
    return RunProcess(flags);
  };
  const std::string csv = folder.path() / "a.csv";
  const std::string collider =
      StrCat(kPlainWorld, "bodies: [{name: ", kHostileInYaml,
             ", position_m: [9, 9, 9], parts: [{shape: {sphere: {radius_m: 1}}}]}]");
  EXPECT_THAT(simulate(collider, {"--every=0.1", "--csv", csv}).output, IsInert());
  EXPECT_THAT(simulate(collider, {"--every=0.1", "--csv", csv, "--json"}).output, IsInert());
  const std::string solid =
      StrCat("wind: {cell_m: 40, spin_up: false}\n",
             "terrain: {procedural: {kind: flat, size_m: 320}, solids: [{name: ", kHostileInYaml,
             ", position_m: [99, 99, 0], box: {size_m: [1, 1, 1]}}]}");
  EXPECT_THAT(simulate(solid, {}).errors, IsInert());
  EXPECT_THAT(simulate(solid, {"--log-format=json"}).errors, IsInert());
  EXPECT_THAT(RunProcess({BuildPath("bin/leeward-server"), "bake", kHostile}).errors, IsInert());
}

}  // namespace
}  // namespace leeward::testing
