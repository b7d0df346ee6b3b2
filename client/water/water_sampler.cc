#include "client/water/water_sampler.h"

#include <algorithm>

namespace leeward {
namespace {

constexpr double kFarthestM = 1e12;
// In ticks. World time is too large for a tick's own to come out whole.
constexpr double kRounding = 1e-4;

bool Covers(const SurfaceLayer& layer, double x_m, double y_m) {
  const double tile_m = kSurfaceSpan * layer.spacing_m, x = x_m - layer.first_m.x,
               y = y_m - layer.first_m.y;
  return layer.exists() && x >= 0 && y >= 0 && x <= layer.tiles.x * tile_m &&
         y <= layer.tiles.y * tile_m;
}

}  // namespace

WaterSampler::WaterSampler(const WaterCache& cache, std::optional<double> time_s, double local_s)
    : snapshot_(cache.published()),
      window_(cache.maker().window()),
      world_(snapshot_->world.get()) {
  if (world_ == nullptr) return;
  time_s_ = time_s.value_or(
      snapshot_->clock.SampleTimeAt(local_s, world_->ticks_per_frame * world_->tick_s));
  tick_ = (time_s_ - world_->start_time_s) / world_->tick_s;
  in_history_ = tick_ + kRounding >= snapshot_->oldest_tick + world_->ticks_per_frame &&
                tick_ - kRounding <= snapshot_->complete_tick;
  sea_level_m_ = world_->floor.sea_level_m;
  if (snapshot_->sea != nullptr)
    sea_level_m_ += snapshot_->sea->RiseAt(world_->ocean, time_s_ - world_->start_time_s);
  FindSwell();
}

// Outside the window, the nearest time in it.
void WaterSampler::FindSwell() {
  const int64_t wanted = SwellFrame::IndexAt(time_s_);
  std::optional<int64_t> best;
  for (int64_t index = window_->first; index < window_->first + std::ssize(window_->frames);
       ++index) {
    if (window_->Find(index) == nullptr || window_->Find(index + 1) == nullptr) continue;
    if (!best || std::abs(index - wanted) < std::abs(*best - wanted)) best = index;
  }
  if (!best || snapshot_->sea == nullptr) return;
  const SwellFrame &before = *window_->Find(*best), &after = *window_->Find(*best + 1);
  swell_.emplace(before, after, time_s_);
  swell_is_exact_ = before.moment == SwellFrame::MomentOf(*snapshot_->sea, wanted) &&
                    after.moment == SwellFrame::MomentOf(*snapshot_->sea, wanted + 1) &&
                    !snapshot_->sea_is_stale;
}

std::array<float, 4> WaterSampler::Site::Nodes(const SurfaceTile& of, int channel) const {
  const SurfacePlane& plane = of[channel];
  return {plane[node], plane[node + 1], plane[node + kSurfaceSide], plane[node + kSurfaceSide + 1]};
}

std::array<float, 4> WaterSampler::Site::Nodes(int channel) const {
  std::array<float, 4> values = Nodes(*tile->before, channel);
  const std::array<float, 4> after = Nodes(*tile->after, channel);
  for (int i = 0; i < 4; ++i) values[i] += tile->share * (after[i] - values[i]);
  return values;
}

float WaterSampler::Site::Rate(int channel) const {
  return tile->per_s *
         (square.Blend(Nodes(*tile->after, channel)) - square.Blend(Nodes(*tile->before, channel)));
}

WaterSampler::Blended WaterSampler::Blend(const TileKey& key) const {
  const auto found = snapshot_->tiles.find(key.Pack());
  if (found == snapshot_->tiles.end()) return {};
  const SurfaceHistory& history = *found->second;
  size_t after = 0;
  while (after + 1 < history.versions.size() && history.versions[after].tick < tick_ - kRounding)
    ++after;
  const double share = 1 + (tick_ - history.versions[after].tick) / world_->ticks_per_frame;
  const bool moving = after > 0 && share > 0 && share <= 1 + kRounding;
  return {history.versions[after > 0 ? after - 1 : 0].tile.get(),
          history.versions[after].tile.get(),
          static_cast<float>(Clamp(share, 0.0, 1.0)),
          moving ? static_cast<float>(1 / (world_->ticks_per_frame * world_->tick_s)) : 0,
          history.stale,
          tick_ + kRounding >= history.whole_from_tick};
}

std::optional<WaterSampler::Site> WaterSampler::Find(const SurfaceLayer& layer, double x_m,
                                                     double y_m, Memo& memo,
                                                     WaterReading& reading) const {
  for (int level = 0; level < layer.levels; ++level) {
    const double spacing_m = layer.spacing_m * (1 << level);
    Site site{&memo.tile, level, 0, {.spacing_m = static_cast<float>(spacing_m)}};
    TileKey key{layer.index, level};
    const auto place = [&](int axis, double at_m, float& share) {
      const int tiles = ((layer.tiles[axis] - 1) >> level) + 1;
      const double nodes =
          Clamp((at_m - layer.first_m[axis]) / spacing_m, 0.0, 1.0 * kSurfaceSpan * tiles);
      const int node = std::min(static_cast<int>(nodes), kSurfaceSpan * tiles - 1);
      key.place[axis] = node / kSurfaceSpan;
      share = static_cast<float>(nodes - node);
      return node % kSurfaceSpan;
    };
    site.node = place(0, x_m, site.square.x) + kSurfaceSide * place(1, y_m, site.square.y);
    if (key != memo.key) memo = {key, Blend(key)};
    if (memo.tile.before == nullptr) {
      reading.partial = true;
      continue;
    }
    reading.stale |= memo.tile.stale;
    // The sea floor and the coast never change.
    reading.agreed &= layer.index == world_->seabed.index || layer.index == world_->coast.index ||
                      (memo.tile.whole && in_history_);
    return site;
  }
  return std::nullopt;
}

void WaterSampler::AddRiver(double x_m, double y_m, WaterReading& reading) {
  const Vec2d &low_m = world_->floor.low_m, &high_m = world_->floor.high_m;
  if (!world_->river.exists() || x_m < low_m.x || y_m < low_m.y || x_m > high_m.x || y_m > high_m.y)
    return;
  const std::optional<Site> site = Find(world_->river, x_m, y_m, river_, reading);
  if (!site) return;
  const std::array<float, 4> depths_m = site->Nodes(kRiverDepth);
  if (std::ranges::max(depths_m) <= 0) return;
  std::array<std::array<float, 4>, std::size(kRiverFormat)> values{};
  for (int channel = 0; channel < std::ssize(values); ++channel)
    values[channel] = site->Nodes(channel);
  std::array<RiverNode, 4> nodes;
  for (int i = 0; i < 4; ++i) {
    const Symmetric3<float> covariance{
        .xx = values[kRiverXX][i], .yy = values[kRiverYY][i], .xy = values[kRiverXY][i]};
    nodes[i] = {values[kRiverBed][i],
                {{values[kRiverX][i], values[kRiverY][i], 0},
                 {0, 0, Clamp(values[kRiverTwist][i], -0.7f, 0.7f)},
                 ShFromForms(covariance),
                 std::max(depths_m[i], 0.0f)}};
  }
  const RiverPoint point = BlendRiver(site->square, nodes);
  reading.water = point.water;
  reading.river = point.flow;
}

bool WaterSampler::AddSea(double x_m, double y_m, WaterReading& reading) {
  if (!world_->seabed.exists()) return false;
  const double bed_m = world_->floor.At(x_m, y_m, [&](double east_m, double north_m) {
    const std::optional<Site> site = Find(world_->seabed, east_m, north_m, seabed_, reading);
    // Unknown ground is taken for land.
    return site ? site->square.Blend(site->Nodes(*site->tile->after, 0)) : 1e6f;
  });
  const double sea_m = reading.water.Submerge(
      sea_level_m_, bed_m, world_->floor.LeastLevel(x_m, y_m, bed_m, sea_level_m_));
  const bool at_sea = sea_m > 0;
  if (reading.water.kind == WaterKind::kNone) return false;
  const std::optional<Site> coast = Covers(world_->coast, x_m, y_m)
                                        ? Find(world_->coast, x_m, y_m, coast_, reading)
                                        : std::nullopt;
  const auto nodes = [&](int channel) { return coast->Nodes(*coast->tile->after, channel); };
  if (!at_sea && (!coast || !HasFetch(nodes))) return false;
  if (swell_) {
    const SeaClimate& climate = swell_->climate();
    reading.shore =
        Shore::Of(climate, coast ? OpennessOf(climate, coast->square, nodes) : Openness{},
                  at_sea ? static_cast<float>(sea_m) : reading.water.depth_m);
    reading.stale |= adds_swell_ && !swell_is_exact_;
  } else if (adds_swell_) {
    AddTiledSwell(x_m, y_m, reading);
  }
  return swell_ && adds_swell_;
}

void WaterSampler::AddTiledSwell(double x_m, double y_m, WaterReading& reading) {
  // Tiles lack the shortest waves, so they never agree with the whole surface.
  reading.agreed = false;
  const std::optional<Site> site = Covers(world_->swell, x_m, y_m)
                                       ? Find(world_->swell, x_m, y_m, tiled_swell_, reading)
                                       : std::nullopt;
  reading.partial |= !site;
  if (!site) return;
  Undulation wave = site->square.Shape(site->Nodes(0));
  const float east_mps = site->square.Blend(site->Nodes(1)),
              north_mps = site->square.Blend(site->Nodes(2));
  // Water at the surface stays on it.
  wave.velocity_mps = {east_mps, north_mps,
                       site->Rate(0) + east_mps * wave.slope_x + north_mps * wave.slope_y};
  reading.water.Add(wave);
}

Undulation WaterSampler::RipplesAt(double x_m, double y_m, WaterReading& reading) {
  if (world_ == nullptr || !Covers(world_->ripples, x_m, y_m)) return {};
  const std::optional<Site> site = Find(world_->ripples, x_m, y_m, ripples_, reading);
  if (!site) return {};
  Undulation wave = site->square.Shape(site->Nodes(0));
  wave.velocity_mps.z = site->Rate(0);
  return wave;
}

void WaterSampler::At(std::span<const Vec2d> points_m, std::span<WaterReading> readings) {
  Swell::Query queries[Swell::kBatch];
  WaterReading* asking[Swell::kBatch];
  Undulation waves[Swell::kBatch];
  size_t count = 0;
  for (size_t i = 0; i < points_m.size(); ++i) {
    const auto [x_m, y_m] = points_m[i];
    WaterReading& reading = readings[i] = {.partial = (world_ == nullptr && !snapshot_->dry) ||
                                                      !(std::abs(x_m) + std::abs(y_m) < kFarthestM),
                                           .agreed = true};
    if (!reading.partial && world_ != nullptr) {
      AddRiver(x_m, y_m, reading);
      if (AddSea(x_m, y_m, reading)) {
        queries[count] = {x_m, y_m, &reading.shore};
        asking[count++] = &reading;
      }
    }
    if (!swell_ || count == 0 || (count < Swell::kBatch && i + 1 < points_m.size())) continue;
    swell_->At({queries, count}, {waves, count});
    for (; count > 0; --count) asking[count - 1]->water.Add(waves[count - 1]);
  }
  for (size_t i = 0; i < points_m.size(); ++i) {
    if (adds_ripples_ && readings[i].water.kind != WaterKind::kNone && world_->ripples.exists())
      readings[i].water.Add(RipplesAt(points_m[i].x, points_m[i].y, readings[i]));
    readings[i].agreed &= !readings[i].partial && !readings[i].stale;
  }
}

}  // namespace leeward
