// world/edit: one edit of a running world, off the tick and on it.
#include <numeric>

#include <absl/strings/str_format.h>
#include <google/protobuf/text_format.h>

#include "tests/benchmarks/timing.h"
#include "tests/scenes/water_world.h"

namespace leeward {
namespace {

// A crater and a building in turn, each 20 m wide.
v1::Command EditOf(int index, double middle_m) {
  const std::string place = absl::StrFormat("position_m {x: %f y: %f}", middle_m + 23 * (index % 5),
                                            middle_m + 31 * std::floor(index / 5.0));
  v1::Command command;
  google::protobuf::TextFormat::ParseFromString(
      index % 2 == 0
          ? absl::StrFormat("edit_terrain {%s radius_m: 10 lower_m: 5}", place)
          : absl::StrFormat(
                "add_solid {name: '%d' %s above_ground: true box {size_m {x: 20 y: 20 z: 40}}}",
                index, place),
      &command);
  return command;
}

double MeanOf(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

void Edit(benchmark::State& state) {
  const double side_m = 8 * std::sqrt(1e3 * static_cast<double>(state.range(0)));
  testing::WetWorld world;
  world.max_memory_bytes = int64_t{1} << 34;
  absl::Status status = world.Load(absl::StrFormat(
      "terrain: {procedural: {kind: hills, size_m: %.0f, relief_m: 60}, spacing_m: 4}\n"
      "wind: {cell_m: 8, ceiling_m: 400, spin_up: false}\nriver: {cell_m: 4, initial_level_m: "
      "20}\nripples: {}",
      side_m));
  if (!status.ok()) return state.SkipWithError(status.ToString().c_str());
  const WorldParts& parts = world.simulation().parts();
  std::vector<double> edit_s, on_tick_s, next_tick_s, usual_tick_s;
  for ([[maybe_unused]] auto iteration : state) {
    for (int index = 0; index < FullOrSmall(32, 2); ++index) {
      const v1::Command command = EditOf(index, side_m / 2);
      const v1::Command* const batch[] = {&command};
      std::optional<Preparation> work;
      const double begin_s =
          SecondsOf([&] { work.emplace(parts.scene->ground, parts.layers, batch); });
      const double bake_s = SecondsOf([&] { work->Run(); });
      const double swap_s = SecondsOf([&] {
        status.Update(ApplyCommands(*parts.scene, parts.layers, {"bench"}, batch, &*work).status());
      });
      edit_s.push_back(begin_s + bake_s + swap_s);
      on_tick_s.push_back(begin_s + swap_s);
      next_tick_s.push_back(SecondsOf([&] { status.Update(world.simulation().Step()); }));
      // With the first, a prime number, so that edits meet every phase of a step.
      for (int tick = 0; tick < 6; ++tick)
        usual_tick_s.push_back(SecondsOf([&] { status.Update(world.simulation().Step()); }));
    }
  }
  if (!status.ok()) return state.SkipWithError(status.ToString().c_str());
  state.counters["cells"] = static_cast<double>(world.simulation().info().layers(0).cells());
  state.counters["first_edit_s"] = edit_s.front();
  state.counters["edit_s"] = Median(edit_s);
  state.counters["on_tick_s"] = Median(on_tick_s);
  state.counters["most_on_tick_s"] = std::ranges::max(on_tick_s);
  state.counters["next_tick_s"] = MeanOf(next_tick_s);
  state.counters["usual_tick_s"] = MeanOf(usual_tick_s);
}

BENCHMARK(Edit)
    ->Name("world/edit/cpu")
    ->ArgName("thousand_columns")
    ->Arg(16)
    ->Arg(160)
    ->Iterations(1)
    ->UseRealTime()
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace leeward
