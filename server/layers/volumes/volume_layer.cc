#include "server/layers/volumes/volume_layer.h"

#include "server/layers/common/messages.h"
#include "server/layers/saving/saved_arrays.h"
#include "server/layers/saving/snapshots.h"
#include "server/layers/table.h"
#include "server/layers/volumes/export.h"
#include "server/layers/volumes/list.h"
#include "server/layers/volumes/splashes.h"

namespace leeward {
namespace {

bool Same(const v1::Volume& a, const v1::Volume& b) {
  return a.SerializeAsString() == b.SerializeAsString();
}

void AddLiquid(Volume& volume, const Vec3d& at_m, WaterPoint& water) {
  const VolumeBox& box = volume.window();
  if (volume.settings().kind == VolumeKind::kLiquid &&
      box.Holds(Vec3d{at_m.x, at_m.y, box.origin_m.z}))
    VolumeMoment{&volume.Quantised(), &volume.Quantised()}.AddTo(at_m.x, at_m.y, water);
}

void SampleAt(Volume& volume, const Vec3d& point_m, v1::PointSample& into) {
  const bool gas = volume.settings().kind == VolumeKind::kGas;
  if (!volume.window().Holds(point_m) || (gas && volume.asleep())) return;
  const QuantisedVolume& quantised = volume.Quantised();
  if (!gas && quantised.AmountAt(point_m) <= kSurfaceFill) return;
  if (gas && into.has_volume() && into.volume().kind() != v1::VOLUME_KIND_GAS) return;
  v1::VolumeSample& sample = *into.mutable_volume() = {};
  sample.set_name(volume.info().name());
  sample.set_kind(volume.info().kind());
  Flowf flow = quantised.FlowAt(point_m);
  flow.velocity = quantised.box.ValueAt(volume.Fields()->velocity_mps, point_m);
  Assign(Cast<double>(flow.velocity), *sample.mutable_velocity_mps());
  AssignTwistAndIntensity(flow, sample);
  if (!gas) return;
  sample.set_smoke(quantised.AmountAt(point_m));
  sample.set_temperature_k(kAirK + quantised.HeatAt(point_m));
}

class VolumeLayer final : public Layer {
 public:
  VolumeLayer(const v1::World& world, const LayerContext& context, const VolumeLimits& limits)
      : described_(world.volumes()), list_(world, context, limits) {}

  absl::Status AddDescribed(const v1::Volume& description) {
    LW_ASSIGN_OR_RETURN(VolumeSettings settings,
                        ReadVolume(description, list_.context.terrain->described()));
    LW_ASSIGN_OR_RETURN(std::unique_ptr<Volume> volume,
                        Volume::Create(description, std::move(settings), list_.context));
    LW_RETURN_IF_ERROR(volume->Fill());
    volume->Start(list_.TakeId(), list_.time_s, Volume::Origin::kFile);
    list_.members.push_back(std::move(volume));
    list_.tiles.Relist();
    return absl::OkStatus();
  }

  void Describe(v1::LayerInfo& info) const override {
    info.set_name("volumes");
    Assign(list_.tiles.layout(), *info.mutable_tiles());
    info.set_cells(list_.limits.cells);
    info.set_splashes(list_.splashes.has_value());
    info.mutable_volumes()->set_max_volumes(list_.limits.volumes);
    info.mutable_volumes()->set_max_cells(list_.limits.cells);
  }

  TileSource& tiles() override { return list_.tiles; }
  // Its steps cannot be spread over ticks, and those of other layers can.
  double weight() const override { return 8; }
  bool yields() const override { return true; }
  bool busy() const override { return std::ranges::any_of(list_.members, &Volume::busy); }

  std::unique_ptr<LayerEdit> Edit(SceneEdit& scene) override { return list_.Edit(scene); }
  Job Prepare(const v1::Command& command) override {
    return command.has_create_volume() ? list_.Prepare(command.create_volume()) : nullptr;
  }
  GroundWork FollowGround() override { return list_.FollowGround(); }

  void AddWater(std::span<const Vec3d> points_m, WaterParts parts, double /*time_s*/,
                std::span<WaterPoint> waters) override {
    for (size_t i = 0; i < points_m.size() && (parts & kVolumeLiquid) != 0; ++i) {
      for (const std::unique_ptr<Volume>& volume : list_.members)
        AddLiquid(*volume, points_m[i], waters[i]);
    }
  }

  absl::Status Advance(const Tick& tick, Deadline& deadline) override {
    const double time_s = tick.time_s;
    ShareOutSources(tick.influences.volume_emitters);
    const std::vector<std::pair<Volume*, uint32_t>> turns = ChooseTurns(tick, deadline);
    list_.time_s = time_s;
    double skipped_s = 0;
    list_.stats.lag_s = 0;
    Runoff runoff(tick, *list_.context.terrain, list_.limits.has_water);
    for (const auto& [each, turn] : turns) {
      Volume& volume = *each;
      LW_ASSIGN_OR_RETURN(const double given_up_s,
                          volume.Advance(tick, deadline, turn, list_.stats, runoff));
      skipped_s = std::max(skipped_s, given_up_s);
      if (time_s - volume.state_s() > 1e-6)
        list_.stats.lag_s = std::max(list_.stats.lag_s, time_s - volume.state_s());
    }
    runoff.PourInto(*list_.context.scene);
    list_.stats.skipped_s += skipped_s;
    if (std::ranges::any_of(list_.members,
                            [](const auto& volume) { return volume->settings().grid.boxless; }))
      list_.Retire([](const Volume& volume) { return volume.spent(); });
    return absl::OkStatus();
  }

  bool sound() const override { return std::ranges::all_of(list_.members, &Volume::sound); }
  bool recovers_in_parts() const override { return true; }

  void Recover(const LayerSnapshot* last_good) override {
    ++list_.stats.resets;
    store::v1::VolumesState state;
    if (last_good != nullptr && !state.ParseFromString(last_good->message)) state.Clear();
    for (const std::unique_ptr<Volume>& volume : list_.members) {
      if (volume->sound()) continue;
      const bool again = std::exchange(volume->went_back, true) || last_good == nullptr;
      const auto saved = std::ranges::find(state.volumes(), volume->info().id(),
                                           &store::v1::VolumesState::Volume::id);
      // A splash that has moved since then counts its places from another middle.
      if (again || saved == state.volumes().end() ||
          !Same(saved->description(), volume->description()) ||
          !volume->RestoreFluid(*saved, FloatsOf(*last_good, saved - state.volumes().begin())))
        volume->Empty();
      if (again) DropAround(*volume);
    }
  }

  void Save(LayerSnapshot& snapshot) const override {
    store::v1::VolumesState state;
    *state.mutable_described() = described_;
    state.set_last_id(list_.last_id);
    state.set_time_s(list_.time_s);
    SavedArrays arrays;
    for (const std::unique_ptr<Volume>& volume : list_.members) {
      volume->Settle();
      if (!volume->sound()) volume->Empty();
      volume->went_back = false;
      arrays.AddBlock(state.volumes_size(), volume->Saved());
      volume->Save(*state.add_volumes());
    }
    std::move(arrays).SaveTo(snapshot);
    snapshot.message = state.SerializeAsString();
  }

  // A volume that the description has gained or changed starts afresh, and one that it has lost
  // goes. One that it stands on the ground moves with the description's ground.
  absl::Status Restore(const LayerSnapshot& snapshot, uint64_t /*tick*/) override {
    store::v1::VolumesState state;
    if (!state.ParseFromString(snapshot.message) || !HoldsFloats(snapshot, state.volumes_size()) ||
        !(state.time_s() >= 0 && state.time_s() < 1e11)) {
      return absl::DataLossError("its volumes' state cannot be read");
    }
    list_.time_s = state.time_s();
    list_.last_id = state.last_id();
    list_.members.clear();
    for (int index = 0; index < state.volumes_size(); ++index) {
      const store::v1::VolumesState::Volume& saved = state.volumes(index);
      const std::string loss =
          WhyNotKept(saved.description(), saved.from_file(), state.described(), described_);
      if (loss.empty()) {
        LW_RETURN_IF_ERROR(AddSaved(saved, FloatsOf(snapshot, index)));
      } else {
        note("the volume " + saved.description().name() + loss);
      }
    }
    for (const v1::Volume& description : described_) {
      if (!Lists(state.described(), description)) LW_RETURN_IF_ERROR(AddDescribed(description));
    }
    list_.tiles.Relist();
    return absl::OkStatus();
  }

  void StartAt(uint64_t /*tick*/, double time_s) override {
    list_.time_s = time_s;
    for (const std::unique_ptr<Volume>& volume : list_.members)
      volume->Start(volume->id(), time_s, Volume::Origin::kFile);
  }

  absl::Status Sample(const v1::SampleRequest& request, v1::SampleResponse& response) override {
    LW_ASSIGN_OR_RETURN(std::vector<Vec3d> points_m, PointsOf(request));
    ChangeWater(response, [&](int i, WaterPoint& water) {
      Vec3d& at_m = points_m[i];
      if (request.above_ground()) at_m.z += FloorOf(*list_.context.terrain, at_m.x, at_m.y);
      for (const std::unique_ptr<Volume>& volume : list_.members) {
        AddLiquid(*volume, at_m, water);
        if (!request.water_only()) SampleAt(*volume, at_m, *response.mutable_samples(i));
      }
    });
    for (size_t index = 0; index < list_.members.size() && request.volumes(); ++index) {
      const Volume& volume = *list_.members[index];
      v1::VolumeReport& report = *response.add_volumes();
      *report.mutable_info() = volume.info();
      *report.mutable_state() = volume.State();
      report.set_particles(volume.memo().particles);
      report.set_steps(volume.memo().steps);
    }
    return absl::OkStatus();
  }

  void Report(v1::LayerState& state) const override {
    state.set_lag_s(static_cast<float>(list_.stats.lag_s));
  }

  LayerStats stats() const override {
    LayerStats stats = static_cast<const LayerStats&>(list_.stats);
    stats.lasting = list_.context.scene->CountIf(
        [](const Thing& thing) { return thing.family() == Family::kVolume; });
    stats.figures = {{"volumes", "leeward_layer_volumes", "Its liquids and gases.",
                      static_cast<double>(list_.members.size())},
                     {"substep_limits", "leeward_layer_substep_limits_total",
                      "Ticks in which a volume ran out of substeps.",
                      static_cast<double>(list_.stats.substep_limits)}};
    if (list_.splashes) stats.parts.push_back(list_.retired_splashes);
    for (const std::unique_ptr<Volume>& volume : list_.members) {
      volume->AddTo(stats);
      const PartStats cost = volume->Cost();
      const auto same = std::ranges::find(stats.parts, cost.name, &PartStats::name);
      (same != stats.parts.end() ? *same : stats.parts.emplace_back(PartStats{cost.name}))
          .Add(cost);
    }
    return stats;
  }

  // Of liquid and matter, in m³.
  LayerLedger Audit() override {
    LayerLedger ledger = list_.retired;
    for (const std::unique_ptr<Volume>& volume : list_.members) volume->AddTo(ledger);
    return ledger;
  }

  absl::Status Export(const std::filesystem::path& folder, int frame) override {
    for (const std::unique_ptr<Volume>& volume : list_.members) {
      volume->Settle();
      LW_RETURN_IF_ERROR(ExportVolume(volume->WholeFields(), folder, volume->info().name(), frame));
    }
    return absl::OkStatus();
  }

 private:
  // They take turns to go first, so that a short tick slows them alike. Costly ones come last.
  std::vector<std::pair<Volume*, uint32_t>> ChooseTurns(const Tick& tick,
                                                        const Deadline& deadline) const {
    const Volumes& all = list_.members;
    const Volume::Crowd crowd{
        std::max(static_cast<int>(std::ranges::count(all, false, &Volume::asleep)), 1),
        std::ranges::any_of(
            all, [&](const auto& volume) { return volume->lags_on_tick(list_.time_s); })};
    std::vector<std::pair<Volume*, uint32_t>> turns(all.size());
    for (size_t index = 0; index < all.size(); ++index) {
      Volume* const volume = all[(tick.number + index) % all.size()].get();
      turns[index] = {volume,
                      deadline.Choose([&] { return volume->ChooseTurn(tick, deadline, crowd); })};
    }
    std::ranges::stable_partition(turns,
                                  [](const auto& turn) { return turn.second != Volume::kLast; });
    return turns;
  }

  void DropAround(const Volume& volume) {
    const Bounds fault{volume.window().origin_m, volume.window().FarCorner()};
    list_.context.scene->DropClients(
        "volume " + volume.name(), std::span(&fault, 1), [&](const Thing& thing) {
          if (const auto* body = std::get_if<RigidBody>(&thing.what))
            return (body->model().felt_by & kVolumesBit) != 0;
          const auto* given = std::get_if<GivenEmitter>(&thing.what);
          return given != nullptr &&
                 (!IsSource(given->emitter) || given->emitter.kind == volume.settings().source());
        });
  }

  absl::Status AddSaved(const store::v1::VolumesState::Volume& saved,
                        std::span<const float> arrays) {
    const Terrain& terrain = *list_.context.terrain;
    absl::StatusOr<VolumeSettings> settings =
        saved.from_file()
            ? ReadVolume(saved.description(), terrain.described())
            : ReadVolume(saved.has_placed() ? saved.placed() : saved.description(), terrain);
    if (absl::IsOutOfRange(settings.status())) {
      note("the volume " + saved.description().name() +
           " has gone, since the terrain is now far from it");
      return absl::OkStatus();
    }
    if (!settings.ok() || saved.id() > VolumeTiles::kLastId)
      return absl::DataLossError("one of its volumes makes no sense");
    if (const double rise_m = settings->foot_m.z - saved.placed().position_m().z();
        saved.has_placed() && Abs(rise_m) > 0.01)
      note(absl::StrFormat("the volume %s has moved by %.3g m, with the ground",
                           saved.description().name(), rise_m));
    LW_ASSIGN_OR_RETURN(std::unique_ptr<Volume> volume,
                        Volume::Create(saved.description(), *std::move(settings), list_.context));
    return list_.members.emplace_back(std::move(volume))->Restore(saved, arrays);
  }

  // Each lasting source that no box takes pours into one boxless volume, unless it is buried.
  void ShareOutSources(std::span<const VolumeEmitter> emitters) {
    std::vector<Volume*> all = list_.all();
    std::map<const Volume*, std::vector<uint64_t>> shares;
    for (const VolumeEmitter& emitter : emitters) {
      if (emitter.kind != VolumeEmitterKind::kLiquidSource ||
          IsBuried(emitter.bounds(), *list_.context.terrain))
        continue;
      const Volume* const taker = FindTaker(emitter, all).nearest;
      if (taker != nullptr && CheckRoom(emitter, taker->settings()).ok())
        shares[taker].push_back(emitter.id);
    }
    for (Volume* volume : all) volume->Take(std::move(shares[volume]));
  }

  const google::protobuf::RepeatedPtrField<v1::Volume> described_;
  VolumeList list_;
};

}  // namespace

absl::Status CheckVolumes(const v1::World& world, const LayerContext& context) {
  LW_ASSIGN_OR_RETURN(const VolumeLimits limits, VolumeLimits::Of(world));
  std::map<std::string, int64_t> others;
  for (int index = 0; index < world.volumes_size(); ++index) {
    const std::string where = absl::StrFormat("volumes[%d]", index);
    const absl::StatusOr<VolumeSettings> settings =
        ReadVolume(world.volumes(index), *context.terrain);
    LW_RETURN_IF_ERROR(Within(
        where + ".", settings.ok() ? limits.Admit(world.volumes(index).name(), *settings, others)
                                   : settings.status()));
    if (const std::string advice = AdviceOn(*settings, *context.terrain); !advice.empty())
      context.warn(absl::StrFormat("%s: %s", where, advice));
  }
  if (!world.has_splashes()) return absl::OkStatus();
  const absl::StatusOr<v1::Volume> splash = DescribeSplash(world.splashes(), 1, {});
  return Within("splashes.",
                splash.ok() ? ReadVolume(*splash, *context.terrain).status() : splash.status());
}

absl::StatusOr<std::unique_ptr<Layer>> CreateVolumeLayer(const v1::World& world,
                                                         const LayerContext& context) {
  LW_ASSIGN_OR_RETURN(const VolumeLimits limits, VolumeLimits::Of(world));
  auto layer = std::make_unique<VolumeLayer>(world, context, limits);
  if (HasLayer(world, "deformables"))
    context.scene->wet_cloths = std::make_unique<std::vector<WetCloth>>();
  for (int index = 0; index < world.volumes_size(); ++index)
    LW_RETURN_IF_ERROR(
        Within(absl::StrFormat("volumes[%d]: ", index), layer->AddDescribed(world.volumes(index))));
  return layer;
}

}  // namespace leeward
