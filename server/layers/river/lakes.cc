#include "server/layers/river/lakes.h"

#include <algorithm>
#include <array>
#include <map>

#include "server/scene/checks.h"
#include "server/storage/record_file.h"

namespace leeward {
namespace {

constexpr double kDeepestM = 11'000;
constexpr int kMostLakes = 1024;
constexpr float kDry = -std::numeric_limits<float>::infinity();

using Levels = absl::flat_hash_map<uint64_t, double>;

absl::Status FillLake(const v1::River::Lake& lake, const RiverSettings& settings,
                      Levels& levels_m) {
  const RiverBed& bed = settings.bed;
  if (!lake.has_position_m()) return Invalid("position_m is unset; give a place in the lake");
  const v1::Vec3& at = lake.position_m();
  LW_RETURN_IF_ERROR(
      CheckRange("position_m.x", at.x(), settings.rules.low_m.x, settings.rules.high_m.x));
  LW_RETURN_IF_ERROR(
      CheckRange("position_m.y", at.y(), settings.rules.low_m.y, settings.rules.high_m.y));
  std::vector<Place2> front = {bed.CellAt(at.x(), at.y())};
  const double ground_m = bed.HeightOf(front[0]);
  if (!(lake.level_m() > ground_m && lake.level_m() < ground_m + kDeepestM)) {
    return Invalid("level_m is %g, and the ground there is at %.2f; give a level over that",
                   lake.level_m(), ground_m);
  }
  levels_m[front[0].key()] =
      std::max(levels_m.try_emplace(front[0].key(), lake.level_m()).first->second, lake.level_m());
  while (!front.empty()) {
    const Place2 cell = front.back();
    front.pop_back();
    for (int side = 0; side < kSides; ++side) {
      const Place2 next = cell.Toward(side);
      if (!bed.Holds(next)) continue;
      if (const auto known = levels_m.find(next.key());
          known != levels_m.end() && known->second >= lake.level_m())
        continue;
      const double top_m = std::max(bed.HeightOf(cell), bed.HeightOf(next));
      if (top_m + bed.SillBetween(cell, next, top_m) >= lake.level_m()) continue;
      if (bed.IsDeepSea(next, bed.HeightOf(next))) {
        return Invalid(
            "level_m is %g, at which the lake would spill into the sea; lower it, or close the gap "
            "with a gate",
            lake.level_m());
      }
      levels_m[next.key()] = lake.level_m();
      front.push_back(next);
    }
    if (std::ssize(levels_m) > int64_t{settings.most_bricks} * kSheetCells) return TooWet(settings);
  }
  return absl::OkStatus();
}

absl::StatusOr<Terrain> ReadDepths(const v1::World& world, const LayerContext& context) {
  const Terrain& ground = *context.terrain;
  v1::Terrain raster = world.terrain();
  raster.set_file(world.river().initial_depth_file());
  *raster.mutable_height_range_m() = world.river().initial_depth_range_m();
  raster.clear_files();
  raster.clear_encoding();
  raster.clear_solids();
  if (raster.preset_case() != v1::Terrain::PRESET_NOT_SET) {
    return Invalid(
        "it cannot go with an engine's preset; use lakes, or place the terrain by its own keys");
  }
  LW_ASSIGN_OR_RETURN(Terrain depths, LoadDepths(raster, context.memory->left().host_bytes));
  if (std::abs(depths.size_m.x - ground.size_m.x) > depths.spacing_m.x + ground.spacing_m.x ||
      std::abs(depths.size_m.y - ground.size_m.y) > depths.spacing_m.y + ground.spacing_m.y) {
    return Invalid("it covers %g x %g m, and the terrain %g x %g m; give a raster of the same area",
                   depths.size_m.x, depths.size_m.y, ground.size_m.x, ground.size_m.y);
  }
  if (const auto [least, most] = std::ranges::minmax(depths.heights);
      least < 0 || most > kDeepestM) {
    return Invalid(
        "its depths are from %g to %g m; keep them from 0 to %g, and declare any fill as nodata",
        least, most, kDeepestM);
  }
  return depths;
}

// The surface of a FirstWater at any point. Its lakes are kept by the river's bricks.
class WaterSurface {
 public:
  WaterSurface(FirstWater water, const RiverBed& bed, const Terrain& ground)
      : cells_{.origin_m = bed.origin_m, .cell_m = bed.cell_m, .cells = bed.cells},
        level_m_(water.level_m),
        depths_(std::move(water.depths)) {
    for (const auto& [key, level_m] : water.levels_m) AddCell(Place2::FromKey(key), level_m, bed);
    const double sea_m = ground.sea_level_m.value_or(kDry);
    if (level_m_ > std::max(ground.min_m, sea_m)) highest_m_ = std::max(highest_m_, level_m_);
    for (int row = 0; row < depths_.rows; ++row) {
      for (int column = 0; column < depths_.columns; ++column) {
        const double depth_m = depths_.heights[int64_t{row} * depths_.columns + column];
        if (depth_m == 0) continue;
        const double bed_m =
            ground.HeightAt(depths_.first_sample_m.x + column * depths_.spacing_m.x,
                            depths_.first_sample_m.y + row * depths_.spacing_m.y);
        highest_m_ = std::max(highest_m_, bed_m + depth_m);
      }
    }
    // A lake behind a dyke may lie under the sea's level.
    if (highest_m_ <= sea_m && bricks_.empty()) highest_m_ = kDry;
  }

  bool empty() const { return highest_m_ == kDry; }
  double highest_m() const { return highest_m_; }
  int64_t bytes() const {
    return (bricks_.size() * kSheetCells + depths_.heights.size()) * sizeof(float);
  }

  double LevelAt(double x_m, double y_m, double ground_m) const {
    double level_m = level_m_;
    if (depths_.columns > 0) level_m = std::max(level_m, ground_m + depths_.HeightAt(x_m, y_m));
    const Place2 cell = cells_.CellAt(x_m, y_m);
    const auto brick = bricks_.find(cell.brick().key());
    return brick == bricks_.end() ? level_m
                                  : std::max<double>(level_m, brick->second[cell.in_brick()]);
  }

  std::string Hash() const {
    const auto hash_of = [](std::span<const float> values) {
      return HashOf({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
    };
    std::map<uint64_t, std::string> in_order;
    for (const auto& [key, levels_m] : bricks_) in_order[key] = hash_of(levels_m);
    std::string all = absl::StrFormat("%a %a %s", level_m_, bricks_.empty() ? 0 : cells_.cell_m,
                                      hash_of(depths_.heights));
    for (const auto& [key, hash] : in_order) absl::StrAppendFormat(&all, " %d %s", key, hash);
    return HashOf(all);
  }

 private:
  // The level goes on into the cells of the shore, parts of which are under it, but not past a dam.
  void AddCell(const Place2& wet, double level_m, const RiverBed& bed) {
    highest_m_ = std::max(highest_m_, level_m);
    for (int i = 0; i < 9; ++i) {
      const Place2 cell{wet.x + i % 3 - 1, wet.y + i / 3 - 1};
      if (i != 4 && (!bed.Holds(cell) || bed.HeightOf(cell) < level_m)) continue;
      const auto [brick, is_new] = bricks_.try_emplace(cell.brick().key());
      if (is_new) brick->second.fill(kDry);
      float& own_m = brick->second[cell.in_brick()];
      own_m = std::max(own_m, static_cast<float>(level_m));
    }
  }

  RiverBed cells_;  // With no ground.
  double level_m_;
  Terrain depths_;
  absl::flat_hash_map<uint64_t, std::array<float, kSheetCells>> bricks_;
  double highest_m_ = kDry;
};

// Only what the first water depends on. Empty if there is none.
std::string SourceOfLakes(const v1::River& river) {
  if (river.lakes().empty() && !river.has_initial_level_m() && river.initial_depth_file().empty())
    return "";
  v1::River only = river;
  only.clear_sources();
  only.clear_rain_mm_per_h();
  only.clear_soak_mm_per_h();
  only.clear_spin_up_s();
  return only.SerializeAsString();
}

// The terrain, and the memory that it takes.
struct FloodedTerrain {
  Terrain terrain;
  MemoryLease memory;
};

absl::StatusOr<Lakes> ReadLakes(const v1::World& world, LayerContext context) {
  // The river's layer gives these warnings.
  context.warn = [](const std::string&) {};
  LW_ASSIGN_OR_RETURN(const RiverSettings settings, ReadRiverSettings(world, context));
  absl::StatusOr<FirstWater> water = ReadFirstWater(world, settings, context);
  LW_RETURN_IF_ERROR(Within("river.", water.status()));
  const auto surface =
      std::make_shared<const WaterSurface>(*std::move(water), settings.bed, *context.terrain);
  if (surface->empty()) return Lakes{};
  return Lakes{.level_at = std::bind_front(&WaterSurface::LevelAt, surface),
               .highest_m = surface->highest_m(),
               .bytes = surface->bytes(),
               .hash = surface->Hash(),
               .source = SourceOfLakes(world.river())};
}

}  // namespace

double FirstWater::DepthAt(const RiverBed& bed, const Place2& cell, double bed_m) const {
  double depth_m = level_m - bed_m;
  if (const auto lake = levels_m.find(cell.key()); lake != levels_m.end())
    depth_m = std::max(depth_m, lake->second - bed_m);
  if (const Vec2d at = bed.CentreOf(cell); depths.columns > 0)
    depth_m = std::max(depth_m, depths.HeightAt(at.x, at.y));
  return depth_m;
}

std::map<Place2, double> FirstWater::EdgeLevels(const RiverBed& bed) const {
  std::map<Place2, double> found;
  const auto look = [&](const Place2& cell) {
    const auto lake = levels_m.find(cell.key());
    const double still_m = std::max(level_m, lake != levels_m.end() ? lake->second : level_m);
    if (still_m > bed.HeightOf(cell)) found[cell] = still_m;
  };
  for (int x = 0; x < bed.cells.x; ++x) {
    for (const int y : {0, bed.cells.y - 1}) look({x, y});
  }
  for (int y = 0; y < bed.cells.y; ++y) {
    for (const int x : {0, bed.cells.x - 1}) look({x, y});
  }
  return found;
}

absl::Status TooWet(const RiverSettings& settings) {
  return absl::ResourceExhaustedError(
      absl::StrFormat("max_cells allows %d cells, and the first water needs more; raise it or "
                      "cell_m, or check that no "
                      "lake's level is over its rim",
                      int64_t{settings.most_bricks} * kSheetCells));
}

absl::StatusOr<FirstWater> ReadFirstWater(const v1::World& world, const RiverSettings& settings,
                                          const LayerContext& context) {
  const v1::River& river = world.river();
  FirstWater water;
  LW_RETURN_IF_ERROR(CheckRange("the number of lakes", river.lakes_size(), 0, kMostLakes));
  if (river.has_initial_level_m()) water.level_m = river.initial_level_m();
  LW_RETURN_IF_ERROR(
      CheckRange("initial_level_m", water.level_m, -1e6, context.terrain->min_m + kDeepestM));
  for (int i = 0; i < river.lakes_size(); ++i) {
    LW_RETURN_IF_ERROR(Within(absl::StrFormat("lakes[%d].", i),
                              FillLake(river.lakes(i), settings, water.levels_m)));
  }
  if (river.initial_depth_file().empty()) return water;
  absl::StatusOr<Terrain> depths = ReadDepths(world, context);
  LW_RETURN_IF_ERROR(Within("initial_depth_file: ", depths.status()));
  water.depths = *std::move(depths);
  return water;
}

absl::StatusOr<std::shared_ptr<const Terrain>> WithLakes(const v1::World& world,
                                                         const LayerContext& context) {
  const Terrain& ground = *context.terrain;
  const std::string source = SourceOfLakes(world.river());
  if (source == ground.lakes.source) return context.terrain;
  absl::StatusOr<Lakes> lakes = source.empty() ? Lakes{} : ReadLakes(world, context);
  LW_RETURN_IF_ERROR(lakes.status());
  if (lakes->hash == ground.lakes.hash) return context.terrain;

  const std::string key =
      "flooded " + ground.hash + lakes->hash + world.terrain().SerializeAsString();
  std::shared_ptr<const FloodedTerrain> held = context.shared->Find<FloodedTerrain>(key);
  if (!held) {
    const Footprint need{std::ssize(ground.heights) * int64_t{sizeof(float)} + ground.solids_bytes +
                         lakes->bytes};
    std::optional<MemoryLease> memory = context.memory->Take(need);
    if (!memory) {
      return absl::ResourceExhaustedError(absl::StrFormat(
          "the terrain with its lakes needs %.0f MB of memory; raise --max-memory-mb, or crop it",
          std::ceil(need.host_bytes / 1e6)));
    }
    auto flooded = std::make_shared<FloodedTerrain>(FloodedTerrain{ground, *std::move(memory)});
    flooded->terrain.lakes = *std::move(lakes);
    held = context.shared->Add<FloodedTerrain>(key, std::move(flooded));
  }
  return std::shared_ptr<const Terrain>(held, &held->terrain);
}

}  // namespace leeward
