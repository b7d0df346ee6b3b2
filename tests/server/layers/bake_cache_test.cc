// Bakes on disk: what finds them, what does not, and what damage does.
#include <absl/strings/str_cat.h>

#include "tests/server/layers/wind_world.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using testing::FailsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr char kCut[] = "cutting cells";
constexpr char kDevelop[] = "developing the wind";
constexpr Vec3d kProbe{45, 35, 8};

class BakeCache : public ::testing::Test {
 protected:
  BakeCache() { world.context.cache_folder = cache.path(); }

  // A mound on one brick.
  absl::Status Load(const std::string& wind = "", const std::string& peak = "20") {
    const auto file = assets.Write(
        "mound.asc", absl::StrCat("ncols 4\nnrows 4\nxllcorner 0\nyllcorner 0\ncellsize 20\n"
                                  "0 0 0 0\n0 ",
                                  peak, " 10 0\n0 10 5 0\n0 0 0 0\n"));
    return world.Load(absl::StrCat("terrain: {file: '", file.string(),
                                   "'}\nwind: {<<: {cell_m: 10, ceiling_m: 80}, ", wind, "}"));
  }

  std::filesystem::path FileOf(const std::string& extension) const {
    for (const auto& entry : std::filesystem::directory_iterator(cache.path())) {
      if (entry.path().extension() == extension) return entry.path();
    }
    return {};
  }

  testing::ScratchFolder cache, assets;
  testing::WindWorld world;
};

// Three levels, with every list that a bake can store.
constexpr char kNested[] = R"(ceiling_m: 160, aloft: [{height_m: 100, veer_deg: 20}],
    regions: [{position_m: [40, 40, 20], size_m: [10, 10, 20], cell_m: 5}],
    portals: [{from: {position_m: [30, 30, 40], facing: [-1, 0, 0]}, size_m: 10,
               to: {position_m: [50, 50, 40], facing: [0, 1, 0]}, push_mps: 3}])";

TEST_F(BakeCache, ALoadedWorldRunsToTheSameBitsAsABakedOne) {
  for (const char* wind : {"", kNested}) {
    LayerSnapshot baked, loaded;
    ASSERT_OK(Load(wind));
    EXPECT_THAT(world.stages, ElementsAre(kCut, kDevelop));
    world.Run(1);
    world.layer->Save(baked);

    ASSERT_OK(Load(wind));
    EXPECT_THAT(world.stages, IsEmpty());
    world.Run(1);
    world.layer->Save(loaded);
    EXPECT_TRUE(loaded.data == baked.data);
  }
}

TEST_F(BakeCache, EachInputBakesAgainOnlyWhatDependsOnIt) {
  ASSERT_OK(Load());
  ASSERT_OK(Load("emitters: [{kind: vortex, position_m: [40, 40, 40]}]"));
  EXPECT_THAT(world.stages, IsEmpty());
  ASSERT_OK(Load("inflow: {from_deg: 10}"));
  EXPECT_THAT(world.stages, ElementsAre(kDevelop));
  for (const char* wind :
       {"roughness_m: 0.1", "cell_m: 11", "ceiling_m: 70", "aloft: [{height_m: 50, veer_deg: 5}]",
        "regions: [{position_m: [9, 9], size_m: [9, 9], cell_m: 5}]"}) {
    ASSERT_OK(Load(wind));
    EXPECT_THAT(world.stages, ElementsAre(kCut, kDevelop)) << wind;
  }
  ASSERT_OK(Load("", "20.5"));
  EXPECT_THAT(world.stages, ElementsAre(kCut, kDevelop));
}

TEST_F(BakeCache, ADamagedFileIsReportedAndBakedAgain) {
  ASSERT_OK(Load());
  const double expected = world.VelocityAboveGround(kProbe).x;
  for (const auto& [extension, stage] : {std::pair(".graph", kCut), std::pair(".flow", kDevelop)}) {
    const std::string name = FileOf(extension).filename();
    const std::string whole = testing::ReadFile(FileOf(extension));
    std::vector<std::string> damaged = {"", whole.substr(0, whole.size() / 2), whole + "x"};
    // Each field of the header, a record, and the index.
    for (const size_t at : {0UL, 8UL, 16UL, 64UL, 72UL, 80UL, whole.size() / 2, whole.size() - 9}) {
      damaged.emplace_back(whole)[at] ^= 4;
    }
    for (const std::string& bytes : damaged) {
      cache.Write(name, bytes);
      ASSERT_OK(Load());
      EXPECT_THAT(world.warnings,
                  ElementsAre(AllOf(HasSubstr(name), HasSubstr("baking it again"))));
      EXPECT_THAT(world.stages, ElementsAre(stage));
      EXPECT_EQ(world.VelocityAboveGround(kProbe).x, expected);
    }
  }
}

TEST_F(BakeCache, ACancelledBakeStoresNoFlow) {
  world.context.progress = [](const std::string& stage, double share) {
    return stage != kDevelop || share < 0.5;
  };
  EXPECT_THAT(Load(), FailsWith("cancelled"));
  EXPECT_EQ(FileOf(".flow"), "");
  EXPECT_EQ(FileOf(".partial"), "");
}

TEST_F(BakeCache, AFolderThatCannotBeWrittenOnlyWarns) {
  world.context.cache_folder = cache.Write("a-file", "") / "bakes";
  ASSERT_OK(Load("spin_up: false"));
  EXPECT_THAT(world.warnings, ElementsAre(HasSubstr("the next start will bake again")));
}

// Never bake these files again: every later release must open them.
TEST_F(BakeCache, StoredFilesOfFormat1StillOpen) {
  ASSERT_OK(Load());
  const Vec3d fresh = world.VelocityAboveGround(kProbe);
  const testing::ScratchFolder stored;
  std::filesystem::copy(testing::SourcePath("tests/server/layers/bake_format_1"), stored.path());
  world.context.cache_folder = stored.path();
  ASSERT_OK(Load());
  // The graph is used as it is, and the flow goes on from the stored one to today's.
  EXPECT_THAT(world.stages, ElementsAre("updating the wind"));
  EXPECT_LT(Length(world.VelocityAboveGround(kProbe) - fresh), 0.1);
  ASSERT_OK(Load());
  EXPECT_THAT(world.stages, IsEmpty());
}

}  // namespace
}  // namespace leeward
