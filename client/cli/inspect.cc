// `leeward sample`, `watch` and `inject`.
#include <random>
#include <thread>

#include "client/cache/frame_check.h"
#include "client/cache/graph_sampler.h"
#include "client/cache/sampler.h"
#include "client/cli/compass.h"
#include "client/cli/json.h"
#include "client/cli/service.h"
#include "client/net/client.h"
#include "kernels/status.h"
#include "kernels/text.h"

namespace leeward::cli {
namespace {

constexpr double kConnectTimeoutS = 30;
constexpr double kFirstTileTimeoutS = 2;

constexpr char kWindHeading[] = "   east   north      up   speed  from";

std::string WindColumns(const Vec3d& wind) {
  const bool has_heading = std::hypot(wind.x, wind.y) >= 0.005;
  return absl::StrFormat("%7.2f %7.2f %7.2f %7.2f  %s", wind.x, wind.y, wind.z, Length(wind),
                         has_heading ? absl::StrFormat("%3d°", FromDegrees(wind)) : "   -");
}

// Adds the wind to what says where it is.
Json SampleJson(Json place, const v1::WindSample& wind) {
  place.update({{"velocity_mps", ToJson(wind.velocity_mps())},
                {"speed_mps", Length(ToVector(wind.velocity_mps()))},
                {"gusty_mps", ToJson(wind.gusty_mps())},
                {"twist_accel", wind.twist_accel()},
                {"intensity", wind.intensity()},
                {"density", wind.density()}});
  return place;
}

void PrintSamples(const v1::SampleResponse& response, const Json& samples) {
  PrintJson({{"tick", response.tick()}, {"time_s", response.time_s()}, {"samples", samples}});
}

absl::Status CheckHasWind(const v1::SampleResponse& response) {
  if (response.samples().empty() || response.samples(0).has_wind()) return absl::OkStatus();
  return Invalid("this world has no wind; use `leeward water`");
}

absl::Status SampleCells(const CommonOptions& common, const std::vector<std::string>& cells) {
  const Service service(common);
  LW_ASSIGN_OR_RETURN(const std::vector<uint32_t> ids, service.FindCells(cells));
  LW_ASSIGN_OR_RETURN(const auto response, service.SampleCells(ids));
  if (common.json) {
    Json samples = Json::array();
    for (int i = 0; i < response.samples_size(); ++i) {
      samples.push_back(SampleJson({{"cell", ids[i]}}, response.samples(i).wind()));
    }
    PrintSamples(response, samples);
    return absl::OkStatus();
  }
  PrintOut("%-20s %6s %s %7s %8s\n", "cell", "id", kWindHeading, "gusty", "density");
  for (int i = 0; i < response.samples_size(); ++i) {
    const v1::WindSample& wind = response.samples(i).wind();
    PrintOut("%-20s %6d %s %7.2f %8.3f\n", cells[i], ids[i],
             WindColumns(ToVector(wind.velocity_mps())), Length(ToVector(wind.gusty_mps())),
             wind.density());
  }
  return absl::OkStatus();
}

const char* NameOf(SampleSource source) {
  constexpr const char* kNames[] = {"none", "tiles", "solid", "ambient"};
  return kNames[static_cast<int>(source)];
}

struct Reading {
  Vec3d velocity_mps, gusty_mps;
  SampleInfo info;
  double time_s;
};

Reading Read(const Client& client, const v1::Place& place) {
  if (place.has_cell()) {
    const GraphSampler sampler(client.cache());
    const auto cell = static_cast<int>(place.cell());
    Reading reading{.time_s = sampler.time_s()};
    reading.velocity_mps = Cast<double>(sampler.FlowAt(cell, reading.info).velocity);
    reading.gusty_mps = Cast<double>(sampler.Gusty(cell, reading.info));
    return reading;
  }
  const Sampler sampler(client.cache(), {.above_ground = place.above_ground()});
  const Vec3d point_m = ToVector(place.position_m());
  Reading reading{.time_s = sampler.time_s()};
  reading.velocity_mps = Cast<double>(sampler.Velocity(point_m, reading.info));
  reading.gusty_mps = Cast<double>(sampler.Gusty(point_m, reading.info));
  return reading;
}

void PrintReading(const Reading& reading, const ClientStats& stats, double elapsed_s, bool json) {
  const bool connected = stats.state == ClientState::kConnected;
  if (json) {
    PrintJson({{"time_s", reading.time_s},
               {"velocity_mps", ToJson(reading.velocity_mps)},
               {"speed_mps", Length(reading.velocity_mps)},
               {"gusty_mps", ToJson(reading.gusty_mps)},
               {"source", NameOf(reading.info.source)},
               {"level", reading.info.level},
               {"connected", connected},
               {"kbit_per_s", stats.kbit_per_s},
               {"frame_age_ms", 1e3 * stats.frame_age_s}});
    return;
  }
  const std::string level = reading.info.source == SampleSource::kTiles
                                ? std::to_string(reading.info.level)
                                : NameOf(reading.info.source);
  PrintOut("%6.1f %s %7.2f %7s %7.1f %7.0f%s\n", elapsed_s, WindColumns(reading.velocity_mps),
           Length(reading.gusty_mps), level, stats.kbit_per_s, 1e3 * stats.frame_age_s,
           connected ? "" : "  reconnecting");
  std::fflush(stdout);
}

void SleepUntil(double local_s) {
  std::this_thread::sleep_for(std::chrono::duration<double>(local_s - LocalSeconds()));
}

// A stream would wait for a missing server, and answer for a place outside with ambient wind.
absl::StatusOr<v1::Place> FindPlace(const Service& service, const WatchOptions& options) {
  v1::Place place;
  if (options.cell) {
    LW_ASSIGN_OR_RETURN(const auto ids, service.FindCells({&*options.cell, 1}));
    place.set_cell(ids[0]);
    return place;
  }
  LW_ASSIGN_OR_RETURN(const auto response,
                      service.Sample({&options.point_m, 1}, options.above_ground));
  LW_RETURN_IF_ERROR(CheckHasWind(response));
  SetVector(options.point_m, place.mutable_position_m());
  place.set_above_ground(options.above_ground);
  return place;
}

absl::StatusOr<std::unique_ptr<Client>> Subscribe(const CommonOptions& common,
                                                  const WatchOptions& options,
                                                  const v1::Place& place) {
  LW_ASSIGN_OR_RETURN(const ClientOptions joining, ClientOptionsOf(common));
  LW_ASSIGN_OR_RETURN(auto client, Client::Open(joining));
  v1::Interest interest;
  interest.set_budget_kbps(options.budget_kbps);
  *interest.add_places() = place;
  LW_RETURN_IF_ERROR(client->SetInterest(interest, {.detail = options.detail}));
  LW_RETURN_IF_ERROR(client->WaitUntilConnected(kConnectTimeoutS));
  for (const double until_s = LocalSeconds() + kFirstTileTimeoutS;
       client->stats().cache.tiles == 0 && LocalSeconds() < until_s;) {
    SleepUntil(LocalSeconds() + 0.02);
  }
  return client;
}

// `remove-body` also ends the volumes' emitter of that name.
v1::CommandBatch BatchOf(v1::Command command) {
  v1::CommandBatch batch;
  const v1::Command& first = *batch.add_commands() = std::move(command);
  if (first.has_remove_body())
    batch.add_commands()->mutable_remove_volume_emitter()->set_name(first.remove_body().name());
  // All runs share an owner, and the server would take a repeated id for a retry.
  std::random_device entropy;
  for (v1::Command& each : *batch.mutable_commands())
    each.set_id(std::uniform_int_distribution<uint64_t>(1)(entropy));
  return batch;
}

}  // namespace

absl::Status RunSample(const CommonOptions& common, const SampleCommandOptions& options) {
  if (!options.cells.empty()) return SampleCells(common, options.cells);
  LW_ASSIGN_OR_RETURN(const auto response,
                      Service(common).Sample(options.points_m, options.above_ground));
  LW_RETURN_IF_ERROR(CheckHasWind(response));
  if (common.json) {
    Json samples = Json::array();
    for (int i = 0; i < response.samples_size(); ++i) {
      const v1::WindSample& wind = response.samples(i).wind();
      samples.push_back(SampleJson({{"at_m", ToJson(options.points_m[i])}}, wind));
      samples.back().update({{"solid", wind.solid()}, {"floor_m", wind.floor_m()}});
    }
    PrintSamples(response, samples);
    return absl::OkStatus();
  }
  PrintOut("%9s %9s %8s %s %7s %8s %8s\n", "x", "y", "z", kWindHeading, "gusty", "density",
           "floor");
  for (int i = 0; i < response.samples_size(); ++i) {
    const Vec3d& at = options.points_m[i];
    const v1::WindSample& wind = response.samples(i).wind();
    PrintOut("%9.1f %9.1f %8.1f %s %7.2f %8.3f %8.1f%s\n", at.x, at.y, at.z,
             WindColumns(ToVector(wind.velocity_mps())), Length(ToVector(wind.gusty_mps())),
             wind.density(), wind.floor_m(), wind.solid() ? "  in the ground" : "");
  }
  return absl::OkStatus();
}

absl::Status RunWatch(const CommonOptions& common, const WatchOptions& options) {
  LW_ASSIGN_OR_RETURN(const v1::Place place, FindPlace(Service(common), options));
  LW_ASSIGN_OR_RETURN(const auto client, Subscribe(common, options, place));
  if (!common.json) {
    PrintOut("%6s %s %7s %7s %7s %7s\n", "s", kWindHeading, "gusty", "level", "kbit/s", "age ms");
  }
  const double start_s = LocalSeconds(), seconds = options.seconds.value_or(kNever);
  for (double due_s = 0; due_s <= seconds + 1e-6 && std::ferror(stdout) == 0;
       due_s += options.interval_s) {
    SleepUntil(start_s + due_s);
    const ClientStats stats = client->stats();
    if (stats.state == ClientState::kRefused) return stats.last_error;
    // Only a refused request for detail has a result.
    if (const auto refusal = client->TakeResult())
      return Invalid("--detail: %s", refusal->message());
    PrintReading(Read(*client, place), stats, LocalSeconds() - start_s, common.json);
  }
  if (client->stats().state == ClientState::kConnected) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrFormat("the stream from %s was lost, and has not come back (%s)", common.server,
                      client->stats().last_error.message()));
}

absl::Status RunInject(const CommonOptions& common, const std::string& owner, v1::Command command,
                       const std::optional<std::string>& cell) {
  const Service service(common);
  if (cell) {
    LW_ASSIGN_OR_RETURN(const auto ids, service.FindCells({&*cell, 1}));
    if (command.has_move_emitter()) command.mutable_move_emitter()->set_cell(ids[0]);
    if (command.has_create_emitter()) command.mutable_create_emitter()->set_cell(ids[0]);
  }
  // Of an action that the command does not hold, the name is empty.
  const std::string name = command.create_emitter().name() + command.inject_boundary().name() +
                           command.set_water_emitter().name();
  // With a token, no owner means its subject.
  const std::string sender = owner.empty() && common.token.empty() ? "cli" : owner;
  LW_ASSIGN_OR_RETURN(const auto response, service.Apply(sender, BatchOf(std::move(command))));
  // A removal has a notice only if none of its commands found anything.
  const v1::CommandResult& result = response.results(
      response.results().rbegin()->message().empty() ? response.results_size() - 1 : 0);
  if (common.json) {
    PrintJson({{"tick", result.tick()}, {"name", name}, {"notice", result.message()}});
    return absl::OkStatus();
  }
  PrintOut("%s at tick %d.\n", name.empty() ? "Applied" : "Created '" + name + "'", result.tick());
  if (!result.message().empty()) PrintOut("Notice: %s\n", result.message());
  return absl::OkStatus();
}

}  // namespace leeward::cli
