// World files and probe files.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include "input/world_file.h"
#include "server/assets/probe_file.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Field;
using Cases = std::vector<std::pair<std::string, std::string>>;

constexpr char kButte[] = R"(name: butte
terrain:
  file: big_butte.tif     # or procedural: {seed: 7, size_m: 4096}
  # sea_level_m: 0 makes the sea the wind's floor.
wind:
  cell_m: 60              # at the ground
  ceiling_m: 1500
  roughness_m: 0.03
  inflow: {speed_mps: 10, from_deg: 270}   # 270 blows from the west
)";
constexpr char kButteProto[] = R"(name: "butte" terrain { file: "big_butte.tif" }
    wind { cell_m: 60 ceiling_m: 1500 roughness_m: 0.03 inflow { speed_mps: 10 from_deg: 270 } })";

void ExpectWorld(const std::string& yaml, const std::string& text_proto) {
  v1::World expected;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(text_proto, &expected));
  const absl::StatusOr<v1::World> world = ParseWorld(yaml, "test.yaml");
  ASSERT_OK(world) << yaml;
  EXPECT_EQ(world->DebugString(), expected.DebugString()) << yaml;
}

std::string Widen(const std::string& ascii, size_t bytes, bool big_endian) {
  std::string wide(ascii.size() * bytes, '\0');
  for (size_t i = 0; i < ascii.size(); ++i)
    wide[i * bytes + (big_endian ? bytes - 1 : 0)] = ascii[i];
  return wide;
}

// The text itself, and then as editors and spreadsheets save it.
std::vector<std::string> SavedForms(const std::string& text) {
  const std::string crlf = absl::StrReplaceAll(text, {{"\n", "\r\n"}});
  return {text,
          "\uFEFF" + crlf,
          absl::StrReplaceAll(text, {{"\n", "\r"}}),
          "\n" + absl::StrReplaceAll(text, {{"\n", " \t\n\n"}}),
          absl::StrReplaceAll(text, {{" ", "\u00A0"}}),
          text.substr(0, text.size() - 1),
          "# caf\xe9, in Windows-1252\n" + text,
          "\xff\xfe" + Widen(crlf, 2, false),
          "\xfe\xff" + Widen(text, 2, true),
          Widen(text, 2, false),
          std::string("\xff\xfe\0\0", 4) + Widen(text, 4, false)};
}

TEST(WorldFile, LoadsAsPeopleSaveIt) {
  for (const std::string& saved : SavedForms(kButte)) ExpectWorld(saved, kButteProto);
  ExpectWorld(absl::StrReplaceAll(kButte, {{"wind:", "Wind:"}, {"cell_m", "CELL_M"}}), kButteProto);
  ExpectWorld(std::string("---\n") + kButte + "...\n", kButteProto);
  ExpectWorld("{\n\t\"tickHz\": \"30\",\n\t\"wind\": null\n}", "tick_hz: 30 wind {}");
}

TEST(WorldFile, TakesShortForms) {
  ExpectWorld(R"(
version: 1
terrain: {procedural: {kind: Hills, seed: 4294967295}, spacing_m: 8, origin_m: [1, -2]}
wind:
  spin_up: No
  emitters:
    - &fan {kind: VORTEX, position_m: [1, 2, 3], direction: [4, 5], shape: {sphere: {radius_m: 6}}}
    - {<<: *fan, kind: EMITTER_KIND_DRAIN, position_m: {y: 7}}
)",
              R"(version: 1
  terrain { procedural { kind: KIND_HILLS seed: 4294967295 } spacing_m: 8 origin_m: [1, -2] }
  wind { spin_up: false
    emitters { kind: EMITTER_KIND_VORTEX position_m { x: 1 y: 2 z: 3 } direction { x: 4 y: 5 }
               shape { sphere { radius_m: 6 } } }
    emitters { kind: EMITTER_KIND_DRAIN position_m { y: 7 } direction { x: 4 y: 5 }
               shape { sphere { radius_m: 6 } } } })");
}

TEST(WorldFile, AnUnknownKeyNamesItsLineAndTheNearestKey) {
  for (const auto& [key, nearest] : Cases{{"celing_m", "ceiling_m"},
                                          {"cell", "cell_m"},
                                          {"max_wind_kmh", "max_wind_mps"},
                                          {"emiter", "emitters"}}) {
    EXPECT_THAT(ParseWorld("name: a\r\n\r\nwind:\r\n  " + key + ": 1", "test.yaml"),
                FailsWith(absl::StrCat("test.yaml: line 4: unknown key '", key,
                                       "' in wind; the nearest known key is '", nearest, "'")));
  }
}

TEST(WorldFile, RefusalsNameTheirCause) {
  for (const auto& [yaml, message] :
       Cases{{"seed: 1\nSeed: 2", "line 2: seed is given twice"},
             {"terrain: {file: a, procedural: {}}", "terrain.procedural cannot go with file"},
             {"tick_hz: .nan", "tick_hz is '.nan'; write a finite number"},
             {"tick_hz: NaN", "finite"},
             {"tick_hz: -inf", "finite"},
             {"tick_hz: 1e999", "finite"},
             {"wind: {cell_m: 60 m}", "wind.cell_m is '60 m'"},
             {"tick_hz: [1]", "tick_hz is a list"},
             {"name: a\ntick_hz:\nseed: 1", "line 2: tick_hz has no value"},
             {"seed: -1", "from 0 to 4294967295"},
             {"seed: 1.5", "whole number"},
             {"name: {a: b}", "name is a map"},
             {R"(name: "a\0")", "control characters"},
             {R"(name: "a\N")", "control characters"},
             {"wind: {spin_up: 2}", "true or false"},
             {"wind: 5", "with keys from cell_m, ceiling_m"},
             {"wind: {emitters: [{}, {kind: fan}]}",
              "emitters[1].kind is 'fan'; write one of directional"},
             {"wind: {emitters: {position_m: [1]}}", "write [x, y, z]"},
             {"version: 2\nnew_key: 1", "version is 2"},
             {"wind:\n\tcell_m: 1", "line 2: YAML cannot be indented with tabs"},
             {"name: a\nwind: {cell_m: 1", "line 2: this is not valid YAML"},
             {"name: a\n---\nname: b", "line 3: a second document"},
             {"&self {<<: *self}", "at most 16 deep"},
             {std::string(5000, '['), "nested too deeply"},
             {std::string("\x89PNG\0\0\0\r", 8), "not text"},
             {std::string(2 << 20, ' '), "2.0 MiB, and the limit is 1.0 MiB"}}) {
    EXPECT_THAT(ParseWorld(yaml, "test.yaml"), FailsWith(message));
  }
}

TEST(WorldFile, RefusesAliasBombs) {
  std::string repeated = "wind: {emitters: [&a {name: " + std::string(100'000, 'x') + "}";
  for (int i = 0; i < 1000; ++i) repeated += ", *a";
  EXPECT_THAT(ParseWorld(repeated + "]}", "test.yaml"), FailsWith("aliases"));
  std::string nested = "<<: [&a {}";
  for (char name = 'b'; name < 'p'; ++name) {
    nested += absl::StrReplaceAll(", &N {<<: [*P, *P, *P, *P, *P, *P, *P, *P]}",
                                  {{"N", std::string(1, name)}, {"P", std::string(1, name - 1)}});
  }
  EXPECT_THAT(ParseWorld(nested + "]", "test.yaml"), FailsWith("aliases"));
}

TEST(WorldFile, PathsAndTheNameFollowTheFile) {
  const ScratchFolder folder;
  const std::filesystem::path map = folder.Write("worlds/maps/hill.tif", "");
  for (const std::string& written :
       {std::string("maps/hill.tif"), std::string("Maps\\HILL.TIF"), map.string()}) {
    const auto world =
        ReadWorldFile(folder.Write("worlds/my hill.YAML", "terrain:\n  file: " + written));
    ASSERT_OK(world);
    EXPECT_EQ(world->terrain().file(), map);
    EXPECT_EQ(world->name(), "my-hill");
  }
  EXPECT_THAT(ReadWorldFile(folder.path() / "none.yaml"), FailsWith("none.yaml: no such file"));
  EXPECT_THAT(ReadWorldFile(folder.Write("big.yaml", std::string(3 << 20, ' '))),
              FailsWith("3.0 MiB"));
}

TEST(ProbeFile, LoadsAsPeopleSaveIt) {
  std::vector<std::string> forms = SavedForms("x, y, above_ground\n1200.5,-4,10\n7,8,0\n");
  forms.insert(
      forms.end(),
      {"sep=;\nX;Y;Above Ground\n1200,5;-4;10\n;;\n7;8;0;\n",
       "Masts, 2024\n\nabove_ground_m\tname\ty (m)\tx\n10\tA\t\u22124\t1 200.5\n0\t\t8\t7\n",
       "\"x\",\"y\",\"above_ground\"\n\"1,200.5\",\"-4\",\"1e1\"\n# one, more\n+7,8,0",
       "x;y;above_ground\nm;m;[m]\n1.200,5;-4;10,000\n7;8;0\n",
       "```csv\nx,y,above_ground\n1200.5,-4,10\n7,8,0\n```\n",
       "  x   y  above_ground\n1200.5  -4  10\n  7   8   0\n",
       "mast,x,y,above_ground\n#1,1200.5,-4,10\n\"#2, \"\"low\"\"\",7,8,0\n"});
  const ScratchFolder folder;
  for (const std::string& form : forms) {
    const auto probes = ReadProbeFile(folder.Write("probes.csv", form));
    ASSERT_OK(probes) << form;
    EXPECT_THAT(*probes, ElementsAre(Field(&ProbeLine::place_m, Vec3d{1200.5, -4, 10}),
                                     Field(&ProbeLine::place_m, Vec3d{7, 8, 0})))
        << form;
  }
}

TEST(ProbeFile, KeepsNamesAndLines) {
  const auto probes = ParseProbes(
      "Masts\nid,Name,x,y,above_ground\n1,\"Quay, \"\"low\"\"\",1,2,3\n\n2,6\" "
      "pipe,4,5,6\n3,,7,8,9\n",
      "p.csv");
  ASSERT_OK(probes);
  const auto is = [](int line, const char* name) {
    return AllOf(Field(&ProbeLine::line, line), Field(&ProbeLine::name, name));
  };
  EXPECT_THAT(*probes, ElementsAre(is(3, "Quay, \"low\""), is(5, "6\" pipe"), is(6, "")));
}

TEST(ProbeFile, AQuotedValueMayHaveSeveralLines) {
  const auto probes =
      ParseProbes("name,x,y,above_ground\n\"west\n\n# mast\",100,200,10\n# \"\nb,1,2,3\n", "p.csv");
  ASSERT_OK(probes);
  EXPECT_THAT(*probes, ElementsAre(AllOf(Field(&ProbeLine::name, "west\n\n# mast"),
                                         Field(&ProbeLine::place_m, Vec3d{100, 200, 10})),
                                   Field(&ProbeLine::line, 6)));
}

TEST(ProbeFile, RefusalsNameTheirCause) {
  for (const auto& [rows, message] : Cases{{"", "there are no probes"},
                                           {"1,2,3\n4,nan,6", "line 3: y is 'nan'"},
                                           {"1,2", "above_ground is ''"},
                                           {"1,2,\"3\n4,5,6", "line 2: a quote is not closed"},
                                           {"1,2,\"3\n4\"", "line 2: above_ground is '3?4'"},
                                           {"1,2,-3", "above_ground is -3"},
                                           {"#DIV/0!,2,3\n4,5,6", "line 2: x is '#DIV/0!'"},
                                           {"1,5,2,3", "4 values under 3 columns"},
                                           {"\"1,234\",2,3", "decimals or thousands"},
                                           {"1.5,\"2,5\",3", "y is '2,5'"}}) {
    EXPECT_THAT(ParseProbes("x,y,above_ground\n" + rows, "p.csv"),
                AllOf(FailsWith("p.csv: "), FailsWith(message)));
  }
  for (const char* text : {"", "1,2,3", "x,y,z\n1,2,3", "x,x,y,above_ground\n1,2,3,4"}) {
    EXPECT_THAT(ParseProbes(text, "p.csv"), FailsWith("start with 'x,y,above_ground'"));
  }
}

TEST(WorldFile, ReadsPortalsDetailAndGraphs) {
  ExpectWorld(R"(
streaming: {gameplay_level: -2}
wind:
  detail:
  portals: {from: {position_m: [1, 2], facing: [0, 1, 0]}, size_m: 4}
  emitters: [{kind: collider, cell: 0, detail_priority: -1}]
  graph:
    cells: [{name: 7, volume_m3: 8, outside: yes}]
    connections: [{from: 3, to: hall, rotation_deg: [0, 0, 90]}]
)",
              R"(streaming { gameplay_level: -2 }
    wind { detail {} portals { from { position_m { x: 1 y: 2 } facing { y: 1 } } size_m: 4 }
           emitters { kind: EMITTER_KIND_COLLIDER cell: 0 detail_priority: -1 }
           graph { cells { name: "7" volume_m3: 8 outside: true }
                   connections { from: "3" to: "hall" rotation_deg { z: 90 } } } })");
}

TEST(ProbeFile, ReadsAGraphsCells) {
  const ScratchFolder folder;
  const auto read = [&](const char* text) {
    return ReadCellProbeFile(folder.Write("p.csv", text));
  };
  const auto cell = [](const char* name) { return Field(&ProbeLine::cell, name); };
  EXPECT_THAT(read("Cell\r\nm\r\n\r\ngreat hall\r\n3\r\n").value(),
              ElementsAre(cell("m"), cell("great hall"), cell("3")));
  EXPECT_THAT(read("note;cell\ndraughty;vault\n").value(), ElementsAre(cell("vault")));
  EXPECT_THAT(read("note,cell\ndraughty,\n"), FailsWith("line 2: cell is empty"));
  EXPECT_THAT(read("x,y,above_ground\n1,2,3\n"), FailsWith("column 'cell'"));
}

}  // namespace
}  // namespace leeward::testing
