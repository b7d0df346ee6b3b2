#include <map>
#include <numbers>
#include <sstream>

#include <absl/strings/escaping.h>

#include "kernels/volume/black_body.h"
#include "kernels/volume/codec.h"
#include "kernels/volume/mesh.h"
#include "tests/scenes/volume_fields.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

using enum VolumeKind;

TEST(LiquidMesh, IsClosedFacesOutwardAndLiesOnTheSurface) {
  const VolumeFields ball = Ball(kLiquid, 0.7);
  const LiquidMesh mesh = MakeLiquidMesh(ball.box, ball.amount);
  EXPECT_NEAR(mesh.VolumeM3() / (4 * std::numbers::pi / 3 * 0.343), 1, 0.025);
  for (size_t i = 0; i < mesh.vertices_m.size(); ++i) {
    const Vec3d offset_m = ball.box.origin_m + Cast<double>(mesh.vertices_m[i]) - kBallCentreM;
    ASSERT_NEAR(Length(offset_m), 0.7, 0.015);
    ASSERT_GT(Dot(Normalized(offset_m), Cast<double>(mesh.normals[i])), 0.97);
  }
  // This one is cut by the box's sides.
  std::map<std::pair<uint32_t, uint32_t>, int> edges;
  for (const auto& corners : MakeLiquidMesh(ball.box, Ball(kLiquid, 1.3).amount).triangles) {
    for (int i = 0; i < 3; ++i)
      edges[std::minmax(corners[i], corners[(i + 1) % 3])] +=
          corners[i] < corners[(i + 1) % 3] ? 1 : -1;
  }
  for (const auto& [edge, balance] : edges) ASSERT_EQ(balance, 0);
}

TEST(QuantisedVolume, GivesWaterAndTwistAndTheSpreadOfItsVelocities) {
  const QuantisedVolume quantised = Quantise(Ball(kLiquid, 0.7), 0);
  WaterPoint water;
  ASSERT_TRUE(
      (VolumeMoment{&quantised, &quantised}.AddTo(kBallCentreM.x + 0.42, kBallCentreM.y, water)));
  EXPECT_NEAR(water.height_m, 4.56, 0.015);
  EXPECT_NEAR(water.depth_m, 1.12, 0.03);
  EXPECT_NEAR(water.normal().x, 0.6, 0.06);
  EXPECT_NEAR(water.velocity_mps.y, 0.84, 0.1);
  WaterPoint sea{WaterKind::kSea, 9};
  EXPECT_FALSE((VolumeMoment{&quantised, &quantised}.AddTo(kBallCentreM.x, kBallCentreM.y, sea)));
  const Flowf flow = quantised.FlowAt(kBallCentreM);
  EXPECT_NEAR(flow.twist.z, std::sin(2 * kTwistSeconds / 2), 1e-4);
  // Each flow cell has two velocities along x, 0.2 m/s apart.
  EXPECT_NEAR(Evaluate(flow.intensity, {1, 0, 0}), 0.01, 1e-4);
  EXPECT_NEAR(Evaluate(flow.intensity, {0, 0, 1}), 0, 1e-4);
}

TEST(BlackBody, HasThePublishedChromaticityOfIlluminantA) {
  // The CIE's x = 0.4476 and y = 0.4074, at 2,856 K, are linear sRGB of 1, 0.448 and 0.127.
  const Vec3f colour = BlackBodyColour(2856);
  EXPECT_NEAR(colour.y / colour.x, 0.448, 0.01);
  EXPECT_NEAR(colour.z / colour.x, 0.127, 0.01);
  EXPECT_NEAR(BlackBodyColour(1500).x, 1, 1e-3);
  EXPECT_EQ(BlackBodyColour(500), Vec3f{});
  EXPECT_EQ(BlackBodyColour(NAN), Vec3f{});
}

TEST(VolumeCodec, FollowsAGrowingBallAndSaysNothingOfAStillOne) {
  for (const VolumeKind kind : {kLiquid, kGas}) {
    const VolumeBox box = Ball(kind, 0).box;
    VolumeEncoder encoder(kind, box, 0);
    VolumeDecoder follower(kind, box, 0);
    QuantisedVolume truth;
    for (int frame = 0; frame < 5; ++frame) {
      truth = Quantise(Ball(kind, 0.4 + 0.23 * frame), 0);
      ASSERT_TRUE(encoder.Update(truth));
      const auto followed =
          follower.Apply(frame == 0 ? encoder.EncodeWhole() : encoder.EncodeDifference());
      const auto whole = VolumeDecoder(kind, box, 0).Apply(encoder.EncodeWhole());
      ASSERT_OK(followed);
      ASSERT_OK(whole);
      ASSERT_EQ(followed->amount, whole->amount);
      ASSERT_EQ(followed->FlowAt(kBallCentreM).velocity, whole->FlowAt(kBallCentreM).velocity);
      EXPECT_NEAR(followed->FlowAt(kBallCentreM + Vec3d{0.2, 0, 0}).velocity.y, 0.4, 0.15);
      for (int i = 0; i < box.count(); ++i) {
        if (kind == kLiquid) {
          ASSERT_EQ(followed->amount[i] > kSurfaceFill, truth.amount[i] > kSurfaceFill);
          continue;
        }
        ASSERT_NEAR(followed->amount[i], truth.amount[i], 0.2);
        ASSERT_NEAR(followed->heat_k[i], truth.heat_k[i], 250);
      }
      if (kind == kGas) continue;
      EXPECT_LT(Length(followed->spray.at(0).position_m - truth.spray[0].position_m), 0.012);
      EXPECT_LT(Length(followed->spray[0].velocity_mps - truth.spray[0].velocity_mps), 0.3);
    }
    truth.spray.clear();
    encoder.Update(truth);
    EXPECT_FALSE(encoder.Update(truth));
  }
}

TEST(VolumeCodec, RefusesEveryPrefixAndTrailingBytesAndADifferenceFirst) {
  for (const VolumeKind kind : {kLiquid, kGas}) {
    const VolumeFields ball = Ball(kind, 0.7);
    VolumeEncoder encoder(kind, ball.box, 1);
    encoder.Update(Quantise(ball, 1));
    const std::string whole = encoder.EncodeWhole();
    encoder.Update(Quantise(Ball(kind, 0.9), 1));
    VolumeDecoder decoder(kind, ball.box, 1);
    for (size_t size = 0; size < whole.size(); ++size)
      ASSERT_FALSE(decoder.Apply(whole.substr(0, size)).ok()) << size;
    EXPECT_THAT(decoder.Apply(whole + '\0'), FailsWith("damaged"));
    EXPECT_THAT(decoder.Apply(encoder.EncodeDifference()), FailsWith("out of turn"));
    EXPECT_THAT(decoder.Apply("\x28"), FailsWith("format 2"));
  }
}

// Each line is a payload, and then an amount and a speed that it holds: a liquid whole and changed,
// and then a gas.
TEST(VolumeCodec, TheFirstFormatStillReads) {
  std::istringstream lines(ReadFile(SourcePath("tests/kernels/volume/format_1.txt")));
  for (const VolumeKind kind : {kLiquid, kGas}) {
    VolumeDecoder decoder(kind, Ball(kind, 0).box, 2);
    for (int payload = 0; payload < 2; ++payload) {
      std::string hex;
      double amount = 0, speed_mps = 0;
      ASSERT_TRUE(lines >> hex >> amount >> speed_mps);
      const auto quantised = decoder.Apply(absl::HexStringToBytes(hex));
      ASSERT_OK(quantised);
      EXPECT_NEAR(quantised->AmountAt(kBallCentreM + Vec3d{0.8, 0, 0}), amount, 1e-5);
      EXPECT_NEAR(quantised->FlowAt(kBallCentreM + Vec3d{0.5, 0, 0}).velocity.y, speed_mps, 1e-5);
    }
  }
}

}  // namespace
}  // namespace leeward::testing
