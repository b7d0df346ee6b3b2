#include "kernels/device/gpu.h"

#include <gmock/gmock.h>

#include "tests/support/files.h"

namespace leeward {
namespace {

using ::testing::HasSubstr;

const absl::Status kNoCard = absl::NotFoundError("no CUDA-capable device is detected");
const absl::Status kRefused = absl::FailedPreconditionError("it is busy");

std::string CauseOf(const absl::Status& error, const GpuSigns& signs) {
  const std::optional<GpuObstacle> obstacle = FindGpuObstacle(error, signs);
  return obstacle ? GpuObstacle::kCauseNames[obstacle->cause] + (": " + obstacle->message) : "none";
}

TEST(GpuObstacle, AMachineWithNoCardHasNone) {
  EXPECT_EQ(CauseOf(kRefused, {{0, 0}}), "none");
  EXPECT_EQ(CauseOf(kRefused, {{13000, 0}}), "none");
  EXPECT_EQ(CauseOf(kNoCard, {{13000, 13000}}), "none");
}

TEST(GpuObstacle, ACardThatIsTurnedOffIsNone) {
  for (const char* off : {"", "-1"})
    EXPECT_EQ(CauseOf(kNoCard, {{13000, 13000}, true, off}), "none");
}

TEST(GpuObstacle, NamesWhatKeepsACardFromUse) {
  EXPECT_THAT(CauseOf(kRefused, {{0, 0}, true}), HasSubstr("no_cuda_build: "));
  EXPECT_THAT(CauseOf(kRefused, {{13000, 0}, true}),
              AllOf(HasSubstr("no_driver_library: "), HasSubstr("LD_LIBRARY_PATH")));
  EXPECT_THAT(
      CauseOf(kRefused, {{13010, 12040}}),
      HasSubstr("old_driver: the GPU's driver is for CUDA 12.4, and this build needs 13.0"));
  EXPECT_THAT(CauseOf(kNoCard, {{13000, 13000}, true, "3"}),
              AllOf(HasSubstr("hidden: "), HasSubstr("\"3\"")));
  EXPECT_THAT(CauseOf(kNoCard, {{13000, 13000}, true}), HasSubstr("cannot_open: "));
}

TEST(GpuObstacle, AnEarlierMinorVersionIsNotAnOldDriver) {
  EXPECT_THAT(CauseOf(kRefused, {{13010, 13000}}),
              HasSubstr("cannot_open: the GPU cannot be opened (it is busy)"));
}

TEST(GpuSigns, OnlyACardsOwnDeviceFileCounts) {
  const testing::ScratchFolder folder;
  for (const char* name : {"nvidia", "nvidiactl", "nvidia-uvm", "nvme0"}) folder.Write(name, "");
  EXPECT_FALSE(GpuSigns::Read(folder.path()).has_device_file);
  EXPECT_FALSE(GpuSigns::Read(folder.path() / "missing").has_device_file);
  folder.Write("nvidia5", "");
  EXPECT_TRUE(GpuSigns::Read(folder.path()).has_device_file);
}

}  // namespace
}  // namespace leeward
