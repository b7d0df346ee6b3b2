#include "server/layers/volumes/runoff.h"

namespace leeward {
namespace {

// In a volume's cells. The water is looked for once in each column that is this wide.
constexpr double kColumnCells = 4;
// Shallower water would not reach the middle of a particle that lay in it.
constexpr double kLeastDepthCells = 0.25;
// No particle gets this far into solid ground.
constexpr double kCaveCells = 3;

}  // namespace

Runoff::Runoff(const Tick& tick, const Terrain& terrain, bool has_layers)
    : tick_(tick),
      terrain_(terrain),
      has_layers_(has_layers),
      river_cell_m_(tick.fields.CellOf(kStillWater)) {}

// The river's cells start from the same corner.
Runoff::Column Runoff::ColumnOf(const Vec3d& at_m, double width_m) const {
  return {static_cast<int64_t>(std::floor((at_m.x - terrain_.origin_m.x) / width_m)),
          static_cast<int64_t>(std::floor((at_m.y - terrain_.origin_m.y) / width_m))};
}

bool Runoff::IsInCave(const Vec3d& at_m, double cell_m) const {
  return at_m.z < terrain_.HeightAt(at_m.x, at_m.y) - kCaveCells * cell_m &&
         terrain_.solids.InHollow(at_m);
}

std::vector<WaterPoint> Runoff::WaterAt(std::span<const Vec3d> points_m) const {
  if (has_layers_) return tick_.fields.WaterAt(points_m, kStillWater, tick_.world_time_s);
  std::vector<WaterPoint> waters(points_m.size());
  const double level_m = terrain_.sea_level_m.value_or(-HUGE_VAL);
  for (size_t i = 0; i < points_m.size(); ++i)
    waters[i].Submerge(level_m, terrain_.HeightAt(points_m[i].x, points_m[i].y), level_m);
  return waters;
}

std::vector<int64_t> Runoff::FindSunk(std::span<const Vec3d> particles_m, double cell_m) const {
  absl::flat_hash_map<Column, size_t> columns;
  std::vector<size_t> column_of(particles_m.size());
  std::vector<Vec3d> lowest_m;
  for (size_t i = 0; i < particles_m.size(); ++i) {
    const Vec3d& at_m = particles_m[i];
    const auto [entry, is_new] =
        columns.try_emplace(ColumnOf(at_m, kColumnCells * cell_m), lowest_m.size());
    if (is_new) lowest_m.push_back(at_m);
    column_of[i] = entry->second;
    if (at_m.z < lowest_m[entry->second].z) lowest_m[entry->second] = at_m;
  }
  const std::vector<WaterPoint> waters = WaterAt(lowest_m);
  std::vector<int64_t> sunk;
  for (int64_t i = 0; i < std::ssize(particles_m); ++i) {
    const WaterPoint& water = waters[column_of[i]];
    if (water.depth_m > kLeastDepthCells * cell_m && particles_m[i].z < water.height_m &&
        !IsInCave(particles_m[i], cell_m))
      sunk.push_back(i);
  }
  return sunk;
}

void Runoff::Add(std::span<const Parcel> parcels, double particle_m3, double cell_m) {
  for (const auto& [at_m, particles] : parcels) {
    const double east_m = at_m.x - terrain_.origin_m.x, north_m = at_m.y - terrain_.origin_m.y;
    const bool on_map =
        east_m >= 0 && north_m >= 0 && east_m <= terrain_.size_m.x && north_m <= terrain_.size_m.y;
    if (on_map && !IsInCave(at_m, cell_m))
      poured_m3_[ColumnOf(at_m, river_cell_m_)] += particles * particle_m3;
  }
}

void Runoff::PourInto(Scene& scene) const {
  for (const auto& [cell, volume_m3] : poured_m3_) {
    if (volume_m3 == 0) continue;
    const Vec3d middle_m{
        terrain_.origin_m.x + (static_cast<double>(cell.first) + 0.5) * river_cell_m_,
        terrain_.origin_m.y + (static_cast<double>(cell.second) + 0.5) * river_cell_m_};
    scene.AddOneOff({.kind = WaterEmitterKind::kPour, .position_m = middle_m, .amount = volume_m3});
  }
}

}  // namespace leeward
