// A world's ground, loaded and checked.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "kernels/geometry/land_cover.h"
#include "kernels/geometry/static_scene.h"
#include "kernels/math/vector.h"

namespace leeward {

namespace v1 {
class Terrain;
}
struct RasterFile;
struct TerrainEdits;

// The still water that a world starts with, besides the sea. All of it is unset if there is none.
struct Lakes {
  // Its level over ground of that height. No higher than the ground where that is dry.
  std::function<double(double x_m, double y_m, double ground_m)> level_at;
  double highest_m = 0;
  int64_t bytes = 0;
  std::string hash;    // Of the levels.
  std::string source;  // What of the description they were read from.
};

struct Terrain {
  int columns = 0;
  int rows = 0;
  // Metres, all finite. Row by row from the south, and from the west within a row. An edited
  // terrain has none of its own: see SampleAt.
  std::vector<float> heights;

  Vec2d origin_m;        // The south-west corner.
  Vec2d size_m;          // From that corner to the north-east one.
  Vec2d first_sample_m;  // The place of heights[0].
  Vec2d spacing_m;
  std::optional<double> sea_level_m;

  // Over the cells that had data. The lowest may also be the floor that a level sea was given.
  double min_m = 0;
  double max_m = 0;
  double mean_m = 0;
  int64_t filled_cells = 0;
  int64_t sea_cells = 0;                   // That were given a floor.
  std::string format;                      // What its file was read as, for people.
  std::shared_ptr<const LandCover> cover;  // It may be null.
  uint64_t cover_digest = 0;
  std::vector<std::pair<std::string, double>> cover_shares;  // By class, with its name.

  // In the description's order.
  Solids solids;
  std::vector<std::string> solid_names;
  std::vector<uint64_t> solid_digests;  // Of all but their names.
  int64_t solids_bytes = 0;
  std::shared_ptr<const v1::Terrain> description;  // Null if it describes no solids.

  // 32 hexadecimal digits that change with the heights, their places, the cover or the solids.
  std::string hash;
  std::vector<std::string> warnings;
  Lakes lakes;  // They are no part of the hash.
  // Both are null unless commands have edited it.
  std::shared_ptr<const Terrain> unedited;
  std::shared_ptr<const TerrainEdits> edits;

  // As its description gives it. The description's things stand on this.
  const Terrain& described() const { return unedited ? *unedited : *this; }
  int64_t bytes() const;  // That it keeps.
  float SampleAt(int column, int row) const;
  // Bilinear. Beyond the outermost samples the ground continues level.
  double HeightAt(double x, double y) const;
  // The ground's height, or the sea's.
  double FloorWithoutLakes(double x, double y) const;
  // The same, or a lake's: from where places above the ground count.
  double FloorAt(double x, double y) const;
  // Its ground and solids. The terrain must stay where it is while this is in use.
  StaticScene scene() const;
};

// The same, but it keeps the terrain alive.
StaticScene StaticSceneOf(const std::shared_ptr<const Terrain>& terrain);

// Reads or generates the terrain. One that needs more memory than `max_bytes` is refused before
// that memory is allocated.
absl::StatusOr<Terrain> LoadTerrain(const v1::Terrain& description, int64_t max_bytes);

// A file's raster, in which missing data is 0 and is not filled.
absl::StatusOr<Terrain> LoadDepths(const v1::Terrain& description, int64_t max_bytes);

// The ground and its cover, from these in place of the description's own heightmaps.
absl::StatusOr<Terrain> ReadTerrain(std::vector<RasterFile> files, const v1::Terrain& description,
                                    int64_t max_bytes);

}  // namespace leeward
