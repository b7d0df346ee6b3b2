#include "server/access/gate.h"

#include <openssl/hmac.h>

#include <fstream>

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include "tests/support/credentials.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

constexpr char kClaims[] =
    R"({"sub": "ann", "role": "play", "worlds": ["a", "match-*"], "exp": 9e9})";

class GateTest : public ::testing::Test {
 protected:
  absl::StatusOr<Caller> Admit(const std::string& token) { return gate->Admit("Bearer " + token); }
  static auto Refused(const char* text) {
    return FailsAs(absl::StatusCode::kUnauthenticated, text);
  }

  Credentials credentials;
  std::unique_ptr<Gate> gate = Gate::Open(credentials.keys(), {.max_player_streams = 1}).value();
};

TEST_F(GateTest, TakesEachAlgorithmAndNoChangeToAnyPartOfItsToken) {
  for (const char* algorithm : {"HS256", "ES256", "RS256"}) {
    credentials.AddKey(algorithm, algorithm);
    gate->Reload();
    const std::string token = credentials.Sign(kClaims, algorithm);
    const Caller caller = Admit(token).value();
    EXPECT_EQ(caller.subject, "ann");
    EXPECT_EQ(caller.role, Role::kPlay);
    EXPECT_TRUE(caller.Covers("a") && caller.Covers("match-7"));
    EXPECT_FALSE(caller.Covers("ab") || caller.Covers("match") || caller.Covers(""));
    // The last character has spare bits, and may name the same signature.
    for (size_t at = 0; at + 1 < token.size(); ++at) {
      std::string changed = token;
      changed[at] = changed[at] == 'A' ? 'Q' : 'A';
      EXPECT_THAT(Admit(changed), Refused("the token")) << algorithm << " " << at;
      EXPECT_THAT(Admit(token.substr(0, at)), Refused("the token")) << algorithm << " " << at;
    }
  }
}

TEST_F(GateTest, AKeyVerifiesOnlyItsOwnAlgorithm) {
  credentials.AddKey("public", "ES256");
  gate->Reload();
  const std::string public_key = ReadFile(credentials.keys() / "public.pem");
  EXPECT_THAT(Admit(SignToken(kClaims, "public", "HS256", public_key)),
              Refused("its key's algorithm"));
  const std::string not_signed = SignToken(kClaims, "test", "none", "");
  EXPECT_THAT(Admit(not_signed), Refused("not a signed JWT"));
  EXPECT_THAT(Admit(not_signed + "AAAA"), Refused("its key's algorithm"));
  EXPECT_THAT(Admit(SignToken(kClaims, "test", "HS256", std::string(32, 'x'))),
              Refused("signature"));
  EXPECT_THAT(Admit(SignToken(kClaims, "../test", "HS256", "x")), Refused("no kid"));
  // Parsers differ on which of two `alg`s counts.
  const std::string twice =
      absl::WebSafeBase64Escape(R"({"alg":"HS256","kid":"test","typ":"JWT","alg":"none"})");
  EXPECT_THAT(Admit(twice + not_signed.substr(not_signed.find('.')) + "AAAA"),
              Refused("the token"));
}

TEST_F(GateTest, TakesATokenWithNoTypeOrAnExplicitOne) {
  const std::string secret = "a secret that has at least thirty-two bytes";
  std::ofstream(credentials.keys() / "typed.secret") << secret;
  gate->Reload();
  const auto admit = [&](const std::string& more) {
    const std::string text =
        absl::WebSafeBase64Escape(R"({"alg":"HS256","kid":"typed")" + more + "}") + "." +
        absl::WebSafeBase64Escape(kClaims);
    std::string mac(32, '\0');
    HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()),
         reinterpret_cast<const unsigned char*>(text.data()), text.size(),
         reinterpret_cast<unsigned char*>(mac.data()), nullptr);
    return Admit(text + "." + absl::WebSafeBase64Escape(mac));
  };
  for (const char* type :
       {"", R"(,"typ":"jwt")", R"(,"typ":"at+jwt")", R"(,"typ":"application/AT+JWT")"})
    EXPECT_OK(admit(type)) << type;
  for (const char* type : {R"(,"typ":"JOSE+JSON")", R"(,"typ":7)"})
    EXPECT_THAT(admit(type), Refused("needs a typ"));
}

TEST_F(GateTest, NamesTheClaimThatIsWrong) {
  for (const auto& [from, to, message] :
       std::vector<std::array<const char*, 3>>{{R"("ann")", "7", "sub"},
                                               {"ann", "anonymous", "sub"},
                                               {"play", "root", "role"},
                                               {R"(["a", "match-*"])", R"("a")", "worlds"},
                                               {R"("a")", "1", "worlds"},
                                               {"9e9", R"("9e9")", "exp"},
                                               {"9e9", "1e9", "expired"},
                                               {"9e9", R"(9e9, "nbf": 8e9)", "nbf"},
                                               {"9e9", R"(9e9, "aud": ["shop"])", "aud"}}) {
    EXPECT_THAT(Admit(credentials.Sign(absl::StrReplaceAll(kClaims, {{from, to}}))),
                Refused(message));
  }
  EXPECT_OK(
      Admit(credentials.Sign(absl::StrReplaceAll(kClaims, {{"9e9", R"(9e9, "aud": "leeward")"}}))));
  EXPECT_THAT(Admit(std::string(5000, 'a')), Refused("4,096"));
  EXPECT_THAT(gate->Admit("Basic YTpi"), Refused("needs a token"));
}

TEST_F(GateTest, KeysRotateAndABadOneIsPassedOverButStopsAStart) {
  const std::string old_token = credentials.Sign(kClaims);
  EXPECT_OK(Admit(old_token));
  const std::filesystem::path signer = credentials.AddKey("next", "ES256");
  std::filesystem::remove(credentials.keys() / "test.secret");
  std::ofstream(credentials.keys() / "short.secret") << "hunter2";
  gate->Reload();
  EXPECT_THAT(Admit(old_token), Refused("no kid"));
  EXPECT_OK(Admit(credentials.Sign(kClaims, "next")));

  EXPECT_THAT(Gate::Open(credentials.keys(), {}), FailsWith("short.secret: it has 7 bytes"));
  std::filesystem::copy(signer, credentials.keys() / "private.pem");
  EXPECT_THAT(Gate::Open(credentials.keys(), {}), FailsWith("private.pem: it is no public key"));
  EXPECT_THAT(Gate::Open(ScratchFolder().path(), {}), FailsWith("has no key"));
}

TEST_F(GateTest, APlayersSeatsAreLimitedAndComeBack) {
  const Caller ann = Admit(credentials.Token("ann", "play")).value();
  Gate::Seat seat = gate->TakeSeat(ann, Gate::kStream).value();
  EXPECT_THAT(gate->TakeSeat(ann, Gate::kStream), FailsWith("--max-player-streams"));
  EXPECT_OK(gate->TakeSeat(Admit(credentials.Token("bob", "watch")).value(), Gate::kStream));
  EXPECT_OK(gate->TakeSeat(Admit(credentials.Token("ann", "authority")).value(), Gate::kStream));
  seat.reset();
  EXPECT_OK(gate->TakeSeat(ann, Gate::kStream));
}

TEST_F(GateTest, APlayersRatesAreItsOwnAndComeBack) {
  const Caller ann{"ann", Role::kPlay}, bob{"bob", Role::kWatch}, host{"host", Role::kAuthority};
  auto now = Allowance::Clock::now();
  const auto count = [&](const Caller& caller, Gate::Meter meter) {
    int taken = 0;
    while (taken < 999 && gate->Count(caller, meter, now).ok()) ++taken;
    return taken;
  };
  for (const Caller& caller : {ann, bob}) {
    EXPECT_EQ(count(caller, Gate::kCalls), 200);
    EXPECT_EQ(count(caller, Gate::kGeometries), 8);
    EXPECT_EQ(count(caller, Gate::kJoins), 8);
  }
  EXPECT_EQ(count(host, Gate::kGeometries), 999);
  now += std::chrono::seconds(12);
  EXPECT_EQ(count(ann, Gate::kGeometries), 3);

  EXPECT_TRUE(gate->Pace(ann, size_t{1000} * 1024, now));
  EXPECT_FALSE(gate->Pace(ann, size_t{500} * 1024, now));
  EXPECT_TRUE(gate->Pace(bob, 1, now));
  EXPECT_FALSE(gate->Pace(ann, 0, now + std::chrono::milliseconds(499)));
  EXPECT_TRUE(gate->Pace(ann, 0, now + std::chrono::milliseconds(501)));
}

TEST(CallerTest, OnlyAnAuthorityKeepsItsDetailPriority) {
  for (const Role role : {Role::kPlay, Role::kAuthority}) {
    v1::CommandBatch batch;
    v1::Emitter& emitter = *batch.add_commands()->mutable_create_emitter();
    emitter.set_kind(v1::EMITTER_KIND_DETAIL);
    emitter.set_detail_priority(9);
    EXPECT_OK((Caller{"ann", role}.MaySend(batch, {})));
    EXPECT_EQ(emitter.detail_priority(), role == Role::kPlay ? 0 : 9);
  }
}

}  // namespace
}  // namespace leeward::testing
