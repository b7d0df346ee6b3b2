#include "server/relay/relay.h"

#include <absl/strings/str_format.h>
#include <spdlog/spdlog.h>

namespace leeward {
namespace {

constexpr double kAskPeriodS = 0.5;
// Less than a client's, so that it hears the reason.
constexpr double kAskPatienceS = 3.5;
constexpr double kLongestSilenceS = 4;
constexpr double kLongestIdleS = 2;

absl::Status FeedEnded() { return absl::UnavailableError("the relay has lost its server; retry"); }

class RelayedVenue final : public Venue {
 public:
  explicit RelayedVenue(std::weak_ptr<RelayedWorld> world) : world_(std::move(world)) {}

  absl::StatusOr<std::shared_ptr<Streamer>> streamer() const override {
    const std::shared_ptr<RelayedWorld> world = world_.lock();
    if (!world) return FeedEnded();
    return std::shared_ptr<Streamer>(world, &world->streamer());
  }

  void Submit(const Caller& caller, const std::string& owner, v1::CommandBatch batch,
              CommandQueue::Done done) override {
    const std::shared_ptr<RelayedWorld> world = world_.lock();
    if (!world) return done(FeedEnded());
    if (const absl::Status allowed = caller.MayAs(Role::kPlay, "send commands"); !allowed.ok())
      return done(allowed);
    world->writer().Submit(caller, owner, batch, std::move(done));
  }

 private:
  const std::weak_ptr<RelayedWorld> world_;
};

template <class Request, class Response>
struct Exchange {
  Request request;
  Response response;
};

}  // namespace

Relay::Relay(std::unique_ptr<Upstream> upstream, const Limits& limits)
    : limits_(limits), upstream_(std::move(upstream)) {}

Relay::~Relay() { Close(absl::UnavailableError("the relay has stopped")).IgnoreError(); }

void Relay::Tend() {
  if (SecondsSince(asked_) >= kAskPeriodS && !asking_.exchange(true)) AskAfterServer();
  std::vector<std::shared_ptr<RelayedWorld>> ended;
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(worlds_, [&](const auto& named) {
      RelayedWorld& world = *named.second;
      if (world.has_ended()) {
        ended.push_back(named.second);
        return true;
      }
      if (world.is_stopping()) return false;
      if (world.silence_s() > kLongestSilenceS) {
        spdlog::warn("world {}: its feed has been silent for {:g} s", named.first,
                     kLongestSilenceS);
        world.BeginStop(FeedEnded());
      } else if (world.is_open() &&
                 world.idle_s() > kLongestIdleS + world.streamer().settings().frame_s()) {
        world.BeginStop(absl::UnavailableError("the relay has let go of the world; retry"));
      }
      return false;
    });
  }
  for (const auto& world : ended) world->Stop(FeedEnded());
}

void Relay::AskAfterServer() {
  asked_ = std::chrono::steady_clock::now();
  const absl::Status reloaded = upstream_->ReloadToken();
  if (std::exchange(token_error_, reloaded) != reloaded && !reloaded.ok())
    spdlog::error("{}; the token stays as it was", std::string(reloaded.message()));
  const auto exchange = std::make_shared<Exchange<v1::ListWorldsRequest, v1::ListWorldsResponse>>();
  const std::string token = upstream_->token();
  upstream_->Call({"ListWorlds", token.empty() ? "" : "Bearer " + token, "", kAskPatienceS},
                  exchange->request, exchange->response, [this, exchange](const absl::Status& end) {
                    const absl::Status health = upstream_->AboutOwnToken(end);
                    const std::lock_guard lock(mutex_);
                    if (std::exchange(logged_code_, end.code()) != end.code() && closed_.ok()) {
                      health.ok() ? spdlog::info("the server answers")
                                  : spdlog::warn("{}", std::string(health.message()));
                    }
                    health_ = health;
                    asking_ = false;
                  });
}

absl::Status Relay::UpstreamHealth() const {
  const std::lock_guard lock(mutex_);
  return health_;
}

absl::Status Relay::Readiness() const {
  return draining_ ? absl::UnavailableError("stopping") : UpstreamHealth();
}

std::vector<std::shared_ptr<RelayedWorld>> Relay::Worlds() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<RelayedWorld>> worlds;
  for (const auto& [name, world] : worlds_) {
    if (world->is_open() && !world->is_stopping()) worlds.push_back(world);
  }
  return worlds;
}

// The server is asked with the client's own token, so a refusal is the one that it would give.
void Relay::Find(const std::string& name, const Call& call, Found found) {
  if (draining_) return found(absl::UnavailableError("the relay is stopping; use another"));
  const auto known = [&](const auto& world) { return world->name() == name; };
  if (call.caller.Covers(name) && std::ranges::any_of(Worlds(), known))
    return Enter(name, std::move(found));
  const auto exchange =
      std::make_shared<Exchange<v1::DescribeWorldRequest, v1::DescribeWorldResponse>>();
  exchange->request.set_world(name);
  upstream_->Call({"DescribeWorld", call.authorization, name, kAskPatienceS, call.relays},
                  exchange->request, exchange->response,
                  [this, exchange, found = std::move(found)](const absl::Status& status) {
                    status.ok() ? Enter(exchange->response.info().name(), found) : found(status);
                  });
}

void Relay::Enter(const std::string& name, Found found) {
  std::unique_lock lock(mutex_);
  if (const absl::Status closed = closed_; !closed.ok()) {
    lock.unlock();
    return found(closed);
  }
  auto [first, end] = worlds_.equal_range(name);
  const std::shared_ptr<RelayedWorld> world =
      first != end && !std::prev(end)->second->is_stopping()
          ? std::prev(end)->second
          : worlds_.emplace(name, std::make_shared<RelayedWorld>(*upstream_, name, limits_))
                ->second;
  lock.unlock();
  world->WhenOpen(
      [weak = std::weak_ptr(world), found = std::move(found)](const absl::Status& open) {
        open.ok() ? found(std::make_unique<RelayedVenue>(weak)) : found(open);
      });
}

absl::Status Relay::Handle(const char* method, const google::protobuf::Message& request,
                           google::protobuf::Message& response, const Call& call) {
  upstream_->Call({method, call.authorization, call.route, 0, call.relays, call.cancelled}, request,
                  response, call.done);
  return absl::OkStatus();
}

absl::Status Relay::Close(const absl::Status& reason) {
  std::unique_lock lock(mutex_);
  closed_.Update(reason);
  const auto worlds = std::exchange(worlds_, {});
  lock.unlock();
  for (const auto& [name, world] : worlds) world->BeginStop(reason);
  for (const auto& [name, world] : worlds) world->Stop(reason);
  return absl::OkStatus();
}

}  // namespace leeward
