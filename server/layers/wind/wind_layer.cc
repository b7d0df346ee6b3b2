#include "server/layers/wind/wind_layer.h"

#include <algorithm>
#include <utility>

#include "kernels/wind/gusts.h"
#include "server/layers/common/messages.h"
#include "server/layers/wind/advice.h"
#include "server/layers/wind/controls.h"
#include "server/layers/wind/ground.h"
#include "server/layers/wind/resample.h"
#include "server/layers/wind/tiles.h"
#include "server/scene/checks.h"
#include "server/storage/record_file.h"

namespace leeward {
namespace {

// The deadline is looked at between slices of a step.
constexpr double kSlices = 16;
constexpr double kLeastSliceCells = 1 << 17;

void Write(const WindAtPoint& sample, const Vec3f& noise, v1::WindSample& out) {
  Assign(Cast<double>(sample.flow.velocity), *out.mutable_velocity_mps());
  Assign(Cast<double>(GustyVelocity(sample.flow, noise)), *out.mutable_gusty_mps());
  AssignTwistAndIntensity(sample.flow, out);
  out.set_density(sample.flow.density);
  out.set_solid(sample.solid);
  out.set_floor_m(sample.floor_m);
}

std::string HashOfEmitters(const v1::Wind& description) {
  v1::Wind only;
  *only.mutable_emitters() = description.emitters();
  return HashOf(only.SerializeAsString());
}

// Of what decides the grids, if the terrain's files are as they were.
std::string HashOfGrids(const v1::World& world) {
  v1::World only;
  *only.mutable_terrain() = world.terrain();
  only.mutable_terrain()->clear_solids();
  *only.mutable_wind() = world.wind();
  only.mutable_wind()->clear_inflow();
  only.mutable_wind()->clear_emitters();
  return HashOf(only.SerializeAsString());
}

class WindLayer final : public Layer {
 public:
  WindLayer(const v1::World& world, WindSettings settings, BakedWind baked, double quality,
            const LayerContext& context)
      : device_(context.device),
        scene_(context.scene),
        team_(context.team),
        settings_(std::move(settings)),
        span_m_(context.terrain->size_m),
        baked_(std::move(baked)),
        solver_(baked_.solver.get()),
        grids_hash_(HashOfGrids(world)),
        origin_{baked_.graph_hash, HashOf(world.wind().inflow().SerializeAsString()),
                settings_.plain_hash, settings_.graph ? "" : DescribeCells(solver_->graph())},
        finder_(solver_->maps(), settings_.site.airspace(), settings_.site.surface,
                settings_.tiles),
        detail_(settings_.detail && team_.leads()
                    ? std::make_unique<DetailDriver>(*device_, settings_, finder_,
                                                     team_.ranks != nullptr)
                    : nullptr),
        field_(*device_, finder_, fetch_, detail_ ? &detail_->volumes() : nullptr,
               team_.ranks != nullptr),
        tiles_(field_, settings_, detail_.get(), quality,
               device_->is_gpu() ? context.memory : nullptr),
        controls_(settings_, finder_),
        noise_(settings_.weather.seed),
        editor_(world.wind(), context) {}

  absl::Status AddEmitters(const v1::Wind& description, const LayerContext& context) {
    SceneEdit edit(*scene_);
    LW_RETURN_IF_ERROR(
        AddDescribed(description, settings_, controls_.around(), edit, context.warn));
    edit.Commit();
    scene_->NoteDescribed(Family::kWind, HashOfEmitters(description));
    return absl::OkStatus();
  }

  void Describe(v1::LayerInfo& info) const override {
    const TileLayout& layout = field_.layout();
    info.set_name("wind");
    Assign(layout, *info.mutable_tiles());
    v1::WindInfo& wind = *info.mutable_wind();
    wind.set_roughness_m(settings_.site.surface.roughness_m);
    wind.set_sea_roughness_m(settings_.site.surface.sea_roughness_m);
    wind.set_inflow_roughness_m(settings_.site.inflow_roughness_m);
    for (const CellMap* map : solver_->maps()) {
      v1::WindInfo::Level& level = *wind.add_levels();
      level.set_cell_m(map->grid().cell_m);
      level.set_cells(map->air_cells());
      info.set_cells(info.cells() + level.cells());
    }
    wind.set_has_lakes(settings_.site.surface.has_lakes);
    const Surface& surface = settings_.site.surface;
    wind.mutable_cover_roughness_m()->Add(surface.grades_m, surface.grades_m + surface.grades);
    wind.set_max_push_mps(settings_.weather.max_push_mps);
    wind.mutable_cell_names()->Add(settings_.cell_names.begin(), settings_.cell_names.end());
    tiles_.DescribeHeights(wind);
    if (settings_.gameplay_regions) tiles_.DescribeRegions(wind);
  }

  TileSource& tiles() override { return tiles_; }

  std::unique_ptr<LayerEdit> Edit(SceneEdit& scene) override {
    return controls_.Edit(scene, clock_.next_step_s());
  }

  GroundWork FollowGround() override {
    const auto next = std::make_shared<std::unique_ptr<WindGround>>();
    return {[this](const GroundChange& change) { return WindEditor::Check(settings_, change); },
            [this, next](const GroundChange& change) -> absl::Status {
              LW_ASSIGN_OR_RETURN(*next,
                                  editor_.Bake(change, settings_, solver_->graph(), finder_));
              return absl::OkStatus();
            },
            [this, next](const GroundChange& change) { SwapGround(change, **next); }};
  }

  void Price(const RigidBody& body, Costs& costs) const override {
    const BodyModel& model = body.model();
    if ((model.felt_by & kWindBit) == 0) return;
    const auto add = [&](const Shape& shape) {
      costs[Resource::kWindCells] +=
          CellsOf({.shape = shape, .position_m = body.start.pose.position_m}, settings_.site);
    };
    for (const SolidPart& solid : model.solids) add(solid.shape);
    for (const Foil& foil : model.foils) add(foil.shape());
    for (const Rotor& rotor : model.rotors) add(rotor.shape());
  }

  // Some emitters act in only one step of a pair. The step under way has had all that the last did.
  void NoteFelt(FeltTicks& felt) const override { felt.wind = clock_.commands_tick; }

  bool is_wind() const override { return true; }
  void FillWind(std::span<const Vec3d> points_m, double time_s,
                std::span<WindPoint> winds) override {
    const TileLayout& layout = field_.layout();
    const Vec3d span_m{span_m_.x, span_m_.y, HUGE_VAL};
    std::vector<Vec3d> inside_m(points_m.begin(), points_m.end());
    for (Vec3d& point_m : inside_m) {
      for (int axis = 0; axis < 3; ++axis)
        point_m[axis] =
            Clamp(point_m[axis], layout.origin_m[axis],
                  layout.origin_m[axis] +
                      0.999 * std::min(span_m[axis], layout.cells[axis] * layout.cell_m));
    }
    // Detail volumes are only for looks.
    const std::vector<WindAtPoint> samples = field_.Sample(inside_m, false, layout.steady_level);
    const float signal_mps = controls_.weather().At(clock_.state_s).signal_mps;
    for (size_t i = 0; i < samples.size(); ++i) {
      const auto& sample = samples[i];
      winds[i] = {sample.flow.velocity, GustyVelocity(sample.flow, NoiseAt(sample, time_s, 0)),
                  sample.solid ? 0 : static_cast<float>(finder_.CellSizeAt(sample.point_m)),
                  kAirDensityKgm3 * signal_mps * signal_mps * (sample.flow.density - 1)};
    }
  }

  // Steps are as long as is stable, whatever the tick. By each tick the step under way has merged
  // the share of its bricks that the clock has covered of its length.
  absl::Status Advance(const Tick& tick, Deadline& deadline) override {
    const double time_s = tick.time_s;
    const double tick_s = time_s - std::exchange(clock_.tick_s, time_s);
    clock_.drift_m += Cast<double>(controls_.weather().At(time_s).wind_mps) * tick_s;
    // Other ranks can lend their cells only after the step, which the blasts have then changed.
    const float signal_mps = controls_.weather().At(time_s).signal_mps;
    if (team_.ranks == nullptr) tiles_.NoteBlasts(tick, signal_mps);

    // A GPU is not waited for between slices, so the deadline would learn nothing from them.
    const double slice =
        device_->is_gpu() ? 1 : std::max(1 / kSlices, kLeastSliceCells / solver_->cells_a_step());
    std::optional<WindClock::Step>& step = clock_.step;
    do {
      if (!step) step = {tick.number, BeginStep(tick)};
      if (!sound()) break;
      const double due = std::min((time_s - clock_.state_s) / step->length_s, 1.0);
      step->done = std::min(due, step->done + slice);
      if (step->done >= 1) {
        FinishStep(tick);
      } else {
        solver_->ContinueStep(step->done);
        if (step->done >= due) break;
      }
    } while (device_->status().ok() && !team_.FromLeader(deadline.Passed()));

    const double behind_s = time_s - clock_.state_s - (step ? step->done * step->length_s : 0);
    clock_.state_s += stats_.NoteLag(behind_s);
    if (team_.leads() && sound()) tiles_.NoteBlasts(tick, signal_mps);
    // Last, so that they take only the time that the world leaves.
    if (detail_ && sound())
      detail_->Advance(tick, tick_s, clock_.drift_m, controls_, fetch_, deadline);
    field_.Sweep();
    return device_->status();
  }

  bool sound() const override { return solver_->sound(); }

  void Recover(const LayerSnapshot* last_good) override {
    ++stats_.resets;
    clock_.step.reset();
    if (last_good != nullptr && RestoreWindCells(*last_good, *solver_).ok()) return;
    scene_->DropClients("wind", solver_->Mend(controls_.weather().At(clock_.state_s)),
                        [](const Thing& thing) {
                          const auto* body = std::get_if<RigidBody>(&thing.what);
                          return body != nullptr ? (body->model().felt_by & kWindBit) != 0
                                                 : thing.family() == Family::kWind;
                        });
  }

  void Save(LayerSnapshot& snapshot) const override {
    SaveWind(origin_, clock_, controls_.weather(), *solver_, snapshot);
  }

  absl::Status Restore(const LayerSnapshot& snapshot, uint64_t tick) override {
    LW_RETURN_IF_ERROR(RestoreWind(snapshot, origin_, clock_, controls_.weather(), *solver_));
    // These are later only if the world's ticks have been made longer.
    clock_.commands_tick = std::min(clock_.commands_tick, tick);
    if (clock_.step) clock_.step->first_tick = std::min(clock_.step->first_tick, tick);
    return device_->status();
  }

  absl::StatusOr<std::optional<LayerSnapshot>> Refit(const LayerSnapshot& saved,
                                                     const v1::World& was) override {
    return RefitWind(saved, origin_, !settings_.graph && HashOfGrids(was) == grids_hash_, *solver_,
                     note);
  }

  void StartAt(uint64_t tick, double time_s) override {
    clock_ = {.tick_s = time_s, .state_s = time_s, .commands_tick = tick};
  }

  void AddSettings(std::vector<v1::Command>& commands) const override {
    const WeatherSetting now = controls_.weather().target();
    if (now.speed_mps == settings_.inflow.speed_mps && now.from_deg == settings_.inflow.from_deg)
      return;
    v1::Weather& weather = *commands.emplace_back().mutable_set_weather()->mutable_weather();
    weather.set_speed_mps(now.speed_mps);
    weather.set_from_deg(std::fmod(now.from_deg, 360));
  }

  absl::Status Sample(const v1::SampleRequest& request, v1::SampleResponse& response) override {
    if (request.water_only()) return absl::OkStatus();
    LW_RETURN_IF_ERROR(InRange("level", request.level(), 0, field_.layout().levels - 1).status());
    std::vector<Vec3d> points;
    for (const uint32_t id : request.cells()) {
      points.push_back(field_.layout().PointOfCell(static_cast<int>(id)));
    }
    for (const v1::Vec3& given : request.points_m()) {
      LW_ASSIGN_OR_RETURN(Vec3d point, Finite("point", given));
      points.push_back(point);
      if (request.above_ground()) point.z += finder_.FloorAt(point.x, point.y);
      LW_RETURN_IF_ERROR(settings_.CheckInside("point", point));
    }
    const std::vector<WindAtPoint> samples = field_.Sample(
        points, request.above_ground() && !settings_.graph, static_cast<int>(request.level()));
    for (int i = 0; i < std::ssize(samples); ++i) {
      Write(samples[i], NoiseAt(samples[i], response.time_s(), static_cast<int>(request.level())),
            *response.mutable_samples(i)->mutable_wind());
    }
    return device_->status();
  }

  void Report(v1::LayerState& state) const override {
    state.set_lag_s(static_cast<float>(stats_.lag_s));
    state.set_commands_tick(clock_.commands_tick);
    v1::WindState& wind = *state.mutable_wind();
    const Ambient ambient = controls_.weather().At(clock_.tick_s);
    Assign(Cast<double>(ambient.wind_mps), *wind.mutable_ambient_mps());
    wind.set_gustiness(ambient.gustiness);
    Assign(clock_.drift_m, *wind.mutable_drift_m());
    if (!detail_) return;
    wind.set_detail_volumes(detail_->volumes().running());
    wind.set_detail_waiting(detail_->volumes().waiting());
  }

  LayerStats stats() const override {
    LayerStats stats = stats_;
    (device_->is_gpu() ? stats.gpu_bytes : stats.host_bytes) +=
        device_->allocated_bytes() + SnapshotBytes(solver_->graph());
    stats.host_bytes += editor_bytes_;
    stats.failure = device_->status();
    stats.shared_bytes = baked_.geometry->bytes();
    for (const auto& [kernel, seconds] : device_->launch_seconds()) {
      stats.phase_seconds[std::string(kernel.substr(kernel.find('.') + 1))] = seconds;
    }
    stats.updates = solver_->updates() - updates_before_;
    for (int level = 0; level < solver_->levels(); ++level)
      stats.halo_cells += solver_->level(level).halo_cells();
    stats.lasting =
        scene_->CountIf([](const Thing& thing) { return thing.family() == Family::kWind; });
    return stats;
  }

  LayerLedger Audit() override {
    const WindLedger ledger = solver_->Audit();
    return {ledger.initial, ledger.injected, ledger.drained, ledger.current};
  }

  int RankOf(uint64_t key) const override { return RankOfWindBlock(*solver_, key); }
  void Lend() override {
    BlendPlan none = finder_.NewPlan();
    solver_->Fetch(none);
  }

 private:
  // As a client has it whose finest tiles there are of that level.
  Vec3f NoiseAt(const WindAtPoint& sample, double time_s, int level) const {
    const TileLayout& layout = field_.layout();
    const double ground_m = layout.CellSize(layout.ground_level);
    const double cell_m =
        layout.ground_level == layout.steady_level
            ? ground_m
            : Clamp(finder_.CellSizeAt(sample.point_m),
                    layout.CellSize(std::clamp(level, layout.steady_level, layout.ground_level)),
                    ground_m);
    const Ambient weather = controls_.weather().At(clock_.state_s);
    return noise_.At(sample.point_m, time_s, clock_.drift_m,
                     LocalEddies::In(sample.flow, cell_m, weather.wind_mps, weather.gustiness));
  }

  std::vector<BlendSource> Fetch(BlendPlan& plan) {
    return steady_maps_ ? steady_maps_->Fetch(*solver_, plan) : solver_->Fetch(plan);
  }

  // On every rank.
  std::vector<Flowf> ReadEverywhere(BlendPlan plan) {
    if (plan.size() == 0) return {};
    if (!team_.leads()) plan = finder_.NewPlan();
    const std::vector<BlendSource> levels = Fetch(plan);
    std::vector<Flowf> flows;
    if (team_.leads()) flows = BlendReader(*device_).ReadFlows(plan, levels);
    return team_.ranks != nullptr ? team_.ranks->Join(flows) : flows;
  }

  void SwapGround(const GroundChange& change, WindGround& next) {
    const std::vector<Flowf> samples = ReadEverywhere(next.graft.plan);
    baked_.geometry.swap(next.geometry);
    baked_.solver = std::make_unique<NestedSolver>(
        std::shared_ptr<const DeviceNest>(baked_.geometry, &baked_.geometry->graph), *solver_,
        next.graft, samples);
    solver_ = baked_.solver.get();
    steady_maps_.swap(next.maps);
    std::swap(settings_, next.settings);
    std::swap(finder_, next.finder);
    origin_.graph = settings_.GraphHash();
    origin_.cells.swap(next.cells);
    editor_bytes_ = editor_.Settle();
    for (const std::vector<Bounds>* boxes : {&change.boxes, &std::as_const(next.graft.boxes)}) {
      for (const Bounds& box : *boxes) {
        const Bounds wide = box.Grown(2 * settings_.site.grid.cell_m);
        tiles_.Outdate(wide);
        if (detail_) detail_->volumes().Outdate(wide);
      }
    }
  }

  float BeginStep(const Tick& tick) {
    const WindForcing forcing =
        controls_.ForcingAt(clock_.state_s, clock_.drift_m, tick, clock_.commands_tick);
    if (detail_) detail_->NoteBlasts(forcing.emitters);
    return solver_->BeginStep(forcing);
  }

  void FinishStep(const Tick& tick) {
    if (settings_.graph || !settings_.site.solids.empty()) {
      std::vector<Emitter> emitters;
      controls_.AddLasting(clock_.state_s, clock_.drift_m, tick, emitters);
      solver_->ShutDoors(settings_.site, emitters);
    }
    solver_->FinishStep();
    const WindClock::Step step = *std::exchange(clock_.step, std::nullopt);
    clock_.state_s += step.length_s;
    clock_.commands_tick = step.first_tick;
    ++stats_.steps;
    stats_.step_s = step.length_s;
  }

  const std::shared_ptr<Device> device_;
  const std::shared_ptr<Scene> scene_;
  const Team team_;
  WindSettings settings_;
  const Vec2d span_m_;  // Of the terrain.
  BakedWind baked_;
  NestedSolver* solver_;
  const std::string grids_hash_;
  WindOrigin origin_;
  std::unique_ptr<SteadyMaps> steady_maps_;  // The finder's, from the first edit on.
  CellFinder finder_;
  const FetchCells fetch_ = [this](BlendPlan& plan) {
    std::vector<BlendSource> levels;
    team_.borrow([&] { levels = Fetch(plan); });
    return levels;
  };
  // Null if the world has no detail volumes. They all run on rank 0.
  const std::unique_ptr<DetailDriver> detail_;
  WindField field_;
  WindTiles tiles_;
  WindControls controls_;
  const GustNoise noise_;
  WindEditor editor_;
  int64_t editor_bytes_ = 0;
  const int64_t updates_before_ = solver_->updates();  // The spin-up's.

  WindClock clock_;
  LayerStats stats_;
};

}  // namespace

absl::StatusOr<WindSettings> CheckWind(const v1::World& world, const LayerContext& context) {
  LW_ASSIGN_OR_RETURN(WindSettings settings, ReadWindSettings(world, context.terrain));
  if (world.streaming().has_quality())
    LW_RETURN_IF_ERROR(InRange("streaming.quality", world.streaming().quality(), 0.25, 8).status());
  const CellSurvey unbaked{settings.site.ground,
                           [&](const Vec3d&) { return settings.site.grid.cell_m; }};
  SceneEdit trial(*context.scene);
  LW_RETURN_IF_ERROR(
      AddDescribed(world.wind(), settings, unbaked, trial, [](const std::string&) {}));
  std::ranges::for_each(AdviseOnSolids(world.wind(), settings, *context.terrain), context.warn);
  return settings;
}

absl::StatusOr<std::unique_ptr<Layer>> CreateWindLayer(const v1::World& world,
                                                       const LayerContext& context) {
  LW_ASSIGN_OR_RETURN(WindSettings settings, CheckWind(world, context));
  // A graph has few cells, and a still room may share its tile with a gale.
  const double usual_quality = settings.graph ? 4 : 1;
  const double quality =
      world.streaming().has_quality() ? world.streaming().quality() : usual_quality;
  LW_ASSIGN_OR_RETURN(BakedWind baked, BakeOrLoadWind(settings, context));
  auto layer =
      std::make_unique<WindLayer>(world, std::move(settings), std::move(baked), quality, context);
  LW_RETURN_IF_ERROR(layer->AddEmitters(world.wind(), context));
  v1::LayerInfo info;
  layer->Describe(info);
  const LayerStats stats = layer->stats();
  const int64_t bytes = stats.host_bytes + stats.gpu_bytes + stats.shared_bytes;
  std::ranges::for_each(AdviseOnBudget(world.wind(), static_cast<int64_t>(info.cells()), bytes),
                        context.warn);
  return layer;
}

}  // namespace leeward
