// A film on a texel graph. Each cell holds an amount per area s, and Σ A s is conserved.
//
// Across a link, with a = velocity · across and g = diffusivity × conductance, the flux is
//
//   max(a, g + a/2, 0) s_own - max(-a, g - a/2, 0) s_other.
//
// This is the hybrid scheme of Spalding (1972): central while diffusion keeps that positive, and
// upwind beyond. The two rates always differ by a, so the film's centre moves at the velocity
// whatever the texels' size and shape.
#pragma once

#include "kernels/device/kernel.h"
#include "kernels/math/vector.h"
#include "kernels/surface/texel_graph.h"

namespace leeward::surface {

// A thinner film clings, or diffusion's endless tail would wake every tile.
inline constexpr float kLeastFilmMm = 1e-6f;
inline constexpr float kLeastDripLps = 1e-9f;

// Each is a plane of a float for every cell.
enum CellPlane { kArea, kNormal, kCentre = kNormal + 3, kCellPlanes = kCentre + 3 };
enum StatePlane { kFilm, kSoaked, kDrip, kExposure, kStatePlanes };
// A group of cells has as many slots as its busiest cell has links. A slot has kItemGroup of each,
// and of the cells at their other ends.
enum LinkRow { kAcross, kConductance = kAcross + 3, kLinkRows };
// A launch stamps these, for each of its tiles.
enum TileMark { kFlowing, kChanging, kTileMarks };

// The cells of some tiles. An item is a cell, counted through those.
struct Texels {
  View<const float> cells, links;
  View<const int32_t> others, first_slots, tiles;
  View<float> state;
  int64_t plane = 0;  // It is also the index of nowhere.

  LW_INLINE int64_t CellOf(int64_t item) const {
    return int64_t{tiles[item / kTileTexels]} * kTileTexels + item % kTileTexels;
  }
  template <class L>
  LW_INLINE Vec3<typename L::Float> Vector(int first, int64_t cell) const {
    return {Load<L>(cells, first * plane + cell), Load<L>(cells, (first + 1) * plane + cell),
            Load<L>(cells, (first + 2) * plane + cell)};
  }
};

// What the two kernels of a step share.
struct Transport {
  Texels texels;
  View<int32_t> marks;
  int32_t stamp = 0;
  Vec3f velocity_mps;
  float diffusion_m2ps = 0;
  float least_dt_s = 0;

  // Calls `visit(at, out, in)` for each slot, with its place in `others` and its two rates in m²/s.
  template <class L, class Visit>
  LW_INLINE void ForEachLink(int64_t cell, const Visit& visit) const {
    using T = typename L::Float;
    const int64_t group = cell / kItemGroup;
    for (int slot = texels.first_slots[group]; slot < texels.first_slots[group + 1]; ++slot) {
      const int64_t at = int64_t{slot} * kLinkRows * kItemGroup + cell % kItemGroup;
      const auto row = [&](int index) { return Load<L>(texels.links, at + index * kItemGroup); };
      const T a =
          Dot(Broadcast<T>(velocity_mps), {row(kAcross), row(kAcross + 1), row(kAcross + 2)});
      const T g = row(kConductance) * diffusion_m2ps;
      visit(int64_t{slot} * kItemGroup + cell % kItemGroup, Max(Max(a, g + 0.5f * a), T(0.0f)),
            Max(Max(-a, g - 0.5f * a), T(0.0f)));
    }
  }

  // What a cell offers its links. It is all of the film, unless the shortest substep would then
  // take more than there is: that is the limiter.
  template <class T>
  LW_INLINE T Offer(const T& film, const T& outflow_per_s) const {
    return Select(film > T(kLeastFilmMm),
                  film / Max(outflow_per_s * (1.001f * least_dt_s), T(1.0f)), T(0.0f));
  }

  template <class L, class Condition>
  LW_INLINE void Mark(int64_t item, TileMark mark, const Condition& condition) const {
    // A tile's items all write the same stamp. Under CUDA that is no race if the store is volatile.
    volatile int32_t& place = marks[item / kTileTexels * kTileMarks + mark];
    if (L::Any(condition)) place = stamp;
  }
};

// Rain, soaking, drying and overflow, for a whole step. It tallies the fastest outflow of a wet
// cell, and the litres gained and lost.
struct Weather {
  Transport transport;
  View<float> offers, next_offers;
  Vec3f rain_mm;  // Along its way.
  float absorbed_mm = 0, soak_mm = 0, dried_mm = 0, capacity_mm = 0;
  // Drips are a running mean of litres a second.
  float drip_kept = 0, drip_gain = 0;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const Texels& texels = transport.texels;
    const int64_t cell = texels.CellOf(item);
    const auto at = [&](StatePlane plane) { return plane * texels.plane + cell; };
    const T zero(0.0f), area = Load<L>(texels.cells, cell);
    const T old_film = Load<L>(texels.state, at(kFilm)),
            old_soaked = Load<L>(texels.state, at(kSoaked));
    T caught = zero;
    if (rain_mm != Vec3f{}) {
      caught = Load<L>(texels.state, at(kExposure)) *
               Max(-Dot(texels.Vector<L>(kNormal, cell), Broadcast<T>(rain_mm)), zero);
    }
    const T rained = old_film + caught;
    const T absorbed = Min(Min(rained, T(absorbed_mm)), Max(soak_mm - old_soaked, zero));
    const T left = rained - absorbed - dried_mm;
    const T film = Clamp(left, zero, T(capacity_mm));
    const T soaked = Max(old_soaked + absorbed + Min(left, zero), zero);
    const T drip = Load<L>(texels.state, at(kDrip)) * drip_kept +
                   Max(left - capacity_mm, zero) * area * drip_gain;
    Store<L>(texels.state, at(kFilm), film);
    Store<L>(texels.state, at(kSoaked), soaked);
    Store<L>(texels.state, at(kDrip), Select(drip > T(kLeastDripLps), drip, zero));

    T outflow = zero;
    if (L::Any(film > T(kLeastFilmMm))) {
      transport.ForEachLink<L>(cell,
                               [&](int64_t, const T& out, const T&) { outflow = outflow + out; });
    }
    const T offer = transport.Offer(film, outflow / area);
    Store<L>(offers, cell, offer);
    Store<L>(next_offers, cell, zero);
    transport.Mark<L>(item, kFlowing, offer > zero);
    transport.Mark<L>(item, kChanging,
                      caught + Abs(film - old_film) + Abs(soaked - old_soaked) + drip > zero);
    // The ledger takes the changes as they were rounded.
    return {Select(offer > zero, outflow / area, zero), area * (rained - old_film),
            area * ((rained - film) + (old_soaked - soaked))};
  }
};

// One substep. It tallies the fastest outflow of a wet cell, the cells that the limiter held back,
// and the litres that left by open edges.
struct Flow {
  Transport transport;
  View<const float> offers;
  View<float> next_offers;
  float dt_s = 0, drip_gain = 0;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const Texels& texels = transport.texels;
    const int64_t cell = texels.CellOf(item);
    const T zero(0.0f), offer = Load<L>(offers, cell),
                        per_area = 1.0f / Load<L>(texels.cells, cell);
    T gain = zero, outflow = zero, spill = zero;
    transport.ForEachLink<L>(cell, [&](int64_t at, const T& out, const T& in) {
      const typename L::Int other = Load<L>(texels.others, at);
      gain = gain + (in * Gather<L>(offers, 0, L::IndexOf(other)) - out * offer);
      outflow = outflow + out;
      spill = spill + Select(other < static_cast<int32_t>(texels.plane), zero, out);
    });
    const T old_film = Load<L>(texels.state, cell);
    const T film = Max(old_film + gain * per_area * dt_s, zero);
    const T next_offer = transport.Offer(film, outflow * per_area);
    Store<L>(texels.state, cell, film);
    Store<L>(next_offers, cell, next_offer);
    transport.Mark<L>(item, kFlowing, next_offer > zero);
    const T spilt = spill * offer * dt_s;
    if (L::Any(spilt > zero)) {
      const int64_t drip = kDrip * texels.plane + cell;
      Store<L>(texels.state, drip, Load<L>(texels.state, drip) + spilt * drip_gain);
    }
    return {Select(next_offer > zero, outflow * per_area, zero),
            Select(offer > zero, Select(offer < old_film, T(1.0f), zero), zero), spilt};
  }
};

// Adds `peak_mm` times a bell-shaped weight. It tallies the litres gained, and the weight's
// integral as what is lost.
struct Splatter {
  Texels texels;
  Vec3f centre_m, direction;
  float radius_m = 0, peak_mm = 0;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const int64_t cell = texels.CellOf(item);
    const Vec3<T> offset = (texels.Vector<L>(kCentre, cell) - Broadcast<T>(centre_m)) / T(radius_m);
    const T zero(0.0f), inside = Max(1.0f - Dot(offset, offset), zero);
    T weight = inside * inside;
    if (direction != Vec3f{})
      weight = weight * Max(-Dot(texels.Vector<L>(kNormal, cell), Broadcast<T>(direction)), zero);
    const T area = Load<L>(texels.cells, cell), old_film = Load<L>(texels.state, cell);
    const T film = old_film + weight * peak_mm;
    Store<L>(texels.state, cell, film);
    return {zero, area * (film - old_film), area * weight};
  }
};

}  // namespace leeward::surface
