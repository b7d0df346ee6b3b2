#include "kernels/particles/loads.h"

namespace leeward::particles {

void PushSums::Reserve(int64_t pushes, int64_t colliders, int64_t cloth_points) {
  const int64_t parts = colliders * kCollidersParts, keys = parts + WholeGroups(cloth_points);
  keys_.Reserve(pushes);
  order_.Reserve(pushes);
  starts_.Reserve(keys + 1);
  results_.Reserve(keys + parts);
  sorter_.Reserve(pushes, keys + 1);
}

void PushSums::Queue(const Pushes& pushes, View<const CellEmitter> colliders,
                     int64_t cloth_points) {
  const int64_t parts = colliders.size() * kCollidersParts,
                keys = parts + WholeGroups(cloth_points);
  sums_.assign(keys, {});
  moments_.assign(parts, {});
  // With room for all that there may be, so that their number can change with no allocation.
  keys_.Resize(pushes.changes.size());
  order_.Resize(pushes.changes.size());
  starts_.Resize(keys + 1);
  results_.Resize(keys + parts);
  if (!device_.status().ok()) return;
  device_.ForEach("particles.loads", WholeGroups(pushes.count),
                  KeyPushes{pushes, static_cast<int32_t>(colliders.size()), keys, keys_.view()});
  sorter_.Sort("particles.loads", keys_.const_view(), pushes.count, order_.view(), starts_.view());
  device_.ForEach("particles.loads", keys,
                  SumPushes{pushes, colliders, starts_.const_view(), order_.const_view(),
                            results_.view(), results_.view().Part(keys, parts)},
                  queued_);
  results_.Fetch(0, sums_);
  results_.Fetch(keys, moments_);
}

PushSums::OfCollider PushSums::Collider(int64_t index) const {
  OfCollider sum;
  for (int64_t part = index * kCollidersParts; part < (index + 1) * kCollidersParts; ++part) {
    sum.change += Cast<double>(sums_[part].v);
    sum.moment += Cast<double>(moments_[part].v);
  }
  return sum;
}

}  // namespace leeward::particles
