// The pages' boats. The host is their physics engine, so they move evenly however slowly a page
// draws.
#pragma once

#include <mutex>
#include <thread>

#include "client/viewer/host/reply.h"
#include "kernels/bodies/model.h"

namespace leeward::viewer {

class Boats {
 public:
  explicit Boats(LwClient client) : client_(client) {}

  // This object must outlive them.
  void AddFeeds(Feeds& feeds);

 private:
  struct Boat {
    BodyState state;
    double throttle = 0, helm = 0;
    double heard_s = 0;
  };

  absl::StatusOr<Reply> Steer(const Json& request);
  absl::Status Launch(const std::string& name, const LwPoint& at, double heading_rad);
  void Run(const std::stop_token& stop);
  void Step(const std::string& name, Boat& boat) const;

  const LwClient client_;
  std::mutex mutex_;
  std::map<std::string, Boat> boats_;  // By their bodies' names.
  std::jthread thread_;                // It starts with the first boat.
};

}  // namespace leeward::viewer
