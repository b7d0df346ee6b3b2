#include "client/bodies/client_media.h"

namespace leeward {

ClientMedia::ClientMedia(const WindCache& wind, const WaterCache& water, const VolumeCache* volumes,
                         const SampleOptions& options)
    : wind_(wind, {.time_s = options.time_s, .gameplay = options.gameplay}),
      water_(water, options.time_s) {
  if (volumes != nullptr) volumes_.emplace(*volumes, options.time_s);
  water_.LeaveOutRipples();
  river_cell_m = water_.river_cell_m();
  ripple_cell_m = water_.ripple_cell_m();
}

void ClientMedia::AirAt(std::span<const Vec3d> points_m, std::span<Air> airs) const {
  constexpr size_t kAirsAtOnce = 16;
  for (size_t first = 0; first < points_m.size(); first += kAirsAtOnce) {
    const size_t size = std::min(kAirsAtOnce, points_m.size() - first);
    Vec3f velocities_mps[kAirsAtOnce];
    SampleInfo infos[kAirsAtOnce];
    wind_.Gusty(points_m.subspan(first, size), {velocities_mps, size}, {infos, size});
    for (size_t i = 0; i < size; ++i) {
      const bool tiled = infos[i].source == SampleSource::kTiles;
      airs[first + i] = {velocities_mps[i],
                         tiled ? static_cast<float>(wind_.CellSize(infos[i].level)) : 0};
      worth_.stale |= infos[i].stale;
    }
  }
}

void ClientMedia::Note(const WaterReading& reading) const {
  worth_ = {worth_.agreed && reading.agreed, worth_.stale || reading.stale,
            worth_.partial || reading.partial};
}

void ClientMedia::WaterAt(std::span<const Vec3d> points_m, std::span<WaterPoint> waters) const {
  for (size_t first = 0; first < points_m.size(); first += Swell::kBatch) {
    const size_t size = std::min(Swell::kBatch, points_m.size() - first);
    Vec2d places_m[Swell::kBatch];
    WaterReading readings[Swell::kBatch];
    for (size_t i = 0; i < size; ++i) places_m[i] = {points_m[first + i].x, points_m[first + i].y};
    water_.At({places_m, size}, {readings, size});
    for (size_t i = 0; i < size; ++i) {
      if (volumes_) volumes_->AddLiquid(places_m[i].x, places_m[i].y, readings[i]);
      Note(readings[i]);
      waters[first + i] = readings[i].water;
    }
  }
}

void ClientMedia::RipplesAt(std::span<const Vec3d> points_m, std::span<float> heights_m) const {
  WaterReading worth{.agreed = true};
  for (size_t i = 0; i < points_m.size(); ++i)
    heights_m[i] = water_.RipplesAt(points_m[i].x, points_m[i].y, worth).height_m;
  worth.agreed &= !worth.partial && !worth.stale;
  Note(worth);
}

}  // namespace leeward
