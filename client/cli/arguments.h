// What the command line's parsers share.
#pragma once

#include <functional>

#include <CLI/App.hpp>
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>

#include "client/cli/commands.h"

namespace leeward::cli {

struct TlsFlags {
  bool on = false;
  std::string ca_path, certificate_path, key_path, server_name;
};

// What the command line asks for. Parsing sets `run`.
struct Invocation {
  CommonOptions common;
  TlsFlags tls;
  std::function<absl::Status()> run;
  bool needs_server = true;

  // Call it before parsing. It throws as the parser does.
  void ReadEnvironment();
  // Checks the token, and reads the files of `tls` into `common`.
  absl::Status LoadCredentials();

  void AddCommonOptions(CLI::App& command);
  // Adds a command that has the common options.
  CLI::App* AddCommand(CLI::App& parent, const std::string& name, const std::string& description,
                       std::function<absl::Status()> action);
};

// An option of the form X,Y,Z.
CLI::Option* AddVector(CLI::App& command, const std::string& name,
                       std::function<void(const Vec3d&)> take, const std::string& description);

// The same, whose Z may be left out.
CLI::Option* AddLevelVector(CLI::App& command, const std::string& name,
                            std::function<void(const Vec3d&)> take, const std::string& description);

// An option with as many numbers as `form` has words, such as RADIUS,LENGTH.
CLI::Option* AddNumbers(CLI::App& command, const std::string& name, const std::string& form,
                        std::function<void(const std::vector<double>&)> take,
                        const std::string& description);

// --body. With it, the options in `optional` are no longer required.
CLI::Option* AddRide(CLI::App& command, std::function<void(const std::string&)> take,
                     std::vector<CLI::Option*> optional);

// --at, which may be repeated.
CLI::Option* AddPoints(CLI::App& command, std::vector<Vec3d>& points_m,
                       const std::string& description);
void AddArea(CLI::App& command, std::optional<std::array<double, 4>>& area_m);

// Makes a command need exactly one of these two options, unless it has --body.
void NeedPlaceOrCell(CLI::App& command, CLI::Option* at, CLI::Option* cell);

// CLI::Range would let NaN through.
template <class Number>
CLI::Option* AddNumber(CLI::App& command, const std::string& name, Number& number, double low,
                       double high, const std::string& description) {
  const auto check = [=](const std::string& text) {
    double value = 0;
    if (absl::SimpleAtod(text, &value) && value >= low && value <= high) return std::string();
    return absl::StrFormat("'%s' must be a number from %.10g to %.10g", text, low, high);
  };
  CLI::Option* option = command.add_option(name, number, description)->check(check);
  if constexpr (std::is_arithmetic_v<Number>) option->capture_default_str();
  return option;
}

// Adds --key and --kid, and returns the first.
CLI::Option* AddKey(CLI::App& command, KeyOptions& key, const std::string& description);

void AddInject(CLI::App& program, Invocation& invocation);
void AddWaterCommands(CLI::App& inject, Invocation& invocation);
void AddVolumeCommands(CLI::App& inject, Invocation& invocation);
void AddSurfaceCommands(CLI::App& inject, Invocation& invocation);
void AddSurfaces(CLI::App& program, Invocation& invocation);
void AddDeformableCommands(CLI::App& inject, Invocation& invocation);
void AddDeformables(CLI::App& program, Invocation& invocation);
void AddBodyCommands(CLI::App& inject, Invocation& invocation);
void AddEditCommands(CLI::App& inject, Invocation& invocation);
void AddBodies(CLI::App& program, Invocation& invocation);
void AddRecordingCommands(CLI::App& program, Invocation& invocation);
void AddAdmin(CLI::App& program, Invocation& invocation);

}  // namespace leeward::cli
