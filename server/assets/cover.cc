#include "server/assets/cover.h"

#include <xxhash.h>

#include <algorithm>
#include <cmath>

#include "input/reading.h"
#include "kernels/range.h"
#include "kernels/status.h"
#include "server/assets/cover_classes.h"
#include "server/assets/raster_file.h"

namespace leeward {
namespace {

using Pixels = RasterRequest::Pixels;

// A map is put on the terrain's grid at no more than this many samples a side, or this many to each
// of the terrain's if that is more.
constexpr double kUsualCoverSide = 2048, kCoverPerSample = 3;
constexpr uint8_t kNoClass = 255;

// A raster over a rectangle of the world.
struct PlacedRaster {
  std::string name;
  std::unique_ptr<Heightmap> raster;
  LandCover grid;  // With no samples.
  bool north_first = true;
  bool by_coordinates = false;

  // Calls `take` with the index in `grid` of each row's first value.
  template <class Take>
  absl::Status Scan(const Take& take) const {
    const absl::Status status = raster->Scan([&](int64_t row, std::span<const float> values) {
      take((north_first ? grid.rows - 1 - row : row) * grid.columns, values);
    });
    return status.ok() ? status : InFile(name, status);
  }
};

// Calls `use(start, count, value)` for each stretch of equal values. A cover has long ones.
template <class T, class Use>
void ForEachRun(std::span<const T> values, const Use& use) {
  for (int64_t start = 0, end = 1; start < std::ssize(values); start = end++) {
    while (end < std::ssize(values) && values[end] == values[start]) ++end;
    use(start, end - start, values[start]);
  }
}

class CoverReader {
 public:
  CoverReader(const v1::Cover& description, const Placement& placement,
              const std::optional<MapFrame>& frame, int64_t max_bytes, Terrain& terrain)
      : description_(description),
        placement_(placement),
        frame_(frame),
        max_bytes_(max_bytes),
        terrain_(terrain) {}

  absl::StatusOr<LandCover> FromClasses(std::span<const NamedClass> classes) {
    std::vector<uint8_t> by_value(1 << 16, kNoClass);
    for (size_t i = 0; i < classes.size(); ++i) {
      if (const auto value = classes[i].value) by_value[*value] = static_cast<uint8_t>(i);
    }
    LW_ASSIGN_OR_RETURN(const PlacedRaster placed,
                        Open({description_.file().begin(), description_.file().end()},
                             {.max_bytes = max_bytes_, .pixels = Pixels::kClasses}));
    LandCover cover = placed.grid;
    cover.samples.resize(int64_t{cover.columns} * cover.rows);
    const auto unmapped = static_cast<uint8_t>(classes.size() - 1);
    std::optional<float> unknown;
    int64_t missing = 0;
    LW_RETURN_IF_ERROR(placed.Scan([&](int64_t first, std::span<const float> values) {
      ForEachRun(values, [&](int64_t start, int64_t count, float value) {
        const int whole = value >= 0 && value < 65536 ? static_cast<int>(value) : 0;
        const uint8_t own = std::isnan(value)                    ? unmapped
                            : static_cast<float>(whole) == value ? by_value[whole]
                                                                 : kNoClass;
        if (own == kNoClass && !unknown) unknown = value;
        missing += std::isnan(value) ? count : 0;
        std::fill_n(&cover.samples[first + start], count, own);
        counts_[own] += count;
      });
    }));
    if (unknown) {
      return Invalid(
          "%s holds %g, which is no class of WorldCover; add {value: %g, ...} to "
          "terrain.cover.classes, or if it was blurred, resample it by nearest neighbour",
          placed.name, *unknown, *unknown);
    }
    const double share = static_cast<double>(missing) / static_cast<double>(cover.samples.size());
    if (placed.by_coordinates && share == 1)
      return Invalid("%s lies nowhere on the terrain; check that it is of the same place",
                     placed.name);
    if (placed.by_coordinates && share > 0.1) {
      terrain_.warnings.push_back(
          absl::StrFormat("terrain.cover has no data for %.0f%% of the terrain; check its place, "
                          "or list more tiles",
                          100 * share));
    }
    return cover;
  }

  absl::StatusOr<LandCover> FromWeights(uint8_t unmapped) {
    // In 255ths. Where the listed layers are fainter, another is painted.
    constexpr uint8_t kFaint = 63;
    LandCover cover;
    std::vector<uint8_t> heaviest;
    for (int index = 0; index < description_.classes_size(); ++index) {
      const v1::Cover::Class& own = description_.classes(index);
      LW_ASSIGN_OR_RETURN(const PlacedRaster placed,
                          Open({own.weight_file()}, {.max_bytes = max_bytes_ * 5 / 6,
                                                     .pixels = Pixels::kChannel,
                                                     .channel = static_cast<int>(own.channel())}));
      if (index == 0) {
        cover = placed.grid;
        cover.samples.assign(int64_t{cover.columns} * cover.rows, unmapped);
        heaviest.assign(cover.samples.size(), kFaint);
      }
      if (placed.grid.columns != cover.columns || placed.grid.rows != cover.rows) {
        return Invalid(
            "%s has %d x %d samples, and the first weight_file %d x %d; export them alike",
            placed.name, placed.grid.columns, placed.grid.rows, cover.columns, cover.rows);
      }
      const auto scale = static_cast<float>(255 / placed.raster->header.full_scale.value_or(1));
      LW_RETURN_IF_ERROR(placed.Scan([&](int64_t at, std::span<const float> weights) {
        for (const float value : weights) {
          if (const auto weight = static_cast<uint8_t>(Clamp(value * scale, 0.0f, 255.0f));
              weight > heaviest[at]) {
            heaviest[at] = weight;
            cover.samples[at] = static_cast<uint8_t>(index);
          }
          ++at;
        }
      }));
    }
    ForEachRun(std::span<const uint8_t>(cover.samples),
               [&](int64_t, int64_t count, uint8_t own) { counts_[own] += count; });
    if (counts_[unmapped] == std::ssize(cover.samples))
      return Invalid(
          "no weight_file of terrain.cover reaches a quarter of its format's range; scale them up");
    return cover;
  }

  // Of the samples of each class.
  std::span<const int64_t> counts() const { return counts_; }

 private:
  absl::StatusOr<PlacedRaster> Open(const std::vector<std::string>& paths, RasterRequest request) {
    LW_ASSIGN_OR_RETURN(const std::vector<RasterFile> files, RastersOnDisk(paths));
    PlacedRaster placed{.name = NameOfRaster(files)};
    const absl::Status status = Place(files, std::move(request), placed);
    if (!status.ok()) return InFile(placed.name, status);
    return placed;
  }

  absl::Status Place(const std::vector<RasterFile>& files, RasterRequest request,
                     PlacedRaster& placed) {
    v1::Terrain layout;
    // Engines export the weights of a layer with 8 bits.
    if (ExtensionOf(files[0].path) == ".raw") layout.mutable_raw()->set_bits(8);
    LW_ASSIGN_OR_RETURN(placed.raster, OpenRaster(files, request, layout));
    const HeightmapHeader own = placed.raster->header;
    placed.by_coordinates =
        own.frame && frame_ && own.frame->system.empty() == frame_->system.empty();
    if (placed.by_coordinates) {
      request.onto = OverTerrain(*frame_, own.spacing_m.value_or(terrain_.spacing_m));
      LW_ASSIGN_OR_RETURN(placed.raster, OpenRaster(files, request, layout));
      placed.north_first = false;
    } else {
      placed.north_first = description_.first_row() == 0
                               ? own.north_first
                               : description_.first_row() == v1::Terrain::FIRST_ROW_NORTH;
      WarnIfStretched(own);
    }
    const HeightmapHeader& header = placed.raster->header;
    const auto columns = static_cast<double>(header.columns),
               rows = static_cast<double>(header.rows);
    LW_RETURN_IF_ERROR(CheckMemory(5 * columns * rows + header.scratch_bytes, request.max_bytes,
                                   "use a coarser terrain.cover"));
    const Vec2d size_m = placed.by_coordinates ? terrain_.size_m : placement_.whole_size_m;
    placed.grid = {
        .origin_m = placed.by_coordinates ? terrain_.origin_m : placement_.whole_origin_m,
        .spacing_m = {size_m.x / columns, size_m.y / rows},
        .columns = static_cast<int>(header.columns),
        .rows = static_cast<int>(header.rows)};
    return absl::OkStatus();
  }

  // The terrain's rectangle on its map, in cells of about that size, from the south-west.
  MapFrame OverTerrain(const MapFrame& map, const Vec2d& cell_m) const {
    const auto count = [](double length_m, double step_m, int samples) {
      return std::llround(
          Clamp(length_m / step_m, 1.0, std::max(kUsualCoverSide, kCoverPerSample * samples)));
    };
    MapFrame over{map.system,
                  {},
                  count(terrain_.size_m.x, cell_m.x, terrain_.columns),
                  count(terrain_.size_m.y, cell_m.y, terrain_.rows)};
    const Vec2d &step_m = terrain_.spacing_m, &first_m = terrain_.first_sample_m;
    const Window& kept = placement_.window;
    const double north = placement_.north_first ? -1 : 1;
    // In the map's pixels: the corner, and a cell's sides.
    const double column = static_cast<double>(kept.column) + 0.5 +
                          (terrain_.origin_m.x - first_m.x) / step_m.x,
                 row =
                     static_cast<double>(kept.row + (placement_.north_first ? kept.rows - 1 : 0)) +
                     0.5 + north * (terrain_.origin_m.y - first_m.y) / step_m.y;
    const double across = terrain_.size_m.x / step_m.x / static_cast<double>(over.columns),
                 up = north * terrain_.size_m.y / step_m.y / static_cast<double>(over.rows);
    const auto& t = map.transform;
    over.transform = {t[0] + column * t[1] + row * t[2], across * t[1], up * t[2],
                      t[3] + column * t[4] + row * t[5], across * t[4], up * t[5]};
    return over;
  }

  void WarnIfStretched(const HeightmapHeader& header) {
    const Vec2d step = header.spacing_m.value_or(Vec2d{1, 1}), whole_m = placement_.whole_size_m;
    const double across = step.x * static_cast<double>(header.columns) / whole_m.x,
                 up = step.y * static_cast<double>(header.rows) / whole_m.y;
    if (std::abs(across / up - 1) < 0.1 && (!header.spacing_m || std::abs(across - 1) < 0.1))
      return;
    const std::string warning =
        "terrain.cover has another size or shape than the terrain, and was stretched over it; to "
        "place it by its coordinates, both must be maps";
    if (std::ranges::count(terrain_.warnings, warning) == 0) terrain_.warnings.push_back(warning);
  }

  const v1::Cover& description_;
  const Placement& placement_;
  const std::optional<MapFrame>& frame_;
  int64_t max_bytes_;
  Terrain& terrain_;
  std::array<int64_t, 256> counts_{};
};

// A class that does not occur is made like one that does, so that it raises no ceiling and takes
// no grade of roughness.
void SetClasses(std::span<const NamedClass> classes, std::span<const int64_t> counts,
                LandCover& cover, Terrain& terrain) {
  for (size_t i = 0; i < classes.size(); ++i) {
    cover.classes.push_back(classes[counts[i] > 0 ? i : cover.samples[0]].properties);
    if (counts[i] == 0) continue;
    terrain.cover_shares.emplace_back(
        classes[i].name,
        static_cast<double>(counts[i]) / static_cast<double>(cover.samples.size()));
  }
}

uint64_t DigestOf(const LandCover& cover) {
  std::vector<double> numbers = {cover.origin_m.x, cover.origin_m.y, cover.spacing_m.x,
                                 cover.spacing_m.y, 1.0 * cover.columns};
  for (const CoverClass& own : cover.classes) {
    numbers.insert(numbers.end(), {own.roughness_m.value_or(-1), own.canopy_m, own.drag_per_m,
                                   own.manning.value_or(-1)});
  }
  return XXH3_64bits_withSeed(cover.samples.data(), cover.samples.size(),
                              XXH3_64bits(numbers.data(), numbers.size() * sizeof(double)));
}

}  // namespace

absl::Status AddCover(const v1::Cover& description, const Placement& placement,
                      const std::optional<MapFrame>& frame, int64_t max_bytes, Terrain& terrain) {
  LW_RETURN_IF_ERROR(
      CheckRange("terrain.cover.first_row", description.first_row(), 0, v1::Terrain::FirstRow_MAX));
  LW_RETURN_IF_ERROR(
      CheckRange("the count of terrain.cover.file", description.file_size(), 0, kMostRasterFiles));
  LW_ASSIGN_OR_RETURN(const std::vector<NamedClass> classes, ReadCoverClasses(description));
  CoverReader reader(description, placement, frame, max_bytes, terrain);
  LW_ASSIGN_OR_RETURN(LandCover cover,
                      description.file().empty()
                          ? reader.FromWeights(static_cast<uint8_t>(classes.size() - 1))
                          : reader.FromClasses(classes));
  SetClasses(classes, reader.counts(), cover, terrain);
  terrain.cover_digest = DigestOf(cover);
  const XXH128_hash_t hash =
      XXH3_128bits_withSeed(terrain.hash.data(), terrain.hash.size(), terrain.cover_digest);
  terrain.hash = absl::StrFormat("%016x%016x", hash.high64, hash.low64);
  terrain.cover = std::make_shared<const LandCover>(std::move(cover));
  return absl::OkStatus();
}

}  // namespace leeward
