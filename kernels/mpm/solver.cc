#include "kernels/mpm/solver.h"

#include <algorithm>
#include <numbers>

#include "kernels/mpm/layout.h"
#include "kernels/mpm/transfer_kernels.h"

namespace leeward {
namespace {

using mpm::kBlockNodes;
using mpm::kLongestMove;

// A step is chosen to take this many particles' substeps, within the first two counts, so that a
// tick can end on time. It gives up its rest after the third.
constexpr double kUsualUpdates = 100'000, kFewestSubsteps = 4, kUsualSubsteps = 32;
constexpr int kMostSubsteps = 256;
// Particles are put in the order of their blocks this often, in steps, to keep them near in memory.
constexpr int kReorderSteps = 8;

// With the tangent, an endless slope slides at that angle. A pile's core is stronger than its
// flank, more so the rougher the sand: past 33 degrees, the second term keeps piles at the angle.
double FrictionOf(double radians) { return std::min(std::tan(radians), 1.127 * radians); }

mpm::Material MaterialOf(const MpmParams& params, double cell_m) {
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
          scaled(params.viscosity_pas)};
}

// Planes that lay a power of two apart would crowd one set of the cache.
int64_t PlaneOf(int64_t nodes) { return nodes + 20; }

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

double MpmParams::WaveSpeedMps() const { return MaterialOf(*this, 1).wave_speed(); }

int64_t MpmSolver::BytesFor(const GridParams& grid, const MpmParams& params) {
  const int64_t pages = mpm::BlocksOf(grid.box.cells).count();
  constexpr int64_t kBlockBytes = kBlockNodes * (mpm::kReachedNodes + 3) * sizeof(Quad);
  return ParticleFluid::BytesFor(grid, mpm::kPlanes, params.most_particles) +
         24 * params.most_particles + 16 * pages +
         std::min(pages, 8 * params.most_particles) * kBlockBytes;
}

MpmSolver::MpmSolver(Device& device, const GridParams& grid, const MpmParams& params,
                     grid::Scenery scenery)
    : ParticleFluid(
          device, grid,
          {VolumeKind::kMatter, BodyKind::kMatterSource, mpm::kPlanes, params.most_particles,
           mpm::BlocksOf(grid.box.cells).count() + mpm::kSharedSlots + 1, params.density_kgm3, 0,
           1.25f},
          std::move(scenery)),
      params_(params),
      material_(MaterialOf(params, grid.box.cell_m)),
      blocks_(device),
      pages_(device),
      order_(device, particles_.capacity()),
      starts_(device),
      shares_(device),
      nodes_(device),
      pushes_(device),
      stirring_(device) {}

double MpmSolver::LongestSubstep() const {
  return kWaveStep / (std::max(memo_.peaks.x, material_.wave_speed()) + memo_.speed);
}

double MpmSolver::StableStep(std::span<const Body> bodies) const {
  const double substeps =
      Clamp(kUsualUpdates / (memo_.peaks.y + 1), kFewestSubsteps, kUsualSubsteps);
  return std::min(CflStep(memo_.speed, bodies), std::floor(substeps) * LongestSubstep());
}

void MpmSolver::Move(double dt_s, std::span<const CellBody> before,
                     std::span<const CellBody> impulses) {
  std::vector<CellBody> stirring(impulses.begin(), impulses.end());
  const auto add_changed = [&](std::span<const CellBody> these, std::span<const CellBody> others) {
    for (const CellBody& body : these) {
      if (body.TopSpeed() > 0 || std::ranges::none_of(others, std::bind_front(SameCollider, body)))
        stirring.push_back(body);
    }
  };
  add_changed(before, colliders());
  add_changed(colliders(), before);
  Stir(stirring);
  double carrying = 0;
  for (const CellBody& body : stirring) carrying = std::max<double>(carrying, body.TopSpeed());
  memo_.speed = std::max(memo_.speed, carrying);

  const bool calm = LayOut(memo_.steps % kReorderSteps == 0);
  memo_.calm_s = calm ? memo_.calm_s + dt_s : 0;
  if (awake_ == 0) memo_.speed = 0;
  double travel = 0;
  const int64_t last_substep = work_.substeps + kMostSubsteps;
  for (double left_s = dt_s;
       left_s > 1e-6 * dt_s && awake_ > 0 && sound() && device_.status().ok();) {
    if (work_.substeps == last_substep) {
      ++work_.unconverged;
      break;
    }
    if (travel + kLongestMove > 1) {
      SumPushes(dt_s);
      LayOut(false);
      travel = 0;
      continue;
    }
    const double substep_s = left_s / std::ceil(left_s / LongestSubstep() - 1e-6);
    left_s -= substep_s;
    Substep(static_cast<float>(substep_s), static_cast<float>(left_s));
    travel += std::max(memo_.speed, carrying) * substep_s +
              (colliders().empty() ? 0 : mpm::ToParticles::kEasing);
  }
  SumPushes(dt_s);
}

void MpmSolver::Substep(float dt_s, float early_s) {
  const int64_t items = WholeGroups(awake_), nodes = std::ssize(host_blocks_) * kBlockNodes;
  FindCells(items, false);
  sorter_.Sort("mpm.sort", particles_.const_keys(), awake_, order_.view(), starts_.view());
  device_.ForEach("mpm.to_cells", nodes,
                  mpm::ToCells{dt_s, starts_.const_view(), order_.const_view(), particles_.in(),
                               shares_.view(), PlaneOf(nodes)});
  // These would tremble for minutes, and never sleep. The others lose their energy by flowing.
  const bool rings = params_.model == mpm::Model::kJelly || params_.model == mpm::Model::kSnow;
  const float fastest = Min(kLongestMove / dt_s, kFastestFlowMps / frame_.cell_m());
  const Totals moved = device_.Reduce(
      "mpm.nodes", nodes,
      mpm::MoveNodes{obstacles(), dt_s, fastest, frame_.gravity(),
                     static_cast<float>(params_.wall_friction),
                     rings ? std::sqrt(frame_.gravity()) : 0, early_s, blocks_.const_view(),
                     starts_.const_view(), shares_.const_view(), PlaneOf(nodes), nodes_.view(),
                     pushes_.view()});
  const Totals strained = device_.Reduce(
      "mpm.to_particles", items,
      mpm::ToParticles{obstacles(), material_, dt_s, early_s, static_cast<float>(awake_),
                       blocks_.const_view(), nodes_.const_view(), particles_.const_keys(),
                       particles_.out()});
  memo_.speed = std::isfinite(moved.peak) ? std::min<double>(moved.peak, fastest) : moved.peak;
  memo_.peaks.x = material_.wave_speed() * std::sqrt(static_cast<float>(strained.peak));
  gathered_ = moved.gained;
  ++work_.substeps;
  work_.updates += awake_;
}

// Returns whether all is calm.
bool MpmSolver::LayOut(bool reorder) {
  const std::vector<float> states = particles_.ReadPlanes(mpm::kPlastic, 2);
  const int64_t count = particles_.count();
  const std::vector<float> positions = particles_.ReadPlanes(particles::kPosition, 3);
  if (!device_.status().ok()) return false;
  mpm::Layout layout(frame_.params().box.cells, positions, std::span(states).subspan(count),
                     colliders());
  host_blocks_ = std::move(layout.blocks);
  awake_ = layout.awake;
  memo_.peaks.y = static_cast<float>(awake_);
  const int64_t nodes = std::ssize(host_blocks_) * kBlockNodes;
  work_.awake_cells = nodes - mpm::kSharedSlots * kBlockNodes;
  if (awake_ == 0) return layout.calm;
  blocks_.Assign(host_blocks_);
  pages_.Assign(layout.pages);
  starts_.Resize(nodes + 1);
  MakeRoom(shares_, PlaneOf(nodes) * mpm::kReachedNodes);
  MakeRoom(nodes_, nodes);
  if (!colliders().empty()) pushes_.Assign(std::vector<Quad>(nodes));
  if (reorder || !layout.awake_first) {
    FindCells(particles_.items(), true);
    particles_.Sort();
  }
  // Packed snow may just have woken.
  const float packed = *std::min_element(states.begin(), states.begin() + count);
  memo_.peaks.x = material_.wave_speed() * std::sqrt(material_.HardnessAt(packed));
  return layout.calm;
}

void MpmSolver::FindCells(int64_t items, bool by_slots) {
  device_.ForEach("mpm.cells", items,
                  mpm::FindCells{Cast<float>(mpm::BlocksOf(frame_.params().box.cells).cells),
                                 pages_.const_view(), by_slots, particles_.removed_key() - 1,
                                 particles_.in(), particles_.keys()});
}

void MpmSolver::SumPushes(double dt_s) {
  if (colliders().empty() || awake_ == 0) return;
  std::vector<Quad> pushes(pushes_.size());
  pushes_.Read(0, pushes);
  for (int64_t node = 0; node < std::ssize(pushes); ++node) {
    if (!(pushes[node].w > 0)) continue;
    AddLoad(static_cast<size_t>(pushes[node].w) - 1,
            host_blocks_[node / kBlockNodes].corner + mpm::PlaceInBlock<OneLane>(node),
            pushes[node].v, dt_s);
  }
}

std::vector<float> MpmSolver::Swellings() const {
  std::vector<float> swellings = particles_.ReadPlanes(mpm::kPlastic, 1);
  for (float& swelling : swellings) swelling = 1 + Expm1(Clamp(swelling, -3.0f, 1.0f));
  return swellings;
}

void MpmSolver::Stir(std::span<const CellBody> bodies) {
  if (bodies.empty()) return;
  stirring_.Assign(bodies);
  device_.ForEach("mpm.stir", particles_.items(),
                  mpm::Stir{stirring_.const_view(), particles_.out()});
}

int64_t MpmSolver::Settle(int64_t /*first_new*/, bool any_go, std::span<const CellBody> drains) {
  if (!any_go) return 0;
  particles_.Sort();
  Stir(drains);
  return 0;
}

}  // namespace leeward
