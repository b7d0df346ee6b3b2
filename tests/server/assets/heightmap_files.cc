#include "tests/server/assets/heightmap_files.h"

#include <png.h>
#include <tiffio.h>

#include <bit>

#include <absl/strings/str_format.h>

#include "tests/support/files.h"

namespace leeward::testing {
namespace {

constexpr int kTiffTileSide = 16;
constexpr int kTiffStripRows = 3;
// GeoTIFF's. Its library would load PROJ before the module that confines it.
constexpr int kPixelScaleTag = 33550, kTiePointsTag = 33922, kMatrixTag = 34264, kKeysTag = 34735;

void AppendInteger(uint64_t value, int bits, bool big_endian, std::string& bytes) {
  for (int shift = 0; shift < bits; shift += 8) {
    bytes += static_cast<char>(value >> (big_endian ? bits - 8 - shift : shift));
  }
}

void SetGeoTags(TIFF* tiff, const TiffOptions& options) {
  static char name[] = "geo";
  static const TIFFFieldInfo kTags[] = {
      {kPixelScaleTag, -1, -1, TIFF_DOUBLE, FIELD_CUSTOM, 1, 1, name},
      {kTiePointsTag, -1, -1, TIFF_DOUBLE, FIELD_CUSTOM, 1, 1, name},
      {kMatrixTag, -1, -1, TIFF_DOUBLE, FIELD_CUSTOM, 1, 1, name},
      {kKeysTag, -1, -1, TIFF_SHORT, FIELD_CUSTOM, 1, 1, name},
      {TIFFTAG_GDAL_METADATA, -1, -1, TIFF_ASCII, FIELD_CUSTOM, 1, 0, name},
      {TIFFTAG_GDAL_NODATA, -1, -1, TIFF_ASCII, FIELD_CUSTOM, 1, 0, name}};
  TIFFMergeFieldInfo(tiff, kTags, std::size(kTags));
  for (const auto& [tag, values] : {std::pair{kPixelScaleTag, options.pixel_scale},
                                    {kTiePointsTag, options.tie_point},
                                    {kMatrixTag, options.matrix}}) {
    if (!values.empty()) TIFFSetField(tiff, tag, static_cast<int>(values.size()), values.data());
  }
  std::vector<uint16_t> keys = {1, 1, 0, static_cast<uint16_t>(options.geo_keys.size())};
  for (const auto& [key, code] : options.geo_keys) keys.insert(keys.end(), {key, 0, 1, code});
  if (!options.geo_keys.empty()) {
    TIFFSetField(tiff, kKeysTag, static_cast<int>(keys.size()), keys.data());
  }
  if (!options.nodata.empty()) TIFFSetField(tiff, TIFFTAG_GDAL_NODATA, options.nodata.c_str());
  if (!options.metadata.empty())
    TIFFSetField(tiff, TIFFTAG_GDAL_METADATA, options.metadata.c_str());
}

// Zero outside the samples, and in every band but the first.
std::string TiffBlock(const Samples& samples, const TiffOptions& options, int left, int top,
                      int columns, int rows) {
  std::string bytes;
  for (int y = top; y < top + rows; ++y) {
    for (int x = left; x < left + columns; ++x) {
      const bool inside = x < samples.columns && y < samples.rows;
      const double value = inside ? samples.values[y * samples.columns + x] : 0;
      const uint64_t stored = options.type != 'f' ? static_cast<int64_t>(value)
                              : options.bits == 32
                                  ? std::bit_cast<uint32_t>(static_cast<float>(value))
                                  : std::bit_cast<uint64_t>(value);
      AppendInteger(stored, options.bits, std::endian::native == std::endian::big, bytes);
      bytes.append((options.bands - 1) * options.bits / 8, '\0');
    }
  }
  return bytes;
}

}  // namespace

Samples Ramp(int columns, int rows) {
  Samples samples{columns, rows};
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < columns; ++x) samples.values.push_back(1 + x + 2 * y);
  }
  return samples;
}

std::string MakeTiff(const Samples& samples, const TiffOptions& options) {
  const ScratchFolder folder;
  const std::filesystem::path path = folder.path() / "made.tif";
  TIFF* tiff = TIFFOpen(path.c_str(), options.mode);
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, samples.columns);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, samples.rows);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, options.bits);
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, options.bands);
  TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
               options.type == 'u'   ? SAMPLEFORMAT_UINT
               : options.type == 'i' ? SAMPLEFORMAT_INT
                                     : SAMPLEFORMAT_IEEEFP);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
               options.bands == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
  TIFFSetField(tiff, TIFFTAG_COMPRESSION, options.compressed ? COMPRESSION_LZW : COMPRESSION_NONE);
  SetGeoTags(tiff, options);
  const int columns = options.tiled ? kTiffTileSide : samples.columns;
  const int rows = options.tiled ? kTiffTileSide : kTiffStripRows;
  if (options.tiled) TIFFSetField(tiff, TIFFTAG_TILEWIDTH, columns);
  TIFFSetField(tiff, options.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, rows);
  for (int top = 0, index = 0; top < samples.rows; top += rows) {
    for (int left = 0; left < samples.columns; left += columns, ++index) {
      std::string block = TiffBlock(samples, options, left, top, columns,
                                    options.tiled ? rows : std::min(rows, samples.rows - top));
      (options.tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(tiff, index, block.data(),
                                                                     block.size());
    }
  }
  TIFFClose(tiff);
  return ReadFile(path);
}

std::string MakePng(const Samples& samples, const PngOptions& options) {
  constexpr int kColourTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                  PNG_COLOR_TYPE_RGBA};
  std::string pixels, file;
  for (const double value : samples.values) {
    if (options.packed) AppendInteger(static_cast<uint64_t>(value), 24, true, pixels);
    for (int channel = 0; channel < options.channels && !options.packed; ++channel) {
      AppendInteger(value + (channel > 0 ? options.tint : 0), options.bits, true, pixels);
    }
  }
  std::vector<png_bytep> lines(samples.rows);
  for (int y = 0; y < samples.rows; ++y) {
    lines[y] = reinterpret_cast<png_bytep>(&pixels[pixels.size() / samples.rows * y]);
  }
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto append = [](png_structp writer, png_bytep bytes, size_t count) {
    static_cast<std::string*>(png_get_io_ptr(writer))->append(bytes, bytes + count);
  };
  png_set_write_fn(png, &file, append, [](png_structp) {});
  png_set_IHDR(png, info, samples.columns, samples.rows, options.bits,
               kColourTypes[options.channels - 1],
               options.interlaced ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE, 0, 0);
  png_set_gAMA(png, info, 0.45455);  // As image editors do. A reader must ignore it.
  png_set_rows(png, info, lines.data());
  png_write_png(png, info, PNG_TRANSFORM_IDENTITY, nullptr);
  png_destroy_write_struct(&png, &info);
  return file;
}

std::string MakeRaw(const Samples& samples, int bits, bool big_endian) {
  std::string file;
  for (const double value : samples.values) {
    AppendInteger(bits == 32 ? std::bit_cast<uint32_t>(static_cast<float>(value))
                             : static_cast<int64_t>(value),
                  bits, big_endian, file);
  }
  return file;
}

std::string MakeAsciiGrid(const Samples& samples) {
  std::string file = absl::StrFormat(
      "ncols %d\nnrows %d\nxllcorner 500000\nyllcorner 4000000\ncellsize 10\nNODATA_value -9999\n",
      samples.columns, samples.rows);
  for (size_t i = 0; i < samples.values.size(); ++i) {
    absl::StrAppendFormat(&file, "%.9g%c", samples.values[i],
                          (i + 1) % samples.columns == 0 ? '\n' : ' ');
  }
  return file;
}

}  // namespace leeward::testing
