#include "server/selftest/selftest.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <set>

#include "server/selftest/device_source.h"
#include "server/selftest/trials.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward {
namespace {

using testing::FailsWith;

// Stands in for a GPU. It can leave out the kernels that `is_faulty` picks, or fail at them.
class FaultyDevice final : public Device {
 public:
  using Pick = std::function<bool(std::string_view name, KernelCode code)>;

  explicit FaultyDevice(Pick is_faulty, absl::Status failure = absl::OkStatus())
      : Device(Backend::kScalar), is_faulty_(std::move(is_faulty)), failure_(std::move(failure)) {}

  std::string name() const override { return "faulty"; }
  std::unique_ptr<Device> OpenSibling() const override { return nullptr; }

 private:
  static constexpr std::align_val_t kAlignment{64};

  void* Allocate(size_t bytes) override {
    return std::memset(operator new(bytes, kAlignment), 0, bytes);
  }
  void Free(void* data) override { operator delete(data, kAlignment); }
  void Transfer(void* to, const void* from, size_t bytes, Direction direction) override {
    direction == Direction::kZeros ? std::memset(to, 0, bytes) : std::memcpy(to, from, bytes);
  }
  void Start(const Launch& launch) override {
    RunOnHost(launch, [&](Totals& totals) {
      const bool is_kernel = launch.end % kItemGroup == 0;
      if (is_kernel && is_faulty_(launch.name, launch.code)) return Fail(failure_);
      launch.code(launch.kernel, {launch.begin, launch.end, &totals});
    });
  }

  Pick is_faulty_;
  absl::Status failure_;
};

std::unique_ptr<Device> Without(std::string_view kernel, absl::Status failure = absl::OkStatus()) {
  return std::make_unique<FaultyDevice>(
      [=](std::string_view name, KernelCode) { return name == kernel; }, std::move(failure));
}

int64_t KernelsBuiltForGpus() {
  int64_t count = 0;
  for (const auto& folder : std::filesystem::directory_iterator(testing::SourcePath("kernels"))) {
    for (const char* file : {"kernels.cc", "passes.cc"}) {
      if (!exists(folder.path() / file)) continue;
      const std::string text = testing::ReadFile(folder.path() / file);
      for (size_t at = 0; (at = text.find("LW_COMPILE_KERNEL(", at + 1)) != std::string::npos;)
        ++count;
    }
  }
  return count;
}

TEST(SelfTest, TakesADeviceThatAgreesAndTestsItOnlyOnce) {
  int launches = 0;
  DeviceSource devices("cuda", [&] {
    return std::make_unique<FaultyDevice>([&](std::string_view, KernelCode) {
      ++launches;
      return false;
    });
  });
  const std::shared_ptr<Device> first = devices.Open(1).value();
  EXPECT_EQ(first->name(), "faulty");
  EXPECT_GT(std::exchange(launches, 0), 0);
  EXPECT_NE(devices.Open(1).value(), first);
  EXPECT_EQ(launches, 0);
  EXPECT_EQ(devices.fallback(), std::nullopt);
}

TEST(SelfTest, RefusesADeviceThatDiffersAndNamesTheTrial) {
  EXPECT_THAT(DeviceSource("cuda", [] { return Without("sheet.halo"); }).Open(1),
              FailsWith("faulty failed its self-test: halos differs"));
}

TEST(SelfTest, LaunchesEveryKernelAndNoticesAnyThatDoesNothing) {
  std::map<KernelCode, std::string> launched;
  std::set<KernelCode> noticed;
  for (const Trial& trial : AllTrials(kStartUpTrialSteps)) {
    std::map<KernelCode, std::string> here;
    FaultyDevice sound([&](std::string_view name, KernelCode code) {
      here.emplace(code, name);
      return false;
    });
    const std::vector<float> expected = trial.run(sound).value();
    launched.insert(here.begin(), here.end());
    for (const auto& kernel : here) {
      if (noticed.contains(kernel.first)) continue;
      FaultyDevice faulty([&](std::string_view, KernelCode code) { return code == kernel.first; });
      const absl::StatusOr<std::vector<float>> tried = trial.run(faulty);
      if (!tried.ok() || TrialError(*tried, expected) > kTrialTolerance)
        noticed.insert(kernel.first);
    }
  }
  EXPECT_EQ(std::ssize(launched), KernelsBuiltForGpus());
  for (const auto& [code, name] : launched) EXPECT_TRUE(noticed.contains(code)) << name;
}

TEST(SelfTest, MissingValuesAreAnError) {
  EXPECT_GT(TrialError(std::vector{1.0f}, std::vector{1.0f, 2.0f}), kTrialTolerance);
}

TEST(SelfTest, AutoFallsBackWhereCudaRefuses) {
  const auto lost = [] { return Without("wind.merge", absl::InternalError("the GPU is lost")); };
  EXPECT_THAT(DeviceSource("cuda", lost).Open(1), FailsWith("the GPU is lost; use --device cpu"));
  DeviceSource devices("auto", lost);
  EXPECT_THAT(devices.Open(1).value()->name(), ::testing::StartsWith("cpu"));
  EXPECT_EQ(devices.fallback(), GpuObstacle::kSelfTest);
  EXPECT_OK(devices.Health());
}

}  // namespace
}  // namespace leeward
