#include "server/layers/volumes/volume.h"

#include "server/layers/common/messages.h"

namespace leeward {
namespace {

using enum VolumeEmitterKind;

constexpr double kLongestStepS = 0.1;
// Catching up on more would look like fast motion.
constexpr double kMostLagS = 0.25;
constexpr double kCalmS = 1.5, kNoticeS = 1;
// A boxless volume feels what is within this many cells of its liquid, or will be within this time.
constexpr double kNearCells = 3, kNearS = 0.05;
constexpr size_t kMostColliders = 256;
constexpr int kColliderValues = 18;

std::array<float, kColliderValues> ValuesOf(const CellEmitter& body) {
  const auto& [kind, at, shape, turn, velocity, spin, outward, smoke, heat_k, fuel, id, teleported,
               substance] = body;
  const auto& [half, radius, form] = shape;
  return {at.x,       at.y,       at.z,     half.x,   half.y,   half.z,
          radius,     turn.w,     turn.v.x, turn.v.y, turn.v.z, velocity.x,
          velocity.y, velocity.z, spin.x,   spin.y,   spin.z,   substance};
}

std::optional<CellEmitter> ColliderOf(const store::v1::VolumesState::Collider& saved) {
  const auto& v = saved.values();
  if (v.size() != kColliderValues ||
      !std::ranges::all_of(v, [](float value) { return Abs(value) < 1e9; }))
    return std::nullopt;
  return CellEmitter{.centre = {v[0], v[1], v[2]},
                     .shape = {{v[3], v[4], v[5]},
                               v[6],
                               saved.shape() == 0 ? Shape::Kind::kRoundedBox : Shape::Kind::kCone},
                     .rotation = {v[7], {v[8], v[9], v[10]}},
                     .velocity = {v[11], v[12], v[13]},
                     .spin = {v[14], v[15], v[16]},
                     .id = saved.id(),
                     .substance = v[17]};
}

// A checkpoint has three numbers for what each solver alone remembers.
Vec3d StoredPeaks(v1::Volume::KindCase solver, const FluidMemo& memo) {
  if (solver == v1::Volume::kSph) return {memo.sph.head, memo.sph.slow_s, 0};
  if (solver == v1::Volume::kMpm)
    return {memo.mpm.wave_speed, static_cast<double>(memo.mpm.awake_particles), 0};
  return {memo.gas.smoke, memo.gas.heat_k, memo.gas.fuel};
}

bool ReadStoredPeaks(v1::Volume::KindCase solver, const Vec3d& stored, FluidMemo& memo) {
  const Vec3f peaks = Cast<float>(stored);
  if (!IsFinite(peaks)) return false;
  if (solver == v1::Volume::kSph) {
    memo.sph = {peaks.x, peaks.y};
  } else if (solver == v1::Volume::kMpm) {
    if (stored.y < 0 || stored.y > kMostIndices) return false;
    memo.mpm = {peaks.x, std::llround(stored.y)};
  } else {
    memo.gas = {peaks.x, peaks.y, peaks.z};
  }
  return true;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Volume>> Volume::Create(const v1::Volume& description,
                                                       VolumeSettings settings,
                                                       const LayerContext& context) {
  const int64_t kept_bytes = context.device->is_gpu() ? settings.saved_bytes() : 0;
  const Footprint need = FootprintIn(context, settings.bytes() - settings.host_bytes() + kept_bytes,
                                     settings.host_bytes());
  LW_ASSIGN_OR_RETURN(LayerHome home,
                      LayerHome::Take(context, "the volume " + description.name(), need,
                                      "raise its cell_m, or lower its max_particles"));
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
  fluid_ = settings_.MakeFluid(*home_.device, StaticSceneOf(terrain_));
  if (settings_.solver == v1::Volume::kSph) sph_ = static_cast<SphSolver*>(fluid_.get());
  if (auto* particles = dynamic_cast<ParticleFluid*>(fluid_.get())) {
    std::vector<bool> named;
    named.reserve(terrain_->solid_names.size());
    for (const std::string& name : terrain_->solid_names) named.push_back(!name.empty());
    particles->WantLoadsOn(std::move(named));
  }
  info_.set_name(description_.name());
  info_.set_kind(static_cast<v1::VolumeKind>(settings_.kind));
  info_.set_material(description_.mpm().material());
  info_.set_ground_m(
      FloorOf(*terrain_, description_.position_m().x(), description_.position_m().y()));
}

void Volume::FitWindow() {
  const VolumeBox& box = sph_ != nullptr ? sph_->FitWindow() : settings_.grid.box;
  if (box == std::exchange(window_, box)) return;
  Assign(box.origin_m, *info_.mutable_origin_m());
  info_.set_cell_m(box.cell_m);
  info_.set_cells_x(box.cells.x);
  info_.set_cells_y(box.cells.y);
  info_.set_cells_z(box.cells.z);
  fields_.reset();
  quantised_.reset();
}

absl::Status Volume::Start(uint32_t id, double time_s, Origin origin) {
  info_.set_id(id);
  born_s_ = state_s_ = time_s;
  origin_ = origin;
  std::vector<VolumeEmitter> bodies;
  for (const GivenEmitter& placed : settings_.emitters) {
    bodies.push_back(placed.emitter);
    if (placed.emitter.kind == kImpulse) once_.push_back(placed);
  }
  fluid_->Start(bodies);
  FitWindow();
  if (!fluid_->crowded()) return home_.device->status();
  return absl::ResourceExhaustedError(
      absl::StrFormat("%s.max_particles is %d, and its emitters start with more; raise it",
                      v1::Volume::descriptor()->FindFieldByNumber(settings_.solver)->name(),
                      settings_.most_particles()));
}

Bounds Volume::Occupied() const {
  return sph_->extent_m().value_or(Bounds{settings_.foot_m, settings_.foot_m});
}

bool Volume::spent() const {
  return origin_ == Origin::kSplash && fluid_->memo().particles == 0 && once_.empty() &&
         taken_.empty();
}

bool Volume::Feels(const VolumeEmitter& body) const {
  const double cell_m = settings_.grid.box.cell_m;
  if (IsSource(body) && body.kind != settings_.source()) return false;
  if (!settings_.grid.boxless) return body.bounds().Grown(cell_m).Overlaps(settings_.bounds());
  if (IsSource(body)) return std::ranges::count(taken_, body.id) > 0;
  return body.bounds().Grown(kNearCells * cell_m + kNearS * body.TopSpeed()).Overlaps(Occupied());
}

// Too many colliders would stall it, so then it takes each owner's first.
void Volume::FindNear(const Tick& tick) {
  const auto margin_m = [&](const VolumeEmitter& emitter) {
    return (kNearS + tick.time_s - state_s_) * emitter.TopSpeed() +
           kNearCells * settings_.grid.box.cell_m;
  };
  std::vector<const Collider*> colliders;
  const Bounds reach = settings_.bounds();
  for (const Collider& collider : tick.influences.colliders) {
    if ((collider.felt_by & kVolumesBit) != 0 &&
        collider.part.bounds().Grown(margin_m(collider.part)).Overlaps(reach))
      colliders.push_back(&collider);
  }
  if (colliders.size() > kMostColliders) {
    std::ranges::stable_sort(colliders, {}, &Collider::place);
    colliders.resize(kMostColliders);
  }
  near_ = tick.influences.volume_emitters;
  for (const Collider* collider : colliders) near_.push_back(collider->part);
  // What a body carries may be faster than a command may be.
  for (VolumeEmitter& emitter : near_) {
    const float share = std::min(1.0f, kFastestEmitterMps / emitter.TopSpeed());
    emitter.velocity = emitter.velocity * share;
    emitter.spin = emitter.spin * share;
  }
}

std::vector<VolumeEmitter> Volume::EmittersAt(double time_s, const Tick& tick) const {
  std::vector<VolumeEmitter> bodies;
  for (const GivenEmitter& placed : settings_.emitters) {
    const bool ended =
        placed.given.has_lifetime_s() && time_s - born_s_ > placed.given.lifetime_s() + 1e-6;
    if (!placed.once() && !ended) bodies.push_back(Later(placed.emitter, time_s - born_s_));
  }
  std::erase_if(bodies,
                [this](const VolumeEmitter& body) { return !IsSource(body) && !Feels(body); });
  for (const VolumeEmitter& emitter : near_) {
    if (const VolumeEmitter body = Later(emitter, time_s - tick.time_s); Feels(body))
      bodies.push_back(body);
  }
  for (const GivenEmitter& placed : once_) bodies.push_back(placed.emitter);
  return bodies;
}

// A source, a moving collider or cloth keeps it awake. Any other body does when it comes, goes or
// changes. Once it is calm, a collider that touches nothing does not count.
bool Volume::Sleeps(const Tick& tick) {
  bool busy = settings_.fed || !once_.empty() || (sph_ != nullptr && sph_->NearCloth());
  const bool calm = !busy && fluid_->memo().calm_s > kCalmS;
  std::string shapes;
  for (const VolumeEmitter& body : EmittersAt(tick.time_s, tick)) {
    if (calm && body.kind == kCollider && !fluid_->MayTouch(body, tick.time_s - state_s_)) continue;
    busy |= IsSource(body) || body.TopSpeed() > 0;
    absl::StrAppendFormat(&shapes, "%d %a %a %a", body.id, body.centre.x, body.centre.y,
                          body.centre.z);
    for (const float value : ValuesOf({.shape = body.shape, .rotation = body.rotation}))
      absl::StrAppendFormat(&shapes, "%a", value);
  }
  const uint64_t hash = IdOf("", shapes);
  if (std::exchange(bodies_hash_, hash) != hash || busy) awake_until_s_ = tick.time_s + kCalmS;
  return tick.time_s > awake_until_s_ && fluid_->memo().calm_s > kCalmS;
}

void Volume::Surround(const Tick& tick) {
  const bool windy = settings_.kind == VolumeKind::kGas && tick.fields.has_wind() &&
                     settings_.grid.open_sides != 0;
  if (!windy && !settings_.fed) return;
  const VolumeBox& box = settings_.grid.box;
  fluid_->Surround(windy ? WindAround(tick, box, *terrain_) : WaterAround(tick, box, *terrain_));
}

absl::StatusOr<double> Volume::Advance(const Tick& tick, Deadline& deadline, VolumeStats& stats) {
  const bool meets_cloth = sph_ != nullptr && tick.scene.wet_cloths != nullptr;
  if (meets_cloth)
    sph_->cloths().Meet(*tick.scene.wet_cloths, std::max(tick.time_s - state_s_, 1e-3));
  FindNear(tick);
  absl::StatusOr<double> given_up_s = CatchUp(tick, deadline, stats);
  GiveLoads(tick);
  if (meets_cloth) sph_->cloths().Part();
  FitWindow();
  return given_up_s;
}

absl::StatusOr<double> Volume::CatchUp(const Tick& tick, Deadline& deadline, VolumeStats& stats) {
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
    if (deadline.Passed()) break;
    if (substep == 0) Surround(tick);
    const double left_s = tick.time_s - state_s_;
    const double stable_s = std::min(fluid_->StableStep(EmittersAt(state_s_, tick)), kLongestStepS);
    stats.step_s = left_s / std::ceil(left_s / stable_s - 1e-6);
    state_s_ = stats.step_s == left_s ? tick.time_s : state_s_ + stats.step_s;
    const FluidWork before = fluid_->work();
    Step(stats.step_s, tick);
    const FluidWork after = fluid_->work();
    stats.steps += after.substeps - before.substeps;
    stats.updates += after.updates - before.updates;
    stats.solver_iterations += after.iterations - before.iterations;
    stats.unconverged_solves += after.unconverged - before.unconverged;
    if (after.unconverged > before.unconverged) unconverged_s_ = tick.time_s;
  }
  const double given_up_s = std::max(tick.time_s - state_s_ - most_lag_s, 0.0);
  state_s_ += given_up_s;
  if (impulses_s_ > 0 && std::abs(std::remainder(tick.time_s, tick.frame_s)) < 1e-4)
    PublishLoads(tick.scene);
  LW_RETURN_IF_ERROR(home_.device->status());
  return given_up_s;
}

void Volume::Step(double dt_s, const Tick& tick) {
  fluid_->Step(dt_s, EmittersAt(state_s_, tick));
  once_.clear();
  fields_.reset();
  quantised_.reset();
  if (fluid_->crowded()) crowded_s_ = tick.time_s;
  for (const ColliderLoad& load : fluid_->loads()) {
    for (ColliderLoad* sum : {&impulses_[load.id], &summed_[load.id]}) {
      sum->force_n += load.force_n * dt_s;
      sum->torque_nm += load.torque_nm * dt_s;
    }
  }
  impulses_s_ += dt_s;
  summed_s_ += dt_s;
}

// One that sleeps or lags goes on giving what it last did. The air's load is the body's own to
// find.
void Volume::GiveLoads(const Tick& tick) {
  if (summed_s_ > 0) {
    held_ = std::exchange(summed_, {});
    for (auto& [id, load] : held_)
      load = {id, load.force_n / summed_s_, load.torque_nm / summed_s_};
    summed_s_ = 0;
  }
  if (settings_.kind == VolumeKind::kGas) return;
  const Medium medium = settings_.kind == VolumeKind::kMatter ? Medium::kMatter : Medium::kLiquid;
  for (const VolumeEmitter& collider : near_) {
    if (const auto load = held_.find(collider.id); load != held_.end())
      tick.loads.Add(medium, collider.id, {load->second.force_n, load->second.torque_nm},
                     collider.centre);
  }
}

void Volume::PublishLoads(const Scene& scene) {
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
  for (const GivenEmitter& placed : settings_.emitters)
    publish("", placed.given.name(), placed.emitter.id);
  scene.ForEach<GivenEmitter>([&](const ThingKey& key, const Thing&, const GivenEmitter& placed) {
    publish(key.owner, key.name, placed.emitter.id);
  });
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
  (home_.device->is_gpu() ? stats.gpu_bytes : stats.host_bytes) +=
      SavedFloats() * int64_t{sizeof(float)};
  stats.particles += fluid_->memo().particles;
  stats.awake_cells += asleep_ ? 0 : fluid_->work().awake_cells;
  stats.crowded |= state_s_ < crowded_s_ + kNoticeS;
}

void Volume::AddTo(LayerLedger& ledger) const {
  const double particle_m3 = std::pow(settings_.grid.box.cell_m, 3) / particles::kParticlesPerCell;
  const FluidMemo& memo = fluid_->memo();
  ledger.injected += memo.injected * particle_m3;
  ledger.drained += memo.drained * particle_m3;
  ledger.current += memo.particles * particle_m3;
}

std::shared_ptr<const VolumeFields> Volume::Fields() {
  if (!fields_) fields_ = std::make_shared<const VolumeFields>(fluid_->Read(false));
  return fields_;
}

const QuantisedVolume& Volume::Quantised() {
  if (!quantised_) quantised_ = Quantise(*Fields(), 0);
  return *quantised_;
}

void Volume::Save(store::v1::VolumesState::Volume& saved) const {
  const FluidMemo& memo = fluid_->memo();
  *saved.mutable_description() = description_;
  saved.set_id(info_.id());
  saved.set_from_file(origin_ == Origin::kFile);
  saved.set_splash(origin_ == Origin::kSplash);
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
  Assign(StoredPeaks(settings_.solver, memo), *saved.mutable_peaks());
  saved.set_age_s(memo.age_s);
  saved.set_pressure_dt_s(memo.last_step_s);
  for (const CellEmitter& collider : fluid_->colliders()) {
    store::v1::VolumesState::Collider& entry = *saved.add_colliders();
    entry.set_id(collider.id);
    entry.set_shape(static_cast<uint32_t>(collider.shape.kind));
    if (const auto held = held_.find(collider.id); asleep_ && held != held_.end()) {
      const auto& [id, force_n, torque_nm] = held->second;
      for (const double value :
           {force_n.x, force_n.y, force_n.z, torque_nm.x, torque_nm.y, torque_nm.z})
        entry.add_load(value);
    }
    for (const float value : ValuesOf(collider)) entry.add_values(value);
  }
  for (const GivenEmitter& placed : once_) *saved.add_once() = placed.given;
  // An awake volume works them out again.
  if (asleep_) saved.mutable_loads()->Add(loads_.begin(), loads_.end());
}

bool Volume::RestoreFluid(const store::v1::VolumesState::Volume& saved,
                          std::span<const float> arrays) {
  FluidMemo memo{saved.steps(),    saved.particles(), saved.speed(), saved.calm_s(),
                 saved.injected(), saved.drained(),   saved.age_s(), saved.pressure_dt_s()};
  std::vector<CellEmitter> colliders;
  for (const store::v1::VolumesState::Collider& entry : saved.colliders()) {
    const std::optional<CellEmitter> collider = ColliderOf(entry);
    if (!collider) return false;
    colliders.push_back(*collider);
  }
  const auto within = [](double value, double most) { return value >= 0 && value <= most; };
  if (!within(memo.particles, kMostIndices) || !within(memo.speed, 1e9) ||
      !within(memo.age_s, 1e11) || !within(saved.pressure_dt_s(), 1) ||
      !ReadStoredPeaks(settings_.solver, VectorOf(saved.peaks()), memo) ||
      !std::ranges::all_of(arrays, [](float value) { return Abs(value) < 1e20; }) ||
      (!arrays.empty() && std::ssize(arrays) != fluid_->SavedFloats(memo.particles))) {
    return false;
  }
  fields_.reset();
  quantised_.reset();
  return fluid_->Restore(memo, std::move(colliders), arrays);
}

absl::Status Volume::Restore(const store::v1::VolumesState::Volume& saved,
                             std::span<const float> arrays) {
  info_.set_id(saved.id());
  origin_ = saved.from_file() ? Origin::kFile : saved.splash() ? Origin::kSplash : Origin::kCommand;
  born_s_ = saved.born_s();
  state_s_ = saved.state_s();
  awake_until_s_ = saved.awake_until_s();
  bodies_hash_ = saved.bodies_hash();
  loads_.assign(saved.loads().begin(), saved.loads().end());
  asleep_ = state_s_ > awake_until_s_ && saved.calm_s() > kCalmS;
  for (const store::v1::VolumesState::Collider& entry : saved.colliders()) {
    if (const auto& v = entry.load(); v.size() == 6)
      held_[entry.id()] = {entry.id(), {v[0], v[1], v[2]}, {v[3], v[4], v[5]}};
  }
  once_.clear();
  bool sane = born_s_ >= 0 && born_s_ <= state_s_ && state_s_ < 1e11 &&
              (!arrays.empty() || (saved.particles() == 0 && fluid_->SavedFloats(0) == 0));
  for (const v1::VolumeEmitter& given : saved.once()) {
    const absl::StatusOr<GivenEmitter> placed = ReadVolumeEmitter(given, *terrain_);
    sane &= placed.ok();
    if (placed.ok()) once_.push_back(*placed);
  }
  if (!sane || !RestoreFluid(saved, arrays))
    return absl::DataLossError("its volume " + description_.name() + " makes no sense");
  FitWindow();
  return home_.device->status();
}

}  // namespace leeward
