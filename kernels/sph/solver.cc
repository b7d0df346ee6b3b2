#include "kernels/sph/solver.h"

#include <algorithm>
#include <bit>

#include "kernels/device/sequence.h"
#include "kernels/grid/field.h"

namespace leeward {
namespace {

// Sound is this many times as fast as the root of the head, so the bottom is compressed by 1%.
constexpr double kSoundOverFall = 10;
// In cells: how far sound may go in a step.
constexpr double kSoundStep = 0.3;
// A step squared, times the head. Past the first, pressure buckles the particles' packing. The
// second is for each position-based iteration, and leaves the bottom compressed by about 2%.
constexpr double kPressureStep = 0.03, kPositionStep = 0.004;
// The divergence-free solver's head follows half of its greatest pressure, over this time.
constexpr double kHeadS = 0.3;
// The most curvature that a surface has, over a cell.
constexpr double kSharpest = 4;
// Tension counts for nothing under this share of the weight of a cell's depth.
constexpr double kLeastTension = 0.01;
// In two dimensions a particle lacks one of its three layers of neighbours.
constexpr double kFlatViscosity = 1.34;
constexpr float kPositionRelaxation = 0.8f;
// In cells: how far the shortest wave may go in a step; and the viscosity times a step.
constexpr double kWaveStep = 0.2, kViscousStep = 0.06;
// The least viscosity that keeps the particles in order, over the pace, or the speed of sound.
constexpr double kLeastViscosity = 0.02, kSoundViscosity = 0.004;
// What a solid does to the layer beside it: no slip, a rough bed's drag, and a slow stop.
constexpr double kNoSlip = 8, kBedDrag = 0.02, kStoppingS = 2;
// Of the pace: how much faster it stops a lone particle.
constexpr double kCling = 0.7;
constexpr float kMostCompression = 0.1f;
// It is at rest under these shares of the pace: in the mean square, and at the fastest.
constexpr double kCalmMean = 0.02, kCalmPeak = 0.5;
// Once it has been under that peak for this long, it is made to stop trembling: by a viscosity, in
// the same measure as the least, and by slowing its bounce at this share of sqrt(g / h).
constexpr double kSlowS = 0.3, kSettlingViscosity = 0.1, kSettling = 0.5;
// Its pressure is then solved to this share of the tolerance. What a looser solve leaves lags
// behind the liquid, and keeps it swaying.
constexpr double kSettlingTolerance = 0.3;
// A collider would feel that, so with one the share follows the top speed, up to all at this pace.
constexpr double kLoosePeak = 5;
// A lone particle that slips into a gap, at up to this share of the pace, does not end that.
constexpr double kSettlingPeak = 1;
constexpr double kClothReachCells = 2;
constexpr double kAirsKgM3 = 1.2, kWatersKgM3 = 1000, kEarthsMps2 = 9.81;

int64_t BucketsFor(const SphParams& params) {
  return std::clamp<int64_t>(std::bit_ceil<uint64_t>(params.most_particles),
                             sph::Buckets::kRowStarts, 1 << 22);
}

double TensionOf(const GridParams& grid, const SphParams& params) {
  const double cell_m = grid.box.cell_m,
               tension = params.tension_npm / params.density_kgm3 / std::pow(cell_m, 3);
  return tension > kLeastTension * grid.gravity_mps2 / cell_m ? tension : 0;
}

int64_t ItemsFor(const SphParams& params) {
  return WholeGroups(params.most_particles) + kItemGroup;
}

}  // namespace

int64_t SphSolver::BytesFor(const GridParams& grid, const SphParams& params) {
  constexpr int64_t kEach = 13 * sizeof(Quad) + (sph::kMostNeighbours + 6) * sizeof(float);
  return ParticleFluid::BytesFor(grid, sph::kPlanes, params.most_particles) +
         kEach * ItemsFor(params) + 16 * BucketsFor(params) +
         particles::Store::BytesFor(sph::kClothPlanes, sph::Cloths::kMostPoints);
}

SphSolver::SphSolver(Device& device, const GridParams& grid, const SphParams& params,
                     StaticScene scene)
    : ParticleFluid(device, grid,
                    {VolumeKind::kLiquid, VolumeEmitterKind::kLiquidSource, sph::kPlanes,
                     params.most_particles, BucketsFor(params), params.density_kgm3, sph::kRadius},
                    std::move(scene)),
      params_(params),
      buckets_{frame_.low(), static_cast<float>(BucketsFor(params))},
      lattice_(params.method == Method::kDivergenceFree ? sph::Lattice::Of<sph::Cubic>()
                                                        : sph::Lattice::Of<sph::Mueller>()),
      tension_(TensionOf(grid, params)),
      head_(std::max(grid.gravity_mps2, 1.0) * params.depth_m / std::pow(grid.box.cell_m, 2) +
            kSharpest * tension_),
      pace_(std::sqrt(std::max(frame_.gravity() + kSharpest * tension_, 1.0))),
      sound_speed_(params.method == Method::kWeaklyCompressible ? kSoundOverFall * std::sqrt(head_)
                                                                : 0),
      viscosity_(std::max({grid.viscosity_m2ps / std::pow(grid.box.cell_m, 2),
                           kSoundViscosity * sound_speed_, kLeastViscosity * pace_})),
      points_(device, ItemsFor(params)),
      stiffened_(device, points_.size()),
      velocities_(device, points_.size()),
      next_velocities_(device, points_.size()),
      fixed_(device, points_.size()),
      moving_(device, points_.size()),
      motions_(device, points_.size()),
      pushes_(device, points_.size()),
      scene_pushes_(device, points_.size()),
      surfaces_(device, tension_ > 0 ? points_.size() : 0),
      movers_(device, points_.size()),
      neighbours_(device, points_.size() / kItemGroup * sph::Lists::kGroupEntries),
      lengths_(device, points_.size()),
      densities_(device, points_.size()),
      compliances_(device, points_.size()),
      rates_(device, points_.size()) {
  if (device.is_gpu()) Reserve(points_.size(), sph::Cloths::kMostPoints);
}

void SphSolver::Surround(const Surroundings& surroundings) {
  constexpr int kLast = sph::Air::kSide - 1;
  Vec3f low = frame_.low(), high = frame_.high();
  if (frame_.params().boxless) {
    const Vec3d middle_m = frame_.ToWorld({});
    const Bounds liquid_m = extent_m().value_or(Bounds{middle_m, middle_m}).Grown(frame_.cell_m());
    low = frame_.ToCells(liquid_m.low);
    high = frame_.ToCells(liquid_m.high);
  }
  const Vec3f step = (high - low) / float{kLast};
  std::vector<Quad> winds;
  grid::ForEachPlace({}, {kLast, kLast, kLast}, [&](const Vec3i& place) {
    const Vec3f at = low + Vec3f{step.x * place.x, step.y * place.y, step.z * place.z};
    winds.push_back({surroundings.velocity_mps(frame_.ToWorld(at)) / frame_.cell_m()});
  });
  winds_.Assign(winds);
  const double spray_per_m =
      kEarthsMps2 / std::pow(sph::kSprayFallMps, 2) * kWatersKgM3 / params_.density_kgm3;
  // With half of the air's dynamic pressure, a ball has its drag coefficient of 0.5.
  air_ = {winds_.const_view(),
          low,
          {1 / step.x, 1 / step.y, 1 / step.z},
          static_cast<float>(spray_per_m * frame_.cell_m()),
          static_cast<float>(kAirsKgM3 / params_.density_kgm3 / 2 / sph::kSpacing)};
}

double SphSolver::ClothSpeed() const {
  if (cloths_.empty() || !extent_m()) return -1;
  return cloths_.TopSpeedMps(extent_m()->Grown(kClothReachCells * frame_.cell_m())) /
         frame_.cell_m();
}

double SphSolver::StableStep(std::span<const VolumeEmitter> bodies) const {
  const double step_s = std::min({CflStep(std::max(memo_.speed, ClothSpeed()), bodies),
                                  kWaveStep / pace_, kViscousStep / viscosity_});
  if (params_.method == Method::kWeaklyCompressible)
    return std::min(step_s, kSoundStep / (sound_speed_ + memo_.speed));
  if (params_.method == Method::kDivergenceFree)
    return std::min(step_s, std::sqrt(kPressureStep / std::max<double>(head_, memo_.sph.head)));
  return std::min(step_s,
                  std::sqrt(std::min(kPositionStep * params_.iterations, kPressureStep) / head_));
}

void SphSolver::Move(double dt_s, std::span<const CellEmitter> /*before*/,
                     std::span<const CellEmitter> /*impulses*/) {
  const auto dt = static_cast<float>(dt_s);
  const double stirring = std::max(ClothSpeed(), stirring_speed());
  PlaceCloth();
  FindNeighbours(dt);
  const auto moved = particles::Speeds<double>::Of(
      params_.method == Method::kDivergenceFree  ? StepDivergenceFree(dt)
      : params_.method == Method::kPositionBased ? StepPositionBased(dt)
                                                 : StepWeaklyCompressible(dt_s));
  cloths_.Pass(dt_s);
  const int64_t count = particles_.count();
  SumPushes({pushes_.const_view(), movers_.const_view(), points_.const_view(),
             contacts().has_movers ? count : 0},
            touches_cloth_ ? cloth_->count() : 0,
            {scene_pushes_.const_view(), {}, points_.const_view(), has_solids() ? count : 0}, dt_s);
  memo_.speed = moved.fastest;
  const bool calm_in_mean =
      moved.squares <= std::pow(kCalmMean * pace_, 2) * static_cast<double>(particles_.count());
  const bool settling = memo_.sph.slow_s > kSlowS;
  const bool slow = moved.fastest < (settling && calm_in_mean ? kSettlingPeak : kCalmPeak) * pace_;
  const bool calm = slow && calm_in_mean && (params_.soak_s == HUGE_VAL || particles_.count() == 0);
  memo_.sph.slow_s = slow && stirring < kCalmMean * pace_ ? memo_.sph.slow_s + dt : 0;
  memo_.calm_s = calm ? memo_.calm_s + dt_s : 0;
  ++work_.substeps;
  work_.updates += particles_.count();
  work_.awake_cells = particles_.count() / particles::kParticlesPerCell;
}

Totals SphSolver::StepPositionBased(float dt_s) {
  if (tension_ > 0 || stirring_speed() > 0) SumDensity(0, 0, 0);
  Accelerate(dt_s);
  for (int iteration = 0; iteration < params_.iterations; ++iteration, ++work_.iterations) {
    Advance(dt_s, false);
    SumDensity(dt_s, 0, kPositionRelaxation);
    Press(dt_s, dt_s);
  }
  return EndStep(dt_s);
}

Totals SphSolver::StepWeaklyCompressible(double dt_s) {
  const auto dt = static_cast<float>(dt_s);
  SumDensity(0, static_cast<float>(std::pow(sound_speed_ * dt_s, 2)), 0);
  Accelerate(dt);
  Press(0, dt);
  return EndStep(dt);
}

Totals SphSolver::EndStep(float dt_s) {
  PendingTotals moved(device_);
  Advance(dt_s, true, moved);
  ForgetPositions(follows_positions());
  return moved.Take();
}

// A GPU is given the whole step, with a few more iterations than the last one took. If those were
// too few, it is given the step again, and goes on from where it was.
Totals SphSolver::StepDivergenceFree(float dt_s) {
  const int most_iterations = frame_.params().most_iterations;
  const double enough = frame_.params().tolerance * static_cast<double>(particles_.count());
  const bool closely = memo_.sph.slow_s > kSlowS || !colliders().empty();
  const double wanted =
      enough * (closely ? Clamp(memo_.speed / (kLoosePeak * pace_), kSettlingTolerance, 1.0) : 1);
  SumDensity(0, 0, 0);
  Correct(sph::Predict::Stage::kFirst, dt_s, false);
  totals_.Zero();
  progress_.Zero();
  skips_.Write(0, std::array{0, 1, 1, 1});
  sph::Progress now;
  RepeatUntil(
      device_, 1, 2 * most_iterations, [&] { QueueStages(dt_s, wanted, last_progress_); },
      [&] {
        ForgetPositions(follows_positions());
        progress_.Read(0, {&now, 1});
        return now.stage == sph::kStages;
      });
  last_progress_ = now;
  for (const sph::Stage loop : {sph::kDivergence, sph::kDensity}) {
    work_.iterations += now.runs[loop];
    work_.unconverged += sph::Sweep<double>::Of(now.totals[loop]).excess > enough ? 1 : 0;
  }
  const double head =
      sph::Sweep<double>::Of(now.totals[sph::kDensity]).most_stiffness / 2 / (dt_s * dt_s);
  memo_.sph.head += static_cast<float>((head - memo_.sph.head) * std::min(dt_s / kHeadS, 1.0));
  return now.totals[sph::kMove];
}

void SphSolver::QueueStages(float dt_s, double enough, const sph::Progress& expected) {
  using Predict = sph::Predict::Stage;
  Sequence sequence(device_);
  const auto queue = [&](sph::Stage stage, int times, const auto& launches) {
    while (times-- > 0) {
      sequence.SkipIf(skips_.const_view().Part(stage, 1));
      launches();
      sequence.SkipIf({});
      device_.ForEach("sph.steer", kItemGroup,
                      sph::EndStage{stage, enough, frame_.params().most_iterations,
                                    totals_.const_view(), progress_.view(), skips_.view()});
    }
  };
  // In powers of two, so that there are few graphs.
  const auto iterations = [&](sph::Stage loop) {
    return device_.is_asynchronous() ? std::bit_ceil<unsigned>(expected.runs[loop] + 2) : 1;
  };
  const TotalsTo totals(totals_.view(), 0);
  sequence.Cut();
  queue(sph::kDivergence, iterations(sph::kDivergence),
        [&] { Correct(Predict::kNext, dt_s, false, totals); });
  queue(sph::kForces, 1, [&] {
    Accelerate(dt_s);
    Correct(Predict::kWarm, dt_s, true);
  });
  sequence.Cut();
  queue(sph::kDensity, iterations(sph::kDensity),
        [&] { Correct(Predict::kNext, dt_s, true, totals); });
  queue(sph::kMove, 1, [&] { Advance(dt_s, true, totals); });
  sequence.Cut();
  // As they were before Accelerate.
  velocities_.Swap(next_velocities_);
}

void SphSolver::PlaceCloth() {
  touches_cloth_ = NearCloth();
  if (!touches_cloth_) return;
  if (!cloth_)
    cloth_.emplace(device_, sph::kClothPlanes, sph::Cloths::kMostPoints, BucketsFor(params_));
  cloth_->Clear();
  cloth_->Append(cloths_.Sample(frame_, extent_m()->Grown(frame_.cell_m()), positions()));
  work_.unconverged += cloths_.full() ? 1 : 0;
  touches_cloth_ = cloth_->count() > 0;
  if (touches_cloth_) QueueSort(*cloth_, false);
}

// One group past the last is begun too, for the particle that pads the lists.
void SphSolver::FindNeighbours(float dt_s) {
  device_.ForEach(
      "sph.begin", particles_.items() + kItemGroup,
      sph::Begin{contacts(), dt_s, touches_cloth_ ? SortedOf(*cloth_) : sph::Sorted{},
                 touches_cloth_ ? cloth_->order() : particles::Indices(),
                 touches_cloth_ ? cloth_->in() : particles::In{}, particles_.in(), points_.view(),
                 stiffened_.view(), velocities_.view(), next_velocities_.view()});
  if (tension_ > 0) surfaces_.Write(particles_.items(), std::array<Quad, 1>());
  device_.ForEach("sph.neighbours", particles_.items(),
                  sph::FindNeighbours{SortedOf(particles_),
                                      points_.const_view(),
                                      static_cast<int32_t>(particles_.items()),
                                      {neighbours_.view(), lengths_.view()}});
}

void SphSolver::Accelerate(float dt_s) {
  const double pace = memo_.sph.slow_s > kSlowS ? std::sqrt(frame_.gravity()) : 0;
  const double viscosity = std::max(viscosity_, kSettlingViscosity * pace);
  const auto [x, y, z] = frame_.params().box.cells;
  const double given = frame_.params().viscosity_m2ps / std::pow(frame_.cell_m(), 2);
  device_.ForEach(
      "sph.accelerate", particles_.items(),
      sph::Accelerate{
          Around(points_), dt_s, frame_.gravity(),
          static_cast<float>(viscosity * (std::min({x, y, z}) == 1 ? kFlatViscosity : 1)),
          static_cast<float>(tension_), static_cast<float>(kNoSlip * given + 1 / kStoppingS),
          kBedDrag, static_cast<float>(kCling * pace_), static_cast<float>(kSettling * pace), air_,
          velocities_.const_view(), surfaces_.const_view(), next_velocities_.view()});
  velocities_.Swap(next_velocities_);
}

void SphSolver::SumDensity(float elapsed_s, float stiffness, float relaxation) {
  const auto launch = [&]<class Pair>(Pair) {
    device_.ForEach("sph.weigh", particles_.items(),
                    sph::SumDensity<Pair>{Around(points_), elapsed_s, stiffness, relaxation,
                                          kMostCompression, stiffened_.view(), surfaces_.view(),
                                          densities_.view(), compliances_.view()});
  };
  params_.method == Method::kDivergenceFree ? launch(sph::Cubic()) : launch(sph::Mueller());
}

void SphSolver::Press(float elapsed_s, float dt_s) {
  const auto launch = [&]<class Pair>(Pair) {
    device_.ForEach("sph.press", particles_.items(),
                    sph::Press<Pair>{Around(stiffened_), elapsed_s, dt_s, velocities_.view()});
  };
  params_.method == Method::kDivergenceFree ? launch(sph::Cubic()) : launch(sph::Mueller());
}

// Overlaps are undone no faster than things fall.
float SphSolver::EasingOver(float dt_s) const { return dt_s * static_cast<float>(pace_) / 2; }

// For the density at the step's end, or only for its rate of change now.
void SphSolver::Correct(sph::Predict::Stage stage, float dt_s, bool density,
                        const TotalsTo& totals) {
  const particles::Out stored = particles_.out();
  device_.ForEach(
      "sph.predict", particles_.items(),
      sph::Predict{Around(points_), stage, dt_s, density ? EasingOver(dt_s) : 0,
                   velocities_.const_view(), densities_.const_view(), compliances_.const_view(),
                   stiffened_.view(), density ? stored.values : rates_.view(),
                   density ? sph::kPressure * stored.capacity : 0},
      totals);
  Press(0, dt_s);
}

void SphSolver::Advance(float dt_s, bool ends, const TotalsTo& totals) {
  // Twice as far as the step was chosen for, so that none goes through a wall.
  const float fastest = Min(static_cast<float>(2 * std::max(frame_.params().cfl, 0.3)) / dt_s,
                            kFastestFlowMps / frame_.cell_m());
  device_.ForEach(
      "sph.advance", particles_.items(),
      sph::Advance{contacts(), dt_s, fastest, particles::CreepingSpeed(frame_.gravity()),
                   EasingOver(dt_s), static_cast<float>(dt_s / params_.soak_s), ends,
                   points_.view(), velocities_.view(), particles_.out()},
      totals);
}

void SphSolver::TakePushes(const particles::PushSums& sums, double dt_s) {
  const double kg = particle_kg();
  for (int64_t point = 0; touches_cloth_ && point < cloth_->count(); ++point) {
    const auto& [change, touching] = sums.ClothPoint(point);
    if (touching > 0)
      cloths_.Push(point, Cast<double>(change) * (-kg * frame_.cell_m()), kg * touching, dt_s);
  }
}

int64_t SphSolver::Settle(int64_t first_new, const PendingTotals& /*culled*/,
                          std::span<const CellEmitter> /*drains*/) {
  device_.ForEach("sph.buckets", particles_.items(),
                  sph::Age{first_new, particles_.out(), particles_.keys()});
  QueueSort(particles_, true);
  PendingTotals refused(device_);
  if (particles_.count() > first_new) {
    device_.ForEach("sph.neighbours", particles_.items(),
                    sph::RefuseCrowded{SortedOf(particles_), particles_.in(), particles_.keys()},
                    refused);
    // With none refused it changes nothing, and costs a GPU less than asking would.
    if (device_.is_asynchronous() || refused.Peek().lost > 0) QueueSort(particles_, true);
  }
  ForgetPositions(frame_.params().boxless || !cloths_.empty());
  QueueGaps();
  particles_.Recount();
  return std::llround(refused.Take().lost);
}

void SphSolver::Resume() { QueueSort(particles_, false); }

void SphSolver::QueueSort(particles::Store& store, bool culled) {
  device_.ForEach("sph.buckets", store.items(),
                  sph::FindBuckets{buckets_, culled, store.in(), store.keys()});
  store.QueueSort();
}

SphSolver::Survey SphSolver::TakeSurvey() {
  FindNeighbours(0);
  SumDensity(0, 0, 0);
  Survey survey{std::vector<std::vector<int32_t>>(particles_.count()),
                std::vector<float>(particles_.count())};
  densities_.Read(0, survey.densities);
  std::vector<int32_t> lengths(particles_.count());
  std::vector<int32_t> entries(particles_.items() / kItemGroup * sph::Lists::kGroupEntries);
  lengths_.Read(0, lengths);
  neighbours_.Read(0, entries);
  for (int64_t item = 0; item < particles_.count(); ++item) {
    for (int row = 0; row < lengths[item]; ++row)
      survey.neighbours[item].push_back(entries[sph::Lists::StartOf(item) + row * kItemGroup]);
    std::erase(survey.neighbours[item], particles_.items());
  }
  return survey;
}

sph::Sorted SphSolver::SortedOf(const particles::Store& store) const {
  return {buckets_, store.starts()};
}

sph::Contacts SphSolver::contacts() {
  return {obstacles(),     touches_cloth_ || !colliders().empty(),
          fixed_.view(),   moving_.view(),
          motions_.view(), movers_.view(),
          pushes_.view(),  has_solids() ? scene_pushes_.view() : View<Quad>()};
}

sph::Neighbourhood SphSolver::Around(const Buffer<Quad>& points) {
  return {{neighbours_.const_view(), lengths_.const_view()},
          contacts(),
          lattice_,
          points.const_view(),
          particles_.count()};
}

}  // namespace leeward
