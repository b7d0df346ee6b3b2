// What a river keeps, and what its ledger says of the rest.
#include <absl/strings/str_format.h>
#include <gtest/gtest.h>

#include "kernels/math/random.h"
#include "tests/scenes/water_world.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

// As leeward_layer_ledger_drift_ratio.
double DriftOf(const LayerLedger& ledger) {
  return std::abs(ledger.initial + ledger.injected - ledger.drained - ledger.current) /
         std::max({ledger.initial, ledger.current, ledger.injected / 1000, 1e-9});
}

std::string RandomCommand(uint64_t seed) {
  uint64_t index = 0;
  const auto unit = [&] { return RandomUnit(seed, index++); };
  const auto spread = [&](double least, double most) {
    return least * std::pow(most / least, unit());
  };
  const double radius_m = spread(1, 200), sign = unit() < 0.5 ? -1 : 1;
  const double volume_m3 = sign * spread(1e-3, 90) * std::min(radius_m * radius_m, 128.0 * 128);
  const double x_m = 128 * unit(), y_m = 128 * unit();
  const auto emitter = [&](const char* kind, const std::string& more) {
    return absl::StrFormat(
        R"(set_water_emitter {name: "e%d" kind: WATER_EMITTER_KIND_%s lifetime_s: 3
                               position_m {x: %f y: %f} radius_m: %f %s})",
        seed % 4, kind, x_m, y_m, radius_m, more);
  };
  switch (static_cast<int>(6 * unit())) {
    case 0:
      return emitter("POUR", absl::StrFormat("volume_m3: %f", volume_m3));
    case 1:
    case 2:
      return emitter("SOURCE", absl::StrFormat("discharge_m3ps: %f", volume_m3));
    case 3:
      return emitter("CURRENT", absl::StrFormat("velocity_mps {x: %f}", sign * 49 * unit()));
    case 4:
      return absl::StrFormat(R"(set_gate {name: "weir" opening: %f})", unit());
    default:
      return absl::StrFormat("set_rain {mm_per_h: %f}", sign < 0 ? 0 : spread(1, 1e4));
  }
}

TEST(RiverBalance, TheLedgerClosesUnderRandomCommands) {
  constexpr const char* kWorlds[] = {"}\nriver: {",
                                     "}\nriver: {edges: closed, soak_mm_per_h: 5000, ",
                                     ", sea_level_m: 6}\nriver: {", "}\nriver: {max_cells: 1024, "};
  for (uint64_t seed = 0; seed < 12; ++seed) {
    WetWorld world;
    ASSERT_OK(world.Load(absl::StrFormat(
        "terrain: {procedural: {kind: hills, seed: %d, size_m: 128, relief_m: 20}%s"
        "cell_m: 2, gates: [{name: weir, from_m: [60, 0], to_m: [60, 128], crest_m: 18}]}",
        seed, kWorlds[seed % std::size(kWorlds)])));
    for (uint64_t turn = 0; turn < 60; ++turn) {
      ASSERT_OK(world.Apply("commands {" + RandomCommand(1000 * seed + turn) + "}"));
      ASSERT_OK(world.Run(1));
      ASSERT_LT(DriftOf(world.layer("river").Audit()), 1e-5) << seed << ", " << turn;
    }
  }
}

class CutLakeTest : public ::testing::Test {
 protected:
  // A valley that falls toward the east edge, by 1 m in 20.
  void Load(const std::string& keys) {
    std::string heights = "ncols 32\nnrows 32\nxllcorner 0\nyllcorner 0\ncellsize 4\n";
    for (int row = 0; row < 32; ++row) {
      for (int column = 0; column < 32; ++column)
        absl::StrAppendFormat(&heights, "%g\n", 0.2 * (31 - column) + 0.5 * std::abs(row - 15.5));
    }
    ASSERT_OK(world.Load(absl::StrFormat("terrain: {file: %s}\nriver: {%s}",
                                         folder.Write("valley.asc", heights).string(), keys)));
  }
  double ShareKeptAfter(double seconds) {
    EXPECT_OK(world.Run(seconds));
    const LayerLedger ledger = world.layer("river").Audit();
    EXPECT_LT(DriftOf(ledger), 1e-5);
    return ledger.current / ledger.initial;
  }

  static constexpr char kLake[] = "lakes: [{position_m: [120, 64], level_m: 4}]";
  ScratchFolder folder;
  WetWorld world;
};

TEST_F(CutLakeTest, StaysAtItsLevelUnlessItsEdgeIsToDrainIt) {
  const std::string lake = kLake;
  for (const std::string& keys :
       {lake, std::string("initial_level_m: 4"), lake + ", edges: draining, east_edge: open",
        lake + ", edges: draining, east_edge: closed"}) {
    Load(keys);
    EXPECT_NEAR(ShareKeptAfter(120), 1, 1e-6) << keys;
  }
  Load(lake + ", edges: closed, east_edge: draining");
  EXPECT_LT(ShareKeptAfter(120), 0.05);
}

TEST_F(CutLakeTest, PassesARiverOnAsOverAWeir) {
  Load(std::string(kLake) +
       ", sources: [{position_m: [10, 64], discharge_m3ps: 5}], spin_up_s: 900");
  EXPECT_NEAR(ShareKeptAfter(60), 1, 1e-3);
  // Over a weir 64 m wide, critical flow takes a head of (Q / 1.705 W)^(2/3) = 0.128 m.
  EXPECT_NEAR(world.Sample(100, 64)->water().height_m(), 4.128, 0.02);
}

}  // namespace
}  // namespace leeward::testing
