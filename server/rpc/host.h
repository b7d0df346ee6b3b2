// What stands behind the service: a server's own worlds, or a relay's link to them.
#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include <google/protobuf/message.h>

#include "server/access/caller.h"
#include "server/stream/streamer.h"
#include "server/world/command_queue.h"

namespace leeward {

// The metadata by which a gateway chooses a server.
inline constexpr char kWorldHeader[] = "leeward-world";
// A relay that has keys sends this, so that a server with none does not take its clients for
// admins.
inline constexpr char kGuardedHeader[] = "leeward-guarded";
// How many relays a call has passed through.
inline constexpr char kRelaysHeader[] = "leeward-relays";

struct Call {
  Caller caller;
  std::string authorization, route;  // As the metadata gave them.
  int relays = 0;
  int64_t live_streams = 0;
  // These three are only of a unary call.
  std::string peer;
  std::function<void(const absl::Status&)> done;
  std::stop_token cancelled;
};

// One stream's way to its world. It does not keep that alive. One thread at a time.
class Venue {
 public:
  virtual ~Venue() = default;

  // An error once the world has gone.
  virtual absl::StatusOr<std::shared_ptr<Streamer>> streamer() const = 0;
  // Applies the batch, if the caller may send it.
  virtual void Submit(const Caller& caller, const std::string& owner, v1::CommandBatch batch,
                      CommandQueue::Done done) = 0;
};

// Safe on any thread. Only Close blocks.
class Host {
 public:
  // Called once, at once or later and from any thread.
  using Found = std::function<void(absl::StatusOr<std::unique_ptr<Venue>>)>;

  virtual ~Host() = default;

  virtual const Limits& limits() const = 0;
  // An error while it can take no calls yet.
  virtual absl::Status Admission() const { return absl::OkStatus(); }
  virtual absl::Status Readiness() const = 0;
  virtual absl::Status Liveness() const { return absl::OkStatus(); }

  // An empty name finds the only world that the caller may use.
  virtual void Find(const std::string& name, const Call& call, Found found) = 0;
  // It either returns an error, or calls `call.done` once, at once or later and from any thread.
  // The messages must live until then.
  virtual absl::Status Handle(const char* method, const google::protobuf::Message& request,
                              google::protobuf::Message& response, const Call& call) = 0;
  // Ends every stream with the reason. An error means that a checkpoint failed.
  virtual absl::Status Close(const absl::Status& reason) = 0;
};

// Calls `use(Name)` for each of the service's unary methods.
#define LW_UNARY_METHODS(use)                                                               \
  use(ListWorlds) use(DescribeWorld) use(CreateWorld) use(DeleteWorld) use(CheckpointWorld) \
      use(UpdateWorld) use(GetCapacity) use(ApplyCommands) use(Sample) use(GetGeometry)

}  // namespace leeward
