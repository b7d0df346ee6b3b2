// Which blocks of the sparse grid exist, and which sleep.
#pragma once

#include <span>
#include <vector>

#include "kernels/grid/body.h"
#include "kernels/mpm/blocks.h"
#include "kernels/volume/box.h"

namespace leeward::mpm {

// Of the nodes that particles in a box of these cells can reach.
inline VolumeBox BlocksOf(const Vec3i& cells) {
  return VolumeBox{{}, 1, cells + Vec3i{3, 3, 3}}.Coarser(2);
}

// A block sleeps once all particles in it and in those around it are calm, unless a collider is
// near: its load needs the nodes. There is room for every awake particle to move a cell along each
// axis.
struct Layout {
  // `positions` are three planes, and `calm_s` is one.
  Layout(const Vec3i& cells, std::span<const float> positions, std::span<const float> calm_s,
         std::span<const CellBody> colliders);

  std::vector<float> pages;   // Each block's slot, x fastest.
  std::vector<Block> blocks;  // By slot.
  int64_t awake = 0;          // Particles.
  bool awake_first = true;    // Whether those come before all the others.
  bool calm = true;           // Whether all are.
};

}  // namespace leeward::mpm
