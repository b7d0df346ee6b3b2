// `leeward worlds`.
#include <algorithm>

#include <absl/strings/str_join.h>

#include "client/cli/compass.h"
#include "client/cli/json.h"
#include "client/cli/service.h"
#include "kernels/status.h"
#include "kernels/text.h"

namespace leeward::cli {
namespace {

v1::WindState WindStateOf(const v1::DescribeWorldResponse& world, const v1::LayerInfo& layer) {
  const auto state = std::ranges::find(world.layers(), layer.index(), &v1::LayerState::layer);
  return state != world.layers().end() ? state->wind() : v1::WindState();
}

Json LayerJson(const v1::LayerInfo& layer, const v1::WindState& state) {
  const v1::TileLayout& tiles = layer.tiles();
  const bool graph = tiles.graph_cells() > 0;
  Json baked = Json::array();
  for (const v1::WindInfo::Level& level : layer.wind().levels()) {
    baked.push_back({{"cell_m", level.cell_m()}, {"cells", level.cells()}});
  }
  const Json detail = {{"cell_m", tiles.cell_m()},
                       {"volumes", state.detail_volumes()},
                       {"waiting", state.detail_waiting()}};
  return {{"name", layer.name()},
          {"cells", layer.cells()},
          {"cell_m", graph || layer.has_bodies() ? Json() : Json(GroundCellM(layer))},
          {"levels", tiles.levels()},
          {"ground_level", tiles.ground_level()},
          {"baked_levels", graph ? Json::array() : baked},
          {"detail", tiles.steady_level() > 0 ? detail : Json()},
          {"cell_names", graph ? Json(layer.wind().cell_names()) : Json()}};
}

void PrintLayer(const v1::LayerInfo& layer, const v1::WindState& state) {
  if (layer.has_swell() || layer.has_coast()) return;
  if (layer.has_ocean()) {
    const v1::Ocean& waves = layer.ocean().waves();
    PrintOut("  ocean    %d cascades of %d x %d, the largest %g m wide\n", waves.cascades(),
             waves.resolution(), waves.resolution(), waves.size_m());
    return;
  }
  if (IsWater(layer)) {
    PrintOut("  %-7s  up to %d cells of %.4g m\n", layer.name(), layer.cells(), GroundCellM(layer));
    return;
  }
  if (layer.has_volumes()) {
    PrintOut("  %-7s  up to %d cells; `leeward volumes` lists them\n", layer.name(), layer.cells());
    return;
  }
  if (layer.has_deformables()) {
    PrintOut("  cloth    up to %d vertices; `leeward deformables` lists them\n", layer.cells());
    return;
  }
  if (layer.has_bodies()) {
    PrintOut("  bodies   `leeward bodies` lists them\n");
    return;
  }
  if (layer.has_wetness()) {
    PrintOut("  wetness  %d texels on %d surfaces; `leeward surfaces` lists them\n", layer.cells(),
             layer.wetness().surfaces_size());
    return;
  }
  if (layer.tiles().graph_cells() > 0) {
    PrintOut("  %-7s  a graph of %d cells\n", layer.name(), layer.tiles().graph_cells());
    return;
  }
  PrintOut("  %-7s  %d cells, of %.4g m at the ground\n", layer.name(), layer.cells(),
           GroundCellM(layer));
  const auto describe = [](std::string* text, const v1::WindInfo::Level& level) {
    absl::StrAppendFormat(text, "%d of %.4g m", level.cells(), level.cell_m());
  };
  if (layer.wind().levels_size() > 1) {
    PrintOut("  levels   %s\n", absl::StrJoin(layer.wind().levels(), ", ", describe));
  }
  if (layer.tiles().steady_level() > 0) {
    PrintOut("  detail   cells of %.4g m, %d running, %d waiting\n", layer.tiles().cell_m(),
             state.detail_volumes(), state.detail_waiting());
  }
}

Json WorldJson(const v1::DescribeWorldResponse& world) {
  const v1::WorldInfo& info = world.info();
  Json layers = Json::array();
  for (const v1::LayerInfo& layer : info.layers()) {
    layers.push_back(LayerJson(layer, WindStateOf(world, layer)));
  }
  return {{"name", info.name()},
          {"min_m", info.has_terrain() ? ToJson(info.terrain().min_m()) : Json()},
          {"max_m", info.has_terrain() ? ToJson(info.terrain().max_m()) : Json()},
          {"tick", world.tick()},
          {"tick_s", info.tick_s()},
          {"clients", world.clients()},
          {"realtime_factor", world.realtime_factor()},
          {"own_memory_bytes", world.own_memory_bytes()},
          {"own_gpu_memory_bytes", world.own_gpu_memory_bytes()},
          {"cores", world.cores()},
          {"ambient_mps", ToJson(AmbientWind(world))},
          {"layers", layers}};
}

void PrintWorld(const v1::DescribeWorldResponse& world) {
  const v1::Vec3 &low = world.info().terrain().min_m(), &high = world.info().terrain().max_m();
  const Vec3d wind = AmbientWind(world);
  PrintOut("%s\n", world.info().name());
  if (world.info().has_terrain()) {
    PrintOut("  terrain  x %.0f to %.0f, y %.0f to %.0f, z %.0f to %.0f m\n", low.x(), high.x(),
             low.y(), high.y(), low.z(), high.z());
  }
  for (const v1::LayerInfo& layer : world.info().layers()) {
    PrintLayer(layer, WindStateOf(world, layer));
  }
  if (WindLayerOf(world.info()).ok()) PrintOut("  weather  %s\n", DescribeWeather(wind));
  PrintOut("  running  tick %d, %.2f of real time, %d client%s\n", world.tick(),
           world.realtime_factor(), world.clients(), world.clients() == 1 ? "" : "s");
  PrintOut("  takes    %.0f MB of its own, %.2f cores\n", world.own_memory_bytes() / 1e6,
           world.cores());
  if (world.own_gpu_memory_bytes() > 0)
    PrintOut("  GPU      %.0f MB of its own\n", world.own_gpu_memory_bytes() / 1e6);
}

// Prints text as it goes, or gathers JSON.
class Listing {
 public:
  explicit Listing(bool json) : json_(json) {}

  void Add(const v1::DescribeWorldResponse& world) {
    worlds_.push_back(WorldJson(world));
    if (!json_) PrintWorld(world);
  }

  void Add(const v1::Bake& bake) {
    const bool failed = bake.code() != 0;
    bakes_.push_back({{"name", bake.world()},
                      {"stage", bake.stage()},
                      {"fraction", bake.fraction()},
                      {"error", failed ? Json(bake.message()) : Json()}});
    if (json_) return;
    if (failed) {
      PrintOut("%s\n  failed   %s\n", bake.world(), bake.message());
    } else {
      PrintOut("%s\n  baking   %s, %.0f%%\n", bake.world(), bake.stage(), 100 * bake.fraction());
    }
  }

  void AddFailed(const std::string& name, const absl::Status& status) {
    failed_.push_back({{"name", name}, {"error", std::string(status.message())}});
    if (!json_) PrintOut("%s\n  failed   %s\n", name, std::string(status.message()));
  }

  bool empty() const { return worlds_.empty() && bakes_.empty() && failed_.empty(); }
  Json ToJson() const { return {{"worlds", worlds_}, {"bakes", bakes_}, {"failed", failed_}}; }

 private:
  bool json_;
  Json worlds_ = Json::array(), bakes_ = Json::array(), failed_ = Json::array();
};

}  // namespace

absl::Status RunWorlds(const CommonOptions& common) {
  const Service service(common);
  LW_ASSIGN_OR_RETURN(const auto list, service.ListWorlds());
  const auto wanted = [&](const std::string& name) {
    return common.world.empty() || name == common.world;
  };
  Listing listing(common.json);
  for (const v1::WorldInfo& info : list.worlds()) {
    if (!wanted(info.name())) continue;
    const auto world = service.Describe(info.name());
    if (world.ok()) {
      listing.Add(*world);
    } else if (absl::IsInternal(world.status())) {
      listing.AddFailed(info.name(), world.status());
    } else if (!absl::IsNotFound(world.status())) {  // Matches come and go.
      return world.status();
    }
  }
  for (const v1::Bake& bake : list.bakes()) {
    if (wanted(bake.world())) listing.Add(bake);
  }
  if (listing.empty() && !common.world.empty()) {
    // The server says why it is not listed.
    LW_ASSIGN_OR_RETURN(const auto world, service.Describe());
    listing.Add(world);
  }
  if (common.json) {
    PrintJson(listing.ToJson());
  } else if (listing.empty()) {
    PrintOut("The server has no world%s.\n", common.token.empty() ? "" : " for this token");
  }
  return absl::OkStatus();
}

}  // namespace leeward::cli
