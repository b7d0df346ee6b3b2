#include "server/relay/relay.h"

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include "kernels/status.h"
#include "server/cli/console.h"
#include "server/cli/front.h"
#include "server/metrics/scrape.h"

namespace leeward {
namespace {

absl::Status CheckRelayOptions(const RelayOptions& options) {
  const std::string& address = options.upstream.address;
  if (address.starts_with("http://") || address.starts_with("https://"))
    return Invalid("--upstream is \"%s\"; give HOST:PORT, with no scheme", address);
  LW_ASSIGN_OR_RETURN(const Address parsed, ParseAddress("--upstream", address));
  if (parsed.port == 0)
    return Invalid("--upstream is \"%s\"; give the port that the server listens on", address);
  if (address == options.front.rpc.listen)
    return Invalid("--upstream and --listen are both %s; give --listen another", address);
  if (options.front.keys.empty() == options.upstream.token_file.empty()) return absl::OkStatus();
  return Invalid(
      "--keys and --upstream-token-file go together: the relay checks its clients' tokens, and the "
      "server trusts it for its own");
}

// The server may have keys that the relay lacks, so only a token that verifies here is judged.
absl::Status CheckOwnRole(Gate& gate, const std::string& token) {
  const absl::StatusOr<Caller> self = gate.Admit("Bearer " + token);
  if (!self.ok() || self->role >= Role::kAuthority) return absl::OkStatus();
  return Invalid("--upstream-token-file has the role %s; sign one with --role authority",
                 kRoleNames[static_cast<int>(self->role)]);
}

}  // namespace

absl::Status RunRelay(const CommonOptions& common, const RelayOptions& options) {
  LW_RETURN_IF_ERROR(CheckRelayOptions(options));
  LW_ASSIGN_OR_RETURN(const auto front, Front::Open(options.front, common.limits.max_clients));
  LW_ASSIGN_OR_RETURN(auto upstream, Upstream::Open(options.upstream));
  LW_RETURN_IF_ERROR(CheckOwnRole(front->gate(), upstream->token()));
  Relay relay(std::move(upstream), common.limits);
  const absl::Cleanup close = [&] { front->Close().IgnoreError(); };
  LW_RETURN_IF_ERROR(
      front->Listen(relay, [&](const RpcStats& rpc) { return ScrapeText(relay, rpc); }));
  front->Announce("Relaying", {}, common.json);

  const auto run_until = [&](const auto& done) {
    do {
      relay.Tend();
      front->Tend();
    } while (!done() && !TakeStopSignal(kChorePeriod));
  };
  run_until([] { return false; });
  relay.Drain();
  if (options.front.drain_s > 0)
    spdlog::info("draining for up to {:g} s; a second signal stops at once", options.front.drain_s);
  run_until([&, start = std::chrono::steady_clock::now()] {
    return SecondsSince(start) >= options.front.drain_s || relay.Worlds().empty();
  });
  return front->Close();
}

}  // namespace leeward
