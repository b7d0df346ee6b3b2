#include "client/cli/flow_files.h"

#include <png.h>

#include <bit>

#include <absl/strings/str_format.h>

namespace leeward::cli {
namespace {

// Still air is exactly 128, or 32,768, so the lowest code is not used.
std::vector<png_byte> PixelsOf(const FlowGrid& grid, double scale_mps, int bits, float north) {
  const int zero = 1 << (bits - 1);
  std::vector<png_byte> pixels;
  const auto put = [&](int code) {
    if (bits == 16) pixels.push_back(code >> 8);
    pixels.push_back(code & 0xff);
  };
  for (int row = grid.cells.y - 1; row >= 0; --row) {
    for (int column = 0; column < grid.cells.x; ++column) {
      const auto& [flow, present] = grid.samples[row * grid.cells.x + column];
      for (const float mps : {flow.velocity.x, north * flow.velocity.y, flow.velocity.z})
        put(zero + static_cast<int>(std::lround(Clamp(mps / scale_mps, -1.0, 1.0) * (zero - 1))));
      put(present ? 2 * zero - 1 : 0);
    }
  }
  return pixels;
}

// libpng's simplified calls would mark the file as colour, and multiply by alpha.
bool WritePng(const Vec3i& cells, int bits, std::vector<png_byte>& pixels, std::string& comment,
              std::string& bytes) {
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  if (info == nullptr || setjmp(png_jmpbuf(png)) != 0) {
    png_destroy_write_struct(&png, &info);
    return false;
  }
  const auto append = [](png_structp to, png_bytep data, size_t size) {
    static_cast<std::string*>(png_get_io_ptr(to))->append(data, data + size);
  };
  png_set_write_fn(png, &bytes, append, [](png_structp) {});
  png_set_IHDR(png, info, cells.x, cells.y, bits, PNG_COLOR_TYPE_RGBA, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  char key[] = "Comment";
  const png_text text{.compression = PNG_TEXT_COMPRESSION_NONE, .key = key, .text = comment.data()};
  png_set_text(png, info, &text, 1);
  png_write_info(png, info);
  for (int row = 0; row < cells.y; ++row)
    png_write_row(png, &pixels[pixels.size() / cells.y * row]);
  png_write_end(png, nullptr);
  png_destroy_write_struct(&png, &info);
  return true;
}

}  // namespace

absl::StatusOr<std::string> EncodeFlowMap(const FlowGrid& grid, double scale_mps, int bits,
                                          bool green_is_south) {
  std::vector<png_byte> pixels = PixelsOf(grid, scale_mps, bits, green_is_south ? -1 : 1);
  std::string comment = absl::StrFormat(
      R"({"leeward_flow_map": 1, "scale_mps": %.9g, "green": "%s", "west_m": %.12g, )"
      R"("south_m": %.12g, "spacing_m": %.12g})",
      scale_mps, green_is_south ? "south" : "north", grid.corner_m.x, grid.corner_m.y,
      grid.spacing_m);
  std::string bytes;
  if (WritePng(grid.cells, bits, pixels, comment, bytes)) return bytes;
  return absl::ResourceExhaustedError("there is no memory for the picture; make it smaller");
}

std::string EncodeVtk(const FlowGrid& grid, bool is_river) {
  const double h = grid.spacing_m;
  const Vec3d first_m = grid.corner_m + Vec3d{h, h, h} / 2.0;
  std::string bytes = absl::StrFormat(
      "# vtk DataFile Version 3.0\nLeeward flow, format 1\nBINARY\nDATASET STRUCTURED_POINTS\n"
      "DIMENSIONS %d %d %d\nORIGIN %.12g %.12g %.12g\nSPACING %.12g %.12g %.12g\nPOINT_DATA %d\n",
      grid.cells.x, grid.cells.y, grid.cells.z, first_m.x, first_m.y, first_m.z, h, h, h,
      grid.samples.size());
  // Legacy VTK is big-endian.
  const auto put = [&](float value) {
    for (int shift = 24; shift >= 0; shift -= 8)
      bytes += static_cast<char>(std::bit_cast<uint32_t>(value) >> shift);
  };
  const auto put_channels = [&](int first, int count) {
    for (const FlowSample& sample : grid.samples) {
      for (int channel = first; channel < first + count; ++channel) put(sample.flow[channel]);
    }
    bytes += '\n';
  };
  const auto begin_field = [&](const char* name, int count) {
    absl::StrAppendFormat(&bytes, "%s %d %d float\n", name, count, grid.samples.size());
  };
  bytes += "VECTORS velocity_mps float\n";
  put_channels(kVelocity, 3);
  bytes += "FIELD flow 4\n";
  begin_field("twist", 3);
  put_channels(kTwist, 3);
  begin_field("intensity_m2ps2", kShCount);
  put_channels(kIntensity, kShCount);
  begin_field(is_river ? "depth_m" : "density", 1);
  put_channels(kDensity, 1);
  begin_field(is_river ? "wet" : "air", 1);
  for (const FlowSample& sample : grid.samples) put(sample.present ? 1 : 0);
  return bytes + '\n';
}

}  // namespace leeward::cli
