#include "server/layers/wind/detail_driver.h"

#include <algorithm>

namespace leeward {
namespace {

// Volumes are for looks: after a longer gap they do not catch up.
constexpr double kLongestAdvanceS = 1;

}  // namespace

DetailDriver::DetailDriver(Device& device, const WindSettings& settings, const CellFinder& finder,
                           bool split)
    : volumes_({device, settings.site, finder, settings.detail.value_or(DetailSettings{}).side},
               settings.detail.value_or(DetailSettings{}).most_volumes),
      split_(split) {}

std::shared_ptr<const std::vector<TileBox>> DetailDriver::boxes() const {
  const std::lock_guard lock(mutex_);
  return boxes_;
}

void DetailDriver::NoteBlasts(std::span<const Emitter> emitters) {
  std::ranges::copy_if(emitters, std::back_inserter(blasts_),
                       [](const Emitter& one) { return one.kind == EmitterKind::kBlast; });
}

void DetailDriver::Advance(double time_s, double seconds, const Vec3d& drift_m,
                           const WindControls& controls, const FetchCells& fetch,
                           Deadline& deadline) {
  const std::vector<DetailRequest> requests = controls.DetailRequests(time_s);
  std::vector<Emitter> emitters = std::exchange(blasts_, {});
  if (!requests.empty()) controls.AddLasting(time_s, drift_m, emitters);
  volumes_.Advance(Clamp(seconds, 0.0, kLongestAdvanceS),
                   {controls.weather().At(time_s), controls.weather().LeastSignal(), fetch, split_},
                   requests, emitters, [&] { return !deadline.Passed(); });

  std::vector<TileBox> boxes;
  for (const auto& [first, last] : volumes_.Tiles()) boxes.push_back({0, first, last});
  const std::lock_guard lock(mutex_);
  if (boxes != *boxes_) boxes_ = std::make_shared<const std::vector<TileBox>>(std::move(boxes));
}

}  // namespace leeward
