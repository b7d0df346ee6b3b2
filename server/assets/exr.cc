// OpenEXR, through its C library, which allocates nothing until it is asked for pixels, and then
// its C++ one, which has every compression.
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfIO.h>
#include <ImfInputFile.h>
#include <openexr.h>

#include <cmath>

#include "input/reading.h"
#include "kernels/status.h"
#include "server/assets/heightmap.h"

namespace leeward {
namespace {

// No compression makes a row of samples smaller than this share of a byte each.
constexpr double kLeastBytesPerSample = 1e-4;

absl::Status NotExr(std::string_view cause) {
  return Invalid("the file is truncated, damaged or not an EXR (%s); copy or export it again",
                 Printable(cause));
}

class ExrStream : public Imf::IStream {
 public:
  explicit ExrStream(std::shared_ptr<std::istream> stream)
      : Imf::IStream("EXR"), stream_(std::move(stream)) {}

  bool read(char out[], int count) override {
    if (!ReadAt(*stream_, static_cast<int64_t>(at_), out, count))
      throw std::runtime_error("it ends early");
    at_ += count;
    return true;
  }
  uint64_t tellg() override { return at_; }
  void seekg(uint64_t at) override { at_ = at; }

 private:
  std::shared_ptr<std::istream> stream_;
  uint64_t at_ = 0;
};

class Exr : public Heightmap {
 public:
  Exr(const RasterFile& file, RasterRequest request)
      : stream_(file.stream), request_(std::move(request)) {}

  absl::Status ReadHeader() {
    exr_context_initializer_t how = EXR_DEFAULT_CONTEXT_INITIALIZER;
    how.user_data = stream_.get();
    how.error_handler_fn = [](exr_const_context_t, exr_result_t, const char*) {};
    how.size_fn = [](exr_const_context_t, void* stream) {
      return StreamSize(*static_cast<std::istream*>(stream));
    };
    how.read_fn = [](exr_const_context_t, void* data, void* out, uint64_t count, uint64_t offset,
                     exr_stream_error_func_ptr_t) -> int64_t {
      auto& stream = *static_cast<std::istream*>(data);
      stream.clear();
      stream.seekg(static_cast<std::streamoff>(offset));
      return stream.read(static_cast<char*>(out), static_cast<std::streamsize>(count)).gcount();
    };
    exr_context_t context = nullptr;
    const exr_result_t result = exr_start_read(&context, "EXR", &how);
    absl::Status status = result == EXR_ERR_SUCCESS ? Describe(context)
                                                    : NotExr(exr_get_default_error_message(result));
    exr_finish(&context);
    return status;
  }

  absl::Status Read(const Window& window, std::span<float> values) override {
    try {
      ExrStream stream(stream_);
      Imf::InputFile file(stream, 0);
      std::vector<float> line(header.columns * channels_.size());
      Imf::FrameBuffer buffer;
      for (size_t i = 0; i < channels_.size(); ++i) {
        Imf::Slice slice = Imf::Slice::Make(Imf::FLOAT, &line[i * header.columns],
                                            Imath::V2i(corner_.x, 0), header.columns, 1);
        slice.yStride = 0;
        buffer.insert(channels_[i], slice);
      }
      file.setFrameBuffer(buffer);
      for (int64_t y = 0; y < window.rows; ++y) {
        file.readPixels(static_cast<int>(corner_.y + window.row + y));
        for (int64_t i = header.columns; i < std::ssize(line); ++i) {
          // Some tools leave green and blue at 0.
          if (line[i] != 0 && std::islessgreater(line[i], line[i % header.columns]))
            return Invalid("the picture has colours; export the heights alone, in grey");
        }
        std::copy_n(&line[window.column], window.columns, &values[y * window.columns]);
      }
    } catch (const std::exception& error) {
      return NotExr(error.what());
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Describe(exr_const_context_t context) {
    exr_attr_box2i_t box{};
    exr_storage_t storage{};
    const exr_attr_chlist_t* list = nullptr;
    uint64_t block_bytes = 0;
    int parts = 0;
    if (exr_get_data_window(context, 0, &box) != EXR_ERR_SUCCESS ||
        exr_get_storage(context, 0, &storage) != EXR_ERR_SUCCESS ||
        exr_get_count(context, &parts) != EXR_ERR_SUCCESS ||
        exr_get_channels(context, 0, &list) != EXR_ERR_SUCCESS ||
        exr_get_chunk_unpacked_size(context, 0, &block_bytes) != EXR_ERR_SUCCESS) {
      return NotExr("its header is incomplete");
    }
    if (parts != 1 || (storage != EXR_STORAGE_SCANLINE && storage != EXR_STORAGE_TILED))
      return Invalid("it has several parts or deep pixels; export a plain picture");
    corner_ = {box.min.x, box.min.y};
    uint32_t tile_columns = 1, tile_rows = 1;
    if (storage == EXR_STORAGE_TILED)
      exr_get_tile_descriptor(context, 0, &tile_columns, &tile_rows, nullptr, nullptr);
    header = {.columns = int64_t{box.max.x} - box.min.x + 1,
              .rows = int64_t{box.max.y} - box.min.y + 1,
              .unit_m = 1,
              .full_scale = 1,
              .format = "EXR"};
    const auto columns = static_cast<double>(header.columns),
               rows = static_cast<double>(header.rows);
    if (columns * rows * kLeastBytesPerSample > static_cast<double>(StreamSize(*stream_)))
      return NotExr(absl::StrFormat("it cannot hold %d x %d pixels", header.columns, header.rows));
    header.scratch_bytes =
        4.0 * static_cast<double>(block_bytes) + 12 * columns * tile_rows +
        32 * rows * (storage == EXR_STORAGE_TILED ? columns / tile_columns / tile_rows : 1);
    return ChooseChannels({list->entries, static_cast<size_t>(list->num_channels)});
  }

  // A layer's are named such as "height.R".
  absl::Status ChooseChannels(std::span<const exr_attr_chlist_entry_t> all) {
    const auto add = [&](char letter) {
      for (const exr_attr_chlist_entry_t& entry : all) {
        const std::string name = entry.name.str;
        if (name.substr(name.rfind('.') + 1) == std::string(1, letter)) channels_.push_back(name);
      }
    };
    const bool one = request_.pixels == RasterRequest::Pixels::kChannel;
    for (const char letter : one ? std::string(1, "RGBA"[request_.channel]) : "RGB") add(letter);
    if (channels_.empty() && request_.channel == 0) add('Y');
    if (channels_.empty() && request_.channel == 0 && all.size() == 1)
      channels_.emplace_back(all[0].name.str);
    if (!channels_.empty() && channels_.size() <= 3) return absl::OkStatus();
    return Invalid("which of its %d channels to read is unclear; export that one alone",
                   all.size());
  }

  std::shared_ptr<std::istream> stream_;
  RasterRequest request_;
  Imath::V2i corner_{0, 0};
  std::vector<std::string> channels_;
};

}  // namespace

OpenedHeightmap OpenExr(const RasterFile& file, const RasterRequest& request) {
  auto exr = std::make_unique<Exr>(file, request);
  LW_RETURN_IF_ERROR(exr->ReadHeader());
  return exr;
}

}  // namespace leeward
