// The commands of leeward-server. Results go to standard output, and all else to standard error.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "server/cli/loader.h"
#include "server/cli/logging.h"
#include "server/relay/upstream.h"
#include "server/rpc/rpc_server.h"

namespace leeward {

struct CommonOptions {
  bool json = false;
  LogOptions log;
  LoadOptions load;
  Limits limits;
};

// Of a server or a relay.
struct FrontOptions {
  RpcOptions rpc;
  std::string metrics = "127.0.0.1:9464";
  std::filesystem::path keys;
  bool insecure = false;
  RoleLimits roles;
  double drain_s = 0;
};

struct RelayOptions {
  // Beside a server's own ports.
  FrontOptions front{.rpc = {.listen = "127.0.0.1:50052"}, .metrics = "127.0.0.1:9465"};
  UpstreamOptions upstream;
};

struct ServeOptions {
  FrontOptions front;
  std::vector<std::filesystem::path> worlds;
  // The only folder from which CreateWorld reads. If empty, it reads no files.
  std::filesystem::path assets_folder;
  std::filesystem::path state;
  double checkpoint_s = 60;
  bool command_log = false;
  double max_command_log_mb = 1000;
  int keep_command_logs = 0;  // 0: all.
  bool watch = false;
};

struct SimulateOptions {
  std::filesystem::path world;
  std::filesystem::path probes;
  // A checkpoint to go on from, and one to write at the end.
  std::filesystem::path resume, save;
  std::filesystem::path export_folder;
  double seconds = 10;
  // With it the probes and the loads are followed through the run, and written to `csv`.
  std::optional<double> every_s;
  std::filesystem::path csv;  // If empty, it is named after the world.
  double flood_rise_m = 0.05;
};

struct SelfTestOptions {
  bool quick = false;
  bool require_all = false;
};

// Shares that a texel passed to a neighbour in a step, and the texels and step to restate them for.
struct CalibrateOptions {
  double geometry = 0, saturation = 0, spacing_m = 0, step_s = 0;
  std::optional<double> at_spacing_m, at_step_s;
};

// These two run until SIGINT or SIGTERM.
absl::Status RunRelay(const CommonOptions& common, const RelayOptions& options);
absl::Status Serve(const CommonOptions& common, const ServeOptions& options);
// Asks the server at `metrics` whether it is ready, or live.
absl::Status Probe(const std::string& metrics, bool live);
// These three return CANCELLED at either signal.
absl::Status Simulate(const CommonOptions& common, const SimulateOptions& options);
absl::Status Bake(const CommonOptions& common, const std::vector<std::filesystem::path>& worlds);
absl::Status ReplayLog(const CommonOptions& common, const std::filesystem::path& log);
// Loads a world with no bake, and says what it understood. `picture` may be empty.
absl::Status Check(const CommonOptions& common, const std::filesystem::path& file,
                   const std::filesystem::path& picture);
absl::Status SelfTest(const CommonOptions& common, const SelfTestOptions& options);
// An error, after its report, if there is no GPU that can be used.
absl::Status ShowGpu(const CommonOptions& common);
absl::Status Transport(const CommonOptions& common);
absl::Status Calibrate(const CommonOptions& common, const CalibrateOptions& options);

}  // namespace leeward
