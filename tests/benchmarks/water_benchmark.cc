// river/step, ripples/step, ocean/step and ocean/query.
#include <dlfcn.h>

#include <benchmark/benchmark.h>

#include "client/water/ocean_textures.h"
#include "kernels/math/random.h"
#include "kernels/ocean/device_synthesis.h"
#include "kernels/ripples/solver.h"
#include "tests/benchmarks/timing.h"
#include "tests/scenes/river_scenes.h"
#include "tests/scenes/water_world.h"

namespace leeward {
namespace {

// A flood that rushes over a rough highland, and wets about two thirds of it.
void RiverOn(benchmark::State& state, Device& device, int full_side) {
  const int side = FullOrSmall(full_side, 32);
  RiverSolver solver(device, {{}, 30, {side, side}, {testing::RoughHighland}}, 0.033,
                     side * side / kSheetCells);
  testing::FillTo(
      solver, [](double x, double y) { return 3008 + 6 * std::sin(x / 900) * std::cos(y / 700); });
  for (int step = 0; step < FullOrSmall(40, 1); ++step) solver.Step(solver.StableStep());
  StepTimes times(device);
  // With one look for bricks to wake.
  times.TimeEach(state, [&] {
    for (int step = 0; step < kSheetMargin; ++step) solver.Step(solver.StableStep());
  });
  const auto wet = static_cast<double>(std::ranges::count_if(
      testing::AllCells(solver), [](const Flowf& cell) { return cell.density > 1e-3; }));
  const double rate = wet * kSheetMargin / times.median_s();
  state.counters["wet_cells"] = wet;
  state.counters["awake_cells"] = static_cast<double>(solver.sheet().items());
  state.counters["cells_per_second"] = rate;
  // A step must read and write each cell's state, and read its bed.
  CountRoofline(state, device,
                rate * (2 * river::kStatePlanes + river::kBedPlanes) * sizeof(float));
  CheckSteps(state, device, solver.sound());
}

// One splash so wide that it wakes all of a deep pond.
void RipplesOn(benchmark::State& state, Device& device, int full_side) {
  const int side = FullOrSmall(full_side, 32);
  RippleSolver solver(device, {.cells = {side, side}, .most_bricks = side * side / kSheetCells},
                      [](std::span<const Vec3d> points_m) {
                        return std::vector<WaterPoint>(points_m.size(), {.depth_m = 10});
                      });
  const WaterEmitter splash{
      WaterEmitterKind::kSplash, {side / 2.0, side / 2.0}, {}, side / 3.0, {}, 1};
  solver.Step(solver.StableStep(), {&splash, 1});
  StepTimes times(device);
  times.TimeEach(state, [&] {
    for (int step = 0; step < kSheetMargin; ++step) solver.Step(solver.StableStep(), {});
  });
  const auto awake = static_cast<double>(solver.sheet().items());
  const double rate = awake * kSheetMargin / times.median_s();
  state.counters["awake_cells"] = awake;
  state.counters["cells_per_second"] = rate;
  CountRoofline(state, device, rate * RippleSolver::kBrickBytes / kSheetCells);
  CheckSteps(state, device, solver.sound());
}

// The yardstick: one complex-to-real transform for each field of each cascade. Foam needs none.
// FFTW is under the GPL and this program is shipped, so it is loaded only if the machine has it.
class Fftw {
 public:
  explicit Fftw(const OceanParams& params)
      : texels_(static_cast<size_t>(params.resolution) * params.resolution),
        spectrum_(texels_ / kLine * 2),
        fields_(texels_ / kLine * ocean::kFoam * params.cascades) {
    void* const library = dlopen("libfftw3f.so.3", RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) return;
    constexpr unsigned kMeasure = 0;
    using Planner = void* (*)(int, int, void*, void*, unsigned);
    execute_ = reinterpret_cast<decltype(execute_)>(dlsym(library, "fftwf_execute_dft_c2r"));
    plan_ = reinterpret_cast<Planner>(dlsym(library, "fftwf_plan_dft_c2r_2d"))(
        params.resolution, params.resolution, spectrum_.data(), fields_.data(), kMeasure);
    // A transform takes as long whatever its values, and these stay zeros.
    std::ranges::fill(spectrum_, Line{});
  }

  bool found() const { return plan_ != nullptr; }
  void Run() {
    for (size_t line = 0; line < fields_.size(); line += texels_ / kLine)
      execute_(plan_, spectrum_.data(), &fields_[line]);
  }

 private:
  static constexpr size_t kLine = 16;
  struct alignas(64) Line {
    float values[kLine];
  };

  size_t texels_;
  std::vector<Line> spectrum_, fields_;
  void* plan_ = nullptr;
  void (*execute_)(void*, void*, void*) = nullptr;
};

// Three cascades of 256², with shift, velocity, slopes, stretch and foam.
void OceanOn(benchmark::State& state, Device& device, Synthesizer& synthesizer) {
  const SeaHistory sea{{{}}};
  double time_s = 1.8e9;
  absl::Status status = synthesizer.Synthesize({sea, time_s});
  std::vector<float> texels(3 * synthesizer.Read(0).size());
  StepTimes steps(device), textures(device);
  std::vector<double> ratios;
  Fftw fftw(synthesizer.waves().params());
  for ([[maybe_unused]] auto iteration : state) {
    if (!steps.wants_more()) continue;
    const double before_s = steps.total_s();
    steps.Time([&] { status.Update(synthesizer.Synthesize({sea, time_s += 1.0 / 60})); });
    textures.Time([&] {
      for (int i = 0; i < 3; ++i)
        WriteTextures(synthesizer.Read(i), std::span(texels).subspan(i * texels.size() / 3));
    });
    if (fftw.found())
      ratios.push_back((steps.total_s() - before_s) / SecondsOf([&] { fftw.Run(); }));
  }
  state.counters["step_ms"] = 1e3 * steps.median_s();
  state.counters["textures_ms"] = 1e3 * textures.median_s();
  state.counters["texels_per_second"] =
      3 * std::pow(synthesizer.waves().params().resolution, 2) / steps.median_s();
  // A step must write every field.
  CountRoofline(state, device,
                static_cast<double>(texels.size() * sizeof(float)) / steps.median_s());
  if (!status.ok()) return state.SkipWithError(status.ToString().c_str());
  CheckSteps(state, device, true);
  if (fftw.found()) {
    state.counters["fftw_ratio"] = Median(ratios);
  } else {
    state.SetLabel("install libfftw3f for fftw_ratio");
  }
}

Waves UsualWaves() {
  OceanParams params;
  params.resolution = FullOrSmall(params.resolution, 64);
  return Waves(params);
}

void OceanCuda(benchmark::State& state, Device& gpu) {
  const auto synthesizer = MakeDeviceSynthesizer(gpu, UsualWaves(), ocean::kFields);
  if (synthesizer.ok()) return OceanOn(state, gpu, **synthesizer);
  const std::string why(synthesizer.status().message());
  state.SkipWithError((absl::IsNotFound(synthesizer.status()) ? "skipped: " + why : why).c_str());
}

// A client's whole query, at random points within 100 m of it, over a sea floor that it has as
// tiles.
void Query(benchmark::State& state) {
  testing::WetWorld world;
  absl::Status status = world.Load(
      "terrain: {procedural: {kind: hills, size_m: 4096, relief_m: 40}, sea_level_m: 45}\nocean: "
      "{}");
  if (status.ok()) status = world.Run(1);
  if (!status.ok()) return state.SkipWithError(status.ToString().c_str());
  testing::WaterClient client(world, {2000, 2000}, 100);
  if (!client.Receive().ok()) return state.SkipWithError("the client has no water");
  std::vector<Vec2d> points_m(20'000);
  for (size_t i = 0; i < points_m.size(); ++i)
    points_m[i] = {1900 + 200 * RandomUnit(1, i), 1900 + 200 * RandomUnit(2, i)};
  std::vector<double> seconds;
  bool agreed = true;
  for ([[maybe_unused]] auto iteration : state) {
    seconds.push_back(SecondsOf([&] {
      WaterSampler sampler(client.cache(),
                           world.time_s() - 0.016 * static_cast<double>(seconds.size()));
      WaterReading readings[Swell::kBatch];
      for (size_t first = 0; first < points_m.size(); first += Swell::kBatch) {
        sampler.At(std::span(points_m).subspan(first, Swell::kBatch), readings);
        for (const WaterReading& reading : readings)
          agreed &= reading.agreed && reading.water.kind == WaterKind::kSea;
        benchmark::DoNotOptimize(readings);
      }
    }));
  }
  state.counters["queries_per_second"] = static_cast<double>(points_m.size()) / Median(seconds);
  if (!agreed) state.SkipWithError("a query had no waves");
}

void Timed(benchmark::internal::Benchmark* benchmark) {
  benchmark->Iterations(41)->UseRealTime()->Unit(benchmark::kMillisecond);
}

void RiverCpu(benchmark::State& state) { RiverOn(state, *OpenCpuDevice(1), 1024); }
void RiverCuda(benchmark::State& state) {
  OnGpu(state, [](benchmark::State& on, Device& gpu) { RiverOn(on, gpu, 4096); });
}
void RipplesCpu(benchmark::State& state) { RipplesOn(state, *OpenCpuDevice(1), 1024); }
void RipplesCuda(benchmark::State& state) {
  OnGpu(state, [](benchmark::State& on, Device& gpu) { RipplesOn(on, gpu, 4096); });
}
void OceanCpu(benchmark::State& state) {
  OceanOn(state, *OpenCpuDevice(1), *MakeHostSynthesizer(UsualWaves(), ocean::kFields));
}
void OceanGpu(benchmark::State& state) { OnGpu(state, OceanCuda); }

BENCHMARK(RiverCpu)->Name("river/step/cpu")->Apply(Timed);
BENCHMARK(RiverCuda)->Name("river/step/cuda")->Apply(Timed);
BENCHMARK(RipplesCpu)->Name("ripples/step/cpu")->Apply(Timed);
BENCHMARK(RipplesCuda)->Name("ripples/step/cuda")->Apply(Timed);
BENCHMARK(OceanCpu)->Name("ocean/step/cpu")->Apply(Timed);
BENCHMARK(OceanGpu)->Name("ocean/step/cuda")->Apply(Timed);
BENCHMARK(Query)->Name("ocean/query/cpu")->Apply(Timed);

}  // namespace
}  // namespace leeward
