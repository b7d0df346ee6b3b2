// deform/cloth, and fifty flags in a world.
#include <absl/strings/str_format.h>

#include "tests/benchmarks/timing.h"
#include "tests/scenes/deform_scenes.h"
#include "tests/scenes/water_world.h"

namespace leeward {
namespace {

// Flags in a wind that veers. The time is that of whole steps, with the air and the contacts.
void Cloth(benchmark::State& state, Device& device, int flags) {
  testing::Rig rig(device);
  const int count = FullOrSmall(flags, 1);
  for (int flag = 0; flag < count; ++flag) AddFlag(rig, {3.0 * flag, 0, 5});
  // A GPU loads its kernels, and makes its graphs, in the first.
  if (device.is_gpu()) rig.Step();
  const int64_t projections_before = rig.solver.counts().projections;
  StepTimes times(device);
  for ([[maybe_unused]] auto iteration : state) {
    if (!times.wants_more()) continue;
    for (deform::Body& flag : rig.bodies)
      flag.winds_mps.fill(
          {8, 2 * static_cast<float>(std::sin(3 * rig.time_s + flag.model.origin_m.x)), 0});
    times.Time([&] { rig.Step(); });
  }
  const double seconds = times.total_s();
  const auto projections =
      static_cast<double>(rig.solver.counts().projections - projections_before);
  const std::map<std::string_view, double>& spent_s = device.launch_seconds();
  state.counters["projections_per_second"] = projections / seconds;
  // A GPU does not time them apart.
  if (!device.is_gpu())
    state.counters["in_the_projections_alone"] = projections / spent_s.at("deform.project");
  state.counters["realtime_factor"] = times.count() * deform::kLongestStepS / seconds;
  if (std::getenv("LEEWARD_BENCH_PHASES") != nullptr) {
    for (const auto& [name, own_s] : spent_s) state.counters[std::string(name)] = own_s / seconds;
  }
  CheckSteps(state, device, rig.bodies[0].sound);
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
                               [](benchmark::State& state) { Cloth(state, *OpenCpuDevice(1), 50); })
      ->Iterations(300)
      ->Unit(benchmark::kMillisecond);
  // Fifty leave most of a card idle.
  for (const auto& [name, flags] :
       {std::pair("deform/cloth/cuda", 50), {"deform/cloth1000/cuda", 1000}}) {
    benchmark::RegisterBenchmark(
        name,
        [flags = flags](benchmark::State& state) {
          OnGpu(state, [=](benchmark::State& on, Device& gpu) { Cloth(on, gpu, flags); });
        })
        ->Iterations(300)
        ->Unit(benchmark::kMillisecond);
  }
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
