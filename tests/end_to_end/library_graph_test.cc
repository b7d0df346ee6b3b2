// The dungeon that ships, through the library and the leeward program.
#include <fstream>
#include <numeric>
#include <sstream>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>

#include "tests/end_to_end/library_fixture.h"

namespace leeward::testing {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;

constexpr int kDungeonCells = 14;

LwVector ToVector(const Json& vector) { return {vector[0], vector[1], vector[2]}; }

class GraphTest : public LibraryTest {
 protected:
  void StartDungeon() {
    std::stringstream text;
    text << std::ifstream(LW_DUNGEON).rdbuf();
    Start(text.str());
  }

  ProcessResult Cli(const std::string& line) const {
    std::vector<std::string> words = absl::StrSplit(line + " --server " + server->address(), ' ');
    words.insert(words.begin(), BuildPath("bin/leeward"));
    return RunProcess(words);
  }

  static Reading InCell(const lw::Client& client, int32_t cell) {
    Reading reading;
    EXPECT_LW(client.SampleCells({&cell, 1}, {&reading.velocity, 1}, {}, {},
                                 lw_default_sample_options(), {&reading.info, 1}));
    return reading;
  }
  static double Speed(const lw::Client& client, const char* name) {
    return Distance(InCell(client, client.FindCell(name)).velocity, {});
  }

  lw::Client JoinIn(int32_t cell) const {
    lw::Client client = Open(Options());
    EXPECT_LW(client.SetCellInterest({&cell, 1}));
    EXPECT_TRUE(WaitUntil([&] { return InCell(client, cell).IsFreshAtLevel(0); }));
    return client;
  }
};

TEST_F(GraphTest, TheDungeonStreamsAndEveryCellAgreesWithTheServer) {
  StartDungeon();
  const lw::Client client = JoinIn(3);
  EXPECT_EQ(client.FindCell("hall"), 3);
  ASSERT_TRUE(WaitUntil([&] { return Speed(client, "flue") > 1; }));
  std::vector<int32_t> cells(kDungeonCells);
  std::iota(cells.begin(), cells.end(), 0);
  std::string line = "sample --json";
  for (const int32_t cell : cells) absl::StrAppend(&line, " --cell ", cell);
  const Json truth = Json::parse(Cli(line).output);
  const double time_s = truth["time_s"];
  ASSERT_TRUE(WaitUntil([&] { return client.Times().gameplay_s >= time_s; }));

  std::vector<LwVector> velocities(cells.size()), gusty(cells.size());
  ASSERT_LW(client.SampleCells(cells, velocities, gusty, {}, GameplayAt(time_s)));
  double gust_error = 0;
  for (const int32_t cell : cells) {
    EXPECT_LT(Distance(velocities[cell], ToVector(truth["samples"][cell]["velocity_mps"])), 0.3)
        << cell;
    gust_error += Distance(gusty[cell], ToVector(truth["samples"][cell]["gusty_mps"]));
  }
  // A gust multiplies the error of its lobe by the moment's noise, so only the mean is bounded.
  EXPECT_LT(gust_error / kDungeonCells, 0.5);
  EXPECT_LT(Speed(client, "vault"), 0.3);
  // The stair's axes follow its bend, and the gallery's do not.
  EXPECT_GT(velocities[client.FindCell("stair")].x, 0.5);
  EXPECT_LT(std::abs(velocities[client.FindCell("stair")].y), 0.3);
}

TEST_F(GraphTest, AColliderShutsTheGateAgainAfterARestart) {
  StartDungeon();
  lw::Client client = JoinIn(0);
  ASSERT_TRUE(WaitUntil([&] { return Speed(client, "tunnel") > 1; }));
  LwCommand door = lw_default_command(LW_COMMAND_CREATE_EMITTER);
  door.name = "door";
  door.emitter = LW_EMITTER_COLLIDER;
  door.cell = client.FindCell("gate");
  ASSERT_LW(client.Send(door));
  ASSERT_EQ(AwaitResult(client).status, LW_OK);
  EXPECT_TRUE(WaitUntil([&] { return Speed(client, "gate") < 0.3; }));

  server->Restart();
  EXPECT_TRUE(WaitUntil([&] { return Emitters() == 1; }));
  ASSERT_TRUE(WaitUntil([&] { return InCell(client, 0).IsFreshAtLevel(0); }));
  EXPECT_TRUE(WaitUntil([&] { return Speed(client, "gate") < 0.3; }));
  door.kind = LW_COMMAND_REMOVE_EMITTER;
  ASSERT_LW(client.Send(door));
  EXPECT_TRUE(WaitUntil([&] { return Speed(client, "gate") > 1; }));
}

TEST_F(GraphTest, AClientInALongCorridorGetsOnlyTheTilesAroundItsCell) {
  constexpr int kCells = 2000;
  std::string cells, connections;
  for (int cell = 0; cell < kCells; ++cell) {
    absl::StrAppend(&cells, "{volume_m3: 512},");
    if (cell > 0)
      absl::StrAppend(&connections, "{from: ", cell - 1, ", to: ", cell, ", area_m2: 64},");
  }
  Start(absl::StrCat("wind: {graph: {cells: [", cells, "], connections: [", connections, "]}}"));
  const lw::Client client = JoinIn(kCells - 1);
  EXPECT_TRUE(WaitUntil([&] { return InCell(client, 1024).IsFreshAtLevel(0); }));
  EXPECT_EQ(InCell(client, 1023).info.source, LW_SOURCE_NONE);
  EXPECT_EQ(InCell(client, kCells).info.source, LW_SOURCE_NONE);
}

TEST_F(GraphTest, PlacesAreRefusedInAGraph) {
  StartDungeon();
  lw::Client client = JoinIn(0);
  LwVector velocity;
  EXPECT_EQ(client.Velocity({&kMiddle, 1}, {&velocity, 1}), LW_INVALID_ARGUMENT);
  EXPECT_THAT(lw_last_error(), HasSubstr("lw_sample_cells"));
  EXPECT_EQ(client.FindCell("attic"), LW_NO_CELL);
  ASSERT_LW(client.Send(Fan("fan", kMiddle)));
  EXPECT_THAT(AwaitResult(client).message, HasSubstr("cell"));
  ASSERT_LW(client.SetInterest({&kMiddle, 1}));
  ASSERT_TRUE(WaitUntil([&] { return client.Stats().state == LW_STATE_REFUSED; }));
  EXPECT_THAT(client.Stats().last_error_message, HasSubstr("is a graph"));

  EXPECT_THAT(Cli("sample --at 1,2,3").errors, HasSubstr("is a graph"));
  EXPECT_THAT(Cli("watch --cell 14").errors, HasSubstr("from 0 to 13"));
  EXPECT_THAT(Cli("load --clients 1").errors, HasSubstr("needs a terrain"));
  EXPECT_THAT(Cli("plot --out " + (server->folder().path() / "map.png").string()).errors,
              HasSubstr("needs a terrain"));
}

TEST_F(GraphTest, CellsAreRefusedOnATerrain) {
  Start();
  const lw::Client client = JoinAt(kMiddle);
  const int32_t cell = 0;
  LwVector velocity;
  EXPECT_EQ(client.SampleCells({&cell, 1}, {&velocity, 1}), LW_INVALID_ARGUMENT);
  EXPECT_THAT(Cli("inject fan --cell 0").errors, HasSubstr("not a graph"));
}

TEST_F(GraphTest, TheProgramsTakeCellsByName) {
  StartDungeon();
  EXPECT_THAT(Cli("worlds").output, HasSubstr("a graph of 14 cells"));
  EXPECT_EQ(Cli("inject wake --cell crypt --velocity 0,3,0").exit_code, 0);
  EXPECT_EQ(Cli("inject move --name wake --cell hall").exit_code, 0);
  const Json watched = Json::parse(Cli("watch --cell mouth --seconds 0 --json").output);
  EXPECT_NEAR(watched["speed_mps"], 6, 1.5);

  const ScratchFolder folder;
  const ProcessResult run =
      RunProcess({BuildPath("bin/leeward-server"), "simulate", LW_DUNGEON, "--cache", "", "--json",
                  "--probes", folder.Write("probes.csv", "cell\nflue\n13\n")});
  const Json report = Json::parse(run.output);
  EXPECT_TRUE(report["terrain"].is_null());
  EXPECT_GT(report["probes"][0]["wind"]["velocity"][2], 1);
  EXPECT_EQ(report["probes"][1]["name"], "vault");
}

}  // namespace
}  // namespace leeward::testing
