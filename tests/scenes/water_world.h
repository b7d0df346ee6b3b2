// A world with water, as the server steps it, and a client's copy of it with no network between.
#pragma once

#include "client/water/water_sampler.h"
#include "server/world/simulation.h"

namespace leeward::testing {

class WetWorld {
 public:
  // `saved` may be null.
  absl::Status Load(const std::string& yaml, double time_s = 1.8e9,
                    const Snapshot* saved = nullptr);
  Simulation& simulation() { return *simulation_; }
  Layer& layer(const std::string& name);
  double time_s() const { return simulation_->info().start_time_s() + simulation_->elapsed_s(); }

  // The text of a CommandBatch.
  absl::Status Apply(const std::string& batch, const Sender& sender = {"test"});
  absl::Status Run(double seconds);
  absl::StatusOr<v1::PointSample> Sample(double x_m, double y_m, std::optional<double> time_s = {});
  // At one point, with a report on every volume, surface, deformable and body. It throws for an
  // error.
  v1::SampleResponse Look(const Vec3d& at_m = {});
  Snapshot Save();

  int most_things = 4096;
  int64_t max_memory_bytes = int64_t{1} << 31;

 private:
  std::unique_ptr<Simulation> simulation_;
};

// An ASCII grid whose south-west corner is at 0, with the heights at its cells' centres.
std::string GridOf(const Vec2d& size_m, double cell_m,
                   const std::function<double(double x_m, double y_m)>& height);

// It gets the finest tiles within a distance of a place, and each layer's coarsest.
class WaterClient {
 public:
  WaterClient(WetWorld& world, const Vec2d& place_m, double reach_m, bool thin = false);

  // Takes the world's present state as a frame.
  absl::Status Receive();
  const v1::Frame& last_frame() const { return frame_; }
  const WaterCache& cache() const { return water_; }
  WaterReading At(double x_m, double y_m, double time_s) const {
    return WaterSampler(water_, time_s).At(x_m, y_m);
  }

 private:
  struct Held {
    TileKey key;
    std::unique_ptr<Tile> tile;
  };

  WetWorld& world_;
  std::vector<Held> tiles_;
  v1::Frame frame_;
  bool greeted_ = false;
  WindCache wind_;
  WaterCache water_;
};

}  // namespace leeward::testing
