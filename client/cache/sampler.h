// The wind at points, from a client's cache. Metres and world axes throughout.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "client/cache/wind_cache.h"

namespace leeward {

class Sites;
struct Picks;

struct SampleOptions {
  // World time, and finite. Default: DefaultSampleTime.
  std::optional<double> time_s;
  // Uses no level finer than the world's gameplay levels, and no blast before the server has it.
  bool gameplay = false;
  // Whether z counts from the ground or sea under each point.
  bool above_ground = false;
};

enum class SampleSource : uint8_t {
  kNone,     // No frame has come yet, or the point is not finite. The air is still.
  kTiles,    // The finest level that has the point.
  kSolid,    // Inside the ground or a solid, where nothing moves.
  kAmbient,  // No tile has the point: the weather's log profile.
  kLiquid,   // A Sampler gives none of these. A VolumeSampler's flow does.
  kGas,
  kMatter,
};

struct SampleInfo {
  SampleSource source = SampleSource::kNone;
  uint8_t level = 0;  // For kTiles and kSolid.
  // Every client that also says so got the same value for this place and time.
  bool agreed = false;
  // It used a tile of an earlier stream, which is yet to be replaced, or the budget is far too
  // short.
  bool stale = false;
};

// One batch of samples, all from the same frames and of the same time. It never blocks, allocates
// or frees. Keep it for no longer than the batch: the frame after next waits for it.
class Sampler {
 public:
  explicit Sampler(const WindCache& cache, const SampleOptions& options = {});

  double time_s() const { return time_s_; }
  // Of a level that a sample has come from.
  double CellSize(int level) const { return world_->layout.CellSize(level); }

  Vec3f Velocity(const Vec3d& point_m, SampleInfo& info) const;
  // With the gust of this place and time.
  Vec3f Gusty(const Vec3d& point_m, SampleInfo& info) const;
  // FlowToward and Flow::twist_accel give the other projections.
  Flowf FlowAt(const Vec3d& point_m, SampleInfo& info) const;

  // The same for many points, which is quicker. The spans must be equally long.
  void Velocity(std::span<const Vec3d> points_m, std::span<Vec3f> velocities,
                std::span<SampleInfo> infos) const;
  void Gusty(std::span<const Vec3d> points_m, std::span<Vec3f> velocities,
             std::span<SampleInfo> infos) const;
  void FlowAt(std::span<const Vec3d> points_m, std::span<Flowf> flows,
              std::span<SampleInfo> infos) const;

  struct Spot {
    Vec3d point_m;  // With its absolute z.
    Vec3f wind_mps;
    float cell_m = 0;  // Of the server's cells there, as far as the tiles tell.
  };
  // Nothing unless a tile has the point.
  std::optional<Spot> SpotAt(const Vec3d& point_m) const;

 private:
  void BlendWeather();
  void Qualify(const Vec3d& point_m, float floor_m, SampleInfo& info) const;
  bool IsOverTheWorld(const Vec3d& point_m) const;
  template <class Value, class Store>
  void SampleAll(std::span<const Vec3d> points_m, const Store& store) const;
  template <class Value, class Store>
  void SampleGroup(Sites& sites, std::span<const Vec3d> points_m, const Store& store) const;
  template <class Value, class Store>
  void SampleAmbient(Sites& sites, std::span<const Vec3d> points_m, Picks& picks,
                     const Store& store) const;

  Published<WindSnapshot>::Reader snapshot_;
  const WindWorld* world_ = nullptr;  // Null if there is no wind to sample.
  bool above_ground_;
  uint32_t levels_ = ~0U;  // A bit for each that it may use.
  uint32_t agreed_levels_ = 0;
  std::optional<NearBlasts> blasts_;  // If there are any.
  double time_s_ = 0, tick_ = 0;
  Vec3d far_corner_m_;
  WeatherMark weather_;
  bool drift_agreed_ = false, starved_ = false;
};

}  // namespace leeward
