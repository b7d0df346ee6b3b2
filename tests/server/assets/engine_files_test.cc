// The heightmaps of engines and terrain tools.
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfOutputFile.h>
#include <ImfTiledOutputFile.h>

#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "kernels/math/random.h"
#include "tests/server/assets/terrains.h"

namespace leeward::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pointwise;

constexpr char kRange[] = "spacing_m: 30, height_range_m: [100, 300]";

// From 0 to 1, with no symmetry.
double Knoll(int x, int y) { return std::exp(-(std::pow(x - 12, 2) + std::pow(y - 20, 2)) / 150); }
Samples Knoll(double top, int columns = 33, int rows = 33, int left = 0, int first = 0) {
  Samples samples{columns, rows};
  for (int i = 0; i < columns * rows; ++i) {
    const double value = top * Knoll(left + i % columns, first + i / columns);
    samples.values.push_back(top > 100 ? std::round(value) : value);
  }
  return samples;
}

auto IsTheKnoll(double within_m, int columns = 33, int rows = 33) {
  std::vector<float> heights = FromTheSouth(Knoll(1, columns, rows));
  for (float& height : heights) height = 100 + 200 * height;
  return Pointwise(FloatNear(within_m), heights);
}

std::string MakeExr(const std::vector<std::string>& channels, Imf::Compression compression,
                    bool tiled = false) {
  const ScratchFolder folder;
  const std::string path = folder.path() / "a.exr";
  const Imath::Box2i box({-5, 7}, {27, 39});
  Imf::Header header(box, box);
  header.compression() = compression;
  const Samples knoll = Knoll(1.0);
  std::vector<float> values(knoll.values.begin(), knoll.values.end());
  Imf::FrameBuffer buffer;
  for (const std::string& name : channels) {
    header.channels().insert(name, Imf::Channel(Imf::FLOAT));
    buffer.insert(name, Imf::Slice::Make(Imf::FLOAT, values.data(), box));
  }
  if (tiled) {
    header.setTileDescription(Imf::TileDescription(16, 8));
    Imf::TiledOutputFile file(path.c_str(), header);
    file.setFrameBuffer(buffer);
    file.writeTiles(0, file.numXTiles() - 1, 0, file.numYTiles() - 1);
  } else {
    Imf::OutputFile file(path.c_str(), header);
    file.setFrameBuffer(buffer);
    file.writePixels(33);
  }
  return ReadFile(path);
}

// Each value several times, and then `last`, if that is not negative.
Samples Interleaved(const Samples& samples, int copies, double last = -1) {
  Samples all;
  for (const double value : samples.values) {
    all.values.insert(all.values.end(), copies, value);
    if (last >= 0) all.values.push_back(last);
  }
  return all;
}

TEST(EngineFiles, FloatsLoadFromExrRawAndTiff) {
  for (const auto& [name, file, keys] :
       {std::tuple{"a.exr", MakeExr({"R", "G", "B", "A"}, Imf::ZIP_COMPRESSION), ""},
        {"a.EXR", MakeExr({"Y"}, Imf::PIZ_COMPRESSION, true), ""},
        {"a.exr", MakeExr({"height"}, Imf::NO_COMPRESSION), ""},
        {"a.exr", MakeExr({"View.R", "View.G", "View.B"}, Imf::RLE_COMPRESSION), ""},
        {"a.r32", MakeRaw(Knoll(1.0), 32), ""},
        {"a.raw", MakeRaw(Knoll(1.0), 32, true), ", raw: {bits: 32, big_endian: true}"},
        {"a.tif", MakeTiff(Knoll(1.0), {.pixel_scale = {}, .tie_point = {}, .geo_keys = {}}),
         ""}}) {
    const Terrain terrain = Must(Read(name, file, absl::StrCat(kRange, keys)));
    EXPECT_THAT(terrain.heights, IsTheKnoll(1e-3)) << name;
    EXPECT_EQ(terrain.size_m.x, 960);
    EXPECT_THAT(terrain.warnings, IsEmpty());
    EXPECT_THAT(Read(name, file, absl::StrCat("spacing_m: 30", keys)), FailsWith("height_range_m"));
    EXPECT_NEAR(Must(Read(name, file, absl::StrCat("unity: {size: [9, 50, 9]}", keys))).max_m, 50,
                1e-4);
  }
  EXPECT_THAT(Read("a.exr", MakeExr({"a", "b"}, Imf::ZIP_COMPRESSION), kRange),
              FailsWith("2 channels"));
}

TEST(EngineFiles, ACutExrIsRefused) {
  for (const bool tiled : {false, true}) {
    const std::string file = MakeExr({"Y"}, Imf::ZIP_COMPRESSION, tiled);
    for (size_t size = 1; size < file.size(); size += 37)
      EXPECT_THAT(Read("a.exr", file.substr(0, size), kRange), FailsWith("truncated")) << size;
  }
}

TEST(EngineFiles, FloatsThatAreMetresTakeNoRange) {
  const std::string file = MakeRaw(Knoll(40.0), 32);
  EXPECT_EQ(Must(Read("a.r32", file, "spacing_m: 30")).max_m, 40);
  EXPECT_THAT(Read("a.r32", file, "spacing_m: 30, height_range_m: [0, 40]"),
              FailsWith("remove terrain.height_range_m"));
  const std::string map = MakeTiff(Knoll(1.0));
  EXPECT_THAT(Must(Read("a.tif", map)).warnings, Contains(HasSubstr("height_range_m")));
  EXPECT_THAT(Must(Read("a.tif", map, "height_range_m: [100, 300]")).heights, IsTheKnoll(1e-3));
  const std::string low = MakeRaw(Knoll(1.0), 32);
  EXPECT_EQ(Must(Read("a.r32", low, "spacing_m: 30, height_unit: metres")).max_m, 1);
  EXPECT_THAT(Must(Read("a.r32", low, "spacing_m: 0.1")).warnings, Contains(HasSubstr("0 to 1")));
}

TEST(EngineFiles, AMisreadRawIsRefusedWithAReadingThatWorks) {
  const struct {
    std::string file, keys, remedy;
    int columns = 33, rows = 33;
  } cases[] = {
      {MakeRaw(Knoll(1.0), 32), "", "{columns: 33, bits: 32}"},
      {MakeRaw(Knoll(1.0), 32), ", raw: {columns: 33}", "{columns: 33, bits: 32}"},
      {MakeRaw(Knoll(65535), 16, true), "", "{columns: 33, bits: 16, big_endian: true}"},
      {MakeRaw(Knoll(255), 8), "", "{columns: 33, bits: 8}"},
      {MakeRaw(Interleaved(Knoll(255), 3), 8), "", "{columns: 33, bits: 8, channels: 3}"},
      {MakeRaw(Interleaved(Knoll(65535), 3, 65535)), "", "{columns: 33, bits: 16, channels: 4}"},
      {MakeRaw(Interleaved(Knoll(65535), 4)), "", "{columns: 33, bits: 16, channels: 4}"},
      {MakeRaw(Knoll(65535, 64, 16)), "", "{columns: 64, bits: 16}", 64, 16},
      {MakeRaw(Knoll(65535, 16, 64)), "", "{columns: 16, bits: 16}", 16, 64}};
  for (const auto& [file, keys, remedy, columns, rows] : cases) {
    SCOPED_TRACE(remedy);
    const std::string message(Read("a.raw", file, kRange + keys).status().message());
    EXPECT_THAT(message.substr(0, message.find("; or ")), HasSubstr(remedy));
    const Terrain terrain = Must(Read("a.raw", file, absl::StrCat(kRange, ", raw: ", remedy)));
    EXPECT_THAT(terrain.heights, IsTheKnoll(0.4, columns, rows));
  }
  const std::string noise =
      MakeRaw(Draw(32, [](int x, int y) { return 65535 * RandomUnit(x, y); }));
  EXPECT_THAT(Read("a.raw", noise, kRange), FailsWith("is noise"));
  EXPECT_THAT(
      Must(Read("a.raw", noise, absl::StrCat(kRange, ", raw: {columns: 32, rows: 32, bits: 16}")))
          .warnings,
      Contains(HasSubstr("is noise")));
}

TEST(EngineFiles, OddButTrueRawsLoad) {
  const std::function<double(int, int)> grounds[] = {
      [](int, int) { return 32768; },
      [](int x, int y) { return std::round(32768 + 4 * RandomUnit(x, y)); },
      [](int x, int y) { return std::round(90 * y + 3 * RandomUnit(x, y)); },
      [](int x, int y) { return 65535 * (Knoll(x, y) > 0.5 ? 1 : 0); },
      [](int x, int) { return 100 * x; },
      [](int, int y) { return 256 * y; },
      [](int x, int y) { return x % 8 < 4 && y % 8 < 5 ? 20000 : 0; },  // City blocks.
      [](int x, int y) { return x == 30 && y == 33 ? 60000 : 100; },
      [](int x, int y) { return std::round(60000 * Knoll(x / 4 * 2, y / 4 * 2)); },  // Enlarged.
      [](int x, int y) { return 257 * std::round(255 * Knoll(x, y)); },
      [](int x, int y) { return std::round(32768 + 40 * Knoll(x, y) + RandomUnit(x, y)); },
      [](int x, int y) { return std::round(9000 * Knoll(x, y) + 200 * RandomUnit(x, y)); }};
  for (size_t i = 0; i < std::size(grounds); ++i) {
    for (const int side : {64, 65})
      EXPECT_OK(Read("a.r16", MakeRaw(Draw(side, grounds[i])), kRange)) << i << " of " << side;
  }
}

TEST(EngineFiles, ColoursEncodeHeightsByAKey) {
  for (const auto& [key, per_m, lowest_m] :
       {std::tuple("terrain_rgb", 10, -10000), {"terrarium", 256, -32768}}) {
    Samples packed = Knoll(1.0);
    for (double& value : packed.values) value = std::round((100 + 200 * value - lowest_m) * per_m);
    const std::string file = MakePng(packed, {.bits = 8, .channels = 3, .packed = true});
    EXPECT_THAT(Must(Read("a.png", file, absl::StrCat("spacing_m: 30, encoding: ", key))).heights,
                IsTheKnoll(0.051));
    EXPECT_THAT(
        Read("a.png", file,
             absl::StrCat("spacing_m: 30, encoding: ", per_m == 10 ? "terrarium" : "terrain_rgb")),
        FailsWith("try the other"));
    for (const char* keys : {"spacing_m: 30", kRange})
      EXPECT_THAT(Read("a.png", file, keys), FailsWith("encoding: terrain_rgb"));
  }
  EXPECT_THAT(Read("a.png", MakePng(Ramp(4, 4)), "spacing_m: 1, encoding: terrarium"),
              FailsWith("needs red, green and blue"));
}

TEST(EngineFiles, TilesAreJoinedByTheirSeams) {
  for (const int shared : {0, 1}) {
    for (const bool y_up : {false, true}) {
      const ScratchFolder folder;
      for (int i = 0; i < 6; ++i) {
        folder.Write(absl::StrCat("Hill_X", i % 3, "_y", y_up ? 1 - i / 3 : i / 3, ".png"),
                     MakePng(Knoll(65535, 16 + shared, 16 + shared, i % 3 * 16, i / 3 * 16)));
      }
      const std::string five =
          "@Hill_X2_y1.png, @Hill_X0_y0.png, @Hill_X1_y0.png, @Hill_X2_y0.png, @Hill_X0_y1.png";
      const std::string keys = absl::StrCat(kRange, ", file: [", five, ", @Hill_X1_y1.png]");
      const Terrain whole = Must(LoadIn(folder, keys));
      EXPECT_THAT(whole.heights, IsTheKnoll(0.01, 48 + shared, 32 + shared));
      EXPECT_EQ(Must(LoadIn(folder, keys + ", crop: {offset_m: [420, 390], size_m: 300}"))
                    .HeightAt(90, 120),
                whole.HeightAt(510, 510));
      EXPECT_THAT(LoadIn(folder, absl::StrCat(kRange, ", file: [", five, "]")),
                  FailsWith("x1_y1 is missing"));
      folder.Write("Hill_X1_y1.png", MakePng(Ramp(4, 4)));
      EXPECT_THAT(LoadIn(folder, keys), AllOf(FailsWith("Hill_X1_y1.png"), FailsWith("size")));
    }
  }
}

}  // namespace
}  // namespace leeward::testing
