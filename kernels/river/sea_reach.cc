// A priority flood (Barnes, Lehman and Mulla, 2014), with a queue for each step of height.
#include "kernels/river/sea_reach.h"

#include <algorithm>
#include <deque>

namespace leeward {
namespace {

constexpr auto kMostSteps = static_cast<uint8_t>(SeaReach::kHighestM / SeaReach::kStepM);

}  // namespace

SeaReach::SeaReach(RiverBed ground, std::span<const Vec2d> from_m)
    : ground_(std::move(ground)), steps_(IndexOf({0, ground_.cells.y}), kMostSteps) {
  std::vector<std::deque<Place2>> queues(kMostSteps);
  const auto offer = [&](const Place2& node, uint8_t steps) {
    if (steps >= steps_[IndexOf(node)]) return;
    steps_[IndexOf(node)] = steps;
    queues[steps].push_back(node);
  };
  const auto flood = [&](uint8_t steps, const auto& visit) {
    for (std::deque<Place2>& queue = queues[steps]; !queue.empty(); queue.pop_front()) {
      const Place2 node = queue.front();
      if (steps_[IndexOf(node)] < steps) continue;
      visit(node);
      for (const int i : {1, 3, 5, 7, 0, 2, 6, 8}) {
        const Place2 other{node.x + i % 3 - 1, node.y + i / 3 - 1};
        if (ground_.Holds(other) && steps_[IndexOf(other)] > steps)
          offer(other, std::max(steps, StepsOver(PassBetween(node, other))));
      }
    }
  };
  double deepest_of_all_m = 0;
  for (const Place2& spring : Springs(from_m)) {
    offer(spring, StepsOver(ground_.HeightOf(spring)));
    double deepest_m = 0;
    std::vector<Place2> on_edge;
    flood(0, [&](const Place2& node) {
      deepest_m = std::max(deepest_m, ground_.sea_level_m.value_or(0) - ground_.HeightOf(node));
      if (!ground_.Holds({node.x - 1, node.y - 1}) || !ground_.Holds({node.x + 1, node.y + 1}))
        on_edge.push_back(node);
    });
    for (const Place2& node : on_edge) deepest_from_edge_m_[node] = deepest_m;
    deepest_of_all_m = std::max(deepest_of_all_m, deepest_m);
  }
  if (deepest_from_edge_m_.empty()) deepest_inland_m_ = deepest_of_all_m;
  for (uint8_t steps = 1; steps < kMostSteps; ++steps) flood(steps, [](const Place2&) {});
}

double SeaReach::DeepestFromEdge(const Vec2d& at_m, int side) const {
  const Place2 way = Place2{}.Toward(side);
  constexpr double kFarM = 1e9;
  const auto found =
      deepest_from_edge_m_.find(ground_.CellAt(at_m.x + kFarM * way.x, at_m.y + kFarM * way.y));
  return found != deepest_from_edge_m_.end() ? found->second : HUGE_VAL;
}

uint8_t SeaReach::StepsOver(double height_m) const {
  const double steps = std::floor((height_m - ground_.sea_level_m.value_or(0)) / kStepM) + 1;
  return static_cast<uint8_t>(Clamp(steps, 0.0, 1.0 * kMostSteps));
}

std::vector<Place2> SeaReach::Springs(std::span<const Vec2d> from_m) const {
  std::vector<Place2> springs(from_m.size());
  std::ranges::transform(from_m, springs.begin(),
                         [&](const Vec2d& at_m) { return ground_.CellAt(at_m.x, at_m.y); });
  if (!springs.empty()) return springs;
  const Place2 cells = ground_.cells;
  for (int x = 0; x < cells.x; ++x) springs.insert(springs.end(), {{x, 0}, {x, cells.y - 1}});
  for (int y = 0; y < cells.y; ++y) springs.insert(springs.end(), {{0, y}, {cells.x - 1, y}});
  // Dry land at the edge may lie behind a dyke.
  const auto is_dry = [&](const Place2& node) { return StepsOver(ground_.HeightOf(node)) > 0; };
  if (!std::ranges::all_of(springs, is_dry)) {
    std::erase_if(springs, is_dry);
    return springs;
  }
  std::pair<double, Place2> lowest{HUGE_VAL, {}};
  for (Place2 node; node.y < cells.y; ++node.y) {
    for (node.x = 0; node.x < cells.x; ++node.x)
      lowest = std::min(lowest, {ground_.HeightOf(node), node});
  }
  return is_dry(lowest.second) ? springs : std::vector{lowest.second};
}

double SeaReach::PassBetween(const Place2& from, const Place2& to) const {
  const double a = ground_.HeightOf(from), d = ground_.HeightOf(to);
  double pass_m = std::max(a, d);
  if (from.x != to.x && from.y != to.y) {
    // Between two higher nodes, the ground has a saddle.
    const double b = ground_.HeightOf({from.x, to.y}), c = ground_.HeightOf({to.x, from.y});
    if (std::min(b, c) > pass_m) pass_m = a + (b - a) * (c - a) / (b + c - a - d);
  }
  return pass_m + ground_.SillBetween(from, to, pass_m);
}

// It takes the nodes around it that no wall hides. In a gap between walls that has none, it takes
// them all.
double SeaReach::RiseToReach(double x_m, double y_m) const {
  const double half_m = ground_.cell_m / 2;
  const Place2 first = ground_.CellAt(x_m - half_m, y_m - half_m),
               last = ground_.CellAt(x_m + half_m, y_m + half_m);
  const Place2 nodes[] = {first, {last.x, first.y}, {first.x, last.y}, last};
  const auto steps_at = [&](const Place2& node) { return steps_[IndexOf(node)]; };
  const auto [low, high] = std::ranges::minmax(nodes, {}, steps_at);
  if (steps_at(low) == steps_at(high)) return kStepM * steps_at(low);
  const double own_m = ground_.scene.ground(x_m, y_m);
  uint8_t least = kMostSteps;
  bool sees = false;
  for (const Place2& node : nodes) {
    const double bed_m = std::max(own_m, ground_.HeightOf(node));
    const double sill_m = ground_.SillBetween({x_m, y_m}, ground_.CentreOf(node), bed_m);
    sees |= sill_m <= 0;
    least = std::min(least, std::max(steps_at(node), StepsOver(bed_m + sill_m)));
  }
  return kStepM * (sees ? least : steps_at(low));
}

}  // namespace leeward
