// The real server, with its CUDA path on the emulator and every check on.
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <vector>

#include <absl/strings/str_cat.h>
#include <nlohmann/json.hpp>

#include "tests/end_to_end/library_fixture.h"
#include "tests/end_to_end/service_caller.h"

namespace leeward::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(EmulatedServer, PassesEveryTrialOfTheSelfTestWithNoFinding) {
  const ScratchFolder folder;
  const std::string counts_file = folder.path() / "counts.json";
  Process selftest({BuildPath("tests/bin/leeward-server-emulated"), "selftest", "--device", "cuda"},
                   {"LEEWARD_EMULATOR_CHECKS=on", "LEEWARD_EMULATOR_COUNTS_FILE=" + counts_file});
  ASSERT_EQ(selftest.Wait(5 * kPatience), 0) << selftest.output() << selftest.errors();
  EXPECT_THAT(selftest.output(), HasSubstr("cuda (Emulator)"));
  EXPECT_THAT(selftest.output(), HasSubstr("pass  ocean"));
  EXPECT_THAT(selftest.output(), Not(HasSubstr("SKIP")));
  EXPECT_THAT(selftest.errors(), Not(HasSubstr("emulator:")));

  const auto counts = nlohmann::json::parse(ReadFile(counts_file));
  EXPECT_GT(counts.at("kernels").size(), 100);
  EXPECT_GT(counts.at("frees"), 0);
  EXPECT_EQ(counts.at("frees"), counts.at("allocations"));
}

// The mountain and its lee. The fan blows north, across the weather's wind.
constexpr char kButte[] = R"(, crop: {offset_m: [6000, 7000], size_m: 6000}}
wind:
  cell_m: 150
  ceiling_m: 1800
  inflow: {speed_mps: 8, from_deg: 270}
  emitters:
    - {name: fan, kind: directional, position_m: [1500, 3000, 400], above_ground: true,
       direction: [0, 1, 0], speed_mps: 25, shape: {sphere: {radius_m: 400}}}
)";

// A client that samples in and around the fan, at each half second of its world that it catches.
class Watcher {
 public:
  explicit Watcher(const ServerProcess& server)
      : start_s_(Call(server.address(), &Stub::DescribeWorld, "").value().info().start_time_s()) {
    LwClientOptions options = lw_client_default_options();
    options.address = server.address().c_str();
    EXPECT_LW(client_.Open(options));
    for (int i = 0; i < 7 * 7 * 7; ++i) {
      const int x = i % 7 - 3, y = i / 7 % 7 - 3, z = i / 49 - 3;
      points_.push_back({1500 + 130.0 * x, 3000 + 130.0 * y, 400 + 110.0 * z});
    }
    const LwPoint place{1500, 3000, 2000};
    EXPECT_LW(client_.SetInterest({&place, 1}));
  }

  void Poll() {
    const int half_seconds =
        static_cast<int>(2 * std::max(client_.Times().sample_s - start_s_, 0.0));
    LwSampleOptions options = lw_default_sample_options();
    options.above_ground = true;
    options.time_s = start_s_ + half_seconds / 2.0;
    std::vector<LwVector> winds;
    for (const LwPoint& point : points_) {
      const Reading reading = Velocity(client_, point, options);
      if (!reading.IsFreshAtLevel(0)) return;
      winds.push_back(reading.velocity);
    }
    seen.emplace(half_seconds, winds);
  }

  std::map<int, std::vector<LwVector>> seen;

 private:
  double start_s_;
  lw::Client client_;
  std::vector<LwPoint> points_;
};

// A bake that is written again is a new file, and one that is used has only a new time.
std::map<std::filesystem::path, ino_t> FilesIn(const std::filesystem::path& folder) {
  std::map<std::filesystem::path, ino_t> files;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    struct stat about{};
    EXPECT_EQ(stat(file.path().c_str(), &about), 0);
    files[file] = about.st_ino;
  }
  return files;
}

TEST(EmulatedServer, GivesAClientTheCpusWindOfAFanOnBigButte) {
  const auto terrain = DataPath("terrain/big_butte.tif");
  if (!terrain) GTEST_SKIP() << "LEEWARD_TEST_DATA is not set";
  // The first start bakes. The second is at about the emulator's time.
  ServerProcess on_cpu(absl::StrCat("terrain: {file: '", terrain->string(), "'", kButte),
                       {"--threads", "1"});
  const std::filesystem::path folder = on_cpu.folder().path();
  const auto bakes = FilesIn(folder / "cache");
  ServerProcess on_cuda(ServerProcess::OnEmulator{
      folder / "test.yaml", folder / "cache", {"LEEWARD_EMULATOR_CHECKS=on"}});
  on_cpu.Restart();
  EXPECT_FALSE(bakes.empty());
  EXPECT_EQ(FilesIn(folder / "cache"), bakes);
  EXPECT_THAT(on_cuda.log(), HasSubstr("cuda (Emulator)"));

  Watcher cpu(on_cpu), cuda(on_cuda);
  std::vector<int> moments;
  ASSERT_TRUE(WaitUntil([&] {
    cpu.Poll();
    cuda.Poll();
    moments.clear();
    for (const auto& [moment, winds] : cuda.seen) {
      if (moment >= 8 && cpu.seen.contains(moment)) moments.push_back(moment);
    }
    return moments.size() >= 10;
  })) << on_cuda.log();

  double worst_mps = 0;
  for (const int moment : moments) {
    const std::vector<LwVector>&expected = cpu.seen[moment], &actual = cuda.seen[moment];
    double squares = 0;
    for (size_t at = 0; at < actual.size(); ++at)
      squares += std::pow(Distance(actual[at], expected[at]), 2);
    worst_mps = std::max(worst_mps, std::sqrt(squares / actual.size()));
    // At the fan's centre, and not at the top corner upwind of it.
    EXPECT_GT(actual[actual.size() / 2].y, 15);
    EXPECT_LT(std::abs(actual[actual.size() - 7].y), 5);
  }
  EXPECT_LT(worst_mps, 0.1);
  RecordProperty("rms_error_mps", absl::StrCat(worst_mps));
  EXPECT_EQ(on_cuda.Stop(), 0) << on_cuda.log();
}

}  // namespace
}  // namespace leeward::testing
