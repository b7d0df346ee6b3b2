// A volume's steps: on the tick while they are short, and off it while they are not.
#include "kernels/device/background.h"
#include "server/layers/volumes/volume.h"

namespace leeward {
namespace {

constexpr double kLongestStepS = 0.1;
// Catching up on more would look like fast motion.
constexpr double kMostLagS = 0.25;
// Shares of a tick: the longest step that may hold it, and what the volumes can count on together.
constexpr double kLongestOnTick = 0.4, kVolumesShare = 0.5;
// Off the tick, it shows a new state about this often.
constexpr double kStrideS = 0.1;
constexpr double kCostGain = 0.3;

double SecondsFrom(Deadline::Clock::time_point start) {
  return std::chrono::duration<double>(Deadline::Clock::now() - start).count();
}

}  // namespace

// Boxless liquid and liquid that meets cloth trade with other layers within each tick.
uint32_t Volume::ChooseTurn(const Tick& tick, const Deadline& deadline, const Crowd& crowd) const {
  if (busy() && away_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return kWait;
  const double tick_s = tick.length_s();
  const bool greedy = (crowd.lags || was_away_) && cost_.cores > kVolumesShare / crowd.awake;
  if (cost_.step_s <= kLongestOnTick * tick_s && !greedy) return kNow;
  if (settings_.grid.boxless || MeetsCloth(tick)) return kLast;
  if (deadline.resting) return kRest;
  return kAway + static_cast<uint32_t>(
                     Clamp<double>(kStrideS / cost_.step_s - 1, 0, settings_.most_substeps - 1));
}

double Volume::CatchUp(const Tick& tick, Deadline& deadline, uint32_t turn, VolumeStats& stats) {
  asleep_ = Sleeps(tick);
  if (asleep_) state_s_ = tick.time_s;
  was_away_ = turn == kRest || turn >= kAway;
  if (was_away_) {
    const double given_up_s = GiveUp(tick, kMostLagS);
    if (turn >= kAway && !asleep_ && sound()) StepAway(tick, static_cast<int>(turn - kAway) + 1);
    return given_up_s;
  }
  double most_lag_s = kMostLagS;
  Stride stride{state_s_};
  while (tick.time_s - stride.at_s > 1e-6 && sound()) {
    if (stride.steps == settings_.most_substeps) {
      ++stats.substep_limits;
      slowed_s_ = tick.time_s;
      most_lag_s = 0;
      break;
    }
    if (deadline.Passed()) break;
    const bool blasts_end = !blasts_.empty() && blasts_left_s_ - stride.seconds < 1e-6;
    if (blasts_end) blasts_.clear();
    if (stride.steps == 0 || blasts_end) Surround(tick);
    Step(actors_, tick.time_s, stride);
  }
  Absorb(stride);
  return GiveUp(tick, most_lag_s);
}

double Volume::GiveUp(const Tick& tick, double most_lag_s) {
  if (tick.time_s - state_s_ > 1e-6) Adopt(tick);
  const double given_up_s = std::max(tick.time_s - state_s_ - most_lag_s, 0.0);
  state_s_ += given_up_s;
  actors_.Skip(given_up_s);
  cost_.skipped_s += given_up_s;
  return given_up_s;
}

void Volume::Step(Actors& actors, double until_s, Stride& stride) {
  const auto start = Deadline::Clock::now();
  const double left_s = until_s - stride.at_s;
  const double stable_s =
      std::min(fluid_->StableStep(EmittersAt(actors, stride.at_s)), kLongestStepS);
  const double dt_s = stride.step_s = left_s / std::ceil(left_s / stable_s - 1e-6);
  stride.at_s = dt_s == left_s ? until_s : stride.at_s + dt_s;
  const FluidWork before = fluid_->work();
  fluid_->Step(dt_s, EmittersAt(actors, stride.at_s));
  actors.ForgetOnce();
  const FluidWork after = fluid_->work();
  stride.work.substeps += after.substeps - before.substeps;
  stride.work.updates += after.updates - before.updates;
  stride.work.iterations += after.iterations - before.iterations;
  stride.work.unconverged += after.unconverged - before.unconverged;
  stride.crowded |= fluid_->crowded();
  for (const ColliderLoad& load : fluid_->loads()) {
    stride.impulses[load.id].force_n += load.force_n * dt_s;
    stride.impulses[load.id].torque_nm += load.torque_nm * dt_s;
  }
  ++stride.steps;
  stride.seconds += dt_s;
  stride.busy_s += SecondsFrom(start);
}

void Volume::Absorb(const Stride& stride) {
  if (stride.steps > 0 || stride.fields) {
    fields_ = stride.fields;
    quantised_.reset();
  }
  if (stride.steps == 0) return;
  state_s_ = stride.at_s;
  blasts_left_s_ -= stride.seconds;
  if (stride.crowded) crowded_s_ = actors_.near_s;
  if (stride.work.unconverged > 0) unconverged_s_ = actors_.near_s;
  for (const auto& [id, impulse] : stride.impulses) {
    for (ColliderLoad* sum : {&impulses_[id], &summed_[id]}) {
      sum->force_n += impulse.force_n;
      sum->torque_nm += impulse.torque_nm;
    }
  }
  impulses_s_ += stride.seconds;
  summed_s_ += stride.seconds;
  uncounted_.steps += stride.work.substeps;
  uncounted_.updates += stride.work.updates;
  uncounted_.solver_iterations += stride.work.iterations;
  uncounted_.unconverged_solves += stride.work.unconverged;
  uncounted_.step_s = stride.step_s;
  cost_.busy_s += stride.busy_s;
  cost_.step_s += kCostGain * (stride.busy_s / stride.steps - cost_.step_s);
  cost_.cores += kCostGain * (stride.busy_s / stride.seconds - cost_.cores);
}

void Volume::StepAway(const Tick& tick, int most_steps) {
  if (blasts_left_s_ < 1e-6) blasts_.clear();
  Surround(tick);
  // A blast must end between two steps.
  const int steps = blasts_.empty() ? std::min(most_steps, settings_.most_substeps) : 1;
  SendAway([this, steps, actors = actors_, until_s = tick.time_s]() mutable {
    while (stride_.steps < steps && until_s - stride_.at_s > 1e-6 && fluid_->sound())
      Step(actors, until_s, stride_);
  });
  actors_.ForgetOnce();
}

void Volume::SendAway(std::function<void()> work) {
  Fields();
  last_memo_ = fluid_->memo();
  last_usage_ = Usage();
  stride_ = {state_s_};
  away_ = RunInBackground([this, work = std::move(work)] {
    work();
    if (fluid_->sound()) stride_.fields = std::make_shared<const VolumeFields>(fluid_->Read(false));
  });
}

void Volume::Settle() {
  if (!busy()) return;
  away_.get();
  Absorb(std::exchange(stride_, {}));
  FitWindow();
}

absl::StatusOr<Volume::Vessel> Volume::MakeVessel(const std::string& name,
                                                  const VolumeSettings& settings,
                                                  const LayerContext& context) {
  const int64_t kept_bytes = context.device->is_gpu() ? settings.saved_bytes() : 0;
  const Footprint need = FootprintIn(context, settings.bytes() - settings.host_bytes() + kept_bytes,
                                     settings.host_bytes());
  LW_ASSIGN_OR_RETURN(LayerHome home,
                      LayerHome::Take(context, "the volume " + name, need,
                                      "raise its cell_m, or lower its max_particles"));
  std::unique_ptr<Fluid> fluid = settings.MakeFluid(*home.device, context.terrain);
  LW_RETURN_IF_ERROR(home.device->status());
  return Vessel{std::move(home), std::move(fluid)};
}

void Volume::Install(std::unique_ptr<Fluid> fluid) {
  fluid_ = std::move(fluid);
  if (settings_.solver == v1::Volume::kSph) sph_ = static_cast<SphSolver*>(fluid_.get());
  if (settings_.solver == v1::Volume::kGas) gas_ = static_cast<GasSolver*>(fluid_.get());
}

void Volume::Decant(Vessel* vessel, const Vec3f& shift) {
  const FluidMemo memo = fluid_->memo();
  std::vector<CellEmitter> colliders = fluid_->colliders();
  std::vector<float> arrays(fluid_->SavedFloats(memo.particles));
  fluid_->Save(arrays);
  for (int64_t i = 0; i < 3 * memo.particles && shift != Vec3f{}; ++i)
    arrays[i] -= shift[static_cast<int>(i / memo.particles)];
  for (CellEmitter& collider : colliders) collider.centre -= shift;
  fluid_.reset();
  if (vessel != nullptr) home_.device = std::move(vessel->home.device);
  Install(vessel != nullptr ? std::move(vessel->fluid)
                            : settings_.MakeFluid(*home_.device, terrain_));
  fluid_->Restore(memo, std::move(colliders), arrays);
}

void Volume::FollowGround(const GroundChange& change, std::shared_ptr<Vessel> vessel) {
  Settle();
  terrain_ = change.after;
  if (!change.Overlaps(settings_.near_bounds())) return;
  NameGround();
  // Solids are known by their places in a list, which has changed.
  impulses_.clear();
  impulses_s_ = 0;
  wind_cell_m_.reset();
  asleep_ = false;
  awake_until_s_ = std::max(awake_until_s_, state_s_ + kCalmS);
  if (vessel == nullptr) {
    fields_.reset();
    quantised_.reset();
    return Decant(nullptr, {});
  }
  vessel->home.memory = {};
  SendAway([this, vessel = std::move(vessel)] { Decant(vessel.get(), {}); });
  earlier_phase_seconds_ = last_usage_.phase_seconds;
}

}  // namespace leeward
