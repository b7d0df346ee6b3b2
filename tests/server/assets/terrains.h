// Loading terrains in tests, from the keys of a description.
#pragma once

#include <cmath>
#include <functional>

#include <absl/strings/str_replace.h>

#include "input/world_file.h"
#include "server/assets/raster_file.h"
#include "server/assets/terrain.h"
#include "tests/server/assets/heightmap_files.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::testing {

inline constexpr int64_t kTerrainMemory = 256 << 20;
// With these keys, a 16-bit picture's values are metres.
inline constexpr char kScale[] = "spacing_m: 10, height_range_m: [0, 65535]";

inline v1::Terrain Describe(const std::string& keys) {
  const absl::StatusOr<v1::World> world = ParseWorld("terrain: {" + keys + "}", "test");
  EXPECT_OK(world);
  return world.ok() ? world->terrain() : v1::Terrain();
}

inline absl::StatusOr<Terrain> Load(const std::string& keys) {
  return LoadTerrain(Describe(keys), kTerrainMemory);
}

inline absl::StatusOr<Terrain> Read(const std::string& name, const std::string& bytes,
                                    const std::string& keys = "",
                                    int64_t max_bytes = kTerrainMemory) {
  return ReadTerrain({RasterInMemory(name, bytes)}, Describe("file: " + name + ", " + keys),
                     max_bytes);
}

inline Terrain Must(const absl::StatusOr<Terrain>& terrain) {
  EXPECT_OK(terrain);
  return terrain.ok() ? *terrain : Terrain{.columns = 1, .rows = 1, .heights = {NAN}};
}

inline Samples Draw(int side, const std::function<double(int, int)>& value) {
  Samples samples{side, side};
  for (int i = 0; i < side * side; ++i) samples.values.push_back(value(i % side, i / side));
  return samples;
}

// Of a file whose first row is the north one.
inline std::vector<float> FromTheSouth(const Samples& samples) {
  std::vector<float> heights;
  for (int y = samples.rows - 1; y >= 0; --y) {
    for (int x = 0; x < samples.columns; ++x)
      heights.push_back(samples.values[y * samples.columns + x]);
  }
  return heights;
}

// With `@` for the folder in the keys.
inline absl::StatusOr<Terrain> LoadIn(const ScratchFolder& folder, const std::string& keys) {
  return Load(absl::StrReplaceAll(keys, {{"@", folder.path().string() + "/"}}));
}

}  // namespace leeward::testing
