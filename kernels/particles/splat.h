// From particles to the fields that clients are sent.
#pragma once

#include "kernels/grid/frame.h"
#include "kernels/volume/fields.h"

namespace leeward::particles {

inline constexpr int64_t kMostSpray = 4096;
// Of the window on a boxless fluid. One that spreads wider is shown with larger cells.
inline constexpr int64_t kMostWindowCells = 1 << 17;

// `planes` starts with the position and the velocity of `count` particles.
std::vector<Drop> DropsOf(const CellFrame& frame, std::span<const float> planes, size_t count);

// The fill, velocity and spray of `fields.box`, from particles that each stand for that volume,
// times their own swelling if there are any.
void Paint(std::span<const Drop> particles, double particle_m3, std::span<const float> swellings,
           VolumeFields& fields);

// A box that shows all within the bounds, on the frame's lattice or a coarser one. It is `window`
// while that will do, since a new one must be sent whole.
VolumeBox FitWindow(const CellFrame& frame, const VolumeBox& window, const Bounds& bounds_m);

}  // namespace leeward::particles
