#include "kernels/mpm/layout.h"

#include "kernels/device/sequence.h"
#include "kernels/grid/field.h"

namespace leeward::mpm {

int64_t Layout::BytesFor(const Vec3i& cells, int64_t most_particles) {
  return (3 * most_particles + 7 * grid::GridLayout(BlocksOf(cells).cells).floats) *
         int64_t{sizeof(int32_t)};
}

Layout::Layout(Device& device, const Vec3i& cells, int64_t most_particles)
    : device_(device),
      box_(BlocksOf(cells)),
      pages_(box_.cells),
      homes_(device, WholeGroups(most_particles)),
      particles_marks_(device, homes_.size()),
      particles_order_(device, homes_.size()),
      starts_(device, pages_.floats),
      marks_(device, pages_.floats),
      woken_(device, pages_.floats),
      keys_(device, pages_.end - pages_.begin),
      order_(device, keys_.size()),
      slots_(device, pages_.floats),
      chosen_(device, 2),
      reaches_(device),
      blocks_(device) {
  // For their margins.
  static_assert(kEmptySlot == 0);
  for (Buffer<int32_t>* pages : {&marks_, &woken_, &slots_}) pages->Zero();
}

void Layout::Reserve(int64_t slots, int64_t colliders) {
  blocks_.Reserve(slots);
  reaches_.Reserve(colliders);
}

void Layout::PlaceLoaded(std::span<const Bounds> loaded) {
  std::vector<WakePages::Reach> reaches;
  for (const Bounds& each : loaded) {
    const Bounds bounds = each.Grown(kBlockSide);
    const auto block = [this](const Vec3d& at) {
      return Cast<float>(box_.Nearest(Cast<int>(at / double{kBlockSide})));
    };
    reaches.push_back({block(bounds.low), block(bounds.high)});
  }
  reaches_.Assign(reaches);
}

Layout::Counts Layout::Renew(const particles::In& particles, const Material& material,
                             std::span<const Bounds> loaded) {
  constexpr const char* kName = "mpm.layout";
  const Sequence sequence(device_);
  const int64_t items = WholeGroups(particles.count);
  PendingTotals marked(device_), counted(device_);
  PlaceLoaded(loaded);
  device_.ForEach(
      kName, items,
      MarkParticles{pages_, material, particles, homes_.view(), particles_marks_.view()}, marked);
  by_page_.Sort(kName, homes_.const_view(), particles.count, particles_order_.view(),
                starts_.view());
  device_.ForEach(kName, pages_.begin, pages_.end,
                  MarkPages{starts_.const_view(), particles_order_.const_view(),
                            particles_marks_.const_view(), marks_.view()});
  grid::Launch(device_, kName,
               WakePages{pages_, reaches_.const_view(), marks_.const_view(), woken_.view()});
  grid::Launch(device_, kName, ChoosePages{pages_, woken_.const_view(), keys_.view()});
  by_need_.Sort(kName, keys_.const_view(), keys_.size(), order_.view(), chosen_.view());
  device_.ForEach(kName, order_.size(),
                  GiveSlots{pages_, chosen_.const_view(), order_.const_view(), woken_.const_view(),
                            slots_.view()});
  device_.ForEach(kName, items,
                  CountAwake{particles.count, homes_.const_view(), woken_.const_view()}, counted);
  int32_t chosen = 0;
  chosen_.Read(1, {&chosen, 1});
  if (!device_.status().ok()) return {};

  blocks_.Resize(kSharedSlots + chosen);
  device_.ForEach(kName, WholeGroups(8 * blocks_.size()),
                  LinkBlocks{pages_, order_.const_view(), slots_.const_view(), blocks_.view()});
  const auto [awake, stragglers] = AwakeCounts<double>::Of(counted.Peek());
  const auto [hardness, restless] = Marked<double>::Of(marked.Peek());
  return {blocks_.size(), std::llround(awake), stragglers == 0, restless == 0,
          static_cast<float>(hardness)};
}

}  // namespace leeward::mpm
