#include "server/relay/mirrored_floor.h"

#include <cmath>

namespace leeward {
namespace {

constexpr int64_t kMostAwaited = 1024, kMostAwaitedAhead = 256;
constexpr int64_t kKeptFrames = 128;
constexpr int kSide = FloorLattice::kSide;

}  // namespace

MirroredFloor::Patch* MirroredFloor::Want(uint64_t key, int64_t most_awaited) {
  if (awaited_ >= most_awaited && !patches_.contains(key)) return nullptr;
  Patch& patch = patches_[key];
  if (patch.outdated && !std::exchange(patch.awaited, true)) {
    ++awaited_;
    unasked_.push_back(key);
  }
  patch.used_frame = frame_;
  return &patch;
}

void MirroredFloor::Outdate() {
  for (auto& [key, patch] : patches_) patch.outdated = true;
}

bool MirroredFloor::Knows(double x_m, double y_m) {
  return At(x_m, y_m) && !patches_.at(lattice_.SpotOf(x_m, y_m).patch).outdated;
}

std::optional<double> MirroredFloor::At(double x_m, double y_m) {
  const auto [key, within] = lattice_.SpotOf(x_m, y_m);
  Patch* const patch = Want(key, kMostAwaited);
  if (patch == nullptr || patch->heights_m.empty()) return std::nullopt;
  if (!patch->surrounded) {
    patch->surrounded = true;
    for (const double east : {-1, 0, 1}) {
      for (const double north : {-1, 0, 1}) {
        const double patch_m = lattice_.patch_m();
        Want(lattice_.SpotOf(x_m + east * patch_m, y_m + north * patch_m).patch, kMostAwaitedAhead);
      }
    }
  }
  const int column = static_cast<int>(within.x), row = static_cast<int>(within.y);
  const auto along = [&](int at) {
    return std::lerp<double>(patch->heights_m[at * kSide + column],
                             patch->heights_m[at * kSide + column + 1], within.x - column);
  };
  return std::lerp(along(row), along(row + 1), within.y - row);
}

absl::Status MirroredFloor::Take(const peer::v1::Feed::FloorPatch& patch) {
  const auto found = patches_.find(patch.key());
  if (found == patches_.end() || !found->second.awaited ||
      patch.heights_m_size() != kSide * kSide ||
      !std::ranges::all_of(patch.heights_m(), [](float value) { return std::isfinite(value); }))
    return absl::DataLossError("a patch of the floor makes no sense");
  found->second.heights_m.assign(patch.heights_m().begin(), patch.heights_m().end());
  found->second.awaited = found->second.outdated = false;
  --awaited_;
  return absl::OkStatus();
}

void MirroredFloor::Ask(peer::v1::FeedRequest& request) {
  request.mutable_floors()->Add(unasked_.begin(), unasked_.end());
  unasked_.clear();
  if (++frame_ % kKeptFrames != 0) return;
  std::erase_if(patches_, [this](const auto& entry) {
    return !entry.second.awaited && entry.second.used_frame + kKeptFrames < frame_;
  });
}

}  // namespace leeward
