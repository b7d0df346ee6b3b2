#include "server/stream/groups.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace leeward {
namespace {

// A group is taken on within its reach, and let go at this many times that.
constexpr double kReachKept = 1.2;
// No cell need be narrower, seen from the client's place.
constexpr double kLeastRadians = 1.0 / 300;
constexpr double kBudgetShare = 0.85;
// What the next finer level costs, over this one.
constexpr double kFinerCost = 5;
constexpr double kSmoothing = 0.2;
constexpr double kMostLateness = 1, kLongestWaitS = 4, kMostPatienceS = 16;

double DistanceTo(const TileGroup& group, const Vec3d& point_m) {
  Vec3d gap;
  for (int axis = 0; axis < 3; ++axis)
    gap[axis] =
        std::max({0.0, group.low_m[axis] - point_m[axis], point_m[axis] - group.high_m[axis]});
  return Length(gap);
}

}  // namespace

void NearGroups::SetInterest(const Interest& interest) {
  const auto grouped = [&](const Interest::Subscription& subscription) {
    return settings_.sources[subscription.layer]->layout().grouped;
  };
  interest_ = std::ranges::any_of(interest.layers, grouped) ? interest : Interest{};
}

std::vector<NearGroups::Followed> NearGroups::Near(std::span<const TileGroups> lists) const {
  std::vector<Followed> near;
  std::unordered_map<uint64_t, const Followed*> before;
  for (const Followed& followed : followed_) before[followed.KeyAt(0)] = &followed;
  for (const Interest::Subscription& subscription : interest_.layers) {
    if (lists[subscription.layer] == nullptr) continue;
    std::vector<Vec3d> points_m;
    points_m.reserve(interest_.places.size());
    for (const auto& [at_m, above_ground, cell, only_gameplay] : interest_.places)
      points_m.push_back(
          at_m +
          Vec3d{0, 0,
                above_ground ? settings_.sources[subscription.layer]->FloorAt(at_m.x, at_m.y) : 0});
    for (const TileGroup& group : *lists[subscription.layer]) {
      Followed followed{subscription, group, group.owner != 0 && group.owner == interest_.owner};
      if (followed.own && group.owner_level < 0) continue;
      if (followed.own) followed.group.first_level = followed.group.last_level = group.owner_level;
      double distance_m = followed.own ? 0 : INFINITY;
      for (const Vec3d& point_m : points_m)
        distance_m = std::min(distance_m, DistanceTo(group, point_m));
      if (distance_m > kReachKept * group.reach_m) continue;
      const auto old = before.find(followed.KeyAt(0));
      if (old != before.end() && old->second->subscription == subscription &&
          old->second->own == followed.own &&
          (!followed.own || old->second->group.first_level == group.owner_level)) {
        followed = *old->second;
        // Seeming nearer, one that the client has also keeps its seat against a close rival.
        distance_m /= kReachKept;
      }
      followed.distance_m = distance_m;
      if (distance_m <= group.reach_m) near.push_back(followed);
    }
  }
  std::ranges::sort(near, {},
                    [](const Followed& one) { return std::pair(one.distance_m, one.KeyAt(0)); });
  std::vector<int> taken(lists.size());
  std::erase_if(near, [&](const Followed& one) {
    const int layer = one.subscription.layer;
    return !one.own && ++taken[layer] > settings_.sources[layer]->layout().most_groups;
  });
  return near;
}

int NearGroups::FinestLevel(const Followed& followed) const {
  const TileGroup& group = followed.group;
  const int seen = std::ilogb(std::max(followed.distance_m * kLeastRadians / group.cell_m, 1.0));
  return std::clamp(std::max(seen, followed.subscription.finest_level), group.first_level,
                    group.last_level);
}

bool NearGroups::Follow(std::span<const TileGroups> lists, uint64_t tick,
                        const Deliveries& deliveries) {
  std::vector<Followed> near = Near(lists);
  const auto keys_of = [](const std::vector<Followed>& all) {
    std::vector<std::pair<uint64_t, int>> keys(all.size());
    std::ranges::transform(all, keys.begin(), [](const Followed& one) {
      return std::pair(one.KeyAt(one.own ? one.group.first_level : 0),
                       one.subscription.finest_level);
    });
    std::ranges::sort(keys);
    return keys;
  };
  bool changed = keys_of(near) != keys_of(followed_);
  followed_ = std::move(near);
  const double budget_bytes = kBudgetShare * interest_.budget_kbps * 125 * settings_.frame_s();
  double spare_bytes = budget_bytes;
  for (const Followed& followed : followed_) spare_bytes -= followed.bytes_a_frame;
  for (Followed& followed : followed_) {
    const int finest =
        std::max(followed.own ? 0 : followed.subscription.finest_level, followed.group.first_level);
    if (finest == settings_.LastLevel(followed.subscription.layer)) continue;
    if (followed.level >= 0) {
      changed |= Adapt(followed, tick, spare_bytes + followed.bytes_a_frame,
                       deliveries(followed.KeyAt(followed.level)));
      continue;
    }
    followed.level = FinestLevel(followed);
    while (followed.level < followed.group.last_level &&
           std::ldexp(followed.group.usual_bytes, -2 * followed.level) * followed_.size() >
               budget_bytes) {
      ++followed.level;
    }
    changed = true;
  }
  return changed;
}

bool NearGroups::Adapt(Followed& followed, uint64_t tick, double spare_bytes,
                       const Delivery& delivery) const {
  const auto later = [&](double seconds) {
    return tick + std::llround(seconds / settings_.world.tick_s());
  };
  const auto go_to = [&](int level, int leaving) {
    followed.level = level;
    followed.leaving = leaving;
    followed.bytes = -1;
    followed.lateness = 0;
    return true;
  };
  const auto coarsen = [&](int leaving) {
    followed.patience_s = std::min(2 * followed.patience_s, kMostPatienceS);
    followed.refine_tick = later(followed.patience_s);
    return go_to(followed.level + 1, leaving == followed.level + 1 ? -1 : leaving);
  };
  const bool coarsest = followed.level == followed.group.last_level;
  if (!delivery.held)
    return !coarsest && delivery.frames_late * settings_.frame_s() > kLongestWaitS &&
           coarsen(followed.leaving);
  // The first payload is whole, and says nothing of what changes cost.
  if (followed.bytes <= 0) {
    followed.bytes = delivery.bytes;
    followed.refine_tick = std::max<uint64_t>(followed.refine_tick, later(1));
    return std::exchange(followed.leaving, -1) >= 0;
  }
  followed.bytes_a_frame +=
      kSmoothing *
      (delivery.bytes - std::exchange(followed.bytes, delivery.bytes) - followed.bytes_a_frame);
  followed.lateness += kSmoothing * (delivery.frames_late - followed.lateness);
  if (!coarsest && followed.lateness > kMostLateness) return coarsen(followed.level);
  const int finest = FinestLevel(followed);
  if (followed.level + 1 < finest) return go_to(finest, followed.level);
  if (followed.level <= finest || tick < followed.refine_tick ||
      kFinerCost * followed.bytes_a_frame > spare_bytes)
    return false;
  followed.bytes_a_frame *= kFinerCost;
  return go_to(followed.level - 1, followed.level);
}

void NearGroups::AddTiles(std::vector<WantedTile>& tiles) const {
  for (const Followed& followed : followed_) {
    for (const int level :
         {settings_.LastLevel(followed.subscription.layer), followed.level, followed.leaving}) {
      if (level >= 0) tiles.push_back({followed.KeyAt(level), followed.subscription.priority});
    }
  }
}

}  // namespace leeward
