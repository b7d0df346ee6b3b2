// The codec of a wet surface's texture.
#include "kernels/surface/texture.h"

#include <absl/strings/escaping.h>

#include "kernels/math/random.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::surface {
namespace {

using testing::FailsWith;
using testing::ReadFile;
using testing::SourcePath;

Texture Blot(int x, int y) {
  Texture texture(32);
  for (int texel = 0; texel < 32 * 32; ++texel) {
    const int dx = texel % 32 - x, dy = texel / 32 - y;
    texture.codes[texel] = std::max(kTopCode - 2 * (dx * dx + dy * dy), 0);
    texture.codes[32 * 32 + texel] = texture.codes[texel] / 3;
  }
  return texture;
}

TEST(WetTexture, AnyChangeComesBackExactly) {
  Texture noise(32);
  for (size_t texel = 0; texel < noise.codes.size(); ++texel)
    noise.codes[texel] = static_cast<uint8_t>(64 * RandomUnit(1, texel));
  Texture held(32);
  for (const Texture& next : {Blot(9, 9), Blot(10, 12), noise, noise, Texture(32)}) {
    ASSERT_OK(ApplyChange(EncodeChange(held, next), held));
    EXPECT_EQ(held, next);
  }
  EXPECT_LT(EncodeChange(Texture(1024), Texture(1024)).size(), 64);
}

TEST(WetTexture, ReadsFormatOneAndRefusesItCutShortOrPadded) {
  const std::string text = ReadFile(SourcePath("tests/kernels/surface/format_1.txt"));
  const std::string stored = absl::HexStringToBytes(text.substr(0, text.find('\n')));
  Texture texture = Blot(9, 9);
  ASSERT_OK(ApplyChange(stored, texture));
  EXPECT_EQ(texture, Blot(10, 12));
  for (size_t size = 0; size <= stored.size(); ++size) {
    texture = Blot(9, 9);
    EXPECT_THAT(ApplyChange(size < stored.size() ? stored.substr(0, size) : stored + '\0', texture),
                FailsWith("damaged"));
  }
}

}  // namespace
}  // namespace leeward::surface
