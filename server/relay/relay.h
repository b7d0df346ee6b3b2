// A host that has no worlds of its own. It streams its server's, and passes all else on.
#pragma once

#include <map>
#include <optional>

#include "server/relay/relayed_world.h"
#include "server/rpc/host.h"

namespace leeward {

class Relay final : public Host {
 public:
  Relay(std::unique_ptr<Upstream> upstream, const Limits& limits);
  ~Relay() override;

  // Call it several times a second, from one thread. It asks after the server, and ends the feeds
  // that are silent or unused.
  void Tend();
  void Drain() { draining_ = true; }
  bool draining() const { return draining_; }
  // What came of last asking after the server.
  absl::Status UpstreamHealth() const;
  // Those that are open, in the order of their names.
  std::vector<std::shared_ptr<RelayedWorld>> Worlds() const;

  const Limits& limits() const override { return limits_; }
  absl::Status Readiness() const override;
  void Find(const std::string& name, const Call& call, Found found) override;
  absl::Status Handle(const char* method, const google::protobuf::Message& request,
                      google::protobuf::Message& response, const Call& call) override;
  absl::Status Close(const absl::Status& reason) override;

 private:
  void Enter(const std::string& name, Found found);
  void AskAfterServer();

  const Limits limits_;
  std::atomic<bool> draining_ = false, asking_ = false;
  std::chrono::steady_clock::time_point asked_;
  absl::Status token_error_;

  mutable std::mutex mutex_;
  // The newest feed of a name is its last.
  std::multimap<std::string, std::shared_ptr<RelayedWorld>> worlds_;
  absl::Status health_ = absl::UnavailableError("the relay has not yet heard from its server");
  std::optional<absl::StatusCode> logged_code_;
  absl::Status closed_;

  // Last, since its calls end in the members above.
  const std::unique_ptr<Upstream> upstream_;
};

}  // namespace leeward
