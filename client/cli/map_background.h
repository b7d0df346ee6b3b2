// A map's pixels: wind speed or water as colour, on shaded terrain with contours and a coast.
#pragma once

#include <cstdint>
#include <span>

#include "client/cli/wind_map.h"

namespace leeward::cli {

// sRGB, from 0 to 1.
using Colour = Vec3d;

// Its lightness rises evenly with `share`, from 0 to 1, so it also reads in grey.
Colour SpeedColour(double share);

// Pale for the shallows and dark for the deep; or, if it `rises`, dark for troughs and pale for
// crests.
Colour WaterColour(double share, bool rises);

// 1, 2 or 5 times a power of ten: the least that divides `span` into no more than `parts`.
double RoundStep(double span, int parts);

struct MapScales {
  static MapScales For(const WindMap& map);
  static MapScales ForWater(const WindMap& map);
  Colour ColourAt(double share) const;

  double low_mps, high_mps, step_mps;  // The colours' range. The step divides both.
  double contour_m;
  bool some_slower, some_faster;  // Than the range.
  bool water = false;             // The range is then in metres.
};

// Fills `pixels` with 0xRRGGBB, row by row from the north. `line_px` is a fine line's width.
void PaintBackground(const WindMap& map, const MapScales& scales, int width, double line_px,
                     std::span<uint32_t> pixels);

}  // namespace leeward::cli
