#include "kernels/particles/fluid.h"

#include <algorithm>

#include "kernels/device/sequence.h"
#include "kernels/particles/seeds.h"
#include "kernels/particles/splat.h"
#include "kernels/particles/upkeep_kernels.h"

namespace leeward {
namespace {

using enum VolumeEmitterKind;

// At a round speed, each layer of a liquid's lattice would end a step just on its source's face. No
// new layer would then replace an old one that had fallen a little behind, so the lattice lags too.
constexpr double kLatticeLagS = 3.7e-5;

}  // namespace

int64_t ParticleFluid::BytesFor(const GridParams& grid, int planes, int64_t most_particles) {
  const auto each =
      static_cast<int64_t>((planes + particles::kPlainPlanes) * sizeof(float) + sizeof(Drop)) +
      4 * particles::PushSums::kBytesEach;
  return particles::Store::BytesFor(planes, most_particles) + each * most_particles +
         particles::DistanceBricks::BytesFor(grid);
}

ParticleFluid::ParticleFluid(Device& device, const GridParams& grid, const Traits& traits,
                             StaticScene scene)
    : device_(device),
      frame_(grid),
      particles_(device, traits.planes, traits.most_particles, traits.buckets),
      traits_(traits),
      bricks_(device, frame_, std::move(scene)),
      placed_(device),
      bodies_(device),
      window_(grid.boxless ? VolumeBox{} : grid.box) {}

void ParticleFluid::Reserve(int64_t pushes, int64_t cloth_points) {
  for (Buffer<CellEmitter>* bodies : {&placed_, &bodies_}) bodies->Reserve(kUsualBodies);
  movers_sums_.Reserve(pushes, kUsualBodies, cloth_points);
  most_pushes_ = pushes;
}

void ParticleFluid::WantLoadsOn(std::vector<bool> solids) {
  bricks_.Number(std::move(solids));
  if (most_pushes_ > 0 && has_solids())
    scene_sums_.Reserve(3 * most_pushes_, std::ssize(bricks_.solids()), 0);
}

std::vector<Bounds> ParticleFluid::LoadedBounds() const {
  std::vector<Bounds> bounds;
  bounds.reserve(colliders_.size() + bricks_.solids().size());
  for (const CellEmitter& collider : colliders_) bounds.push_back(collider.bounds());
  for (const auto& solid : bricks_.solids())
    bounds.push_back({Cast<double>(frame_.ToCells(solid.bounds_m.low)),
                      Cast<double>(frame_.ToCells(solid.bounds_m.high))});
  return bounds;
}

void ParticleFluid::Start(std::span<const VolumeEmitter> bodies) {
  PlaceColliders(frame_.ToCells(bodies, {kCollider}));
  Renew(bodies);
}

void ParticleFluid::Step(double dt_s, std::span<const VolumeEmitter> bodies) {
  const Sequence sequence(device_);
  const std::vector<CellEmitter> before = colliders_, impulses = frame_.ToCells(bodies, {kImpulse});
  // A stream is meant to run out of its box.
  const bool streams =
      traits_.source == kLiquidSource && !frame_.ToCells(bodies, {kLiquidSource}).empty();
  PlaceColliders(clearance_.SolidParts(frame_.ToCells(bodies, {kCollider}), before, dt_s,
                                       streams ? 0 : frame_.params().open_sides));
  stirring_speed_ = 0;
  for (const CellEmitter& collider : clearance_.Felt(colliders_))
    stirring_speed_ = std::max<double>(stirring_speed_, collider.TopSpeed());
  loads_.clear();
  for (const CellEmitter& collider : colliders_) loads_.push_back({collider.id});
  for (const auto& solid : bricks_.solids()) loads_.push_back({static_cast<uint64_t>(solid.index)});
  if (!impulses.empty()) {
    bodies_.Assign(impulses);
    device_.ForEach("particles.kick", particles_.items(),
                    particles::Kick{bodies_.const_view(), particles_.out()});
  }
  bodies_.Assign(frame_.ToCells(bodies, {traits_.source}));
  Move(dt_s, before, impulses);
  ++memo_.steps;
  memo_.age_s += dt_s;
  if (sound() && may_spill()) NoteSpills();
  if (sound()) Renew(bodies);
  if (std::ranges::any_of(colliders_, particles::Grows)) memo_.calm_s = 0;
  AddLoads();
}

bool ParticleFluid::MayTouch(const VolumeEmitter& collider, double within_s) {
  return clearance_.MayTouch(collider, within_s);
}

double ParticleFluid::CflStep(double speed, std::span<const VolumeEmitter> bodies) const {
  return std::min(
      frame_.CflStep(speed,
                     clearance_.Felt(frame_.ToCells(bodies, {traits_.source, kImpulse, kCollider})),
                     frame_.gravity()),
      particles::Seeds::LongestStep(frame_.ToCells(bodies, {traits_.source})));
}

particles::Obstacles ParticleFluid::obstacles() const {
  particles::Obstacles obstacles = bricks_.view();
  obstacles.colliders = placed_.const_view();
  return obstacles;
}

void ParticleFluid::PlaceColliders(std::vector<CellEmitter> colliders) {
  colliders_ = std::move(colliders);
  placed_.Assign(colliders_);
}

double ParticleFluid::particle_kg() const {
  return traits_.density_kgm3 * std::pow(frame_.params().box.cell_m, 3) /
         particles::kParticlesPerCell;
}

void ParticleFluid::SumPushes(const particles::Pushes& of_movers, int64_t cloth_points,
                              const particles::Pushes& of_scene, double dt_s) {
  AddLoads();
  if (of_movers.count > 0) {
    movers_sums_.Queue(of_movers, {}, std::ssize(colliders_), cloth_points);
    movers_pushed_s_ = dt_s;
  }
  if (of_scene.count > 0) {
    scene_sums_.Queue(of_scene, bricks_.view(), std::ssize(bricks_.solids()), 0);
    scene_pushed_s_ = dt_s;
  }
}

void ParticleFluid::AddLoads() {
  const double cell_m = frame_.params().box.cell_m;
  const auto add = [&](const particles::PushSums::OfSolid& sum, double dt_s, ColliderLoad& load) {
    const double newtons = -particle_kg() * cell_m / dt_s;
    load.force_n += sum.change * newtons;
    load.torque_nm += sum.moment * (newtons * cell_m);
  };
  if (const double dt_s = std::exchange(movers_pushed_s_, 0); dt_s > 0) {
    movers_sums_.Wait();
    if (!device_.status().ok()) return;
    for (int64_t index = 0; index < movers_sums_.solids(); ++index)
      add(movers_sums_.Solid(index, colliders_[index].centre), dt_s, loads_[index]);
    TakePushes(movers_sums_, dt_s);
  }
  if (const double dt_s = std::exchange(scene_pushed_s_, 0); dt_s > 0) {
    scene_sums_.Wait();
    for (int64_t index = 0; index < scene_sums_.solids(); ++index)
      add(scene_sums_.Solid(index, frame_.ToCells(bricks_.solids()[index].origin_m)), dt_s,
          loads_[colliders_.size() + index]);
  }
}

const std::vector<float>& ParticleFluid::positions() const {
  if (!std::exchange(has_positions_, true))
    positions_ = particles_.ReadPlanes(particles::kPosition, 3);
  // They may have been fetched before a sort's count.
  const int64_t fetched = std::ssize(positions_) / 3, count = particles_.count();
  for (int64_t axis = 1; axis < 3 && count < fetched; ++axis)
    std::copy_n(&positions_[axis * fetched], count, &positions_[axis * count]);
  positions_.resize(3 * count);
  return positions_;
}

void ParticleFluid::ForgetPositions(bool wanted) {
  extent_m_.reset();
  has_positions_ = wanted && device_.is_asynchronous();
  if (!has_positions_) return;
  positions_.resize(3 * particles_.count());
  particles_.Arrays(particles::kPosition, 3).Fetch(positions_);
}

std::vector<Vec3d> ParticleFluid::PositionsM() const {
  const std::vector<float>& planes = positions();
  const int64_t count = particles_.count();
  std::vector<Vec3d> points_m(count);
  for (int64_t i = 0; i < count; ++i)
    points_m[i] = frame_.ToWorld(particles::PositionIn(planes, count, i));
  return points_m;
}

// The rest go on as they would from a checkpoint.
bool ParticleFluid::HandOver(std::span<const int64_t> indices,
                             std::span<const VolumeEmitter> bodies) {
  const int64_t count = particles_.count();
  const std::vector<CellEmitter> sources = frame_.ToCells(bodies, {traits_.source});
  std::vector<bool> goes(count);
  FluidMemo memo = memo_;
  for (const int64_t index : indices) {
    const Vec3f at = particles::PositionIn(positions(), count, index);
    const auto holds = [&](const CellEmitter& body) { return body.Distance(at - body.centre) < 0; };
    if (std::ranges::any_of(sources, holds)) continue;
    goes[index] = true;
    ++memo.drained;
    if (keeps_outflow_) outflow_.push_back({frame_.ToWorld(at)});
  }
  if (memo.drained == memo_.drained) return false;
  memo.calm_s = 0;
  std::vector<float> arrays = particles_.ReadPlanes(0, traits_.planes);
  size_t kept = 0;
  for (size_t i = 0; i < arrays.size(); ++i) {
    if (!goes[i % count]) arrays[kept++] = arrays[i];
  }
  Restore(memo, colliders_, std::span(arrays).first(kept));
  return true;
}

// Those that the next cull will find outside the box.
void ParticleFluid::NoteSpills() {
  const std::vector<float>& planes = positions();
  const int64_t count = particles_.count();
  const particles::Obstacles box = obstacles();
  for (int64_t i = 0; i < count; ++i) {
    const Vec3f at = particles::PositionIn(planes, count, i);
    if (particles::Cull::InBox(box, at) == 0) outflow_.push_back({frame_.ToWorld(at)});
  }
}

// Adds and removes particles. With no room, sources stop, and replace nothing.
void ParticleFluid::Renew(std::span<const VolumeEmitter> bodies) {
  const int64_t before = particles_.count();
  std::vector<CellEmitter> acting = frame_.ToCells(bodies, {traits_.source});
  const std::vector<CellEmitter> drains = frame_.ToCells(bodies, {kDrain});
  const double lag_s = traits_.source == kLiquidSource ? kLatticeLagS : 0;
  particles::Seeds seeds(frame_, memo_.age_s - lag_s, memo_.steps, traits_.most_particles - before);
  seeds.FillSources(acting);
  crowded_ = seeds.crowded();
  if (crowded_) acting.clear();
  const std::vector<float> added =
      acting.empty() ? std::vector<float>()
                     : seeds.Planes(traits_.planes, traits_.planes >= particles::kAffinePlanes);
  if (frame_.params().boxless)
    bricks_.Cover({positions(), std::span(added).first(3 * added.size() / traits_.planes)});
  particles_.Append(added);
  for (const CellEmitter& source : acting)
    memo_.speed = std::max<double>(memo_.speed, source.TopSpeed());
  acting.insert(acting.end(), drains.begin(), drains.end());
  bodies_.Assign(acting);
  device_.ForEach("particles.cull", particles_.items(),
                  particles::Cull{obstacles(), bodies_.const_view(), particles_.removed_key(),
                                  before, traits_.clearance, particles_.in(), particles_.keys()},
                  culled_);
  const int64_t refused = Settle(before, culled_, drains);
  const Totals culled = culled_.Take();
  memo_.particles = particles_.count();
  // It is negative when sources take back what they gave, which has then gone nowhere.
  const int64_t gained = std::llround(culled.gained - culled.lost) - refused;
  memo_.injected += gained;
  memo_.drained += before + gained - particles_.count();
  if (gained > 0 || before != particles_.count()) memo_.calm_s = 0;
}

const std::optional<Bounds>& ParticleFluid::extent_m() const {
  if (extent_m_) return *extent_m_;
  const int64_t count = particles_.count();
  if (count == 0) return extent_m_.emplace();
  Vec3f low = frame_.high(), high = frame_.low();
  for (int axis = 0; axis < 3; ++axis) {
    for (const float at : std::span(positions()).subspan(axis * count, count)) {
      low[axis] = Min(at, low[axis]);
      high[axis] = Max(at, high[axis]);
    }
  }
  return extent_m_.emplace(Bounds{frame_.ToWorld(low), frame_.ToWorld(high)});
}

const VolumeBox& ParticleFluid::FitWindow() {
  if (frame_.params().boxless && sound() && (extent_m() || window_.count() == 0)) {
    const Vec3d middle_m = frame_.ToWorld({});
    window_ =
        particles::FitWindow(frame_, window_, extent_m().value_or(Bounds{middle_m, middle_m}));
  }
  return window_;
}

VolumeFields ParticleFluid::Read(bool whole) {
  VolumeFields fields{.kind = traits_.kind, .box = window_.count() > 0 ? window_ : FitWindow()};
  std::vector<Drop> drops = particles::DropsOf(
      frame_, particles_.ReadPlanes(0, particles::kPlainPlanes), particles_.count());
  particles::Paint(drops, particle_kg() / traits_.density_kgm3, Swellings(), fields);
  if (whole) fields.particles = std::move(drops);
  return fields;
}

bool ParticleFluid::Restore(const FluidMemo& memo, std::vector<CellEmitter> colliders,
                            std::span<const float> arrays) {
  const int64_t count = std::ssize(arrays) / traits_.planes;
  if (count > traits_.most_particles) return false;
  for (int64_t i = 0; i < 3 * count; ++i) {
    const int axis = static_cast<int>(i / count);
    if (!(arrays[i] > frame_.low()[axis] - 0.01f && arrays[i] < frame_.high()[axis] + 0.01f))
      return false;
  }
  particles_.Clear();
  particles_.Append(arrays);
  PlaceColliders(std::move(colliders));
  ForgetPositions();
  if (frame_.params().boxless) bricks_.Cover({positions()});
  Resume();
  QueueGaps();
  ForgetPositions();
  memo_ = memo;
  memo_.particles = count;
  return true;
}

}  // namespace leeward
