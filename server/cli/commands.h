// The commands of leeward-server. Results go to standard output, and all else to standard error.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "server/cli/loader.h"
#include "server/cli/logging.h"
#include "server/rpc/rpc_server.h"

namespace leeward {

struct CommonOptions {
  bool json = false;
  LogOptions log;
  LoadOptions load;
  Limits limits;
};

struct ServeOptions {
  std::vector<std::filesystem::path> worlds;
  RpcOptions rpc;
  std::string metrics = "127.0.0.1:9464";
  std::filesystem::path keys;
  bool insecure = false;
  RoleLimits roles;
  std::filesystem::path state;
  double checkpoint_s = 60;
  bool command_log = false;
  double max_command_log_mb = 1000;
  double drain_s = 0;
};

struct SimulateOptions {
  std::filesystem::path world;
  std::filesystem::path probes;
  // A checkpoint to go on from, and one to write at the end.
  std::filesystem::path resume, save;
  std::filesystem::path export_folder;
  double seconds = 10;
};

// Shares that a texel passed to a neighbour in a step, and the texels and step to restate them for.
struct CalibrateOptions {
  double geometry = 0, saturation = 0, spacing_m = 0, step_s = 0;
  std::optional<double> at_spacing_m, at_step_s;
};

// Runs until SIGINT or SIGTERM.
absl::Status Serve(const CommonOptions& common, const ServeOptions& options);
// Asks the server at `metrics` whether it is ready, or live.
absl::Status Probe(const std::string& metrics, bool live);
// These three return CANCELLED at either signal.
absl::Status Simulate(const CommonOptions& common, const SimulateOptions& options);
absl::Status Bake(const CommonOptions& common, const std::vector<std::filesystem::path>& worlds);
absl::Status ReplayLog(const CommonOptions& common, const std::filesystem::path& log);
absl::Status SelfTest(const CommonOptions& common);
absl::Status Transport(const CommonOptions& common);
absl::Status Calibrate(const CommonOptions& common, const CalibrateOptions& options);

}  // namespace leeward
