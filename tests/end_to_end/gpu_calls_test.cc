// Holds what a tick of each example world asks of a GPU.
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "tests/support/process.h"

namespace leeward::testing {
namespace {

using nlohmann::json;

constexpr std::chrono::minutes kEmulatorPatience{8};

// The CPU bakes it and runs its first seconds, which would take the emulator minutes.
class WarmWorld {
 public:
  WarmWorld(const std::string& example, const std::map<std::string, std::string>& changes = {}) {
    const std::filesystem::path examples = SourcePath("deploy/worlds");
    std::filesystem::copy(examples / "cottage.obj", folder_.path());
    // The one that waits for a heightmap gets hills.
    const std::string text =
        absl::StrReplaceAll(ReadFile(examples / (example + ".yaml")),
                            {{"file: heightmap.tif", "procedural: {kind: hills, size_m: 2048}"}});
    file_ = folder_.Write("world.yaml", absl::StrReplaceAll(text, changes));
    Simulate("bin/leeward-server", {"--device", "cpu", "--seconds", "2", "--save", Path("saved")});
  }

  json CallsPerTick(const std::string& seconds) {
    return Simulate("tests/bin/leeward-server-emulated",
                    {"--device", "cuda", "--seconds", seconds, "--resume", Path("saved")})
        .value("gpu_calls_per_tick", json::object());
  }

 private:
  std::string Path(const std::string& name) const { return folder_.path() / name; }
  json Simulate(const std::string& program, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(),
                     {BuildPath(program), "simulate", file_, "--json", "--cache", Path("cache")});
    Process process(arguments, {"LEEWARD_EMULATOR_CHECKS=off"});
    EXPECT_EQ(process.Wait(kEmulatorPatience), 0) << process.errors();
    return json::parse(process.output());
  }

  ScratchFolder folder_;
  std::filesystem::path file_;
};

void ExpectFewCalls(const json& calls) {
  absl::PrintF("%s\n", calls.dump());
  EXPECT_GT(calls.at("submissions"), 0);
  EXPECT_LE(calls.at("waits"), 40);
  EXPECT_LE(calls.at("submissions"), 400);
  EXPECT_EQ(calls.at("allocations"), 0);
}

std::vector<std::string> Examples() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(SourcePath("deploy/worlds"))) {
    if (file.path().extension() == ".yaml") names.push_back(file.path().stem());
  }
  return names;
}

class GpuCallsTest : public ::testing::TestWithParam<std::string> {};

TEST_P(GpuCallsTest, AWarmTickWaitsLittleAndAllocatesNothing) {
  ExpectFewCalls(WarmWorld(GetParam()).CallsPerTick("1"));
}

INSTANTIATE_TEST_SUITE_P(Examples, GpuCallsTest, ::testing::ValuesIn(Examples()),
                         [](const auto& info) {
                           return absl::StrReplaceAll(info.param, {{"-", "_"}});
                         });

// As scripts/demo.sh makes it where there is a GPU.
TEST(GpuCalls, AreFewInTheDemoWithVolumesOfHalfTheCellSize) {
  ExpectFewCalls(
      WarmWorld("demo", {{"cell_m: 0.64", "cell_m: 0.32"}, {"cell_m: 0.76", "cell_m: 0.38"}})
          .CallsPerTick("0.6"));
}

TEST(GpuCalls, AreFewInTheRainToo) {
  ExpectFewCalls(
      WarmWorld("rain", {{"wetness:\n", "wetness:\n  rain_mm_per_h: 60\n"}}).CallsPerTick("0.4"));
}

}  // namespace
}  // namespace leeward::testing
