// The volumes at one time, on a client. It never blocks or allocates.
#pragma once

#include "client/volumes/volume_cache.h"
#include "client/water/water_sampler.h"

namespace leeward {

// It pins what it reads, so keep it only for a batch of points.
class VolumeSampler {
 public:
  explicit VolumeSampler(const VolumeCache& cache, std::optional<double> time_s = {},
                         double local_s = LocalSeconds());

  const std::map<uint32_t, HeldVolume>& volumes() const { return snapshot_->groups; }
  // The volume must have a quantised field.
  VolumeMoment MomentOf(const HeldVolume& volume) const;
  // The index of the moment's second quantised field among the volume's versions.
  size_t VersionOf(const HeldVolume& volume) const;
  // How long after that quantised field the sampler's time is. It is mostly negative.
  double SecondsPast(const HeldVolume& volume) const;

  struct Felt {
    VolumeKind kind = VolumeKind::kLiquid;
    int level = 0;
    Flowf flow;
  };
  // In a liquid, or else in the box of a gas that is awake. A height above the ground counts from
  // that under the volume's middle.
  std::optional<Felt> FlowAt(const Vec3d& point_m, bool above_ground) const;
  void AddLiquid(double x_m, double y_m, WaterReading& reading) const;

 private:
  const VolumeCache::Reader snapshot_;
  double tick_ = 0;
};

}  // namespace leeward
