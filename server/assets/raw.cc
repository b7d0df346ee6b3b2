// Files of bare samples: the RAW of game engines, and SRTM tiles.
#include <cmath>
#include <filesystem>

#include <absl/strings/ascii.h>

#include "input/reading.h"
#include "kernels/status.h"
#include "leeward/v1/terrain.pb.h"
#include "server/assets/heightmap.h"

namespace leeward {
namespace {

struct Encoding {
  int bytes = 2;
  bool big_endian = false;
  bool is_signed = false;

  int Decode(const uint8_t* sample) const {
    if (bytes == 1) return sample[0];
    const int value = big_endian ? sample[0] << 8 | sample[1] : sample[1] << 8 | sample[0];
    return is_signed ? static_cast<int16_t>(value) : value;
  }
};

class BareSamples : public Heightmap {
 public:
  BareSamples(std::istream& stream, Encoding encoding) : stream_(stream), encoding_(encoding) {}

  absl::Status Read(const Window& window, std::span<float> values) override {
    const int bytes = encoding_.bytes;
    const Encoding swapped = {bytes, !encoding_.big_endian, encoding_.is_signed};
    std::vector<uint8_t> line(window.columns * bytes);
    double roughness = 0, swapped_roughness = 0;
    for (int64_t y = 0; y < window.rows; ++y) {
      const int64_t first = (window.row + y) * header.columns + window.column;
      if (!ReadAt(stream_, first * bytes, line.data(), line.size())) {
        return Invalid("reading row %d failed; copy the file again", window.row + y + 1);
      }
      for (int64_t x = 0; x < window.columns; ++x) {
        const uint8_t* sample = &line[x * bytes];
        values[y * window.columns + x] = encoding_.Decode(sample);
        if (x == 0) continue;
        roughness += std::abs(encoding_.Decode(sample) - encoding_.Decode(sample - bytes));
        swapped_roughness += std::abs(swapped.Decode(sample) - swapped.Decode(sample - bytes));
      }
    }
    // In the wrong order the low byte leads, and neighbours differ by much of the whole range.
    if (!encoding_.is_signed && roughness > 4 * swapped_roughness &&
        roughness > 2048.0 * values.size()) {
      header.warnings.push_back(absl::StrFormat(
          "the heights look like noise, and are smooth in the other byte order; try 'raw: "
          "{big_endian: %s}' under terrain",
          swapped.big_endian ? "true" : "false"));
    }
    return absl::OkStatus();
  }

 private:
  std::istream& stream_;
  Encoding encoding_;
};

int64_t NearestSide(int64_t samples) { return std::llround(std::sqrt(samples)); }

// The latitude of the south edge, from a name such as N42E001.hgt or n42_e001_3arc.hgt.
std::optional<double> LatitudeInName(const std::string& file) {
  std::string name = absl::AsciiStrToLower(std::filesystem::path(file).stem().string());
  std::erase(name, '_');
  for (size_t i = 0; i + 7 <= name.size(); ++i) {
    if ((name[i] != 'n' && name[i] != 's') || (name[i + 3] != 'e' && name[i + 3] != 'w')) continue;
    if (!absl::ascii_isdigit(name[i + 1]) || !absl::ascii_isdigit(name[i + 2])) continue;
    const int degrees = (name[i + 1] - '0') * 10 + name[i + 2] - '0';
    if (degrees < 90) return name[i] == 'n' ? degrees : -degrees;
  }
  return std::nullopt;
}

}  // namespace

OpenedHeightmap OpenRaw(std::istream& stream, const v1::Terrain& description) {
  const v1::Terrain::Raw& raw = description.raw();
  const uint32_t bits = raw.has_bits() ? raw.bits() : 16;
  if (bits != 8 && bits != 16) return Invalid("terrain.raw.bits is %d; give 8 or 16", bits);
  if ((raw.has_columns() && raw.columns() < 2) || (raw.has_rows() && raw.rows() < 2)) {
    return Invalid("terrain.raw has fewer than 2 columns or rows; give at least 2 of each");
  }
  const int bytes = bits / 8;
  const int64_t size = StreamSize(stream), samples = size / bytes;
  int64_t columns = raw.columns(), rows = raw.rows();
  if (columns == 0)
    columns = rows == 0 ? std::max<int64_t>(NearestSide(samples), 1) : samples / rows;
  if (rows == 0) rows = raw.has_columns() ? samples / columns : columns;
  if (const double expected = 1.0 * columns * rows * bytes; expected != size) {
    return Invalid(
        "the file has %d bytes, but %d x %d samples of %d bits take %.0f; if it is not "
        "truncated, give its true columns, rows and bits under terrain.raw",
        size, columns, rows, bits, expected);
  }
  auto heightmap = std::make_unique<BareSamples>(stream, Encoding{bytes, raw.big_endian()});
  heightmap->header = {.columns = columns, .rows = rows, .full_scale = (1 << bits) - 1};
  return heightmap;
}

OpenedHeightmap OpenSrtm(std::istream& stream, const v1::Terrain& description) {
  const int64_t size = StreamSize(stream), side = NearestSide(size / 2);
  if ((side != 1201 && side != 3601) || side * side * 2 != size) {
    return Invalid(
        "the file has %d bytes, and an SRTM tile has 2884802 or 25934402; it is truncated "
        "or still zipped, so download and unpack it again",
        size);
  }
  auto heightmap = std::make_unique<BareSamples>(stream, Encoding{2, true, true});
  heightmap->header = {.columns = side, .rows = side, .nodata = -32768, .unit_m = 1};
  if (const std::optional<double> south_deg = LatitudeInName(description.file())) {
    const double step_deg = 1.0 / (side - 1);
    heightmap->header.spacing_m = DegreesToMetres({step_deg, step_deg}, *south_deg + 0.5);
  } else if (description.spacing_m().empty()) {
    return Invalid(
        "an SRTM tile's latitude is in its name; name it like N42E001.hgt, or give "
        "terrain.spacing_m");
  }
  return heightmap;
}

}  // namespace leeward
