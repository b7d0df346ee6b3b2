// The codec of a wet surface's texture.
#include "kernels/surface/picture.h"

#include <absl/strings/escaping.h>

#include "kernels/math/random.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::surface {
namespace {

using testing::FailsWith;
using testing::ReadFile;
using testing::SourcePath;

Picture Blot(int x, int y) {
  Picture picture(32);
  for (int texel = 0; texel < 32 * 32; ++texel) {
    const int dx = texel % 32 - x, dy = texel / 32 - y;
    picture.codes[texel] = std::max(kTopCode - 2 * (dx * dx + dy * dy), 0);
    picture.codes[32 * 32 + texel] = picture.codes[texel] / 3;
  }
  return picture;
}

TEST(WetPicture, AnyChangeComesBackExactly) {
  Picture noise(32);
  for (size_t texel = 0; texel < noise.codes.size(); ++texel)
    noise.codes[texel] = static_cast<uint8_t>(64 * RandomUnit(1, texel));
  Picture held(32);
  for (const Picture& next : {Blot(9, 9), Blot(10, 12), noise, noise, Picture(32)}) {
    ASSERT_OK(ApplyChange(EncodeChange(held, next), held));
    EXPECT_EQ(held, next);
  }
  EXPECT_LT(EncodeChange(Picture(1024), Picture(1024)).size(), 64);
}

TEST(WetPicture, ReadsFormatOneAndRefusesItCutShortOrPadded) {
  const std::string text = ReadFile(SourcePath("tests/kernels/surface/format_1.txt"));
  const std::string stored = absl::HexStringToBytes(text.substr(0, text.find('\n')));
  Picture picture = Blot(9, 9);
  ASSERT_OK(ApplyChange(stored, picture));
  EXPECT_EQ(picture, Blot(10, 12));
  for (size_t size = 0; size <= stored.size(); ++size) {
    picture = Blot(9, 9);
    EXPECT_THAT(ApplyChange(size < stored.size() ? stored.substr(0, size) : stored + '\0', picture),
                FailsWith("damaged"));
  }
}

}  // namespace
}  // namespace leeward::surface
