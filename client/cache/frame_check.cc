#include "client/cache/frame_check.h"

#include <zlib.h>

#include <algorithm>
#include <cmath>

#include "kernels/status.h"

namespace leeward {
namespace {

constexpr double kFarthestM = 1e9;
constexpr double kLatestTimeS = 1e11;
constexpr uint64_t kLastTick = uint64_t{1} << 48;
constexpr int kMostLayers = 16, kMostLevels = 16;
constexpr uint32_t kMostCellsASide = kTileSide << 18;

// NaN is in no range.
absl::Status CheckSent(const char* field, double value, double least, double most) {
  if (value >= least && value <= most) return absl::OkStatus();
  return absl::DataLossError(absl::StrFormat(
      "the server sent %s of %g, which must be from %g to %g; check that its version matches",
      field, value, least, most));
}

absl::Status CheckVector(const char* field, const v1::Vec3& vector, double most) {
  for (const double value : {vector.x(), vector.y(), vector.z()}) {
    LW_RETURN_IF_ERROR(CheckSent(field, value, -most, most));
  }
  return absl::OkStatus();
}

absl::Status CheckGraph(const v1::LayerInfo& layer) {
  const v1::TileLayout& tiles = layer.tiles();
  LW_RETURN_IF_ERROR(
      CheckSent("a count of cell_names", layer.wind().cell_names_size(), 0, tiles.graph_cells()));
  if (tiles.graph_cells() == 0) return absl::OkStatus();
  LW_RETURN_IF_ERROR(CheckSent("a graph's count of levels", tiles.levels(), 1, 1));
  return CheckSent("a graph_cells", tiles.graph_cells(), 1,
                   ToLayout(tiles).Tiles(0).x * kTileCells);
}

absl::Status CheckRegions(const v1::LayerInfo& layer) {
  for (const v1::WindInfo::RegionLevel& listed : layer.wind().gameplay_regions())
    LW_RETURN_IF_ERROR(
        CheckSent("a region's level", listed.level(), 0, layer.tiles().levels() - 1));
  return absl::OkStatus();
}

absl::Status CheckBlast(const v1::Blast& blast, double tick) {
  LW_RETURN_IF_ERROR(CheckSent("a blast's age", blast.age(), 0, tick));
  LW_RETURN_IF_ERROR(CheckSent("a blast's count of coordinates", blast.position_size(), 3, 3));
  LW_RETURN_IF_ERROR(CheckSent("a blast's count of speeds", blast.wind_size(), 3, 3));
  for (int axis = 0; axis < 3; ++axis) {
    LW_RETURN_IF_ERROR(CheckSent("a blast's position", blast.position(axis), -1e12, 1e12));
    LW_RETURN_IF_ERROR(CheckSent("a blast's wind", blast.wind(axis), -1e5, 1e5));
  }
  for (const double size :
       {blast.radius_m(), blast.speed_mps(), blast.cell_m(), blast.signal_mps()})
    LW_RETURN_IF_ERROR(CheckSent("a blast's size or speed", size, 1e-4, 1e6));
  return absl::OkStatus();
}

absl::Status CheckLayer(const v1::LayerInfo& layer, int index) {
  LW_RETURN_IF_ERROR(CheckSent("a layer index", layer.index(), index, index));
  // A later server may have layers of other kinds. Their tiles are passed over.
  if (!layer.has_wind() && !IsWater(layer)) return absl::OkStatus();
  const v1::TileLayout& tiles = layer.tiles();
  LW_RETURN_IF_ERROR(CheckVector("an origin_m", tiles.origin_m(), kFarthestM));
  LW_RETURN_IF_ERROR(CheckSent("a cell_m", tiles.cell_m(), 1e-4, 1e6));
  for (const uint32_t cells : {tiles.cells_x(), tiles.cells_y(), tiles.cells_z()}) {
    LW_RETURN_IF_ERROR(CheckSent("a count of cells", cells, 1, kMostCellsASide));
  }
  LW_RETURN_IF_ERROR(CheckSent("a count of levels", tiles.levels(), 1, kMostLevels));
  LW_RETURN_IF_ERROR(CheckSent("a ground_level", tiles.ground_level(), 0, tiles.levels() - 1));
  LW_RETURN_IF_ERROR(CheckSent("a steady_level", tiles.steady_level(), 0, tiles.levels() - 1));
  if (!layer.has_wind()) return absl::OkStatus();
  LW_RETURN_IF_ERROR(CheckGraph(layer));
  LW_RETURN_IF_ERROR(CheckRegions(layer));
  const v1::WindInfo& wind = layer.wind();
  for (const double roughness_m :
       {wind.roughness_m(), wind.sea_roughness_m(), wind.inflow_roughness_m()}) {
    LW_RETURN_IF_ERROR(CheckSent("a roughness_m", roughness_m, 1e-9, 1e3));
  }
  return absl::OkStatus();
}

absl::Status CheckState(const v1::LayerState& state, const v1::WorldInfo& world) {
  LW_RETURN_IF_ERROR(CheckSent("a state's layer", state.layer(), 0, world.layers_size() - 1));
  LW_RETURN_IF_ERROR(CheckSent("a lag_s", state.lag_s(), -kLatestTimeS, kLatestTimeS));
  LW_RETURN_IF_ERROR(CheckVector("an ambient_mps", state.wind().ambient_mps(), 1e3));
  LW_RETURN_IF_ERROR(CheckSent("a gustiness", state.wind().gustiness(), 0, 10));
  return CheckVector("a drift_m", state.wind().drift_m(), 1e12);
}

absl::Status CheckKey(uint64_t packed, const v1::WorldInfo& world) {
  const TileKey key = TileKey::Unpack(packed);
  LW_RETURN_IF_ERROR(CheckSent("a tile's layer", key.layer, 0, world.layers_size() - 1));
  if (!world.layers(key.layer).has_wind() && !IsWater(world.layers(key.layer)))
    return absl::OkStatus();
  const TileLayout layout = ToLayout(world.layers(key.layer).tiles());
  LW_RETURN_IF_ERROR(CheckSent("a tile's level", key.level, 0, layout.levels - 1));
  const Vec3i tiles = layout.Tiles(key.level);
  for (int axis = 0; axis < 3; ++axis) {
    LW_RETURN_IF_ERROR(CheckSent("a tile's place", key.place[axis], 0, tiles[axis] - 1));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Frame> OpenFrame(const v1::PlayResponse& response) {
  const std::string& bytes = response.frame();
  const auto crc = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  v1::Frame frame;
  // The CRC of no bytes is 0, which is also what a response that lost both its fields holds.
  if (bytes.empty() || crc != response.crc32() || !frame.ParseFromString(bytes)) {
    return absl::DataLossError(absl::StrFormat(
        "a frame of %d bytes was damaged on its way; reconnect to get its tiles again",
        bytes.size()));
  }
  return frame;
}

absl::Status CheckWorld(const v1::WorldInfo& world) {
  LW_RETURN_IF_ERROR(CheckSent("a start_time_s", world.start_time_s(), 0, kLatestTimeS));
  LW_RETURN_IF_ERROR(CheckSent("a tick_s", world.tick_s(), 1e-3, 10));
  LW_RETURN_IF_ERROR(CheckSent("a ticks_per_frame", world.ticks_per_frame(), 1, 1e4));
  LW_RETURN_IF_ERROR(CheckSent("a gameplay_level", world.gameplay_level(), 0, kMostLevels - 1));
  LW_RETURN_IF_ERROR(CheckVector("a terrain corner", world.terrain().min_m(), kFarthestM));
  LW_RETURN_IF_ERROR(
      CheckSent("a sea_level_m", world.terrain().sea_level_m(), -kFarthestM, kFarthestM));
  LW_RETURN_IF_ERROR(CheckSent("a count of layers", world.layers_size(), 0, kMostLayers));
  for (int index = 0; index < world.layers_size(); ++index) {
    LW_RETURN_IF_ERROR(CheckLayer(world.layers(index), index));
  }
  return absl::OkStatus();
}

absl::Status CheckFrame(const v1::Frame& frame, const v1::WorldInfo& world) {
  if (frame.epoch() != world.epoch()) {
    return absl::DataLossError(absl::StrFormat(
        "a frame of epoch %x came in a stream of epoch %x; reconnect to get the new world",
        frame.epoch(), world.epoch()));
  }
  LW_RETURN_IF_ERROR(CheckSent("a tick", frame.tick(), 0, kLastTick));
  const auto tick = static_cast<double>(frame.tick());
  const double time_s = world.start_time_s() + tick * world.tick_s();
  LW_RETURN_IF_ERROR(CheckSent("a time_s, less its tick's,", frame.time_s() - time_s, -1, 1));
  LW_RETURN_IF_ERROR(CheckSent("a delay_s", frame.delay_s(), -1, 1e6));
  LW_RETURN_IF_ERROR(CheckSent("a gameplay_behind", frame.gameplay_behind(), 0, kLastTick));
  LW_RETURN_IF_ERROR(CheckSent("a water_behind", frame.water_behind(), 0, kLastTick));
  for (const v1::LayerState& state : frame.layers()) LW_RETURN_IF_ERROR(CheckState(state, world));
  for (const v1::Blast& blast : frame.blasts()) LW_RETURN_IF_ERROR(CheckBlast(blast, tick));
  for (const uint64_t key : frame.dropped()) LW_RETURN_IF_ERROR(CheckKey(key, world));
  for (const v1::TileUpdate& update : frame.tiles()) {
    LW_RETURN_IF_ERROR(CheckKey(update.key(), world));
    LW_RETURN_IF_ERROR(CheckSent("a tile's age", update.age(), 0, tick));
    LW_RETURN_IF_ERROR(CheckSent("a tile's span", update.span(), 0, tick - update.age()));
  }
  return absl::OkStatus();
}

absl::Status Senseless(const char* thing) {
  return absl::DataLossError(absl::StrFormat(
      "the server sent a %s that makes no sense; check that its version matches", thing));
}

absl::Status OpenGroupTile(const std::string& payload, char header, const char* thing,
                           google::protobuf::Message& tile) {
  if (!payload.empty() && !payload.starts_with(header))
    return absl::UnimplementedError(absl::StrFormat(
        "a %s has a format that this client does not read; update the client", thing));
  if (!payload.empty() && tile.ParseFromString(payload.substr(1))) return absl::OkStatus();
  return Senseless(thing);
}

CellNames NamesOfCells(const v1::WorldInfo& world) {
  const auto layer = std::ranges::find_if(world.layers(), &v1::LayerInfo::has_wind);
  if (layer == world.layers().end()) return CellNames();
  CellNames names(static_cast<int>(layer->tiles().graph_cells()));
  for (int id = 0; id < layer->wind().cell_names_size(); ++id) {
    names.Add(layer->wind().cell_names(id), id);
  }
  return names;
}

TileLayout ToLayout(const v1::TileLayout& layout) {
  return {ToVector(layout.origin_m()),
          layout.cell_m(),
          Cast<int>(Vec3<uint32_t>{layout.cells_x(), layout.cells_y(), layout.cells_z()}),
          static_cast<int>(layout.levels()),
          static_cast<int>(layout.ground_level()),
          static_cast<int>(layout.steady_level()),
          static_cast<int>(layout.graph_cells())};
}

}  // namespace leeward
