// Deformables, from their descriptions and commands to their checkpoints.
#include <absl/strings/str_cat.h>
#include <google/protobuf/text_format.h>

#include "tests/scenes/water_world.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

using absl::StatusCode;
using ::testing::HasSubstr;

constexpr char kFlat[] = "terrain: {procedural: {kind: flat, size_m: 64}}\n";
constexpr char kSome[] = R"(
deformables:
  - {name: rope, position_m: [10, 10, 5], rope: {end_m: [0, 0, -2], links: 4, density_kgm: 1, stretch_m_per_n: 0.001},
     pins: [{name: hook, side: start}], damping_per_s: 6}
  - {name: rag, position_m: [20, 10, 5], cloth: {grid: {width_m: 1, height_m: 1, columns: 5, rows: 5}}, tear_n: 2,
     pins: [{side: top}], self_collision: true}
  - {name: clay, position_m: [30, 10, 0.3], velocity_mps: [0, 0, -3], soft: {box: {size_m: [0.4, 0.4, 0.4]}, cell_m: 0.2, yield_pa: 2000, youngs_modulus_pa: 20000}}
)";
constexpr char kCreate[] =
    "commands {create_deformable {name: 'new' position_m {x: 5 y: 5 z: 2} hair {strands: 2}}}";
constexpr char kRip[] =
    "commands {grab {deformable: 'rag' vertex: 22 target_m {x: 20.5 y: 10 z: 0} force_n: 30}}";

class DeformableLayer : public ::testing::Test {
 protected:
  v1::DeformableReport Look(const std::string& name) {
    v1::SampleRequest request;
    request.set_vertices_of(name);
    v1::SampleResponse response;
    return world.simulation().Sample(request, response).ok() ? response.deformables(0)
                                                             : v1::DeformableReport();
  }
  absl::StatusOr<std::string> NoticeOf(const std::string& deformable) {
    v1::Command command;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(
        "name: 'n' position_m {z: 9} " + deformable, command.mutable_create_deformable()));
    const auto notices =
        ApplyCommands(*world.simulation().parts().scene, world.simulation().parts().layers,
                      {"test"}, std::array<const v1::Command*, 1>{&command});
    if (!notices.ok()) return notices.status();
    return notices->front();
  }

  WetWorld world;
};

TEST_F(DeformableLayer, NamesEachMistake) {
  const ScratchFolder folder;
  const std::string line = folder.Write("line.obj", "v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3");
  const std::string grid = "cloth: {grid: {width_m: 1, height_m: 1}",
                    rope = "rope: {end_m: [1, 0, 0]";
  for (const auto& [keys, reason] : std::vector<std::pair<std::string, const char*>>{
           {"drag: 1", "cloth, rope, hair and soft are all unset"},
           {grid + ", density_kgm2: 0}", "cloth: density_kgm2 is 0"},
           {rope + ", density_kgm: 0}", "density_kgm is 0"},
           {"soft: {sphere: {radius_m: 1}, density_kgm3: 0}", "density_kgm3 is 0"},
           {"cloth: {grid: {width_m: 1}}", "grid.height_m is 0"},
           {"cloth: {mesh: {file: " + line + "}}", "none of its 1 triangles has an area"},
           {"cloth: {grid: {width_m: 9, height_m: 9, columns: 900, rows: 900}}", "810000 vertices"},
           {"soft: {box: {size_m: [1, 1, 1]}, cell_m: 0.002}", "raise it"},
           {"soft: {box: {size_m: [1, 1, 1]}, model: volume, yield_pa: 9}", "for finite elements"},
           {"soft: {box: {size_m: [1, 1, 1]}}, tear_n: 9", "strength_pa"},
           {rope + ", length_m: 0.1}", "lengthen it"},
           {rope + "}, pins: [{side: start}, {position_m: [0, 0, 0]}]",
            "pins[1]: its vertices are all another pin's"},
           {rope + "}, pins: [{name: a}]", "either side or position_m"},
           {grid + "}, pins: [{side: front}]", "all of it would be held"},
           {grid + "}, pins: [{side: top, radius_m: 1}]", "not with side"},
           {grid + "}, pins: [{position_m: [9, 9, 9]}]", "own axes"},
           {grid + ", stretch_m_per_n: 1}, solver: {method: pbd}", "takes no stretch_m_per_n"},
           {grid + "}, pins: [{side: end}]", "a rope's sides"},
           {rope + "}, pins: [{side: end}], solver: {method: follow_the_leader}",
            "pinned only at its start"},
           {grid + "}, solver: {stiffness: 0.5}", "for the method pbd"},
           {grid + ", shear_m_per_n: 0}, solver: {method: implicit}", "infinitely stiff"},
           {grid + "}, solver: {method: explicit}", "stable only for steps under"},
           {grid + "}, solver: {substep_hz: 20000, iterations: 100}", "projections a second"}}) {
    EXPECT_THAT(world.Load(absl::StrCat(kFlat, "deformables: [{name: a, position_m: [9, 9, 9], ",
                                        keys, "}]")),
                FailsWith(reason));
  }
  world.max_memory_bytes = 10'000;
  EXPECT_THAT(world.Load(absl::StrCat(kFlat, kSome)), FailsWith("--max-memory-mb"));
}

// 1 kg on 40,000 N/m has ω = 200, and so a limit of 0.01 s.
TEST_F(DeformableLayer, AStepPastTheStableLimitIsSubsteppedAndSaysSo) {
  ASSERT_OK(world.Load(absl::StrCat(kFlat, "deformable_limits: {}")));
  EXPECT_THAT(NoticeOf("cloth {mesh {file: 'a.obj'}}"), FailsWith("a command may not"));
  EXPECT_THAT(*NoticeOf("rope {end_m {z: -1} links: 1 density_kgm: 2 stretch_m_per_n: 2.5e-5} pins "
                        "{side: SIDE_START} "
                        "solver {method: METHOD_SEMI_IMPLICIT substep_hz: 60}"),
              HasSubstr("steps under 0.01 s, so it takes 300"));
  ASSERT_OK(world.Run(1));
  EXPECT_NEAR(Look("n").low_m().z(), 8, 1e-3);
}

TEST_F(DeformableLayer, CommandsApplyWholeOrNotAtAllAndKeepTheirLimits) {
  ASSERT_OK(world.Load(absl::StrCat(kFlat, "deformable_limits: {max_deformables: 4}", kSome)));
  EXPECT_THAT(
      world.Apply(absl::StrCat(kCreate, "commands {move_pin {deformable: 'new' pin: 'tip'}}")),
      FailsAs(StatusCode::kNotFound, "roots"));
  EXPECT_EQ(Look("new").vertices(), 0);
  ASSERT_OK(world.Apply(absl::StrCat(
      kCreate,
      "commands {move_pin {deformable: 'new' pin: 'roots' motion {velocity_mps {x: 1}}}}")));
  EXPECT_THAT(world.Apply(kCreate), FailsAs(StatusCode::kAlreadyExists, "another deformable's"));
  EXPECT_THAT(NoticeOf("hair {}"), FailsAs(StatusCode::kResourceExhausted, "max_deformables is 4"));
  EXPECT_THAT(world.Apply("commands {grab {deformable: 'rope' vertex: 5 target_m {}}}"),
              FailsWith("from 0 to 4"));
  ASSERT_OK(world.Run(0.2));
  ASSERT_OK(world.Apply(absl::StrCat(kRip, "commands {remove_deformable {name: 'rag'}}")));
  ASSERT_OK(world.Run(0.2));
  EXPECT_EQ(Look("rag").vertices(), 0);
  EXPECT_EQ(Look("new").vertices(), 18);
}

TEST_F(DeformableLayer, APinMovesAndBearsTheWeightAndAHandsPull) {
  ASSERT_OK(world.Load(absl::StrCat(kFlat, kSome)));
  ASSERT_OK(
      world.Apply("commands {remove_deformable {name: 'clay'}} commands {move_pin {deformable: "
                  "'rope' pin: 'hook' motion {velocity_mps {z: 2} lifetime_s: 0.5}}}"
                  "commands {grab {deformable: 'rope' vertex: 4 target_m {x: 10 y: 10} force_n: 10 "
                  "lifetime_s: 2}}"));
  ASSERT_OK(world.Run(1.9));
  EXPECT_NEAR(Look("rope").high_m().z(), 6, 1e-4);
  EXPECT_NEAR(Look("rope").loads(0).force_n(2), -2 * 9.81 - 10, 0.3);
  ASSERT_OK(world.Run(1.6));
  EXPECT_NEAR(Look("rope").loads(0).force_n(2), -2 * 9.81, 0.3);
}

TEST_F(DeformableLayer, AColliderPushesItWithoutAnyVolume) {
  ASSERT_OK(world.Load(absl::StrCat(kFlat, kSome)));
  ASSERT_OK(
      world.Apply("commands {set_volume_emitter {name: 'c' kind: KIND_COLLIDER position_m {x: 29 "
                  "y: 10} velocity_mps {x: 2} shape {box {size_m {x: 1 y: 2 z: 2}}}}}"));
  ASSERT_OK(world.Run(1));
  EXPECT_NEAR(Look("clay").low_m().x(), 31.51, 0.05);
}

TEST_F(DeformableLayer, GoesOnFromACheckpointWithTheSameBitsTornAndBent) {
  const std::string yaml = absl::StrCat(kFlat, kSome);
  ASSERT_OK(world.Load(yaml));
  ASSERT_OK(world.Apply(absl::StrCat(
      kCreate, kRip,
      "commands {move_pin {deformable: 'new' pin: 'roots' motion {spin_radps {x: 2}}}}")));
  ASSERT_OK(world.Run(0.3));
  ASSERT_GT(Look("rag").info().topology(), 0);
  Snapshot saved = world.Save();
  ASSERT_OK(world.Run(0.3));
  const std::string hash = world.Save().Hash();
  ASSERT_OK(world.Load(yaml, saved.header.time_s(), &saved));
  ASSERT_OK(world.Run(0.3));
  EXPECT_EQ(world.Save().Hash(), hash);

  ASSERT_OK(world.Load(std::string(yaml).replace(yaml.find("tear_n: 2"), 9, "tear_n: 3"),
                       saved.header.time_s(), &saved));
  EXPECT_EQ(Look("rag").vertices(), 25);
  EXPECT_EQ(Look("new").vertices(), 18);
  std::ranges::fill(saved.layers[0].data, std::byte{0});
  EXPECT_THAT(world.Load(yaml, saved.header.time_s(), &saved),
              FailsAs(StatusCode::kDataLoss, "deformables"));
}

TEST_F(DeformableLayer, ReadsACheckpointOfFormatOne) {
  const Snapshot saved =
      ReadSnapshot(SourcePath("tests/server/layers/state_format_1/deformables.checkpoint")).value();
  ASSERT_OK(world.Load(absl::StrCat(kFlat, kSome), saved.header.time_s(), &saved));
  EXPECT_GT(Look("rag").vertices(), 25);
  EXPECT_EQ(Look("new").vertices(), 18);
  ASSERT_OK(world.Run(1));
  EXPECT_LT(Look("clay").high_m().z(), 0.37);
}

}  // namespace
}  // namespace leeward::testing
