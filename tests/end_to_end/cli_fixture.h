// The `leeward` program, and a real server for it.
#pragma once

#include <absl/strings/str_split.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/support/server_process.h"

namespace leeward::testing {

inline constexpr char kCliWorld[] = R"(
terrain: {procedural: {kind: flat, size_m: 320}}
wind: {cell_m: 10, ceiling_m: 160, spin_up: false, inflow: {speed_mps: 5, from_deg: 270}}
)";

class Cli : public ::testing::Test {
 protected:
  explicit Cli(std::vector<std::string> server_flags = {}, const std::string& world = kCliWorld)
      : server_(world, std::move(server_flags)) {}

  std::vector<std::string> Arguments(const std::string& line) const {
    std::vector<std::string> words = absl::StrSplit(line + " --server " + server_.address(), ' ');
    words.insert(words.begin(), BuildPath("bin/leeward"));
    return words;
  }

  std::string Text(const std::string& line) const {
    const ProcessResult result = RunProcess(Arguments(line));
    EXPECT_EQ(result.exit_code, 0) << line << "\n" << result.errors << result.output;
    return result.output;
  }
  nlohmann::json Report(const std::string& line) const {
    return nlohmann::json::parse(Text(line + " --json"));
  }

  void ExpectFailure(const std::string& line, int exit_code, const std::string& cause) const {
    const ProcessResult result = RunProcess(Arguments(line));
    EXPECT_EQ(result.exit_code, exit_code) << line;
    EXPECT_EQ(result.output, "") << line;
    EXPECT_THAT(result.errors, ::testing::StartsWith("leeward: "));
    EXPECT_THAT(result.errors, ::testing::HasSubstr(cause));
    EXPECT_EQ(std::ranges::count(result.errors, '\n'), 1) << result.errors;
  }

  double Northward(const std::string& at) const {
    return Report("sample --at " + at)["samples"][0]["velocity_mps"][1];
  }

  ServerProcess server_;
  ScratchFolder folder_;
};

}  // namespace leeward::testing
