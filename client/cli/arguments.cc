// The `leeward` program's command line.
#include "client/cli/arguments.h"

#include <filesystem>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "kernels/text.h"

namespace leeward::cli {
namespace {

constexpr double kDayS = 86'400;
constexpr char kCell[] = "In a graph, a cell in place of --at";
constexpr char kAboveGround[] = "Z counts from the ground or sea";

std::vector<double> ParseNumbers(const std::string& name, const std::string& text, size_t count,
                                 const std::string& form) {
  const std::vector<std::string> parts = absl::StrSplit(text, ',');
  std::vector<double> numbers(count);
  bool valid = parts.size() == count;
  for (size_t i = 0; valid && i < count; ++i) {
    valid = absl::SimpleAtod(parts[i], &numbers[i]) && std::isfinite(numbers[i]);
  }
  if (!valid) throw CLI::ValidationError(name, "'" + text + "' must be " + form);
  return numbers;
}

Vec3d ParseVector(const std::string& name, const std::string& text) {
  const auto numbers = ParseNumbers(name, text, 3, "three finite numbers, as in 500,300,2");
  return {numbers[0], numbers[1], numbers[2]};
}

Vec3d ParseLevelVector(const std::string& name, const std::string& text) {
  if (std::ranges::count(text, ',') == 2) return ParseVector(name, text);
  const auto numbers = ParseNumbers(name, text, 2, "two finite numbers, as in 500,300");
  return {numbers[0], numbers[1]};
}

std::string CheckPngName(const std::string& path) {
  const std::string extension = std::filesystem::path(path).extension();
  if (extension.empty() || absl::EqualsIgnoreCase(extension, ".png")) return "";
  return "'" + path + "' would hold a PNG picture, so end its name in .png";
}

void AddSample(CLI::App& program, Invocation& invocation) {
  auto options = std::make_shared<SampleCommandOptions>();
  CLI::App& command =
      *invocation.AddCommand(program, "sample", "Print the server's uncompressed wind at points",
                             [&, options] { return RunSample(invocation.common, *options); });
  CLI::Option* at = AddPoints(command, options->points_m, "A point; may be repeated");
  NeedPlaceOrCell(command, at, command.add_option("--cell", options->cells, kCell));
  command.add_flag("--above-ground", options->above_ground, kAboveGround)->needs(at);
}

void AddWatch(CLI::App& program, Invocation& invocation) {
  auto options = std::make_shared<WatchOptions>();
  CLI::App& command =
      *invocation.AddCommand(program, "watch", "Stream the wind around a point, as a game does",
                             [&, options] { return RunWatch(invocation.common, *options); });
  const auto take = [options](const Vec3d& point_m) { options->point_m = point_m; };
  CLI::Option* at = AddVector(command, "--at", take, "The point");
  NeedPlaceOrCell(command, at, command.add_option("--cell", options->cell, kCell));
  command.add_flag("--above-ground", options->above_ground, kAboveGround)->needs(at);
  command.add_flag("--detail", options->detail, "Ask for a detail volume there")->needs(at);
  AddNumber(command, "--seconds", options->seconds, 0, kDayS, "How long. Default: until Ctrl-C");
  AddNumber(command, "--interval", options->interval_s, 0.01, 3600, "Seconds between lines");
  AddNumber(command, "--budget", options->budget_kbps, 1, 1e6, "Bandwidth, in kbit/s");
}

void AddWater(CLI::App& program, Invocation& invocation) {
  auto options = std::make_shared<WaterOptions>();
  CLI::App& command = *invocation.AddCommand(
      program, "water", "Print the server's water at points, or stream it at one",
      [&, options] { return RunWater(invocation.common, *options); });
  const auto take = [options](const std::vector<std::string>& texts) {
    for (const std::string& text : texts)
      options->points_m.push_back(ParseLevelVector("--at", text));
  };
  command.add_option_function<std::vector<std::string>>("--at", take, "A point; may be repeated")
      ->type_name("X,Y")
      ->required();
  CLI::Option* watch = AddNumber(command, "--watch", options->watch_s, 0, kDayS,
                                 "Stream it for these seconds, as a game does");
  AddNumber(command, "--interval", options->interval_s, 0.01, 3600, "Seconds between lines")
      ->needs(watch);
  command.add_flag("--thin", options->thin, "Take the ocean's surface as tiles")->needs(watch);
}

void AddVolumes(CLI::App& program, Invocation& invocation) {
  auto options = std::make_shared<VolumesOptions>();
  CLI::App& command = *invocation.AddCommand(
      program, "volumes", "List the liquids and gases, with their colliders' loads",
      [&, options] { return RunVolumes(invocation.common, *options); });
  CLI::Option* watch = AddNumber(command, "--watch", options->watch_s, 1, kDayS,
                                 "Stream the first four for these seconds, as a game does");
  AddNumber(command, "--budget", options->budget_kbps, 1, 1e6, "Bandwidth, in kbit/s")
      ->needs(watch);
}

void AddPlot(CLI::App& program, Invocation& invocation) {
  auto options = std::make_shared<PlotOptions>();
  CLI::App& command =
      *invocation.AddCommand(program, "plot", "Draw a map of the terrain, with its wind or water",
                             [&, options] { return RunPlot(invocation.common, *options); });
  command.add_option("--out", options->path, "The PNG file to write")
      ->check(CheckPngName)
      ->required();
  command.add_option("--show", options->show, "Default: the wind, or else the water's depth")
      ->check(CLI::IsMember({"wind", "depth", "waves"}));
  AddArea(command, options->area_m);
  AddNumber(command, "--above-ground", options->above_ground_m, 0, 1e5, "The wind's height, in m");
  AddNumber(command, "--width", options->width_px, 400, 4000, "The picture's width, in pixels");
}

void AddThresholds(CLI::App& command, LoadThresholds& limits) {
  const auto add = [&](const std::string& name, auto& limit, const std::string& description) {
    AddNumber(command, name, limit, 0, 1e9, description)->group("Thresholds");
  };
  add("--max-errors", limits.errors, "Broken streams, bad frames and failed commands");
  add("--max-over-budget", limits.over_budget, "Clients that got more than their budget");
  add("--max-frame-age-ms", limits.frame_age_ms, "At the 99th percentile");
  add("--max-command-to-frame-ms", limits.command_to_frame_ms, "At the 99th percentile");
  add("--max-join-ms", limits.join_ms, "At the 99th percentile");
  add("--max-error-mps", limits.velocity_error_mps, "The decoded velocity's RMS error");
  add("--max-server-kb", limits.server_kb_per_client, "Server memory a client; needs --metrics");
  add("--min-realtime", limits.realtime_factor, "World seconds simulated in a second");
  const auto add_share = [&](const std::string& name, auto& limit, const std::string& description) {
    AddNumber(command, name, limit, 0, 1, description)->group("Thresholds");
  };
  add_share("--min-agreed", limits.agreed_share, "The share of gameplay wind samples agreed");
  add_share("--min-water-agreed", limits.water_agreed_share, "The same, of water samples");
  add_share("--min-wakes", limits.wake_share, "The share of verifying boats that see their wake");
}

void AddLoad(CLI::App& program, Invocation& invocation) {
  auto options = std::make_shared<LoadOptions>();
  CLI::App& command =
      *invocation.AddCommand(program, "load", "Play many clients at once, and measure",
                             [&, options] { return RunLoad(invocation.common, *options); });
  AddNumber(command, "--clients", options->clients, 1, 20'000, "Each has its own connection");
  AddNumber(command, "--seconds", options->seconds, 1, kDayS, "To measure, once all have joined");
  AddNumber(command, "--join-rate", options->joins_per_s, 1, 1e6, "Clients that join a second");
  command.add_flag("--clustered", options->clustered, "Crowd the players at the world's centre");
  command.add_flag("--detail", options->detail, "Each player asks for a detail volume");
  AddNumber(command, "--speed", options->speed_mps, 0, 1000, "The players' speed, in m/s");
  AddNumber(command, "--budget", options->budget_kbps, 1, 1e6, "Each client's, in kbit/s");
  AddNumber(command, "--command-rate", options->commands_per_s, 0, 10'000,
            "Commands a second, from all. Default: one for 20 clients, and at least 2");
  AddNumber(command, "--fan-radius", options->fan_radius_m, 0.01, 1e4,
            "Of each command's fan, in metres");
  AddNumber(command, "--slow", options->slow_share, 0, 1, "The share that keep pausing");
  AddNumber(command, "--reconnecting", options->reconnect_share, 0, 1,
            "The share that keep leaving");
  AddNumber(command, "--verifying", options->verify_share, 0, 1, "The share that decode and check");
  AddNumber(command, "--boats", options->boat_share, 0, 1,
            "The share that drive a boat, if the world has ripples");
  command.add_option("--metrics", options->metrics, "The server's metrics address, for its memory")
      ->type_name("HOST:PORT");
  CLI::Option* key = AddKey(command, options->key, "Signs a play token for each client");
  AddNumber(command, "--token-ttl", options->token_ttl_s, 4, kDayS,
            "Their life in seconds. They are renewed half way")
      ->needs(key);
  AddNumber(command, "--greedy", options->greedy, 0, 64,
            "More subjects, who ask for all that a player's limits allow; needs --key");
  AddThresholds(command, options->thresholds);
}

int Fail(int exit_code, const std::string& message) {
  PrintErr("leeward: %s\n", message);
  return exit_code;
}

// Lists what could follow the last command that was understood.
std::string Choices(const CLI::App& command) {
  if (!command.get_subcommands().empty()) return Choices(*command.get_subcommands().front());
  std::vector<std::string> names;
  for (const CLI::App* choice : command.get_subcommands({})) names.push_back(choice->get_name());
  return names.empty() ? "see --help" : "choose from " + absl::StrJoin(names, ", ");
}

int Main(int argc, char** argv) {
  CLI::App program("Leeward's command-line client. Metres; x is east, y north and z up.",
                   "leeward");
  program.set_version_flag("--version", LW_VERSION);
  program.require_subcommand(0, 1);
  Invocation invocation;
  invocation.AddCommonOptions(program);
  invocation.AddCommand(program, "worlds", "List the server's worlds",
                        [&] { return RunWorlds(invocation.common); });
  AddSample(program, invocation);
  AddWatch(program, invocation);
  AddWater(program, invocation);
  AddVolumes(program, invocation);
  AddSurfaces(program, invocation);
  AddDeformables(program, invocation);
  AddBodies(program, invocation);
  AddInject(program, invocation);
  AddPlot(program, invocation);
  AddRecordingCommands(program, invocation);
  AddLoad(program, invocation);
  AddAdmin(program, invocation);
  try {
    invocation.ReadEnvironment();
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return program.exit(request);
  } catch (const CLI::ExtrasError& error) {
    return Fail(2, std::string(error.what()) + "; " + Choices(program));
  } catch (const CLI::ConversionError& error) {
    return Fail(2,
                std::string(error.what()) + "; give a number, and a whole one if --help says INT");
  } catch (const CLI::ParseError& error) {
    return Fail(2, std::string(error.what()) + "; see --help");
  }
  if (!invocation.run) return Fail(2, "a command is required; " + Choices(program));
  absl::Status status = invocation.needs_server ? invocation.LoadCredentials() : absl::OkStatus();
  if (status.ok()) status = invocation.run();
  if (!status.ok()) return Fail(1, std::string(status.message()));
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    return Fail(1, "standard output cannot be written; check that its disk has room");
  }
  return 0;
}

}  // namespace

CLI::App* Invocation::AddCommand(CLI::App& parent, const std::string& name,
                                 const std::string& description,
                                 std::function<absl::Status()> action) {
  CLI::App* command = parent.add_subcommand(name, description);
  AddCommonOptions(*command);
  // Callbacks run from the innermost command outward, and the innermost is the one meant.
  command->callback([this, action = std::move(action)] {
    if (!run) run = action;
  });
  return command;
}

void NeedPlaceOrCell(CLI::App& command, CLI::Option* at, CLI::Option* cell) {
  cell->type_name("NAME|ID")->excludes(at);
  command.parse_complete_callback([&command, at, cell] {
    const CLI::Option* const body = command.get_option_no_throw("--body");
    if (body != nullptr && !body->empty()) return;
    if (at->empty() && cell->empty()) throw CLI::RequiredError("--at, or in a graph --cell,");
  });
}

CLI::Option* AddVector(CLI::App& command, const std::string& name,
                       std::function<void(const Vec3d&)> take, const std::string& description) {
  const auto parse = [name, take = std::move(take)](const std::string& text) {
    take(ParseVector(name, text));
  };
  return command.add_option_function<std::string>(name, parse, description)->type_name("X,Y,Z");
}

CLI::Option* AddNumbers(CLI::App& command, const std::string& name, const std::string& form,
                        std::function<void(const std::vector<double>&)> take,
                        const std::string& description) {
  const auto parse = [name, form, take = std::move(take)](const std::string& text) {
    take(ParseNumbers(name, text, std::ranges::count(form, ',') + 1, "finite numbers, " + form));
  };
  return command.add_option_function<std::string>(name, parse, description)->type_name(form);
}

CLI::Option* AddRide(CLI::App& command, std::function<void(const std::string&)> take,
                     std::vector<CLI::Option*> optional) {
  // The parser looks for what is required only after this has run.
  const auto ride = [take = std::move(take),
                     optional = std::move(optional)](const std::string& body) {
    if (body.empty()) throw CLI::ValidationError("--body", "it is empty; give a body's name");
    for (CLI::Option* option : optional) option->required(false);
    take(body);
  };
  return command
      .add_option_function<std::string>(
          "--body", ride, "It rides on this body. --at is then optional, and in the body's axes")
      ->type_name("NAME");
}

CLI::Option* AddPoints(CLI::App& command, std::vector<Vec3d>& points_m,
                       const std::string& description) {
  const auto take = [&points_m](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) points_m.push_back(ParseVector("--at", text));
  };
  return command.add_option_function<std::vector<std::string>>("--at", take, description)
      ->type_name("X,Y,Z");
}

void AddArea(CLI::App& command, std::optional<std::array<double, 4>>& area_m) {
  const auto take = [&area_m](const std::string& text) {
    std::ranges::copy(ParseNumbers("--area", text, 4, "four finite numbers, as in 0,0,900,600"),
                      area_m.emplace().begin());
  };
  command.add_option_function<std::string>("--area", take, "In m. Default: all the terrain")
      ->type_name("WEST,SOUTH,EAST,NORTH");
}

CLI::Option* AddLevelVector(CLI::App& command, const std::string& name,
                            std::function<void(const Vec3d&)> take,
                            const std::string& description) {
  const auto parse = [name, take = std::move(take)](const std::string& text) {
    take(ParseLevelVector(name, text));
  };
  return command.add_option_function<std::string>(name, parse, description)->type_name("X,Y");
}

}  // namespace leeward::cli

int main(int argc, char** argv) {
  try {
    return leeward::cli::Main(argc, argv);
  } catch (const std::exception& error) {
    leeward::PrintErr("leeward: %s\n", error.what());
    return 1;
  }
}
