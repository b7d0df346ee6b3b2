// The samples of a TIFF, through libtiff. Strips and tiles are both read as blocks.
#include <xtiffio.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <mutex>

#include "input/reading.h"
#include "kernels/status.h"
#include "server/assets/georeference.h"
#include "server/assets/heightmap.h"

namespace leeward {
namespace {

using SampleReader = float (*)(const uint8_t*);

template <class T>
float ReadSample(const uint8_t* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return static_cast<float>(value);
}

// Null for a type that is not supported.
SampleReader FindSampleReader(int format, int bits) {
  constexpr struct {
    int format, bits;
    SampleReader read;
  } kTypes[] = {
      {SAMPLEFORMAT_UINT, 8, ReadSample<uint8_t>},   {SAMPLEFORMAT_INT, 8, ReadSample<int8_t>},
      {SAMPLEFORMAT_UINT, 16, ReadSample<uint16_t>}, {SAMPLEFORMAT_INT, 16, ReadSample<int16_t>},
      {SAMPLEFORMAT_UINT, 32, ReadSample<uint32_t>}, {SAMPLEFORMAT_INT, 32, ReadSample<int32_t>},
      {SAMPLEFORMAT_UINT, 64, ReadSample<uint64_t>}, {SAMPLEFORMAT_INT, 64, ReadSample<int64_t>},
      {SAMPLEFORMAT_IEEEFP, 32, ReadSample<float>},  {SAMPLEFORMAT_IEEEFP, 64, ReadSample<double>}};
  for (const auto& type : kTypes) {
    if (type.format == format && type.bits == bits) return type.read;
  }
  return nullptr;
}

std::istream& Stream(thandle_t handle) { return *static_cast<std::istream*>(handle); }

tmsize_t ReadBytes(thandle_t handle, void* out, tmsize_t count) {
  return Stream(handle).read(static_cast<char*>(out), count).gcount();
}

toff_t Seek(thandle_t handle, toff_t offset, int whence) {
  const auto from = whence == SEEK_SET   ? std::ios::beg
                    : whence == SEEK_CUR ? std::ios::cur
                                         : std::ios::end;
  Stream(handle).clear();
  if (offset > toff_t{1} << 62) return -1;
  return Stream(handle).seekg(static_cast<std::streamoff>(offset), from).tellg();
}

toff_t Size(thandle_t handle) {
  Stream(handle).clear();
  const std::streampos position = Stream(handle).tellg();
  const int64_t size = StreamSize(Stream(handle));
  Stream(handle).seekg(position);
  return size;
}

class GeoTiff : public Heightmap {
 public:
  absl::Status Open(std::istream& stream, int64_t max_bytes) {
    static std::once_flag tags_registered;
    std::call_once(tags_registered, XTIFFInitialize);
    file_bytes_ = StreamSize(stream);
    stream.seekg(0);
    TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, std::max<int64_t>(max_bytes, 1 << 20));
    TIFFOpenOptionsSetErrorHandlerExtR(options, KeepFirst, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options, NoteLostTag, &lost_tag_);
    tiff_.reset(TIFFClientOpenExt(
        "TIFF", "rm", &stream, ReadBytes, [](thandle_t, void*, tmsize_t) { return tmsize_t{-1}; },
        Seek, [](thandle_t) { return 0; }, Size, nullptr, nullptr, options));
    TIFFOpenOptionsFree(options);
    if (!tiff_) return Damaged(error_);
    if (lost_tag_) return Damaged("a tag lies past its end");
    LW_RETURN_IF_ERROR(ReadSampleType());
    LW_RETURN_IF_ERROR(ReadLayout());
    return ReadGeoreference(tiff_.get(), header);
  }

  absl::Status Read(const Window& window, std::span<float> values) override {
    std::vector<uint8_t> block(block_columns_ * block_rows_ * stride_);
    const int64_t end_x = window.column + window.columns, end_y = window.row + window.rows;
    for (int64_t top = window.row / block_rows_ * block_rows_; top < end_y; top += block_rows_) {
      for (int64_t left = window.column / block_columns_ * block_columns_; left < end_x;
           left += block_columns_) {
        LW_ASSIGN_OR_RETURN(const bool is_stored, ReadBlock(left, top, block));
        for (int64_t y = std::max(top, window.row); y < std::min(top + block_rows_, end_y); ++y) {
          for (int64_t x = std::max(left, window.column);
               x < std::min(left + block_columns_, end_x); ++x) {
            values[window.Index(x, y)] =
                is_stored ? read_sample_(&block[((y - top) * block_columns_ + x - left) * stride_])
                          : static_cast<float>(header.nodata.value_or(0));
          }
        }
      }
    }
    return absl::OkStatus();
  }

 private:
  // A handler that returns 1 keeps libtiff from printing.
  static int KeepFirst(TIFF*, void* error, const char*, const char* format, va_list arguments) {
    char message[200];
    std::vsnprintf(message, sizeof message, format, arguments);
    if (auto& first = *static_cast<std::string*>(error); first.empty()) first = message;
    return 1;
  }

  // libtiff only warns of a tag that is cut off, but it may be the one with the units or nodata.
  static int NoteLostTag(TIFF*, void* lost, const char*, const char* format, va_list) {
    if (std::string_view(format).starts_with("IO error")) *static_cast<bool*>(lost) = true;
    return 1;
  }

  static absl::Status Damaged(std::string_view cause) {
    return Invalid("the file is truncated, damaged or not a TIFF (%s); copy or export it again",
                   Printable(cause));
  }

  template <class T>
  T Field(uint32_t tag) const {
    T value = 0;
    TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
    return value;
  }

  absl::Status ReadSampleType() {
    const int format = Field<uint16_t>(TIFFTAG_SAMPLEFORMAT);
    const int bits = Field<uint16_t>(TIFFTAG_BITSPERSAMPLE);
    const int bands = Field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    const auto compression = Field<uint16_t>(TIFFTAG_COMPRESSION);
    if (Field<uint16_t>(TIFFTAG_PHOTOMETRIC) > PHOTOMETRIC_MINISBLACK) {
      return Invalid(
          "this is a colour picture, not heights; export the elevation as a single band");
    }
    read_sample_ = FindSampleReader(format, bits);
    if (read_sample_ == nullptr) {
      return Invalid(
          "samples of %d bits in TIFF format %d are not supported; export 16-bit "
          "integers or 32-bit floats",
          bits, format);
    }
    if (TIFFIsCODECConfigured(compression) == 0) {
      return Invalid("TIFF compression %d is not supported; export with DEFLATE or LZW",
                     compression);
    }
    const bool interleaved = Field<uint16_t>(TIFFTAG_PLANARCONFIG) != PLANARCONFIG_SEPARATE;
    stride_ = bits / 8 * (interleaved ? bands : 1);
    if (format == SAMPLEFORMAT_UINT && bits <= 16) header.full_scale = (1 << bits) - 1;
    if (format == SAMPLEFORMAT_IEEEFP) header.full_scale = 1;
    if (bands > 1) {
      header.warnings.push_back(
          absl::StrFormat("of the %d bands, the first was taken as height", bands));
    }
    return absl::OkStatus();
  }

  absl::Status ReadLayout() {
    TIFF* const tiff = tiff_.get();
    header.columns = Field<uint32_t>(TIFFTAG_IMAGEWIDTH);
    header.rows = Field<uint32_t>(TIFFTAG_IMAGELENGTH);
    const bool tiled = TIFFIsTiled(tiff) != 0;
    block_columns_ = tiled ? Field<uint32_t>(TIFFTAG_TILEWIDTH) : header.columns;
    block_rows_ = tiled ? Field<uint32_t>(TIFFTAG_TILELENGTH)
                        : std::min<int64_t>(Field<uint32_t>(TIFFTAG_ROWSPERSTRIP), header.rows);
    if (block_columns_ == 0 || block_rows_ == 0 || stride_ == 0)
      return Damaged("its blocks are empty");
    uint64_t largest = 0;
    for (uint32_t i = 0, count = tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
         i < count; ++i) {
      int failed = 0;
      const uint64_t bytes = TIFFGetStrileByteCountWithErr(tiff, i, &failed);
      if (failed != 0 || bytes > file_bytes_ ||
          TIFFGetStrileOffset(tiff, i) > file_bytes_ - bytes) {
        return Damaged(absl::StrFormat("its samples run past its %d bytes", file_bytes_));
      }
      largest = std::max(largest, bytes);
    }
    header.scratch_bytes = 1.0 * block_columns_ * block_rows_ * stride_ + largest;
    return absl::OkStatus();
  }

  // False for a block that a sparse file leaves out. GDAL reads that as nodata, or else as 0.
  absl::StatusOr<bool> ReadBlock(int64_t left, int64_t top, std::vector<uint8_t>& block) {
    TIFF* const tiff = tiff_.get();
    const bool tiled = TIFFIsTiled(tiff) != 0;
    const uint32_t index =
        tiled ? TIFFComputeTile(tiff, left, top, 0, 0) : TIFFComputeStrip(tiff, top, 0);
    if (TIFFGetStrileByteCount(tiff, index) == 0) return false;
    error_.clear();
    const tmsize_t bytes = (tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
        tiff, index, block.data(), block.size());
    if (bytes < std::min(block_rows_, header.rows - top) * block_columns_ * stride_)
      return Damaged(error_);
    return true;
  }

  std::string error_;
  bool lost_tag_ = false;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
  uint64_t file_bytes_ = 0;
  SampleReader read_sample_ = nullptr;
  int64_t stride_ = 0;  // Bytes from a sample to the next of the same band.
  int64_t block_columns_ = 0;
  int64_t block_rows_ = 0;
};

}  // namespace

OpenedHeightmap OpenGeoTiff(std::istream& stream, int64_t max_bytes) {
  auto tiff = std::make_unique<GeoTiff>();
  LW_RETURN_IF_ERROR(tiff->Open(stream, max_bytes));
  return tiff;
}

}  // namespace leeward
