#include "server/selftest/selftest.h"

#include <spdlog/spdlog.h>

#include "kernels/status.h"
#include "server/selftest/device_source.h"
#include "server/selftest/trials.h"

namespace leeward {

absl::Status UnknownDevice(const std::string& name) {
  return Invalid("device \"%s\" is unknown; give auto, cpu, cuda or strict", name);
}

absl::StatusOr<SelfTestReport> CompareDevices(Device& device, Device& reference, int steps,
                                              bool until_failure) {
  SelfTestReport report{device.name(), reference.name()};
  for (const auto& [name, trial] : AllTrials(steps)) {
    const absl::StatusOr<std::vector<float>> result = trial(device);
    LW_RETURN_IF_ERROR(device.status());
    if (absl::IsNotFound(result.status())) {
      report.cases.push_back({.name = name,
                              .tolerance = kTrialTolerance,
                              .skip_reason = std::string(result.status().message())});
      continue;
    }
    LW_RETURN_IF_ERROR(result.status());
    LW_ASSIGN_OR_RETURN(const std::vector<float> expected, trial(reference));
    LW_RETURN_IF_ERROR(reference.status());
    const double error = TrialError(*result, expected);
    report.cases.push_back({name, error, kTrialTolerance, error <= kTrialTolerance});
    if (until_failure && error > kTrialTolerance) break;
  }
  return report;
}

absl::StatusOr<SelfTestReport> RunSelfTest(const std::string& device, int steps) {
  if (device == "cpu") {
    return CompareDevices(*OpenCpuDevice(0), *OpenCpuDevice(1, Backend::kLanes4), steps);
  }
  if (device == "auto" || device == "cuda") {
    const absl::StatusOr<std::unique_ptr<Device>> gpu = OpenGpu();
    if (gpu.ok()) return CompareDevices(**gpu, *OpenCpuDevice(0), steps);
    // A card that cannot be opened should not seem to have passed.
    if (device == "cuda" || !absl::IsNotFound(gpu.status())) return gpu.status();
    spdlog::warn("{}; testing the strict host device instead", std::string(gpu.status().message()));
  } else if (device != "strict") {
    return UnknownDevice(device);
  }
  return CompareDevices(*OpenStrictDevice(), *OpenCpuDevice(0), steps);
}

absl::Status CheckAtStartUp(Device& gpu) {
  LW_ASSIGN_OR_RETURN(const SelfTestReport report,
                      CompareDevices(gpu, *OpenCpuDevice(1), kStartUpTrialSteps, true));
  for (const SelfTestCase& test : report.cases) {
    if (test.skipped()) {
      spdlog::warn("{}, so the {} is not tested, and will run on the CPU", test.skip_reason,
                   test.name);
    } else if (!test.passed) {
      return absl::FailedPreconditionError(absl::StrFormat(
          "%s failed its self-test: %s differs from the CPU by %g, and %g is allowed",
          report.device, test.name, test.error, test.tolerance));
    }
  }
  spdlog::info("{} has passed its self-test", report.device);
  return absl::OkStatus();
}

}  // namespace leeward
