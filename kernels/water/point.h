// The water at a point, whichever water is there. Server and client share this code.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/math/flow.h"

namespace leeward {

// The numbers are those of the contract.
enum class WaterKind : uint8_t { kNone, kRiver, kSea, kLiquid };

// Where the sea is deeper than this at low water, it holds its level. A river simulates the rest.
inline constexpr double kShallowsM = 2;

// How a wave moves the surface at a point.
struct Undulation {
  float height_m = 0;
  float slope_x = 0, slope_y = 0;
  Vec3f velocity_mps;
};

// All zero where there is none.
struct WaterPoint {
  WaterKind kind = WaterKind::kNone;
  double height_m = 0;
  float depth_m = 0;
  float slope_x = 0, slope_y = 0;
  Vec3f velocity_mps;

  Vec3f normal() const { return Normalized(Vec3f{-slope_x, -slope_y, 1}); }
  // Adds the still sea, if the bed is under it. A river's current stays, and so does its level if
  // that is over `least_m`. Returns the depth of the sea there, or 0.
  double Submerge(double sea_level_m, double bed_m, double least_m);
  // Does nothing where there is no water.
  void Add(const Undulation& wave);
};

// The four nodes of a grid around a point: south-west, south-east, north-west and north-east.
struct Square {
  float x = 0, y = 0;  // From the first, in spacings.
  float spacing_m = 1;

  std::array<float, 4> weights() const {
    return {(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y};
  }
  template <class T>
  T Blend(const std::array<T, 4>& at) const {
    const T south = at[0] + (at[1] - at[0]) * x, north = at[2] + (at[3] - at[2]) * x;
    return south + (north - south) * y;
  }
  // The height and slopes of the same blend.
  Undulation Shape(const std::array<float, 4>& heights_m) const;
};

struct RiverNode {
  double bed_m = 0;
  Flowf flow;  // Its density is the depth.
};

struct RiverPoint {
  double bed_m = 0;
  Flowf flow;
  WaterPoint water;  // Of no kind where the river is only a film.
};

// The surface runs level into a bank, so a shore lies where it meets the bed.
RiverPoint BlendRiver(const Square& square, const std::array<RiverNode, 4>& nodes);

}  // namespace leeward
