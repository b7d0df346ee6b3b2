// What stays on a GPU between frames. It is built for the strict device, and again for the
// emulator.
#include <absl/strings/str_format.h>

#include "kernels/codec/flow_codec.h"
#include "kernels/device/device.h"
#include "tests/server/layers/wind_world.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

std::unique_ptr<Device> OpenCard() {
#ifdef LW_EMULATED
  return OpenCudaDevice().value();
#else
  return OpenStrictDevice();
#endif
}

constexpr char kTower[] = R"(
terrain:
  procedural: {kind: flat, size_m: 96}
  solids: [{box: {size_m: [10, 10, 30]}, position_m: [40, 40, 15]}]
wind:
  cell_m: 8
  ceiling_m: 64
  spin_up: false
  inflow: {speed_mps: 12}
  regions: [{position_m: [40, 40], size_m: [24, 24], cell_m: 4}]
  emitters: [{kind: directional, position_m: [20, 60, 10], direction: [0, -1, 0], speed_mps: 30,
              shape: {sphere: {radius_m: 8}}}]
)";

// Up to `most`, from the finest level up.
std::vector<std::unique_ptr<Tile>> MakeTiles(const TileSource& source, size_t most) {
  std::vector<std::unique_ptr<Tile>> tiles;
  for (int level = 0; level < source.layout().levels; ++level) {
    const Vec3i count = source.layout().Tiles(level);
    for (int index = 0; index < count.x * count.y * count.z && tiles.size() < most; ++index) {
      const Vec3i place{index % count.x, index / count.x % count.y, index / count.x / count.y};
      if (source.HasTile(level, place)) tiles.push_back(source.MakeTile(level, place));
    }
  }
  return tiles;
}

void Capture(TileSource& source, const std::vector<std::unique_ptr<Tile>>& tiles) {
  std::vector<Tile*> all(tiles.size());
  std::ranges::transform(tiles, all.begin(), &std::unique_ptr<Tile>::get);
  source.Capture(all);
}

// A client of some tiles, which takes each whole and then its differences.
struct Watcher {
  explicit Watcher(WindWorld& watched)
      : world(watched), tiles(MakeTiles(world.layer->tiles(), 6)) {}

  void TakeFrame() {
    Capture(world.layer->tiles(), tiles);
    for (size_t index = 0; index < tiles.size(); ++index) {
      Tile& tile = *tiles[index];
      const TileVersion held = tile.version();
      if (!tile.Update(world.tick)) continue;
      const std::string payload =
          held == 0 ? tile.EncodeWhole() : tile.EncodeDifference(held, world.tick);
      bytes += static_cast<double>(payload.size());
      ASSERT_OK(decoders[index].Apply(payload));
    }
  }

  WindWorld& world;
  std::vector<std::unique_ptr<Tile>> tiles;
  FlowDecoder decoders[6];
  double bytes = 0;
};

void ExpectAlike(const Watcher& tried, const Watcher& expected) {
  EXPECT_NEAR(tried.bytes / expected.bytes, 1, 0.02);
  for (size_t index = 0; index < tried.tiles.size(); ++index) {
    FlowTile got, wanted, whole;
    tried.decoders[index].Reconstruct(got);
    expected.decoders[index].Reconstruct(wanted);
    FlowDecoder newcomer;
    ASSERT_OK(newcomer.Apply(tried.tiles[index]->EncodeWhole()));
    newcomer.Reconstruct(whole);
    for (int channel = 0; channel < kFlowChannels; ++channel) {
      EXPECT_TRUE(std::ranges::equal(whole.planes[channel], got.planes[channel]));
      // Rounding may move a few coefficients by a step, which a cell feels a tenth of.
      for (int cell = 0; cell < kTileCells; ++cell) {
        const float value = wanted.planes[channel][cell];
        ASSERT_NEAR(got.planes[channel][cell], value, 0.1 + 0.02 * Abs(value)) << channel;
      }
    }
  }
}

TEST(TilesOnTheCard, GiveAClientWhatTheHostsQuantiserWould) {
  WindWorld on_card, on_host;
  on_card.context.device = OpenCard();
  ASSERT_OK(on_card.Load(kTower));
  ASSERT_OK(on_host.Load(kTower));
  // The second watcher's tiles take over the memory of the first's.
  for (int watcher = 0; watcher < 2; ++watcher) {
    Watcher tried(on_card), expected(on_host);
    for (int frame = 0; frame < 3; ++frame) {
      for (Watcher* one : {&tried, &expected}) {
        one->world.Run(0.1);
        one->TakeFrame();
      }
    }
    ExpectAlike(tried, expected);
  }
}

TEST(SnapshotsOnTheCard, KeepTheirTickWhileTheWorldGoesOnAndAfterItHasGone) {
  WindWorld world;
  world.context.device = OpenCard();
  ASSERT_OK(world.Load(kTower));
  LayerSnapshot snapshot;
  const int64_t fetched_bytes = CountGpuCalls().bytes_to_host;
  world.layer->Save(snapshot);
  EXPECT_LT(CountGpuCalls().bytes_to_host - fetched_bytes, 1000);
  EXPECT_TRUE(snapshot.data.empty());
  const LayerSnapshot copy = snapshot, first = snapshot.Fetched().value();
  world.Run(0.1);
  world.layer->Save(snapshot);
  world.layer.reset();
  EXPECT_FALSE(snapshot.Fetched().value().data == first.data);
  LayerSnapshot written;
  ASSERT_OK(copy.ForEach(std::bind_front(&LayerSnapshot::Add, &written)));
  EXPECT_TRUE(written.data == first.data);
}

#ifdef LW_EMULATED

TEST(TilesOnTheCard, CountInItsQuotaAndDoWithoutItWhenThatRunsLow) {
  constexpr int64_t kQuota = 64 << 20;
  WindWorld on_card, on_host;
  on_card.context.device = OpenCard();
  MemoryQuota& memory = *(on_card.context.memory = std::make_shared<MemoryQuota>(1 << 30, kQuota));
  ASSERT_OK(on_card.Load(kTower));
  ASSERT_OK(on_host.Load(kTower));
  // Room for one or two of the six.
  const auto filler = memory.Take({0, memory.left().gpu_bytes - kQuota / 8 - 350'000});
  const int64_t before = memory.left().gpu_bytes;
  {
    Watcher tried(on_card), expected(on_host);
    EXPECT_LT(memory.left().gpu_bytes, before);
    EXPECT_GE(memory.left().gpu_bytes, kQuota / 8);
    for (Watcher* one : {&tried, &expected, &tried, &expected}) {
      one->world.Run(0.1);
      one->TakeFrame();
    }
    ExpectAlike(tried, expected);
  }
  EXPECT_EQ(memory.left().gpu_bytes, before);
}

TEST(TilesOnTheCard, AHundredAndNinetyCostFewWaitsAndBytes) {
  WindWorld world;
  world.context.device = OpenCard();
  ASSERT_OK(world.Load(R"(
terrain: {procedural: {kind: hills, size_m: 640, relief_m: 20}}
wind:
  cell_m: 8
  ceiling_m: 128
  spin_up: false
  inflow: {speed_mps: 10, gustiness: 0.25, sway: 0.1}
  emitters: [{kind: directional, position_m: [200, 200, 10], above_ground: true,
              direction: [0, 1, 0], speed_mps: 25, shape: {sphere: {radius_m: 12}}}]
)"));
  const auto tiles = MakeTiles(world.layer->tiles(), 190);
  ASSERT_EQ(tiles.size(), 190);
  constexpr int kColdTicks = 12, kWarmTicks = 8;
  GpuCalls warm;
  int64_t most_waits = 0;
  for (int tick = 1; tick <= kColdTicks + kWarmTicks; ++tick) {
    const GpuCalls before = CountGpuCalls();
    if (tick == kColdTicks + 1) warm = before;
    world.Run(WindWorld::kTickS);
    if (tick % 2 == 0) Capture(world.layer->tiles(), tiles);
    if (tick > kColdTicks) most_waits = std::max(most_waits, CountGpuCalls().waits - before.waits);
  }
  const GpuCalls now = CountGpuCalls();
  const int64_t frame_bytes = (now.bytes_to_host - warm.bytes_to_host) / (kWarmTicks / 2);
  absl::PrintF("A tick: %.2f waits, at most %d, and %.1f submissions. A frame: %d bytes\n",
               1.0 * (now.waits - warm.waits) / kWarmTicks, most_waits,
               1.0 * (now.submissions - warm.submissions) / kWarmTicks, frame_bytes);
  EXPECT_LE(most_waits, 4);
  EXPECT_EQ(now.allocations, warm.allocations);
  // As floats, their cells are 6.2 MB.
  EXPECT_LT(frame_bytes, 500'000);
}

#endif

}  // namespace
}  // namespace leeward::testing
