// A relay's copy of every kind of tile encodes what the server's own tile does.
#include <absl/strings/str_cat.h>

#include "server/layers/table.h"
#include "tests/scenes/water_world.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

// Everything in it moves. The banner tears, and the hut drips.
std::string EveryLayer() {
  return absl::StrCat(R"(
terrain: {procedural: {kind: hills, size_m: 64, relief_m: 4}, sea_level_m: 1}
wind: {cell_m: 8, ceiling_m: 64, spin_up: false, inflow: {speed_mps: 9, sway: 0.3},
       emitters: [{kind: vortex, position_m: [30, 30, 20], speed_mps: 20}]}
river: {cell_m: 4, sources: [{position_m: [20, 20], discharge_m3ps: 40}]}
ocean: {resolution: 64}
ripples: {}
volumes:
  - {name: tank, position_m: [30, 30, 9], size_m: [1.6, 1.2, 1.6], cell_m: 0.2, walls: tank, liquid: {},
     emitters: [{kind: liquid, once: true, position_m: [0.4, 0, 1], shape: {box: {size_m: [0.8, 2, 1]}}}]}
deformables:
  - {name: banner, position_m: [20, 20, 12], tear_n: 2, pins: [{side: top}],
     cloth: {grid: {width_m: 1, height_m: 1, columns: 6, rows: 6}, density_kgm2: 2}}
bodies: [{name: mill, position_m: [9, 9, 30], parts: [{shape: {sphere: {radius_m: 1}}}]}]
wetness: {surfaces: [{name: hut, resolution: 32, position_m: [40, 40, 9], mesh: )",
                      SourcePath("deploy/worlds/cottage.obj").string(), "}]}");
}

struct Pair {
  std::unique_ptr<Tile> tile;
  std::unique_ptr<Mirror> mirror;
  std::vector<TileVersion> versions;
};

class Mirrors : public ::testing::Test {
 protected:
  // The first tile of each level, or the first group's.
  void Watch(const v1::LayerInfo& layer) {
    TileSource& source = world.layer(layer.name()).tiles();
    const Vec3i place{source.layout().grouped ? source.Groups()->front().id : 0, 0, 0};
    const int last = source.layout().levels - 1;
    for (int level = 0; level <= last; ++level) {
      if (!source.HasTile(level, place) || (source.layout().grouped && level % last != 0)) continue;
      const TileKey key{static_cast<int>(layer.index()), level, place};
      pairs[key.Pack()].tile = source.MakeTile(level, place);
    }
  }

  // Returns how many differences it compared.
  int Follow(const TileKey& key, Pair& pair) {
    const v1::LayerInfo& layer = world.simulation().info().layers(key.layer);
    Tile* const tile = pair.tile.get();
    world.layer(layer.name()).tiles().Capture({&tile, 1});
    if (!tile->Update(world.simulation().tick())) return 0;
    const TileVersion now = tile->version();
    if (pair.versions.empty() || tile->After(pair.versions.back()) == 0) {
      pair.versions.clear();
      pair.mirror = MakeMirror(layer, key);
      EXPECT_OK(pair.mirror->Follow(tile->EncodeWhole(), now));
    } else {
      EXPECT_OK(pair.mirror->Follow(tile->EncodeDifference(pair.versions.back(), now), now));
    }
    EXPECT_EQ(pair.mirror->version(), now);
    EXPECT_TRUE(pair.mirror->EncodeWhole() == tile->EncodeWhole());
    int compared = 0;
    for (const TileVersion from : pair.versions) {
      EXPECT_EQ(pair.mirror->After(from), tile->After(from));
      if (tile->After(from) == 0) continue;
      EXPECT_TRUE(pair.mirror->EncodeDifference(from, now) == tile->EncodeDifference(from, now));
      ++compared;
    }
    pair.versions.push_back(now);
    return compared;
  }

  WetWorld world;
  std::map<uint64_t, Pair> pairs;
};

TEST_F(Mirrors, EncodeTheSameWholeTilesAndDifferences) {
  ASSERT_OK(world.Load(EveryLayer()));
  const v1::WorldInfo& info = world.simulation().info();
  ASSERT_EQ(info.layers_size(), 10);
  ASSERT_OK(world.Run(0.1));
  for (const v1::LayerInfo& layer : info.layers()) Watch(layer);
  std::map<std::string, int> differences;
  for (int frame = 0; frame < 10; ++frame) {
    ASSERT_OK(
        world.Apply("commands {splash {position_m {x: 40 y: 40 z: 12} litres: 40 radius_m: 5}}"));
    ASSERT_OK(world.Apply(
        absl::StrCat("commands {set_body {name: 'mill' position_m {z: 30 x: ", frame, "}}}")));
    ASSERT_OK(world.Run(0.1));
    for (auto& [packed, pair] : pairs) {
      const TileKey key = TileKey::Unpack(packed);
      SCOPED_TRACE(absl::StrCat(info.layers(key.layer).name(), " at level ", key.level));
      differences[info.layers(key.layer).name()] += Follow(key, pair);
    }
  }
  for (const auto& [packed, pair] : pairs) EXPECT_NE(pair.mirror, nullptr) << packed;
  for (const char* layer :
       {"wind", "river", "swell", "volumes", "wetness", "deformables", "bodies"})
    EXPECT_GE(differences[layer], 5) << layer;
  EXPECT_GT(world.layer("deformables").stats().figure("tears"), 0);
}

TEST_F(Mirrors, RefuseDamageAndKindsThatTheyDoNotKnow) {
  ASSERT_OK(world.Load(EveryLayer()));
  for (const v1::LayerInfo& layer : world.simulation().info().layers()) {
    const TileKey key{static_cast<int>(layer.index()), 0, {1, 0, 0}};
    EXPECT_FALSE(MakeMirror(layer, key)->Follow("\xff\xff\xff", 1).ok()) << layer.name();
  }
  EXPECT_EQ(MakeMirror(v1::LayerInfo(), {}), nullptr);
  const TileSource& wet = world.layer("wetness").tiles();
  EXPECT_FALSE(wet.HasTile(0, {0, 0, 0}) || wet.HasTile(0, {2, 0, 0}) || wet.HasTile(3, {1, 0, 0}));
}

}  // namespace
}  // namespace leeward::testing
