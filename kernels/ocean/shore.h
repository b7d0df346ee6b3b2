// What land and shallows do to the open sea's waves at a place. Server and client share this code.
//
// Each cascade is scaled, so that its band has the energy that the fetch there gives it, and then
// for shoaling and breaking. The first is also read at a shifted place. That shift grows toward the
// shore, which shortens its waves and turns their crests.
#pragma once

#include <algorithm>
#include <array>

#include <absl/functional/function_ref.h>

#include "kernels/ocean/waves.h"
#include "kernels/water/point.h"

namespace leeward {

inline constexpr int kMostCascades = 4;

struct Vec2f {
  float x = 0, y = 0;
};

// What a node of the coast holds.
//
// A fetch is a share of FullFetchOf, and its channel has 1 less its fourth root. Those from the
// bearings count open water as the full fetch. The longest counts only what starts at a shore.
inline constexpr int kBearings = 12;
enum CoastChannel {
  kFetches = 0,  // For a wind from the north, and then clockwise.
  kLongestFetch = kFetches + kBearings,
  kSwellLost,  // The share of the swell's height that land keeps off.
  kShortWarp,  // East and north, in metres, for waves of kShortWarpM that head for the shore.
  kLongWarp = kShortWarp + 2,
  kCoastChannels = kLongWarp + 2
};
inline constexpr double kShortWarpM = 40, kLongWarpM = 160;

inline double FullFetchOf(const OceanParams& params) { return std::min(params.fetch_m, 1e5); }

// The waves of the open sea at one time, as far as a coast needs to know them.
struct SeaClimate {
  static constexpr int kFetchSteps = 16;
  // A cascade's. Heights are standard deviations, in metres.
  struct Band {
    float wind_m = 0, swell_m = 0;
    // Of the wind's waves, at even steps of the fetch's fourth root.
    std::array<float, kFetchSteps + 1> by_fetch_m{};
    float deep_k = 0;  // ω² / g of its typical wave.
  };

  static SeaClimate Of(const Waves& waves, const SeaMoment& moment);
  static SeaClimate Between(const SeaClimate& before, const SeaClimate& after, float share);

  int count = 0;
  std::array<Band, kMostCascades> bands;
  float depth_m = 0;
  float wind_bearings = 0;  // Where it is from, in steps of the coast's.
  Vec2f wind_way, swell_way;
};

// How the first cascade is shifted: east and north, and the derivatives of that.
struct Warp {
  Vec2f by_m, east, north;
};

// The coast at a place, for the climate's wind. By default, the open sea.
struct Openness {
  float open = 1;   // The share of the wind's waves that come from the open sea.
  float fetch = 0;  // That of the others, as a share of the full one.
  float swell = 1;  // The share of the swell's height that arrives.
  Warp warp;
};

// Gives a channel's values at the square's nodes.
using CoastNodes = absl::FunctionRef<std::array<float, 4>(int channel)>;
Openness OpennessOf(const SeaClimate& climate, const Square& square, CoastNodes nodes);
// For water that is not the sea: whether it is in a lake or by a shore, where waves can be.
inline bool HasFetch(CoastNodes nodes) { return std::ranges::min(nodes(kLongestFetch)) < 1; }

struct Shore {
  // The same for every cascade.
  static Shore Even(float gain) { return {{gain, gain, gain, gain}}; }
  // Over this depth of still water.
  static Shore Of(const SeaClimate& climate, const Openness& openness, float depth_m);

  std::array<float, kMostCascades> gains{};
  Warp warp;
  float height_m = 0;  // Significant.
  float share = 0;     // Of the open sea's height, up to 1.
  float breaking = 0;  // The share of their energy that the waves have lost by it.
};

}  // namespace leeward
