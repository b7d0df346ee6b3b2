// Over a shoal a wave's number grows by the index n, so it falls behind one in deep water by a
// delay τ, in metres, with |∇τ| = n - 1. That is solved by fast sweeping (Zhao, 2005). The warp is
// τ along its own gradient. Off a straight shore that stretches only the part of a wave vector that
// points at it, as Snell's law has it.
#include <algorithm>
#include <numbers>

#include "kernels/ocean/coast.h"

namespace leeward {
namespace {

constexpr float kLeastSlowness = 0.02f, kMostSlowness = 2.5f;
constexpr float kUnreached = 1e9f;
// Where two fronts meet, the warp would jump. It may change by this much more than the delay does.
constexpr float kMostShear = 0.5f;
constexpr int kSweepRounds = 2, kBlurs = 3, kEasings = 24;

// From ω² / g, by Fenton and McKee (1990).
float WaveNumber(float deep_k, float depth_m) {
  const float x = deep_k * depth_m;
  if (x > 5) return deep_k;
  const float bound = std::tanh(Sqrt(x * Sqrt(x)));
  return deep_k / std::cbrt(bound * bound);
}

// Waves come in over the terrain's edge, most of which may be shallower than the open sea.
float DepthOfEntry(const CoastChart& chart, double open_depth_m) {
  std::vector<float> depths_m;
  for (size_t node = 0; node < chart.size(); ++node) {
    int beside = 0;
    chart.ForEachBeside(node, [&](size_t) { ++beside; });
    if (beside < 4 && chart.kinds[node] == CoastChart::kSea)
      depths_m.push_back(chart.depths_m[node]);
  }
  if (depths_m.empty()) depths_m.push_back(std::ranges::max(chart.depths_m));
  const auto deep = depths_m.begin() + std::ssize(depths_m) * 4 / 5;
  std::ranges::nth_element(depths_m, deep);
  return Clamp(*deep, 0.1f, static_cast<float>(open_depth_m));
}

// `steps_m` has each node's slowness times the spacing.
CoastPlane SolveDelays(const CoastChart& chart, const CoastPlane& steps_m) {
  CoastPlane delays_m(chart.size());
  std::ranges::transform(steps_m, delays_m.begin(),
                         [](float step_m) { return step_m > 0 ? kUnreached : 0; });
  const auto at = [&](int column, int row) {
    return column >= 0 && row >= 0 && column < chart.columns && row < chart.rows
               ? delays_m[static_cast<size_t>(row) * chart.columns + column]
               : kUnreached;
  };
  for (int sweep = 0; sweep < 4 * kSweepRounds; ++sweep) {
    for (int j = 0; j < chart.rows; ++j) {
      for (int i = 0; i < chart.columns; ++i) {
        const int column = sweep % 2 == 0 ? i : chart.columns - 1 - i;
        const int row = sweep / 2 % 2 == 0 ? j : chart.rows - 1 - j;
        const size_t node = static_cast<size_t>(row) * chart.columns + column;
        const float step_m = steps_m[node];
        if (step_m == 0) continue;
        const float a = std::min(at(column - 1, row), at(column + 1, row)),
                    b = std::min(at(column, row - 1), at(column, row + 1));
        const float found_m = std::abs(a - b) >= step_m
                                  ? std::min(a, b) + step_m
                                  : (a + b + Sqrt(2 * step_m * step_m - (a - b) * (a - b))) / 2;
        delays_m[node] = std::min(delays_m[node], found_m);
      }
    }
  }
  std::ranges::replace_if(delays_m, [](float delay_m) { return delay_m > kUnreached / 2; }, 0.0f);
  return delays_m;
}

CoastPlane Blurred(const CoastChart& chart, CoastPlane plane) {
  CoastPlane next(plane.size());
  for (int pass = 0; pass < kBlurs; ++pass, plane.swap(next)) {
    for (size_t node = 0; node < plane.size(); ++node) {
      next[node] = plane[node];
      chart.ForEachBeside(node,
                          [&](size_t other) { next[node] += (plane[other] - plane[node]) / 5; });
    }
  }
  return plane;
}

// Draws neighbours together until none differ by more than their limit.
void Ease(const CoastChart& chart, const std::vector<bool>& wanted, const CoastPlane& steps_m,
          std::array<CoastPlane, 2>& warp_m) {
  std::vector<size_t> front, next;
  for (size_t node = 0; node < chart.size(); ++node) {
    if (wanted[node] && steps_m[node] > 0) front.push_back(node);
  }
  const auto shear_m = static_cast<float>(kMostShear * chart.spacing_m);
  for (int pass = 0; pass < kEasings; ++pass, front.swap(next), next.clear()) {
    for (const size_t node : front) {
      chart.ForEachBeside(node, [&](size_t other) {
        const float x = warp_m[0][other] - warp_m[0][node], y = warp_m[1][other] - warp_m[1][node];
        const float most_m = std::max(steps_m[node], steps_m[other]) + shear_m;
        if (!wanted[other] || x * x + y * y <= 1.05f * most_m * most_m) return;
        const float share = (1 - most_m / Sqrt(x * x + y * y)) / 2;
        warp_m[0][node] += share * x, warp_m[0][other] -= share * x;
        warp_m[1][node] += share * y, warp_m[1][other] -= share * y;
        next.insert(next.end(), {node, other});
      });
    }
    std::ranges::sort(next);
    next.erase(std::ranges::unique(next).begin(), next.end());
    if (pass % 2 == 0) std::ranges::reverse(next);
  }
}

}  // namespace

std::array<CoastPlane, 2> BakeWarp(const CoastChart& chart, const std::vector<bool>& wanted,
                                   double open_depth_m, double length_m) {
  const auto deep_k = static_cast<float>(2 * std::numbers::pi / length_m);
  const float entry_k = WaveNumber(deep_k, DepthOfEntry(chart, open_depth_m));
  CoastPlane steps_m(chart.size());
  for (size_t node = 0; node < chart.size(); ++node) {
    const float depth_m = chart.depths_m[node];
    const float slowness = depth_m > 0 ? WaveNumber(deep_k, depth_m) / entry_k - 1 : kMostSlowness;
    steps_m[node] = slowness < kLeastSlowness
                        ? 0
                        : static_cast<float>(chart.spacing_m) * std::min(slowness, kMostSlowness);
  }
  const CoastPlane delays_m = SolveDelays(chart, steps_m), smooth_m = Blurred(chart, delays_m);
  std::array warp_m{CoastPlane(chart.size()), CoastPlane(chart.size())};
  for (size_t node = 0; node < chart.size(); ++node) {
    if (!wanted[node] || delays_m[node] == 0) continue;
    Vec2f way;
    chart.ForEachBeside(node, [&](size_t other) {
      (other + 1 == node || other == node + 1 ? way.x : way.y) +=
          (other > node ? 1.0f : -1.0f) * (smooth_m[other] - smooth_m[node]);
    });
    const float share = delays_m[node] / (std::hypot(way.x, way.y) + 1e-6f);
    warp_m[0][node] = share * way.x;
    warp_m[1][node] = share * way.y;
  }
  Ease(chart, wanted, steps_m, warp_m);
  return warp_m;
}

}  // namespace leeward
