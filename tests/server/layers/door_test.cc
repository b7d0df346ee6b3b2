// A door that a command shuts, through a world's layers and a checkpoint.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/scenes/water_world.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

// A hall with a doorway at each end, of which the western has finer cells.
constexpr char kHall[] = R"(
terrain:
  procedural: {kind: flat, size_m: 48}
  solids:
    - {box: {size_m: [20, 8, 8]}, position_m: [24.3, 24, 3]}
    - {box: {size_m: [19.6, 7.6, 7.6]}, position_m: [24.3, 24, 3], hollow: true}
    - {box: {size_m: [22, 3, 4]}, position_m: [24.3, 24, 2], hollow: true}
wind:
  cell_m: 2
  spin_up: false
  regions: [{position_m: [13, 24, 2], size_m: [4, 4, 4], cell_m: 1}]
)";

double DraughtIn(WetWorld& world) {
  return world.Look({28, 24, 2}).samples(0).wind().velocity_mps().x();
}

TEST(Door, StopsADraughtAndStaysShutThroughACheckpoint) {
  WetWorld world, resumed;
  ASSERT_OK(world.Load(kHall));
  ASSERT_OK(world.Run(3));
  const double open_mps = DraughtIn(world);
  EXPECT_GT(open_mps, 1);
  ASSERT_OK(world.Apply(R"(commands {create_emitter {name: "door" kind: EMITTER_KIND_COLLIDER
      position_m {x: 34.2 y: 24 z: 2} shape {box {size_m {x: 0.05 y: 3 z: 4}}}}})"));
  ASSERT_OK(world.Run(0.1));
  const Snapshot saved = world.Save();
  ASSERT_OK(resumed.Load(kHall, saved.header.time_s(), &saved));
  ASSERT_OK(world.Run(1));
  ASSERT_OK(resumed.Run(1));
  EXPECT_EQ(DraughtIn(resumed), DraughtIn(world));

  // The hall rings, and eddies stir it, so this is the mean over its cross-section and some time.
  ASSERT_OK(world.Run(4));
  double sum_mps = 0;
  for (int moment = 0; moment < 20; ++moment) {
    ASSERT_OK(world.Run(0.1));
    for (const double y_m : {21, 23, 25, 27}) {
      for (const double z_m : {1, 3, 5})
        sum_mps += world.Look({29, y_m, z_m}).samples(0).wind().velocity_mps().x();
    }
  }
  EXPECT_NEAR(sum_mps / (20 * 12) / open_mps, 0, 0.03);
}

}  // namespace
}  // namespace leeward::testing
