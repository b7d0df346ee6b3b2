#include "server/assets/terrain.h"

#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "input/reading.h"
#include "kernels/status.h"
#include "server/assets/coast.h"
#include "server/assets/cover.h"
#include "server/assets/nodata.h"
#include "server/assets/placement.h"
#include "server/assets/raster_file.h"
#include "server/assets/solid_list.h"
#include "server/assets/terrain_edits.h"

namespace leeward {
namespace {

constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();
// The height, and what FillHoles may need.
constexpr double kBytesPerSample = 10;
constexpr int64_t kMaxSamples = std::numeric_limits<int32_t>::max();

OpenedHeightmap Open(std::vector<RasterFile> files, const v1::Terrain& description,
                     int64_t max_bytes) {
  const bool is_encoded = description.encoding() != v1::Terrain::ENCODING_UNSPECIFIED;
  RasterRequest request{
      .max_bytes = max_bytes,
      .pixels = is_encoded ? RasterRequest::Pixels::kPacked : RasterRequest::Pixels::kGrey,
      .nodata = description.has_nodata() ? std::optional(description.nodata()) : std::nullopt,
      .as_stored = !description.spacing_m().empty() ||
                   description.preset_case() != v1::Terrain::PRESET_NOT_SET};
  if (const auto& size_m = description.crop().size_m(); !size_m.empty()) {
    const auto& offset_m = description.crop().offset_m();
    const Vec2d low_m = offset_m.empty() ? Vec2d{} : Vec2d{offset_m[0], offset_m[1]};
    request.crop_m = {low_m, {low_m.x + size_m[0], low_m.y + size_m[size_m.size() - 1]}};
  }
  LW_ASSIGN_OR_RETURN(auto heightmap, OpenRaster(std::move(files), request, description));
  if (is_encoded) {
    const bool is_mapbox = description.encoding() == v1::Terrain::ENCODING_TERRAIN_RGB;
    HeightmapHeader& header = heightmap->header;
    header.scale = is_mapbox ? 0.1 : 1.0 / 256;
    header.offset = is_mapbox ? -10000 : -32768;
    header.unit_m = 1;
    header.full_scale.reset();
  }
  return heightmap;
}

absl::StatusOr<std::vector<RasterFile>> FilesOnDisk(const v1::Terrain& description) {
  if (description.files().empty()) return RastersOnDisk({description.file()});
  return RastersOnDisk({description.files().begin(), description.files().end()});
}

bool HasRange(const v1::Terrain& description) {
  return !description.height_range_m().empty() ||
         description.preset_case() != v1::Terrain::PRESET_NOT_SET;
}

// Floats are metres, or shares of a range, and only their values can say which.
absl::Status CheckFloats(const v1::Terrain& description, bool is_map, Terrain& terrain) {
  constexpr float kLeastShare = -1, kMostShare = 1.1f;
  // A relief of a metre is plausible for a flume.
  constexpr double kLargestFlumeM = 100;
  float low = INFINITY, high = -INFINITY;
  for (const float value : terrain.heights) {
    if (!(std::abs(value) <= kMaxHeightM) ||
        (description.has_nodata() && value == static_cast<float>(description.nodata()))) {
      continue;
    }
    low = std::min(low, value);
    high = std::max(high, value);
  }
  if (HasRange(description)) {
    if (low >= kLeastShare && high <= kMostShare) return absl::OkStatus();
    return Invalid(
        "its values run from %g to %g, and not from 0 to 1; if they are heights, remove %s, and if "
        "the extreme marks missing data, give it as terrain.nodata",
        low, high, description.height_range_m().empty() ? "the preset" : "terrain.height_range_m");
  }
  if (low < -0.1f || high > kMostShare || low >= high || description.height_unit() != 0)
    return absl::OkStatus();
  const bool is_large = std::max(terrain.size_m.x, terrain.size_m.y) > kLargestFlumeM;
  // A map's are nearly always metres.
  if (is_map && !(is_large && low < 0.05f && high > 0.95f)) return absl::OkStatus();
  const std::string doubt =
      "its values all lie from 0 to 1; give terrain.height_range_m: [lowest, highest], or if they "
      "are metres, height_unit: metres";
  if (is_large && !is_map) return Invalid("%s", doubt);
  terrain.warnings.push_back(doubt);
  return absl::OkStatus();
}

// A guess is worth a warning only where the description does not overrule it.
std::vector<std::string> Warnings(const v1::Terrain& description, const HeightmapHeader& header) {
  std::vector<std::string> warnings = header.warnings;
  if (!header.spacing_guess.empty() && description.spacing_m().empty()) {
    warnings.push_back(header.spacing_guess + "; if that is wrong, give terrain.spacing_m");
  }
  if (!header.unit_guess.empty() && description.height_unit() == 0) {
    warnings.push_back(header.unit_guess + "; if that is wrong, give terrain.height_unit");
  }
  return warnings;
}

std::string DescribeReading(const v1::Terrain& description, const HeightmapHeader& header,
                            const Placement& placement) {
  if (description.has_procedural()) return "generated";
  return absl::StrFormat("%s; a value v is at %.6g v %+.6g m, and the first row is the %s",
                         header.format, placement.step_m, placement.base_m,
                         placement.north_first ? "north" : "south");
}

// Makes NaN of every stored value that is not ground, and warns of those that may not be.
void MarkMissing(const v1::Terrain& description, const HeightmapHeader& header,
                 const Placement& placement, Terrain& terrain) {
  const float described = description.has_nodata() ? description.nodata() : kMissing;
  int64_t impossible = 0;
  for (float& value : terrain.heights) {
    if (value == described || !std::isfinite(value)) {
      value = kMissing;
    } else if (!(std::abs(value * placement.step_m + placement.base_m) <= kMaxHeightM)) {
      value = kMissing;
      ++impossible;
    }
  }
  if (impossible > 0) {
    terrain.warnings.push_back(
        absl::StrFormat("%d heights are beyond %g km, and were filled as undeclared nodata",
                        impossible, kMaxHeightM / 1000));
  }
  if (description.has_procedural()) return;
  const bool are_heights = header.unit_m && !HasRange(description);
  const auto fill = FindUndeclaredFill(terrain.heights, placement.step_m, are_heights);
  const auto is_sea = [&](float value) {
    return description.has_sea_level_m() &&
           std::abs(value * placement.step_m + placement.base_m - description.sea_level_m()) < 1;
  };
  if (fill && !is_sea(*fill)) {
    terrain.warnings.push_back(absl::StrFormat(
        "%d cells hold %.9g, which looks like undeclared fill and was taken as ground; if it is "
        "fill, add 'nodata: %.9g' under terrain",
        std::ranges::count(terrain.heights, *fill), *fill, *fill));
  }
}

// Turns stored values into metres, and takes their statistics.
void Measure(const Placement& placement, Terrain& terrain) {
  terrain.min_m = kMaxHeightM;
  terrain.max_m = -kMaxHeightM;
  double sum = 0;
  for (float& height : terrain.heights) {
    if (std::isnan(height)) {
      ++terrain.filled_cells;
      continue;
    }
    height = height * placement.step_m + placement.base_m;
    terrain.min_m = std::min<double>(terrain.min_m, height);
    terrain.max_m = std::max<double>(terrain.max_m, height);
    sum += height;
  }
  terrain.mean_m = sum / std::max<int64_t>(std::ssize(terrain.heights) - terrain.filled_cells, 1);
}

void FlipRows(Terrain& terrain) {
  const auto row = [&](int64_t y) { return terrain.heights.begin() + y * terrain.columns; };
  for (int y = 0; y < terrain.rows / 2; ++y) {
    std::swap_ranges(row(y), row(y + 1), row(terrain.rows - 1 - y));
  }
}

std::string Hash(const Terrain& terrain) {
  const double places[] = {1.0 * terrain.columns,    1.0 * terrain.rows,      terrain.origin_m.x,
                           terrain.origin_m.y,       terrain.spacing_m.x,     terrain.spacing_m.y,
                           terrain.first_sample_m.x, terrain.first_sample_m.y};
  const XXH128_hash_t hash =
      XXH3_128bits_withSeed(terrain.heights.data(), terrain.heights.size() * sizeof(float),
                            XXH3_64bits(places, sizeof places));
  return absl::StrFormat("%016x%016x", hash.high64, hash.low64);
}

// Its heights in metres, with NaN where they are missing.
absl::StatusOr<Terrain> ReadHeights(Heightmap& heightmap, const Placement& placement,
                                    const v1::Terrain& description, int64_t max_bytes) {
  const HeightmapHeader& header = heightmap.header;
  const int64_t samples = placement.window.columns * placement.window.rows;
  LW_RETURN_IF_ERROR(CheckMemory(samples * kBytesPerSample + header.scratch_bytes, max_bytes,
                                 "give terrain.crop, use a coarser terrain"));
  if (samples > kMaxSamples) {
    return Invalid("there are %d samples, and the limit is %d; crop the terrain", samples,
                   kMaxSamples);
  }
  Terrain terrain{.columns = static_cast<int>(placement.window.columns),
                  .rows = static_cast<int>(placement.window.rows),
                  .heights = std::vector<float>(samples),
                  .origin_m = placement.origin_m,
                  .size_m = placement.size_m,
                  .first_sample_m = placement.first_sample_m,
                  .spacing_m = placement.spacing_m,
                  .format = DescribeReading(description, header, placement),
                  .warnings = Warnings(description, header)};
  LW_RETURN_IF_ERROR(heightmap.Read(placement.window, terrain.heights));
  if (header.full_scale == 1)
    LW_RETURN_IF_ERROR(CheckFloats(description, header.frame.has_value(), terrain));
  if (placement.north_first) FlipRows(terrain);
  MarkMissing(description, header, placement, terrain);
  Measure(placement, terrain);
  return terrain;
}

absl::Status FillGround(const v1::Terrain& description, const HeightmapHeader& header,
                        const Placement& placement, Terrain& terrain) {
  if (terrain.filled_cells == std::ssize(terrain.heights)) {
    return Invalid("all %d cells are nodata; check the file, terrain.crop and terrain.nodata",
                   terrain.filled_cells);
  }
  // No ground on Earth is so far from the sea's level.
  if (description.encoding() != 0 && std::max(-terrain.min_m, terrain.max_m) > 12000) {
    return Invalid("its heights come to %.0f to %.0f m; try the other terrain.encoding",
                   terrain.min_m, terrain.max_m);
  }
  const bool is_island = description.has_procedural() &&
                         description.procedural().kind() <= v1::Procedural::KIND_ISLAND;
  if (description.has_sea_level_m() || is_island) terrain.sea_level_m = description.sea_level_m();
  const bool has_coast = terrain.sea_level_m && !description.has_procedural();
  if (has_coast) {
    // A picture may have no value that is exactly the sea's level.
    const bool has_steps = HasRange(description) && header.full_scale > 1;
    FillCoast(description, std::max(has_steps ? placement.step_m / 2 : 0, 1e-3),
              header.frame && !header.frame->system.empty(), terrain);
  } else {
    FillHoles(terrain.heights, terrain.columns, terrain.rows);
  }
  if (has_coast && terrain.filled_cells > 0 && terrain.min_m >= terrain.sea_level_m) {
    terrain.warnings.push_back(absl::StrFormat(
        "no ground is under the sea, and %d missing cells were filled as land; if they are sea, "
        "give a place in it as terrain.sea_from_m",
        terrain.filled_cells));
  } else if (3 * terrain.filled_cells > 2 * std::ssize(terrain.heights)) {
    terrain.warnings.push_back(absl::StrFormat(
        "%d%% of the terrain has no data, and was filled in; crop it, or if that is sea, give "
        "terrain.sea_level_m",
        100 * terrain.filled_cells / std::ssize(terrain.heights)));
  }
  return absl::OkStatus();
}

// `name` is for messages about the heightmap. It may be empty.
absl::StatusOr<Terrain> Build(const OpenedHeightmap& opened, const std::string& name,
                              const v1::Terrain& description, int64_t max_bytes) {
  Placement placement;
  absl::StatusOr<Terrain> terrain = [&]() -> absl::StatusOr<Terrain> {
    LW_RETURN_IF_ERROR(opened.status());
    LW_ASSIGN_OR_RETURN(placement, Place(description, (*opened)->header));
    LW_ASSIGN_OR_RETURN(Terrain read, ReadHeights(**opened, placement, description, max_bytes));
    LW_RETURN_IF_ERROR(FillGround(description, (*opened)->header, placement, read));
    return read;
  }();
  if (!terrain.ok()) return name.empty() ? terrain.status() : InFile(name, terrain.status());
  terrain->hash = Hash(*terrain);
  if (description.has_cover()) {
    LW_RETURN_IF_ERROR(AddCover(description.cover(), placement, (*opened)->header.frame,
                                max_bytes - terrain->bytes(), *terrain));
  }
  return terrain;
}

absl::StatusOr<Terrain> LoadGround(const v1::Terrain& description, int64_t max_bytes) {
  LW_RETURN_IF_ERROR(CheckDescription(description));
  if (description.has_procedural())
    return Build(OpenProcedural(description), "", description, max_bytes);
  LW_ASSIGN_OR_RETURN(std::vector<RasterFile> files, FilesOnDisk(description));
  return ReadTerrain(std::move(files), description, max_bytes);
}

}  // namespace

int64_t Terrain::bytes() const {
  return std::ssize(heights) * int64_t{sizeof(float)} + solids_bytes +
         (cover ? std::ssize(cover->samples) : 0);
}

float Terrain::SampleAt(int column, int row) const {
  const int64_t index = int64_t{row} * columns + column;
  return edits ? unedited->heights[index] + edits->RiseAt(column, row) : heights[index];
}

double Terrain::HeightAt(double x, double y) const {
  // Clamp gives its lower bound for NaN.
  const double u = Clamp((x - first_sample_m.x) / spacing_m.x, 0.0, columns - 1.0);
  const double v = Clamp((y - first_sample_m.y) / spacing_m.y, 0.0, rows - 1.0);
  const int west = static_cast<int>(u), east = std::min(west + 1, columns - 1);
  const int south = static_cast<int>(v), north = std::min(south + 1, rows - 1);
  const auto along = [&](int row) {
    const double height = SampleAt(west, row);
    return height + (SampleAt(east, row) - height) * (u - west);
  };
  const double near_m = along(south);
  return near_m + (along(north) - near_m) * (v - south);
}

double Terrain::FloorWithoutLakes(double x, double y) const {
  return std::max(HeightAt(x, y), sea_level_m.value_or(-INFINITY));
}

double Terrain::FloorAt(double x, double y) const {
  const double ground_m = HeightAt(x, y);
  const double floor_m = std::max(ground_m, sea_level_m.value_or(-INFINITY));
  return lakes.level_at ? std::max(floor_m, lakes.level_at(x, y, ground_m)) : floor_m;
}

StaticScene Terrain::scene() const {
  return {[this](double x_m, double y_m) { return HeightAt(x_m, y_m); }, solids, max_m};
}

StaticScene StaticSceneOf(const std::shared_ptr<const Terrain>& terrain) {
  return {[terrain](double x_m, double y_m) { return terrain->HeightAt(x_m, y_m); },
          terrain->solids, terrain->max_m};
}

absl::StatusOr<Terrain> ReadTerrain(std::vector<RasterFile> files, const v1::Terrain& description,
                                    int64_t max_bytes) {
  LW_RETURN_IF_ERROR(CheckDescription(description));
  const std::string name = NameOfRaster(files);
  return Build(Open(std::move(files), description, max_bytes), name, description, max_bytes);
}

absl::StatusOr<Terrain> LoadDepths(const v1::Terrain& description, int64_t max_bytes) {
  LW_RETURN_IF_ERROR(CheckDescription(description));
  LW_ASSIGN_OR_RETURN(std::vector<RasterFile> files, FilesOnDisk(description));
  absl::StatusOr<Terrain> depths = [&]() -> absl::StatusOr<Terrain> {
    LW_ASSIGN_OR_RETURN(const auto raster, Open(std::move(files), description, max_bytes));
    LW_ASSIGN_OR_RETURN(const Placement placement, Place(description, raster->header));
    // Depths of under a metre are usual.
    if (!HasRange(description)) raster->header.full_scale.reset();
    return ReadHeights(*raster, placement, description, max_bytes);
  }();
  if (!depths.ok()) return InFile(description.file(), depths.status());
  std::ranges::replace_if(depths->heights, [](float value) { return std::isnan(value); }, 0.0f);
  return depths;
}

absl::StatusOr<Terrain> LoadTerrain(const v1::Terrain& description, int64_t max_bytes) {
  LW_ASSIGN_OR_RETURN(Terrain terrain, LoadGround(description, max_bytes));
  LW_RETURN_IF_ERROR(AddSolids(description, max_bytes, terrain));
  return terrain;
}

}  // namespace leeward
