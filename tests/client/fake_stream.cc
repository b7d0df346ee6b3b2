#include "tests/client/fake_stream.h"

#include <zlib.h>

#include <algorithm>
#include <memory>

#include "client/cache/frame_check.h"
#include "kernels/wind/gusts.h"

namespace leeward::testing {
namespace {

constexpr double kCellM = 4;

Vec3i CellOf(const TileKey& key, int cell) {
  return key.place * kTileSide + Vec3i{cell & 7, cell >> 3 & 7, cell >> 6};
}

Vec3d CentreOf(const TileKey& key, int cell) {
  return (Cast<double>(CellOf(key, cell)) + Vec3d{0.5, 0.5, 0.5}) * (kCellM * (1 << key.level));
}

}  // namespace

FakeStream::FakeStream(uint64_t epoch) {
  world.set_name("fake");
  world.set_epoch(epoch);
  world.set_start_time_s(kStartS);
  world.set_tick_s(kTickS);
  world.set_ticks_per_frame(2);
  world.set_gameplay_level(1);
  SetVector(kOriginM, world.mutable_terrain()->mutable_min_m());
  v1::LayerInfo& layer = *world.add_layers();
  layer.set_name("wind");
  layer.mutable_wind()->set_roughness_m(0.03);
  layer.mutable_wind()->set_sea_roughness_m(0.0002);
  layer.mutable_wind()->set_inflow_roughness_m(0.03);
  v1::TileLayout& tiles = *layer.mutable_tiles();
  SetVector(kOriginM, tiles.mutable_origin_m());
  tiles.set_cell_m(kCellM);
  tiles.set_cells_x(64);
  tiles.set_cells_y(64);
  tiles.set_cells_z(32);
  tiles.set_levels(4);
  wind = [](const Vec3d&, double) {
    return Flowf{{10, 0, 0}, {}, AmbientIntensity({10, 0, 0}, 0.15f), 1};
  };
}

std::vector<TileKey> FakeStream::Level(int level) const {
  const Vec3i tiles = ToLayout(world.layers(0).tiles()).Tiles(level);
  std::vector<TileKey> keys;
  for (int i = 0; i < tiles.x * tiles.y * tiles.z; ++i) {
    const TileKey key{0, level, {i % tiles.x, i / tiles.x % tiles.y, i / tiles.x / tiles.y}};
    const double top_m = (key.place.z + 1) * kTileSide * kCellM * (1 << level);
    bool open = false;
    for (int column = 0; column < kTileColumns; ++column) {
      open |= floor_m(CentreOf(key, column).x, CentreOf(key, column).y) < top_m;
    }
    for (int cell = 0; walls && cell < kTileCells; ++cell) {
      open |= walls(CentreOf(key, cell), kCellM * (1 << level)) != 0;
    }
    if (open) keys.push_back(key);
  }
  return keys;
}

void FakeStream::Capture(const TileKey& key, uint64_t tick, FlowTile& tile) const {
  for (int cell = 0; cell < kTileCells; ++cell) {
    const Vec3d centre = CentreOf(key, cell);
    const Flowf flow = wind(centre, static_cast<double>(tick));
    for (int channel = 0; channel < kFlowChannels; ++channel) {
      tile.planes[channel][cell] = flow[channel];
    }
    if (walls) tile.walls[cell] = walls(centre, kCellM * (1 << key.level));
    if (cell >= kTileColumns) continue;
    tile.floor_m[cell] =
        kOriginM.z + std::round(floor_m(centre.x, centre.y) / kFloorStepM) * kFloorStepM;
  }
}

v1::Frame FakeStream::Next(uint64_t tick, const std::vector<TileKey>& keys) {
  v1::Frame frame;
  frame.set_epoch(world.epoch());
  frame.set_tick(tick);
  frame.set_time_s(world.start_time_s() + tick * kTickS);
  if (!std::exchange(joined_, true)) *frame.mutable_world() = world;
  v1::WindState& state = *frame.add_layers()->mutable_wind();
  SetVector(kAmbientMps, state.mutable_ambient_mps());
  SetVector(kAmbientMps * (tick * kTickS), state.mutable_drift_m());
  state.set_gustiness(0.15);

  const auto tile = std::make_unique<FlowTile>();
  for (const TileKey& key : keys) {
    FlowEncoder& encoder = encoders_[key.Pack()];
    Capture(key, tick, *tile);
    encoder.Update(*tile, tick);
    const TileVersion from = std::exchange(sent_[key.Pack()], encoder.version());
    if (from == encoder.version()) continue;
    v1::TileUpdate& update = *frame.add_tiles();
    update.set_key(key.Pack());
    update.set_age(tick - encoder.version());
    update.set_span(from == 0 ? 0 : encoder.version() - from);
    update.set_payload(from == 0 ? encoder.EncodeWhole()
                                 : encoder.EncodeDifference(from, encoder.version()));
  }
  return frame;
}

v1::PlayResponse Seal(const v1::Frame& frame) {
  v1::PlayResponse response;
  response.set_frame(frame.SerializeAsString());
  response.set_crc32(
      crc32_z(0, reinterpret_cast<const Bytef*>(response.frame().data()), response.frame().size()));
  return response;
}

}  // namespace leeward::testing
