// The scene under real layers: owners, limits, lifetimes, riders and checkpoints.
#include <absl/strings/str_format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/scenes/water_world.h"
#include "tests/support/status.h"
#include "tests/support/vectors.h"

namespace leeward::testing {
namespace {

constexpr char kEverything[] = R"(
terrain: {procedural: {kind: flat, size_m: 64}}
wind: {cell_m: 16, ceiling_m: 64, spin_up: false}
river: {cell_m: 4, edges: closed, initial_level_m: 2}
ripples: {}
volume_limits: {}
deformable_limits: {}
)";

std::string Ball(const std::string& name, const std::string& more = "") {
  return absl::StrFormat(
      "commands {set_body {name: '%s' position_m {x: 20 y: 20 z: 2} parts {shape {sphere "
      "{radius_m: 1}}} %s}}",
      name, more);
}
std::string Fan(const std::string& name, const std::string& more = "") {
  return absl::StrFormat(
      "commands {create_emitter {name: '%s' kind: EMITTER_KIND_DIRECTIONAL position_m {x: 3 z: 5} "
      "speed_mps: 5 %s}}",
      name, more);
}
std::string Hull(const std::string& name, const std::string& more = "") {
  return absl::StrFormat(
      "commands {set_water_emitter {name: '%s' kind: WATER_EMITTER_KIND_HULL position_m {x: 3} "
      "%s}}",
      name, more);
}
std::string InVolumes(const std::string& name, const std::string& more = "kind: KIND_COLLIDER") {
  return absl::StrFormat(
      "commands {set_volume_emitter {name: '%s' position_m {x: 3 z: 5} shape {sphere {radius_m: "
      "1}} %s}}",
      name, more);
}

class SceneTest : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_OK(world.Load(kEverything)); }
  Scene& scene() { return *world.simulation().parts().scene; }

  WetWorld world;
};

TEST_F(SceneTest, AnOwnersLimitCountsAllItsThingsTogether) {
  const Sender ann{"ann", 4};
  ASSERT_OK(world.Apply(Ball("a") + Fan("a") + Hull("a") + InVolumes("a"), ann));
  for (const std::string& more : {Ball("b"), Fan("b"), Hull("b"), InVolumes("b")}) {
    EXPECT_THAT(world.Apply(more, ann), FailsWith("limit of 4 emitters and bodies for one owner"));
  }
  EXPECT_OK(world.Apply(Ball("a") + "commands {remove_emitter {name: 'a'}}" + Hull("b"), ann));
  EXPECT_OK(world.Apply(Ball("b"), {"bob", 4}));
}

TEST_F(SceneTest, AMeshIsOnePartToItsOwnerAndAllItsBoxesToTheWorld) {
  std::string boxes;
  for (int box = 0; box < kMostBoxesInMesh; ++box) boxes += "boxes_m: [0, 0, 0, 1, 1, 1] ";
  const auto fleet = [&](const Sender& sender, int meshes) {
    std::string parts;
    for (int mesh = 0; mesh < meshes; ++mesh) parts += "parts {mesh {} " + boxes + "}";
    int count = 0;
    while (world
               .Apply(absl::StrFormat(
                          "commands {set_body {name: '%d' position_m {z: 9} ignores: 'wind' %s}}",
                          count, parts),
                      sender)
               .ok())
      ++count;
    return count;
  };
  // An eighth of the players' 24,576 boxes.
  EXPECT_EQ(fleet({.owner = "player", .player = true}, 4), 3072 / (4 * 24));
  EXPECT_EQ(fleet({"ann"}, 1), 64);
  EXPECT_EQ(fleet({"bob"}, 8), 256 / 8);
}

TEST_F(SceneTest, SaysWhyABodyCannotBeMovedOrRemoved) {
  ASSERT_OK(world.Load(
      std::string(kEverything) +
      "bodies: [{name: buoy, position_m: [9, 9, 2], parts: [{shape: {sphere: {radius_m: 1}}}]}]"));
  const std::string move = "commands {set_body {name: 'buoy' position_m {x: 5}}}";
  EXPECT_OK(world.Apply(move));
  EXPECT_THAT(world.Apply(move, {.owner = "ann", .player = true}), FailsWith("the role authority"));
  EXPECT_THAT(world.Apply("commands {set_body {name: 'ghost' position_m {}}}"),
              FailsWith("there is no body \"ghost\""));
  v1::Command command;
  command.mutable_remove_body()->set_name("buoy");
  const v1::Command* const one = &command;
  EXPECT_THAT(ApplyCommands(scene(), world.simulation().parts().layers, {"ann"}, {&one, 1}).value(),
              ::testing::ElementsAre(::testing::HasSubstr("is the world file's, and stays")));
  EXPECT_EQ(world.Look().bodies_size(), 1);
}

TEST_F(SceneTest, TwentyGreedyPlayersLeaveRoomForAnother) {
  const auto each_kind = {
      +[](const std::string& name) { return InVolumes(name); },
      +[](const std::string& name) { return InVolumes(name, "kind: KIND_DRAIN"); },
      +[](const std::string& name) { return Hull(name, "radius_m: 10 length_m: 30"); }};
  for (const auto make : each_kind) {
    ASSERT_OK(world.Load(kEverything));
    for (int player = 0; player < 20; ++player) {
      const Sender greedy{.owner = std::to_string(player), .player = true};
      int count = 0;
      while (world.Apply(make(std::to_string(count)), greedy).ok()) ++count;
      EXPECT_GT(count, 0);
    }
    EXPECT_OK(world.Apply(make("mine"), {.owner = "late", .player = true}));
  }
}

TEST_F(SceneTest, PlayersLeaveTheLastQuarterToAuthorities) {
  int players = 0;
  while (world
             .Apply(InVolumes("a", "kind: KIND_DRAIN"),
                    {.owner = std::to_string(players), .player = true})
             .ok())
    ++players;
  EXPECT_EQ(players, 96);
  EXPECT_OK(world.Apply(InVolumes("a", "kind: KIND_DRAIN"), {"host"}));
}

TEST_F(SceneTest, RemovingWhatIsMissingGivesANoticeEverywhere) {
  for (const char* what :
       {"body", "emitter", "water_emitter", "volume_emitter", "volume", "deformable"}) {
    v1::Command command;
    command.GetReflection()->MutableMessage(
        &command, v1::Command::descriptor()->FindFieldByName(std::string("remove_") + what));
    const v1::Command* const one = &command;
    EXPECT_THAT(
        ApplyCommands(scene(), world.simulation().parts().layers, {"ann"}, {&one, 1}).value(),
        ::testing::ElementsAre(::testing::StartsWith("there was no ")))
        << what;
  }
}

TEST_F(SceneTest, ABadBodyIsRefusedWithItsCauseAndItsBatchChangesNothing) {
  std::string many;
  for (int part = 0; part < 32; ++part) many += "parts {rotor {radius_m: 1}}";
  const std::string before = world.Save().Hash();
  const std::pair<std::string, const char*> cases[] = {
      {"commands {set_body {name: 'a' position_m {}}}", "parts is empty"},
      {Ball("a", "orientation {}"), "orientation is (0, 0, 0, 0)"},
      {Ball("a", "parts {orientation {w: nan} foil {area_m2: 1}}"), "parts[1].orientation is (nan"},
      {Ball("a", many), "parts has 33, over the limit of 32"},
      {Ball("a", "parts {}"), "parts[1].form is unset"},
      {Ball("a", "parts {mesh {}}"), "parts[1].mesh has no file"},
      {Ball("a", "parts {shape {cone {radius_m: 1}}}"), "parts[1].shape.cone.length_m is 0"},
      {Ball("a", "parts {foil {area_m2: 1 curve {angle_deg: 9} curve {angle_deg: 9}}}"),
       "next angle_deg is 9"},
      {Ball("a", "parts {shape {sphere {radius_m: 400}}}"), "cells of the"},
      {Ball("a", "velocity_mps {x: inf}"), "velocity_mps"},
      {Ball("a", "mass_kg: -1"), "mass_kg is -1"},
      {Ball("a", "ignores: 'sea'"), "of: wind, river"},
      {Ball(""), "give a lasting body a name"},
      {Fan("a", "body: 'none'"), "body is \"none\""},
      {Hull("a", "body: 'none'"), "body is \"none\""},
      {InVolumes("a", "kind: KIND_DRAIN body: 'none'"), "body is \"none\""},
      {Fan("a", "body: 'good' above_ground: true"), "above_ground cannot go with body"}};
  for (const auto& [bad, cause] : cases)
    EXPECT_THAT(world.Apply(Ball("good") + bad), FailsWith(cause));
  EXPECT_EQ(world.Save().Hash(), before);
  ASSERT_OK(world.Apply(Ball("hers"), {"ann"}));
  EXPECT_THAT(world.Apply(Fan("a", "body: 'hers'"), {"bob"}), FailsWith("body is \"hers\""));
}

TEST_F(SceneTest, EmittersRideOnABodyAndEndWithIt) {
  // It faces north, and turns a quarter more in the second.
  ASSERT_OK(
      world.Apply(Ball("boat",
                       "orientation {w: 1 z: 1} velocity_mps {x: 4} spin_radps {z: 1.57079633} "
                       "lifetime_s: 1.02") +
                  Fan("a", "body: 'boat'") + Hull("a", "body: 'boat'") +
                  InVolumes("a", "kind: KIND_GAS smoke: 1 velocity_mps {x: 2} body: 'boat'")));
  ASSERT_OK(world.Run(1));
  const Influences& felt = scene().influences();
  const Vec3d carried_mps{4, -3 * 1.5708, 0};
  EXPECT_THAT(felt.wind_emitters.at(0).position_m, IsNear(Vec3d{21, 20, 7}, 1e-4));
  EXPECT_THAT(felt.wind_emitters.at(0).direction, IsNear(Vec3d{-1, 0, 0}, 1e-4));
  EXPECT_THAT(felt.water_emitters.at(0).velocity_mps, IsNear(carried_mps, 1e-3));
  EXPECT_THAT(felt.volume_emitters.at(0).velocity, IsNear(carried_mps - Vec3d{2, 0, 0}, 1e-3));
  ASSERT_OK(world.Run(0.5));
  EXPECT_THAT(scene().things(), ::testing::IsEmpty());
}

TEST_F(SceneTest, NothingEndsBeforeItsLayerHasFeltIt) {
  ASSERT_OK(world.Run(0.3));
  const double before_m3 = world.layer("river").Audit().current;
  ASSERT_OK(
      world.Apply("commands {set_water_emitter {kind: WATER_EMITTER_KIND_POUR position_m {x: 9 y: "
                  "9} volume_m3: 7}}"
                  "commands {set_water_emitter {name: 'a' kind: WATER_EMITTER_KIND_SOURCE "
                  "position_m {x: 9 y: 9} discharge_m3ps: 4 lifetime_s: 0.001}}"));
  // That of the step that takes them. The pour shortens later ones.
  const int64_t steps = world.layer("river").stats().steps;
  while (world.layer("river").Audit().current == before_m3 && world.time_s() < 2)
    ASSERT_OK(world.Run(0.05));
  ASSERT_LE(world.layer("river").stats().steps, steps + 2);
  const double step_s = world.layer("river").stats().step_s;
  ASSERT_GT(step_s, 0.2);
  ASSERT_OK(world.Run(1));
  EXPECT_NEAR(world.layer("river").Audit().current - before_m3, 7 + 4 * step_s, 0.02);
}

TEST_F(SceneTest, ABriefDrainOrColliderMovesTheAirWhicheverStepItMeets) {
  for (const std::string kind : {"DRAIN speed_mps: 9", "COLLIDER velocity_mps {x: 9}"}) {
    for (const double wait_s : {1.0, 1.4}) {
      ASSERT_OK(
          world.Load("terrain: {procedural: {kind: flat, size_m: 640}}\n"
                     "wind: {cell_m: 64, inflow: {speed_mps: 0}}"));
      ASSERT_OK(world.Run(wait_s));
      ASSERT_OK(world.Apply(
          "commands {create_emitter {name: 'a' lifetime_s: 0.1 position_m {x: 288 y: 288 z: 160} "
          "shape {sphere {radius_m: 90}} kind: EMITTER_KIND_" +
          kind + "}}"));
      ASSERT_OK(world.Run(2));
      EXPECT_GT(std::abs(world.Look({352, 288, 160}).samples(0).wind().velocity_mps().x()), 0.1)
          << kind << wait_s;
    }
  }
}

TEST_F(SceneTest, ACheckpointGoesOnToTheSameBitsAndFollowsTheDescriptionsBodies) {
  const std::string gate =
      "bodies: [{name: gate, position_m: [40, 32, 2], orientation: [1, 0, 0, 0.01], parts: "
      "[{shape: {box: {size_m: [1, 70, 4]}}}]}]";
  ASSERT_OK(world.Load(kEverything + gate));
  ASSERT_OK(world.Apply(
      Ball("boat",
           "orientation {w: 3 x: 1} velocity_mps {y: 4} spin_radps {z: 1} parts {position_m {z: 5} "
           "foil {area_m2: 9}}") +
      Fan("a", "body: 'boat'") + InVolumes("a") +
      "commands {set_body {name: 'gate' position_m {x: 30 y: 32 z: 2} velocity_mps {x: 0.5}}}"));
  ASSERT_OK(world.Run(0.35));
  ASSERT_OK(
      world.Apply("commands {create_emitter {kind: EMITTER_KIND_BLAST position_m {x: 9 y: 9 z: 3} "
                  "speed_mps: 30}}"));
  ASSERT_OK(world.Run(0.05));
  const Snapshot saved = world.Save();
  WetWorld resumed;
  ASSERT_OK(resumed.Load(kEverything + gate, world.time_s(), &saved));
  ASSERT_OK(world.Run(1));
  ASSERT_OK(resumed.Run(1));
  EXPECT_EQ(resumed.Save().Hash(), world.Save().Hash());
  EXPECT_NEAR(resumed.Look().bodies(0).body().position_m().x(), 30.7, 1e-6);

  ASSERT_OK(resumed.Load(kEverything + std::string(gate).replace(gate.find("40"), 2, "50"),
                         world.time_s(), &saved));
  EXPECT_EQ(resumed.Look().bodies_size(), 2);
  EXPECT_EQ(resumed.Look().bodies(0).body().position_m().x(), 50);
}

}  // namespace
}  // namespace leeward::testing
