// `leeward bodies`, and the commands that set bodies and what rides on them, against a real server.
#include <fstream>

#include <gmock/gmock.h>

#include "tests/end_to_end/cli_fixture.h"

namespace leeward::testing {
namespace {

using Json = nlohmann::json;
using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pointwise;

constexpr char kLakeAndWind[] = R"(
terrain: {procedural: {kind: flat, size_m: 320}}
wind: {cell_m: 20, ceiling_m: 160, spin_up: false,
       inflow: {speed_mps: 5, from_deg: 270, gustiness: 0}}
river: {cell_m: 8, edges: closed, lakes: [{position_m: [10, 10], level_m: 6}]}
ripples: {}
bodies: [{name: buoy, position_m: [20, 20, 6], parts: [{shape: {sphere: {radius_m: 1}}}]}]
)";
constexpr char kTankAndCape[] = R"(
terrain: {procedural: {kind: flat, size_m: 256}}
volumes:
  - {name: tank, position_m: [30, 30, 0], size_m: [2, 2, 2], cell_m: 0.2, walls: tank, liquid: {},
     emitters: [{kind: liquid, once: true, position_m: [0, 0, 0.7], shape: {box: {size_m: [3, 3, 1.4]}}}]}
deformables:
  - {name: cape, position_m: [100, 100, 50], tear_n: 60, cloth: {grid: {width_m: 0.8, height_m: 1.2}},
     pins: [{name: neck, side: top}]}
)";

auto IsAbout(const std::vector<double>& wanted, double tolerance) {
  return ::testing::ResultOf([](const Json& json) { return json.get<std::vector<double>>(); },
                             Pointwise(DoubleNear(tolerance), wanted));
}

class CliBodies : public Cli {
 protected:
  explicit CliBodies(const char* world = kLakeAndWind) : Cli({}, world) {}

  // Null if there is none.
  Json BodyNamed(const std::string& name) const {
    const Json report = Report("bodies");
    for (const Json& body : report["bodies"]) {
      if (body["name"] == name) return body;
    }
    return {};
  }
};

TEST_F(CliBodies, ABodyIsListedWithItsLoadsMovedAndRemoved) {
  EXPECT_THAT(Text("worlds"), HasSubstr("`leeward bodies` lists them"));
  EXPECT_THAT(Text("bodies"), HasSubstr("buoy, of the world: at (20.00, 20.00, 6.00)"));
  Text("inject body --name crate --at 100,100,3 --box 2,1,1 --turn 0,0,90 --ignores river,ripples");
  Json crate = BodyNamed("crate");
  EXPECT_EQ(crate["owner"], "cli");
  EXPECT_THAT(crate["orientation"], IsAbout({std::sqrt(0.5), 0, 0, std::sqrt(0.5)}, 1e-6));
  EXPECT_NEAR(crate["submerged_m3"], 2, 1e-3);
  EXPECT_THAT(crate["load"]["water"]["force_n"], IsAbout({0, 0, 2000 * 9.81}, 20));
  EXPECT_THAT(crate["load"]["air"]["force_n"], IsAbout({0, 0, 0}, 0));

  Text("inject move-body --name crate --at 200,100,50 --orientation 0,0,0,2 --teleport");
  crate = BodyNamed("crate");
  EXPECT_THAT(crate["position_m"], IsAbout({200, 100, 50}, 0));
  EXPECT_THAT(crate["orientation"], IsAbout({0, 0, 0, 1}, 0));
  // 44 m over the lake the log law has 5.68 m/s, in which a box's 1 m² feels 19.8 N.
  EXPECT_NEAR(crate["load"]["air"]["force_n"][0], 19.8, 1);
  EXPECT_EQ(crate["load"]["total"], crate["load"]["air"]);

  EXPECT_THAT(Text("inject remove-body --name crate"), Not(HasSubstr("Notice")));
  EXPECT_TRUE(BodyNamed("crate").is_null());
  EXPECT_THAT(Text("inject remove-body --name crate"), HasSubstr("there was no body \"crate\""));

  for (const auto& [shape, volume_m3] :
       {std::pair("", 0.5236), {" --capsule 0.5,1", 1.309}, {" --cone 1,3", 3.1416}}) {
    Text(std::string("inject body --at 100,100,3") + shape);
    EXPECT_NEAR(BodyNamed("body")["submerged_m3"], volume_m3, 1e-3) << shape;
  }
}

TEST_F(CliBodies, OptionsWinOverADescription) {
  const std::string path = folder_.path() / "drone.json";
  std::ofstream(path) << R"({"name": "drone", "position_m": [50, 50, 40], "velocity_mps": [9, 0, 0],
    "parts": [{"rotor": {"radius_m": 1, "thrust_n": 70}, "orientation": [0, 1, 0, 0]}]})";
  Text("inject body --velocity 0,0,0 --file " + path);
  EXPECT_THAT(BodyNamed("drone")["position_m"], IsAbout({50, 50, 40}, 0));
  EXPECT_THAT(BodyNamed("drone")["load"]["total"]["force_n"], IsAbout({0, 0, -70}, 1e-3));
  Text(R"(inject body --name kite --ignores wind {"parts":[{"foil":{"area_m2":2}}]} --at 9,9,30)");
  EXPECT_FALSE(BodyNamed("kite").is_null());
}

TEST_F(CliBodies, EmittersRideOnABody) {
  Text("inject body --name truck --at 160,160,60 --turn 0,0,90 --ignores wind");
  Text("inject fan --body truck --radius 40");
  EXPECT_TRUE(WaitUntil([&] { return Northward("160,160,60") > 8; }));
  Text("inject wake --body truck --at 1,0,0");
  Text("inject hull --body truck");
  for (const std::string emitter : {"fan", "hull"})
    ExpectFailure("inject " + emitter + " --body ghost", 1, "ghost");
}

TEST_F(CliBodies, BadBodiesAreRefusedWithTheirCause) {
  const std::string body = "inject body --at 9,9,9 ";
  ExpectFailure("inject body", 2, "--at is required");
  ExpectFailure("inject hull --velocity 1,0", 2, "--at is required");
  ExpectFailure(body + "--radius 1 --mesh a.obj", 2, "excludes");
  ExpectFailure(body + "--radius 1 {}", 2, "excludes");
  ExpectFailure(body + "--capsule 1", 2, "RADIUS,LENGTH");
  ExpectFailure(body + "--ignores lava", 2, "lava");
  ExpectFailure(body + "{}", 2, "no parts");
  ExpectFailure(body + R"({"wheels":4})", 2, "wheels");
  ExpectFailure(body + "--file " + (folder_.path() / "absent").string(), 2, "cannot be read");
  ExpectFailure(body + "--orientation 0,0,0,0", 1, "no rotation");
  ExpectFailure(body + "--mesh absent.obj", 1, "--assets");
  ExpectFailure("inject move-body --name ghost --at 9,9,9", 1, "parts is empty");
  EXPECT_EQ(Report("bodies")["bodies"].size(), 1u);
}

TEST_F(CliBodies, NamesCannotSteerTheTerminal) {
  Text("inject body --at 9,9,9 --name a\x1b[2J --owner b\nc");
  EXPECT_THAT(Text("bodies"), HasSubstr(R"(a\u001b[2J, of b\u000ac: at)"));
  EXPECT_THAT(Text("inject remove-body --name \x1b[2J"), Not(HasSubstr("\x1b")));
  ExpectFailure("inject fan --body a\nb", 1, R"(a\u000ab)");
}

TEST_F(CliBodies, TheOtherCommandsWorkAmongBodies) {
  Text("inject body --at 160,160,6 --box 6,2,1 --spin 0,0,0.2");
  const std::string out = " --out " + (folder_.path() / "a").string();
  Text("plot --width 400" + out + ".png");
  Text("record --seconds 0.2" + out + ".lwrec");
  Text("export" + out + ".vtk --recording " + (folder_.path() / "a.lwrec").string());
  EXPECT_EQ(Report("load --clients 2 --seconds 1 --clustered --verifying 0.5")["errors"], 0);
}

class CliBodiesInATank : public CliBodies {
 protected:
  CliBodiesInATank() : CliBodies(kTankAndCape) {}
};

TEST_F(CliBodiesInATank, ABodyAndAColliderAreBothAmongTheVolumesLoads) {
  Text("inject body --at 29.55,30,0.6 --radius 0.3");
  Text("inject volume-collider --at 30.45,30,0.6 --radius 0.3 --teleport");
  const auto loads = [&] { return Report("volumes")["volumes"][0]["loads"]; };
  // Each displaces 1,109 N.
  EXPECT_TRUE(WaitUntil([&] {
    return std::ranges::count_if(loads(),
                                 [](const Json& load) { return load["force_n"][2] > 700; }) == 2;
  })) << loads();
  EXPECT_TRUE(WaitUntil([&] { return BodyNamed("body")["load"]["liquid"]["force_n"][2] > 700; }));
  for (const std::string name : {"body", "volume-collider"})
    EXPECT_THAT(Text("inject remove-body --name " + name), Not(HasSubstr("Notice")));
  EXPECT_TRUE(WaitUntil([&] { return loads().empty(); })) << loads();
}

TEST_F(CliBodiesInATank, AShortTeleportTearsNothing) {
  const int tick =
      Report("inject pin --name cape --pin neck --at 100.4,104.9,50 --teleport")["tick"];
  Json report;
  ASSERT_TRUE(WaitUntil([&] {
    report = Report("deformables");
    return report["tick"] > tick + 10;
  }));
  EXPECT_NEAR(report["deformables"][0]["low_m"][1], 104.9, 0.1);
  EXPECT_EQ(report["deformables"][0]["tears"], 0);
}

}  // namespace
}  // namespace leeward::testing
