// `simulate --every`: the CSV file, peaks, a flood's arrival, and what is refused.
#include <map>

#include <absl/strings/str_split.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/end_to_end/simulate_fixture.h"

namespace leeward::testing {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr char kMast[] = "name,x,y,above_ground\nlow,80,80,10\nhigh,80,80,45\n";

class SimulateSeries : public SimulateTest {
 protected:
  // A column of the default file, from the rows that have all of these cells. None has a comma.
  std::vector<double> Column(const std::string& title, const Arguments& cells) const {
    const Arguments lines = absl::StrSplit(Read("site-series.csv"), '\n', absl::SkipEmpty());
    const Arguments titles = absl::StrSplit(lines.at(0), ',');
    std::vector<double> values;
    for (const std::string& line : lines) {
      const Arguments row = absl::StrSplit(line, ',');
      EXPECT_EQ(row.size(), titles.size()) << line;
      const auto has = [&](const std::string& cell) {
        return std::ranges::count(row, cell) + std::ranges::count(row, '"' + cell + '"') > 0;
      };
      if (!std::ranges::all_of(cells, has)) continue;
      const std::string& cell = row.at(std::ranges::find(titles, title) - titles.begin());
      values.push_back(cell.empty() ? NAN : std::stod(cell));
    }
    return values;
  }
  double Last(const std::string& title, const Arguments& cells) const {
    const std::vector<double> values = Column(title, cells);
    return values.empty() ? NAN : values.back();
  }
};

TEST_F(SimulateSeries, APlainHasTheLogLawAndTheWeathersGusts) {
  const json report = Report(kPlain, kMast, {"--seconds", "2", "--every", "0.5"});
  EXPECT_EQ(report["series"]["file"], "site-series.csv");
  EXPECT_EQ(report["series"]["rows"], 10);
  EXPECT_THAT(Column("time_s", {"low"}), ElementsAre(0, 0.5, 1, 1.5, 2));
  // The cells are as large as the lower probe is high.
  EXPECT_NEAR(Last("wind_speed_mps", {"low"}), LogLaw(10), 0.05 * LogLaw(10));
  EXPECT_NEAR(Last("wind_speed_mps", {"high"}), LogLaw(45), 0.05 * LogLaw(45));
  EXPECT_NEAR(Last("wind_from_deg", {"high"}), 240, 2);

  // Gustiness times the speed at 10 m, and 0.8 and 0.5 of that. The ground's shear adds a little.
  const double along = 0.2 * 8, across = 0.8 * along;
  for (const auto& [title, expected] : std::map<std::string, double>{
           {"gust_sd_along_mps", along},
           {"gust_sd_across_mps", across},
           {"gust_sd_z_mps", 0.5 * along},
           {"gust_sd_x_mps", std::sqrt(0.75 * along * along + 0.25 * across * across)},
           {"gust_sd_y_mps", std::sqrt(0.25 * along * along + 0.75 * across * across)}}) {
    EXPECT_NEAR(Last(title, {"high"}), expected, 0.1 * expected) << title;
  }
  // Turning the axes keeps the covariance's trace.
  EXPECT_NEAR(std::hypot(Last("gust_sd_x_mps", {"high"}), Last("gust_sd_y_mps", {"high"})),
              std::hypot(Last("gust_sd_along_mps", {"high"}), Last("gust_sd_across_mps", {"high"})),
              1e-5);
  EXPECT_NEAR(report["probes"][1]["wind"]["gust_sd_along_mps"].get<double>(),
              Last("gust_sd_along_mps", {"high"}), 1e-5);
  EXPECT_FALSE(report["probes"][0].contains("flood_arrival_s"));
}

TEST_F(SimulateSeries, PeaksComeFromEveryTickAndMeasuringChangesNothing) {
  const json sparse = Report(kPlain, kMast, {"--seconds", "5", "--every", "5"});
  const json dense = Report(kPlain, kMast, {"--seconds", "5", "--every", "0.05"});
  const std::vector<double> gusty = Column("gusty_speed_mps", {"low"});
  ASSERT_EQ(gusty.size(), 101);
  const auto highest = std::ranges::max_element(gusty);
  const json& peak = sparse["probes"][0]["peaks"]["gusty_speed_mps"];
  EXPECT_NEAR(peak["value"].get<double>(), *highest, 1e-5);
  EXPECT_NEAR(peak["time_s"].get<double>(), 0.05 * (highest - gusty.begin()), 1e-9);
  EXPECT_EQ(sparse["probes"], dense["probes"]);
  EXPECT_EQ(dense["state_hash"], Report(kPlain, "", {"--seconds", "5"})["state_hash"]);
}

TEST_F(SimulateSeries, RowsTakeTheNearestTickAndGoOnAfterAResume) {
  Report(kPlain, kMast, {"--seconds", "0.5", "--every", "0.12", "--save", "half.state"});
  EXPECT_THAT(Column("time_s", {"low"}), ElementsAre(0, 0.1, 0.25, 0.35, 0.5));
  Report(kPlain, kMast, {"--seconds", "1", "--every", "1", "--resume", "half.state"});
  EXPECT_THAT(Column("time_s", {"low"}), ElementsAre(0.5, 1.5));
}

TEST_F(SimulateSeries, ADamBreakArrivesWhenRitterSays) {
  const std::string probes =
      "name,x,y,above_ground\nlake,1,40,0\nnear,1,65,0\nfar,1,80,0\ndry,1,119,0\n";
  const Arguments flags = {"--seconds", "7", "--every", "3.5", "--flood-rise-m", "0.2"};
  const json report = Report(DamBreak(), probes, flags)["probes"];
  // A depth h travels at 2 sqrt(g H) - 3 sqrt(g h). The tolerances are a few cells and a tick.
  const double speed_mps = 2 * std::sqrt(kGravity * kReservoirM) - 3 * std::sqrt(kGravity * 0.2);
  EXPECT_NEAR(report[1]["flood_arrival_s"].get<double>(), 15 / speed_mps, 0.2);
  EXPECT_NEAR(report[2]["flood_arrival_s"].get<double>(), 30 / speed_mps, 0.2);
  EXPECT_TRUE(report[0]["flood_arrival_s"].is_null());
  EXPECT_TRUE(report[3]["flood_arrival_s"].is_null());
  EXPECT_NEAR(report[0]["peaks"]["water_depth_m"]["value"].get<double>(), kReservoirM, 0.01);
  EXPECT_NEAR(report[1]["peaks"]["water_depth_m"]["time_s"].get<double>(), 7, 0.1);
  EXPECT_FALSE(report[3]["peaks"].contains("water_level_m"));

  EXPECT_NEAR(Last("water_depth_m", {"near"}), RitterDepth(65, 7), 0.02);
  EXPECT_NEAR(Last("water_level_m", {"near"}), RitterDepth(65, 7), 0.02);
  EXPECT_NEAR(Last("water_y_mps", {"near"}),
              2.0 / 3 * (std::sqrt(kGravity * kReservoirM) + 15.0 / 7), 0.1);
  EXPECT_EQ(Last("water_depth_m", {"dry"}), 0);
  EXPECT_TRUE(std::isnan(Last("water_level_m", {"dry"})));
  EXPECT_THAT(Simulate(DamBreak(), probes, flags).output,
              AllOf(::testing::ContainsRegex("probe lake +water_depth_m +2.000 at"),
                    ::testing::ContainsRegex("probe near +at 3"),
                    ::testing::ContainsRegex("probe dry +none"), HasSubstr("site-series.csv")));
}

TEST_F(SimulateSeries, ABodyFeelsItsBuoyancyAndAPinItsClothsWeight) {
  const json report = Report(R"(
terrain: {procedural: {kind: flat, size_m: 64}}
river: {cell_m: 2, edges: closed, initial_level_m: 5}
bodies:
  - {name: tank, position_m: [20, 20, 2.5], ignores: [river], parts: [{shape: {box: {size_m: [2, 2, 2]}}}]}
deformables:
  - name: banner
    position_m: [40, 40, 10]
    cloth: {grid: {width_m: 2, height_m: 1}, density_kgm2: 0.5}
    pins: [{name: rail, side: top}]
)",
                             "x,y,above_ground\n5,5,0\n", {"--seconds", "3", "--every", "1"});
  const double buoyancy_n = 1000 * kGravity * 8;
  EXPECT_NEAR(Last("force_z_n", {"body", "tank", "water"}), buoyancy_n, 0.01 * buoyancy_n);
  EXPECT_NEAR(Last("force_n", {"body", "tank", "total"}), buoyancy_n, 0.01 * buoyancy_n);
  // The pinned row's own weight is not passed on.
  EXPECT_NEAR(Last("force_z_n", {"pin", "rail", "banner"}), -kGravity, 0.1 * kGravity);
  const auto total = std::ranges::find_if(
      report["loads"], [](const json& load) { return load["source"] == "total"; });
  ASSERT_NE(total, report["loads"].end());
  EXPECT_NEAR((*total)["peaks"]["force_n"]["value"].get<double>(), buoyancy_n, 0.01 * buoyancy_n);
}

TEST_F(SimulateSeries, ALiquidLiftsSolidsAndCollidersWithNoProbes) {
  Report(R"(
terrain:
  procedural: {kind: flat, size_m: 64}
  solids: [{name: block, box: {size_m: [0.6, 0.6, 0.6]}, position_m: [31.3, 32, 0.7]}]
volumes:
  - name: pool
    position_m: [32, 32, 0]
    size_m: [2.8, 1.4, 2]
    cell_m: 0.1
    walls: tank
    liquid: {}
    emitters:
      - {kind: liquid, once: true, position_m: [0, 0, 0.7], shape: {box: {size_m: [2.8, 1.4, 1.4]}}}
      - {kind: collider, name: float, position_m: [0.7, 0, 0.7], shape: {box: {size_m: [0.6, 0.6, 0.6]}}}
)",
         "", {"--seconds", "0.5", "--every", "0.5"});
  // Each box is six cells wide.
  const double buoyancy_n = 1000 * kGravity * 0.216;
  EXPECT_NEAR(Last("force_z_n", {"solid", "block", "pool"}), buoyancy_n, 0.2 * buoyancy_n);
  EXPECT_NEAR(Last("force_z_n", {"collider", "float", "pool"}), buoyancy_n, 0.2 * buoyancy_n);
}

TEST_F(SimulateSeries, NamesStayText) {
  const json report =
      Report(kPlain,
             "\xEF\xBB\xBFName;X;Y;Above ground (m)\r\n\"Quay, "
             "\"\"low\"\"\";80;80;2,5\r\n=1+1;80;80;3\r\n007;80;80;4\r\n;80;80;5\r\n",
             {"--seconds", "1", "--every", "1", "--csv", "out/named.csv"});
  EXPECT_EQ(report["probes"][1]["name"], "=1+1");
  EXPECT_THAT(Read("out/named.csv"),
              AllOf(HasSubstr("\n0,probe,\"Quay, \"\"low\"\"\",80,80,2.5,"),
                    HasSubstr("\n0,probe,\"'=1+1\","), HasSubstr("\n0,probe,\"007\","),
                    HasSubstr("\n0,probe,\"4\",")));
  EXPECT_FALSE(Has("site-series.csv"));
}

TEST_F(SimulateSeries, AGraphsCellsHaveRows) {
  const std::string graph = ReadFile(SourcePath("deploy/worlds/dungeon.yaml"));
  const Arguments flags = {"--seconds", "1", "--every", "1", "--csv", "site-series.csv"};
  ExpectRefusal(graph, "cell\nflue\nnowhere\n", flags, "probes.csv: line 3: ");
  ExpectRefusal(graph, "", {"--export", "out"}, "this world is a graph");
  const json probe = Report(graph, "cell\nflue\n", flags)["probes"][0];
  EXPECT_EQ(Last("cell", {"flue"}), probe["cell"].get<double>());
  EXPECT_NEAR(Last("wind_speed_mps", {"flue"}), probe["wind"]["speed_mps"].get<double>(), 1e-5);
}

TEST_F(SimulateSeries, AProbeOutsideIsRefusedBeforeTheBakeWithItsLine) {
  folder.Write("site-series.csv", "an earlier run");
  ExpectRefusal(kPlain, "Masts\nx,y,above_ground\n1,1,1\n\n161,1,1\n", {"--every", "1"},
                "leeward-server: probes.csv: line 5: the probe at (161, 1) is outside the world");
  ExpectRefusal(kPlain, "x,y,above_ground\n1,1,900\n", {}, "line 2: above_ground is 900");
  ExpectRefusal(DamBreak(), "x,y,above_ground\n1,-1,0\n", {}, "line 2: the probe at (1, -1)");
  EXPECT_EQ(Read("site-series.csv"), "an earlier run");

  const json sea =
      Report("terrain: {procedural: {kind: island, size_m: 512}}\nocean: {resolution: 64}",
             "x,y,above_ground\n-900,0,0\n", {"--seconds", "0"});
  EXPECT_EQ(sea["probes"][0]["water"]["kind"], "sea");
}

TEST_F(SimulateSeries, BadFlagsAreRefusedBeforeTheBake) {
  for (const char* every : {"0", "-1", "nan", "1e99", "soon"})
    ExpectRefusal(kPlain, kMast, {"--every", every}, "is not a number from 0.001");
  ExpectRefusal(kPlain, kMast, {"--every", "0.01"}, "the world ticks every 0.05 s");
  ExpectRefusal(kPlain, kMast, {"--every", "60"}, "the run lasts only 10 s");
  ExpectRefusal(kPlain, "", {"--every", "1"}, "give --probes");
  ExpectRefusal(kPlain, kMast, {"--csv", "a.csv"}, "--csv requires --every");
  ExpectRefusal(kPlain, kMast, {"--every", "1", "--csv", "."}, "it is a folder");
  ExpectRefusal(kPlain, kMast, {"--every", "1", "--csv", "./probes.csv"},
                "also the file of --probes");
  ExpectRefusal(kPlain, kMast, {"--every", "1", "--csv", "site.yaml/a.csv"},
                "--csv site.yaml/a.csv cannot");
  ExpectRefusal(kPlain, kMast, {"--save", "site.yaml/a"}, "--save site.yaml/a cannot");
  ExpectRefusal(kPlain, kMast, {"--export", "site.yaml"}, "--export site.yaml cannot");
}

}  // namespace
}  // namespace leeward::testing
