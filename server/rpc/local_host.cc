#include "server/rpc/local_host.h"

#include "server/rpc/entry.h"

namespace leeward {
namespace {

absl::Status WorldDeleted() { return absl::NotFoundError("the world has been deleted"); }

class LocalVenue final : public Venue {
 public:
  LocalVenue(const std::shared_ptr<World>& world, const Limits& limits, const RoleLimits& roles,
             const std::filesystem::path& assets_folder)
      : world_(world), limits_(limits), roles_(roles), assets_folder_(assets_folder) {}

  absl::StatusOr<std::shared_ptr<Streamer>> streamer() const override {
    const std::shared_ptr<World> world = world_.lock();
    if (!world) return WorldDeleted();
    return std::shared_ptr<Streamer>(world, &world->streamer());
  }

  void Submit(const Caller& caller, const std::string& owner, v1::CommandBatch batch,
              CommandQueue::Done done) override {
    const std::shared_ptr<World> world = world_.lock();
    if (!world) return done(WorldDeleted());
    SubmitAs(caller, owner, limits_, roles_, assets_folder_, *world, std::move(batch),
             std::move(done));
  }

 private:
  // Weak, so that a stalled stream does not hold a deleted world's memory.
  const std::weak_ptr<World> world_;
  const Limits& limits_;
  const RoleLimits& roles_;
  const std::filesystem::path& assets_folder_;
};

}  // namespace

absl::Status LocalHost::Admission() const {
  if (registry_.phase() != Registry::Phase::kStarting) return absl::OkStatus();
  return absl::UnavailableError("the server is loading its worlds; retry shortly");
}

absl::Status LocalHost::Readiness() const {
  const Registry::Phase phase = registry_.phase();
  if (phase == Registry::Phase::kServing) return absl::OkStatus();
  return absl::UnavailableError(phase == Registry::Phase::kStarting ? "loading its worlds"
                                                                    : "stopping");
}

void LocalHost::Find(const std::string& name, const Call& call, Found found) {
  const absl::StatusOr<std::shared_ptr<World>> world = FindWorld(registry_, call.caller, name);
  if (!world.ok()) return found(world.status());
  found(std::make_unique<LocalVenue>(*world, limits(), roles_, calls_.assets_folder()));
}

absl::Status LocalHost::Handle(const char* method, const google::protobuf::Message& request,
                               google::protobuf::Message& response, const Call& call) {
#define LW_DISPATCH(Name)                                                   \
  if (std::string_view(method) == #Name) {                                  \
    return calls_.Handle(static_cast<const v1::Name##Request&>(request),    \
                         static_cast<v1::Name##Response&>(response), call); \
  }
  LW_UNARY_METHODS(LW_DISPATCH)
#undef LW_DISPATCH
  return absl::UnimplementedError(method);
}

}  // namespace leeward
