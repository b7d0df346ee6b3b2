// wind/world, wind/detail and wind/scale: whole worlds, through the layer that the server runs.
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include <absl/strings/str_format.h>
#include <benchmark/benchmark.h>

#include "input/world_file.h"
#include "kernels/device/device.h"
#include "kernels/status.h"
#include "server/assets/terrain.h"
#include "server/layers/layer.h"
#include "server/layers/table.h"
#include "tests/benchmarks/timing.h"

namespace leeward {
namespace {

constexpr double kTickS = 0.05;

// The cases of one run share their bakes.
struct BakeFolder {
  ~BakeFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::filesystem::path path =
      std::filesystem::temp_directory_path() / absl::StrFormat("leeward-bench-%d", getpid());
};

class TimedWorld {
 public:
  absl::Status Load(const std::string& yaml, std::shared_ptr<Device> device,
                    const std::filesystem::path& cache = {}) {
    layer_.reset();
    device_ = device;
    LW_ASSIGN_OR_RETURN(const v1::World world, ParseWorld(yaml, "benchmark.yaml"));
    constexpr int64_t kAnyBytes = int64_t{1} << 50;
    LW_ASSIGN_OR_RETURN(Terrain terrain, LoadTerrain(world.terrain(), kAnyBytes));
    const LayerContext context{std::make_shared<const Terrain>(std::move(terrain)),
                               std::move(device), cache, std::make_shared<MemoryQuota>(kAnyBytes)};
    scene_ = context.scene;
    LW_ASSIGN_OR_RETURN(auto layers, CreateLayers(world, context));
    layer_ = std::move(layers.front());
    return absl::OkStatus();
  }

  // The median, over spans of world time, of the seconds that one second of it takes. Detail
  // volumes are watched, as their players would have them.
  double Cores(int spans, double span_s) {
    std::vector<double> seconds(spans);
    for (double& taken : seconds) {
      taken = SecondsOn(*device_, [&] {
        for (int i = 0; i < std::lround(span_s / kTickS); ++i) Tick();
      });
    }
    std::ranges::sort(seconds);
    return seconds[spans / 2] / span_s;
  }

  void Report(benchmark::State& state) const {
    v1::LayerInfo info;
    layer_->Describe(info);
    v1::LayerState now;
    layer_->Report(now);
    const LayerStats stats = layer_->stats();
    state.counters["cells"] = static_cast<double>(info.cells());
    state.counters["bytes"] =
        static_cast<double>(stats.host_bytes + stats.gpu_bytes + stats.shared_bytes);
    state.counters["step_s"] = stats.step_s;
    state.counters["detail_volumes"] = now.wind().detail_volumes();
    if (!status_.ok() || !layer_->sound()) state.SkipWithError("the wind did not step");
  }

 private:
  void Tick() {
    Deadline never;
    ++tick_;
    status_.Update(layer_->Advance(
        BeginTick(*scene_, {&layer_, 1}, Fields(), {tick_, tick_ * kTickS}), never));
    const auto boxes = layer_->tiles().DetailBoxes();
    if (boxes == nullptr || tick_ % 2 != 0) return;
    std::map<uint64_t, std::unique_ptr<Tile>> watched;
    for (const auto& [level, first, last] : *boxes) {
      for (int z = first.z; z <= last.z; ++z) {
        for (int y = first.y; y <= last.y; ++y) {
          for (int x = first.x; x <= last.x; ++x) Watch({0, level, {x, y, z}}, watched);
        }
      }
    }
    tiles_ = std::move(watched);
    std::vector<Tile*> all;
    all.reserve(tiles_.size());
    for (const auto& [key, tile] : tiles_) all.push_back(tile.get());
    layer_->tiles().Capture(all);
  }

  void Watch(const TileKey& key, std::map<uint64_t, std::unique_ptr<Tile>>& watched) {
    if (watched.contains(key.Pack()) || !layer_->tiles().HasTile(key.level, key.place)) return;
    std::unique_ptr<Tile>& known = tiles_[key.Pack()];
    watched[key.Pack()] = known ? std::move(known) : layer_->tiles().MakeTile(key.level, key.place);
  }

  std::shared_ptr<Device> device_;
  std::shared_ptr<Scene> scene_;
  std::unique_ptr<Layer> layer_;
  std::map<uint64_t, std::unique_ptr<Tile>> tiles_;
  uint64_t tick_ = 0;
  absl::Status status_;
};

// Eight people who walk through a town near (x, y), each with a fan 1 m wide.
std::string Walkers(double x, double y) {
  std::string yaml = "  detail: {cell_m: 1, cells: 16}\n  emitters:\n";
  for (int i = 0; i < 8; ++i) {
    absl::StrAppendFormat(&yaml,
                          "  - {kind: directional, detail: true, position_m: [%g, %g, 3], "
                          "above_ground: true, direction: [0, 1, 0], speed_mps: 10, "
                          "velocity_mps: [1.4, 0, 0], shape: {sphere: {radius_m: 0.5}}}\n",
                          x, y + 40.0 * i);
  }
  return yaml;
}

void Valley(benchmark::State& state, const std::shared_ptr<Device>& device,
            std::shared_ptr<Device> baking_device, double cell_m) {
  const char* data = std::getenv("LEEWARD_TEST_DATA");  // NOLINT(concurrency-mt-unsafe)
  if (data == nullptr) {
    return state.SkipWithError(
        "set LEEWARD_TEST_DATA to the folder with terrain/missoula_valley.tif");
  }
  const std::string yaml = absl::StrFormat(
      "terrain: {file: '%s/terrain/missoula_valley.tif'}\n"
      "wind:\n"
      "  cell_m: %g\n"
      "  inflow: {speed_mps: %d, sway: 0.2}\n"
      "  baked_inflow: {speed_mps: 10}\n"
      "  regions: [{position_m: [11000, 12000], size_m: [1000, 1000], cell_m: %g}]\n%s",
      data, cell_m, state.range(0), std::min(cell_m, 16.0),
      state.range(1) > 0 ? Walkers(11000, 11850) : "");
  static const BakeFolder folder;
  static std::map<double, double> bake_s;
  TimedWorld world;
  absl::Status status;
  if (!bake_s.contains(cell_m)) {
    bake_s[cell_m] =
        SecondsOf([&] { status = world.Load(yaml, std::move(baking_device), folder.path); });
  }
  state.counters["bake_s"] = bake_s[cell_m];
  state.counters["load_s"] =
      SecondsOf([&] { status.Update(world.Load(yaml, device, folder.path)); });
  if (!status.ok()) return state.SkipWithError(status.ToString().c_str());
  for ([[maybe_unused]] auto iteration : state)
    state.counters["realtime_factor"] = 1 / world.Cores(9, 1.25);
  state.SetLabel(device->name());
  world.Report(state);
}

void ValleyCpu(benchmark::State& state) { Valley(state, OpenCpuDevice(1), OpenCpuDevice(0), 64); }

void ValleyCuda(benchmark::State& state) {
  absl::StatusOr<std::unique_ptr<Device>> gpu = OpenCudaDevice();
  if (!gpu.ok()) return state.SkipWithError(std::string(gpu.status().message()).c_str());
  std::unique_ptr<Device> sibling = (*gpu)->OpenSibling();
  Valley(state, *std::move(gpu), std::move(sibling), 8);
}

// The volumes alone, in a world that costs next to nothing.
void Detail(benchmark::State& state) {
  TimedWorld world;
  const absl::Status status = world.Load(
      "terrain: {procedural: {kind: hills, size_m: 1024, relief_m: 10}}\nwind:\n  cell_m: 64\n" +
          Walkers(400, 350),
      OpenCpuDevice(1));
  if (!status.ok()) return state.SkipWithError(status.ToString().c_str());
  for ([[maybe_unused]] auto iteration : state) state.counters["cores"] = world.Cores(5, 2.15);
  world.Report(state);
}

// The same hills, wider. Cutting the cells and developing their flow are timed apart.
void Scale(benchmark::State& state) {
  const auto yaml = [&](bool spin_up) {
    return absl::StrFormat(
        "terrain: {procedural: {kind: hills, size_m: %g, relief_m: 400}, spacing_m: 32}\n"
        "wind: {cell_m: 32, ceiling_m: 1600, spin_up: %s}",
        32 * std::sqrt(1e3 * state.range(0)), spin_up ? "true" : "false");
  };
  TimedWorld world;
  absl::Status status;
  state.counters["cut_s"] = SecondsOf([&] { status = world.Load(yaml(false), OpenCpuDevice(1)); });
  state.counters["bake_s"] = SecondsOf([&] { status = world.Load(yaml(true), OpenCpuDevice(1)); });
  if (!status.ok()) return state.SkipWithError(status.ToString().c_str());
  for ([[maybe_unused]] auto iteration : state) state.counters["cores"] = world.Cores(7, 0.8);
  world.Report(state);
}

void Once(benchmark::internal::Benchmark* benchmark) {
  benchmark->Iterations(1)->UseRealTime()->Unit(benchmark::kSecond);
}

void Winds(benchmark::internal::Benchmark* benchmark) {
  Once(benchmark);
  benchmark->ArgNames({"wind_mps", "detail"})->Args({10, 0})->Args({10, 8})->Args({30, 0});
}

BENCHMARK(ValleyCpu)->Name("wind/world/cpu")->Apply(Winds);
BENCHMARK(ValleyCuda)->Name("wind/world/cuda")->Apply(Winds);
BENCHMARK(Detail)->Name("wind/detail/cpu")->Apply(Once);
BENCHMARK(Scale)
    ->Name("wind/scale/cpu")
    ->ArgName("thousand_columns")
    ->Arg(16)
    ->Arg(186)
    ->Apply(Once);

}  // namespace
}  // namespace leeward
