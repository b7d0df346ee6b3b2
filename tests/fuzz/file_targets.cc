#include <algorithm>
#include <cmath>

#include "input/world_file.h"
#include "kernels/text.h"
#include "server/assets/mesh_file.h"
#include "server/assets/probe_file.h"
#include "server/assets/raster_file.h"
#include "server/assets/terrain.h"
#include "tests/fuzz/targets.h"
#include "tests/server/assets/heightmap_files.h"
#include "tests/server/assets/mesh_files.h"

namespace leeward::testing {
namespace {

using Seeds = std::vector<std::string>;
using std::string_literals::operator""s;

// Small, so that a header that claims a large terrain costs little time.
constexpr int64_t kMemory = 1 << 18;

absl::StatusOr<bool> Refused(const absl::Status& status) {
  const std::string message(status.message());
  if (!message.empty() && Escaped(message) == message) return false;
  return absl::InternalError("a refusal is not one printable line: " + message);
}

absl::StatusOr<bool> RunTerrain(std::string_view file, const v1::Terrain& description) {
  const absl::StatusOr<Terrain> terrain =
      ReadTerrain({RasterInMemory(description.file(), std::string(file))}, description, kMemory);
  if (!terrain.ok()) return Refused(terrain.status());
  if (std::ssize(terrain->heights) != int64_t{terrain->columns} * terrain->rows ||
      std::ssize(terrain->heights) * 4 > kMemory) {
    return absl::InternalError("the terrain has the wrong size");
  }
  // Filling averages floats, and so may round past the range.
  const double slack = 1e-5 * (1 + std::abs(terrain->min_m) + std::abs(terrain->max_m));
  const auto in_range = [&](double height) {
    return height >= terrain->min_m - slack && height <= terrain->max_m + slack;
  };
  if (!std::ranges::all_of(terrain->heights, in_range) || !in_range(terrain->HeightAt(15, 15)) ||
      !std::isfinite(slack) || !(terrain->size_m.x > 0 && terrain->size_m.y > 0)) {
    return absl::InternalError("a height or a size is out of range");
  }
  return true;
}

v1::Terrain FileNamed(const char* name) {
  v1::Terrain description;
  description.set_file(name);
  return description;
}

absl::StatusOr<bool> RunPng(std::string_view input) {
  v1::Terrain description = FileNamed("a.png");
  description.mutable_unreal();
  return RunTerrain(input, description);
}

// A RAW file has no structure, so its description varies too: a world file, a NUL, and the file.
absl::StatusOr<bool> RunRaw(std::string_view input) {
  const size_t end = std::min(input.find('\0'), input.size());
  absl::StatusOr<v1::World> world = ParseWorld(input.substr(0, end), "a.yaml");
  if (!world.ok()) return Refused(world.status());
  world->mutable_terrain()->set_file("a.raw");
  return RunTerrain(input.substr(std::min(end + 1, input.size())), world->terrain());
}

absl::StatusOr<bool> RunWorld(std::string_view input) {
  const absl::StatusOr<v1::World> world = ParseWorld(input, "a.yaml");
  if (!world.ok()) return Refused(world.status());
  // Parsing fails on a string that is not UTF-8.
  if (!v1::World().ParseFromString(world->SerializeAsString())) {
    return absl::InternalError("the world cannot be sent");
  }
  if (!std::isfinite(world->tick_hz()) || !std::isfinite(world->wind().cell_m())) {
    return absl::InternalError("a number is not finite");
  }
  return true;
}

absl::StatusOr<bool> RunProbes(std::string_view input) {
  const absl::StatusOr<std::vector<ProbeLine>> probes = ParseProbes(input, "a.csv");
  if (!probes.ok()) return Refused(probes.status());
  const auto is_place = [](const ProbeLine& probe) {
    return IsFinite(probe.place_m) && probe.place_m.z >= 0;
  };
  if (!probes->empty() && std::ranges::all_of(*probes, is_place)) return true;
  return absl::InternalError("there is no probe, or one is not a place");
}

absl::StatusOr<bool> JudgeMesh(const absl::StatusOr<Triangles>& read) {
  if (!read.ok()) return Refused(read.status());
  const auto is_whole = [&](const auto& corners) {
    return std::ranges::max(corners) < read->vertices.size();
  };
  if (read->corners.empty() || !std::ranges::all_of(read->corners, is_whole) ||
      !std::ranges::all_of(read->vertices, IsFinite<double>)) {
    return absl::InternalError("there is no triangle, or one is not whole");
  }
  const TriangleMesh mesh(*read);
  if (!mesh.Encloses(mesh.bounds().Centre()) || Length(mesh.bounds().HalfSize()) > 0) return true;
  return absl::InternalError("a point has an inside");
}

Seeds ObjSeeds() {
  return {"mtllib a.mtl\no a\nv 0 0 0\nv 2 0 0\nv 1 .5 0\nv 1 2e0 0 1\nvn 0 0 1\nf 1 2 3 4\n",
          "\uFEFF# A\r\nv 0 0 0\r\nv 1 0 \\\r\n0\r\nv 0 1 -1\r\nvt 0 0\r\nf -1/1 2//1 1/1/1"};
}

Seeds GltfSeeds() {
  return {SquareGltf(), SquareGlb(), SkinnedGltf(), SparseGltf(), MeshoptGltf()};
}

Seeds WorldSeeds() {
  return {R"(version: 1
name: "b\u00fctte"  # A comment.
tick_hz: 20
terrain: {procedural: {kind: island, seed: 7, size_m: 4096}, origin_m: [1, 2]}
wind:
  cell_m: 60
  spin_up: false
  emitters:
    - &fan {kind: vortex, position_m: [1, 2, 3], shape: {box: {size_m: {x: 1}}}}
    - <<: *fan
      name: >
        other
)",
          R"({"name": "a", "wind": {"inflow": {"speedMps": 1e1}}})",
          "\xff\xfes\0e\0e\0d\0:\0 \0\x31\0"s};
}

Seeds ProbeSeeds() {
  return {"x,y,above_ground\r\n1.5,-2,10\r\n# note\r\n\"1,234.5\",4,0\r\n",
          "\uFEFFTitle\nY;name;X (m);Above ground\nm;;m;m\n1,5;a;2;3\n"};
}

Seeds AsciiGridSeeds() {
  return {MakeAsciiGrid({3, 3, {1.5, 2, 3, -9999, 5, 6, 7, 8, 9}}),
          "NCOLS 2\r\nNROWS 2\r\nxllcenter 10\r\nyllcenter 50\r\ndx 0,001\r\ndy 0,001\r\n1,5 "
          "2\r\n3 nan"};
}

Seeds TiffSeeds() {
  const Samples ramp = Ramp(18, 4);
  return {MakeTiff(ramp, {.nodata = "5", .metadata = R"(<Item role="scale">2</Item>)"}),
          MakeTiff(ramp, {.type = 'i',
                          .bits = 16,
                          .tiled = true,
                          .compressed = true,
                          .mode = "wb",
                          .geo_keys = {{1024, 1}, {3076, 9003}, {4099, 9002}}}),
          MakeTiff(ramp, {.type = 'u',
                          .bits = 8,
                          .bands = 2,
                          .mode = "w8",
                          .pixel_scale = {},
                          .matrix = {1e-3, 0, 0, 5, 0, -1e-3, 0, 45, 0, 0, 0, 0, 0, 0, 0, 1},
                          .geo_keys = {{1024, 2}, {2054, 9102}}})};
}

Seeds PngSeeds() {
  return {MakePng(Ramp(5, 4)), MakePng(Ramp(9, 3), {.bits = 8, .channels = 4, .interlaced = true})};
}

Seeds RawSeeds() {
  const std::string file = '\0' + MakeRaw(Ramp(6, 6));
  return {
      "terrain: {spacing_m: [2, 3], height_range_m: [0, 9], nodata: 4, first_row: south}" + file,
      "terrain: {unity: {size: [9, 9, 9]}, raw: {bits: 8, columns: 12, rows: 6}}" + file,
      "terrain: {unreal: {scale: [90, 90, 9]}, crop: {offset_m: [1, 1], size_m: 2}}" + file,
      "terrain: {spacing_m: 9, height_range_m: [0, 65535], sea_level_m: 1, nodata: 3}" + file,
      "terrain: {spacing_m: 9, sea_level_m: 0, raw: {bits: 32}}\0"s + MakeRaw(Ramp(13, 13), 32)};
}

}  // namespace

std::vector<FuzzTarget> FileTargets() {
  return {{"world_file", WorldSeeds, RunWorld},
          {"probe_file", ProbeSeeds, RunProbes},
          {"ascii_grid", AsciiGridSeeds,
           [](std::string_view in) { return RunTerrain(in, FileNamed("a.asc")); }},
          {"xyz", [] { return Seeds{"x;y;z\n0;0;1,5\n2;0;2\n# a\n0;2;3\n2;2;4\n"}; },
           [](std::string_view in) { return RunTerrain(in, FileNamed("a.xyz")); }},
          {"geotiff", TiffSeeds,
           [](std::string_view in) { return RunTerrain(in, FileNamed("a.tif")); }},
          {"png", PngSeeds, RunPng},
          {"raw", RawSeeds, RunRaw},
          {"obj", ObjSeeds,
           [](std::string_view in) { return JudgeMesh(ParseObj(std::string(in), kMemory)); }},
          {"gltf", GltfSeeds,
           [](std::string_view in) { return JudgeMesh(ParseGltf(in, "", kMemory)); }}};
}

}  // namespace leeward::testing
