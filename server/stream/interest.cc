#include "server/stream/interest.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include <absl/strings/str_join.h>

#include "kernels/status.h"

namespace leeward {
namespace {

// How far a ring reaches from its place, in tiles of its level. With the slack, that comes to
// between 2 x 2 x 1 and 3 x 3 x 2 tiles.
constexpr Vec3d kReach = {0.5, 0.5, 0.375};
constexpr Vec3d kSlack = {0.125, 0.125, 0.125};

// At 40 m/s: a second of history, and half a second for the interest and the tiles to travel.
constexpr double kGameplayMarginM = 60;
// Interpolation reads cells on either side of a point.
constexpr double kStencilTiles = 1.5 / kTileSide;
// Where tiles are tiny the margin gives way, or a client could not hold them all.
constexpr Vec3d kMostGameplayReach = {2, 2, 1};

absl::StatusOr<Interest::Place> CheckPlace(const v1::Place& place, size_t index,
                                           const v1::WorldInfo& world) {
  const uint32_t cells = world.layers().empty() ? 0 : world.layers(0).tiles().graph_cells();
  if (cells > 0) {
    if (!place.has_cell() || place.has_position_m()) {
      return Invalid(
          "interest.places[%d] is a position, and this world is a graph, whose cells have none; "
          "give only a cell, from 0 to %d",
          index, cells - 1);
    }
    if (place.cell() >= cells) {
      return absl::OutOfRangeError(
          absl::StrFormat("interest.places[%d].cell is %d, and must be from 0 to %d", index,
                          place.cell(), cells - 1));
    }
    return Interest::Place{.cell = static_cast<int>(place.cell())};
  }
  if (place.has_cell()) {
    return Invalid("interest.places[%d].cell is %d, and this world is not a graph; give a position",
                   index, place.cell());
  }
  const Vec3d position = {place.position_m().x(), place.position_m().y(), place.position_m().z()};
  if (!IsFinite(position)) {
    return Invalid("interest.places[%d].position_m is (%g, %g, %g), and must be finite", index,
                   position.x, position.y, position.z);
  }
  return Interest::Place{position, place.above_ground()};
}

absl::StatusOr<Interest::Subscription> CheckSubscription(const v1::Subscription& request,
                                                         const v1::WorldInfo& world) {
  const auto layer = std::ranges::find(world.layers(), request.layer(), &v1::LayerInfo::name);
  if (layer == world.layers().end()) {
    const auto name = [](std::string* text, const v1::LayerInfo& info) { *text += info.name(); };
    return Invalid("interest.layers names \"%.64s\", which this world lacks; it has: %s",
                   request.layer(), absl::StrJoin(world.layers(), ", ", name));
  }
  const double priority = request.has_priority() ? request.priority() : 1;
  if (!(priority >= 0.01 && priority <= 100)) {
    return Invalid("interest.layers.priority is %g, and must be from 0.01 to 100", priority);
  }
  return Interest::Subscription{
      static_cast<int>(layer->index()), static_cast<float>(priority),
      static_cast<int>(std::min(request.finest_level(), layer->tiles().levels() - 1)),
      request.gameplay_regions()};
}

absl::StatusOr<double> CheckBudget(const v1::Interest& request, const StreamLimits& limits) {
  if (!request.has_budget_kbps()) return std::min(kDefaultBudgetKbps, limits.max_budget_kbps);
  const double kbps = request.budget_kbps();
  if (!(kbps >= 1)) return Invalid("interest.budget_kbps is %g, and must be at least 1", kbps);
  if (kbps > limits.max_budget_kbps) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "interest.budget_kbps is %g, over the limit of %g; ask for less, or raise the server's %s",
        kbps, limits.max_budget_kbps, limits.budget_flag));
  }
  return kbps;
}

}  // namespace

absl::StatusOr<Interest> CheckInterest(const v1::Interest& request, const v1::WorldInfo& world,
                                       const StreamLimits& limits) {
  if (request.places_size() > limits.max_places) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "interest has %d places, over the limit of %d; name fewer, or raise the server's "
        "--max-places",
        request.places_size(), limits.max_places));
  }
  Interest interest;
  LW_ASSIGN_OR_RETURN(interest.budget_kbps, CheckBudget(request, limits));
  for (const v1::Place& place : request.places()) {
    LW_ASSIGN_OR_RETURN(const auto checked, CheckPlace(place, interest.places.size(), world));
    interest.places.push_back(checked);
  }
  for (const v1::Subscription& layer : request.layers()) {
    LW_ASSIGN_OR_RETURN(const auto subscription, CheckSubscription(layer, world));
    if (std::ranges::count(interest.layers, subscription.layer, &Interest::Subscription::layer)) {
      return Invalid("interest.layers names \"%s\" twice; name each layer once", layer.layer());
    }
    interest.layers.push_back(subscription);
  }
  if (request.layers().empty()) {
    for (int layer = 0; layer < world.layers_size(); ++layer) {
      if (!world.layers(layer).tiles().on_request()) interest.layers.push_back({layer});
    }
  }
  return interest;
}

void MergeTiles(std::vector<WantedTile>& tiles) {
  std::ranges::sort(tiles, {},
                    [](const WantedTile& tile) { return std::pair(tile.key, -tile.nearness); });
  tiles.erase(std::ranges::unique(tiles, {}, &WantedTile::key).begin(), tiles.end());
}

Location Locate(const Interest::Place& place, const TileSource& source) {
  const TileLayout& layout = source.layout();
  const auto in_tiles = [&](const Vec3d& point_m) {
    return (point_m - layout.origin_m) / (kTileSide * layout.cell_m);
  };
  if (layout.graph_cells > 0) return {in_tiles(layout.PointOfCell(place.cell))};
  const auto inside = [&](int axis, double metres) {
    return std::clamp(metres, layout.origin_m[axis],
                      layout.origin_m[axis] + layout.cells[axis] * layout.cell_m);
  };
  const double x = inside(0, place.position_m.x), y = inside(1, place.position_m.y);
  const double floor_m = source.FloorAt(x, y);
  const double z = inside(2, place.position_m.z + (place.above_ground ? floor_m : 0));
  Location location{in_tiles({x, y, inside(2, std::max(floor_m, z))})};
  if (z < floor_m - layout.CellSize(layout.steady_level)) location.buried = in_tiles({x, y, z});
  return location;
}

Vec3d RingReach(int layer, int level, const StreamSettings& settings) {
  if (settings.sources[layer]->layout().graph_cells > 0) return {};
  if (!settings.IsGameplay(layer, level)) return kReach;
  const TileLayout& layout = settings.sources[layer]->layout();
  const double tile_m = kTileSide * layout.CellSize(level);
  if (layout.reach_m > 0) return Vec3d{1, 1, 1} * (layout.reach_m / tile_m);
  Vec3d reach;
  for (int axis = 0; axis < 3; ++axis) {
    // Half of kReach holds the next finer ring.
    reach[axis] = std::clamp(kGameplayMarginM / tile_m + kStencilTiles, kReach[axis] / 2,
                             kMostGameplayReach[axis]);
  }
  return reach;
}

double DistanceToTiles(const Vec3d& point, const Vec3i& first, const Vec3i& last) {
  Vec3d gap;
  for (int axis = 0; axis < 3; ++axis) {
    gap[axis] = std::max({0.0, first[axis] - point[axis], point[axis] - (last[axis] + 1)});
  }
  return Length(gap);
}

bool Rings::Wants(const Interest::Subscription& subscription, int level, bool only_gameplay) const {
  const int layer = subscription.layer;
  if (level < settings_.sources[layer]->layout().steady_level) return false;
  if (only_gameplay && settings_.world.layers(layer).tiles().on_request()) return false;
  const bool gameplay = settings_.IsGameplay(layer, level);
  if (level < subscription.finest_level) return gameplay && subscription.gameplay_regions;
  return !only_gameplay || gameplay || level == settings_.LastLevel(layer);
}

bool Rings::Follow(const Interest& interest) {
  bool changed = false;
  size_t count = 0;
  const auto surround = [&](const Interest::Subscription& subscription, const Vec3d& centre,
                            bool only_gameplay) {
    const size_t first = count;
    for (int level = 0; level <= settings_.LastLevel(subscription.layer); ++level) {
      if (!Wants(subscription, level, only_gameplay)) continue;
      Move(count, {subscription, level, centre / std::ldexp(1.0, level), count == first}, changed);
      ++count;
    }
  };
  // These come last, so that the other rings keep their indices as a place goes under and out.
  std::vector<std::tuple<Interest::Subscription, Vec3d, bool>> buried;
  for (const Interest::Place& place : interest.places) {
    for (const Interest::Subscription& subscription : interest.layers) {
      if (settings_.sources[subscription.layer]->layout().grouped) continue;
      const Location location = Locate(place, *settings_.sources[subscription.layer]);
      surround(subscription, location.open, place.only_gameplay);
      if (location.buried) buried.emplace_back(subscription, *location.buried, place.only_gameplay);
    }
  }
  for (const auto& below : buried) std::apply(surround, below);
  changed |= count != rings_.size();
  rings_.resize(count);
  return changed;
}

void Rings::Move(size_t index, Ring ring, bool& changed) {
  const int layer = ring.subscription.layer;
  const Vec3d reach = RingReach(layer, ring.level, settings_);
  const TileLayout& layout = settings_.sources[layer]->layout();
  const Vec3i tiles = layout.Tiles(ring.level);
  const bool known = index < rings_.size() && rings_[index].subscription == ring.subscription &&
                     rings_[index].level == ring.level;
  if (index == rings_.size()) rings_.emplace_back();
  Ring& old = rings_[index];
  for (int axis = 0; axis < 3; ++axis) {
    const auto tile_at = [&](double offset) {
      return std::clamp(static_cast<int>(std::floor(ring.centre[axis] + offset)), 0,
                        tiles[axis] - 1);
    };
    int& first = ring.first[axis] = tile_at(-reach[axis]);
    int& last = ring.last[axis] = tile_at(reach[axis]);
    if (!known || layout.graph_cells > 0) continue;
    const int first_kept = std::max(old.first[axis], tile_at(-reach[axis] - kSlack[axis]));
    const int last_kept = std::min(old.last[axis], tile_at(reach[axis] + kSlack[axis]));
    if (first_kept > last_kept) continue;
    first = std::min(first, first_kept);
    last = std::max(last, last_kept);
  }
  changed |= !known || ring.first != old.first || ring.last != old.last;
  old = ring;
}

void Rings::AddTiles(std::vector<WantedTile>& tiles) const {
  int depth = 0;
  for (const Ring& ring : rings_) {
    if (ring.finest) depth = 0;
    const int layer = ring.subscription.layer;
    const TileSource& source = *settings_.sources[layer];
    const auto want = [&](const Vec3i& place, double distance) {
      tiles.push_back({TileKey{layer, ring.level, place}.Pack(), ring.subscription.priority,
                       static_cast<float>(1 / ((1 + depth) * (1 + 4 * distance))), depth});
    };
    const size_t before = tiles.size();
    ForEachTile(source, ring.level, ring.first, ring.last, [&](const Vec3i& place) {
      want(place, DistanceToTiles(ring.centre, place, place));
    });
    if (source.layout().graph_cells > 0) {
      for (const Vec3i& place : source.TilesBeside(ring.first)) want(place, 1);
    }
    if (tiles.size() > before) ++depth;
  }
}

}  // namespace leeward
