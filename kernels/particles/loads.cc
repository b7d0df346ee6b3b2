#include "kernels/particles/loads.h"

namespace leeward::particles {

void PushSums::Reserve(int64_t pushes, int64_t solids, int64_t cloth_points) {
  const int64_t parts = solids * kSolidsParts, keys = parts + WholeGroups(cloth_points);
  keys_.Reserve(pushes);
  order_.Reserve(pushes);
  starts_.Reserve(keys + 1);
  results_.Reserve(keys + parts);
  sorter_.Reserve(pushes, keys + 1);
}

void PushSums::Queue(const Pushes& pushes, const Obstacles& obstacles, int64_t solids,
                     int64_t cloth_points) {
  const int64_t parts = solids * kSolidsParts, keys = parts + WholeGroups(cloth_points);
  sums_.assign(keys, {});
  moments_.assign(parts, {});
  // With room for all that there may be, so that their number can change with no allocation.
  const int64_t most = pushes.changes.size() * (pushes.by_axes() ? 3 : 1);
  keys_.Resize(most);
  order_.Resize(most);
  starts_.Resize(keys + 1);
  results_.Resize(keys + parts);
  if (!device_.status().ok()) return;
  device_.ForEach("particles.loads", WholeGroups(pushes.items()),
                  KeyPushes{pushes, obstacles, static_cast<int32_t>(solids), keys, keys_.view()});
  sorter_.Sort("particles.loads", keys_.const_view(), pushes.items(), order_.view(),
               starts_.view());
  device_.ForEach("particles.loads", keys,
                  SumPushes{pushes, starts_.const_view(), order_.const_view(), results_.view(),
                            results_.view().Part(keys, parts)},
                  queued_);
  results_.Fetch(0, sums_);
  results_.Fetch(keys, moments_);
}

PushSums::OfSolid PushSums::Solid(int64_t index, const Vec3f& about) const {
  OfSolid sum;
  for (int64_t part = index * kSolidsParts; part < (index + 1) * kSolidsParts; ++part) {
    sum.change += Cast<double>(sums_[part].v);
    sum.moment += Cast<double>(moments_[part].v);
  }
  sum.moment -= Cross(Cast<double>(about), sum.change);
  return sum;
}

}  // namespace leeward::particles
