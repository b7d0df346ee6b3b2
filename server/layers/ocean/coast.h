// A world's coast, baked, and rounded as clients get it.
#pragma once

#include "kernels/ocean/shore.h"
#include "kernels/river/sea_reach.h"
#include "server/layers/ocean/settings.h"
#include "server/layers/water/surface_tiles.h"

namespace leeward {

// Constant, and safe on any thread.
class Coast {
 public:
  // Worlds with the same ground, water and ocean share one.
  static absl::StatusOr<std::shared_ptr<const Coast>> Of(const v1::World& world,
                                                         const OceanParams& params,
                                                         const LayerContext& context);

  // After an edit. It is `before` itself if the waves would meet the same shores.
  static absl::StatusOr<std::shared_ptr<const Coast>> After(
      const std::shared_ptr<const Coast>& before, const v1::World& world, const OceanParams& params,
      const LayerContext& context, const GroundChange& change);

  const SurfaceGrid& grid() const { return grid_; }
  int64_t bytes() const { return int64_t{nodes_.x} * nodes_.y * kCoastChannels * 2; }
  // A node past the last is the same as it.
  float At(const Place2& node, int channel) const;
  // As the function of that name has it.
  bool HasFetch(double x_m, double y_m) const;
  Openness OpennessAt(const SeaClimate& climate, double x_m, double y_m) const;

 private:
  struct Site {
    const Coast& coast;
    Place2 first;
    Square square;

    std::array<float, 4> operator()(int channel) const;
  };

  static absl::StatusOr<std::shared_ptr<const Coast>> Bake(const OceanParams& params,
                                                           const LayerContext& context,
                                                           std::shared_ptr<const SeaReach> sea);
  std::optional<Site> Find(double x_m, double y_m) const;

  SurfaceGrid grid_;
  Place2 nodes_;
  std::vector<int16_t> steps_;  // Each node's channels lie together.
  MemoryLease memory_;
  std::shared_ptr<const SeaReach> sea_;  // With the gates as described. It may be null.
};

// It sends the coast's tiles.
absl::StatusOr<std::unique_ptr<Layer>> CreateCoastLayer(const v1::World& world,
                                                        const LayerContext& context);

}  // namespace leeward
