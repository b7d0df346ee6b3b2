// Lays out the sparse grid on the device. Only a few counts come back.
#pragma once

#include <span>

#include "kernels/device/sort.h"
#include "kernels/mpm/layout_kernels.h"
#include "kernels/volume/box.h"

namespace leeward::mpm {

// Of the nodes that particles in a box of these cells can reach.
inline VolumeBox BlocksOf(const Vec3i& cells) {
  return VolumeBox{{}, 1, cells + Vec3i{3, 3, 3}}.Coarser(2);
}

class Layout {
 public:
  struct Counts {
    int64_t slots = kSharedSlots;
    int64_t awake = 0;        // Particles.
    bool awake_first = true;  // Whether those come before all the others.
    bool calm = true;         // Whether all are.
    float hardness = 0;       // The greatest.
  };

  static int64_t BytesFor(const Vec3i& cells, int64_t most_particles);

  // The device must outlive it.
  Layout(Device& device, const Vec3i& cells, int64_t most_particles);

  void Reserve(int64_t slots, int64_t colliders);
  // It waits once. Blocks near what is `loaded` stay awake.
  Counts Renew(const particles::In& particles, const Material& material,
               std::span<const Bounds> loaded);

  const grid::GridLayout& pages() const { return pages_; }
  // Of each page.
  View<const int32_t> slots() const { return slots_.const_view(); }
  // By slot.
  View<const Block> blocks() const { return blocks_.const_view(); }

 private:
  void PlaceLoaded(std::span<const Bounds> loaded);

  Device& device_;
  const VolumeBox box_;
  const grid::GridLayout pages_;
  Sorter by_page_{device_}, by_need_{device_};
  Buffer<int32_t> homes_, particles_marks_, particles_order_;
  Buffer<int32_t> starts_, marks_, woken_, keys_, order_, slots_, chosen_;
  Buffer<WakePages::Reach> reaches_;
  Buffer<Block> blocks_;
};

}  // namespace leeward::mpm
