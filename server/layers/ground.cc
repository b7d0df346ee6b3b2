#include "server/layers/ground.h"

#include <algorithm>

#include "server/assets/terrain_change.h"

namespace leeward {
namespace {

// Each that is kept may have a list of solids of its own.
constexpr size_t kMostRecent = 32, kMostRecentSolids = 1 << 15;

}  // namespace

std::shared_ptr<const Terrain> Ground::now() const {
  const std::lock_guard lock(mutex_);
  return recent_.front();
}

std::shared_ptr<const Terrain> Ground::described() const {
  const std::shared_ptr<const Terrain> terrain = now();
  return terrain->unedited ? terrain->unedited : terrain;
}

std::shared_ptr<const Terrain> Ground::Find(std::string_view hash) const {
  if (auto terrain = described(); hash.starts_with(terrain->hash)) return terrain;
  const std::lock_guard lock(mutex_);
  const auto found =
      std::ranges::find_if(recent_, [&](const auto& one) { return hash.starts_with(one->hash); });
  return found != recent_.end() ? *found : nullptr;
}

void Ground::Set(std::shared_ptr<const Terrain> terrain, int64_t edit_bytes, MemoryLease more) {
  const size_t kept =
      std::clamp<size_t>(kMostRecentSolids / (terrain->solid_names.size() + 1), 2, kMostRecent);
  const std::lock_guard lock(mutex_);
  recent_.push_front(std::move(terrain));
  // One of an earlier description holds all of its samples.
  while (recent_.size() > kept ||
         (recent_.size() > 2 && &recent_.back()->described() != &recent_.front()->described()))
    recent_.pop_back();
  lease_ = std::move(more);
  lease_.Resize({edit_bytes});
}

GroundChange::GroundChange(std::shared_ptr<const Terrain> from, std::shared_ptr<const Terrain> to)
    : before(std::move(from)), after(std::move(to)), boxes(ChangedGround(*before, *after)) {
  std::ranges::copy(ChangedSolids(*before, *after), std::back_inserter(boxes));
}

bool GroundChange::Overlaps(const Bounds& box) const {
  return std::ranges::any_of(boxes, [&](const Bounds& one) { return one.Overlaps(box); });
}

}  // namespace leeward
