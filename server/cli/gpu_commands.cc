// The commands that look at a device: gpu and selftest.
#include <algorithm>

#include "kernels/status.h"
#include "kernels/text.h"
#include "server/cli/commands.h"
#include "server/cli/report.h"
#include "server/selftest/selftest.h"
#include "server/selftest/trials.h"

namespace leeward {
namespace {

Json VersionOrNull(int version) { return version > 0 ? Json(CudaVersionText(version)) : Json(); }

void PrintSelfTestJson(const SelfTestReport& result, bool passed) {
  Json report = {{"device", result.device},
                 {"reference", result.reference},
                 {"passed", passed},
                 {"skipped", Json::array()}};
  for (const SelfTestCase& test : result.cases) {
    Json entry = {{"name", test.name},
                  {"error", test.skipped() ? Json() : Json(test.error)},
                  {"tolerance", test.tolerance},
                  {"passed", test.passed},
                  {"skipped", test.skipped()}};
    if (test.skipped()) {
      entry["reason"] = test.skip_reason;
      report["skipped"].push_back(test.name);
    }
    report["cases"].push_back(std::move(entry));
  }
  Print(report);
}

void PrintSelfTestTable(const SelfTestReport& result) {
  PrintOut("%s against %s\n", result.device, result.reference);
  for (const SelfTestCase& test : result.cases) {
    if (test.skipped()) {
      PrintOut("  SKIP  %s: %s\n", test.name, test.skip_reason);
    } else {
      PrintOut("  %s  %s: error %.2g, tolerance %.2g\n", test.passed ? "pass" : "FAIL", test.name,
               test.error, test.tolerance);
    }
  }
  PrintOut("%d passed, %d failed, %d skipped\n",
           std::ranges::count_if(result.cases, &SelfTestCase::passed),
           std::ranges::count_if(result.cases, &SelfTestCase::failed),
           std::ranges::count_if(result.cases, &SelfTestCase::skipped));
}

}  // namespace

absl::Status ShowGpu(const CommonOptions& common) {
  const GpuSigns signs = GpuSigns::Read();
  const absl::StatusOr<GpuCard> card = DescribeGpu();
  Json report = {{"usable", card.ok()},
                 {"build_cuda", VersionOrNull(signs.versions.build)},
                 {"driver_cuda", VersionOrNull(signs.versions.driver)}};
  if (!card.ok()) {
    const std::optional<GpuObstacle> obstacle = FindGpuObstacle(card.status(), signs);
    absl::Status why = OpenGpu().status();
    report["cause"] = obstacle ? GpuObstacle::kCauseNames[obstacle->cause] : "no_card";
    report["reason"] = std::string(why.message());
    if (common.json) Print(report);
    return why;
  }
  if (!common.json) {
    PrintOut(
        "%s\n  compute  capability %s, %d multiprocessors\n  memory   %.0f MB free of %.0f, at up "
        "to %.0f GB/s\n  CUDA     %s in the driver, %s in this build\n",
        card->name, card->compute_capability, card->multiprocessors, card->free_bytes / 1e6,
        card->total_bytes / 1e6, card->peak_bytes_per_second / 1e9,
        CudaVersionText(signs.versions.driver), CudaVersionText(signs.versions.build));
    return absl::OkStatus();
  }
  report.update(Json{{"name", card->name},
                     {"compute_capability", card->compute_capability},
                     {"multiprocessors", card->multiprocessors},
                     {"total_bytes", card->total_bytes},
                     {"free_bytes", card->free_bytes},
                     {"peak_bytes_per_second", card->peak_bytes_per_second}});
  Print(report);
  return absl::OkStatus();
}

absl::Status SelfTest(const CommonOptions& common, const SelfTestOptions& options) {
  LW_ASSIGN_OR_RETURN(
      const SelfTestReport result,
      RunSelfTest(common.load.device, options.quick ? kStartUpTrialSteps : kFullTrialSteps));
  absl::Status status;
  if (std::ranges::any_of(result.cases, &SelfTestCase::failed)) {
    status = absl::InternalError(
        absl::StrFormat("%s disagrees with %s; use --device cpu", result.device, result.reference));
  }
  for (const SelfTestCase& test : result.cases) {
    if (!options.require_all || !test.skipped()) continue;
    status.Update(absl::FailedPreconditionError(absl::StrFormat(
        "%s, so the %s was skipped, which --require-all forbids", test.skip_reason, test.name)));
  }
  common.json ? PrintSelfTestJson(result, status.ok()) : PrintSelfTestTable(result);
  return status;
}

}  // namespace leeward
