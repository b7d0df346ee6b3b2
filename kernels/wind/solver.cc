#include "kernels/wind/solver.h"

#include <algorithm>
#include <numeric>

#include "kernels/wind/gusts.h"
#include "kernels/wind/sharpen.h"

namespace leeward {
namespace {

// Between two nudges of the halo's messages.
constexpr int64_t kNudgeCells = 1 << 16;
// Past this many emitters, small ones act once in the time that this speed takes to cross a cell.
constexpr int kLeastCrowd = 256;
constexpr double kBeatMps = 50;
// Of the eddy viscosity times the time that it is held, over h². Explicit diffusion allows a sixth.
constexpr float kMostDiffusion = 0.14f;

// A pressure gradient alone would leave each wake's deficit behind as a gale, when the weather
// falls or turns. So the whole flow fades by that part of the change. Sway does not count, or it
// would wear the wakes away.
float FadeOf(const Vec3f& from_mps, const Vec3f& to_mps) {
  // Keeps the last step to a calm from stilling every fan.
  constexpr float kSoftMps = 1;
  const float rise_mps = std::max(Length(to_mps) - Length(from_mps), 0.0f);
  return std::clamp((Length(to_mps - from_mps) - rise_mps) / (Length(from_mps) + kSoftMps), 0.0f,
                    1.0f);
}

// Past what rounding leaves of the sway.
bool MeanDiffers(const Ambient& a, const Ambient& b) {
  return Length(a.mean_mps() - b.mean_mps()) > 1e-4f;
}

}  // namespace

Outside OutsideOf(const Ambient& ambient) {
  return {ambient.wind_mps, AmbientIntensity(ambient.mean_mps(), ambient.gustiness)};
}

WindSolver::WindSolver(Device& device, const CellGraph& graph, const Ambient& ambient,
                       const WindParams& params)
    : WindSolver(device, std::make_shared<const DeviceGraph>(device, graph), ambient, params) {}

WindSolver::WindSolver(Device& device, std::shared_ptr<const DeviceGraph> graph,
                       const Ambient& ambient, const WindParams& params)
    : device_(device),
      params_(params),
      shared_graph_(std::move(graph)),
      graph_(*shared_graph_),
      cells_(device, graph_.run_map),
      halos_(graph_.part ? std::make_unique<Halos>(device, *graph_.part, graph_.run_map)
                         : nullptr) {
  Reset(ambient);
}

std::vector<int32_t> WindSolver::OwnBricks() const {
  if (graph_.part) return graph_.part->own_by_key;
  std::vector<int32_t> bricks(map().keys().size());
  std::iota(bricks.begin(), bricks.end(), 0);
  return bricks;
}

float WindSolver::Step(const WindForcing& forcing, float longest_s) {
  const float dt_s = BeginStep(forcing, longest_s);
  FinishStep();
  return dt_s;
}

float WindSolver::BeginStep(const WindForcing& forcing, float longest_s) {
  Inject(forcing);
  StartStep(forcing, std::min(StableStep(forcing.ambient), longest_s / 2));
  return memo_.dt_s;
}

// Air that outruns sound could otherwise empty a cell.
float WindSolver::StableStep(const Ambient& ambient) const {
  const auto peak_mps = static_cast<float>(std::sqrt(memo().peak_square));
  return params_.courant * static_cast<float>(map().grid().cell_m) /
         (peak_mps + std::max(ambient.signal_mps, peak_mps));
}

// Sway waits for the velocity step, but a command does not.
void WindSolver::StartStep(const WindForcing& forcing, float dt_s) {
  Ambient ambient = forcing.ambient;
  const Ambient& before = memo().ambient;
  memo_.drives = mid_pair() || MeanDiffers(ambient, before) || !forcing.patches.empty();
  if (!memo_.drives) {
    ambient.wind_mps = before.wind_mps;
    ambient.sway_mps = before.sway_mps;
  }
  if (mid_pair()) {
    ambient.signal_mps = before.signal_mps;
  } else {
    memo_.dt_s = dt_s;
    const double crossing_s = map().grid().cell_m / std::max(std::sqrt(memo_.peak_square), 1e-3);
    memo_.merges.Begin({2 * dt_s, 2 * StableStep(ambient), static_cast<float>(crossing_s)},
                       ambient);
  }
  const float fade =
      MeanDiffers(ambient, before) ? FadeOf(before.mean_mps(), ambient.mean_mps()) : 0;
  memo_.weather = {ambient.wind_mps - before.wind_mps * (1 - fade), fade};
  memo_.ambient = ambient;
  memo_.patches.assign(forcing.patches.begin(), forcing.patches.end());
  PrepareStep();
}

Pace WindSolver::pace() const {
  return {2 * memo_.dt_s, 2 * memo_.dt_s / static_cast<float>(map().grid().cell_m),
          memo_.ambient.signal_mps};
}

PlaneSet WindSolver::merged_planes() const {
  if (mid_pair() || memo_.merges.merging == Merging::kNothing) return 0;
  return memo_.merges.merging == Merging::kGusts ? kGustPlanes : kSwirlPlanes;
}

// Those that its passes write.
PlaneSet WindSolver::spare_planes() const {
  return mid_pair() ? 1 << kVelocities : 1 << kDensities | merged_planes();
}

PlaneSet WindSolver::changed_planes() const {
  return spare_planes() | (memo_.drives ? 1 << kVelocities : 0);
}

void WindSolver::PrepareStep() {
  const Grid& grid = map().grid();
  if (halos_) halos_->merged.Abandon();
  stepped_slots_ = 0;
  memo();
  stepped_.Take();

  std::vector<PlacedPatch> placed;
  placed.reserve(memo_.patches.size());
  for (const BoundaryPatch& patch : memo_.patches) {
    placed.push_back({Cast<float>((patch.position_m - grid.CentreOf({})) / grid.cell_m),
                      std::max(static_cast<float>(patch.radius_m / grid.cell_m), 1.0f),
                      patch.velocity_mps, patch.density});
  }
  patches_.Assign(placed);
}

template <class Run>
void WindSolver::ForEachPass(const Run& run) {
  const Pace pace = this->pace();
  const FlowPlanes<const float> now = std::as_const(cells_).now();
  const FlowPlanes<float> next = cells_.Next(spare_planes());
  const Stream stream{pace.signal_mps, mid_pair() ? cells_.old_densities() : now[kDensities],
                      now[kVelocities]};
  if (mid_pair()) {
    return run("wind.momentum",
               MoveMomentum{pace, stream, now[kDensities], cells_.forces().const_view(),
                            memo_.weather, graph_.exposures(), next[kVelocities]});
  }
  run("wind.mass", MoveMass{pace, stream, next[kDensities]});

  const MergeClock& clock = memo_.merges;
  const auto cell_m = static_cast<float>(map().grid().cell_m);
  const Shf ambient = OutsideOf(memo_.ambient).intensity;
  if (clock.merging == Merging::kSwirls) {
    const float since_s = clock.since_swirls_s + pace.pair_s;
    run("wind.swirl", MergeSwirls{stream,
                                  since_s / cell_m,
                                  -std::expm1(-since_s / params_.twist_relax_s),
                                  -std::expm1(-since_s / params_.lean_relax_s),
                                  kTwistSeconds / (4 * cell_m),
                                  {ambient.c[3], ambient.c[1], ambient.c[2]},
                                  graph_.exposures(),
                                  now[kTwists],
                                  now[kLeans],
                                  next[kTwists],
                                  next[kLeans]});
  }
  if (clock.merging != Merging::kGusts) return;
  const float since_s = clock.since_gusts_s + pace.pair_s;
  const Shf before = AmbientIntensity(clock.mean_mps, clock.gustiness);
  const Turbulence turbulence{params_.closure,
                              GustEnergy(before.c[0]),
                              params_.closure.friction * Length(memo_.ambient.mean_mps()),
                              1 / std::max(Length(memo_.ambient.wind_mps), 1e-6f),
                              kMostDiffusion * cell_m / clock.hold_s,
                              graph_.exposures(),
                              graph_.mixing.const_view(),
                              now[kGusts]};
  const Collisions collisions{Length(memo_.ambient.mean_mps()) / 2};
  const float kept = 1 - FadeOf(clock.mean_mps, memo_.ambient.mean_mps());
  run("wind.merge",
      MergeGusts{stream, turbulence, collisions, params_.second_order, since_s / cell_m,
                 pace.pair_s / since_s, before, ambient, kept * kept, now[kMoreGusts], next[kGusts],
                 next[kMoreGusts], cells_.forces().view()});
  if (!params_.second_order) return;
  run("wind.sharpen", Sharpen{stream, collisions, pace.pair_per_cell, since_s / cell_m,
                              clock.hold_s / cell_m, now[kGusts], now[kMoreGusts], next[kGusts],
                              next[kMoreGusts], cells_.forces().view()});
}

// The bricks that other ranks read go first, and travel while the rest do.
void WindSolver::ContinueStep(double share) {
  const RunMap& runs = graph_.run_map;
  const int64_t end = static_cast<int64_t>(share * runs.own_slots() / kItemGroup) * kItemGroup;
  if (!halos_) return StepBricksUntil(end);
  if (!halos_->merged.under_way()) {
    const int edge = graph_.part->edge_bricks;
    StepBricksUntil(edge < graph_.own_bricks ? WholeGroups(runs.FirstSlot(edge))
                                             : runs.own_slots());
    StepLinkedCells();
    halos_->merged.Send(cells_.Next(spare_planes()), spare_planes());
  }
  while (stepped_slots_ < end) {
    StepBricksUntil(device_.is_gpu() ? end : std::min(end, stepped_slots_ + kNudgeCells));
    halos_->merged.Nudge();
  }
}

void WindSolver::StepBricksUntil(int64_t end) {
  const Runs runs{graph_.neighbors.const_view(), shut_.shapes()};
  ForEachPass([&]<class Pass>(const char* name, const Pass& pass) {
    device_.ForEach(name, stepped_slots_, end, OverBricks<Pass>{runs, pass}, stepped_);
  });
  stepped_slots_ = std::max(stepped_slots_, end);
}

void WindSolver::StepLinkedCells() {
  const Links links{graph_.linked.const_view(),
                    graph_.linked_fields.const_view(),
                    graph_.first_row.const_view(),
                    graph_.link_sources.const_view(),
                    shut_.link_fields(),
                    open_.const_view(),
                    charts()};
  ForEachPass([&]<class Pass>(const char* /*name*/, const Pass& pass) {
    if constexpr (!std::is_same_v<Pass, Sharpen>)
      device_.ForEach("wind.merge_links", graph_.linked.size(), OverLinks<Pass>{links, pass},
                      stepped_);
  });
}

void WindSolver::FinishStep() {
  ContinueStep(1);
  halos_ ? halos_->merged.Receive(cells_.Next(spare_planes())) : StepLinkedCells();
  cells_.Commit(spare_planes());
  if (memo_.drives && !mid_pair()) {
    device_.ForEach("wind.weather", graph_.run_map.slots(),
                    ChangeWeather{memo_.weather, graph_.baked_shapes(), graph_.exposures(),
                                  charts(), cells()[kVelocities]});
  }
  Drain(changed_planes());
  if (!mid_pair()) memo_.merges.Finish(memo_.ambient, pace().pair_s);
  memo_.mid_pair = !mid_pair();
  finished_ = true;
  AgreeOnPeak();
}

void WindSolver::AgreeOnPeak() {
  if (halos_) memo_.peak_square = halos_->ranks.Max(memo().peak_square);
}

void WindSolver::ShareSettled() {
  if (halos_) halos_->settled.Exchange(cells(), 1 << kDensities);
}

void WindSolver::ShareGhosts(PlaneSet planes) {
  if (halos_) halos_->ghosts.Exchange(cells(), planes);
}

bool WindSolver::ShutFaces(const std::vector<ShutFace>& faces) {
  if (!shut_.Set(faces)) return false;
  PrepareStep();
  return true;
}

void WindSolver::ShutCells(std::span<const Emitter> emitters) {
  std::vector<float> open;
  for (const Emitter& emitter : emitters) {
    if (emitter.kind != EmitterKind::kCollider || !emitter.fills_cell) continue;
    open.resize(run_map().slots(), 1);
    open[run_map().SlotOf(map().CellAt(map().grid().PlaceOf(emitter.position_m)))] = 0;
  }
  open_.Assign(open);
}

// Sound sets the step, and air crosses only a tenth of a cell in a pair. So a crowd may wait for
// the beats of a clock, and then act for a whole beat. That takes no state, and loses no impulse.
float WindSolver::SmallSteps(const WindForcing& forcing) const {
  if (mid_pair()) return 0;
  const double pair_s = pace().pair_s;
  if (!forcing.time_s || std::ssize(forcing.emitters) <= kLeastCrowd || pair_s == 0) return 1;
  const double beat_s = map().grid().cell_m / kBeatMps;
  const double beats =
      std::floor(*forcing.time_s / beat_s) - std::floor((*forcing.time_s - pair_s) / beat_s);
  return static_cast<float>(beats * beat_s / pair_s);
}

// Before a velocity step only sources, drains and blasts act, and the pushes that have just been
// commanded. Those then act half as much before the next density step.
std::span<const Emitter> WindSolver::ActingEmitters(const WindForcing& forcing) {
  using enum EmitterKind;
  const float lately_s = mid_pair() ? step_s() : pace().pair_s;
  acting_.clear();
  for (const Emitter& emitter : forcing.emitters) {
    const EmitterKind kind = emitter.kind;
    const bool pushes = kind == kDirectional || kind == kRadial || kind == kVortex || kind == kWake;
    const bool is_new =
        pushes && forcing.time_s && emitter.commanded_s > *forcing.time_s - lately_s;
    if (!mid_pair()) {
      acting_.emplace_back(emitter).strength *= is_new ? 0.5f : 1;
    } else if (kind == kBlast || kind == kDrain || is_new) {
      acting_.push_back(emitter);
    } else if (kind == kRadial) {
      Emitter& source = acting_.emplace_back(emitter);
      source.kind = kDrain;
      source.speed_mps = -emitter.speed_mps;
    }
  }
  return acting_;
}

// Emitters change each quantity once a pair, just after its own step. So a steady flow looks the
// same after either step. A pair's length depends on what is injected, so they act for the last's.
void WindSolver::Inject(const WindForcing& forcing, std::span<const float> covers) {
  const std::span<const Emitter> emitters = ActingEmitters(forcing);
  if (covers.empty() || mid_pair()) {
    covers_.assign(emitters.size(), 0);
    AddCovers(emitters, covers_, false);
    covers = covers_;
  }
  plan_.Build(graph_.whole_map(), graph_.whole_passages(), emitters, covers, SmallSteps(forcing),
              graph_.part ? std::span(graph_.part->numbers) : std::span<const int32_t>());
  entries_.Assign(plan_.entries());
  reached_.Assign(plan_.reached());
  touched_.Assign(plan_.touched());
  emitters_.Assign(plan_.placed());
  const ApplyEmitters apply{pace().pair_per_cell / (mid_pair() ? 2.0f : 1.0f),
                            forcing.ambient.max_push_mps,
                            touched_.const_view(),
                            entries_.const_view(),
                            emitters_.const_view(),
                            reached_.const_view(),
                            graph_.runs.const_view(),
                            graph_.baked_shapes(),
                            charts(),
                            cells(),
                            mid_pair() ? 2.0f : 0.0f};
  const int64_t own = std::ranges::count_if(plan_.touched(), [this](const TouchedBrick& touched) {
    return touched.brick < graph_.own_bricks;
  });
  device_.ForEach("wind.inject", own * kBrickCells, apply, injected_);
  // Copies are changed as their owners change them, here and in Drain, which saves a message.
  device_.ForEach("wind.inject", own * kBrickCells, touched_.size() * kBrickCells, apply);
  if (!emitters.empty()) AgreeOnPeak();
}

// This also injects the outside flow that the next step will take in.
void WindSolver::Drain(PlaneSet planes) {
  const ExchangeAtBoundary exchange{OutsideOf(memo_.ambient),
                                    planes,
                                    graph_.boundary.const_view(),
                                    graph_.boundary_fields.const_view(),
                                    patches_.const_view(),
                                    charts(),
                                    cells()};
  device_.ForEach("wind.drain", graph_.own_boundary, exchange, drained_);
  device_.ForEach("wind.drain", graph_.own_boundary, graph_.boundary.size(), exchange);
}

const WindMemo& WindSolver::memo() const {
  const auto enter = [this](const Totals& totals) {
    memo_.peak_square = std::max(memo_.peak_square, totals.peak);
    memo_.ledger.injected += totals.gained;
    memo_.ledger.drained += totals.lost;
  };
  if (std::exchange(finished_, false)) {
    // A density step changes no speed.
    memo_.peak_square = std::max(stepped_.Take().peak, mid_pair() ? memo_.peak_square : 0);
    enter(drained_.Take());
  }
  enter(injected_.Take());
  return memo_;
}

void WindSolver::Reset(const Ambient& ambient) {
  device_.ForEach("wind.fill", run_map().slots(),
                  FillWithOutside{OutsideOf(ambient), graph_.exposures(), charts(), cells()});
  Restart(ambient);
}

void WindSolver::Load(const Ambient& ambient,
                      const std::function<void(int brick, std::span<float>)>& fill) {
  std::vector<float> state(kBrickFloats);
  for (int brick = 0; brick < graph_.own_bricks; ++brick) {
    fill(brick, state);
    cells_.WriteBricks(brick, state);
  }
  Restart(ambient);
}

void WindSolver::Fill(const Ambient& ambient, const std::function<Flowf(CellIndex)>& flow_at) {
  Load(ambient, [&](int brick, std::span<float> state) {
    for (int own = 0; own < kBrickCells; ++own) {
      const CellIndex cell = brick * kBrickCells + own;
      PutFlow(map().IsAir(cell) ? flow_at(cell) : Flowf{.density = 1}, own, state);
    }
  });
}

void WindSolver::Adapt(const Ambient& ambient) {
  const Ambient& from = memo_.ambient;
  // The ratio of the speeds, times the cosine of the turn.
  const float scale = std::max(Dot(ambient.wind_mps, from.wind_mps), 0.0f) /
                      std::max(Dot(from.wind_mps, from.wind_mps), 1e-6f);
  // Pressure is c² ρ, and goes with the square of the speed.
  const float mach_ratio = scale * from.signal_mps / ambient.signal_mps;
  device_.ForEach("wind.adapt", run_map().slots(),
                  ScaleToWeather{OutsideOf(from), OutsideOf(ambient), scale,
                                 mach_ratio * mach_ratio, graph_.exposures(), charts(), cells()});
  Restart(ambient);
}

WindLedger WindSolver::WholeLedger(WindLedger own) const {
  if (!halos_) return own;
  WindLedger sum;
  for (const WindLedger& part : halos_->ranks.Join(std::vector{own})) sum.Add(part);
  return sum;
}

void WindSolver::CarryLedger(const WindLedger& ledger) {
  if (halos_ && !halos_->ranks.leads()) return;
  memo_.ledger = {memo().ledger.initial - ledger.injected + ledger.drained, ledger.injected,
                  ledger.drained};
}

WindMemo WindSolver::SavedMemo() const {
  WindMemo whole = memo();
  whole.ledger = WholeLedger(whole.ledger);
  return whole;
}

DeviceArrays WindSolver::SavedState() const {
  return cells_.Saved(mid_pair(), merged_planes() != kGustPlanes);
}

void WindSolver::Restore(const WindMemo& memo, std::span<const float> state) {
  cells_.Restore(OwnBricks(), state);
  if (halos_) halos_->merged.Exchange(cells_.before(), 1 << kDensities);
  Resume(memo.ambient);
  if (sound()) memo_ = memo;
  if (halos_ && !halos_->ranks.leads()) memo_.ledger = {};
  PrepareStep();
}

void WindSolver::Restart(const Ambient& ambient) {
  Resume(ambient);
  cells_.Forget();
}

void WindSolver::Resume(const Ambient& ambient) {
  if (halos_) halos_->merged.Exchange(cells(), kAllPlanes);
  const Totals totals = MassAndPeak();
  memo();
  memo_ = {.ambient = ambient,
           .merges = {.mean_mps = ambient.mean_mps(), .gustiness = ambient.gustiness},
           .peak_square = totals.peak,
           .ledger = {.initial = graph_.volume + totals.gained}};
  AgreeOnPeak();
}

Totals WindSolver::MassAndPeak() {
  return device_.Reduce("wind.audit", run_map().own_slots(),
                        SumMass{graph_.baked_shapes(), source().state});
}

WindLedger WindSolver::Audit() {
  const double cell_m3 = std::pow(map().grid().cell_m, 3);
  const double current = graph_.volume + MassAndPeak().gained;
  const WindLedger& ledger = memo().ledger;
  return WholeLedger({ledger.initial * cell_m3, ledger.injected * cell_m3, ledger.drained * cell_m3,
                      current * cell_m3});
}

std::vector<Flowf> WindSolver::ReadCells(std::span<const CellIndex> cells) const {
  BlendPlan plan;
  for (const CellIndex cell : cells) plan.Add({{Tap{.cell = cell}}});
  return BlendReader(device_).ReadFlows(plan, {{source()}});
}

}  // namespace leeward
