// The RAW files of game engines: bare samples, with nothing to say how many or of what kind. A
// wrong reading of one is far rougher than the right one, which is how it is noticed.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include <absl/strings/str_join.h>

#include "input/reading.h"
#include "kernels/status.h"
#include "leeward/v1/terrain.pb.h"
#include "server/assets/heightmap.h"

namespace leeward {
namespace {

// Fewer samples along a side tell nothing.
constexpr int64_t kLeastSide = 12;
constexpr int64_t kProbedRows = 24, kProbedColumns = 4096;
constexpr int64_t kMostAspect = 8;
// Another reading is the right one if it is this much smoother.
constexpr double kSmoother = 2.5;

struct Layout {
  int64_t columns = 0, rows = 0;
  int bytes = 2, channels = 1;
  bool big_endian = false;
  bool is_signed = false;  // Only to recognise such a file.

  int64_t stride() const { return int64_t{bytes} * channels; }

  float Decode(const uint8_t* sample) const {
    uint32_t value = 0;
    for (int i = 0; i < bytes; ++i)
      value |= uint32_t{sample[big_endian ? bytes - 1 - i : i]} << 8 * i;
    if (is_signed) return static_cast<int16_t>(value);
    return bytes == 4 ? std::bit_cast<float>(value) : static_cast<float>(value);
  }

  // One channel of a part of a row.
  bool Read(std::istream& stream, int64_t column, int64_t row, std::span<float> values,
            int channel = 0) const {
    std::vector<uint8_t> line(values.size() * stride());
    if (!ReadAt(stream, (row * columns + column) * stride(), line.data(), std::ssize(line)))
      return false;
    for (size_t x = 0; x < values.size(); ++x)
      values[x] = Decode(&line[x * stride() + int64_t{channel} * bytes]);
    return true;
  }

  std::string Described() const {
    const std::string kind = bytes == 4 ? "32-bit floats" : absl::StrFormat("%d bits", 8 * bytes);
    return absl::StrFormat(
        "%d x %d of %s, with raw: {columns: %d, bits: %d%s%s}", columns, rows,
        channels == 1 ? kind : absl::StrFormat("%d channels of %s", channels, kind), columns,
        8 * bytes, channels > 1 ? absl::StrFormat(", channels: %d", channels) : "",
        big_endian ? ", big_endian: true" : "");
  }
};

// Second differences, over the values' mean deviation. Ground has under 0.1, and noise about 2.
struct Texture {
  double mean = HUGE_VAL;
  double median = HUGE_VAL;  // Along the rougher axis. A few spikes or walls do not show in it.
  // In the values' own units: their mean deviation, the mean step to the next row, and the mean
  // difference from the sample half a row away.
  double deviation = HUGE_VAL, rise = HUGE_VAL, breadth = 0;
  bool is_level = false;
  bool repeats_rows = false;
  bool repeats_channels = false;

  bool IsSmooth() const { return median < 0.5; }
};

double MeanOf(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

Texture TextureOf(std::istream& stream, const Layout& layout) {
  const int64_t width = std::min(layout.columns, kProbedColumns),
                probes = std::min(layout.rows - 2, kProbedRows);
  std::vector<float> above(width), row(width), below(width), second(width);
  std::vector<double> values, bends[2], rises, breadths;
  Texture texture{.repeats_rows = true, .repeats_channels = layout.channels > 1};
  for (int64_t probe = 0; probe < probes; ++probe) {
    const int64_t y = 1 + probe * (layout.rows - 2) / probes;
    if (!layout.Read(stream, 0, y - 1, above) || !layout.Read(stream, 0, y, row) ||
        !layout.Read(stream, 0, y + 1, below) ||
        !layout.Read(stream, 0, y, second, std::min(layout.channels - 1, 1))) {
      return {};
    }
    texture.repeats_rows &= row == above || row == below;
    texture.repeats_channels &= row == second;
    for (int64_t x = 1; x + 1 < width; ++x) {
      const double along = std::abs(2.0 * row[x] - row[x - 1] - row[x + 1]),
                   across = std::abs(2.0 * row[x] - above[x] - below[x]);
      // Floats may mark missing data so. Bytes that are no floats give all sizes, and tiny ones.
      if (!(along + across + std::abs(row[x]) < 1e7) || (row[x] != 0 && std::abs(row[x]) < 1e-30))
        continue;
      values.push_back(row[x]);
      bends[0].push_back(along);
      bends[1].push_back(across);
      rises.push_back((std::abs(row[x] - above[x]) + std::abs(row[x] - below[x])) / 2);
      breadths.push_back(std::abs(row[x] - row[(x + width / 2) % width]));
    }
  }
  if (4 * std::ssize(values) < probes * (width - 2)) return {};
  const double middle = MeanOf(values);
  for (double& value : values) value = std::abs(value - middle);
  const double deviation = MeanOf(values);
  if (deviation < 1e-12) return {.mean = 0, .median = 0, .deviation = 0, .is_level = true};
  texture.deviation = deviation;
  texture.rise = MeanOf(rises);
  texture.breadth = MeanOf(breadths);
  texture.mean = (MeanOf(bends[0]) + MeanOf(bends[1])) / 2 / deviation;
  // Level rows repeat their samples too.
  texture.repeats_channels &= 8 * std::ranges::count(bends[0], 0.0) < 7 * std::ssize(values);
  texture.median = 0;
  for (std::vector<double>& some : bends) {
    const auto half = some.begin() + std::ssize(some) / 2;
    std::ranges::nth_element(some, half);
    texture.median = std::max(texture.median, *half / deviation);
  }
  return texture;
}

// Squares, the described columns, and oblongs with a side of a power of two, or one more.
std::vector<Layout> LayoutsThatFit(int64_t size, int64_t described_columns) {
  std::vector<Layout> layouts;
  for (int i = 0; i < 3 * 4; ++i) {
    Layout layout{.bytes = 1 << i / 4, .channels = 1 + i % 4};
    if (size % layout.stride() != 0) continue;
    const int64_t samples = size / layout.stride();
    std::vector<int64_t> widths = {std::llround(std::sqrt(samples)), described_columns};
    for (int64_t side = 16; side < samples / kLeastSide; side *= 2)
      widths.insert(widths.end(), {side, side + 1});
    std::ranges::sort(widths);
    widths.erase(std::ranges::unique(widths).begin(), widths.end());
    for (const int64_t columns : widths) {
      if (columns < kLeastSide || samples % columns != 0) continue;
      layout.columns = columns;
      layout.rows = samples / columns;
      if (layout.rows < kLeastSide || columns > kMostAspect * layout.rows ||
          layout.rows > kMostAspect * columns) {
        continue;
      }
      layouts.push_back(layout);
      if (layout.bytes > 1) layouts.emplace_back(layout).big_endian = true;
    }
  }
  return layouts;
}

// The readings that look more like ground than one of that texture, the likeliest first.
std::string BetterReadings(std::istream& stream, const Layout& read, const Texture& own) {
  std::vector<std::pair<double, std::string>> better;
  for (const Layout& other : LayoutsThatFit(StreamSize(stream), read.columns)) {
    const Texture texture = TextureOf(stream, other);
    if (texture.is_level || !texture.IsSmooth()) continue;
    // Grey that is stored as colour is smooth as one channel too, but no scaled picture repeats
    // samples along its rows alone.
    const bool is_grey = texture.repeats_channels && !own.repeats_rows && read.channels == 1 &&
                         other.bytes == read.bytes && other.big_endian == read.big_endian &&
                         other.columns == other.rows && other.channels > 2;
    // A narrow file that is read too wide shows its ground several times, side by side.
    const bool is_narrower = other.stride() == read.stride() && other.bytes == read.bytes &&
                             other.big_endian == read.big_endian && other.columns < read.columns &&
                             !texture.repeats_rows && texture.rise < 0.75 * own.rise &&
                             texture.breadth > 3 * texture.rise;
    // Most are square. A float's upper half is as smooth as the float, so few channels come next.
    const double doubt = (other.columns == other.rows ? 1 : 20) * other.channels * other.channels;
    if (is_grey || is_narrower || texture.mean * kSmoother < own.mean)
      better.emplace_back((texture.mean + 1e-6) * doubt, other.Described());
  }
  std::ranges::sort(better);
  better.resize(std::min<size_t>(better.size(), 3));
  return absl::StrJoin(better, "; or ",
                       [](std::string* out, const auto& reading) { *out += reading.second; });
}

// Empty if it looks like ground.
std::string DoubtAbout(std::istream& stream, const Layout& layout) {
  const Texture own = TextureOf(stream, layout);
  const std::string as = absl::StrFormat("as %d x %d samples of %d bits, the file ", layout.columns,
                                         layout.rows, 8 * layout.bytes);
  // A wrong reading fills the range of the values, and a plain with dither does not.
  const bool is_noise =
      own.median > 1.2 && (layout.bytes == 4 || own.deviation > std::exp2(8 * layout.bytes) / 100);
  if (const std::string better = BetterReadings(stream, layout, own); !better.empty())
    return as + (is_noise ? "is noise" : "does not look like ground") + "; it fits " + better;
  Layout with_sign = layout;
  with_sign.is_signed = true;
  if (const Texture other = layout.bytes == 2 ? TextureOf(stream, with_sign) : Texture();
      !other.is_level && 4 * other.mean * other.deviation < own.mean * own.deviation &&
      other.deviation > 1 && 4 * other.deviation < own.deviation && other.IsSmooth()) {
    return as + "wraps around as signed values do; export it unsigned, or as .bil with a .hdr";
  }
  return is_noise ? as + "is noise" : "";
}

class BareSamples : public Heightmap {
 public:
  BareSamples(std::shared_ptr<std::istream> stream, const Layout& layout)
      : stream_(std::move(stream)), layout_(layout) {
    header = {.columns = layout.columns,
              .rows = layout.rows,
              .unit_m = layout.bytes == 4 ? std::optional(1.0) : std::nullopt,
              .full_scale = layout.bytes == 4 ? 1 : (1 << 8 * layout.bytes) - 1,
              .format = "RAW, " + layout.Described()};
  }

  absl::Status Read(const Window& window, std::span<float> values) override {
    for (int64_t y = 0; y < window.rows; ++y) {
      if (!layout_.Read(*stream_, window.column, window.row + y,
                        values.subspan(y * window.columns, window.columns))) {
        return Invalid("reading row %d failed; copy the file again", window.row + y + 1);
      }
    }
    return absl::OkStatus();
  }

 private:
  std::shared_ptr<std::istream> stream_;
  Layout layout_;
};

absl::StatusOr<Layout> DescribedLayout(const RasterFile& file, const v1::Terrain::Raw& raw) {
  const std::string extension = ExtensionOf(file.path);
  const uint32_t bits = raw.has_bits()        ? raw.bits()
                        : extension == ".r32" ? 32
                        : extension == ".r8"  ? 8
                                              : 16;
  const uint32_t channels = raw.has_channels() ? raw.channels() : 1;
  if (bits != 8 && bits != 16 && bits != 32)
    return Invalid("terrain.raw.bits is %d; give 8, 16, or 32 for floats", bits);
  if (channels < 1 || channels > 4)
    return Invalid("terrain.raw.channels is %d; give 1 to 4", channels);
  if ((raw.has_columns() && raw.columns() < 2) || (raw.has_rows() && raw.rows() < 2))
    return Invalid("terrain.raw has fewer than 2 columns or rows; give at least 2 of each");
  Layout layout{raw.columns(), raw.rows(), static_cast<int>(bits / 8), static_cast<int>(channels),
                raw.big_endian()};
  const int64_t samples = StreamSize(*file.stream) / layout.stride();
  if (layout.columns == 0) {
    layout.columns = layout.rows == 0 ? std::max<int64_t>(std::llround(std::sqrt(samples)), 1)
                                      : samples / layout.rows;
  }
  if (layout.rows == 0) layout.rows = raw.has_columns() ? samples / layout.columns : layout.columns;
  return layout;
}

}  // namespace

OpenedHeightmap OpenRaw(const RasterFile& file, const v1::Terrain& description) {
  const v1::Terrain::Raw& raw = description.raw();
  LW_ASSIGN_OR_RETURN(const Layout layout, DescribedLayout(file, raw));
  const int64_t size = StreamSize(*file.stream);
  if (const double expected =
          static_cast<double>(layout.columns) * static_cast<double>(layout.rows * layout.stride());
      expected != static_cast<double>(size)) {
    const std::string better = BetterReadings(*file.stream, layout, {});
    return Invalid(
        "the file has %d bytes, but %d x %d samples of %d bits take %.0f; %s", size, layout.columns,
        layout.rows, 8 * layout.bytes, expected,
        better.empty()
            ? "if it is not truncated, give its true columns, rows and bits under terrain.raw"
            : "it fits " + better);
  }
  auto heightmap = std::make_unique<BareSamples>(file.stream, layout);
  if (std::min(layout.columns, layout.rows) < kLeastSide) return heightmap;
  const std::string doubt = DoubtAbout(*file.stream, layout);
  if (doubt.empty()) return heightmap;
  if (!raw.has_columns() || !raw.has_rows() || !raw.has_bits())
    return Invalid("%s. To read it so anyway, give raw's columns, rows and bits", doubt);
  heightmap->header.warnings.push_back(doubt);
  return heightmap;
}

}  // namespace leeward
