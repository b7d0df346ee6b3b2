#include "kernels/wind/solver.h"

#include <algorithm>
#include <numeric>

#include "kernels/wind/gusts.h"
#include "kernels/wind/merge_kernels.h"
#include "kernels/wind/sharpen_kernel.h"

namespace leeward {
namespace {

// Between two nudges of the halo's messages.
constexpr int64_t kNudgeCells = 1 << 16;
// Past this many emitters, small ones act once in the time that this speed takes to cross a cell.
constexpr int kLeastCrowd = 256;
constexpr double kBeatMps = 50;

Outside OutsideOf(const Ambient& ambient) {
  return {ambient.wind_mps, AmbientIntensity(ambient.wind_mps, ambient.gustiness)};
}

// A pressure gradient alone would leave each wake's deficit behind as a gale, when the weather
// falls or turns. So the whole flow fades by that part of the change. Sway does not count, or it
// would wear the wakes away.
float FadeOf(const Ambient& from, const Ambient& to) {
  // Keeps the last step to a calm from stilling every fan.
  constexpr float kSoftMps = 1;
  const float rise_mps = std::max(Length(to.mean_mps) - Length(from.mean_mps), 0.0f);
  return std::clamp(
      (Length(to.mean_mps - from.mean_mps) - rise_mps) / (Length(from.mean_mps) + kSoftMps), 0.0f,
      1.0f);
}

}  // namespace

WindSolver::WindSolver(Device& device, const CellGraph& graph, const Ambient& ambient,
                       const WindParams& params)
    : WindSolver(device, std::make_shared<const DeviceGraph>(device, graph), ambient, params) {}

WindSolver::WindSolver(Device& device, std::shared_ptr<const DeviceGraph> graph,
                       const Ambient& ambient, const WindParams& params)
    : device_(device),
      params_(params),
      shared_graph_(std::move(graph)),
      graph_(*shared_graph_),
      state_(device, map().stored_cells() * kFlowChannels),
      next_(device, map().stored_cells() * kFlowChannels),
      halos_(graph_.part ? std::make_unique<Halos>(device, *graph_.part) : nullptr),
      open_(device),
      touched_(device),
      entries_(device),
      emitters_(device),
      reached_(device),
      patches_(device) {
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
  StartMerge(forcing, std::min(StableStep(forcing.ambient), longest_s));
  return memo_.dt_s;
}

float WindSolver::StableStep(const Ambient& ambient) const {
  const float fastest_mps = ambient.signal_mps + static_cast<float>(std::sqrt(memo().peak_square));
  return params_.courant * static_cast<float>(map().grid().cell_m) / fastest_mps;
}

void WindSolver::StartMerge(const WindForcing& forcing, float dt_s) {
  const Ambient& ambient = forcing.ambient;
  memo_.dt_s = dt_s;
  memo_.fade = FadeOf(memo_.ambient, ambient);
  memo_.wind_change_mps = ambient.wind_mps - memo_.ambient.wind_mps * (1 - memo_.fade);
  memo_.ambient = ambient;
  memo_.patches.assign(forcing.patches.begin(), forcing.patches.end());
  PrepareMerge();
}

void WindSolver::PrepareMerge() {
  const Grid& grid = map().grid();
  const auto cell_m = static_cast<float>(grid.cell_m);
  const float dt_s = memo_.dt_s;
  step_ = {.dt_s = dt_s,
           .dt_per_cell = dt_s / cell_m,
           .signal_mps = memo_.ambient.signal_mps,
           .gust_relax = -std::expm1(-dt_s / params_.gust_relax_s),
           .twist_relax = -std::expm1(-dt_s / params_.twist_relax_s),
           .half_angle_per_curl = kTwistSeconds / (4 * cell_m),
           .wind_change_mps = memo_.wind_change_mps,
           .fade = memo_.fade,
           .ambient_intensity = OutsideOf(memo_.ambient).intensity};
  if (halos_) halos_->merged.Abandon();
  merged_cells_ = 0;
  memo();
  merged_.Take();

  std::vector<PlacedPatch> placed;
  placed.reserve(memo_.patches.size());
  for (const BoundaryPatch& patch : memo_.patches) {
    placed.push_back({Cast<float>((patch.position_m - grid.CentreOf({})) / grid.cell_m),
                      std::max(static_cast<float>(patch.radius_m / grid.cell_m), 1.0f),
                      patch.velocity_mps, patch.density});
  }
  patches_.Assign(placed);
}

// The bricks that other ranks read are merged first, and travel while the rest are.
void WindSolver::ContinueStep(double share) {
  const int64_t own_bricks = graph_.own_cells / kBrickCells;
  const int64_t end = static_cast<int64_t>(share * own_bricks) * kBrickCells;
  if (!halos_) return MergeBricksUntil(end);
  if (!halos_->merged.under_way()) {
    MergeBricksUntil(int64_t{graph_.part->edge_bricks} * kBrickCells);
    MergeLinkedCells();
    halos_->merged.Send(next_.const_view());
  }
  while (merged_cells_ < end) {
    MergeBricksUntil(device_.is_gpu() ? end : std::min(end, merged_cells_ + kNudgeCells));
    halos_->merged.Nudge();
  }
}

void WindSolver::MergeBricksUntil(int64_t end) {
  const MergeBricks merge{
      step_,       shut_.bricks(),      shut_.shapes(), graph_.mixing.const_view(),
      exposures(), state_.const_view(), next_.view()};
  device_.ForEach("wind.merge", merged_cells_, end, merge, merged_);
  if (graph_.sloped.size() > 0) {
    device_.ForEach("wind.sharpen", merged_cells_, end,
                    SharpenBricks{step_, merge.bricks, merge.shapes, graph_.sloped.const_view(),
                                  merge.state, merge.next});
  }
  merged_cells_ = std::max(merged_cells_, end);
}

void WindSolver::MergeLinkedCells() {
  const MergeLinks merge{step_,
                         graph_.linked.const_view(),
                         graph_.linked_fields.const_view(),
                         graph_.first_row.const_view(),
                         graph_.link_sources.const_view(),
                         shut_.link_fields(),
                         open_.const_view(),
                         charts(),
                         state_.const_view(),
                         next_.view()};
  device_.ForEach("wind.merge_links", graph_.linked.size(), merge, merged_);
}

void WindSolver::FinishStep() {
  ContinueStep(1);
  halos_ ? halos_->merged.Receive(next_.view()) : MergeLinkedCells();
  state_.Swap(next_);
  Drain();
  finished_ = true;
  AgreeOnPeak();
}

void WindSolver::AgreeOnPeak() {
  if (halos_) memo_.peak_square = halos_->ranks.Max(memo().peak_square);
}

void WindSolver::ShareSettled() {
  if (halos_) halos_->settled.Exchange(state_);
}

void WindSolver::ShareGhosts() {
  if (halos_) halos_->ghosts.Exchange(state_);
}

bool WindSolver::ShutFaces(const std::vector<ShutFace>& faces) {
  if (!shut_.Set(faces)) return false;
  PrepareMerge();
  return true;
}

void WindSolver::ShutCells(std::span<const Emitter> emitters) {
  std::vector<float> open;
  for (const Emitter& emitter : emitters) {
    if (emitter.kind != EmitterKind::kCollider || !emitter.fills_cell) continue;
    open.resize(map().stored_cells(), 1);
    open[PlaneOffset(map().CellAt(map().grid().PlaceOf(emitter.position_m)), 1, 0)] = 0;
  }
  open_.Assign(open);
}

// Sound sets the step, and air crosses only a twentieth of a cell in one. So a crowd may wait for
// the beats of a clock, and then act for a whole beat. That takes no state, and loses no impulse.
float WindSolver::SmallSteps(const WindForcing& forcing) const {
  if (!forcing.time_s || std::ssize(forcing.emitters) <= kLeastCrowd || step_.dt_s == 0) return 1;
  const double beat_s = map().grid().cell_m / kBeatMps;
  const double beats =
      std::floor(*forcing.time_s / beat_s) - std::floor((*forcing.time_s - step_.dt_s) / beat_s);
  return static_cast<float>(beats * beat_s / step_.dt_s);
}

// The step's length depends on what is injected, so emitters act for the length of the last one.
void WindSolver::Inject(const WindForcing& forcing, std::span<const float> covers) {
  const std::span<const Emitter> emitters = forcing.emitters;
  if (covers.empty()) {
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
  const ApplyEmitters apply{step_.dt_per_cell,
                            forcing.ambient.max_push_mps,
                            touched_.const_view(),
                            entries_.const_view(),
                            emitters_.const_view(),
                            reached_.const_view(),
                            graph_.bricks.const_view(),
                            graph_.shapes.const_view(),
                            charts(),
                            state_.view()};
  const int64_t own = std::ranges::count_if(plan_.touched(), [this](const TouchedBrick& touched) {
    return int64_t{touched.brick} * kBrickCells < graph_.own_cells;
  });
  device_.ForEach("wind.inject", own * kBrickCells, apply, injected_);
  // Copies are changed as their owners change them, here and in Drain, which saves a message.
  device_.ForEach("wind.inject", own * kBrickCells, touched_.size() * kBrickCells, apply);
  if (!emitters.empty()) AgreeOnPeak();
}

// This also injects the outside flow that the next step will merge.
void WindSolver::Drain() {
  const ExchangeAtBoundary exchange{OutsideOf(memo_.ambient),
                                    graph_.boundary.const_view(),
                                    graph_.boundary_fields.const_view(),
                                    patches_.const_view(),
                                    charts(),
                                    state_.view()};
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
    memo_.peak_square = merged_.Take().peak;
    enter(drained_.Take());
  }
  enter(injected_.Take());
  return memo_;
}

void WindSolver::Reset(const Ambient& ambient) {
  device_.ForEach("wind.fill", map().stored_cells(),
                  FillWithOutside{OutsideOf(ambient), exposures(), charts(), state_.view()});
  Restart(ambient);
}

void WindSolver::Load(const Ambient& ambient,
                      const std::function<void(int brick, std::span<float>)>& fill) {
  std::vector<float> state(kBrickFloats);
  for (int brick = 0; brick < graph_.own_cells / kBrickCells; ++brick) {
    fill(brick, state);
    state_.Write(int64_t{brick} * kBrickFloats, state);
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
  device_.ForEach("wind.adapt", map().stored_cells(),
                  ScaleToWeather{OutsideOf(from), OutsideOf(ambient), scale,
                                 mach_ratio * mach_ratio, exposures(), charts(), state_.view()});
  Restart(ambient);
}

WindLedger WindSolver::WholeLedger(WindLedger own) const {
  if (!halos_) return own;
  WindLedger sum;
  for (const WindLedger& part : halos_->ranks.Join(std::vector{own})) sum.Add(part);
  return sum;
}

WindMemo WindSolver::SavedMemo() const {
  WindMemo whole = memo();
  whole.ledger = WholeLedger(whole.ledger);
  return whole;
}

void WindSolver::Restore(const WindMemo& memo, std::span<const float> state) {
  for (const int32_t brick : OwnBricks()) {
    state_.Write(int64_t{brick} * kBrickFloats, state.first(kBrickFloats));
    state = state.subspan(kBrickFloats);
  }
  Restart(memo.ambient);
  if (sound()) memo_ = memo;
  if (halos_ && !halos_->ranks.leads()) memo_.ledger = {};
  PrepareMerge();
}

void WindSolver::Restart(const Ambient& ambient) {
  if (halos_) halos_->merged.Exchange(state_);
  // The merge skips solid cells, so both buffers must hold them.
  next_.CopyFrom(state_);
  step_ = {};
  const Totals totals = Weigh();
  memo();
  memo_ = {.ambient = ambient,
           .peak_square = totals.peak,
           .ledger = {.initial = graph_.volume + totals.gained}};
  AgreeOnPeak();
}

Totals WindSolver::Weigh() {
  return device_.Reduce(
      "wind.weigh", graph_.own_cells,
      WeighCells{graph_.bricks.const_view(), graph_.shapes.const_view(), state_.const_view()});
}

WindLedger WindSolver::Audit() {
  const double cell_m3 = std::pow(map().grid().cell_m, 3);
  const double current = graph_.volume + Weigh().gained;
  const WindLedger& ledger = memo().ledger;
  return WholeLedger({ledger.initial * cell_m3, ledger.injected * cell_m3, ledger.drained * cell_m3,
                      current * cell_m3});
}

void WindSolver::ReadBrick(int brick, std::span<float> state) const {
  state_.Read(int64_t{brick} * kBrickFloats, state);
}

std::vector<Flowf> WindSolver::ReadCells(std::span<const CellIndex> cells) const {
  BlendPlan plan;
  for (const CellIndex cell : cells) plan.Add({{Tap{.cell = cell}}});
  return BlendReader(device_).ReadFlows(plan, {{source()}});
}

}  // namespace leeward
