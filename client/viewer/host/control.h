// The feeds that belong to no layer: status and interest, terrain, commands and playback.
#pragma once

#include <deque>
#include <mutex>

#include "client/net/client.h"
#include "client/viewer/host/reply.h"

namespace leeward::viewer {

class Control {
 public:
  using FetchGeometry = std::function<absl::StatusOr<v1::GetGeometryResponse>(
      const std::string& hash, const std::string& since)>;

  // `source` names the server or the recording. `fetch` gives the terrain of a hash, as GetGeometry
  // does.
  Control(Client& client, std::string source, double budget_kbps, FetchGeometry fetch)
      : client_(client),
        source_(std::move(source)),
        budget_kbps_(budget_kbps),
        fetch_(std::move(fetch)) {}

  // This object must outlive them.
  void AddFeeds(Feeds& feeds);

 private:
  // Every open page shares the one stream.
  struct Page {
    double heard_s = 0;
    std::vector<v1::Place> places;
  };

  absl::Status Follow(const Json& request);
  absl::StatusOr<Reply> Status(const Json& request);
  absl::StatusOr<Reply> Geometry(const Json& request) const;
  absl::StatusOr<Reply> Command(const Json& request);
  absl::StatusOr<Reply> Steer(const Json& request);

  Client& client_;
  const std::string source_;
  const double budget_kbps_;
  const FetchGeometry fetch_;

  std::mutex mutex_;
  std::map<std::string, Page> pages_;
  std::deque<Json> notices_;  // The latest results that have something to say.
};

}  // namespace leeward::viewer
