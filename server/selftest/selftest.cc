#include "server/selftest/selftest.h"

#include <algorithm>
#include <functional>

#include <spdlog/spdlog.h>

#include "kernels/status.h"
#include "server/selftest/deform_trial.h"
#include "server/selftest/particle_trials.h"
#include "server/selftest/surface_trial.h"
#include "server/selftest/volume_trials.h"
#include "server/selftest/water_trials.h"
#include "server/selftest/wind_trial.h"

namespace leeward {
namespace {

constexpr int kFullSteps = 60;
constexpr int kStartUpSteps = 8;
// Devices round differently (fused multiply-adds, a GPU's quick division): about 1e-7 an operation,
// which the pressure's c² multiplies. A wrong kernel is off by 1e-2 or more.
constexpr double kTolerance = 1e-3;

absl::Status UnknownDevice(const std::string& name) {
  return Invalid("device \"%s\" is unknown; give auto, cpu, cuda or strict", name);
}

absl::Status CheckAtStartUp(Device& gpu) {
  LW_ASSIGN_OR_RETURN(const SelfTestReport report,
                      CompareDevices(gpu, *OpenCpuDevice(1), kStartUpSteps, true));
  for (const SelfTestCase& test : report.cases) {
    if (test.passed) continue;
    return absl::FailedPreconditionError(
        absl::StrFormat("%s failed its self-test: %s differs from the CPU by %g, and %g is allowed",
                        report.device, test.name, test.error, test.tolerance));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<SelfTestReport> CompareDevices(Device& device, Device& reference, int steps,
                                              bool until_failure) {
  using Trial = std::function<absl::StatusOr<std::vector<float>>(Device&)>;
  const auto wind = [steps](WindTrial trial) -> Trial {
    return [=](Device& on) { return RunWindTrial(on, trial, steps); };
  };
  const std::pair<const char*, Trial> trials[] = {
      {"wind/bricks", wind(WindTrial::kBricks)},
      {"wind/connections", wind(WindTrial::kConnections)},
      {"wind/levels", wind(WindTrial::kLevels)},
      {"river", [steps](Device& on) { return RunRiverTrial(on, steps); }},
      {"ripples", [steps](Device& on) { return RunRippleTrial(on, steps); }},
      {"liquid", [](Device& on) { return RunLiquidTrial(on); }},
      {"gas", [](Device& on) { return RunGasTrial(on); }},
      {"sph", RunSphTrial},
      {"mpm", RunMpmTrial},
      {"surface", [steps](Device& on) { return RunSurfaceTrial(on, steps); }},
      {"deformables", RunDeformTrial},
      {"ocean", RunOceanTrial}};

  SelfTestReport report{device.name(), reference.name()};
  for (const auto& [name, trial] : trials) {
    const absl::StatusOr<std::vector<float>> result = trial(device);
    if (absl::IsNotFound(result.status())) {
      spdlog::warn("{}, so the {} is not tested, and will run on the CPU",
                   std::string(result.status().message()), name);
      continue;
    }
    LW_RETURN_IF_ERROR(device.status());
    LW_RETURN_IF_ERROR(result.status());
    const std::vector<float>& tried = *result;
    LW_ASSIGN_OR_RETURN(const std::vector<float> expected, trial(reference));
    LW_RETURN_IF_ERROR(reference.status());
    double error = 0;
    for (size_t i = 0; i < tried.size(); ++i) {
      const double difference = std::fabs(tried[i] - expected[i]);
      error = std::max(error, std::isfinite(difference) ? difference : 1e30);
    }
    report.cases.push_back({name, error, kTolerance, error <= kTolerance});
    if (until_failure && error > kTolerance) break;
  }
  report.passed = std::ranges::all_of(report.cases, &SelfTestCase::passed);
  return report;
}

absl::StatusOr<SelfTestReport> RunSelfTest(const std::string& device) {
  if (device == "cpu") {
    return CompareDevices(*OpenCpuDevice(0), *OpenCpuDevice(1, Backend::kLanes4), kFullSteps);
  }
  if (device == "auto" || device == "cuda") {
    const absl::StatusOr<std::unique_ptr<Device>> gpu = OpenCudaDevice();
    if (gpu.ok()) return CompareDevices(**gpu, *OpenCpuDevice(0), kFullSteps);
    if (device == "cuda") return gpu.status();
    spdlog::warn("{}; testing the strict host device instead", std::string(gpu.status().message()));
  } else if (device != "strict") {
    return UnknownDevice(device);
  }
  return CompareDevices(*OpenStrictDevice(), *OpenCpuDevice(0), kFullSteps);
}

absl::StatusOr<std::shared_ptr<Device>> OpenCheckedDevice(const std::string& choice, int threads) {
  if (choice == "cpu") return OpenCpuDevice(threads);
  if (choice == "strict") return OpenStrictDevice();
  if (choice != "auto" && choice != "cuda") return UnknownDevice(choice);
  return CheckOrFallBack(OpenCudaDevice(), choice == "auto", threads);
}

absl::StatusOr<std::shared_ptr<Device>> CheckOrFallBack(absl::StatusOr<std::unique_ptr<Device>> gpu,
                                                        bool may_fall_back, int threads) {
  const absl::Status status = gpu.ok() ? CheckAtStartUp(**gpu) : gpu.status();
  if (status.ok()) return *std::move(gpu);
  if (!may_fall_back) {
    return absl::Status(status.code(), std::string(status.message()) + "; use --device cpu");
  }
  spdlog::log(gpu.ok() ? spdlog::level::err : spdlog::level::debug, "{}; using the CPU instead",
              std::string(status.message()));
  return OpenCpuDevice(threads);
}

}  // namespace leeward
