// The wind layer's settings, commands and clock.
#include <absl/strings/str_cat.h>

#include "kernels/device/device.h"
#include "tests/server/layers/wind_world.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward {
namespace {

using ::testing::ElementsAre;
using testing::FailsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::WindWorld;

// 16 x 16 x 8 cells of 10 m, unless `wind` says otherwise.
std::string Plain(const std::string& wind = "") {
  return absl::StrCat(
      "terrain: {procedural: {kind: flat, size_m: 160}, spacing_m: 10}\n"
      "wind: {<<: {cell_m: 10, ceiling_m: 80, spin_up: false, inflow: {speed_mps: 0}}, ",
      wind, "}");
}

std::string Create(const std::string& fields) {
  return absl::StrCat("commands {create_emitter {", fields, "}} ");
}

std::string Fan(const std::string& name, const std::string& more = "speed_mps: 10") {
  return Create(absl::StrCat(
      "name: '", name, "' kind: EMITTER_KIND_DIRECTIONAL position_m {x: 80 y: 80 z: 35} ", more));
}

constexpr Vec3d kAtFan{80, 80, 35};

TEST(WindSettings, ABadValueIsNamedBeforeAnythingIsBaked) {
  for (const auto& [wind, message] : std::vector<std::pair<std::string, std::string>>{
           {"cell_m: -5", "wind.cell_m is -5"},
           {"cell_m: 100", "wind.cell_m is 100"},
           {"ceiling_m: 5", "give at least 20"},
           {"roughness_m: 0", "wind.roughness_m is 0"},
           {"inflow: {speed_mps: 76}", "wind.inflow.speed_mps is 76"},
           {"inflow: {gustiness: -1}", "wind.inflow.gustiness is -1"},
           {"max_push_mps: 301", "wind.max_push_mps is 301"},
           {"emitters: [{position_m: [1, 1, 1]}]", "wind.emitters[0].kind is unset"},
           {"emitters: [{kind: drain, position_m: [161, 1, 1]}]", "keep x from 0 to 160"}}) {
    WindWorld world;
    EXPECT_THAT(world.Load(Plain(wind)), FailsWith(message));
    EXPECT_THAT(world.stages, IsEmpty()) << wind;
  }
}

TEST(WindSettings, AWorldTooLargeSaysWhatItNeedsAndThatIsAboutRight) {
  const std::string yaml =
      "terrain: {procedural: {kind: hills, size_m: 640}, spacing_m: 10}\n"
      "wind: {cell_m: 10, ceiling_m: 240, levels: 1, spin_up: false}";
  WindWorld world;
  world.context.memory = std::make_shared<MemoryQuota>(1'000'000);
  const absl::Status refusal = world.Load(yaml);
  EXPECT_THAT(refusal, FailsWith("64 x 64 columns of cells, which need 20 MB of memory"));
  EXPECT_THAT(refusal, FailsWith("Raise it to about"));
  EXPECT_THAT(world.stages, IsEmpty());

  world.context.memory = std::make_shared<MemoryQuota>(21'000'000);
  ASSERT_OK(world.Load(yaml));
  const LayerStats stats = world.layer->stats();
  EXPECT_EQ(stats.host_bytes + stats.shared_bytes, world.context.memory->used().host_bytes);
  EXPECT_NEAR(world.context.memory->used().host_bytes, 20e6, 0.1 * 20e6);
  world.layer.reset();
  EXPECT_EQ(world.context.memory->used().host_bytes, 0);
}

TEST(WindCommands, AFanIsCreatedMovedAndRemoved) {
  WindWorld world;
  ASSERT_OK(world.Load(Plain()));
  ASSERT_OK(world.Apply(Fan("fan")));
  world.Run(3);
  EXPECT_NEAR(world.VelocityAboveGround(kAtFan).x, 10, 1.5);

  ASSERT_OK(world.Apply("commands {move_emitter {name: 'fan' direction {y: -1}}}"));
  world.Run(3);
  EXPECT_NEAR(world.VelocityAboveGround(kAtFan).y, -10, 1.5);

  EXPECT_THAT(world.Apply("commands {remove_emitter {name: 'fan'}}", "another").value(),
              ElementsAre("there was no emitter \"fan\" to remove"));
  EXPECT_EQ(world.layer->stats().lasting, 1);
  ASSERT_OK(world.Apply("commands {remove_emitter {name: 'fan'}}"));
  EXPECT_EQ(world.layer->stats().lasting, 0);
}

TEST(WindCommands, AnEmitterEndsWithItsLifetimeUnlessItIsMoved) {
  WindWorld world;
  ASSERT_OK(
      world.Load(Plain("emitters: [{kind: vortex, position_m: [40, 40, 40], speed_mps: 1}]")));
  ASSERT_OK(world.Apply(Fan("kept", "lifetime_s: 1") + Fan("left", "lifetime_s: 1")));
  world.Run(0.7);
  ASSERT_OK(world.Apply("commands {move_emitter {name: 'kept'}}"));
  EXPECT_EQ(world.layer->stats().lasting, 3);
  world.Run(0.7);
  EXPECT_EQ(world.layer->stats().lasting, 2);
  world.Run(0.7);
  EXPECT_EQ(world.layer->stats().lasting, 1);
}

TEST(WindCommands, ABadCommandRefusesItsWholeBatchAndChangesNothing) {
  WindWorld world;
  ASSERT_OK(world.Load(Plain()));
  const std::string good = Fan("good") + "commands {set_weather {weather {speed_mps: 20}}} " +
                           Create("kind: EMITTER_KIND_BLAST position_m {x: 70 y: 80} speed_mps: 9");
  for (const auto& [bad, message] : std::vector<std::pair<std::string, std::string>>{
           {Fan("a", "speed_mps: nan"), "speed_mps is nan"},
           {Fan("a", "direction {}"), "direction has no length"},
           {Fan("a", "velocity_mps {x: inf}"), "velocity_mps"},
           {Fan("a", "shape {sphere {radius_m: -1}}"), "shape.sphere.radius_m is -1"},
           {Fan("a", "shape {box {size_m {x: 1 y: 1 z: 1e9}}}"), "shape.box.size_m.z"},
           {Fan("a", "lifetime_s: 0"), "lifetime_s is 0"},
           {Fan(""), "give a lasting emitter a name"},
           {Create("name: 'a' kind: EMITTER_KIND_DRAIN position_m {x: -1}"), "outside the world"},
           {Create("name: 'a' kind: EMITTER_KIND_DRAIN position_m {z: -99}"), "under the ground"},
           {Create("name: 'a' kind: EMITTER_KIND_DRAIN"), "position_m is unset"},
           {"commands {move_emitter {name: 'none'}}", "no emitter \"none\""},
           {"commands {set_weather {ramp_s: -1}}", "ramp_s is -1"},
           {"commands {inject_boundary {name: 'a' position_m {x: 80 y: 80 z: 30} radius_m: 5}}",
            "50 m from the nearest boundary"}}) {
    EXPECT_THAT(world.Apply(good + bad), FailsWith(message));
  }
  world.Run(1);
  EXPECT_EQ(world.layer->stats().lasting, 0);
  EXPECT_EQ(Length(world.VelocityAboveGround(kAtFan)), 0);
}

TEST(WindCommands, TooHardAPushIsClampedWithANotice) {
  WindWorld world;
  ASSERT_OK(world.Load(Plain("max_push_mps: 8")));
  EXPECT_THAT(world.Apply(Fan("gale", "speed_mps: 1e6") + Fan("breeze", "speed_mps: 8")).value(),
              ElementsAre(HasSubstr("speed_mps was clamped from 1e+06 to 8 m/s"), ""));
  world.Run(3);
  EXPECT_NEAR(world.VelocityAboveGround(kAtFan).x, 8, 1);
}

TEST(WindCommands, EmittersAreLimitedForAnOwnerAndForTheWorld) {
  WindWorld world;
  world.max_per_owner = 2;
  world.most_things = 3;
  ASSERT_OK(world.Load(Plain()));
  ASSERT_OK(world.Apply(Fan("a") + Fan("b") + Fan("a")));
  EXPECT_THAT(world.Apply(Fan("c")), FailsWith("limit of 2 emitters and bodies for one owner"));
  ASSERT_OK(world.Apply(Fan("a"), "second"));
  EXPECT_THAT(world.Apply(Fan("a"), "third"),
              FailsWith("limit of 3 emitters and bodies in one world"));
}

TEST(WindCommands, TheCellsThatPushesCoverAreLimitedToo) {
  WindWorld world;
  ASSERT_OK(world.Load(Plain()));
  const std::string largest = "shape {sphere {radius_m: 320}}";
  ASSERT_OK(world.Apply(Fan("a", largest) + Fan("a", largest)));
  EXPECT_THAT(world.Apply(Fan("b")), FailsWith("262144 cells of the wind for one owner"));
  const std::string blast = Create("kind: EMITTER_KIND_BLAST position_m {} " + largest);
  ASSERT_OK(world.Apply(blast + blast + blast + blast));
  EXPECT_THAT(world.Apply(blast, "another"), FailsWith("cells in one step's blasts"));
}

TEST(WindSettings, TheDefaultCellKeepsASmallLevelInRealTimeAndACostlyOneGetsAWarning) {
  const std::string level =
      "terrain: {procedural: {kind: flat, size_m: 50}, spacing_m: 1}\nwind: {spin_up: false";
  WindWorld world;
  ASSERT_OK(world.Load(level + "}"));
  world.Run(0.1);
  v1::LayerInfo info;
  world.layer->Describe(info);
  EXPECT_NEAR(info.cells() / world.layer->stats().step_s, 10e6, 4e6);
  EXPECT_THAT(world.warnings, IsEmpty());
  world.context.progress = [](const std::string&, double) { return false; };
  world.context.memory = std::make_shared<MemoryQuota>(int64_t{1} << 40);
  EXPECT_THAT(world.Load(level + ", cell_m: 0.05}"), FailsWith("cancelled"));
  EXPECT_THAT(world.warnings, ElementsAre(HasSubstr("cores to keep real time")));
}

TEST(WindCommands, WeatherRampsTheWholeWorld) {
  WindWorld world;
  ASSERT_OK(world.Load(Plain()));
  ASSERT_OK(world.Apply("commands {set_weather {weather {speed_mps: 12 from_deg: 0} ramp_s: 4}}"));
  world.Run(2);
  EXPECT_NEAR(Length(world.VelocityAboveGround({80, 80, 10})), 6, 0.6);
  world.Run(3);
  EXPECT_NEAR(world.VelocityAboveGround({80, 80, 10}).y, -12, 0.6);
}

TEST(WindMatch, SharesGeometryAndStartsNearTheFlowThatItsOwnWeatherWouldDevelop) {
  const auto hills = [](const std::string& wind) {
    return "terrain: {procedural: {kind: hills, size_m: 640, relief_m: 100}, spacing_m: 10}\n"
           "wind: {cell_m: 40, " +
           wind + "}";
  };
  const testing::ScratchFolder cache;
  WindWorld source, match, developed;
  source.context.cache_folder = cache.path();
  match.context = source.context;
  ASSERT_OK(source.Load(hills("inflow: {speed_mps: 8}")));
  const int64_t alone = source.context.memory->used().host_bytes;
  ASSERT_OK(match.Load(hills("inflow: {speed_mps: 20}, baked_inflow: {speed_mps: 8}")));
  EXPECT_THAT(match.stages, IsEmpty());
  EXPECT_EQ(source.context.memory->used().host_bytes, alone + match.layer->stats().host_bytes);
  source.layer.reset();
  EXPECT_EQ(source.context.memory->used().host_bytes, alone);

  ASSERT_OK(developed.Load(hills("inflow: {speed_mps: 20}")));
  double most_off = 0, most_disturbed = 0;
  for (int i = 0; i < 50; ++i) {
    const Vec3d place{70.0 + 10 * i, 570.0 - 9 * i, 10};
    const Vec3d truth = developed.VelocityAboveGround(place);
    most_off = std::max(most_off, Length(match.VelocityAboveGround(place) - truth));
    most_disturbed = std::max(most_disturbed, Length(truth - Vec3d{20, 0, 0}));
  }
  // Both have the same Mach number, so they differ only as two runs of different length do.
  EXPECT_LT(most_off, 0.2);
  EXPECT_GT(most_disturbed, 5);
  match.Run(1);
}

TEST(WindMatch, RunsOnGeometryOfAnotherStrictDevice) {
  WindWorld first, second;
  first.context.device = OpenStrictDevice();
  second.context = first.context;
  second.context.device = OpenStrictDevice();
  ASSERT_OK(first.Load(Plain()));
  ASSERT_OK(second.Load(Plain("inflow: {speed_mps: 5}")));
  first.layer.reset();
  second.Run(0.2);
  EXPECT_NEAR(second.VelocityAboveGround({80, 80, 10}).x, 5, 0.25);
}

TEST(WindSamples, APointOutsideTheWorldIsRefused) {
  WindWorld world;
  ASSERT_OK(world.Load(Plain()));
  EXPECT_THAT(world.SampleAboveGround({80, 80, 81}), FailsWith("z under 80"));
  EXPECT_THAT(world.SampleAboveGround({80, 161, 1}), FailsWith("y from 0 to 160"));
  EXPECT_THAT(world.SampleAboveGround({NAN, 1, 1}), FailsWith("point"));
}

TEST(WindClock, TheLengthOfATickChangesNoBit) {
  WindWorld fine, coarse;
  for (WindWorld* world : {&fine, &coarse}) {
    ASSERT_OK(world->Load(Plain("inflow: {speed_mps: 10, sway: 0.3}")));
    ASSERT_OK(world->Apply(Fan("fan", "speed_mps: -20")));
  }
  fine.Run(2);
  ASSERT_OK(coarse.AdvanceTo(2));
  EXPECT_EQ(fine.layer->stats().steps, coarse.layer->stats().steps);
  EXPECT_EQ(fine.VelocityAboveGround(kAtFan).x, coarse.VelocityAboveGround(kAtFan).x);
  EXPECT_LT(fine.VelocityAboveGround(kAtFan).x, 0);
}

TEST(WindClock, PastItsDeadlineItLagsSaysSoAndCatchesUp) {
  WindWorld world;
  ASSERT_OK(world.Load(Plain()));
  ASSERT_OK(world.AdvanceTo(5, Deadline(Deadline::Clock::now())));
  v1::LayerState state;
  world.layer->Report(state);
  // One step of 0.25 h / c, and no longer for being late.
  const LayerStats late = world.layer->stats();
  EXPECT_EQ(late.steps, 1);
  EXPECT_DOUBLE_EQ(late.step_s, 0.0625);
  EXPECT_FLOAT_EQ(state.lag_s(), 1);
  EXPECT_DOUBLE_EQ(late.skipped_s, 5 - 1 - 0.0625);

  ASSERT_OK(world.AdvanceTo(5.05));
  EXPECT_EQ(world.layer->stats().lag_s, 0);
}

}  // namespace
}  // namespace leeward
