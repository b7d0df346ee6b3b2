// PNG, through libpng. Its errors leave by longjmp, so the functions that call setjmp hold
// nothing that has a destructor.
#include <png.h>

#include <csetjmp>

#include "input/reading.h"
#include "kernels/status.h"
#include "server/assets/heightmap.h"

namespace leeward {
namespace {

// No deflate stream grows more than this.
constexpr double kMaxInflation = 1032;

class Png : public Heightmap {
 public:
  Png(const RasterFile& file, const RasterRequest& request)
      : stream_(file.stream),
        pixels_(request.pixels),
        channel_(request.channel),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, Fail, Ignore)),
        info_(png_create_info_struct(png_)) {}
  Png(const Png&) = delete;
  Png& operator=(const Png&) = delete;
  ~Png() override { png_destroy_read_struct(&png_, &info_, nullptr); }

  absl::Status ReadHeader() {
    const int64_t size = StreamSize(*stream_);
    stream_->seekg(0);
    if (info_ == nullptr || !ReadInfo()) return Damaged();
    channels_ = png_get_channels(png_, info_);
    is_wide_ = png_get_bit_depth(png_, info_) == 16;
    header = {.columns = png_get_image_width(png_, info_),
              .rows = png_get_image_height(png_, info_),
              .full_scale = is_wide_ ? 65535 : 255,
              .has_colours = channels_ >= 3 && !is_wide_,
              .scratch_bytes = 3.0 * png_get_rowbytes(png_, info_),
              .format = absl::StrFormat("PNG of %d bits", png_get_bit_depth(png_, info_))};
    if (pixels_ == Pixels::kPacked && !header.has_colours)
      return Invalid("terrain.encoding needs red, green and blue of 8 bits; remove it");
    if (channel_ >= channels_)
      return Invalid("channel is %d, and the picture has %d; count from 0", channel_, channels_);
    if (header.columns * header.rows / 8.0 > kMaxInflation * size) {
      return Invalid(
          "%d bytes cannot hold %d x %d pixels; the file is truncated, so copy or export "
          "it again",
          size, header.columns, header.rows);
    }
    return absl::OkStatus();
  }

  absl::Status Read(const Window& window, std::span<float> values) override {
    line_.resize(png_get_rowbytes(png_, info_));
    if (!ReadPixels(window, values)) return Damaged();
    return has_colour_ ? Invalid("%s", kHasColours) : absl::OkStatus();
  }

  absl::Status Scan(const RowSink& take) override {
    if (png_get_interlace_type(png_, info_) != PNG_INTERLACE_NONE) return Heightmap::Scan(take);
    line_.resize(png_get_rowbytes(png_, info_));
    std::vector<float> row(header.columns);
    for (int64_t y = 0; y < header.rows; ++y) {
      if (!ReadNextRow(row)) return Damaged();
      take(y, row);
    }
    return has_colour_ ? Invalid("%s", kHasColours) : absl::OkStatus();
  }

 private:
  using Pixels = RasterRequest::Pixels;

  static void Fail(png_structp png, const char* message) {
    static_cast<Png*>(png_get_error_ptr(png))->error_ = message;
    png_longjmp(png, 1);
  }

  static void Ignore(png_structp, const char*) {}

  static void ReadBytes(png_structp png, png_bytep out, size_t count) {
    std::istream& stream = *static_cast<Png*>(png_get_io_ptr(png))->stream_;
    if (!stream.read(reinterpret_cast<char*>(out), count)) png_error(png, "it ends early");
  }

  absl::Status Damaged() const {
    return Invalid("the file is truncated, damaged or not a PNG (%s); copy or export it again",
                   Printable(error_));
  }

  bool ReadInfo() {
    if (setjmp(png_jmpbuf(png_)) != 0) return false;
    png_set_read_fn(png_, this, ReadBytes);
    // Skips all ancillary chunks: gamma and colour profiles must not change heights.
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_read_info(png_, info_);
    pixels_ == Pixels::kClasses ? png_set_packing(png_) : png_set_expand(png_);
    if (pixels_ != Pixels::kChannel) png_set_strip_alpha(png_);
    png_read_update_info(png_, info_);
    return true;
  }

  bool ReadPixels(const Window& window, std::span<float> values) {
    if (setjmp(png_jmpbuf(png_)) != 0) return false;
    if (png_get_interlace_type(png_, info_) == PNG_INTERLACE_NONE) {
      ReadPass(0, 0, 1, 1, window, values);
    } else {
      for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; ++pass) {
        ReadPass(PNG_PASS_START_COL(pass), PNG_PASS_START_ROW(pass), PNG_PASS_COL_OFFSET(pass),
                 PNG_PASS_ROW_OFFSET(pass), window, values);
      }
    }
    png_read_end(png_, nullptr);
    return true;
  }

  bool ReadNextRow(std::span<float> values) {
    if (setjmp(png_jmpbuf(png_)) != 0) return false;
    png_read_row(png_, line_.data(), nullptr);
    if (line_.size() == values.size()) {
      std::ranges::copy(line_, values.begin());
    } else {
      for (int64_t x = 0; x < header.columns; ++x) values[x] = ValueAt(x);
    }
    return true;
  }

  // An interlaced picture is stored as several smaller ones, each a lattice of its pixels.
  void ReadPass(int first_x, int first_y, int step_x, int step_y, const Window& window,
                std::span<float> values) {
    if (first_x >= header.columns) return;
    for (int64_t y = first_y; y < header.rows; y += step_y) {
      png_read_row(png_, line_.data(), nullptr);
      for (int64_t x = first_x, pixel = 0; x < header.columns; x += step_x, ++pixel) {
        if (window.Contains(x, y)) values[window.Index(x, y)] = ValueAt(pixel);
      }
    }
  }

  // In the line that was read last.
  float ValueAt(int64_t pixel) {
    const auto sample = [&](int channel) {
      const int64_t i = pixel * channels_ + channel;
      return is_wide_ ? line_[2 * i] << 8 | line_[2 * i + 1] : line_[i];
    };
    const int value = sample(channel_);
    if (pixels_ == Pixels::kPacked)
      return static_cast<float>(value << 16 | sample(1) << 8 | sample(2));
    if (channels_ == 3 && pixels_ != Pixels::kChannel)
      has_colour_ |= sample(1) != value || sample(2) != value;
    return static_cast<float>(value);
  }

  std::shared_ptr<std::istream> stream_;
  Pixels pixels_;
  int channel_;
  int channels_ = 1;
  bool is_wide_ = false;
  std::string error_;
  png_structp png_;
  png_infop info_;
  std::vector<png_byte> line_;
  bool has_colour_ = false;
};

}  // namespace

OpenedHeightmap OpenPng(const RasterFile& file, const RasterRequest& request) {
  auto png = std::make_unique<Png>(file, request);
  LW_RETURN_IF_ERROR(png->ReadHeader());
  return png;
}

}  // namespace leeward
