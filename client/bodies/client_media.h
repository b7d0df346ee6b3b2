// The air and the water that a client has, as bodies and hulls ask for them.
#pragma once

#include "client/cache/sampler.h"
#include "client/volumes/volume_sampler.h"
#include "kernels/bodies/loads.h"

namespace leeward {

// It pins what it reads, so keep it only for one body. It never blocks or allocates.
class ClientMedia final : public Media {
 public:
  // With no volumes, their liquid is left out.
  ClientMedia(const WindCache& wind, const WaterCache& water, const VolumeCache* volumes,
              const SampleOptions& options);

  void AirAt(std::span<const Vec3d> points_m, std::span<Air> airs) const override;
  void WaterAt(std::span<const Vec3d> points_m, std::span<WaterPoint> waters) const override;
  void RipplesAt(std::span<const Vec3d> points_m, std::span<float> heights_m) const override;

  // What all its answers so far are worth. Only the water's count toward `agreed`.
  struct Worth {
    bool agreed = true, stale = false, partial = false;
  };
  const Worth& worth() const { return worth_; }

 private:
  void Note(const WaterReading& reading) const;

  const Sampler wind_;
  mutable WaterSampler water_;
  std::optional<VolumeSampler> volumes_;
  mutable Worth worth_;
};

}  // namespace leeward
