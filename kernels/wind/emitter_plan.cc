#include "kernels/wind/emitter_plan.h"

#include <algorithm>

#include "kernels/math/morton.h"

namespace leeward {
namespace {

// In cells. With its soft edge, a shape this wide reaches a cell's centre wherever it stands.
constexpr float kLeastReach = 0.75f;

// Half the sides of a box that has about the shape's proportions.
Vec3f HalfExtents(const PlacedEmitter& emitter) {
  const float radius = emitter.radius;
  if (emitter.shape == ShapeKind::kBox) return emitter.half_size;
  if (emitter.shape == ShapeKind::kCone) return {radius / 2, radius / 2, emitter.length / 2};
  return {radius, radius, radius + emitter.length / 2};
}

PlacedEmitter InCells(const Emitter& emitter, float cell_m) {
  PlacedEmitter placed{
      .kind = emitter.kind,
      .shape = emitter.shape,
      .direction = emitter.direction,
      .side = Cross({0, 0, 1}, emitter.direction),
      .radius = emitter.radius_m / cell_m,
      .length = emitter.shape == ShapeKind::kSphere ? 0 : emitter.length_m / cell_m,
      .half_size = emitter.size_m / (2 * cell_m),
      .speed_mps = emitter.speed_mps,
      .velocity_mps = emitter.velocity_mps,
      .reached = -1};
  placed.side = Length(placed.side) > 1e-4f ? Normalized(placed.side) : Vec3f{0, 1, 0};
  if (emitter.shape == ShapeKind::kCell) {
    // Its radius is that of a sphere with the cell's volume.
    placed.strength = emitter.strength;
    placed.rim = placed.reach = placed.radius;
    placed.surface_per_volume = 3 / placed.radius;
    placed.radius = 0;
    return placed;
  }
  const Vec3f half = HalfExtents(placed);
  const float least = std::min({half.x, half.y, half.z});
  placed.reach = std::max(least, kLeastReach);
  placed.growth = placed.reach - least;
  placed.rim = placed.reach;
  if (emitter.kind == EmitterKind::kVortex && emitter.shape == ShapeKind::kBox &&
      std::fabs(emitter.direction.z) == 1) {
    placed.rim = std::min(half.x, half.y) + placed.growth;
  }
  float volume_ratio = 1;
  for (int axis = 0; axis < 3; ++axis) {
    volume_ratio *= half[axis] / (half[axis] + placed.growth);
    placed.surface_per_volume += 1 / (half[axis] + placed.growth);
  }
  // Thrust and discharge go with the cross-section.
  placed.strength = emitter.strength * std::cbrt(volume_ratio * volume_ratio);
  // A door stops the air however thin it is: only its face counts.
  if (emitter.kind == EmitterKind::kCollider) {
    const float face = half.x * half.y * half.z / least;
    placed.strength = std::min(face / (placed.reach * placed.reach), 1.0f);
  }
  return placed;
}

// From the centre of the grid's first cell.
Vec3d PositionInCells(const Emitter& emitter, const Grid& grid) {
  return (emitter.position_m - grid.CentreOf({})) / grid.cell_m;
}

// The first and last places of the cells that the emitter can affect.
std::pair<Vec3i, Vec3i> CellBounds(const PlacedEmitter& emitter, const Vec3d& position,
                                   const Grid& grid) {
  const bool box = emitter.shape == ShapeKind::kBox;
  // A cone's soft edge is measured square to its side, so it is wider at the base.
  const double soft =
      (emitter.growth + 0.5) *
      (emitter.shape == ShapeKind::kCone ? 2 + 2 * emitter.radius / emitter.length : 1);
  Vec3i low, high;
  for (int axis = 0; axis < 3; ++axis) {
    const double half = !box                                     ? emitter.radius
                        : emitter.kind == EmitterKind::kCollider ? Length(emitter.half_size)
                                                                 : emitter.half_size[axis];
    const double margin = half + std::min(soft, 16.0);
    const double run = box ? 0 : emitter.direction[axis] * emitter.length;
    const auto cell = [&](double at) {
      return static_cast<int>(std::floor(std::clamp(at, -1.0, grid.cells[axis] + 8.0)));
    };
    low[axis] = cell(std::ceil(position[axis] + std::min(run, 0.0) - margin));
    high[axis] = cell(position[axis] + std::max(run, 0.0) + margin);
  }
  return {low, high};
}

// In order.
void FindBricks(const CellMap& map, const std::pair<Vec3i, Vec3i>& cells,
                std::vector<int32_t>& bricks) {
  const auto brick_of = [](const Vec3i& cell) {
    return Vec3i{cell.x >> 3, cell.y >> 3, cell.z >> 3};
  };
  const Vec3i low = brick_of(cells.first), high = brick_of(cells.second);
  bricks.clear();
  // A level that is fine in only a few places has far fewer bricks than a large emitter spans.
  const Vec3d span = Cast<double>(high - low) + Vec3d{1, 1, 1};
  if (span.x * span.y * span.z > static_cast<double>(map.keys().size())) {
    for (int brick = 0; brick < std::ssize(map.keys()); ++brick) {
      const Vec3d place = Cast<double>(MortonPlace(map.keys()[brick]));
      if (Bounds{place, place}.Overlaps({Cast<double>(low), Cast<double>(high)}))
        bricks.push_back(brick);
    }
    return;
  }
  for (int z = low.z; z <= high.z; ++z) {
    for (int y = low.y; y <= high.y; ++y) {
      for (int x = low.x; x <= high.x; ++x) {
        if (const int brick = map.BrickAt({x, y, z}); brick >= 0) bricks.push_back(brick);
      }
    }
  }
  std::ranges::sort(bricks);
}

}  // namespace

void EmitterPlan::Build(const CellMap& map, const Passages& passages,
                        std::span<const Emitter> emitters, std::span<const int32_t> numbers) {
  const auto number_of = [&](int32_t brick) { return numbers.empty() ? brick : numbers[brick]; };
  const Grid& grid = map.grid();
  scaled_.clear();
  entries_.clear();
  reached_.clear();
  for (int i = 0; i < std::ssize(emitters); ++i) {
    const Emitter& emitter = emitters[i];
    scaled_.push_back(InCells(emitter, static_cast<float>(grid.cell_m)));
    if (emitter.kind == EmitterKind::kDetail) continue;
    const auto cells = CellBounds(scaled_[i], PositionInCells(emitter, grid), grid);
    FindBricks(map, cells, bricks_);
    if (std::ranges::all_of(bricks_, [&](int32_t brick) { return number_of(brick) < 0; })) continue;
    // A collider is where it is, on whichever side of a wall.
    const bool floods =
        emitter.kind != EmitterKind::kCollider && emitter.shape != ShapeKind::kCell &&
        std::ranges::any_of(bricks_, [&](int brick) { return passages.IsSheltered(brick); });
    auto plane = static_cast<int32_t>(reached_.size() / kBrickCells);
    for (const int32_t brick : bricks_) {
      if (number_of(brick) >= 0)
        entries_.push_back({number_of(brick), i, floods ? plane : -1, brick});
      ++plane;
    }
    if (!floods) continue;
    const bool inside =
        !emitter.outdoors && grid.bounds().Overlaps({emitter.position_m, emitter.position_m});
    reached_.resize(reached_.size() + bricks_.size() * kBrickCells);
    passages.Flood(map, cells, inside ? map.CellAt(grid.PlaceOf(emitter.position_m)) : kNoCell,
                   bricks_, std::span(reached_).last(bricks_.size() * kBrickCells));
  }
  std::ranges::sort(entries_);

  touched_.clear();
  placed_.clear();
  for (const auto& [number, i, plane, brick] : entries_) {
    const auto next = static_cast<int32_t>(placed_.size());
    if (touched_.empty() || touched_.back().brick != number)
      touched_.push_back({number, next, next});
    ++touched_.back().end_emitter;
    const Vec3d corner = Cast<double>(MortonPlace(map.keys()[brick]) * kBrickSide);
    placed_.push_back(scaled_[i]);
    placed_.back().reached = plane;
    placed_.back().position = Cast<float>(PositionInCells(emitters[i], grid) - corner);
  }
}

}  // namespace leeward
