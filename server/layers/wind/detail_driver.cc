#include "server/layers/wind/detail_driver.h"

#include <algorithm>

namespace leeward {
namespace {

// Volumes are for looks: after a longer gap they do not catch up.
constexpr double kLongestAdvanceS = 1;

}  // namespace

DetailDriver::DetailDriver(Device& device, const WindSettings& settings, const CellFinder& finder,
                           bool split)
    : volumes_({device,
                settings.site,
                finder,
                settings.detail.value_or(DetailSettings{}).side,
                {.second_order = settings.second_order}},
               settings.detail.value_or(DetailSettings{}).most_volumes),
      world_(settings.site.grid.bounds().Grown(1)),
      split_(split) {}

std::shared_ptr<const std::vector<TileBox>> DetailDriver::boxes() const {
  const std::lock_guard lock(mutex_);
  return boxes_;
}

void DetailDriver::NoteBlasts(std::span<const Emitter> emitters) {
  std::ranges::copy_if(emitters, std::back_inserter(blasts_),
                       [](const Emitter& one) { return one.kind == EmitterKind::kBlast; });
}

void DetailDriver::Advance(const Tick& tick, double seconds, const Vec3d& drift_m,
                           const WindControls& controls, const FetchCells& fetch,
                           Deadline& deadline) {
  const double time_s = tick.time_s;
  std::vector<DetailRequest> requests;
  tick.scene.ForEach<Emitter>([&](const ThingKey& key, const Thing& thing, const Emitter& given) {
    if (!given.detail_priority) return;
    const Emitter now = tick.scene.Placed(key, thing, given);
    if (world_.Overlaps({now.position_m, now.position_m}))
      requests.push_back(
          {key.owner, key.name, now.position_m, now.velocity_mps, *given.detail_priority});
  });
  std::vector<Emitter> emitters = std::exchange(blasts_, {});
  if (!requests.empty()) controls.AddLasting(time_s, drift_m, tick, emitters);
  volumes_.Advance(Clamp(seconds, 0.0, kLongestAdvanceS),
                   {controls.weather().At(time_s), controls.weather().LeastSignal(), fetch, split_},
                   requests, emitters, [&] { return !deadline.Passed(); });

  std::vector<TileBox> boxes;
  for (const auto& [first, last] : volumes_.Tiles()) boxes.push_back({0, first, last});
  const std::lock_guard lock(mutex_);
  if (boxes != *boxes_) boxes_ = std::make_shared<const std::vector<TileBox>>(std::move(boxes));
}

}  // namespace leeward
