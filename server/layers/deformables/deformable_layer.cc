#include "server/layers/deformables/deformable_layer.h"

#include "kernels/deform/blast.h"
#include "kernels/deform/solver.h"
#include "kernels/deform/stored.h"
#include "server/layers/common/home.h"
#include "server/layers/common/messages.h"
#include "server/layers/deformables/airflow.h"
#include "server/layers/deformables/list.h"
#include "server/layers/deformables/tiles.h"
#include "server/layers/saving/snapshots.h"

namespace leeward {
namespace {

using State = store::v1::DeformablesState;

void AddChange(const deform::Counts& before, const deform::Counts& after, deform::Counts& sum) {
  sum.substeps += after.substeps - before.substeps;
  sum.projections += after.projections - before.projections;
  sum.tears += after.tears - before.tears;
  sum.iterations += after.iterations - before.iterations;
  sum.unconverged += after.unconverged - before.unconverged;
}

class DeformableLayer final : public Layer {
 public:
  DeformableLayer(const v1::World& world, const LayerContext& context, DeformableList list)
      : described_(world.deformables()),
        scene_(context.scene),
        home_{context.device->OpenSibling(), {}},
        list_(std::move(list)),
        environment_{StaticSceneOf(context.terrain)},
        solver_(*home_.device),
        tiles_(list_.members, context.terrain) {
    scene_->ForEach<RigidBody>([&](const ThingKey& key, const Thing&, const RigidBody& body) {
      described_bodies_[key.name] = body.start;
    });
  }

  absl::Status AddDescribed(const v1::Deformable& description, bool is_restoring,
                            std::string& notice) {
    LW_ASSIGN_OR_RETURN(
        std::unique_ptr<Deformable> made,
        list_.Make(description, true, is_restoring ? std::vector<Deformable*>() : list_.all(),
                   notice));
    made->set_id(list_.TakeId());
    LW_RETURN_IF_ERROR(MountDescribed(*made));
    list_.members.push_back(std::move(made));
    return absl::OkStatus();
  }

  void Describe(v1::LayerInfo& info) const override {
    info.set_name("deformables");
    Assign(tiles_.layout(), *info.mutable_tiles());
    info.set_cells(list_.max_vertices);
    info.mutable_deformables()->set_max_deformables(list_.max_deformables);
    info.mutable_deformables()->set_max_vertices(list_.max_vertices);
  }

  TileSource& tiles() override { return tiles_; }
  // Slow motion shows more in a flag than in the wind.
  double weight() const override { return 8; }
  bool yields() const override { return true; }
  void SetClock(double /*start_time_s*/, double /*frame_s*/) override { tiles_.Relist(); }

  std::unique_ptr<LayerEdit> Edit(SceneEdit& scene) override { return list_.Edit(scene, state_s_); }
  Job Prepare(const v1::Command& command) override {
    return command.has_create_deformable() ? list_.Prepare(command.create_deformable()) : nullptr;
  }

  GroundWork FollowGround() override {
    return {.swap = [this](const GroundChange& change) {
      tiles_.SetTerrain(list_.terrain = change.after);
      environment_.scene = StaticSceneOf(change.after);
      for (const std::unique_ptr<Deformable>& each : list_.members) {
        const auto [x_m, y_m] = each->place_m();
        const double rise_m = FloorOf(*change.after, x_m, y_m) - FloorOf(*change.before, x_m, y_m);
        if (rise_m != 0 || change.Overlaps(each->body().model.bounds()))
          each->FollowGround(*change.after, rise_m);
      }
    }};
  }

  absl::Status Advance(const Tick& tick, Deadline& deadline) override {
    const double time_s = tick.time_s;
    if (std::exchange(list_.changed, false)) Regroup();
    const double tick_s = tick.length_s();
    const double step_s = tick_s / std::max(std::ceil(tick_s / deform::kLongestStepS - 1e-6), 1.0);
    const std::vector<Emitter> blasts = tick.influences.NewBlasts();
    for (const std::unique_ptr<Deformable>& each : list_.members) {
      each->JumpWithBodies(tick, state_s_);
      Strike(blasts, environment_.scene, each->body());
    }
    Airflow airflow(tick, list_.members, environment_.scene, state_s_);
    TakeColliders(tick, tick_s);
    TakeLiquidLoads();
    double stepped_s = 0;
    for (; state_s_ < time_s - step_s / 2 && sound() && (stepped_s == 0 || !deadline.Passed());
         stepped_s += step_s) {
      Step(step_s, tick);
      airflow.AddStep();
      if (Abs(state_s_ - time_s) < 1e-6) state_s_ = time_s;
    }
    airflow.CastShadows();
    if (stepped_s > 0) LoadBodies(tick, stepped_s);
    state_s_ += stats_.NoteLag(time_s - state_s_);
    ShowCloths();
    tiles_.Relist();
    for (const std::unique_ptr<Deformable>& each : list_.members) {
      if (each->alone) LW_RETURN_IF_ERROR(each->alone->home.device->status());
    }
    return home_.device->status();
  }

  bool sound() const override {
    return std::ranges::all_of(list_.members, [](const auto& each) { return each->body().sound; });
  }

  // Each body has kept its last finite state, which is newer than any snapshot.
  void Recover(const LayerSnapshot* /*last_good*/) override {
    ++stats_.resets;
    for (const std::unique_ptr<Deformable>& each : list_.members) {
      if (each->body().sound) continue;
      each->Calm();
      if (each->alone) each->alone->solver.SetBodies({&each->body()});
    }
    list_.changed = true;
  }

  void Save(LayerSnapshot& snapshot) const override {
    State state;
    *state.mutable_described() = described_;
    state.set_last_id(list_.last_id);
    state.set_state_s(state_s_);
    const Deformables& list = list_.members;
    SaveBlocks(
        snapshot, list.size(),
        [&](size_t index) { return deform::StoredFloats(list[index]->body().model); },
        [&](size_t index, std::span<float> floats) {
          *state.add_bodies() = list[index]->Save(LiquidLoadsOn(*list[index]), floats);
        });
    snapshot.message = state.SerializeAsString();
  }

  // One that the description has gained or changed starts afresh, and one that it has lost goes.
  absl::Status Restore(const LayerSnapshot& snapshot, uint64_t /*tick*/) override {
    State state;
    if (!state.ParseFromString(snapshot.message) || !HoldsFloats(snapshot, state.bodies_size()) ||
        !(state.state_s() >= 0 && state.state_s() < 1e11))
      return absl::DataLossError("its deformables' state cannot be read");
    state_s_ = state.state_s();
    list_.members.clear();
    list_.last_id = state.last_id();
    list_.changed = true;
    for (int index = 0; index < state.bodies_size(); ++index) {
      const State::Body& saved = state.bodies(index);
      const std::string loss =
          WhyNotKept(saved.description(), saved.from_file(), state.described(), described_);
      if (loss.empty()) {
        LW_RETURN_IF_ERROR(AddSaved(saved, FloatsOf(snapshot, index)));
      } else {
        note("the deformable " + saved.description().name() + loss);
      }
    }
    std::string notice;
    for (const v1::Deformable& description : described_) {
      if (!Lists(state.described(), description))
        LW_RETURN_IF_ERROR(AddDescribed(description, true, notice));
    }
    if (std::ssize(list_.members) > list_.max_deformables)
      note(
          absl::StrFormat("it keeps its %d deformables, which are over "
                          "deformable_limits.max_deformables, and takes no more",
                          list_.members.size()));
    return absl::OkStatus();
  }

  void StartAt(uint64_t /*tick*/, double time_s) override { state_s_ = time_s; }

  absl::Status Sample(const v1::SampleRequest& request, v1::SampleResponse& response) override {
    const std::string& name = request.vertices_of();
    if (!name.empty() && std::ranges::count(list_.members, name, &Deformable::name) == 0)
      return absl::NotFoundError(
          absl::StrFormat("vertices_of is \"%.64s\", and the world has no such deformable", name));
    for (const std::unique_ptr<Deformable>& each : list_.members) {
      if (request.deformables() || each->name() == name)
        *response.add_deformables() = each->Report(each->name() == name);
    }
    return absl::OkStatus();
  }

  void Report(v1::LayerState& state) const override {
    state.set_lag_s(static_cast<float>(stats_.lag_s));
  }

  LayerStats stats() const override {
    LayerStats stats = stats_;
    home_.AddTo(stats);
    const deform::Counts& counts = counts_;
    stats.steps = counts.substeps;
    stats.updates = counts.projections;
    stats.solver_iterations = counts.iterations;
    stats.unconverged_solves = counts.unconverged;
    stats.lasting = scene_->CountIf(
        [](const Thing& thing) { return thing.family() == Family::kVolume && thing.number != 0; });
    stats.figures = {
        {"deformables", "leeward_layer_deformables", "Its cloth, ropes, hair and soft bodies.",
         static_cast<double>(list_.members.size())},
        {"tears", "leeward_layer_tears_total", "Vertices that have been torn apart.",
         static_cast<double>(counts.tears)}};
    for (const std::unique_ptr<Deformable>& each : list_.members) {
      stats.particles += std::ssize(each->body().model.vertices);
      if (each->alone) {
        // Its phases would go with it, and counters must not fall.
        const auto phases = stats.phase_seconds;
        each->alone->home.AddTo(stats);
        stats.phase_seconds = phases;
      }
      // The model, its snapshot, and about as much again for its structure.
      stats.host_bytes += 3 * deform::StoredFloats(each->body().model) * int64_t{sizeof(float)};
    }
    return stats;
  }

  // Masses follow from the elements, which no step adds or removes.
  LayerLedger Audit() override { return {}; }

 private:
  // It is kept whatever the limits now are.
  absl::Status AddSaved(const State::Body& saved, std::span<const float> floats) {
    const std::string what = "the deformable " + saved.description().name();
    DeformableList roomy = list_.Emptied();
    roomy.max_vertices = INT64_MAX;
    std::string notice;
    absl::StatusOr<std::unique_ptr<Deformable>> made =
        roomy.Make(saved.description(), saved.from_file(), {}, notice);
    if (absl::IsResourceExhausted(made.status())) return Within(what + ": ", made.status());
    if (absl::IsOutOfRange(made.status())) {
      note(what + " has gone, since the terrain is now far from it");
      return absl::OkStatus();
    }
    absl::Status senseless = absl::DataLossError("one of its deformables makes no sense");
    if (!made.ok() || saved.id() == 0 || saved.id() > GroupTiles::kLastId) return senseless;
    Deformable& one = *list_.members.emplace_back(*std::move(made));
    one.set_id(saved.id());
    if (!one.HasShapeOf(saved)) {
      note(what + " starts afresh, since its shape has changed");
      return saved.from_file() ? MountDescribed(one) : absl::OkStatus();
    }
    const auto pinned_at_m = [&] {
      return one.body().model.pins.empty() ? 0 : one.body().model.pins[0].position_m.z;
    };
    const double wanted_m = pinned_at_m();
    if (!one.Restore(saved, floats)) return senseless;
    if (const double rise_m = one.FollowGround(*list_.terrain, wanted_m - pinned_at_m());
        Abs(rise_m) > 0.01)
      note(absl::StrFormat("%s has moved by %.3g m, with the ground", what, rise_m));
    return absl::OkStatus();
  }

  absl::Status MountDescribed(Deformable& made) const {
    return made.Mount("", state_s_, [&](const std::string& name) -> absl::StatusOr<BodyState> {
      const auto found = described_bodies_.find(name);
      if (found != described_bodies_.end()) return found->second;
      return absl::NotFoundError(absl::StrFormat(
          "body is \"%.64s\", and the world's bodies have none of that name; add it to them",
          name));
    });
  }

  void Regroup() {
    std::vector<deform::Body*> bodies;
    for (const std::unique_ptr<Deformable>& each : list_.members) {
      if (!each->alone) bodies.push_back(&each->body());
    }
    solver_.SetBodies(bodies);
  }

  void TakeColliders(const Tick& tick, double tick_s) {
    if (list_.members.empty()) return;
    std::vector<VolumeEmitter> felt;
    for (const Collider& collider : tick.influences.colliders) {
      if ((collider.felt_by & kDeformablesBit) != 0) felt.push_back(collider.part);
    }
    environment_.colliders = {std::move(felt),
                              {.at_s = tick.time_s,
                               .from_s = state_s_,
                               .until_s = tick.time_s,
                               .jump_s = tick.time_s - tick_s}};
  }

  void LoadBodies(const Tick& tick, double stepped_s) {
    for (const std::unique_ptr<Deformable>& each : list_.members)
      each->pins().LoadBodies(tick, stepped_s);
    for (const Collider& collider : tick.influences.colliders) {
      if (on_colliders_.empty()) return;
      const VolumeEmitter& part = collider.part;
      if (const auto impulse = on_colliders_.extract(part.id))
        tick.loads.Add(Medium::kDeformables, part.id, impulse.mapped() * (1 / stepped_s),
                       part.centre);
    }
  }

  std::vector<Deformable*> WettableCloths() const {
    std::vector<Deformable*> cloths;
    for (const std::unique_ptr<Deformable>& each : list_.members) {
      if (scene_->wet_cloths != nullptr && each->body().model.corners == 3)
        cloths.push_back(each.get());
    }
    return cloths;
  }

  // Until it has first been shown, they are those that it was restored with.
  const std::vector<LiquidLoad>& LiquidLoadsOn(const Deformable& each) const {
    if (scene_->wet_cloths == nullptr) return each.body().liquid_loads;
    const auto shown = std::ranges::find(*scene_->wet_cloths, each.id(), &WetCloth::id);
    return shown != scene_->wet_cloths->end() ? shown->liquid_loads : each.body().liquid_loads;
  }

  void TakeLiquidLoads() {
    for (const std::unique_ptr<Deformable>& each : list_.members)
      each->body().liquid_loads =
          scene_->wet_cloths != nullptr ? LiquidLoadsOn(*each) : std::vector<LiquidLoad>();
    for (Deformable* each : WettableCloths()) each->BeginMove();
  }

  void ShowCloths() {
    if (scene_->wet_cloths == nullptr) return;
    scene_->wet_cloths->clear();
    for (const Deformable* each : WettableCloths()) scene_->wet_cloths->push_back(each->AsCloth());
  }

  void Step(double step_s, const Tick& tick) {
    for (const std::unique_ptr<Deformable>& each : list_.members) {
      each->FollowHands(state_s_, step_s);
      each->pins().FollowBodies(tick.scene, state_s_, step_s);
    }
    const auto step = [&](deform::Solver& solver) {
      const deform::Counts before = solver.counts();
      solver.Step(state_s_, step_s, environment_);
      AddChange(before, solver.counts(), counts_);
    };
    step(solver_);
    for (const std::unique_ptr<Deformable>& each : list_.members) {
      if (each->alone) step(each->alone->solver);
      each->pins().TakeImpulses();
      for (const auto& [id, force_n, torque_nm] : each->body().collider_loads)
        on_colliders_[id] = on_colliders_[id] + Wrench{force_n, torque_nm} * step_s;
    }
    state_s_ += stats_.step_s = step_s;
    summed_s_ += step_s;
    if (std::floor((state_s_ + step_s / 2) / tick.frame_s) ==
        std::floor((state_s_ - step_s / 2) / tick.frame_s))
      return;
    for (const std::unique_ptr<Deformable>& each : list_.members)
      each->pins().CloseFrame(summed_s_);
    summed_s_ = 0;
  }

  const google::protobuf::RepeatedPtrField<v1::Deformable> described_;
  const std::shared_ptr<Scene> scene_;
  // The description places its deformables among its bodies, wherever those have gone since.
  std::map<std::string, BodyState> described_bodies_;
  LayerHome home_;
  DeformableList list_;
  deform::Environment environment_;
  deform::Solver solver_;
  deform::Counts counts_;
  DeformableTiles tiles_;
  double state_s_ = 0;
  double summed_s_ = 0;                      // That the pins' impulses cover.
  std::map<uint64_t, Wrench> on_colliders_;  // Impulses, within a tick.
  LayerStats stats_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Layer>> CreateDeformableLayer(const v1::World& world,
                                                             const LayerContext& context) {
  LW_ASSIGN_OR_RETURN(DeformableList list, DeformableList::For(world, context));
  auto layer = std::make_unique<DeformableLayer>(world, context, std::move(list));
  for (int index = 0; index < world.deformables_size(); ++index) {
    const std::string where = absl::StrFormat("deformables[%d]: ", index);
    std::string notice;
    LW_RETURN_IF_ERROR(Within(where, layer->AddDescribed(world.deformables(index), false, notice)));
    if (!notice.empty()) context.warn(where + notice);
  }
  return layer;
}

}  // namespace leeward
