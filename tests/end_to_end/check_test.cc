// `leeward-server check`.
#include <absl/strings/str_cat.h>

#include "tests/end_to_end/simulate_fixture.h"

namespace leeward::testing {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Check : public SimulateTest {
 protected:
  Check() {
    std::string island = "ncols 40\nnrows 40\ncellsize 10\n";
    for (int i = 0; i < 1600; ++i)
      absl::StrAppend(&island, std::max(12 - std::abs(i % 40 - 20) - std::abs(i / 40 - 20), 0),
                      " ");
    folder.Write("island.asc", island);
    folder.Write("cover.asc", "ncols 2\nnrows 2\ncellsize 200\n10 30 30 30");
    folder.Write("shed.obj",
                 "v 0 0 0\nv 4 0 0\nv 4 0 3\nv 0 0 3\nv 0 1 3\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
                 "f 1/1 2/2 3/3 4/4\nf 3 5 4\n");
  }

  ProcessResult Run(const std::string& world, Arguments flags = {}) const {
    folder.Write("site.yaml", world);
    flags.insert(flags.begin(),
                 {"/usr/bin/env", "-C", folder.path(), BuildPath("bin/leeward-server"), "check",
                  "site.yaml", "--device", "cpu", "--cache", "cache"});
    return RunProcess(flags);
  }

  static constexpr char kIsland[] = R"(
terrain:
  file: island.asc
  sea_level_m: 0
  cover: {file: cover.asc}
  solids: [{name: shed, mesh: shed.obj, position_m: [200, 200, 0], above_ground: true, scale: 2}]
wind: {cell_m: 10, spin_up: false}
ocean: {resolution: 64}
wetness: {surfaces: [{name: wall, mesh: shed.obj, position_m: [100, 100, 1], resolution: 16}]}
)";
};

TEST_F(Check, SaysWhatASimulationWillFindAndBakesNothing) {
  const ProcessResult result = Run(kIsland, {"--json", "--draw", "map.png"});
  ASSERT_EQ(result.exit_code, 0) << result.errors;
  EXPECT_FALSE(Has("cache"));
  EXPECT_EQ(Read("map.png").substr(1, 3), "PNG");
  const json checked = json::parse(result.output);
  EXPECT_THAT(checked["terrain"]["read_as"].get<std::string>(), HasSubstr("ASCII"));
  EXPECT_EQ(checked["terrain"]["cover"][0], json({{"name", "trees"}, {"share", 0.25}}));
  EXPECT_THAT(checked["meshes"][0]["high_m"].get<std::vector<double>>(), ElementsAre(208, 202, 17));
  EXPECT_THAT(checked["meshes"][1]["high_m"].get<std::vector<double>>(), ElementsAre(104, 101, 4));
  EXPECT_GT(checked["wind"]["cores"], 0);

  const json run = Report(kIsland, "x,y,above_ground\n20,20,1\n", {"--seconds", "0.1"});
  EXPECT_EQ(run["probes"][0]["water"]["kind"], "sea");
  for (const auto& [key, value] : run["terrain"].items())
    EXPECT_EQ(checked["terrain"][key], value) << key;
  EXPECT_THAT(checked["warnings"].get<Arguments>(),
              AllOf(::testing::UnorderedElementsAreArray(run["warnings"].get<Arguments>()),
                    Contains(HasSubstr("1 of its 3 triangles have no UVs")),
                    Contains(HasSubstr("smaller than the wind's cells"))));
  const double cells = run["layers"]["wind"]["cells"];
  EXPECT_NEAR(checked["wind"]["cells"], cells, 0.15 * cells);
  EXPECT_THAT(Run(kIsland).output, AllOf(HasSubstr("400 x 400 m"), HasSubstr("8 x 2 x 6 m"),
                                         HasSubstr("cores"), HasSubstr("warning: ")));
}

TEST_F(Check, RefusesWhatAServerWouldAndSparesItsInputs) {
  const std::string flat = "terrain: {procedural: {kind: flat, size_m: 4000}}\n";
  folder.Write("flat.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3");
  for (const auto& [world, flags, cause] :
       std::vector<std::tuple<std::string, Arguments, std::string>>{
           {flat + "wind: {cell_m: 2}", {"--max-memory-mb", "200"}, "--max-memory-mb"},
           {flat + "wind: {emitters: [{kind: vortex, position_m: [9000, 0, 0]}]}",
            {},
            "emitters[0]"},
           {flat +
                "deformables: [{name: a, position_m: [9, 9, 9], soft: {mesh: {file: flat.obj}}}]",
            {},
            "its mesh is flat"},
           {"terrain: {file: hill.png}", {"--draw", "./hill.png"}, "would replace terrain.file"},
           {flat, {"--draw", "site.yaml"}, "end its name with .png"},
           {flat, {"--draw", "absent/map.png"}, "cannot be written"}}) {
    folder.Write("hill.png", "precious");
    const ProcessResult result = Run(world, flags);
    EXPECT_EQ(result.exit_code, 1) << cause;
    EXPECT_THAT(result.errors, HasSubstr(cause));
    EXPECT_EQ(Read("hill.png"), "precious");
  }
}

TEST_F(Check, LoadsEveryExampleWorld) {
  int count = 0;
  for (const std::filesystem::path& file :
       std::filesystem::directory_iterator(SourcePath("deploy/worlds"))) {
    // That one names a file of the user's.
    if (file.extension() != ".yaml" || file.stem() == "heightmap") continue;
    const ProcessResult result =
        RunProcess({BuildPath("bin/leeward-server"), "check", file, "--device", "cpu"});
    EXPECT_EQ(result.exit_code, 0) << file << result.errors;
    ++count;
  }
  EXPECT_GT(count, 10);
}

}  // namespace
}  // namespace leeward::testing
