#include "kernels/liquid/solver.h"

#include <algorithm>

#include "kernels/liquid/grid_kernels.h"
#include "kernels/liquid/outflow.h"
#include "kernels/liquid/particle_kernels.h"
#include "kernels/particles/seeds.h"
#include "kernels/particles/splat.h"

namespace leeward {
namespace {

using enum VolumeEmitterKind;
using grid::Launch;

constexpr int kOwnPlanes = liquid::kSumPlanes + 3 * 3 + 2;
// Of the time that the shortest wave of gravity takes to turn through a radian.
constexpr double kWaveStep = 0.6;
constexpr int kSpreadingIterations = 2;
// Spray that touches a solid slows by e in this time.
constexpr double kSlidingS = 0.3;
// It is at rest under these shares of sqrt(g h): in the mean square, and at the fastest.
constexpr double kCalmMean = 0.02, kCalmPeak = 0.5;
// Walls have no friction, so a pond would rock for minutes. Under that peak it slows by e in this.
constexpr double kSettlingS = 4;

// A film on the box's floor has a surface from this depth on, in cells.
constexpr float kLeastFilm = 0.22f;

// No surface can lie under the lowest cells' centres. A film is rounded to that depth or to none,
// so that it shows about the volume that it has.
void ShowFloorFilms(VolumeFields& fields) {
  for (float& fill : std::span(fields.amount).first(fields.box.count() / fields.box.cells.z))
    fill = Max(fill, Min(kSurfaceFill * fill / kLeastFilm, kSurfaceFill + (fill - kLeastFilm) / 5));
}

int PlanesOf(const LiquidParams& params) {
  return params.affine ? particles::kAffinePlanes : particles::kPlainPlanes;
}

}  // namespace

int64_t LiquidSolver::BytesFor(const GridParams& grid, const LiquidParams& params) {
  return static_cast<int64_t>((MacGrid::kPlanes + kOwnPlanes) * sizeof(float) *
                              grid::GridLayout(grid.box.cells).floats) +
         particles::Store::BytesFor(PlanesOf(params), params.most_particles);
}

LiquidSolver::LiquidSolver(Device& device, const GridParams& grid, const LiquidParams& params,
                           const StaticScene& scene)
    : GridFluid(device, grid, scene),
      device_(device),
      params_(params),
      shape_(grid_.shape()),
      flip_(params.affine ? 0 : static_cast<float>(params.flip)),
      particles_(device, PlanesOf(params), params.most_particles, shape_.floats),
      clearance_(device, grid_, particles_, true,
                 static_cast<float>(std::sqrt(fall(1)) * grid.cfl / 2)),
      sums_(device, shape_, liquid::kSumPlanes),
      change_(device, shape_, 3),
      carrier_(device, shape_, 3),
      extrapolated_(device, shape_, 3),
      room_(device, shape_),
      bodies_(device) {
  PlaceColliders({}, true);
  Renew({}, Feeding::kNone);
}

void LiquidSolver::Surround(const Surroundings& surroundings) {
  water_ = surroundings;
  if (memo_.steps == 0) Renew({}, Feeding::kAll);
  grid_.Surround(surroundings);
}

void LiquidSolver::Start(std::span<const VolumeEmitter> bodies) {
  PlaceColliders(grid_.ToCells(bodies, {kCollider}));
  Renew(bodies, Feeding::kNone);
}

double LiquidSolver::StableStep(std::span<const VolumeEmitter> bodies) const {
  const double gravity = fall(1);
  const std::vector<CellEmitter> movers =
      clearance_.Felt(grid_.ToCells(bodies, {kLiquidSource, kImpulse, kCollider}));
  return std::min({CflStep(movers, gravity), kWaveStep / std::sqrt(std::max(gravity, 1e-6)),
                   particles::Seeds::LongestStep(grid_.ToCells(bodies, {kLiquidSource}))});
}

void LiquidSolver::Step(double dt_s, std::span<const VolumeEmitter> bodies) {
  const Sequence sequence(device_);
  ScatterVelocity();
  grid_.Push(change_, {0, 0, -fall(dt_s)}, grid_.ToCells(bodies, {kImpulse, kLiquidSource}));
  grid_.DiffuseVelocity(dt_s);
  grid_.PressRim(fall(dt_s));
  grid_.Project(dt_s, true);
  grid_.SumLoads(grid_.params().gravity_mps2, true);
  SolveSpreading();
  FinishVelocity(dt_s);
  TakeVelocity(dt_s, grid_.ToCells(bodies, {kImpulse}));
  const bool growing = AdmitColliders(bodies, dt_s);
  Move(dt_s, grid_.ToCells(bodies, {kLiquidSource}));
  ++memo_.steps;
  memo_.last_step_s = dt_s;
  memo_.age_s += dt_s;
  const int64_t moved_particles = particles_.count();
  Renew(bodies, water_.level_m ? Feeding::kBands : Feeding::kNone);
  // The sort has waited for all of these.
  NoteMove(moved_particles);
  if (growing) memo_.calm_s = 0;
  if (!std::isfinite(grid_.TakeSpeed())) memo_.speed = INFINITY;
  loads_ = grid_.TakeLoads(params_.density_kgm3);
}

template <int kAxis>
void LiquidSolver::Scatter(grid::Field& onto) {
  for (int colour = 0; colour < 9; ++colour) {
    const liquid::Rows rows(shape_, colour);
    const auto launch = [&]<bool kAffinely> {
      device_.ForEach("liquid.scatter", rows.items(),
                      liquid::Scatter<kAxis, kAffinely>{shape_, rows, particles_.starts(),
                                                        particles_.in(), sums_.out()});
    };
    params_.affine ? launch.template operator()<kAxis != grid::kCentres>()
                   : launch.template operator()<false>();
  }
  Launch(device_, "liquid.collect", liquid::Collect{shape_, kAxis, sums_.out(), onto.out()});
}

void LiquidSolver::ScatterVelocity() {
  Scatter<0>(change_);
  Scatter<1>(change_);
  Scatter<2>(change_);
}

void LiquidSolver::SolveSpreading() {
  Launch(device_, "liquid.pose_spreading",
         liquid::PoseSpreading{shape_, grid_.fill.in(), room_.in(), grid_.solver.right_side()});
  grid_.solver.Approximate(grid_.scratch, kSpreadingIterations);
}

void LiquidSolver::FinishVelocity(double dt_s) {
  for (const auto& [from, to] : {std::pair(&grid_.velocity, &extrapolated_),
                                 {&extrapolated_, &carrier_},
                                 {&carrier_, &extrapolated_}})
    Launch(device_, "liquid.extrapolate", liquid::Extrapolate{shape_, from->in(), to->out()});
  Launch(device_, "liquid.finish",
         liquid::FinishVelocity{shape_, flip_, fall(dt_s), static_cast<float>(1 / dt_s),
                                extrapolated_.in(), grid_.fill.in(), grid_.open.in(),
                                grid_.wall.in(), grid_.distances.in(), grid_.scratch.in(),
                                grid_.velocity.out(), change_.out(), carrier_.out()});
}

// Until the next sort, the scratch holds each particle's wetness.
void LiquidSolver::TakeVelocity(double dt_s, std::span<const CellEmitter> impulses) {
  bodies_.Assign(impulses);
  const bool settling = !water_.level_m && memo_.speed < kCalmPeak * std::sqrt(fall(1));
  const float kept = settling ? static_cast<float>(std::exp(-dt_s / kSettlingS)) : 1;
  device_.ForEach("liquid.take", particles_.items(),
                  liquid::TakeVelocity{shape_, flip_, fall(dt_s), kept, params_.affine,
                                       change_.in(), grid_.fill.in(), particles_.out(),
                                       particles_.scratch(), bodies_.const_view()});
}

// Returns whether any is still growing. The spreading makes room for that, with no change of
// velocity.
bool LiquidSolver::AdmitColliders(std::span<const VolumeEmitter> bodies, double dt_s) {
  // A stream is meant to run out of its box.
  const bool streams = water_.level_m || !grid_.ToCells(bodies, {kLiquidSource}).empty();
  const grid::Sides spilling = streams ? 0 : grid_.params().open_sides;
  std::vector<CellEmitter> parts =
      clearance_.SolidParts(grid_.ToCells(bodies, {kCollider}), colliders(), dt_s, spilling);
  const bool growing = std::ranges::any_of(parts, particles::Grows);
  for (CellEmitter& part : parts) part.outward = 0;
  PlaceColliders(std::move(parts));
  return growing;
}

void LiquidSolver::Move(double dt_s, std::span<const CellEmitter> sources) {
  bodies_.Assign(sources);
  float sweeping = 0;
  for (const CellEmitter& collider : colliders())
    sweeping = Max(sweeping, particles::SweepingSpeed(collider));
  device_.ForEach(
      "liquid.move", particles_.items(),
      liquid::Move{shape_, grid_.params().open_sides, grid_.has_solids(), static_cast<float>(dt_s),
                   static_cast<float>(std::exp(-dt_s / kSlidingS)),
                   sweeping * static_cast<float>(dt_s), carrier_.in(), grid_.fill.in(),
                   grid_.distances.in(), grid_.colliders().empty() ? grid::In() : grid_.wall.in(),
                   particles_.scratch(), particles_.out(), bodies_.const_view()},
      moved_);
  memo_.speed = 0;
  memo_.calm_s += dt_s;
}

void LiquidSolver::NoteMove(int64_t moved_particles) {
  const auto moved = particles::Speeds<double>::Of(moved_.Take());
  memo_.speed = std::max(moved.fastest, memo_.speed);
  const double wave_speed = std::sqrt(std::max(fall(1), 1.0f));
  const bool calm =
      moved.fastest < kCalmPeak * wave_speed &&
      moved.squares <= std::pow(kCalmMean * wave_speed, 2) * static_cast<double>(moved_particles);
  if (!calm) memo_.calm_s = 0;
}

void LiquidSolver::PlaceColliders(std::vector<CellEmitter> colliders, bool force) {
  if (!grid_.PlaceColliders(std::move(colliders)) && !force) return;
  Launch(device_, "liquid.room", liquid::MeasureRoom{shape_, grid_.distances.in(), room_.out()});
}

// Adds and removes particles, sorts them, and finds the fill.
void LiquidSolver::Renew(std::span<const VolumeEmitter> bodies, Feeding feeding, bool buries) {
  const bool fed = feeding != Feeding::kNone;
  const auto unfed =
      feeding == Feeding::kAll ? std::pair<Vec3f, Vec3f>() : particles::Seeds::Unfed(grid_);
  const int64_t before = particles_.count();
  std::vector<CellEmitter> acting = grid_.ToCells(bodies, {kLiquidSource});
  particles::Seeds seeds(grid_, memo_.age_s, memo_.steps, params_.most_particles - before);
  if (fed) seeds.FillBands(water_, unfed);
  seeds.FillSources(acting);
  crowded_ = seeds.crowded();
  const std::vector<float> added =
      crowded_ ? std::vector<float>() : seeds.Planes(particles_.planes(), params_.affine);
  // With no room, sources stop, and replace nothing.
  if (crowded_) {
    acting.clear();
  } else {
    particles_.Append(added);
    for (const CellEmitter& source : acting)
      memo_.speed = std::max<double>(memo_.speed, source.TopSpeed());
  }
  std::ranges::copy(grid_.ToCells(bodies, {kDrain}), std::back_inserter(acting));
  bodies_.Assign(acting);
  const auto [low, high] = fed && !crowded_ ? unfed : std::pair(Vec3f{}, Vec3f{1e6f, 1e6f});
  device_.ForEach(
      "liquid.cells", particles_.items(),
      liquid::FindCells{shape_, particles_.removed_key(), before, low, high, bodies_.const_view(),
                        grid_.distances.in(), particles_.in(), particles_.keys(), buries},
      renewed_);
  const int64_t sorted = particles_.count();
  particles_.QueueSort();
  clearance_.QueueGaps(colliders());
  particles_.Recount();
  const Totals renewed = renewed_.Take();
  memo_.particles = particles_.count();
  // What a source takes back has gone nowhere. What the bands do has flowed out.
  const int64_t net = std::llround(renewed.gained - renewed.lost);
  const int64_t gained = fed ? std::max<int64_t>(net, 0) : net;
  memo_.injected += gained;
  memo_.drained += before + gained - particles_.count();
  if (gained > 0 || before != particles_.count()) memo_.calm_s = 0;
  if (keeps_outflow_ && fed && !acting.empty()) {
    liquid::AddExchange(grid_, acting, {before, sorted - before, added},
                        particles_.ReadRemoved(sorted), outflow_);
  } else if (keeps_outflow_ && !fed && sorted - particles_.count() > std::llround(renewed.lost)) {
    liquid::AddSpills(grid_, before, particles_.ReadRemoved(sorted), outflow_);
  }

  Scatter<grid::kCentres>(grid_.scratch);
  Launch(
      device_, "liquid.fill",
      liquid::FindFill{shape_, grid_.scratch.in(), room_.in(), grid_.open.in(), grid_.fill.out()});
}

void LiquidSolver::TransferAndBack() {
  ScatterVelocity();
  device_.ForEach("liquid.take", particles_.items(),
                  liquid::TakeVelocity{shape_, 0, 0, 1, params_.affine, change_.in(), room_.in(),
                                       particles_.out(), particles_.scratch()});
}

VolumeFields LiquidSolver::Read(bool whole) {
  VolumeFields fields{.kind = VolumeKind::kLiquid,
                      .box = grid_.params().box,
                      .amount = grid_.ReadCells(grid_.fill),
                      .velocity_mps = grid_.ReadVelocitiesMps()};
  if (fields.box.cells.z > 1 && !grid::HasSide(grid_.params().open_sides, 2, 0))
    ShowFloorFilms(fields);
  grid::EndAtBeds(grid_.beds(), fields.box, fields.amount);
  device_.ForEach("liquid.spray", particles_.items(),
                  liquid::FindSpray{shape_, grid_.fill.in(), particles_.in(), particles_.keys()});
  const std::vector<float> spray = particles_.Pick(particles::kPlainPlanes, particles::kMostSpray);
  fields.spray = particles::DropsOf(grid_, spray, spray.size() / particles::kPlainPlanes);
  if (!whole) return fields;
  fields.pressure_pa = grid_.ReadPressuresPa(params_.density_kgm3);
  fields.particles = particles::DropsOf(grid_, particles_.ReadPlanes(0, particles::kPlainPlanes),
                                        particles_.count());
  return fields;
}

int64_t LiquidSolver::SavedFloats(int64_t particles) const {
  return grid_.SavedFloats() + particles * particles_.planes();
}

DeviceArrays LiquidSolver::Saved() const {
  DeviceArrays saved = grid_.Saved();
  saved.Append(particles_.Saved());
  return saved;
}

bool LiquidSolver::Restore(const FluidMemo& memo, std::vector<CellEmitter> colliders,
                           std::span<const float> arrays) {
  if (memo.particles > params_.most_particles) return false;
  particles_.Clear();
  for (grid::Field* field : {&sums_, &change_, &carrier_, &extrapolated_}) field->Clear();
  grid_.Restore(arrays, memo.last_step_s);
  if (!arrays.empty()) particles_.Append(arrays.subspan(grid_.SavedFloats()));
  // The ground may have risen over some.
  PlaceColliders({});
  Renew({}, Feeding::kNone, true);
  if (!colliders.empty()) {
    PlaceColliders(std::move(colliders));
    Renew({}, Feeding::kNone);
  }
  memo_ = memo;
  memo_.particles = particles_.count();
  memo_.drained += memo.particles - memo_.particles;
  return true;
}

}  // namespace leeward
