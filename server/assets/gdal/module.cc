// One or more files as a single grid in true metres. Samples that already lie on it are copied.
#include "server/assets/gdal/module.h"

#include <gdalwarper.h>

#include <cmath>
#include <deque>
#include <filesystem>

#include "kernels/status.h"
#include "server/assets/gdal/source.h"

namespace leeward::gdal {
namespace {

// Of the squares that are warped at once.
constexpr int64_t kSquare = 512;
// The samples around a square that interpolation needs.
constexpr int64_t kMargin = 2;

// A dataset over values in memory. Blending must leave NaN out, and copying need not look for it.
GDALDatasetUniquePtr Over(std::span<float> values, Grid grid, bool blends) {
  GDALDatasetUniquePtr dataset(GetGDALDriverManager()->GetDriverByName("MEM")->Create(
      "", static_cast<int>(grid.columns), static_cast<int>(grid.rows), 0, GDT_Float32, nullptr));
  CPLStringList options;
  options.SetNameValue("DATAPOINTER", absl::StrFormat("%p", values.data()).c_str());
  dataset->AddBand(GDT_Float32, options.List());
  if (blends) dataset->GetRasterBand(1)->SetNoDataValue(NAN);
  dataset->SetGeoTransform(grid.transform.data());
  if (!grid.system.IsEmpty()) dataset->SetSpatialRef(&grid.system);
  return dataset;
}

class Map : public Heightmap {
 public:
  explicit Map(RasterRequest request) : request_(std::move(request)) {}

  absl::Status Open(std::span<const RasterFile> files) {
    for (const RasterFile& file : files) {
      Source& source = sources_.emplace_back(file, request_);
      absl::Status status = source.Open();
      if (status.ok() && files.size() > 1 && !source.is_map())
        status = Invalid("it has no coordinates; name tiles that have none like hill_x0_y0.tif");
      if (status.ok()) continue;
      if (files.size() == 1) return status;
      return Invalid("file %d of %d: %s", sources_.size(), files.size(), status.message());
    }
    header = sources_.front().header();
    grid_ = sources_.front().grid();
    for (size_t i = 1; i < sources_.size(); ++i) {
      sources_[i].MoveNear(grid_);
      const HeightmapHeader& own = sources_[i].header();
      const std::string which = absl::StrFormat("file %d of %d: ", i + 1, sources_.size());
      header.scratch_bytes = std::max(header.scratch_bytes, own.scratch_bytes);
      if (header.warnings.empty() && !own.warnings.empty())
        header.warnings = {which + own.warnings[0]};
      for (const auto guess : {&HeightmapHeader::spacing_guess, &HeightmapHeader::unit_guess}) {
        if ((header.*guess).empty() && !(own.*guess).empty()) header.*guess = which + own.*guess;
      }
    }
    return sources_.front().is_map() ? ChooseGrid() : absl::OkStatus();
  }

  absl::Status Read(const Window& window, std::span<float> values) override {
    const Errors quiet;
    if (sources_.size() == 1 && grid_.transform == sources_.front().grid().transform &&
        !request_.onto) {
      return sources_.front().Read(window, values);
    }
    std::ranges::fill(values, NAN);
    for (Source& source : sources_) {
      const std::optional<Window> aligned = source.grid().AlignedIn(grid_);
      for (int64_t y = 0; y < window.rows; y += kSquare) {
        for (int64_t x = 0; x < window.columns; x += kSquare) {
          Window square = window.Within({window.column + x, window.row + y, kSquare, kSquare});
          if (aligned) square = square.Within(*aligned);
          if (square.columns == 0) continue;
          part_.assign(square.columns * square.rows, NAN);
          LW_RETURN_IF_ERROR(
              aligned ? source.Read({square.column - aligned->column, square.row - aligned->row,
                                     square.columns, square.rows},
                                    part_)
                      : Warp(source, square, part_));
          Lay(source.header(), square, part_, window, values);
        }
      }
    }
    return absl::OkStatus();
  }

  absl::Status Scan(const RowSink& take) override { return ScanBy(kSquare, take); }

 private:
  absl::Status ChooseGrid() {
    const Errors quiet;
    double middle_y = sources_.front().middle_y();
    if (sources_.size() > 1) {
      LW_RETURN_IF_ERROR(SpanAll());
      middle_y = grid_.PointAt({0, static_cast<double>(grid_.rows) / 2}).y;
    }
    if (!grid_.system.IsEmpty() && grid_.system.GetName() != nullptr)
      header.format += " in " + Plain(grid_.system.GetName());
    if (request_.onto) {
      grid_ = Grid::From(*request_.onto);
      for (Source& source : sources_) source.MoveNear(grid_);
    } else {
      LW_ASSIGN_OR_RETURN(const TrueGrid chosen, InTrueMetres(grid_, middle_y, request_));
      grid_ = chosen.grid;
      header.spacing_m = chosen.spacing_m;
      if (chosen.is_warped) header.format += ", warped to true metres";
    }
    header.columns = grid_.columns;
    header.rows = grid_.rows;
    header.north_first = grid_.transform[5] < 0;
    header.frame = grid_.Frame();
    return absl::OkStatus();
  }

  // Widens the first one's grid.
  absl::Status SpanAll() {
    int64_t west = 0, first = 0, east = grid_.columns, last = grid_.rows;
    for (const Source& source : sources_) {
      const Grid& own = source.grid();
      const std::optional<Window> at = own.BoundsIn(grid_, {0, 0, own.columns, own.rows});
      if (!at) return Invalid("the maps have no common coordinate system; give them one");
      west = std::min(west, at->column);
      first = std::min(first, at->row);
      east = std::max(east, at->column + at->columns);
      last = std::max(last, at->row + at->rows);
    }
    grid_ = grid_.Part({west, first, east - west, last - first});
    return absl::OkStatus();
  }

  absl::Status Warp(Source& source, const Window& square, std::span<float> values) {
    const Grid& stored = source.grid();
    const Window bounds = grid_.BoundsIn(stored, square).value_or(Window{-kSquare});
    const Window needed = Window{bounds.column - kMargin, bounds.row - kMargin,
                                 bounds.columns + 2 * kMargin, bounds.rows + 2 * kMargin}
                              .Within({0, 0, stored.columns, stored.rows});
    if (needed.columns == 0) return absl::OkStatus();
    if (needed.columns * needed.rows > request_.max_bytes / 16) {
      return absl::ResourceExhaustedError(
          "the map is too fine to warp within the limit on memory; make it coarser with gdalwarp");
    }
    read_.resize(needed.columns * needed.rows);
    LW_RETURN_IF_ERROR(source.Read(needed, read_));
    const Errors errors;
    const bool blends = request_.pixels != RasterRequest::Pixels::kClasses;
    // Left to itself it blurs by each square's own scale, which shows at their seams.
    const std::unique_ptr<GDALWarpOptions, decltype(&GDALDestroyWarpOptions)> options(
        GDALCreateWarpOptions(), GDALDestroyWarpOptions);
    options->papszWarpOptions = CSLTokenizeString("XSCALE=1 YSCALE=1");
    if (GDALReprojectImage(Over(read_, stored.Part(needed), blends).get(), nullptr,
                           Over(values, grid_.Part(square), blends).get(), nullptr,
                           blends ? GRA_Bilinear : GRA_NearestNeighbour, 0, blends ? 0.002 : 0.125,
                           nullptr, nullptr, options.get()) != CE_None) {
      return errors.Damaged();
    }
    return absl::OkStatus();
  }

  // Copies what is not missing, in the first file's scale and unit.
  void Lay(const HeightmapHeader& own, const Window& square, std::span<const float> part,
           const Window& window, std::span<float> values) const {
    const double units = own.unit_m.value_or(1) / header.unit_m.value_or(1);
    const double scale = own.scale * units / header.scale,
                 offset = (own.offset * units - header.offset) / header.scale;
    for (int64_t y = 0; y < square.rows; ++y) {
      float* const line = &values[window.Index(square.column, square.row + y)];
      for (int64_t x = 0; x < square.columns; ++x) {
        const float value = part[y * square.columns + x];
        if (!std::isnan(value)) line[x] = static_cast<float>(value * scale + offset);
      }
    }
  }

  RasterRequest request_;
  std::deque<Source> sources_;
  Grid grid_;
  std::vector<float> read_, part_;  // A square, before and after it is warped.
};

}  // namespace
}  // namespace leeward::gdal

extern "C" [[gnu::visibility("default")]] void LeewardOpenMaps(
    std::span<const leeward::RasterFile> files, const leeward::RasterRequest& request,
    leeward::OpenedHeightmap& opened) {
  leeward::gdal::Start();
  auto map = std::make_unique<leeward::gdal::Map>(request);
  const absl::Status status = map->Open(files);
  opened = status.ok() ? leeward::OpenedHeightmap(std::move(map)) : status;
}
