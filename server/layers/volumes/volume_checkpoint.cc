// A volume in a checkpoint.
#include "server/layers/common/messages.h"
#include "server/layers/volumes/volume.h"

namespace leeward {
namespace {

std::optional<CellEmitter> ColliderOf(const store::v1::VolumesState::Collider& saved) {
  const auto& v = saved.values();
  if (v.size() != Volume::kColliderValues ||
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

std::array<float, Volume::kColliderValues> Volume::ValuesOf(const CellEmitter& body) {
  const auto& [kind, at, shape, turn, velocity, spin, outward, smoke, heat_k, fuel, id, teleported,
               substance] = body;
  const auto& [half, radius, form] = shape;
  return {at.x,       at.y,       at.z,     half.x,   half.y,   half.z,
          radius,     turn.w,     turn.v.x, turn.v.y, turn.v.z, velocity.x,
          velocity.y, velocity.z, spin.x,   spin.y,   spin.z,   substance};
}

void Volume::Save(store::v1::VolumesState::Volume& saved) const {
  const FluidMemo& memo = fluid_->memo();
  *saved.mutable_description() = description_;
  saved.set_id(info_.id());
  saved.set_from_file(origin_ == Origin::kFile);
  saved.set_splash(origin_ == Origin::kSplash);
  if (settings_.placed.SerializeAsString() != description_.SerializeAsString())
    *saved.mutable_placed() = settings_.placed;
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
  actors_.Save(saved);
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

void Volume::Empty() {
  RestoreFluid({}, {});
  actors_.ForgetCommands();
}

absl::Status Volume::Restore(const store::v1::VolumesState::Volume& saved,
                             std::span<const float> arrays) {
  const bool sane = saved.state_s() < 1e11 &&
                    (!arrays.empty() || (saved.particles() == 0 && fluid_->SavedFloats(0) == 0));
  const bool restored = sane && RestoreFluid(saved, arrays);
  Start(saved.id(), saved.state_s(),
        saved.from_file() ? Origin::kFile
        : saved.splash()  ? Origin::kSplash
                          : Origin::kCommand);
  if (!restored || !actors_.Restore(saved))
    return absl::DataLossError("its volume " + description_.name() + " makes no sense");
  awake_until_s_ = saved.awake_until_s();
  bodies_hash_ = saved.bodies_hash();
  loads_.assign(saved.loads().begin(), saved.loads().end());
  asleep_ = state_s_ > awake_until_s_ && saved.calm_s() > kCalmS;
  for (const store::v1::VolumesState::Collider& entry : saved.colliders()) {
    if (const auto& v = entry.load(); v.size() == 6)
      held_[entry.id()] = {entry.id(), {v[0], v[1], v[2]}, {v[3], v[4], v[5]}};
  }
  FitWindow();
  return home_.device->status();
}

}  // namespace leeward
