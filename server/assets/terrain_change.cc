#include "server/assets/terrain_change.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>

#include "server/assets/terrain_edits.h"

namespace leeward {
namespace {

const TerrainEdits::Block* BlockOf(const Terrain& terrain, size_t index) {
  return terrain.edits ? terrain.edits->blocks[index].get() : nullptr;
}

// From that sample, which is a block's first.
std::optional<Bounds> ChangeInBlock(const Terrain& before, const Terrain& after, int west,
                                    int south) {
  std::optional<Bounds> box;
  for (int row = south; row < std::min(south + TerrainEdits::kSide, after.rows); ++row) {
    for (int column = west; column < std::min(west + TerrainEdits::kSide, after.columns);
         ++column) {
      if (before.SampleAt(column, row) == after.SampleAt(column, row)) continue;
      // The ground slopes to the samples around it.
      for (int i = 0; i < 18; ++i) {
        const double x_m = after.first_sample_m.x + (column + i % 3 - 1) * after.spacing_m.x;
        const int north = i / 3 % 3 - 1;
        const double y_m = after.first_sample_m.y + (row + north) * after.spacing_m.y;
        const Vec3d at_m{x_m, y_m, (i < 9 ? before : after).HeightAt(x_m, y_m)};
        box = box.value_or(Bounds{at_m, at_m}).With(at_m);
      }
    }
  }
  return box;
}

// The indices of those that the other has too. `changed` gets the rest.
std::vector<size_t> SharedSolids(const Terrain& own, const Terrain& other,
                                 std::vector<Bounds>& changed) {
  absl::flat_hash_map<uint64_t, int> counts;
  for (const uint64_t digest : other.solid_digests) ++counts[digest];
  std::vector<size_t> shared;
  for (size_t index = 0; index < own.solid_digests.size(); ++index) {
    counts[own.solid_digests[index]]-- > 0 ? shared.push_back(index)
                                           : changed.push_back(own.solids.placed()[index].bounds());
  }
  return shared;
}

}  // namespace

bool HaveSameGround(const Terrain& a, const Terrain& b) {
  const auto places = [](const Terrain& of) {
    return std::tuple(of.columns, of.origin_m.x, of.origin_m.y, of.first_sample_m.x,
                      of.first_sample_m.y, of.spacing_m.x, of.spacing_m.y, of.sea_level_m,
                      of.lakes.hash, of.cover_digest);
  };
  return places(a) == places(b) && a.described().heights == b.described().heights;
}

std::vector<Bounds> ChangedGround(const Terrain& before, const Terrain& after) {
  std::vector<Bounds> boxes;
  const TerrainEdits* const edits = (after.edits ? after : before).edits.get();
  for (size_t index = 0; edits != nullptr && index < edits->blocks.size(); ++index) {
    if (BlockOf(before, index) == BlockOf(after, index)) continue;
    const int across = static_cast<int>(index % edits->blocks_across),
              up = static_cast<int>(index / edits->blocks_across);
    if (const auto box =
            ChangeInBlock(before, after, across * TerrainEdits::kSide, up * TerrainEdits::kSide))
      boxes.push_back(*box);
  }
  return boxes;
}

// A hollow cuts only the solids before it, so one that has lost its place in the list has changed.
std::vector<Bounds> ChangedSolids(const Terrain& before, const Terrain& after) {
  std::vector<Bounds> boxes;
  const std::vector<size_t> was = SharedSolids(before, after, boxes),
                            is = SharedSolids(after, before, boxes);
  for (size_t place = 0; place < is.size(); ++place) {
    if (before.solid_digests[was[place]] != after.solid_digests[is[place]])
      boxes.push_back(after.solids.placed()[is[place]].bounds());
  }
  return boxes;
}

std::set<std::string> ChangedNames(const Terrain& before, const Terrain& after) {
  absl::flat_hash_map<std::string_view, uint64_t> sums;
  for (size_t index = 0; index < before.solid_names.size(); ++index)
    sums[before.solid_names[index]] += before.solid_digests[index];
  for (size_t index = 0; index < after.solid_names.size(); ++index)
    sums[after.solid_names[index]] -= after.solid_digests[index];
  std::set<std::string> names;
  for (const auto& [name, sum] : sums) {
    if (sum != 0) names.emplace(name);
  }
  return names;
}

}  // namespace leeward
