#include "server/layers/river/river_layer.h"

#include <absl/strings/str_join.h>

#include "kernels/river/field.h"
#include "server/layers/common/messages.h"
#include "server/layers/river/dams.h"
#include "server/layers/river/resample.h"
#include "server/layers/river/start.h"
#include "server/layers/river/tiles.h"
#include "server/layers/water/sheet_layer.h"
#include "server/storage/record_file.h"

namespace leeward {
namespace {

// Commands act at a step's end, and clients would see longer steps as jumps.
constexpr float kLongestStepS = 0.25f;
// The deadline is looked at between slices of a step.
constexpr double kSliceCells = 1 << 17;

// What commands have set, in place of the description's.
struct Controls {
  std::map<int, double> openings;
  std::optional<double> rain_mm_per_h;
};

// Of what decides where the sea is, and how deep.
std::string HashOfSea(const v1::World& world) {
  v1::Terrain terrain = world.terrain();
  terrain.clear_solids();
  return absl::StrFormat("%s %d %a", HashOf(terrain.SerializeAsString()), world.has_ocean(),
                         world.ocean().tide().range_m());
}

class RiverLayer final : public SheetLayer {
 public:
  RiverLayer(LayerHome home, std::string cells_hash, RiverSettings settings, const v1::World& world,
             const LayerContext& context)
      : SheetLayer(std::move(home), std::move(cells_hash), RiverSolver::kBrickFloats, context.scene,
                   kRiverBit),
        terrain_(context.terrain),
        sea_hash_(HashOfSea(world)),
        settings_(std::move(settings)),
        solver_(*home_.device, settings_.bed, settings_.manning, settings_.most_bricks,
                context.team),
        tiles_(MakeRiverTiles(settings_.bed, settings_.reach_m, solver_, revision_)) {}

  const RiverSettings& settings() const { return settings_; }
  RiverSolver& solver() { return solver_; }

  void Describe(v1::LayerInfo& info) const override {
    info.set_name("river");
    Assign(tiles_.layout(), *info.mutable_tiles());
    info.set_cells(int64_t{settings_.bed.cells.x} * settings_.bed.cells.y);
    info.mutable_river()->set_spacing_m(settings_.bed.cell_m);
  }

  TileSource& tiles() override { return tiles_; }

  std::unique_ptr<LayerEdit> Edit(SceneEdit& scene) override {
    return std::make_unique<Batch>(*this, scene);
  }

  GroundWork FollowGround() override {
    const auto regrade = std::make_shared<std::optional<Regrade>>();
    return {.bake =
                [regrade, bed = solver_.bed()](const GroundChange& change) {
                  regrade->emplace(bed, StaticSceneOf(change.after), change.boxes);
                  return absl::OkStatus();
                },
            .swap =
                [this, regrade](const GroundChange& change) {
                  solver_.SetGround(regrade->value());
                  settings_.bed.scene = solver_.bed().scene;
                  for (const Bounds& box : change.boxes) tiles_.Outdate(box);
                  ++revision_;
                }};
  }

  void AddSettings(std::vector<v1::Command>& commands) const override {
    if (controls_.rain_mm_per_h)
      commands.emplace_back().mutable_set_rain()->set_mm_per_h(*controls_.rain_mm_per_h);
  }

  void Price(const RigidBody& body, Costs& costs) const override {
    if ((body.model().felt_by & kRiverBit) == 0 || body.model().solids.empty()) return;
    costs[Resource::kRiverCells] += CellsOf(FootprintOf(body.model()), settings_.rules);
  }
  void NoteFelt(FeltTicks& felt) const override { felt.river = commands_tick_; }

  double water_cell_m(WaterParts part) const override {
    return part == kStillWater ? settings_.bed.cell_m : 0;
  }
  void AddWater(std::span<const Vec3d> points_m, WaterParts parts, double /*time_s*/,
                std::span<WaterPoint> waters) override {
    if ((parts & kStillWater) != 0)
      std::ranges::transform(SampleRiver(solver_, points_m), waters.begin(), &RiverPoint::water);
  }

  absl::Status Advance(const Tick& tick, Deadline& deadline) override {
    const double time_s = tick.time_s;
    solver_.SetDams(DamsAmong(tick.influences.colliders, settings_.bed));
    do {
      if (step_s_ == 0) {
        solver_.SetSeaRise(tick.influences.sea_rise_m);
        BeginStep(std::min(solver_.StableStep(), kLongestStepS), 0);
      }
      const double due = std::min((time_s + 1e-6 - state_s_) / step_s_, 1.0);
      const double slice =
          home_.device->is_gpu() ? 1 : kSliceCells / std::max(1.0 * awake_cells(), 1.0);
      done_ = std::min(due, done_ + slice);
      if (done_ >= 1) {
        FinishStep(tick);
      } else {
        solver_.ContinueStep(done_);
        if (done_ >= due) break;
      }
    } while (solver_.status().ok() && sound() && !solver_.team().FromLeader(deadline.Passed()));
    state_s_ += stats_.NoteLag(time_s - state_s_ - done_ * step_s_);
    return solver_.status();
  }

  bool sound() const override { return solver_.sound(); }

  absl::Status Sample(const v1::SampleRequest& request, v1::SampleResponse& response) override {
    LW_ASSIGN_OR_RETURN(const std::vector<Vec3d> points_m, PointsOf(request));
    const std::vector<RiverPoint> points = SampleRiver(solver_, points_m);
    ChangeWater(response, [&](int i, WaterPoint& water) {
      water = points[i].water;
      v1::RiverSample& sample = *response.mutable_samples(i)->mutable_river();
      Assign(Cast<double>(points[i].flow.velocity), *sample.mutable_velocity_mps());
      sample.set_depth_m(points[i].flow.density);
      sample.set_bed_m(points[i].bed_m);
      AssignTwistAndIntensity(points[i].flow, sample);
    });
    return solver_.status();
  }

  LayerStats stats() const override {
    LayerStats stats = StatsOf(solver_.crowded());
    stats.awake_cells = awake_cells();
    stats.halo_cells = sheet().items_with_copies() - sheet().items();
    return stats;
  }

  // Any rank may restore a brick, and then passes it to the one that should have it.
  int RankOf(uint64_t key) const override {
    const Place2 brick = Place2::FromKey(key);
    return (brick.x + brick.y) % solver_.team().ranks->size();
  }
  void Lend() override { solver_.Lend(); }

  LayerLedger Audit() override {
    const RiverLedger ledger = solver_.Audit();
    return {ledger.initial, ledger.injected, ledger.drained, ledger.current};
  }

 private:
  class Batch final : public LayerEdit {
   public:
    Batch(RiverLayer& layer, SceneEdit& scene)
        : layer_(layer), scene_(scene), controls_(layer.controls_) {}

    absl::Status Add(const v1::Command& command, std::string& /*notice*/) override {
      if (command.has_set_rain()) {
        LW_ASSIGN_OR_RETURN(controls_.rain_mm_per_h,
                            InRange("mm_per_h", command.set_rain().mm_per_h(), 0, kMostRainMmPerH));
      } else if (command.has_set_gate()) {
        LW_ASSIGN_OR_RETURN(const int gate, layer_.FindGate(command.set_gate().name()));
        LW_ASSIGN_OR_RETURN(controls_.openings[gate],
                            InRange("opening", command.set_gate().opening(), 0, 1));
      } else {
        return PutWaterEmitter(command.set_water_emitter(), layer_.settings_.rules, scene_);
      }
      return absl::OkStatus();
    }

    void Commit() override { layer_.SetControls(std::move(controls_)); }

   private:
    RiverLayer& layer_;
    SceneEdit& scene_;
    Controls controls_;
  };

  int64_t awake_cells() const { return solver_.awake_bricks() * kSheetCells; }

  absl::StatusOr<int> FindGate(const std::string& name) const {
    const std::vector<std::string>& names = settings_.gate_names;
    const auto found = std::ranges::find(names, name);
    if (found != names.end() && !name.empty()) return static_cast<int>(found - names.begin());
    return absl::NotFoundError(
        absl::StrFormat("the river has no gate \"%.64s\"; it has: %.200s", name,
                        names.empty() ? "none" : absl::StrJoin(names, ", ")));
  }

  void SetControls(Controls controls) {
    controls_ = std::move(controls);
    for (const auto& [gate, opening] : controls_.openings) solver_.SetOpening(gate, opening);
  }

  void BeginStep(float step_s, double done) {
    step_s_ = step_s;
    done_ = done;
    solver_.BeginStep(step_s);
  }

  void FinishStep(const Tick& tick) {
    state_s_ += step_s_;
    std::vector<WaterEmitter> emitters = WaterEmittersAt(state_s_, tick, commands_tick_, false);
    emitters.insert(emitters.end(), settings_.sources.begin(), settings_.sources.end());
    stats_.updates += awake_cells();
    solver_.FinishStep({emitters, settings_.NetRainMps(
                                      controls_.rain_mm_per_h.value_or(settings_.rain_mm_per_h))});
    stats_.step_s = std::exchange(step_s_, 0);
    done_ = 0;
    commands_tick_ = tick.number;
    ++stats_.steps;
    ++revision_;
  }

  const Sheet& sheet() const override { return solver_.sheet(); }
  std::vector<const Planes*> SavedPlanes() const override { return solver_.SavedPlanes(); }
  bool RestoreBrick(const Place2& brick, std::span<const float> planes) override {
    return solver_.RestoreBrick(brick, planes);
  }
  absl::Status FinishCells(const absl::Status& so_far) override {
    LW_RETURN_IF_ERROR(solver_.team().Agree(so_far));
    if (!solver_.FinishRestore()) return TooManyCells();
    if (solver_.team().FromLeader(reconciles_)) solver_.Reconcile();
    return absl::OkStatus();
  }

  void SaveOwn(store::v1::SheetState& state) const override {
    const RiverMemo memo = solver_.memo();
    state.set_steps(memo.steps);
    store::v1::RiverState& river = *state.mutable_river();
    river.set_start_hash(settings_.start_hash);
    river.set_step_s(step_s_);
    river.set_step_done(done_);
    river.set_signal_mps(memo.signal_mps);
    river.set_sea_rise_m(memo.sea_rise_m);
    river.set_initial(memo.ledger.initial);
    river.set_injected(memo.ledger.injected);
    river.set_drained(memo.ledger.drained);
    for (const auto& [gate, opening] : controls_.openings) {
      store::v1::RiverState::Gate& saved = *river.add_gates();
      saved.set_name(settings_.gate_names[gate]);
      saved.set_opening(opening);
    }
    if (controls_.rain_mm_per_h) river.set_rain_mm_per_h(*controls_.rain_mm_per_h);
  }

  absl::Status RestoreControls(const store::v1::SheetState& state) override {
    const store::v1::RiverState& river = state.river();
    const auto within = [](double value, double most) { return value >= 0 && value <= most; };
    bool sane = within(river.step_s(), kLongestStepS) && within(river.step_done(), 1) &&
                within(river.signal_mps(), 1e5) && within(std::abs(river.sea_rise_m()), 100) &&
                within(river.rain_mm_per_h(), kMostRainMmPerH);
    Controls controls;
    if (river.has_rain_mm_per_h()) controls.rain_mm_per_h = river.rain_mm_per_h();
    for (const store::v1::RiverState::Gate& saved : river.gates()) {
      sane &= within(saved.opening(), 1);
      if (const absl::StatusOr<int> gate = FindGate(saved.name()); gate.ok())
        controls.openings[*gate] = saved.opening();
    }
    if (!sane) return absl::DataLossError("its river's state makes no sense");
    SetControls(std::move(controls));
    if (river.step_s() > 0) BeginStep(static_cast<float>(river.step_s()), river.step_done());
    return absl::OkStatus();
  }

  void ClearCells(const store::v1::SheetState& state) override {
    const store::v1::RiverState& river = state.river();
    solver_.Restore({{river.initial(), river.injected(), river.drained()},
                     river.signal_mps(),
                     state.steps(),
                     river.sea_rise_m()});
    reconciles_ =
        river.resampled() || (!river.has_sea_rise_m() && settings_.bed.sea_level_m.has_value());
    step_s_ = done_ = 0;
  }

  std::vector<Place2> Mend() override {
    step_s_ = done_ = 0;
    return solver_.Mend();
  }

  SheetGrid grid() const override { return GridOf(settings_.bed); }
  std::optional<SheetGrid> GridIn(const v1::World& world) const override {
    const absl::StatusOr<RiverBed> bed = ReadBed(world.river(), terrain_);
    return bed.ok() ? std::optional(GridOf(*bed)) : std::nullopt;
  }
  int64_t most_bricks() const override { return settings_.most_bricks; }
  bool StartsAnew(const store::v1::SheetState& state) const override {
    return !state.river().start_hash().empty() &&
           state.river().start_hash() != settings_.start_hash;
  }
  SavedSheet Resampled(SavedSheet saved, const v1::World& was,
                       store::v1::SheetState& state) const override {
    SavedSheet sheet = PouredInto(settings_.bed, saved);
    // The open sea is saved as shallow as it counts.
    if (saved.grid != grid() || HashOfSea(was) != sea_hash_)
      LevelSea(settings_.bed, state.river().sea_rise_m(), sheet);
    if (const int64_t lost = sheet.KeepMost(most_bricks(), river::kWater); lost > 0)
      note(absl::StrFormat(
          "the river's shallowest %d cells are dried, since river.max_cells has no room for them",
          lost * kSheetCells));
    state.mutable_river()->set_signal_mps(FastestSignalIn(sheet));
    return sheet;
  }

  const std::shared_ptr<const Terrain> terrain_;  // As it was described.
  const std::string sea_hash_;
  RiverSettings settings_;
  RiverSolver solver_;
  SurfaceTiles tiles_;
  Controls controls_;
  // The state being restored is from other cells, or left deep ground behind dykes out of its
  // ledger.
  bool reconciles_ = false;
  double step_s_ = 0, done_ = 0;  // Of the step under way, if there is one.
};

}  // namespace

absl::StatusOr<std::unique_ptr<Layer>> CreateRiverLayer(const v1::World& world,
                                                        const LayerContext& context) {
  absl::StatusOr<RiverSettings> settings = ReadRiverSettings(world, context);
  LW_RETURN_IF_ERROR(settings.status());
  // A rank has a little over its share, and its halo.
  const int64_t bricks = context.team.ranks == nullptr
                             ? settings->most_bricks
                             : 1.25 * settings->most_bricks / context.team.ranks->size();
  const Footprint need = FootprintIn(
      context, bricks * (RiverSolver::kBrickBytes + int64_t{RiverSolver::kBrickFloats} * 4), 0);
  absl::StatusOr<LayerHome> home =
      LayerHome::Take(context, "the river", need, "lower river.max_cells");
  LW_RETURN_IF_ERROR(context.team.Agree(home.status()));
  std::string cells = absl::StrFormat("%s %a %a", context.terrain->hash, settings->bed.cell_m,
                                      settings->bed.sea_level_m.value_or(-INFINITY));
  if (settings->bed.tide_m > 0) absl::StrAppendFormat(&cells, " %a", settings->bed.tide_m);
  auto layer = std::make_unique<RiverLayer>(*std::move(home), HashOf(cells), *std::move(settings),
                                            world, context);
  LW_RETURN_IF_ERROR(
      Within("river.", StartRiver(world, layer->settings(), context, layer->solver())));
  return layer;
}

}  // namespace leeward
