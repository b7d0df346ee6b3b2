#include "server/selftest/selftest.h"

#include <algorithm>

#include <spdlog/spdlog.h>

#include "kernels/status.h"
#include "server/selftest/trials.h"

namespace leeward {
namespace {

absl::Status UnknownDevice(const std::string& name) {
  return Invalid("device \"%s\" is unknown; give auto, cpu, cuda or strict", name);
}

absl::Status CheckAtStartUp(Device& gpu) {
  LW_ASSIGN_OR_RETURN(const SelfTestReport report,
                      CompareDevices(gpu, *OpenCpuDevice(1), kStartUpTrialSteps, true));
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
  SelfTestReport report{device.name(), reference.name()};
  for (const auto& [name, trial] : AllTrials(steps)) {
    const absl::StatusOr<std::vector<float>> result = trial(device);
    if (absl::IsNotFound(result.status())) {
      spdlog::warn("{}, so the {} is not tested, and will run on the CPU",
                   std::string(result.status().message()), name);
      continue;
    }
    LW_RETURN_IF_ERROR(device.status());
    LW_RETURN_IF_ERROR(result.status());
    LW_ASSIGN_OR_RETURN(const std::vector<float> expected, trial(reference));
    LW_RETURN_IF_ERROR(reference.status());
    const double error = TrialError(*result, expected);
    report.cases.push_back({name, error, kTrialTolerance, error <= kTrialTolerance});
    if (until_failure && error > kTrialTolerance) break;
  }
  report.passed = std::ranges::all_of(report.cases, &SelfTestCase::passed);
  return report;
}

absl::StatusOr<SelfTestReport> RunSelfTest(const std::string& device) {
  if (device == "cpu") {
    return CompareDevices(*OpenCpuDevice(0), *OpenCpuDevice(1, Backend::kLanes4), kFullTrialSteps);
  }
  if (device == "auto" || device == "cuda") {
    const absl::StatusOr<std::unique_ptr<Device>> gpu = OpenCudaDevice();
    if (gpu.ok()) return CompareDevices(**gpu, *OpenCpuDevice(0), kFullTrialSteps);
    if (device == "cuda") return gpu.status();
    spdlog::warn("{}; testing the strict host device instead", std::string(gpu.status().message()));
  } else if (device != "strict") {
    return UnknownDevice(device);
  }
  return CompareDevices(*OpenStrictDevice(), *OpenCpuDevice(0), kFullTrialSteps);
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
