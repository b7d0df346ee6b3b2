#include "kernels/wind/emitter_plan.h"

#include <algorithm>
#include <bit>

#include "kernels/wind/bricks_in_box.h"

namespace leeward {
namespace {

// In cells. With its soft edge, a shape this wide reaches a cell's centre wherever it stands.
constexpr float kLeastReach = 0.75f;
// Past any that the fastest push lets through, and far from a float's limit.
constexpr double kMostThrust = 1e12;
constexpr uint64_t kEveryByte = 0x0101010101010101;

// Half the sides of a box that has about the shape's proportions.
Vec3f ProportionsOf(const Shape& shape) {
  if (shape.kind != Shape::Kind::kCone) return shape.HalfExtents();
  return {shape.radius / 2, shape.radius / 2, shape.half_size.z};
}

void PlaceShape(const Emitter& emitter, float per_m, PlacedEmitter& placed) {
  placed = {.kind = emitter.kind, .shape = emitter.shape.Scaled(per_m), .strength = 1};
  const float w = emitter.rotation.w;
  const auto [x, y, z] = emitter.rotation.v;
  placed.axes[0] = {1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)};
  placed.axes[1] = {2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)};
  placed.axes[2] = {2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)};
  for (int axis = 0; axis < 3; ++axis)
    placed.centre[axis] = Dot(placed.axes[axis], emitter.offset_m) * per_m;
  if (emitter.fills_cell) {
    placed.shape = Shape::Sphere(0.5f);
  } else if (emitter.kind == EmitterKind::kActuator) {
    placed.shape = placed.shape.AtLeast(1);
  } else {
    const Vec3f half = ProportionsOf(placed.shape);
    const float growth = Max(kLeastReach - Min(half.x, Min(half.y, half.z)), 0.0f);
    // A box keeps its corners.
    if (placed.shape.radius == 0) {
      placed.shape.half_size += {growth, growth, growth};
    } else {
      placed.growth = growth;
    }
  }
}

// Fills in all but what PlaceShape has.
void PlaceDrive(const Emitter& emitter, float cell_m, PlacedEmitter& placed) {
  placed.direction = emitter.direction;
  placed.speed_mps = emitter.speed_mps;
  placed.velocity_mps = emitter.velocity_mps;
  placed.spin = emitter.spin_radps * cell_m;
  placed.strength = emitter.strength;
  const Vec3f half = ProportionsOf(emitter.shape) * (1 / cell_m);
  const float least = Min(half.x, Min(half.y, half.z));
  if (emitter.fills_cell) {
    placed.rim = placed.reach = least;
    placed.surface_per_volume = 3 / least;
    return;
  }
  placed.rim = placed.reach = Max(least, kLeastReach);
  if (emitter.kind == EmitterKind::kCollider) {
    // A thin one stops the air as a thick one does: only its face counts.
    const float face = Max(half.x * half.y, Max(half.y * half.z, half.z * half.x));
    placed.strength = Min(face / (placed.reach * placed.reach), 1.0f);
    return;
  }
  const float growth = placed.reach - least;
  if (emitter.kind == EmitterKind::kVortex && emitter.shape.radius == 0 &&
      std::fabs(emitter.direction.z) == 1) {
    placed.rim = Min(half.x, half.y) + growth;
  }
  float volume_ratio = 1;
  for (int axis = 0; axis < 3; ++axis) {
    volume_ratio *= half[axis] / (half[axis] + growth);
    placed.surface_per_volume += 1 / (half[axis] + growth);
  }
  // Thrust and discharge go with the cross-section.
  placed.strength *= std::cbrt(volume_ratio * volume_ratio);
}

void PlaceForce(const Emitter& emitter, double cell_m, float cover, PlacedEmitter& placed) {
  const Vec3d force_n = Cast<double>(emitter.force_n);
  const double cells = double{cover} * placed.shape.Volume();
  placed.direction = Cast<float>(Normalized(force_n));
  placed.thrust = static_cast<float>(Min(emitter.strength * placed.steps * Length(force_n) /
                                             (kAirDensityKgm3 * cells * cell_m * cell_m),
                                         kMostThrust));
}

// How far from the shape's centre its soft edge ends, along the world's axes.
Vec3f ReachOf(const PlacedEmitter& placed) {
  const Shape& shape = placed.shape;
  const float soft = placed.growth + 0.5f;
  Vec3f half = shape.half_size;
  float round = shape.radius + soft;
  if (shape.kind == Shape::Kind::kCone) {
    // Its soft edge is measured square to its side, so it is wider at the base.
    const float wide = shape.radius + Min(soft * (1 + shape.radius / half.z), 16.0f);
    half = {wide, wide, half.z + soft};
    round = 0;
  }
  const auto& [x, y, z] = placed.axes;
  const auto along = [&](int axis) {
    return Abs(x[axis]) * half.x + Abs(y[axis]) * half.y + Abs(z[axis]) * half.z + round;
  };
  return {along(0), along(1), along(2)};
}

// Bits `first` to `last` of a byte. They may lie outside it.
uint64_t BitsBetween(int first, int last) {
  return (0xffu << std::max(first, 0)) & (0xffu >> std::max(kBrickSide - 1 - last, 0));
}

// The rows with air between two places, which count from the brick's first cell.
uint64_t RowsWithAir(const CellMap::AirBits& air, const Vec3i& low, const Vec3i& high) {
  const uint64_t columns = BitsBetween(low.x, high.x) * kEveryByte;
  uint64_t rows = 0;
  for (int z = std::max(low.z, 0); z <= std::min(high.z, kBrickSide - 1); ++z) {
    uint64_t any = air[z] & columns;
    for (const int shift : {4, 2, 1}) any |= any >> shift;
    // The product brings each byte's lowest bit into the top byte.
    rows |= ((any & kEveryByte) * 0x0102040810204080 >> 56) << (kBrickSide * z);
  }
  return rows & BitsBetween(low.y, high.y) * kEveryByte;
}

}  // namespace

PlacedEmitter PlaceEmitter(const Emitter& emitter, float cell_m) {
  PlacedEmitter placed;
  PlaceShape(emitter, 1 / cell_m, placed);
  placed.steps = 1;
  emitter.kind == EmitterKind::kActuator ? PlaceForce(emitter, cell_m, 1, placed)
                                         : PlaceDrive(emitter, cell_m, placed);
  return placed;
}

bool EmitterPlan::Footprint::Find(const CellMap& map, const Emitter& emitter) {
  const Grid& grid = map.grid();
  const double per_m = 1 / grid.cell_m;
  PlaceShape(emitter, static_cast<float>(per_m), placed);
  position = (emitter.position_m - grid.origin_m) * per_m - Vec3d{0.5, 0.5, 0.5};
  const Vec3d centre = position + Cast<double>(emitter.offset_m) * per_m;
  const Vec3d reach = Cast<double>(ReachOf(placed));
  spills = false;
  for (int axis = 0; axis < 3; ++axis) {
    const double from = centre[axis] - reach[axis], to = centre[axis] + reach[axis];
    // A place that is not a number fails this too.
    if (!(to >= 0 && from < grid.cells[axis])) return false;
    low[axis] = static_cast<int>(Max(from + 1, 0.0));
    high[axis] = static_cast<int>(Min<double>(to, grid.cells[axis] - 1));
    const int past = (from < -1 ? 1 : 0) | (to > grid.cells[axis] ? 2 : 0);
    spills |= (grid.open_sides >> (2 * axis) & past) != 0;
  }
  pieces.clear();
  ForEachBrick(map, low / kBrickSide, high / kBrickSide, [&](int brick, const Vec3i& place) {
    const Vec3i corner = place * kBrickSide;
    const uint64_t rows = RowsWithAir(map.air()[brick], low - corner, high - corner);
    if (rows != 0) pieces.push_back({brick, corner, rows});
  });
  return !pieces.empty();
}

bool EmitterPlan::Footprint::Flood(const CellMap& map, const Passages& passages,
                                   const Emitter& emitter, std::vector<float>& reached) {
  // A collider is where it is, on whichever side of a wall.
  if (emitter.kind == EmitterKind::kCollider || emitter.fills_cell) return false;
  if (std::ranges::none_of(pieces, [&](const Piece& at) { return passages.IsSheltered(at.brick); }))
    return false;
  std::ranges::sort(pieces, {}, &Piece::brick);
  bricks.resize(pieces.size());
  std::ranges::transform(pieces, bricks.begin(), &Piece::brick);
  const Grid& grid = map.grid();
  const bool inside =
      !emitter.outdoors && grid.bounds().Overlaps({emitter.position_m, emitter.position_m});
  reached.resize(reached.size() + bricks.size() * kBrickCells);
  passages.Flood(map, {low, high}, inside ? map.CellAt(grid.PlaceOf(emitter.position_m)) : kNoCell,
                 bricks, std::span(reached).last(bricks.size() * kBrickCells));
  return true;
}

float EmitterPlan::Footprint::CoveredCells(const CellMap& map,
                                           std::span<const float> reached) const {
  float cells = 0;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const auto& [brick, corner, rows] = pieces[i];
    const Vec3f own = Cast<float>(position - Cast<double>(corner));
    const uint64_t columns = BitsBetween(low.x - corner.x, high.x - corner.x);
    for (uint64_t left = rows; left != 0; left &= left - 1) {
      const int first = std::countr_zero(left) * kBrickSide;
      uint64_t air = map.air()[brick][first / kSlabCells] >> (first % kSlabCells) & columns;
      for (; air != 0; air &= air - 1) {
        const int cell = first + std::countr_zero(air);
        if (reached.empty() || reached[i * kBrickCells + cell] > 0)
          cells += placed.Inside(Cast<float>(PlaceInBrick(cell)) - own);
      }
    }
  }
  return cells;
}

void EmitterPlan::AddCovers(const CellMap& map, const Passages& passages,
                            std::span<const Emitter> emitters, std::span<float> covers,
                            bool only_begun) {
  for (size_t i = 0; i < emitters.size(); ++i) {
    const Emitter& emitter = emitters[i];
    if (emitter.kind != EmitterKind::kActuator || !IsFinite(emitter.force_n)) continue;
    if ((only_begun && covers[i] == 0) || !footprint_.Find(map, emitter)) continue;
    flooded_.clear();
    footprint_.Flood(map, passages, emitter, flooded_);
    covers[i] += footprint_.CoveredCells(map, flooded_) / footprint_.placed.shape.Volume();
    // The air beyond the boundary takes its share.
    if (footprint_.spills) covers[i] = Max(covers[i], 1.0f);
  }
}

void EmitterPlan::Build(const CellMap& map, const Passages& passages,
                        std::span<const Emitter> emitters, std::span<const float> covers,
                        float small_steps, std::span<const int32_t> numbers) {
  const auto number_of = [&](const Footprint::Piece& piece) {
    return numbers.empty() ? piece.brick : numbers[piece.brick];
  };
  numbered_.clear();
  placed_.clear();
  reached_.clear();
  for (size_t i = 0; i < emitters.size(); ++i) {
    const Emitter& emitter = emitters[i];
    const bool actuator = emitter.kind == EmitterKind::kActuator;
    const bool small = actuator || (emitter.kind == EmitterKind::kCollider && !emitter.fills_cell &&
                                    emitter.shape.LeastWidth() <= map.grid().cell_m);
    const float steps = small ? small_steps : 1;
    if (emitter.kind == EmitterKind::kDetail || steps == 0 || (actuator && covers[i] == 0))
      continue;
    if (!footprint_.Find(map, emitter)) continue;
    if (std::ranges::all_of(footprint_.pieces, [&](const auto& at) { return number_of(at) < 0; }))
      continue;
    auto plane = static_cast<int32_t>(reached_.size() / kBrickCells);
    const bool floods = footprint_.Flood(map, passages, emitter, reached_);
    for (const Footprint::Piece& piece : footprint_.pieces) {
      const Vec3f position = Cast<float>(footprint_.position - Cast<double>(piece.corner));
      const EmitterInBrick entry{piece.rows, position, static_cast<int32_t>(placed_.size()),
                                 floods ? plane++ : -1};
      if (number_of(piece) >= 0) numbered_.emplace_back(number_of(piece), entry);
    }
    PlacedEmitter& placed = placed_.emplace_back(footprint_.placed);
    placed.steps = steps;
    actuator ? PlaceForce(emitter, map.grid().cell_m, covers[i], placed)
             : PlaceDrive(emitter, static_cast<float>(map.grid().cell_m), placed);
  }
  GroupByBrick(map.keys().size());
}

// A counting sort.
void EmitterPlan::GroupByBrick(size_t bricks) {
  counts_.resize(bricks);
  numbers_.clear();
  for (const auto& [number, entry] : numbered_) {
    if (counts_[number]++ == 0) numbers_.push_back(number);
  }
  std::ranges::sort(numbers_);
  touched_.clear();
  int32_t first = 0;
  for (const int32_t number : numbers_) {
    touched_.push_back({0, number, first, first});
    // From here on, it holds the brick's place in the list.
    first += std::exchange(counts_[number], static_cast<int32_t>(touched_.size()) - 1);
  }
  entries_.resize(first);
  for (const auto& [number, entry] : numbered_) {
    TouchedBrick& brick = touched_[counts_[number]];
    brick.rows |= entry.rows;
    entries_[brick.end_entry++] = entry;
  }
  for (const int32_t number : numbers_) counts_[number] = 0;
}

}  // namespace leeward
