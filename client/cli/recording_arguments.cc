// The command lines of `record`, `export` and `view`.
#include <absl/strings/match.h>

#include "client/cli/arguments.h"

namespace leeward::cli {
namespace {

constexpr double kWeekS = 7 * 86'400;

std::string CheckNotEmpty(const std::string& path) { return path.empty() ? "name a file" : ""; }

CLI::Option* AddRecording(CLI::App& command, std::string& path) {
  return command.add_option("--recording", path, "A recording, in place of a server")
      ->type_name("FILE")
      ->check(CheckNotEmpty);
}

void AddRecord(CLI::App& program, Invocation& invocation) {
  auto options = std::make_shared<RecordOptions>();
  CLI::App& command = *invocation.AddCommand(
      program, "record", "Save a stream, for the library or the viewer to play",
      [&, options] { return RunRecord(invocation.common, *options); });
  command.add_option("--out", options->path, "The file to write")->check(CheckNotEmpty)->required();
  command.add_flag("--overwrite", options->overwrite, "Replace it if it exists");
  CLI::Option* at = AddPoints(command, options->points_m,
                              "A place to follow; may be repeated. Default: the terrain's middle");
  command.add_option("--cell", options->cells, "In a graph, a cell in place of --at")
      ->type_name("NAME|ID")
      ->excludes(at);
  command.add_flag("--above-ground", options->above_ground, "Z counts from the ground or sea")
      ->needs(at);
  command.add_flag("--detail", options->detail, "Ask for a detail volume at the first place");
  AddNumber(command, "--seconds", options->seconds, 0.1, kWeekS, "How long. Default: until Ctrl-C");
  AddNumber(command, "--budget", options->budget_kbps, 1, 1e6, "Bandwidth, in kbit/s");
}

void AddExport(CLI::App& program, Invocation& invocation) {
  auto options = std::make_shared<ExportOptions>();
  CLI::App& command =
      *invocation.AddCommand(program, "export", "Write the flow as a flow map or a VTK volume",
                             [&, options] { return RunExport(invocation.common, *options); });
  const auto check_name = [](const std::string& path) {
    const bool known =
        absl::EndsWithIgnoreCase(path, ".png") || absl::EndsWithIgnoreCase(path, ".vtk");
    return known ? "" : "'" + path + "' must end in .png or .vtk";
  };
  command.add_option("--out", options->path, "A .png or .vtk file")->check(check_name)->required();
  command.add_option("--layer", options->layer, "Default: wind")
      ->check(CLI::IsMember({"wind", "river"}));
  AddArea(command, options->area_m);
  AddNumber(command, "--spacing", options->spacing_m, 1e-3, 1e6,
            "Between samples, in m. Default: the layer's cells, or wider in a large world");
  AddNumber(command, "--above-ground", options->above_ground_m, 0, 1e5,
            "One layer of wind at this height. Default: 10 m for a map, and all the air for VTK");
  AddNumber(command, "--scale", options->scale_mps, 1e-3, 1e3,
            "A map's full scale, in m/s. Default: enough for its fastest");
  command.add_option("--bits", options->bits, "Of a map's channels. Default: 8")
      ->check(CLI::IsMember({8, 16}));
  command.add_option("--green", options->green, "Where a map's green points. Default: north")
      ->check(CLI::IsMember({"north", "south"}));
  CLI::Option* recording = AddRecording(command, options->recording);
  AddNumber(command, "--position", options->position_s, 0, kWeekS, "In the recording, in seconds")
      ->needs(recording);
}

void AddView(CLI::App& program, Invocation& invocation) {
  auto options = std::make_shared<ViewOptions>();
  CLI::App& command =
      *invocation.AddCommand(program, "view", "Serve a 3D view of the world to a browser",
                             [&, options] { return RunView(invocation.common, *options); });
  AddNumber(command, "--port", options->port, 0, 65'535, "On 127.0.0.1. With 0, any free one");
  AddNumber(command, "--budget", options->budget_kbps, 1, 1e6, "Bandwidth, in kbit/s");
  AddRecording(command, options->recording);
}

}  // namespace

void AddRecordingCommands(CLI::App& program, Invocation& invocation) {
  AddView(program, invocation);
  AddRecord(program, invocation);
  AddExport(program, invocation);
}

}  // namespace leeward::cli
