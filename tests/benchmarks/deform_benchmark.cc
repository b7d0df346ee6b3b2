// deform/cloth, and fifty flags in a world.
#include <absl/strings/str_format.h>

#include "tests/benchmarks/timing.h"
#include "tests/scenes/deform_scenes.h"
#include "tests/scenes/water_world.h"

namespace leeward {
namespace {

// Fifty flags in a wind that veers. The time is that of whole steps, with the air and the contacts.
void Cloth(benchmark::State& state, Device& device) {
  testing::Rig rig(device);
  for (int flag = 0; flag < 50; ++flag) AddFlag(rig, {3.0 * flag, 0, 5});
  double seconds = 0;
  for ([[maybe_unused]] auto iteration : state) {
    for (deform::Body& flag : rig.bodies)
      flag.winds_mps.fill(
          {8, 2 * static_cast<float>(std::sin(3 * rig.time_s + flag.model.origin_m.x)), 0});
    seconds += SecondsOf([&] { rig.Step(); });
  }
  const auto projections = static_cast<double>(rig.solver.counts().projections);
  state.SetLabel(device.name());
  state.counters["projections_per_second"] = projections / seconds;
  state.counters["in_the_projections_alone"] =
      projections / device.launch_seconds().at("deform.project");
  state.counters["realtime_factor"] = rig.time_s / seconds;
  if (std::getenv("LEEWARD_BENCH_PHASES") != nullptr) {
    for (const auto& [name, spent_s] : device.launch_seconds())
      state.counters[std::string(name)] = spent_s / seconds;
  }
  if (!device.status().ok() || !rig.bodies[0].sound) state.SkipWithError("a step failed");
}

// The same, stepped by a server with its wind layer. It also streams the first at ten frames a
// second, and counts 12 bytes for the tile's place in a frame.
void Flags(benchmark::State& state, double wind_mps, bool self_collision) {
  std::string yaml = absl::StrFormat(
      "terrain: {procedural: {kind: flat, size_m: 256}}\nwind: {cell_m: 16, ceiling_m: 96, "
      "spin_up: false, inflow: {speed_mps: %g}}\ndeformables:\n",
      wind_mps);
  for (int flag = 0; flag < 50; ++flag) {
    absl::StrAppendFormat(&yaml,
                          "  - {name: f%d, position_m: [128, %d, 10], cloth: {grid: {width_m: 1.5, "
                          "height_m: 1}}, pins: [{side: left}], self_collision: %s}\n",
                          flag, 50 + 3 * flag, self_collision ? "true" : "false");
  }
  testing::WetWorld world;
  if (!world.Load(yaml).ok() || !world.Run(2).ok())
    return state.SkipWithError("the world did not start");
  TileSource& tiles = world.layer("deformables").tiles();
  const std::unique_ptr<Tile> tile = tiles.MakeTile(0, {1, 0, 0});
  double seconds = 0, bytes = 0;
  for ([[maybe_unused]] auto iteration : state) {
    seconds += SecondsOf([&] { world.Run(0.1).IgnoreError(); });
    const TileVersion held = tile->version();
    tiles.Capture(std::array{tile.get()});
    if (tile->Update(world.simulation().tick()))
      bytes += 12 + static_cast<double>((held == 0 ? tile->EncodeWhole()
                                                   : tile->EncodeDifference(held, tile->version()))
                                            .size());
  }
  const double world_s = 0.1 * static_cast<double>(state.iterations());
  state.counters["realtime_factor"] = world_s / seconds;
  state.counters["kbit_per_s_a_flag"] = 8e-3 * bytes / world_s;
}

const bool kRegistered = [] {
  benchmark::RegisterBenchmark("deform/cloth/cpu",
                               [](benchmark::State& state) { Cloth(state, *OpenCpuDevice(1)); })
      ->Iterations(300)
      ->Unit(benchmark::kMillisecond);
  benchmark::RegisterBenchmark("deform/cloth/cuda",
                               [](benchmark::State& state) { OnGpu(state, Cloth); })
      ->Iterations(300)
      ->Unit(benchmark::kMillisecond);
  benchmark::RegisterBenchmark("deform/flags/cpu", Flags, 10, false)
      ->Iterations(50)
      ->Unit(benchmark::kMillisecond);
  benchmark::RegisterBenchmark("deform/flags_in_a_gale/cpu", Flags, 25, false)
      ->Iterations(50)
      ->Unit(benchmark::kMillisecond);
  benchmark::RegisterBenchmark("deform/flags_self_colliding/cpu", Flags, 10, true)
      ->Iterations(20)
      ->Unit(benchmark::kMillisecond);
  return true;
}();

}  // namespace
}  // namespace leeward
