#include "client/cache/sampler.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "client/cache/site_walls.h"
#include "client/cache/sites.h"
#include "kernels/codec/vectorised.h"

namespace leeward {
namespace {

// Samples say that they are stale once the gameplay level is this far behind.
constexpr double kStarvedS = 0.5;

constexpr double kTickRounding = Moments::kTickRounding;
// Above this, the ambient wind grows no more.
constexpr double kHighestProfileM = 1e4;

// The wind where nothing moves.
template <class Value>
Value Still() {
  if constexpr (std::is_same_v<Value, Flowf>) return {.density = 1};
  return {};
}

Vec3f& VelocityOf(Vec3f& velocity) { return velocity; }
Vec3f& VelocityOf(Flowf& flow) { return flow.velocity; }

using Finding = SiteWalls::Finding;

Finding FindTiles(Sites& sites, int site, int& flags) {
  if (!sites.IsLifted(site)) [[likely]] {
    const bool found = sites.FindTiles(site, flags);
    if ((flags & kTileHasWalls) == 0) [[likely]]
      return found ? Finding::kAir : Finding::kMissing;
  }
  int slow_flags = 0;  // Its own, so that `flags` can stay in a register.
  const Finding finding = SiteWalls(sites, site).FindTiles(slow_flags);
  flags = slow_flags;
  return finding;
}

}  // namespace

Sampler::Sampler(const WindCache& cache, const SampleOptions& options)
    : snapshot_(cache.published()), above_ground_(options.above_ground) {
  time_s_ = options.time_s ? *options.time_s : DefaultSampleTime(*snapshot_, LocalSeconds());
  if (snapshot_->world == nullptr || snapshot_->world->layer < 0 || !std::isfinite(time_s_)) return;
  world_ = snapshot_->world.get();
  tick_ = (time_s_ - world_->start_time_s) / world_->tick_s;
  const TileLayout& layout = world_->layout;
  far_corner_m_ = layout.origin_m + Cast<double>(layout.cells) * layout.cell_m;
  const bool fine_behind = world_->layer < 32 && (snapshot_->fine_behind >> world_->layer & 1) != 0;
  if (options.gameplay || fine_behind)
    levels_ = ~0U << world_->gameplay_level | world_->regions.levels();
  starved_ = (snapshot_->tick - snapshot_->complete_tick) * world_->tick_s > kStarvedS;
  if (options.gameplay && tick_ >= snapshot_->oldest_tick &&
      tick_ <= snapshot_->complete_tick + kTickRounding) {
    agreed_levels_ = world_->gameplay_levels();
  }
  if (blasts_.emplace(*snapshot_, options.gameplay ? nullptr : &cache.own_blasts(), time_s_)
          .empty())
    blasts_.reset();
  if (!snapshot_->weather.empty()) BlendWeather();
}

void Sampler::BlendWeather() {
  const std::vector<WeatherMark>& marks = snapshot_->weather;
  const auto later = std::ranges::lower_bound(marks, tick_, {}, &WeatherMark::tick);
  if (later == marks.begin() || later == marks.end()) {
    weather_ = later == marks.end() ? marks.back() : marks.front();
    const double ticks = tick_ - weather_.tick;
    weather_.drift_m += Cast<double>(weather_.ambient_mps) * (ticks * world_->tick_s);
    drift_agreed_ = std::fabs(ticks) <= kTickRounding;
    return;
  }
  const WeatherMark& earlier = later[-1];
  const double ticks = later->tick - earlier.tick, share = (tick_ - earlier.tick) / ticks;
  weather_ = {
      tick_,
      earlier.ambient_mps + (later->ambient_mps - earlier.ambient_mps) * static_cast<float>(share),
      std::lerp(earlier.gustiness, later->gustiness, static_cast<float>(share)),
      earlier.drift_m + (later->drift_m - earlier.drift_m) * share};
  // Another client may have had a frame in a wider gap, and the drift bends there.
  drift_agreed_ =
      ticks <= world_->ticks_per_frame || std::min(share, 1 - share) * ticks <= kTickRounding;
}

bool Sampler::IsOverTheWorld(const Vec3d& point_m) const {
  const Vec3d& origin_m = world_->layout.origin_m;
  return point_m.x >= origin_m.x && point_m.x <= far_corner_m_.x && point_m.y >= origin_m.y &&
         point_m.y <= far_corner_m_.y && std::isfinite(point_m.z);
}

// For a sample that a gameplay level gave. A finer level's floor may differ from this one's.
[[gnu::noinline]] void Sampler::Qualify(const Vec3d& point_m, float floor_m,
                                        SampleInfo& info) const {
  const double half_cell_m = CellSize(info.level) / 2;
  const double doubt_m = above_ground_ || point_m.z < floor_m + half_cell_m ? half_cell_m : 0;
  info.agreed &=
      !world_->regions.MayBeFiner(world_->layout, snapshot_->tiles, info.level, point_m, doubt_m);
}

// Takes one group of points through the levels, finest first.
template <class Value, class Store>
void Sampler::SampleGroup(Sites& sites, std::span<const Vec3d> points_m, const Store& store) const {
  Picks waiting, outside;
  for (int i = 0; i < std::ssize(points_m); ++i) {
    if (IsOverTheWorld(points_m[i])) {
      waiting.Add(i);
    } else if (IsFinite(points_m[i])) {
      outside.Add(i);
    } else {
      store(i, Still<Value>(), 0, {});
    }
  }
  for (int level = 0; waiting.count > 0 && level < world_->layout.levels; ++level) {
    if ((levels_ >> level & 1) == 0) continue;
    sites.Place(level, points_m.data(), waiting);
    const bool agreed = (agreed_levels_ >> level & 1) != 0;
    const bool over_regions = agreed && (world_->regions.levels() & ((1U << level) - 1)) != 0;
    const auto point_of = [&](int site) {
      return Vec3d{points_m[sites.point(site)].x, points_m[sites.point(site)].y, sites.z_m(site)};
    };
    const auto level_byte = static_cast<uint8_t>(level);
    Picks found;
    SampleInfo infos[kGroup];
    for (int site = 0; site < sites.count(); ++site) {
      if (sites.z_m(site) > far_corner_m_.z && !sites.IsSolid(site)) {
        outside.Add(sites.point(site));
        continue;
      }
      int flags = 0;
      const Finding finding = FindTiles(sites, site, flags);
      if (finding == Finding::kSolid) {
        SampleInfo info{SampleSource::kSolid, level_byte, agreed};
        if (over_regions) Qualify(point_of(site), sites.floor_m(site), info);
        store(sites.point(site), Still<Value>(), 0, info);
      } else if (finding == Finding::kAir) {
        infos[site] = {SampleSource::kTiles, level_byte, agreed && (flags & kTileBroken) == 0,
                       (flags & kTileStale) != 0 || starved_};
        found.Add(site);
      } else {
        waiting.Add(sites.point(site));
      }
    }
    sites.Blend(found);
    for (int i = 0; i < found.count; ++i) {
      const int site = found.items[i];
      Value value;
      sites.Get(i, site, value);
      if (over_regions) Qualify(point_of(site), sites.floor_m(site), infos[site]);
      if (blasts_) [[unlikely]] {
        Vec3f velocity = VelocityOf(value);  // Its own, so that the value can stay in registers.
        infos[site].agreed &= blasts_->AddTo(point_of(site), level, velocity);
        VelocityOf(value) = velocity;
      }
      store(sites.point(site), value, sites.z_m(site), infos[site]);
    }
  }
  for (const int i : waiting) outside.Add(i);
  if (outside.count > 0) SampleAmbient<Value>(sites, points_m, outside, store);
}

// The ground is that of the nearest column of the coarsest level, and else the world's lowest.
template <class Value, class Store>
[[gnu::noinline]] void Sampler::SampleAmbient(Sites& sites, std::span<const Vec3d> points_m,
                                              Picks& picks, const Store& store) const {
  const auto answer = [&](int i, double floor_m) {
    const double height_m = above_ground_ ? points_m[i].z : points_m[i].z - floor_m;
    const Vec3f velocity = weather_.ambient_mps *
                           LogProfile(static_cast<float>(Clamp(height_m, 1.0, kHighestProfileM)),
                                      world_->inflow_roughness_m);
    Value value{velocity};
    if constexpr (std::is_same_v<Value, Flowf>) {
      value.intensity = AmbientIntensity(weather_.ambient_mps, weather_.gustiness);
      value.density = 1;
    }
    store(i, value, floor_m + height_m, {SampleSource::kAmbient});
  };
  sites.Place(world_->layout.levels - 1, points_m.data(), picks);
  for (int site = 0; site < sites.count(); ++site) answer(sites.point(site), sites.floor_m(site));
  for (const int i : picks) answer(i, world_->lowest_floor_m);
}

// Calls `store(index, value, absolute z, info)` once for each point, in any order.
template <class Value, class Store>
void Sampler::SampleAll(std::span<const Vec3d> points_m, const Store& store) const {
  if (world_ == nullptr) {
    for (size_t i = 0; i < points_m.size(); ++i) store(i, Still<Value>(), 0, {});
    return;
  }
  // Out here, or each copy of the loop would have its own on the stack.
  Sites sites(*snapshot_, tick_, above_ground_);
  codec::RunVectorised([&] {
    for (size_t first = 0; first < points_m.size(); first += kGroup) {
      SampleGroup<Value>(sites,
                         points_m.subspan(first, std::min<size_t>(kGroup, points_m.size() - first)),
                         [&](int i, const Value& value, double z_m, SampleInfo info) {
                           store(first + i, value, z_m, info);
                         });
    }
  });
}

void Sampler::Velocity(std::span<const Vec3d> points_m, std::span<Vec3f> velocities,
                       std::span<SampleInfo> infos) const {
  SampleAll<Vec3f>(points_m, [=](size_t i, const Vec3f& velocity, double, SampleInfo info) {
    velocities[i] = velocity;
    infos[i] = info;
  });
}

void Sampler::Gusty(std::span<const Vec3d> points_m, std::span<Vec3f> velocities,
                    std::span<SampleInfo> infos) const {
  SampleAll<Flowf>(points_m, [&](size_t i, const Flowf& flow, double z_m, SampleInfo info) {
    velocities[i] = {};
    if (info.source == SampleSource::kTiles || info.source == SampleSource::kAmbient) {
      const Vec3d point_m{points_m[i].x, points_m[i].y, z_m};
      const TileLayout& layout = world_->layout;
      const LocalEddies local = LocalEddies::In(
          flow,
          layout.CellSize(std::clamp<int>(info.level, layout.steady_level, layout.ground_level)),
          weather_.ambient_mps, weather_.gustiness);
      velocities[i] =
          GustyVelocity(flow, world_->noise.At(point_m, time_s_, weather_.drift_m, local));
      info.agreed &= drift_agreed_;
    }
    infos[i] = info;
  });
}

void Sampler::FlowAt(std::span<const Vec3d> points_m, std::span<Flowf> flows,
                     std::span<SampleInfo> infos) const {
  SampleAll<Flowf>(points_m, [=](size_t i, const Flowf& flow, double, SampleInfo info) {
    flows[i] = flow;
    infos[i] = info;
  });
}

std::optional<Sampler::Spot> Sampler::SpotAt(const Vec3d& point_m) const {
  SampleInfo info;
  const Vec3f velocity = Velocity(point_m, info);
  if (info.source != SampleSource::kTiles) return std::nullopt;
  Sites sites(*snapshot_, tick_, above_ground_);
  Picks picks;
  picks.Add(0);
  sites.Place(info.level, &point_m, picks);
  const TileLayout& layout = world_->layout;
  int level = info.level;
  if (level < layout.steady_level || level >= layout.ground_level) {
    const auto is_under = [&](double from_m) { return from_m <= sites.z_m(0) - sites.floor_m(0); };
    level = layout.ground_level +
            static_cast<int>(std::ranges::count_if(world_->coarser_from_m, is_under));
  }
  return Spot{{point_m.x, point_m.y, sites.z_m(0)},
              velocity,
              static_cast<float>(CellSize(std::min(level, layout.levels - 1)))};
}

Vec3f Sampler::Velocity(const Vec3d& point_m, SampleInfo& info) const {
  Vec3f velocity;
  Velocity({&point_m, 1}, {&velocity, 1}, {&info, 1});
  return velocity;
}

Vec3f Sampler::Gusty(const Vec3d& point_m, SampleInfo& info) const {
  Vec3f velocity;
  Gusty({&point_m, 1}, {&velocity, 1}, {&info, 1});
  return velocity;
}

Flowf Sampler::FlowAt(const Vec3d& point_m, SampleInfo& info) const {
  Flowf flow;
  FlowAt({&point_m, 1}, {&flow, 1}, {&info, 1});
  return flow;
}

}  // namespace leeward
