#include "kernels/codec/surface_codec.h"

#include <absl/strings/escaping.h>
#include <gtest/gtest.h>

#include "tests/support/status.h"

namespace leeward {
namespace {

using testing::FailsWith;

constexpr SurfaceChannel kFormat[] = {{0.25f}, {0.05f, true}};

// A slope with a cliff, and a travelling wave.
SurfaceTile TileAt(int time) {
  SurfaceTile tile(2);
  for (int node = 0; node < kSurfaceNodes; ++node) {
    const int x = node % kSurfaceSide, y = node / kSurfaceSide;
    tile[0][node] = static_cast<float>(3000 + 0.5 * y + (x > time ? 7 : 0));
    tile[1][node] = static_cast<float>(0.2 * std::cos(M_PI * (x + 0.5) / 16) * time);
  }
  return tile;
}

void ExpectNear(const SurfaceTile& decoded, const SurfaceTile& truth) {
  for (int node = 0; node < kSurfaceNodes; ++node) {
    ASSERT_NEAR(decoded[0][node], truth[0][node], 0.65 * 0.25);
    ASSERT_NEAR(decoded[1][node], truth[1][node], 0.05);
  }
}

TEST(SurfaceCodec, DifferencesAddUpToTheWholeTileAndASteadyOneCostsNothing) {
  SurfaceEncoder encoder(kFormat);
  SurfaceDecoder each(kFormat), late(kFormat), whole(kFormat);
  ASSERT_TRUE(encoder.Update(TileAt(1), 1));
  ASSERT_OK(each.Apply(encoder.EncodeWhole()));
  ASSERT_OK(late.Apply(encoder.EncodeWhole()));
  for (int time = 2; time <= 12; ++time) {
    ASSERT_TRUE(encoder.Update(TileAt(time), time));
    ASSERT_OK(each.Apply(encoder.EncodeDifference(time - 1, time)));
    ExpectNear(each.Reconstruct(), TileAt(time));
  }
  EXPECT_FALSE(encoder.Update(TileAt(12), 13));
  EXPECT_EQ(encoder.After(5), 6);
  EXPECT_EQ(encoder.After(12), 0);
  ASSERT_OK(late.Apply(encoder.EncodeDifference(1, 12)));
  ASSERT_OK(whole.Apply(encoder.EncodeWhole()));
  EXPECT_EQ(late.Reconstruct(), each.Reconstruct());
  EXPECT_EQ(whole.Reconstruct(), each.Reconstruct());
}

TEST(SurfaceCodec, TakesAnyValue) {
  SurfaceEncoder encoder(kFormat);
  SurfaceDecoder decoder(kFormat);
  SurfaceTile tile(2);
  for (int time = 1; time <= 2; ++time) {
    for (int node = 0; node < kSurfaceNodes; ++node)
      tile[0][node] = (node + node / 16 + time) % 2 == 0 ? 1e30f : -INFINITY;
    tile[1][3] = NAN;
    encoder.Update(tile, time);
    ASSERT_OK(decoder.Apply(time == 1 ? encoder.EncodeWhole() : encoder.EncodeDifference(1, 2)));
  }
  EXPECT_EQ(decoder.Reconstruct()[0][0], 0.25 * (1 << 24));
  EXPECT_EQ(decoder.Reconstruct()[1][3], 0);
}

// Format 1, as it was first released. These are never made again.
constexpr char kStoredWhole[] = "14f0a7f7fff98c737b8e5ff85421d5605bc5b881c03c43";
constexpr char kStoredDifference[] = "15f0a084353b034225545d9050a99f9b7bdcbab5394e8e";

TEST(SurfaceCodec, ReadsStoredBytesAndRefusesDamagedOnes) {
  const std::string whole = absl::HexStringToBytes(kStoredWhole),
                    difference = absl::HexStringToBytes(kStoredDifference);
  SurfaceDecoder decoder(kFormat);
  EXPECT_THAT(decoder.Apply(difference), FailsWith("before the whole tile"));
  ASSERT_OK(decoder.Apply(whole));
  for (const std::string& payload : {whole, difference}) {
    for (size_t size = 0; size < payload.size(); ++size)
      EXPECT_THAT(decoder.Apply(payload.substr(0, size)), FailsWith("damaged"));
    EXPECT_THAT(decoder.Apply(payload + '\0'), FailsWith("damaged"));
    EXPECT_THAT(decoder.Apply('\x24' + payload.substr(1)), FailsWith("format 2"));
  }
  ExpectNear(decoder.Reconstruct(), TileAt(3));
  ASSERT_OK(decoder.Apply(difference));
  ExpectNear(decoder.Reconstruct(), TileAt(4));
}

TEST(SurfaceCodec, ACutSendsTheTallestWavesFirstAndLosesNothing) {
  SurfaceTile waves(1);
  for (int node = 0; node < kSurfaceNodes; ++node)
    waves[0][node] = 0.5f * std::sin(0.4f * (node % 16)) + 0.05f * std::sin(0.37f * node * node);
  SurfaceEncoder encoder(kRippleFormat), exact(kRippleFormat);
  for (SurfaceEncoder* each : {&encoder, &exact}) each->Update(SurfaceTile(1), 1);
  exact.Update(waves, 2);
  encoder.Take(waves);
  ASSERT_TRUE(encoder.Publish(2, encoder.demand().CutFor(50)));
  // As for a flow tile, with its key and versions.
  EXPECT_LT(encoder.EncodeDifference(1, 2).size() + 11, 1.1 * 50 + 30);
  EXPECT_GT(exact.EncodeDifference(1, 2).size(), 150);
  SurfaceDecoder decoder(kRippleFormat);
  ASSERT_OK(decoder.Apply(encoder.EncodeWhole()));
  const SurfaceTile held = decoder.Reconstruct();
  for (int node = 0; node < kSurfaceNodes; ++node) EXPECT_NEAR(held[0][node], waves[0][node], 0.1);
  // The rest goes with no new capture, as when the ripples have gone to sleep.
  for (TileVersion now = 3; encoder.Publish(now, encoder.demand().CutFor(50));)
    ASSERT_LT(++now, 50);
  EXPECT_EQ(encoder.EncodeWhole(), exact.EncodeWhole());
}

}  // namespace
}  // namespace leeward
