// What worlds do about a GPU that fills up or fails.
#include <atomic>
#include <future>

#include "server/world/registry.h"
#include "tests/server/world/fake_layer.h"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

TEST(MemoryQuotaTest, CountsTheHostAndTheGpuApartAndTakesBothOrNeither) {
  MemoryQuota quota(100, 1000);
  std::optional<MemoryLease> lease = quota.Take({60, 600});
  ASSERT_TRUE(lease);
  EXPECT_FALSE(quota.Take({10, 401}));
  EXPECT_STREQ(quota.ShortageFor({10, 401}).flag, "--max-gpu-memory-mb");
  EXPECT_FALSE(quota.Take({41, 300}));
  EXPECT_STREQ(quota.ShortageFor({41, 300}).flag, "--max-memory-mb");
  EXPECT_TRUE(quota.Take({40, 400}));

  const MemoryLease part = lease->Split({10, 100});
  lease.reset();
  EXPECT_EQ(quota.left().host_bytes, 90);
  EXPECT_EQ(quota.left().gpu_bytes, 900);
}

class DeviceFailureTest : public ::testing::Test {
 protected:
  void SetUp() override {
    WorldOrder order;
    order.description.set_name("a");
    order.description.set_tick_hz(100);
    ASSERT_OK(registry_.Reserve(order));
    world_ = registry_.Create("a", [](const std::string&, double) { return true; }).value();
    ASSERT_OK(Checkpoint());
    stored_ = Stored();
  }

  absl::Status Checkpoint() {
    const auto written = std::make_shared<std::promise<absl::Status>>();
    world_->Checkpoint([=](const auto& response) { written->set_value(response.status()); });
    return written->get_future().get();
  }

  std::map<std::string, std::string> Stored() const {
    std::map<std::string, std::string> files;
    for (const auto& file : std::filesystem::directory_iterator(state_->Of("a").path()))
      files[file.path().filename()] = ReadFile(file.path());
    return files;
  }

  absl::StatusOr<WorldParts> Load() {
    WorldParts parts = FakeParts();
    parts.gpu_health = [this] { return lost_ ? absl::UnavailableError("lost") : absl::OkStatus(); };
    FakeLayer& layer = LayerOf(parts, 0);
    layer.advance = [this, &layer](uint64_t, double, FakeLayer::Time) {
      if (fails_quietly_) layer.layer_stats.failure = absl::InternalError("a copy failed");
      return steps_fail_ ? absl::InternalError("an illegal address") : absl::OkStatus();
    };
    return parts;
  }

  std::atomic<bool> lost_ = false, steps_fail_ = false, fails_quietly_ = false;
  const ScratchFolder folder_;
  const std::unique_ptr<StateFolder> state_ = StateFolder::Open(folder_.path()).value();
  Registry registry_{
      [this](const v1::World&, const LayerContext&) { return Load(); }, {}, {state_.get(), 3600}};
  std::shared_ptr<World> world_;
  std::map<std::string, std::string> stored_;
};

TEST_F(DeviceFailureTest, AWorldThatHasNotNoticedALostGpuStoresNothingMore) {
  lost_ = true;
  EXPECT_THAT(Checkpoint(), FailsWith("lost"));
  EXPECT_THAT(registry_.Close(absl::UnavailableError("shutting down")), FailsWith("lost"));
  EXPECT_EQ(Stored(), stored_);
}

TEST_F(DeviceFailureTest, NorDoesOneWhoseOwnDeviceFailedOutsideAStep) {
  fails_quietly_ = true;
  ASSERT_TRUE(WaitUntil([&] { return !world_->stats().layers[0].failure.ok(); }));
  EXPECT_THAT(Checkpoint(), FailsWith("a copy failed"));
  EXPECT_THAT(registry_.Close(absl::UnavailableError("shutting down")), FailsWith("a copy failed"));
  EXPECT_EQ(Stored(), stored_);
}

TEST_F(DeviceFailureTest, ALostGpuTellsClientsToComeBack) {
  lost_ = true;
  steps_fail_ = true;
  ASSERT_TRUE(WaitUntil([&] { return !world_->health().ok(); }));
  EXPECT_TRUE(absl::IsUnavailable(world_->health()));
  EXPECT_THAT(world_->health(), FailsWith("an illegal address; the server has lost its GPU"));
}

}  // namespace
}  // namespace leeward::testing
