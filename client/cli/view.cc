// `leeward view`: a client of the world, which serves what it decodes to a browser.
#include <thread>

#include "client/api/handles.h"
#include "client/cli/interruption.h"
#include "client/cli/json.h"
#include "client/cli/service.h"
#include "client/recording/file.h"
#include "client/viewer/host/boats.h"
#include "client/viewer/host/control.h"
#include "client/viewer/host/http_server.h"
#include "client/viewer/host/page.h"
#include "kernels/text.h"

namespace leeward::cli {
namespace {

absl::StatusOr<v1::GetGeometryResponse> RecordedGeometry(const std::string& path) {
  LW_ASSIGN_OR_RETURN(RecordingReader file, RecordingReader::Open(path));
  LW_ASSIGN_OR_RETURN(const std::string bytes, file.ReadGeometry());
  v1::GetGeometryResponse geometry;
  if (geometry.ParseFromString(bytes)) return geometry;
  return absl::DataLossError("the recording's terrain cannot be read");
}

absl::Status Serve(const CommonOptions& common, const ViewOptions& options, LwClient handle,
                   Client& client) {
  const bool live = options.recording.empty();
  if (!live) {
    LW_RETURN_IF_ERROR(client.SetLooping(true));
    if (const absl::Status damage = client.stats().last_error; !damage.ok())
      PrintErr("leeward: %s\n", damage.message());
  }
  viewer::Control control(client, live ? common.server : options.recording, options.budget_kbps,
                          [&](const std::string& hash, const std::string& since) {
                            return live ? Service(common).Geometry(hash, since)
                                        : RecordedGeometry(options.recording);
                          });
  viewer::Boats boats(handle);
  viewer::Feeds feeds;
  control.AddFeeds(feeds);
  viewer::AddWindFeeds(handle, feeds);
  viewer::AddWaterFeeds(handle, feeds);
  viewer::AddVolumeFeeds(handle, feeds);
  viewer::AddSurfaceFeeds(handle, feeds);
  viewer::AddDeformableFeeds(handle, feeds);
  viewer::AddBodyFeeds(handle, feeds);
  if (live) boats.AddFeeds(feeds);

  CatchInterruptions();
  LW_ASSIGN_OR_RETURN(const auto server, viewer::HttpServer::Start(options.port, std::move(feeds)));
  const std::string url = absl::StrFormat("http://127.0.0.1:%d/", server->port());
  if (common.json) {
    PrintJson({{"url", url}});
  } else {
    PrintOut("Viewing at %s\n", url);
    std::fflush(stdout);
  }
  while (!Interrupted()) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  return absl::OkStatus();
}

}  // namespace

absl::Status RunView(const CommonOptions& common, const ViewOptions& options) {
  if (viewer::PageFile("index.html").empty()) {
    return absl::UnimplementedError(
        "this build has no viewer; install Node and npm, and build again with LEEWARD_VIEWER on");
  }
  LW_ASSIGN_OR_RETURN(ClientOptions joining, ClientOptionsOf(common));
  joining.takes_any_world = true;
  joining.recording = options.recording;
  auto game = std::make_unique<GameClient>();
  LW_ASSIGN_OR_RETURN(game->client, Client::Open(joining));
  Client& client = *game->client;
  LW_ASSIGN_OR_RETURN(const LwClient handle, AddClient(std::move(game)));
  absl::Status status = Serve(common, options, handle, client);
  RemoveClient(handle);
  return status;
}

}  // namespace leeward::cli
