// Wind on one level's cell graph: inject, step, drain. docs/wind.md explains the model.
#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "kernels/device/arrays.h"
#include "kernels/wind/blender.h"
#include "kernels/wind/cell_state.h"
#include "kernels/wind/closure.h"
#include "kernels/wind/device_graph.h"
#include "kernels/wind/emitter_plan.h"
#include "kernels/wind/halo.h"
#include "kernels/wind/merge_clock.h"
#include "kernels/wind/shut_graph.h"
#include "kernels/wind/state_kernels.h"
#include "kernels/wind/weather.h"

namespace leeward {

struct LevelGraft;

struct WindParams {
  // A step is this share of the time that the fastest wave takes to cross a cell.
  float courant = 0.25f;
  // Of the twist toward the curl, and of the gusts' lean toward the weather's.
  float twist_relax_s = 1;
  float lean_relax_s = 4;
  bool second_order = true;
  Closure closure;
};

struct WindForcing {
  Ambient ambient;
  std::span<const Emitter> emitters;
  std::span<const BoundaryPatch> patches;
  // Of the state. With it, a crowd of small colliders and actuators acts only every few steps.
  std::optional<double> time_s;
};

// 4D volume, in m³ times density, since the state was last set.
struct WindLedger {
  void Add(const WindLedger& other) {
    initial += other.initial;
    injected += other.injected;
    drained += other.drained;
    current += other.current;
  }

  double initial = 0;
  double injected = 0;
  double drained = 0;
  double current = 0;
};

// With the cells' states, all that a solver needs to go on to the same bits.
struct WindMemo {
  // Of the step under way, or the last one.
  Ambient ambient;
  float dt_s = 0;
  WeatherChange weather;
  bool drives = false;  // The weather and the boundary act on the velocities in it.
  std::vector<BoundaryPatch> patches;

  bool mid_pair = false;  // A density step has finished, and its velocity step has not.
  MergeClock merges;

  double peak_square = 0;  // Of any cell's speed.
  WindLedger ledger;       // In cells.
};

Outside OutsideOf(const Ambient& ambient);

// Steps come in pairs of equal length: one moves the density for the time of both, and the next the
// velocity. Now and then a density step also merges.
//
// Failures show in the device's status. The device must outlive the solver. On a part of a graph,
// every rank makes the same calls. Bricks and cells are then its own, and all else the whole
// graph's.
class WindSolver {
 public:
  // A brick's flow: its cells' channels, laid out by PlaneOffset.
  static constexpr int kBrickFloats = kBrickCells * kFlowChannels;
  static constexpr float kUnlimited = std::numeric_limits<float>::infinity();

  // Starts with the undisturbed flow.
  WindSolver(Device& device, const CellGraph& graph, const Ambient& ambient,
             const WindParams& params = {});
  // The graph is on this device or a sibling, and other solvers may share it.
  WindSolver(Device& device, std::shared_ptr<const DeviceGraph> graph, const Ambient& ambient,
             const WindParams& params = {});
  // Goes on from another solver, on a graph that has changed, and leaves that one of no use. What
  // the change displaces is in the ledger. Defined in graft.cc.
  WindSolver(const std::shared_ptr<const DeviceGraph>& graph, WindSolver& from,
             const LevelGraft& graft, std::span<const Flowf> samples);
  // The graph may be freed next, by a device that knows nothing of this one's queue.
  ~WindSolver() { device_.Wait(); }

  const WindParams& params() const { return params_; }
  const CellMap& map() const { return graph_.map; }
  const RunMap& run_map() const { return graph_.run_map; }
  // Its own, in the order of their keys.
  std::vector<int32_t> OwnBricks() const;
  // False once any cell is not finite, or so fast that steps would get nowhere. Only a new state
  // mends that. It shares a wait with StableStep, if both come after Inject.
  bool sound() const { return memo().peak_square < kRunawayMps * kRunawayMps; }

  // These five abandon a step under way, and open a new ledger. Load's `fill` writes each brick's
  // state; Fill's `flow_at` gives each air cell's, in its chart.
  void Reset(const Ambient& ambient);
  void Load(const Ambient& ambient, const std::function<void(int brick, std::span<float>)>& fill);
  void Fill(const Ambient& ambient, const std::function<Flowf(CellIndex)>& flow_at);
  // Keeps the state as it is.
  void Restart(const Ambient& ambient);
  // Scales the flow from the weather that it has to this one.
  void Adapt(const Ambient& ambient);

  // Goes on with what that ledger has had injected and drained, from the state that it now has.
  void CarryLedger(const WindLedger& ledger);

  // Counts what has come from outside, or if it is negative gone there, in cells.
  void Enter(double amount);
  // The places of its own bricks that have a cell that is not sound.
  std::vector<Vec3i> FaultyBricks() const;
  // Gives its bricks at those places the undisturbed flow, as Load would.
  void Mend(const Ambient& ambient, std::span<const Vec3i> bricks);

  // These are as CellState's, and Restore's bricks are OwnBricks. After Restore, a step that was
  // under way can be finished, or another begun.
  WindMemo SavedMemo() const;
  DeviceArrays SavedState() const;
  void Restore(const WindMemo& memo, std::span<const float> state);

  // Takes the longest stable step, and returns its length in seconds. A pair that it begins is no
  // longer than the limit.
  float Step(const WindForcing& forcing, float longest_s = kUnlimited);

  // The same step in parts. Between them, reading gives the state from before it.
  float BeginStep(const WindForcing& forcing, float longest_s = kUnlimited);
  // BeginStep is these three, with the step that the second allows.
  // With other levels, `covers` is the sum of all levels' AddCovers.
  void Inject(const WindForcing& forcing, std::span<const float> covers = {});
  float StableStep(const Ambient& ambient) const;
  // A velocity step is as long as its density step was, whatever `dt_s` is.
  void StartStep(const WindForcing& forcing, float dt_s);
  // As EmitterPlan's.
  void AddCovers(std::span<const Emitter> emitters, std::span<float> covers, bool only_begun) {
    plan_.AddCovers(graph_.whole_map(), graph_.whole_passages(), emitters, covers, only_begun);
  }
  // How many pairs' worth small colliders and actuators act for in the next Inject. It may be 0.
  float SmallSteps(const WindForcing& forcing) const;
  // Goes on until this share of the bricks is done.
  void ContinueStep(double share);
  void FinishStep();
  // Until the next call, no air crosses the explicit connections of a cell that a collider fills.
  void ShutCells(std::span<const Emitter> emitters);
  // Takes this level's faces from Doors. If they have changed, it returns true, and a step under
  // way starts again.
  bool ShutFaces(const std::vector<ShutFace>& faces);
  const ShutGraph& shut_graph() const { return shut_; }

  // Reads every cell.
  WindLedger Audit();
  void ReadBricks(int first, std::span<float> flows) const { cells_.ReadBricks(first, flows); }
  // In world axes.
  std::vector<Flowf> ReadCells(std::span<const CellIndex> cells) const;

  // For the kernels that join it to other levels. The views are valid until the step's end.
  BlendSource source() const { return {cells_.now(), graph_.runs.const_view(), charts()}; }
  FlowPlanes<float> cells() { return cells_.now(); }
  // These are of the step under way, or the last one.
  float step_s() const { return memo_.dt_s; }
  Pace pace() const;
  bool mid_pair() const { return memo_.mid_pair; }
  // What the step under way merges, and all that it changes.
  PlaneSet merged_planes() const;
  PlaneSet changed_planes() const;
  // After those kernels have written to them, these pass the cells on to other ranks.
  void ShareSettled();
  void ShareGhosts(PlaneSet planes);
  int64_t halo_cells() const { return halos_ ? halos_->merged.cells() : 0; }

 private:
  static constexpr double kRunawayMps = 1e4;

  struct Halos {
    Halos(Device& device, const LevelPart& part, const RunMap& runs)
        : ranks(*part.ranks),
          merged(device, ranks, part.merged, runs),
          settled(device, ranks, part.settled, runs),
          ghosts(device, ranks, part.ghosts, runs) {}

    Ranks& ranks;
    Halo merged, settled, ghosts;
  };

  // What a graft reads before its cells change hands.
  struct Scion;

  WindSolver(std::shared_ptr<const DeviceGraph> graph, WindSolver& from, const LevelGraft& graft,
             const Scion& scion);
  double MassIn(const LevelGraft& graft);
  std::span<const Emitter> ActingEmitters(const WindForcing& forcing);
  void PrepareStep();
  // Calls `run(name, pass)` with each pass of the step under way.
  template <class Run>
  void ForEachPass(const Run& run);
  PlaneSet spare_planes() const;
  void StepBricksUntil(int64_t end);
  void StepLinkedCells();
  void Resume(const Ambient& ambient);
  void AgreeOnPeak();
  WindLedger WholeLedger(WindLedger own) const;
  void Drain(PlaneSet planes);
  Totals MassAndPeak();
  // Brings it up to date with the device.
  const WindMemo& memo() const;
  Charts charts() const { return {graph_.charts.const_view()}; }

  Device& device_;
  const WindParams params_;
  const std::shared_ptr<const DeviceGraph> shared_graph_;
  const DeviceGraph& graph_;

  CellState cells_;
  mutable WindMemo memo_;               // Its ledger is this rank's.
  const std::unique_ptr<Halos> halos_;  // Null if the graph is whole.

  // The step under way, or the last one.
  int64_t stepped_slots_ = 0;
  // What the memo does not have yet. The first two count once the step has finished.
  mutable PendingTotals stepped_{device_}, drained_{device_}, injected_{device_};
  mutable bool finished_ = false;

  Buffer<float> open_{device_};
  ShutGraph shut_{device_, graph_};

  // Scratch.
  EmitterPlan plan_;
  std::vector<float> covers_;
  std::vector<Emitter> acting_;
  Buffer<TouchedBrick> touched_{device_};
  Buffer<EmitterInBrick> entries_{device_};
  Buffer<PlacedEmitter> emitters_{device_};
  Buffer<float> reached_{device_};
  Buffer<PlacedPatch> patches_{device_};
};

}  // namespace leeward
