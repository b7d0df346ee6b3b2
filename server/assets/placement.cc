#include "server/assets/placement.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <utility>

#include <absl/strings/str_join.h>

#include "kernels/range.h"
#include "kernels/status.h"
#include "server/assets/raster_file.h"

namespace leeward {
namespace {

using Numbers = google::protobuf::RepeatedField<double>;

constexpr double kMinSpacingM = 1e-4;
constexpr double kMaxSpacingM = 1e6;
constexpr double kMaxPlaceM = 1e9;
constexpr int64_t kMaxSide = 1 << 24;

Vec2d ToPair(const Numbers& numbers) {
  return numbers.empty() ? Vec2d{} : Vec2d{numbers[0], numbers[numbers.size() - 1]};
}

// An empty list is unset.
absl::Status CheckPair(const char* key, const Numbers& numbers, int fewest, double low,
                       double high) {
  if (!numbers.empty() && (numbers.size() < fewest || numbers.size() > 2)) {
    return Invalid("terrain.%s is a list of %d; give %s", key, numbers.size(),
                   fewest == 1 ? "one number or two" : "two numbers, as [a, b]");
  }
  for (const double number : numbers)
    LW_RETURN_IF_ERROR(CheckRange(std::string("terrain.") + key, number, low, high));
  return absl::OkStatus();
}

absl::Status CheckVector(const char* key, const v1::Vec3& vector, double low, double high) {
  for (const double number : {vector.x(), vector.y(), vector.z()}) {
    LW_RETURN_IF_ERROR(CheckRange(std::string("terrain.") + key, number, low, high));
  }
  return absl::OkStatus();
}

absl::Status CheckUnused(const char* context,
                         std::initializer_list<std::pair<const char*, bool>> keys) {
  for (const auto& [key, is_set] : keys) {
    if (is_set) return Invalid("terrain.%s does not apply to %s; remove it", key, context);
  }
  return absl::OkStatus();
}

absl::Status CheckPreset(const v1::Terrain& terrain) {
  LW_RETURN_IF_ERROR(
      CheckUnused("an engine's preset", {{"procedural", terrain.has_procedural()},
                                         {"origin_m", !terrain.origin_m().empty()},
                                         {"spacing_m", !terrain.spacing_m().empty()},
                                         {"height_range_m", !terrain.height_range_m().empty()},
                                         {"height_unit", terrain.height_unit() != 0},
                                         {"first_row", terrain.first_row() != 0}}));
  if (terrain.has_unreal()) {
    const v1::Terrain::Unreal& unreal = terrain.unreal();
    LW_RETURN_IF_ERROR(CheckVector("unreal.location", unreal.location(), -kMaxPlaceM, kMaxPlaceM));
    return unreal.has_scale() ? CheckVector("unreal.scale", unreal.scale(), 0.01, 1e5)
                              : absl::OkStatus();
  }
  if (!terrain.unity().has_size()) {
    return Invalid("terrain.unity.size is missing; give [Terrain Width, Height, Length]");
  }
  LW_RETURN_IF_ERROR(CheckVector("unity.size", terrain.unity().size(), 0.01, kMaxHeightM));
  return CheckVector("unity.position", terrain.unity().position(), -kMaxPlaceM, kMaxPlaceM);
}

// Unreal has x east, y south and z up, in centimetres. The actor stands at the first sample, which
// is the north-west one, and a 16-bit value v is (v - 32768) / 128 units high before scaling.
Placement PlaceUnreal(const v1::Terrain::Unreal& unreal, const HeightmapHeader& header) {
  const v1::Vec3& at = unreal.location();
  Vec3d scale_m = {1, 1, 1};
  if (unreal.has_scale()) {
    scale_m = Vec3d{unreal.scale().x(), unreal.scale().y(), unreal.scale().z()} / 100;
  }
  return {.north_first = true,
          .step_m = 65535 / *header.full_scale * scale_m.z / 128,
          .base_m = at.z() / 100 - 256 * scale_m.z,
          .origin_m = {at.x() / 100, -at.y() / 100 - (header.rows - 1) * scale_m.y},
          .spacing_m = {scale_m.x, scale_m.y}};
}

// Unity has x east, y up and z north. The terrain stands at its south-west corner, which is the
// first sample unless flipped, and its full height is 2^bits, one more than the largest value.
Placement PlaceUnity(const v1::Terrain::Unity& unity, const HeightmapHeader& header) {
  return {
      .north_first = unity.flip_vertically(),
      .step_m = unity.size().y() / (header.full_scale == 1 ? 1 : *header.full_scale + 1),
      .base_m = unity.position().y(),
      .origin_m = {unity.position().x(), unity.position().z()},
      .spacing_m = {unity.size().x() / (header.columns - 1), unity.size().z() / (header.rows - 1)}};
}

absl::StatusOr<Placement> PlacePreset(const v1::Terrain& terrain, const HeightmapHeader& header) {
  if (!header.full_scale) {
    return Invalid(
        "an engine's preset needs unsigned values of up to 16 bits, or floats from 0 to 1; export "
        "PNG, EXR or RAW, or remove the preset");
  }
  return terrain.has_unreal() ? PlaceUnreal(terrain.unreal(), header)
                              : PlaceUnity(terrain.unity(), header);
}

absl::StatusOr<Placement> PlaceByKeys(const v1::Terrain& terrain, const HeightmapHeader& header) {
  const bool has_spacing = !terrain.spacing_m().empty() && !terrain.has_procedural();
  const bool has_range = !terrain.height_range_m().empty();
  std::vector<const char*> missing;
  if (!has_spacing && !header.spacing_m) missing.push_back("spacing_m");
  if (!has_range && !header.unit_m) missing.push_back("height_range_m: [lowest, highest]");
  if (!missing.empty()) {
    return Invalid(
        "the file does not say its scale; under terrain, give %s, or else the unreal or "
        "unity preset%s",
        absl::StrJoin(missing, " and "),
        header.has_colours && !header.unit_m ? ". If its colours encode heights, give encoding: "
                                               "terrain_rgb or terrarium in place of "
                                               "height_range_m"
                                             : "");
  }
  Placement placement{.north_first = terrain.first_row() == 0
                                         ? header.north_first
                                         : terrain.first_row() == v1::Terrain::FIRST_ROW_NORTH,
                      .origin_m = ToPair(terrain.origin_m()),
                      .spacing_m = has_spacing ? ToPair(terrain.spacing_m()) : *header.spacing_m};
  if (has_range) {
    LW_RETURN_IF_ERROR(
        CheckUnused("a file that holds heights", {{"height_range_m", !header.full_scale}}));
    placement.base_m = terrain.height_range_m(0);
    placement.step_m = (terrain.height_range_m(1) - placement.base_m) / *header.full_scale;
  } else {
    const double units_m[] = {*header.unit_m, 1, kFootM, kUsSurveyFootM};
    placement.base_m = header.offset * units_m[terrain.height_unit()];
    placement.step_m = header.scale * units_m[terrain.height_unit()];
  }
  return placement;
}

// Samples along one axis, from the west or the south.
struct Span {
  int64_t first = 0;
  int64_t count = 0;
};

// A terrain of vertices has `extra` = 1 more samples than intervals, and one of cells has none.
absl::StatusOr<Span> CropAxis(char axis, double offset_m, double size_m, double spacing_m,
                              int64_t samples, int extra) {
  constexpr double kRounding = 1e-6;
  const double intervals = samples - extra;
  const double first = std::floor(offset_m / spacing_m + kRounding);
  const double end = (offset_m + size_m) / spacing_m;
  const double count = std::min(std::ceil(end - kRounding), intervals) - first + extra;
  // Half a sample's grace lets a rounded size reach the far edge.
  if (end > intervals + 0.5) {
    return Invalid("terrain.crop ends at %c = %g m, and the terrain at %g m; make the crop smaller",
                   axis, offset_m + size_m, intervals * spacing_m);
  }
  if (count < 2) {
    return Invalid(
        "terrain.crop keeps fewer than 2 samples along %c, where they are %g m apart; "
        "make the crop larger",
        axis, spacing_m);
  }
  return Span{static_cast<int64_t>(first), static_cast<int64_t>(count)};
}

}  // namespace

absl::Status CheckDescription(const v1::Terrain& terrain) {
  if (!terrain.files().empty() && terrain.source_case() != v1::Terrain::SOURCE_NOT_SET)
    return Invalid("terrain has a list of files, and also file or procedural; keep one of them");
  if (terrain.files_size() > kMostRasterFiles) {
    return Invalid("terrain.file lists %d files, and the limit is %d; join them with gdalwarp",
                   terrain.files_size(), kMostRasterFiles);
  }
  LW_RETURN_IF_ERROR(
      CheckRange("terrain.encoding", terrain.encoding(), 0, v1::Terrain::Encoding_MAX));
  if (terrain.encoding() != 0) {
    LW_RETURN_IF_ERROR(
        CheckUnused("an encoding", {{"height_range_m", !terrain.height_range_m().empty()},
                                    {"procedural", terrain.has_procedural()},
                                    {"unreal", terrain.has_unreal()},
                                    {"unity", terrain.has_unity()}}));
  }
  if (terrain.file().empty() && terrain.files().empty() && !terrain.has_procedural()) {
    return Invalid(
        "the world has no terrain; under terrain, give 'file: PATH' or 'procedural: {}'");
  }
  LW_RETURN_IF_ERROR(CheckPair("origin_m", terrain.origin_m(), 2, -kMaxPlaceM, kMaxPlaceM));
  LW_RETURN_IF_ERROR(CheckPair("spacing_m", terrain.spacing_m(), 1, kMinSpacingM, kMaxSpacingM));
  LW_RETURN_IF_ERROR(
      CheckPair("height_range_m", terrain.height_range_m(), 2, -kMaxHeightM, kMaxHeightM));
  LW_RETURN_IF_ERROR(CheckPair("crop.offset_m", terrain.crop().offset_m(), 2, 0, kMaxPlaceM));
  LW_RETURN_IF_ERROR(
      CheckPair("crop.size_m", terrain.crop().size_m(), 1, kMinSpacingM, kMaxPlaceM));
  LW_RETURN_IF_ERROR(
      CheckRange("terrain.sea_level_m", terrain.sea_level_m(), -kMaxHeightM, kMaxHeightM));
  LW_RETURN_IF_ERROR(
      CheckRange("terrain.first_row", terrain.first_row(), 0, v1::Terrain::FirstRow_MAX));
  LW_RETURN_IF_ERROR(
      CheckRange("terrain.height_unit", terrain.height_unit(), 0, v1::Terrain::HeightUnit_MAX));
  if (!std::isfinite(terrain.nodata())) {
    return Invalid("terrain.nodata is %g, which always counts as missing; remove it",
                   terrain.nodata());
  }
  if (terrain.has_crop() && terrain.crop().size_m().empty()) {
    return Invalid("terrain.crop.size_m is missing; give it as [x, y]");
  }
  if (!terrain.height_range_m().empty()) {
    const auto [low, high] = ToPair(terrain.height_range_m());
    if (low > high) {
      return Invalid("terrain.height_range_m is [%g, %g]; put the lower height first", low, high);
    }
    LW_RETURN_IF_ERROR(
        CheckUnused("a height_range_m", {{"height_unit", terrain.height_unit() != 0}}));
  }
  if (terrain.preset_case() != v1::Terrain::PRESET_NOT_SET) return CheckPreset(terrain);
  if (!terrain.has_procedural()) return absl::OkStatus();
  return CheckUnused("a procedural terrain", {{"height_range_m", !terrain.height_range_m().empty()},
                                              {"height_unit", terrain.height_unit() != 0},
                                              {"first_row", terrain.first_row() != 0},
                                              {"nodata", terrain.has_nodata()},
                                              {"raw", terrain.has_raw()}});
}

absl::StatusOr<Placement> Place(const v1::Terrain& terrain, const HeightmapHeader& header) {
  if (std::min(header.columns, header.rows) < 2 ||
      std::max(header.columns, header.rows) > kMaxSide) {
    return Invalid("there are %d x %d samples; use a heightmap with 2 to %d along each side",
                   header.columns, header.rows, kMaxSide);
  }
  const bool is_preset = terrain.preset_case() != v1::Terrain::PRESET_NOT_SET;
  LW_ASSIGN_OR_RETURN(Placement placement,
                      is_preset ? PlacePreset(terrain, header) : PlaceByKeys(terrain, header));
  const Vec2d spacing = placement.spacing_m;
  for (const double step : {spacing.x, spacing.y}) {
    if (step >= kMinSpacingM && step <= kMaxSpacingM) continue;
    return Invalid(
        "the samples are %g m apart, and the limits are %g and %g m; give "
        "terrain.spacing_m",
        step, kMinSpacingM, kMaxSpacingM);
  }

  const int extra = header.cell_centred && !is_preset ? 0 : 1;
  Span x{0, header.columns}, y{0, header.rows};
  if (terrain.has_crop()) {
    const Vec2d offset = ToPair(terrain.crop().offset_m()), size = ToPair(terrain.crop().size_m());
    LW_ASSIGN_OR_RETURN(x, CropAxis('x', offset.x, size.x, spacing.x, header.columns, extra));
    LW_ASSIGN_OR_RETURN(y, CropAxis('y', offset.y, size.y, spacing.y, header.rows, extra));
  }
  Vec2d& origin = placement.origin_m;
  // What a crop keeps of an engine's terrain stays where the game has it.
  if (is_preset) origin = {origin.x + x.first * spacing.x, origin.y + y.first * spacing.y};
  const double inset = extra == 0 ? 0.5 : 0;
  placement.first_sample_m = {origin.x + inset * spacing.x, origin.y + inset * spacing.y};
  placement.size_m = {(x.count - extra) * spacing.x, (y.count - extra) * spacing.y};
  placement.whole_origin_m = {origin.x - x.first * spacing.x, origin.y - y.first * spacing.y};
  placement.whole_size_m = {(header.columns - extra) * spacing.x,
                            (header.rows - extra) * spacing.y};
  placement.window = {x.first, placement.north_first ? header.rows - y.first - y.count : y.first,
                      x.count, y.count};
  return placement;
}

}  // namespace leeward
