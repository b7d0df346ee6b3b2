#include "client/cache/sampler.h"

#include <cmath>

#include <gtest/gtest.h>

#include "client/cache/frame_check.h"
#include "kernels/math/random.h"
#include "tests/client/fake_stream.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

constexpr Vec3d kOrigin = FakeStream::kOriginM;
// The codec's step is 0.1 m/s a coefficient, and these fields are smooth.
constexpr float kCodecMps = 0.1f;
constexpr Vec3d kAloft{100, 100, 60};

Flowf Blowing(double east, double north = 0, double up = 0) {
  return {Cast<float>(Vec3d{east, north, up}), {}, AmbientIntensity({10, 0, 0}, 0.15f), 1};
}

// Level 1, sampled plainly by the projection's recipe. Each frame must carry all its tiles.
class DecodedLevel {
 public:
  explicit DecodedLevel(const TileLayout& layout) : layout_(layout) {}

  void Apply(const v1::Frame& frame) {
    earlier_ = later_;
    for (const v1::TileUpdate& update : frame.tiles()) {
      ASSERT_OK(decoders_[update.key()].Apply(update.payload()));
      decoders_[update.key()].Reconstruct(later_[update.key()]);
    }
  }

  // A share of the way between the last two frames. Nothing if the point is solid.
  std::optional<Flowf> Project(const Vec3d& point, float share) const {
    Stencil stencil = Stencil::Around(layout_, 1, point);
    float floors_m[4];
    for (int i = 0; i < 4; ++i) floors_m[i] = CornerOf(later_, stencil, i).floor_m;
    const Footing footing = Footing::Under(stencil, floors_m, {});
    const uint8_t own = CornerOf(later_, stencil, stencil.Nearest()).walls;
    const bool cave = (own & kInCave) != 0;
    if ((own & kInSolid) != 0 || (!cave && footing.IsSolid(point.z, kCellM))) return std::nullopt;
    const double z = cave ? point.z : footing.Lifted(point.z, kCellM);
    stencil = Stencil::Around(layout_, 1, {point.x, point.y, z});
    BlendCell c[8];
    BlendExtras e[8];
    uint8_t walls[8];
    for (int i = 0; i < 8; ++i) walls[i] = CornerOf(later_, stencil, i).walls;
    for (int i = 0; i < 8; ++i) {
      if ((stencil.Reachable(walls) >> i & 1) == 0) continue;
      for (const auto& [tiles, weight] : {std::pair(&earlier_, 1 - share), {&later_, share}}) {
        const Corner corner = CornerOf(*tiles, stencil, i);
        for (int j = 0; j < 8; ++j) c[i].twist_accel[j] += weight * corner.cell.twist_accel[j];
        e[i].intensity.AddScaled(corner.extras.intensity, weight);
        e[i].density += weight * corner.extras.density;
        e[i].weight = corner.extras.weight;
      }
    }
    return BlendFlow(stencil, {c, c + 1, c + 2, c + 3, c + 4, c + 5, c + 6, c + 7},
                     {e, e + 1, e + 2, e + 3, e + 4, e + 5, e + 6, e + 7},
                     cave ? Descent() : footing.DescentTo(z, kCellM));
  }

 private:
  static constexpr float kCellM = 8;
  using Tiles = std::map<uint64_t, FlowTile>;
  struct Corner {
    BlendCell cell;
    BlendExtras extras;
    float floor_m = 0;
    uint8_t walls = 0;
  };

  Corner CornerOf(const Tiles& tiles, const Stencil& stencil, int index) const {
    Vec3i at = stencil.low;
    for (int axis = 0; axis < 3; ++axis) {
      at[axis] += stencil.fraction[axis] > 0 ? index >> axis & 1 : 0;
    }
    const FlowTile& tile = tiles.at(TileKey{0, 1, at / kTileSide}.Pack());
    const int column = at.x % 8 + at.y % 8 * 8;
    Corner corner{.floor_m = tile.floor_m[column], .walls = tile.walls[column + at.z % 8 * 64]};
    PrepareCell(tile.at(column + at.z % 8 * 64), CellCentreZ(layout_, 1, at.z), corner.floor_m,
                kCellM, {}, corner.cell, corner.extras, corner.walls);
    return corner;
  }

  TileLayout layout_;
  std::map<uint64_t, FlowDecoder> decoders_;
  Tiles earlier_, later_;
};

class SamplerTest : public ::testing::Test {
 protected:
  // Frames arrive on time, by a local clock that starts with the world.
  void Feed(uint64_t tick, const std::vector<TileKey>& keys) { Feed(stream.Next(tick, keys)); }
  void Feed(const v1::Frame& frame) {
    ASSERT_OK(cache.Apply(frame, frame.time_s() - FakeStream::kStartS));
  }
  Vec3f At(const Vec3d& place, double tick, bool gameplay = false) {
    return Sampler(cache, {FakeStream::TimeOf(tick), gameplay}).Velocity(kOrigin + place, info);
  }
  Vec3f Above(const Vec3d& place, double tick) {
    return Sampler(cache, {.time_s = FakeStream::TimeOf(tick), .above_ground = true})
        .Velocity(place + Vec3d{kOrigin.x, kOrigin.y, 0}, info);
  }
  bool Agreed(double tick) {
    At(kAloft, tick, true);
    return info.agreed;
  }
  // East wind of as many m/s as the tick.
  void BlowAsTheTick() {
    stream.wind = [](const Vec3d&, double tick) { return Blowing(tick); };
  }

  void ExpectTheProjectionOverHillsAndBetweenFrames();

  FakeStream stream;
  WindCache cache;
  SampleInfo info;
};

TEST_F(SamplerTest, AirIsStillBeforeAnyFrameAndAtPointsThatAreNotFinite) {
  EXPECT_EQ(Sampler(cache).Gusty(kOrigin, info), Vec3f{});
  EXPECT_EQ(info.source, SampleSource::kNone);
  Feed(2, stream.Level(3));
  for (const double bad : {std::nan(""), HUGE_VAL, -HUGE_VAL}) {
    EXPECT_EQ(At({100, bad, 50}, 2), Vec3f{});
    EXPECT_EQ(info.source, SampleSource::kNone);
  }
  EXPECT_TRUE(IsFinite(At({1e300, -1e300, 1e300}, 2)));
  EXPECT_EQ(info.source, SampleSource::kAmbient);
}

TEST_F(SamplerTest, LinearWindIsExactAcrossTileFaces) {
  stream.wind = [](const Vec3d& p, double) { return Blowing(p.y / 10, p.z / 10, -p.x / 20); };
  Feed(2, stream.Level(1));
  for (int i = 0; i < 3000; ++i) {
    const Vec3d p{4 + 248 * RandomUnit(1, i), 4 + 248 * RandomUnit(2, i),
                  24 + 100 * RandomUnit(3, i)};
    ASSERT_LT(Length(At(p, 2) - stream.wind(p, 2).velocity), kCodecMps) << i;
    ASSERT_EQ(info.source, SampleSource::kTiles);
  }
}

// The sampler has its own, quicker sums. The server uses the projection's.
void SamplerTest::ExpectTheProjectionOverHillsAndBetweenFrames() {
  stream.floor_m = [](double x, double y) { return 30 + 25 * std::sin(x / 30) * std::cos(y / 20); };
  stream.wind = [](const Vec3d& p, double tick) {
    const auto swirl = static_cast<float>(std::sin(p.x / 9 + p.y / 7 + p.z / 5 - tick));
    const Vec3f velocity{8 + 3 * swirl, 2 * swirl, -swirl};
    return Flowf{velocity, velocity / 40, AmbientIntensity(velocity, 0.2f), 1 + swirl / 10};
  };
  DecodedLevel decoded(ToLayout(stream.world.layers(0).tiles()));
  for (const uint64_t tick : {2, 4}) {
    const v1::Frame frame = stream.Next(tick, stream.Level(1));
    Feed(frame);
    decoded.Apply(frame);
  }
  std::vector<Vec3d> points(2000);
  for (size_t i = 0; i < points.size(); ++i) {
    points[i] =
        kOrigin + Vec3d{256 * RandomUnit(1, i), 256 * RandomUnit(2, i), 128 * RandomUnit(3, i)};
  }
  std::vector<Flowf> flows(points.size());
  std::vector<SampleInfo> infos(points.size());
  const Sampler sampler(cache, {FakeStream::TimeOf(2.5)});
  sampler.FlowAt(points, flows, infos);
  for (size_t i = 0; i < points.size(); ++i) {
    const std::optional<Flowf> expected = decoded.Project(points[i], 0.25f);
    ASSERT_EQ(infos[i].source, expected ? SampleSource::kTiles : SampleSource::kSolid);
    ASSERT_EQ(sampler.Velocity(points[i], info), flows[i].velocity);
    if (!expected) continue;
    for (int channel = 0; channel < kFlowChannels; ++channel) {
      // The cache keeps the SH and the density in 16 bits.
      ASSERT_NEAR(flows[i][channel], (*expected)[channel], channel < kIntensity ? 1e-4 : 1e-3)
          << i << " " << channel;
    }
  }
}

TEST_F(SamplerTest, MatchesTheProjection) { ExpectTheProjectionOverHillsAndBetweenFrames(); }

TEST_F(SamplerTest, MatchesTheProjectionAmongWallsSolidsAndCaves) {
  stream.walls = [](const Vec3d& p, double) -> uint8_t {
    const auto cell = static_cast<uint64_t>(p.x + 256 * (p.y + 256 * p.z));
    constexpr uint8_t kKinds[] = {0, 0, kInSolid, kInCave};
    if (p.x > 192) return 0;
    return static_cast<int>(8 * RandomUnit(4, cell)) |
           kKinds[static_cast<int>(4 * RandomUnit(5, cell))];
  };
  ExpectTheProjectionOverHillsAndBetweenFrames();
}

// The room's west wall and its floor are stored in the neighbouring tiles.
TEST_F(SamplerTest, ASealedRoomIsStillUpToItsWallsAndDoesNotSlowTheWindOutside) {
  const auto inside = [](const Vec3d& p) {
    return p.x > 64 && p.x < 96 && p.y > 72 && p.y < 104 && p.z > 64 && p.z < 96;
  };
  stream.wind = [&](const Vec3d& p, double) { return Blowing(inside(p) ? 0 : 10); };
  stream.walls = [&](const Vec3d& p, double cell_m) {
    uint8_t walls = 0;
    for (int axis = 0; axis < 3; ++axis) {
      Vec3d next = p;
      next[axis] += cell_m;
      if (inside(p) != inside(next)) walls |= 1 << axis;
    }
    return walls;
  };
  Feed(2, stream.Level(1));
  for (int i = 0; i < 1000; ++i) {
    const Vec3d p =
        Vec3d{58, 66, 58} + Vec3d{RandomUnit(1, i), RandomUnit(2, i), RandomUnit(3, i)} * 44.0;
    // The codec's bound for one cell. Blending through a wall would be off by up to 5 m/s.
    ASSERT_NEAR(At(p, 2, true).x, inside(p) ? 0 : 10, 0.49) << i;
    ASSERT_TRUE(info.agreed);
  }
}

TEST_F(SamplerTest, ATunnelHasWindAtTheFinestLevelThatHasItsTile) {
  stream.floor_m = [](double, double) { return 100.0f; };
  stream.walls = [](const Vec3d& p, double) -> uint8_t {
    return p.y > 32 && p.y < 64 && p.z > 16 && p.z < 48 ? kInCave : 0;
  };
  std::vector<TileKey> keys = stream.Level(1);
  std::erase_if(keys, [](const TileKey& key) { return key.place.x > 1 && key.place.z == 0; });
  std::ranges::copy(stream.Level(2), std::back_inserter(keys));
  Feed(2, keys);
  for (const auto& [x, level] : {std::pair(30.0, 1), {200.0, 2}}) {
    EXPECT_NEAR(At({x, 33, 17}, 2, true).x, 10, kCodecMps);
    EXPECT_EQ(info.level, level);
    EXPECT_EQ(info.agreed, level == 1);
    EXPECT_EQ(At({x, 31, 17}, 2), Vec3f{});
    EXPECT_EQ(info.source, SampleSource::kSolid);
  }
  At({127, 40, 30}, 2, true);
  EXPECT_FALSE(info.agreed);
}

TEST(Stencil, ReachesRoundAWallButNotThroughASolid) {
  const Stencil stencil{.fraction = {0.2f, 0.2f, 0}};
  EXPECT_EQ(stencil.Reachable({kWallEast}), 0b1111);
  EXPECT_EQ(stencil.Reachable({kWallEast, 0, kWallEast}), 0b0101);
  EXPECT_EQ(stencil.Reachable({kWallEast, 0, kInSolid}), 0b0001);
  EXPECT_EQ(stencil.Reachable({kInSolid}), 0b1111);
}

TEST_F(SamplerTest, FlowKeepsTwistIntensityAndDensity) {
  const Flowf flow{{3, -4, 1}, {0.1f, -0.05f, 0.2f}, AmbientIntensity({6, 8, 0}, 0.3f), 1.1f};
  stream.wind = [&](const Vec3d&, double) { return flow; };
  Feed(2, stream.Level(2));
  const Flowf got = Sampler(cache, {FakeStream::TimeOf(2)}).FlowAt(kOrigin + kAloft, info);
  for (int channel = 0; channel < kFlowChannels; ++channel) {
    const bool intensity = channel >= kIntensity && channel < kDensity;
    EXPECT_NEAR(got[channel], flow[channel], intensity ? 0.3 : 0.01) << channel;
  }
}

TEST_F(SamplerTest, LogLawHoldsDownToAPlayerOnAPlateauWhoseLowTilesAreNeverSent) {
  stream.floor_m = [](double, double) { return 64.0f; };
  stream.wind = [](const Vec3d& p, double) {
    return Blowing(10 * LogProfile(std::max(p.z - 64, 1.0), 0.03f));
  };
  ASSERT_EQ(stream.Level(1).size(), 16);
  Feed(2, stream.Level(1));
  for (const float height_m : {0.5f, 2.0f, 10.0f, 30.0f}) {
    const Vec3f velocity = Above({100, 100, height_m}, 2);
    EXPECT_NEAR(velocity.x, 10 * LogProfile(height_m, 0.03f), kCodecMps) << height_m;
    EXPECT_EQ(info.level, 1);
    EXPECT_EQ(velocity, At({100, 100, 64 + height_m}, 2));
  }
  // Just under the floor is lifted to it, and deeper is solid.
  EXPECT_EQ(At({100, 100, 62}, 2), At({100, 100, 64}, 2));
  EXPECT_GT(At({100, 100, 62}, 2).x, 1);
  for (const double z : {59.0, 5.0, -500.0}) {
    EXPECT_EQ(At({100, 100, z}, 2), Vec3f{});
    EXPECT_EQ(info.source, SampleSource::kSolid);
  }
}

TEST_F(SamplerTest, SeaHasItsOwnRoughness) {
  stream.world.mutable_terrain()->set_sea_level_m(kOrigin.z);
  stream.wind = [](const Vec3d& p, double) { return Blowing(10 * LogProfile(p.z, 0.0002f)); };
  Feed(2, stream.Level(1));
  EXPECT_NEAR(Above({100, 100, 1}, 2).x, 10 * LogProfile(1, 0.0002f), kCodecMps);
}

TEST_F(SamplerTest, ALakeHasWatersRoughnessAndNoWindUnderIt) {
  stream.world.mutable_layers(0)->mutable_wind()->set_has_lakes(true);
  stream.floor_m = [](double x, double) { return x < 128 ? 16 : 16 + kFloorStepM; };
  stream.wind = [](const Vec3d& p, double) {
    return Blowing(10 * LogProfile(std::max(p.z - 16, 1.0), p.x < 128 ? 0.0002f : 0.03f));
  };
  Feed(2, stream.Level(1));
  EXPECT_NEAR(Above({60, 100, 1}, 2).x, 10 * LogProfile(1, 0.0002f), kCodecMps);
  EXPECT_NEAR(Above({200, 100, 1}, 2).x, 10 * LogProfile(1, 0.03f), kCodecMps);
  EXPECT_GT(At({200, 100, 15}, 2).x, 1);
  EXPECT_EQ(At({60, 100, 15}, 2), Vec3f{});
  EXPECT_EQ(info.source, SampleSource::kSolid);
}

TEST_F(SamplerTest, FallsBackToACoarserLevelAndThenToTheAmbientWind) {
  const TileKey fine{0, 0, {1, 1, 1}}, coarse{0, 2, {0, 0, 0}};
  Feed(2, {fine, coarse});
  const auto level_at = [&](const Vec3d& place) {
    At(place, 2);
    return info.source == SampleSource::kTiles ? info.level : -1;
  };
  EXPECT_EQ(level_at({48, 48, 48}), 0);
  EXPECT_EQ(level_at({62, 62, 62}), 0) << "corners with no weight need no tile";
  EXPECT_EQ(level_at({62.5, 48, 48}), 2);
  EXPECT_EQ(level_at({48, 48, 63}), 2);
  EXPECT_EQ(level_at({48, 48, 20}), 2) << "a missing tile of air is not ground";
  EXPECT_EQ(level_at({0, 0, 128}), 2) << "the world's corner";
  for (const Vec3d& place : {Vec3d{200, 200, 30}, {-1, 48, 30}, {48, 48, 129}}) {
    const Vec3f expected = Cast<float>(FakeStream::kAmbientMps) * LogProfile(place.z, 0.03f);
    EXPECT_LT(Length(At(place, 2) - expected), 1e-4f);
    EXPECT_EQ(info.source, SampleSource::kAmbient);
  }

  v1::Frame frame = stream.Next(4, {});
  frame.add_dropped(fine.Pack());
  Feed(frame);
  EXPECT_EQ(level_at({48, 48, 48}), 2);
}

TEST_F(SamplerTest, GameplayBlendsIntoAVersionOverTheFrameBeforeIt) {
  stream.wind = [](const Vec3d&, double tick) { return Blowing(tick < 10 ? 4 : 12); };
  for (uint64_t tick = 2; tick <= 14; tick += 2) Feed(tick, stream.Level(1));
  for (const auto& [tick, speed] :
       {std::pair(3.0, 4), {8, 4}, {8.5, 6}, {9, 8}, {10, 12}, {14, 12}}) {
    EXPECT_NEAR(At(kAloft, tick, true).x, speed, kCodecMps) << tick;
    EXPECT_TRUE(info.agreed) << tick;
  }
}

TEST_F(SamplerTest, GameplayIgnoresFinerTilesAndDoesNotPromiseCoarserOnes) {
  Feed(2, {{0, 0, {3, 3, 1}}, {0, 1, {1, 1, 0}}, {0, 3, {0, 0, 0}}});
  At({110, 110, 48}, 2);
  EXPECT_EQ(info.level, 0);
  EXPECT_FALSE(info.agreed);
  At({110, 110, 48}, 2, true);
  EXPECT_EQ(info.level, 1);
  EXPECT_TRUE(info.agreed);
  At({200, 200, 48}, 2, true);
  EXPECT_EQ(info.level, 3);
  EXPECT_FALSE(info.agreed);
}

TEST_F(SamplerTest, GameplayKeepsASecondAndSaysWhenItCannotPromise) {
  BlowAsTheTick();
  const std::vector<TileKey> keys = {{0, 1, {1, 1, 0}}, {0, 1, {1, 1, 1}}};
  Feed(10, keys);
  EXPECT_FALSE(Agreed(9)) << "before it joined";
  for (uint64_t tick = 12; tick <= 60; tick += 2) Feed(tick, keys);
  for (const double tick : {40.0, 40.7, 51.3, 60.0}) {
    EXPECT_NEAR(At(kAloft, tick, true).x, tick, kCodecMps);
    EXPECT_TRUE(info.agreed) << tick;
  }
  EXPECT_FALSE(Agreed(30)) << "too old";
  EXPECT_FALSE(Agreed(60.1)) << "ahead";

  v1::Frame behind = stream.Next(62, {});
  behind.set_gameplay_behind(2);
  Feed(behind);
  EXPECT_TRUE(Agreed(60));
  EXPECT_FALSE(Agreed(61)) << "the budget is short";

  stream.Forget(keys[0]);
  Feed(64, keys);
  Feed(66, keys);
  EXPECT_FALSE(Agreed(63)) << "a version was skipped";
  EXPECT_TRUE(Agreed(65));
}

TEST_F(SamplerTest, AClientThatGetsVersionsLateAgreesWithOneThatDoesNot) {
  stream.wind = [](const Vec3d& p, double tick) {
    return Blowing(8 + 3 * std::sin(tick + p.x / 30));
  };
  const std::vector<TileKey> keys = {{0, 1, {1, 1, 0}}, {0, 1, {1, 1, 1}}};
  WindCache late;
  v1::Frame missed;
  for (uint64_t tick = 2; tick <= 10; tick += 2) {
    v1::Frame frame = stream.Next(tick, keys);
    Feed(frame);
    if (tick == 6) {
      missed = frame;
      continue;
    }
    for (v1::TileUpdate& update : *missed.mutable_tiles()) update.set_age(2);
    missed.mutable_tiles()->MergeFrom(frame.tiles());
    *frame.mutable_tiles() = missed.tiles();
    missed.Clear();
    ASSERT_OK(late.Apply(frame, tick * FakeStream::kTickS));
  }
  for (const double tick : {3.0, 4.5, 6.0, 7.5, 9.0}) {
    const SampleOptions options{FakeStream::TimeOf(tick), true};
    const Vec3f gusty = Sampler(cache, options).Gusty(kOrigin + kAloft, info);
    EXPECT_TRUE(info.agreed);
    EXPECT_GT(Length(gusty - At(kAloft, tick, true)), 0.05f);
    EXPECT_EQ(Sampler(late, options).Velocity(kOrigin + kAloft, info), At(kAloft, tick, true));
    EXPECT_LT(Length(Sampler(late, options).Gusty(kOrigin + kAloft, info) - gusty), 1e-3f);
    EXPECT_EQ(info.agreed, tick < 4 || tick > 8) << "it missed the drift of tick 6";
  }
}

TEST_F(SamplerTest, GustsAreTheWorldsNoiseCarriedByTheDrift) {
  stream.world.set_seed(9);
  Feed(2, stream.Level(3));
  Feed(4, {});
  for (const double tick : {3.0, 9.0}) {
    const Sampler sampler(cache, {FakeStream::TimeOf(tick)});
    const Vec3f noise = GustNoise(9).At(kOrigin + kAloft, FakeStream::TimeOf(tick),
                                        FakeStream::kAmbientMps * (tick * FakeStream::kTickS));
    const Vec3f expected = GustyVelocity(sampler.FlowAt(kOrigin + kAloft, info), noise);
    EXPECT_LT(Length(sampler.Gusty(kOrigin + kAloft, info) - expected), 1e-3f);
  }
}

TEST_F(SamplerTest, ATileThatWaitedItsTurnBlendsInAsItArrives) {
  BlowAsTheTick();
  Feed(2, stream.Level(3));
  v1::Frame frame = stream.Next(10, stream.Level(3));
  frame.set_tick(20);
  frame.set_time_s(FakeStream::TimeOf(20));
  frame.mutable_tiles(0)->set_age(10);
  Feed(frame);
  EXPECT_NEAR(At({100, 100, 120}, 17).x, 2, kCodecMps);
  EXPECT_NEAR(At({100, 100, 120}, 19).x, 6, kCodecMps);
  EXPECT_NEAR(cache.Status(1).sample_time_s, FakeStream::TimeOf(20) - 0.16, 1e-5);
}

TEST_F(SamplerTest, OldTilesAnswerInANewEpochUntilTheyAreReplacedOrLongForgotten) {
  const TileKey here{0, 1, {1, 1, 0}}, there{0, 1, {3, 3, 0}};
  const Vec3d in_here{100, 100, 40}, in_there{230, 230, 40};
  Feed(1000, {here, there});

  FakeStream restarted(2);
  restarted.wind = [](const Vec3d&, double) { return Blowing(-5); };
  restarted.world.set_start_time_s(FakeStream::TimeOf(1100));
  Feed(restarted.Next(2, {}));
  EXPECT_NEAR(At(in_here, 1102, true).x, 10, kCodecMps);
  EXPECT_TRUE(info.stale);
  EXPECT_FALSE(info.agreed);

  Feed(restarted.Next(4, {here}));
  EXPECT_NEAR(At(in_here, 1104, true).x, -5, kCodecMps);
  EXPECT_FALSE(info.stale);
  EXPECT_TRUE(info.agreed);
  EXPECT_NEAR(At(in_there, 1104).x, 10, kCodecMps);

  Feed(restarted.Next(120, {}));
  At(in_there, 1220);
  EXPECT_EQ(info.source, SampleSource::kAmbient);
  EXPECT_EQ(cache.Status().tiles, 1);
}

TEST_F(SamplerTest, TilesOfAnotherLayoutAreDropped) {
  Feed(2, stream.Level(2));
  FakeStream other(2);
  other.world.mutable_layers(0)->mutable_tiles()->set_cell_m(2);
  Feed(other.Next(2, {}));
  EXPECT_EQ(cache.Status().tiles, 0);
}

TEST_F(SamplerTest, AReconnectBreaksThePromiseOnlyForTheGap) {
  BlowAsTheTick();
  Feed(2, stream.Level(1));
  stream.Rejoin();
  Feed(10, {});
  EXPECT_FALSE(Agreed(10));
  Feed(12, stream.Level(1));
  EXPECT_FALSE(Agreed(11));
  EXPECT_TRUE(Agreed(12));
}

}  // namespace
}  // namespace leeward::testing
