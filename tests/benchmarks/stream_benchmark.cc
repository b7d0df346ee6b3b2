// Quantising and encoding a round's tiles, as a server on the CPU does.
#include "kernels/codec/flow_codec.h"
#include "server/layers/tiles/coded_tile.h"
#include "server/stream/tile_cache.h"
#include "tests/benchmarks/timing.h"
#include "tests/scenes/streamed_wind.h"

namespace leeward {
namespace {

constexpr int kCopies = 5, kJoiningRounds = 12, kRounds = 30;

// A row of tiles, in which the town's come again and again.
class TownTiles final : public TileSource {
 public:
  const std::vector<FlowTile>& NextFrame() { return *(frame_ = &town_.NextFrame()); }

  const TileLayout& layout() const override { return layout_; }
  bool HasTile(int /*level*/, const Vec3i& /*place*/) const override { return true; }
  double FloorAt(double /*x*/, double /*y*/) const override { return 0; }
  std::unique_ptr<Tile> MakeTile(int /*level*/, const Vec3i& place) const override {
    return std::make_unique<TownTile>(place.x % frame_->size());
  }
  void Capture(std::span<Tile* const> tiles) override {
    for (Tile* tile : tiles) static_cast<TownTile*>(tile)->Capture(*frame_);
  }

 private:
  class TownTile final : public Coded<Tile, FlowEncoder> {
   public:
    explicit TownTile(size_t index) : index_(index) {}
    void Capture(const std::vector<FlowTile>& frame) { captured_ = frame[index_]; }
    bool Update(TileVersion now) override { return coder_.Update(captured_, now); }

   private:
    size_t index_;
    FlowTile captured_;
  };

  testing::StreamedWind town_;
  const std::vector<FlowTile>* frame_ = nullptr;
  TileLayout layout_{.gameplay_level = 0};
};

void StreamTown(benchmark::State& state) {
  TownTiles source;
  StreamSettings settings{.sources = {&source},
                          .limits = {.encoding_threads = static_cast<int>(state.range(0))}};
  settings.world.set_tick_s(testing::StreamedWind::kFrameS);
  TileCache cache(settings);
  std::vector<std::pair<WatchedTile*, TileVersion>> held(kCopies * source.NextFrame().size());
  for (int x = 0; x < std::ssize(held); ++x)
    held[x].first = cache.Watch(TileKey{.place = {x, 0, 0}}.Pack());
  std::vector<double> rounds_s;
  for (TileVersion round = 1; round <= kJoiningRounds + kRounds; ++round) {
    source.NextFrame();
    cache.Plan();
    cache.Capture();
    const double round_s = SecondsOf([&] {
      cache.Update(round);
      for (auto& [tile, version] : held) {
        if (version != tile->version)
          cache.Encode(*tile, std::exchange(version, tile->version), tile->version);
      }
    });
    if (round > kJoiningRounds) rounds_s.push_back(round_s);
  }
  while (state.KeepRunning()) state.SetIterationTime(Median(rounds_s));
  state.counters["tiles_at_10_hz"] = 0.1 * static_cast<double>(held.size()) / Median(rounds_s);
}

BENCHMARK(StreamTown)
    ->Name("stream/town/cpu")
    ->ArgName("threads")
    ->Arg(1)
    ->Arg(2)
    ->Iterations(1)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace leeward
