// What crosses a face: the HLL flux (Harten, Lax and van Leer, 1983) between the depths of Audusse
// et al.'s hydrostatic reconstruction (2004). Only water above the higher bed can cross, so a lake
// stays still, and a dry bank dry.
//
// Both of a face's cells compute it, from the same numbers in the same order: what one loses, the
// other gains.
#pragma once

#include "kernels/river/cell.h"

namespace leeward::river {

// A cell's profile at one of its faces.
template <class T>
struct AtFace {
  T depth, bed;     // The bed counts from that at the cell's centre.
  T across, along;  // The velocity: up the face's axis, and along the face.
  T held;           // The cell's whole depth before the step.
};

// Each is per unit of the face's length, and up its axis.
template <class T>
struct Flux {
  T mass;
  // Of momentum across the face, less the pressure of each side's own depth.
  T low_push, high_push;
  T along;  // Of momentum along the face.
};

// No face takes more of a cell's water in a step, so four cannot take it all.
inline constexpr float kMostOutflow = 0.249f;

// `rise` is the high side's bed less the low side's.
template <class T>
LW_INLINE Flux<T> FluxBetween(const AtFace<T>& low, const AtFace<T>& high, const T& rise,
                              const T& sill, float dt_per_cell) {
  const T zero(0.0f);
  const T high_bed = high.bed + rise;
  const T ground = Max(low.bed, high_bed);
  const T top = Select(sill > zero, Max(ground, Max(rise, zero) + sill), ground);
  const T low_depth = Max(low.depth + (low.bed - top), zero);
  const T high_depth = Max(high.depth + (high_bed - top), zero);

  const T low_wave = Sqrt(kGravity * low_depth), high_wave = Sqrt(kGravity * high_depth);
  const T back = Min(Min(low.across - low_wave, high.across - high_wave), zero);
  const T forth = Max(Max(low.across + low_wave, high.across + high_wave), zero);
  const T per_span =
      Select(Max(low_depth, high_depth) > T(kFilmM), 1.0f / Max(forth - back, T(1e-9f)), zero);
  const T low_flow = low_depth * low.across, high_flow = high_depth * high.across;
  const T deeper = BeyondRounding(high_depth - low_depth, low.held + high.held);
  const T mass = (forth * low_flow - back * high_flow + back * forth * deeper) * per_span;
  const T pressure = (0.5f * kGravity) * deeper * (high_depth + low_depth);
  const T push = (forth * low_flow * low.across - back * (high_flow * high.across + pressure) +
                  back * forth * (high_flow - low_flow)) *
                 per_span;

  const float most = kMostOutflow / dt_per_cell;
  const T allowed = Min(Max(mass, -most * high.held), most * low.held);
  const T kept = push - (mass - allowed) * Select(mass > zero, low.across, high.across);
  // Water that cannot cross at all meets a wall: the same flux, against its mirror image.
  const auto rebound = [&](const T& crossing, const T& depth, const T& speed) {
    return Select(crossing > zero, zero, depth * Sqrt(kGravity * depth) * Max(speed, zero));
  };
  return {allowed, kept + rebound(low_depth, low.depth, low.across),
          kept - pressure + rebound(high_depth, high.depth, -high.across),
          allowed * Select(mass > zero, low.along, high.along)};
}

}  // namespace leeward::river
