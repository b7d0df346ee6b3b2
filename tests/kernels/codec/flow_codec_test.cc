#include "kernels/codec/flow_codec.h"

#include <cstring>
#include <limits>
#include <numbers>
#include <vector>

#include <gtest/gtest.h>

#include "kernels/codec/channels.h"
#include "kernels/codec/payload.h"
#include "kernels/math/random.h"
#include "tests/support/status.h"

namespace leeward {
namespace {

using testing::FailsWith;

constexpr double kPi = std::numbers::pi;

class Dice {
 public:
  explicit Dice(uint64_t seed) : seed_(seed) {}
  float Between(float low, float high) { return low + (high - low) * RandomUnit(seed_, index_++); }
  int Under(size_t count) { return static_cast<int>(RandomUnit(seed_, index_++) * count); }

 private:
  uint64_t seed_, index_ = 0;
};

FlowTile StillAir() {
  FlowTile tile{};
  std::fill_n(tile.planes[kDensity], kTileCells, 1.0f);
  return tile;
}

// A wave that travels through every channel, over sloping, uneven ground.
FlowTile Waves(float time_s) {
  constexpr float kMean[] = {8, -1, 0, 0, 0.05f, 0, 6, 0, 0, 1, 0, 0, -1, 0, 2, 1};
  constexpr float kSwing[] = {3, 2, 1, 0.1f, 0.05f, 0.2f, 3, 1, 1, 1, 1, 1, 1, 1, 1, 0.03f};
  float sine[kTileCells], cosine[kTileCells];
  for (int i = 0; i < kTileCells; ++i) {
    const Vec3i cell{i % 8, i / 8 % 8, i / 64};
    const float phase = Dot(Cast<float>(cell), Vec3f{0.5f, 0.3f, 0.2f}) - time_s;
    sine[i] = std::sin(phase);
    cosine[i] = std::cos(phase);
  }
  FlowTile tile;
  for (int c = 0; c < kFlowChannels; ++c) {
    const float* wave = c % 2 == 0 ? sine : cosine;
    for (int i = 0; i < kTileCells; ++i) tile.planes[c][i] = kMean[c] + kSwing[c] * wave[i];
  }
  for (int i = 0; i < kTileColumns; ++i) tile.floor_m[i] = (i * i % 37 + 9 * i - 200) * kFloorStepM;
  return tile;
}

FlowTile Held(const FlowDecoder& decoder) {
  FlowTile tile;
  decoder.Reconstruct(tile);
  return tile;
}

FlowTile Decoded(const FlowEncoder& encoder) {
  FlowDecoder decoder;
  EXPECT_OK(decoder.Apply(encoder.EncodeWhole()));
  return Held(decoder);
}

FlowTile RoundTrip(const FlowTile& tile, double quality = 1) {
  FlowEncoder encoder(quality);
  encoder.Update(tile, 1);
  return Decoded(encoder);
}

bool Same(const FlowTile& a, const FlowTile& b) {
  return std::ranges::equal(a.planes, b.planes, std::ranges::equal) &&
         std::ranges::equal(a.floor_m, b.floor_m);
}

bool AllFinite(const FlowTile& tile) {
  const auto finite = [](const auto& values) {
    return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
  };
  return std::ranges::all_of(tile.planes, finite) && finite(tile.floor_m);
}

float WorstVelocityError(const FlowTile& a, const FlowTile& b) {
  float worst = 0;
  for (int i = 0; i < kTileCells; ++i) {
    worst = std::max(worst, Length(a.at(i).velocity - b.at(i).velocity));
  }
  return worst;
}

TEST(Dct, TurnsEachCosineIntoOneCoefficientAndBack) {
  const auto basis = [](int k, int n) {
    return std::sqrt(k == 0 ? 0.125 : 0.25) * std::cos((2 * n + 1) * k * kPi / 16);
  };
  for (int index = 0; index < kTileCells; ++index) {
    codec::Block cells;
    for (int i = 0; i < kTileCells; ++i) {
      cells[i] =
          basis(index / 8 % 8, i % 8) * basis(index % 8, i / 8 % 8) * basis(index / 64, i / 64);
    }
    codec::Block block = cells;
    codec::ForwardDct(block);
    for (int i = 0; i < kTileCells; ++i) ASSERT_NEAR(block[i], i == index, 1e-6);
    codec::InverseDct(block);
    for (int i = 0; i < kTileCells; ++i) ASSERT_NEAR(block[i], cells[i], 1e-6);
  }
}

TEST(Channels, HaveTheDocumentedSteps) {
  FlowTile tile = StillAir();
  tile.planes[kTwist + 1][0] = std::sin(kPi / 4);
  tile.planes[kIntensity][0] = 9;
  tile.planes[kIntensity + 4][0] = -6;
  tile.planes[kDensity][0] = 1.04f;
  codec::Channels channels;
  codec::ToChannels(tile, 1, channels);
  EXPECT_NEAR(channels[kTwist + 1][0], 90, 0.01);
  EXPECT_NEAR(channels[kIntensity][0], 30, 1e-4);
  EXPECT_NEAR(channels[kIntensity + 4][0], -10, 1e-4);
  EXPECT_NEAR(channels[kDensity][0], 10, 1e-3);
  FlowTile back;
  codec::FromChannels(channels, 1, back);
  for (int c = 0; c < kFlowChannels; ++c) EXPECT_NEAR(back.planes[c][0], tile.planes[c][0], 1e-4);
}

TEST(FlowCodec, KeepsEveryChannelWithinHalfAStepRmsAtEveryQuality) {
  const FlowTile tile = Waves(0);
  size_t smaller = 0;
  for (const float quality : {0.25f, 1.0f, 3.0f, 8.0f}) {
    FlowEncoder encoder(quality);
    encoder.Update(tile, 1);
    EXPECT_GT(encoder.EncodeWhole().size(), std::exchange(smaller, encoder.EncodeWhole().size()));
    const FlowTile decoded = Decoded(encoder);
    EXPECT_TRUE(std::ranges::equal(decoded.floor_m, tile.floor_m));
    codec::Channels truth, got;
    codec::ToChannels(tile, quality, truth);
    codec::ToChannels(decoded, quality, got);
    for (int c = 0; c < kFlowChannels; ++c) {
      double squares = 0;
      for (int i = 0; i < kTileCells; ++i) squares += std::pow(got[c][i] - truth[c][i], 2);
      EXPECT_LT(std::sqrt(squares / kTileCells), 0.5) << "channel " << c << " at " << quality;
    }
  }
}

// Spikes, sheets and noise hide in many small coefficients, under any dead zone.
TEST(FlowCodec, BoundsTheWorstVelocityErrorAndThenRests) {
  Dice dice(1);
  for (int trial = 0; trial < 300; ++trial) {
    FlowEncoder encoder;
    FlowTile tile = trial % 2 == 0 ? StillAir() : Waves(trial);
    for (TileVersion now = 1; now < 8; now += 2) {
      const int cells = 1 << dice.Under(10), first = dice.Under(kTileCells);
      const Vec3f push{dice.Between(-2, 2), dice.Between(-2, 2), dice.Between(-2, 2)};
      for (int i = first; i < first + cells; ++i) {
        for (int axis = 0; axis < 3; ++axis) {
          tile.planes[axis][i % kTileCells] += trial % 3 == 0 ? dice.Between(-2, 2) : push[axis];
        }
      }
      encoder.Update(tile, now);
      ASSERT_LE(WorstVelocityError(Decoded(encoder), tile), 0.5f) << trial;
      ASSERT_FALSE(encoder.Update(tile, now + 1)) << trial;
    }
  }
}

TEST(FlowCodec, AValueThatHoversBetweenTwoStepsCostsNothing) {
  FlowEncoder encoder;
  FlowTile tile = StillAir();
  for (TileVersion now = 1; now < 20; ++now) {
    const float steps = (now % 2 == 0 ? 10.45f : 10.55f) / std::sqrt(512.0f);
    std::fill_n(tile.planes[kVelocity], kTileCells, steps * codec::kVelocityStepMps);
    std::fill_n(tile.planes[kDensity], kTileCells, 1 + steps * codec::kDensityStep);
    EXPECT_EQ(encoder.Update(tile, now), now == 1);
  }
  EXPECT_EQ(encoder.version(), 1u);
}

TEST(FlowCodec, TenThousandDifferencesEqualTheWholeTile) {
  Dice dice(2);
  FlowEncoder encoder;
  FlowDecoder prompt, tardy;
  encoder.Update(Waves(0), 1);
  ASSERT_OK(prompt.Apply(encoder.EncodeWhole()));
  ASSERT_OK(tardy.Apply(encoder.EncodeWhole()));
  TileVersion tardy_version = 1;
  for (TileVersion now = 2; now <= 10'001; ++now) {
    ASSERT_TRUE(encoder.Update(Waves(0.02f * now), now));
    ASSERT_OK(prompt.Apply(encoder.EncodeDifference(now - 1, now)));
    if (now - tardy_version == 32 || dice.Under(20) == 0) {
      const TileVersion to = now - dice.Under(now - tardy_version);
      ASSERT_OK(tardy.Apply(encoder.EncodeDifference(std::exchange(tardy_version, to), to)));
    }
  }
  if (tardy_version != encoder.version()) {
    ASSERT_OK(tardy.Apply(encoder.EncodeDifference(tardy_version, encoder.version())));
  }
  EXPECT_TRUE(Same(Held(prompt), Decoded(encoder)));
  EXPECT_TRUE(Same(Held(tardy), Decoded(encoder)));
  EXPECT_LE(WorstVelocityError(Held(prompt), Waves(0.02f * 10'001)), 0.5f);
}

TEST(FlowCodec, RemembersThirtyTwoVersions) {
  FlowEncoder encoder;
  EXPECT_EQ(encoder.version(), 0u);
  for (TileVersion now = 10; now <= 400; now += 10) encoder.Update(Waves(now), now);
  EXPECT_EQ(encoder.After(80), 90u);
  EXPECT_EQ(encoder.After(390), 400u);
  for (const TileVersion unknown : {0, 70, 85, 400, 410}) EXPECT_EQ(encoder.After(unknown), 0u);
}

TEST(FlowCodec, AThousandMetresASecondSurvivesAReversalAtTheFinestQuality) {
  FlowEncoder encoder(8);
  FlowDecoder decoder;
  FlowTile tile = StillAir();
  std::fill_n(tile.planes[kIntensity], kTileCells, 1e6f);
  for (TileVersion now = 1; now <= 3; ++now) {
    std::fill_n(tile.planes[kVelocity], kTileCells, now == 2 ? -1000.0f : 1000.0f);
    encoder.Update(tile, now);
    ASSERT_OK(
        decoder.Apply(now == 1 ? encoder.EncodeWhole() : encoder.EncodeDifference(now - 1, now)));
    EXPECT_LT(WorstVelocityError(Held(decoder), tile), 0.01f);
    EXPECT_NEAR(Held(decoder).planes[kIntensity][77], 1e6, 10);
  }
}

TEST(FlowCodec, NonFiniteAndHugeValuesDecodeToFiniteOnes) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  Dice dice(3);
  for (const float bad : {std::nanf(""), kInfinity, -kInfinity, 3e38f, -3e38f}) {
    for (const int count : {1, 50, 5000}) {
      FlowTile tile = Waves(1);
      for (int i = 0; i < count; ++i) {
        for (auto& plane : tile.planes) plane[dice.Under(kTileCells)] = bad;
        tile.floor_m[dice.Under(kTileColumns)] = i % 2 == 0 ? bad : -bad;
      }
      EXPECT_TRUE(AllFinite(RoundTrip(tile, 8))) << bad;
      EXPECT_TRUE(AllFinite(RoundTrip(tile, bad))) << bad;
    }
  }
}

// A room of 4 x 4 x 3 cells on a solid layer.
FlowTile WithRoom(FlowTile tile) {
  const auto inside = [](const Vec3i& at) {
    return at.x >= 2 && at.x < 6 && at.y >= 1 && at.y < 5 && at.z < 4;
  };
  for (int cell = 0; cell < kTileCells; ++cell) {
    const Vec3i at{cell % 8, cell / 8 % 8, cell / 64};
    tile.walls[cell] = at.z == 0 ? kInSolid : 0;
    for (int axis = 0; axis < 3 && at.z > 0; ++axis) {
      Vec3i next = at;
      ++next[axis];
      if (inside(at) != inside(next)) tile.walls[cell] |= 1 << axis;
    }
  }
  return tile;
}

std::string Whole(const FlowTile& tile) {
  FlowEncoder encoder;
  encoder.Update(tile, 1);
  return encoder.EncodeWhole();
}

TEST(FlowCodec, WallsComeWithAWholeTileAndOutlastDifferences) {
  Dice dice(3);
  FlowTile tile = Waves(0);
  for (uint8_t& bits : tile.walls) bits = dice.Under(32);
  FlowEncoder encoder;
  FlowDecoder decoder;
  encoder.Update(tile, 1);
  ASSERT_OK(decoder.Apply(encoder.EncodeWhole()));
  ASSERT_TRUE(encoder.Update(Waves(1), 2));
  ASSERT_OK(decoder.Apply(encoder.EncodeDifference(1, 2)));
  EXPECT_TRUE(std::ranges::equal(Held(decoder).walls, tile.walls));
  ASSERT_OK(decoder.Apply(Whole(Waves(0))));
  EXPECT_EQ(std::ranges::max(Held(decoder).walls), 0);
}

TEST(FlowCodec, ARoomCostsAFewDozenBytes) {
  EXPECT_LT(Whole(WithRoom(Waves(0))).size() - Whole(Waves(0)).size(), 48);
}

class DamagedPayload : public ::testing::Test {
 protected:
  void SetUp() override {
    FlowEncoder encoder(0.5);
    encoder.Update(Waves(0), 1);
    payloads_.push_back(encoder.EncodeWhole());
    for (TileVersion now = 2; now < 40; ++now) {
      const TileVersion from = encoder.version();
      if (encoder.Update(Waves(0.001f * now * now), now)) {
        payloads_.push_back(encoder.EncodeDifference(from, now));
      }
    }
    payloads_.push_back(Whole(WithRoom(Waves(0))));
    ASSERT_OK(decoder_.Apply(payloads_[0]));
    before_ = Held(decoder_);
  }
  bool Unchanged() const { return Same(Held(decoder_), before_); }

  std::vector<std::string> payloads_;  // A whole tile, differences, and a tile with walls.
  FlowDecoder decoder_;
  FlowTile before_;
};

TEST_F(DamagedPayload, EveryPrefixAndTrailingByteIsRefused) {
  for (const std::string& payload : payloads_) {
    for (size_t size = 0; size < payload.size(); ++size) {
      ASSERT_THAT(decoder_.Apply(payload.substr(0, size)), FailsWith("truncated")) << size;
    }
    for (int byte = 0; byte < 256; ++byte) {
      ASSERT_FALSE(decoder_.Apply(payload + static_cast<char>(byte)).ok()) << byte;
    }
  }
  EXPECT_TRUE(Unchanged());
}

TEST_F(DamagedPayload, EveryBrokenHeaderIsRefused) {
  for (const std::string& payload : payloads_) {
    for (int flip = 1; flip < 256; ++flip) {
      std::string broken = payload;
      broken[0] = static_cast<char>(broken[0] ^ flip);
      ASSERT_THAT(decoder_.Apply(broken), FailsWith(flip < 16 ? "damaged" : "update the client"));
    }
  }
  for (const int quality : {0, 63, 2049, 65535}) {
    std::string broken = payloads_[0];
    broken[1] = static_cast<char>(quality);
    broken[2] = static_cast<char>(quality >> 8);
    EXPECT_THAT(decoder_.Apply(broken), FailsWith("damaged"));
  }
  EXPECT_TRUE(Unchanged());
}

TEST_F(DamagedPayload, ADifferenceNeedsABase) {
  EXPECT_THAT(FlowDecoder().Apply(payloads_[1]), FailsWith("before the whole tile"));
}

// Some damage makes another valid payload. It is the frame's checksum that catches that.
TEST_F(DamagedPayload, RandomDamageIsRefusedOrDecodesToFiniteValues) {
  Dice dice(4);
  for (int trial = 0; trial < 5000; ++trial) {
    std::string broken = payloads_[trial % 4 == 0 ? 0 : dice.Under(payloads_.size())];
    const int start = 1 + dice.Under(broken.size() - 1);
    if (trial % 3 == 0) {
      std::fill(broken.begin() + start, broken.end(), trial % 2 == 0 ? '\xff' : '\0');
    } else {
      broken[start] = static_cast<char>(dice.Under(256));
    }
    if (decoder_.Apply(broken).ok()) {
      before_ = Held(decoder_);
      ASSERT_TRUE(AllFinite(before_));
    }
    if (trial % 50 == 0) {
      ASSERT_TRUE(Unchanged());
    }
  }
}

TEST_F(DamagedPayload, DifferencesCannotPileUpToAnOverflow) {
  codec::Terms huge;
  for (int channel = 0; channel < kFlowChannels; ++channel) {
    for (int rank = 0; rank < kTileCells; ++rank) huge.Add(rank, codec::kCoefficientLimit * 3 / 4);
    huge.EndChannel(channel);
  }
  const std::string payload = codec::WritePayload(nullptr, huge);
  ASSERT_OK(decoder_.Apply(payload));
  before_ = Held(decoder_);
  EXPECT_TRUE(AllFinite(before_));
  EXPECT_THAT(decoder_.Apply(payload), FailsWith("beyond the limit"));
  EXPECT_TRUE(Unchanged());
}

double VelocityError(const FlowTile& a, const FlowTile& b) {
  double sum = 0;
  for (int cell = 0; cell < kTileCells; ++cell) {
    const Vec3f error = a.at(cell).velocity - b.at(cell).velocity;
    sum += Dot(error, error);
  }
  return std::sqrt(sum / kTileCells);
}

TEST(FlowCodec, ACutKeepsToItsBytesAndLosesNothing) {
  FlowEncoder exact;
  for (int frame = 1; frame <= 20; ++frame) exact.Update(Waves(0.3f * frame), frame);
  double coarser_error = HUGE_VAL;
  for (const float most_bytes : {60.0f, 150.0f, 400.0f}) {
    FlowEncoder encoder;
    FlowDecoder decoder;
    encoder.Update(Waves(0.3f), 1);
    ASSERT_OK(decoder.Apply(encoder.EncodeWhole()));
    TileVersion now = 1;
    double bytes = 0;
    const auto send = [&](const FlowTile& tile) {
      encoder.Take(tile);
      const TileVersion before = encoder.version();
      if (!encoder.Publish(++now, encoder.demand().CutFor(most_bytes))) return false;
      const std::string payload = encoder.EncodeDifference(before, now);
      // The estimate counts an update's key and versions too. It takes the 40 bytes of the least
      // update that is worth sending as if that could be split, which evens out over a ring's
      // tiles.
      EXPECT_LT(payload.size() + 11, 1.1 * most_bytes + 40);
      bytes += static_cast<double>(payload.size() + 11);
      EXPECT_OK(decoder.Apply(payload));
      // One who joins now holds just what one who has followed does.
      EXPECT_EQ(VelocityError(Held(decoder), Decoded(encoder)), 0);
      return true;
    };
    for (int frame = 2; frame <= 20; ++frame) send(Waves(0.3f * frame));
    EXPECT_GT(bytes / 19, 0.7 * most_bytes);
    const double error = VelocityError(Held(decoder), Waves(6));
    EXPECT_LT(error, coarser_error);
    coarser_error = error;
    // With nothing sent, it would be 3.7 m/s on average.
    EXPECT_LT(error, 3.7 / 4);
    while (send(Waves(6))) ASSERT_LT(now, 500);
    EXPECT_EQ(encoder.EncodeWhole(), exact.EncodeWhole());
  }
}

TEST(FlowCodec, AFirstVersionHasItsMeanAtAnyCut) {
  FlowEncoder encoder;
  encoder.Take(Waves(0));
  ASSERT_TRUE(encoder.Publish(1, Demand::kGrades));
  EXPECT_LT(VelocityError(Decoded(encoder), Waves(0)), 1);
}

}  // namespace
}  // namespace leeward
