// A fetch is the distance over water to windward. One sweep finds it for every node, since each has
// that of the place a step upwind, and a step more.
#include "kernels/ocean/coast.h"

#include <algorithm>
#include <numbers>

namespace leeward {
namespace {

// Waves spread about their mean direction, so each bearing is the mean of a fan of sweeps.
constexpr float kFan[] = {1 / 9.0f, 2 / 9.0f, 3 / 9.0f, 2 / 9.0f, 1 / 9.0f};
constexpr double kWindFanDeg = 12, kSwellFanDeg = 7;
// Land takes the values of the water this near, so that waves run up to a shore and a tide's.
constexpr int kShoreNodes = 3;

// Of the waves at each node: the share that has come from past the chart, and the others' fetch
// times their share.
struct Reaches {
  CoastPlane open, fetch_m;
};

void AddSweep(const CoastChart& chart, double from_deg, float weight, Reaches& sums) {
  const double way[] = {-std::sin(from_deg * std::numbers::pi / 180),
                        -std::cos(from_deg * std::numbers::pi / 180)};
  const int along = std::abs(way[0]) > std::abs(way[1]) ? 0 : 1;
  const int counts[] = {chart.columns, chart.rows};
  const size_t strides[] = {1, static_cast<size_t>(chart.columns)};
  const int lines = counts[along], width = counts[1 - along], side = way[1 - along] > 0 ? -1 : 1;
  const auto slant = static_cast<float>(std::abs(way[1 - along] / way[along]));
  const auto step_m = static_cast<float>(chart.spacing_m / std::abs(way[along]));
  // Each line has a node of open sea at either end.
  std::vector<Vec2f> upwind(width + 2, {1, 0}), line = upwind;
  for (int done = 0; done < lines; ++done) {
    const size_t first = strides[along] * (way[along] > 0 ? done : lines - 1 - done);
    for (int i = 0; i < width; ++i) {
      const size_t node = first + strides[1 - along] * i;
      const Vec2f &straight = upwind[i + 1], &aside = upwind[i + 1 + side];
      const float open = straight.x + slant * (aside.x - straight.x);
      const float fetch_m = straight.y + slant * (aside.y - straight.y) + step_m * (1 - open);
      // Rounded, so that a long shadow never leaves numbers too small to be quick.
      line[i + 1] = chart.kinds[node] == CoastChart::kLand
                        ? Vec2f{}
                        : Vec2f{open > 1e-9f ? open : 0, fetch_m > 1e-9f ? fetch_m : 0};
      sums.open[node] += weight * line[i + 1].x;
      sums.fetch_m[node] += weight * line[i + 1].y;
    }
    upwind.swap(line);
  }
}

Reaches SweepFan(const CoastChart& chart, double from_deg, double apart_deg) {
  Reaches sums{CoastPlane(chart.size()), CoastPlane(chart.size())};
  for (int i = 0; i < std::ssize(kFan); ++i)
    AddSweep(chart, from_deg + (i - 2) * apart_deg, kFan[i], sums);
  return sums;
}

// The land beside water, nearest first.
class Shores {
 public:
  explicit Shores(const CoastChart& chart) : chart_(chart), rings_(chart.size(), kShoreNodes + 1) {
    for (size_t node = 0; node < chart.size(); ++node) {
      if (chart.kinds[node] != CoastChart::kLand) rings_[node] = 0;
    }
    for (int ring = 1; ring <= kShoreNodes; ++ring) {
      for (size_t node = 0; node < chart.size(); ++node) {
        if (rings_[node] <= ring) continue;
        bool near = false;
        chart.ForEachBeside(
            node, [&](size_t other) { near |= Feeds(other, node) && rings_[other] == ring - 1; });
        if (!near) continue;
        rings_[node] = ring;
        nodes_.push_back(node);
      }
    }
  }

  // Each takes the mean of its neighbours that are nearer to the water.
  void Fill(CoastPlane& plane) const {
    for (const size_t node : nodes_) {
      float sum = 0, count = 0;
      chart_.ForEachBeside(node, [&](size_t other) {
        if (Feeds(other, node) && rings_[other] < rings_[node]) sum += plane[other], ++count;
      });
      plane[node] = sum / count;
    }
  }

 private:
  // No waves run down the back of a dyke.
  bool Feeds(size_t from, size_t to) const {
    return chart_.dyked.empty() || chart_.dyked[from] || !chart_.dyked[to];
  }

  const CoastChart& chart_;
  std::vector<uint8_t> rings_;
  std::vector<size_t> nodes_;
};

void FadeOut(const CoastChart& chart, CoastPlane& plane) {
  const auto kept = [&](int at, int count) {
    const float in = std::min(1.0f, 1.0f * std::min(at, count - 1 - at) / chart.margin);
    return in * in * (3 - 2 * in);
  };
  for (int row = 0, node = 0; row < chart.rows && chart.margin > 0; ++row) {
    for (int column = 0; column < chart.columns; ++column)
      plane[node++] *= kept(column, chart.columns) * kept(row, chart.rows);
  }
}

}  // namespace

void BakeCoast(const CoastChart& chart, const OceanParams& params,
               const std::function<void(int, const CoastPlane&)>& take) {
  const Shores shores(chart);
  const auto finish = [&](int channel, CoastPlane plane, const auto& coded) {
    std::ranges::transform(plane, plane.begin(), coded);
    shores.Fill(plane);
    FadeOut(chart, plane);
    take(channel, plane);
  };
  const auto as_fetch = [](float share) { return 1 - Sqrt(Sqrt(std::min(share, 1.0f))); };
  const auto per_m = static_cast<float>(1 / FullFetchOf(params));
  CoastPlane longest(chart.size());
  for (int bearing = 0; bearing < kBearings; ++bearing) {
    auto [whole, fetch_m] = SweepFan(chart, 360.0 * bearing / kBearings, kWindFanDeg);
    for (size_t node = 0; node < chart.size(); ++node) {
      const float own = std::min(fetch_m[node] * per_m, 1 - whole[node]);
      longest[node] = std::max(longest[node], own);
      whole[node] += own;
    }
    finish(kFetches + bearing, std::move(whole), as_fetch);
  }
  std::ranges::transform(longest, longest.begin(), as_fetch);
  shores.Fill(longest);
  take(kLongestFetch, longest);
  finish(kSwellLost,
         params.swell_height_m > 0 ? SweepFan(chart, params.swell_from_deg, kSwellFanDeg).open
                                   : CoastPlane(chart.size()),
         [](float open) { return 1 - Sqrt(std::min(open, 1.0f)); });

  CoastPlane by_sea(chart.size());
  std::ranges::transform(chart.kinds, by_sea.begin(),
                         [](CoastChart::Kind kind) { return kind == CoastChart::kSea ? 1 : 0; });
  shores.Fill(by_sea);
  std::vector<bool> wanted(by_sea.begin(), by_sea.end());
  for (const auto& [first, length_m] :
       {std::pair(kShortWarp, kShortWarpM), {kLongWarp, kLongWarpM}}) {
    for (int channel = first;
         CoastPlane & plane : BakeWarp(chart, wanted, params.depth_m, length_m)) {
      FadeOut(chart, plane);
      take(channel++, plane);
    }
  }
}

}  // namespace leeward
