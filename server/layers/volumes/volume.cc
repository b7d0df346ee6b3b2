#include "server/layers/volumes/volume.h"

#include "server/layers/messages.h"

namespace leeward {
namespace {

using enum BodyKind;

constexpr double kLongestStepS = 0.1;
// Catching up on more would look like fast motion.
constexpr double kMostLagS = 0.25;
constexpr double kCalmS = 1.5, kNoticeS = 1;
constexpr int kColliderValues = 18;

std::array<float, kColliderValues> ValuesOf(const CellBody& body) {
  const auto& [kind, at, half, radius, turn, velocity, spin, outward, smoke, heat_k, fuel, id,
               substance] = body;
  return {at.x,       at.y,       at.z,     half.x,   half.y,   half.z,
          radius,     turn.w,     turn.v.x, turn.v.y, turn.v.z, velocity.x,
          velocity.y, velocity.z, spin.x,   spin.y,   spin.z,   substance};
}

std::optional<CellBody> ColliderOf(const store::v1::VolumesState::Collider& saved) {
  const auto& v = saved.values();
  if (v.size() != kColliderValues ||
      !std::ranges::all_of(v, [](float value) { return Abs(value) < 1e9; }))
    return std::nullopt;
  return CellBody{.centre = {v[0], v[1], v[2]},
                  .half_size = {v[3], v[4], v[5]},
                  .radius = v[6],
                  .rotation = {v[7], {v[8], v[9], v[10]}},
                  .velocity = {v[11], v[12], v[13]},
                  .spin = {v[14], v[15], v[16]},
                  .id = saved.id(),
                  .substance = v[17]};
}

}  // namespace

absl::StatusOr<std::unique_ptr<Volume>> Volume::Create(const v1::Volume& description,
                                                       VolumeSettings settings,
                                                       const LayerContext& context) {
  LW_ASSIGN_OR_RETURN(LayerHome home,
                      LayerHome::Take(context, "the volume " + description.name(), settings.bytes(),
                                      "raise its cell_m, or lower a liquid's max_particles"));
  std::unique_ptr<Volume> volume(
      new Volume(description, std::move(settings), std::move(home), context.terrain));
  LW_RETURN_IF_ERROR(volume->home_.device->status());
  return volume;
}

Volume::Volume(v1::Volume description, VolumeSettings settings, LayerHome home,
               std::shared_ptr<const Terrain> terrain)
    : description_(std::move(description)),
      settings_(std::move(settings)),
      terrain_(std::move(terrain)),
      home_(std::move(home)) {
  grid::Scenery scenery{[this](double x_m, double y_m) { return terrain_->HeightAt(x_m, y_m); },
                        terrain_->solids};
  // A gas's loads are slight, and would change in every frame.
  for (const std::string& name : terrain_->solid_names)
    scenery.weighed.push_back(!name.empty() && settings_.kind == VolumeKind::kLiquid);
  if (settings_.kind == VolumeKind::kGas) {
    fluid_ = std::make_unique<GasSolver>(*home_.device, settings_.grid, settings_.gas, scenery);
  } else {
    fluid_ =
        std::make_unique<LiquidSolver>(*home_.device, settings_.grid, settings_.liquid, scenery);
  }
  const VolumeBox& box = settings_.grid.box;
  info_.set_name(description_.name());
  info_.set_kind(static_cast<v1::VolumeKind>(settings_.kind));
  Assign(box.origin_m, *info_.mutable_origin_m());
  info_.set_cell_m(box.cell_m);
  info_.set_cells_x(box.cells.x);
  info_.set_cells_y(box.cells.y);
  info_.set_cells_z(box.cells.z);
  info_.set_ground_m(
      FloorOf(*terrain_, description_.position_m().x(), description_.position_m().y()));
}

absl::Status Volume::Start(uint32_t id, double time_s, bool from_file) {
  info_.set_id(id);
  born_s_ = state_s_ = time_s;
  from_file_ = from_file;
  std::vector<Body> bodies;
  for (const PlacedBody& placed : settings_.emitters) {
    bodies.push_back(placed.body);
    if (placed.body.kind == kImpulse) once_.push_back(placed);
  }
  fluid_->Start(bodies);
  if (!fluid_->crowded()) return home_.device->status();
  return absl::ResourceExhaustedError(
      absl::StrFormat("liquid.max_particles is %d, and its emitters start with more; raise it",
                      settings_.liquid.most_particles));
}

bool Volume::Feels(const Body& body) const {
  return body.kind != (settings_.kind == VolumeKind::kGas ? kLiquidSource : kGasSource) &&
         body.bounds().Grown(settings_.grid.box.cell_m).Overlaps(settings_.bounds());
}

std::vector<Body> Volume::BodiesAt(double time_s, const VolumeEmitters& emitters) const {
  std::vector<Body> bodies;
  for (const PlacedBody& placed : settings_.emitters) {
    if (!placed.once() && time_s - born_s_ <= placed.lifetime_s + 1e-6)
      bodies.push_back(placed.At(time_s - born_s_));
  }
  for (const auto& [key, placed] : emitters.all()) bodies.push_back(placed.At(time_s));
  for (const PlacedBody& placed : once_) bodies.push_back(placed.body);
  std::erase_if(bodies, [this](const Body& body) { return !Feels(body); });
  return bodies;
}

// A source or a moving collider keeps it awake. Any other body does when it comes, goes or changes.
bool Volume::Sleeps(const Tick& tick) {
  bool busy = settings_.fed || !once_.empty();
  std::string shapes;
  for (const Body& body : BodiesAt(tick.time_s, tick.emitters)) {
    busy |= body.kind == kLiquidSource || body.kind == kGasSource || body.TopSpeed() > 0;
    absl::StrAppendFormat(&shapes, "%d %a %a %a", body.id, body.centre.x, body.centre.y,
                          body.centre.z);
    for (const float value :
         ValuesOf({.half_size = body.half_size, .radius = body.radius, .rotation = body.rotation}))
      absl::StrAppendFormat(&shapes, "%a", value);
  }
  const uint64_t hash = BodyId("", shapes);
  if (std::exchange(bodies_hash_, hash) != hash || busy) awake_until_s_ = tick.time_s + kCalmS;
  return tick.time_s > awake_until_s_ && fluid_->memo().calm_s > kCalmS;
}

absl::Status Volume::Surround(const Tick& tick) {
  const bool windy = settings_.kind == VolumeKind::kGas && tick.neighbours.wind != nullptr &&
                     settings_.grid.open_sides != 0;
  if (!windy && !settings_.fed) return absl::OkStatus();
  const VolumeBox& box = settings_.grid.box;
  LW_ASSIGN_OR_RETURN(const Surroundings around,
                      windy ? WindAround(tick.neighbours, box, *terrain_, tick.world_time_s)
                            : WaterAround(tick.neighbours, box, *terrain_, tick.world_time_s));
  fluid_->Surround(around);
  return absl::OkStatus();
}

absl::StatusOr<double> Volume::Advance(const Tick& tick, LayerStats& stats) {
  asleep_ = Sleeps(tick);
  if (asleep_) state_s_ = tick.time_s;
  double most_lag_s = kMostLagS;
  for (int substep = 0; tick.time_s - state_s_ > 1e-6 && fluid_->sound(); ++substep) {
    if (substep == settings_.most_substeps) {
      ++stats.substep_limits;
      slowed_s_ = tick.time_s;
      most_lag_s = 0;
      break;
    }
    if (tick.deadline.Passed()) break;
    if (substep == 0) LW_RETURN_IF_ERROR(Surround(tick));
    const double left_s = tick.time_s - state_s_;
    const double stable_s =
        std::min(fluid_->StableStep(BodiesAt(state_s_, tick.emitters)), kLongestStepS);
    stats.step_s = left_s / std::ceil(left_s / stable_s - 1e-6);
    state_s_ = stats.step_s == left_s ? tick.time_s : state_s_ + stats.step_s;
    const MacGrid& grid = fluid_->grid();
    const int64_t iterations = grid.iterations, unconverged = grid.unconverged;
    Step(stats.step_s, tick);
    ++stats.steps;
    stats.updates += settings_.grid.box.count();
    stats.solver_iterations += grid.iterations - iterations;
    stats.unconverged_solves += grid.unconverged - unconverged;
    if (grid.unconverged > unconverged) unconverged_s_ = tick.time_s;
  }
  const double given_up_s = std::max(tick.time_s - state_s_ - most_lag_s, 0.0);
  state_s_ += given_up_s;
  if (impulses_s_ > 0 && std::abs(std::remainder(tick.time_s, tick.frame_s)) < 1e-4)
    PublishLoads(tick.emitters);
  LW_RETURN_IF_ERROR(home_.device->status());
  return given_up_s;
}

void Volume::Step(double dt_s, const Tick& tick) {
  fluid_->Step(dt_s, BodiesAt(state_s_, tick.emitters));
  once_.clear();
  fields_.reset();
  picture_.reset();
  if (fluid_->crowded()) crowded_s_ = tick.time_s;
  for (const BodyLoad& load : fluid_->loads()) {
    impulses_[load.id].force_n += load.force_n * dt_s;
    impulses_[load.id].torque_nm += load.torque_nm * dt_s;
  }
  impulses_s_ += dt_s;
}

void Volume::PublishLoads(const VolumeEmitters& emitters) {
  loads_.clear();
  const auto publish = [&](const std::string& owner, const std::string& name, uint64_t id) {
    const auto impulse = impulses_.find(id);
    if (impulse == impulses_.end() || name.empty() ||
        !IsFinite(impulse->second.force_n + impulse->second.torque_nm))
      return;
    v1::ColliderLoad& load = loads_.emplace_back();
    load.set_owner(owner);
    load.set_name(name);
    for (int axis = 0; axis < 3; ++axis) {
      load.add_force_n(static_cast<float>(impulse->second.force_n[axis] / impulses_s_));
      load.add_torque_nm(static_cast<float>(impulse->second.torque_nm[axis] / impulses_s_));
    }
  };
  for (const PlacedBody& placed : settings_.emitters)
    publish("", placed.given.name(), placed.body.id);
  for (const auto& [key, placed] : emitters.all()) publish(key.first, key.second, placed.body.id);
  for (size_t index = 0; index < terrain_->solid_names.size(); ++index)
    publish("", terrain_->solid_names[index], index);
  impulses_.clear();
  impulses_s_ = 0;
}

v1::VolumeState Volume::State() const {
  v1::VolumeState state;
  state.set_asleep(asleep_);
  state.set_slowed(state_s_ < slowed_s_ + kNoticeS);
  state.set_unconverged(state_s_ < unconverged_s_ + kNoticeS);
  state.set_crowded(state_s_ < crowded_s_ + kNoticeS);
  state.mutable_loads()->Add(loads_.begin(), loads_.end());
  return state;
}

void Volume::AddTo(LayerStats& stats) const {
  home_.AddTo(stats);
  stats.host_bytes += SavedFloats() * int64_t{sizeof(float)};
  stats.particles += fluid_->memo().particles;
  stats.awake_cells += asleep_ ? 0 : settings_.grid.box.count();
  stats.crowded |= state_s_ < crowded_s_ + kNoticeS;
  ++stats.volumes;
}

std::shared_ptr<const VolumeFields> Volume::Fields() {
  if (!fields_) fields_ = std::make_shared<const VolumeFields>(fluid_->Read(false));
  return fields_;
}

const VolumePicture& Volume::Picture() {
  if (!picture_) picture_ = MakePicture(*Fields(), 0);
  return *picture_;
}

void Volume::Save(store::v1::VolumesState::Volume& saved, std::span<float> arrays) const {
  const FluidMemo& memo = fluid_->memo();
  *saved.mutable_description() = description_;
  saved.set_id(info_.id());
  saved.set_from_file(from_file_);
  saved.set_born_s(born_s_);
  saved.set_state_s(state_s_);
  saved.set_awake_until_s(awake_until_s_);
  saved.set_bodies_hash(bodies_hash_);
  saved.set_steps(memo.steps);
  saved.set_particles(memo.particles);
  saved.set_speed(memo.speed);
  saved.set_calm_s(memo.calm_s);
  saved.set_injected(memo.injected);
  saved.set_drained(memo.drained);
  Assign(Cast<double>(memo.peaks), *saved.mutable_peaks());
  saved.set_age_s(memo.age_s);
  saved.set_pressure_dt_s(fluid_->grid().pressure_dt_s);
  for (const CellBody& collider : fluid_->grid().colliders()) {
    store::v1::VolumesState::Collider& entry = *saved.add_colliders();
    entry.set_id(collider.id);
    for (const float value : ValuesOf(collider)) entry.add_values(value);
  }
  for (const PlacedBody& placed : once_) *saved.add_once() = placed.given;
  // An awake volume works them out again.
  if (asleep_) saved.mutable_loads()->Add(loads_.begin(), loads_.end());
  fluid_->Save(arrays);
}

bool Volume::RestoreFluid(const store::v1::VolumesState::Volume& saved,
                          std::span<const float> arrays) {
  const FluidMemo memo{saved.steps(),
                       saved.particles(),
                       saved.speed(),
                       saved.calm_s(),
                       saved.injected(),
                       saved.drained(),
                       Cast<float>(VectorOf(saved.peaks())),
                       saved.age_s()};
  std::vector<CellBody> colliders;
  for (const store::v1::VolumesState::Collider& entry : saved.colliders()) {
    const std::optional<CellBody> collider = ColliderOf(entry);
    if (!collider) return false;
    colliders.push_back(*collider);
  }
  const auto within = [](double value, double most) { return value >= 0 && value <= most; };
  if (!within(memo.particles, kMostIndices) || !within(memo.speed, 1e9) ||
      !within(memo.age_s, 1e11) || !IsFinite(memo.peaks) || !within(saved.pressure_dt_s(), 1) ||
      !std::ranges::all_of(arrays, [](float value) { return Abs(value) < 1e20; }) ||
      (!arrays.empty() && std::ssize(arrays) != fluid_->SavedFloats(memo.particles))) {
    return false;
  }
  fields_.reset();
  picture_.reset();
  fluid_->grid().pressure_dt_s = saved.pressure_dt_s();
  return fluid_->Restore(memo, std::move(colliders), arrays);
}

absl::Status Volume::Restore(const store::v1::VolumesState::Volume& saved,
                             std::span<const float> arrays) {
  info_.set_id(saved.id());
  from_file_ = saved.from_file();
  born_s_ = saved.born_s();
  state_s_ = saved.state_s();
  awake_until_s_ = saved.awake_until_s();
  bodies_hash_ = saved.bodies_hash();
  loads_.assign(saved.loads().begin(), saved.loads().end());
  asleep_ = state_s_ > awake_until_s_ && saved.calm_s() > kCalmS;
  once_.clear();
  bool sane = born_s_ >= 0 && born_s_ <= state_s_ && state_s_ < 1e11 && !arrays.empty();
  for (const v1::VolumeEmitter& given : saved.once()) {
    const absl::StatusOr<PlacedBody> placed = ReadBody(given, *terrain_, {}, 0);
    sane &= placed.ok();
    if (placed.ok()) once_.push_back(*placed);
  }
  if (sane && RestoreFluid(saved, arrays)) return home_.device->status();
  return absl::DataLossError("its volume " + description_.name() + " makes no sense");
}

}  // namespace leeward
