// The `leeward` program with TLS and tokens, and its commands for operators.
#include <absl/strings/str_cat.h>
#include <nlohmann/json.hpp>

#include "tests/end_to_end/cli_secure_server.h"

namespace leeward::testing {
namespace {

using Json = nlohmann::json;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

constexpr char kWorld[] = R"(
terrain: {procedural: {kind: flat, size_m: 320}}
wind: {cell_m: 20, ceiling_m: 160, spin_up: false, inflow: {speed_mps: 5, from_deg: 270}}
)";

constexpr char kSeaWorld[] = R"(
terrain: {procedural: {kind: flat, size_m: 320}, sea_level_m: 20}
wind: {cell_m: 40, ceiling_m: 320, spin_up: false}
ocean: {resolution: 64}
ripples: {cell_m: 4}
)";

class SecureCli : public ::testing::Test {
 protected:
  // From then on, commands go to it as an admin's.
  void Start(const std::vector<std::string>& more_flags = {}, const char* world = kWorld) {
    std::vector<std::string> flags = secrets_.ServerFlags();
    flags.insert(flags.end(), more_flags.begin(), more_flags.end());
    server_.emplace(world, flags);
    variables_ = {{"LEEWARD_SERVER", server_->address()},
                  {"LEEWARD_CLIENT_TLS_CA", secrets_.Path("server.crt")},
                  {"LEEWARD_TOKEN", secrets_.Token("admin")}};
  }

  std::vector<std::string> Environment() const {
    std::vector<std::string> lines;
    lines.reserve(variables_.size());
    for (const auto& [name, value] : variables_) lines.push_back(absl::StrCat(name, "=", value));
    return lines;
  }

  std::string Text(const std::string& line) const {
    const ProcessResult result = RunProcess(Leeward(line), Environment());
    EXPECT_EQ(result.exit_code, 0) << line << "\n" << result.errors << result.output;
    return result.output;
  }
  Json Report(const std::string& line) const { return Json::parse(Text(line + " --json")); }

  void ExpectFailure(const std::string& line, const std::string& cause, int exit_code = 1) const {
    const ProcessResult result = RunProcess(Leeward(line), Environment());
    EXPECT_EQ(result.exit_code, exit_code) << line;
    EXPECT_EQ(result.output, "") << line;
    EXPECT_THAT(result.errors, AllOf(StartsWith("leeward: "), HasSubstr(cause)));
    EXPECT_EQ(std::ranges::count(result.errors, '\n'), 1) << result.errors;
  }

  std::string Write(const std::string& name, const std::string& text) const {
    return files_.Write(name, text);
  }

  Secrets secrets_;
  ScratchFolder files_;
  std::optional<ServerProcess> server_;
  std::map<std::string, std::string> variables_;
};

TEST_F(SecureCli, SignsWithEveryKindOfKey) {
  secrets_.Shell(
      "openssl genrsa -out rsa.key 2048; openssl rsa -in rsa.key -pubout -out keys/rsa.pem; "
      "openssl rand -hex 20 >keys/shared.secret; cp ec.key renamed.pem");
  Start();
  const std::string sign = "token --subject ann --role watch --worlds other,te* --key ";
  for (const char* key : {"ec.key", "rsa.key", "keys/shared.secret", "renamed.pem --kid ec"}) {
    const Json token = Report(sign + secrets_.Path(key));
    EXPECT_NEAR(token["expires_s"], std::time(nullptr) + 3600, 60);
    variables_["LEEWARD_TOKEN"] = token["token"];
    EXPECT_EQ(Report("worlds")["worlds"][0]["name"], "test") << key;
  }
  variables_["LEEWARD_TOKEN"] = Report(sign + secrets_.Path("renamed.pem"))["token"];
  ExpectFailure("worlds", "token");
}

TEST_F(SecureCli, SignsNothingThatNoServerWouldTake) {
  secrets_.Shell(
      "openssl genrsa -out short.key 1024; echo hush >short.secret; "
      "openssl ecparam -name secp384r1 -genkey -noout -out p384.key; "
      "openssl ec -in ec.key -aes128 -passout pass:hush -out locked.key");
  const auto sign = [&](const std::string& key, const std::string& subject = "ann") {
    return "token --role play --worlds a --subject " + subject + " --key " + secrets_.Path(key);
  };
  ExpectFailure(sign("absent.key"), "cannot be read");
  ExpectFailure(sign("keys/ec.pem"), "private key");
  ExpectFailure(sign("locked.key"), "unencrypted");
  ExpectFailure(sign("short.key"), "2048");
  ExpectFailure(sign("p384.key"), "P-256");
  ExpectFailure(sign("short.secret"), "has 4 bytes");
  ExpectFailure(sign("ec.key", std::string(65, 'x')), "1 to 64");
  ExpectFailure(sign("ec.key", "caf\xe9"), "UTF-8");
  ExpectFailure(sign("ec.key") + " --ttl 0", "--ttl", 2);
  ExpectFailure("token --key k --subject ann --worlds a --role king", "authority", 2);
  std::string many = " --worlds a";
  for (int i = 0; i < 100; ++i) many += "," + std::string(60, 'w');
  ExpectFailure(sign("ec.key") + many, "4096");
}

TEST_F(SecureCli, ExplainsEachWayThatTlsFails) {
  Start({"--tls-client-ca", secrets_.Path("client.crt")});
  const std::string pair =
      " --tls-cert " + secrets_.Path("client.crt") + " --tls-key " + secrets_.Path("client.key");
  EXPECT_THAT(Text("worlds --tls-name wind.test" + pair), HasSubstr("test"));
  ExpectFailure("worlds", "client certificate");
  ExpectFailure("worlds --tls-name other.test" + pair, "another name");
  ExpectFailure("worlds --tls-ca " + secrets_.Path("client.crt") + pair, "not trusted");
  ExpectFailure("worlds --tls-ca " + secrets_.Path("ec.key"), "no certificate");
  ExpectFailure("worlds --tls-ca " + Write("empty.crt", ""), "is empty");
  ExpectFailure("worlds --tls-cert " + secrets_.Path("client.crt"), "key is missing");

  variables_.erase("LEEWARD_CLIENT_TLS_CA");
  ExpectFailure("worlds", "if it uses TLS");
  ExpectFailure("worlds --tls", "not trusted");
  // Where gRPC finds the system's authorities.
  variables_["GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"] = secrets_.Path("server.crt");
  EXPECT_THAT(Text("worlds --tls" + pair), HasSubstr("test"));

  const ServerProcess plain("");
  ExpectFailure("worlds --tls --server " + plain.address(), "does not use TLS");
}

TEST_F(SecureCli, FlagsWinOverVariablesAndTheServersOwnAreIgnored) {
  Start();
  variables_.insert({{"LEEWARD_CLIENT_WORLD", "atlantis"},
                     {"LEEWARD_CLIENT_JSON", "true"},
                     {"LEEWARD_WORLD", "island.yaml"},
                     {"LEEWARD_TLS_CERT", "server.crt"},
                     {"LEEWARD_TLS_KEY", "server.key"}});
  ExpectFailure("sample --at 9,9,9", "atlantis");
  EXPECT_THAT(Text("--world test sample --at 9,9,9"), StartsWith("{"));
  EXPECT_THAT(Text("sample --at 9,9,9 --world test --json=false"), HasSubstr("270°"));
  ExpectFailure("delete", "name is required", 2);
  variables_["LEEWARD_CLIENT_TLS"] = "perhaps";
  ExpectFailure("worlds", "LEEWARD_CLIENT_TLS", 2);
}

TEST_F(SecureCli, APlayerInjectsAsItselfWithTheDefaults) {
  Start();
  const std::string authority = secrets_.Token("authority", "host");
  variables_["LEEWARD_TOKEN"] = secrets_.Token("play", "ann", "test");
  for (const std::string kind : {"fan", "radial", "vortex", "blast", "drain"}) {
    Text("inject " + kind + " --at 160,160,60");
  }
  Text("inject remove --name fan");
  Text("inject remove --name drain --owner ann --token " + authority);
  EXPECT_EQ(Report("watch --at 9,9,9 --seconds 0")["source"], "tiles");
  Text("plot --width 400 --out " + (files_.path() / "map.png").string());
  ExpectFailure("inject remove --name vortex --owner bob", "another owner");
  ExpectFailure("inject weather --speed 3", "authority");
  ExpectFailure("delete test", "admin");
  ExpectFailure("worlds --token \x7f", "only the JWT");
  variables_.erase("LEEWARD_TOKEN");
  ExpectFailure("worlds", "LEEWARD_TOKEN");
}

TEST_F(SecureCli, AMatchIsCreatedSavedAndDeleted) {
  Start({"--state", files_.path() / "state"});
  const int worlds_left = Report("capacity")["worlds_left"];
  EXPECT_THAT(Text("create --from test --name m1 --wind-speed 12 --wind-from 180"),
              StartsWith("Created 'm1'"));
  EXPECT_THAT(Text("worlds --world m1"), HasSubstr("12.0 m/s from 180°"));
  EXPECT_THAT(Text("worlds --world test"), HasSubstr("5.0 m/s from 270°"));
  EXPECT_EQ(Report("capacity")["worlds_left"], worlds_left - 1);
  EXPECT_THAT(Text("capacity"), HasSubstr("worlds   " + std::to_string(worlds_left - 1)));
  ExpectFailure("create --from test --name m1", "m1");
  ExpectFailure("create --from atlantis --name m2", "atlantis");
  ExpectFailure("create --from test", "--name");

  // The wind has 2,048 cells of 64 bytes.
  EXPECT_GT(Report("checkpoint m1")["bytes"], 2048 * 64);
  Process watch(Leeward("watch --world m1 --at 9,9,9 --interval 0.1"), Environment());
  ASSERT_TRUE(WaitUntil([&] { return !watch.output().empty(); }));
  EXPECT_EQ(Text("delete m1"), "Deleted 'm1'.\n");
  EXPECT_EQ(watch.Wait(), 1);
  EXPECT_THAT(watch.errors(), HasSubstr("deleted"));
  ExpectFailure("worlds --world m1", "m1");

  Text("create --from test --name brief --idle-expiry 2");
  EXPECT_TRUE(WaitUntil([&] { return Report("worlds")["worlds"].size() == 1; }));
}

TEST_F(SecureCli, AWorldIsBakedFromJson) {
  Start({"--assets", files_.path()});
  const std::string small = Write("small.json", R"({"wind": {"cellM": 40, "spin_up": false},
      "terrain": {"procedural": {"kind": "KIND_FLAT", "size_m": 320}}})");
  EXPECT_EQ(Report("create " + small + " --wind-speed 7")["name"], "small");
  EXPECT_THAT(Text("worlds --world small"), AllOf(HasSubstr("of 40 m"), HasSubstr("7.0 m/s")));

  ExpectFailure("create " + Write("typo.json", R"({"terain": {}})"), "terain");
  ExpectFailure("create " + Write("cut.json", R"({"name": )"), "JSON");
  EXPECT_EQ(Report("create " + Write("plain.yaml", kWorld))["name"], "plain");
  Write("bad.asc", "not a heightmap");
  const std::string bad = Write("bad.json", R"({"terrain": {"file": "bad.asc"}})");
  const ProcessResult result = RunProcess(Leeward("create " + bad), Environment());
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.errors, HasSubstr("bad.asc"));
  EXPECT_THAT(Text("worlds --world bad"), AllOf(HasSubstr("failed"), HasSubstr("bad.asc")));
}

TEST_F(SecureCli, ALongBakeShowsItsProgressAndCanBeCancelled) {
  Start();
  // Developing this wind would take minutes.
  const std::string large = Write("large.json", R"({"wind": {"cell_m": 8, "ceiling_m": 256},
      "terrain": {"procedural": {"kind": "KIND_HILLS", "size_m": 1536}}})");
  Process create(Leeward("create " + large), Environment());
  ASSERT_TRUE(WaitUntil([&] {
    return create.errors().find("large: developing") != std::string::npos || !create.Running();
  }));
  EXPECT_EQ(Report("create --no-wait --name queued " + large)["running"], false);
  EXPECT_THAT(Text("worlds --world large"), HasSubstr("baking   developing"));
  EXPECT_EQ(Report("worlds --world queued")["bakes"][0]["stage"], "waiting");
  Text("delete queued");
  Text("delete large");
  EXPECT_EQ(create.Wait(), 1);
  EXPECT_THAT(create.errors(), HasSubstr("deleted"));
  EXPECT_TRUE(WaitUntil([&] { return Report("worlds")["bakes"].empty(); }));
}

TEST_F(SecureCli, LoadSignsAndRenewsATokenForEachClient) {
  Start({"--max-player-streams", "2"});
  variables_.erase("LEEWARD_TOKEN");
  const Json report =
      Report("load --clients 5 --seconds 8 --reconnecting 0.2 --token-ttl 7 --key " +
             secrets_.Path("ec.key"));
  EXPECT_EQ(report["clients_connected"], 5);
  EXPECT_THAT(report["error_messages"], IsEmpty());
  EXPECT_GE(report["token_renewals"], 4);
  EXPECT_GT(report["verified_samples"], 0);
}

TEST_F(SecureCli, GreedyClientsRefusalsAreCountedApartFromErrors) {
  // Their fans, blasts and calls pass these limits, and an honest player's do not.
  Start({"--max-player-speed-mps", "20", "--max-sample-points", "1000"});
  ExpectFailure("load --greedy 1", "--greedy needs --key");
  const Json report =
      Report("load --clients 2 --seconds 1 --greedy 1 --key " + secrets_.Path("ec.key"));
  EXPECT_EQ(report["clients_connected"], 2);
  EXPECT_THAT(report["error_messages"], IsEmpty());
  EXPECT_EQ(report["greedy"]["streams"], 8);
  EXPECT_EQ(report["greedy"]["streams_ended"], 0);
  const Json& demands = report["greedy"]["demands"];
  for (const char* refused : {"fans", "blasts", "bodies", "sample_calls"}) {
    EXPECT_GT(demands.at(refused)["refused"], 0) << refused;
  }
  for (const char* taken : {"idle_commands", "geometry_calls"}) {
    EXPECT_GT(demands.at(taken)["sent"], demands.at(taken)["refused"]) << taken;
  }
}

TEST_F(SecureCli, LoadSeesABoatsWakeOnlyIfTheServerMakesIt) {
  const std::string load =
      "load --clients 1 --seconds 4 --command-rate 0 --min-wakes 1 --json --key " +
      secrets_.Path("ec.key");
  for (const bool allowed : {true, false}) {
    Start({"--max-player-speed-mps", allowed ? "40" : "1"}, kSeaWorld);
    const ProcessResult result = RunProcess(Leeward(load), Environment());
    const Json report = Json::parse(result.output);
    EXPECT_EQ(report["boats"], 1);
    EXPECT_EQ(report["wake_share"], allowed ? 1 : 0);
    EXPECT_GT(report["agreed_share"], 0);
    EXPECT_GT(report["water_agreed_share"], 0);
    EXPECT_EQ(result.errors.find("--min-wakes") == std::string::npos, allowed) << result.errors;
  }
}

TEST_F(SecureCli, LoadsClientsShareAnAuthoritysTokenButNotTheirCommands) {
  Start();
  variables_["LEEWARD_TOKEN"] = secrets_.Token("authority");
  const Json report = Report("load --clients 4 --seconds 1 --command-rate 8");
  EXPECT_GE(report["commands"], 2);
  EXPECT_EQ(server_->Metric("leeward_commands_total", "applied"), report["commands"]);
}

}  // namespace
}  // namespace leeward::testing
