#include "kernels/deform/colliders.h"

#include "kernels/bodies/model.h"

namespace leeward::deform {

Colliders::Colliders(std::vector<VolumeEmitter> all, const Times& times)
    : all_(std::move(all)), times_(times) {
  constexpr size_t kInLeaf = 8;
  std::vector<BoundsTree::Item> items(all_.size());
  for (uint32_t index = 0; index < all_.size(); ++index) {
    const VolumeEmitter& each = all_[index];
    const auto centre = [&](double time_s) {
      return each.centre + Cast<double>(each.velocity) * (time_s - times.at_s);
    };
    const Vec3d first_m = centre(times.from_s);
    items[index] = {Bounds{first_m, first_m}.With(centre(times.until_s)).Grown(each.shape.Reach()),
                    index};
  }
  if (!items.empty()) tree_ = BoundsTree(std::move(items), kInLeaf);
}

VolumeEmitter Colliders::At(size_t index, double time_s) const {
  VolumeEmitter moved = all_[index];
  const bool waits = moved.teleported && time_s < times_.jump_s - 1e-6;
  const double moved_s = (waits ? times_.jump_s : time_s) - times_.at_s;
  moved.centre += Cast<double>(moved.velocity) * moved_s;
  moved.rotation = Narrowed(FromTurn(Cast<double>(moved.spin) * moved_s)) * moved.rotation;
  if (waits) moved.velocity = moved.spin = {};
  return moved;
}

void Colliders::AddNear(const Bounds& bounds, double time_s, double dt_s, const Vec3d& origin_m,
                        std::vector<CellEmitter>& found) const {
  std::vector<uint32_t> near;
  tree_.ForEach(bounds, [&](uint32_t index) { near.push_back(index); });
  std::ranges::sort(near);
  for (const uint32_t index : near) {
    const VolumeEmitter each = At(index, time_s);
    if (!each.bounds().Grown(each.TopSpeed() * dt_s).Overlaps(bounds)) continue;
    found.push_back({.centre = Cast<float>(each.centre - origin_m),
                     .shape = each.shape,
                     .rotation = each.rotation,
                     .velocity = each.velocity,
                     .spin = each.spin,
                     .id = each.id});
  }
}

}  // namespace leeward::deform
