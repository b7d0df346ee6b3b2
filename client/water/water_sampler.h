// The one water query, on a client. It never blocks or allocates.
#pragma once

#include "client/water/water_cache.h"

namespace leeward {

struct WaterReading {
  WaterPoint water;
  Flowf river;  // Its density is the river's own depth.
  Shore shore;  // Its gains are 0 where the client makes no waves.
  // The client lacks the finest tiles there, or the sea's waves, and has answered without them.
  bool partial = false;
  bool stale = false;   // It used what an earlier stream sent, or waves of another time.
  bool agreed = false;  // Every client that also has this got the same.
};

// It pins what it reads, so keep it only for a batch of points. One thread uses it.
class WaterSampler {
 public:
  explicit WaterSampler(const WaterCache& cache, std::optional<double> time_s = {},
                        double local_s = LocalSeconds());

  double time_s() const { return time_s_; }
  double sea_level_m() const { return sea_level_m_; }
  // From now on, readings lack the ocean's waves.
  void LeaveOutSwell() { adds_swell_ = false; }
  void LeaveOutRipples() { adds_ripples_ = false; }
  // 0 if the world has no such layer.
  double river_cell_m() const { return CellOf(&WaterWorld::river); }
  double ripple_cell_m() const { return CellOf(&WaterWorld::ripples); }
  // Those alone. It notes in the reading what they are worth.
  Undulation RipplesAt(double x_m, double y_m, WaterReading& reading);
  // Batches are quicker, up to Swell::kBatch points.
  void At(std::span<const Vec2d> points_m, std::span<WaterReading> readings);
  WaterReading At(double x_m, double y_m) {
    const Vec2d point_m{x_m, y_m};
    WaterReading reading;
    At({&point_m, 1}, {&reading, 1});
    return reading;
  }

 private:
  // A tile at the sampler's time.
  struct Blended {
    const SurfaceTile *before = nullptr, *after = nullptr;  // Null if the client lacks it.
    float share = 0;
    float per_s = 0;  // The share's rate.
    bool stale = false, whole = false;
  };
  // The tile that a layer was last asked for. Points mostly come near each other.
  struct Memo {
    TileKey key{.layer = -1};
    Blended tile;
  };
  struct Site {
    const Blended* tile = nullptr;
    int level = 0, node = 0;
    Square square;

    std::array<float, 4> Nodes(const SurfaceTile& of, int channel) const;
    std::array<float, 4> Nodes(int channel) const;
    float Rate(int channel) const;
  };

  Blended Blend(const TileKey& key) const;
  // The finest tile that has the point. It notes in the reading what that is worth.
  std::optional<Site> Find(const SurfaceLayer& layer, double x_m, double y_m, Memo& memo,
                           WaterReading& reading) const;
  void AddRiver(double x_m, double y_m, WaterReading& reading);
  // Returns whether the client's own swell is yet to be added.
  bool AddSea(double x_m, double y_m, WaterReading& reading);
  void AddTiledSwell(double x_m, double y_m, WaterReading& reading);
  double CellOf(SurfaceLayer WaterWorld::* layer) const {
    return world_ != nullptr && (world_->*layer).exists() ? (world_->*layer).spacing_m : 0;
  }
  void FindSwell();

  const Published<WaterSnapshot>::Reader snapshot_;
  const Published<SwellWindow>::Reader window_;
  const WaterWorld* const world_;
  double time_s_ = 0, tick_ = 0, sea_level_m_ = 0;
  bool in_history_ = false;
  std::optional<Swell> swell_;
  bool swell_is_exact_ = false, adds_swell_ = true, adds_ripples_ = true;
  Memo river_, seabed_, coast_, tiled_swell_, ripples_;
};

}  // namespace leeward
