#include <random>

#include <gmock/gmock.h>

#include "tests/scenes/volume_scenes.h"

namespace leeward::testing {
namespace {

// The particles' planes and the fill, after random particles have given their velocities to the
// grid and taken them back. Half of them crowd the lowest rows, and the rest lie anywhere.
std::vector<float> Transferred(Device& device, const Vec3i& cells, bool affine) {
  const int count = 100 * cells.x + 1;
  const auto liquid =
      MakeLiquid(device, {{{}, 0.1, cells}}, {}, {.affine = affine, .most_particles = count});
  std::mt19937 random(1);
  std::uniform_real_distribution<float> share(0.001f, 0.999f);
  std::vector<float> arrays(liquid->SavedFloats(count));
  const int64_t first = liquid->SavedFloats(0);
  for (int i = 0; first + i < std::ssize(arrays); ++i) {
    const int plane = i / count;
    const int span = plane >= 3 ? 1 : plane > 0 && i % count < count / 2 ? 2 : cells[plane];
    arrays[first + i] = 1 + static_cast<float>(span) * share(random);
  }
  EXPECT_TRUE(liquid->Restore({.particles = count}, {}, arrays));
  EXPECT_EQ(liquid->memo().particles, count);
  liquid->TransferAndBack();
  liquid->Save(arrays);
  std::vector<float> values = liquid->Read(false).amount;
  values.insert(values.end(), arrays.begin() + first, arrays.end());
  return values;
}

// Rows end before, at and after the end of a set of lanes. The values are of the order of 1, and
// each is a sum of some hundred terms, whose order differs.
TEST(Transfer, EveryWidthOfLanesAgreesWithOneLane) {
  for (const int length : {1, 7, 15, 16, 17, 35}) {
    for (const bool affine : {false, true}) {
      const Vec3i cells{length, 5, 4};
      const std::vector<float> expected = Transferred(*OpenStrictDevice(), cells, affine);
      for (const Backend lanes : CpuBackends()) {
        const auto device = OpenCpuDevice(1, lanes);
        EXPECT_THAT(Transferred(*device, cells, affine),
                    ::testing::Pointwise(::testing::FloatNear(2e-5f), expected))
            << device->name() << " " << length << " " << affine;
      }
    }
  }
}

// It has enough rows for two threads, and their shares end within rows.
TEST(Transfer, HasTheSameBitsOnTwoThreads) {
  const Vec3i cells{35, 48, 48};
  EXPECT_EQ(Transferred(*OpenCpuDevice(1), cells, false),
            Transferred(*OpenCpuDevice(2), cells, false));
}

}  // namespace
}  // namespace leeward::testing
