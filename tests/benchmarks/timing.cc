#include "tests/benchmarks/timing.h"

#include "kernels/device/buffer.h"

namespace leeward {

void CountRoofline(benchmark::State& state, Device& device, double least_bytes_per_second,
                   int64_t copy_floats) {
  if (bench_flags.small) copy_floats = 1 << 12;
  Buffer<float> from(device, std::vector<float>(copy_floats, 1.0f)), to(device, copy_floats);
  // One copy on a GPU is hardly longer than the wait for it.
  const int copies = device.is_gpu() ? 8 : 1;
  std::vector<double> seconds(9);
  for (double& time : seconds) {
    time = SecondsOn(device, [&] {
      for (int copy = 0; copy < copies; ++copy) to.CopyFrom(from);
    });
  }
  const double bandwidth = 2.0 * sizeof(float) * copy_floats * copies / Median(seconds);
  state.counters["copy_bytes_per_second"] = bandwidth;
  state.counters["roofline_fraction"] = least_bytes_per_second / bandwidth;
}

void CheckSteps(benchmark::State& state, const Device& device, bool sound) {
  state.SetLabel(device.name());
  if (!device.status().ok()) {
    state.SkipWithError(std::string(device.status().message()).c_str());
  } else if (!sound) {
    state.SkipWithError("a step failed, or fell short of its tolerance");
  }
}

}  // namespace leeward
