// What a liquid owes to the water around it, from the particles that a step added and removed.
#pragma once

#include "kernels/grid/fluid.h"
#include "kernels/grid/frame.h"
#include "kernels/particles/store.h"

namespace leeward::liquid {

using Removals = std::span<const particles::Store::Removed>;

struct NewParticles {
  int64_t first = 0, count = 0;
  std::span<const float> planes;
};

// The old particles that have left the box.
void AddSpills(const CellFrame& frame, int64_t first_new, Removals removed,
               std::vector<Parcel>& outflow);

// Of a liquid that is fed: what each source has added over what it replaced, spread through its
// shape, less what the drains have taken. `bodies` are the sources, and then the drains.
void AddExchange(const CellFrame& frame, std::span<const CellEmitter> bodies,
                 const NewParticles& added, Removals removed, std::vector<Parcel>& outflow);

}  // namespace leeward::liquid
