#include "server/layers/ripples/ripple_layer.h"

#include "kernels/ripples/solver.h"
#include "server/assets/terrain.h"
#include "server/layers/common/messages.h"
#include "server/layers/water/sheet_layer.h"
#include "server/layers/water/surface_tiles.h"
#include "server/storage/record_file.h"

namespace leeward {
namespace {

constexpr double kDefaultReachCells = 30, kMostReachCells = 120;
constexpr double kDefaultMaxCells = 1e6;

struct RippleSettings {
  RippleParams params;
  SurfaceGrid grid;
};

absl::StatusOr<RippleSettings> ReadSettings(const v1::World& world, const Terrain& terrain) {
  if (!world.has_river() && !world.has_ocean())
    return Invalid("ripples need water to run on; add a river or an ocean");
  const v1::Ripples& given = world.ripples();
  RippleSettings settings;
  RippleParams& params = settings.params;
  double reach_m = 0, max_cells = kDefaultMaxCells;
  LW_RETURN_IF_ERROR(
      ReadOptional("ripples.cell_m", given.has_cell_m(), given.cell_m(), 0.25, 8, params.cell_m));
  LW_RETURN_IF_ERROR(ReadOptional("ripples.speed_mps", given.has_speed_mps(), given.speed_mps(),
                                  0.5, 20, params.speed_mps));
  LW_RETURN_IF_ERROR(ReadOptional("ripples.decay_s", given.has_decay_s(), given.decay_s(), 0.5, 60,
                                  params.decay_s));
  LW_RETURN_IF_ERROR(ReadOptional("ripples.reach_m", given.has_reach_m(), given.reach_m(),
                                  params.cell_m, kMostReachCells * params.cell_m, reach_m));
  LW_RETURN_IF_ERROR(ReadOptional("ripples.max_cells", given.has_max_cells(), given.max_cells(),
                                  kSheetCells, 1e9, max_cells));
  SurfaceGrid& grid = settings.grid = {terrain.origin_m, terrain.size_m, params.cell_m, 1,
                                       reach_m > 0 ? reach_m : kDefaultReachCells * params.cell_m};
  if (world.has_ocean()) grid = grid.WithOpenSea();
  if (!grid.Fits())
    return Invalid("ripples.cell_m is %g, which is too fine for so large a terrain; raise it",
                   params.cell_m);
  params.drifts = world.has_river();
  params.first_m = grid.first_m;
  params.cells = {static_cast<int>(grid.size_m.x / params.cell_m) + 1,
                  static_cast<int>(grid.size_m.y / params.cell_m) + 1};
  params.most_bricks = static_cast<int>(max_cells / kSheetCells);
  return settings;
}

std::vector<RippleSolver::Fleet> FleetsOf(const Scene& scene) {
  std::vector<RippleSolver::Fleet> fleets;
  const std::string* owner = nullptr;
  for (const auto& [key, thing] : scene.things()) {
    const auto* body = std::get_if<RigidBody>(&thing.what);
    const auto* hull = std::get_if<WaterEmitter>(&thing.what);
    if (body == nullptr && (hull == nullptr || !hull->ripples())) continue;
    if (owner == nullptr || *owner != key.owner) fleets.emplace_back();
    owner = &key.owner;
    fleets.back().player |= thing.player;
    fleets.back().hulls_m.push_back(body != nullptr ? body->At(scene.time_s()).pose.position_m
                                                    : scene.Placed(key, thing, *hull).position_m);
  }
  return fleets;
}

// Takes the water out of the cells that a solid stands in or crosses, at the surface.
void CutOutSolids(const Solids& solids, double cell_m, std::span<const Vec3d> points_m,
                  std::span<WaterPoint> waters) {
  constexpr double kUnderM = 0.02;
  const auto place_of = [&](size_t i) {
    return Vec3d{points_m[i].x, points_m[i].y, waters[i].height_m - kUnderM};
  };
  const Vec3d east_m{cell_m / 2, 0, 0}, north_m{0, cell_m / 2, 0};
  // The points come in rows, most of which are near no solid.
  for (size_t first = 0; first < points_m.size() && !solids.empty(); first += kSheetSide) {
    const size_t end = std::min(first + kSheetSide, points_m.size());
    Bounds row{place_of(first), place_of(first)};
    for (size_t i = first; i < end; ++i) row = row.With(place_of(i));
    if (!solids.Near(row.Grown(cell_m)).walls) continue;
    for (size_t i = first; i < end; ++i) {
      const Vec3d at_m = place_of(i);
      if (solids.Contains(at_m) || solids.Blocks(at_m - east_m, at_m + east_m) ||
          solids.Blocks(at_m - north_m, at_m + north_m))
        waters[i].depth_m = 0;
    }
  }
}

// The surface and the speeds, as version 1 has them. What is under the surface follows from those.
SavedSheet MeansOn(const SheetGrid& grid, const Place2& cells, const SavedSheet& saved) {
  SavedSheet means{grid, size_t{kSheetCells} * (ripples::kSurfacePlanes + 1)};
  const int speeds = saved.floats < RippleSolver::BrickFloats(false) ? int{ripples::kSurfacePlanes}
                                                                     : int{ripples::kStatePlanes};
  for (const auto& [brick, values] : saved.bricks) {
    for (int own = 0; own < kSheetCells; ++own) {
      for (const auto& [cell, area_m2] : saved.SharesOf(brick.CellAt(own), grid, cells)) {
        for (int plane = 0; plane <= ripples::kSurfacePlanes; ++plane) {
          means.At(cell, plane) +=
              static_cast<float>(area_m2 / (grid.cell_m * grid.cell_m)) *
              values[(plane < ripples::kSurfacePlanes ? plane : speeds) * kSheetCells + own];
        }
      }
    }
  }
  return means;
}

class RippleLayer final : public SheetLayer {
 public:
  RippleLayer(LayerHome home, std::string cells_hash, const RippleSettings& settings,
              const EmitterRules& rules, const LayerContext& context)
      : SheetLayer(std::move(home), std::move(cells_hash),
                   RippleSolver::BrickFloats(settings.params.drifts), context.scene, kRipplesBit),
        rules_(rules),
        terrain_(context.terrain),
        solver_(*home_.device, settings.params,
                [this](std::span<const Vec3d> points_m) {
                  std::vector<WaterPoint> waters = fields_.WaterAt(points_m, kStillWater, 0);
                  CutOutSolids(terrain_->solids, rules_.cell_m, points_m, waters);
                  return waters;
                }),
        tiles_(
            settings.grid, kRippleFormat,
            [this](int, const Vec3i& place) { return MakeFiller(place); },
            [this] { FillWaiting(); }) {}

  void Describe(v1::LayerInfo& info) const override {
    info.set_name("ripples");
    Assign(tiles_.layout(), *info.mutable_tiles());
    info.set_cells(int64_t{solver_.params().most_bricks} * kSheetCells);
    info.mutable_ripples()->set_spacing_m(solver_.params().cell_m);
  }

  void SetFields(const Fields& fields) override { fields_ = fields; }
  TileSource& tiles() override { return tiles_; }

  std::unique_ptr<LayerEdit> Edit(SceneEdit& scene) override {
    return std::make_unique<Batch>(rules_, scene);
  }

  GroundWork FollowGround() override {
    return {.swap = [this](const GroundChange& change) {
      terrain_ = change.after;
      for (const Bounds& box : change.boxes) solver_.FathomAgain(box.Grown(rules_.cell_m));
    }};
  }

  void Price(const RigidBody& body, Costs& costs) const override {
    if ((body.model().felt_by & kRipplesBit) != 0 && !body.model().solids.empty())
      costs[Resource::kRippleCells] += CellsOf(FootprintOf(body.model()), rules_);
  }

  double water_cell_m(WaterParts part) const override {
    return part == kRippleWaves ? rules_.cell_m : 0;
  }
  void AddWater(std::span<const Vec3d> points_m, WaterParts parts, double /*time_s*/,
                std::span<WaterPoint> waters) override {
    if ((parts & kRippleWaves) == 0) return;
    const std::vector<Undulation> waves = solver_.Sample(points_m);
    for (size_t i = 0; i < waves.size(); ++i) waters[i].Add(waves[i]);
  }

  // Steps end on ticks, so that a frame shows the very time that it says.
  absl::Status Advance(const Tick& tick, Deadline& deadline) override {
    const double time_s = tick.time_s;
    const std::vector<RippleSolver::Fleet> fleets = FleetsOf(tick.scene);
    for (bool first = true; time_s - state_s_ > 1e-6 && (first || !deadline.Passed());
         first = false) {
      const double left_s = time_s - state_s_;
      stats_.step_s = left_s / std::ceil(left_s / solver_.StableStep() - 1e-6);
      state_s_ = stats_.step_s == left_s ? time_s : state_s_ + stats_.step_s;
      stats_.updates += solver_.sheet().items();
      solver_.Step(stats_.step_s, WaterEmittersAt(state_s_, tick, commands_tick_, true), fleets);
      commands_tick_ = tick.number;
      ++stats_.steps;
      ++revision_;
    }
    state_s_ += stats_.NoteLag(time_s - state_s_);
    return home_.device->status();
  }

  bool sound() const override { return solver_.sound(); }

  absl::Status Sample(const v1::SampleRequest& request, v1::SampleResponse& response) override {
    LW_ASSIGN_OR_RETURN(const std::vector<Vec3d> points_m, PointsOf(request));
    const std::vector<Undulation> waves = solver_.Sample(points_m);
    ChangeWater(response, [&](int i, WaterPoint& water) { water.Add(waves[i]); });
    return home_.device->status();
  }

  LayerStats stats() const override { return StatsOf(solver_.crowded()); }
  LayerLedger Audit() override { return {}; }

 private:
  struct Batch final : LayerEdit {
    Batch(const EmitterRules& its_rules, SceneEdit& its_scene)
        : rules(its_rules), scene(its_scene) {}
    absl::Status Add(const v1::Command& command, std::string& /*notice*/) override {
      return PutWaterEmitter(command.set_water_emitter(), rules, scene);
    }
    const EmitterRules& rules;
    SceneEdit& scene;
  };

  SurfaceTiles::Filler MakeFiller(const Vec3i& place) {
    std::vector<Place2> cells(kSurfaceNodes);
    for (int node = 0; node < kSurfaceNodes; ++node)
      cells[node] = SurfaceGrid::NodeOf(0, place, node);
    return [this, cells, watch = BrickWatch(cells)](SurfaceTile& tile) mutable {
      if (!watch.HasNews([&](const Place2& brick) { return solver_.sheet().SlotOf(brick) != 0; },
                         revision_))
        return false;
      waiting_.Add(tile, cells);
      return true;
    };
  }

  void FillWaiting() {
    const WaitingTiles all = std::exchange(waiting_, {});
    const std::vector<float> values = solver_.Read(all.cells, 1);
    for (size_t tile = 0; tile < all.tiles.size(); ++tile)
      std::copy_n(&values[tile * kSurfaceNodes], kSurfaceNodes, (*all.tiles[tile])[0].begin());
  }

  const Sheet& sheet() const override { return solver_.sheet(); }
  std::vector<const Planes*> SavedPlanes() const override { return solver_.SavedPlanes(); }
  bool IsBrick(size_t floats) const override { return RippleSolver::IsBrick(floats); }
  bool RestoreBrick(const Place2& brick, std::span<const float> planes) override {
    return solver_.RestoreBrick(brick, planes);
  }
  void SaveOwn(store::v1::SheetState& state) const override { state.set_steps(solver_.steps()); }
  void ClearCells(const store::v1::SheetState& state) override { solver_.Restore(state.steps()); }
  std::vector<Place2> Mend() override { return solver_.Mend(); }

  SheetGrid grid() const override { return {solver_.params().first_m, solver_.params().cell_m}; }
  std::optional<SheetGrid> GridIn(const v1::World& world) const override {
    const absl::StatusOr<RippleSettings> settings = ReadSettings(world, *terrain_);
    if (!settings.ok()) return std::nullopt;
    return SheetGrid{settings->params.first_m, settings->params.cell_m};
  }
  int64_t most_bricks() const override { return solver_.params().most_bricks; }
  SavedSheet Resampled(SavedSheet saved, const v1::World& /*was*/,
                       store::v1::SheetState& /*state*/) const override {
    SavedSheet sheet =
        saved.grid == grid() ? saved : MeansOn(grid(), solver_.params().cells, saved);
    std::erase_if(sheet.bricks,
                  [&](const auto& entry) { return !solver_.sheet().Holds(entry.first.CellAt(0)); });
    if (sheet.KeepMost(most_bricks(), ripples::kHeight) > 0)
      note("the faintest ripples are stilled, since ripples.max_cells has no room for them");
    return sheet;
  }

  const EmitterRules rules_;
  std::shared_ptr<const Terrain> terrain_;
  Fields fields_;
  RippleSolver solver_;
  SurfaceTiles tiles_;
  WaitingTiles waiting_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Layer>> CreateRippleLayer(const v1::World& world,
                                                         const LayerContext& context) {
  LW_ASSIGN_OR_RETURN(const RippleSettings settings, ReadSettings(world, *context.terrain));
  const auto& [params, grid] = settings;
  const Footprint need = FootprintIn(
      context,
      params.most_bricks *
          (RippleSolver::kBrickBytes + int64_t{params.drifts ? 2 : 0} * kSheetCells * 4 +
           static_cast<int64_t>(RippleSolver::BrickFloats(params.drifts)) * 4),
      0);
  LW_ASSIGN_OR_RETURN(LayerHome home,
                      LayerHome::Take(context, "the ripples", need, "lower ripples.max_cells"));
  const EmitterRules rules{
      .low_m = grid.first_m,
      .high_m = {grid.first_m.x + grid.size_m.x, grid.first_m.y + grid.size_m.y},
      .cell_m = params.cell_m,
      .reach_radii = RippleSolver::kShapeReach};
  // Checkpoints name a speed that is unset so.
  const double speed_mps = world.ripples().has_speed_mps() ? params.speed_mps : 3;
  const std::string cells = absl::StrFormat("%s %a %a %a", context.terrain->hash, params.cell_m,
                                            speed_mps, grid.first_m.x);
  return std::make_unique<RippleLayer>(std::move(home), HashOf(cells), settings, rules, context);
}

}  // namespace leeward
