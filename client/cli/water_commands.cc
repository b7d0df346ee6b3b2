// `leeward water`: the server's water at points, or a stream's at one.
#include <thread>

#include "client/cli/service.h"
#include "client/cli/water_report.h"
#include "client/net/client.h"
#include "client/volumes/volume_sampler.h"
#include "kernels/status.h"
#include "kernels/text.h"

namespace leeward::cli {
namespace {

constexpr double kConnectTimeoutS = 30, kFirstTileTimeoutS = 3;

void SleepUntil(double local_s) {
  std::this_thread::sleep_for(std::chrono::duration<double>(local_s - LocalSeconds()));
}

void PrintSamples(const v1::SampleResponse& response, std::span<const Vec3d> points_m, bool json) {
  Json samples = Json::array();
  if (!json) PrintOut("%10s %10s %s\n", "x", "y", kWaterHeading);
  for (int i = 0; i < response.samples_size(); ++i) {
    const WaterPoint water = ToWater(response.samples(i).water());
    samples.push_back({{"at_m", {points_m[i].x, points_m[i].y}}});
    samples.back().update(WaterJson(water));
    if (!json) PrintOut("%10.1f %10.1f %s\n", points_m[i].x, points_m[i].y, WaterColumns(water));
  }
  if (json)
    PrintJson({{"tick", response.tick()}, {"time_s", response.time_s()}, {"samples", samples}});
}

void PrintReading(const Client& client, const Vec3d& point_m, double elapsed_s, bool json) {
  const ClientStats stats = client.stats();
  const auto [reading, time_s] = [&] {
    WaterSampler sampler(client.water());
    WaterReading read = sampler.At(point_m.x, point_m.y);
    VolumeSampler(client.volumes()).AddLiquid(point_m.x, point_m.y, read);
    return std::pair(read, sampler.time_s());
  }();
  if (json) {
    Json line = WaterJson(reading.water);
    line.update({{"time_s", time_s},
                 {"agreed", reading.agreed},
                 {"connected", stats.state == ClientState::kConnected},
                 {"kbit_per_s", stats.kbit_per_s}});
    return PrintJson(line);
  }
  PrintOut("%6.1f %s %7.1f%s\n", elapsed_s, WaterColumns(reading.water), stats.kbit_per_s,
           stats.state == ClientState::kConnected ? "" : "  reconnecting");
  std::fflush(stdout);
}

absl::Status Watch(const CommonOptions& common, const WaterOptions& options, double seconds) {
  if (options.points_m.size() != 1) return Invalid("--watch takes one --at");
  const Vec3d& point_m = options.points_m[0];
  LW_ASSIGN_OR_RETURN(const ClientOptions joining, ClientOptionsOf(common));
  LW_ASSIGN_OR_RETURN(const auto client, Client::Open(joining));
  v1::Interest interest;
  SetVector(point_m, interest.add_places()->mutable_position_m());
  interest.mutable_places(0)->set_above_ground(true);
  LW_RETURN_IF_ERROR(client->SetInterest(
      interest, {.water = options.thin ? WaterMode::kTiles : WaterMode::kSurface, .wind = false}));
  LW_RETURN_IF_ERROR(client->WaitUntilConnected(kConnectTimeoutS));
  const auto partial = [&] {
    return WaterSampler(client->water()).At(point_m.x, point_m.y).partial;
  };
  for (const double until_s = LocalSeconds() + kFirstTileTimeoutS;
       partial() && LocalSeconds() < until_s;) {
    SleepUntil(LocalSeconds() + 0.02);
  }
  if (!common.json) PrintOut("%6s %s %7s\n", "s", kWaterHeading, "kbit/s");
  const double start_s = LocalSeconds();
  for (int line = 0; line * options.interval_s <= seconds + 1e-6 && std::ferror(stdout) == 0;
       ++line) {
    SleepUntil(start_s + line * options.interval_s);
    if (client->stats().state == ClientState::kRefused) return client->stats().last_error;
    PrintReading(*client, point_m, LocalSeconds() - start_s, common.json);
  }
  if (client->stats().state == ClientState::kConnected) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrFormat("the stream from %s was lost, and has not come back (%s)", common.server,
                      client->stats().last_error.message()));
}

}  // namespace

absl::Status RunWater(const CommonOptions& common, const WaterOptions& options) {
  LW_ASSIGN_OR_RETURN(const auto response, Service(common).SampleWater(options.points_m));
  if (options.watch_s) return Watch(common, options, *options.watch_s);
  PrintSamples(response, options.points_m, common.json);
  return absl::OkStatus();
}

}  // namespace leeward::cli
