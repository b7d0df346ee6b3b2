#include "server/assets/terrain.h"

#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>

#include <absl/strings/ascii.h>

#include "input/reading.h"
#include "kernels/status.h"
#include "server/assets/heightmap.h"
#include "server/assets/nodata.h"
#include "server/assets/placement.h"
#include "server/assets/solid_list.h"
#include "server/assets/terrain_edits.h"

namespace leeward {
namespace {

constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();
// The height, and what FillHoles may need.
constexpr double kBytesPerSample = 10;
constexpr int64_t kMaxSamples = std::numeric_limits<int32_t>::max();

OpenedHeightmap OpenByExtension(std::istream& stream, const v1::Terrain& description,
                                int64_t max_bytes) {
  const std::string extension =
      absl::AsciiStrToLower(std::filesystem::path(description.file()).extension().string());
  if (StreamSize(stream) == 0) return Invalid("the file is empty; copy or export it again");
  if (extension == ".r16" || extension == ".raw") return OpenRaw(stream, description);
  if (description.has_raw()) {
    return Invalid("terrain.raw applies only to .r16 and .raw files; remove it");
  }
  if (extension == ".tif" || extension == ".tiff") return OpenGeoTiff(stream, max_bytes);
  if (extension == ".asc" || extension == ".txt") return OpenAsciiGrid(stream, max_bytes);
  if (extension == ".hgt") return OpenSrtm(stream, description);
  if (extension == ".png") return OpenPng(stream);
  return Invalid(
      "the extension %s is not that of a heightmap; use .tif, .asc, .hgt, .png, .r16 or "
      ".raw",
      Quoted(extension));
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

// Makes NaN of every stored value that is not ground, and warns of those that may not be.
void MarkMissing(const v1::Terrain& description, const HeightmapHeader& header,
                 const Placement& placement, Terrain& terrain) {
  const float declared = header.nodata.value_or(kMissing);
  const float described = description.has_nodata() ? description.nodata() : kMissing;
  int64_t impossible = 0;
  for (float& value : terrain.heights) {
    if (value == declared || value == described || !std::isfinite(value)) {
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
  const bool are_heights = header.unit_m && description.height_range_m().empty() &&
                           description.preset_case() == v1::Terrain::PRESET_NOT_SET;
  if (const auto fill = FindUndeclaredFill(terrain.heights, placement.step_m, are_heights)) {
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

absl::StatusOr<Terrain> Build(const OpenedHeightmap& opened, const v1::Terrain& description,
                              int64_t max_bytes, bool missing_is_zero = false) {
  LW_RETURN_IF_ERROR(opened.status());
  Heightmap& heightmap = **opened;
  LW_ASSIGN_OR_RETURN(const Placement placement, Place(description, heightmap.header));
  const int64_t samples = placement.window.columns * placement.window.rows;
  LW_RETURN_IF_ERROR(CheckMemory(samples * kBytesPerSample + heightmap.header.scratch_bytes,
                                 max_bytes, "give terrain.crop, use a coarser terrain"));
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
                  .spacing_m = placement.spacing_m};
  LW_RETURN_IF_ERROR(heightmap.Read(placement.window, terrain.heights));
  terrain.warnings = Warnings(description, heightmap.header);
  if (placement.north_first) FlipRows(terrain);
  MarkMissing(description, heightmap.header, placement, terrain);
  Measure(placement, terrain);
  if (missing_is_zero) {
    std::ranges::replace_if(terrain.heights, [](float value) { return std::isnan(value); }, 0.0f);
    return terrain;
  }
  if (terrain.filled_cells == samples) {
    return Invalid("all %d cells are nodata; check the file, terrain.crop and terrain.nodata",
                   samples);
  }
  FillHoles(terrain.heights, terrain.columns, terrain.rows);
  terrain.hash = Hash(terrain);
  const bool is_island = description.has_procedural() &&
                         description.procedural().kind() <= v1::Procedural::KIND_ISLAND;
  if (description.has_sea_level_m() || is_island) terrain.sea_level_m = description.sea_level_m();
  return terrain;
}

absl::StatusOr<Terrain> LoadGround(const v1::Terrain& description, int64_t max_bytes) {
  LW_RETURN_IF_ERROR(CheckDescription(description));
  if (description.has_procedural())
    return Build(OpenProcedural(description), description, max_bytes);
  LW_ASSIGN_OR_RETURN(std::ifstream stream, OpenFile(description.file()));
  return ReadTerrain(stream, description, max_bytes);
}

}  // namespace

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

absl::StatusOr<Terrain> ReadTerrain(std::istream& stream, const v1::Terrain& description,
                                    int64_t max_bytes) {
  LW_RETURN_IF_ERROR(CheckDescription(description));
  absl::StatusOr<Terrain> terrain =
      Build(OpenByExtension(stream, description, max_bytes), description, max_bytes);
  if (!terrain.ok()) return InFile(description.file(), terrain.status());
  return terrain;
}

absl::StatusOr<Terrain> LoadDepths(const v1::Terrain& description, int64_t max_bytes) {
  LW_RETURN_IF_ERROR(CheckDescription(description));
  LW_ASSIGN_OR_RETURN(std::ifstream stream, OpenFile(description.file()));
  absl::StatusOr<Terrain> depths =
      Build(OpenByExtension(stream, description, max_bytes), description, max_bytes, true);
  if (!depths.ok()) return InFile(description.file(), depths.status());
  return depths;
}

absl::StatusOr<Terrain> LoadTerrain(const v1::Terrain& description, int64_t max_bytes) {
  LW_ASSIGN_OR_RETURN(Terrain terrain, LoadGround(description, max_bytes));
  LW_RETURN_IF_ERROR(AddSolids(description, max_bytes, terrain));
  return terrain;
}

}  // namespace leeward
