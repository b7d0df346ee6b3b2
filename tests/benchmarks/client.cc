// How fast a game can sample, and what a frame costs it.
#include <algorithm>
#include <cmath>
#include <vector>

#include <benchmark/benchmark.h>

#include "client/cache/sampler.h"
#include "kernels/math/random.h"
#include "tests/client/fake_stream.h"

namespace leeward {
namespace {

using testing::FakeStream;

// A player's tiles over hills: 48 of level 0 around it, and all of the coarser levels.
struct HeldWind {
  HeldWind() {
    stream.floor_m = [](double x, double y) {
      return 12 + 10 * std::sin(x / 40) * std::cos(y / 30);
    };
    stream.wind = [](const Vec3d& p, double tick) {
      const auto swirl = static_cast<float>(std::sin(p.x / 20 + p.y / 15 + p.z / 25 - tick / 4));
      const Vec3f velocity{8 + 3 * swirl, 2 * swirl, swirl};
      return Flowf{velocity, {0, 0, swirl / 10}, AmbientIntensity(velocity, 0.15f), 1};
    };
    for (int level = 0; level < 4; ++level) {
      for (const TileKey& key : stream.Level(level)) {
        if (level > 0 || (key.place.x < 4 && key.place.y < 4 && key.place.z < 3))
          keys.push_back(key);
      }
    }
  }

  FakeStream stream;
  std::vector<TileKey> keys;
};

// The points are scattered over the finest tiles and past them, from the ground up, and the time
// lies between two frames that changed every tile.
void Sample(benchmark::State& state, bool gusty, size_t batch) {
  HeldWind scene;
  WindCache cache;
  for (const uint64_t tick : {2, 4, 6}) {
    if (!cache.Apply(scene.stream.Next(tick, scene.keys)).ok()) {
      return state.SkipWithError("a frame was refused");
    }
  }
  std::vector<Vec3d> points(1 << 16);
  for (size_t i = 0; i < points.size(); ++i) {
    const double x = 160 * RandomUnit(1, i), y = 160 * RandomUnit(2, i);
    points[i] =
        FakeStream::kOriginM + Vec3d{x, y, scene.stream.floor_m(x, y) + 60 * RandomUnit(3, i)};
  }
  std::vector<Vec3f> velocities(points.size());
  std::vector<SampleInfo> infos(points.size());
  for (auto _ : state) {
    for (size_t i = 0; i < points.size(); i += batch) {
      const Sampler sampler(cache, {FakeStream::TimeOf(4.7)});
      if (gusty) {
        sampler.Gusty({&points[i], batch}, {&velocities[i], batch}, {&infos[i], batch});
      } else {
        sampler.Velocity({&points[i], batch}, {&velocities[i], batch}, {&infos[i], batch});
      }
    }
    benchmark::DoNotOptimize(velocities.data());
  }
  const auto interpolated = std::ranges::count(infos, SampleSource::kTiles, &SampleInfo::source);
  state.counters["samples_per_second"] = {static_cast<double>(interpolated),
                                          benchmark::Counter::kIsIterationInvariantRate};
  state.counters["tiles"] = static_cast<double>(cache.Status().tiles);
}

void ApplyFrames(benchmark::State& state) {
  HeldWind scene;
  std::vector<v1::PlayResponse> frames;
  for (uint64_t tick = 2; tick <= 20; tick += 2) {
    frames.push_back(testing::Seal(scene.stream.Next(tick, scene.keys)));
  }
  WindCache cache;
  for (auto _ : state) {
    for (const v1::PlayResponse& frame : frames) {
      if (!cache.Apply(frame).ok()) return state.SkipWithError("a frame was refused");
    }
  }
  state.counters["tiles_per_second"] = {static_cast<double>(frames.size() * scene.keys.size()),
                                        benchmark::Counter::kIsIterationInvariantRate};
}

BENCHMARK_CAPTURE(Sample, velocity, false, 1024)->Name("client/sample/cpu");
BENCHMARK_CAPTURE(Sample, single, false, 1)->Name("client/single/cpu");
BENCHMARK_CAPTURE(Sample, gusty, true, 1024)->Name("client/gusty/cpu");
BENCHMARK(ApplyFrames)->Name("client/frames/cpu");

}  // namespace
}  // namespace leeward
