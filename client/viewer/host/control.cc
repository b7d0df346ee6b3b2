#include "client/viewer/host/control.h"

#include <google/protobuf/util/json_util.h>

#include "client/cache/frame_check.h"
#include "client/cache/graph_sampler.h"
#include "kernels/status.h"

namespace leeward::viewer {
namespace {

constexpr size_t kMostPages = 6, kMostPlaces = 10, kKeptNotices = 32;
constexpr double kPageSilenceS = 5;

Json PointJson(const v1::Vec3& vector) { return ToJson(ToVector(vector)); }

template <class T>
std::span<const T> SpanOf(const google::protobuf::RepeatedField<T>& values) {
  return {values.data(), static_cast<size_t>(values.size())};
}

Json Describe(const v1::WorldInfo& world) {
  Json layers = Json::object();
  Json surfaces = Json::array();
  for (const v1::LayerInfo& layer : world.layers()) {
    for (const v1::SurfaceInstance& surface : layer.wetness().surfaces())
      surfaces.push_back(
          {{"id", surface.id()}, {"mesh", surface.mesh()}, {"preset", surface.preset()}});
    const v1::TileLayout& tiles = layer.tiles();
    const double cell_m = tiles.cell_m() * (IsWater(layer) ? 1.0 * kTileSide / kSurfaceSpan : 1);
    layers[layer.name()] = {{"cell", std::ldexp(cell_m, static_cast<int>(tiles.ground_level()))},
                            {"finest", std::ldexp(cell_m, static_cast<int>(tiles.steady_level()))},
                            {"splashes", layer.splashes()}};
  }
  const v1::TerrainInfo& terrain = world.terrain();
  return {{"name", world.name()},
          {"hash", terrain.hash()},
          {"low", PointJson(terrain.min_m())},
          {"high", PointJson(terrain.max_m())},
          {"seaLevel", terrain.has_sea_level_m() ? Json(terrain.sea_level_m()) : Json()},
          {"layers", layers},
          {"surfaces", surfaces}};
}

Json Describe(const ClientStats& stats) {
  static constexpr const char* kStates[] = {"connecting", "connected", "reconnecting", "refused"};
  return {{"state", kStates[static_cast<int>(stats.state)]},
          {"reason", std::string(stats.last_error.message())},
          {"kbps", stats.kbit_per_s},
          {"frameAge", stats.frame_age_s},
          {"tickTime", stats.tick_time_s},
          {"rawBytes", stats.wind_raw_bytes},
          {"codedBytes", stats.wind_coded_bytes}};
}

Json WeatherOf(const WindCache& cache) {
  const Published<WindSnapshot>::Reader wind(cache.published());
  if (wind->weather.empty()) return {};
  return {{"velocity", ToJson(wind->weather.back().ambient_mps)},
          {"gustiness", wind->weather.back().gustiness}};
}

}  // namespace

void Control::AddFeeds(Feeds& feeds) {
  feeds["status"] = std::bind_front(&Control::Status, this);
  feeds["geometry"] = std::bind_front(&Control::Geometry, this);
  feeds["command"] = std::bind_front(&Control::Command, this);
  feeds["playback"] = std::bind_front(&Control::Steer, this);
}

absl::Status Control::Follow(const Json& request) {
  Page page{LocalSeconds()};
  for (const Json& at : request.at("places")) {
    if (page.places.size() == kMostPlaces) return Invalid("give at most %d places", kMostPlaces);
    const auto [x, y, z] = PointOf(at);
    SetVector({x, y, z}, page.places.emplace_back().mutable_position_m());
    page.places.back().set_above_ground(true);
  }
  const std::scoped_lock lock(mutex_);
  std::erase_if(pages_, [&](const auto& other) {
    return other.second.heard_s < page.heard_s - kPageSilenceS;
  });
  const std::string name = request.at("page");
  if (pages_.size() == kMostPages && !pages_.contains(name))
    return absl::ResourceExhaustedError(
        absl::StrFormat("%d pages are open; close one", kMostPages));
  pages_[name] = std::move(page);
  v1::Interest interest;
  interest.set_budget_kbps(budget_kbps_);
  // A graph refuses places. With none, the stream tells the pages what the world has become.
  const ClientStats stats = client_.stats();
  const bool graph =
      (stats.state == ClientState::kRefused && absl::IsInvalidArgument(stats.last_error)) ||
      GraphCells(client_.cache()).value_or(0) > 0;
  for (const auto& [unused, each] : pages_) {
    if (graph) break;
    for (const v1::Place& place : each.places) *interest.add_places() = place;
  }
  return client_.SetInterest(std::move(interest));
}

absl::StatusOr<Reply> Control::Status(const Json& request) {
  LW_RETURN_IF_ERROR(Follow(request));
  Json status = Describe(client_.stats());
  const std::optional<v1::WorldInfo> world = client_.world();
  status.update({{"source", source_},
                 {"world", world ? Describe(*world) : Json()},
                 {"weather", WeatherOf(client_.cache())},
                 {"playback", Json()}});
  if (const absl::StatusOr<PlaybackStatus> playback = client_.playback(); playback.ok()) {
    status["playback"] = {{"position", playback->position_s},
                          {"duration", playback->duration_s},
                          {"looping", playback->looping},
                          {"ended", playback->ended},
                          {"truncated", playback->truncated}};
  }
  const std::scoped_lock lock(mutex_);
  while (const std::optional<v1::CommandResult> result = client_.TakeResult()) {
    if (result->message().empty()) continue;
    // An id is too large for JavaScript's numbers.
    notices_.push_back({{"id", std::to_string(result->id())},
                        {"message", result->message()},
                        {"refused", result->code() != 0}});
    if (notices_.size() > kKeptNotices) notices_.pop_front();
  }
  status["notices"] = notices_;
  return Reply(status);
}

absl::StatusOr<Reply> Control::Geometry(const Json& request) const {
  LW_ASSIGN_OR_RETURN(const v1::GetGeometryResponse geometry,
                      fetch_(request.at("hash"), request.value("since", "")));
  const v1::Raster& heights = geometry.heights_m();
  Reply reply({{"columns", heights.columns()},
               {"rows", heights.rows()},
               {"first", PointJson(heights.first_m())},
               {"spacing", PointJson(heights.spacing_m())},
               {"isChange", geometry.is_change()},
               {"removed", std::vector<std::string>(geometry.removed_solids().begin(),
                                                    geometry.removed_solids().end())},
               {"solids", Json::array()},
               {"surfaces", Json::array()}});
  reply.json["heights"] = reply.Floats(SpanOf(heights.values()));
  for (const v1::SolidMesh& solid : geometry.solids()) {
    reply.json["solids"].push_back({{"name", solid.name()},
                                    {"hollow", solid.hollow()},
                                    {"porous", solid.porous()},
                                    {"origin", PointJson(solid.origin_m())},
                                    {"vertices", reply.Floats(SpanOf(solid.vertices_m()))},
                                    {"triangles", reply.Indices(SpanOf(solid.indices()))}});
  }
  for (const v1::SurfaceMesh& mesh : geometry.surfaces()) {
    reply.json["surfaces"].push_back({{"vertices", reply.Floats(SpanOf(mesh.vertices_m()))},
                                      {"uvs", reply.Floats(SpanOf(mesh.uvs()))},
                                      {"triangles", reply.Indices(SpanOf(mesh.indices()))}});
  }
  return reply;
}

// The request is a Command, in protobuf's JSON.
absl::StatusOr<Reply> Control::Command(const Json& request) {
  v1::CommandBatch batch;
  const auto parsed =
      google::protobuf::util::JsonStringToMessage(request.dump(), batch.add_commands());
  if (!parsed.ok()) return Invalid("that is not a command: %s", parsed.ToString());
  // It would be queued, and surprise everyone much later.
  if (client_.stats().state != ClientState::kConnected)
    return absl::UnavailableError("the server is gone, so nothing was sent");
  LW_ASSIGN_OR_RETURN(const uint64_t id, client_.Send(std::move(batch)));
  return Reply(Json{{"id", std::to_string(id)}});
}

absl::StatusOr<Reply> Control::Steer(const Json& request) {
  if (request.contains("looping")) LW_RETURN_IF_ERROR(client_.SetLooping(request.at("looping")));
  if (request.contains("position")) LW_RETURN_IF_ERROR(client_.Seek(request.at("position")));
  return Reply();
}

}  // namespace leeward::viewer
