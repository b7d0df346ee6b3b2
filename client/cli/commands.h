// The commands of the `leeward` program. Each prints its result on standard output.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "client/net/credentials.h"
#include "kernels/math/vector.h"

namespace leeward::v1 {
class Command;
}

namespace leeward::cli {

struct Claims;

struct CommonOptions {
  std::string server = "localhost:50051";
  std::string world;
  bool json = false;
  std::string token;
  std::optional<TlsOptions> tls;
  bool token_without_tls = false;
};

struct KeyOptions {
  std::string path, kid;
};

// What is unset is the file's, or that of the world from which a match starts.
struct CreateOptions {
  std::string path, from_world, name;
  std::optional<double> speed_mps, from_deg, gustiness, sway, idle_expiry_s;
  std::optional<uint32_t> seed;
  bool no_wait = false;
};

struct SampleCommandOptions {
  std::vector<Vec3d> points_m;
  std::vector<std::string> cells;  // Names or ids.
  bool above_ground = false;
};

struct WatchOptions {
  Vec3d point_m;
  std::optional<std::string> cell;
  bool above_ground = false;
  bool detail = false;
  std::optional<double> seconds;
  double interval_s = 0.5;
  double budget_kbps = 128;
};

struct WaterOptions {
  std::vector<Vec3d> points_m;
  std::optional<double> watch_s;
  double interval_s = 0.5;
  bool thin = false;
};

struct VolumesOptions {
  std::optional<double> watch_s;
  double budget_kbps = 128;
};

struct PlotOptions {
  std::string path, show;
  double above_ground_m = 10;
  int width_px = 1600;
  std::optional<std::array<double, 4>> area_m;  // West, south, east and north.
};

struct RecordOptions {
  std::string path;
  bool overwrite = false;
  std::vector<Vec3d> points_m;
  std::vector<std::string> cells;
  bool above_ground = false;
  bool detail = false;
  std::optional<double> seconds;
  double budget_kbps = 1024;
};

struct ExportOptions {
  std::string path, layer, green, recording;
  double position_s = 0;
  std::optional<std::array<double, 4>> area_m;
  std::optional<double> spacing_m, above_ground_m, scale_mps;
  int bits = 8;
};

struct ViewOptions {
  int port = 8470;
  double budget_kbps = 1024;
  std::string recording;
};

// Each is the worst value that still passes.
struct LoadThresholds {
  int errors = 0;
  int over_budget = 0;
  std::optional<double> frame_age_ms, command_to_frame_ms, join_ms;  // At the 99th percentile.
  std::optional<double> velocity_error_mps, server_kb_per_client, realtime_factor;
  std::optional<double> agreed_share, water_agreed_share, wake_share;
};

struct LoadOptions {
  int clients = 100;
  double seconds = 10;
  double joins_per_s = 250;
  bool clustered = false;
  bool detail = false;
  double speed_mps = 10;
  double budget_kbps = 128;
  std::optional<double> commands_per_s;
  double fan_radius_m = 3;
  double slow_share = 0, reconnect_share = 0, verify_share = 0.01, boat_share = 0.1;
  int greedy = 0;
  std::string metrics;
  KeyOptions key;
  double token_ttl_s = 300;
  LoadThresholds thresholds;
};

absl::Status RunWorlds(const CommonOptions& common);
absl::Status RunSample(const CommonOptions& common, const SampleCommandOptions& options);
absl::Status RunWatch(const CommonOptions& common, const WatchOptions& options);
absl::Status RunWater(const CommonOptions& common, const WaterOptions& options);
absl::Status RunVolumes(const CommonOptions& common, const VolumesOptions& options);
// `cell` is the name or id of the cell to put the command's emitter in.
absl::Status RunInject(const CommonOptions& common, const std::string& owner, v1::Command command,
                       const std::optional<std::string>& cell);
absl::Status RunPlot(const CommonOptions& common, const PlotOptions& options);
absl::Status RunView(const CommonOptions& common, const ViewOptions& options);
absl::Status RunRecord(const CommonOptions& common, const RecordOptions& options);
absl::Status RunExport(const CommonOptions& common, const ExportOptions& options);
absl::Status RunLoad(const CommonOptions& common, const LoadOptions& options);
absl::Status RunToken(const CommonOptions& common, const KeyOptions& key, const Claims& claims);
absl::Status RunCreate(const CommonOptions& common, const CreateOptions& options);
absl::Status RunUpdate(const CommonOptions& common, const std::string& path);
absl::Status RunDelete(const CommonOptions& common, const std::string& name);
absl::Status RunCheckpoint(const CommonOptions& common);
absl::Status RunCapacity(const CommonOptions& common);

}  // namespace leeward::cli
