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

// Of a map that is put on the terrain's grid.
constexpr double kMostCoverSide = 8192;
constexpr uint8_t kNoClass = 255;

// A raster's values over a rectangle of the world.
struct PlacedValues {
  LandCover grid;  // With no samples.
  bool north_first = true;
  std::vector<float> values;  // In the file's order.

  std::span<const float> RowFromSouth(int64_t y) const {
    return std::span(values).subspan((north_first ? grid.rows - 1 - y : y) * grid.columns,
                                     grid.columns);
  }
};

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
    LW_ASSIGN_OR_RETURN(const PlacedValues read,
                        Read({description_.file().begin(), description_.file().end()},
                             {.max_bytes = max_bytes_, .pixels = Pixels::kClasses}));
    LandCover cover = read.grid;
    cover.samples.resize(read.values.size());
    const auto unmapped = static_cast<uint8_t>(classes.size() - 1);
    uint8_t* sample = cover.samples.data();
    for (int y = 0; y < cover.rows; ++y) {
      for (const float value : read.RowFromSouth(y)) {
        const int whole = value >= 0 && value < 65536 ? static_cast<int>(value) : 0;
        *sample = static_cast<float>(whole) == value ? by_value[whole]
                  : std::isnan(value)                ? unmapped
                                                     : kNoClass;
        if (*sample++ != kNoClass) continue;
        return Invalid(
            "%s holds %g, which is no class of WorldCover; add {value: %g, ...} to "
            "terrain.cover.classes, or if it was blurred, resample it by nearest neighbour",
            description_.file(0), value, value);
      }
    }
    return cover;
  }

  absl::StatusOr<LandCover> FromWeights(uint8_t unmapped) {
    LandCover cover;
    std::vector<float> heaviest;
    for (int index = 0; index < description_.classes_size(); ++index) {
      const v1::Cover::Class& own = description_.classes(index);
      LW_ASSIGN_OR_RETURN(const PlacedValues read,
                          Read({own.weight_file()}, {.max_bytes = max_bytes_ / 2,
                                                     .pixels = Pixels::kChannel,
                                                     .channel = static_cast<int>(own.channel())}));
      if (index == 0) {
        cover = read.grid;
        cover.samples.assign(read.values.size(), unmapped);
        heaviest.resize(read.values.size());
      }
      if (read.grid.columns != cover.columns || read.grid.rows != cover.rows) {
        return Invalid(
            "%s has %d x %d samples, and the first weight_file %d x %d; export them alike",
            own.weight_file(), read.grid.columns, read.grid.rows, cover.columns, cover.rows);
      }
      size_t at = 0;
      for (int y = 0; y < cover.rows; ++y) {
        for (const float weight : read.RowFromSouth(y)) {
          if (weight / full_weight_ > heaviest[at]) {
            heaviest[at] = weight / full_weight_;
            cover.samples[at] = static_cast<uint8_t>(index);
          }
          ++at;
        }
      }
    }
    // Where the listed layers are faint, another is painted.
    constexpr float kFaint = 0.25f;
    for (size_t at = 0; at < heaviest.size(); ++at) {
      if (heaviest[at] < kFaint) cover.samples[at] = unmapped;
    }
    return cover;
  }

 private:
  absl::StatusOr<PlacedValues> Read(const std::vector<std::string>& paths, RasterRequest request) {
    LW_ASSIGN_OR_RETURN(const std::vector<RasterFile> files, RastersOnDisk(paths));
    absl::StatusOr<PlacedValues> read = Place(files, std::move(request));
    if (!read.ok()) return InFile(NameOfRaster(files), read.status());
    return read;
  }

  absl::StatusOr<PlacedValues> Place(const std::vector<RasterFile>& files, RasterRequest request) {
    v1::Terrain layout;
    // Engines export the weights of a layer with 8 bits.
    if (ExtensionOf(files[0].path) == ".raw") layout.mutable_raw()->set_bits(8);
    LW_ASSIGN_OR_RETURN(auto raster, OpenRaster(files, request, layout));
    PlacedValues read{{.origin_m = placement_.whole_origin_m}};
    Vec2d size_m = placement_.whole_size_m;
    const std::optional<MapFrame> own = raster->header.frame;
    if (own && frame_ && own->system.empty() == frame_->system.empty()) {
      request.onto = OverTerrain(*frame_, raster->header.spacing_m.value_or(terrain_.spacing_m));
      LW_ASSIGN_OR_RETURN(raster, OpenRaster(files, request, layout));
      read = {{.origin_m = terrain_.origin_m}, false};
      size_m = terrain_.size_m;
    } else {
      read.north_first = description_.first_row() == 0
                             ? raster->header.north_first
                             : description_.first_row() == v1::Terrain::FIRST_ROW_NORTH;
      WarnIfStretched(raster->header);
    }
    const HeightmapHeader& header = raster->header;
    const auto columns = static_cast<double>(header.columns),
               rows = static_cast<double>(header.rows);
    LW_RETURN_IF_ERROR(CheckMemory(5 * columns * rows + header.scratch_bytes, request.max_bytes,
                                   "use a coarser terrain.cover"));
    read.grid.columns = static_cast<int>(header.columns);
    read.grid.rows = static_cast<int>(header.rows);
    read.grid.spacing_m = {size_m.x / columns, size_m.y / rows};
    read.values.resize(header.columns * header.rows);
    full_weight_ = static_cast<float>(header.full_scale.value_or(1));
    LW_RETURN_IF_ERROR(raster->Read({0, 0, header.columns, header.rows}, read.values));
    if (!request.onto) return read;
    const auto missing =
        std::ranges::count_if(read.values, [](float value) { return std::isnan(value); });
    if (missing == std::ssize(read.values))
      return Invalid("it lies nowhere on the terrain; check that it is of the same place");
    if (2 * missing > std::ssize(read.values) && request.pixels == Pixels::kClasses) {
      terrain_.warnings.push_back(
          absl::StrFormat("terrain.cover has no data for %.0f%% of the terrain; check its place, "
                          "or list more tiles",
                          100 * static_cast<double>(missing) / (columns * rows)));
    }
    return read;
  }

  // The terrain's rectangle on its map, in cells of about that size, from the south-west.
  MapFrame OverTerrain(const MapFrame& map, const Vec2d& cell_m) const {
    const auto count = [](double length_m, double step_m) {
      return std::llround(Clamp(length_m / step_m, 1.0, kMostCoverSide));
    };
    MapFrame over{
        map.system, {}, count(terrain_.size_m.x, cell_m.x), count(terrain_.size_m.y, cell_m.y)};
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
  float full_weight_ = 1;  // In the last file that was read.
};

// Keeps the classes that occur, so that the others cost nothing and change no hash.
void KeepUsed(std::span<const NamedClass> classes, LandCover& cover, Terrain& terrain) {
  std::array<int64_t, 256> counts{};
  // In runs, since a single counter would wait for itself.
  for (auto run = cover.samples.begin(); run != cover.samples.end();) {
    const auto end = std::find_if(run, cover.samples.end(), [&](uint8_t s) { return s != *run; });
    counts[*run] += end - run;
    run = end;
  }
  std::array<uint8_t, 256> numbers{};
  for (size_t i = 0; i < classes.size(); ++i) {
    if (counts[i] == 0) continue;
    numbers[i] = static_cast<uint8_t>(cover.classes.size());
    cover.classes.push_back(classes[i].properties);
    terrain.cover_shares.emplace_back(
        classes[i].name,
        static_cast<double>(counts[i]) / static_cast<double>(cover.samples.size()));
  }
  for (uint8_t& sample : cover.samples) sample = numbers[sample];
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
  KeepUsed(classes, cover, terrain);
  terrain.cover_digest = DigestOf(cover);
  const XXH128_hash_t hash =
      XXH3_128bits_withSeed(terrain.hash.data(), terrain.hash.size(), terrain.cover_digest);
  terrain.hash = absl::StrFormat("%016x%016x", hash.high64, hash.low64);
  terrain.cover = std::make_shared<const LandCover>(std::move(cover));
  return absl::OkStatus();
}

}  // namespace leeward
