#include "server/layers/volumes/volume.h"

#include "server/layers/common/messages.h"
#include "server/layers/volumes/blasts.h"
#include "server/layers/volumes/splashes.h"

namespace leeward {
namespace {

using enum VolumeEmitterKind;

// A first guess at a step's time on the CPU, for each cell and particle.
constexpr double kUsualUpdateS = 4e-8;
constexpr double kNoticeS = 1;
// A boxless volume feels what is within this many cells of its liquid, or will be within this time.
constexpr double kNearCells = 3, kNearS = 0.05;
constexpr size_t kMostColliders = 256;
// With so many one-off emitters waiting, it is lagging, and takes no blasts.
constexpr size_t kMostWaitingForBlasts = 8;
// Of these ticks, a sleeping liquid looks in one for water that has risen over it.
constexpr uint64_t kSleepingTicks = 16;

}  // namespace

absl::StatusOr<std::unique_ptr<Volume>> Volume::Create(const v1::Volume& description,
                                                       VolumeSettings settings,
                                                       const LayerContext& context) {
  LW_ASSIGN_OR_RETURN(Vessel vessel, MakeVessel(description.name(), settings, context));
  return std::unique_ptr<Volume>(
      new Volume(description, std::move(settings), std::move(vessel), context.terrain));
}

Volume::Volume(v1::Volume description, VolumeSettings settings, Vessel vessel,
               std::shared_ptr<const Terrain> terrain)
    : description_(std::move(description)),
      settings_(std::move(settings)),
      terrain_(std::move(terrain)),
      home_(std::move(vessel.home)) {
  Install(std::move(vessel.fluid));
  NameGround();
  info_.set_name(description_.name());
  info_.set_kind(static_cast<v1::VolumeKind>(settings_.kind));
  info_.set_material(description_.mpm().material());
}

void Volume::NameGround() {
  fluids_terrain_ = terrain_;
  info_.set_ground_m(FloorOf(*terrain_, settings_.foot_m.x, settings_.foot_m.y));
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

void Volume::Start(uint32_t id, double time_s, Origin origin) {
  info_.set_id(id);
  actors_.born_s = state_s_ = time_s;
  origin_ = origin;
  if (home_.device->is_gpu() || settings_.grid.boxless) return;
  cost_.step_s = kUsualUpdateS * static_cast<double>(settings_.cells() + memo().particles);
}

absl::Status Volume::Fill() {
  std::vector<VolumeEmitter> bodies;
  for (const GivenEmitter& placed : settings_.emitters) {
    bodies.push_back(placed.emitter);
    if (placed.emitter.kind == kImpulse) actors_.once.push_back(placed);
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

Bounds Volume::Content() const {
  return settings_.grid.boxless ? Occupied().Grown(settings_.grid.box.cell_m) : settings_.bounds();
}

bool Volume::spent() const {
  return origin_ == Origin::kSplash && memo().particles == 0 && !actors_.has_work() &&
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
    for (const Collider* collider : std::span(colliders).subspan(kMostColliders)) {
      if (settings_.kind != VolumeKind::kGas && Feels(collider->part))
        tick.loads.LeaveOut(collider->part.id);
    }
    colliders.resize(kMostColliders);
  }
  actors_.near_s = tick.time_s;
  actors_.near = tick.influences.volume_emitters;
  for (const Collider* collider : colliders) actors_.near.push_back(collider->part);
  // What a body carries may be faster than a command may be.
  for (VolumeEmitter& emitter : actors_.near) {
    const float share = std::min(1.0f, kFastestEmitterMps / emitter.TopSpeed());
    emitter.velocity = emitter.velocity * share;
    emitter.spin = emitter.spin * share;
  }
}

void Volume::Adopt(const Tick& tick) {
  actors_.Adopt(tick, state_s_, [this](const VolumeEmitter& body) { return Feels(body); });
}

std::vector<VolumeEmitter> Volume::EmittersAt(const Actors& actors, double time_s) const {
  return actors.At(time_s, settings_.emitters,
                   [this](const VolumeEmitter& body) { return Feels(body); });
}

// A source, a moving collider or cloth keeps it awake. Any other body does when it comes, goes or
// changes. Once it is calm, a collider that touches nothing does not count.
bool Volume::Sleeps(const Tick& tick) {
  bool busy = settings_.fed || actors_.has_work() || (sph_ != nullptr && sph_->NearCloth());
  const bool calm = !busy && fluid_->memo().calm_s > kCalmS;
  std::string shapes;
  for (const VolumeEmitter& body : EmittersAt(actors_, tick.time_s)) {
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

// A gas that sleeps has nothing to be moved, and the wind stands for it.
void Volume::TakeBlasts(const Tick& tick) {
  const bool is_gas = settings_.kind == VolumeKind::kGas;
  if (tick.influences.blasts.empty() || (is_gas && asleep_)) return;
  const double tick_s = tick.length_s();
  const std::vector<Emitter> blasts = BlastsOn(settings_, Content(), tick.influences.NewBlasts());
  if (blasts.empty()) return;
  if (is_gas) {
    blasts_.clear();
    for (const Emitter& blast : blasts) blasts_.push_back(SourceOf(blast, settings_, tick_s));
    blasts_left_s_ = tick_s;
    return;
  }
  if (memo().particles == 0 || actors_.once.size() >= kMostWaitingForBlasts) return;
  double speed_mps = memo().speed * settings_.grid.box.cell_m;
  for (const GivenEmitter& waiting : actors_.once) speed_mps += waiting.emitter.TopSpeed();
  for (const v1::VolumeEmitter& impulse : ImpulsesOf(blasts, settings_, speed_mps, tick_s)) {
    // One that a checkpoint could not restore is left out.
    if (const absl::StatusOr<GivenEmitter> read = ReadVolumeEmitter(impulse, *terrain_); read.ok())
      actors_.once.push_back(*read);
  }
}

void Volume::Surround(const Tick& tick) {
  const GridParams& grid = settings_.grid;
  if (settings_.fed) return fluid_->Surround(WaterAround(tick, grid.box, *terrain_));
  if (!tick.fields.has_wind()) return;
  if (gas_ != nullptr) {
    std::vector<Emitter> blowers = blasts_;
    std::ranges::copy(tick.influences.wind_emitters, std::back_inserter(blowers));
    gas_->SetBlowers(blowers);
  }
  if (!blasts_.empty()) {
    fluid_->Surround(AroundSources(blasts_, settings_.bounds()));
  } else if (gas_ != nullptr && grid.open_sides != 0) {
    if (!wind_cell_m_) wind_cell_m_ = FinestWindCellIn(tick, settings_.bounds(), *terrain_);
    fluid_->Surround(WindAround(tick, grid.box, *wind_cell_m_, *terrain_));
  }
  // A tank's walls shelter it.
  if (sph_ != nullptr && (grid.boxless || (grid.open_sides & ~grid::kTop) != 0))
    fluid_->Surround(WindWithin(tick, Content(), *terrain_));
}

bool Volume::MeetsCloth(const Tick& tick) const {
  return settings_.solver == v1::Volume::kSph && tick.scene.wet_cloths != nullptr;
}

absl::StatusOr<double> Volume::Advance(const Tick& tick, Deadline& deadline, uint32_t turn,
                                       VolumeStats& stats, Runoff& runoff) {
  const bool returns = busy() && turn != kWait;
  if (returns) Settle();
  FindNear(tick);
  actors_.Follow(tick, state_s_);
  if (tick.time_s - state_s_ > 1.5 * tick.length_s()) Adopt(tick);
  TakeBlasts(tick);
  double given_up_s = 0;
  if (!busy()) {
    if (returns) Shed(tick, runoff);
    if (settings_.kind == VolumeKind::kLiquid && runoff.has_river()) fluid_->KeepOutflow();
    if (MeetsCloth(tick))
      sph_->cloths().Meet(*tick.scene.wet_cloths, std::max(tick.time_s - state_s_, 1e-3));
    given_up_s = CatchUp(tick, deadline, turn, stats);
  }
  if (impulses_s_ > 0 && std::abs(std::remainder(tick.time_s, tick.frame_s)) < 1e-4)
    PublishLoads(tick.scene);
  if (tick.time_s - state_s_ < 1e-6) blasts_.clear();
  GiveLoads(tick);
  const LayerStats done = std::exchange(uncounted_, {});
  stats.steps += done.steps;
  stats.updates += done.updates;
  stats.solver_iterations += done.solver_iterations;
  stats.unconverged_solves += done.unconverged_solves;
  if (done.step_s > 0) stats.step_s = done.step_s;
  if (busy()) return given_up_s;
  if (MeetsCloth(tick)) sph_->cloths().Part();
  Shed(tick, runoff);
  if (origin_ == Origin::kSplash && sound() && actors_.once.empty()) Recentre();
  FitWindow();
  LW_RETURN_IF_ERROR(home_.device->status());
  return given_up_s;
}

// A box keeps its liquid apart from the water that it stands in.
void Volume::Shed(const Tick& tick, Runoff& runoff) {
  const double cell_m = settings_.grid.box.cell_m;
  const bool looks = settings_.grid.boxless && fluid_->sound() && runoff.has_water() &&
                     (!asleep_ || tick.number % kSleepingTicks == 0);
  if (looks &&
      sph_->HandOver(runoff.FindSunk(sph_->PositionsM(), cell_m), EmittersAt(actors_, state_s_))) {
    asleep_ = false;
    fields_.reset();
    quantised_.reset();
  }
  const std::vector<Parcel> parcels = fluid_->TakeOutflow();
  if (fluid_->sound()) runoff.Add(parcels, particle_m3(), cell_m);
}

// It becomes the splash that would have started further on, with the same liquid. So a checkpoint
// needs only its description. It leaves no source behind.
void Volume::Recentre() {
  const Bounds reach_m = settings_.bounds();
  Bounds kept_m = Occupied();
  for (const VolumeEmitter& body : actors_.near) {
    if (!IsSource(body) || !Feels(body)) continue;
    Vec3d at_m = body.centre;
    for (int axis = 0; axis < 3; ++axis)
      at_m[axis] = Clamp(at_m[axis], reach_m.low[axis], reach_m.high[axis]);
    kept_m = kept_m.With(at_m);
  }
  const Vec3f shift = ShiftOfSplash(settings_, kept_m);
  if (shift == Vec3f{}) return;
  v1::Volume description = description_;
  Assign(settings_.foot_m + Cast<double>(shift) * settings_.grid.box.cell_m,
         *description.mutable_position_m());
  absl::StatusOr<VolumeSettings> settings = ReadVolume(description, *terrain_);
  if (!settings.ok()) return;
  description_ = std::move(description);
  settings_ = *std::move(settings);
  NameGround();
  Decant(nullptr, shift);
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
  for (const VolumeEmitter& collider : actors_.near) {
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
  for (const auto& [key, id] : actors_.Outliving()) publish(key.owner, key.name, id);
  scene.ForEach<GivenEmitter>([&](const ThingKey& key, const Thing&, const GivenEmitter& placed) {
    publish(key.owner, key.name, placed.emitter.id);
  });
  // A body that is one centred shape is listed as a collider too.
  scene.ForEach<RigidBody>([&](const ThingKey& key, const Thing&, const RigidBody& body) {
    const std::vector<SolidPart>& solids = body.model().solids;
    if (solids.size() == 1 && solids[0].centre_m == Vec3f{}) publish(key.owner, key.name, body.id);
  });
  for (size_t index = 0; index < fluids_terrain_->solid_names.size(); ++index)
    publish("", fluids_terrain_->solid_names[index], index);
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

PartStats Volume::Cost() const {
  return {origin_ == Origin::kSplash ? "splashes" : name(), cost_.busy_s, cost_.skipped_s};
}

LayerStats Volume::Usage() const {
  LayerStats usage{.phase_seconds = earlier_phase_seconds_};
  home_.AddTo(usage);
  usage.particles = fluid_->memo().particles;
  (home_.device->is_gpu() ? usage.gpu_bytes : usage.host_bytes) +=
      fluid_->SavedFloats(usage.particles) * int64_t{sizeof(float)};
  usage.awake_cells = asleep_ ? 0 : fluid_->work().awake_cells;
  return usage;
}

void Volume::AddTo(LayerStats& stats) const {
  const LayerStats usage = busy() ? last_usage_ : Usage();
  stats.host_bytes += usage.host_bytes;
  stats.gpu_bytes += usage.gpu_bytes;
  stats.particles += usage.particles;
  stats.awake_cells += usage.awake_cells;
  stats.failure.Update(usage.failure);
  for (const auto& [phase, seconds] : usage.phase_seconds) stats.phase_seconds[phase] += seconds;
  stats.crowded |= state_s_ < crowded_s_ + kNoticeS;
}

double Volume::particle_m3() const {
  return std::pow(settings_.grid.box.cell_m, 3) / particles::kParticlesPerCell;
}

void Volume::AddTo(LayerLedger& ledger) const {
  ledger.injected += memo().injected * particle_m3();
  ledger.drained += memo().drained * particle_m3();
  ledger.current += memo().particles * particle_m3();
}

std::shared_ptr<const VolumeFields> Volume::Fields() {
  if (!fields_) fields_ = std::make_shared<const VolumeFields>(fluid_->Read(false));
  return fields_;
}

const QuantisedVolume& Volume::Quantised() {
  if (!quantised_) quantised_ = Quantise(*Fields(), 0);
  return *quantised_;
}

}  // namespace leeward
