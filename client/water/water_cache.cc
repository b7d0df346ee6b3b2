#include "client/water/water_cache.h"

#include <bit>
#include <utility>

#include "client/cache/frame_check.h"
#include "kernels/ocean/sea_message.h"
#include "kernels/status.h"

namespace leeward {
namespace {

constexpr double kStaleTileS = 5;

absl::Status Senseless(const char* what) {
  return absl::DataLossError(absl::StrFormat(
      "the server sent %s that makes no sense; check that its version matches", what));
}

absl::StatusOr<OceanParams> ReadOcean(const v1::Ocean& ocean, uint32_t seed) {
  const auto within = [](double value, double low, double high) {
    return value >= low && value <= high;
  };
  if (!within(ocean.spectrum(), 1, 3) || !within(ocean.fetch_m(), 1, 1e8) ||
      !within(ocean.depth_m(), 0.1, 1e5) || !within(ocean.spread(), 0, 100) ||
      !within(ocean.choppiness(), 0, 4) || !within(ocean.swell().height_m(), 0, 100) ||
      !within(ocean.swell().period_s(), 1, 100) || !within(ocean.swell().from_deg(), -720, 720) ||
      !within(ocean.resolution(), 64, 512) || !std::has_single_bit(ocean.resolution()) ||
      !within(ocean.cascades(), 1, 4) || !within(ocean.size_m(), 10, 1e5) ||
      (ocean.has_tide() &&
       (!within(ocean.tide().range_m(), 0, 100) || !within(ocean.tide().period_s(), 1, 1e9)))) {
    return Senseless("an ocean");
  }
  return OceanParams{static_cast<SpectrumKind>(ocean.spectrum()),
                     ocean.fetch_m(),
                     ocean.depth_m(),
                     ocean.spread(),
                     ocean.choppiness(),
                     ocean.swell().height_m(),
                     ocean.swell().period_s(),
                     ocean.swell().from_deg(),
                     static_cast<int>(ocean.resolution()),
                     static_cast<int>(ocean.cascades()),
                     ocean.size_m(),
                     seed,
                     ocean.tide().range_m(),
                     ocean.tide().period_s()};
}

// Null if the world has no water.
absl::StatusOr<std::shared_ptr<const WaterWorld>> ReadWorld(const v1::WorldInfo& info) {
  WaterWorld world{.start_time_s = info.start_time_s(),
                   .tick_s = info.tick_s(),
                   .ticks_per_frame = 1.0 * info.ticks_per_frame()};
  for (const v1::LayerInfo& layer : info.layers()) {
    if (!IsWater(layer)) continue;
    const TileLayout layout = ToLayout(layer.tiles());
    const SurfaceLayer read{static_cast<int>(layer.index()), layout.origin_m,
                            layout.cell_m * kTileSide / kSurfaceSpan, layout.Tiles(0),
                            layout.levels};
    if (layer.has_river()) world.river = read;
    if (layer.has_coast()) world.coast = read;
    if (layer.has_swell()) world.swell = read;
    if (layer.has_ripples()) world.ripples = read;
    if (!layer.has_ocean()) continue;
    world.seabed = read;
    --world.seabed.levels;  // The last holds the sea's state.
    LW_ASSIGN_OR_RETURN(world.ocean, ReadOcean(layer.ocean().waves(), info.seed()));
  }
  if (!world.river.exists() && !world.seabed.exists()) return nullptr;
  const Vec3d low_m = ToVector(info.terrain().min_m()), high_m = ToVector(info.terrain().max_m());
  if (!(Length(high_m) < 1e10)) return Senseless("a terrain");
  world.floor = {info.terrain().sea_level_m(),
                 world.ocean.depth_m,
                 {low_m.x, low_m.y},
                 {high_m.x, high_m.y},
                 info.terrain().has_sea_level_m()};
  if (world.river.exists()) world.floor.river_tide_m = world.ocean.tide_range_m / 2;
  return std::make_shared<const WaterWorld>(world);
}

absl::StatusOr<std::shared_ptr<const SeaHistory>> ReadSea(const std::string& payload) {
  v1::SeaState state;
  std::optional<SeaHistory> history;
  if (payload.starts_with(kSeaStateHeader) && state.ParseFromString(payload.substr(1)))
    history = ReadSeaHistory(state);
  if (!history) return Senseless("a sea state");
  return std::make_shared<const SeaHistory>(*std::move(history));
}

// Empty for a layer that is not water.
SurfaceFormat FormatOf(const WaterWorld& world, int layer) {
  if (layer == world.river.index) return kRiverFormat;
  if (layer == world.seabed.index) return kSeabedFormat;
  if (layer == world.coast.index) return kCoastFormat;
  if (layer == world.swell.index) return kSwellFormat;
  return layer == world.ripples.index ? kRippleFormat : SurfaceFormat();
}

void ForgetBefore(double tick, std::shared_ptr<const SurfaceHistory>& held) {
  if (held->versions.size() == 1 || held->versions[1].tick > tick) return;
  SurfaceHistory history = *held;
  while (history.versions.size() > 1 && history.versions[1].tick <= tick)
    history.versions.erase(history.versions.begin());
  held = std::make_shared<const SurfaceHistory>(std::move(history));
}

}  // namespace

absl::Status WaterCache::Apply(const v1::Frame& frame, const WindCache& wind, double local_s) {
  if (held_.world == nullptr && !frame.has_world()) return absl::OkStatus();
  WaterSnapshot next = held_;
  {
    const Published<WindSnapshot>::Reader timing(wind.published());
    next.clock = timing->clock;
    next.oldest_tick = timing->oldest_tick;
    next.complete_tick = static_cast<double>(frame.tick()) - frame.water_behind();
  }
  if (frame.has_world()) {
    LW_RETURN_IF_ERROR(StartStream(frame, next));
    followed_.clear();
    stream_start_s_ = local_s;
  }
  if (next.world != nullptr) LW_RETURN_IF_ERROR(Decode(frame, next));
  if (std::exchange(expiring_, false) || local_s - stream_start_s_ > kStaleTileS ||
      next.tiles.size() > max_tiles_) {
    absl::erase_if(next.tiles, [](const auto& tile) { return tile.second->stale; });
  }
  for (auto& [key, history] : next.tiles) ForgetBefore(next.oldest_tick, history);
  epoch_ = frame.epoch();
  published_.Publish(held_ = std::move(next));
  return absl::OkStatus();
}

// What an earlier stream sent keeps answering until it is replaced.
absl::Status WaterCache::StartStream(const v1::Frame& frame, WaterSnapshot& next) const {
  LW_ASSIGN_OR_RETURN(next.world, ReadWorld(frame.world()));
  next.dry = next.world == nullptr;
  const WaterWorld *before = held_.world.get(), *after = next.world.get();
  if (before == nullptr || after == nullptr || before->river != after->river ||
      before->seabed != after->seabed || before->coast != after->coast ||
      before->swell != after->swell || before->ripples != after->ripples) {
    next.tiles.clear();
    next.sea = nullptr;
  }
  next.sea_is_stale = true;
  for (auto& [key, history] : next.tiles) {
    SurfaceHistory stale{.versions = history->versions, .stale = true};
    if (frame.epoch() != epoch_) stale.versions = {{-kNever, history->versions.back().tile}};
    history = std::make_shared<const SurfaceHistory>(std::move(stale));
  }
  return absl::OkStatus();
}

absl::Status WaterCache::Decode(const v1::Frame& frame, WaterSnapshot& next) {
  for (const uint64_t key : frame.dropped()) {
    followed_.erase(key);
    next.tiles.erase(key);
  }
  const SurfaceLayer& seabed = next.world->seabed;
  for (int i = 0; i < frame.tiles_size(); ++i) {
    const TileKey key = TileKey::Unpack(frame.tiles(i).key());
    if (key.layer == seabed.index && key.level == seabed.levels) {
      LW_ASSIGN_OR_RETURN(next.sea, ReadSea(frame.tiles(i).payload()));
      next.sea_is_stale = false;
    } else if (const SurfaceFormat format = FormatOf(*next.world, key.layer); !format.empty()) {
      LW_RETURN_IF_ERROR(Follow(frame, i, format, next));
    }
  }
  return absl::OkStatus();
}

absl::Status WaterCache::Follow(const v1::Frame& frame, int update, SurfaceFormat format,
                                WaterSnapshot& next) {
  const v1::TileUpdate& given = frame.tiles(update);
  const TileVersion version = frame.tick() - given.age();
  Followed& tile =
      followed_.try_emplace(given.key(), Followed{SurfaceDecoder(format)}).first->second;
  if (followed_.size() > max_tiles_) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "the server sent over %d tiles; name fewer places or raise max_tiles", max_tiles_));
  }
  if (given.span() != 0 && tile.version != version - given.span()) {
    return absl::DataLossError(absl::StrFormat(
        "tile %x changes from version %d, but version %d is held; start a new stream", given.key(),
        version - given.span(), tile.version));
  }
  LW_RETURN_IF_ERROR(tile.decoder.Apply(given.payload()));
  tile.version = version;

  // Coarser tiles may have waited their turn, so they change as they arrive.
  const auto at =
      static_cast<double>(TileKey::Unpack(given.key()).level == 0 ? version : frame.tick());
  std::shared_ptr<const SurfaceHistory>& held = next.tiles[given.key()];
  SurfaceHistory history = held != nullptr ? *held : SurfaceHistory{};
  while (!history.versions.empty() && history.versions.back().tick >= at)
    history.versions.pop_back();
  history.versions.push_back({at, std::make_shared<const SurfaceTile>(tile.decoder.Reconstruct())});
  if (given.span() == 0) history.whole_from_tick = at;
  history.stale = false;
  held = std::make_shared<const SurfaceHistory>(std::move(history));
  ForgetBefore(next.oldest_tick, held);
  return absl::OkStatus();
}

}  // namespace leeward
