#include "server/selftest/selftest.h"

#include <algorithm>
#include <cstring>
#include <new>

#include "tests/support/status.h"

namespace leeward {
namespace {

using testing::FailsWith;

// Stands in for a GPU. It can leave out one kernel, or fail at it.
class FaultyDevice final : public Device {
 public:
  explicit FaultyDevice(std::string kernel, absl::Status failure = absl::OkStatus())
      : Device(Backend::kScalar), kernel_(std::move(kernel)), failure_(std::move(failure)) {}

  std::string name() const override { return "faulty"; }
  std::unique_ptr<Device> OpenSibling() const override { return nullptr; }

 private:
  static constexpr std::align_val_t kAlignment{64};

  void* Allocate(size_t bytes) override {
    return std::memset(operator new(bytes, kAlignment), 0, bytes);
  }
  void Free(void* data) override { operator delete(data, kAlignment); }
  void Copy(void* to, const void* from, size_t bytes, Direction /*direction*/) override {
    std::memcpy(to, from, bytes);
  }
  Totals Launch(const char* name, KernelCode code, const void* kernel, int64_t begin,
                int64_t end) override {
    Totals totals;
    if (name == kernel_) {
      Fail(failure_);
    } else {
      code(kernel, begin, end, &totals);
    }
    return totals;
  }

  std::string kernel_;
  absl::Status failure_;
};

TEST(SelfTest, TakesADeviceThatAgrees) {
  EXPECT_EQ(CheckOrFallBack(std::make_unique<FaultyDevice>("none"), false, 1).value()->name(),
            "faulty");
}

TEST(SelfTest, NoticesAnyKernelThatDoesNothing) {
  for (const char* kernel :
       {"wind.inject",   "wind.merge",         "wind.merge_links", "wind.drain",
        "wind.average",  "wind.sharpen",       "wind.seams",       "river.profiles",
        "river.merge",   "river.rain",         "river.force",      "ripples.step",
        "ripples.raise", "sheet.survey",       "sheet.gather",     "ocean.evolve",
        "ocean.finish",  "grid.colliders",     "grid.faces",       "grid.rim",
        "grid.press",    "grid.load",          "grid.push",        "grid.subtract",
        "grid.add",      "grid.smooth",        "liquid.scatter",   "liquid.take",
        "liquid.move",   "liquid.extrapolate", "liquid.finish",    "liquid.pose_spreading",
        "liquid.room",   "gas.advect",         "gas.correct",      "gas.react",
        "gas.confine",   "gas.accelerate",     "particles.kick",   "sph.accelerate",
        "sph.weigh",     "sph.press",          "sph.predict",      "sph.advance",
        "mpm.to_cells",  "mpm.nodes",          "mpm.to_particles", "mpm.stir"}) {
    EXPECT_THAT(CheckOrFallBack(std::make_unique<FaultyDevice>(kernel), false, 1),
                FailsWith("faulty failed its self-test"))
        << kernel;
  }
}

TEST(SelfTest, AutoFallsBackWhereCudaRefuses) {
  const auto lost = [] {
    return std::make_unique<FaultyDevice>("wind.merge", absl::InternalError("the GPU is lost"));
  };
  EXPECT_THAT(CheckOrFallBack(lost(), false, 1), FailsWith("the GPU is lost; use --device cpu"));
  EXPECT_THAT(CheckOrFallBack(lost(), true, 1).value()->name(), ::testing::StartsWith("cpu"));
}

}  // namespace
}  // namespace leeward
