#include "kernels/wind/nested_solver.h"

#include <algorithm>
#include <numeric>

#include "kernels/wind/graft.h"

namespace leeward {
namespace {

// A step may be this much longer than planned, to save a whole one within a coarser level's.
constexpr double kStretch = 1.1;
// The share of a step that rounding may leave over.
constexpr double kRounding = 1e-5;

}  // namespace

NestedSolver::Entered::Entered(Device& device, const DeviceSeam& seam)
    : fine(device, seam.fine.areas.size()),
      coarse(device, seam.coarse.areas.size()),
      joined(device),
      fine_areas(device),
      coarse_areas(device) {}

void NestedSolver::Entered::Clear() {
  for (Buffer<float>* side : {&fine, &coarse}) side->Zero();
}

NestedSolver::NestedSolver(Device& device, std::shared_ptr<const DeviceNest> graph,
                           const Ambient& ambient, const WindParams& params)
    : device_(device), graph_(std::move(graph)), doors_(maps()) {
  for (const DeviceGraph& level : graph_->levels) {
    levels_.emplace_back(device, std::shared_ptr<const DeviceGraph>(graph_, &level), ambient,
                         params);
  }
  JoinLevels();
  SetLevels([](int, WindSolver&) {});
}

void NestedSolver::JoinLevels() {
  for (const CellMap* map : maps()) air_cells_.push_back(map->air_cells());
  std::vector<const RunMap*> runs(levels_.size());
  std::ranges::transform(levels_, runs.begin(),
                         [](const WindSolver& level) { return &level.run_map(); });
  if (ranks() != nullptr) courier_ = std::make_unique<Courier>(device_, graph_->parts, runs);
  for (const DeviceSeam& seam : graph_->seams) entered_.emplace_back(device_, seam);
}

std::vector<const CellMap*> NestedSolver::maps() const {
  std::vector<const CellMap*> maps(graph_->levels.size());
  std::ranges::transform(graph_->levels, maps.begin(),
                         [](const DeviceGraph& at) { return &at.whole_map(); });
  return maps;
}

std::vector<BlendSource> NestedSolver::Fetch(BlendPlan& plan) {
  std::vector<BlendSource> sources(levels());
  std::ranges::transform(levels_, sources.begin(), &WindSolver::source);
  return courier_ ? courier_->Fetch(sources, plan) : sources;
}

double NestedSolver::cells_a_step() const {
  double cells = 0;
  for (int level = 0; level < levels(); ++level) cells += std::ldexp(air_cells_[level], -level);
  return cells;
}

bool NestedSolver::sound() const { return std::ranges::all_of(levels_, &WindSolver::sound); }

void NestedSolver::SetLevels(const std::function<void(int level, WindSolver&)>& set) {
  for (int level = 0; level < levels(); ++level) set(level, levels_[level]);
  paces_.assign(levels(), {});
  for (Entered& entered : entered_) entered.Clear();
  for (int level = 0; level < levels(); ++level) RefreshGhosts(level, kAllPlanes);
}

void NestedSolver::Reset(const Ambient& ambient) {
  SetLevels([&](int, WindSolver& solver) { solver.Reset(ambient); });
}

void NestedSolver::Adapt(const Ambient& ambient) {
  SetLevels([&](int, WindSolver& solver) { solver.Adapt(ambient); });
}

int64_t NestedSolver::owed_size(int level) const {
  if (level + 1 == levels()) return 0;
  return courier_ ? WholeGroups(graph_->parts[level]->whole_faces) : entered_[level].fine.size();
}

DeviceArrays NestedSolver::SavedOwed(int level) const {
  if (level + 1 == levels()) return {&device_};
  if (!courier_) return {&device_, {entered_[level].fine.const_view()}};
  const std::vector<int32_t>& own_places = graph_->parts[level]->face_places;
  std::vector<float> own(own_places.size()), owed(owed_size(level));
  entered_[level].fine.Read(0, own);
  const std::vector<int32_t> places = ranks()->Join(own_places);
  const std::vector<float> values = ranks()->Join(own);
  for (size_t i = 0; i < places.size(); ++i) owed[places[i]] = values[i];
  entered_[level].joined.Assign(owed);
  return {&device_, {entered_[level].joined.const_view()}};
}

void NestedSolver::Restore(int level, const WindMemo& memo, const LevelPace& pace,
                           std::span<const float> state, std::span<const float> owed) {
  levels_[level].Restore(memo, state);
  paces_[level] = pace;
  if (level + 1 == levels()) return;
  entered_[level].Clear();
  if (!courier_) return entered_[level].fine.Write(0, owed);
  std::vector<float> own;
  for (const int32_t place : graph_->parts[level]->face_places) own.push_back(owed[place]);
  entered_[level].fine.Write(0, own);
}

void NestedSolver::AddBlasts(int level, std::span<const Emitter> emitters) {
  std::ranges::copy_if(emitters, std::back_inserter(paces_[level].blasts),
                       [](const Emitter& one) { return one.kind == EmitterKind::kBlast; });
}

float NestedSolver::Step(const WindForcing& forcing, float longest_s) {
  const float dt_s = BeginStep(forcing, longest_s);
  FinishStep();
  return dt_s;
}

float NestedSolver::BeginStep(const WindForcing& forcing, float longest_s) {
  int beginning = 1;
  while (beginning < levels() && paces_[beginning].left_s == 0) ++beginning;
  FindCovers(forcing, beginning);
  for (int level = 0; level < beginning; ++level) Inject(level, forcing);
  // A level's step is a whole number of the next finer level's pairs, where it is as long as one.
  std::vector<double> planned_s;
  for (int level = 0; level < beginning; ++level) {
    const double stable_s = levels_[level].StableStep(forcing.ambient);
    const double pairs = level == 0 ? 0 : std::floor(stable_s / (2 * planned_s.back()));
    planned_s.push_back(pairs >= 1 ? pairs * 2 * planned_s.back() : stable_s);
  }
  for (int level = beginning; level < levels(); ++level) AddBlasts(level, forcing.emitters);
  for (int level = static_cast<int>(planned_s.size()) - 1; level >= 0; --level) {
    double dt_s = planned_s[level];
    if (level + 1 < levels()) {
      const double left_s = paces_[level + 1].left_s;
      dt_s = left_s / (2 * std::ceil(left_s / (2 * kStretch * dt_s)));
    }
    if (level == 0) dt_s = std::min<double>(dt_s, longest_s / 2);
    levels_[level].StartStep(forcing, static_cast<float>(dt_s));
    RefreshGhosts(level, levels_[level].merged_planes());
    paces_[level].left_s = levels_[level].step_s();
  }
  return levels_[0].step_s();
}

// Only of the actuators that are about to act on some level.
void NestedSolver::FindCovers(const WindForcing& forcing, int beginning) {
  const auto acts = [&](int level) {
    return level < beginning && levels_[level].SmallSteps(forcing) > 0;
  };
  covers_.assign(forcing.emitters.size(), 0);
  for (const bool acting : {true, false}) {
    for (int level = 0; level < levels(); ++level) {
      if (acts(level) == acting) levels_[level].AddCovers(forcing.emitters, covers_, !acting);
    }
  }
}

void NestedSolver::Inject(int level, WindForcing forcing) {
  if (std::vector<Emitter>& blasts = paces_[level].blasts; !blasts.empty()) {
    emitters_.assign(forcing.emitters.begin(), forcing.emitters.end());
    emitters_.insert(emitters_.end(), blasts.begin(), blasts.end());
    blasts.clear();
    forcing.emitters = emitters_;
  }
  levels_[level].Inject(forcing, covers_);
}

void NestedSolver::ContinueStep(double share) {
  double done_s = share * levels_[0].step_s();
  levels_[0].ContinueStep(share);
  for (int level = 1; level < levels(); ++level) {
    const double dt_s = levels_[level].step_s();
    done_s += dt_s - paces_[level].left_s;
    levels_[level].ContinueStep(std::min(done_s / dt_s, 1.0));
  }
}

void NestedSolver::ShutDoors(const WindSite& site, std::span<const Emitter> emitters) {
  if (levels() == 1) levels_.front().ShutCells(emitters);
  if (!doors_.Update(site, emitters, levels_.front().step_s())) return;
  for (int level = 0; level < levels(); ++level) {
    if (!levels_[level].ShutFaces(doors_.faces(level))) continue;
    const ShutGraph& shut = levels_[level].shut_graph();
    if (level + 1 < levels()) shut.Narrow(graph_->seams[level].fine, entered_[level].fine_areas);
    if (level > 0) shut.Narrow(graph_->seams[level - 1].coarse, entered_[level - 1].coarse_areas);
  }
}

void NestedSolver::FinishStep() {
  ContinueStep(1);
  changed_.clear();
  for (int level = 0; level < levels(); ++level) {
    changed_.push_back(FinishLevel(level));
    const double dt_s = levels_[level].step_s();
    paces_[level].left_s = 0;
    if (level + 1 == levels()) break;
    paces_[level + 1].left_s -= dt_s;
    if (paces_[level + 1].left_s > kRounding * dt_s) break;
  }
  // The merge's planes are brought up to date when it begins.
  for (int level = 0; level < std::ssize(changed_); ++level)
    RefreshGhosts(level, changed_[level] & (1 << kDensities | 1 << kVelocities));
}

PlaneSet NestedSolver::FinishLevel(int level) {
  WindSolver& solver = levels_[level];
  const auto cross = [&](const SeamFaces& faces, Buffer<float>& entered) {
    const FlowPlanes<const float> cells = solver.source().state;
    device_.ForEach(
        "wind.seams", entered.size(),
        CrossSeam{solver.pace(), faces, cells[kDensities], cells[kVelocities], entered.view()});
  };
  if (!solver.mid_pair() && level + 1 < levels())
    cross(graph_->seams[level].fine.faces(entered_[level].fine_areas), entered_[level].fine);
  if (!solver.mid_pair() && level > 0) {
    cross(graph_->seams[level - 1].coarse.faces(entered_[level - 1].coarse_areas),
          entered_[level - 1].coarse);
  }
  const PlaneSet changed = solver.changed_planes();
  solver.FinishStep();
  updates_ += air_cells_[level];
  if (level == 0 || !solver.mid_pair()) return changed;
  const Buffer<SeamAccount>& accounts = graph_->seams[level - 1].accounts;
  Entered& entered = entered_[level - 1];
  device_.ForEach("wind.seams", accounts.size(),
                  SettleSeam{accounts.const_view(), entered.fine.view(), entered.coarse.view(),
                             solver.cells()[kDensities]});
  solver.ShareSettled();
  return changed;
}

void NestedSolver::RefreshGhosts(int level, PlaneSet planes, const LevelGraft* only) {
  if (planes == 0 || levels() == 1) return;
  const auto refresh = [&](const DeviceSeam::Side& side, int from,
                           const ItemRanges LevelGraft::* ghosts) {
    side.Refresh(device_, planes, levels_[from].source().state, levels_[level].cells(),
                 only != nullptr ? &(only->*ghosts) : nullptr);
  };
  if (level + 1 < levels()) refresh(graph_->seams[level].fine, level + 1, &LevelGraft::fine_ghosts);
  if (level > 0) refresh(graph_->seams[level - 1].coarse, level - 1, &LevelGraft::coarse_ghosts);
  levels_[level].ShareGhosts(planes);
}

WindLedger NestedSolver::Audit() {
  WindLedger total;
  for (int level = 0; level < levels(); ++level) {
    total.Add(levels_[level].Audit());
    if (level + 1 == levels()) break;
    std::vector<float> own(entered_[level].fine.size());
    entered_[level].fine.Read(0, own);
    const double unsettled = std::accumulate(own.begin(), own.end(), 0.0);
    total.current -= (courier_ ? ranks()->Sum(unsettled) : unsettled) *
                     std::pow(levels_[level].map().grid().cell_m, 3);
  }
  return total;
}

}  // namespace leeward
