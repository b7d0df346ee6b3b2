// A server's own worlds, as the service sees them.
#pragma once

#include "server/rpc/unary_calls.h"

namespace leeward {

class LocalHost final : public Host {
 public:
  // The registry and the meter must outlive it. CreateWorld reads files only from the folder, or
  // none if that is empty.
  LocalHost(Registry& registry, const RoleLimits& roles, const CoreMeter& cores,
            std::filesystem::path assets_folder)
      : registry_(registry),
        roles_(roles),
        calls_(registry, roles, cores, std::move(assets_folder)) {}

  const Limits& limits() const override { return registry_.limits(); }
  absl::Status Admission() const override;
  absl::Status Readiness() const override;
  absl::Status Liveness() const override { return registry_.Liveness(); }
  void Find(const std::string& name, const Call& call, Found found) override;
  absl::Status Handle(const char* method, const google::protobuf::Message& request,
                      google::protobuf::Message& response, const Call& call) override;
  absl::Status Close(const absl::Status& reason) override { return registry_.Close(reason); }

 private:
  Registry& registry_;
  const RoleLimits roles_;
  UnaryCalls calls_;
};

}  // namespace leeward
