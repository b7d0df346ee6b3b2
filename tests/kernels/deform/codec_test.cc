// The codec of a body's skin.
#include "kernels/deform/codec.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>

#include "tests/support/files.h"
#include "tests/support/status.h"
#include "tests/support/vectors.h"

namespace leeward::deform {
namespace {

using testing::Dice;
using testing::FailsWith;
using testing::IsNear;
using testing::ReadFile;
using testing::SourcePath;

// A strip of 2 x 12 vertices, 600 km out.
Topology Strip() {
  Topology strip{{73, 0, -1}};
  for (uint32_t index = 0; index < 24; ++index) {
    strip.rests.push_back(Cast<int>(Vec3<uint32_t>{index / 2 * 400, 0, index % 2 * 400}));
    if (index >= 2) strip.indices.insert(strip.indices.end(), {index - 2, index - 1, index});
  }
  return strip;
}

std::vector<Vec3i> Bent(int by) {
  std::vector<Vec3i> steps(24);
  for (int index = 0; index < 24; ++index)
    steps[index] = {index / 2 * 18 - 900, by * index * index / 9, index % 2 * 18};
  return steps;
}

TEST(SkinCodec, AnyVerticesComeBackWithinFiveMillimetres) {
  const VertexCodec codec(DecodeTopology(EncodeTopology(Strip())).value());
  EXPECT_EQ(codec.topology(), Strip());
  Dice dice(1);
  std::vector<Vec3d> places_m(24, codec.PlaceOf({}));
  std::vector<Vec3i> held = codec.Quantise(places_m, nullptr);
  for (int frame = 0; frame < 200; ++frame) {
    for (Vec3d& place_m : places_m)
      place_m += Cast<double>(dice.Vector(frame % 50 == 0 ? 5000 : 0.003f));
    const std::vector<Vec3i>* before = frame % 7 == 0 ? nullptr : &held;
    held = codec.Decode(before, codec.Encode(before, codec.Quantise(places_m, &held))).value();
    for (size_t index = 0; index < 24; ++index)
      ASSERT_THAT(codec.PlaceOf(held[index]), IsNear(places_m[index], 0.0048));
  }
}

TEST(SkinCodec, ReadsFormatOneAndRefusesItCutShortOrPadded) {
  const VertexCodec codec(Strip());
  const std::vector<Vec3i> first = Bent(7);
  std::vector<std::string> stored = absl::StrSplit(
      ReadFile(SourcePath("tests/kernels/deform/format_1.txt")), '\n', absl::SkipEmpty());
  ASSERT_EQ(stored.size(), 3);
  for (std::string& line : stored) line = absl::HexStringToBytes(line);
  EXPECT_EQ(DecodeTopology(stored[0]).value(), Strip());
  EXPECT_EQ(codec.Decode(nullptr, stored[1]).value(), first);
  EXPECT_EQ(codec.Decode(&first, stored[2]).value(), Bent(8));
  for (int part = 0; part < 3; ++part) {
    for (size_t size = 0; size <= stored[part].size(); ++size) {
      const std::string bytes =
          size < stored[part].size() ? stored[part].substr(0, size) : stored[part] + '\0';
      EXPECT_THAT(part == 0 ? DecodeTopology(bytes).status()
                            : codec.Decode(part == 2 ? &first : nullptr, bytes).status(),
                  FailsWith("damaged"));
    }
  }
}

}  // namespace
}  // namespace leeward::deform
