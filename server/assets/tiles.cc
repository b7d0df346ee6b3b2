#include "server/assets/tiles.h"

#include <cmath>
#include <filesystem>
#include <regex>

#include "input/reading.h"
#include "kernels/status.h"

namespace leeward {
namespace {

using TilePlace = std::pair<int, int>;

struct Tile {
  RasterFile file;
  std::vector<float> west, east, first_row, last_row;
};

// How ill the edges of neighbours fit, and whether they tell anything.
struct Seams {
  double misfit = 0;
  double relief = 0;  // The sum of the steps along them.

  void Add(std::span<const float> a, std::span<const float> b) {
    for (size_t i = 0; i < a.size(); ++i) {
      if (std::isfinite(a[i] - b[i])) misfit += std::abs(a[i] - b[i]);
      if (i > 0 && std::isfinite(a[i] - a[i - 1])) relief += std::abs(a[i] - a[i - 1]);
    }
  }
};

class Tiles : public Heightmap {
 public:
  explicit Tiles(std::function<OpenedHeightmap(const RasterFile&)> open) : open_(std::move(open)) {}

  absl::Status Open(std::vector<RasterFile> files, int64_t max_bytes) {
    LW_RETURN_IF_ERROR(Arrange(std::move(files)));
    for (auto& [place, tile] : tiles_) {
      const absl::Status status = ReadEdges(max_bytes, tile);
      if (!status.ok()) return InFile(tile.file.path, status);
    }
    Seams across, down, up;
    for (const auto& [place, tile] : tiles_) {
      const auto [x, y] = place;
      if (x < last_.first) across.Add(tile.east, tiles_.at({x + 1, y}).west);
      if (y < last_.second) down.Add(tile.last_row, tiles_.at({x, y + 1}).first_row);
      if (y < last_.second) up.Add(tile.first_row, tiles_.at({x, y + 1}).last_row);
    }
    against_rows_ = up.misfit < down.misfit / 2;
    const Seams& along = against_rows_ ? up : down;
    // Tiles that share their edges usually have an odd number of samples. That decides where the
    // seams are level, or differ by rounding.
    const double misfit = across.misfit + along.misfit, relief = across.relief + along.relief;
    shared_ = (size_.columns % 2 == 1 ? misfit <= relief / 50 : misfit == 0 && relief > 0) ? 1 : 0;
    header.columns = (last_.first - first_.first + 1) * (size_.columns - shared_) + shared_;
    header.rows = (last_.second - first_.second + 1) * (size_.rows - shared_) + shared_;
    header.scratch_bytes += 4.0 * static_cast<double>(size_.columns * size_.rows);
    header.format += absl::StrFormat(", in %d tiles that %s", tiles_.size(),
                                     shared_ == 1 ? "share their edges" : "abut");
    return absl::OkStatus();
  }

  absl::Status Read(const Window& window, std::span<float> values) override {
    for (const auto& [place, tile] : tiles_) {
      const int down = against_rows_ ? last_.second - place.second : place.second - first_.second;
      const Window own{(place.first - first_.first) * (size_.columns - shared_),
                       down * (size_.rows - shared_), size_.columns, size_.rows};
      const Window part = own.Within(window);
      if (part.columns == 0) continue;
      std::vector<float> read(part.columns * part.rows);
      LW_ASSIGN_OR_RETURN(const auto opened, open_(tile.file));
      LW_RETURN_IF_ERROR(opened->Read(
          {part.column - own.column, part.row - own.row, part.columns, part.rows}, read));
      for (int64_t y = 0; y < part.rows; ++y) {
        std::copy_n(&read[y * part.columns], part.columns,
                    &values[window.Index(part.column, part.row + y)]);
      }
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Arrange(std::vector<RasterFile> files) {
    const std::regex pattern(".*x([0-9]{1,4})[_-]?y([0-9]{1,4}).*", std::regex::icase);
    for (RasterFile& file : files) {
      const std::string name = std::filesystem::path(file.path).filename();
      std::smatch numbers;
      if (!std::regex_match(name, numbers, pattern))
        return Invalid("%s has no place; name the tiles like hill_x0_y0.png", Quoted(name));
      const TilePlace place{std::stoi(numbers.str(1)), std::stoi(numbers.str(2))};
      if (!tiles_.emplace(place, Tile{std::move(file)}).second)
        return Invalid("two tiles are named x%d_y%d; keep one", place.first, place.second);
      first_ = {std::min(first_.first, place.first), std::min(first_.second, place.second)};
      last_ = {std::max(last_.first, place.first), std::max(last_.second, place.second)};
    }
    for (int x = first_.first; x <= last_.first; ++x) {
      for (int y = first_.second; y <= last_.second; ++y) {
        if (!tiles_.contains({x, y})) return Invalid("the tile x%d_y%d is missing; list it", x, y);
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadEdges(int64_t max_bytes, Tile& tile) {
    LW_ASSIGN_OR_RETURN(const auto opened, open_(tile.file));
    const HeightmapHeader& own = opened->header;
    if (size_.columns == 0) {
      header = own;
      size_ = {0, 0, own.columns, own.rows};
    }
    if (own.columns != size_.columns || own.rows != size_.rows ||
        own.full_scale != header.full_scale)
      return Invalid("its size or its bits differ from the first tile's; export them all alike");
    const double samples = static_cast<double>(own.columns) * static_cast<double>(own.rows);
    LW_RETURN_IF_ERROR(
        CheckMemory(4 * samples + own.scratch_bytes, max_bytes, "use smaller tiles"));
    std::vector<float> values(own.columns * own.rows);
    LW_RETURN_IF_ERROR(opened->Read(size_, values));
    tile.first_row.assign(values.begin(), values.begin() + own.columns);
    tile.last_row.assign(values.end() - own.columns, values.end());
    for (int64_t y = 0; y < own.rows; ++y) {
      tile.west.push_back(values[size_.Index(0, y)]);
      tile.east.push_back(values[size_.Index(own.columns - 1, y)]);
    }
    return absl::OkStatus();
  }

  std::function<OpenedHeightmap(const RasterFile&)> open_;
  std::map<TilePlace, Tile> tiles_;
  TilePlace first_{10000, 10000}, last_{0, 0};
  Window size_;  // Of each.
  int shared_ = 0;
  bool against_rows_ = false;
};

}  // namespace

OpenedHeightmap OpenTiles(std::vector<RasterFile> files, int64_t max_bytes,
                          std::function<OpenedHeightmap(const RasterFile&)> open) {
  auto tiles = std::make_unique<Tiles>(std::move(open));
  LW_RETURN_IF_ERROR(tiles->Open(std::move(files), max_bytes));
  return tiles;
}

}  // namespace leeward
