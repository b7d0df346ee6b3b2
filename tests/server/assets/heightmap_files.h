// Small heightmap files, made in memory, for the readers' tests and as fuzzing seeds.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace leeward::testing {

struct Samples {
  int columns = 0;
  int rows = 0;
  std::vector<double> values;  // In the file's order.
};

// The value at (x, y) is 1 + x + 2 y, so that any mirroring or turning shows.
Samples Ramp(int columns, int rows);

struct TiffOptions {
  char type = 'f';  // 'u', 'i' or 'f'.
  int bits = 32;
  int bands = 1;
  bool tiled = false;
  bool compressed = false;
  const char* mode = "w";  // As TIFFOpen's: "wb" is big-endian, and "w8" is BigTIFF.
  std::vector<double> pixel_scale = {10, 10, 0};
  std::vector<double> tie_point = {0, 0, 0, 500000, 4000000, 0};
  std::vector<double> matrix;
  std::map<uint16_t, uint16_t> geo_keys = {{1024, 1}, {3072, 32612}, {3076, 9001}};  // UTM, metres.
  std::string nodata;
  std::string metadata;
};

struct PngOptions {
  int bits = 16;
  int channels = 1;
  bool interlaced = false;
  int tint = 0;         // Added to every channel but the first.
  bool packed = false;  // Each value is 65536 R + 256 G + B.
};

std::string MakeTiff(const Samples& samples, const TiffOptions& options = {});
std::string MakePng(const Samples& samples, const PngOptions& options = {});
// 32 bits are floats.
std::string MakeRaw(const Samples& samples, int bits = 16, bool big_endian = false);
// With cells of 10 m, and -9999 as nodata.
std::string MakeAsciiGrid(const Samples& samples);

}  // namespace leeward::testing
