#include "client/cli/map_background.h"

#include <array>
#include <numbers>

namespace leeward::cli {
namespace {

constexpr Colour kLand{0.86, 0.83, 0.76};

double EncodeSrgb(double linear) {
  linear = Clamp(linear, 0.0, 1.0);
  return linear < 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
}

// From Ottosson's perceptual colour space, Oklab.
Colour FromOklab(double lightness, double a, double b) {
  const Vec3d cones{std::pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3),
                    std::pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3),
                    std::pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3)};
  return {EncodeSrgb(Dot(cones, {4.0767416621, -3.3077115913, 0.2309699292})),
          EncodeSrgb(Dot(cones, {-1.2684380046, 2.6097574011, -0.3413193965})),
          EncodeSrgb(Dot(cones, {-0.0041960863, -0.7034186147, 1.7076147010}))};
}

Colour Mix(const Colour& from, const Colour& to, double share) {
  return from + (to - from) * share;
}

uint32_t Pack(const Colour& colour) {
  const auto byte = [](double value) {
    return static_cast<uint32_t>(Clamp(value, 0.0, 1.0) * 255);
  };
  return byte(colour.x) << 16 | byte(colour.y) << 8 | byte(colour.z);
}

// The ground at one pixel.
struct Ground {
  double height_m;
  Vec3d slope;  // Metres of rise a metre, toward the east and the north.
  double pixel_m;

  // How much of the pixel a line of the given width covers, where it follows this height.
  double Cover(double level_m, double width_px) const {
    const double distance_px = std::abs(height_m - level_m) / (Length(slope) * pixel_m + 1e-9);
    return Length(slope) > 1e-6 ? Clamp(width_px / 2 + 0.5 - distance_px, 0.0, 1.0) : 0;
  }
};

// Lit from the north-west, as maps are. Level ground keeps the legend's colour.
Colour Shade(const Colour& colour, const Vec3d& slope) {
  const Vec3d light = Normalized(Vec3d{-1, 1, 1.4});
  const double gain = Dot(Normalized(Vec3d{-slope.x, -slope.y, 1}), light) - light.z;
  return gain < 0 ? colour * (1 + 0.55 * std::tanh(1.6 * gain))
                  : Mix(colour, {1, 1, 1}, 0.7 * gain);
}

Colour DrawGround(Colour colour, const Ground& ground, std::optional<double> sea_level_m,
                  double contour_m, double line_px) {
  constexpr Colour kInk{0.03, 0.05, 0.12};
  if (!sea_level_m || ground.height_m > *sea_level_m) {
    const double contour = std::round(ground.height_m / contour_m) * contour_m;
    colour = Mix(Shade(colour, ground.slope), kInk, 0.3 * ground.Cover(contour, line_px));
  }
  return sea_level_m ? Mix(colour, kInk, 0.8 * ground.Cover(*sea_level_m, 2 * line_px)) : colour;
}

// Of the land that the map shows.
double Relief(const WindMap& map) {
  constexpr int kProbes = 64;
  std::vector<double> heights_m;
  for (int row = 0; row <= kProbes; ++row) {
    for (int column = 0; column <= kProbes; ++column) {
      const double height_m =
          map.heights_m.At(std::lerp(map.low_m.x, map.high_m.x, 1.0 * column / kProbes),
                           std::lerp(map.low_m.y, map.high_m.y, 1.0 * row / kProbes));
      heights_m.push_back(std::max(height_m, map.sea_level_m.value_or(height_m)));
    }
  }
  const auto [lowest, highest] = std::ranges::minmax(heights_m);
  return highest - lowest;
}

}  // namespace

Colour SpeedColour(double share) {
  share = Clamp(share, 0.0, 1.0);
  const double hue = (305 - 210 * share) * std::numbers::pi / 180;
  // sRGB has no vivid dark teal, so the middle is the least saturated.
  const double chroma = 0.095 + 0.16 * (share - 0.42) * (share - 0.42);
  return FromOklab(0.30 + 0.62 * share, chroma * std::cos(hue), chroma * std::sin(hue));
}

Colour WaterColour(double share, bool rises) {
  const double deep = rises ? 1 - Clamp(share, 0.0, 1.0) : std::sqrt(Clamp(share, 0.0, 1.0));
  const double hue = (205 + 60 * deep) * std::numbers::pi / 180,
               chroma = 0.05 + 0.3 * deep * (1.3 - deep) / 1.3;
  return FromOklab((rises ? 0.96 : 0.82) - (rises ? 0.68 : 0.54) * deep, chroma * std::cos(hue),
                   chroma * std::sin(hue));
}

Colour MapScales::ColourAt(double share) const {
  return water ? WaterColour(share, low_mps < 0) : SpeedColour(share);
}

double RoundStep(double span, int parts) {
  const double least = span / parts, decade = std::pow(10, std::floor(std::log10(least)));
  for (const double multiple : {1, 2, 5}) {
    if (multiple * decade >= least) return multiple * decade;
  }
  return 10 * decade;
}

MapScales MapScales::ForWater(const WindMap& map) {
  std::vector<double> values = {0};
  for (size_t i = 0; i < map.values.values.size(); ++i) {
    if (map.scaled_by[i]) values.push_back(map.values.values[i]);
  }
  std::ranges::sort(values);
  const size_t outliers = values.size() / 500;
  const double least = std::min(values[outliers], 0.0),
               most = std::max(values[values.size() - 1 - outliers], 0.01);
  const double step = RoundStep(most - least, 12);
  const double low = std::floor(least / step) * step, high = std::ceil(most / step) * step;
  return {low,
          high,
          step,
          RoundStep(std::max(Relief(map), 10.0), 16),
          values.front() < low,
          std::ranges::max(map.values.values) > high,
          true};
}

MapScales MapScales::For(const WindMap& map) {
  if (map.is_water()) return ForWater(map);
  std::vector<double> speeds;
  speeds.reserve(map.wind_mps.values.size());
  for (const Vec3d& wind : map.wind_mps.values) speeds.push_back(Length(wind));
  std::ranges::sort(speeds);
  // One fan must not wash out the rest of the map, and an even wind must not show its noise.
  const size_t outliers = speeds.size() / 500;
  const double fastest = std::max(speeds[speeds.size() - 1 - outliers], 1.0);
  const double slowest = std::min(speeds[outliers], fastest / 2);
  const double step = RoundStep(fastest - slowest, 12);
  const double low = std::floor(slowest / step) * step, high = std::ceil(fastest / step) * step;
  return {.low_mps = low,
          .high_mps = high,
          .step_mps = step,
          .contour_m = RoundStep(std::max(Relief(map), 10.0), 16),
          .some_slower = speeds.front() < low,
          .some_faster = speeds.back() > high};
}

void PaintBackground(const WindMap& map, const MapScales& scales, int width, double line_px,
                     std::span<uint32_t> pixels) {
  std::array<Colour, 1024> palette;
  for (size_t i = 0; i < palette.size(); ++i)
    palette[i] = scales.ColourAt(i / (palette.size() - 1.0));
  const int height = static_cast<int>(pixels.size()) / width;
  const double pixel_m = (map.high_m.x - map.low_m.x) / width;
  for (int row = 0; row < height; ++row) {
    for (int column = 0; column < width; ++column) {
      const double x = map.low_m.x + (column + 0.5) * pixel_m;
      const double y = map.high_m.y - (row + 0.5) * pixel_m;
      const double here = map.heights_m.At(x, y), nudge = pixel_m / 4;
      const Vec3d rise{map.heights_m.At(x + nudge, y) - here,
                       map.heights_m.At(x, y + nudge) - here};
      const double wet = map.is_water() ? map.wet.At(x, y) : 1;
      const double value = map.is_water() ? map.values.At(x, y) / std::max(wet, 1e-6)
                                          : Length(map.wind_mps.At(x, y));
      const double share = (value - scales.low_mps) / (scales.high_mps - scales.low_mps);
      const Colour colour = palette[std::lround(Clamp(share, 0.0, 1.0) * (palette.size() - 1))];
      const Colour ground =
          DrawGround(map.is_water() ? kLand : colour, {here, rise / nudge, pixel_m},
                     map.sea_level_m, scales.contour_m, line_px);
      pixels[row * width + column] =
          Pack(map.is_water() ? Mix(ground, colour, Clamp(5 * wet - 1.5, 0.0, 1.0)) : ground);
    }
  }
}

}  // namespace leeward::cli
