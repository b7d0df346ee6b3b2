#include "server/layers/river/settings.h"

#include "server/layers/water/sea_reach.h"
#include "server/scene/checks.h"
#include "server/storage/record_file.h"

namespace leeward {
namespace {

constexpr double kDefaultManning = 0.033;
constexpr double kDefaultMaxCells = 2e6, kMostMaxCells = 1e9;
// Starting looks at each once, wet or dry.
constexpr double kMostCellsInAll = 4e9;
constexpr double kMostCellsAcross = 1 << 21;
constexpr double kDefaultReachM = 60, kDefaultReachCells = 15, kMostReachCells = 60;
constexpr int kMostSources = 4096;

absl::StatusOr<RiverGate> ReadGate(const v1::River::Gate& given,
                                   std::span<const std::string> earlier) {
  if (!given.has_from_m() || !given.has_to_m() || !given.has_crest_m()) {
    return Invalid("from_m, to_m and crest_m must all be set");
  }
  if (given.name().size() > 64 ||
      (!given.name().empty() && std::ranges::count(earlier, given.name()) > 0)) {
    return Invalid("name \"%.80s\" is taken or too long; give each gate its own, of up to 64 bytes",
                   given.name());
  }
  LW_ASSIGN_OR_RETURN(const Vec3d from_m, Finite("from_m", given.from_m()));
  LW_ASSIGN_OR_RETURN(const Vec3d to_m, Finite("to_m", given.to_m()));
  if (from_m.x == to_m.x && from_m.y == to_m.y)
    return Invalid("to_m is the same place as from_m; give the gate's two ends");
  LW_RETURN_IF_ERROR(CheckRange("crest_m", given.crest_m(), -1e6, 1e6));
  LW_RETURN_IF_ERROR(CheckRange("opening", given.opening(), 0, 1));
  return RiverGate{{from_m.x, from_m.y}, {to_m.x, to_m.y}, given.crest_m(), given.opening()};
}

absl::StatusOr<WaterEmitter> ReadSource(const v1::River::Source& given, const EmitterRules& rules) {
  if (given.has_position() && given.has_position_m())
    return Invalid("position and position_m are both set; give one");
  v1::WaterEmitter emitter;
  emitter.set_kind(v1::WATER_EMITTER_KIND_SOURCE);
  if (given.has_position()) *emitter.mutable_position_m() = given.position();
  if (given.has_position_m()) *emitter.mutable_position_m() = given.position_m();
  emitter.set_radius_m(given.radius_m());
  emitter.set_discharge_m3ps(given.discharge_m3ps());
  return ReadWaterEmitter(emitter, rules);
}

absl::StatusOr<RiverEdges> ReadEdges(const v1::River& river) {
  const std::pair<const char*, v1::River::Edges> keys[] = {{"west_edge", river.west_edge()},
                                                           {"east_edge", river.east_edge()},
                                                           {"south_edge", river.south_edge()},
                                                           {"north_edge", river.north_edge()},
                                                           {"edges", river.edges()}};
  for (const auto& [name, given] : keys) {
    if (!v1::River::Edges_IsValid(given))
      return Invalid("%s is unknown; give open, closed or draining", name);
  }
  RiverEdges edges{};
  for (int side = 0; side < kSides; ++side) {
    const v1::River::Edges own = keys[side].second;
    const v1::River::Edges given = own != v1::River::EDGES_UNSPECIFIED ? own : river.edges();
    if (given == v1::River::EDGES_CLOSED) edges[side] = RiverEdge::kClosed;
    if (given == v1::River::EDGES_DRAINING) edges[side] = RiverEdge::kDraining;
  }
  return edges;
}

absl::StatusOr<RiverSettings> Read(const v1::River& river, const LayerContext& context) {
  RiverSettings settings;
  LW_ASSIGN_OR_RETURN(settings.bed, ReadBed(river, context.terrain));
  RiverBed& bed = settings.bed;
  bed.cover = context.terrain->cover;
  LW_ASSIGN_OR_RETURN(
      settings.manning,
      InRange("manning", river.has_manning() ? river.manning() : kDefaultManning, 0, 1));
  LW_ASSIGN_OR_RETURN(settings.rain_mm_per_h,
                      InRange("rain_mm_per_h", river.rain_mm_per_h(), 0, kMostRainMmPerH));
  LW_ASSIGN_OR_RETURN(settings.soak_mm_per_h,
                      InRange("soak_mm_per_h", river.soak_mm_per_h(), 0, kMostRainMmPerH));
  LW_ASSIGN_OR_RETURN(
      const double max_cells,
      InRange("max_cells", river.has_max_cells() ? river.max_cells() : kDefaultMaxCells,
              kSheetCells, kMostMaxCells));
  settings.most_bricks =
      static_cast<int>(std::min(max_cells / kSheetCells, 1.0 * bed.bricks().x * bed.bricks().y));
  settings.reach_m = std::min(kDefaultReachM, kDefaultReachCells * bed.cell_m);
  LW_RETURN_IF_ERROR(ReadOptional("reach_m", river.has_reach_m(), river.reach_m(), bed.cell_m,
                                  kMostReachCells * bed.cell_m, settings.reach_m));
  const Vec2d size_m = context.terrain->size_m;
  settings.rules = {.low_m = bed.origin_m,
                    .high_m = {bed.origin_m.x + size_m.x, bed.origin_m.y + size_m.y},
                    .cell_m = bed.cell_m,
                    .most_radius_cells = 128};

  if (river.gates_size() > kMostGates || river.sources_size() > kMostSources) {
    return Invalid("gates and sources have %d and %d entries; the limits are %d and %d",
                   river.gates_size(), river.sources_size(), kMostGates, kMostSources);
  }
  for (const v1::River::Gate& given : river.gates()) {
    const absl::StatusOr<RiverGate> gate = ReadGate(given, settings.gate_names);
    LW_RETURN_IF_ERROR(Within(absl::StrFormat("gates[%d].", bed.gates.size()), gate.status()));
    const Vec3d from_m{given.from_m().x(), given.from_m().y()},
        low_m{bed.origin_m.x, bed.origin_m.y};
    if (!Segment(from_m, {given.to_m().x(), given.to_m().y()})
             .Overlaps({low_m, low_m + Vec3d{size_m.x, size_m.y, 0}}))
      context.warn(absl::StrFormat("river.gates[%d] is outside the terrain, where it does nothing",
                                   bed.gates.size()));
    bed.gates.push_back(*gate);
    settings.gate_names.push_back(given.name());
  }
  for (const v1::River::Source& given : river.sources()) {
    const absl::StatusOr<WaterEmitter> source = ReadSource(given, settings.rules);
    LW_RETURN_IF_ERROR(
        Within(absl::StrFormat("sources[%d].", settings.sources.size()), source.status()));
    if (source->amount == 0)
      context.warn(absl::StrFormat("river.sources[%d] has no discharge_m3ps, so it does nothing",
                                   settings.sources.size()));
    settings.sources.push_back(*source);
  }
  settings.start_hash = HashOfStart(river);
  return settings;
}

}  // namespace

std::string HashOfStart(const v1::River& river) {
  v1::River start;
  *start.mutable_lakes() = river.lakes();
  if (river.has_initial_level_m()) start.set_initial_level_m(river.initial_level_m());
  start.set_initial_depth_file(std::filesystem::path(river.initial_depth_file()).filename());
  *start.mutable_initial_depth_range_m() = river.initial_depth_range_m();
  return HashOf(start.SerializeAsString());
}

absl::StatusOr<RiverBed> ReadBed(const v1::River& river,
                                 const std::shared_ptr<const Terrain>& terrain) {
  const Vec2d size_m = terrain->size_m;
  const double least_m = std::max({1e-3, std::max(size_m.x, size_m.y) / kMostCellsAcross,
                                   std::sqrt(size_m.x * size_m.y / kMostCellsInAll)});
  const double default_m = std::max(std::min(terrain->spacing_m.x, terrain->spacing_m.y), least_m);
  LW_ASSIGN_OR_RETURN(const double cell_m,
                      InRange("cell_m", river.has_cell_m() ? river.cell_m() : default_m, least_m,
                              std::max(size_m.x, size_m.y)));
  LW_ASSIGN_OR_RETURN(const auto edges, ReadEdges(river));
  const auto count = [&](double length_m) {
    return std::max(static_cast<int>(std::ceil(length_m / cell_m - 1e-3)), 1);
  };
  return RiverBed{
      terrain->origin_m,    cell_m, {count(size_m.x), count(size_m.y)}, StaticSceneOf(terrain),
      terrain->sea_level_m, edges};
}

absl::StatusOr<RiverSettings> ReadRiverSettings(const v1::World& world,
                                                const LayerContext& context) {
  absl::StatusOr<RiverSettings> settings = Read(world.river(), context);
  LW_RETURN_IF_ERROR(Within("river.", settings.status()));
  RiverBed& bed = settings->bed;
  LW_ASSIGN_OR_RETURN(bed.tide_m, ReadTideRange(world));
  bed.tide_m /= 2;
  bed.sea_moves = world.has_ocean();
  LW_ASSIGN_OR_RETURN(bed.sea, FindSeaReach(world, context));
  LW_ASSIGN_OR_RETURN(bed.first_sea, FindSeaReach(world, context, GateSetting::kAsDescribed));
  for (size_t index = 0; index < settings->sources.size(); ++index) {
    const Vec3d& at_m = settings->sources[index].position_m;
    if (const Place2 cell = bed.CellAt(at_m.x, at_m.y); bed.IsOpenSea(cell, bed.HeightOf(cell))) {
      context.warn(
          absl::StrFormat("river.sources[%d] is in the open sea, where it does nothing", index));
    }
  }
  return settings;
}

}  // namespace leeward
