#include "client/cache/wind_cache.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "client/cache/carry.h"
#include "client/cache/frame_check.h"
#include "client/cache/sampler.h"
#include "kernels/codec/flow_codec.h"
#include "kernels/status.h"
#include "kernels/wind/blast_wire.h"
#include "kernels/wind/weather.h"

namespace leeward {
namespace {

constexpr double kGameplayHistoryS = 1;
constexpr double kStaleTileS = 5;
constexpr size_t kMostBlasts = 4096;

double FrameSeconds(const WindWorld& world) { return world.ticks_per_frame * world.tick_s; }

std::shared_ptr<const WindWorld> MakeWindWorld(const v1::WorldInfo& info) {
  WindWorld world{.start_time_s = info.start_time_s(),
                  .tick_s = info.tick_s(),
                  .ticks_per_frame = static_cast<double>(info.ticks_per_frame()),
                  .noise = GustNoise(info.seed())};
  const auto layer = std::ranges::find_if(info.layers(), &v1::LayerInfo::has_wind);
  if (layer != info.layers().end()) {
    world.layer = static_cast<int>(layer->index());
    world.layout = ToLayout(layer->tiles());
    world.surface.roughness_m = static_cast<float>(layer->wind().roughness_m());
    world.surface.sea_roughness_m = static_cast<float>(layer->wind().sea_roughness_m());
    world.surface.has_lakes = layer->wind().has_lakes();
    for (const double grade_m : layer->wind().cover_roughness_m()) {
      if (world.surface.grades < Surface::kMostGrades && grade_m > 0 && grade_m < 1e3)
        world.surface.grades_m[world.surface.grades++] = static_cast<float>(grade_m);
    }
    if (info.terrain().has_sea_level_m()) {
      world.surface.sea_level_m = static_cast<float>(info.terrain().sea_level_m());
    }
    world.inflow_roughness_m = static_cast<float>(layer->wind().inflow_roughness_m());
    world.lowest_floor_m = std::max<double>(info.terrain().min_m().z(), world.surface.sea_level_m);
    world.gameplay_level = std::min<int>(info.gameplay_level(), world.layout.levels - 1);
    world.regions = GameplayRegions(layer->wind());
    for (const v1::WindInfo::Level& level : layer->wind().levels()) {
      if (level.from_height_m() > 0) world.coarser_from_m.push_back(level.from_height_m());
    }
    world.max_push_mps = static_cast<float>(layer->wind().max_push_mps());
  }
  return std::make_shared<const WindWorld>(std::move(world));
}

bool TilesMeanTheSame(const WindWorld& a, const WindWorld& b) {
  return a.layer == b.layer && a.layout.origin_m == b.layout.origin_m &&
         a.layout.cell_m == b.layout.cell_m && a.layout.cells == b.layout.cells &&
         a.layout.levels == b.layout.levels && a.layout.graph_cells == b.layout.graph_cells;
}

// Replaces a tile's flow with what the cache's other tiles give at its cells.
void Resample(const WindCache& cache, double time_s, const TileLayout& layout, const TileKey& key,
              FlowTile& tile) {
  const Sampler sampler(cache, {.time_s = time_s});
  for (int row = 0; row < kTileSide; ++row) {
    Vec3d centres_m[kTileColumns];
    for (int column = 0; column < kTileColumns; ++column) {
      const Vec3i cell = key.place * kTileSide + Vec3i{column % kTileSide, column / kTileSide, row};
      centres_m[column] = layout.origin_m +
                          (Cast<double>(cell) + Vec3d{0.5, 0.5, 0.5}) * layout.CellSize(key.level);
    }
    Flowf flows[kTileColumns];
    SampleInfo infos[kTileColumns];
    sampler.FlowAt(centres_m, flows, infos);
    for (int column = 0; column < kTileColumns; ++column) {
      if (infos[column].source != SampleSource::kTiles) continue;
      for (int channel = 0; channel < kFlowChannels; ++channel) {
        tile.planes[channel][kTileColumns * row + column] = flows[column][channel];
      }
    }
  }
}

// Adds an item to a list in order of ticks, in place of any that are no older.
template <class Item>
void Append(std::vector<Item>& items, Item item) {
  while (!items.empty() && items.back().tick >= item.tick) items.pop_back();
  items.push_back(std::move(item));
}

// How many of such a list's first items play no part from a tick on.
template <class Item>
ptrdiff_t CountUnneeded(const std::vector<Item>& items, double tick) {
  ptrdiff_t count = 0;
  while (count + 1 < std::ssize(items) && items[count + 1].tick <= tick) ++count;
  return count;
}

// What a frame changes. It is cheap to copy, so a frame works on a copy, and applies whole.
struct Holdings {
  std::shared_ptr<const v1::WorldInfo> info;
  std::shared_ptr<const WindWorld> world;
  absl::flat_hash_map<uint64_t, std::shared_ptr<const TileHistory>> tiles;
  std::vector<WeatherMark> weather;
  std::vector<TimedBlast> blasts;
  uint64_t tick = 0;
  float lag_s = 0;
  double stream_start_s = 0;
  double trail_s = 0;  // Of the default sample time.

  bool IsNewEpoch(const v1::Frame& frame) const {
    return info == nullptr || info->epoch() != frame.epoch() || frame.tick() < tick;
  }

  double OldestGameplayTick() const {
    return tick - kGameplayHistoryS / world->tick_s - world->ticks_per_frame;
  }

  void StartStream(const v1::Frame& frame, double local_s) {
    const bool new_epoch = IsNewEpoch(frame);
    std::shared_ptr<const WindWorld> next = MakeWindWorld(frame.world());
    if (world != nullptr && !TilesMeanTheSame(*world, *next)) tiles.clear();
    for (auto& [key, history] : tiles) {
      TileHistory stale{.versions = history->versions, .stale = true};
      if (new_epoch) stale.versions = {{-kNever, history->versions.back().cells}};
      history = std::make_shared<const TileHistory>(std::move(stale));
    }
    if (new_epoch) weather.clear(), blasts.clear();
    info = std::make_shared<const v1::WorldInfo>(frame.world());
    world = std::move(next);
    stream_start_s = local_s;
  }

  void AddWeather(const v1::Frame& frame) {
    for (const v1::LayerState& state : frame.layers()) {
      if (static_cast<int>(state.layer()) != world->layer) continue;
      lag_s = state.lag_s();
      const v1::WindState& wind = state.wind();
      Append(weather, {static_cast<double>(tick), Cast<float>(ToVector(wind.ambient_mps())),
                       static_cast<float>(wind.gustiness()), ToVector(wind.drift_m())});
    }
    weather.erase(weather.begin(), weather.begin() + CountUnneeded(weather, OldestGameplayTick()));
  }

  // A new stream may repeat one.
  void AddBlasts(const v1::Frame& frame) {
    const double oldest_s = world->TimeOf(OldestGameplayTick()) - BlastWave::kLongestS;
    std::erase_if(blasts, [&](const TimedBlast& old) { return old.time_s < oldest_s; });
    if (frame.blasts().empty() || world->layer < 0) return;
    for (const v1::Blast& told : frame.blasts()) {
      blasts.push_back({world->TimeOf(static_cast<double>(tick - told.age())),
                        ReadBlast(told, world->layout.origin_m)});
    }
    const auto order = [](const TimedBlast& one) {
      const auto [x, y, z] = one.blast.position_m;
      const Vec3f& axis_m = one.blast.axis_m;
      return std::tuple(one.time_s, x, y, z, one.blast.radius_m, one.blast.speed_mps, axis_m.x,
                        axis_m.y, axis_m.z);
    };
    std::ranges::sort(blasts, {}, order);
    blasts.erase(std::ranges::unique(blasts, {}, order).begin(), blasts.end());
    if (blasts.size() > kMostBlasts) blasts.erase(blasts.begin(), blasts.end() - kMostBlasts);
  }

  // Gameplay tiles change at their versions, as they do for every client. Other tiles may have
  // waited their turn, so they change as they arrive.
  void AddVersion(const v1::TileUpdate& update, std::shared_ptr<const TileCells> cells) {
    const bool gameplay = world->IsGameplay(TileKey::Unpack(update.key()).level);
    const auto at = static_cast<double>(gameplay ? tick - update.age() : tick);
    std::shared_ptr<const TileHistory>& held = tiles[update.key()];
    TileHistory history = held != nullptr ? *held : TileHistory{};
    Append(history.versions, {at, std::move(cells)});
    if (gameplay && update.span() == 0) history.whole_from_tick = at;
    history.stale = false;
    held = std::make_shared<const TileHistory>(std::move(history));
    ForgetOldVersions(update.key(), held);
  }

  void ForgetOldVersions(uint64_t key, std::shared_ptr<const TileHistory>& held) const {
    if (held->versions.size() == 1) return;
    const bool gameplay = world->IsGameplay(TileKey::Unpack(key).level);
    const ptrdiff_t count = CountUnneeded(
        held->versions, gameplay ? OldestGameplayTick() : tick - trail_s / world->tick_s - 0.5);
    if (count == 0) return;
    TileHistory history = *held;
    history.versions.erase(history.versions.begin(), history.versions.begin() + count);
    held = std::make_shared<const TileHistory>(std::move(history));
  }

  TileIndex Index() const {
    std::vector<TileIndex::Entry> entries;
    entries.reserve(tiles.size());
    for (const auto& [packed, history] : tiles) {
      const TileKey key = TileKey::Unpack(packed);
      entries.push_back(
          {TileIndex::ColumnKey(key.level, key.place.x, key.place.y), key.place.z, history});
    }
    return TileIndex(std::move(entries));
  }
};

}  // namespace

class WindCache::Builder {
 public:
  Builder(const WindCache& cache, size_t max_tiles) : cache_(cache), max_tiles_(max_tiles) {}

  absl::StatusOr<WindSnapshot> Apply(const v1::Frame& frame, double local_s) {
    LW_RETURN_IF_ERROR(Check(frame));
    Holdings next = holdings_;
    if (frame.has_world()) {
      next.StartStream(frame, local_s);
      followed_.clear();
      carrier_ = {};
    }
    next.tick = frame.tick();
    next.trail_s = clock_.reading().TrailSeconds(FrameSeconds(*next.world));
    // Decoders cannot go back, so the stream is over if this fails.
    streaming_ = false;
    LW_RETURN_IF_ERROR(Decode(frame, next));
    streaming_ = true;

    next.AddWeather(frame);
    next.AddBlasts(frame);
    if (std::exchange(expiring_, false) || local_s - next.stream_start_s > kStaleTileS ||
        next.tiles.size() > max_tiles_) {
      absl::erase_if(next.tiles, [](const auto& tile) { return tile.second->stale; });
    }
    for (auto& [key, history] : next.tiles) next.ForgetOldVersions(key, history);
    const double gap_s = static_cast<double>(next.tick - holdings_.tick) * next.world->tick_s;
    const double skipped_s = frame.has_world() ? 0 : gap_s - FrameSeconds(*next.world);
    clock_.Observe(frame.time_s() + frame.delay_s(), local_s, holdings_.IsNewEpoch(frame),
                   frame.delay_s(), std::max(skipped_s, 0.0));
    holdings_ = std::move(next);
    return WindSnapshot{.world = holdings_.world,
                        .clock = clock_.reading(),
                        .tiles = holdings_.Index(),
                        .weather = holdings_.weather,
                        .blasts = holdings_.blasts,
                        .oldest_tick = holdings_.OldestGameplayTick(),
                        .complete_tick = static_cast<double>(frame.tick()) -
                                         (holdings_.world->layer >= 0 ? frame.gameplay_behind()
                                                                      : frame.water_behind()),
                        .fine_behind = frame.fine_behind(),
                        .epoch = frame.epoch(),
                        .tick = frame.tick(),
                        .lag_s = holdings_.lag_s};
  }

  void ResetClock() { clock_ = ServerClock::ForRecording(); }
  void ExpireStaleTiles() { expiring_ = true; }

 private:
  struct Followed {
    std::unique_ptr<FlowDecoder> decoder;
    TileVersion version = 0;
  };

  absl::Status Check(const v1::Frame& frame) const {
    if (frame.has_world()) {
      LW_RETURN_IF_ERROR(CheckWorld(frame.world()));
      return CheckFrame(frame, frame.world());
    }
    if (!streaming_) {
      return absl::DataLossError("a frame came without the ones before it; start a new stream");
    }
    if (frame.tick() < holdings_.tick) {
      return absl::DataLossError(
          absl::StrFormat("a frame of tick %d came after tick %d; start a new stream", frame.tick(),
                          holdings_.tick));
    }
    return CheckFrame(frame, *holdings_.info);
  }

  absl::Status Decode(const v1::Frame& frame, Holdings& next) {
    for (const uint64_t key : frame.dropped()) {
      followed_.erase(key);
      carrier_.Forget(key);
      next.tiles.erase(key);
    }
    for (const v1::TileUpdate& update : frame.tiles()) {
      const TileKey key = TileKey::Unpack(update.key());
      if (key.layer != next.world->layer) continue;
      LW_RETURN_IF_ERROR(Follow(update, frame.tick() - update.age()));
      carrier_.Note(*next.world, key, scratch_);
      LW_ASSIGN_OR_RETURN(std::shared_ptr<const TileCells> cells,
                          PrepareTile(scratch_, key, next.world->layout, next.world->surface));
      if (key.level < next.world->layout.steady_level && !frame.has_world() &&
          !next.tiles.contains(update.key())) {
        LW_RETURN_IF_ERROR(AddPrelude(key, next));
      }
      next.AddVersion(update, std::move(cells));
    }
    return Carry(next);
  }

  absl::Status Carry(Holdings& next) {
    const WindWorld& world = *next.world;
    for (const uint64_t packed : carrier_.TakeOutdated(world)) {
      const TileKey key = TileKey::Unpack(packed);
      followed_.at(packed).decoder->Reconstruct(scratch_);
      carrier_.AddTo(world, key, scratch_);
      LW_ASSIGN_OR_RETURN(std::shared_ptr<const TileCells> cells,
                          PrepareTile(scratch_, key, world.layout, world.surface));
      v1::TileUpdate update;
      update.set_key(packed);
      next.AddVersion(update, std::move(cells));
    }
    return absl::OkStatus();
  }

  // A detail tile may come with a jet already in it. So that it blends in, it gets an earlier
  // version: the wind that was sampled there until now. This overwrites the scratch tile's flow.
  absl::Status AddPrelude(const TileKey& key, Holdings& next) {
    const WindWorld& world = *next.world;
    const double tick = static_cast<double>(next.tick) - world.ticks_per_frame;
    Resample(cache_, world.TimeOf(tick), world.layout, key, scratch_);
    LW_ASSIGN_OR_RETURN(std::shared_ptr<const TileCells> cells,
                        PrepareTile(scratch_, key, world.layout, world.surface));
    next.tiles[key.Pack()] =
        std::make_shared<const TileHistory>(TileHistory{{{tick, std::move(cells)}}});
    return absl::OkStatus();
  }

  // Brings a tile's decoder to a version, and reconstructs it into the scratch tile.
  absl::Status Follow(const v1::TileUpdate& update, TileVersion version) {
    Followed& tile = followed_[update.key()];
    if (followed_.size() > max_tiles_) {
      return absl::ResourceExhaustedError(absl::StrFormat(
          "the server sent over %d tiles; name fewer places or raise max_tiles", max_tiles_));
    }
    if (update.span() == 0) {
      tile.decoder = std::make_unique<FlowDecoder>();
    } else if (tile.decoder == nullptr || tile.version != version - update.span()) {
      return absl::DataLossError(absl::StrFormat(
          "tile %x changes from version %d, but version %d is held; start a new stream",
          update.key(), version - update.span(), tile.version));
    }
    LW_RETURN_IF_ERROR(tile.decoder->Apply(update.payload()));
    tile.version = version;
    tile.decoder->Reconstruct(scratch_);
    return absl::OkStatus();
  }

  FlowTile scratch_;
  const WindCache& cache_;
  size_t max_tiles_;
  bool streaming_ = false, expiring_ = false;
  Holdings holdings_;
  absl::flat_hash_map<uint64_t, Followed> followed_;
  Carrier carrier_;
  ServerClock clock_;
};

WindCache::WindCache(size_t max_tiles) : builder_(std::make_unique<Builder>(*this, max_tiles)) {}
WindCache::~WindCache() = default;

absl::Status WindCache::Apply(const v1::PlayResponse& response, double local_s) {
  LW_ASSIGN_OR_RETURN(const v1::Frame frame, OpenFrame(response));
  return Apply(frame, local_s);
}

absl::Status WindCache::Apply(const v1::Frame& frame, double local_s) {
  LW_ASSIGN_OR_RETURN(WindSnapshot snapshot, builder_->Apply(frame, local_s));
  published_.Publish(std::move(snapshot));
  return absl::OkStatus();
}

void WindCache::ResetClock() { builder_->ResetClock(); }
void WindCache::ExpireStaleTiles() { builder_->ExpireStaleTiles(); }

void WindCache::Foretell(BlastCause blast, bool above_ground, double local_s) {
  constexpr float kSignalOverWind = 6;  // About: the server goes by the wind aloft.
  const Published<WindSnapshot>::Reader snapshot(published_);
  if (snapshot->world == nullptr || snapshot->weather.empty()) return;
  const WindWorld& world = *snapshot->world;
  const double time_s = DefaultSampleTime(*snapshot, local_s) - BlastWave::kRiseS;
  const Sampler sampler(*this, {.time_s = time_s, .above_ground = above_ground});
  const std::optional<Sampler::Spot> spot = sampler.SpotAt(blast.position_m);
  // The server will refuse one that makes no sense.
  if (!spot || !(blast.radius_m + Length(blast.axis_m) < 1e6)) return;
  blast.position_m = spot->point_m;
  if (blast.radius_m == 0) blast.radius_m = 2 * spot->cell_m;
  blast.speed_mps = std::min(blast.speed_mps, world.max_push_mps);
  blast.cell_m = spot->cell_m;
  blast.signal_mps =
      std::max(kLeastSignalMps, kSignalOverWind * Length(snapshot->weather.back().ambient_mps));
  blast.wind_mps = spot->wind_mps;
  if (blast.speed_mps > 0) own_blasts_.Add({time_s, blast});
}

CacheStatus WindCache::Status(double local_s) const {
  const Published<WindSnapshot>::Reader snapshot(published_);
  if (snapshot->world == nullptr) return {};
  const WindWorld& world = *snapshot->world;
  const double time_s = snapshot->clock.At(local_s);
  return {.epoch = snapshot->epoch,
          .tick = snapshot->tick,
          .tiles = snapshot->tiles.size(),
          .time_s = time_s,
          .sample_time_s = DefaultSampleTime(*snapshot, local_s),
          .frame_time_s = world.TimeOf(snapshot->tick),
          .gameplay_time_s = world.TimeOf(snapshot->complete_tick),
          .lag_s = snapshot->lag_s,
          .gameplay_level = world.gameplay_level};
}

double DefaultSampleTime(const WindSnapshot& snapshot, double local_s) {
  if (snapshot.world == nullptr) return 0;
  return snapshot.clock.SampleTimeAt(local_s, FrameSeconds(*snapshot.world));
}

}  // namespace leeward
