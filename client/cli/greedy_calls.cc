#include "client/cli/greedy_calls.h"

#include <atomic>
#include <thread>

#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>

#include "client/cache/frame_check.h"
#include "client/net/channel.h"
#include "kernels/math/random.h"

namespace leeward::cli {
namespace {

// A server's default limits.
constexpr int kCallsPerSubject = 4, kMostSamplePoints = 10'000;
// One call in this many fetches the terrain.
constexpr uint64_t kGeometryTurn = 16;
// A refusal may come at once. Spinning on those would take the honest clients' processor here.
constexpr std::chrono::milliseconds kRetryPeriod{20};

struct Method {
  const char* name;
  std::string path;
  grpc::ByteBuffer request;
};

Method MakeMethod(const char* name, const char* rpc, const google::protobuf::Message& request) {
  const grpc::Slice bytes(request.SerializeAsString());
  return {name, std::string("/leeward.v1.LeewardService/") + rpc, grpc::ByteBuffer(&bytes, 1)};
}

Method SampleMethod(const v1::WorldInfo& world) {
  v1::SampleRequest request;
  request.set_world(world.name());
  request.set_above_ground(true);
  const Vec3d low_m = ToVector(world.terrain().min_m()), high_m = ToVector(world.terrain().max_m());
  for (int i = 0; i < kMostSamplePoints; ++i) {
    SetVector({std::lerp(low_m.x, high_m.x, RandomUnit(0, i)),
               std::lerp(low_m.y, high_m.y, RandomUnit(1, i)), 10},
              request.add_points_m());
  }
  return MakeMethod("sample_calls", "Sample", request);
}

Method GeometryMethod(const v1::WorldInfo& world) {
  v1::GetGeometryRequest request;
  request.set_hash(world.terrain().hash());
  return MakeMethod("geometry_calls", "GetGeometry", request);
}

// Makes one call after another.
struct Caller {
  std::shared_ptr<grpc::Channel> channel;
  std::string token;
  uint64_t calls = 0;
  const Method* method = nullptr;  // Null between calls.
  std::unique_ptr<grpc::ClientContext> context;
  std::unique_ptr<grpc::GenericClientAsyncResponseReader> call;
  grpc::ByteBuffer response;
  grpc::Status status;
};

}  // namespace

class GreedyCalls::Loop {
 public:
  Loop(const CommonOptions& common, const v1::WorldInfo& world, std::span<const std::string> tokens)
      : world_(world.name()),
        sample_(SampleMethod(world)),
        geometry_(GeometryMethod(world)),
        callers_(tokens.size() * kCallsPerSubject) {
    const std::vector<std::string> addresses = SplitAddresses(common.server);
    for (size_t i = 0; i < callers_.size(); ++i) {
      const size_t subject = i / kCallsPerSubject;
      callers_[i].token = tokens[subject];
      callers_[i].calls = i % kCallsPerSubject;
      callers_[i].channel =
          i % kCallsPerSubject > 0
              ? callers_[i - 1].channel
              : OpenChannel(addresses[subject % addresses.size()], common.tls, ChannelUse::kCalls);
    }
    thread_ = std::thread([this] { Run(); });
  }

  std::map<std::string, Demand> Stop() {
    stopping_ = true;
    if (thread_.joinable()) thread_.join();
    return demands_;
  }

 private:
  void Run() {
    void* tag = nullptr;
    bool ok = false;
    while (!stopping_) {
      for (Caller& caller : callers_) {
        if (caller.method == nullptr) Start(caller);
      }
      const auto until = std::chrono::system_clock::now() + kRetryPeriod;
      while (!stopping_ && std::chrono::system_clock::now() < until &&
             queue_.AsyncNext(&tag, &ok, until) == grpc::CompletionQueue::GOT_EVENT) {
        Complete(*static_cast<Caller*>(tag));
      }
    }
    for (Caller& caller : callers_) {
      if (caller.method != nullptr) caller.context->TryCancel();
    }
    queue_.Shutdown();
    while (queue_.Next(&tag, &ok)) {
    }
  }

  void Start(Caller& caller) {
    caller.method = caller.calls++ % kGeometryTurn == 0 ? &geometry_ : &sample_;
    // It lives in the memory of the context's call.
    caller.call.reset();
    caller.context = std::make_unique<grpc::ClientContext>();
    leeward::AddToken(caller.token, *caller.context);
    AddRoute(world_, *caller.context);
    caller.call = grpc::GenericStub(caller.channel)
                      .PrepareUnaryCall(caller.context.get(), caller.method->path,
                                        caller.method->request, &queue_);
    caller.call->StartCall();
    caller.call->Finish(&caller.response, &caller.status, &caller);
  }

  void Complete(Caller& caller) {
    Demand& demand = demands_[std::exchange(caller.method, nullptr)->name];
    ++demand.sent;
    demand.refused += !caller.status.ok();
    if (caller.status.ok()) Start(caller);
  }

  const std::string world_;
  const Method sample_, geometry_;
  grpc::CompletionQueue queue_;
  std::vector<Caller> callers_;
  std::map<std::string, Demand> demands_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

GreedyCalls::GreedyCalls(const CommonOptions& common, const v1::WorldInfo& world,
                         std::span<const std::string> tokens)
    : loop_(std::make_unique<Loop>(common, world, tokens)) {}

GreedyCalls::~GreedyCalls() { loop_->Stop(); }

std::map<std::string, Demand> GreedyCalls::Finish() { return loop_->Stop(); }

}  // namespace leeward::cli
