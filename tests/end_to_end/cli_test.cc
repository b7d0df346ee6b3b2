// Every command of the `leeward` program, against a real server.
#include <absl/strings/str_split.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/end_to_end/cli_fixture.h"

namespace leeward::testing {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST_F(Cli, ListsAndSamples) {
  const Json world = Report("worlds")["worlds"][0];
  EXPECT_EQ(world["name"], "test");
  EXPECT_EQ(world["layers"][0]["cell_m"], 10);
  EXPECT_THAT(Text("worlds"), HasSubstr("5.0 m/s from 270°"));

  const Json samples = Report("sample --at 160,160,10 --at 160,160,80 --above-ground")["samples"];
  ASSERT_EQ(samples.size(), 2u);
  EXPECT_NEAR(samples[0]["velocity_mps"][0], 5, 0.5);
  EXPECT_GT(samples[1]["speed_mps"], samples[0]["speed_mps"]);
  EXPECT_EQ(samples[0]["intensity"].size(), 9u);
  EXPECT_THAT(Text("sample --at 160,160,10 --world test"), HasSubstr("270°"));
}

TEST_F(Cli, AFanIsWatchedMovedAndRemoved) {
  Process watch(Arguments("watch --at 100,100,40 --interval 0.1 --json"));
  EXPECT_THAT(Text("inject fan --at 100,100,40 --direction 0,1,0 --radius 30 --lifetime 600"),
              StartsWith("Created 'fan' at tick "));
  Json line;
  EXPECT_TRUE(WaitUntil([&] {
    const std::vector<std::string> lines = absl::StrSplit(watch.output(), '\n');
    if (lines.size() < 2) return false;
    line = Json::parse(lines[lines.size() - 2]);
    return line["velocity_mps"][1] > 8 && line["level"] == 0 && line["kbit_per_s"] > 0;
  })) << line;
  EXPECT_EQ(line["source"], "tiles");

  Text("inject move --name fan --at 220,220,80 --direction 0,-1,0");
  EXPECT_TRUE(WaitUntil([&] { return Northward("220,220,80") < -8; }));
  EXPECT_THAT(Text("inject remove --name fan --owner stranger"), HasSubstr("Notice: there was no"));
  Text("inject remove --name fan");
  ExpectFailure("inject move --name fan --speed 3", 1, "fan");
  EXPECT_THAT(Text("watch --at 50,50,2 --above-ground --seconds 0"), HasSubstr("kbit/s"));
}

TEST_F(Cli, InjectsEveryKindAndShape) {
  uint64_t tick = 0;
  for (const std::string line : {
           "radial --at 60,60,30 --speed -5 --shape box --size 30,20,20",
           "vortex --at 60,160,20 --above-ground --shape capsule --radius 20 --length 50",
           "fan --at 60,260,30 --shape cone --radius 20 --length 60 --direction -1,0,0 --name jet",
           "wake --at 160,60,30 --velocity 0,8,0",
           "blast --at 160,160,30",
           "drain --at 160,260,30 --speed 2",
           "boundary --at 0,160,50 --radius 30 --velocity 3,0,0 --density 1.1",
           "remove --name boundary",
           "remove --name jet",
       }) {
    const Json result = Report("inject " + line);
    EXPECT_GT(result["tick"], tick) << line;
    tick = result["tick"];
  }
  EXPECT_THAT(Text("inject blast --at 260,160,30 --speed 900"), HasSubstr("Notice: "));
  Text("inject weather --speed 8 --from 180 --ramp 0");
  EXPECT_TRUE(
      WaitUntil([&] { return Text("worlds").find("8.0 m/s from 180°") != std::string::npos; }));
}

TEST_F(Cli, FailsWithOneLine) {
  ExpectFailure("sample", 2, "--at");
  ExpectFailure("sample --at 1,2", 2, "three finite numbers");
  ExpectFailure("watch --at 1,nan,2", 2, "three finite numbers");
  ExpectFailure("load --seconds nan", 2, "from 1 to 86400");
  ExpectFailure("inject", 2, "command is required; choose from weather, fan,");
  ExpectFailure("inject tornado", 2, "tornado; choose from weather, fan,");
  ExpectFailure("draw", 2, "draw; choose from worlds, sample,");
  ExpectFailure("inject fan --at 9,9,9 --speed fast", 2, "give a number");
  ExpectFailure("inject move --name fan --above-ground", 2, "requires --at");
  ExpectFailure("--server http://" + server_.address() + " worlds", 2, "must be HOST:PORT");
  const std::string plot = "plot --out " + (folder_.path() / "map").string();
  ExpectFailure(plot + ".jpg", 2, "end its name in .png");
  ExpectFailure(plot + ".png --area 0,0,50", 2, "four finite numbers");
  for (const char* area : {"400,0,500,100", "200,0,100,100", "0,0,100,9"}) {
    ExpectFailure(plot + ".png --area " + area, 1, "are 0,0,320,320");
  }
  ExpectFailure("inject weather", 1, "--speed");
  ExpectFailure("inject weather --speed nan", 1, "speed");
  ExpectFailure("inject fan --at 9,9,9 --shape cone --radius 5", 1, "--length");
  ExpectFailure("inject fan --at 9,9,9 --radius -5", 1, "radius");
  ExpectFailure("load --max-server-kb 200", 1, "--metrics");
  ExpectFailure("load --metrics " + server_.address(), 1, "process_resident_memory_bytes");
  ExpectFailure("plot --width 400 --out " + (folder_.path() / "absent/map.png").string(), 1,
                "cannot be written");
  for (const std::string command : {"sample", "watch", "inject fan"}) {
    ExpectFailure(command + " --at -5000,10,10", 1, "outside");
    ExpectFailure(command + " --at 10,10,10 --world atlantis", 1, "atlantis");
  }
  server_.Kill();
  for (const std::string line : {"worlds", "watch --at 1,1,1", "inject blast --at 1,1,1", "load"}) {
    ExpectFailure(line, 1, "no server answers at " + server_.address());
  }
}

TEST_F(Cli, TakesCommonOptionsBeforeTheCommand) {
  const ProcessResult result =
      RunProcess({BuildPath("bin/leeward"), "--server", server_.address(), "--json", "worlds"});
  EXPECT_EQ(Json::parse(result.output)["worlds"][0]["name"], "test");
}

TEST_F(Cli, FailsIfItsOutputIsLost) {
  for (const char* line : {"worlds", "sample --at 9,9,9 --json", "watch --at 9,9,9"}) {
    std::vector<std::string> words = Arguments(line);
    words.insert(words.begin(), {"/bin/sh", "-c", R"(exec "$0" "$@" >/dev/full)"});
    const ProcessResult result = RunProcess(words);
    EXPECT_EQ(result.exit_code, 1) << line;
    EXPECT_THAT(result.errors, HasSubstr("standard output cannot be written"));
  }
}

TEST_F(Cli, ACalmHasNoDirection) {
  EXPECT_THAT(Text("sample --at 160,160,-8"), ::testing::Not(HasSubstr("°")));
  Text("inject weather --speed 0 --ramp 0");
  EXPECT_TRUE(WaitUntil([&] { return Text("worlds").find("calm") != std::string::npos; }));
}

TEST_F(Cli, PlotsAnArea) {
  Text("inject fan --at 260,260,10 --speed 40 --radius 30 --lifetime 600");
  const std::string plot = "plot --width 400 --out " + (folder_.path() / "map.png").string();
  EXPECT_TRUE(
      WaitUntil([&] { return Report(plot + " --area 200,200,999,999")["max_speed_mps"] > 25; }));
  const Json far_corner = Report(plot + " --area -50,-50,100,50");
  EXPECT_EQ(far_corner["samples"], 20 * 10);
  EXPECT_LT(far_corner["max_speed_mps"], 15);
}

TEST_F(Cli, LoadMeasuresEveryKindOfClient) {
  const Json report = Report(
      "load --clients 12 --seconds 4 --slow 0.1 --reconnecting 0.1 --verifying 0.2 --command-rate 2"
      " --metrics " +
      server_.metrics_address());
  EXPECT_EQ(report["clients_connected"], 12);
  // The two that reconnect may be between connections.
  EXPECT_THAT(report["tcp_connections"].get<int>(), ::testing::AnyOf(10, 11, 12));
  EXPECT_EQ(report["errors"], 0);
  EXPECT_GE(report["reconnects"], 1);
  EXPECT_GE(report["commands"], 1);
  EXPECT_EQ(report["command_to_frame_ms"]["count"], report["commands"]);
  EXPECT_GT(report["frame_age_ms"]["p50"], 0);
  EXPECT_GT(report["kbit_per_client"], 0);
  EXPECT_GT(report["realtime_factor"], 0);
  EXPECT_TRUE(report["server_kb_per_client"].is_number());
  // The wind is over 5 m/s, so a client that decoded nonsense would be far outside this.
  EXPECT_GT(report["velocity_rms_error_mps"], 0);
  EXPECT_LT(report["velocity_rms_error_mps"], 1);
}

class LimitedCli : public Cli {
 protected:
  LimitedCli() : Cli({"--max-clients", "3", "--max-sample-points", "1000"}) {}
};

TEST_F(LimitedCli, PlotsInBatchesWithinTheServersLimit) {
  const std::string path = folder_.path() / "map.png";
  const Json report = Report("plot --width 512 --out " + path);
  EXPECT_GT(report["samples"], 1000);
  EXPECT_NEAR(report["min_speed_mps"], 5, 0.5);
  EXPECT_NEAR(report["max_speed_mps"], 5, 0.5);
  const std::string png = ReadFile(path);
  EXPECT_THAT(png, StartsWith("\x89PNG"));
  EXPECT_EQ(png.substr(16, 4), std::string("\0\0\2\0", 4));  // The width.
}

TEST_F(LimitedCli, LoadFailsOnRefusedClientsAndMissedThresholds) {
  const ProcessResult result =
      RunProcess(Arguments("load --clients 5 --seconds 1 --clustered --max-frame-age-ms 0 "
                           "--min-realtime 2 --max-join-ms 1e6"));
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.output, HasSubstr("3 of 5"));
  for (const char* missed : {"--max-errors", "--max-frame-age-ms", "--min-realtime"}) {
    EXPECT_THAT(result.errors, HasSubstr(missed));
  }
  EXPECT_THAT(result.errors, ::testing::Not(HasSubstr("--max-join-ms")));
}

TEST_F(Cli, LoadAndWatchReportAServerThatDies) {
  Process load(Arguments("load --clients 4 --seconds 2 --json"));
  Process watch(Arguments("watch --at 9,9,9 --interval 0.1"));
  ASSERT_TRUE(WaitUntil([&] {
    return !watch.output().empty() && load.errors().find("4 of 4") != std::string::npos;
  }));
  server_.Kill();
  EXPECT_EQ(load.Wait(), 1);
  EXPECT_GE(Json::parse(load.output())["errors"], 4);
  EXPECT_TRUE(WaitUntil([&] { return watch.output().find("reconnecting") != std::string::npos; }));
}

}  // namespace
}  // namespace leeward::testing
