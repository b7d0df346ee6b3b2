// The river against the laws and exact solutions of open-channel flow.
#include <absl/strings/str_format.h>
#include <gtest/gtest.h>

#include "tests/scenes/river_scenes.h"

namespace leeward::testing {
namespace {

constexpr double kG = kGravity;
constexpr int kAnyBricks = 4096;

double Imbalance(const RiverLedger& ledger) {
  return std::abs(ledger.initial + ledger.injected - ledger.drained - ledger.current) /
         (ledger.initial + ledger.injected);
}

TEST(Lake, StaysAtRestOverRoughGround3000MetresUp) {
  const auto device = OpenCpuDevice(1);
  RiverSolver lake(*device, {{}, 30, {90, 70}, {RoughHighland}, {}, kClosedEdges}, 0, kAnyBricks);
  FillTo(lake, [](double, double) { return 3004.321; });
  double fastest_mps = 0;
  int wet = 0;
  for (int round = 0; round < 50; ++round) {
    for (int step = 0; step < 100; ++step) lake.Step(lake.StableStep());
    wet = 0;
    for (const Flowf& cell : AllCells(lake)) {
      fastest_mps = std::max<double>(fastest_mps, Length(cell.velocity));
      wet += cell.density > 0 ? 1 : 0;
    }
  }
  const RiverLedger ledger = lake.Audit();
  RecordProperty("fastest_drift",
                 absl::StrFormat("%g %g", fastest_mps, ledger.current / ledger.initial - 1));
  EXPECT_GT(wet, 2000);
  EXPECT_LT(wet, 5000);
  EXPECT_LT(fastest_mps, 1e-4);
  EXPECT_NEAR(ledger.current / ledger.initial, 1, 1e-6);
}

TEST(Flood, WetsAndDriesWithNoNegativeDepthAndAClosedLedger) {
  for (const double manning : {0.0, 0.03}) {
    const auto device = OpenCpuDevice(1);
    const auto slope = [](double x, double y) { return RoughHighland(2 * x, 2 * y) - 0.08 * x; };
    RiverSolver flood(*device, {{}, 10, {120, 80}, {slope}}, manning, kAnyBricks);
    FillTo(flood, [](double x, double y) { return std::hypot(x - 200, y - 400) < 150 ? 3040 : 0; });
    const WaterEmitter drain{WaterEmitterKind::kSource, {600, 400}, {}, 80, {}, -300};
    float least_m = 0, fastest_mps = 0;
    int most_wet = 0, wet = 0;
    for (int round = 0; round < 60; ++round) {
      RunFor(flood, 10, {{&drain, 1}, round == 10 ? 1e-3 : -1e-5});
      wet = 0;
      for (const auto& [brick, slot] : flood.sheet().slots()) {
        std::vector<float> planes(RiverSolver::kBrickFloats);
        flood.SavedPlanes()[0]->Get(slot, planes);
        least_m = std::min(least_m, std::ranges::min(std::span(planes).subspan(
                                        size_t{river::kWater} * kSheetCells, kSheetCells)));
      }
      for (const Flowf& cell : AllCells(flood)) {
        wet += cell.density > 0.01 ? 1 : 0;
        if (cell.density > 0.01) fastest_mps = std::max(fastest_mps, Length(cell.velocity));
      }
      most_wet = std::max(most_wet, wet);
    }
    ASSERT_TRUE(flood.sound());
    EXPECT_EQ(least_m, 0);
    EXPECT_LT(wet, most_wet / 2);
    // Free fall from the reservoir's top to the lowest ground. With no friction a front outruns
    // that.
    if (manning > 0) {
      EXPECT_LT(fastest_mps, std::sqrt(2 * kG * 190));
    }
    EXPECT_LT(Imbalance(flood.Audit()), 1e-5);
    RecordProperty(absl::StrFormat("ledger_%g", manning),
                   absl::StrFormat("%g", Imbalance(flood.Audit())));
  }
}

TEST(Channel, MeetsManningsNormalDepthAtOneDischarge) {
  constexpr double kManning = 0.033, kCellM = 30, kDischargeM2ps = 1;
  for (const double slope : {0.001, 0.01, 0.05}) {
    const auto device = OpenCpuDevice(1);
    RiverSolver channel(
        *device, {{}, kCellM, {150, 1}, {[=](double x, double) { return 3000 - slope * x; }}},
        kManning, kAnyBricks);
    const WaterEmitter source{WaterEmitterKind::kSource, {75, 15}, {}, 0, {},
                              kDischargeM2ps * kCellM};
    RunFor(channel, 20'000, {{&source, 1}});
    const double normal_m = std::pow(kManning * kDischargeM2ps / std::sqrt(slope), 0.6);
    const std::vector<Flowf> cells = AllCells(channel);
    double depth_error = 0, discharge_error = 0;
    for (const Flowf& cell : std::span(cells).subspan(20)) {
      depth_error = std::max(depth_error, std::abs(cell.density / normal_m - 1));
      discharge_error =
          std::max(discharge_error, std::abs(cell.density * cell.velocity.x / kDischargeM2ps - 1));
    }
    RecordProperty(absl::StrFormat("slope_%g", slope),
                   absl::StrFormat("%.2g %.2g", depth_error, discharge_error));
    EXPECT_LT(depth_error, 0.03) << slope;
    EXPECT_LT(discharge_error, 0.01) << slope;
    EXPECT_LT(Imbalance(channel.Audit()), 1e-5);
  }
}

// The bump is 0.2 m high and 4 m long, in a reach of 200 cells between a source and a drain.
TEST(Channel, KeepsBernoullisHeadOverABump) {
  constexpr double kCellM = 0.125, kDischargeM2ps = 4.42;
  const auto bump = [](double x, double) {
    return std::max(0.2 - 0.05 * (x - 20) * (x - 20), 0.0);
  };
  const auto device = OpenCpuDevice(1);
  RiverSolver channel(*device, {{}, kCellM, {320, 1}, {bump}, {}, kClosedEdges}, 0, kAnyBricks);
  channel.Fill(
      [](const Place2&, double bed_m) { return Flowf{.density = static_cast<float>(2 - bed_m)}; });
  const double discharge_m3ps = kDischargeM2ps * kCellM;
  const WaterEmitter ends[] = {{WaterEmitterKind::kSource, {1, 0.06}, {}, 1, {}, discharge_m3ps},
                               {WaterEmitterKind::kSource, {39, 0.06}, {}, 1, {}, -discharge_m3ps},
                               {WaterEmitterKind::kCurrent, {6, 0.06}, {}, 2, {2.2, 0}}};
  RunFor(channel, 400, {ends});
  const std::vector<Flowf> cells = AllCells(channel);
  const auto head = [&](int i) {
    return bump((i + 0.5) * kCellM, 0) + cells[i].density +
           std::pow(cells[i].velocity.x, 2) / (2 * kG);
  };
  double head_error = 0, discharge_error = 0;
  for (int i = 80; i < 280; ++i) {
    head_error = std::max(head_error, std::abs(head(i) / head(80) - 1));
    discharge_error = std::max(
        discharge_error, std::abs(cells[i].density * cells[i].velocity.x / kDischargeM2ps - 1));
  }
  RecordProperty("head_discharge", absl::StrFormat("%.2g %.2g", head_error, discharge_error));
  EXPECT_LT(head_error, 0.01);
  EXPECT_LT(discharge_error, 0.01);
  // The surface dips over it.
  EXPECT_LT(cells[160].density + 0.2, cells[80].density - 0.05);
}

// The depth at x / t, after a dam between two still depths has gone.
double DamBreakDepth(double speed_mps, double high_m, double low_m) {
  const double wave_mps = std::sqrt(kG * high_m);
  double middle_m = 0;
  for (double step = high_m / 2; low_m > 0 && step > 1e-12; step /= 2) {
    const double h = middle_m + step;
    const double behind_bore = (h - low_m) * std::sqrt(kG * (h + low_m) / (2 * h * low_m));
    if (2 * (wave_mps - std::sqrt(kG * h)) > behind_bore) middle_m = h;
  }
  const double flow_mps = 2 * (wave_mps - std::sqrt(kG * middle_m));
  if (speed_mps < -wave_mps) return high_m;
  if (speed_mps < flow_mps - std::sqrt(kG * middle_m))
    return std::pow(2 * wave_mps - speed_mps, 2) / (9 * kG);
  return low_m > 0 && speed_mps < middle_m * flow_mps / (middle_m - low_m) ? middle_m : low_m;
}

TEST(DamBreak, MatchesRitterOnADryBedAndStokerOnAWetOne) {
  // A river's size and a laboratory's, along x and along y.
  for (const auto& [high_m, cell_m, along_x] :
       {std::tuple(10.0, 5.0, true), {0.005, 0.025, false}}) {
    for (const double low_share : {0.0, 0.2}) {
      const auto device = OpenCpuDevice(1);
      const Place2 cells = along_x ? Place2{400, 2} : Place2{1, 400};
      RiverSolver dam(*device,
                      {{}, cell_m, cells, {[](double, double) { return 0; }}, {}, kClosedEdges}, 0,
                      kAnyBricks);
      const double middle_m = 200 * cell_m, time_s = 0.4 * middle_m / std::sqrt(kG * high_m);
      FillTo(dam, [&, high = high_m, x_axis = along_x](double x, double y) {
        return (x_axis ? x : y) < middle_m ? high : low_share * high;
      });
      RunFor(dam, time_s);
      const std::vector<Flowf> flows = AllCells(dam);
      double error = 0, sum = 0;
      for (int i = 0; i < 400; ++i) {
        const double exact_m =
            DamBreakDepth(((i + 0.5) * cell_m - middle_m) / time_s, high_m, low_share * high_m);
        error += std::abs(flows[i].density - exact_m);
        sum += exact_m;
      }
      RecordProperty(absl::StrFormat("l1_%g_%g", high_m, low_share),
                     absl::StrFormat("%.2g", error / sum));
      EXPECT_LT(error / sum, 0.012) << high_m << " " << low_share;
    }
  }
}

TEST(Flood, ArrivesAtTheSameTimeAtThreeResolutions) {
  const auto valley = [](double x, double y) {
    return 500 - 0.01 * x + 2e-4 * std::pow(y - 300 - 60 * std::sin(x / 400), 2);
  };
  std::vector<double> arrivals_s;
  for (const int cell_m : {30, 15, 10}) {
    const auto device = OpenCpuDevice(1);
    RiverSolver flood(*device, {{}, 1.0 * cell_m, {3000 / cell_m, 600 / cell_m}, {valley}}, 0.033,
                      kAnyBricks);
    FillTo(flood, [](double x, double) { return x < 600 ? 503 : 0; });
    const Place2 town = flood.bed().CellAt(2505, 300);
    double time_s = 0;
    for (; flood.Read({&town, 1})[0].density < 0.5 && time_s < 2000; ++time_s) RunFor(flood, 1);
    arrivals_s.push_back(time_s);
  }
  RecordProperty("arrivals_s",
                 absl::StrFormat("%g %g %g", arrivals_s[0], arrivals_s[1], arrivals_s[2]));
  const auto [first_s, last_s] = std::ranges::minmax(arrivals_s);
  EXPECT_LT(last_s, 1000);
  EXPECT_LT(last_s / first_s, 1.05);
}

// Thacker's (1981) planar surface, which rocks in a parabolic bowl with a moving shore.
TEST(Bowl, RocksAtThackersPeriod) {
  constexpr double kRadiusM = 1000, kDepthM = 10, kShiftM = 100;
  const double omega = std::sqrt(2 * kG * kDepthM) / kRadiusM;
  const auto device = OpenCpuDevice(1);
  const auto bowl = [](double x, double) { return kDepthM * std::pow(x / kRadiusM, 2); };
  RiverSolver water(*device, {{-1500, 0}, 10, {300, 1}, {bowl}, {}, kClosedEdges}, 0, kAnyBricks);
  FillTo(water, [&](double x, double) { return bowl(x, 0) - bowl(x - kShiftM, 0) + kDepthM; });
  RunFor(water, 1.25 * 2 * M_PI / omega);
  EXPECT_NEAR(AllCells(water)[150].velocity.x, -kShiftM * omega, 0.02 * kShiftM * omega);
}

}  // namespace
}  // namespace leeward::testing
