#include "client/volumes/volume_sampler.h"

namespace leeward {

VolumeSampler::VolumeSampler(const VolumeCache& cache, std::optional<double> time_s, double local_s)
    : snapshot_(cache.published()) {
  if (!volumes().empty()) tick_ = snapshot_->clock.TickAt(time_s, local_s);
}

size_t VolumeSampler::VersionOf(const HeldVolume& volume) const {
  size_t after = 0;
  while (after + 1 < volume.versions.size() && volume.versions[after].tick < tick_ - 1e-3) ++after;
  return after;
}

double VolumeSampler::SecondsPast(const HeldVolume& volume) const {
  return (tick_ - volume.versions[VersionOf(volume)].tick) * snapshot_->clock.tick_s;
}

VolumeMoment VolumeSampler::MomentOf(const HeldVolume& volume) const {
  const size_t after = VersionOf(volume);
  const QuantisedVolume *second = volume.versions[after].quantised.get(),
                        *first = volume.versions[after > 0 ? after - 1 : 0].quantised.get();
  const double share =
      Clamp(1 + (tick_ - volume.versions[after].tick) / snapshot_->clock.ticks_per_frame, 0.0, 1.0);
  if (first->box != second->box || first->kind != second->kind) return {second, second};
  return {first, second, static_cast<float>(share)};
}

std::optional<VolumeSampler::Felt> VolumeSampler::FlowAt(const Vec3d& point_m,
                                                         bool above_ground) const {
  std::optional<Felt> felt;
  for (const auto& [id, volume] : volumes()) {
    if (volume.versions.empty()) continue;
    const Vec3d at_m = point_m + Vec3d{0, 0, above_ground ? volume.info->ground_m() : 0};
    if (!volume.versions.back().quantised->box.Holds(at_m)) continue;
    const VolumeMoment moment = MomentOf(volume);
    const bool gas = moment.after->kind == VolumeKind::kGas;
    if (gas ? volume.state->asleep() || felt : moment.AmountAt(at_m) <= kSurfaceFill) continue;
    felt = {moment.after->kind, volume.versions[VersionOf(volume)].level, moment.FlowAt(at_m)};
  }
  return felt;
}

void VolumeSampler::AddLiquid(double x_m, double y_m, WaterReading& reading) const {
  for (const auto& [id, volume] : volumes()) {
    if (!volume.versions.empty() && MomentOf(volume).AddTo(x_m, y_m, reading.water))
      reading = {reading.water};
  }
}

}  // namespace leeward
