// Runs `leeward-server simulate` in a scratch folder, on worlds whose answers are known.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include <absl/strings/str_format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "tests/support/process.h"

namespace leeward::testing {

class SimulateTest : public ::testing::Test {
 protected:
  using Arguments = std::vector<std::string>;

  static constexpr double kGravity = 9.81;
  static constexpr double kDamM = 50, kReservoirM = 2;
  // 8 m/s at 10 m, toward (0.866, 0.5).
  static constexpr char kPlain[] = R"(
terrain: {procedural: {kind: flat, size_m: 160}}
wind: {cell_m: 10, roughness_m: 0.03, inflow: {speed_mps: 8, from_deg: 240, gustiness: 0.2, sway: 0}}
)";
  static double LogLaw(double height_m) {
    return 8 * std::log(height_m / 0.03) / std::log(10 / 0.03);
  }

  // A smooth channel of 2 x 120 m in cells of 0.25 m, with still water south of kDamM.
  std::string DamBreak() const {
    for (const auto& [name, depth_m] : {std::pair("bed.asc", 0.0), {"depth.asc", kReservoirM}}) {
      std::string text = "ncols 8\nnrows 480\nxllcorner 0\nyllcorner 0\ncellsize 0.25\n";
      for (int cell = 8 * 480 - 1; cell >= 0; --cell) {
        absl::StrAppendFormat(&text, "%g%c", cell < 8 * 4 * kDamM ? depth_m : 0,
                              cell % 8 == 0 ? '\n' : ' ');
      }
      folder.Write(name, text);
    }
    return "terrain: {file: bed.asc}\n"
           "river: {manning: 0, edges: closed, initial_depth_file: depth.asc}\n";
  }
  // Ritter's solution, within the wave.
  static double RitterDepth(double y_m, double time_s) {
    return std::pow(2 * std::sqrt(kGravity * kReservoirM) - (y_m - kDamM) / time_s, 2) /
           (9 * kGravity);
  }

  // `probes` may be empty.
  ProcessResult Simulate(const std::string& world, const std::string& probes,
                         Arguments flags) const {
    folder.Write("site.yaml", world);
    flags.insert(flags.begin(),
                 {"/usr/bin/env", "-C", folder.path(), BuildPath("bin/leeward-server"), "simulate",
                  "site.yaml", "--device", "cpu", "--cache", "cache"});
    if (!probes.empty()) {
      folder.Write("probes.csv", probes);
      flags.insert(flags.end(), {"--probes", "probes.csv"});
    }
    return RunProcess(flags);
  }

  nlohmann::json Report(const std::string& world, const std::string& probes,
                        Arguments flags) const {
    flags.emplace_back("--json");
    const ProcessResult result = Simulate(world, probes, flags);
    EXPECT_EQ(result.exit_code, 0) << result.errors;
    return nlohmann::json::parse(result.output);
  }

  // In one line, and before the bake.
  void ExpectRefusal(const std::string& world, const std::string& probes, const Arguments& flags,
                     const std::string& cause) const {
    const ProcessResult result = Simulate(world, probes, flags);
    EXPECT_GT(result.exit_code, 0) << cause;
    EXPECT_EQ(result.output, "");
    EXPECT_THAT(result.errors, ::testing::HasSubstr(cause));
    EXPECT_EQ(std::ranges::count(result.errors, '\n'), 1) << result.errors;
    EXPECT_TRUE(!Has("cache") || std::filesystem::is_empty(folder.path() / "cache")) << cause;
  }

  bool Has(const std::string& name) const { return std::filesystem::exists(folder.path() / name); }
  std::string Read(const std::string& name) const { return ReadFile(folder.path() / name); }

  ScratchFolder folder;
};

}  // namespace leeward::testing
