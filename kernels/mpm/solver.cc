#include "kernels/mpm/solver.h"

#include <algorithm>
#include <array>
#include <numbers>

#include "kernels/device/sequence.h"
#include "kernels/mpm/transfer_kernels.h"

namespace leeward {
namespace {

using mpm::kBlockNodes;

// A step is chosen to take this many particles' substeps, within the other two counts, so that a
// tick can end on time.
constexpr double kUsualUpdates = 100'000, kFewestSubsteps = 4, kUsualSubsteps = 32;
// Particles are put in the order of their blocks this often, in steps, to keep them near in memory.
constexpr int kReorderSteps = 8;
// The first is fitted, so that a poured pile keeps its volume. In a box one cell thick, the nodes
// see the second share of the density.
constexpr double kClosedDensity = 0.7, kFlatDensity = 0.47;

// With the tangent, an endless slope slides at that angle. A pile's core is stronger than its
// flank, more so the rougher the sand: past 33 degrees, the second term keeps piles at the angle.
double FrictionOf(double radians) { return std::min(std::tan(radians), 1.127 * radians); }

mpm::Material MaterialOf(const MpmParams& params, const VolumeBox& box) {
  const double cell_m = box.cell_m;
  const auto flat_axes = std::ranges::count(std::array{box.cells.x, box.cells.y, box.cells.z}, 1);
  const double per_pa = 1 / (params.density_kgm3 * cell_m * cell_m), nu = params.poisson;
  const auto scaled = [&](double pa) { return static_cast<float>(pa * per_pa); };
  return {params.model,
          scaled(params.youngs_pa / (2 * (1 + nu))),
          scaled(params.youngs_pa * nu / ((1 + nu) * (1 - 2 * nu))),
          static_cast<float>(std::log1p(-params.compression)),
          static_cast<float>(std::log1p(params.stretch)),
          static_cast<float>(params.hardening),
          static_cast<float>(FrictionOf(params.friction_deg * std::numbers::pi / 180)),
          scaled(params.yield_pa),
          scaled(params.viscosity_pas),
          static_cast<float>(kClosedDensity * std::pow(kFlatDensity, flat_axes))};
}

// Planes that lay a power of two apart would crowd one set of the cache.
int64_t PlaneOf(int64_t nodes) { return nodes + 20; }

int64_t MostSlots(const GridParams& grid, const MpmParams& params) {
  return mpm::kSharedSlots +
         std::min(mpm::BlocksOf(grid.box.cells).count(), 8 * params.most_particles);
}

// Grows by half again, since the blocks come a few at a time.
template <class T>
void MakeRoom(Buffer<T>& buffer, int64_t size) {
  if (size > buffer.size()) buffer.Resize(size + size / 2);
}

}  // namespace

MpmParams MpmParams::Of(mpm::Model model) {
  switch (model) {
    case mpm::Model::kSnow:
      return {.model = model, .density_kgm3 = 400, .youngs_pa = 1.4e5, .poisson = 0.2};
    case mpm::Model::kSand:
      return {.model = model, .density_kgm3 = 1600, .youngs_pa = 3.5e5, .friction_deg = 33};
    case mpm::Model::kMud:
      return {.model = model,
              .density_kgm3 = 1600,
              .youngs_pa = 5e4,
              .poisson = 0.4,
              .yield_pa = 500,
              .viscosity_pas = 100};
    default:
      return {.model = model, .youngs_pa = 3e4};
  }
}

double MpmParams::WaveSpeedMps() const { return MaterialOf(*this, {}).wave_speed(); }

int64_t MpmSolver::BytesFor(const GridParams& grid, const MpmParams& params) {
  constexpr int64_t kBlockBytes = kBlockNodes * (mpm::kReachedNodes + 6) * sizeof(Quad);
  return ParticleFluid::BytesFor(grid, mpm::kPlanes, params.most_particles) +
         mpm::Layout::BytesFor(grid.box.cells, params.most_particles) + 12 * params.most_particles +
         MostSlots(grid, params) * kBlockBytes;
}

MpmSolver::MpmSolver(Device& device, const GridParams& grid, const MpmParams& params,
                     StaticScene scene)
    : ParticleFluid(
          device, grid,
          {VolumeKind::kMatter, VolumeEmitterKind::kMatterSource, mpm::kPlanes,
           params.most_particles, mpm::BlocksOf(grid.box.cells).count() + mpm::kSharedSlots + 1,
           params.density_kgm3, 0},
          std::move(scene)),
      params_(params),
      material_(MaterialOf(params, grid.box)),
      layout_(device, grid.box.cells, params.most_particles),
      order_(device, particles_.capacity()),
      starts_(device),
      pushers_(device),
      shares_(device),
      nodes_(device),
      pushes_(device),
      scene_pushes_(device),
      places_(device),
      stirring_(device) {
  if (!device.is_gpu()) return;
  const int64_t slots = MostSlots(grid, params), nodes = slots * kBlockNodes;
  Reserve(nodes, 0);
  layout_.Reserve(slots, kUsualBodies);
  sorter_.Reserve(particles_.capacity(), nodes + 1);
  starts_.Reserve(nodes + 1);
  shares_.Resize(PlaneOf(nodes) * mpm::kReachedNodes);
  for (Buffer<Quad>* buffer : {&nodes_, &pushes_, &places_}) buffer->Resize(nodes);
  pushers_.Resize(nodes);
  scene_pushes_.Reserve(nodes);
  stirring_.Reserve(2 * kUsualBodies);
}

mpm::Pace MpmSolver::Paced(mpm::Pace pace) const {
  pace.least_wave = material_.wave_speed();
  pace.most_speed = kFastestFlowMps / frame_.cell_m();
  pace.wave = memo_.mpm.wave_speed;
  pace.speed = memo_.speed;
  pace.travel = 0;
  pace.state = mpm::Pace::kReady;
  return pace;
}

double MpmSolver::StableStep(std::span<const VolumeEmitter> bodies) const {
  const double substeps = Clamp(kUsualUpdates / static_cast<double>(awake_particles() + 1),
                                kFewestSubsteps, kUsualSubsteps);
  return std::min(CflStep(memo_.speed, bodies), std::floor(substeps) * Paced({}).LongestSubstep());
}

void MpmSolver::Move(double dt_s, std::span<const CellEmitter> before,
                     std::span<const CellEmitter> impulses) {
  std::vector<CellEmitter> stirring(impulses.begin(), impulses.end());
  const auto add_changed = [&](std::span<const CellEmitter> these,
                               std::span<const CellEmitter> others) {
    for (const CellEmitter& body : these) {
      if (body.TopSpeed() > 0 || std::ranges::none_of(others, std::bind_front(SameCollider, body)))
        stirring.push_back(body);
    }
  };
  add_changed(before, colliders());
  add_changed(colliders(), before);
  Stir(stirring);
  double carrying = stirring_speed();
  for (const CellEmitter& body : impulses) carrying = std::max<double>(carrying, body.TopSpeed());
  memo_.speed = std::max(memo_.speed, carrying);

  const bool calm = LayOut(memo_.steps % kReorderSteps == 0);
  memo_.calm_s = calm ? memo_.calm_s + dt_s : 0;
  if (awake_particles() == 0) memo_.speed = 0;
  mpm::Pace pace{.negligible_s = 1e-6 * dt_s,
                 .carrying = carrying,
                 .easing = colliders().empty() ? 0 : mpm::ToParticles::kEasing,
                 .left_s = dt_s};
  while (awake_particles() > 0) {
    RunSubsteps(pace);
    const int64_t nodes = layout_.blocks().size() * kBlockNodes;
    SumPushes({pushes_.const_view(), pushers_.const_view(), places_.const_view(),
               colliders().empty() ? 0 : nodes},
              0, {scene_pushes_.const_view(), {}, places_.const_view(), has_solids() ? nodes : 0},
              dt_s);
    if (pace.state != mpm::Pace::kNeedsLayout) break;
    LayOut(false);
  }
  work_.unconverged += pace.state == mpm::Pace::kGivenUp ? 1 : 0;
}

// Until the step ends, or particles may leave their blocks.
void MpmSolver::RunSubsteps(mpm::Pace& pace) {
  pace = Paced(pace);
  const int before = pace.substeps;
  const double substep_s = pace.LongestSubstep();
  const double travel = std::max(pace.speed, pace.carrying) * substep_s + pace.easing;
  const double expected = std::min(
      {pace.left_s / substep_s, (1 - mpm::kLongestMove) / travel, double{mpm::kMostSubsteps}});
  pace_.Write(0, {&pace, 1});
  KeepPace();
  RepeatUntil(
      device_, expected > 0 ? static_cast<int>(expected) + 2 : 1, mpm::kMostSubsteps,
      [this] { Substep(); },
      [&] {
        pace_.Read(0, {&pace, 1});
        return pace.state != mpm::Pace::kRunning;
      });
  memo_.speed = pace.speed;
  memo_.mpm.wave_speed = pace.wave;
  gathered_ = pace.gathered;
  work_.substeps += pace.substeps - before;
  work_.updates += awake_particles() * (pace.substeps - before);
}

void MpmSolver::KeepPace() {
  device_.ForEach("mpm.pace", kItemGroup,
                  mpm::KeepPace{sums_.const_view(), pace_.view(), stop_.view()});
}

void MpmSolver::Substep() {
  const int64_t items = WholeGroups(awake_particles()),
                nodes = layout_.blocks().size() * kBlockNodes;
  Sequence sequence(device_);
  sequence.Cut();
  sequence.SkipIf(stop_.const_view());
  FindCells(items, false);
  sorter_.Sort("mpm.sort", particles_.const_keys(), awake_particles(), order_.view(),
               starts_.view());
  device_.ForEach("mpm.to_cells", nodes,
                  mpm::ToCells{pace_.const_view(), starts_.const_view(), order_.const_view(),
                               particles_.in(), shares_.view(), PlaneOf(nodes)});
  // These would tremble for minutes, and never sleep. The others lose their energy by flowing.
  const bool rings = params_.model == mpm::Model::kJelly || params_.model == mpm::Model::kSnow;
  device_.ForEach(
      "mpm.nodes", nodes,
      mpm::MoveNodes{obstacles(), material_, pace_.const_view(), frame_.gravity(),
                     static_cast<float>(params_.wall_friction),
                     rings ? std::sqrt(frame_.gravity()) : 0, layout_.blocks(),
                     starts_.const_view(), shares_.const_view(), PlaneOf(nodes), nodes_.view(),
                     pushes_.view(), scene_pushes_.view(), places_.view(), pushers_.view()},
      {sums_.view(), mpm::kMoved});
  device_.ForEach("mpm.to_particles", items,
                  mpm::ToParticles{obstacles(), material_, pace_.const_view(), awake_particles(),
                                   layout_.blocks(), nodes_.const_view(), particles_.const_keys(),
                                   particles_.out(), sources()},
                  {sums_.view(), mpm::kStrained});
  sequence.SkipIf({});
  KeepPace();
  sequence.Cut();
}

// Returns whether all is calm.
bool MpmSolver::LayOut(bool reorder) {
  const mpm::Layout::Counts counts = layout_.Renew(particles_.in(), material_, LoadedBounds());
  memo_.mpm.awake_particles = counts.awake;
  const int64_t nodes = counts.slots * kBlockNodes;
  work_.awake_cells = nodes - mpm::kSharedSlots * kBlockNodes;
  if (awake_particles() == 0) return counts.calm;
  starts_.Resize(nodes + 1);
  MakeRoom(shares_, PlaneOf(nodes) * mpm::kReachedNodes);
  MakeRoom(nodes_, nodes);
  ClearPushes(nodes);
  if (reorder || !counts.awake_first) {
    FindCells(particles_.items(), true);
    particles_.QueueSort();  // It removes none.
  }
  // Packed snow may just have woken.
  memo_.mpm.wave_speed = material_.wave_speed() * std::sqrt(counts.hardness);
  return counts.calm;
}

void MpmSolver::ClearPushes(int64_t nodes) {
  const auto clear = [nodes](auto& buffer) {
    buffer.Resize(nodes);
    buffer.Zero();
  };
  if (!colliders().empty()) {
    clear(pushes_);
    clear(pushers_);
  }
  if (has_solids()) clear(scene_pushes_);
  if (!colliders().empty() || has_solids()) clear(places_);
}

void MpmSolver::FindCells(int64_t items, bool by_slots) {
  device_.ForEach("mpm.cells", items,
                  mpm::FindCells{layout_.pages(), layout_.slots(), by_slots,
                                 particles_.removed_key() - 1, particles_.in(), particles_.keys()});
}

std::vector<float> MpmSolver::Swellings() const {
  std::vector<float> swellings = particles_.ReadPlanes(mpm::kPlastic, 1);
  for (float& swelling : swellings) swelling = 1 + Expm1(Clamp(swelling, -3.0f, 1.0f));
  return swellings;
}

void MpmSolver::Stir(std::span<const CellEmitter> bodies) {
  if (bodies.empty()) return;
  stirring_.Assign(bodies);
  device_.ForEach("mpm.stir", particles_.items(),
                  mpm::Stir{stirring_.const_view(), particles_.out()});
}

int64_t MpmSolver::Settle(int64_t /*first_new*/, const PendingTotals& culled,
                          std::span<const CellEmitter> drains) {
  ForgetPositions();
  QueueGaps();
  if (!(culled.Peek().peak > 0)) return 0;
  particles_.QueueSort();
  QueueGaps();
  particles_.Recount();
  Stir(drains);
  return 0;
}

}  // namespace leeward
