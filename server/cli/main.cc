// leeward-server: flags, logging and exit codes.
#include <cstdlib>
#include <exception>
#include <iostream>
#include <string>

#include <CLI/CLI.hpp>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <spdlog/spdlog.h>

#include "kernels/text.h"
#include "server/cli/commands.h"
#include "server/world/cores.h"
#include "server/world/memory.h"

namespace leeward {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;
constexpr int kInterrupted = 130;

constexpr double kMegabyte = 1e6;

// CLI11's own range lets NaN through.
CLI::Validator Between(double least, double most) {
  const std::string range = absl::StrFormat("%.10g to %.10g", least, most);
  return {[=](const std::string& text) {
            double value = 0;
            const bool valid = absl::SimpleAtod(text, &value) && value >= least && value <= most;
            return valid ? "" : absl::StrFormat("%s is not a number from %s", text, range);
          },
          range};
}

std::filesystem::path DefaultCacheFolder() {
  for (const auto& [variable, folder] :
       {std::pair("XDG_CACHE_HOME", "leeward"), std::pair("HOME", ".cache/leeward")}) {
    const char* root = std::getenv(variable);
    if (root != nullptr && *root != '\0') return std::filesystem::path(root) / folder;
  }
  return {};
}

// Only the command that is run reads the environment, since all of them fill the same options.
CLI::App* AddBareCommand(CLI::App& app, const char* name, const char* help) {
  CLI::App* command = app.add_subcommand(name, help);
  command->preparse_callback([command](size_t) {
    for (CLI::Option* option : command->get_options()) {
      if (option->get_lnames().empty() || option == command->get_help_ptr()) continue;
      const std::string variable =
          "LEEWARD_" +
          absl::StrReplaceAll(absl::AsciiStrToUpper(option->get_lnames().front()), {{"-", "_"}});
      option->envname(variable);
      if (option->get_items_expected_max() > 1 && std::getenv(variable.c_str()) != nullptr)
        option->delimiter(':');
    }
  });
  return command;
}

CLI::App* AddLoggedCommand(CLI::App& app, const char* name, const char* help,
                           CommonOptions& options) {
  CLI::App* command = AddBareCommand(app, name, help);
  command->add_flag("--json", options.json, "Print the result as JSON");
  command->add_option("--log-format", options.log.format, "Of the log, on standard error")
      ->check(CLI::IsMember({"text", "json"}));
  command->add_option("--log-level", options.log.level, "The least that is logged")
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}));
  return command;
}

CLI::App* AddCommand(CLI::App& app, const char* name, const char* help, CommonOptions& options) {
  CLI::App* command = AddLoggedCommand(app, name, help, options);
  command->add_option("--device", options.load.device, "Where the solvers run")
      ->check(CLI::IsMember({"auto", "cpu", "cuda", "strict"}));
  command->add_option("--threads", options.load.threads, "CPU threads a world; 0 for every core")
      ->check(Between(0, 1024));
  command
      ->add_option_function<std::string>(
          "--cache", [&](const std::string& folder) { options.load.cache_folder = folder; },
          "The folder that keeps bakes; \"\" for none")
      ->default_str(options.load.cache_folder);
  command
      ->add_option("--max-cache-mb", options.load.max_cache_mb,
                   "Its size, past which the bakes used longest ago go")
      ->check(Between(0, 1e9));
  command
      ->add_option_function<double>(
          "--max-memory-mb",
          [&](double megabytes) {
            options.limits.max_memory_bytes = megabytes * kMegabyte;
            options.load.memory_was_given = true;
          },
          "The host's memory for all worlds; by default, three quarters of what is available")
      ->check(Between(1, 1e9));
  command
      ->add_option_function<double>(
          "--max-gpu-memory-mb",
          [&](double megabytes) {
            options.limits.max_gpu_memory_bytes = megabytes * kMegabyte;
            options.load.gpu_memory_was_given = true;
          },
          "The GPU's memory for all worlds; by default, three quarters of what is free")
      ->check(Between(1, 1e9));
  command
      ->add_option("--rank-timeout-s", options.load.rank_timeout_s,
                   "Under mpirun, how long a rank may keep the others waiting")
      ->check(Between(0.1, 86400));
  return command;
}

// Returns a function that adds a flag for a number to the group.
auto NumberAdder(CLI::App& command, const char* group) {
  return [&command, group](const char* flag, auto& value, double least, double most,
                           const char* help) {
    command.add_option(flag, value, help)->check(Between(least, most))->group(group);
  };
}

void AddFront(CLI::App& serve, FrontOptions& options, Limits& limits) {
  serve.add_option("--listen", options.rpc.listen, "gRPC's HOST:PORT; port 0 takes a free one");
  serve.add_option("--metrics", options.metrics, "Prometheus's HOST:PORT, or off");
  NumberAdder(serve, "Options")("--drain-s", options.drain_s, 0, 86400,
                                "How long a stop waits for worlds in use");
  const char* group = "Access";
  serve.add_option("--keys", options.keys, "The folder of the keys that verify tokens")
      ->group(group);
  serve.add_flag("--insecure", options.insecure, "Listen beyond loopback with no keys")
      ->group(group);
  TlsFiles& tls = options.rpc.tls;
  serve.add_option("--tls-cert", tls.certificate, "The certificate chain, as PEM")->group(group);
  serve.add_option("--tls-key", tls.key, "Its private key")->group(group);
  serve
      .add_option("--tls-client-ca", tls.authorities, "Who must have signed a client's certificate")
      ->group(group);
  const auto add = NumberAdder(serve, group);
  RoleLimits& roles = options.roles;
  add("--max-player-budget-kbps", roles.max_player_budget_kbps, 128, 1e6, "Of a player's stream");
  add("--max-player-streams", roles.max_player_streams, 1, 1e6, "Streams of one player");
  add("--max-player-calls", roles.max_player_calls, 1, 1e6, "Its unary calls under way");
  add("--max-player-call-rate", roles.max_player_call_rate, 1, 1e6, "Its unary calls a second");
  add("--max-player-request-rate", roles.max_player_request_rate, 1, 1e9,
      "Its streams' requests, or kilobytes of them, a second");
  add("--authority-factor", roles.authority_factor, 1, 1000, "Multiplies an authority's limits");

  const auto limit = NumberAdder(serve, "Limits");
  limit("--max-clients", limits.max_clients, 1, 1e6, "Open streams");
  limit("--max-message-bytes", limits.max_message_bytes, 1024, 1e9, "The size of a request");
  limit("--max-places", limits.stream.max_places, 1, 4096, "Places in an interest");
  limit("--max-budget-kbps", limits.stream.max_budget_kbps, 1, 1e6, "A stream's budget");
  limit("--max-watched-tiles", limits.stream.max_watched_tiles, 16, 1e8,
        "Tiles that a world keeps up to date");
  limits.stream.encoding_threads = static_cast<int>(std::ceil(AvailableCores()));
  limit("--encoding-threads", limits.stream.encoding_threads, 1, 1024,
        "That encode a world's tiles");
  limit("--max-stall-s", limits.stream.max_stall_s, 0.1, 3600, "How long a client may not read");
}

void AddState(CLI::App& serve, ServeOptions& options) {
  const char* group = "State";
  serve.add_option("--state", options.state, "The folder that keeps checkpoints")->group(group);
  serve.add_flag("--command-log", options.command_log, "Log every command there, for replay")
      ->group(group);
  const auto add = NumberAdder(serve, group);
  add("--checkpoint-s", options.checkpoint_s, 0.1, 86400, "The time between checkpoints");
  add("--max-command-log-mb", options.max_command_log_mb, 0.001, 1e9, "The size of a command log");
  add("--keep-command-logs", options.keep_command_logs, 0, 1e6,
      "How many of each world's stay; 0 for all");
}

// Those that only a server applies, since it alone has the worlds.
void AddLimits(CLI::App& serve, Limits& limits, RoleLimits& roles) {
  const auto add = NumberAdder(serve, "Limits");
  add("--max-player-speed-mps", roles.max_player_speed_mps, 0, 300, "Of a player's emitter");
  add("--max-player-size-m", roles.max_player_size_m, 0, 1e6, "Its longest extent");
  add("--max-player-lifetime-s", roles.max_player_lifetime_s, 1, 3600, "Its lifetime");
  add("--max-worlds", limits.max_worlds, 1, 1e4, "Worlds, running or baking");
  add("--max-command-rate", limits.max_command_rate, 1, 1e6, "Commands a second, for each owner");
  add("--max-batch", limits.max_batch, 1, 1024, "Commands in a batch");
  add("--max-edit-rate", limits.max_edit_rate, 0.01, 1e4, "Edits a second, in each world");
  add("--max-edit-m", limits.max_edit_m, 0.1, 1e6, "The longest extent of an edit");
  add("--max-emitters-per-owner", limits.max_emitters_per_owner, 0, 1e6,
      "Emitters and bodies of one owner");
  add("--max-emitters", limits.max_emitters, 0, 1e6, "Emitters and bodies in a world");
  add("--max-sample-points", limits.max_sample_points, 1, 1e6, "Points in a Sample call");
  add("--max-sample-rate", roles.max_sample_rate, 100, 1e9, "Points a second, for each subject");
  add("--max-tick-age-s", limits.max_tick_age_s, 0.1, 86400,
      "How long a live server's world may not tick");
}

CLI::App* AddServe(CLI::App& app, CommonOptions& common, ServeOptions& options) {
  CLI::App* serve = AddCommand(app, "serve", "Run worlds and serve them over gRPC", common);
  serve->add_option("--world", options.worlds, "World files")->default_str("");
  serve->add_flag("--watch", options.watch,
                  "Take the changes that are saved to them, and to their files");
  serve
      ->add_option("--assets", options.assets_folder, "The folder that calls and commands may read")
      ->check(CLI::ExistingDirectory);
  AddFront(*serve, options.front, common.limits);
  AddState(*serve, options);
  AddLimits(*serve, common.limits, options.front.roles);
  return serve;
}

CLI::App* AddRelay(CLI::App& app, CommonOptions& common, RelayOptions& options) {
  CLI::App* relay =
      AddLoggedCommand(app, "relay", "Serve another server's worlds to more players", common);
  UpstreamOptions& to = options.upstream;
  const auto add = [&](const char* flag, auto& value, const char* help) {
    return relay->add_option(flag, value, help)->group("Upstream");
  };
  add("--upstream", to.address, "The server's HOST:PORT")->required();
  add("--upstream-token-file", to.token_file, "An authority's token; it goes with --keys");
  relay->add_flag("--upstream-tls", to.tls, "Use TLS, as the next four also do")->group("Upstream");
  add("--upstream-ca", to.authorities, "Who must have signed the server's certificate");
  add("--upstream-name", to.server_name, "The name that it must have");
  add("--upstream-cert", to.certificate,
      "The relay's own certificate, for a server that wants one");
  add("--upstream-key", to.key, "Its private key");
  relay
      ->add_flag("--upstream-token-without-tls", to.token_without_tls,
                 "Send tokens in clear, even beyond loopback")
      ->group("Upstream");
  AddFront(*relay, options.front, common.limits);
  return relay;
}

CLI::App* AddSimulate(CLI::App& app, CommonOptions& common, SimulateOptions& options) {
  CLI::App* simulate =
      AddCommand(app, "simulate", "Step a world at full speed, and report", common);
  simulate->add_option("file", options.world, "A world file")->required();
  simulate->add_option("--seconds", options.seconds, "World time")->check(Between(0, 1e7));
  simulate->add_option("--probes", options.probes, "A CSV file of x,y,above_ground");
  simulate->add_option("--resume", options.resume, "A checkpoint to go on from");
  simulate->add_option("--save", options.save, "Where to write a checkpoint at the end");
  simulate->add_option("--export", options.export_folder,
                       "A folder for the wind, the river and the volumes, as VTK, ASC and PLY");
  CLI::Option* every = simulate
                           ->add_option("--every", options.every_s,
                                        "Write the probes and loads as CSV at this interval of "
                                        "world time, and report their peaks")
                           ->check(Between(0.001, 1e7));
  simulate->add_option("--csv", options.csv, "That file; by default, WORLD-series.csv")
      ->needs(every);
  simulate
      ->add_option("--flood-rise-m", options.flood_rise_m,
                   "A flood has arrived when the water is this much deeper")
      ->check(Between(0.001, 1000))
      ->needs(every);
  return simulate;
}

void AddSelfTest(CLI::App& app, CommonOptions& common, SelfTestOptions& options) {
  CLI::App* test = AddCommand(app, "selftest", "Check a device against the CPU", common);
  test->add_flag("--quick", options.quick, "Take as few steps as a server does when it starts");
  test->add_flag("--require-all", options.require_all, "Fail if a trial has to be skipped");
}

CLI::App* AddCalibrate(CLI::App& app, CommonOptions& common, CalibrateOptions& options) {
  CLI::App* calibrate =
      AddBareCommand(app, "calibrate", "Turn shares tuned on one texture into a wet material");
  calibrate->add_flag("--json", common.json, "Print the result as JSON");
  const auto add = [&](const char* flag, auto& value, double least, double most, const char* help) {
    return calibrate->add_option(flag, value, help)->check(Between(least, most));
  };
  add("--geometry", options.geometry, 0, 100, "The share passed down a vertical wall in a step");
  add("--saturation", options.saturation, 0, 100, "The share of a difference passed in a step");
  add("--spacing-m", options.spacing_m, 1e-5, 10, "Between the texels that they were tuned on")
      ->required();
  add("--step-s", options.step_s, 1e-4, 100, "The step that they were tuned with")->required();
  add("--at-spacing-m", options.at_spacing_m, 1e-5, 10, "Also give the shares for these texels");
  add("--at-step-s", options.at_step_s, 1e-4, 100, "And for this step");
  return calibrate;
}

int Fail(const std::string& message, int exit_code) {
  std::cerr << "leeward-server: " << Escaped(message) << '\n';
  return exit_code;
}

// Reports an error, and returns the exit code.
int Conclude(const absl::Status& status, const LogOptions& log) {
  if (status.ok()) return 0;
  const int exit_code = absl::IsCancelled(status) ? kInterrupted : kFailed;
  if (log.format != "json") return Fail(std::string(status.message()), exit_code);
  spdlog::error("{}", std::string(status.message()));
  return exit_code;
}

int Run(int argc, char** argv) {
  CommonOptions common;
  common.load.cache_folder = DefaultCacheFolder();
  common.limits.max_memory_bytes = kWorldsShareOfMemory * AvailableMemoryBytes();
  ServeOptions serve_options;
  RelayOptions relay_options;
  SimulateOptions simulate_options;
  CalibrateOptions calibrate_options;
  SelfTestOptions self_test_options;
  std::vector<std::filesystem::path> bake_files;
  std::filesystem::path log_file, check_file, check_picture;
  bool live = false;

  CLI::App app("Simulates a game world's wind and water, and streams them to thin clients.",
               "leeward-server");
  app.option_defaults()->always_capture_default();
  app.set_version_flag("--version", LW_VERSION);
  app.require_subcommand(1);
  const CLI::App* serve = AddServe(app, common, serve_options);
  const CLI::App* relay = AddRelay(app, common, relay_options);
  const CLI::App* simulate = AddSimulate(app, common, simulate_options);
  CLI::App* bake = AddCommand(app, "bake", "Bake worlds into the cache, ahead of time", common);
  bake->add_option("files", bake_files, "World files")->required()->default_str("");
  CLI::App* check = AddCommand(app, "check", "Load a world with no bake, and describe it", common);
  check->add_option("file", check_file, "A world file")->required();
  check->add_option("--draw", check_picture, "A PNG file for a map of it");
  CLI::App* replay = AddCommand(app, "replay", "Run a command log again, and compare", common);
  replay->add_option("file", log_file, "An EPOCH.commands file of a state folder")->required();
  CLI::App* probe = AddBareCommand(app, "probe", "Exit with 0 if a server is ready");
  probe->add_option("--metrics", serve_options.front.metrics, "Its metrics port, as HOST:PORT");
  probe->add_flag("--live", live, "Ask whether it is live instead");
  AddSelfTest(app, common, self_test_options);
  const CLI::App* gpu =
      AddLoggedCommand(app, "gpu", "Describe the GPU, or say why there is none", common);
  const CLI::App* transport =
      AddCommand(app, "transport", "Measure a drop's travel at three resolutions", common);
  const CLI::App* calibrate = AddCalibrate(app, common, calibrate_options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    return Fail(std::string(error.what()) + "; see --help", kBadUsage);
  }

  StartLog(common.log);
  // Only the CPU repeats its bits.
  if (*replay && common.load.device == "auto") common.load.device = "cpu";
  const auto run_worlds = [&] {
    return *serve      ? Serve(common, serve_options)
           : *simulate ? Simulate(common, simulate_options)
           : *bake     ? Bake(common, bake_files)
           : *check    ? Check(common, check_file, check_picture)
                       : ReplayLog(common, log_file);
  };
  const absl::Status status = *serve || *simulate || *bake || *check || *replay
                                  ? RunAsJob(common.load, common.limits, run_worlds)
                              : *relay     ? RunRelay(common, relay_options)
                              : *probe     ? Probe(serve_options.front.metrics, live)
                              : *transport ? Transport(common)
                              : *calibrate ? Calibrate(common, calibrate_options)
                              : *gpu       ? ShowGpu(common)
                                           : SelfTest(common, self_test_options);
  return Conclude(status, common.log);
}

}  // namespace
}  // namespace leeward

int main(int argc, char** argv) {
  try {
    return leeward::Run(argc, argv);
  } catch (const std::exception& error) {
    return leeward::Fail(error.what(), leeward::kFailed);
  }
}
