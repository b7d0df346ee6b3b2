#include "kernels/water/point.h"

#include <algorithm>

namespace leeward {
namespace {

constexpr float kLeastRiverM = 0.002f;

}  // namespace

double WaterPoint::Submerge(double sea_level_m, double bed_m, double least_m) {
  const bool keeps = kind != WaterKind::kNone && height_m >= least_m;
  const double sea_m = std::min(sea_level_m, keeps ? height_m : least_m) - bed_m;
  if (!(sea_m > 0)) return 0;
  if (!keeps) {
    height_m = least_m;
    slope_x = slope_y = 0;
  }
  kind = WaterKind::kSea;
  depth_m = static_cast<float>(height_m - bed_m);
  return sea_m;
}

void WaterPoint::Add(const Undulation& wave) {
  if (kind == WaterKind::kNone) return;
  const float rise_m = std::max(wave.height_m, -depth_m);
  height_m += rise_m;
  depth_m += rise_m;
  slope_x += wave.slope_x;
  slope_y += wave.slope_y;
  velocity_mps += wave.velocity_mps;
}

Undulation Square::Shape(const std::array<float, 4>& heights_m) const {
  const auto& [a, b, c, d] = heights_m;
  return {Blend(heights_m), ((b - a) * (1 - y) + (d - c) * y) / spacing_m,
          ((c - a) * (1 - x) + (d - b) * x) / spacing_m};
}

RiverPoint BlendRiver(const Square& square, const std::array<RiverNode, 4>& nodes) {
  const std::array<float, 4> weights = square.weights();
  std::array<float, 4> beds_m{}, surfaces_m{};  // From the first node's bed.
  RiverPoint point;
  float wet = 0, level_m = 0;
  for (int i = 0; i < 4; ++i) {
    const Flowf& flow = nodes[i].flow;
    beds_m[i] = static_cast<float>(nodes[i].bed_m - nodes[0].bed_m);
    surfaces_m[i] = beds_m[i] + flow.density;
    // A film on a bank counts for as little as the dry bank that a client makes of it.
    const float weight = weights[i] * std::min(flow.density / kLeastRiverM, 1.0f);
    wet += weight;
    level_m += weight * surfaces_m[i];
    for (int channel = 0; channel < kDensity; ++channel)
      point.flow[channel] += weight * flow[channel];
  }
  point.bed_m = nodes[0].bed_m + square.Blend(beds_m);
  if (!(wet > 0)) return {point.bed_m};

  for (int channel = 0; channel < kDensity; ++channel) point.flow[channel] /= wet;
  for (int i = 0; i < 4; ++i) {
    if (nodes[i].flow.density < kLeastRiverM)
      surfaces_m[i] = std::min(surfaces_m[i], level_m / wet);
  }
  const Undulation surface = square.Shape(surfaces_m);
  point.flow.density = surface.height_m - square.Blend(beds_m);
  if (!(point.flow.density > 0)) return {point.bed_m};
  if (point.flow.density < kLeastRiverM) return point;
  point.water = {WaterKind::kRiver,  nodes[0].bed_m + surface.height_m,
                 point.flow.density, surface.slope_x,
                 surface.slope_y,    point.flow.velocity};
  return point;
}

}  // namespace leeward
