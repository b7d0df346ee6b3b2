// The second half of a step. The faces' fluxes give the weights of the same blend as the wind's,
// which carries velocity, twist and turbulence. What the true flux of momentum adds is a push.
#pragma once

#include "kernels/math/blend.h"
#include "kernels/river/flux.h"

namespace leeward::river {

// An item is a cell. Its tally is the signal speed, and the depth that the sea and the open edges
// gave and took.
struct MergeCells {
  static constexpr bool kSumsInDoubles = true;

  Step step;
  View<const SheetBrick> bricks;
  ReadPlanes bed, state, profiles;
  WritePlanes next;

  template <class T>
  struct Sums {
    T over_edges{}, push_x{}, push_y{}, twice_curl{};
  };

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const SheetCells<L> cells(bricks, item);
    cells.template Prefetch<kStatePlanes>(state);
    cells.template Prefetch<kBedPlanes>(bed);
    cells.template Prefetch<kProfilePlanes>(profiles);
    cells.template Prefetch<kStatePlanes>(next);
    const T zero(0.0f);
    T depth = cells.Own(state, kWater), carry = cells.Own(state, kCarry);
    const T deepest = Max(Max(Max(cells.template Beside<kWest>(state, kWater),
                                  cells.template Beside<kEast>(state, kWater)),
                              Max(cells.template Beside<kSouth>(state, kWater),
                                  cells.template Beside<kNorth>(state, kWater))),
                          depth);
    if (!L::Any(deepest > zero)) {
      for (int plane = 0; plane < kCarry; ++plane) cells.Write(next, plane, zero);
      cells.Write(next, kCarry, carry);
      return {SignalSpeed(zero, zero, depth)};
    }

    Sums<T> sums;
    const T west = Cross<kWest>(cells, sums), east = Cross<kEast>(cells, sums);
    const T south = Cross<kSouth>(cells, sums), north = Cross<kNorth>(cells, sums);
    Flow<T> own = FlowFromPlanes<T>([&](int plane) { return cells.Own(state, plane); });
    own.density = Max(own.density, T(kLeastDensity));
    FlowBlend<T> blend(own);
    Take<kWest>(cells, own, west, blend), Take<kEast>(cells, own, east, blend);
    Take<kSouth>(cells, own, south, blend), Take<kNorth>(cells, own, north, blend);
    Flow<T> flow = blend.Result();

    const T held = cells.Own(bed, kHeld);
    T inflow = west;
    AddExactly(east, inflow, carry), AddExactly(south, inflow, carry),
        AddExactly(north, inflow, carry);
    // The sea keeps its depth, and passes on what rounding has left with its next water.
    T to_sea = inflow, sea_carry = zero;
    AddExactly(carry, to_sea, sea_carry);
    to_sea = Select(held > zero, to_sea, zero);
    carry = Select(held > zero, zero, carry);
    const T made = AddDepth(Select(held > zero, zero, inflow), depth, carry);
    carry = Select(held > zero, sea_carry, carry);
    depth = Select(held > zero, DepthOfSea(held, step.sea_rise_m), depth);
    flow.density = depth;
    Finish(cells, sums, Select(held > zero, zero, depth), flow);
    ForEachPlane(flow, [&](int plane, const T& value) { cells.Write(next, plane, value); });
    cells.Write(next, kCarry, carry);
    // The floor on the depth hides NaN, and the carry does not.
    return {SignalSpeed(flow.velocity.x, flow.velocity.y, depth + 0.0f * carry),
            Max(-to_sea, zero) + made, Max(to_sea, zero) + sums.over_edges};
  }

 private:
  static constexpr float kLeastDensity = 1e-12f;

  // `read(planes, plane)` gives a cell's values, and `half` is 0.5 toward its high face.
  template <int kAxis, class Read>
  LW_INLINE auto ProfileAt(float half, const Read& read) const {
    using T = decltype(read(state, 0));
    const auto change = [&](int slope) { return half * read(profiles, SlopePlane(kAxis, slope)); };
    return AtFace<T>{Max(read(profiles, kDepth) + change(kOfDepth), T(0.0f)),
                     change(kOfSurface) - change(kOfDepth),
                     read(profiles, kFlowX + kAxis) + change(kOfFlowX + kAxis),
                     read(profiles, kFlowY - kAxis) + change(kOfFlowY - kAxis),
                     read(state, kWater)};
  }

  // Returns the depth that comes in through the side.
  template <int kSide, class L, class T>
  LW_INLINE T Cross(const SheetCells<L>& cells, Sums<T>& sums) const {
    constexpr int kAxis = kSide / 2;
    constexpr float kOut = kSide % 2 == 0 ? -1 : 1;
    const T zero(0.0f);
    const auto beside = [&](const ReadPlanes& from, int plane) {
      return cells.template Beside<kSide>(from, plane);
    };
    const AtFace<T> own = ProfileAt<kAxis>(
        0.5f * kOut, [&](const ReadPlanes& from, int plane) { return cells.Own(from, plane); });
    AtFace<T> other = ProfileAt<kAxis>(-0.5f * kOut, beside);
    T sill = cells.Own(bed, kSill + kSide), rise = cells.Own(bed, kRise + kSide);
    const auto edge = sill < zero;
    if (L::Any(edge)) {
      // Past an open edge lies a copy of the cell, which has no water to give.
      const T surface = kOut * cells.Own(profiles, SlopePlane(kAxis, kOfSurface));
      rise = Select(sill < T(kFallingEdge), surface, rise);
      other = {Select(edge, own.depth, other.depth), Select(edge, own.bed - surface, other.bed),
               Select(edge, own.across, other.across), Select(edge, own.along, other.along),
               Select(edge, zero, other.held)};
      const auto weir = sill < T(kLevelEdge);
      other.depth = Select(weir, zero, other.depth);
      sill = Select(weir, kWeirEdge - sill, sill);
    }
    sill = Select(other.held < zero, T(kWall), sill);
    other.held = Max(other.held, zero);

    const Flux<T> flux = kOut > 0 ? FluxBetween(own, other, rise, sill, step.dt_per_cell)
                                  : FluxBetween(other, own, -rise, sill, step.dt_per_cell);
    const float k = -kOut * step.dt_per_cell;
    // The bound keeps the product from being fused into a sum, which would round it another way.
    const T inflow = Max(k * flux.mass, T(-kWall));
    sums.over_edges = sums.over_edges - Select(edge, inflow, zero);

    // The blend carries the upwind cell's mean velocity, so that is left out of the push.
    const auto carried = [&](int axis) {
      return inflow * Select(inflow > zero, beside(state, kU + axis), cells.Own(state, kU + axis));
    };
    const T across = k * (kOut > 0 ? flux.low_push : flux.high_push) - carried(kAxis);
    const T along = k * flux.along - carried(1 - kAxis);
    sums.push_x = sums.push_x + (kAxis == 0 ? across : along);
    sums.push_y = sums.push_y + (kAxis == 0 ? along : across);
    const T shear = beside(state, kV - kAxis) - cells.Own(state, kV - kAxis);
    sums.twice_curl =
        sums.twice_curl + Select(other.held > T(kFilmM), (kAxis == 0 ? kOut : -kOut) * shear, zero);
    return inflow;
  }

  template <int kSide, class L, class T>
  LW_INLINE void Take(const SheetCells<L>& cells, const Flow<T>& own, const T& inflow,
                      FlowBlend<T>& blend) const {
    Flow<T> other =
        FlowFromPlanes<T>([&](int plane) { return cells.template Beside<kSide>(state, plane); });
    other.density = Max(other.density, T(kLeastDensity));
    blend.Take(other, inflow / Select(inflow > T(0.0f), other.density, own.density));
  }

  // `depth` is 0 where the water is to stand still.
  template <class L, class T>
  LW_INLINE void Finish(const SheetCells<L>& cells, const Sums<T>& sums, const T& depth,
                        Flow<T>& flow) const {
    const T zero(0.0f);
    // The pressure of the cell's own depths and the bed's slope sum to g D times the surface's.
    const T per_depth = 1.0f / Max(depth, T(kFilmM));
    const T weight =
        (kGravity * step.dt_per_cell) * Min(cells.Own(profiles, kDepth) * per_depth, T(2.0f));
    const T x = flow.velocity.x + sums.push_x * per_depth -
                weight * cells.Own(profiles, SlopePlane(0, kOfSurface));
    const T y = flow.velocity.y + sums.push_y * per_depth -
                weight * cells.Own(profiles, SlopePlane(1, kOfSurface));
    const T kept =
        Min(KeptByFriction(x, y, depth, step.FrictionOn(cells.Own(bed, kManningSquared))),
            kFastestMps / Max(Max(Abs(x), Abs(y)), T(1.0f)));
    flow.velocity = {x * kept, y * kept, zero};

    const T wet = Select(depth > T(kFilmM), T(1.0f), zero);
    const T swirl = Clamp((0.5f * step.half_angle_per_curl) * sums.twice_curl, T(-kLongestTwist),
                          T(kLongestTwist));
    flow.twist = {zero, zero, wet * (flow.twist.z + step.twist_relax * (swirl - flow.twist.z))};
    flow.intensity = flow.intensity * (wet * step.gust_kept);
  }
};

}  // namespace leeward::river
