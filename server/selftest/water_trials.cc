#include "server/selftest/water_trials.h"

#include "kernels/ocean/device_synthesis.h"
#include "kernels/ripples/solver.h"
#include "kernels/river/solver.h"
#include "kernels/status.h"

namespace leeward {
namespace {

using enum WaterEmitterKind;

constexpr Place2 kCells{44, 27};

std::vector<Place2> AllCells() {
  std::vector<Place2> cells(size_t{kCells.x} * kCells.y);
  for (int i = 0; i < std::ssize(cells); ++i) cells[i] = {i % kCells.x, i / kCells.x};
  return cells;
}

}  // namespace

std::vector<float> RunRiverTrial(Device& device, int steps) {
  const auto ground = [](double x, double y) {
    return 3 - 0.07 * x + 0.3 * std::sin(0.3 * x) * std::cos(0.4 * y);
  };
  RiverSolver solver(device, {{}, 2, kCells, {ground}, 0.0, {}, {{{30, 0}, {30, 20}, 4, 0.5}}},
                     0.03, 16);
  // All is wet, since a front's thin tip would magnify the devices' rounding.
  solver.Fill(
      [](const Place2& cell, double) { return Flowf{.density = cell.x < 12 ? 3.0f : 1.0f}; });
  const WaterEmitter emitters[] = {{kSource, {40, 30}, {}, 4, {}, 20},
                                   {kSource, {20, 10}, {}, 3, {}, -5},
                                   {kCurrent, {34, 40}, {4, 0}, 3, {1, -2}}};
  for (int step = 0; step < steps; ++step) solver.Step(0.04f, {emitters, 0.01});

  std::vector<float> values;
  for (const Flowf& flow : solver.Read(AllCells())) {
    flow.ForEachChannel([&](int, float value) { values.push_back(value / 3); });
  }
  const RiverLedger ledger = solver.Audit();
  for (const double amount : {ledger.injected, ledger.drained, ledger.current}) {
    values.push_back(static_cast<float>(10 * amount / ledger.initial));
  }
  return values;
}

std::vector<float> RunRippleTrial(Device& device, int steps) {
  RippleSolver solver(
      device, {.cells = kCells, .drifts = true}, [](std::span<const Vec3d> points_m) {
        std::vector<WaterPoint> waters;
        for (const Vec3d& point_m : points_m)
          waters.push_back(
              {.depth_m = static_cast<float>(18 - 0.6 * point_m.x), .velocity_mps = {0.5f, -1, 0}});
        return waters;
      });
  std::vector<WaterEmitter> emitters = {{kHull, {10, 8}, {2, 1}, 2, {4, 2}, 0.5},
                                        {kHull, {16, 20}, {3, 0}, 3, {0.5, -1}, 1},
                                        {kSplash, {24, 16}, {}, 3, {}, 1}};
  for (int step = 0; step < steps; ++step) {
    solver.Step(0.05, emitters);
    emitters.resize(2);
  }
  return solver.Read(AllCells());
}

absl::StatusOr<std::vector<float>> RunOceanTrial(Device& device) {
  const Waves waves(
      {.depth_m = 30, .swell_height_m = 1, .resolution = 64, .cascades = 2, .size_m = 400});
  LW_ASSIGN_OR_RETURN(const auto synthesizer, MakeDeviceSynthesizer(device, waves, ocean::kFields));
  LW_RETURN_IF_ERROR(synthesizer->Synthesize({{{{1.8e9, 5, {12, 250}, {20, 300}}}}, 1.8e9 + 3.3}));
  std::vector<float> values;
  for (int cascade = 0; cascade < 2; ++cascade) {
    const std::span<const float> planes = synthesizer->Read(cascade);
    values.insert(values.end(), planes.begin(), planes.end());
  }
  return values;
}

}  // namespace leeward
