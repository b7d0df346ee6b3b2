// surface/step, surface/bake, and what a wet texture's stream costs.
#include "kernels/surface/atlas.h"
#include "tests/benchmarks/timing.h"
#include "tests/scenes/surface_scenes.h"

namespace leeward::surface {
namespace {

// A sphere of 1 m whose UVs fill the texture, with a seam down one side and rings of thin texels.
Triangles Globe() {
  constexpr uint32_t kRings = 50, kSlices = 100;
  Triangles globe;
  std::vector<Vec2d> uvs;
  for (uint32_t index = 0; index < (kRings + 1) * (kSlices + 1); ++index) {
    const uint32_t ring = index / (kSlices + 1), slice = index % (kSlices + 1);
    const Vec2d& uv = uvs.emplace_back(Vec2d{1.0 * slice / kSlices, 1.0 * ring / kRings});
    const double around = 360 * kRadiansADegree * uv.x, down = 180 * kRadiansADegree * uv.y;
    globe.vertices.push_back(
        {std::sin(down) * std::cos(around), std::sin(down) * std::sin(around), -std::cos(down)});
    if (ring == 0 || slice == 0) continue;
    globe.corners.push_back({index, index - 1, index - kSlices - 2});
    globe.corners.push_back({index, index - kSlices - 2, index - kSlices - 1});
  }
  for (const auto& [a, b, c] : globe.corners) globe.uvs.push_back({uvs[a], uvs[b], uvs[c]});
  return globe;
}

// The whole globe is wet, in rain and a wind that turns. The time includes each tick's weather.
void Step(benchmark::State& state, Device& device, int resolution) {
  testing::Film film(device, Globe(), FullOrSmall(resolution, 32),
                     {2e-5, 0.1, 1, 0.02, 0.1, 0.002, 0.005}, 16);
  film.Uncover();
  film.solver.Add({{}, 10}, 0.8);
  StepTimes times(device);
  float turn = 0;
  const auto tick = [&] {
    turn += 0.1f;
    film.solver.Step(
        0.05, {.wind_mps = {5 * std::cos(turn), 5 * std::sin(turn), 0}, .rain_mm_per_s = 0.05f});
    return film.solver.last_substeps();
  };
  // A GPU loads its kernels in the first.
  if (device.is_gpu()) tick();
  int substeps = 0;
  times.TimeEach(state, [&] { substeps += tick(); });
  const std::vector<float> amounts = film.solver.Read(kFilm);
  const auto wet = static_cast<double>(
      std::ranges::count_if(amounts, [](float mm) { return mm > kLeastFilmMm; }));
  const double seconds = times.total_s(), ticks = times.count();
  state.counters["texels_per_second"] = wet * substeps / seconds;
  state.counters["wet_texels"] = wet;
  state.counters["substeps_a_tick"] = substeps / ticks;
  state.counters["tick_ms"] = 1e3 * seconds / ticks;
  // A substep must read and write each texel's film.
  CountRoofline(state, device, 2.0 * sizeof(float) * wet * substeps / seconds);
  CheckSteps(state, device, film.solver.sound());
}

// With its upload to the device.
void BakeGlobe(benchmark::State& state) {
  const Triangles globe = Globe();
  const auto device = OpenCpuDevice(1);
  for ([[maybe_unused]] auto iteration : state) {
    const DeviceGraph graph(*device, Bake(globe, 1024).value());
    state.counters["megabytes"] =
        static_cast<double>(device->allocated_bytes() + graph.host_bytes()) / 1e6;
  }
}

// Ten seconds at ten frames a second, on a texture of 256²: in 60 mm/h of rain, or under a splash
// of 20 ml each second.
void Stream(benchmark::State& state, bool rain) {
  const auto device = OpenCpuDevice(1);
  testing::Film film(*device, Globe(), 256, {2e-5, 0.1, 1, 0.02, 0.1, 0.002, 0.005}, 16);
  const Atlas atlas(film.texels.graph(), 0);
  Texture texture(atlas.side());
  if (rain) film.Uncover();
  double bytes = 0, seconds = 0;
  int frame = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const auto turn = static_cast<float>(frame++);
    if (!rain && frame % 10 == 1)
      film.Splash({0.8f * std::cos(turn), 0.8f * std::sin(turn), 0.6f}, 0.12f, 0.02);
    film.Run(0.1, {.rain_mm_per_s = rain ? 60.0f / 3600 : 0});
    seconds += SecondsOf([&] {
      const Texture before = texture;
      atlas.Paint(film.solver.Read(kFilm), 1, 0, texture);
      atlas.Paint(film.solver.Read(kSoaked), 0.1, 1, texture);
      bytes += static_cast<double>(EncodeChange(before, texture).size());
    });
  }
  state.counters["kbit_per_s"] = 8e-3 * bytes / (0.1 * frame);
  state.counters["encode_ms"] = 1e3 * seconds / frame;
}

const bool kRegistered = [] {
  for (const int resolution : {1024, 256}) {
    const std::string name = resolution == 1024 ? "surface/step" : "surface/step256";
    benchmark::RegisterBenchmark(
        (name + "/cpu").c_str(),
        [=](benchmark::State& state) { Step(state, *OpenCpuDevice(1), resolution); })
        ->Iterations(40)
        ->Unit(benchmark::kMillisecond);
    benchmark::RegisterBenchmark(
        (name + "/cuda").c_str(),
        [=](benchmark::State& state) {
          OnGpu(state, [=](benchmark::State& on, Device& gpu) { Step(on, gpu, resolution); });
        })
        ->Iterations(40)
        ->Unit(benchmark::kMillisecond);
  }
  benchmark::RegisterBenchmark("surface/bake1024", BakeGlobe)
      ->Iterations(1)
      ->Unit(benchmark::kSecond);
  benchmark::RegisterBenchmark("surface/stream/rain", Stream, true)->Iterations(100);
  benchmark::RegisterBenchmark("surface/stream/splashes", Stream, false)->Iterations(100);
  return true;
}();

}  // namespace
}  // namespace leeward::surface
