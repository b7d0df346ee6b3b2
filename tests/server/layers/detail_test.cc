// Who gets a detail volume, and what it does to the wind.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "tests/server/layers/wind_world.h"
#include "tests/support/status.h"
#include "tests/support/vectors.h"

namespace leeward {
namespace {

using testing::IsNear;
using testing::WindWorld;

class Detail : public ::testing::Test {
 protected:
  static std::string Yaml(const std::string& wind, const std::string& solids = "") {
    return absl::StrCat("terrain: {procedural: {kind: flat, size_m: 256}, spacing_m: 32, solids: [",
                        solids, "]}\nwind: {cell_m: 32, spin_up: false, ", wind, "}");
  }

  void Ask(const std::string& owner, const std::string& name, double x, int priority = 0) {
    ASSERT_OK(world.Apply(
        absl::StrFormat(R"(commands {create_emitter {name: "%s" kind: EMITTER_KIND_DETAIL
        position_m {x: %g y: 100 z: 2} detail_priority: %d}})",
                        name, x, priority),
        owner));
  }

  // Of the volumes that run, once the rest have faded: the x of their first tiles, in metres.
  std::vector<int> Volumes() {
    world.Run(0.6);
    std::vector<int> starts;
    const auto boxes = world.layer->tiles().DetailBoxes();
    for (const TileBox& box : *boxes) starts.push_back(8 * box.first.x);
    std::ranges::sort(starts);
    return starts;
  }

  int Waiting() const {
    v1::LayerState state;
    world.layer->Report(state);
    return static_cast<int>(state.wind().detail_waiting());
  }

  WindWorld world;
};

constexpr char kFan[] = R"(commands {create_emitter {name: "fan" kind: EMITTER_KIND_DIRECTIONAL
    position_m {x: 96.5 y: 100.5 z: 4.5} speed_mps: 15 shape {sphere {radius_m: 0.5}} %s}})";

TEST_F(Detail, GoesByPriorityThenOneToEachOwnerThenByAge) {
  ASSERT_OK(world.Load(Yaml("detail: {max_volumes: 2}")));
  Ask("ann", "a", 32);
  Ask("ann", "b", 64);
  EXPECT_THAT(Volumes(), ::testing::ElementsAre(24, 56));
  Ask("bob", "a", 96);
  EXPECT_THAT(Volumes(), ::testing::ElementsAre(24, 88));
  Ask("al", "a", 128);
  EXPECT_THAT(Volumes(), ::testing::ElementsAre(24, 88));
  EXPECT_EQ(Waiting(), 2);
  Ask("game", "boss", 160, 5);
  EXPECT_THAT(Volumes(), ::testing::ElementsAre(24, 152));
}

TEST_F(Detail, IsSharedByThoseWhoStandTogetherAndPassedOn) {
  ASSERT_OK(world.Load(Yaml("detail: {max_volumes: 1}")));
  Ask("ann", "me", 32);
  world.Run(0.05);
  Ask("bob", "me", 30);
  EXPECT_THAT(Volumes(), ::testing::ElementsAre(24));
  EXPECT_EQ(Waiting(), 0);
  ASSERT_OK(world.Apply(R"(commands {remove_emitter {name: "me"}})", "ann"));
  EXPECT_THAT(Volumes(), ::testing::ElementsAre(24));
  Ask("bob", "me", 64);
  EXPECT_THAT(Volumes(), ::testing::ElementsAre(56));
  ASSERT_OK(world.Apply(R"(commands {remove_emitter {name: "me"}})", "bob"));
  EXPECT_THAT(Volumes(), ::testing::IsEmpty());
}

TEST_F(Detail, ResolvesAFanAndLeavesTheWorldAsItWouldBe) {
  WindWorld plain;
  ASSERT_OK(plain.Load(Yaml("inflow: {speed_mps: 0}")));
  ASSERT_OK(world.Load(Yaml("inflow: {speed_mps: 0}, detail: {}")));
  ASSERT_OK(plain.Apply(absl::StrFormat(kFan, "")));
  ASSERT_OK(world.Apply(absl::StrFormat(kFan, "detail: true")));
  plain.Run(2);
  world.Run(2);
  const double jet_mps = world.VelocityAboveGround({99.5, 100.5, 4.5}).x;
  RecordProperty("jet", absl::StrCat(jet_mps));
  EXPECT_GT(jet_mps, 4);
  EXPECT_LT(Length(world.VelocityAboveGround({99.5, 103.5, 4.5})), 0.15 * jet_mps);
  EXPECT_LT(Length(plain.VelocityAboveGround({99.5, 100.5, 4.5})), 0.1);

  LayerSnapshot with, without;
  world.layer->Save(with);
  plain.layer->Save(without);
  EXPECT_TRUE(with.data == without.data);
}

TEST_F(Detail, WithNothingInItHasTheWorldsWind) {
  ASSERT_OK(world.Load(Yaml("detail: {}")));
  Ask("ann", "me", 100);
  world.Run(3);
  for (const double height_m : {1.5, 2.0, 4.0, 10.0}) {
    const Vec3d far = world.VelocityAboveGround({100, 160, height_m});
    for (int x = 85; x <= 115; ++x) {
      ASSERT_THAT(world.VelocityAboveGround({1.0 * x, 100, height_m}),
                  IsNear(far, 0.06 * Length(far)))
          << x << " " << height_m;
    }
  }
}

TEST_F(Detail, SeesAWallThatTheWorldsCellsCannot) {
  ASSERT_OK(
      world.Load(Yaml("detail: {}", "{box: {size_m: [0.2, 6, 4]}, position_m: [98, 100, 2]}")));
  EXPECT_GT(world.VelocityAboveGround({100, 100, 1.5}).x, 4);
  Ask("ann", "me", 100);
  world.Run(3);
  EXPECT_LT(world.VelocityAboveGround({100, 100, 1.5}).x, 1);
}

TEST_F(Detail, FeelsABlastAndGivesWayWhenTimeIsShort) {
  ASSERT_OK(world.Load(Yaml("inflow: {speed_mps: 0}, detail: {}")));
  Ask("ann", "me", 100);
  world.Run(0.6);
  ASSERT_OK(world.Apply(R"(commands {create_emitter {kind: EMITTER_KIND_BLAST
      position_m {x: 100 y: 100 z: 6} speed_mps: 30 shape {sphere {radius_m: 2}}}})"));
  double most_mps = 0;
  for (int tick = 0; tick < 8; ++tick) {
    world.Run(WindWorld::kTickS);
    most_mps = std::max(most_mps, Length(world.VelocityAboveGround({103, 100, 6})));
  }
  EXPECT_GT(most_mps, 0.5);

  Ask("bob", "me", 200);
  ASSERT_OK(world.AdvanceTo((world.tick + 1) * WindWorld::kTickS, Deadline::AtLook(1)));
  EXPECT_EQ(world.layer->tiles().DetailBoxes()->size(), 1);
}

}  // namespace
}  // namespace leeward
