#include "server/layers/deformables/deformable_layer.h"

#include "kernels/deform/solver.h"
#include "kernels/deform/stored.h"
#include "server/layers/common/home.h"
#include "server/layers/common/messages.h"
#include "server/layers/deformables/roster.h"
#include "server/layers/deformables/tiles.h"
#include "server/layers/saving/snapshots.h"

namespace leeward {
namespace {

using State = store::v1::DeformablesState;

bool Lists(const google::protobuf::RepeatedPtrField<v1::Deformable>& list,
           const v1::Deformable& one) {
  const auto found = std::ranges::find(list, one.name(), &v1::Deformable::name);
  return found != list.end() && found->SerializeAsString() == one.SerializeAsString();
}

class DeformableLayer final : public Layer {
 public:
  DeformableLayer(const v1::World& world, const LayerContext& context, Roster roster)
      : described_(world.deformables()),
        scene_(context.scene),
        home_{context.device->OpenSibling(), {}},
        roster_(std::move(roster)),
        environment_{StaticSceneOf(context.terrain)},
        solver_(*home_.device),
        tiles_(roster_.list, context.terrain) {}

  absl::Status AddDescribed(const v1::Deformable& description, std::string& notice) {
    roster_.last_id = roster_.NextId(roster_.last_id);
    LW_ASSIGN_OR_RETURN(std::unique_ptr<Deformable> made,
                        roster_.Make(description, roster_.last_id, true, roster_.all(), notice));
    roster_.list.push_back(std::move(made));
    return absl::OkStatus();
  }

  void Describe(v1::LayerInfo& info) const override {
    info.set_name("deformables");
    Assign(tiles_.layout(), *info.mutable_tiles());
    info.set_cells(roster_.max_vertices);
    info.mutable_deformables()->set_max_deformables(roster_.max_deformables);
    info.mutable_deformables()->set_max_vertices(roster_.max_vertices);
  }

  TileSource& tiles() override { return tiles_; }
  // Slow motion shows more in a flag than in the wind.
  double weight() const override { return 8; }
  void SetClock(double /*start_time_s*/, double /*frame_s*/) override { tiles_.Relist(); }

  std::unique_ptr<LayerEdit> Edit(SceneEdit& scene) override {
    return roster_.Edit(scene, state_s_);
  }

  absl::Status Advance(const Tick& tick, Deadline& deadline) override {
    const double time_s = tick.time_s;
    if (std::exchange(roster_.changed, false)) Regroup();
    FeelWind(tick);
    TakeLiquidLoads();
    const double tick_s = time_s / static_cast<double>(std::max<uint64_t>(tick.number, 1));
    const double step_s = tick_s / std::max(std::ceil(tick_s / deform::kLongestStepS - 1e-6), 1.0);
    for (bool owed = true;
         state_s_ < time_s - step_s / 2 && sound() && (owed || !deadline.Passed()); owed = false) {
      Step(step_s, tick);
      if (Abs(state_s_ - time_s) < 1e-6) state_s_ = time_s;
    }
    state_s_ += stats_.NoteLag(time_s - state_s_);
    ShowCloths();
    tiles_.Relist();
    return home_.device->status();
  }

  bool sound() const override {
    return std::ranges::all_of(roster_.list, [](const auto& each) { return each->body().sound; });
  }

  // Each body has kept its last finite state, which is newer than any snapshot.
  void Recover(const LayerSnapshot* /*last_good*/) override {
    ++stats_.resets;
    for (const std::unique_ptr<Deformable>& each : roster_.list) {
      if (!each->body().sound) each->Calm();
    }
    roster_.changed = true;
  }

  void Save(LayerSnapshot& snapshot) const override {
    State state;
    *state.mutable_described() = described_;
    state.set_last_id(roster_.last_id);
    state.set_state_s(state_s_);
    const Deformables& list = roster_.list;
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
    roster_.list.clear();
    roster_.last_id = state.last_id();
    roster_.changed = true;
    std::string notice;
    for (int index = 0; index < state.bodies_size(); ++index) {
      const State::Body& saved = state.bodies(index);
      const auto named =
          std::ranges::find(described_, saved.description().name(), &v1::Deformable::name);
      if (saved.from_file() ? !Lists(described_, saved.description())
                            : named != described_.end() && !Lists(state.described(), *named))
        continue;
      absl::StatusOr<std::unique_ptr<Deformable>> made =
          roster_.Make(saved.description(), saved.id(), saved.from_file(), roster_.all(), notice);
      if (absl::IsResourceExhausted(made.status()))
        return absl::FailedPreconditionError(made.status().message());
      if (!made.ok() || saved.id() == 0 || saved.id() > GroupTiles::kLastId ||
          ((*made)->HasShapeOf(saved) && !(*made)->Restore(saved, FloatsOf(snapshot, index))))
        return absl::DataLossError("one of its deformables makes no sense");
      roster_.list.push_back(*std::move(made));
    }
    for (const v1::Deformable& description : described_) {
      if (!Lists(state.described(), description))
        LW_RETURN_IF_ERROR(AddDescribed(description, notice));
    }
    return absl::OkStatus();
  }

  absl::Status Sample(const v1::SampleRequest& request, v1::SampleResponse& response) override {
    const std::string& name = request.vertices_of();
    if (!name.empty() && std::ranges::count(roster_.list, name, &Deformable::name) == 0)
      return absl::NotFoundError(
          absl::StrFormat("vertices_of is \"%.64s\", and the world has no such deformable", name));
    for (const std::unique_ptr<Deformable>& each : roster_.list) {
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
    const deform::Counts& counts = solver_.counts();
    stats.steps = counts.substeps;
    stats.updates = counts.projections;
    stats.solver_iterations = counts.iterations;
    stats.unconverged_solves = counts.unconverged;
    stats.lasting = scene_->CountIf(
        [](const Thing& thing) { return thing.family() == Family::kVolume && thing.number != 0; });
    stats.figures = {
        {"deformables", "leeward_layer_deformables", "Its cloth, ropes, hair and soft bodies.",
         static_cast<double>(roster_.list.size())},
        {"tears", "leeward_layer_tears_total", "Vertices that have been torn apart.",
         static_cast<double>(counts.tears)}};
    for (const std::unique_ptr<Deformable>& each : roster_.list) {
      stats.particles += std::ssize(each->body().model.vertices);
      // The model, its snapshot, and about as much again for its structure.
      stats.host_bytes += 3 * deform::StoredFloats(each->body().model) * int64_t{sizeof(float)};
    }
    return stats;
  }

  // Masses follow from the elements, which no step adds or removes.
  LayerLedger Audit() override { return {}; }

 private:
  void Regroup() {
    std::vector<deform::Body*> bodies(roster_.list.size());
    std::ranges::transform(roster_.list, bodies.begin(),
                           [](const auto& each) { return &each->body(); });
    solver_.SetBodies(bodies);
  }

  void FeelWind(const Tick& tick) {
    if (!tick.fields.has_wind()) return;
    std::vector<deform::Body*> blown;
    std::vector<Vec3d> corners_m;
    for (const std::unique_ptr<Deformable>& each : roster_.list) {
      if (each->body().params.drag == 0) continue;
      deform::Body& body = *blown.emplace_back(&each->body());
      const auto [low, high] = body.wind_box = body.model.bounds();
      for (int corner = 0; corner < 8; ++corner)
        corners_m.push_back({(corner & 1) != 0 ? high.x : low.x, (corner & 2) != 0 ? high.y : low.y,
                             (corner & 4) != 0 ? high.z : low.z});
    }
    const std::vector<WindPoint> winds = tick.fields.WindAt(corners_m, tick.world_time_s);
    for (size_t corner = 0; corner < winds.size(); ++corner)
      blown[corner / 8]->winds_mps[corner % 8] = winds[corner].gusty_mps;
  }

  std::vector<Deformable*> WettableCloths() const {
    std::vector<Deformable*> cloths;
    for (const std::unique_ptr<Deformable>& each : roster_.list) {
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
    for (const std::unique_ptr<Deformable>& each : roster_.list)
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
    environment_.colliders.clear();
    for (const Collider& collider : tick.influences.colliders) {
      if ((collider.felt_by & kDeformablesBit) != 0)
        environment_.colliders.push_back(Later(collider.part, state_s_ - tick.time_s));
    }
    for (const std::unique_ptr<Deformable>& each : roster_.list)
      each->FollowHands(state_s_, step_s);
    solver_.Step(state_s_, step_s, environment_);
    state_s_ += stats_.step_s = step_s;
    summed_s_ += step_s;
    if (std::floor((state_s_ + step_s / 2) / tick.frame_s) ==
        std::floor((state_s_ - step_s / 2) / tick.frame_s))
      return;
    for (const std::unique_ptr<Deformable>& each : roster_.list) each->CloseFrame(summed_s_);
    summed_s_ = 0;
  }

  const google::protobuf::RepeatedPtrField<v1::Deformable> described_;
  const std::shared_ptr<Scene> scene_;
  LayerHome home_;
  Roster roster_;
  deform::Environment environment_;
  deform::Solver solver_;
  DeformableTiles tiles_;
  double state_s_ = 0;
  double summed_s_ = 0;  // That the pins' impulses cover.
  LayerStats stats_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Layer>> CreateDeformableLayer(const v1::World& world,
                                                             const LayerContext& context) {
  LW_ASSIGN_OR_RETURN(Roster roster, Roster::For(world, context));
  auto layer = std::make_unique<DeformableLayer>(world, context, std::move(roster));
  for (int index = 0; index < world.deformables_size(); ++index) {
    const std::string where = absl::StrFormat("deformables[%d]: ", index);
    std::string notice;
    LW_RETURN_IF_ERROR(Within(where, layer->AddDescribed(world.deformables(index), notice)));
    if (!notice.empty()) context.warn(where + notice);
  }
  return layer;
}

}  // namespace leeward
